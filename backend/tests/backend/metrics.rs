//! The series by which an alert finds its owner, and those about the server itself.

use serde_json::{Value, json};

use crate::harness::*;

async fn samples(world: &World, name: &str) -> Vec<String> {
    let all = world.call_as(&world.admin, "GET", "/metrics", Value::Null).await.text;
    let mut own: Vec<String> =
        all.lines().filter_map(|line| line.strip_prefix(name)).map(str::to_owned).collect();
    own.sort();
    own
}

#[tokio::test]
async fn a_problem_names_the_owner_of_its_own_line() {
    let world = World::new().await;
    let copy = |app: &str| {
        service("db", "16.1", 1)
            .set("id", app)
            .label("goliash.app", app)
            .label("team", &format!("team-{app}"))
    };
    world.report("prod", &[copy("auth"), copy("shop").crashing()]).await;
    assert_eq!(
        samples(&world, "goliash_service_info").await,
        [
            r#"{service="db",app="auth",owner="team-auth"} 1.0"#,
            r#"{service="db",app="shop",owner="team-shop"} 1.0"#
        ]
    );
    assert_eq!(
        samples(&world, "goliash_problem_info").await,
        [r#"{service="db",app="shop",owner="team-shop",environment="prod",kind="rollout"} 1.0"#]
    );
}

#[tokio::test]
async fn the_server_tells_of_its_checkpoint_and_of_refused_snapshots() {
    let world = World::new().await;
    world.wait("1h");
    assert_eq!(samples(&world, "goliash_checkpoint_age_seconds").await, [" 3600"]);
    world.report("prod", &[]).await;
    world.app.store.save_checkpoint().await.unwrap();
    world.wait("1m");
    let mut stray = world.snapshot("prod", world.now(), &[]).await;
    stray["target_id"] = json!("none");
    assert_eq!(world.as_agent("snapshot", stray).await.status, 404);
    for (name, value) in
        [("checkpoint_age_seconds", 60), ("ingest_errors_total", 1), ("leader", 0), ("outbox_depth", 0)]
    {
        assert_eq!(samples(&world, &format!("goliash_{name}")).await, [format!(" {value}")], "{name}");
    }
    assert_eq!(samples(&world, "# TYPE goliash_ingest_errors_total").await, [" counter"]);
}
