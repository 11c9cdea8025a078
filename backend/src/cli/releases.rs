//! The commands about what is published upstream: `check`, `explain` and `releases`, and a service's policy.

use anyhow::{Result, anyhow, ensure};
use clap::Args;
use clap::builder::BoolishValueParser;
use goliash_server::address::{item, with_query};
use goliash_shared::api::{
    CheckStatus, Checked, Explanation, Releases, RunningVersion, Support, Upstream, UpstreamQuery,
};
use goliash_shared::version::Standing;
use serde_json::{Value, json};

use super::output::{self, Output, optional, to_the_second};
use crate::client::Client;

#[derive(Args)]
pub struct CheckFlags {
    /// [default: every service]
    #[arg(long)]
    service: Option<String>,
}

#[derive(Args)]
pub struct ExplainFlags {
    #[arg(long)]
    service: String,
    /// One of the service's programs
    #[arg(long)]
    component: Option<String>,
    /// Only the tags that hold this text
    #[arg(long, value_name = "TEXT")]
    tag: Option<String>,
}

#[derive(Args)]
pub struct ReleaseFlags {
    #[arg(long)]
    service: String,
    /// One of the service's programs
    #[arg(long)]
    component: Option<String>,
}

#[derive(Args)]
pub struct PolicyFlags {
    /// The repository to compare with; none to compare only across environments; empty for each image's own
    #[arg(long, value_name = "REPOSITORY")]
    upstream: Option<String>,
    /// The least jump that opens upstream drift: patch, minor or major
    #[arg(long, value_name = "JUMP")]
    track: Option<String>,
    /// Higher majors are shown but open no drift; empty for no pin
    #[arg(long, value_name = "N")]
    pin_major: Option<String>,
    /// A regular expression that replaces the rule of the same flavour; empty for none
    #[arg(long, value_name = "RE")]
    tag_filter: Option<String>,
    /// Accept pre-releases; -prerelease=false stops that
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true", value_parser = BoolishValueParser::new())]
    prerelease: Option<bool>,
    /// A product on endoflife.date, or none; empty to look it up
    #[arg(long, value_name = "PRODUCT")]
    eol: Option<String>,
    /// Its Git repository, for commits and release notes; empty for the image's source
    #[arg(long, visible_alias = "git", value_name = "OWNER/REPO|URL")]
    github: Option<String>,
    /// An address with {version} to link each release to; empty for none
    #[arg(long, value_name = "URL")]
    changelog: Option<String>,
}

impl PolicyFlags {
    /// Adds what was given to a `ServiceChange`, where null would clear a field.
    pub fn add_to(self, change: &mut Value) -> Result<()> {
        let pin = |typed: String| match typed.trim().trim_start_matches(['v', 'V']) {
            "" | "none" => Ok(Value::Null),
            number => number
                .parse::<u64>()
                .map(Value::from)
                .map_err(|_| anyhow!("pin-major: {typed:?} is not a whole number")),
        };
        let texts = [
            ("track", self.track),
            ("tag_filter", self.tag_filter),
            ("eol", self.eol),
            ("github", self.github),
            ("changelog", self.changelog),
        ];
        let others = [
            ("pin_major", self.pin_major.map(pin).transpose()?),
            ("prerelease", self.prerelease.map(Value::from)),
        ];
        for (field, value) in
            texts.into_iter().map(|(field, text)| (field, text.map(Value::from))).chain(others)
        {
            if let Some(value) = value {
                change["version_policy"][field] = value;
            }
        }
        change["upstream"] = json!(self.upstream);
        Ok(())
    }
}

pub async fn check(api: &Client, out: Output, flags: CheckFlags) -> Result<()> {
    let answer: Value = api.post("check", json!({"service": flags.service})).await?;
    let checked: Vec<Checked> = serde_json::from_value(answer.clone())?;
    let header = ["REPOSITORY", "SERVICES", "STATUS", "TAGS", "CHECKED BY", "NOTE"];
    out.list(answer, "There is no repository to check.", header, |one: Checked| {
        let waiting = (one.status == CheckStatus::Pending).then(|| "its answer has not come yet".to_owned());
        let note = [waiting, one.error].into_iter().flatten().collect::<Vec<String>>().join("; ");
        let sidecars = (!one.sidecar_of.is_empty()).then(|| "(sidecars)".to_owned());
        [
            one.repository,
            one.services.into_iter().chain(sidecars).collect::<Vec<String>>().join(", "),
            one.status.to_string(),
            one.tags.to_string(),
            one.checked_by.join(", "),
            note,
        ]
    })?;
    let failed: Vec<&str> = checked
        .iter()
        .filter(|one| one.status == CheckStatus::Failed)
        // A sidecar is often injected by someone else, so it must not fail a service's pipeline.
        .filter(|one| !one.services.is_empty() || one.sidecar_of.is_empty())
        .map(|one| one.repository.as_str())
        .collect();
    ensure!(failed.is_empty(), "could not check {}", failed.join(", "));
    Ok(())
}

pub async fn releases(api: &Client, out: Output, flags: ReleaseFlags) -> Result<()> {
    let query = UpstreamQuery { tag: None, component: flags.component };
    out.show(
        api.get(&with_query(&format!("{}/releases", item("services", &flags.service)), &query)?).await?,
        |found: Releases| {
            let rows = found.releases.into_iter().map(|release| {
                vec![
                    release.tag,
                    release.running_in.join(", "),
                    optional(release.published_at.map(to_the_second)),
                    optional(release.url),
                ]
            });
            output::table("No release is known.", &["TAG", "RUNS IN", "PUBLISHED", "NOTES"], rows)?;
            found.notice.iter().for_each(|notice| eprintln!("{}", output::printable(notice)));
            Ok(())
        },
    )
}

pub async fn explain(api: &Client, out: Output, flags: ExplainFlags) -> Result<()> {
    let route = with_query(
        &format!("{}/explain", item("services", &flags.service)),
        &UpstreamQuery { tag: flags.tag, component: flags.component },
    )?;
    out.show(api.get(&route).await?, |Explanation { workloads, upstream, other_components, .. }| {
        let rows = workloads.into_iter().map(|one| {
            vec![
                one.environment,
                one.target,
                optional(one.namespace),
                one.workload,
                optional(one.component),
                optional(one.container),
                one.why,
            ]
        });
        output::table(
            "It runs nowhere.",
            &["ENV", "TARGET", "NAMESPACE", "WORKLOAD", "PROGRAM", "CONTAINER", "MAPPED BY"],
            rows,
        )?;
        [upstream].into_iter().chain(other_components).try_for_each(explain_upstream)
    })
}

fn explain_upstream(upstream: Upstream) -> Result<()> {
    output::line("")?;
    let of = optional(upstream.component.map(|component| format!(" of {component}")));
    let repository = upstream.repository.as_deref().unwrap_or("none");
    output::line(match upstream.checked_at {
        Some(at) => {
            format!("Repository{of}: {repository}, with {} tags at {}.", upstream.tags, to_the_second(at))
        }
        None => format!("Repository{of}: {repository}, not checked yet."),
    })?;
    let problems = [("Registry", upstream.error), ("End of life", upstream.eol_error)];
    for (source, problem) in problems.into_iter().filter_map(|(source, problem)| Some((source, problem?))) {
        output::line(format_args!("{source}: {problem}."))?;
    }
    upstream.versions.into_iter().try_for_each(explain_version)
}

fn explain_version(version: RunningVersion) -> Result<()> {
    let exact = optional(version.exact.map(|exact| format!(" = {exact}")));
    let standing = match (version.standing, version.newest) {
        (_, Some(newest)) => {
            let tracked = if version.opens_drift { "" } else { ", which is less than the policy tracks" };
            format!(
                "{newest} is offered{}{tracked}.",
                optional(version.jump.map(|jump| format!(", a {jump} jump")))
            )
        }
        (Standing::Current, _) => "up to date.".to_owned(),
        _ => format!("unknown. {}", optional(version.why_unknown)),
    };
    output::line("")?;
    output::line(format_args!(
        "{}{exact} in {}: {standing}",
        version.running,
        version.environments.join(", ")
    ))?;
    let cycle = version.cycle.map(|cycle| match (cycle.support, cycle.eol) {
        (Support::Ended, day) => format!(
            "Cycle {} reached its end of life{}.",
            cycle.name,
            optional(day.map(|day| format!(" on {day}")))
        ),
        (_, Some(day)) => format!("Cycle {} is supported until {day}.", cycle.name),
        (_, None) => format!("Cycle {} is supported.", cycle.name),
    });
    let base = version
        .newer_base
        .map(|tag| format!("The newest version is built only on a newer base system: {tag}."));
    let age = version
        .newest_released_at
        .map(|at| format!("The newest accepted release dates from {}.", to_the_second(at)));
    cycle.into_iter().chain(base).chain(age).try_for_each(output::line)?;
    if !version.verdicts.is_empty() {
        let rows = version
            .verdicts
            .into_iter()
            .map(|verdict| vec![verdict.tag, verdict.reason.to_string(), verdict.why]);
        output::table("", &["TAG", "VERDICT", "WHY"], rows)?;
    }
    if version.more_verdicts > 0 {
        output::line(format_args!(
            "And {} more with the same verdicts; -tag finds any of them.",
            version.more_verdicts
        ))?;
    }
    Ok(())
}
