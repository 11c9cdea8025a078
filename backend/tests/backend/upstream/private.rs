use super::*;

pub async fn handed(world: &World, token: &str) -> Vec<Value> {
    let config = world.call_as(token, "GET", "/agent/v1/config", Value::Null).await.json();
    config["registries"].as_array().unwrap().clone()
}

pub async fn send(world: &World, token: &str, results: Value) {
    let body = json!({"checked_at": world.now(), "results": results});
    assert_eq!(world.call_as(token, "POST", "/agent/v1/registry-results", body).await.status, 202);
}

fn result(repository: &str, tags: &str) -> Value {
    json!({"repository": repository, "tags": tags.split(' ').map(|name| json!({"name": name})).collect::<Vec<_>>()})
}

#[tokio::test]
async fn a_refused_repository_goes_to_its_agent_and_comes_back_on_request() {
    let internet = Internet::start().await;
    let world = internet.world(&[("GOLIASH_CREDENTIAL_GHCR_IO", "key")]).await;
    internet.publish("acme/api", "1.0.0 1.2.0");
    internet.pages().locked = Some(("/v2/acme/api", "Bearer key"));
    world.report("prod", &[service("api", "1.0.0", 1)]).await;
    assert_eq!(handed(&world, &world.agent).await, [Value::Null; 0]);

    lead(&world).await;
    assert_eq!(
        handed(&world, &world.agent).await,
        [json!({"repository": "ghcr.io/acme/api", "credentials_ref": "ghcr.io", "test_list": true})]
    );
    assert_eq!(world.get("services/api/upstream").await["status"], "pending");
    send(&world, &world.agent, json!([result("ghcr.io/acme/api", "1.0.0 1.1.0")])).await;
    assert_eq!(standings(&world).await, ["api 1.1.0 behind"]);

    world.wait("2h");
    lead(&world).await;
    assert_eq!(internet.calls("/v2/"), 1);
    assert_eq!(check(&world).await, ["ghcr.io/acme/api pending scout"]);
    assert_eq!(world.get("services/api/upstream").await["error"], Value::Null);
    assert!(handed(&world, &world.agent).await[0]["requested_at"].is_string());

    internet.pages().locked = None;
    assert_eq!(check(&world).await, ["ghcr.io/acme/api ok server"]);
    assert_eq!(handed(&world, &world.agent).await, [Value::Null; 0]);
    assert_eq!(standings(&world).await, ["api 1.2.0 behind"]);
}

#[tokio::test]
async fn a_private_sidecar_is_checked_by_the_agent_that_runs_it() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/api", "1.0.0");
    world
        .report("prod", &[service("api", "1.0.0", 1).with("proxy", "registry.acme.test/proxy:2.0.0", 1)])
        .await;
    lead(&world).await;
    assert_eq!(handed(&world, &world.agent).await[0]["repository"], "registry.acme.test/proxy");
    assert_eq!(
        world.rows("updates/unchecked", "kind name").await,
        ["sidecar registry.acme.test/proxy", "platform prod", "target dev", "target staging"]
    );

    send(&world, &world.agent, json!([result("registry.acme.test/proxy", "2.0.0 2.0.1")])).await;
    assert_eq!(changes(&world, "title urgency latest").await, ["proxy patch 2.0.1"]);
    assert_eq!(world.rows("updates/unchecked", "kind").await, ["platform", "target", "target"]);
}

#[tokio::test]
async fn for_a_target_with_no_agent_the_server_uses_its_own_credentials() {
    let internet = Internet::start().await;
    let world = internet.world(&[("GOLIASH_CREDENTIAL_GHCR_IO", "key")]).await;
    internet.publish("acme/api", "1.0.0 1.2.0");
    internet.pages().locked = Some(("/v2/acme/api", "Bearer key"));
    world.post("targets", json!({"name": "own", "environment": "prod", "platform": "kubernetes"})).await;
    let snapshot = world.snapshot("own", world.now(), &[service("api", "1.0.0", 1)]).await;
    world.app.ingest(goliash_core::state::SERVER, serde_json::from_value(snapshot).unwrap()).await.unwrap();

    assert_eq!(check(&world).await, ["ghcr.io/acme/api ok server"]);
    assert_eq!(standings(&world).await, ["api 1.2.0 behind"]);
    assert_eq!(handed(&world, &world.agent).await, [Value::Null; 0]);
}

#[tokio::test]
async fn an_agent_speaks_only_for_what_is_handed_to_it_and_one_success_is_enough() {
    let world = World::new().await;
    let other = text(&world.post("agents", json!({"name": "other"})).await["token"]).to_owned();
    let api = running("api", "harbor.test/api:latest").digest(1);
    world.report("prod", &[api.clone(), running("web", "nginx:1.0.0")]).await;
    let asked = json!({"repository": "harbor.test/api", "credentials_ref": "harbor.test", "test_list": true, "resolve": [{"tag": "latest", "digest": digest(1)}]});
    assert_eq!((handed(&world, &world.agent).await, handed(&world, &other).await), (vec![asked], vec![]));

    let position = world.position().await;
    send(&world, &other, json!([result("harbor.test/api", "9.0.0")])).await;
    send(
        &world,
        &world.agent,
        json!([result("docker.io/library/nginx", "9.0.0"), result("not a name", "1")]),
    )
    .await;
    assert_eq!(world.position().await, position);

    let mut found = result("harbor.test/api", "1.0.0 1.1.0 <b>");
    found["resolved"] = json!([{"digest": digest(1), "tag": "1.0.0"}]);
    for _ in 0..2 {
        send(&world, &world.agent, json!([found])).await;
        assert_eq!(world.position().await, position + 2);
    }
    assert_eq!(drifts(&world).await, ["api prod upstream 1.0.0 1.1.0"]);
    assert_eq!(handed(&world, &world.agent).await[0]["resolve"], Value::Null);
    let late = json!({"checked_at": T0, "results": [result("harbor.test/api", "1.0.0")]});
    world.as_agent("registry-results", late).await.json();

    world
        .post(
            "targets",
            json!({"name": "far", "environment": "dev", "platform": "kubernetes", "agent": "other"}),
        )
        .await;
    world
        .call_as(&other, "POST", "/agent/v1/snapshot", world.snapshot("far", world.now(), &[api]).await)
        .await
        .json();
    let failure = json!([{"repository": "harbor.test/api", "error": "no credentials", "tags": null}]);
    for (token, error) in [(&other, Value::Null), (&world.agent, json!("no credentials"))] {
        send(&world, token, failure.clone()).await;
        let upstream = world.get("services/api/upstream").await;
        assert_eq!((&upstream["error"], &upstream["tags"]), (&error, &json!(2)));
    }
}

#[tokio::test]
async fn an_agent_s_error_loses_its_credentials_and_its_excess() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.pages().locked = Some(("/v2/acme/api", "Bearer key"));
    world.report("prod", &[service("api", "1.0.0", 1)]).await;
    lead(&world).await;
    let error = format!("401 (Basic Y2k6aHVudGVyMg) {}", "more ".repeat(10_000));
    send(&world, &world.agent, json!([{"repository": "ghcr.io/acme/api", "error": error}])).await;
    let shown = world.get("services/api/upstream").await["error"].take();
    assert!(text(&shown).contains("401 (Basic hidden)") && text(&shown).len() < 1100, "{shown}");
    assert_eq!(world.sql("UPDATE latest SET kind = kind WHERE body LIKE '%Y2k6%'").await.unwrap(), 0);
}
