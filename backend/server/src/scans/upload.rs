//! A report that someone uploads, such as a build pipeline.

use std::sync::Arc;

use goliash_core::decide::scans::{self, Scan};
use goliash_core::estate::{ImageId, is_recent};
use goliash_core::refusal::Refusal;
use goliash_core::scans::coverage::{MAX_AGE, Unscanned};
use goliash_core::state::EstateAt;
use goliash_host::errors::describe;
use goliash_shared::api::ScanImport;
use goliash_shared::scan::ScanReport;
use sha2::{Digest, Sha256};

use crate::app::App;
use crate::failure::Failure;

pub struct Upload {
    report: ScanReport,
    hash: String,
}

impl Upload {
    pub fn read(file: &[u8]) -> Result<Self, Refusal> {
        let mut report =
            goliash_registry::scanners::read(file).map_err(|error| Refusal::unreadable(describe(&error)))?;
        // It may have been filtered, so it never shares a record with a scan that Goliash ran.
        report.source += " upload";
        Ok(Self { report, hash: hex::encode(Sha256::digest(file)) })
    }
}

pub async fn import(
    app: &Arc<App>,
    actor: &str,
    upload: Upload,
    digest: Option<&str>,
) -> Result<ScanImport, Failure> {
    let named = digest.map(scans::digest).transpose()?;
    let prepared = app.read(move |view| {
        let mut scan = Scan::new(view.estate, upload.report, named)?;
        scan.report_hash = Some(upload.hash);
        Ok::<_, Refusal>((remarks(view, &scan), scan))
    });
    let (remarks, scan) = prepared.await??;
    let mut write = app.store.write().await?;
    let mut status = app.store.state().latest.scan(&scan.digest);
    let events = scan.record(&app.store.state().estate, &mut status, write.now());
    let changed = !events.is_empty();
    write.append(actor, events);
    write.put_scan(status);
    write.commit().await?;
    let (digest, vulnerabilities) = (scan.digest.to_string(), scan.advisories());
    Ok(ScanImport { digest, vulnerabilities, source: scan.source, changed, doubt: scan.doubt, remarks })
}

fn remarks(view: &EstateAt<'_>, scan: &Scan) -> Vec<String> {
    let (catalog, scans) = (&view.estate.catalog, &view.estate.scans);
    let is_old = !scan.as_of.is_some_and(|at| is_recent(at, MAX_AGE, view.now));
    let old = is_old.then(|| Unscanned::Old(scan.as_of.filter(|at| *at <= view.now)));
    let lack = scan.doubt.map(Unscanned::Doubted).or(old);
    let own: Vec<_> = scan.digests().flat_map(|digest| scans.digests_of(digest)).collect();
    let is_it = |id: ImageId| catalog.image(id).digest.is_some_and(|digest| own.contains(&digest));
    let unseen =
        (!catalog.image_ids().any(is_it)).then(|| "No target has reported this digest yet.".to_owned());
    let lack = lack
        .map(|lack| format!("Its findings count, but it does not make the image scanned: {}.", lack.words()));
    lack.into_iter().chain(unseen).collect()
}
