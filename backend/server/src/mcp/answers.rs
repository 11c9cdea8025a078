//! Each tool's answer, cut down from the API's. Whatever limits an answer comes with it.

use anyhow::{Context, Result, bail};
use goliash_shared::api::{Cell, CellVersion, Line, Matrix, State};
use goliash_shared::matrix::{Filter, search_text};
use goliash_shared::names::{find_named, summarised};
use serde_json::{Map, Value, json};

use super::Mcp;
use super::arguments::Arguments;
use crate::address::item;

/// Lists within an item, and those that are not paged, are cut to this.
const MAX_NESTED: usize = 10;

pub async fn what_runs(mcp: &Mcp, arguments: &Arguments) -> Result<Value> {
    let matrix: Matrix = serde_json::from_value(mcp.get(arguments.route("matrix", &["at"], &[])?).await?)?;
    let environment = chosen_environment(arguments, &matrix.environments)?;
    let state: Option<State> = arguments.get("state").map(str::parse).transpose().context("state")?;
    let filter = Filter::new(arguments.get("filter").unwrap_or_default());
    let mut lines = matrix.services;
    lines.retain(|line| filter.accepts(&search_text(line)));
    if let Some(words) = arguments.get("filter").filter(|_| lines.is_empty()) {
        bail!("no service has the words {words:?}; leave the filter out to list them all");
    }
    lines.retain_mut(|line| {
        line.cells.retain(|cell| environment.is_none_or(|own| *own == cell.environment));
        line.cells.iter().any(|cell| state.is_none_or(|own| own == cell.state))
    });
    let version = |one: &CellVersion| json!({"version": one.shown(), "running": one.running, "ready": one.ready, "targets": summarised(&one.targets)});
    let cell = |cell: &Cell| {
        let versions: Value = cell.versions.iter().map(version).collect();
        json!({"environment": cell.environment, "versions": versions, "state": cell.state, "why": cell.state_reason, "stale": cell.stale.then_some(true)})
    };
    let line = |line: Line| {
        let cells: Value = line.cells.iter().map(cell).collect();
        json!({"service": line.service, "component": line.component, "app": line.app, "owner": line.owner, "latest": line.latest, "runs": cells})
    };
    let mut answer = arguments.page("services", lines, line)?;
    (answer["environments"], answer["unmapped_workloads"]) =
        (json!(matrix.environments), json!(matrix.unmapped));
    answer["targets_that_never_reported"] = cut(json!(matrix.unreported));
    Ok(answer)
}

pub async fn what_changed(mcp: &Mcp, arguments: &Arguments) -> Result<Value> {
    check_service(mcp, arguments).await?;
    let (since, limit) = (arguments.get("since").unwrap_or("24h"), arguments.limit()?);
    let gaps = mcp.get(arguments.route("gaps", &["environment"], &[("from", since)])?).await?;
    let fixed = [("since", since), ("limit", &(limit + 1).to_string())];
    let mut events = list(
        mcp.get(arguments.route("events", &["environment", "service", "type", "before"], &fixed)?).await?,
    );
    let next_before = (events.len() > limit).then(|| events[limit - 1]["id"].clone());
    events.truncate(limit);
    let fields = "at type service component app environment target workload container from to note reason";
    let events: Value = events.into_iter().map(|event| only(&event, fields)).collect();
    Ok(json!({"since": since, "events": events, "next_before": next_before, "unobserved": cut(gaps)}))
}

pub async fn what_to_upgrade(mcp: &Mcp, arguments: &Arguments) -> Result<Value> {
    let route = arguments.route("updates", &["owner", "environment", "service"], &[("group", "change")])?;
    let show = |change: Value| {
        let fields = "title kind name owner urgency running safe latest supported eol vulnerabilities notes source acknowledged";
        let places = list(change["environments"].clone())
            .into_iter()
            .map(|one| only(&one, "environment versions behind"));
        let mut shown = only(&change, fields);
        shown["environments"] = places.collect();
        shown
    };
    let changes = list(mcp.get(route).await?);
    let mut answer = arguments.page("upgrades", changes, show)?;
    answer["unchecked"] = cut(mcp.get("updates/unchecked".to_owned()).await?);
    Ok(answer)
}

pub async fn exposure(mcp: &Mcp, arguments: &Arguments) -> Result<Value> {
    let names = ["image", "version", "vulnerability", "from", "to", "environment"];
    let found = mcp.get(arguments.route("exposure", &names, &[])?).await?;
    let fields = "environment target service namespace workload image tag from to match";
    with_page(arguments, found, "rows", fields, "summary still_runs ruled_out from to images unobserved")
}

pub async fn vulnerabilities(mcp: &Mcp, arguments: &Arguments) -> Result<Value> {
    let names = ["environment", "service"];
    let found = list(mcp.get(arguments.route("vulnerabilities", &names, &[])?).await?);
    let fields = "id title severity known_exploited fixed_in images services environments acknowledged";
    let mut answer = arguments.page("vulnerabilities", found, |one| only(&one, fields))?;
    answer["coverage"] = only(&mcp.get(arguments.route("scans", &names, &[])?).await?, "summary remarks");
    Ok(answer)
}

pub async fn commits_between(mcp: &Mcp, arguments: &Arguments) -> Result<Value> {
    let names = ["service", "component", "app", "from", "to", "from_env", "to_env"];
    let found = mcp.get(arguments.route("commits", &names, &[])?).await?;
    let fields = "sha title author committed_at pull_request removed";
    with_page(arguments, found, "commits", fields, "summary status repository from to authors notes warnings")
}

pub async fn where_is_commit(mcp: &Mcp, arguments: &Arguments) -> Result<Value> {
    let mut found = mcp.get(arguments.route("where", &["commit", "service"], &[])?).await?;
    let page = arguments.page("places", list(found["places"].take()), |place| place)?;
    Ok(merged(only(&found, "summary commit unsearched"), page))
}

/// Without nulls, which would be half of the text.
pub fn compact(value: Value) -> Value {
    match value {
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(_, own)| !own.is_null())
            .map(|(key, own)| (key, compact(own)))
            .collect(),
        Value::Array(items) => items.into_iter().map(compact).collect(),
        other => other,
    }
}

fn chosen_environment<'a>(arguments: &Arguments, names: &'a [String]) -> Result<Option<&'a String>> {
    let known = |name: &str| {
        find_named(names, name, |own| own)
            .with_context(|| format!("there is no environment {name:?}; there are {}", names.join(", ")))
    };
    arguments.get("environment").map(known).transpose()
}

/// A mistyped name would otherwise read as "nothing".
async fn check_service(mcp: &Mcp, arguments: &Arguments) -> Result<()> {
    if let Some(name) = arguments.get("service") {
        mcp.get(item("services", name)).await?;
    }
    Ok(())
}

/// The `outer` fields of an answer, and a page of its list `name` with the `inner` ones.
fn with_page(arguments: &Arguments, mut found: Value, name: &str, inner: &str, outer: &str) -> Result<Value> {
    let page = arguments.page(name, list(found[name].take()), |one| only(&one, inner))?;
    Ok(merged(only(&found, outer), page))
}

fn merged(one: Value, other: Value) -> Value {
    [one, other]
        .into_iter()
        .filter_map(|part| serde_json::from_value::<Map<_, _>>(part).ok())
        .flatten()
        .collect()
}

fn list(value: Value) -> Vec<Value> {
    if let Value::Array(items) = value { items } else { Vec::new() }
}

fn only(item: &Value, fields: &str) -> Value {
    fields.split(' ').map(|name| (name, cut(item[name].clone()))).collect()
}

/// A long list ends with how many are left out.
fn cut(value: Value) -> Value {
    match value {
        Value::Array(items) if items.len() > MAX_NESTED => {
            let more = format!("and {} more", items.len() - MAX_NESTED);
            items.into_iter().take(MAX_NESTED).chain([more.into()]).collect()
        }
        other => other,
    }
}
