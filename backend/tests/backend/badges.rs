//! One cell as a picture, with no sign-in.

use serde_json::{Value, json};

use crate::harness::*;

async fn badge(world: &World, more: Value) -> String {
    let mut new = json!({"service": "API", "environment": "prod"});
    new.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    text(&world.post("badges", new).await["link"]).to_owned()
}

async fn title(world: &World, link: &str) -> String {
    let reply = world.call_as("", "GET", link, Value::Null).await;
    assert_eq!((reply.status, reply.header("content-type")), (200, "image/svg+xml; charset=utf-8"));
    reply.text.split("title>").nth(1).unwrap().trim_end_matches("</").to_owned()
}

#[tokio::test]
async fn it_follows_its_cell_is_never_green_when_stale_and_can_be_revoked() {
    let world = World::new().await;
    world.report("dev", &[service("api", "1.1.0", 1)]).await;
    world.patch("services/api", json!({"upstream": "none"})).await;
    let (link, second) = (badge(&world, json!({})).await, badge(&world, json!({})).await);
    assert_eq!(title(&world, &link).await, "api · prod: not deployed");
    world.report("prod", &[service("api", "1.0.0", 1)]).await;
    assert_eq!(title(&world, &link).await, "api · prod: 1.0.0 · behind");
    assert!(
        !world.call_as("", "GET", &link, Value::Null).await.text.contains("1.1.0"),
        "only its own cell shows"
    );
    world.report("prod", &[service("api", "1.1.0", 1)]).await;
    world.patch("services/api", json!({"name": "<a&b>"})).await;
    assert_eq!(title(&world, &link).await, "&lt;a&amp;b&gt; · prod: 1.1.0 · up to date");
    world.wait("1h");
    assert_eq!(title(&world, &link).await, "&lt;a&amp;b&gt; · prod: 1.1.0 · stale data");

    assert_eq!(world.rows("badges", "name service").await, ["api-prod <a&b>", "api-prod-2 <a&b>"]);
    world.delete("badges/api-prod").await;
    world.call_as("", "GET", &link, Value::Null).await.refused(404, "revoked");
    title(&world, &second).await;
}

#[tokio::test]
async fn it_shows_the_leading_program_unless_it_names_another() {
    let world = World::new().await;
    let pooler = workload("pooler", "acme/pgbouncer:1.23", 1).label("goliash.service", "api");
    world.report("prod", &[service("api", "2.0", 1), pooler]).await;
    assert_eq!(title(&world, &badge(&world, json!({})).await).await, "api · prod: 2.0 · unknown");
    let link = badge(&world, json!({"component": "pgbouncer"})).await;
    assert_eq!(title(&world, &link).await, "pgbouncer · prod: 1.23 · unknown");
    for (field, cause) in [("component", "no program"), ("app", "no application"), ("environment", "banana")]
    {
        let mut new = json!({"service": "api", "environment": "prod"});
        new[field] = json!("banana");
        world.call("POST", "badges", new).await.refused(400, cause);
    }
}
