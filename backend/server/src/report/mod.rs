//! The audit report. Its files depend only on the log up to a position and on its manifest, so they can be made again.
//!
//! A change to what the files hold makes a new format. Reports of a released format must still verify.

mod contents;
mod page;
mod tables;

use std::collections::BTreeMap;
use std::sync::Arc;

use goliash_core::estate::{Estate, PRESENT};
use goliash_core::log::event::Event;
use goliash_core::log::scans::ScanEvent;
use goliash_core::refusal::Refusal;
use goliash_core::state::WorkspaceState;
use goliash_shared::api::{REPORT_MANIFEST, ReportManifest};
use goliash_shared::time::Timestamp;
use sha2::{Digest, Sha256};

use crate::app::App;
use crate::failure::Failure;
use crate::proof::REPRODUCING;
use crate::threads::blocking;
use contents::Contents;

const FORMAT: u32 = 1;

/// By name.
type Files = BTreeMap<String, String>;

/// The manifest is among the files too. Its hash goes into the log, which is what shows it to be genuine.
pub async fn make(
    app: &Arc<App>,
    actor: &str,
    from: Timestamp,
    to: Option<Timestamp>,
    environment: Option<String>,
) -> Result<(ReportManifest, Files), Failure> {
    let (_permit, reader) = (REPRODUCING.acquire().await, Arc::clone(app));
    app.store.catch_up().await?;
    let mut state = WorkspaceState::clone(&app.store.state());
    // A deadline may have begun to run before the retention.
    if !state.estate.retention.forgettings.is_empty() {
        state.estate = app.store.state_at(state.estate.link.position, Estate::default()).await?.estate;
    }
    let make = move || {
        let manifest = contents::blank_manifest(&state, reader.now(), (from, to), environment)?;
        Ok::<_, Refusal>(render(&state, manifest))
    };
    let (manifest, mut files) = blocking(make).await??;
    let made =
        ScanEvent::ReportMade { from: manifest.from, to: manifest.to, manifest_hash: hash(&text(&manifest)) };
    app.command(actor, |_| Ok(vec![Event::Scan(made)])).await?;
    files.insert(REPORT_MANIFEST.to_owned(), text(&manifest));
    Ok((manifest, files))
}

/// The manifest with the hashes of the files as the log gives them, its own among them.
pub async fn reproduce(app: &Arc<App>, given: ReportManifest) -> Result<ReportManifest, Failure> {
    if given.format != FORMAT {
        return Err(Refusal::invalid("format", "a newer version of Goliash made this report").into());
    }
    let own_hash = hash(&text(&given));
    let key = own_hash.clone();
    if !app.read(move |view| view.estate.scans.reports.contains(&key)).await? {
        let reason = "the log has no record of this manifest.json: it was changed, or comes from another log";
        return Err(Refusal::conflict(reason).into());
    }
    let _permit = REPRODUCING.acquire().await;
    let state = app.store.state_at(given.log_position, Estate::default()).await?;
    if hex::encode(state.estate.link.hash) != given.log_hash {
        let reason = format!(
            "event {} has another hash than the report's, so the log was rewritten",
            given.log_position
        );
        return Err(Refusal::conflict(reason).into());
    }
    let (mut manifest, _) = blocking(move || render(&state, given)).await?;
    manifest.files.insert(REPORT_MANIFEST.to_owned(), own_hash);
    Ok(manifest)
}

fn render(state: &WorkspaceState, manifest: ReportManifest) -> (ReportManifest, Files) {
    let contents = Contents::of(&contents::view(state, &manifest, PRESENT), &manifest);
    let mut files = tables::files(state, &manifest, &contents);
    let hashes = |files: &Files| files.iter().map(|(name, text)| (name.clone(), hash(text))).collect();
    files.insert("report.html".to_owned(), page::html(&state.estate, &manifest, &contents, &hashes(&files)));
    drop(contents);
    (ReportManifest { files: hashes(&files), ..manifest }, files)
}

fn text(manifest: &ReportManifest) -> String {
    serde_json::to_string_pretty(manifest).expect("API types have only text for map keys") + "\n"
}

fn hash(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}
