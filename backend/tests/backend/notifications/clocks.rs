//! One pass of the leader with its clock a year ahead or behind.

use goliash_shared::time::Span;

use super::*;

const ERRORS: [Span; 2] = [Span::days(365), Span::days(-365)];

async fn deliver_with_clock_off(world: &World, error: Span) {
    let now = world.now();
    world.set_clock(now + error);
    deliver(world).await;
    world.set_clock(now);
}

#[tokio::test]
async fn a_message_neither_waits_for_a_year_nor_is_given_up_early_or_late() {
    for (error, is_queued_then) in ERRORS.into_iter().flat_map(|error| [(error, true), (error, false)]) {
        let (world, receiver) = (world().await, Receiver::start().await);
        receiver.subscribe(&world, "ops", "webhook", json!({})).await;
        receiver.answer(503);
        world.report("prod", &[service("api", "1", 1)]).await;
        if !is_queued_then {
            deliver(&world).await;
        }
        deliver_with_clock_off(&world, error).await;
        pass(&world, 1, "1m").await;
        assert_eq!(deliveries(&world).await, [format!("ops retrying {}", 3 - u8::from(is_queued_then))]);
        pass(&world, 47, "2h").await;
        assert_eq!(world.rows("channels", "waiting").await, ["1"]);
        pass(&world, 1, "2h").await;
        assert_eq!(world.rows("channels", "waiting failed").await, ["0 1"]);
    }
}

#[tokio::test]
async fn an_attempt_from_the_future_does_not_hide_later_ones() {
    let (world, receiver) = (world().await, Receiver::start().await);
    receiver.subscribe(&world, "ops", "webhook", json!({})).await;
    world.report("prod", &[service("api", "1", 1)]).await;
    deliver_with_clock_off(&world, ERRORS[0]).await;
    receiver.answer(503);
    deploy(&world, "2").await;
    assert_eq!(world.rows("channels", "last_status").await, ["retrying"]);
}

#[tokio::test]
async fn news_that_was_gathered_then_goes_out_at_the_digest_s_hour() {
    for error in ERRORS {
        let (world, receiver) = (world().await, Receiver::start().await);
        receiver.subscribe(&world, "day", "webhook", json!({"mode": "daily"})).await;
        world.report("prod", &[service("api", "1", 1)]).await;
        deliver_with_clock_off(&world, error).await;
        pass(&world, 8, "1h").await;
        assert!(receiver.calls("day").is_empty(), "{error}");
        pass(&world, 1, "1h").await;
        assert_eq!(receiver.heard("day", "to"), ["1"], "{error}");
        deploy(&world, "2").await;
        pass(&world, 1, "1d").await;
        assert_eq!(receiver.heard("day", "to"), ["1", "2"], "{error}");
    }
}
