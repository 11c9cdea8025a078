//! No computation holds up the server. Each here lasts until the test ends it, so nothing is timed.

use std::sync::mpsc;

use serde_json::Value;
use tokio::sync::oneshot;

use crate::harness::*;

#[tokio::test]
async fn a_slow_view_holds_up_no_write_and_keeps_the_state_that_it_began_with() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1.0", 1), workload("web", "acme/web:1", 1)]).await;
    let (app, (begin, begun), (end, ended)) = (world.app.clone(), oneshot::channel(), mpsc::channel());
    let slow = tokio::spawn(async move {
        let reader = app.clone();
        let view = app.read(move |view| {
            let before = view.estate.to_bytes();
            begin.send(()).unwrap();
            ended.recv().unwrap();
            let versions =
                reader.board(view).lines().map(|line| line.cells[0].versions[0].label().to_owned()).collect();
            (view.estate.to_bytes() == before, versions)
        });
        view.await.unwrap()
    });
    begun.await.unwrap();
    world.report("prod", &[service("api", "1.1", 1), workload("web", "acme/web:1", 1)]).await;
    world.add_rule("workload_name", "web", "web").await;
    world.heartbeat().await;
    assert_eq!(world.matrix().await, ["api: prod 1.1x1", "web: prod 1x1"]);

    end.send(()).unwrap();
    assert_eq!(slow.await.unwrap(), (true, vec!["1.0".to_owned()]));
    assert_eq!(world.matrix().await, ["api: prod 1.1x1", "web: prod 1x1"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_slow_command_holds_up_no_probe_heartbeat_or_read_even_on_one_thread() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1.0", 1)]).await;
    let (app, (begin, begun), (end, ended)) = (world.app.clone(), oneshot::channel(), mpsc::channel());
    let slow = tokio::spawn(async move {
        let decide = move |_: &goliash_core::state::EstateAt<'_>| {
            begin.send(()).unwrap();
            ended.recv().unwrap();
            Ok(Vec::new())
        };
        app.command("cli", decide).await.unwrap();
    });
    begun.await.unwrap();
    let (caller, beat_at) = (world.clone(), world.wait("1m"));
    let calls = tokio::spawn(async move {
        for probe in ["/healthz", "/readyz"] {
            assert_eq!(caller.call_as("", "GET", probe, Value::Null).await.status, 200);
        }
        caller.heartbeat().await;
        caller.matrix().await
    });
    assert_eq!(calls.await.unwrap(), ["api: prod 1.0x1"]);

    end.send(()).unwrap();
    slow.await.unwrap();
    // Writers queue, so the heartbeat is stored before this one begins.
    drop(world.app.store.write().await.unwrap());
    assert_eq!(world.rows("agents", "last_seen_at").await, [beat_at.to_string()]);
}
