//! Many agents from one token.

use serde_json::{Value, json};

use crate::harness::*;

async fn fleet(world: &World, name: &str) -> String {
    let new = json!({"name": name, "environment": "staging", "expires": "7d"});
    text(&world.post("enrolments", new).await["token"]).to_owned()
}

/// `host` stands for what only that host knows.
async fn enrol(world: &World, token: &str, name: &str, host: &str) -> Reply {
    let request =
        json!({"name": name, "platform": "kubernetes", "scope": ["shop"], "identities": [host.repeat(16)]});
    world.call_as(token, "POST", "/agent/v1/enrol", request).await
}

async fn config(world: &World, enrolled: &Value) -> Reply {
    world.call_as(text(&enrolled["token"]), "GET", "/agent/v1/config", Value::Null).await
}

#[tokio::test]
async fn each_agent_gets_a_token_and_a_target_of_its_own_and_the_shared_token_reads_nothing() {
    let world = World::new().await;
    let token = fleet(&world, "stores").await;
    assert!(token.starts_with("glsh_enrol_"));
    for (name, host) in [("c10", "a"), ("c2", "b")] {
        let targets =
            config(&world, &enrol(&world, &token, name, host).await.json()).await.json()["targets"].take();
        assert_eq!((targets.as_array().unwrap().len(), &targets[0]["name"]), (1, &json!(name)));
        assert_eq!(targets[0]["kubernetes"]["include_namespaces"], json!(["shop"]));
    }
    let targets = world.rows("targets", "name environment agent").await;
    assert_eq!(targets[1..3], ["c2 staging c2", "c10 staging c10"]);
    assert_eq!(world.rows("enrolments", "name environment agents").await, ["stores staging 2"]);
    assert_eq!(world.rows("audit?actor=stores&q=agent c2", "actor_kind").await[0], "token");
    for path in ["/agent/v1/config", "/api/v1/matrix", "/metrics"] {
        assert_eq!(world.call_as(&token, "GET", path, Value::Null).await.status, 401, "{path}");
    }
}

#[tokio::test]
async fn a_host_comes_back_as_itself_and_nobody_else_can_take_a_name() {
    let world = World::new().await;
    let token = fleet(&world, "stores").await;
    let first = enrol(&world, &token, "eu", "a").await.json();
    let position = world.position().await;
    assert_eq!(enrol(&world.another_server().await, &token, " EU ", "a").await.json(), first);
    for (name, host) in [("eu", "b"), ("Eu", "b"), ("scout", "a"), ("prod", "a")] {
        enrol(&world, &token, name, host).await.refused(409, "is taken");
    }
    enrol(&world, &token, "us", "").await.refused(400, "identities");
    enrol(&world, &token, "..", "c").await.refused(400, "name");
    assert_eq!(world.position().await, position);

    world.post("agents/eu/revoke", Value::Null).await;
    enrol(&world, &token, "eu", "a").await.refused(409, "is taken");
    assert_eq!(config(&world, &first).await.status, 401);
}

#[tokio::test]
async fn a_token_that_has_ended_stops_new_agents_only() {
    let world = World::new().await;
    let (revoked, expired) = (fleet(&world, "one").await, fleet(&world, "two").await);
    let (eu, us) =
        (enrol(&world, &revoked, "eu", "a").await.json(), enrol(&world, &expired, "us", "b").await.json());
    world.delete("enrolments/one").await;
    enrol(&world, &revoked, "new", "c").await.refused(401, "was revoked");
    world.wait("7d");
    enrol(&world, &expired, "new", "c").await.refused(401, "expired at");
    enrol(&world, &revoked, "us", "b").await.refused(401, "was revoked");
    assert_eq!(enrol(&world, &revoked, "eu", "a").await.json(), eu);
    assert_eq!(enrol(&world, &expired, "us", "b").await.json(), us);
    assert_eq!(enrol(&world, &fleet(&world, "one").await, "us", "b").await.json(), us);
    assert_eq!(config(&world, &eu).await.status, 200);
}

#[tokio::test]
async fn a_rotation_shows_until_the_new_token_is_used() {
    let world = World::new().await;
    world.heartbeat().await;
    assert_eq!(world.rows("agents", "rotating").await, ["false"]);
    let new = world.post("agents/scout/rotate", Value::Null).await;
    world.heartbeat().await;
    assert_eq!(world.rows("agents", "rotating").await, ["true"]);
    config(&world, &new).await.json();
    assert_eq!(world.rows("agents", "rotating").await, ["false"]);
}
