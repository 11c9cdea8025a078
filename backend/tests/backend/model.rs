//! The projections beside a naive model that keeps every snapshot and looks through them all for each answer.

use std::collections::BTreeMap;

use goliash_shared::time::{Span, Timestamp};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::harness::*;

const TARGETS: [(&str, &str); 4] =
    [("dev", "dev"), ("staging", "staging"), ("prod", "prod"), ("prod-us", "prod")];
const SERVICES: [&str; 3] = ["api", "web", "worker"];
const FRESH: Span = Span::minutes(15);

/// Replicas by tag, for each workload.
type Running = BTreeMap<&'static str, BTreeMap<u32, u32>>;

#[derive(Clone)]
struct Kept {
    at: Timestamp,
    complete: bool,
    running: Running,
}

/// The snapshots that counted, by target.
#[derive(Default)]
struct Model([Vec<Kept>; TARGETS.len()]);

impl Model {
    /// The newest snapshot up to `moment` that held the workload, unless a complete one has lacked it since.
    fn sighting(&self, target: usize, name: &str, moment: Timestamp) -> Option<&Kept> {
        let telling = self.0[target]
            .iter()
            .rfind(|kept| kept.at <= moment && (kept.complete || kept.running.contains_key(name)));
        telling.filter(|kept| kept.running.contains_key(name))
    }

    fn first_seen(&self, target: usize, name: &str, tag: u32, moment: Timestamp) -> Timestamp {
        let ran = |at: &Timestamp| {
            self.sighting(target, name, *at).is_some_and(|kept| kept.running[name].contains_key(&tag))
        };
        self.0[target]
            .iter()
            .rev()
            .map(|kept| kept.at)
            .filter(|at| *at <= moment)
            .take_while(ran)
            .last()
            .unwrap()
    }

    /// Most replicas, then the one that came first, then the older.
    fn primary(&self, target: usize, name: &str, moment: Timestamp) -> Option<u32> {
        let tags = &self.sighting(target, name, moment)?.running[name];
        tags.keys()
            .copied()
            .min_by_key(|tag| (u32::MAX - tags[tag], self.first_seen(target, name, *tag, moment), *tag))
    }

    fn inventory(&self, moment: Timestamp) -> Vec<String> {
        let mut rows = Vec::new();
        for (target, name) in (0..TARGETS.len()).flat_map(|target| SERVICES.map(|name| (target, name))) {
            let Some(kept) = self.sighting(target, name, moment) else { continue };
            for (tag, running) in &kept.running[name] {
                let (first_seen, stale) =
                    (self.first_seen(target, name, *tag, moment), moment > kept.at + FRESH);
                rows.push(format!("{} {name} {tag} {running} {first_seen} {stale}", TARGETS[target].0));
            }
        }
        rows
    }

    /// Replicas by service, environment and tag.
    fn matrix(&self, moment: Timestamp) -> BTreeMap<String, u64> {
        let mut counts = BTreeMap::new();
        for (target, name) in (0..TARGETS.len()).flat_map(|target| SERVICES.map(|name| (target, name))) {
            for (tag, running) in
                self.sighting(target, name, moment).iter().flat_map(|kept| &kept.running[name])
            {
                *counts.entry(format!("{name} {} {tag}", TARGETS[target].1)).or_default() +=
                    u64::from(*running);
            }
        }
        counts
    }

    fn history(&self) -> Vec<String> {
        let mut events = Vec::new();
        for (target, snapshots) in self.0.iter().enumerate() {
            let from_baseline: Vec<&Kept> =
                snapshots.iter().skip_while(|kept| !kept.complete && kept.running.is_empty()).collect();
            for (pair, name) in from_baseline.windows(2).flat_map(|pair| SERVICES.map(|name| (pair, name))) {
                let change =
                    match (self.primary(target, name, pair[0].at), self.primary(target, name, pair[1].at)) {
                        (None, Some(to)) => format!("deployed - {to}"),
                        (Some(from), None) => format!("removed {from} -"),
                        (Some(from), Some(to)) if from != to => format!("version_changed {from} {to}"),
                        _ => continue,
                    };
                events.push(format!("{} {} {name} {change}", pair[1].at, TARGETS[target].0));
            }
        }
        events.sort();
        events
    }
}

fn drifted(random: &mut StdRng, mut running: Running) -> Running {
    for name in SERVICES {
        let mut tags =
            |count| (0..count).map(|_| (random.random_range(1..5), random.random_range(1..4))).collect();
        let (one, rollout) = (tags(1), tags(2));
        match random.random_range(0..12) {
            0 => drop(running.remove(name)),
            1 | 2 => drop(running.insert(name, one)),
            3 => drop(running.insert(name, rollout)),
            _ => {}
        }
    }
    running
}

fn as_sent(running: &Running) -> Vec<Built> {
    let built = |(name, tags): (&&str, &BTreeMap<u32, u32>)| {
        let mut tags = tags.iter().rev();
        let (tag, count) = tags.next().unwrap();
        tags.fold(service(name, &tag.to_string(), *count), |built, (tag, count)| {
            built.with(name, &format!("ghcr.io/acme/{name}:{tag}"), *count)
        })
    };
    running.iter().map(built).collect()
}

async fn compare(world: &World, model: &Model, moments: &[Timestamp], seed: u64) {
    for at in moments {
        let rows =
            world.rows(&format!("inventory?at={at}"), "target workload tag running first_seen stale").await;
        assert_eq!(rows, model.inventory(*at), "seed {seed}, inventory at {at}");
        let mut counts = BTreeMap::new();
        for line in world.get(&format!("matrix?at={at}")).await["services"].as_array().unwrap() {
            for cell in line["cells"].as_array().unwrap() {
                for version in cell["versions"].as_array().unwrap() {
                    let key = [&line["service"], &cell["environment"], &version["tag"]].map(text).join(" ");
                    counts.insert(key, version["running"].as_u64().unwrap());
                }
            }
        }
        assert_eq!(counts, model.matrix(*at), "seed {seed}, matrix at {at}");
    }
    let mut history = world.rows("events?limit=1000", "at target service type from to").await;
    history.sort();
    assert_eq!(history, model.history(), "seed {seed}");
}

#[tokio::test]
async fn the_projections_agree_with_a_model_that_keeps_every_snapshot() {
    for seed in 0..6 {
        let (mut random, mut model, mut world) =
            (StdRng::seed_from_u64(seed), Model::default(), World::new().await);
        world.add_target("prod-us", "prod", "kubernetes").await;
        let mut truth: [Running; TARGETS.len()] = Default::default();
        let mut moments = Vec::new();
        for _ in 0..120 {
            let (target, now) = (
                random.random_range(0..TARGETS.len()),
                world.wait(&format!("{}s", random.random_range(0..400))),
            );
            truth[target] = drifted(&mut random, truth[target].clone());
            // Some arrive late, perhaps after a newer one, and some lack workloads.
            let at =
                now - Span::seconds(if random.random_bool(0.2) { random.random_range(0..1200) } else { 0 });
            let mut kept = Kept { at, complete: random.random_bool(0.8), running: truth[target].clone() };
            kept.running.retain(|_, _| kept.complete || random.random_bool(0.5));
            let mut snapshot = world.snapshot(TARGETS[target].0, at, &as_sent(&kept.running)).await;
            snapshot["complete"] = json!(kept.complete);
            for _ in 0..random.random_range(1..3) {
                world.as_agent("snapshot", snapshot.clone()).await.json();
            }
            if model.0[target].last().is_none_or(|last| last.at < at) {
                model.0[target].push(kept);
            }
            match random.random_range(0..30) {
                0 => drop(world.app.store.save_checkpoint().await.unwrap()),
                1 => world = world.another_server().await,
                2..8 => moments.extend([at - Span::seconds(1), at, at + FRESH + Span::seconds(1)]),
                // The cached matrix must follow every change.
                _ => drop(world.matrix().await),
            }
        }
        moments.retain(|at| *at <= world.now());
        compare(&world, &model, &moments, seed).await;
        let cached = world.matrix().await;
        assert!(
            world.call("POST", "rebuild", json!({})).await.text.contains("\"identical\":true"),
            "seed {seed}"
        );
        assert_eq!(world.matrix().await, cached, "seed {seed}");
        compare(&world, &model, &[world.now()], seed).await;
    }
}
