//! Passes on Trivy Operator's reports, where a cluster has them and they may be read. Their absence is no error.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use goliash_host::Host;
use goliash_host::errors::describe;
use goliash_host::fetch::REQUEST_TIMEOUT;
use goliash_host::known_secrets::KnownSecrets;
use goliash_host::kubernetes::{Cluster, sanitize_error};
use goliash_host::namespaces::NamespaceFilter;
use goliash_registry::scanners::OperatorObject;
use goliash_shared::protocol::Target;
use goliash_shared::redact;
use goliash_shared::scan::{ScanReport, ScanResult};
use goliash_shared::settings::Platform;
use kube::Client;
use kube::api::{
    Api, ApiResource, DynamicObject, GetParams, GroupVersionKind, ListParams, ObjectMeta, Request,
};
use tokio::time::{Instant, timeout};

use super::ScanQueue;

const PAGE_SIZE: u32 = 500;
/// A report can come before the snapshot that shows its image, but it may also be about a tag that has moved on.
const MAX_OFFERS: u32 = 3;

#[derive(Default)]
pub struct Operators(BTreeMap<String, Operator>);

struct Operator {
    target: Target,
    client: Option<Client>,
    due: Instant,
    /// How often each report has been offered, by its id and version. One that was kept has the most.
    offers: BTreeMap<(Option<String>, Option<String>), u32>,
}

impl Operators {
    /// Reads each cluster whose poll interval has passed.
    pub async fn read(&mut self, host: &Host, queue: &impl ScanQueue) {
        let mut before = std::mem::take(&mut self.0);
        for target in
            queue.targets().into_iter().filter(|target| target.platform() == Ok(Platform::Kubernetes))
        {
            let known = before.remove(&target.id).filter(|known| known.target == target);
            let new = || Operator { target, client: None, due: Instant::now(), offers: BTreeMap::new() };
            let mut operator = known.unwrap_or_else(new);
            if operator.due <= Instant::now() {
                let interval = Duration::from_secs(operator.target.poll_interval_seconds.into());
                match operator.read(host, queue).await {
                    Ok(true) => operator.due = Instant::now() + interval,
                    Ok(false) => operator.due = Instant::now() + interval.min(REQUEST_TIMEOUT),
                    Err(error) => {
                        // The collector reports a cluster that is down, and the images show as not scanned.
                        let Target { name, settings, .. } = &operator.target;
                        let secrets = KnownSecrets::on_host(host, Some(Platform::Kubernetes), settings).await;
                        let error = redact::message(&secrets.hidden_in(&describe(&error)));
                        tracing::debug!(name, error, "cannot read scan reports");
                        (operator.client, operator.due) = (None, Instant::now() + interval);
                    }
                }
            }
            self.0.insert(operator.target.id.clone(), operator);
        }
    }
}

impl Operator {
    /// Says whether every report is settled. A report can be over a megabyte, so only those that changed are fetched.
    async fn read(&mut self, host: &Host, queue: &impl ScanQueue) -> Result<bool> {
        let settings = self.target.settings.kubernetes.clone().unwrap_or_default();
        let client = match self.client.clone() {
            Some(client) => client,
            None => self
                .client
                .insert(Cluster::connect(host, settings.kubeconfig_context.trim()).await?.client)
                .clone(),
        };
        let filter = NamespaceFilter::of_cluster(&settings);
        let mut listed = if filter.needs_all() { list(&client, None).await? } else { None };
        if listed.is_none() {
            for namespace in filter.fallback(client.default_namespace()) {
                listed
                    .get_or_insert_default()
                    .extend(list(&client, Some(namespace)).await?.into_iter().flatten());
            }
        }
        let key = |one: &ObjectMeta| (one.uid.clone(), one.resource_version.clone());
        let keys: BTreeSet<_> = listed.iter().flatten().map(key).collect();
        self.offers.retain(|known, _| keys.contains(known));
        for one in listed
            .iter()
            .flatten()
            .filter(|one| one.namespace.as_deref().is_some_and(|name| filter.allows(name)))
        {
            let offers = self.offers.entry(key(one)).or_default();
            if *offers < MAX_OFFERS {
                let report = fetch(&client, one).await?;
                // Without a digest, a report is about whatever its tag pointed at then.
                let is_settled =
                    match report.and_then(|report| Some((report.digests.first()?.clone(), report))) {
                        Some((digest, report)) => {
                            queue
                                .deliver(ScanResult { digest, report: Some(report), ..ScanResult::default() })
                                .await?
                        }
                        None => true,
                    };
                *offers = if is_settled { MAX_OFFERS } else { *offers + 1 };
            }
        }
        Ok(self.offers.values().all(|offers| *offers == MAX_OFFERS))
    }
}

fn api(client: &Client, namespace: Option<&str>) -> Api<DynamicObject> {
    let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(
        "aquasecurity.github.io",
        "v1alpha1",
        "VulnerabilityReport",
    ));
    match namespace {
        Some(namespace) => Api::namespaced_with(client.clone(), namespace, &resource),
        None => Api::all_with(client.clone(), &resource),
    }
}

/// None when that is forbidden.
async fn list(client: &Client, namespace: Option<&str>) -> Result<Option<Vec<ObjectMeta>>> {
    let (api, mut page, mut all) =
        (api(client, namespace), ListParams::default().limit(PAGE_SIZE), Vec::new());
    loop {
        let listed = match timeout(REQUEST_TIMEOUT, api.list_metadata(&page)).await? {
            Err(kube::Error::Api(status)) if status.code == 403 => return Ok(None),
            Err(kube::Error::Api(status)) if status.code == 404 => return Ok(Some(all)),
            other => other.map_err(sanitize_error)?,
        };
        all.extend(listed.items.into_iter().map(|one| ObjectMeta { managed_fields: None, ..one.metadata }));
        page.continue_token = listed.metadata.continue_.filter(|token| !token.is_empty());
        if page.continue_token.is_none() {
            return Ok(Some(all));
        }
    }
}

/// None for one that is gone or malformed, which must not hold up the others.
async fn fetch(client: &Client, one: &ObjectMeta) -> Result<Option<ScanReport>> {
    let request = Request::new(api(client, one.namespace.as_deref()).resource_url());
    let request = request.get(one.name.as_deref().unwrap_or_default(), &GetParams::default())?;
    match timeout(REQUEST_TIMEOUT, client.request_text(request)).await? {
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(None),
        other => {
            Ok(serde_json::from_str::<OperatorObject>(&other.map_err(sanitize_error)?).ok().map(Into::into))
        }
    }
}
