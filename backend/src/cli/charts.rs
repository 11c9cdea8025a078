//! `goliash chart`.

use anyhow::Result;
use axum::http::Method;
use clap::Subcommand;
use goliash_server::address::{item, with_query};
use goliash_shared::api::{
    ChartInstallation, ChartQuery, ChartRelease, ChartRepository, PublishedChart, PublishedChartQuery, State,
};
use goliash_shared::time::Timestamp;
use serde_json::json;

use super::configuration::Name;
use super::output::{self, Output, optional, to_the_second};
use super::reports::moment;
use crate::client::Client;

#[derive(Subcommand)]
pub enum ChartCommand {
    /// List each Helm release's chart version in each environment
    List {
        /// A past moment, such as 2026-09-12T14:00 (UTC), or how long ago, such as 2h
        #[arg(long, value_name = "TIME", value_parser = moment)]
        at: Option<Timestamp>,
        /// A chart or a release
        #[arg(long)]
        name: Option<String>,
        #[arg(long)]
        service: Option<String>,
    },
    /// List what a running chart's repository offers
    Versions {
        #[arg(long)]
        name: String,
        /// Only the first release that brings this version of the application, or a later one
        #[arg(long, value_name = "VERSION")]
        app_version: Option<String>,
    },
    /// Name a chart's repository, for the releases whose Argo CD or Flux object names none
    Set {
        #[arg(long)]
        name: String,
        /// Such as https://charts.example.com or oci://registry.example.com/charts
        #[arg(long, value_name = "URL")]
        repository: String,
    },
    /// List the repositories that were named by hand
    Repositories,
    /// Forget the repository that was named for a chart
    Delete(Name),
}

impl ChartCommand {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        match self {
            Self::List { at, name, service } => out.show(
                api.get(&with_query("charts", &ChartQuery { at, name, service })?).await?,
                |releases: Vec<ChartRelease>| {
                    let header =
                        ["RELEASE", "CHART", "ENV", "TARGET", "VERSION", "SAFE", "LATEST", "SOURCE", "NOTE"];
                    let rows = releases.iter().flat_map(|release| {
                        release.installations.iter().map(move |one| row(release, one, at.is_none()))
                    });
                    output::table("No workload carries a chart's label.", &header, rows)
                },
            ),
            Self::Versions { name, app_version } => {
                let route = with_query(
                    &format!("{}/versions", item("charts", &name)),
                    &PublishedChartQuery { app_version },
                )?;
                let header = ["VERSION", "APP VERSION", "RELEASED", "REPOSITORY", "NOTE"];
                out.list(
                    api.get(&route).await?,
                    "No such version is published.",
                    header,
                    |one: PublishedChart| {
                        let (released, note) =
                            (one.released_at.map(to_the_second), one.deprecated.then_some("deprecated"));
                        [
                            one.version,
                            optional(one.app_version),
                            optional(released),
                            one.repository,
                            optional(note),
                        ]
                    },
                )
            }
            Self::Set { name, repository } => {
                let answer = api
                    .call(Method::PUT, &item("chart-repositories", &name), json!({"repository": repository}))
                    .await?;
                out.done(answer, |one: ChartRepository| {
                    format!("The chart {} comes from {}.", one.name, one.repository)
                })
            }
            Self::Repositories => {
                let row = |one: ChartRepository| [one.name, one.repository];
                out.list(
                    api.get("chart-repositories").await?,
                    "No repository was named by hand.",
                    ["CHART", "REPOSITORY"],
                    row,
                )
            }
            Self::Delete(Name { name }) => {
                api.delete(&item("chart-repositories", &name)).await?;
                output::line(format_args!("Forgot the repository of the chart {name}."))
            }
        }
    }
}

fn row(release: &ChartRelease, one: &ChartInstallation, is_present: bool) -> Vec<String> {
    let sync = one.source.sync.filter(|_| is_present).map(|sync| format!(" ({sync})"));
    let note =
        (is_present && matches!(one.state, State::Attention | State::Unknown)).then_some(&one.state_reason);
    vec![
        release.release.clone(),
        optional(release.chart.as_ref()),
        one.environment.clone(),
        one.target.clone(),
        optional(one.version.as_ref()),
        optional(one.safe.as_ref()),
        optional(one.latest.as_ref()),
        format!("{} {}{}", one.source.tool, optional(one.source.name.as_ref()), optional(sync)),
        optional(note),
    ]
}
