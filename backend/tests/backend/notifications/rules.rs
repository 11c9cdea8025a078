//! What a rule lets through, and when.

use goliash_core::log::event::Event;
use goliash_core::log::published::UpstreamEvent;

use super::*;

fn owned(name: &str, tag: &str, app: &str, team: &str) -> Built {
    service(name, tag, 1).label("goliash.app", app).label("team", team)
}

async fn release(world: &World, service: &str, from: &str, to: &str) {
    let (service, from, to) = (service.to_owned(), from.to_owned(), to.to_owned());
    let mut write = world.app.store.write().await.unwrap();
    write.append("system", [Event::Upstream(UpstreamEvent::ReleaseAppeared { service, from, to })]);
    write.commit().await.unwrap();
    deliver(world).await;
}

#[tokio::test]
async fn every_filter_of_a_rule_must_hold() {
    let (world, receiver) = (world().await, Receiver::start().await);
    let cases = [
        (json!({"services": [" API "]}), "api dev, api prod, api prod"),
        (json!({"owners": ["Search"]}), "web dev, web prod, web prod"),
        (json!({"applications": ["SHOP"], "environments": ["Prod"]}), "api prod, api prod"),
        (json!({"events": ["removed"], "owners": ["search", "nobody"]}), "web prod"),
        (json!({"services": ["api"], "owners": ["search"]}), ""),
    ];
    for (index, (rule, _)) in cases.iter().enumerate() {
        receiver.subscribe(&world, &index.to_string(), "webhook", rule.clone()).await;
    }
    for target in ["dev", "prod"] {
        world
            .report(target, &[owned("api", "1.0", "shop", "pay"), owned("web", "1.0", "site", "search")])
            .await;
    }
    for wait in ["0s", "15m"] {
        world.wait(wait);
        world.report("prod", &[]).await;
    }
    deliver(&world).await;
    for (index, (rule, expected)) in cases.iter().enumerate() {
        assert_eq!(receiver.heard(&index.to_string(), "service environment").concat(), *expected, "{rule}");
    }
}

#[tokio::test]
async fn min_jump_leaves_out_smaller_steps_and_retags_but_not_steps_of_unknown_size() {
    let (world, receiver) = (world().await, Receiver::start().await);
    receiver.subscribe(&world, "ops", "webhook", json!({"min_jump": "minor"})).await;
    for (tag, seed) in [("1.0.0", 1), ("1.0.1", 2), ("1.1.0", 3), ("1.1.0", 4), ("2.0.0", 5), ("f3a9c1e", 6)]
    {
        world.report("prod", &[service("api", tag, 1).digest(seed)]).await;
    }
    release(&world, "api", "2.0.0", "2.0.1").await;
    release(&world, "api", "2.0.1", "2.1.0").await;
    assert_eq!(receiver.heard("ops", "to"), ["1.0.0, 1.1.0, 2.0.0, f3a9c1e", "2.1.0"]);
}

#[tokio::test]
async fn neither_a_new_rule_nor_a_wider_one_replays_history_and_two_rules_tell_a_channel_once() {
    let (world, receiver) = (world().await, Receiver::start().await);
    world.report("prod", &[service("api", "1", 1)]).await;
    receiver.subscribe(&world, "ops", "webhook", json!({"environments": ["dev"]})).await;
    world.report("prod", &[service("api", "2", 1)]).await;
    world.patch("notification-rules/1", json!({"environments": ["prod"]})).await;
    world.post("notification-rules", json!({"channel": "ops", "services": ["api"]})).await;
    world.report("prod", &[service("api", "3", 1)]).await;
    deliver(&world).await;
    assert_eq!(receiver.heard("ops", "to"), ["3"]);

    world.delete("notification-rules/2").await;
    world.patch("environments/prod", json!({"name": "live"})).await;
    world.report("prod", &[service("api", "4", 1)]).await;
    deliver(&world).await;
    assert_eq!(receiver.heard("ops", "to environment"), ["3 prod", "4 live"]);
    assert_eq!(world.post("notification-rules", json!({"channel": "ops"})).await["id"], 3);
}

#[tokio::test]
async fn a_release_is_muted_where_it_is_acknowledged_and_up_to_that_version() {
    let (world, receiver) = (world().await, Receiver::start().await);
    for target in ["dev", "prod"] {
        world
            .report(
                target,
                &[owned("db", "16.0", "auth", "core"), owned("db", "16.0", "chat", "core").set("id", "2")],
            )
            .await;
    }
    receiver.subscribe(&world, "all", "webhook", json!({})).await;
    receiver
        .subscribe(&world, "prod", "webhook", json!({"environments": ["prod"], "applications": ["chat"]}))
        .await;
    let acknowledge = async |terms: Value| world.post("acknowledgements", terms).await;
    acknowledge(json!({"service": "db", "kind": "release", "until_version": "16.1"})).await;
    acknowledge(json!({"service": "db", "kind": "release", "until_version": "16.2", "environment": "prod"}))
        .await;
    for (from, to) in [("16.0", "16.1"), ("16.1", "16.2"), ("16.2", "17.0")] {
        release(&world, "db", from, to).await;
    }
    let expected = [
        "db (auth, chat) has a new minor release: 16.2, after 16.1",
        "db (auth, chat) has a new major release: 17.0, after 16.2",
    ];
    assert_eq!(receiver.heard("all", "text"), expected);
    assert_eq!(receiver.heard("prod", "to app owner"), ["17.0 chat core"]);
}

#[tokio::test]
async fn drift_is_told_with_its_end_unless_it_is_acknowledged_by_the_time_of_sending() {
    let (world, receiver) = (world().await, Receiver::start().await);
    let events = ["drift_detected", "drift_resolved"];
    receiver.subscribe(&world, "now", "webhook", json!({"events": events})).await;
    receiver.subscribe(&world, "later", "webhook", json!({"events": events, "mode": "daily"})).await;
    let report = async |prod: &str| {
        for (target, tag) in [("staging", "2.0"), ("prod", prod)] {
            world.report(target, &["api", "db", "web"].map(|name| service(name, tag, 1))).await;
        }
        world.tick().await;
        deliver(&world).await;
    };
    let acknowledge = async |name: &str| {
        world.post("acknowledgements", json!({"service": name, "kind": "drift", "for": "30d"})).await
    };
    report("1.0").await;
    acknowledge("db").await;
    world.wait("7d");
    report("1.0").await;
    acknowledge("web").await;
    report("2.0").await;
    world.wait("1d");
    deliver(&world).await;

    assert_eq!(
        receiver.heard("now", "type service"),
        ["drift_detected api, drift_detected web", "drift_resolved api"]
    );
    let expected = "api in prod is behind the previous environment: it runs 1.0, and that one runs 2.0, \
                    api in prod is no longer behind the previous environment: it runs 2.0";
    assert_eq!(receiver.heard("later", "text"), [expected]);
}

#[tokio::test]
async fn a_silent_agent_is_told_to_the_environments_of_its_targets() {
    let (world, receiver) = (world().await, Receiver::start().await);
    world.post("environments", json!({"name": "lab"})).await;
    for name in ["prod", "lab"] {
        receiver.subscribe(&world, name, "webhook", json!({"environments": [name]})).await;
    }
    world.wait("11m");
    world.tick().await;
    deliver(&world).await;
    assert_eq!(receiver.heard("prod", "type text"), ["agent_stale The agent scout has stopped reporting"]);
    assert!(receiver.calls("lab").is_empty());
}

#[tokio::test]
async fn a_digest_goes_out_once_at_its_local_hour_and_never_empty() {
    let (world, receiver) = (world().await, Receiver::start().await);
    receiver
        .subscribe(
            &world,
            "day",
            "webhook",
            json!({"mode": "daily", "hour": 8, "time_zone": "europe/berlin"}),
        )
        .await;
    receiver.subscribe(&world, "week", "webhook", json!({"mode": "weekly"})).await;
    let at = async |moment: &str| {
        world.set_clock(time(moment));
        deliver(&world).await;
        [receiver.heard("day", "to"), receiver.heard("week", "to")].map(|messages| messages.join(" | "))
    };
    for tag in ["1", "2"] {
        world.report("prod", &[service("api", tag, 1)]).await;
        deliver(&world).await;
    }
    assert_eq!(at("2026-09-01T05:59:59Z").await, ["", ""]);
    assert_eq!(at("2026-09-01T06:00:00Z").await, ["1, 2", ""]);
    world.report("prod", &[service("api", "3", 1)]).await;
    assert_eq!(at("2026-09-01T23:00:00Z").await, ["1, 2", ""]);
    // No server ran at its hour, nor at the next few.
    assert_eq!(at("2026-09-07T08:59:00Z").await, ["1, 2 | 3", ""]);
    assert_eq!(at("2026-09-07T09:00:00Z").await, ["1, 2 | 3", "1, 2, 3"]);
    assert_eq!(at("2026-09-21T09:00:00Z").await, ["1, 2 | 3", "1, 2, 3"]);
    assert_eq!(receiver.calls("week")[0].json()["digest"], true);
    let summary = "Weekly digest of 3 events: api 1 was deployed in prod on prod, and more";
    assert_eq!(world.rows("notification-deliveries?channel=week", "summary").await, [summary]);

    world.report("prod", &[service("api", "4", 1)]).await;
    world.patch("notification-rules/2", json!({"mode": "instant"})).await;
    assert_eq!(at("2026-09-21T09:01:00Z").await, ["1, 2 | 3", "1, 2, 3 | 4"]);
}

#[tokio::test]
async fn the_hour_follows_the_zone_s_clock_changes() {
    let (world, receiver) = (world().await, Receiver::start().await);
    receiver.subscribe(&world, "ops", "webhook", json!({})).await;
    for (zone, mode, hour, now, next) in [
        ("Europe/Berlin", "daily", 2, "2026-10-24T12:00", "2026-10-25T00:00"),
        ("Europe/Berlin", "daily", 2, "2026-10-25T00:00", "2026-10-26T01:00"),
        ("Europe/Berlin", "daily", 2, "2027-03-27T12:00", "2027-03-28T01:00"),
        ("Asia/Kolkata", "weekly", 0, "2027-04-01T00:00", "2027-04-04T18:30"),
        ("America/New York", "weekly", 23, "2027-04-06T02:00", "2027-04-06T03:00"),
    ] {
        world.set_clock(time(now));
        let rule =
            world.patch("notification-rules/1", json!({"mode": mode, "hour": hour, "time_zone": zone})).await;
        assert_eq!(rule["next_digest_at"], json!(time(next)), "{zone} at {now}");
    }
}

#[tokio::test]
async fn a_bad_rule_is_refused_by_its_field() {
    let (world, receiver) = (world().await, Receiver::start().await);
    receiver.subscribe(&world, "ops", "webhook", json!({"min_jump": "major"})).await;
    for (change, cause) in [
        (json!({"channel": "none"}), "channel: there is no channel"),
        (json!({"events": ["deploy"]}), "is not one of deployed"),
        (
            json!({"environments": ["prd"]}),
            "environments: there is no environment \"prd\"; the environments are",
        ),
        (json!({"hour": 24}), "hour: it must be from 0 to 23"),
        (json!({"time_zone": "Berlin"}), "time_zone: \"Berlin\" is not a time zone"),
        (json!({"envs": []}), "there is no key"),
    ] {
        world.call("PATCH", "notification-rules/1", change).await.refused(400, cause);
    }
    world.call("POST", "notification-rules", json!({})).await.refused(400, "channel: it is required");
    assert_eq!(world.patch("notification-rules/1", json!({"hour": 7})).await["min_jump"], "major");
    world.patch("notification-rules/1", json!({"hour": 9, "min_jump": null})).await;
    world
        .call("POST", "notification-rules", json!({"channel": "ops"}))
        .await
        .refused(409, "rule 1 says just the same");
    world
        .call("DELETE", "notification-rules/2", Value::Null)
        .await
        .refused(404, "there is no notification rule");
}

#[tokio::test]
async fn a_rule_warns_of_each_name_that_matches_nothing_for_as_long_as_it_does() {
    let (world, receiver) = (world().await, Receiver::start().await);
    world.post("environments", json!({"name": "lab"})).await;
    let rule = json!({"services": ["API"], "owners": ["Pay"], "applications": ["Shop", "site"], "environments": ["lab"]});
    receiver.subscribe(&world, "ops", "webhook", rule).await;
    let warnings = async || world.get("notification-rules/1").await["warnings"].take();
    let missing = ["service \"API\"", "owner \"Pay\"", "application \"Shop\"", "application \"site\""];
    assert_eq!(warnings().await, json!(missing.map(|name| format!("there is no {name} at present"))));

    world.report("dev", &[owned("api", "1", "site", "pay")]).await;
    world.report("prod", &[owned("api", "1", "shop", "pay")]).await;
    assert_eq!(warnings().await, json!([]));
    world.delete("environments/lab").await;
    assert_eq!(warnings().await, json!(["the environment \"lab\" was deleted"]));
}
