//! Releases that are promoted region by region, skipped, rolled back, abandoned or crash, among workloads that are
//! made anew, added and scaled. The model is the story itself: it notes each deploy and failure as it makes it happen.

use goliash_shared::time::{Span, Timestamp};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::harness::*;

const TARGETS: [&str; 3] = ["staging", "prod", "prod-us"];
const STAGING: usize = 0;
const EU: usize = 1;
const US: usize = 2;

#[derive(Default)]
struct Notes {
    /// In staging, and in prod.
    deploys: [Vec<Timestamp>; 2],
    /// When a version reached prod, and how long after staging.
    promotions: Vec<(Timestamp, i64)>,
    /// When a version was tried in prod and, if it failed, how long the recovery took.
    changes: Vec<(Timestamp, Option<i64>)>,
}

struct Story {
    random: StdRng,
    world: World,
    /// By target, the release that it runs, and how often its workload was made anew.
    runs: [(u32, u32); 3],
    /// The releases that us has yet to take.
    lagging: Vec<u32>,
    notes: Notes,
}

#[tokio::test]
async fn the_delivery_figures_agree_with_the_story_that_made_them() {
    for seed in 0..rounds(4, 100) {
        let world = World::new().await;
        world.add_target("prod-us", "prod", "kubernetes").await;
        let mut story = Story {
            random: StdRng::seed_from_u64(seed),
            world,
            runs: [(0, 0); 3],
            lagging: Vec::new(),
            notes: Notes::default(),
        };
        for target in [STAGING, EU, US] {
            story.set(target, 0).await;
        }
        for release in 1..=24 {
            story.pass(10_000..250_000);
            let staged = story.stage(release).await;
            story.pass(60..50_000);
            story.decide(release, staged).await;
            story.pass(60..5_000);
            story.make_noise().await;
        }
        story.catch_up().await;
        let waiting = story.stage(25).await;
        for _ in 0..6 {
            story.pass(60..50_000);
            story.make_noise().await;
        }
        assert_eq!(
            story.world.rows("promotions", "version since").await,
            [format!("1.25 {waiting}")],
            "seed {seed}"
        );
        story.compare(seed).await;
    }
}

impl Story {
    fn pass(&mut self, seconds: std::ops::Range<i64>) {
        self.world.set_clock(self.world.now() + Span::seconds(self.random.random_range(seconds)));
    }

    fn workload(&mut self, target: usize) -> Built {
        let (release, made) = self.runs[target];
        service("api", &format!("1.{release}"), self.random.random_range(1..4))
            .set("id", format!("api-{made}"))
    }

    async fn set(&mut self, target: usize, release: u32) -> Timestamp {
        self.runs[target].0 = release;
        let workload = self.workload(target);
        self.world.report(TARGETS[target], &[workload]).await
    }

    async fn stage(&mut self, release: u32) -> Timestamp {
        let at = self.set(STAGING, release).await;
        self.notes.deploys[0].push(at);
        at
    }

    async fn decide(&mut self, release: u32, staged: Timestamp) {
        let (fate, before) = (self.random.random_range(0..8), self.runs[EU].0);
        if fate == 0 {
            return;
        }
        if fate == 1 {
            let pulling = self.workload(EU).pulling(&format!("1.{release}"));
            let tried = self.world.report("prod", &[pulling]).await;
            self.pass(30..3_000);
            let gone = self.set(EU, before).await;
            return self.notes.changes.push((tried, Some((gone - tried).as_seconds())));
        }
        let arrived = self.set(EU, release).await;
        self.notes.deploys[1].push(arrived);
        self.notes.promotions.push((arrived, (arrived - staged).as_seconds()));
        let recovered = match fate {
            2 => {
                self.pass(30..3_000);
                let at = self.set(EU, before).await;
                self.notes.deploys[1].push(at);
                Some(at)
            }
            3 => Some(self.crash_and_recover().await),
            _ => None,
        };
        self.lagging.extend((fate != 2).then_some(release));
        self.notes.changes.push((arrived, recovered.map(|at| (at - arrived).as_seconds())));
    }

    async fn crash_and_recover(&mut self) -> Timestamp {
        for _ in 0..2 {
            let crashing = self.workload(EU).crashing();
            self.world.report("prod", &[crashing]).await;
            self.world.tick().await;
            self.pass(310..500);
        }
        let well = self.set(EU, self.runs[EU].0).await;
        self.world.tick().await;
        well
    }

    async fn catch_up(&mut self) {
        for release in std::mem::take(&mut self.lagging) {
            self.set(US, release).await;
        }
    }

    /// None of this is a deploy.
    async fn make_noise(&mut self) {
        let target = self.random.random_range(0..TARGETS.len());
        match self.random.random_range(0..4) {
            0 => self.catch_up().await,
            1 => {
                self.world.report(TARGETS[target], &[]).await;
                self.pass(0..5_000);
                self.runs[target].1 += self.random.random_range(0..2);
            }
            2 => {
                let both =
                    [self.workload(target), self.workload(target).set("id", "twin").set("name", "twin")];
                self.world.report(TARGETS[target], &both).await;
            }
            _ => {}
        }
        self.set(target, self.runs[target].0).await;
    }

    async fn compare(&self, seed: u64) {
        let (delivery, notes) = (self.world.get("delivery").await, &self.notes);
        let start = self.world.now() - Span::days(30);
        let within = |from: Timestamp, until: Timestamp| {
            notes.deploys.each_ref().map(|all| all.iter().filter(|at| (from..until).contains(at)).count())
        };
        for week in delivery["weeks"].as_array().unwrap() {
            let monday = time(text(&week["start"]));
            let [staging, prod] = within(monday, monday + Span::days(7));
            assert_eq!(week["deploys"], json!([0, staging, prod]), "seed {seed}, week of {monday}");
        }
        let (line, [staging, prod]) = (&delivery["services"][0], within(start, Timestamp::MAX));
        assert_eq!(line["deploys"], json!([null, staging, prod]), "seed {seed}");

        let leads: Vec<i64> =
            notes.promotions.iter().filter(|(at, _)| *at >= start).map(|(_, lead)| *lead).collect();
        let lead_time = json!({"from": "staging", "to": "prod", "promotions": leads.len(), "median_seconds": median(leads)});
        assert_eq!(line["lead_times"], json!([lead_time]), "seed {seed}");

        let changes: Vec<Option<i64>> =
            notes.changes.iter().filter(|(at, _)| *at >= start).map(|(_, recovery)| *recovery).collect();
        let recoveries: Vec<i64> = changes.iter().flatten().copied().collect();
        let stability = json!({"changes": changes.len(), "failed": recoveries.len(), "unrecovered": 0, "median_recovery_seconds": median(recoveries)});
        assert_eq!(
            (&line["stability"][2], &delivery["stability"][2]),
            (&stability, &stability),
            "seed {seed}"
        );
    }
}

fn median(mut values: Vec<i64>) -> Value {
    values.sort_unstable();
    while values.len() > 2 {
        values = values[1..values.len() - 1].to_vec();
    }
    json!(values.iter().sum::<i64>().checked_div(values.len() as i64))
}
