//! What a report says, before it is written as tables or as a page.

use std::collections::{BTreeMap, BTreeSet};

use goliash_core::estate::{ImageId, PRESENT, Rating};
use goliash_core::refusal::Refusal;
use goliash_core::scans::coverage::{self, Unscanned};
use goliash_core::scans::uses::{self, ImageKey, ImageName};
use goliash_core::state::{EstateAt, Silences, WorkspaceState};
use goliash_core::views::exceptions::{self, Exception};
use goliash_core::views::time_to_fix::{self, Lapse, Scope, Stretch};
use goliash_core::views::{gaps, inventory, period};
use goliash_shared::api::{HistoryEvent, InventoryQuery, ReportManifest, ReportStaleness, Unobserved};
use goliash_shared::names::find_named;
use goliash_shared::scan::ScanSeverity;
use goliash_shared::time::Timestamp;

/// With more findings than this in all, the lesser ones are left out. A spreadsheet holds about a million rows.
const MAX_FINDINGS: usize = 500_000;

pub struct Contents<'a> {
    /// Oldest first.
    pub changes: Vec<HistoryEvent>,
    pub lapses: Vec<Lapse>,
    /// Whether those below `high`, with no deadline and no known exploit, are among them.
    pub has_lesser: bool,
    pub exceptions: Vec<Exception<'a>>,
    pub gaps: Vec<Unobserved>,
    /// How many were used in the period.
    pub images: usize,
    pub unscanned: Vec<UnscannedUse>,
}

pub struct UnscannedUse {
    pub image: String,
    pub digest: Option<String>,
    pub environments: Vec<String>,
    pub from: Timestamp,
    pub to: Timestamp,
    pub cause: Unscanned,
}

/// The manifest of a new report, without its files.
pub fn blank_manifest(
    state: &WorkspaceState,
    now: Timestamp,
    (from, to): (Timestamp, Option<Timestamp>),
    environment: Option<String>,
) -> Result<ReportManifest, Refusal> {
    let (estate, view, to) = (&state.estate, EstateAt::new(state, PRESENT, now), to.unwrap_or(now).min(now));
    if to <= from {
        return Err(Refusal::invalid("from", "it must be before the period's end"));
    }
    inventory::check_environment(estate, environment.as_deref())?;
    let stored = |typed: String| find_named(estate.config.environments.values(), &typed, |one| &one.name);
    let environment = environment.and_then(stored).map(|one| one.name.clone());
    let places = InventoryQuery { environment: environment.clone(), ..InventoryQuery::default() };
    inventory::check_moment(&EstateAt::new(state, to, now), &places)
        .map_err(|refusal| refusal.about("to"))?;

    let used = estate.workloads.iter().flat_map(|workload| uses::between(estate, workload, from, to));
    let keys = used.map(|one| ImageKey::of(estate, one.image));
    let old = keys.filter_map(|key| match coverage::lack(&view, key)? {
        Unscanned::Old(as_of) => Some((key.digest()?.to_string(), as_of)),
        _ => None,
    });
    Ok(ReportManifest {
        format: super::FORMAT,
        from,
        to,
        environment,
        made_at: now,
        log_position: estate.link.position,
        log_hash: hex::encode(estate.link.hash),
        staleness: ReportStaleness {
            targets: view.silences.overdue.iter().map(|(id, since)| (id.to_string(), *since)).collect(),
            missed_until: view.silences.missed_until,
            scans: old.collect(),
        },
        files: BTreeMap::new(),
    })
}

/// The estate at `moment`, as stale as the manifest says.
pub fn view<'a>(state: &'a WorkspaceState, manifest: &ReportManifest, moment: Timestamp) -> EstateAt<'a> {
    let ReportStaleness { targets, missed_until, .. } = &manifest.staleness;
    let overdue = targets.iter().filter_map(|(id, since)| Some((id.parse().ok()?, *since))).collect();
    let silences = Silences { overdue, agents: BTreeSet::new(), missed_until: *missed_until };
    EstateAt::with_silences(state, moment, manifest.made_at, silences)
}

impl<'a> Contents<'a> {
    pub fn of(view: &EstateAt<'a>, manifest: &ReportManifest) -> Self {
        let (estate, from, to, environment) =
            (view.estate, manifest.from, manifest.to, manifest.environment.as_deref());
        let scope = Scope { from, to, environment };
        let places = time_to_fix::stretches(estate, &scope);
        let lack = |key: ImageKey<'_>| {
            let old = || Some(Unscanned::Old(*manifest.staleness.scans.get(&key.digest()?.to_string())?));
            coverage::lack_in_log(estate, key).or_else(old)
        };
        // A scan that has grown old since still shows that an advisory of its own day was gone.
        let is_scanned = |key: ImageKey<'_>, known_at: Timestamp| {
            lack(key).is_none_or(|lack| matches!(lack, Unscanned::Old(Some(as_of)) if as_of >= known_at))
        };
        let findings = |image: ImageId| {
            estate.catalog.image(image).digest.map_or(0, |own| estate.scans.findings_in(own).count())
        };
        let most = |place: &Vec<Stretch<'_>>| {
            place.iter().filter(|one| one.until > from).map(|one| findings(one.image)).max()
        };
        let has_lesser = places.iter().filter_map(most).sum::<usize>() <= MAX_FINDINGS;
        let is_listed = |rating: Rating| {
            has_lesser
                || rating.is_exploited
                || rating.severity <= ScanSeverity::High
                || time_to_fix::deadline(estate, rating).is_some()
        };

        let mut by_image: BTreeMap<ImageKey<'_>, Vec<&Stretch<'_>>> = BTreeMap::new();
        for one in places.iter().flatten().filter(|one| one.until > from) {
            by_image.entry(ImageKey::of(estate, one.image)).or_default().push(one);
        }
        let unscanned = |(key, all): (&ImageKey<'_>, &Vec<&Stretch<'_>>)| {
            Some(UnscannedUse {
                cause: lack(*key)?,
                image: ImageName(estate, all[0].image).to_string(),
                digest: key.digest().map(ToString::to_string),
                environments: estate
                    .config
                    .in_promotion_order(all.iter().filter_map(|one| one.seen.placement.environment)),
                from: all.iter().map(|one| one.from).min()?.max(from),
                to: all.iter().map(|one| one.until).max()?.min(to),
            })
        };
        let mut unscanned: Vec<UnscannedUse> = by_image.iter().filter_map(unscanned).collect();
        unscanned.sort_by(|one, other| (&one.image, one.from).cmp(&(&other.image, other.from)));
        Self {
            changes: period::changes(estate, from, to, environment, usize::MAX).0.into_iter().rev().collect(),
            lapses: time_to_fix::lapses(estate, &scope, &places, is_listed, is_scanned),
            has_lesser,
            exceptions: exceptions::between(estate, from, to, environment),
            gaps: gaps::between(view, from, to, environment),
            images: by_image.len(),
            unscanned,
        }
    }
}
