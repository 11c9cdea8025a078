//! Retries, crashes and rebuilds.

use goliash_shared::time::Span;

use super::*;

async fn deploy(world: &World, tag: &str) {
    world.report("prod", &[service("api", tag, 1)]).await;
    deliver(world).await;
}

#[tokio::test]
async fn a_failed_message_is_retried_ever_more_slowly_and_the_order_is_kept() {
    let (world, receiver) = (world().await, Receiver::start().await);
    receiver.subscribe(&world, "ops", "webhook", json!({})).await;
    receiver.answer(503);
    deploy(&world, "1").await;
    deploy(&world, "2").await;
    assert_eq!(deliveries(&world).await, ["ops waiting 0", "ops retrying 1"]);
    assert_eq!(world.rows("channels", "last_status waiting").await, ["retrying 2"]);
    for (status, wait, calls) in
        [(503, "3s", 1), (503, "1s", 2), (503, "9s", 2), (429, "1s", 3), (200, "89s", 3), (200, "1s", 5)]
    {
        receiver.answer(status);
        world.wait(wait);
        deliver(&world).await;
        assert_eq!(receiver.calls("ops").len(), calls, "at {}", world.now());
    }
    assert_eq!(receiver.heard("ops", "to"), ["1", "1", "1", "1", "2"]);
    assert_eq!(deliveries(&world).await, ["ops sent 1", "ops sent 4"]);
    let ids: Vec<String> =
        receiver.calls("ops").iter().map(|call| call.header("x-goliash-delivery").to_owned()).collect();
    assert!(ids[0] == ids[3] && ids[3] != ids[4]);
    assert_eq!(world.rows("notification-deliveries?channel=ops&before=2&limit=1", "id").await, ["1"]);
}

#[tokio::test]
async fn a_refused_message_is_given_up_soon_and_a_dead_channel_s_after_days() {
    let (world, receiver) = (world().await, Receiver::start().await);
    receiver.subscribe(&world, "ops", "slack", json!({})).await;
    for (tag, status, last_wait, error) in [
        ("1", 400, "1h", "answered 400 Bad Request"),
        ("2", 410, "4d", "answered 410 Gone (channel_is_archived); check"),
        ("3", 302, "4d", "redirects are not followed"),
    ] {
        receiver.answer(status);
        deploy(&world, tag).await;
        for (wait, expected) in
            [("1h", "ops retrying 2"), (last_wait, "ops failed 3"), ("1h", "ops failed 3")]
        {
            world.wait(wait);
            deliver(&world).await;
            assert_eq!(deliveries(&world).await[0], expected);
        }
        let said = world.rows("notification-deliveries", "error").await.remove(0);
        assert!(said.contains(error), "{said}");
    }
    assert!(receiver.calls("elsewhere").is_empty());
}

#[tokio::test]
async fn a_test_that_succeeds_ends_the_backoff() {
    let (world, receiver) = (world().await, Receiver::start().await);
    receiver.subscribe(&world, "ops", "webhook", json!({})).await;
    receiver.answer(500);
    deploy(&world, "1").await;
    receiver.answer(204);
    assert_eq!(world.post("channels/ops/test", Value::Null).await["status"], "sent");
    deliver(&world).await;
    assert_eq!(receiver.heard("ops", "type"), ["deployed", "test", "deployed"]);
}

#[tokio::test]
async fn a_rebuild_or_another_server_repeats_nothing_and_a_replayed_buffer_is_not_missed() {
    let (world, receiver) = (world().await, Receiver::start().await);
    receiver.subscribe(&world, "ops", "webhook", json!({})).await;
    let earlier = world.wait("1m");
    deploy(&world, "1").await;
    assert_eq!(world.call("POST", "rebuild", json!({})).await.status, 200);
    assert_eq!(world.app.store.state().switches, 1);
    deliver(&world).await;
    world.report_at("dev", earlier, &[service("api", "2", 1)]).await;
    deliver(&world.another_server().await).await;
    deliver(&world).await;
    assert_eq!(receiver.heard("ops", "to"), ["1", "2"]);
}

#[tokio::test]
async fn a_failure_while_queueing_loses_nothing() {
    let (world, receiver) = (world().await, Receiver::start().await);
    receiver.subscribe(&world, "ops", "webhook", json!({})).await;
    world.report("prod", &[service("api", "1", 1)]).await;
    world.sql("ALTER TABLE notification_deliveries RENAME TO away").await.unwrap();
    assert!(goliash_server::notify::tick(&world.app).await.is_err());
    world.sql("ALTER TABLE away RENAME TO notification_deliveries").await.unwrap();
    deliver(&world).await;
    assert_eq!(receiver.heard("ops", "to"), ["1"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_hanging_channel_holds_up_no_other_and_kill_9_loses_none_of_its_messages() {
    let (world, stuck, healthy) = (world().await, Receiver::start().await, Receiver::start().await);
    let rule = json!({"events": ["deployed", "version_changed"]});
    stuck.subscribe(&world, "stuck", "webhook", rule.clone()).await;
    healthy.subscribe(&world, "healthy", "webhook", rule).await;
    stuck.answer(0);
    world.set_clock(goliash_host::process::now() - Span::minutes(1));
    let mut command = goliash(&world.scratch, "serve -listen 127.0.0.1:0");
    let mut server =
        command.env("GOLIASH_SECRET_KEY", KEY).stderr(std::process::Stdio::null()).spawn().unwrap();
    for (count, tag) in [(1, "1"), (2, "2")] {
        world.report("prod", &[service("api", tag, 1)]).await;
        let sent = async || deliveries(&world).await.iter().filter(|row| *row == "healthy sent 1").count();
        eventually(async || sent().await == count && !stuck.calls("stuck").is_empty()).await;
    }
    server.kill().await.unwrap();
    assert_eq!(stuck.heard("stuck", "to"), ["1"]);

    world.report("prod", &[service("api", "3", 1)]).await;
    stuck.answer(200);
    deliver(&world.another_server().await).await;
    assert_eq!(stuck.heard("stuck", "to"), ["1", "1", "2", "3"]);
    assert_eq!(healthy.heard("healthy", "to"), ["1", "2", "3"]);
}
