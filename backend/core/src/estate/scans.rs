//! What scanners have found in each image, and the fold of those events.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::api::DeadlineKind;
use goliash_shared::scan::{ScanDoubt, ScanSeverity};
use goliash_shared::time::{Span, Timestamp};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::catalog::Translator;
use super::fold::Fault;
use super::interner::Interner;
use super::{EnvironmentId, Estate, HistoryKind, Name, ServiceId};
use crate::log::event::Digest;
use crate::log::scans::{PackageFindings, ScanEvent};

type DigestMap<T> = IndexMap<Digest, T, foldhash::fast::RandomState>;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Scans {
    /// By id.
    pub advisories: IndexMap<String, Advisory>,
    /// The advisories that each other id stands for.
    aliases: BTreeMap<String, BTreeSet<AdvisoryId>>,
    /// Images share most of theirs with their base image.
    findings: Interner<Finding>,
    /// By the digest that each was reported for, and one for each source.
    pub records: DigestMap<Vec<ScanRecord>>,
    index_of: DigestMap<Digest>,
    platforms_of: DigestMap<Vec<Digest>>,
    /// The ids in the catalogue of known exploited vulnerabilities.
    pub catalogue: BTreeSet<String>,
    pub announcements: Vec<Announcement>,
    pub deadlines: BTreeMap<DeadlineKind, Span>,
    /// The hashes of the audit reports' manifests.
    pub reports: BTreeSet<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AdvisoryId(pub u32);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Advisory {
    pub title: Option<String>,
    /// A scanner has said so, whatever the catalogue says.
    pub is_reported_exploited: bool,
    pub is_exploited: bool,
    /// Indexes into [`Scans::announcements`].
    pub announcements: Vec<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Finding {
    pub advisory: AdvisoryId,
    pub package: Name,
    pub installed: Name,
    pub fixed_in: Option<Name>,
    pub severity: ScanSeverity,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ScanRecord {
    pub source: String,
    pub sbom_hash: Option<String>,
    pub doubt: Option<ScanDoubt>,
    /// The numbers of its findings, by when they were first reported.
    batches: Vec<(Timestamp, Vec<u32>)>,
    /// Kept apart, since every cell of the matrix asks.
    pub exploited: BTreeSet<AdvisoryId>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Announcement {
    pub advisory: AdvisoryId,
    pub rating: Rating,
    pub places: Vec<(EnvironmentId, Option<ServiceId>)>,
}

/// How bad an advisory is in some images.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rating {
    pub is_exploited: bool,
    pub has_fix: bool,
    pub severity: ScanSeverity,
}

impl Rating {
    /// Sorts the worst first.
    pub fn rank(self) -> (bool, bool, ScanSeverity) {
        (!self.is_exploited, !self.has_fix, self.severity)
    }

    /// Whether someone should hear of it unasked.
    pub fn is_pressing(self) -> bool {
        self.is_exploited || (self.has_fix && self.severity <= ScanSeverity::High)
    }

    pub fn join(self, other: Self) -> Self {
        Self { has_fix: self.has_fix || other.has_fix, severity: self.severity.min(other.severity), ..self }
    }
}

impl Scans {
    /// What stands for an image on all its platforms.
    pub fn whole<'a>(&'a self, digest: &'a Digest) -> &'a Digest {
        self.index_of.get(digest).unwrap_or(digest)
    }

    /// Every digest that the image is known by.
    pub fn digests_of<'a>(&'a self, digest: &'a Digest) -> impl Iterator<Item = &'a Digest> {
        let whole = self.whole(digest);
        std::iter::once(whole).chain(self.platforms_of.get(whole).into_iter().flatten())
    }

    /// Every record of the image, each with the digest that it is kept under.
    pub fn of_image<'a>(&'a self, digest: &'a Digest) -> impl Iterator<Item = (&'a Digest, &'a ScanRecord)> {
        let known = self.digests_of(digest).filter_map(|digest| self.records.get_key_value(digest));
        known.flat_map(|(digest, records)| records.iter().map(move |record| (digest, record)))
    }

    pub fn record(&self, digest: &Digest, source: &str) -> Option<&ScanRecord> {
        self.records.get(digest)?.iter().find(|record| record.source == source)
    }

    /// Each with when it was first reported.
    pub fn findings<'a>(&'a self, record: &'a ScanRecord) -> impl Iterator<Item = (&'a Finding, Timestamp)> {
        record
            .batches
            .iter()
            .flat_map(move |(at, all)| all.iter().map(move |one| (&self.findings[*one], *at)))
    }

    /// What all sources have found in the image. An advisory can come several times.
    pub fn findings_in<'a>(&'a self, digest: &'a Digest) -> impl Iterator<Item = (&'a Finding, Timestamp)> {
        self.of_image(digest).flat_map(|(_, record)| self.findings(record))
    }

    pub fn rating(&self, finding: &Finding) -> Rating {
        let is_exploited = self.advisory(finding.advisory).1.is_exploited;
        Rating { is_exploited, has_fix: finding.fixed_in.is_some(), severity: finding.severity }
    }

    /// With its id.
    pub fn advisory(&self, id: AdvisoryId) -> (&str, &Advisory) {
        let (id, advisory) = self.advisories.get_index(id.0 as usize).expect("advisories are never removed");
        (id, advisory)
    }

    /// The advisories that have this id, or had it in a scanner's report.
    pub fn named(&self, id: &str) -> BTreeSet<AdvisoryId> {
        let own = self.advisories.get_index_of(id).map(|index| AdvisoryId(index as u32));
        self.aliases.get(id).into_iter().flatten().copied().chain(own).collect()
    }

    /// Says whether that was news.
    pub(super) fn link(&mut self, digest: &Digest, index: &Digest) -> bool {
        let (digest, index) = (self.whole(digest).clone(), self.whole(index).clone());
        if digest == index {
            return false;
        }
        let mut moved = self.platforms_of.swap_remove(&digest).unwrap_or_default();
        moved.push(digest);
        self.index_of.extend(moved.iter().map(|one| (one.clone(), index.clone())));
        self.platforms_of.entry(index).or_default().extend(moved);
        true
    }

    pub(super) fn times_mut(&mut self) -> impl Iterator<Item = &mut Timestamp> {
        self.records.values_mut().flatten().flat_map(|record| &mut record.batches).map(|(at, _)| at)
    }

    pub(super) fn translate(&mut self, catalog: &mut Translator<'_>) {
        let translated = (0..self.findings.count()).map(|number| {
            let mut one = self.findings[number];
            one.fixed_in
                .iter_mut()
                .chain([&mut one.package, &mut one.installed])
                .for_each(|name| catalog.name(name));
            one
        });
        self.findings = Interner::of(translated.collect());
    }

    fn ensure_advisory(&mut self, id: &str) -> AdvisoryId {
        let index = self.advisories.get_index_of(id).unwrap_or_else(|| {
            let advisory = Advisory { is_exploited: self.catalogue.contains(id), ..Advisory::default() };
            self.advisories.insert_full(id.to_owned(), advisory).0
        });
        AdvisoryId(index as u32)
    }

    fn exploited_in(&self, record: &ScanRecord) -> BTreeSet<AdvisoryId> {
        let all = self.findings(record).map(|(finding, _)| finding.advisory);
        all.filter(|id| self.advisory(*id).1.is_exploited).collect()
    }
}

impl Estate {
    pub(super) fn apply_scan(&mut self, event: &ScanEvent, at: Timestamp) -> Result<(), Fault> {
        match event {
            ScanEvent::Scanned { digest, source, sbom_hash, doubt, added, removed, .. } => {
                let doubt = doubt.as_deref().map(str::parse).transpose()?;
                let (added, removed) = (self.number_findings(added)?, self.number_findings(removed)?);
                let records = self.scans.records.entry(digest.clone()).or_default();
                let known = records.iter().position(|record| record.source == *source);
                let mut record = known.map(|index| records.remove(index)).unwrap_or_default();
                (record.source, record.sbom_hash, record.doubt) = (source.clone(), sbom_hash.clone(), doubt);
                self.revise_record(&mut record, added, &removed, at);
                self.scans.records[digest].push(record);
            }
            ScanEvent::Linked { digest, index } => self.link_digests(digest, index),
            ScanEvent::Described { id, title, aliases, is_exploited } => {
                let own = self.scans.ensure_advisory(id);
                for alias in aliases {
                    self.scans.aliases.entry(alias.clone()).or_default().insert(own);
                }
                let advisory = &mut self.scans.advisories[own.0 as usize];
                advisory.title = title.clone().or(advisory.title.take());
                if *is_exploited {
                    advisory.is_reported_exploited = true;
                    self.review_exploited();
                }
            }
            ScanEvent::CatalogueChanged { added, removed } => {
                removed.iter().for_each(|id| _ = self.scans.catalogue.remove(id));
                self.scans.catalogue.extend(added.iter().cloned());
                self.review_exploited();
            }
            ScanEvent::Announced { id, severity, is_exploited, has_fix, places } => {
                let rating =
                    Rating { is_exploited: *is_exploited, has_fix: *has_fix, severity: severity.parse()? };
                let place = |(environment, service): &(u32, Option<String>)| {
                    let service = service.as_deref().map(|name| self.known_service(name)).transpose()?;
                    Ok((self.known_environment(*environment)?, service))
                };
                let places = places.iter().map(place).collect::<Result<_, Fault>>()?;
                let advisory = self.scans.ensure_advisory(id);
                self.announce(Announcement { advisory, rating, places }, at);
            }
            ScanEvent::DeadlinesSet { deadlines } => {
                let deadline =
                    |(kind, seconds): &(String, i64)| Ok((kind.parse()?, Span::seconds(0.max(*seconds))));
                self.scans.deadlines = deadlines.iter().map(deadline).collect::<Result<_, Fault>>()?;
            }
            ScanEvent::ReportMade { manifest_hash, .. } => {
                _ = self.scans.reports.insert(manifest_hash.clone())
            }
        }
        Ok(())
    }

    pub(super) fn link_digests(&mut self, digest: &Digest, index: &Digest) {
        if self.scans.link(digest, index)
            && self.scans.of_image(index).any(|(_, one)| !one.exploited.is_empty())
        {
            self.reshape();
        }
    }

    fn number_findings(&mut self, packages: &[PackageFindings]) -> Result<BTreeSet<u32>, Fault> {
        let mut numbers = BTreeSet::new();
        for PackageFindings { package, installed, findings } in packages {
            let (package, installed) = (self.catalog.intern(package), self.catalog.intern(installed));
            for one in findings {
                let finding = Finding {
                    severity: one.severity.parse()?,
                    advisory: self.scans.ensure_advisory(&one.id),
                    fixed_in: one.fixed_in.as_deref().map(|version| self.catalog.intern(version)),
                    package,
                    installed,
                };
                numbers.insert(self.scans.findings.intern(&finding, Clone::clone));
            }
        }
        Ok(numbers)
    }

    fn revise_record(
        &mut self,
        record: &mut ScanRecord,
        added: BTreeSet<u32>,
        removed: &BTreeSet<u32>,
        at: Timestamp,
    ) {
        // An advisory that gains a fix or another severity keeps its date, from which its deadline runs.
        let mut batch_of: BTreeMap<AdvisoryId, usize> = BTreeMap::new();
        for (index, (_, batch)) in record.batches.iter_mut().enumerate().rev() {
            batch_of.extend(batch.iter().map(|number| (self.scans.findings[*number].advisory, index)));
            batch.retain(|number| !removed.contains(number));
        }
        let newest = record.batches.len();
        record.batches.push((at, Vec::new()));
        for number in added {
            let index = batch_of.get(&self.scans.findings[number].advisory).unwrap_or(&newest);
            record.batches[*index].1.push(number);
        }
        record.batches.retain(|(_, batch)| !batch.is_empty());
        record.batches.iter_mut().for_each(|(_, batch)| batch.shrink_to_fit());
        let exploited = self.scans.exploited_in(record);
        if exploited != record.exploited {
            record.exploited = exploited;
            self.reshape();
        }
    }

    fn review_exploited(&mut self) {
        let (scans, mut has_changed) = (&mut *self.scans, false);
        for (id, advisory) in &mut scans.advisories {
            let is_exploited = advisory.is_reported_exploited || scans.catalogue.contains(id);
            has_changed |= std::mem::replace(&mut advisory.is_exploited, is_exploited) != is_exploited;
        }
        if has_changed {
            let all: Vec<_> =
                scans.records.values().flatten().map(|record| scans.exploited_in(record)).collect();
            scans.records.values_mut().flatten().zip(all).for_each(|(record, own)| record.exploited = own);
            self.reshape();
        }
    }

    fn announce(&mut self, announcement: Announcement, at: Timestamp) {
        let Scans { advisories, announcements, .. } = &mut *self.scans;
        let earlier = &mut advisories[announcement.advisory.0 as usize].announcements;
        let alike = earlier.iter().map(|index| &announcements[*index]).filter(|one| {
            (one.rating.is_exploited, one.rating.is_pressing())
                == (announcement.rating.is_exploited, announcement.rating.is_pressing())
        });
        let reached: BTreeSet<EnvironmentId> =
            alike.flat_map(|one| &one.places).map(|place| place.0).collect();
        let is_repeat = announcement.places.iter().all(|place| reached.contains(&place.0));
        let index = announcements.len();
        earlier.push(index);
        announcements.push(announcement);
        self.remember(at, 0, HistoryKind::VulnerabilityFound { announcement: index, is_repeat });
    }
}
