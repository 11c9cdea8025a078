//! Reading only the workloads whose text has changed gives the log that reading them all would.

use goliash::log::SealedRecord;
use goliash::log::event::{Event, WorkloadChange};
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::harness::*;

async fn logged_changes(world: &World, target_id: &str) -> Vec<Vec<WorkloadChange>> {
    let query = sqlx::query_as("SELECT * FROM events ORDER BY position");
    let records: Vec<SealedRecord> = query.fetch_all(&world.app.store.database.pool).await.unwrap();
    let own = |record: &SealedRecord| match postcard::from_bytes(&record.body).unwrap() {
        Event::SnapshotChanged { target, changes, .. } if target.to_string() == target_id => Some(changes),
        _ => None,
    };
    records.iter().filter_map(own).collect()
}

#[tokio::test]
async fn a_target_that_sends_json_gets_the_events_of_one_that_is_read_whole() {
    let (world, mut random) = (World::new().await, StdRng::seed_from_u64(3));
    let other_server = world.another_server().await;
    let agent = text(&world.get("agents").await[0]["id"]).parse().unwrap();
    let made =
        |name: usize, tag: u32| service(&format!("s{name}"), &tag.to_string(), 1).label("tier", "front");
    let (mut workloads, mut rule): (Vec<Built>, _) = ((0..4).map(|name| made(name, 0)).collect(), None);
    for _ in 0..150 {
        let (which, number, kind) =
            (random.random_range(0..4), random.random_range(0..3), random.random_range(0..20));
        let mut sent = None;
        match kind {
            0 => workloads.shuffle(&mut random),
            1 => workloads[which].0["labels"]["tier"] = number.to_string().into(),
            2 => workloads[which].0["name"] = format!("renamed-{number}").into(),
            // An id that is shared, missing or new, for one snapshot.
            3 => sent.insert(workloads.clone())[which].0["id"] = ["s0", "", "new"][number].into(),
            4 => drop(sent.insert(workloads.clone()).remove(which)),
            5 => match rule.take() {
                Some(id) => world.delete(&format!("rules/{id}")).await,
                None => rule = Some(world.add_rule("label", "tier=front", "front").await),
            },
            6..10 => workloads[which].0["containers"][0]["running"] = number.into(),
            10..14 => {
                workloads[which].0["containers"][0]["image"] = format!("ghcr.io/acme/app:{number}").into()
            }
            _ => {}
        }
        let (at, complete) = (world.wait("1s"), random.random_ratio(9, 10));
        let mut ids = Vec::new();
        for target in ["dev", "prod"] {
            let mut snapshot = world.snapshot(target, at, sent.as_ref().unwrap_or(&workloads)).await;
            snapshot["complete"] = json!(complete);
            ids.push(text(&snapshot["target_id"]).to_owned());
            if target == "dev" {
                let server = if random.random_ratio(1, 6) { &other_server } else { &world };
                server.as_agent("snapshot", snapshot).await.json();
            } else {
                world.app.ingest(agent, serde_json::from_value(snapshot).unwrap()).await.unwrap();
            }
        }
        assert_eq!(logged_changes(&world, &ids[0]).await, logged_changes(&world, &ids[1]).await);
        let labels = world.app.store.labels().await.unwrap();
        assert_eq!(labels[&ids[0]], labels[&ids[1]]);
    }
}

#[tokio::test]
async fn a_fault_in_the_one_workload_that_changed_is_named() {
    let world = World::new().await;
    let workloads = [service("api", "1", 1), service("web", "1", 1)];
    world.report("prod", &workloads).await;
    let mut snapshot = world.snapshot("prod", world.wait("1s"), &workloads).await;
    snapshot["workloads"][1]["containers"][0]["running"] = json!(-1);
    world.as_agent("snapshot", snapshot).await.refused(400, "workloads[1].containers[0].running");
}
