//! `goliash commits`, `where` and `warnings`.

use anyhow::{Result, bail};
use clap::Args;
use goliash_server::address::with_query;
use goliash_shared::api::{
    Commit, CommitPlace, Commits, CommitsStatus, VersionWarning, Whereabouts, line_title,
};
use goliash_shared::git::short_hash;
use goliash_shared::matrix::STALE_BADGE;
use serde::Serialize;
use serde_json::Value;

use super::output::{self, Output, optional, printable, to_the_second};
use crate::client::Client;

#[derive(Args, Serialize)]
pub struct CommitsFlags {
    #[arg(long)]
    service: String,
    /// A tag, or a digest
    #[arg(long, requires = "to", required_unless_present = "from_env")]
    from: Option<String>,
    #[arg(long, requires = "from")]
    to: Option<String>,
    /// The version that runs there now
    #[arg(long, requires = "to_env", conflicts_with = "from")]
    from_env: Option<String>,
    #[arg(long, requires = "from_env")]
    to_env: Option<String>,
    /// Which of the service's programs, when the versions do not tell
    #[arg(long)]
    component: Option<String>,
    /// Which application's, when the service has a line for each
    #[arg(long)]
    app: Option<String>,
}

#[derive(Args, Serialize)]
pub struct WhereFlags {
    /// At least seven digits of its hash, or its web address
    #[arg(long, value_name = "SHA")]
    commit: String,
    /// Search only this service's repositories
    #[arg(long)]
    service: Option<String>,
}

#[derive(Args, Serialize)]
pub struct WarningFlags {
    #[arg(long)]
    service: Option<String>,
    #[arg(long = "env")]
    environment: Option<String>,
}

/// Fails when the commits are unknown, so that a script does not take that for none.
pub async fn between(api: &Client, out: Output, flags: CommitsFlags) -> Result<()> {
    let answer: Value = api.get(&with_query("commits", &flags)?).await?;
    let found: Commits = serde_json::from_value(answer.clone())?;
    let is_known = !matches!(found.status, CommitsStatus::Pending | CommitsStatus::Unknown);
    out.show(answer, |_: Value| {
        let row = |commit: &Commit| {
            let side = if commit.removed { &found.from } else { &found.to };
            vec![
                short_hash(&commit.sha).to_owned(),
                side.environment.as_ref().unwrap_or(&side.version).clone(),
                optional(commit.committed_at.map(to_the_second)),
                optional(commit.author.as_ref()),
                optional(
                    commit.pull_request.as_ref().map(|pull_request| format!("#{}", pull_request.number)),
                ),
                commit.title.clone(),
            ]
        };
        if !found.commits.is_empty() {
            let header = ["COMMIT", "ONLY IN", "DATE", "AUTHOR", "PULL REQUEST", "TITLE"];
            output::table("", &header, found.commits.iter().map(row))?;
        }
        let source = optional(found.repository.as_ref().map(|name| format!(" From {name}.")));
        let summary = is_known.then(|| format!("{}{source}", found.summary));
        let warnings = found.warnings.iter().map(|warning| format!("Warning: {}", warning.detail));
        summary
            .into_iter()
            .chain(found.notes.clone())
            .chain(warnings)
            .for_each(|remark| eprintln!("{}", printable(&remark)));
        Ok(())
    })?;
    if !is_known {
        bail!(found.summary);
    }
    Ok(())
}

/// Fails when no repository is known to have the commit.
pub async fn whereabouts(api: &Client, out: Output, flags: WhereFlags) -> Result<()> {
    let answer: Value = api.get(&with_query("where", &flags)?).await?;
    let found: Whereabouts = serde_json::from_value(answer.clone())?;
    out.show(answer, |Whereabouts { commit, summary, places, unsearched }| {
        let Some(commit) = commit else {
            for one in unsearched {
                let service = line_title(&one.service, one.component.as_deref(), None);
                eprintln!("{}", printable(&format!("Not searched: {service}. {}", one.reason)));
            }
            return Ok(());
        };
        let row = |place: CommitPlace| {
            let word = place.contains.map_or("unknown", |contains| if contains { "yes" } else { "no" });
            vec![
                line_title(&place.service, place.component.as_deref(), place.app.as_deref()),
                place.environment,
                place.version,
                word.to_owned() + &optional(place.stale.then(|| format!(" [{STALE_BADGE}]"))),
                optional(place.detail),
            ]
        };
        output::table(
            "",
            &["SERVICE", "ENV", "VERSION", "CONTAINS IT", "DETAIL"],
            places.into_iter().map(row),
        )?;
        eprintln!("{}\n{}", printable(&commit.title), printable(&summary));
        Ok(())
    })?;
    if found.commit.is_none() {
        bail!(found.summary);
    }
    Ok(())
}

pub async fn warnings(api: &Client, out: Output, flags: WarningFlags) -> Result<()> {
    let (answer, header) =
        (api.get(&with_query("warnings", &flags)?).await?, ["SERVICE", "ENV", "WHEN", "WARNING"]);
    out.list(
        answer,
        "No version is known to have skipped an environment, or to have been rolled back.",
        header,
        |one: VersionWarning| {
            [
                line_title(&one.service, one.component.as_deref(), one.app.as_deref()),
                one.environment,
                to_the_second(one.at),
                one.detail,
            ]
        },
    )
}
