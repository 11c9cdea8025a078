//! Reads the services, tasks and task definitions of a region's clusters.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use aws_sdk_ecs::Client;
use aws_sdk_ecs::types::{Failure, ServiceField, TaskField};
use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, stream};
use goliash_host::Host;
use goliash_host::aws::{configure, sanitize_error};
use goliash_shared::settings::EcsSettings;

use super::ecs_workloads::{Cluster, Definitions, containers_of, last_part};
use crate::collectors::paging::{self, Listed};
use crate::collectors::{Collection, Collector, names};

const PAGE_SIZE: i32 = 100;
const SERVICES_PER_CALL: usize = 10;
const TASKS_PER_CALL: usize = 100;
/// Low, because the account allows about twenty definition reads a second.
const CONCURRENT_DEFINITIONS: usize = 2;

pub struct Ecs {
    client: Client,
    clusters: Vec<String>,
    /// A revision never changes, so it is read once and kept while something uses it.
    definitions: Definitions,
}

impl Collector for Ecs {
    fn collect(&mut self) -> BoxFuture<'_, Result<Collection>> {
        self.read().boxed()
    }
}

impl Ecs {
    pub async fn open(host: &Host, settings: EcsSettings, profile: Option<String>) -> Result<Self> {
        let client = Client::new(&configure(host, &settings.region, profile).await?);
        Ok(Self { client, clusters: names(&settings.clusters), definitions: Definitions::new() })
    }

    async fn read(&mut self) -> Result<Collection> {
        let mut collection = Collection::default();
        let mut wanted = self.clusters.clone();
        if wanted.is_empty() {
            let page = |token| {
                let page = self.client.list_clusters().max_results(PAGE_SIZE).set_next_token(token).send();
                page.map(|page| {
                    page.map(|page| (page.cluster_arns.unwrap_or_default(), page.next_token))
                        .map_err(sanitize_error)
                })
            };
            wanted = paging::list("clusters", &mut collection, page).await?.items;
        }
        let mut clusters = Vec::new();
        for name in &wanted {
            let cluster = self.cluster(name, &mut collection).await;
            clusters.extend(collection.or_gap(cluster));
        }
        if clusters.is_empty() && !collection.gaps.is_empty() {
            bail!(collection.gaps.join("; "));
        }
        self.read_definitions(
            clusters.iter().flat_map(Cluster::definitions_in_use).collect(),
            &mut collection,
        )
        .await;
        collection.workloads =
            clusters.iter().flat_map(|cluster| cluster.workloads(&self.definitions)).collect();
        Ok(collection)
    }

    async fn cluster(&self, cluster: &str, collection: &mut Collection) -> Result<Cluster> {
        let (client, name) = (&self.client, last_part(cluster));
        let what = format!("services of cluster {name}");
        let page = |token| {
            let page =
                client.list_services().cluster(cluster).max_results(PAGE_SIZE).set_next_token(token).send();
            page.map(|page| {
                page.map(|page| (page.service_arns.unwrap_or_default(), page.next_token))
                    .map_err(sanitize_error)
            })
        };
        let arns = paging::list(&what, collection, page).await?;
        let batch = |arns| {
            let request = client.describe_services().cluster(cluster).include(ServiceField::Tags);
            let reply = request.set_services(Some(arns)).send();
            reply.map(|reply| reply.map(|reply| (reply.services, reply.failures)).map_err(sanitize_error))
        };
        let services = describe(&what, arns, SERVICES_PER_CALL, collection, batch).await;

        let what = format!("tasks of cluster {name}");
        let page = |token| {
            let page =
                client.list_tasks().cluster(cluster).max_results(PAGE_SIZE).set_next_token(token).send();
            page.map(|page| {
                page.map(|page| (page.task_arns.unwrap_or_default(), page.next_token)).map_err(sanitize_error)
            })
        };
        let arns = paging::list(&what, collection, page).await?;
        let batch = |arns| {
            let reply = client
                .describe_tasks()
                .cluster(cluster)
                .include(TaskField::Tags)
                .set_tasks(Some(arns))
                .send();
            reply.map(|reply| reply.map(|reply| (reply.tasks, reply.failures)).map_err(sanitize_error))
        };
        let mut tasks = describe(&what, arns, TASKS_PER_CALL, collection, batch).await;
        tasks.items.retain(|task| task.last_status() == Some("RUNNING"));
        Ok(Cluster { name: name.to_owned(), services, tasks })
    }

    async fn read_definitions(&mut self, in_use: BTreeSet<String>, collection: &mut Collection) {
        self.definitions.retain(|arn, _| in_use.contains(arn));
        let unread: Vec<String> =
            in_use.into_iter().filter(|arn| !self.definitions.contains_key(arn)).collect();
        let client = &self.client;
        let read = |arn: String| async move {
            (client.describe_task_definition().task_definition(&arn).send().await, arn)
        };
        let mut replies = stream::iter(unread).map(read).buffer_unordered(CONCURRENT_DEFINITIONS);
        while let Some((reply, arn)) = replies.next().await {
            let definition =
                reply.map_err(sanitize_error).and_then(|reply| reply.task_definition.context("it is empty"));
            let definition =
                definition.with_context(|| format!("cannot read task definition {}", last_part(&arn)));
            if let Some(definition) = collection.or_gap(definition) {
                self.definitions.insert(arn, containers_of(&definition));
            }
        }
    }
}

async fn describe<T, F>(
    what: &str,
    arns: Listed<String>,
    batch_size: usize,
    collection: &mut Collection,
    fetch: impl Fn(Vec<String>) -> F,
) -> Listed<T>
where
    F: Future<Output = Result<(Option<Vec<T>>, Option<Vec<Failure>>)>>,
{
    let gaps_before = collection.gaps.len();
    let mut items = Vec::new();
    for batch in names(&arns.items).chunks(batch_size) {
        let reply = fetch(batch.to_vec()).await.with_context(|| format!("cannot describe all {what}"));
        let Some((found, failures)) = collection.or_gap(reply) else { continue };
        items.extend(found.into_iter().flatten());
        // MISSING means gone since the list.
        for failure in failures.iter().flatten().filter(|failure| failure.reason() != Some("MISSING")) {
            let (item, reason) =
                (last_part(failure.arn().unwrap_or_default()), failure.reason().unwrap_or("no reason given"));
            collection.gaps.push(format!("cannot describe {item} among the {what}: {reason}"));
        }
    }
    Listed { items, is_complete: arns.is_complete && collection.gaps.len() == gaps_before }
}
