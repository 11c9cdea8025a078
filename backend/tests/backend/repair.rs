//! Backups and repairs of a damaged log.

use std::sync::Arc;

use goliash_core::log::event::Event;
use goliash_core::log::{Link, SealedRecord};
use goliash_shared::time::Span;
use serde_json::{Value, json};

use crate::harness::*;

/// Repairs the world's database, and restores the result into a new one.
async fn repaired(world: &World, said: &str) -> World {
    let output = succeed(&mut goliash(&world.scratch, "log repair -out mended")).await;
    assert!(output.contains(said), "{output}");
    let (empty, folder) = (Scratch::new().await, world.scratch.folder.path().join("mended"));
    succeed(&mut goliash(&empty, &format!("restore -from {}", folder.display()))).await;
    let world = World { scratch: Arc::new(empty), ..world.clone() };
    world.app.store.clock.release();
    let world = world.another_server().await;
    assert_eq!(world.get("log/verify").await["fault"], Value::Null);
    world
}

#[tokio::test]
async fn a_log_that_was_chained_to_a_lost_event_keeps_every_event_and_records_the_break() {
    let world = World::on_the_real_clock().await;
    world.report("prod", &[service("api", "1", 1)]).await;
    let proof = world.get("log/verify").await;
    // What a server did that still held a lost event 8, and a rule that was lost with it.
    let (mut link, mut records) = (Link { position: 8, hash: [9; 32] }, Vec::new());
    let qa = Event::EnvironmentSet { id: 4, name: "qa".into(), position: 99 };
    for event in [qa, Event::RuleDeleted { id: 7 }, Event::AppLabelSet { key: Some("app".into()) }] {
        let record;
        (record, link) = SealedRecord::seal(link, world.now(), "cli", &event);
        records.push(record);
    }
    goliash_store::insert_events(&mut world.app.store.database.pool.acquire().await.unwrap(), &records)
        .await
        .unwrap();
    world.sql("UPDATE log_head SET position = 11, revision = revision + 1").await.unwrap();
    for command in ["env list", "backup -out copy"] {
        let error = fail(&mut goliash(&world.scratch, command)).await;
        assert!(error.contains("event 9 does not match") && error.contains("goliash log repair"), "{error}");
    }
    assert!(!world.scratch.folder.path().join("copy/goliash.db").exists());

    let mended = repaired(&world, "broken at event 9. Events set aside: 1").await;
    assert_eq!(mended.rows("environments", "name").await, ["dev", "staging", "prod", "qa"]);
    assert_eq!(mended.incidents().await, ["repaired the log"]);
    let export = mended.fetch("log/export").await.text;
    assert!(records.iter().all(|record| export.contains(&format!("{}\",\"hash", hex::encode(&record.body)))));
    let noted = format!("log/verify?position=8&hash={}", text(&proof["hash"]));
    assert_eq!(mended.get(&noted).await["fault"], Value::Null);
    assert!(mended.sql("DELETE FROM events").await.is_err());
    assert_eq!(mended.matrix().await, ["api: prod 1x1 [stale]"]);
    mended.wait("1m");
    mended.report("prod", &[service("api", "2", 1)]).await;
    assert_eq!(mended.matrix().await, ["api: prod 2x1"]);
    assert!(fail(&mut goliash(&world.scratch, "log verify")).await.contains("event 9"), "the original stays");
}

#[tokio::test]
async fn missing_events_keep_their_places_and_a_whole_log_is_left_alone() {
    let world = World::on_the_real_clock().await;
    assert!(
        succeed(&mut goliash(&world.scratch, "log repair -out mended")).await.contains("nothing was written")
    );
    world.allow_tampering().await;
    world.sql("DELETE FROM events WHERE position IN (4, 7)").await.unwrap();
    let mended = repaired(&world, "broken at event 4").await;
    assert_eq!(mended.rows("targets", "name").await, ["dev"]);
    assert_eq!(mended.position().await, 8);
}

#[tokio::test]
async fn a_log_that_began_in_the_future_is_dated_anew() {
    let scratch = Scratch::new().await;
    let admin = succeed(&mut goliash(&scratch, "token create -name admin -role admin")).await;
    let world = World::on(scratch, Default::default(), admin.trim(), "").await;
    world.sql("DELETE FROM latest").await.unwrap();
    let world = world.another_server().await;
    world.set_clock(goliash_host::process::now() + Span::days(365));
    world.post("environments", json!({"name": "prod"})).await;
    let mended = repaired(&world, "now ends in the present").await;
    mended.post("environments", json!({"name": "qa"})).await;
    assert!(time(&mended.rows("audit?limit=1", "at").await[0]) <= mended.now());
}

#[tokio::test]
async fn an_event_that_would_not_fold_is_not_committed() {
    let world = World::new().await;
    let events = vec![Event::AppLabelSet { key: None }, Event::DriftClosed { id: 1, running: None }];
    let error = world.app.command("cli", |_| Ok(events)).await.unwrap_err();
    assert!(error.to_string().starts_with("event 9 cannot be applied"), "{error}");
    assert_eq!((world.position().await, world.another_server().await.position().await), (7, 7));
}
