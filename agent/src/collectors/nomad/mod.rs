//! Nomad jobs, with the job version that each allocation really runs.

mod api;
mod job;
mod platform;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, stream};
use goliash_host::Host;
use goliash_host::fetch::CONCURRENCY;
use goliash_host::namespaces::NamespaceFilter;
use goliash_shared::protocol::{Workload, kind};
use goliash_shared::settings::NomadSettings;
use serde::Deserialize;

use super::replicas::{Condition, Labels, Replicas, SpecSource};
use super::{Collection, Collector, names};
use api::Api;
pub use api::destination;
use job::{Job, Task};

/// A job that is both periodic and parameterized has runs of runs.
const MAX_ANCESTORS: usize = 4;

/// A namespace and a job id, which is unique only within it.
type Key = (String, String);

pub struct Nomad {
    host: Host,
    settings: NomadSettings,
    credential: Option<String>,
    /// Those in which the server last saw workloads.
    known_namespaces: Vec<String>,
    /// The versions read last time, which stand until a job's modify index moves.
    known: BTreeMap<Key, Versions>,
}

#[derive(Clone)]
struct Versions {
    modify_index: u64,
    jobs: Arc<Vec<Job>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct ListedJob {
    #[serde(rename = "ID")]
    id: String,
    #[serde(rename = "ParentID")]
    parent_id: Option<String>,
    namespace: String,
    stop: bool,
    job_modify_index: u64,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Allocation {
    #[serde(rename = "ID")]
    id: String,
    #[serde(rename = "JobID")]
    job_id: String,
    namespace: String,
    job_version: u64,
    task_group: String,
    client_status: String,
    desired_status: String,
    /// Set once it has failed and been replaced.
    next_allocation: Option<String>,
    deployment_status: Option<DeploymentStatus>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct DeploymentStatus {
    healthy: Option<bool>,
    canary: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Deployment {
    #[serde(rename = "JobID")]
    job_id: String,
    namespace: String,
    job_version: u64,
    status: String,
}

/// A job with no parent, and the live allocations of it and of its runs.
type Families<'a> = BTreeMap<Key, Vec<&'a Allocation>>;

impl Collector for Nomad {
    fn collect(&mut self) -> BoxFuture<'_, Result<Collection>> {
        self.read().boxed()
    }
}

impl Nomad {
    pub fn new(
        host: Host,
        settings: NomadSettings,
        credential: Option<String>,
        known_namespaces: Vec<String>,
    ) -> Self {
        Self { host, settings, credential, known_namespaces, known: BTreeMap::new() }
    }

    async fn read(&mut self) -> Result<Collection> {
        let api = Api::connect(&self.host, &self.settings, self.credential.as_deref()).await?;
        let mut collection = Collection::default();
        // Asking for `*` hides a forbidden namespace, so named ones are asked for one by one.
        let filter = NamespaceFilter::new(names(&self.settings.namespaces), Vec::new());
        let namespaces: Vec<&str> = filter.named().chain(filter.needs_all().then_some("*")).collect();
        let (mut jobs, mut allocations, mut any_read) = (BTreeMap::new(), BTreeMap::new(), false);
        for namespace in namespaces {
            let listed = list(&api, namespace, &mut collection).await;
            let Some((more_jobs, more_allocations)) = collection.or_gap(listed) else { continue };
            jobs.extend(more_jobs.into_iter().map(|job| ((job.namespace.clone(), job.id.clone()), job)));
            allocations
                .extend(more_allocations.into_iter().map(|allocation| (allocation.id.clone(), allocation)));
            any_read = true;
        }
        if !any_read {
            bail!(collection.gaps.join("; "));
        }
        // A namespace that seems to have emptied may only be hidden from the token now.
        let in_use: BTreeSet<&String> =
            allocations.values().map(|allocation| &allocation.namespace).collect();
        let is_in_doubt = |name: &&String| {
            filter.allows(name) && !filter.named().any(|own| own == *name) && !in_use.contains(name)
        };
        let mut hidden = BTreeSet::new();
        for namespace in self.known_namespaces.iter().filter(is_in_doubt) {
            let listed = list(&api, namespace, &mut collection).await;
            let advice = || {
                format!("namespace {namespace} had jobs; to stop following it, set `namespaces` without it")
            };
            if collection.or_gap(listed.with_context(advice)).is_none() {
                hidden.insert(namespace);
            }
        }
        jobs.retain(|_, job| filter.allows(&job.namespace) && !hidden.contains(&job.namespace));
        allocations.retain(|_, allocation| filter.allows(&allocation.namespace));
        let families = families(&jobs, allocations.values(), &mut collection);
        let runs = families.values().flatten().map(|allocation| allocation.job());
        let needed: BTreeSet<Key> = families.keys().cloned().chain(runs).collect();
        let failed = failed_deployments(&api).await;
        let unread = self.read_versions(&api, needed, &jobs, &mut collection).await;
        for (root, allocations) in &families {
            if !unread.contains(root)
                && !allocations.iter().any(|allocation| unread.contains(&allocation.job()))
            {
                let workload = self.workload(&api, root, allocations, &failed).await;
                let workload = collection.or_gap(workload.with_context(|| unreadable(root)));
                collection.workloads.extend(workload.flatten());
            }
        }
        collection.namespace_labels = namespace_meta(&api, &collection.namespaces()).await;
        collection.platform = Some(platform::read(&api).await);
        Ok(collection)
    }

    /// Brings `known` up to date, and gives the jobs that could not be read.
    async fn read_versions(
        &mut self,
        api: &Api,
        needed: BTreeSet<Key>,
        jobs: &BTreeMap<Key, ListedJob>,
        collection: &mut Collection,
    ) -> BTreeSet<Key> {
        #[derive(Deserialize)]
        struct Reply {
            #[serde(rename = "Versions")]
            versions: Option<Vec<Job>>,
        }
        let index = |key: &Key| jobs.get(key).map(|job| job.job_modify_index);
        self.known.retain(|key, known| needed.contains(key) && index(key) == Some(known.modify_index));
        let missing: Vec<Key> = needed.into_iter().filter(|key| !self.known.contains_key(key)).collect();
        let read =
            |key: Key| async move { (api.get::<Reply>(&["job", &key.1, "versions"], &key.0).await, key) };
        let mut replies = stream::iter(missing).map(read).buffer_unordered(CONCURRENCY);
        let mut unread = BTreeSet::new();
        while let Some((reply, key)) = replies.next().await {
            match collection.or_gap(reply.with_context(|| unreadable(&key))) {
                Some(reply) => {
                    let jobs = Arc::new(reply.and_then(|reply| reply.versions).unwrap_or_default());
                    self.known.insert(
                        key.clone(),
                        Versions { modify_index: index(&key).unwrap_or_default(), jobs },
                    );
                }
                None => drop(unread.insert(key)),
            }
        }
        unread
    }

    /// `None` if the job was purged a moment ago.
    async fn workload(
        &self,
        api: &Api,
        root: &Key,
        allocations: &[&Allocation],
        failed: &BTreeSet<(Key, u64)>,
    ) -> Result<Option<Workload>> {
        #[derive(Deserialize)]
        struct Reply {
            #[serde(rename = "Job")]
            job: Job,
        }
        let versions = |key: &Key| self.known.get(key).into_iter().flat_map(|known| known.jobs.iter());
        let mut replicas = Replicas::default();
        let mut running: BTreeMap<(Key, u64), Job> = BTreeMap::new();
        for allocation in allocations {
            let version = (allocation.job(), allocation.job_version);
            if !running.contains_key(&version) {
                // Nomad forgets all but the last few versions, but an allocation carries its own.
                let job = match versions(&version.0).find(|job| job.version == version.1) {
                    Some(job) => Some(job.clone()),
                    None => api
                        .get::<Reply>(&["allocation", &allocation.id], &root.0)
                        .await?
                        .map(|reply| reply.job),
                };
                running.extend(job.map(|job| (version.clone(), job)));
            }
            let Some((job, condition)) =
                running.get(&version).and_then(|job| Some((job, allocation.condition(job)?)))
            else {
                continue;
            };
            for task in job.tasks.iter().filter(|task| task.group == allocation.task_group) {
                add(&mut replicas, task, &condition, 1);
            }
        }
        let own = versions(root).max_by_key(|job| job.version);
        // Runs outlive a parent that is purged.
        let Some(job) = own.or(running.values().next()) else { return Ok(None) };
        replicas.add_spec(SpecSource::Template, job.spec());
        running.values().for_each(|version| replicas.add_spec(SpecSource::Replica, version.spec()));
        if replicas.is_empty() {
            let is_wanted = job.is_service && job.desired > Some(0);
            job.tasks
                .iter()
                .for_each(|task| add(&mut replicas, task, &Condition::Pending(None), is_wanted.into()));
        }
        let is_scheduled = job.is_scheduled || running.keys().any(|(key, _)| key != root);
        let (namespace, id) = root;
        Ok(Some(Workload {
            id: format!("{}/{namespace}/{id}", kind::NOMAD_JOB),
            kind: if is_scheduled { kind::CRONJOB } else { kind::NOMAD_JOB }.to_owned(),
            name: own.map(|job| &job.name).filter(|name| !name.is_empty()).unwrap_or(id).clone(),
            containers: replicas.into_containers(),
            namespace: Some(namespace.clone()),
            labels: job.meta.clone(),
            desired_replicas: job.desired.filter(|_| !is_scheduled),
            revision: allocations
                .iter()
                .map(|own| own.job_version)
                .max()
                .filter(|_| !is_scheduled)
                .map(|version| version.to_string()),
            stuck: failed.contains(&(root.clone(), job.version))
                && allocations.iter().any(|own| {
                    own.job_version != job.version || own.condition(job) != Some(Condition::Ready)
                }),
            // Its groups may run different versions, and a canary waits for promotion.
            paused: job.has_several_images()
                || allocations
                    .iter()
                    .any(|own| own.deployment_status.as_ref().is_some_and(|status| status.canary)),
        }))
    }
}

impl Allocation {
    fn job(&self) -> Key {
        (self.namespace.clone(), self.job_id.clone())
    }

    fn is_live(&self) -> bool {
        let is_replaced = self.next_allocation.as_deref().is_some_and(|id| !id.is_empty());
        self.desired_status == "run"
            && !is_replaced
            && ["running", "pending", "failed"].contains(&&*self.client_status)
    }

    /// None for a batch job's run that has failed, which is over.
    fn condition(&self, job: &Job) -> Option<Condition> {
        let health = self.deployment_status.as_ref().map(|status| status.healthy);
        let unhealthy = (health == Some(Some(false))).then(|| "Unhealthy".to_owned());
        match self.client_status.as_str() {
            "running" if matches!(health, None | Some(Some(true))) => Some(Condition::Ready),
            "running" => Some(Condition::Unready(unhealthy)),
            "pending" => Some(Condition::Pending(unhealthy)),
            _ => job.is_service.then(|| Condition::Pending(Some("AllocationFailed".to_owned()))),
        }
    }
}

fn add(replicas: &mut Replicas, task: &Task, condition: &Condition, count: u32) {
    match task.is_init() {
        true => replicas.add(&task.name, &task.image, None, 0),
        false => replicas.add_in(condition.clone(), &task.name, &task.image, None, count),
    }
}

/// The job versions whose deployment has failed. The allocations show most of that too, so a failure is no gap.
async fn failed_deployments(api: &Api) -> BTreeSet<(Key, u64)> {
    let listed = api.list::<Deployment>("deployments", "*", &mut Collection::default()).await;
    let failed =
        listed.into_iter().flat_map(|listed| listed.items).filter(|deployment| deployment.status == "failed");
    failed.map(|deployment| ((deployment.namespace, deployment.job_id), deployment.job_version)).collect()
}

/// A namespace's jobs and live allocations.
async fn list(
    api: &Api,
    namespace: &str,
    collection: &mut Collection,
) -> Result<(Vec<ListedJob>, Vec<Allocation>)> {
    // Allocations come first, so that the job of each is in the second list.
    let mut allocations = api.list::<Allocation>("allocations", namespace, collection).await?;
    if !allocations.is_complete {
        bail!("no job is reported from namespace {namespace}, since its replica counts would be too low");
    }
    allocations.items.retain(Allocation::is_live);
    Ok((api.list("jobs", namespace, collection).await?.items, allocations.items))
}

/// The `meta` of the `wanted` namespaces. It is optional, so a failure is no gap.
async fn namespace_meta(api: &Api, wanted: &BTreeSet<String>) -> Option<BTreeMap<String, Labels>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Namespace {
        name: String,
        meta: Option<Labels>,
    }
    let listed: Vec<Namespace> = api.get(&["namespaces"], "*").await.ok()??;
    let namespaces = listed.into_iter().filter(|namespace| wanted.contains(&namespace.name));
    Some(namespaces.map(|namespace| (namespace.name, namespace.meta.unwrap_or_default())).collect())
}

fn families<'a>(
    jobs: &BTreeMap<Key, ListedJob>,
    allocations: impl Iterator<Item = &'a Allocation>,
    collection: &mut Collection,
) -> Families<'a> {
    let parent = |key: &Key| {
        let id = match jobs.get(key) {
            Some(job) => job.parent_id.as_deref().filter(|id| !id.is_empty()),
            None => ["/periodic-", "/dispatch-"]
                .iter()
                .filter_map(|mark| key.1.rfind(mark))
                .max()
                .map(|end| &key.1[..end]),
        };
        Some((key.0.clone(), id?.to_owned()))
    };
    let roots = jobs.iter().filter(|(key, job)| !job.stop && parent(key).is_none());
    let mut families: Families<'a> = roots.map(|(key, _)| (key.clone(), Vec::new())).collect();
    let listed: BTreeSet<&String> = jobs.keys().map(|(namespace, _)| namespace).collect();
    for allocation in allocations {
        if !listed.contains(&allocation.namespace) {
            let namespace = &allocation.namespace;
            collection
                .gaps
                .push(format!("cannot list jobs in namespace {namespace}; the token needs list-jobs there"));
        }
        if jobs.get(&allocation.job()).is_none_or(|job| !job.stop) {
            let root = std::iter::successors(Some(allocation.job()), parent).take(MAX_ANCESTORS).last();
            families.entry(root.unwrap_or_default()).or_default().push(allocation);
        }
    }
    families
}

fn unreadable((namespace, id): &Key) -> String {
    format!("cannot read job {id} in namespace {namespace}")
}
