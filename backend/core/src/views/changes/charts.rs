//! Entries for Helm releases. A release's images move with its chart, so they are its parts.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::api::{
    ChangeKind, ChangePart, DriftKind, Jump, SyncState, UncheckedKind, Urgency, line_title,
};
use goliash_shared::chart::ChartVersion;
use goliash_shared::names::listed;
use goliash_shared::version;

use super::draft::Draft;
use super::pool::Pool;
use crate::charts::{self, Installation, Release, Standing, first_with_application};
use crate::estate::{PRESENT, ServiceId, WorkloadAt, WorkloadId};
use crate::lines::{self, LineMembers, most_common};
use crate::state::EstateAt;

struct Judged<'a, 'b> {
    installed: &'b Installation<'a>,
    standing: Standing<'a>,
    /// A newer chart that an earlier environment runs.
    ahead: Option<&'b ChartVersion>,
}

/// Each service's lines, worked out once.
type Lines<'a> = BTreeMap<ServiceId, Vec<LineMembers<'a>>>;

pub(super) fn entries<'a>(view: &EstateAt<'a>, pool: &mut Pool<'a>) -> Vec<Draft> {
    let mut lines = Lines::new();
    charts::releases(view.estate, view.moment)
        .iter()
        .filter_map(|release| entry(view, pool, &mut lines, release))
        .collect()
}

fn entry<'a>(
    view: &EstateAt<'a>,
    pool: &mut Pool<'a>,
    lines: &mut Lines<'a>,
    release: &Release<'a>,
) -> Option<Draft> {
    let all = judged(view, release);
    let (title, name) = (release.title(), release.chart.unwrap_or(&release.name));
    let first = all
        .iter()
        .min_by_key(|one| (!one.is_behind(), one.installed.version.is_none(), &one.installed.version))?;
    let running = first.installed.version.as_ref().map_or("unknown", |version| &version.text);
    let mut draft = Draft::new(ChangeKind::Chart, &format!("{name}:{title}"), name, &title, running);
    let workloads: Vec<&WorkloadAt<'a>> =
        release.installations.iter().flat_map(|one| &one.workloads).collect();
    let bundled: Vec<WorkloadId> =
        release.installations.iter().flat_map(Installation::bundled).map(|seen| seen.id).collect();
    let lines_with_drift = bundled.iter().filter_map(|id| pool.line(*id));
    draft.bundled = lines_with_drift.map(|line| (line.service.clone(), line.component.clone())).collect();
    pool.claim(&workloads.iter().map(|seen| seen.id).collect(), &mut draft);
    measure(&mut draft, &all, first);
    for doubt in all.iter().filter_map(|one| one.standing.doubt.as_ref()) {
        pool.could_not_check(UncheckedKind::Chart, name, doubt);
    }
    if draft.urgency.is_none() && draft.change.items.is_empty() {
        return None;
    }
    add_environments(view, &mut draft, &all);
    add_other_parts(&mut draft, lines, &workloads, &bundled);
    note_images(&mut draft, first);
    if let Some(doubt) =
        first.standing.doubt.as_ref().or_else(|| all.iter().find_map(|one| one.standing.doubt.as_ref()))
    {
        draft.note(doubt.clone());
    }
    Some(draft)
}

fn judged<'a, 'b>(view: &EstateAt<'a>, release: &'b Release<'a>) -> Vec<Judged<'a, 'b>> {
    let judge = |installed: &'b Installation<'a>| {
        let earlier =
            release.installations.iter().take_while(|other| other.environment() != installed.environment());
        // Two repositories may each have a chart of this name.
        let comparable = earlier.filter(|other| {
            other.repository.zip(installed.repository).is_none() || other.address() == installed.address()
        });
        let versions = comparable.filter_map(|other| other.version.as_ref());
        let ahead = installed.version.as_ref().and_then(|own| own.upgrades(versions).pop());
        Judged { installed, standing: Standing::of(view, installed), ahead }
    };
    release.installations.iter().map(judge).collect()
}

impl Judged<'_, '_> {
    fn target(&self) -> Option<&ChartVersion> {
        self.standing.latest().max(self.ahead)
    }

    fn is_behind(&self) -> bool {
        self.target().is_some() || self.standing.is_deprecated
    }
}

/// Sets the steps from `first`, the oldest installation that is behind, and the urgency from all.
fn measure(draft: &mut Draft, all: &[Judged<'_, '_>], first: &Judged<'_, '_>) {
    // Another repository's chart of this name may count its versions differently.
    let alike = all.iter().filter(|one| {
        one.installed.repository.zip(first.installed.repository).is_none()
            || one.installed.address() == first.installed.address()
    });
    let (standing, latest) = (&first.standing, alike.filter_map(Judged::target).max());
    let change = &mut draft.change;
    [change.latest, change.safe] =
        [latest, standing.safe].map(|step| step.map(|version| version.text.clone()));
    [change.latest_released_at, change.safe_released_at] =
        [latest, standing.safe].map(|step| standing.released_at(step));
    change.behind_since =
        standing.upgrades.iter().filter_map(|version| standing.released_at(Some(version))).min();

    let promotes = all.iter().all(|one| one.target() == one.ahead);
    for (one, target) in all.iter().filter_map(|one| Some((one, one.target()?))) {
        draft.raise(match one.installed.version.as_ref().map(|own| own.jump_to(target)) {
            _ if promotes => Urgency::Behind,
            Some(Jump::Patch) => Urgency::Patch,
            Some(Jump::Minor) => Urgency::Minor,
            Some(Jump::Major) | None => Urgency::Major,
        });
    }
    let mut drifts = draft.change.items.iter().flat_map(|item| &item.drifts);
    draft.only_promotes = promotes && drifts.all(|drift| drift.kind == DriftKind::Env);
    if all.iter().any(|one| one.standing.is_deprecated) {
        draft.raise(Urgency::Eol);
        draft.note("The chart is deprecated, so it needs a successor.".to_owned());
    }
    let having = all.iter().filter(|one| latest.is_some() && one.installed.version.as_ref() == latest);
    let mut having: Vec<String> = having.map(|one| one.installed.environment().to_owned()).collect();
    having.dedup();
    if !having.is_empty() {
        draft.note(format!("{} already runs in {}.", draft.change.newest(), listed(&having)));
    }
}

fn add_environments(view: &EstateAt<'_>, draft: &mut Draft, all: &[Judged<'_, '_>]) {
    for same in all.chunk_by(|one, next| one.installed.environment() == next.installed.environment()) {
        let versions: BTreeSet<&ChartVersion> =
            same.iter().filter_map(|one| one.installed.version.as_ref()).collect();
        // Of several clusters, the one that has the most to do speaks for the environment.
        let sources = same.iter().map(|one| (one, one.installed.describe_source(view)));
        let source = sources.min_by_key(|(one, source)| {
            (!one.is_behind(), source.sync.is_none_or(|sync| sync == SyncState::Synced))
        });
        let environment = draft.environment(same[0].installed.environment());
        environment.versions = versions.into_iter().map(|version| version.text.clone()).collect();
        environment.behind = same.iter().any(Judged::is_behind);
        environment.stale = same.iter().any(|one| one.installed.is_stale(view));
        environment.source = source.map(|(_, source)| source);
    }
    for one in all {
        let word = match one.installed.source.and_then(|source| source.sync(view)).map(|sync| sync.state) {
            Some(SyncState::Suspended) => "is suspended",
            Some(SyncState::Failed) => "fails",
            _ => continue,
        };
        draft.note(format!(
            "Syncing {word} in {}, so a change would not arrive there.",
            one.installed.workloads[0].target.name
        ));
    }
}

/// Lists the programs that have no item too, and takes the owner that most of its own workloads have.
fn add_other_parts<'a>(
    draft: &mut Draft,
    lines: &mut Lines<'a>,
    workloads: &[&WorkloadAt<'a>],
    bundled: &[WorkloadId],
) {
    let with_items: BTreeSet<(String, Option<String>)> =
        draft.change.items.iter().map(|item| (item.service.clone(), item.component.clone())).collect();
    let mut owners = Vec::new();
    for seen in workloads {
        let Some(image) = seen.primary_image() else { continue };
        let line = seen.service.and_then(|id| {
            line_of(lines.entry(id).or_insert_with(|| lines::of_service(seen.estate, id, PRESENT)), seen.id)
        });
        let labelled =
            || Some(seen.estate.catalog.text(seen.placement.owner.or(seen.placement.namespace_owner)?));
        let owner = line.map_or_else(labelled, LineMembers::owner);
        owners.extend(owner.map(|owner| (bundled.contains(&seen.id), owner)));
        let (service, component) = (seen.service_name(), line.and_then(|line| line.name.component()));
        if service.is_some_and(|name| with_items.contains(&(name.to_owned(), component.map(str::to_owned)))) {
            continue;
        }
        draft.change.parts.push(ChangePart {
            name: line_title(service.unwrap_or(seen.name()), component, None),
            service: service.map(str::to_owned),
            component: component.map(str::to_owned),
            app: line.and_then(|line| line.name.app.clone()),
            owner: owner.map(str::to_owned),
            environments: seen.environment().map(str::to_owned).into_iter().collect(),
            running: image.version().to_string(),
            ..ChangePart::default()
        });
    }
    let usual =
        |of_bundled: bool| most_common(owners.iter().filter(|one| one.0 == of_bundled).map(|one| one.1));
    draft.change.owner = usual(false).or_else(|| usual(true)).map(str::to_owned);
}

fn line_of<'a, 'b>(lines: &'b [LineMembers<'a>], id: WorkloadId) -> Option<&'b LineMembers<'a>> {
    lines.iter().find(|line| line.workloads.binary_search_by_key(&id, |seen| seen.id).is_ok())
}

/// Says which chart brings the application's newer version, or else that only values can move an image.
fn note_images(draft: &mut Draft, Judged { installed, standing, .. }: &Judged<'_, '_>) {
    let application = installed
        .version
        .as_ref()
        .and_then(|version| standing.details(version)?.app_version.as_deref())
        .and_then(version::numbers);
    let items = || draft.change.items.iter().filter_map(|item| Some((item, item.to.as_ref()?)));
    let is_own = |service: &str| {
        installed
            .workloads
            .iter()
            .any(|seen| seen.service_name() == Some(service) && !installed.bundles(seen))
    };
    let own = items().find(|(item, _)| {
        application.is_some() && version::numbers(&item.running) == application && is_own(&item.service)
    });
    let sentence = match (own.zip(standing.published), standing.latest()) {
        (Some(((item, wanted), chart)), Some(latest)) => {
            let name = item.component.as_ref().unwrap_or(&item.service);
            let newest = standing.details(latest).and_then(|latest| latest.app_version.as_ref());
            match first_with_application(chart, standing.upgrades.iter().copied(), wanted) {
                Ok(Some(first)) => Some(format!(
                    "Chart {} is the first that brings {name} {}.",
                    first.version,
                    first.app_version.as_ref().unwrap_or(wanted)
                )),
                Ok(None) => newest
                    .map(|newest| format!("No chart brings {name} {wanted} yet; the newest has {newest}.")),
                Err(_) => None,
            }
        }
        _ if draft.change.latest.is_some() => None,
        _ => items().min_by_key(|(item, _)| (draft.is_bundled(item), item.urgency)).map(|(item, to)| {
            let name = item.component.as_ref().unwrap_or(&item.service);
            let known =
                if standing.doubt.is_none() { "No newer chart is out" } else { "No newer chart is known" };
            match draft.is_bundled(item) {
                true => format!("{known}. {name} is bundled, so it moves with the chart."),
                false => format!("{known}, so {name} would go from {} to {to} in its values.", item.running),
            }
        }),
    };
    sentence.into_iter().for_each(|sentence| draft.note(sentence));
}
