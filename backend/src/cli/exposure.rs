//! `goliash exposure`.

use anyhow::{Result, bail};
use axum::http::Method;
use clap::Args;
use goliash_server::address::with_query;
use goliash_shared::api::{Exposure, ExposureRow, GapQuery, Unobserved};
use goliash_shared::time::{Span, Timestamp};
use serde::Serialize;
use serde_json::Value;

use super::output::{self, Output, optional, printable, to_the_second};
use crate::client::Client;

const GAPS_SHOWN: usize = 20;

/// Nothing matches, but something was not observed or not scanned.
#[derive(Debug, thiserror::Error)]
#[error("it cannot be ruled out. {0}")]
pub struct NotRuledOut(String);

impl NotRuledOut {
    /// A pipeline can tell it from a match, which is 1, and from wrong flags, which are 2.
    pub const STATUS: u8 = 3;
}

#[derive(Args, Serialize)]
pub struct Flags {
    /// A repository or the end of one, perhaps with a tag or digest
    #[arg(long)]
    image: Option<String>,
    /// A range, such as '<1.11.5 || >=1.12.0, <1.12.1'
    #[arg(long, value_name = "RANGE")]
    version: Option<String>,
    /// An advisory's id, such as CVE-2025-1974: the images in which a scan has found it
    #[arg(long, value_name = "ID")]
    vulnerability: Option<String>,
    /// A time, or how long ago [default: the whole retention]
    #[arg(long, value_name = "TIME")]
    from: Option<String>,
    /// [default: now]
    #[arg(long, value_name = "TIME")]
    to: Option<String>,
    #[arg(long = "env")]
    environment: Option<String>,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    #[serde(skip)]
    csv: bool,
    /// Exit with 1 while anything that matches, or may match, still runs, and with 3 while a target is unobserved or an image unscanned
    #[arg(long)]
    #[serde(skip)]
    fail: bool,
}

pub async fn run(api: &Client, out: Output, flags: Flags) -> Result<()> {
    let route = with_query("exposure", &flags)?;
    let answer: Value = api.get(&route).await?;
    let Exposure { summary, still_runs, ruled_out, rows, unobserved, .. } =
        serde_json::from_value(answer.clone())?;
    if flags.csv {
        output::stream(api.send(Method::GET, &format!("{route}&format=csv"), Value::Null).await?).await?;
    } else {
        let header =
            ["ENV", "TARGET", "SERVICE", "WORKLOAD", "CONTAINER", "IMAGE", "TAG", "FROM", "TO", "MATCH"];
        out.show(answer, |_: Value| output::table("No periods.", &header, rows.into_iter().map(row)))?;
    }
    remark_on(&unobserved);
    if flags.fail && still_runs {
        bail!("{}", printable(&summary));
    }
    if flags.fail && !ruled_out {
        bail!(NotRuledOut(summary));
    }
    eprintln!("{}", printable(&summary));
    Ok(())
}

/// Names the targets that a list of one moment knows nothing of, so that a short list does not pass for good news.
pub async fn remark_on_moment(api: &Client, at: Option<Timestamp>, environment: Option<String>) {
    let to = at.map(|at| at.to_string());
    let query = GapQuery { from: to.clone().or(Some("0s".to_owned())), to, environment };
    // Its refusals are the list's too, which words them for its own flags.
    if let Ok(route) = with_query("gaps", &query)
        && let Ok(gaps) = api.get::<Vec<Unobserved>>(&route).await
    {
        remark_on(&gaps);
    }
}

/// On standard error, the newest of them.
fn remark_on(gaps: &[Unobserved]) {
    let (older, shown) = gaps.split_at(gaps.len().saturating_sub(GAPS_SHOWN));
    for Unobserved { target, from, to, cause, .. } in shown {
        let when = if *to - *from < Span::seconds(1) {
            String::new()
        } else {
            format!(" from {} to {}", to_the_second(*from), to_the_second(*to))
        };
        eprintln!("Not observed: {}{when}, {}.", printable(target), cause.words());
    }
    if !older.is_empty() {
        eprintln!("Earlier gaps: {}.", older.len());
    }
}

fn row(row: ExposureRow) -> Vec<String> {
    vec![
        row.environment.unwrap_or_else(output::preview),
        row.target,
        optional(row.service),
        row.namespace.map_or(row.workload.clone(), |namespace| format!("{namespace}/{}", row.workload)),
        row.container,
        row.image,
        optional(row.tag),
        to_the_second(row.from),
        row.to.map_or_else(|| "still runs".to_owned(), to_the_second),
        row.certainty.to_string(),
    ]
}
