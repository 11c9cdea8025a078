//! A report's CSV files.

use goliash_core::state::WorkspaceState;
use goliash_core::views::exceptions::Exception;
use goliash_core::views::history;
use goliash_core::views::inventory::{self, as_text};
use goliash_core::views::time_to_fix::Lapse;
use goliash_shared::api::{InventoryQuery, ReportManifest};
use goliash_shared::time::Timestamp;

use super::Files;
use super::contents::{self, Contents};

const EXPOSURE_HEADER: [&str; 14] = [
    "kind",
    "id",
    "severity",
    "known_exploited",
    "environment",
    "service",
    "images",
    "from",
    "to",
    "known_at",
    "due",
    "days",
    "outcome",
    "acknowledgements",
];
const EXCEPTION_HEADER: [&str; 11] = [
    "id",
    "kind",
    "subject",
    "app",
    "environment",
    "vulnerability",
    "reason",
    "created_at",
    "until_version",
    "until",
    "withdrawn_at",
];
const GAP_HEADER: [&str; 8] = ["cause", "target", "image", "digest", "environments", "from", "to", "detail"];

pub fn files(state: &WorkspaceState, manifest: &ReportManifest, contents: &Contents<'_>) -> Files {
    let inventory = |moment: Timestamp| {
        let view = contents::view(state, manifest, moment);
        let query = InventoryQuery {
            environment: manifest.environment.clone(),
            include_ignored: Some(true),
            ..InventoryQuery::default()
        };
        let (containers, _) = inventory::page(&view, &query).expect("only a filter on images can be refused");
        let fields = |row| inventory::csv_fields(&row).map(String::from);
        csv(
            &inventory::CSV_HEADER,
            containers.iter().map(|(seen, run)| fields(inventory::row(&view, seen, run))),
        )
    };
    let of_targets = contents.gaps.iter().map(|gap| {
        let (cause, environments, detail) =
            (gap.cause.as_str(), gap.environments.join(", "), gap.cause.words());
        texts([cause, &gap.target, "", "", &environments, &gap.from.to_string(), &gap.to.to_string(), detail])
    });
    let of_images = contents.unscanned.iter().map(|one| {
        let (digest, environments) = (one.digest.as_deref().unwrap_or_default(), one.environments.join(", "));
        let (from, to) = (one.from.to_string(), one.to.to_string());
        texts(["not_scanned", "", &one.image, digest, &environments, &from, &to, &one.cause.words()])
    });
    let files = [
        ("inventory-start.csv", inventory(manifest.from)),
        ("inventory-end.csv", inventory(manifest.to)),
        ("changes.csv", csv(&history::CSV_HEADER, contents.changes.iter().cloned().map(history::csv_fields))),
        ("exposure.csv", csv(&EXPOSURE_HEADER, contents.lapses.iter().map(|one| lapse(one, manifest.to)))),
        ("exceptions.csv", csv(&EXCEPTION_HEADER, contents.exceptions.iter().map(exception))),
        ("gaps.csv", csv(&GAP_HEADER, of_targets.chain(of_images))),
    ];
    files.into_iter().map(|(name, text)| (name.to_owned(), text)).collect()
}

/// From when it was known until it was gone, or until `end`.
pub fn days(lapse: &Lapse, end: Timestamp) -> Option<f64> {
    let seconds = (lapse.to.unwrap_or(end) - lapse.known_at).as_seconds();
    (seconds >= 0).then(|| seconds as f64 / 86_400.0)
}

fn lapse(one: &Lapse, end: Timestamp) -> [String; 14] {
    let exceptions: Vec<String> = one.exceptions.iter().map(u32::to_string).collect();
    texts([
        if one.rating.is_some() { "vulnerability" } else { "eol" },
        &one.id,
        &optional(one.rating.map(|rating| rating.severity)),
        &optional(one.rating.map(|rating| rating.is_exploited)),
        &optional(one.environment.as_ref()),
        &one.service,
        &Vec::from_iter(one.images.iter().map(String::as_str)).join(" "),
        &one.from.to_string(),
        &optional(one.to),
        &one.known_at.to_string(),
        &optional(one.due),
        &optional(days(one, end).map(|days| format!("{days:.1}"))),
        one.outcome.as_str(),
        &exceptions.join(" "),
    ])
}

fn exception(one: &Exception<'_>) -> [String; 11] {
    texts([
        &one.id,
        one.kind,
        &one.subject,
        &optional(one.app),
        &optional(one.environment),
        &optional(one.vulnerability),
        &optional(one.reason),
        &one.created_at.to_string(),
        &optional(one.until_version),
        &optional(one.until),
        &optional(one.withdrawn_at),
    ])
}

fn optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// None of them is a formula to a spreadsheet.
fn texts<const N: usize>(fields: [&str; N]) -> [String; N] {
    fields.map(|field| as_text(field).into_owned())
}

fn csv<R: IntoIterator<Item = String>>(header: &[&str], mut rows: impl Iterator<Item = R>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let written =
        writer.write_record(header).and_then(|()| rows.try_for_each(|row| writer.write_record(row)));
    let bytes =
        written.ok().and_then(|()| writer.into_inner().ok()).expect("each row is as long as its header");
    String::from_utf8(bytes).expect("every field is text")
}
