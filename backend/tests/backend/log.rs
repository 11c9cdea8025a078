//! The invariants of the log.

use futures::future::join_all;
use goliash_core::log::{Link, SealedRecord};
use goliash_server::app::App;
use goliash_shared::time::Span;
use goliash_store::{Database, Lease, Upgrade};
use serde_json::json;

use crate::harness::*;

async fn records(world: &World) -> Vec<SealedRecord> {
    sqlx::query("SELECT * FROM events ORDER BY position")
        .try_map(goliash_store::sealed_record)
        .fetch_all(&world.app.store.database.pool)
        .await
        .unwrap()
}

async fn why_it_does_not_open(world: &World) -> String {
    let database = Database::open(&world.scratch.location, Upgrade::Migrate).await.unwrap();
    App::open(database, Default::default(), Default::default()).await.err().unwrap().to_string()
}

#[tokio::test]
async fn the_database_refuses_to_change_or_delete_an_event() {
    let world = World::new().await;
    let before = records(&world).await;
    assert!(before.len() == 7 && before.iter().all(|record| record.workspace_id == 1));
    for statement in ["UPDATE events SET actor = 'x'", "DELETE FROM events WHERE position = 7"] {
        assert!(world.sql(statement).await.unwrap_err().to_string().contains("events are immutable"));
    }
    assert_eq!(records(&world).await, before);
}

#[tokio::test]
async fn a_thousand_repeats_add_no_event_and_keep_the_target_fresh() {
    let world = World::new().await;
    let (one, other) = (service("api", "1", 2).with("envoy", "envoy:1", 2), workload("db", "postgres:16", 1));
    world.report("prod", &[one.clone(), other.clone()]).await;
    let (position, mut snapshot) = (world.position().await, world.snapshot("prod", T0, &[]).await);
    for round in 0..1000 {
        // Order, an image's spelling and a label that nothing reads make no difference.
        let respelt =
            workload("db", "index.docker.io/library/postgres:16", 1).label("checksum", &round.to_string());
        snapshot["workloads"] = if round % 2 == 0 { json!([one, other]) } else { json!([respelt, one]) };
        (snapshot["snapshot_id"], snapshot["collected_at"]) =
            (json!(uuid::Uuid::now_v7()), json!(world.wait("5m")));
        assert_eq!(world.as_agent("snapshot", snapshot.clone()).await.json()["status"], "accepted");
    }
    assert_eq!(world.position().await, position);
    assert!(world.call("POST", "rebuild", json!({})).await.text.contains("finished"));
    assert_eq!(world.another_server().await.matrix().await, ["api: prod 1x2"]);
}

#[tokio::test]
async fn a_change_is_stored_as_a_delta() {
    let world = World::new().await;
    let mut workloads: Vec<Built> =
        (0..100).map(|number| service(&format!("service-{number}"), "1", 1)).collect();
    world.report("prod", &workloads).await;
    workloads[50] = service("service-50", "2", 1);
    world.report("prod", &workloads).await;
    let sizes: Vec<usize> = records(&world).await.iter().rev().map(|record| record.body.len()).collect();
    assert!(sizes[0] < 100 && sizes[1] > 5000, "{sizes:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn two_servers_writing_at_once_leave_one_unbroken_chain() {
    let one = World::new().await;
    let servers = [one.another_server().await, one.clone()];
    let names: Vec<String> = (0..16).map(|number| format!("t{number:02}")).collect();
    join_all(
        names
            .iter()
            .zip(servers.iter().cycle())
            .map(|(name, server)| server.add_target(name, "prod", "docker")),
    )
    .await;
    let deploy = async |index: usize| {
        for version in 1..=5 {
            let (writer, reader, name) =
                (&servers[(index + version) % 2], &servers[(index + version + 1) % 2], &names[index]);
            writer
                .report_at(
                    name,
                    T0 + Span::seconds(version as i64),
                    &[service(name, &version.to_string(), 1)],
                )
                .await;
            assert_eq!(reader.rows(&format!("inventory?target={name}"), "tag").await, [version.to_string()]);
        }
    };
    join_all((0..names.len()).map(deploy)).await;
    let end =
        records(&one).await.iter().fold(Link::default(), |link, record| record.open(link).unwrap().link);
    assert_eq!(end.position, 7 + 16 + 16 * 5);
    assert_eq!(servers[0].answers(&[T0]).await, servers[1].answers(&[T0]).await);
}

#[tokio::test(flavor = "multi_thread")]
async fn of_several_servers_creating_one_name_only_one_succeeds() {
    let world = World::new().await;
    let servers = join_all((0..4).map(|_| world.another_server())).await;
    let replies =
        join_all(servers.iter().map(|server| server.call("POST", "environments", json!({"name": "qa"}))))
            .await;
    let mut statuses: Vec<u16> = replies.iter().map(|reply| reply.status).collect();
    statuses.sort_unstable();
    assert_eq!(statuses, [201, 409, 409, 409]);
}

#[tokio::test]
async fn waiting_snapshots_share_a_commit() {
    let world = World::new().await;
    let mut snapshots = Vec::new();
    for name in (0..20).map(|number| format!("t{number}")) {
        world.add_target(&name, "prod", "docker").await;
        snapshots.push(
            serde_json::from_value(world.snapshot(&name, T0, &[service(&name, "1", 1)]).await).unwrap(),
        );
    }
    let agent: uuid::Uuid = text(&world.get("agents").await[0]["id"]).parse().unwrap();
    let before = world.app.store.state().revision;
    // The lock keeps them waiting, as a slow commit would, until each has had time to queue.
    let lock = world.app.store.write().await.unwrap();
    let release = async {
        for _ in 0..200 {
            tokio::task::spawn_blocking(|| ()).await.unwrap();
        }
        drop(lock);
    };
    let (receipts, ()) = tokio::join!(
        join_all(snapshots.into_iter().map(|snapshot| world.app.ingest(agent, snapshot))),
        release
    );
    assert!(receipts.iter().all(Result::is_ok));
    assert!(world.app.store.state().revision - before < 20);
    assert_eq!(world.matrix().await.len(), 20);
}

#[tokio::test]
async fn a_write_that_fails_is_neither_acknowledged_nor_shown() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1", 1)]).await;
    let snapshot = world.snapshot("prod", world.wait("1s"), &[service("api", "2", 1)]).await;
    world.sql("ALTER TABLE latest RENAME TO away").await.unwrap();
    let reply = world.as_agent("snapshot", snapshot.clone()).await;
    reply.refused(503, "the database failed");
    assert_eq!(reply.header("retry-after"), "2");
    world.sql("ALTER TABLE away RENAME TO latest").await.unwrap();
    assert_eq!(world.matrix().await, ["api: prod 1x1"]);
    assert_eq!(world.as_agent("snapshot", snapshot).await.json()["status"], "accepted");
    assert_eq!(world.matrix().await, ["api: prod 2x1"]);
}

#[tokio::test]
async fn an_abandoned_write_changes_nothing_and_frees_the_lock_for_every_server() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1", 1)]).await;
    let other = world.another_server().await;
    for (next, name) in [(&other, "qa"), (&world, "canary")] {
        let mut write = world.app.store.write().await.unwrap();
        let emptied = sqlx::query("DELETE FROM latest").execute(write.connection()).await.unwrap();
        assert!(emptied.rows_affected() > 0);
        drop(write);
        next.post("environments", json!({"name": name})).await;
        assert_eq!(world.sql("UPDATE latest SET body = body").await.unwrap(), emptied.rows_affected());
    }
}

#[tokio::test]
async fn one_server_leads_until_its_lease_runs_out() {
    let world = World::new().await;
    let (store, first, second) = (&world.app.store, Lease::default(), Lease::default());
    assert!(first.renew(store).await.unwrap() && !second.renew(store).await.unwrap());
    world.wait("11s");
    assert!(second.renew(store).await.unwrap() && !first.renew(store).await.unwrap());
    second.release(store).await.unwrap();
    assert!(first.renew(store).await.unwrap());
}

#[tokio::test]
async fn an_altered_or_missing_event_is_named_and_never_skipped() {
    let world = World::new().await;
    world.allow_tampering().await;
    world.sql("DELETE FROM events WHERE position = 5").await.unwrap();
    assert!(why_it_does_not_open(&world).await.starts_with("event 5 is missing"));
    world.sql("UPDATE events SET recorded_at = recorded_at + 1 WHERE position = 3").await.unwrap();
    assert!(why_it_does_not_open(&world).await.starts_with("event 3 does not match its hash"));
    assert!(
        world.call("POST", "rebuild", json!({"verify": true})).await.text.contains("event 3 does not match")
    );
}

#[tokio::test]
async fn no_secret_and_no_personal_data_enters_the_log() {
    let world = World::with(with_secret_key()).await;
    let compose = json!({"files": ["https://ci:SECRET1@git.example/c.yaml?token=SECRET2"], "variables": {"KEY": "SECRET3"}});
    let target = json!({"name": "files", "environment": "prod", "platform": "compose", "settings": {"compose": compose}});
    world.post("targets", target).await;
    let mut snapshot =
        world.snapshot("prod", T0, &[service("api", "1", 1).label("auth.users", "SECRET4")]).await;
    snapshot["errors"] = json!(["refused with SECRET5"]);
    world.as_agent("snapshot", snapshot).await.json();
    world.as_agent("register", json!({"version": "1", "hostname": "SECRET6", "platforms": []})).await.json();

    let log: String = records(&world)
        .await
        .iter()
        .map(|record| record.actor.clone() + &String::from_utf8_lossy(&record.body))
        .collect();
    assert!(log.contains("git.example") && log.contains("goliash.service"));
    assert!(!log.contains("SECRET") && !log.contains("glsh_"), "{log}");
    assert!(!world.fetch("targets/files").await.text.contains("SECRET"));
    assert_eq!(world.get("targets/files/settings").await["compose"]["files"], compose["files"]);
    // The label is still there for a preview.
    let preview =
        world.post("rule-preview", json!({"match": "label", "pattern": "auth.users=SECRET4"})).await;
    assert_eq!(preview[0]["name"], "api");
}

#[tokio::test]
async fn nothing_opens_a_database_of_a_newer_version() {
    let world = World::new().await;
    let error = async |upgrade| {
        format!("{:#}", Database::open(&world.scratch.location, upgrade).await.err().unwrap())
    };
    world.sql("UPDATE _sqlx_migrations SET version = version + 1000").await.unwrap();
    assert!(error(Upgrade::Migrate).await.contains("a newer version of Goliash wrote it"));
    assert!(error(Upgrade::Refuse).await.contains("a newer version of Goliash wrote it"));
}

#[tokio::test]
async fn a_write_that_is_cancelled_at_any_step_leaves_the_head_unlocked() {
    let world = World::new().await;
    let other = world.another_server().await;
    for polls in 0..20 {
        let mut write = Box::pin(async { world.app.store.write().await.unwrap().commit().await.unwrap() });
        // Each poll but the first follows a wake-up, so it takes the write one step further.
        let mut left = polls;
        std::future::poll_fn(|context| match write.as_mut().poll(context) {
            std::task::Poll::Pending if left > 0 => {
                left -= 1;
                std::task::Poll::Pending
            }
            _ => std::task::Poll::Ready(()),
        })
        .await;
        drop(write);
        for (number, server) in [&other, &world].into_iter().enumerate() {
            server.post("environments", json!({"name": format!("after-{polls}-{number}")})).await;
        }
    }
}
