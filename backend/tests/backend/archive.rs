//! Proofs for auditors: verifying, exporting and importing the log, reproducing an export, and backups.

use std::process::Stdio;
use std::sync::Arc;

use goliash_core::log::event::Event;
use goliash_core::log::{Link, SealedRecord};
use serde_json::{Value, json};

use crate::harness::*;
use crate::rebuild::eventful;

#[tokio::test]
async fn verify_names_the_first_altered_or_missing_event_even_before_a_checkpoint() {
    let world = World::new().await;
    world.app.store.save_checkpoint().await.unwrap();
    assert!(
        succeed(&mut goliash(&world.scratch, "log verify"))
            .await
            .starts_with("The log is whole up to event 7,")
    );
    world.allow_tampering().await;
    for (tampering, fault) in [
        ("DELETE FROM events WHERE position = 7", "event 7 is missing"),
        ("UPDATE events SET actor = 'someone else' WHERE position = 5", "event 5 does not match its hash"),
        ("DELETE FROM events WHERE position = 2", "event 2 is missing"),
    ] {
        world.sql(tampering).await.unwrap();
        assert!(text(&world.get("log/verify").await["fault"]).starts_with(fault));
        assert!(fail(&mut goliash(&world.scratch, "log verify")).await.contains(fault));
    }
    assert!(
        fail(&mut goliash(&world.scratch, "log verify -database typo.db"))
            .await
            .contains("there is no database typo.db")
    );
}

#[tokio::test]
async fn a_hash_kept_elsewhere_shows_a_log_that_was_rewritten_or_cut() {
    let world = World::new().await;
    let export = world.fetch("inventory?format=csv").await;
    let noted =
        format!("log/verify?position=7&hash={}", export.header("x-goliash-log-hash")[..12].to_uppercase());
    assert_eq!(world.get(&noted).await["fault"], Value::Null);

    world.allow_tampering().await;
    world.sql("DELETE FROM events WHERE position = 7; UPDATE log_head SET position = 6").await.unwrap();
    let sound = world.get("log/verify").await;
    assert_eq!(sound["fault"], Value::Null);
    assert!(text(&world.get(&noted).await["fault"]).starts_with("event 7 is missing"));

    let link = Link { position: 6, hash: hex::decode(text(&sound["hash"])).unwrap().try_into().unwrap() };
    let (forged, _) = SealedRecord::seal(link, T0, "cli", &Event::AppLabelSet { key: None });
    goliash_store::insert_events(&mut world.app.store.database.pool.acquire().await.unwrap(), &[forged])
        .await
        .unwrap();
    assert!(text(&world.get(&noted).await["fault"]).starts_with("event 7 has another hash"));
    world.fetch("log/verify?position=7&hash=abc").await.refused(400, "hash: give that event's hash");
}

#[tokio::test]
async fn a_position_reproduces_an_export_whatever_has_happened_since() {
    let world = World::new().await;
    let start = world.report("prod", &[service("api", "1", 1), workload("web", "nginx:1", 1)]).await;
    let mut exports = Vec::new();
    for wait in ["0s", "20m"] {
        world.wait(wait);
        for query in [String::new(), format!("&at={}", world.now())] {
            exports.push((world.fetch(&format!("inventory?format=csv{query}")).await, query));
        }
    }
    assert!(exports[0].0.text.ends_with("false\n") && exports[2].0.text.ends_with("true\n"));
    // A replayed buffer changes the past, a first mapping reaches back, and a rename shows there too.
    world
        .report_at(
            "prod",
            start + "10m".parse().unwrap(),
            &[service("api", "2", 1), workload("web", "nginx:1", 1)],
        )
        .await;
    world.add_rule("workload_name", "web", "web").await;
    world.patch("environments/prod", json!({"name": "live"})).await;
    for (export, query) in &exports {
        let (position, at) =
            (export.header("x-goliash-log-position"), export.header("x-goliash-exported-at"));
        let again =
            world.fetch(&format!("inventory?format=csv&position={position}&exported_at={at}{query}")).await;
        assert_eq!(
            (&again.text, again.header("content-disposition")),
            (&export.text, export.header("content-disposition"))
        );
    }
    assert_eq!(world.fetch("inventory?format=csv&position=8").await.text, exports[2].0.text);
    world.fetch("inventory?position=999").await.refused(400, "position: the log ends at");
}

/// A server on `scratch`, with the world's clock and tokens.
async fn elsewhere(world: &World, scratch: Scratch) -> World {
    World { scratch: Arc::new(scratch), ..world.clone() }.another_server().await
}

#[tokio::test]
async fn an_exported_log_imports_whole_or_not_at_all() {
    let world = World::new().await;
    let moments = eventful(&world).await;
    world.wait("1h");
    let export = succeed(&mut goliash(&world.scratch, "log export")).await;
    assert_eq!(
        (export.lines().count() as u64, &export),
        (world.position().await, &world.fetch("log/export").await.text)
    );

    let empty = Scratch::new().await;
    let import = |text: String| {
        std::fs::write(empty.folder.path().join("log.jsonl"), text).unwrap();
        goliash(&empty, "log import log.jsonl")
    };
    let lines: Vec<&str> = export.lines().collect();
    for (damaged, cause) in [
        (lines[..9].join("\n"), "cut short: it stops after event 9"),
        ([&lines[..3], &lines[4..]].concat().join("\n"), "line 4: event 4 is missing from the export"),
        (
            export.replacen("\"actor\":\"cli\"", "\"actor\":\"x\"", 1),
            "line 1: event 1 does not match its hash",
        ),
        (export[..export.len() - 20].to_owned(), "is not an exported event"),
    ] {
        let error = fail(&mut import(damaged)).await;
        assert!(error.contains(cause), "{error}");
    }
    succeed(&mut import(format!("\u{feff}{}\r\n", export.replace('\n', "\r\n")))).await;
    assert!(fail(&mut import(export.clone())).await.contains("import into an empty one"));

    let admin = succeed(&mut goliash(&empty, "token create -name again -role admin")).await.trim().to_owned();
    let imported = World { admin, ..elsewhere(&world, empty).await };
    assert_eq!(imported.fetch("log/export").await.text, export);
    assert!(imported.matrix().await.concat().contains("[stale]"));
    let past = moments.iter().map(|at| format!("inventory?at={at}"));
    for route in
        ["matrix", "events", "rules", "targets/prod/settings"].map(str::to_owned).into_iter().chain(past)
    {
        assert_eq!(imported.get(&route).await, world.get(&route).await, "{route}");
    }
}

#[tokio::test]
async fn a_backup_of_a_running_server_restored_elsewhere_gives_identical_answers() {
    let world = World::new().await;
    let moments = eventful(&world).await;
    let answers = world.answers(&moments).await;
    let folder = world.scratch.folder.path().join("backups/first");
    let backup = || goliash(&world.scratch, "backup -out backups/first");
    succeed(&mut backup()).await;
    assert!(fail(&mut backup()).await.contains("exists already"));

    let empty = Scratch::new().await;
    let mut restore = goliash(&empty, &format!("restore -from {}", folder.display()));
    succeed(&mut restore).await;
    assert!(fail(&mut restore).await.contains("restore into an empty one"));
    let restored = elsewhere(&world, empty).await;
    assert_eq!(restored.answers(&moments).await, answers);
    restored.report("prod", &[service("api", "9.0.0", 1)]).await;
    assert_eq!(restored.get("log/verify").await["fault"], Value::Null);

    let copy = Scratch {
        location: folder.join("goliash.db").display().to_string(),
        folder: tempfile::tempdir().unwrap(),
    };
    world.set_clock(world.now() - "1s".parse::<goliash_shared::time::Span>().unwrap());
    assert_eq!(elsewhere(&world, copy).await.answers(&moments).await, answers);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_backup_from_a_remote_server_under_ingest_is_consistent() {
    let world = World::on_the_real_clock().await;
    let server = Server::start(&world.scratch).await;
    let mut backup = goliash(&world.scratch, "backup -out remote");
    backup.env("GOLIASH_URL", &server.url).env("GOLIASH_TOKEN", &world.admin);
    let mut backup = backup.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    for number in 0.. {
        world.report("prod", &[service("api", &number.to_string(), 1)]).await;
        if let Some(status) = backup.try_wait().unwrap() {
            assert!(status.success());
            break;
        }
    }
    for check in ["log verify", "rebuild -verify"] {
        succeed(&mut goliash(&world.scratch, &format!("{check} -database remote/goliash.db"))).await;
    }
}
