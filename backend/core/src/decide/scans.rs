//! Turns a scanner's report into the events for what it adds. One that tells nothing new gives none.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::image::is_digest;
use goliash_shared::redact;
use goliash_shared::scan::{MAX_FINDINGS, ScanDoubt, ScanFinding, ScanReport, ScanSeverity, advisory_id};
use goliash_shared::time::Timestamp;

use crate::estate::{Estate, is_ahead};
use crate::log::event::{Digest, Event};
use crate::log::scans::{PackageFinding, PackageFindings, ScanEvent};
use crate::refusal::Refusal;
use crate::state::ScanStatus;

const MAX_TEXT_BYTES: usize = 200;

/// A report whose text is within the limits, and whose image is known.
pub struct Scan {
    pub digest: Digest,
    pub source: String,
    pub doubt: Option<ScanDoubt>,
    pub as_of: Option<Timestamp>,
    pub report_hash: Option<String>,
    pub sbom_hash: Option<String>,
    /// Goliash ran the scanner itself, so no filter has hidden a finding.
    pub is_unfiltered: bool,
    /// Other digests of the same image.
    copies: Vec<Digest>,
    findings: Vec<ScanFinding>,
}

/// A package, its version, an advisory, its severity and its fix.
type Key<'a> = (&'a str, &'a str, &'a str, ScanSeverity, Option<&'a str>);

/// A digest as people give it, alone or after an image's name.
pub fn digest(typed: &str) -> Result<Digest, Refusal> {
    let text = typed.trim().rsplit('@').next().unwrap_or_default().to_ascii_lowercase();
    let text = if text.contains(':') { text } else { format!("sha256:{text}") };
    match is_digest(&text) {
        true => Ok(text.as_str().into()),
        false => Err(Refusal::invalid("digest", "it must be sha256: and all 64 digits of the hash")),
    }
}

impl Scan {
    /// `named` is the digest that someone says the report is about. It comes before the report's own.
    pub fn new(estate: &Estate, report: ScanReport, named: Option<Digest>) -> Result<Self, Refusal> {
        if report.findings.len() > MAX_FINDINGS {
            return Err(Refusal::unreadable(format!(
                "the report is over the limit of {MAX_FINDINGS} findings"
            )));
        }
        let valid = |text: &String| is_digest(text).then(|| Digest::from(text.as_str()));
        let in_registry: Vec<Digest> = report.digests.iter().filter_map(valid).collect();
        let own: Vec<Digest> =
            in_registry.iter().cloned().chain(report.manifest_digest.iter().filter_map(valid)).collect();
        let is_own =
            |named: &Digest| own.iter().any(|one| estate.scans.whole(one) == estate.scans.whole(named));
        let (digest, copies, doubt) = match named.filter(|named| !is_own(named)) {
            Some(other) => (other, Vec::new(), (!in_registry.is_empty()).then_some(ScanDoubt::OtherImage)),
            None => {
                let reason =
                    "the report names no image's digest, as when a file was scanned; give the digest";
                let (first, rest) = own.split_first().ok_or_else(|| Refusal::invalid("digest", reason))?;
                (first.clone(), rest.to_vec(), None)
            }
        };
        Ok(Self {
            digest,
            source: tidy(&report.source),
            doubt: report.doubt.or(doubt),
            as_of: report.as_of,
            report_hash: None,
            sbom_hash: None,
            is_unfiltered: false,
            copies,
            findings: report.findings.into_iter().map(normalised).collect::<Result<_, _>>()?,
        })
    }

    pub fn digests(&self) -> impl Iterator<Item = &Digest> {
        std::iter::once(&self.digest).chain(&self.copies)
    }

    pub fn advisories(&self) -> usize {
        self.findings.iter().map(|one| &one.id).collect::<BTreeSet<_>>().len()
    }

    /// Its events. `status` is the image's row, which notes how recent the report is.
    pub fn record(&self, estate: &Estate, status: &mut ScanStatus, now: Timestamp) -> Vec<Event> {
        let (scans, known) = (&estate.scans, estate.scans.record(&self.digest, &self.source));
        let as_of = self.as_of.filter(|at| !is_ahead(*at, now));
        let last = status.as_of.get(&self.source).copied().filter(|at| !is_ahead(*at, now));
        let is_newest = self.doubt.is_none() && as_of >= last;
        status.as_of.extend(as_of.filter(|_| is_newest).map(|at| (self.source.clone(), at)));

        let text = |name| estate.catalog.text(name);
        let before: BTreeSet<Key<'_>> = (known.into_iter().flat_map(|record| scans.findings(record)))
            .map(|(one, _)| {
                let id = scans.advisory(one.advisory).0;
                (text(one.package), text(one.installed), id, one.severity, one.fixed_in.map(text))
            })
            .collect();
        let after: BTreeSet<Key<'_>> = (self.findings.iter())
            .map(|one| (&*one.package, &*one.installed, &*one.id, one.severity, one.fixed_in.as_deref()))
            .collect();
        // A report does not say that it was filtered. It has to show a finding of the same kind to withdraw one.
        let kinds: BTreeSet<(ScanSeverity, bool)> =
            after.iter().map(|key| (key.3, key.4.is_some())).collect();
        let restated: BTreeSet<_> = after.iter().map(|key| (key.0, key.1, key.2)).collect();
        let is_withdrawn = |key: &&Key<'_>| {
            is_newest
                && (self.is_unfiltered
                    || kinds.contains(&(key.3, key.4.is_some()))
                    || restated.contains(&(key.0, key.1, key.2)))
        };
        let (added, removed) = (
            by_package(after.difference(&before)),
            by_package(before.difference(&after).filter(is_withdrawn)),
        );

        // A report that proves nothing takes nothing from one that did.
        let doubt = known.map_or(self.doubt, |known| known.doubt.and(self.doubt));
        let sbom_hash = self.sbom_hash.clone().or_else(|| known?.sbom_hash.clone());
        let is_same = known.is_some_and(|known| (known.doubt, &known.sbom_hash) == (doubt, &sbom_hash));
        let scanned = (!is_same || !added.is_empty() || !removed.is_empty()).then(|| ScanEvent::Scanned {
            digest: self.digest.clone(),
            source: self.source.clone(),
            report_hash: self.report_hash.clone(),
            sbom_hash,
            doubt: doubt.map(|doubt| doubt.to_string()),
            added,
            removed,
        });
        let unlinked = self.copies.iter().filter(|copy| scans.whole(copy) != scans.whole(&self.digest));
        let links =
            unlinked.map(|copy| ScanEvent::Linked { digest: copy.clone(), index: self.digest.clone() });
        self.descriptions(estate).into_iter().chain(links).chain(scanned).map(Event::Scan).collect()
    }

    fn descriptions(&self, estate: &Estate) -> Vec<ScanEvent> {
        let mut by_id: BTreeMap<&String, Vec<&ScanFinding>> = BTreeMap::new();
        self.findings.iter().for_each(|one| by_id.entry(&one.id).or_default().push(one));
        let describe = |(id, all): (&String, Vec<&ScanFinding>)| {
            let (scans, known) = (&estate.scans, estate.scans.advisories.get(id));
            let title = all.iter().find_map(|one| one.title.clone());
            let title = title.filter(|_| known.is_none_or(|known| known.title.is_none()));
            let is_new = |alias: &&String| scans.named(alias).iter().all(|own| scans.advisory(*own).0 != id);
            let aliases: BTreeSet<String> =
                all.iter().flat_map(|one| &one.alias).filter(is_new).cloned().collect();
            let is_exploited = all.iter().any(|one| one.known_exploited)
                && known.is_none_or(|known| !known.is_reported_exploited);
            (title.is_some() || !aliases.is_empty() || is_exploited).then(|| ScanEvent::Described {
                id: id.clone(),
                title,
                aliases: aliases.into_iter().collect(),
                is_exploited,
            })
        };
        by_id.into_iter().filter_map(describe).collect()
    }
}

fn normalised(finding: ScanFinding) -> Result<ScanFinding, Refusal> {
    let filled = |text: Option<String>| text.map(|text| tidy(&text)).filter(|text| !text.is_empty());
    // Passing over a finding could make an image look clean.
    let no_id =
        || Refusal::unreadable(format!("a finding in {:?} has no advisory's id", tidy(&finding.package)));
    let id = advisory_id(&finding.id).or_else(|| filled(Some(finding.id.clone()))).ok_or_else(no_id)?;
    Ok(ScanFinding {
        alias: finding.alias.as_deref().and_then(advisory_id).filter(|alias| *alias != id),
        id,
        title: filled(finding.title),
        package: tidy(&finding.package),
        installed: tidy(&finding.installed),
        fixed_in: filled(finding.fixed_in),
        ..finding
    })
}

/// One short line. A package that was installed from a URL may have its credentials for a version.
fn tidy(text: &str) -> String {
    let text = redact::links(text[..text.floor_char_boundary(4 * MAX_TEXT_BYTES)].trim())
        .replace(char::is_control, " ");
    match text.len() > MAX_TEXT_BYTES {
        true => format!("{}…", &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]),
        false => text,
    }
}

fn by_package<'a>(keys: impl Iterator<Item = &'a Key<'a>>) -> Vec<PackageFindings> {
    let finding = |(_, _, id, severity, fixed_in): &&Key<'_>| PackageFinding {
        id: (*id).to_owned(),
        severity: severity.to_string(),
        fixed_in: fixed_in.map(str::to_owned),
    };
    let package = |same: &[&Key<'_>]| PackageFindings {
        package: same[0].0.to_owned(),
        installed: same[0].1.to_owned(),
        findings: same.iter().map(finding).collect(),
    };
    keys.collect::<Vec<_>>().chunk_by(|one, next| (one.0, one.1) == (next.0, next.1)).map(package).collect()
}
