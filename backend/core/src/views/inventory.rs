//! Every container that runs, or ran at a moment.

use std::borrow::Cow;

use goliash_shared::api::{InventoryQuery, InventoryRow};
use rayon::prelude::*;

use super::image_filter::ImageFilter;
use crate::decide::names;
use crate::estate::{Estate, Run, WorkloadAt, WorkloadId, same_name};
use crate::refusal::Refusal;
use crate::state::EstateAt;

pub const CSV_HEADER: [&str; 14] = [
    "environment",
    "target",
    "platform",
    "service",
    "namespace",
    "workload",
    "kind",
    "container",
    "image",
    "tag",
    "digest",
    "running",
    "first_seen",
    "stale",
];

/// A mistyped environment, target or service would give an export that looks like proof that nothing ran there.
pub fn check_places(estate: &Estate, query: &InventoryQuery) -> Result<(), Refusal> {
    check_environment(estate, query.environment.as_deref())?;
    if let Some(name) = &query.target
        && !estate.targets.iter().any(|(id, known)| same_name(&known.name, name) || name.parse() == Ok(*id))
    {
        return Err(Refusal::no_such("target", name).in_field("target"));
    }
    // Format 1 gave an empty export, which must come out as it did.
    let service = query.service.as_ref().filter(|_| estate.is_past_format_1);
    if let Some(name) = service.filter(|name| estate.service_id_by_any_name(name).is_none()) {
        return Err(Refusal::no_such("service", name).in_field("service"));
    }
    Ok(())
}

/// A deleted one is known too.
pub fn check_environment(estate: &Estate, name: Option<&str>) -> Result<(), Refusal> {
    match name.filter(|name| !estate.config.environments.values().any(|known| same_name(&known.name, name))) {
        Some(name) => {
            names::environment(estate, name).map(drop).map_err(|refusal| refusal.in_field("environment"))
        }
        None => Ok(()),
    }
}

/// So would a past moment at which none of the targets in question had begun to report.
pub fn check_moment(view: &EstateAt<'_>, query: &InventoryQuery) -> Result<(), Refusal> {
    let targets = super::gaps::targets(view.estate, query.environment.as_deref()).into_iter();
    let asked_for = targets.filter(|(id, target, _)| {
        query.target.as_ref().is_none_or(|name| same_name(&target.name, name) || name.parse() == Ok(**id))
    });
    match asked_for.filter_map(|(_, target, _)| target.began_at).min() {
        Some(first) if view.moment < first => Err(Refusal::invalid(
            "at",
            format!("nothing was observed then; the first snapshot is of {first}"),
        )),
        None if !view.is_present() => {
            Err(Refusal::invalid("at", "nothing was observed then; no snapshot has come yet"))
        }
        _ => Ok(()),
    }
}

pub type Container<'a> = (WorkloadAt<'a>, &'a Run);

/// The page of containers that `query` asks for, and how many match in all.
pub fn page<'a>(view: &EstateAt<'a>, query: &InventoryQuery) -> Result<(Vec<Container<'a>>, usize), Refusal> {
    let is = |wanted: &Option<String>, value: Option<&str>| {
        wanted.as_deref().is_none_or(|wanted| value.is_some_and(|value| same_name(value, wanted)))
    };
    let target_id = query.target.as_deref().and_then(|text| text.trim().parse::<uuid::Uuid>().ok());
    let target_index = target_id.and_then(|id| view.estate.targets.get_index_of(&id));
    let renamed = query.service.as_deref().and_then(|name| view.estate.service_id_by_any_name(name));
    let workloads = workloads(view).into_iter().filter(|seen| {
        is(&query.environment, seen.environment())
            && (is(&query.service, seen.service_name()) || (renamed.is_some() && seen.service == renamed))
            && (is(&query.target, Some(&seen.target.name)) || target_index == Some(seen.workload.target))
    });
    let filter = ImageFilter::new(view.estate, query)?;
    let containers = workloads.flat_map(|seen| seen.revision.runs.iter().map(move |run| (seen, run)));
    let shown: Vec<Container<'a>> = containers
        .filter(|(seen, run)| query.include_ignored == Some(true) || !seen.is_ignored(run))
        .collect();
    let has_a_match = shown.iter().any(|(seen, run)| filter.accepts(seen.image(run)));
    let (filter, mut matching) = (if has_a_match { filter } else { filter.widened() }, shown);
    matching.retain(|(seen, run)| filter.accepts(seen.image(run)));
    let (total, limit) = (matching.len(), query.limit.unwrap_or(usize::MAX));
    Ok((matching.into_iter().skip(query.offset.unwrap_or(0)).take(limit).collect(), total))
}

/// The workloads that really run, in promotion order and then by name.
pub(super) fn workloads<'a>(view: &EstateAt<'a>) -> Vec<WorkloadAt<'a>> {
    let ids = (0..view.estate.workloads.len() as u32).into_par_iter().map(WorkloadId);
    let sightings = ids.filter_map(|id| view.estate.workload_at(id, view.moment));
    let mut running: Vec<WorkloadAt<'a>> = sightings.filter(|seen| !seen.target.only_declares()).collect();
    running.par_sort_by_cached_key(|seen| {
        (seen.environment_rank(), &seen.target.name, seen.namespace(), seen.name(), seen.kind())
    });
    running
}

/// A row's fields in the order of [`CSV_HEADER`], none of which a spreadsheet will run.
pub fn csv_fields(row: &InventoryRow) -> [Cow<'_, str>; 14] {
    fn optional(value: &Option<String>) -> Cow<'_, str> {
        as_text(value.as_deref().unwrap_or_default())
    }
    [
        optional(&row.environment),
        as_text(&row.target),
        as_text(&row.platform),
        optional(&row.service),
        optional(&row.namespace),
        as_text(&row.workload),
        as_text(&row.kind),
        as_text(&row.container),
        as_text(&row.image),
        optional(&row.tag),
        optional(&row.digest),
        row.running.to_string().into(),
        row.first_seen.to_string().into(),
        row.stale.to_string().into(),
    ]
}

/// A leading apostrophe is how spreadsheets mark text.
pub fn as_text(value: &str) -> Cow<'_, str> {
    let starts_formula = value.starts_with(['\t', '\r', '\n'])
        || value.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if starts_formula { format!("'{value}").into() } else { value.into() }
}

pub fn row(view: &EstateAt<'_>, seen: &WorkloadAt<'_>, run: &Run) -> InventoryRow {
    let image = seen.image(run);
    InventoryRow {
        environment: seen.environment().map(str::to_owned),
        target: seen.target.name.clone(),
        platform: seen.target.platform.to_string(),
        service: seen.service_name().map(str::to_owned),
        namespace: seen.namespace().map(str::to_owned),
        workload: seen.name().to_owned(),
        kind: seen.kind().to_owned(),
        container: view.estate.catalog.text(run.container).to_owned(),
        image: image.repository.to_owned(),
        tag: image.tag.map(str::to_owned),
        digest: image.digest.map(ToString::to_string),
        running: run.running,
        first_seen: seen.workload.first_seen(run),
        stale: view.is_stale(seen),
        role: seen.role(run).to_owned(),
        ignored: seen.is_ignored(run),
    }
}
