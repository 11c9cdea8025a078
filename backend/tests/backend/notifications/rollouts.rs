//! Messages about rollouts, and about the changes that a rule has to ask for.

use super::*;

#[tokio::test]
async fn a_failing_rollout_is_told_with_its_reason_and_side_changes_only_on_request() {
    let (world, receiver) = (world().await, Receiver::start().await);
    let api = |envoy: &str| service("api", "1", 2).with("envoy", envoy, 2);
    world.report("prod", &[api("envoy:1")]).await;
    receiver.subscribe(&world, "usual", "webhook", json!({})).await;
    receiver
        .subscribe(&world, "sides", "webhook", json!({"events": ["container_changed", "config_changed"]}))
        .await;
    deliver(&world).await;
    // An upgrade that is put off does not silence an outage.
    world.post("acknowledgements", json!({"service": "api", "kind": "drift", "until": world.now() + goliash_shared::time::Span::days(9)})).await;

    world.report("prod", &[api("envoy:2")]).await;
    for wait in ["1s", "6m"] {
        world.report_at("prod", world.wait(wait), &[api("envoy:2").pulling("2")]).await;
        world.tick().await;
    }
    deliver(&world).await;
    assert_eq!(
        receiver.heard("usual", "text"),
        ["The rollout of api 2 in prod is in trouble: ImagePullBackOff"]
    );
    assert_eq!(receiver.heard("sides", "type container"), ["container_changed envoy"]);
}
