//! Marks the entries whose images have pressing vulnerabilities, and adds one for any other image that is exploited.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::api::{Change, ChangeKind, ChangePart, Urgency};
use goliash_shared::names::listed;

use super::draft::Draft;
use crate::estate::{AdvisoryId, Estate, Rating};
use crate::lines::{LineFinder, image_name};
use crate::scans::running::{self, Accepted, Container};
use crate::state::EstateAt;

const IDS_NAMED: usize = 3;

type Found = BTreeMap<AdvisoryId, Rating>;

pub(super) fn mark(view: &EstateAt<'_>, board: &crate::views::Board, drafts: &mut Vec<Draft>) {
    let estate = view.estate;
    if estate.scans.records.is_empty() {
        return;
    }
    let mut by_service: BTreeMap<String, BTreeSet<usize>> = BTreeMap::new();
    for (index, draft) in drafts.iter().enumerate() {
        for service in draft.change.parts.iter().filter_map(|part| part.service.clone()) {
            by_service.entry(service).or_default().insert(index);
        }
    }
    let (mut accepted, mut finder) = (Accepted::new(view), LineFinder::new(estate));
    let (mut found, mut added) = (BTreeMap::<usize, Found>::new(), BTreeMap::<&str, usize>::new());
    for image in running::images(view.workloads().filter(|seen| !seen.is_preview())) {
        let mut pressing = running::advisories(estate, image.key);
        pressing.retain(|(_, rating, _)| rating.is_pressing());
        for container in &image.containers {
            let open = pressing.iter().filter(|(id, ..)| !accepted.covers(*id, &container.seen));
            let open: Found = open.map(|(id, rating, _)| (*id, *rating)).collect();
            let own = container.seen.service_name().and_then(|name| by_service.get(name));
            let mut index =
                own.into_iter().flatten().copied().find(|index| replaces(&drafts[*index].change, container));
            if index.is_none() && open.values().any(|rating| rating.is_exploited) {
                let repository = estate.catalog.image(container.image).repository;
                let own = *added.entry(repository).or_insert_with(|| {
                    drafts.push(entry(estate, container));
                    drafts.len() - 1
                });
                let line = finder.line(&container.seen, view.moment).zip(container.seen.service);
                let line =
                    line.and_then(|(name, id)| board.named_lines_of(id).find(|(_, own)| **own == *name));
                add_part(view, &mut drafts[own], container, line.and_then(|(line, _)| line.owner.clone()));
                index = Some(own);
            }
            index.into_iter().for_each(|index| found.entry(index).or_default().extend(&open));
        }
    }
    found.into_iter().for_each(|(index, found)| describe(estate, &mut drafts[index], found));
}

/// Whether making the change would replace the container's image.
fn replaces(change: &Change, Container { seen, run, .. }: &Container<'_>) -> bool {
    let (image, is_main) = (seen.image(run), Some(run.container) == seen.main);
    let is_its_place = |part: &ChangePart| {
        part.service.as_deref() == seen.service_name()
            && part.environments.iter().any(|name| Some(name.as_str()) == seen.environment())
    };
    let is_its_image = |part: &ChangePart| match change.kind {
        ChangeKind::Image if change.name == image.repository => change.sidecar != is_main,
        ChangeKind::Image | ChangeKind::Chart => part.running == image.version().to_string(),
        ChangeKind::Platform => false,
    };
    change.parts.iter().any(|part| is_its_place(part) && is_its_image(part))
}

fn entry(estate: &Estate, container: &Container<'_>) -> Draft {
    let image = estate.catalog.image(container.image);
    let (name, version) = (image.repository, image.version().to_string());
    let mut draft =
        Draft::new(ChangeKind::Image, &format!("{name}:exploited"), name, image_name(name), &version);
    draft.change.sidecar = Some(container.run.container) != container.seen.main;
    draft.note("No newer version is known, so the image may need a new build.".to_owned());
    draft
}

fn add_part(
    view: &EstateAt<'_>,
    draft: &mut Draft,
    Container { seen, run, .. }: &Container<'_>,
    owner: Option<String>,
) {
    let (environment, running) =
        (seen.environment().unwrap_or_default(), seen.image(run).version().to_string());
    draft.runs(environment, &running, true, view.is_stale(seen));
    draft.change.parts.push(ChangePart {
        name: seen.service_name().unwrap_or(seen.name()).to_owned(),
        service: seen.service_name().map(str::to_owned),
        owner,
        environments: vec![environment.to_owned()],
        running,
        urgency: Some(Urgency::Exploited),
        ..ChangePart::default()
    });
}

fn describe(estate: &Estate, draft: &mut Draft, found: Found) {
    let mut found: Vec<(Rating, &str)> =
        found.iter().map(|(id, rating)| (*rating, estate.scans.advisory(*id).0)).collect();
    found.sort_by_key(|(rating, id)| (rating.rank(), *id));
    let ids: Vec<String> = found.iter().map(|(_, id)| (*id).to_owned()).collect();
    let (exploited, severe) = ids.split_at(found.iter().filter(|(rating, _)| rating.is_exploited).count());
    for (ids, words) in [(severe, "Critical or high, with a fix"), (exploited, "Known exploited")] {
        let more = (ids.len() > IDS_NAMED).then(|| format!("{} more", ids.len() - IDS_NAMED));
        let named: Vec<String> = ids.iter().take(IDS_NAMED).cloned().chain(more).collect();
        if !named.is_empty() {
            draft.change.notes.insert(0, format!("{words}: {}.", listed(&named)));
        }
    }
    if !exploited.is_empty() {
        draft.raise(Urgency::Exploited);
    }
    draft.change.vulnerabilities = ids;
}
