//! What `goliash try` sets up by itself: targets, environments from namespaces, and the inbox's plain cases.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::http::Method;
use goliash_agent::Supervisor;
use goliash_core::estate::same_name;
use goliash_core::state::SERVER;
use goliash_core::views::configuration::assignments;
use goliash_host::Host;
use goliash_server::address::item;
use goliash_server::app::App;
use goliash_shared::api::{Environment, InboxGroup, NamespaceChange, NamespacePlan, Rule, Target};
use goliash_shared::settings::{MIN_POLL_INTERVAL_SECONDS, PREVIEW, Platform, TargetSettings};
use goliash_shared::stage::Stage;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::output::printable;
use super::{inbox, namespaces};
use crate::client::Client;

const LOCAL_ENVIRONMENT: &str = "local";
const FIRST_COLLECTION_TIMEOUT: Duration = Duration::from_secs(60);

/// It runs before the server's background work, so that no drift is recorded for a grouping that is about to change.
pub async fn set_up(
    app: &Arc<App>,
    host: &Host,
    found: Vec<(String, Platform, TargetSettings)>,
) -> Result<()> {
    let api = Client::local(app);
    let targets = add_targets(&api, found).await?;
    collect(app, host, &targets).await?;
    for target in targets.iter().filter(|target| target.platform == Platform::Kubernetes) {
        place_namespaces(&api, target).await?;
    }
    accept_plain_suggestions(&api).await
}

/// A second `try` finds its targets from the first. Another kube context gets a target of its own.
async fn add_targets(api: &Client, found: Vec<(String, Platform, TargetSettings)>) -> Result<Vec<Target>> {
    let (environments, targets): (Vec<Environment>, Vec<Target>) =
        (api.get("environments").await?, api.get("targets").await?);
    let mut has_environment = environments.iter().any(|one| same_name(&one.name, LOCAL_ENVIRONMENT));
    let mut own = Vec::new();
    for (suggestion, platform, settings) in found {
        eprintln!("Collecting from {}.", platform.title());
        // People may have changed the rest of a cluster's settings since.
        let context = |settings: &TargetSettings| {
            settings.kubernetes.as_ref().map(|own| own.kubeconfig_context.clone())
        };
        let is_it = |target: &&Target| {
            target.agent.is_none()
                && (target.settings == settings
                    || (context(&settings).is_some() && context(&target.settings) == context(&settings)))
        };
        if let Some(target) = targets.iter().find(is_it) {
            own.push(target.clone());
            continue;
        }
        if !std::mem::replace(&mut has_environment, true) {
            let position = environments.first().map(|first| first.position.saturating_sub(1));
            api.post::<Value>("environments", json!({"name": LOCAL_ENVIRONMENT, "position": position}))
                .await?;
        }
        let mut names =
            [suggestion.clone()].into_iter().chain((2..).map(|number: u32| format!("{suggestion}-{number}")));
        let name = names.find(|name| !targets.iter().any(|target| same_name(&target.name, name)));
        let target = json!({
            "name": name, "environment": LOCAL_ENVIRONMENT, "platform": platform, "settings": settings,
            "poll_interval_seconds": MIN_POLL_INTERVAL_SECONDS,
        });
        own.push(api.post("targets", target).await?);
    }
    Ok(own)
}

/// One snapshot of each. A target that fails is left to the server, which retries and shows why.
async fn collect(app: &App, host: &Host, targets: &[Target]) -> Result<()> {
    let mut wanted = assignments(&app.store.state(), SERVER);
    wanted.retain(|one| targets.iter().any(|target| target.id == one.id));
    let (sender, mut snapshots) = mpsc::channel(wanted.len().max(1));
    if timeout(FIRST_COLLECTION_TIMEOUT, Supervisor::new(host.clone(), sender).collect_once(wanted))
        .await
        .is_err()
    {
        eprintln!("A platform is slow to answer. Its page will propose environments once it has.");
    }
    while let Ok(snapshot) = snapshots.try_recv() {
        app.ingest(SERVER, snapshot).await?;
    }
    Ok(())
}

async fn place_namespaces(api: &Client, target: &Target) -> Result<()> {
    let route = namespaces::route(&target.id);
    let proposal: NamespacePlan = api.get(&route).await?;
    if !proposal.moves_any() {
        return Ok(());
    }
    // What all stages share, such as an ingress controller, serves the last of them. One stage alone says
    // nothing of the rest of the cluster, unless it is production.
    let is_used = |name: &&String| {
        proposal.namespaces.iter().any(|one| one.planned == **name) && **name != proposal.environment
    };
    let used: Vec<&String> = proposal.environments.iter().filter(is_used).collect();
    let is_production = |name: &str| Stage::in_name(name).is_some_and(|(stage, _)| stage == Stage::Prod);
    let last = used.last().filter(|last| {
        (used.len() > 1 || is_production(last)) && same_name(&target.environment, LOCAL_ENVIRONMENT)
    });
    let change = NamespaceChange {
        etag: None,
        namespace_environments: proposal.namespace_environments.clone(),
        environment: last.map(|name| (*name).clone()),
    };
    let done: NamespacePlan = api.call(Method::PUT, &route, json!(change)).await?;

    for environment in done.environments.iter().map(String::as_str).chain([PREVIEW]) {
        let moved = done.namespaces.iter().filter(|one| one.planned == environment && one.now != one.planned);
        let names = printable(&moved.map(|one| one.name.as_str()).collect::<Vec<&str>>().join(", "));
        match environment {
            _ if names.is_empty() => {}
            PREVIEW => eprintln!("Previews, kept out of the matrix: {names}."),
            _ => eprintln!("Namespaces in {}: {names}.", printable(environment)),
        }
    }
    eprintln!("The target's page can change that.");
    let environments: Vec<Environment> = api.get("environments").await?;
    let is_named = done.namespace_environments.values().any(|name| name == LOCAL_ENVIRONMENT);
    if !is_named && environments.iter().any(|one| one.name == LOCAL_ENVIRONMENT && one.targets == 0) {
        api.delete(&item("environments", LOCAL_ENVIRONMENT)).await?;
    }
    Ok(())
}

async fn accept_plain_suggestions(api: &Client) -> Result<()> {
    let (plain, merging): (Vec<InboxGroup>, Vec<InboxGroup>) =
        api.get::<Vec<InboxGroup>>("inbox").await?.into_iter().partition(|group| group.merges.is_none());
    let actions: Vec<_> = plain.iter().map(|group| inbox::map_all(group, None)).collect();
    let added: Vec<Rule> = api.post("inbox", json!(actions)).await?;
    if let Some(undo) = inbox::undo_command(&added) {
        let mut names: Vec<&str> = plain.iter().map(|group| group.suggestion.as_str()).collect();
        names.dedup();
        eprintln!(
            "Accepted the inbox's suggestions {}. `{undo}` takes that back.",
            printable(&names.join(", "))
        );
    }
    if !merging.is_empty() {
        eprintln!(
            "Images left in the inbox, since their suggestion would merge something: {}.",
            merging.len()
        );
    }
    Ok(())
}
