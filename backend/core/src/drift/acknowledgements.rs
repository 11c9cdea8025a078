//! Whether an acknowledgement covers a release or a drift.

use std::cmp::Ordering;

use goliash_shared::api::{Acknowledgement, AcknowledgementKind, DriftKind};
use goliash_shared::application::names_application;
use goliash_shared::time::Timestamp;
use goliash_shared::version;

use crate::estate::same_name;

/// A release or a drift of a line.
pub struct Notice<'a> {
    /// None for a new release.
    pub kind: Option<DriftKind>,
    pub app: Option<&'a str>,
    pub environment: Option<&'a str>,
    /// Its program's names, and whether other programs run beside it.
    pub program: &'a [String],
    pub has_siblings: bool,
    pub running: Option<&'a str>,
    /// The version to move to, or else the one that runs.
    pub version: &'a str,
    pub since: Timestamp,
}

/// `acknowledgement` is one of the line's service.
pub fn covers(acknowledgement: &Acknowledgement, notice: &Notice<'_>) -> bool {
    let Acknowledgement { kind, component, app, environment, until_version, created_at, .. } =
        acknowledgement;
    let is_its_kind = match kind {
        AcknowledgementKind::Release => notice.kind.is_none_or(|own| own == DriftKind::Upstream),
        AcknowledgementKind::Vulnerability => false,
        // Whoever puts an upgrade off still wants to hear of a later outage.
        AcknowledgementKind::Drift => {
            notice.kind.is_some_and(|own| own != DriftKind::Rollout || notice.since <= *created_at)
        }
    };
    let is_in_app = |wanted: &str| {
        notice.app.is_some_and(|own| names_application(wanted, own, notice.environment.unwrap_or_default()))
    };
    let is_within = |limit: &str| {
        // One program's version is no limit for another's.
        let is_meant = component.is_some()
            || !notice.has_siblings
            || notice.running.into_iter().chain([notice.version]).any(|own| has_same_major(limit, own));
        // Whoever puts a release off has not seen an end of life that comes later.
        let was_known = notice.kind != Some(DriftKind::Eol) || notice.since <= *created_at;
        is_meant && was_known && reaches(limit, notice.version)
    };
    is_its_kind
        && component.as_ref().is_none_or(|wanted| notice.program.iter().any(|own| same_name(own, wanted)))
        && environment
            .as_ref()
            .is_none_or(|wanted| notice.environment.is_some_and(|own| same_name(own, wanted)))
        && app.as_deref().is_none_or(is_in_app)
        && until_version.as_deref().is_none_or(is_within)
}

pub fn has_same_major(one: &str, other: &str) -> bool {
    version::major(one) == version::major(other)
}

/// Whether `version` is at most `limit`. A short limit takes in all that it stands for: `17` reaches `17.4`.
pub fn reaches(limit: &str, version: &str) -> bool {
    match version::compare(version, limit) {
        Some(order) => order != Ordering::Greater,
        None => {
            let numbers = version::numbers(version).zip(version::numbers(limit));
            limit == version
                || numbers.is_some_and(|(own, limit)| own.len() > limit.len() && own.starts_with(&limit))
        }
    }
}
