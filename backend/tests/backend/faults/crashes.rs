//! `kill -9` at the worst moments.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::Duration;

use goliash_shared::time::Span;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tokio::sync::mpsc;

use super::Caller;
use crate::harness::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_kill_during_ingest_loses_no_acknowledged_snapshot() {
    let (world, mut random) = (World::new().await, StdRng::seed_from_u64(9));
    let start = goliash_host::process::now() - Span::days(3);
    let mut acknowledged = Vec::new();
    for round in 0..rounds(5, 200).cast_signed() {
        let mut server = Server::start(&world.scratch).await;
        let (acknowledge, mut receipts) = mpsc::unbounded_channel();
        for target in ["dev", "staging", "prod"] {
            let (caller, acknowledge) = (Caller::new(&world, &server, target).await, acknowledge.clone());
            tokio::spawn(async move {
                for number in round * 500..(round + 1) * 500 {
                    let snapshot = caller.snapshot(
                        start + Span::seconds(number),
                        &[service("api", &format!("1.{number}"), 1)],
                    );
                    let Ok(response) = snapshot.send().await else { return };
                    acknowledge.send((target, number, response.status())).unwrap();
                }
            });
        }
        drop(acknowledge);
        for _ in 0..random.random_range(1..40) {
            acknowledged.push(receipts.recv().await.unwrap());
        }
        server.child.kill().await.unwrap();
        while let Some(receipt) = receipts.recv().await {
            acknowledged.push(receipt);
        }
    }

    let survivor = world.another_server().await;
    survivor.set_clock(start + Span::days(3));
    for number in acknowledged.iter().map(|(_, number, _)| *number).collect::<BTreeSet<i64>>() {
        let rows = survivor
            .rows(&format!("inventory?limit=9&at={}", start + Span::seconds(number)), "target tag")
            .await;
        for (target, _, status) in acknowledged.iter().filter(|(_, own, _)| *own == number) {
            assert!(
                *status == 202 && rows.contains(&format!("{target} 1.{number}")),
                "{target} lost 1.{number} ({status}): {rows:?}"
            );
        }
    }
    for check in ["log verify", "rebuild -verify"] {
        succeed(&mut goliash(&world.scratch, check)).await;
    }
}

/// Kills the command at moments that are spread over as long as `whole` takes.
async fn kill_within(scratch: &Scratch, arguments: &str, whole: Duration, random: &mut StdRng) {
    let mut child = goliash(scratch, arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    tokio::time::sleep(whole.mul_f64(random.random())).await;
    child.kill().await.unwrap();
}

#[tokio::test]
async fn a_kill_during_a_rebuild_changes_no_answer() {
    let (world, mut random) = (World::new().await, StdRng::seed_from_u64(9));
    let moments = crate::rebuild::eventful(&world).await;
    let (answers, started) = (world.answers(&moments).await, tokio::time::Instant::now());
    succeed(&mut goliash(&world.scratch, "rebuild")).await;
    let whole = started.elapsed();
    for _ in 0..rounds(5, 100) {
        kill_within(&world.scratch, "rebuild", whole, &mut random).await;
        world.app.store.follow_rebuild().await.unwrap();
        assert_eq!(world.another_server().await.answers(&moments).await, answers);
    }
    assert_eq!(world.answers(&moments).await, answers);
}

#[tokio::test]
async fn a_kill_during_a_migration_leaves_a_database_that_starts() {
    let (first, mut random) = (Scratch::new().await, StdRng::seed_from_u64(9));
    let started = tokio::time::Instant::now();
    Server::start(&first).await;
    let whole = started.elapsed();
    for _ in 0..rounds(4, 60) {
        let scratch = Scratch::new().await;
        kill_within(&scratch, "serve -listen 127.0.0.1:0", whole, &mut random).await;
        let _server = Server::start(&scratch).await;
        succeed(&mut goliash(&scratch, "env create -name prod")).await;
    }
}
