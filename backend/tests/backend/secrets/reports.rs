//! What agents report, and what people set.

use super::*;

#[tokio::test]
async fn a_snapshot_s_credentials_and_addresses_are_stored_nowhere() {
    let world = keyed_world().await;
    world.add_rule("label", "contact=jo", "by-contact").await;
    let long_login = format!("AWS:zq7x{}@registry.acme.io/ecr:1", "a".repeat(2500));
    let mut with_digest = workload("login", "ci:zq7x@registry.acme.io:5000/api:1.2?token=zq7x", 1);
    with_digest.0["containers"][0]["digest"] = "registry.acme.io:5000/api:1.2?token=zq7x".into();
    let workloads = [
        with_digest,
        workload("long", &long_login, 1),
        workload("scheme", "docker://ci:p/zq7x@registry.acme.io/web", 1),
        workload("source", "redis:7", 1)
            .set("id", "https://ci:zq7x@git.example/c.yaml")
            .set("namespace", format!("https://git.example/{PATH_TOKEN}/c.yaml?token=zq7x")),
        workload("ruled", "redis:7", 1).label("contact", "jo@zq7x.example"),
        service("api", "1", 1)
            .label("owner", "Payments@zq7x.example")
            .label("db", "postgres://ci:zq7x@db/shop"),
        service("web", "1", 1).set("namespace", "shop"),
    ];
    let report = async || {
        let mut snapshot = world.snapshot("prod", world.wait("1s"), &workloads).await;
        snapshot["namespace_labels"] = json!({"shop": {"team": "Jo Lee <jo@zq7x.example>"}});
        world.as_agent("snapshot", snapshot).await.json();
        world.position().await
    };
    assert_eq!(report().await, report().await);

    let images = world.rows("inventory?image=hidden", "image").await;
    assert_eq!(
        images,
        [
            "hidden@registry.acme.io:5000/api:1.2?hidden",
            "hidden@registry.acme.io/ecr:1",
            "docker://hidden@registry.acme.io/web"
        ]
    );
    assert_eq!(world.rows("services", "name owner").await, ["api Payments", "by-contact -", "web Jo Lee"]);
    assert_no_answer_has_one(&world).await;
    assert_no_table_has_one(&world).await;
}

#[tokio::test]
async fn an_owner_that_is_given_as_a_mail_address_can_still_be_asked_for_by_it() {
    let world = keyed_world().await;
    world.report("dev", &[service("api", "2.0.0", 1)]).await;
    let ruled = workload("web", "nginx:1", 1).label("owner", "al@zq7x.example").label("goliash.app", "shop");
    world.report("prod", &[service("api", "1.0.0", 1), ruled]).await;
    world.add_rule("label", r"owner=al@zq7x\.example", "web").await;
    assert_eq!(world.rows("services", "name owner").await, ["api -", "web al"]);

    assert_eq!(world.patch("services/api", json!({"owner": " jo@zq7x.example "})).await["owner"], "jo");
    world.patch("applications/shop", json!({"owner": "mailto:shop@zq7x.example"})).await;
    assert_eq!(world.rows("updates?owner=Jo@zq7x.example", "service owner").await, ["api jo"]);
    assert_no_table_has_one(&world).await;

    let file = world.scratch.folder.path().join("bootstrap.yaml");
    let declared = "rules: [{match: label, pattern: 'team=jo@zq7x.example', service: api}]
services: [{name: api, owner: jo@zq7x.example}]";
    std::fs::write(&file, declared).unwrap();
    let start = async || {
        goliash::bootstrap::apply(&world.app, Some(&file)).await.unwrap();
        world.position().await
    };
    assert_eq!(start().await, start().await);
}

#[tokio::test]
async fn a_policy_takes_no_address_with_a_token_in_it() {
    let world = keyed_world().await;
    world.report("prod", &[service("api", "1", 1)]).await;
    for (field, value) in [
        ("changelog", "https://acme.io/notes/{version}?private_token=zq7x".to_owned()),
        ("changelog", format!("https://acme.io/{PATH_TOKEN}/{{version}}")),
        ("changelog", "https://zq7x@acme.io/{version}".to_owned()),
        ("github", "https://ci:zq7x@git.example/acme/api".to_owned()),
        ("upstream", "https://ci:zq7x@registry.acme.io/api".to_owned()),
        ("upstream", "registry.acme.io/api?token=zq7x".to_owned()),
    ] {
        let change = if field == "upstream" {
            json!({field: value})
        } else {
            json!({"version_policy": {field: value}})
        };
        assert_clean(
            "the refusal",
            world.call("PATCH", "services/api", change).await.refused(400, field).detail,
        );
    }
    let link = "https://acme.io/Notes?version={version}";
    let changed = world.patch("services/api", json!({"version_policy": {"changelog": link}})).await;
    assert_eq!(changed["version_policy"]["changelog"], link);
    assert_no_table_has_one(&world).await;
}

#[tokio::test]
async fn an_agent_that_hides_nothing_gives_viewers_no_credential() {
    let world = keyed_world().await;
    let file = format!("https://ci:zq7x%21pw@git.example/{PATH_TOKEN}/c.yaml");
    let id =
        add_compose(&world, json!({"files": [file], "variables": {"KEY": "zq7x word"}})).await.json()["id"]
            .take();
    let mut snapshot = world.snapshot("files", T0, &[declared("api").label("auth", "user:zq7x word")]).await;
    snapshot["errors"] = json!([format!("cannot read {file}: 500 (zq7x!pw, zq7x word)")]);
    world.as_agent("snapshot", snapshot).await.json();
    let expected = "cannot read https://hidden@git.example/hidden/c.yaml: 500 (hidden, hidden)";
    assert_eq!(world.get("targets/files").await["last_error"], expected);
    assert!(world.rows("targets/files/workloads", "namespace").await[0].starts_with("project-"));

    let failing =
        |id: &Value, error: &str| json!({"target_id": id, "status": "failing", "last_error": error});
    let collectors = [
        failing(&id, "502 (no route for zq7x!pw)"),
        failing(&world.get("targets/prod").await["id"], "500 (got Authorization: Bearer zq7x-abc)"),
    ];
    world.as_agent("heartbeat", json!({"sent_at": T0, "collectors": collectors})).await.json();
    assert_eq!(world.get("targets/files").await["last_error"], "502 (no route for hidden)");
    assert_eq!(world.get("targets/prod").await["last_error"], "500 (got Authorization: Bearer hidden)");
    assert_no_answer_has_one(&world).await;
    assert_no_table_has_one(&world).await;
}

#[tokio::test]
async fn short_secrets_fragments_and_proxies_logins_are_hidden_too() {
    let world = keyed_world().await;
    let proxied = workload("web", "nginx:1#zq7x", 1)
        .label("traefik.http.middlewares.a.BasicAuth.users", "admin:$apr1$zq7x");
    let mut snapshot = world.snapshot("prod", world.now(), &[proxied]).await;
    snapshot["errors"] = json!(["X-Nomad-Token: zq7x", "passwd: zq7x; apikey zq7x"]);
    world.as_agent("snapshot", snapshot).await.json();
    let rule = json!({"match": "image_repo", "pattern": "ci:zq7x@registry.test/.*", "service": "web"});
    world.call("POST", "rules", rule).await.refused(400, "leave the login out");
    assert_no_table_has_one(&world).await;
}
