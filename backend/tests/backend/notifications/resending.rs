//! Sending again what has failed.

use super::*;

/// Two messages to `ops` that were given up.
async fn given_up() -> (World, Receiver) {
    let (world, receiver) = (world().await, Receiver::start().await);
    receiver.subscribe(&world, "ops", "webhook", json!({})).await;
    receiver.answer(410);
    deploy(&world, "1").await;
    deploy(&world, "2").await;
    pass(&world, 50, "2h").await;
    assert_eq!(world.rows("notification-deliveries", "status can_resend").await, ["failed true"; 2]);
    (world, receiver)
}

#[tokio::test]
async fn a_member_sends_a_failed_message_again_under_its_old_id() {
    let (world, receiver) = given_up().await;
    let (member, route) = (token(&world, "member").await, "/api/v1/notification-deliveries/1/resend");
    let resend = async || world.call_as(&member, "POST", route, Value::Null).await;
    assert_eq!(resend().await.json()["status"], "waiting");
    resend().await.refused(409, "already waiting");
    pass(&world, 3, "2h").await;
    assert_eq!(deliveries(&world).await[1], "ops retrying 3");

    receiver.answer(200);
    resend().await.json();
    deliver(&world).await;
    assert_eq!(deliveries(&world).await[1], "ops sent 4");
    let calls = receiver.calls("ops");
    let seen = |call: &Call| (call.header("x-goliash-delivery").to_owned(), call.body.clone());
    assert_eq!(calls.first().map(seen), calls.last().map(seen));
    resend().await.refused(409, "has been sent");
    assert_eq!(
        world.rows("audit?limit=1", "actor action subject detail").await,
        ["member resent the delivery 1 to ops api 1 was deployed in prod on prod"]
    );
    for id in ["3", "x", "99999999999999999999"] {
        let route = format!("notification-deliveries/{id}/resend");
        world.call("POST", &route, Value::Null).await.refused(404, "there is no delivery");
    }
    world.sql("UPDATE notification_deliveries SET message = '' WHERE id = 2").await.unwrap();
    world.call("POST", "notification-deliveries/2/resend", Value::Null).await.refused(409, "did not keep");
}

#[tokio::test(flavor = "multi_thread")]
async fn all_of_a_channel_s_failed_messages_go_again_in_order_but_no_test() {
    let (world, receiver) = given_up().await;
    world.post("channels/ops/test", Value::Null).await;
    assert_eq!(world.rows("channels", "failed").await, ["2"]);
    receiver.answer(200);
    let before = receiver.calls("ops").len();
    let run = async |arguments: &str| succeed(&mut goliash(&world.scratch, arguments)).await;
    assert_eq!(run("notify resend -channel OPS").await.trim(), "Queued 2 messages again.");
    assert!(run("notify resend -channel ops").await.contains("no failed messages"));
    assert_eq!(
        world.rows("audit?limit=1", "action subject detail").await,
        ["resent the failed deliveries to ops 2 in all"]
    );
    deliver(&world).await;
    assert_eq!(run("notify resend -id 3").await.trim(), "Queued delivery 3 to ops again.");
    deliver(&world).await;
    assert_eq!(receiver.heard("ops", "type")[before..], ["deployed", "version_changed", "test"]);
    assert!(fail(&mut goliash(&world.scratch, "notify resend")).await.contains("-id"));
}
