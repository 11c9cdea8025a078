//! `goliash promotions`, `delivery` and `verify`.

use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use goliash_host::process::now;
use goliash_server::address::with_query;
use goliash_shared::api::{
    Delivery, Problem, Promotion, ServiceDelivery, Verification, line_title, rough_duration,
};
use goliash_shared::matrix::STALE_BADGE;
use goliash_shared::time::Span;
use serde::Serialize;
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::exposure::remark_on_moment;
use super::output::{self, Output, optional, printable};
use crate::client::Client;

const POLL_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Args, Serialize)]
pub struct VerifyFlags {
    #[arg(long)]
    service: String,
    #[arg(long = "env")]
    environment: String,
    /// A tag, or a digest
    #[arg(long)]
    version: String,
    /// Only this application's workloads
    #[arg(long)]
    app: Option<String>,
    /// Only this one of the service's programs [default: those that can have the version]
    #[arg(long)]
    component: Option<String>,
    /// How long to wait for it, such as 10m [default: look once]
    #[arg(long)]
    #[serde(skip)]
    wait: Option<Span>,
}

pub async fn promotions(api: &Client, out: Output) -> Result<()> {
    remark_on_moment(api, None, None).await;
    let header = ["SERVICE", "APP", "VERSION", "FROM", "TO", "RUNNING THERE", "WAITING"];
    out.list(api.get("promotions").await?, "No version waits for promotion.", header, |one: Promotion| {
        let waiting = rough_duration((now() - one.since).as_seconds())
            + &optional(one.stale.then(|| format!(" [{STALE_BADGE}]")));
        [
            line_title(&one.service, one.component.as_deref(), None),
            optional(one.app),
            one.version,
            one.from,
            one.to,
            one.running,
            waiting,
        ]
    })
}

pub async fn figures(api: &Client, out: Output) -> Result<()> {
    out.show(api.get("delivery").await?, |Delivery { environments, weeks, stability, services }| {
        let environments = || environments.iter().map(String::as_str);
        let header: Vec<&str> = ["DEPLOYS IN THE WEEK OF"].into_iter().chain(environments()).collect();
        let rows = weeks.iter().map(|week| {
            let day = week.start.to_string().chars().take_while(|c| *c != 'T').collect();
            [day].into_iter().chain(week.deploys.iter().map(u32::to_string)).collect()
        });
        output::table("", &header, rows)?;
        output::line("")?;
        let rows = environments()
            .zip(stability)
            .map(|(name, one)| vec![name.to_owned(), one.failure_rate(), optional(one.time_to_recover())]);
        output::table("", &["IN 30 DAYS", "CHANGE FAILURE RATE", "MEDIAN TIME TO RECOVER"], rows)?;
        output::line("")?;
        let header: Vec<&str> = ["DEPLOYS IN 30 DAYS", "APP"]
            .into_iter()
            .chain(environments())
            .chain(["MEDIAN LEAD TIME", "FAILED CHANGES"])
            .collect();
        let row = |ServiceDelivery { service, component, app, deploys, lead_times, stability, .. }| {
            let failed = environments().zip(stability).filter_map(|(name, one)| {
                one.filter(|one| one.failed > 0).map(|one| format!("{name} {}", one.failure_rate()))
            });
            let leads = lead_times
                .iter()
                .map(|lead| format!("{} to {} {}", lead.from, lead.to, rough_duration(lead.median_seconds)));
            let leads = leads.collect::<Vec<String>>().join(", ");
            [line_title(&service, component.as_deref(), None), optional(app)]
                .into_iter()
                .chain(deploys.into_iter().map(optional))
                .chain([leads, failed.collect::<Vec<String>>().join(", ")])
                .collect()
        };
        output::table("No services.", &header, services.into_iter().map(row))
    })
}

pub async fn verify(api: &Client, out: Output, flags: VerifyFlags) -> Result<()> {
    let (route, started) = (with_query("verify", &flags)?, Instant::now());
    let timeout = Duration::from_secs(flags.wait.map_or(0, |wait| wait.as_seconds().unsigned_abs()));
    let mut last = String::new();
    loop {
        let obstacle = match api.get::<Value>(&route).await {
            Ok(answer) => match serde_json::from_value(answer.clone())? {
                Verification { verified: true, detail } => return out.done(answer, |_: Value| detail),
                Verification { detail, .. } => detail,
            },
            // A mistake will not mend itself, but a server that restarts comes back.
            Err(error) if error.downcast_ref::<Problem>().is_some_and(|problem| problem.status < 429) => {
                return Err(error);
            }
            Err(error) => format!("{error:#}"),
        };
        if started.elapsed() >= timeout {
            bail!("{} is not verified: {obstacle}", flags.version);
        }
        if obstacle != last {
            eprintln!("Waiting: {}", printable(&obstacle));
            last = obstacle;
        }
        sleep(POLL_INTERVAL).await;
    }
}
