//! The commands that only read the estate.

use anyhow::{Context, Result};
use axum::http::Method;
use clap::Args;
use goliash_host::process::now;
use goliash_server::address::{item, with_query};
use goliash_shared::api::{
    Cell, Drift, EXPORTED_AT_HEADER, Finding, HistoryEvent, InventoryRow, LOG_HASH_HEADER,
    LOG_POSITION_HEADER, Line, Matrix, Places, line_title,
};
use goliash_shared::image::short_digest;
use goliash_shared::matrix::{
    DECLARED_ONLY_BADGE, Filter, STALE_BADGE, drift_badge, exploited_badge, has_drift, search_text,
};
use goliash_shared::names::find_named;
use goliash_shared::time::{TimeError, Timestamp};
use serde::Serialize;
use serde_json::Value;
use uuid::Uuid;

use super::exposure::remark_on_moment;
use super::output::{self, Output, optional, printable, to_the_second};
use crate::client::Client;

#[derive(Args, Serialize)]
pub struct MatrixFlags {
    /// A past moment, such as 2026-09-12T14:00 (UTC), or how long ago, such as 2h
    #[arg(long, value_name = "TIME", value_parser = moment)]
    at: Option<Timestamp>,
    /// A column for each of this environment's targets
    #[arg(long, value_name = "ENV")]
    targets_of: Option<String>,
    /// Only lines in which all these words appear
    #[arg(long, value_name = "WORDS")]
    #[serde(skip)]
    filter: Option<String>,
    /// Only lines with drift
    #[arg(long)]
    #[serde(skip)]
    drift: bool,
}

#[derive(Args, Serialize)]
pub struct InventoryFlags {
    /// A past moment, such as 2026-09-12T14:00 (UTC), or how long ago, such as 2h
    #[arg(long, value_name = "TIME", value_parser = moment)]
    at: Option<Timestamp>,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    #[serde(skip)]
    csv: bool,
    /// Part of a repository, or a reference with its tag or digest
    #[arg(long)]
    image: Option<String>,
    /// A tag, or a range such as '<1.11.5'
    #[arg(long)]
    tag: Option<String>,
    /// The start of a digest
    #[arg(long)]
    digest: Option<String>,
    #[arg(long = "env")]
    environment: Option<String>,
    #[arg(long)]
    target: Option<String>,
    #[arg(long)]
    service: Option<String>,
    /// Reproduce the export that named this log position
    #[arg(long)]
    position: Option<u64>,
    /// With -position: when that export was made, if there were several
    #[arg(long, value_name = "TIME", requires = "position")]
    exported_at: Option<Timestamp>,
    /// With -position: also show the credentials that an earlier release logged, as its export did
    #[arg(long, requires = "position")]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    as_recorded: bool,
    /// Also list containers that an ignore rule hides
    #[arg(long)]
    include_ignored: bool,
}

#[derive(Args, Serialize)]
pub struct EventFlags {
    #[arg(long)]
    service: Option<String>,
    /// One of the service's programs
    #[arg(long)]
    component: Option<String>,
    #[arg(long = "env")]
    environment: Option<String>,
    #[arg(long)]
    target: Option<String>,
    /// Event types, with commas between them
    #[arg(long = "type", value_name = "TYPES")]
    #[serde(rename = "type")]
    kind: Option<String>,
    /// A time, or how long ago, such as 2h
    #[arg(long)]
    since: Option<String>,
    /// A time, or the id of the last event seen
    #[arg(long)]
    before: Option<String>,
    /// At most 1000 [default: 100, or all with -csv]
    #[arg(long)]
    limit: Option<usize>,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    #[serde(skip)]
    csv: bool,
}

pub fn moment(typed: &str) -> Result<Timestamp, TimeError> {
    Timestamp::parse_relative(typed, now())
}

pub async fn matrix(api: &Client, out: Output, flags: MatrixFlags) -> Result<()> {
    let mut answer: Value = api.get(&with_query("matrix", &flags)?).await?;
    remark_on_moment(api, flags.at, flags.targets_of.clone()).await;
    let filter = Filter::new(flags.filter.as_deref().unwrap_or_default());
    let is_shown = |line: Line| (!flags.drift || has_drift(&line)) && filter.accepts(&search_text(&line));
    if let Some(lines) = answer["services"].as_array_mut().filter(|_| flags.drift || !filter.is_empty()) {
        lines.retain(|line| serde_json::from_value(line.clone()).map_or(true, is_shown));
    }
    out.show(answer, |matrix: Matrix| {
        let environments = matrix.environments.iter().map(String::as_str);
        let is_present = flags.at.is_none();
        let verdicts = ["LATEST", "STATE", "WHY"].into_iter().filter(|_| is_present);
        let header: Vec<&str> = ["SERVICE", "APP"].into_iter().chain(environments).chain(verdicts).collect();
        let row = |line: &Line| {
            let cell = |name: &String| {
                optional(line.cells.iter().find(|cell| cell.environment == *name).map(cell_text))
            };
            let verdicts =
                [optional(line.latest.as_ref()), line.state.to_string(), line.state_reason.clone()]
                    .into_iter()
                    .filter(|_| is_present);
            let names =
                [line_title(&line.service, line.component.as_deref(), None), optional(line.app.as_ref())];
            names.into_iter().chain(matrix.environments.iter().map(cell)).chain(verdicts).collect()
        };
        output::table("No services.", &header, matrix.services.iter().map(row))?;
        if matrix.unmapped > 0 {
            eprintln!(
                "Workloads with no service: {}. `goliash inbox` lists those that wait now.",
                matrix.unmapped
            );
        }
        Ok(())
    })
}

fn cell_text(cell: &Cell) -> String {
    let versions = cell.versions.iter().map(|version| match cell.from_declared {
        true => version.shown(),
        false => format!(
            "{} ×{}{}",
            version.shown(),
            version.running,
            optional(version.readiness().map(|words| format!(" ({words})")))
        ),
    });
    let marks = [(cell.stale, STALE_BADGE), (cell.from_declared, DECLARED_ONLY_BADGE)];
    let marks = marks.into_iter().filter(|(applies, _)| *applies).map(|(_, badge)| badge.to_owned());
    let badges: String = exploited_badge(&cell.exploited)
        .into_iter()
        .chain(cell.drifts.iter().map(drift_badge))
        .chain(marks)
        .map(|badge| format!(" [{badge}]"))
        .collect();
    versions.collect::<Vec<String>>().join(", ") + &badges
}

pub async fn inventory(api: &Client, out: Output, flags: InventoryFlags) -> Result<()> {
    let route = with_query("inventory", &flags)?;
    remark_on_moment(api, flags.at, flags.environment.clone()).await;
    if flags.csv {
        let export = api.respond(Method::GET, &format!("{route}&format=csv"), Value::Null).await?;
        let [position, hash, at] = [LOG_POSITION_HEADER, LOG_HASH_HEADER, EXPORTED_AT_HEADER].map(|name| {
            printable(export.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default())
        });
        eprintln!("Exported at {at} from log position {position}, whose hash is {hash}.");
        return output::stream(export.into_body()).await;
    }
    let header = [
        "ENV",
        "TARGET",
        "SERVICE",
        "WORKLOAD",
        "CONTAINER",
        "IMAGE",
        "TAG",
        "DIGEST",
        "RUNNING",
        "FIRST SEEN",
    ];
    out.list(api.get(&route).await?, "No containers.", header, |row: InventoryRow| {
        [
            row.environment.unwrap_or_else(output::preview),
            row.target,
            optional(row.service),
            row.namespace.map_or(row.workload.clone(), |namespace| format!("{namespace}/{}", row.workload)),
            row.container,
            row.image,
            optional(row.tag),
            optional(row.digest.as_deref().map(short_digest)),
            if row.stale { format!("{} [{STALE_BADGE}]", row.running) } else { row.running.to_string() },
            to_the_second(row.first_seen),
        ]
    })
}

pub async fn events(api: &Client, out: Output, flags: EventFlags) -> Result<()> {
    check_places(api, &flags).await?;
    remark_on_moment(api, None, flags.environment.clone()).await;
    let route = with_query("events", &flags)?;
    if flags.csv {
        let route = format!("{route}{}format=csv", if route.contains('?') { '&' } else { '?' });
        return output::stream(api.send(Method::GET, &route, Value::Null).await?).await;
    }
    let answer: Value = api.get(&route).await?;
    // Only now, since a deleted service still has events.
    if let Some(name) = flags.service.filter(|_| answer.get(0).is_none()) {
        api.get::<Value>(&item("services", &name)).await?;
    }
    out.list(answer, "No events.", EVENT_HEADER, event_row)
}

/// A mistyped name would otherwise read as "nothing changed".
async fn check_places(api: &Client, flags: &EventFlags) -> Result<()> {
    if flags.environment.is_none() && flags.target.is_none() {
        return Ok(());
    }
    let Places { environments, targets } = api.get("places").await?;
    if let Some(name) = &flags.environment {
        find_named(&environments, name, |own| &own.name)
            .with_context(|| format!("there is no environment {name:?}"))?;
    }
    if let Some(name) = flags.target.as_ref().filter(|name| name.parse::<Uuid>().is_err()) {
        find_named(&targets, name, |own| &own.name)
            .with_context(|| format!("there is no target {name:?}"))?;
    }
    Ok(())
}

pub const EVENT_HEADER: [&str; 9] = ["AT", "TYPE", "SERVICE", "APP", "ENV", "TARGET", "FROM", "TO", "NOTE"];

pub fn event_row(event: HistoryEvent) -> [String; 9] {
    let (subject, remark) = (optional(event.subject()), event.remark());
    [
        to_the_second(event.at),
        event.kind.to_string(),
        subject,
        optional(event.app),
        optional(event.environment),
        optional(event.target),
        optional(event.from),
        optional(event.to),
        remark,
    ]
}

pub async fn drift(api: &Client, out: Output) -> Result<()> {
    remark_on_moment(api, None, None).await;
    let header = ["SERVICE", "APP", "ENV", "KIND", "RUNNING", "MOVE TO", "DETAIL", "SINCE"];
    out.list(
        api.get("drifts").await?,
        "No drift.",
        header,
        |Drift { service, component, app, environment, kind, since, detail }| {
            let targets = detail
                .targets
                .iter()
                .map(|(target, versions)| format!("{target} runs {}", versions.join(" and ")));
            let facts = (detail.jump.map(|jump| jump.to_string()).into_iter())
                .chain(detail.other_in.map(|place| format!("as in {place}")))
                .chain(detail.eol.map(|date| format!("end of life {date}")))
                .chain(detail.status.map(|status| status.to_string()))
                .chain(detail.reason)
                .chain(targets);
            let facts = facts.collect::<Vec<String>>().join(", ");
            [
                line_title(&service, component.as_deref(), None),
                optional(app),
                environment,
                kind.to_string(),
                detail.running,
                optional(detail.other),
                facts,
                to_the_second(since),
            ]
        },
    )
}

pub async fn hygiene(api: &Client, out: Output) -> Result<()> {
    remark_on_moment(api, None, None).await;
    let header = ["SEVERITY", "KIND", "IMAGE", "WHERE", "DETAIL"];
    out.list(api.get("hygiene").await?, "No findings.", header, |finding: Finding| {
        let others = Some(finding.places.len().saturating_sub(1)).filter(|count| *count > 0);
        let places =
            optional(finding.places.first()) + &optional(others.map(|count| format!(" and {count} more")));
        [finding.severity.to_string(), finding.kind.to_string(), finding.image, places, finding.detail]
    })
}
