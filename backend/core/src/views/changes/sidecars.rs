//! Entries for sidecars and init containers: one an image, however many workloads have it.

use std::collections::BTreeMap;

use goliash_shared::api::ChangeKind;
use goliash_shared::protocol::role;

use super::draft::{Draft, oldest};
use super::judged_sidecar::JudgedSidecar;
use super::pool::Pool;
use crate::lines::{image_name, most_common, sidecars};
use crate::state::EstateAt;

pub(super) fn entries<'a>(view: &EstateAt<'a>, pool: &mut Pool<'a>) -> Vec<Draft> {
    let mut by_source: BTreeMap<String, Vec<JudgedSidecar<'a>>> = BTreeMap::new();
    let mut sources: BTreeMap<&str, String> = BTreeMap::new();
    for one in std::mem::take(&mut pool.sidecars).into_values().flatten() {
        // A copy in a cache is the same image as its original.
        let image = one.sidecar.image();
        let source = sources.entry(image.repository).or_insert_with(|| {
            let comparison = sidecars::comparison(view.estate, &[one.sidecar], view.now);
            comparison.source(image).map_or(image.repository, |source| &source.name).to_owned()
        });
        by_source.entry(source.clone()).or_default().push(one);
    }
    by_source.iter().filter_map(|(name, all)| entry(view, pool, name, all)).collect()
}

fn entry<'a>(view: &EstateAt<'a>, pool: &Pool<'a>, name: &str, all: &[JudgedSidecar<'a>]) -> Option<Draft> {
    let behind = || all.iter().filter_map(|one| Some((one.sidecar, one.finding.as_deref()?)));
    let worst = behind().map(|(_, finding)| finding.urgency).min()?;
    let (first, finding) =
        oldest(behind().filter(|(_, finding)| finding.urgency == worst), |(_, finding)| {
            &finding.detail.running
        })?;
    // People know a mesh's proxy by its container, and `metrics` or `sidecar` by its image.
    let injected = all
        .iter()
        .map(|one| one.sidecar)
        .filter(|one| one.is_injected() && one.seen.role(one.run) != role::INIT);
    let title = most_common(injected.map(|one| one.container())).unwrap_or(image_name(name));
    let mut draft =
        Draft::new(ChangeKind::Image, &format!("{name}:sidecar"), name, title, &finding.detail.running);
    let comparison =
        sidecars::comparison(view.estate, &Vec::from_iter(all.iter().map(|one| one.sidecar)), view.now);
    draft.measure(view, &comparison, first.image());
    draft.change.sidecar = true;
    draft.change.supported = finding.detail.other.clone().filter(|_| worst.is_end_of_life());
    for one in all {
        let (seen, image) = (&one.sidecar.seen, one.sidecar.image());
        let version = comparison.tag(image).map_or_else(|| image.version().to_string(), str::to_owned);
        draft.runs(seen.environment()?, &version, false, view.is_stale(seen));
        one.add_to(&mut draft, pool.line(seen.id));
    }
    Some(draft)
}
