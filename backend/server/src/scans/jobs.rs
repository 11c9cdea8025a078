//! The two calls of a host with a scanner, which may be an agent or the server itself.

use std::collections::HashMap;
use std::sync::Arc;

use goliash_core::decide::scans::{self, Scan};
use goliash_core::decide::text::shown_error;
use goliash_core::estate::PRESENT;
use goliash_core::log::SYSTEM;
use goliash_core::log::event::Digest;
use goliash_core::refusal::Refusal;
use goliash_core::scans::queue::{Candidate, Work};
use goliash_core::state::{EstateAt, SERVER, ScanAttempt};
use goliash_shared::scan::{
    MAX_DOCUMENT_BYTES, ScanJob, ScanOffer, ScanReport, ScanResult, Scanner, TRIVY_OPERATOR,
};
use uuid::Uuid;

use super::sboms::{self, Packed};
use crate::app::App;
use crate::failure::Failure;
use crate::threads::blocking;

pub async fn next_job(app: &Arc<App>, host: Uuid, offer: ScanOffer) -> Result<Option<ScanJob>, Failure> {
    let (reader, own) = (Arc::clone(app), offer.clone());
    let due = app.read(move |view| {
        let queue = reader.scan_queue.recent(view, reader.horizon());
        let work = |(index, one): (usize, &Candidate)| Some((index, one.work(view, host, &own)?));
        (queue.0.iter().enumerate().filter_map(work).collect::<Vec<(usize, Work)>>(), queue)
    });
    let ((due, queue), mut may_pull) = (due.await?, HashMap::new());
    for (index, work) in due {
        let candidate = &queue.0[index];
        let (sbom, digest) = match work {
            Work::Match(hash, digest) => (sboms::load(app, hash).await?, digest),
            Work::Pull => (None, candidate.digest.clone()),
        };
        if sbom.is_none() && host == SERVER && !server_may_pull(app, candidate, &mut may_pull).await? {
            continue;
        }
        let mut write = app.store.write().await?;
        let mut status = app.store.state().latest.scan(&digest);
        // Another host may have taken it meanwhile.
        if candidate.work(&EstateAt::new(&app.store.state(), PRESENT, write.now()), host, &offer).is_some() {
            let failures = status.attempts.get(&host).map_or(0, |last| last.failures).saturating_add(1);
            status.attempts.insert(host, ScanAttempt { began_at: write.now(), failures, has_ended: false });
            write.put_scan(status);
            write.commit().await?;
            return Ok(Some(ScanJob {
                repository: candidate.repository.clone(),
                digest: digest.to_string(),
                sbom,
            }));
        }
    }
    Ok(None)
}

/// What an agent reports must not lead the server to a host that nobody has named to it. `known` is by registry.
async fn server_may_pull(
    app: &App,
    candidate: &Candidate,
    known: &mut HashMap<String, (bool, bool)>,
) -> Result<bool, Failure> {
    let (registries, repository) = (&app.clients.upstream()?.registries, &candidate.repository);
    let registry = repository.split('/').next().unwrap_or_default();
    if !known.contains_key(registry) {
        known.insert(
            registry.to_owned(),
            (registries.may_contact(repository).await, registries.is_known(repository).await),
        );
    }
    let (may_contact, is_known) = known[registry];
    Ok(may_contact && (is_known || candidate.holders.contains(&SERVER)))
}

/// Says whether it was kept. An agent reports only on the images that its own targets ran.
pub async fn take_result(app: &Arc<App>, host: Uuid, result: ScanResult) -> Result<bool, Failure> {
    let ScanResult { digest, report, sbom, database_built_at, error } = result;
    let (digest, reader) = (scans::digest(&digest)?, Arc::clone(app));
    if sbom.as_ref().is_some_and(|sbom| sbom.len() > MAX_DOCUMENT_BYTES) {
        return Err(Refusal::invalid(
            "sbom",
            format!("it is over the limit of {} MiB", MAX_DOCUMENT_BYTES >> 20),
        )
        .into());
    }
    let own = digest.clone();
    let prepared = app.read(move |view| {
        let has_job = view.latest.scans.get(&own).is_some_and(|status| status.attempts.contains_key(&host));
        let is_its_own =
            has_job || reader.scan_queue.recent(view, reader.horizon()).is_held(view.estate, &own, host);
        is_its_own.then(|| report.map(|report| scan_of(view, report, own)).transpose()).transpose()
    });
    let Some(mut scan) = prepared.await?? else { return Ok(false) };
    let is_job = scan.as_ref().is_none_or(|scan| scan.is_unfiltered);
    let packed = match (&mut scan, sbom) {
        (Some(scan), Some(sbom)) if is_job => {
            let packed = blocking(move || Packed::of(&sbom)).await?;
            scan.sbom_hash = Some(packed.hash.clone());
            Some(packed)
        }
        _ => None,
    };

    let mut write = app.store.write().await?;
    let (mut status, now) = (app.store.state().latest.scan(&digest), write.now());
    let events = scan
        .iter()
        .flat_map(|scan| scan.record(&app.store.state().estate, &mut status, now))
        .collect::<Vec<_>>();
    if let Some(attempt) = status.attempts.get_mut(&host).filter(|_| is_job) {
        *attempt = ScanAttempt {
            failures: if scan.is_some() { 0 } else { attempt.failures },
            has_ended: true,
            ..*attempt
        };
        status.matched.extend(scan.map(|scan| (scan.source, (attempt.began_at, database_built_at))));
    }
    status.error = error.as_deref().map(shown_error).or(status.error.filter(|_| !is_job));
    if let Some(packed) = packed {
        packed.save(&mut write).await?;
    }
    write.append(SYSTEM, events);
    write.put_scan(status);
    write.commit().await?;
    Ok(true)
}

fn scan_of(view: &EstateAt<'_>, report: ScanReport, digest: Digest) -> Result<Scan, Refusal> {
    let is_unfiltered = Scanner::ALL.iter().any(|scanner| scanner.as_str() == report.source);
    if !is_unfiltered && report.source != TRIVY_OPERATOR {
        return Err(Refusal::invalid(
            "report.source",
            format!("it must be trivy, grype or {TRIVY_OPERATOR}"),
        ));
    }
    let report = ScanReport { digests: Vec::new(), manifest_digest: None, ..report };
    let mut scan = Scan::new(view.estate, report, Some(digest))?;
    scan.is_unfiltered = is_unfiltered;
    Ok(scan)
}

/// Records each report as a scanner's own, in one commit, for the demo.
pub async fn as_if_scanned(app: &App, reports: Vec<(Digest, ScanReport)>) -> Result<(), Failure> {
    let mut write = app.store.write().await?;
    for (digest, report) in reports {
        let (state, now) = (app.store.state(), write.now());
        let mut status = state.latest.scan(&digest);
        let scan = scan_of(&EstateAt::new(&state, PRESENT, now), report, digest)?;
        write.append(SYSTEM, scan.record(&state.estate, &mut status, now));
        write.put_scan(status);
    }
    Ok(write.commit().await?)
}
