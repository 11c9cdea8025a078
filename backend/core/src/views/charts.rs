//! Helm releases with their charts, now and in the past.

use std::collections::BTreeSet;

use goliash_shared::api::{
    self, ChartInstallation, ChartQuery, ChartRelease, ChartRepository, ChartRun, PublishedChartQuery, State,
};
use goliash_shared::time::Timestamp;

use crate::charts::{self, Installation, Release, Sources, Standing, first_with_application, installations};
use crate::decide::names;
use crate::estate::{Estate, PRESENT, same_name};
use crate::log::charts::PublishedVersion;
use crate::refusal::Refusal;
use crate::state::EstateAt;

const RUNS_SHOWN: usize = 10;

/// No history is shown from before `horizon`.
pub fn list(
    view: &EstateAt<'_>,
    query: &ChartQuery,
    horizon: Timestamp,
) -> Result<Vec<ChartRelease>, Refusal> {
    let service = query
        .service
        .as_ref()
        .map(|name| names::service(view.estate, name).map_err(|refusal| refusal.in_field("service")))
        .transpose()?;
    let is_wanted = |release: &Release<'_>| {
        let mut names = release
            .installations
            .iter()
            .map(|one| one.release)
            .chain(release.chart)
            .chain([release.name.as_str()]);
        let mut workloads = release.installations.iter().flat_map(|one| &one.workloads);
        query.name.as_ref().is_none_or(|wanted| names.any(|name| same_name(name, wanted.trim())))
            && (service.is_none() || workloads.any(|seen| seen.service == service))
    };
    let horizon = (service.is_some() || query.name.is_some()).then_some(horizon);
    let describe = |release: Release<'_>| ChartRelease {
        release: release.title(),
        chart: release.chart.map(str::to_owned),
        services: release.services().into_iter().map(str::to_owned).collect(),
        installations: release.installations.iter().map(|one| installation(view, one, horizon)).collect(),
    };
    Ok(charts::releases(view.estate, view.moment).into_iter().filter(is_wanted).map(describe).collect())
}

pub fn repositories(estate: &Estate) -> Vec<ChartRepository> {
    let named = estate.charts.repositories.iter();
    named
        .map(|(name, repository)| ChartRepository { name: name.clone(), repository: repository.clone() })
        .collect()
}

pub fn versions(
    view: &EstateAt<'_>,
    name: &str,
    query: &PublishedChartQuery,
) -> Result<Vec<api::PublishedChart>, Refusal> {
    let mut own = installations(view.workloads(), &Sources::at(view.estate, PRESENT));
    own.retain(|one| one.chart.is_some_and(|chart| same_name(chart, name.trim())));
    own.sort_by_cached_key(|one| (one.address(), one.version.clone()));
    own.dedup_by_key(|one| one.address());
    let first = own.first().ok_or_else(|| Refusal::no_such("running chart", name))?;
    let known: Vec<_> = own
        .iter()
        .filter_map(|one| Some((one, view.estate.charts.published.get(&one.address()?)?)))
        .collect();
    if known.is_empty() {
        return Err(Refusal::conflict(Standing::of(view, first).doubt.unwrap_or_default()));
    }
    let mut versions = Vec::new();
    for (one, chart) in known {
        let found: Vec<&PublishedVersion> = match query.app_version.as_deref().map(str::trim) {
            None => chart.ordered().iter().rev().filter_map(|version| chart.details(version)).collect(),
            Some(wanted) => {
                let ahead = chart
                    .ordered()
                    .iter()
                    .filter(|version| !version.is_prerelease() && Some(*version) >= one.version.as_ref());
                let unread = |unread: &PublishedVersion| {
                    Refusal::conflict(format!(
                        "the application version of chart {} has not been read",
                        unread.version
                    ))
                };
                Vec::from_iter(first_with_application(chart, ahead, wanted).map_err(unread)?)
            }
        };
        versions.extend(found.into_iter().map(|found| api::PublishedChart {
            repository: one.repository.unwrap_or_default().to_owned(),
            version: found.version.clone(),
            app_version: found.app_version.clone(),
            released_at: found.created_at,
            deprecated: found.is_deprecated,
        }));
    }
    Ok(versions)
}

fn installation(
    view: &EstateAt<'_>,
    one: &Installation<'_>,
    horizon: Option<Timestamp>,
) -> ChartInstallation {
    let (mut standing, stale) = (Standing::of(view, one), one.is_stale(view));
    let app_version = one.version.as_ref().and_then(|version| standing.details(version)?.app_version.clone());
    let (mut state, mut state_reason) = standing.state(stale);
    if !view.is_present() {
        (standing, state, state_reason) =
            (Standing::default(), State::Unknown, "The past is not compared with repositories.".to_owned());
    }
    ChartInstallation {
        environment: one.environment().to_owned(),
        target: one.workloads[0].target.name.clone(),
        namespace: one.namespace.to_owned(),
        release: one.release.to_owned(),
        workloads: BTreeSet::from_iter(one.workloads.iter().map(|seen| seen.name().to_owned()))
            .into_iter()
            .collect(),
        version: one.version.as_ref().map(|version| version.text.clone()),
        app_version,
        repository: one.repository.map(str::to_owned),
        repository_set_by_hand: one.is_named_by_hand,
        source: one.describe_source(view),
        stale,
        state,
        state_reason,
        latest: standing.latest().map(|version| version.text.clone()),
        latest_released_at: standing.released_at(standing.latest()),
        safe: standing.safe.map(|version| version.text.clone()),
        deprecated: standing.is_deprecated,
        history: horizon.map(|horizon| history(view, one, horizon)).unwrap_or_default(),
    }
}

/// Judges the installation's workloads again at each moment when their labels or their source changed.
fn history(view: &EstateAt<'_>, now: &Installation<'_>, horizon: Timestamp) -> Vec<ChartRun> {
    let (estate, mut moments) = (view.estate, BTreeSet::new());
    for seen in &now.workloads {
        let mut profile = None;
        moments.extend(
            seen.workload
                .revisions
                .iter()
                .filter(|one| std::mem::replace(&mut profile, one.profile) != one.profile)
                .map(|one| one.at),
        );
    }
    let source = now.source.map(|source| &estate.charts.sources[&source.target][&source.source.id]);
    moments.extend(source.into_iter().flat_map(|history| &history.0).map(|(since, _)| *since));
    let mut runs: Vec<ChartRun> = Vec::new();
    for &moment in moments.range(..=view.moment).rev() {
        let sources = Sources::among(estate, moment, |id| now.source.is_some_and(|own| own.source.id == id));
        let then = installations(
            now.workloads.iter().filter_map(|seen| estate.workload_at(seen.id, moment)),
            &sources,
        );
        let version = then.into_iter().filter(|one| one.chart == now.chart).find_map(|one| one.version);
        let (since, is_full) = (moment.max(horizon), runs.len() == RUNS_SHOWN);
        match (version, runs.last_mut()) {
            (Some(version), Some(last)) if last.version == version.text => last.since = since,
            (Some(_), _) if is_full => break,
            (version, _) => runs.extend(version.map(|version| ChartRun { version: version.text, since })),
        }
        if moment <= horizon {
            break;
        }
    }
    runs
}
