//! An environment with many targets.

use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn an_environment_opens_into_a_column_for_each_target_judged_by_itself() {
    let world = World::new().await;
    world.report("staging", &[service("api", "1.1", 1), service("lab", "1", 1)]).await;
    for (name, tag, running) in [("c10", "1.1", 2), ("c2", "1.0", 1), ("c1", "1.1", 3)] {
        world.add_target(name, "prod", "kubernetes").await;
        world.report(name, &[service("api", tag, running)]).await;
    }
    let before = world.now();
    world.report("c1", &[service("api", "1.1", 4)]).await;
    assert_eq!(
        world.get("matrix").await["services"][0]["cells"][1]["versions"][0]["targets"],
        json!(["c1", "c10"])
    );

    let opened = world.get("matrix?targets_of=PROD").await;
    assert_eq!(opened["environments"], json!(["c1", "c2", "c10", "prod"]));
    assert_eq!(lines(opened), ["api: c1 1.1x4, c2 1.0x1 [env] [inconsistent], c10 1.1x2"]);
    let past = world.get(&format!("matrix?targets_of=prod&at={before}")).await;
    assert_eq!(lines(past), ["api: c1 1.1x3, c2 1.0x1, c10 1.1x2"]);
    world.fetch("matrix?targets_of=pord").await.refused(400, "pord");
}
