//! Targets' platform versions, with their ends of life. "Supported" needs a fresh version and a fresh calendar.

use goliash_shared::api::{PlatformPeriod, PlatformVersion, Support, TargetPlatform};
use goliash_shared::platform::{Product, Release};
use goliash_shared::settings::Platform;
use goliash_shared::time::Timestamp;
use uuid::Uuid;

use crate::drift::day;
use crate::drift::platform::{Lifecycle, has_other_calendar, may_last_longer};
use crate::estate::{PlatformAt, Target};
use crate::state::{Check, EstateAt};

/// In promotion order.
pub fn list(view: &EstateAt<'_>) -> Vec<TargetPlatform> {
    let config = &view.estate.config;
    let existed = |target: &Target| {
        target.deleted_at.is_none_or(|end| view.moment < end)
            && (view.is_present() || target.began_at.is_some_and(|start| start <= view.moment))
    };
    let mut rows: Vec<(i32, TargetPlatform)> = Vec::new();
    for (id, target) in view.estate.targets.iter().filter(|(_, target)| existed(target)) {
        let epoch = config.epoch_at(view.moment).max(target.first_epoch.unwrap_or_default());
        if let Some((environment, platform_version)) = target.environment.at(epoch).zip(of_target(view, *id))
        {
            let (position, environment) =
                (config.environments[environment].position, config.environment_name(*environment).to_owned());
            rows.push((
                position,
                TargetPlatform { target: target.name.clone(), environment, platform_version },
            ));
        }
    }
    rows.sort_by(|one, other| (one.0, &one.1.target).cmp(&(other.0, &other.1.target)));
    rows.into_iter().map(|(_, row)| row).collect()
}

/// None for a platform that has no version, such as ECS.
pub fn of_target(view: &EstateAt<'_>, id: Uuid) -> Option<PlatformVersion> {
    let target = &view.estate.targets[&id];
    let report = view.latest.reports.get(&id).filter(|_| view.is_present()).map(|report| &report.platform);
    let reason = report.and_then(|report| report.reason.as_deref());
    let why_missing = match (reason, report) {
        (Some(reason), _) => sentence(reason),
        (None, Some(_)) => "Its collector reports no version. Upgrade the agent.".to_owned(),
        (None, None) if view.is_present() => "It has not reported yet.".to_owned(),
        (None, None) => "No version was reported then.".to_owned(),
    };
    let Some(period) = target.platforms.at(view.moment) else {
        let has_version = matches!(
            target.platform,
            Platform::Kubernetes | Platform::Docker | Platform::Swarm | Platform::Nomad
        );
        return has_version.then(|| PlatformVersion { detail: why_missing, ..PlatformVersion::default() });
    };
    let unlogged = report.and_then(|report| report.unlogged.as_ref()).map(|(_, seen)| seen.as_ref());
    let is_lost = period.until.is_some_and(|until| until <= view.moment)
        || unlogged
            .is_some_and(|seen| seen.is_none_or(|seen| period.installed.is_certain && !seen.is_certain));
    let staleness = match is_lost {
        true => Some(format!("This is the last known version. {why_missing}")),
        false => view
            .target_is_stale(id)
            .then(|| "This is the last known version, since the target is stale.".to_owned()),
    };
    let mut version = describe(view, period, view.moment.min(view.now), reason.filter(|_| !is_lost));
    if let Some(staleness) = staleness {
        version.support.take_if(|support| *support == Support::Supported);
        (version.stale, version.detail) = (true, format!("{staleness} {}", version.detail));
    } else if let Some(seen) = unlogged.flatten() {
        version.detail += &format!(" It also answers as {}, which counts once it has lasted.", seen.version);
    }
    Some(version)
}

/// Those that lasted until after `horizon`, newest first.
pub fn periods(view: &EstateAt<'_>, id: Uuid, horizon: Timestamp) -> Vec<PlatformPeriod> {
    let kept = view.estate.targets[&id]
        .platforms
        .periods()
        .take_while(|period| period.until.is_none_or(|until| until > horizon));
    let row = |period: PlatformAt<'_>| {
        let platform_version = match period.until {
            Some(until) => describe(view, period, until, None),
            None => of_target(view, id)?,
        };
        Some(PlatformPeriod { until: period.until, platform_version })
    };
    kept.filter_map(row).collect()
}

/// `reason` is the collector's for its doubt.
fn describe(
    view: &EstateAt<'_>,
    period: PlatformAt<'_>,
    at: Timestamp,
    reason: Option<&str>,
) -> PlatformVersion {
    let installed = period.installed;
    let (product, release) = (installed.product.parse::<Product>().ok(), Release::parse(&installed.version));
    let unknown = |detail: String| PlatformVersion {
        product: Some(installed.product.clone()),
        version: Some(installed.version.clone()),
        title: Some(format!(
            "{} {}",
            product.map_or(installed.product.as_str(), |product| product.title()),
            release.as_ref().map_or(installed.version.as_str(), |release| release.name)
        )),
        since: Some(period.since),
        detail,
        ..PlatformVersion::default()
    };
    let Some((product, release)) = product.zip(release.as_ref()) else {
        return unknown(format!("Goliash has no calendar for {}.", installed.product));
    };
    let lifecycle = Lifecycle::of(view.estate, product, release, at);
    let doubt = match installed.is_certain {
        false => {
            Some(sentence(reason.unwrap_or("the collector could not confirm the product or the version")))
        }
        true => has_other_calendar(installed, release)
            .then(|| "This is a vendor's build, whose calendar Goliash lacks.".to_owned()),
    };
    let lifecycle = match (lifecycle, doubt) {
        (Some(lifecycle), Some(doubt)) => {
            return unknown(format!("{doubt} These dates may not apply: {}", lifecycle.sentence()));
        }
        (None, Some(doubt)) => return unknown(doubt),
        (None, None) if view.estate.upstreams.cycles.contains_key(product.as_str()) => {
            return unknown(format!("The calendar of {} does not list {}.", product.title(), release.name));
        }
        (None, None) => {
            return unknown(format!(
                "The calendar of {} is not known: {}.",
                product.title(),
                calendar_problem(view, product)
            ));
        }
        (Some(lifecycle), None) => lifecycle,
    };
    let (mut support, mut detail) = (Some(lifecycle.support), lifecycle.sentence());
    if lifecycle.support != Support::Supported && may_last_longer(product, release) {
        detail += " The maker of this build may patch it for longer.";
    }
    if lifecycle.support == Support::Supported && !is_calendar_current(view, product, at) {
        support = None;
        detail += &format!(" That calendar is out of date: {}.", calendar_problem(view, product));
    }
    PlatformVersion {
        support,
        eol: lifecycle.cycle.ends.map(day),
        extended_eol: lifecycle.extended_until.map(day),
        extended_only: lifecycle.is_extended_only,
        cycle: Some(lifecycle.cycle.name),
        ..unknown(detail)
    }
}

/// Whether the product's calendar is recent enough to speak for the moment `at`.
pub(super) fn is_calendar_current(view: &EstateAt<'_>, product: Product, at: Timestamp) -> bool {
    let check = view.latest.checks.get(&Check::of_product(product.as_str()));
    check.and_then(|check| check.fresh_until(view.now)).is_some_and(|until| at <= until)
}

pub(super) fn calendar_problem(view: &EstateAt<'_>, product: Product) -> String {
    let check = view.latest.check(&Check::of_product(product.as_str()));
    match check.error {
        _ if check.last.is_some_and(|last| last.is_forbidden) => {
            "GOLIASH_OFFLINE forbids endoflife.date; set GOLIASH_EOL_URL".to_owned()
        }
        Some(error) => error,
        None => "endoflife.date has not been asked lately".to_owned(),
    }
}

fn sentence(reason: &str) -> String {
    let mut letters = reason.trim_end_matches('.').chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}
