//! `goliash diff`.

use anyhow::Result;
use clap::Args;
use goliash_server::address::with_query;
use goliash_shared::api::{Diff, JobRun, line_title};
use goliash_shared::matrix::STALE_BADGE;
use goliash_shared::matrix::diff::{change_title, markdown, versions_text};
use serde::Serialize;

use super::output::{self, Output, optional, printable, to_the_second};
use super::reports::{EVENT_HEADER, event_row};
use crate::client::Client;

#[derive(Args, Serialize)]
pub struct Flags {
    /// A time, or how long ago, such as 2h
    #[arg(long, required_unless_present = "from_env")]
    from: Option<String>,
    /// [default: now]
    #[arg(long, requires = "from")]
    to: Option<String>,
    /// Only this environment
    #[arg(long = "env", requires = "from")]
    environment: Option<String>,
    /// Compare two environments as they are now
    #[arg(long, requires = "to_env", conflicts_with = "from")]
    from_env: Option<String>,
    #[arg(long, requires = "from_env")]
    to_env: Option<String>,
    /// Print a Markdown table
    #[arg(long, conflicts_with = "json")]
    #[serde(skip)]
    markdown: bool,
}

pub async fn run(api: &Client, out: Output, flags: Flags) -> Result<()> {
    out.show(api.get(&with_query("diff", &flags)?).await?, |diff: Diff| {
        if flags.markdown {
            return markdown(&diff).lines().try_for_each(output::line);
        }
        let rows = diff.differences.iter().map(|one| {
            let change = change_title(one, [&diff.from, &diff.to])
                + &optional(one.stale.then(|| format!(" [{STALE_BADGE}]")));
            let (app, environment) = (optional(one.app.as_ref()), optional(one.environment.as_ref()));
            vec![
                line_title(&one.service, one.component.as_deref(), None),
                app,
                environment,
                versions_text(&one.from, one.change),
                versions_text(&one.to, one.change),
                change,
            ]
        });
        let has_changed = diff.period.as_ref().is_some_and(|period| period.change_count > 0);
        output::table(
            if has_changed { "Both ends are the same." } else { "No differences." },
            &["SERVICE", "APP", "ENV", "FROM", "TO", "CHANGE"],
            rows,
        )?;
        if diff.same_but_stale > 0 {
            eprintln!("Cells that look the same but rest on stale data: {}.", diff.same_but_stale);
        }
        diff.doubt().iter().for_each(|doubt| eprintln!("{}", printable(doubt)));
        for one in &diff.warnings {
            eprintln!("Warning about {}: {}", printable(&one.service), printable(&one.detail));
        }
        let period = diff.period.unwrap_or_default();
        for late in period.late_targets {
            eprintln!("{} was not reporting until {}.", printable(&late.name), to_the_second(late.since));
        }
        if period.change_count > 0 {
            output::line("")?;
            output::line(format_args!("Changes in between: {}", period.change_count))?;
            output::table(
                "",
                &EVENT_HEADER,
                period.changes.into_iter().map(|event| event_row(event).to_vec()),
            )?;
        }
        if period.job_count > 0 {
            output::line("")?;
            output::line(format_args!("One-off jobs: {}", period.job_count))?;
            let row = |job: JobRun| {
                vec![
                    to_the_second(job.from),
                    optional(job.to.map(to_the_second)),
                    job.name,
                    job.environment,
                    job.target,
                    job.image,
                ]
            };
            output::table(
                "",
                &["FROM", "TO", "JOB", "ENV", "TARGET", "IMAGE"],
                period.jobs.into_iter().map(row),
            )?;
        }
        Ok(())
    })
}
