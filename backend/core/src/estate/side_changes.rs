//! What a revision changed besides its workload's primary version: other containers, the template, and versions that
//! came and went.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::version;

use super::{Estate, HistoryKind, ImageId, Name, PRESENT, Run, Version, WorkloadAt, WorkloadId};

impl Estate {
    /// Compares a workload's last two revisions, but for a short absence from which it `has_returned`.
    pub(super) fn side_changes(
        &self,
        id: WorkloadId,
        has_new_template: bool,
        has_returned: bool,
    ) -> Vec<HistoryKind> {
        let mut revisions = self.workload(id).revisions.back_from(PRESENT);
        let (Some(last), Some(previous)) = (revisions.next(), revisions.nth(has_returned.into())) else {
            return Vec::new();
        };
        let images = |runs: &'_ [Run]| runs.iter().map(|run| (run.container, run.image)).collect::<Vec<_>>();
        let is_rollout = |runs: &[Run]| runs.windows(2).any(|pair| pair[0].container == pair[1].container);
        if !has_new_template && !is_rollout(last.runs) && images(last.runs) == images(previous.runs) {
            return Vec::new();
        }
        let seen = self
            .reported_workload_at(id, PRESENT)
            .filter(|seen| seen.is_followed() && previous.profile.is_some());
        let Some(after) = seen else { return Vec::new() };
        let before = WorkloadAt { revision: previous, ..after };

        let mut changes = abandoned(&before, &after);
        // By text, so that the entries' ids do not depend on the catalog's numbers.
        let named = |run: &Run| (self.catalog.text(run.container), run.container);
        let containers: BTreeMap<&str, Name> = previous.runs.iter().chain(last.runs).map(named).collect();
        // The main container's new version has an event of its own, and its new repository has none.
        let has_moved = before
            .primary_image()
            .zip(after.primary_image())
            .is_some_and(|(from, to)| from.repository != to.repository && from.version() == to.version());
        let others = containers.into_values().filter(|name| Some(*name) != after.main || has_moved);
        changes.extend(others.filter_map(|container| container_change(&before, &after, container)));
        let (old, new) = (versions(&before), versions(&after));
        let is_settled = new.iter().map(|(name, ..)| name).collect::<BTreeSet<_>>().len() == new.len();
        if has_new_template && old == new && is_settled {
            changes.push(HistoryKind::ConfigChanged { workload: id });
        }
        changes
    }
}

fn versions<'a>(seen: &WorkloadAt<'a>) -> BTreeSet<(Name, &'a str, Version<'a>)> {
    let version = |run: &Run| (run.container, seen.image(run).repository, seen.image(run).version());
    seen.revision.runs.iter().map(version).collect()
}

/// The main container's versions that have gone without ever having been the primary one.
fn abandoned(before: &WorkloadAt<'_>, after: &WorkloadAt<'_>) -> Vec<HistoryKind> {
    let Some((kept, _)) = after.primary() else { return Vec::new() };
    let version = |run: &Run| before.image(run).version();
    let was_primary = |run: &Run| {
        let earlier = before.workload.revisions.iter().skip(run.first_revision as usize).rev().skip(1);
        earlier.map(|revision| WorkloadAt { revision, ..*before }).any(|seen| {
            seen.has_started() && seen.primary().is_some_and(|(primary, _)| version(primary) == version(run))
        })
    };
    let mut gone: Vec<&Run> =
        before.main_runs().filter(|run| after.main_runs().all(|own| version(own) != version(run))).collect();
    gone.sort_by_key(|run| (version(run), run.first_revision));
    gone.dedup_by_key(|run| version(run));
    // What was there at first sight may have been the primary before.
    gone.retain(|run| run.first_revision > 0 && !was_primary(run));
    gone.into_iter()
        .map(|run| HistoryKind::RolloutAbandoned { workload: after.id, kept: kept.image, to: run.image })
        .collect()
}

fn container_change(before: &WorkloadAt<'_>, after: &WorkloadAt<'_>, container: Name) -> Option<HistoryKind> {
    let [from, to]: [Option<ImageId>; 2] =
        [before, after].map(|seen| Some(seen.with_main(container).primary()?.0.image));
    let has_changed = match [from, to].map(|image| image.map(|id| after.estate.catalog.image(id))) {
        [Some(from), Some(to)] => {
            let has_moved = to.tag.is_some_and(version::is_floating)
                && from.digest.zip(to.digest).is_some_and(|(old, new)| old != new);
            (from.repository, from.version()) != (to.repository, to.version()) || has_moved
        }
        [None, None] => false,
        // An injected container is in no template, so it comes and goes with the replicas.
        _ => [before, after].iter().all(|seen| seen.main_runs().any(|run| run.running > 0)),
    };
    has_changed.then_some(HistoryKind::ContainerChanged { workload: after.id, container, from, to })
}
