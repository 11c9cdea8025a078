//! What needs checking, worked out from what runs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use goliash_shared::chart::ChartAddress;
use goliash_shared::protocol::{ChartCheck, RegistryCheck, RunningImage};
use goliash_shared::time::{Span, Timestamp};
use goliash_shared::version;
use uuid::Uuid;

use crate::commits::{Build, Project, counts_as_hub_pull};
use crate::drift::{self, Source, UpstreamComparison};
use crate::estate::{Estate, HistoryKind, ImageView, NONE, PRESENT, Policy, SurveyKey, WorkloadAt};
use crate::lines::sidecars::{self, Sidecar};
use crate::lines::{self, LineMembers};
use crate::log::event::Digest;
use crate::scans::uses;
use crate::state::{ANONYMOUS, Check, EstateAt, SERVER};

const MAX_IMAGES_PER_CHECK: usize = 100;
/// For how much of the history's end a retag's digests are looked up.
const RETAG_DOUBT: Span = Span::hours(1);

#[derive(Default)]
pub struct Plan {
    pub repositories: BTreeMap<String, Arc<CheckSpec>>,
    /// The repositories whose product on endoflife.date is wanted.
    pub to_match: BTreeSet<String>,
    /// The products that policies name, and the targets' platforms.
    pub named_products: BTreeSet<String>,
    /// The pairs of images whose ancestry is wanted, by the first one's repository.
    pub to_order: BTreeMap<String, Vec<(Project, [Build; 2])>>,
}

/// One repository's check, however many services share it.
#[derive(Clone, Default)]
pub struct CheckSpec {
    pub repository: String,
    /// Given when `repository` is the address of a chart.
    pub chart: Option<ChartCheck>,
    /// An admin has named the chart's repository, so the server may ask it.
    pub is_named_by_hand: bool,
    /// None, when only sidecars or the `retagged` finding need the repository.
    pub services: BTreeSet<String>,
    /// The services that have it as a sidecar or an init container.
    pub sidecar_of: BTreeSet<String>,
    /// The agents whose targets have it, and [`SERVER`] for targets with no agent.
    pub holders: BTreeSet<Uuid>,
    pub resolve: BTreeSet<RunningImage>,
    /// The tags that run, each with a policy that it is judged by.
    pub(super) surveys: BTreeMap<SurveyKey, (String, Policy)>,
    /// The tags whose names do not tell enough. A tag can move, so its digest is asked for at every check.
    pub digests_of: BTreeSet<String>,
    pub(super) short_tags: BTreeSet<String>,
    /// Those of them whose digest is not known yet.
    unanswered: BTreeSet<String>,
    /// A date costs a pull, so it is asked for once.
    pub dates_of: BTreeSet<String>,
    /// The digests or tags whose labels would lead to their ancestry.
    pub labels_of: BTreeSet<String>,
}

impl Plan {
    pub fn of(estate: &Estate) -> Self {
        let mut plan = Self::default();
        for id in estate.service_ids().filter(|id| !estate.service(*id).deleted) {
            let (service, lines) = (estate.service(id), lines::of_service(estate, id, PRESENT));
            // A policy can be set before anything runs.
            if let Some(name) =
                service.policy.definition.repository.as_ref().filter(|name| lines.is_empty() && *name != NONE)
            {
                plan.spec(name).services.insert(service.name.clone());
                plan.add_products(&service.policy, vec![name.clone()]);
            }
            lines.iter().for_each(|line| plan.add_line(estate, line));
        }
        sidecars::by_repository(estate).values().for_each(|all| plan.add_sidecars(estate, all));
        let platforms = estate.live_targets().flat_map(|(_, target)| target.platforms.products());
        plan.named_products.extend(platforms.map(|product| product.to_string()));
        plan.add_retag_suspects(estate);
        plan.add_recent_retags(estate);
        plan.add_unscanned_platforms(estate);
        plan.add_charts(estate);
        plan
    }

    /// Adds the repositories that are checked only while someone waits for labels, as under `upstream: none`.
    pub fn with_requests(mut self, view: &EstateAt<'_>) -> Self {
        for check in view.latest.checks.values().filter(|check| !check.awaited_labels(view.now).is_empty()) {
            let new = || Arc::new(CheckSpec::of_users(view.estate, &check.subject));
            self.repositories.entry(check.subject.clone()).or_insert_with(new);
        }
        self
    }

    fn add_line(&mut self, estate: &Estate, line: &LineMembers<'_>) {
        let comparison = UpstreamComparison::new(line, Timestamp::MIN);
        let mut uses: Vec<(ImageView<'_>, Uuid)> = line
            .workloads
            .iter()
            .flat_map(|seen| seen.main_images().map(|image| (image, holder(seen))))
            .collect();
        uses.dedup();
        for (image, holder) in uses {
            self.add_image(&comparison, image, holder);
        }
        for name in comparison.sources().flat_map(Source::names) {
            self.spec(name).services.insert(line.service.name.clone());
        }
        let cells = drift::cells(line, |_| false);
        drift::commit_pairs(&cells)
            .into_iter()
            .for_each(|pair| self.add_commit_pair(line, &comparison, pair));
        for image in drift::tags_to_date(estate, &cells) {
            let Some((source, tag)) = comparison.source(image).zip(image.tag) else { continue };
            if source.repository.is_some_and(|known| known.tags.contains(tag) && !known.is_dated(tag)) {
                self.spec(source.in_use()).dates_of.insert(tag.to_owned());
            }
        }
    }

    fn add_sidecars<'a>(&mut self, estate: &'a Estate, all: &[Sidecar<'a>]) {
        let (comparison, mut added) = (sidecars::comparison(estate, all, Timestamp::MIN), BTreeSet::new());
        for one in all.iter().filter(|one| added.insert((one.run.image, holder(&one.seen)))) {
            self.add_image(&comparison, one.image(), holder(&one.seen));
        }
        let services: BTreeSet<&str> = all.iter().filter_map(|one| one.seen.service_name()).collect();
        for name in comparison.sources().flat_map(Source::names) {
            self.spec(name).sidecar_of.extend(services.iter().map(|service| (*service).to_owned()));
        }
    }

    fn add_image<'a>(&mut self, comparison: &UpstreamComparison<'a>, image: ImageView<'a>, holder: Uuid) {
        self.add_products(&comparison.policy, comparison.product_keys(image));
        let Some(source) = comparison.source(image) else { return };
        let is_unresolved = image.tag.is_none_or(version::is_floating) && comparison.exact(image).is_none();
        for name in source.names() {
            let spec = self.spec(name);
            spec.holders.insert(holder);
            if let Some(running) = running_image(image).filter(|_| is_unresolved) {
                // What a short tag points at now shows whether the image that runs under it is the last.
                spec.short_tags.extend(running.tag.clone().filter(|tag| version::numbers(tag).is_some()));
                spec.resolve.insert(running);
            }
            if let Some(tag) = comparison.tag(image) {
                spec.surveys
                    .entry(comparison.policy.survey_key(tag))
                    .or_insert_with(|| (tag.to_owned(), comparison.policy.clone()));
            }
        }
        let (Some(known), Some(offer)) = (source.repository, comparison.offer(image)) else { return };
        let spec = self.spec(source.in_use());
        spec.digests_of.extend(known.digests.keys().chain(&offer.survey.questions.digests).cloned());
        spec.unanswered.extend(offer.survey.questions.digests.iter().cloned());
        spec.dates_of.extend(offer.survey.questions.dates.iter().filter(|tag| !known.is_dated(tag)).cloned());
    }

    fn add_commit_pair<'a>(
        &mut self,
        line: &LineMembers<'a>,
        comparison: &UpstreamComparison<'a>,
        pair: [ImageView<'a>; 2],
    ) {
        let (estate, builds) = (comparison.estate, pair.map(|image| Build::of(comparison, image)));
        let known = estate.upstreams.ancestry(&builds[0].repository, &builds[0].version, &builds[1].version);
        if known.is_some() || builds.iter().all(|build| build.hash().is_none()) {
            return;
        }
        let project = Project::new(line, comparison, builds.to_vec());
        for (image, build) in pair.into_iter().zip(&builds) {
            let is_checked = comparison.source(image).is_some_and(|source| source.name == image.repository);
            let unread = project.labels_to_read(estate, build);
            if let Some(reference) = unread.filter(|_| is_checked && !counts_as_hub_pull(image.repository)) {
                self.spec(image.repository).labels_of.insert(reference);
            }
        }
        self.to_order.entry(builds[0].repository.clone()).or_default().push((project, builds));
    }

    fn add_products(&mut self, policy: &Policy, repositories: Vec<String>) {
        if policy.definition.eol.as_deref() != Some(NONE) {
            self.named_products.extend(policy.definition.eol.clone());
            self.to_match.extend(repositories);
        }
    }

    /// One tag with several digests may be one image seen from several platforms.
    fn add_retag_suspects(&mut self, estate: &Estate) {
        let mut uses: BTreeMap<(&str, &str), Vec<(ImageView<'_>, Uuid)>> = BTreeMap::new();
        for seen in estate.workloads_at(PRESENT).filter(|seen| !seen.target.only_declares()) {
            for image in
                seen.revision.runs.iter().filter(|run| !seen.is_ignored(run)).map(|run| seen.image(run))
            {
                if let Some(tag) = image.tag.filter(|_| image.digest.is_some()) {
                    uses.entry((image.repository, tag)).or_default().push((image, holder(&seen)));
                }
            }
        }
        for ((repository, _), uses) in uses {
            let digests = uses.iter().filter_map(|(image, _)| image.digest);
            let images: BTreeSet<&Digest> =
                digests.map(|digest| estate.upstreams.whole_image(repository, digest)).collect();
            if images.len() > 1 {
                let spec = self.spec(repository);
                spec.holders.extend(uses.iter().map(|(_, holder)| holder));
                spec.resolve.extend(uses.iter().filter_map(|(image, _)| running_image(*image)));
            }
        }
    }

    /// A retag may be one image, reported first by its index's digest and then by its platform's.
    fn add_recent_retags(&mut self, estate: &Estate) {
        let Some(newest) = estate.history.last() else { return };
        for entry in estate.history.iter().rev().take_while(|entry| entry.at + RETAG_DOUBT >= newest.at) {
            let HistoryKind::VersionChanged { workload, from, to } = entry.kind else { continue };
            let images = [from, to].map(|id| estate.catalog.image(id));
            if images[0].version() != images[1].version() || estate.changed_no_image(entry.kind) {
                continue;
            }
            // Only what is checked anyway, and what still runs.
            let spec = self.repositories.get_mut(images[1].repository);
            if let Some(spec) = spec.filter(|_| estate.workload_at(workload, PRESENT).is_some()) {
                Arc::make_mut(spec).resolve.extend(images.into_iter().filter_map(running_image));
            }
        }
    }

    /// Scanners name an image by its index, where some platforms report their own manifest's digest.
    fn add_unscanned_platforms(&mut self, estate: &Estate) {
        let scans = &estate.scans;
        if scans.records.values().flatten().all(|record| record.sbom_hash.is_some()) {
            return;
        }
        for (_, id) in estate.workloads_at(PRESENT).flat_map(|seen| uses::images_of(&seen)) {
            let image = estate.catalog.image(id);
            let is_unscanned = |own: &Digest| scans.whole(own) == own && scans.of_image(own).next().is_none();
            if let Some(spec) =
                self.repositories.get_mut(image.repository).filter(|_| image.digest.is_some_and(is_unscanned))
            {
                // On Docker Hub, reading an index for every image would spend the pull quota.
                Arc::make_mut(spec)
                    .resolve
                    .extend(running_image(image).filter(|_| !counts_as_hub_pull(image.repository)));
            }
        }
    }

    pub(super) fn spec(&mut self, repository: &str) -> &mut CheckSpec {
        let new = || Arc::new(CheckSpec { repository: repository.to_owned(), ..CheckSpec::default() });
        Arc::make_mut(self.repositories.entry(repository.to_owned()).or_insert_with(new))
    }
}

impl CheckSpec {
    /// A check for no service, by those who run the repository's images.
    pub fn of_users(estate: &Estate, repository: &str) -> Self {
        let users =
            estate.workloads_ever_named(repository).iter().filter_map(|id| estate.workload_at(*id, PRESENT));
        Self {
            repository: repository.to_owned(),
            holders: users.map(|seen| holder(&seen)).collect(),
            ..Self::default()
        }
    }

    pub fn host(&self) -> &str {
        ChartAddress::parse(&self.repository)
            .map_or(self.repository.split('/').next().unwrap_or_default(), |chart| chart.host)
    }

    pub fn request(&self, check: Option<&Check>) -> RegistryCheck {
        RegistryCheck {
            repository: self.repository.clone(),
            chart: self.chart.clone(),
            credentials_ref: Some(self.host().to_owned()),
            digests_of: self.digests_of.union(&self.short_tags).cloned().collect(),
            dates_of: check
                .and_then(|check| check.date_of.as_ref())
                .into_iter()
                .chain(&self.dates_of)
                .cloned()
                .collect(),
            labels_of: check
                .iter()
                .flat_map(|check| check.labels_of.keys())
                .filter(|reference| !self.labels_of.contains(*reference))
                .chain(&self.labels_of)
                .cloned()
                .collect(),
            resolve: self.resolve.iter().take(MAX_IMAGES_PER_CHECK).cloned().collect(),
            source_of: check.and_then(|check| check.source_of.clone()),
            test_list: true,
            known_cache: check.and_then(|check| check.cache.clone()),
            requested_at: check.and_then(|check| check.requested_at),
        }
    }

    /// What makes a check due at once if the last one did not cover it.
    pub fn subjects(&self) -> impl Iterator<Item = &str> {
        let named =
            self.services.iter().chain(self.resolve.iter().map(|image| &image.digest)).map(String::as_str);
        let named = named
            .chain(self.unanswered.iter().chain(&self.dates_of).chain(&self.labels_of).map(String::as_str));
        let named = named.chain(self.chart.iter().flat_map(|chart| &chart.running).map(String::as_str));
        named.chain(self.holders.contains(&SERVER).then_some("/server"))
    }

    /// The server asks a public registry anonymously, and leaves the rest to those who run the image.
    pub fn checkers(&self, is_open: bool, check: Option<&Check>) -> Vec<Uuid> {
        let is_handed_over = check.is_some_and(|check| check.handed_over) && !self.holders.is_empty();
        if is_open && !is_handed_over { vec![ANONYMOUS] } else { self.holders.iter().copied().collect() }
    }
}

pub(super) fn holder(seen: &WorkloadAt<'_>) -> Uuid {
    seen.target.agent.unwrap_or(SERVER)
}

fn running_image(image: ImageView<'_>) -> Option<RunningImage> {
    Some(RunningImage { tag: image.tag.map(str::to_owned), digest: image.digest?.to_string() })
}
