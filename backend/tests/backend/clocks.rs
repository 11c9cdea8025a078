//! No single wrong clock has a lasting effect.

use goliash_shared::time::{Span, Timestamp};
use goliash_store::Lease;
use serde_json::{Value, json};

use crate::harness::*;

const YEAR: Span = Span::days(365);

async fn announced(world: &World) -> Vec<String> {
    world.tick().await;
    world.rows("events?type=drift_detected,agent_stale", "type").await
}

/// Reports prod as a clock that is `skew` ahead dates it. Only a newer agent says when it sends.
async fn report_with(world: &World, skew: Span, tag: &str, says_when: bool) -> Timestamp {
    let dated = world.wait("1m") + skew;
    let (snapshot, sent_at) =
        (world.snapshot("prod", dated, &[service("api", tag, 1)]).await, dated.to_string());
    let headers = [("sent-at", sent_at.as_str())];
    world.as_agent_with(&headers[..usize::from(says_when)], "snapshot", snapshot).await.json();
    world.now()
}

async fn deploys(world: &World) -> Vec<String> {
    world.rows("events?type=version_changed", "to at").await
}

#[tokio::test]
async fn what_was_written_a_year_ahead_is_dated_anew_and_skips_no_delay() {
    let world = World::new().await;
    world.report("dev", &[service("api", "3", 1), workload("web", "nginx:1", 1)]).await;
    let before = world.report("prod", &[service("api", "1", 1)]).await;
    world.heartbeat().await;

    world.set_clock(before + YEAR);
    goliash_server::jobs::watch::tick(&world.app, world.now()).await.unwrap();
    world.add_rule("workload_name", "web", "web").await;
    world.report("prod", &[service("api", "2", 1)]).await;
    world.as_agent("heartbeat", json!({"sent_at": before, "collectors": []})).await.json();
    world.wait("4m");
    assert_eq!(announced(&world).await, [""; 0], "the agent's clock has not leapt");

    world.set_clock(before + Span::minutes(5));
    world.heartbeat().await;
    assert_eq!(world.incidents().await, ["corrected the times of the latest events"]);
    assert!(world.rows("audit", "at").await.iter().all(|at| time(at) <= world.now()));
    let after = world.report("prod", &[service("api", "2.5", 1)]).await;
    let times: Vec<Timestamp> =
        world.rows("events?type=version_changed", "at").await.iter().map(|at| time(at)).collect();
    assert!(times.len() == 2 && times[0] == after && (before..after).contains(&times[1]), "{times:?}");
    assert_eq!(world.matrix_at(after).await, ["api: dev 3x1, prod 2.5x1", "web: dev 1x1"]);
    assert_eq!(announced(&world).await, [""; 0]);
    world.wait("11m");
    assert_eq!(announced(&world).await, ["agent_stale"]);
    world.wait("7d");
    assert_eq!(announced(&world).await, ["drift_detected", "agent_stale"]);
    assert!(world.call("POST", "rebuild", json!({})).await.text.contains("\"identical\":true"));
}

#[tokio::test]
async fn a_server_whose_clock_is_behind_changes_no_earlier_time() {
    for behind in [Span::hours(3), YEAR] {
        let world = World::new().await;
        world.report("prod", &[service("api", "1", 1)]).await;
        let first = report_with(&world, Span::default(), "2", true).await;
        world.set_clock(first - behind);
        world.post("environments", json!({"name": "qa"})).await;
        assert_eq!(world.matrix().await, ["api: prod 2x1 [stale]"], "its age is unknown");
        report_with(&world, behind, "3", true).await;
        assert_eq!(world.matrix().await, ["api: prod 3x1"]);

        world.set_clock(first + Span::minutes(2));
        let last = report_with(&world, Span::default(), "4", true).await;
        let held = Timestamp::from_micros(first.micros() + 1);
        assert_eq!(deploys(&world).await, [format!("4 {last}"), format!("3 {held}"), format!("2 {first}")]);
        assert_eq!(world.matrix_at(last - Span::seconds(1)).await, ["api: prod 3x1"]);
        assert_eq!(world.incidents().await, [""; 0]);
    }
}

#[tokio::test]
async fn an_agent_s_clock_is_corrected_by_its_send_time_or_its_heartbeat() {
    for (skew, says_when) in [-180, -4, 4, 180]
        .into_iter()
        .flat_map(|minutes| [true, false].map(|says| (Span::minutes(minutes), says)))
    {
        let world = World::new().await;
        world.report("prod", &[service("api", "1", 1)]).await;
        let mut expected = Vec::new();
        for (skew, tag) in [(skew, "2"), (Span::default(), "3")] {
            if !says_when {
                world
                    .as_agent("heartbeat", json!({"sent_at": world.now() + skew, "collectors": []}))
                    .await
                    .json();
            }
            expected.insert(0, format!("{tag} {}", report_with(&world, skew, tag, says_when).await));
        }
        assert_eq!(deploys(&world).await, expected, "{skew:?} {says_when}");
    }
}

#[tokio::test]
async fn a_snapshot_that_names_the_last_one_follows_it_whatever_its_date() {
    let world = World::new().await;
    let first = world.snapshot("prod", world.wait("1m"), &[service("api", "1", 1)]).await;
    let mut next = world.snapshot("prod", world.now() - Span::seconds(10), &[service("api", "2", 1)]).await;
    next["follows"] = first["snapshot_id"].clone();
    for snapshot in [first, next] {
        world.as_agent("snapshot", snapshot).await.json();
    }
    assert_eq!(world.matrix().await, ["api: prod 2x1"]);
}

#[tokio::test]
async fn a_different_snapshot_that_is_ignored_for_its_date_shows_and_stops_verify() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1", 1)]).await;
    report_with(&world, Span::hours(-3), "1", false).await;
    assert_eq!(world.unverified("prod", "1").await, None);
    report_with(&world, Span::hours(-3), "2", false).await;
    assert!(world.unverified("prod", "1").await.unwrap().contains("check its host's clock"));
    assert_eq!(world.get("targets/prod").await["status"], "degraded");
    world.report("prod", &[service("api", "2", 1)]).await;
    assert_eq!(world.get("targets/prod").await["last_error"], Value::Null);
}

#[tokio::test]
async fn a_lease_taken_a_year_ahead_holds_nobody_up() {
    let world = World::new().await;
    world.set_clock(T0 + YEAR);
    assert!(Lease::default().renew(&world.app.store).await.unwrap());
    world.set_clock(T0);
    assert!(!Lease::is_held(&world.app.store).await.unwrap());
    assert!(Lease::default().renew(&world.app.store).await.unwrap());
}

#[tokio::test]
async fn an_agent_that_restarts_after_a_small_step_back_is_heard() {
    let world = World::new().await;
    for (tag, dated) in [("1", world.now() + Span::seconds(20)), ("2", world.now())] {
        let snapshot = world.snapshot("prod", dated, &[service("api", tag, 1)]).await;
        world.as_agent_with(&[("instance", "one")], "snapshot", snapshot).await.json();
    }
    assert_eq!(world.matrix().await, ["api: prod 2x1"]);
}
