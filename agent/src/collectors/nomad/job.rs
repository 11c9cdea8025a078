//! One version of a job, reduced to its images.

use std::collections::BTreeMap;

use goliash_shared::image::ImageRef;
use goliash_shared::protocol::{null_as_empty, role};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::collectors::replicas::{Labels, Role, unknown_image};

#[derive(Clone, Deserialize)]
#[serde(from = "WireJob")]
pub struct Job {
    pub name: String,
    pub version: u64,
    pub meta: Labels,
    /// Periodic or parameterized.
    pub is_scheduled: bool,
    /// It is meant to run for good, unlike a batch job.
    pub is_service: bool,
    pub desired: Option<u32>,
    pub tasks: Vec<Task>,
}

/// A container of an allocation.
#[derive(Clone)]
pub struct Task {
    pub group: String,
    pub name: String,
    pub image: String,
    role: Role,
}

impl Task {
    /// It runs once, before or after the others.
    pub fn is_init(&self) -> bool {
        self.role == Some(role::INIT)
    }
}

impl Job {
    /// Whether tasks of one name have different images.
    pub fn has_several_images(&self) -> bool {
        self.tasks
            .iter()
            .any(|one| self.tasks.iter().any(|other| one.name == other.name && one.image != other.image))
    }

    pub fn spec(&self) -> impl Iterator<Item = (&str, Role)> {
        self.tasks.iter().map(|task| (task.name.as_str(), task.role))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct WireJob {
    name: String,
    namespace: String,
    r#type: String,
    version: u64,
    periodic: Option<IgnoredAny>,
    parameterized_job: Option<IgnoredAny>,
    #[serde(deserialize_with = "null_as_empty")]
    meta: Labels,
    #[serde(deserialize_with = "null_as_empty")]
    task_groups: Vec<WireGroup>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct WireGroup {
    name: String,
    count: u32,
    meta: Option<Labels>,
    tasks: Option<Vec<WireTask>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct WireTask {
    name: String,
    driver: String,
    leader: bool,
    config: serde_json::Value,
    meta: Option<Labels>,
    env: Option<Labels>,
    lifecycle: Option<WireLifecycle>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct WireLifecycle {
    sidecar: bool,
}

impl From<WireJob> for Job {
    fn from(job: WireJob) -> Self {
        let mut tasks = Vec::new();
        for group in &job.task_groups {
            for task in group.tasks.iter().flatten() {
                let is_container = task.driver == "docker" || task.driver.ends_with("podman");
                if let Some(image) = task.config["image"].as_str().filter(|_| is_container) {
                    let image = reference(&interpolate(image, &variables(&job, group, task)));
                    let helper = task
                        .lifecycle
                        .as_ref()
                        .map(|own| if own.sidecar { role::SIDECAR } else { role::INIT });
                    let role = task.leader.then_some(role::MAIN).or(helper);
                    tasks.push(Task { group: group.name.clone(), name: task.name.clone(), image, role });
                }
            }
        }
        let is_scheduled = job.periodic.is_some() || job.parameterized_job.is_some();
        // A system job's count is per node.
        let has_count = !is_scheduled && !job.r#type.starts_with("sys");
        // A group with no container would never be seen to run.
        let groups = job.task_groups.iter().filter(|group| tasks.iter().any(|task| task.group == group.name));
        let desired = has_count.then(|| groups.fold(0, |sum: u32, group| sum.saturating_add(group.count)));
        Self {
            name: job.name,
            version: job.version,
            meta: job.meta,
            is_scheduled,
            is_service: !job.r#type.ends_with("batch") && !is_scheduled,
            desired,
            tasks: disambiguate(tasks),
        }
    }
}

/// Tasks that share a name but not a repository take their group's name too, or they would pass for a rollout.
fn disambiguate(tasks: Vec<Task>) -> Vec<Task> {
    let repository = |task: &Task| task.image.parse::<ImageRef>().ok().map(|image| image.repository());
    let rename = |task: &Task| {
        let clashes =
            tasks.iter().any(|other| other.name == task.name && repository(other) != repository(task));
        Task {
            name: if clashes { format!("{}/{}", task.group, task.name) } else { task.name.clone() },
            ..task.clone()
        }
    };
    tasks.iter().map(rename).collect()
}

/// The runtime variables that the job alone settles. Those of the node, such as `meta.*`, are not among them.
fn variables(job: &WireJob, group: &WireGroup, task: &WireTask) -> BTreeMap<String, String> {
    let names = [
        ("JOB_NAME", &job.name),
        ("NAMESPACE", &job.namespace),
        ("GROUP_NAME", &group.name),
        ("TASK_NAME", &task.name),
    ];
    let mut variables: BTreeMap<String, String> =
        names.map(|(key, value)| (format!("NOMAD_{key}"), value.clone())).into();
    for (key, value) in job.meta.iter().chain(group.meta.iter().chain(&task.meta).flatten()) {
        for spelling in [key.clone(), key.to_uppercase()] {
            variables.insert(format!("NOMAD_META_{}", spelling.replace('-', "_")), value.clone());
            variables.insert(format!("NOMAD_META_{spelling}"), value.clone());
        }
    }
    let own = task.env.iter().flatten().map(|(key, value)| (key.clone(), interpolate(value, &variables)));
    variables.extend(own.collect::<Vec<(String, String)>>());
    variables
}

/// An unknown variable stays as written, which no image reference can be.
fn interpolate(text: &str, variables: &BTreeMap<String, String>) -> String {
    let mut pieces = text.split("${");
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}').and_then(|(name, rest)| Some((variables.get(name.trim())?, rest))) {
            Some((value, rest)) => result.extend([value, rest]),
            None => result.extend(["${", piece]),
        }
    }
    result
}

fn reference(image: &str) -> String {
    if image.starts_with("oci-archive:") || image.starts_with("docker-archive:") {
        return unknown_image(image);
    }
    image.trim_start_matches("https://").trim_start_matches("docker://").to_owned()
}
