//! Retries, crashes and rebuilds.

use goliash_shared::time::Span;

use super::*;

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
async fn a_broken_channel_keeps_its_messages_for_four_days_and_then_hears_them_in_order() {
    for status in [400, 413, 422, 410, 500] {
        let (world, receiver) = (world().await, Receiver::start().await);
        receiver.subscribe(&world, "ops", "webhook", json!({})).await;
        receiver.answer(status);
        for tag in ["1", "2", "3", "4", "5"] {
            deploy(&world, tag).await;
            pass(&world, 4, "10s").await;
        }
        let before = receiver.calls("ops").len();
        pass(&world, 47, "2h").await;
        assert_eq!(world.rows("channels", "waiting failed").await, ["5 0"], "{status}");
        let calls = receiver.calls("ops").len();
        assert!(calls - before <= 47 * 3, "{status}: {calls}");

        receiver.answer(200);
        pass(&world, 1, "1h").await;
        assert_eq!(receiver.heard("ops", "to")[calls..], ["1", "2", "3", "4", "5"], "{status}");
    }
}

#[tokio::test]
async fn messages_that_a_channel_cannot_take_hold_up_no_other_and_are_tried_for_four_days() {
    for status in [400, 403, 413, 500] {
        let is_bad = |call: &Call| text(&call.json()["items"][0]["to"]).starts_with('9');
        let receiver =
            Receiver::scripted(move |call| Reply::status(if is_bad(call) { status } else { 200 }, "")).await;
        let world = world().await;
        receiver.subscribe(&world, "ops", "webhook", json!({})).await;
        for tag in ["91", "92", "93", "94", "1", "2"] {
            deploy(&world, tag).await;
        }
        let good = || {
            receiver.heard("ops", "to").into_iter().filter(|tag| !tag.starts_with('9')).collect::<Vec<_>>()
        };
        pass(&world, 24, "5s").await;
        assert_eq!(good(), ["1", "2"], "{status}");

        pass(&world, 57, "100m").await;
        deploy(&world, "3").await;
        assert_eq!(good(), ["1", "2", "3"], "{status}");
        assert_eq!(world.rows("channels", "waiting failed").await, ["4 0"], "{status}");
        pass(&world, 1, "1h").await;
        assert_eq!(world.rows("channels", "waiting failed").await, ["0 4"], "{status}");
    }
}

#[tokio::test]
async fn retry_after_is_read_in_the_receiver_s_unit() {
    for (kind, path, header, seconds) in [
        ("discord", "api/webhooks/1/a", "43323", 44),
        ("discord", "api/v6/webhooks/1/a", "1800", 5),
        ("discord", "api/v10/webhooks/1/a", "43.3", 44),
        ("slack", "hook", "1800", 1800),
        ("webhook", "hook", "Tue, 01 Sep 2026 00:10:00 GMT", 540),
        ("webhook", "hook", "1e99", 3600),
    ] {
        let receiver =
            Receiver::scripted(move |_| Reply::status(429, "").header("retry-after", header)).await;
        let world = world().await;
        world.post("channels", json!({"name": "ops", "type": kind, "url": receiver.url(path)})).await;
        world.post("notification-rules", json!({"channel": "ops"})).await;
        world.set_clock(T0 + Span::seconds(59));
        deploy(&world, "1").await;
        let next = world.rows("notification-deliveries", "next_attempt_at").await;
        assert_eq!(time(&next[0]) - world.now(), Span::seconds(seconds), "{path} {header}");
    }
}

#[tokio::test]
async fn a_result_that_cannot_be_stored_is_kept_until_it_can_and_nothing_is_sent_twice() {
    let (world, receiver) = (world().await, Receiver::start().await);
    receiver.subscribe(&world, "ops", "webhook", json!({})).await;
    receiver.answer(503);
    deploy(&world, "1").await;
    deploy(&world, "2").await;
    receiver.answer(200);
    world.sql("ALTER TABLE notification_deliveries RENAME COLUMN cause TO away").await.unwrap();
    for _ in 0..13 {
        world.wait("1m");
        assert!(goliash_server::notify::tick(&world.app).await.is_err());
    }
    assert_eq!(receiver.heard("ops", "to"), ["1", "1"]);
    world.sql("ALTER TABLE notification_deliveries RENAME COLUMN away TO cause").await.unwrap();
    deliver(&world).await;
    assert_eq!(receiver.heard("ops", "to"), ["1", "1", "2"]);
    assert_eq!(deliveries(&world).await, ["ops sent 1", "ops sent 2"]);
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
