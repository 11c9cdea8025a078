//! An estate and its changes, which follow from a seed.

use std::collections::BTreeMap;

use clap::Args;
use goliash_shared::protocol::{Container, Workload};
use goliash_shared::time::Timestamp;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

pub const ENVIRONMENTS: [&str; 4] = ["dev", "test", "staging", "prod"];
pub const WORKLOADS_PER_TARGET: usize = 100;
const SERVICES_PER_NAMESPACE: usize = 20;

#[derive(Args, Clone, Copy, Serialize, Deserialize)]
pub struct Shape {
    /// A multiple of 100
    #[arg(long)]
    pub services: usize,
    #[arg(long)]
    pub days: i64,
    #[arg(long)]
    pub changes: usize,
    #[arg(long)]
    pub seed: u64,
}

pub struct Site {
    pub name: String,
    pub environment: &'static str,
    pub workloads: Vec<Workload>,
    /// Each workload's JSON, so that making a snapshot takes little of the cores that it shares with the server.
    written: Vec<String>,
}

/// The endless sequence of changes. They alternate between a version and a replica count.
pub struct Changes {
    random: SmallRng,
    /// By service. Every deploy is a release of its own, which is the most that a server has to remember.
    releases: Vec<u32>,
    count: usize,
}

pub struct Change {
    pub site: usize,
    pub workload: usize,
    pub edit: Edit,
}

pub enum Edit {
    Version { tag: String, digest: [u8; 32] },
    Replicas { step: u32 },
}

impl Shape {
    /// The sites before any change.
    pub fn begin(&self) -> (Vec<Site>, Changes) {
        let mut random = SmallRng::seed_from_u64(self.seed);
        let sidecar = container("logs", "log-shipper", "2.3.1", random.random());
        let firsts: Vec<Workload> =
            (0..self.services).map(|service| workload(service, random.random(), &sidecar)).collect();
        let sites = ENVIRONMENTS.into_iter().flat_map(|environment| {
            firsts.chunks(WORKLOADS_PER_TARGET).enumerate().map(move |(number, workloads)| Site {
                name: format!("{environment}-{number:02}"),
                environment,
                workloads: workloads.to_vec(),
                written: workloads.iter().map(written).collect(),
            })
        });
        (sites.collect(), Changes { random, releases: vec![0; self.services], count: 0 })
    }

    /// The sites after every change.
    pub fn end(&self) -> Vec<Site> {
        let (mut sites, changes) = self.begin();
        for change in changes.take(self.changes) {
            sites[change.site].edit(change.workload, &change.edit);
        }
        sites
    }
}

impl Iterator for Changes {
    type Item = Change;

    fn next(&mut self) -> Option<Change> {
        let slot = self.random.random_range(0..self.releases.len() * ENVIRONMENTS.len());
        self.count += 1;
        let edit = if self.count.is_multiple_of(2) {
            Edit::Replicas { step: self.random.random_range(0..8) }
        } else {
            let service = slot % self.releases.len();
            let release = &mut self.releases[service];
            *release += 1;
            Edit::Version {
                tag: format!("1.{}.{}", *release / 10, *release % 10),
                digest: self.random.random(),
            }
        };
        Some(Change { site: slot / WORKLOADS_PER_TARGET, workload: slot % WORKLOADS_PER_TARGET, edit })
    }
}

impl Site {
    pub fn edit(&mut self, workload: usize, edit: &Edit) {
        edit.apply(&mut self.workloads[workload]);
        self.written[workload] = written(&self.workloads[workload]);
    }

    pub fn snapshot(&self, target: &str, at: Timestamp) -> String {
        let (id, workloads) = (Uuid::now_v7(), self.written.join(","));
        format!(
            r#"{{"snapshot_id":"{id}","target_id":"{target}","collected_at":"{at}","complete":true,"workloads":[{workloads}]}}"#
        )
    }
}

impl Edit {
    fn apply(&self, workload: &mut Workload) {
        let main = &mut workload.containers[0];
        match self {
            Self::Version { tag, digest } => {
                *main =
                    Container { running: main.running, ..container(&main.name, &main.name, tag, *digest) };
            }
            Self::Replicas { step } => {
                // From 1 to 9, and never the count before.
                let running = (main.running + step) % 9 + 1;
                workload.desired_replicas = Some(running);
                workload.containers.iter_mut().for_each(|container| container.running = running);
            }
        }
    }
}

fn written(workload: &Workload) -> String {
    serde_json::to_string(workload).expect("a workload has only text for map keys")
}

fn workload(service: usize, digest: [u8; 32], sidecar: &Container) -> Workload {
    let (name, team) = (format!("service-{service:04}"), service / SERVICES_PER_NAMESPACE);
    let namespace = format!("shop-{team:03}");
    let labels = [
        ("app.kubernetes.io/name", name.as_str()),
        ("app.kubernetes.io/managed-by", "Helm"),
        ("team", &format!("team-{}", team % 40)),
    ];
    Workload {
        id: format!("deployment/{namespace}/{name}"),
        kind: "deployment".to_owned(),
        containers: vec![container(&name, &name, "1.0.0", digest), sidecar.clone()],
        labels: BTreeMap::from(labels.map(|(key, value)| (key.to_owned(), value.to_owned()))),
        namespace: Some(namespace),
        desired_replicas: Some(2),
        name,
        ..Workload::default()
    }
}

fn container(name: &str, repository: &str, tag: &str, digest: [u8; 32]) -> Container {
    Container {
        name: name.to_owned(),
        image: format!("ghcr.io/acme/{repository}:{tag}"),
        running: 2,
        digest: Some(format!("sha256:{}", hex::encode(digest))),
        ..Container::default()
    }
}
