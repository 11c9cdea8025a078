//! The real binary, killed while it takes snapshots.

use std::collections::BTreeSet;

use goliash_shared::time::Span;
use serde_json::json;
use tokio::sync::mpsc;

use crate::harness::*;

#[tokio::test(flavor = "multi_thread")]
async fn kill_9_during_ingest_loses_no_acknowledged_snapshot() {
    let world = World::new().await;
    let http = goliash_agent::Host::default().http_client().unwrap();
    let start = goliash_agent::process::now() - Span::hours(1);
    let mut acknowledged = Vec::new();
    for round in 0..5 {
        let mut server = Server::start(&world.scratch).await;
        let (acknowledge, mut receipts) = mpsc::unbounded_channel();
        for target in ["dev", "staging", "prod"] {
            let mut snapshot = world.snapshot(target, start, &[]).await;
            let (request, acknowledge) = (
                http.post(format!("{}/agent/v1/snapshot", server.url)).bearer_auth(&world.agent),
                acknowledge.clone(),
            );
            tokio::spawn(async move {
                for number in round * 500..(round + 1) * 500 {
                    snapshot["snapshot_id"] = json!(uuid::Uuid::now_v7());
                    snapshot["collected_at"] = json!(start + Span::seconds(number));
                    snapshot["workloads"] = json!([service("api", &format!("1.{number}"), 1)]);
                    let Ok(response) = request.try_clone().unwrap().json(&snapshot).send().await else {
                        return;
                    };
                    assert_eq!(response.status(), 202);
                    acknowledge.send((target, number)).unwrap();
                }
            });
        }
        drop(acknowledge);
        for _ in 0..20 + 7 * round {
            acknowledged.push(receipts.recv().await.unwrap());
        }
        server.child.kill().await.unwrap();
        while let Some(receipt) = receipts.recv().await {
            acknowledged.push(receipt);
        }
    }

    let survivor = world.another_server().await;
    survivor.set_clock(start + Span::hours(1));
    for number in acknowledged.iter().map(|(_, number)| *number).collect::<BTreeSet<i64>>() {
        let rows =
            survivor.rows(&format!("inventory?at={}", start + Span::seconds(number)), "target tag").await;
        for (target, _) in acknowledged.iter().filter(|(_, own)| *own == number) {
            assert!(rows.contains(&format!("{target} 1.{number}")), "{target} lost 1.{number}: {rows:?}");
        }
    }
    assert!(goliash(&world.scratch, "rebuild -verify").output().await.unwrap().status.success());
}
