//! Entries for platforms: one a product, with its targets as the parts.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::api::{ChangeKind, ChangePart, Support, TargetPlatform, UncheckedKind, Urgency};
use goliash_shared::platform::{Product, Release};
use goliash_shared::time::Timestamp;

use super::draft::Draft;
use super::pool::Pool;
use crate::drift::platform::{Lifecycle, details, may_last_longer};
use crate::log::platform::CycleDetails;
use crate::state::EstateAt;
use crate::views::platforms;

/// A target whose version its calendar lists.
struct Judged<'a> {
    row: &'a TargetPlatform,
    release: Release<'a>,
    /// Oldest first.
    newer: Vec<Step<'a>>,
    urgency: Option<Urgency>,
}

/// A cycle's newest release, or the cycle itself where the vendor chooses the patch.
struct Step<'a> {
    release: Release<'a>,
    cycle: &'a CycleDetails,
    released_at: Option<Timestamp>,
}

pub(super) fn entries(view: &EstateAt<'_>, pool: &mut Pool<'_>) -> Vec<Draft> {
    let rows = platforms::list(view);
    let reporting = view.estate.live_targets().filter(|(id, _)| view.latest.reports.contains_key(id));
    let reporting: BTreeSet<&str> = reporting.map(|(_, target)| target.name.as_str()).collect();
    let mut by_product: BTreeMap<Product, Vec<Judged<'_>>> = BTreeMap::new();
    for row in rows.iter().filter(|row| reporting.contains(row.target.as_str())) {
        let own = &row.platform_version;
        if own.support.is_none() || own.stale {
            pool.could_not_check(UncheckedKind::Platform, &row.target, &own.detail);
        }
        let product =
            own.product.as_deref().and_then(|name| name.parse().ok()).filter(|_| own.cycle.is_some());
        if let Some((product, release)) = product.zip(own.version.as_deref().and_then(Release::parse)) {
            by_product.entry(product).or_default().push(judge(view, product, row, release));
        }
    }
    by_product.iter().filter_map(|(product, all)| entry(view, *product, all)).collect()
}

fn judge<'a>(
    view: &EstateAt<'a>,
    product: Product,
    row: &'a TargetPlatform,
    release: Release<'a>,
) -> Judged<'a> {
    let released = details(view.estate, product)
        .iter()
        .filter(|cycle| cycle.released_at.is_none_or(|at| at <= view.now));
    let mut newer: Vec<Step<'a>> =
        released.filter_map(step).filter(|step| step.release.numbers > release.numbers).collect();
    newer.sort_by(|one, other| one.release.numbers.cmp(&other.release.numbers));
    let jump = newer.last().map(|newest| match shared_numbers(&release, &newest.release) {
        0 => Urgency::Major,
        1 => Urgency::Minor,
        _ => Urgency::Patch,
    });
    let urgency = match row.platform_version.support {
        Some(Support::Ended) => Some(Urgency::Eol),
        Some(Support::EndsSoon) => Some(Urgency::EolSoon),
        Some(Support::Supported) | None => jump,
    };
    Judged { row, release, newer, urgency }
}

fn step(cycle: &CycleDetails) -> Option<Step<'_>> {
    let whole = Release::parse(&cycle.name)?;
    let is_within = |latest: &Release<'_>| {
        latest.numbers.len() > whole.numbers.len() && latest.numbers.starts_with(&whole.numbers)
    };
    Some(match cycle.latest.as_deref().and_then(Release::parse).filter(is_within) {
        Some(release) => Step { release, cycle, released_at: cycle.latest_at },
        None => Step { release: whole, cycle, released_at: cycle.released_at },
    })
}

fn shared_numbers(one: &Release<'_>, other: &Release<'_>) -> usize {
    one.numbers.iter().zip(&other.numbers).take_while(|(one, other)| one == other).count()
}

fn entry(view: &EstateAt<'_>, product: Product, all: &[Judged<'_>]) -> Option<Draft> {
    let first = all
        .iter()
        .filter(|one| one.urgency.is_some())
        .min_by_key(|one| (one.urgency, &one.release.numbers))?;
    let mut draft = Draft::new(
        ChangeKind::Platform,
        product.as_str(),
        product.as_str(),
        product.title(),
        first.release.name,
    );
    let name = |step: &Step<'_>| step.release.name.to_owned();
    // A platform skips no minor version, so the nearest step is the safe one.
    let safe = first.newer.first().filter(|step| shared_numbers(&first.release, &step.release) > 0);
    let change = &mut draft.change;
    (change.safe, change.safe_released_at) = (safe.map(name), safe.and_then(|step| step.released_at));
    (change.latest, change.latest_released_at) =
        (first.newer.last().map(name), first.newer.last().and_then(|step| step.released_at));
    change.supported = way_out(view, product, first).map(name);
    change.behind_since = first
        .newer
        .iter()
        .flat_map(|step| {
            let is_later_cycle = Some(&step.cycle.name) != first.row.platform_version.cycle.as_ref();
            [step.released_at, step.cycle.released_at.filter(|_| is_later_cycle)]
        })
        .flatten()
        .min();
    for one in all {
        let (row, own) = (one.row, &one.row.platform_version);
        let is_ending = one.urgency.is_some_and(Urgency::is_end_of_life);
        draft.runs(&row.environment, one.release.name, one.urgency.is_some(), own.stale);
        one.urgency.into_iter().for_each(|urgency| draft.raise(urgency));
        // The entry has the day of a plain end already.
        if is_ending && (own.extended_eol.is_some() || may_last_longer(product, &one.release)) {
            draft.note(own.detail.clone());
        }
        draft.change.parts.push(ChangePart {
            name: row.target.clone(),
            environments: vec![row.environment.clone()],
            running: one.release.name.to_owned(),
            to: way_out(view, product, one).or(one.newer.last()).map(name),
            urgency: one.urgency,
            eol: own.eol.clone().filter(|_| is_ending),
            ..ChangePart::default()
        });
    }
    Some(draft)
}

/// At or near an end of life, the nearest step that is supported for long, else the nearest that has not ended.
fn way_out<'a, 'b>(view: &EstateAt<'_>, product: Product, one: &'b Judged<'a>) -> Option<&'b Step<'a>> {
    one.urgency.filter(|urgency| urgency.is_end_of_life())?;
    let later =
        || one.newer.iter().filter(|step| Some(&step.cycle.name) != one.row.platform_version.cycle.as_ref());
    let has = |step: &Step<'_>, wanted: Support| {
        Lifecycle::of(view.estate, product, &step.release, view.now)
            .is_some_and(|lifecycle| lifecycle.support == wanted)
    };
    [Support::Supported, Support::EndsSoon]
        .into_iter()
        .find_map(|wanted| later().find(|step| has(step, wanted)))
}
