//! Entries for the images of main containers. Lines share one when an owner has the same step to take in each.

use std::collections::BTreeMap;

use goliash_shared::api::{
    CellVersion, ChangeKind, ChangeSource, DriftKind, Line, SyncState, Update, line_title,
};
use goliash_shared::names::listed;
use goliash_shared::version;

use super::draft::{Draft, oldest};
use super::pool::{Pool, PooledLine};
use crate::charts::Sources;
use crate::drift::{UpstreamComparison, is_older};
use crate::lines::image_name;
use crate::state::EstateAt;

pub(super) fn entries(view: &EstateAt<'_>, pool: &mut Pool<'_>) -> Vec<Draft> {
    let mut by_id: BTreeMap<String, Vec<(Draft, &mut PooledLine<'_>)>> = BTreeMap::new();
    for pooled in &mut pool.lines {
        if let Some(draft) = of_line(view, pooled) {
            by_id.entry(draft.change.id.clone()).or_default().push((draft, pooled));
        }
    }
    let sources = Sources::at(view.estate, view.moment);
    by_id.into_values().filter_map(|all| joined(view, &sources, all)).collect()
}

/// What has been put off counts only once nothing else is left.
fn pressing(items: &[Update]) -> Vec<&Update> {
    let is_settled = items.iter().all(|item| item.acknowledged);
    items.iter().filter(|item| is_settled || !item.acknowledged).collect()
}

/// The steps of one line, without its items.
fn of_line(view: &EstateAt<'_>, PooledLine { line, members, items }: &PooledLine<'_>) -> Option<Draft> {
    let items = pressing(items);
    let drifts = || items.iter().flat_map(|item| &item.drifts);
    let running = &oldest(drifts(), |drift| &drift.detail.running)?.detail.running;
    let comparison = UpstreamComparison::new(members, view.now);
    let image = members
        .images()
        .find(|image| comparison.tag(*image) == Some(running) || image.version().to_string() == *running);
    let repository =
        image.map(|image| comparison.source(image).map_or(image.repository, |source| &source.name));
    let name = repository.or(line.upstream.as_deref()).unwrap_or(&line.service);

    let program = line.component.as_deref().filter(|program| *program != line.service);
    let title = line_title(&line.service, program, line.app.as_deref().filter(|_| line.split));
    let mut draft = Draft::new(ChangeKind::Image, name, name, &title, running);
    if let Some(image) = image {
        draft.measure(view, &comparison, image);
    }
    if draft.change.latest.is_none() {
        let newest = items.iter().filter_map(|item| item.newest.as_ref());
        draft.change.latest =
            newest.reduce(|best, other| if is_older(best, other) { other } else { best }).cloned();
    }
    let ending = oldest(items.iter().filter(|item| item.urgency.is_end_of_life()), |item| &item.running);
    draft.change.supported = ending.and_then(|item| item.to.clone());
    if let Some(ahead) = runs_ahead(line, &items, draft.change.newest()) {
        draft.only_promotes = ending.is_none();
        draft.note(format!("{} already runs in {}.", draft.change.newest(), listed(&ahead)));
    } else if let Some((other, place)) =
        drifts().rev().find_map(|drift| drift.detail.other.as_ref().zip(drift.detail.other_in.as_ref()))
    {
        draft.note(format!("{other} already runs in {place}."));
    }
    // Nobody should promote a version without knowing that it fails somewhere.
    for drift in
        line.cells.iter().flat_map(|cell| &cell.drifts).filter(|drift| drift.kind == DriftKind::Rollout)
    {
        draft.note(drift.detail.rollout_sentence());
    }
    let id = [&draft.change.id, &series(running), draft.change.newest()].join(":");
    draft.change.id = line.owner.iter().fold(id, |id, owner| format!("{id}:{owner}"));
    Some(draft)
}

/// The environments that run `version`, if one of them comes before all that are behind.
fn runs_ahead(line: &Line, items: &[&Update], version: &str) -> Option<Vec<String>> {
    let is_behind = |environment: &String| items.iter().any(|item| item.environment == *environment);
    let having = line.cells.iter().filter(|cell| {
        !cell.from_declared
            && !is_behind(&cell.environment)
            && cell.versions.iter().any(|own| release(own) == version)
    });
    let having: Vec<String> = having.map(|cell| cell.environment.clone()).collect();
    let mut earlier = line.cells.iter().take_while(|cell| !is_behind(&cell.environment));
    earlier.any(|cell| having.contains(&cell.environment)).then_some(having)
}

fn release(version: &CellVersion) -> &str {
    version.exact.as_deref().unwrap_or(version.label())
}

/// `1.27` for `1.27.3` and `16` for `16.4`: versions that share this have the same safe step.
fn series(tag: &str) -> String {
    let Some(numbers) = version::numbers(tag) else { return tag.to_owned() };
    numbers
        .iter()
        .take((numbers.len() - 1).clamp(1, 2))
        .map(u64::to_string)
        .collect::<Vec<String>>()
        .join(".")
}

/// One entry for the lines, measured from the oldest that has not been put off.
fn joined(
    view: &EstateAt<'_>,
    sources: &Sources<'_>,
    all: Vec<(Draft, &mut PooledLine<'_>)>,
) -> Option<Draft> {
    let is_open = |pooled: &PooledLine<'_>| pooled.items.iter().any(|item| !item.acknowledged);
    let any_open = all.iter().any(|(_, pooled)| is_open(pooled));
    let (mut drafts, mut lines) = (Vec::new(), Vec::new());
    for (draft, pooled) in all {
        drafts.extend((is_open(pooled) || !any_open).then_some(draft));
        lines.push(pooled);
    }
    let only_promotes = drafts.iter().all(|draft| draft.only_promotes);
    let mut draft = Draft { only_promotes, ..oldest(drafts.into_iter(), |draft| &draft.change.running)? };
    if lines.len() > 1 {
        let service = &lines[0].line.service;
        let is_one_service = lines.iter().all(|pooled| pooled.line.service == *service);
        draft.change.title =
            if is_one_service { service.clone() } else { image_name(&draft.change.name).to_owned() };
    }
    for (environment, source) in shared_sources(view, sources, &lines) {
        draft.environment(environment).source = source;
    }
    for PooledLine { line, items, .. } in lines {
        for cell in line.cells.iter().filter(|cell| !cell.from_declared) {
            cell.versions
                .iter()
                .for_each(|version| draft.runs(&cell.environment, release(version), false, cell.stale));
        }
        items.drain(..).for_each(|item| draft.add_item(item));
    }
    Some(draft)
}

/// By environment. Lines that are changed in different places have none, since one link would mislead.
fn shared_sources<'a>(
    view: &EstateAt<'_>,
    sources: &Sources<'_>,
    lines: &[&mut PooledLine<'a>],
) -> BTreeMap<&'a str, Option<ChangeSource>> {
    let mut shared: BTreeMap<&str, Option<ChangeSource>> = BTreeMap::new();
    for PooledLine { members, items, .. } in lines {
        let mut own = BTreeMap::new();
        for seen in members.workloads.iter().filter(|seen| !seen.target.only_declares()) {
            let is_behind = items.iter().any(|item| {
                Some(item.environment.as_str()) == seen.environment()
                    && seen.primary_image().is_some_and(|image| image.tag == Some(&item.running))
            });
            let Some(environment) = seen.environment() else { continue };
            let source = sources.of(seen).map(|source| source.describe(view));
            // Of several clusters, the one that has the most to do speaks for the environment.
            let rank = (is_behind, source.as_ref().map(|source| source.sync != Some(SyncState::Synced)));
            if own.get(environment).is_none_or(|(best, _)| rank > *best) {
                own.insert(environment, (rank, source));
            }
        }
        for (environment, (_, source)) in own {
            let is_same = |first: &ChangeSource| {
                source
                    .as_ref()
                    .is_some_and(|own| (&own.repository, &own.path) == (&first.repository, &first.path))
            };
            shared.entry(environment).or_insert_with(|| source.clone()).take_if(|first| !is_same(first));
        }
    }
    shared
}
