//! Where an image's versions ran, and from when to when.

mod advisory;
mod lanes;
mod periods;
mod search;
mod summary;

use goliash_shared::api::{Exposure, ExposureQuery, ExposureRow, GapCause, Unobserved};
use goliash_shared::time::{Span, Timestamp};
use rayon::prelude::*;

use super::gaps;
use super::inventory::{as_text, check_environment};
use crate::estate::{Estate, Name, PRESENT, WorkloadId, same_name};
use crate::refusal::Refusal;
use crate::state::EstateAt;
use periods::Occurrence;
use search::Search;

pub const CSV_HEADER: [&str; 12] = [
    "environment",
    "target",
    "service",
    "namespace",
    "workload",
    "container",
    "image",
    "tag",
    "digest",
    "from",
    "to",
    "match",
];

/// With no `from`, it goes back to the first snapshot or to `horizon`, before which the retention has ended.
pub fn find(
    view: &EstateAt<'_>,
    query: &ExposureQuery,
    (from, to): (Option<Timestamp>, Timestamp),
    horizon: Timestamp,
) -> Result<Exposure, Refusal> {
    let (estate, environment) = (view.estate, query.environment.as_deref());
    check_environment(estate, environment)?;
    let search = Search::new(estate, query)?;
    let targets = gaps::targets(estate, environment);
    let first = targets.iter().filter_map(|(_, target, _)| target.began_at).min().unwrap_or(horizon);
    let from = from.unwrap_or(first.max(horizon).min(to));

    let has_it = |id: &WorkloadId| {
        let workload = estate.workload(*id);
        !estate.targets[workload.target].only_declares()
            && workload.repositories.iter().any(|(_, name)| search.repositories.contains(name))
    };
    let ids = (0..estate.workloads.len() as u32).into_par_iter().map(WorkloadId).filter(has_it);
    let rows = ids.map_init(periods::Verdicts::default, |verdicts, id| {
        periods::of_workload(estate, &search, verdicts, id)
    });
    // A snapshot may be dated a little ahead.
    let is_present = to >= view.now;
    let is_asked_for = |row: &Occurrence<'_>| {
        (is_present || row.from <= to)
            && row.to.is_none_or(|end| end > from)
            && environment.is_none_or(|wanted| row.environment.is_some_and(|own| same_name(own, wanted)))
    };
    let all: Vec<Occurrence<'_>> = rows.flatten_iter().filter(is_asked_for).collect();

    let mut unobserved = gaps::including_doubts(view, from, to, environment);
    // Targets that start together never send their first snapshots in the same instant.
    unobserved.retain(|gap| {
        gap.cause != GapCause::NotStarted || gap.to == to || gap.to - gap.from >= Span::seconds(1)
    });
    for (_, target, environments) in &targets {
        let cut_short = |at: &Timestamp| {
            *at <= to && all.iter().any(|row| row.to == Some(*at) && row.names[0] == target.name)
        };
        let gap = |from| Unobserved {
            target: target.name.clone(),
            environments: environments.clone(),
            from,
            to,
            cause: GapCause::Deleted,
        };
        unobserved.extend(target.deleted_at.filter(cut_short).map(gap));
    }
    let mut environments: Vec<_> = estate.config.environments.values().collect();
    environments.sort_by_key(|one| one.position);
    let is_searched = |name: &String| {
        environment.is_none_or(|wanted| same_name(name, wanted))
            && targets.iter().any(|(.., own)| own.contains(name))
    };
    let text = |name: &Name| estate.catalog.text(*name);
    let searched = query.image.is_some().then_some(&search.repositories);
    let coverage = search.affected.as_ref().map(|one| one.coverage(view, (from, to), environment, searched));
    let still_runs = all.iter().any(|row| row.to.is_none_or(|end| end > to && !is_present));
    let is_observed = !targets.is_empty() && unobserved.iter().all(|gap| gap.to < to);
    let mut exposure = Exposure {
        from,
        to,
        summary: String::new(),
        still_runs,
        ruled_out: !still_runs
            && is_observed
            && coverage.as_ref().is_none_or(|one| one.unscanned_in_use == 0),
        images: search.repositories.iter().map(|name| text(name).to_owned()).collect(),
        environments: environments.into_iter().map(|one| one.name.clone()).filter(is_searched).collect(),
        rows: page(estate, &all, query),
        total: all.len(),
        lanes: Vec::new(),
        unobserved,
    };
    exposure.lanes = lanes::of(&exposure, &all);
    exposure.summary = match targets.is_empty() {
        true => "No target reports there, so nothing is known.".to_owned(),
        false => summary::of(
            estate,
            (&exposure, &all),
            &search.subject,
            coverage.as_ref().map(|one| one.sentence.as_str()),
            &search.similar.iter().map(text).collect::<Vec<&str>>(),
            is_present,
        ),
    };
    Ok(exposure)
}

fn page(estate: &Estate, all: &[Occurrence<'_>], query: &ExposureQuery) -> Vec<ExposureRow> {
    let latest_first = query.latest_first == Some(true);
    let key = |index: &usize| {
        let one = &all[*index];
        (latest_first.then(|| std::cmp::Reverse(one.to.unwrap_or(PRESENT))), one.from, one.names, *index)
    };
    let (offset, mut indexes) = (query.offset.unwrap_or(0), Vec::from_iter(0..all.len()));
    let end = offset.saturating_add(query.limit.unwrap_or(usize::MAX));
    if end < indexes.len() {
        indexes.select_nth_unstable_by_key(end, key);
        indexes.truncate(end);
    }
    indexes.par_sort_unstable_by_key(key);
    indexes.par_iter().skip(offset).map(|index| all[*index].row(estate)).collect()
}

/// A row's fields in the order of [`CSV_HEADER`], none of which a spreadsheet will run.
pub fn csv_fields(row: ExposureRow) -> impl Iterator<Item = String> {
    let texts = [
        row.environment,
        Some(row.target),
        row.service,
        row.namespace,
        Some(row.workload),
        Some(row.container),
        Some(row.image),
        row.tag,
        row.digest,
    ];
    let own = [
        row.from.to_string(),
        row.to.map(|to| to.to_string()).unwrap_or_default(),
        row.certainty.to_string(),
    ];
    texts.map(|text| as_text(&text.unwrap_or_default()).into_owned()).into_iter().chain(own)
}
