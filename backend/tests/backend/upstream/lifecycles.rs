use super::*;

async fn endings(world: &World) -> Vec<String> {
    let all = world.rows("updates", "service urgency to eol").await;
    all.into_iter().filter(|update| update.contains(" eol")).collect()
}

#[tokio::test]
async fn a_cycle_warns_sixty_days_ahead_and_its_dates_outlast_an_outage_and_a_restart() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    let index = json!([{"identifier": "pkg:docker/acme/queue", "product": {"name": "queue"}}]);
    internet.serve("/eol/identifiers/purl", 200, json!({"result": index}));
    cycles(
        &internet,
        "queue",
        json!([{"name": "2", "eolFrom": "2026-11-01"}, {"name": "3", "isEol": false}]),
    );
    cycles(&internet, "mongodb", json!([{"name": "4.4", "isEol": true}]));
    cycles(
        &internet,
        "aws-lambda",
        json!([{"name": "nodejs20.x", "eoasFrom": "2026-04-30", "eolFrom": "2027-03-03"}]),
    );
    internet.publish("acme/queue", "2.1.0 3.0.0");
    internet.publish("library/mongo", "4.4.1 4.4.29");
    let function = running("hook", "public.ecr.aws/lambda/nodejs:20").set("kind", "lambda_function");
    world
        .report("prod", &[function, running("mongo", "mongo:4.4.1"), running("queue", "acme/queue:2.1.0")])
        .await;
    lead(&world).await;
    assert_eq!(endings(&world).await, ["mongo eol - -", "hook eol - 2026-04-30"]);
    assert_eq!(standings(&world).await, ["hook - attention", "mongo 4.4.29 attention", "queue 3.0.0 behind"]);

    let position = world.position().await;
    check(&world).await;
    for path in ["identifiers/purl", "products/queue"] {
        internet.serve(&format!("/eol/{path}"), 503, json!({}));
    }
    check(&world).await;
    assert_eq!(world.position().await, position);
    assert!(text(&world.get("services/queue/upstream").await["eol_error"]).contains("503"));

    let restarted = world.another_server().await;
    for (day, urgency) in [("2026-09-02", "eol_soon"), ("2026-11-02", "eol")] {
        world.set_clock(time(day));
        for server in [&world, &restarted] {
            assert_eq!(endings(server).await[2], format!("queue {urgency} 3.0.0 2026-11-01"));
        }
    }
}

#[tokio::test]
async fn a_policy_names_a_product_or_none() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    cycles(&internet, "postgresql", json!([{"name": "13", "eolFrom": "2025-11-13"}]));
    world.report("prod", &[service("fork", "13.2", 1), running("plain", "postgres:13.2")]).await;
    lead(&world).await;
    assert_eq!(endings(&world).await, ["plain eol - 2025-11-13"]);

    set_policy(&world, "fork", json!({"eol": "postgresql"})).await;
    set_policy(&world, "plain", json!({"eol": "none"})).await;
    assert_eq!(endings(&world).await, ["fork eol - 2025-11-13"]);
    set_policy(&world, "fork", json!({"eol": "postgress"})).await;
    lead(&world).await;
    assert_eq!(
        world.get("services/fork/upstream").await["eol_error"],
        "endoflife.date has no product \"postgress\""
    );
}

#[tokio::test]
async fn putting_off_a_release_does_not_hide_a_later_end_of_life() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    cycles(
        &internet,
        "postgresql",
        json!([{"name": "17", "isEol": false}, {"name": "14", "eolFrom": "2026-11-12"}]),
    );
    internet.publish("library/postgres", "14.19 17.6");
    world.report("prod", &[running("db", "postgres:14.19")]).await;
    lead(&world).await;
    world.post("acknowledgements", json!({"service": "db", "kind": "drift", "until_version": "17.7"})).await;
    assert_eq!(world.rows("updates", "urgency acknowledged").await, ["major true"]);
    world.wait("30d");
    world.tick().await;
    assert_eq!(world.rows("updates", "urgency acknowledged").await, ["eol_soon false"]);
}
