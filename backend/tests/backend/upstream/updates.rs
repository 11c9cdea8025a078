use super::*;

async fn open(world: &World) -> Vec<String> {
    let all = world.rows("updates", "service environment urgency to acknowledged").await;
    all.iter().filter_map(|update| update.strip_suffix(" false")).map(str::to_owned).collect()
}

#[tokio::test]
async fn updates_come_most_urgent_first_and_can_be_filtered() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    for (name, newest) in [("a", "1.0.1"), ("c", "1.1.0"), ("d", "2.0.0")] {
        internet.publish(&format!("acme/{name}"), &format!("1.0.0 {newest}"));
    }
    world.report("dev", &[service("b", "2.0.0", 1)]).await;
    world
        .report(
            "prod",
            &["a", "b", "c", "d"]
                .map(|name| service(name, "1.0.0", 1).label("team", &format!("team-{name}"))),
        )
        .await;
    check(&world).await;
    assert_eq!(
        open(&world).await,
        ["d prod major 2.0.0", "c prod minor 1.1.0", "b prod behind 2.0.0", "a prod patch 1.0.1"]
    );
    assert_eq!(world.rows("updates?owner=Team-C&environment=prod", "service").await, ["c"]);
    assert_eq!(world.rows("updates?urgency=patch", "service").await, ["a"]);
    world.fetch("updates?owner=team-x").await.refused(400, "no owner");
    world.fetch("updates?group=change&app=shpo").await.refused(400, "no application");
    world.fetch("updates?environment=prd").await.refused(400, "no environment");
    world.fetch("updates?group=change&service=e").await.refused(400, "no service");
}

#[tokio::test]
async fn an_acknowledgement_holds_up_to_its_version_or_time_and_leaves_the_badges() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/api", "1.0.0 1.1.0 1.2.0");
    world.report("staging", &[service("api", "1.1.0", 1)]).await;
    world.report("prod", &[service("api", "1.0.0", 1)]).await;
    check(&world).await;
    let badges = world.matrix().await;

    let this_version = json!({"service": "API", "kind": "release", "until_version": "1.2"});
    let made = world.post("acknowledgements", this_version.clone()).await;
    assert_eq!(world.post("acknowledgements", this_version).await, made);
    assert_eq!(open(&world).await, ["api prod behind 1.1.0"]);
    world
        .post(
            "acknowledgements",
            json!({"service": "api", "kind": "drift", "environment": "Prod", "for": "7d"}),
        )
        .await;
    assert_eq!((open(&world).await, world.matrix().await), (vec![], badges));

    assert_eq!(world.rows("acknowledgements", "idle?").await, ["-", "-"]);
    internet.publish("acme/api", "1.0.0 1.1.0 1.2.0 1.3.0");
    check(&world).await;
    assert_eq!(world.rows("acknowledgements", "idle?").await, ["1.2 has been reached or overtaken", "-"]);
    assert_eq!(open(&world).await, ["api staging minor 1.3.0"]);
    world.wait("7d");
    assert_eq!(open(&world).await.len(), 2);
    assert_eq!(world.rows("acknowledgements?service=api", "id").await, ["1"]);
    world.delete("acknowledgements/1").await;
    world.call("DELETE", "acknowledgements/1", Value::Null).await.refused(404, "no acknowledgement");
}

#[tokio::test]
async fn an_acknowledgement_needs_an_end_and_goes_with_its_service() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1.0.0", 1)]).await;
    for (field, value, cause) in [
        ("for", Value::Null, "say when it ends"),
        ("for", json!("0s"), "not in the future"),
        ("until", json!("2027-01-01"), "not both"),
        ("until_version", json!("1 2"), "no tag"),
        ("environment", json!("qa"), "no environment"),
        ("app", json!("shop"), "no application"),
        ("service", json!("web"), "no service"),
    ] {
        let mut new = json!({"service": "api", "kind": "drift", "for": "1d"});
        new[field] = value;
        world.call("POST", "acknowledgements", new).await.refused(400, cause);
    }
    world.post("acknowledgements", json!({"service": "api", "kind": "drift", "for": "1d"})).await;
    set_policy(&world, "api", json!({"pin_major": 1})).await;
    world.report("prod", &[]).await;
    world.delete("services/api").await;
    world.report("prod", &[service("api", "1.0.0", 1)]).await;
    assert_eq!(world.get("acknowledgements").await, json!([]));
    assert_eq!(world.get("services/api").await["version_policy"]["pin_major"], Value::Null);
}
