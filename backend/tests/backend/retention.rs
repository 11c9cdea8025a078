//! What ended before the retention leaves memory, and no answer within it changes.

use goliash_server::app::App;
use goliash_server::settings::Settings;
use goliash_shared::time::{Span, Timestamp};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::harness::*;
use crate::rebuild::rebuild;

fn keeping(retention_days: u32) -> Settings {
    Settings { retention_days, ..Settings::default() }
}

async fn server_keeping(world: &World, days: u32) -> World {
    let (database, clock) = (world.app.store.database.clone(), world.app.store.clock.clone());
    let app = App::open(database, Settings { ui: goliash::UI, ..keeping(days) }, clock).await.unwrap();
    World { router: goliash_server::http::router(&app), app, ..world.clone() }
}

fn size(world: &World) -> usize {
    world.app.store.state().estate.to_bytes().len()
}

/// A day's reports. Prod's `shop` stays on a commit that dev ran in the first days, under a name that is gone.
async fn live_a_day(world: &World, day: u8, random: &mut SmallRng) -> Timestamp {
    for target in ["dev", "prod"] {
        let commit =
            format!("sha-{:07x}", 0xabc_0000 + 7919 * u32::from(if target == "dev" { day } else { 2 }));
        let shop = service("shop", &commit, 2).set("id", if day < 5 { "old-shop" } else { "shop" });
        let api = service(
            "api",
            &format!("1.{}.0", day / if target == "dev" { 3 } else { 7 }),
            random.random_range(1..4),
        )
        .digest(day / 7)
        .with("proxy", &format!("envoy:1.{}", day / 11), 1)
        .label("goliash.team", &format!("team-{}", day / 9));
        let idle = service("batch", "2.0", u32::from(day != 12)).digest(200);
        let job = workload(&format!("ci-{day}"), &format!("acme/builder:{day}"), 1)
            .set("kind", "job")
            .digest(100 + day);
        let mut all = vec![shop, api, idle, job, workload("cache", "redis:7", random.random_range(1..3))];
        all.extend(
            random.random_bool(0.7).then(|| service("flaky", &format!("3.{}", random.random_range(0..3)), 1)),
        );
        world.report(target, &all).await;
    }
    world.tick().await;
    world.wait("1d") - Span::hours(1)
}

async fn answers(world: &World, moments: &[Timestamp]) -> Vec<String> {
    let mut all = world.answers(moments).await;
    let routes = "promotions delivery services/api/lanes exposure?image=batch exposure?image=acme/api exposure?image=builder";
    for route in routes.split(' ') {
        all.push(world.get(route).await.to_string());
    }
    all
}

#[tokio::test]
async fn forgetting_changes_no_answer_within_the_retention_and_a_rebuild_agrees() {
    let (whole, mut random, mut moments) =
        (World::with(keeping(8)).await, SmallRng::seed_from_u64(1), Vec::new());
    whole.report("staging", &[service("api", "0.9.0", 1)]).await;
    whole.delete("targets/staging").await;
    let forgetful = whole.another_server().await;
    for day in 0..40 {
        // Both decide on snapshots and drift, so each must be able to fold what the other wrote.
        moments.push(live_a_day(if day % 2 == 0 { &whole } else { &forgetful }, day, &mut random).await);
        forgetful.app.store.catch_up().await.unwrap();
        forgetful.app.store.follow_retention().await.unwrap();
        if day % 13 == 0 {
            let recent = &moments[moments.len().saturating_sub(8)..];
            for (own, expected) in
                answers(&forgetful, recent).await.into_iter().zip(answers(&whole, recent).await)
            {
                assert_eq!(own, expected, "on day {day}");
            }
        }
    }
    assert!(forgetful.matrix().await.iter().any(|line| line.starts_with("shop") && line.contains("[env]")));
    assert!(size(&forgetful) < size(&whole) / 2, "{} of {} bytes", size(&forgetful), size(&whole));
    assert!(forgetful.app.store.state().estate.catalog.find("ci-3").is_none());
    assert_eq!(rebuild(&forgetful, false).await["identical"], true);
    assert_eq!(size(&whole.another_server().await), size(&forgetful), "the checkpoint is as small");
}

/// Thirty days, of which a server that keeps five has forgotten the rest, in its checkpoint too.
async fn forgotten() -> (World, Vec<Timestamp>, Vec<String>) {
    let (world, mut random, mut moments) = (World::new().await, SmallRng::seed_from_u64(2), Vec::new());
    for day in 0..30 {
        moments.push(live_a_day(&world, day, &mut random).await);
    }
    let (expected, short) = (world.answers(&moments[..3]).await, server_keeping(&world, 5).await);
    short.app.store.follow_retention().await.unwrap();
    assert!(short.app.store.needs_checkpoint());
    short.app.store.save_checkpoint().await.unwrap();
    (short, moments, expected)
}

#[tokio::test]
async fn a_longer_retention_brings_the_past_back_and_shows_nothing_wrong_meanwhile() {
    let (short, moments, expected) = forgotten().await;
    let (by_itself, by_hand) = (server_keeping(&short, 400).await, server_keeping(&short, 400).await);
    by_itself.fetch(&format!("matrix?at={}", moments[0])).await.refused(400, "goliash rebuild");
    by_itself.app.store.follow_retention().await.unwrap();
    rebuild(&by_hand, false).await;
    for server in [by_itself, by_hand] {
        assert_eq!(server.answers(&moments[..3]).await, expected);
        assert_eq!(rebuild(&server, true).await["identical"], true);
    }
}

#[tokio::test]
async fn exports_and_reports_verify_whatever_has_been_forgotten() {
    let (world, moments, _) = forgotten().await;
    let export = world.fetch(&format!("inventory?format=csv&at={}", moments[27])).await;
    let (position, at) = (export.header("x-goliash-log-position"), export.header("x-goliash-exported-at"));
    let again = format!("inventory?format=csv&at={}&position={position}&exported_at={at}", moments[27]);
    assert!(export.text.contains("2026-09-01T"), "what has run from the start still says so");
    assert_eq!(world.fetch(&again).await.text, export.text);

    let report = world.get("report?from=4d&format=json").await;
    let manifest: Value = serde_json::from_str(text(&report["files"]["manifest.json"])).unwrap();
    let mut verified = world.post("report/verify", manifest.clone()).await;
    verified["files"].as_object_mut().unwrap().remove("manifest.json");
    assert_eq!(verified, json!(manifest));
}
