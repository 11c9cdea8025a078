//! 400 days of deploys, rollbacks, scaling, rule edits and reorders, with unreliable delivery, restarts, a database that
//! goes back and a clock that leaps, held against a naive model.

mod delivery;
mod model;

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::time::{Span, Timestamp};
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::harness::*;
use model::{FRESH, Kept, Model, REPOSITORY, Running, TARGETS, WORKLOADS, digest_seed};

const STEPS: i64 = 150;
/// Most steps take minutes. Every tenth takes so long that together they span nearly all of the retention.
const LONG_STEP: Span = Span::hours(398 * 24 / (STEPS / 10));

struct Run {
    seed: u64,
    random: StdRng,
    world: World,
    model: Model,
    truth: [Running; TARGETS.len()],
    rule_ids: BTreeMap<&'static str, u64>,
    moments: Vec<Timestamp>,
}

#[tokio::test]
async fn the_projections_agree_with_a_model_that_keeps_every_snapshot() {
    for seed in seeds() {
        let mut run = Run::start(seed).await;
        for step in 1..=STEPS {
            let pause =
                if step % 10 == 0 { LONG_STEP } else { Span::seconds(run.random.random_range(0..400)) };
            run.world.set_clock(run.world.now() + pause);
            run.step().await;
        }
        run.moments.retain(|at| (T0..=run.world.now()).contains(at));
        run.compare_past().await;
        run.compare_present().await;
        assert!(
            run.world.call("POST", "rebuild", json!({})).await.text.contains("\"identical\":true"),
            "seed {seed}"
        );
        run.moments.truncate(5);
        run.compare_past().await;
        run.compare_present().await;
        run.check_announcements().await;
    }
}

/// `GOLIASH_TEST_SEEDS=21..22` repeats one that failed.
fn seeds() -> std::ops::Range<u64> {
    let Ok(chosen) = std::env::var("GOLIASH_TEST_SEEDS") else { return 0..rounds(4, 300) };
    let (first, end) = chosen.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

impl Run {
    async fn start(seed: u64) -> Self {
        let (world, mut model) =
            (World::new().await, Model { order: vec!["dev", "staging", "prod"], ..Model::default() });
        world.add_target("prod-us", "prod", "kubernetes").await;
        for (index, (target, _)) in TARGETS.iter().enumerate() {
            world.report_at(target, T0, &[]).await;
            model.snapshots[index].push(Kept {
                at: T0,
                complete: true,
                lost_next: false,
                running: Running::new(),
            });
        }
        let (truth, rule_ids, moments) = Default::default();
        Self { seed, random: StdRng::seed_from_u64(seed), world, model, truth, rule_ids, moments }
    }

    async fn step(&mut self) {
        let target = self.random.random_range(0..TARGETS.len());
        self.change(target);
        if self.random.random_bool(0.9) {
            self.deliver(target).await;
        }
        match self.random.random_range(0..30) {
            0 => self.world.app.store.save_checkpoint().await.unwrap(),
            1 => self.world = self.world.another_server().await,
            2 => {
                self.model.order.shuffle(&mut self.random);
                self.world.call("PUT", "environment-order", json!({"names": self.model.order})).await.json();
            }
            3..6 => self.edit_rule().await,
            6..12 => self.world.tick().await,
            12..18 => self.compare_present().await,
            18 => self.lose_a_snapshot(target).await,
            19 => self.edit_rule_a_year_ahead().await,
            _ => {}
        }
    }

    async fn lose_a_snapshot(&mut self, target: usize) {
        self.world.save_point().await;
        self.world.report(TARGETS[target].0, &[]).await;
        self.world.rewind().await;
        self.model.snapshots[target].last_mut().unwrap().lost_next = true;
        self.moments.push(self.world.now());
        self.world.position().await;
    }

    /// It counts as made when the clock comes back.
    async fn edit_rule_a_year_ahead(&mut self) {
        let (now, moments) = (self.world.now(), self.moments.len());
        self.world.set_clock(now + Span::days(365));
        self.edit_rule().await;
        self.world.set_clock(now);
        self.world.heartbeat().await;
        self.model.rules.last_mut().unwrap().0 = now;
        self.moments.splice(moments.., [now - Span::seconds(1), now]);
    }

    fn change(&mut self, target: usize) {
        for name in WORKLOADS {
            let mut tags = |count| {
                (0..count).map(|_| (self.random.random_range(1..5), self.random.random_range(1..4))).collect()
            };
            let (one, rollout) = (tags(1), tags(2));
            match self.random.random_range(0..12) {
                0 => drop(self.truth[target].remove(name)),
                1 | 2 => drop(self.truth[target].insert(name, one)),
                3 => drop(self.truth[target].insert(name, rollout)),
                _ => {}
            }
        }
    }

    /// Some arrive twice, some late and perhaps after a newer one, and some lack workloads.
    async fn deliver(&mut self, target: usize) {
        let Self { random, world, model, .. } = self;
        let at = world.now()
            - Span::seconds(if random.random_bool(0.2) { random.random_range(0..1200) } else { 0 });
        let mut kept = Kept {
            at,
            lost_next: false,
            complete: random.random_bool(0.8),
            running: self.truth[target].clone(),
        };
        kept.running.retain(|_, _| kept.complete || random.random_bool(0.5));
        let workloads: Vec<Built> =
            kept.running.iter().map(|(name, tags)| as_sent(target, name, tags)).collect();
        let mut snapshot = world.snapshot(TARGETS[target].0, at, &workloads).await;
        snapshot["complete"] = json!(kept.complete);
        for _ in 0..random.random_range(1..3) {
            world.as_agent("snapshot", snapshot.clone()).await.json();
        }
        if model.snapshots[target].iter().all(|earlier| earlier.at < at) {
            model.snapshots[target].push(kept);
        }
        if random.random_bool(0.1) {
            self.moments.extend([at - Span::seconds(1), at, at + FRESH + Span::seconds(1)]);
        }
    }

    async fn edit_rule(&mut self) {
        let name = *WORKLOADS[1..].choose(&mut self.random).unwrap();
        let service = *[None, Some("shop"), Some("jobs"), Some("api")].choose(&mut self.random).unwrap();
        if let Some(id) = self.rule_ids.remove(name) {
            self.world.delete(&format!("rules/{id}")).await;
        }
        if let Some(service) = service {
            self.rule_ids.insert(name, self.world.add_rule("workload_name", name, service).await);
        }
        let now = self.world.now();
        self.model.rules.push((now, name, service));
        self.moments.extend([now - Span::seconds(1), now]);
    }

    async fn set(&self, route: &str, fields: &str) -> BTreeSet<String> {
        let rows = self.world.rows(route, fields).await;
        let set: BTreeSet<String> = rows.iter().cloned().collect();
        assert_eq!(set.len(), rows.len(), "seed {}: {route} repeats a row", self.seed);
        set
    }

    async fn replicas(&self, route: &str) -> BTreeMap<String, u64> {
        let mut counts = BTreeMap::new();
        for line in self.world.get(route).await["services"].as_array().unwrap() {
            for cell in line["cells"].as_array().unwrap() {
                for version in cell["versions"].as_array().unwrap() {
                    let key = [&line["service"], &cell["environment"], &version["tag"]].map(text).join(" ");
                    counts.insert(key, version["running"].as_u64().unwrap());
                }
            }
        }
        counts
    }

    async fn compare_present(&self) {
        let (seed, now) = (self.seed, self.world.now());
        assert_eq!(self.replicas("matrix").await, self.model.matrix(now), "seed {seed}, matrix at {now}");
        let drifts = self.set("drifts", "service environment kind detail/running detail/other").await;
        // Which of several stuck versions is named is left to the tests of rollouts.
        let unnamed = |row: String| {
            row.split_once(" rollout ").map(|(place, _)| format!("{place} rollout")).unwrap_or(row)
        };
        let drifts: BTreeSet<String> = drifts.into_iter().map(unnamed).collect();
        assert_eq!(drifts, self.model.drifts(now), "seed {seed}, drift at {now}");
        assert_eq!(
            self.set("hygiene", "kind image").await,
            self.model.hygiene(now),
            "seed {seed}, hygiene at {now}"
        );
    }

    async fn compare_past(&self) {
        for at in &self.moments {
            let rows = self
                .set(&format!("inventory?at={at}"), "target workload service tag running first_seen stale")
                .await;
            assert_eq!(rows, self.model.inventory(*at), "seed {}, inventory at {at}", self.seed);
            assert_eq!(
                self.replicas(&format!("matrix?at={at}")).await,
                self.model.matrix(*at),
                "seed {}, matrix at {at}",
                self.seed
            );
        }
        let history = self
            .set(
                "events?limit=1000&type=deployed,version_changed,removed",
                "at target workload service type from to",
            )
            .await;
        assert_eq!(history, self.model.history(), "seed {}", self.seed);
    }

    /// No drift is announced twice, or resolved without having been announced.
    async fn check_announcements(&self) {
        let mut open = BTreeSet::new();
        for row in self
            .world
            .rows("events?limit=1000&type=drift_detected,drift_resolved", "type service environment note")
            .await
            .iter()
            .rev()
        {
            let (kind, drift) = row.split_once(' ').unwrap();
            assert!(
                if kind == "drift_detected" { open.insert(drift.to_owned()) } else { open.remove(drift) },
                "seed {}: {row}",
                self.seed
            );
        }
    }
}

fn as_sent(target: usize, name: &str, tags: &BTreeMap<u32, u32>) -> Built {
    let mut built = if name == "api" { service(name, "", 0) } else { workload(name, "", 0) };
    let container = |(tag, running): (&u32, &u32)| json!({"name": name, "image": format!("{REPOSITORY}:{tag}"), "running": running, "digest": digest_seed(target, *tag).map(digest)});
    built.0["containers"] = tags.iter().rev().map(container).collect();
    built
}
