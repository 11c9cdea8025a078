//! A report's printable page. It has no script, and refers to nothing outside itself.

use std::collections::BTreeMap;

use goliash_core::estate::Estate;
use goliash_core::scans::coverage;
use goliash_core::views::time_to_fix::{Lapse, Outcome};
use goliash_shared::api::{ReportManifest, deadlines_text};
use goliash_shared::time::Timestamp;

use super::contents::Contents;
use super::tables::days;

const ROWS_SHOWN: usize = 50;

/// `hashes` are those of the other files, by name.
pub fn html(
    estate: &Estate,
    manifest: &ReportManifest,
    contents: &Contents<'_>,
    hashes: &BTreeMap<String, String>,
) -> String {
    let scope = manifest.environment.as_deref().unwrap_or("All environments");
    let period = escaped(&format!("{scope}, from {} to {} UTC", minute(manifest.from), minute(manifest.to)));
    let sections = [
        figures(contents),
        time_to_fix(estate, manifest, contents),
        exceptions(contents),
        changes(contents),
        gaps(contents),
    ];
    let files =
        table(["File", "SHA-256"], hashes.iter().map(|(name, hash)| [name.clone(), hash.clone()]), "");
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>Audit report: {period}</title>\n<style>\n{}</style>\n<h1>Audit report</h1>\n<p>{period}.</p>\n{}\
         <h2>Proof</h2>\n<p>Goliash made this report at {} UTC from its log up to event {}, whose hash is {}. \
         <code>goliash report verify</code> makes every file again from the log, and compares.</p>\n\
         <div class=\"hashes\">{files}</div>\n</html>\n",
        include_str!("page.css").replace('\r', ""),
        sections.concat(),
        minute(manifest.made_at),
        manifest.log_position,
        manifest.log_hash,
    )
}

fn figures(contents: &Contents<'_>) -> String {
    let count =
        |outcomes: &[Outcome]| contents.lapses.iter().filter(|one| outcomes.contains(&one.outcome)).count();
    let figures = [
        ("Changes", contents.changes.len().to_string()),
        ("Deadlines missed", count(&[Outcome::Overdue, Outcome::FixedLate]).to_string()),
        ("Open at the end", count(&[Outcome::Overdue, Outcome::Open]).to_string()),
        ("Exceptions", contents.exceptions.len().to_string()),
        ("Images scanned", format!("{} of {}", contents.images - contents.unscanned.len(), contents.images)),
        ("Gaps in observation", contents.gaps.len().to_string()),
    ];
    let cards = figures.map(|(name, value)| format!("<div><dt>{name}</dt><dd>{value}</dd></div>"));
    format!(
        "<dl>{}</dl>\n<p>These figures hold only for what was observed and scanned.</p>\n",
        cards.concat()
    )
}

fn time_to_fix(estate: &Estate, manifest: &ReportManifest, contents: &Contents<'_>) -> String {
    let deadlines = deadlines_text(&estate.scans.deadlines).replace('=', " ");
    let mut lead = match deadlines.is_empty() {
        true => "No deadlines are set, so none can be met or missed.".to_owned(),
        false => format!("Deadlines: {deadlines}. Each runs from when the problem both ran and was known."),
    };
    lead += " A problem counts once for each service and environment.";
    if !contents.has_lesser {
        lead += " Findings below high with no deadline and no known exploit are too many to list, and are left out.";
    }
    let class = |one: &Lapse| match one.rating {
        Some(rating) if rating.is_exploited => (0, "known exploited"),
        Some(rating) => (1 + rating.severity as usize, rating.severity.as_str()),
        None => (usize::MAX, "end of life"),
    };
    let mut by_class: BTreeMap<_, Vec<&Lapse>> = BTreeMap::new();
    contents.lapses.iter().for_each(|one| by_class.entry(class(one)).or_default().push(one));
    let total = |((_, name), all): (&(usize, &str), &Vec<&Lapse>)| {
        let fixed = all.iter().filter(|one| matches!(one.outcome, Outcome::Fixed | Outcome::FixedLate));
        let mut lengths: Vec<f64> = fixed.filter_map(|one| days(one, manifest.to)).collect();
        lengths.sort_by(f64::total_cmp);
        let median = lengths.get(lengths.len() / 2).map(|days| format!("{days:.1}")).unwrap_or_default();
        let counts =
            Outcome::ALL.map(|outcome| all.iter().filter(|one| one.outcome == outcome).count().to_string());
        [(*name).to_owned()].into_iter().chain(counts).chain([median]).collect::<Vec<String>>()
    };
    let header = ["Kind"].into_iter().chain(Outcome::ALL.map(title)).chain(["Median days to fix"]);
    let row = |one: &Lapse| {
        let (environment, date) =
            (one.environment.as_deref().unwrap_or("previews"), |at: Option<Timestamp>| at.map(day));
        let [known, due, gone] = [Some(one.known_at), one.due, one.to].map(|at| date(at).unwrap_or_default());
        [title(one.outcome), &one.id, class(one).1, &one.service, environment, &known, &due, &gone]
            .map(str::to_owned)
    };
    let columns = ["Outcome", "Problem", "Kind", "Service", "Environment", "Known", "Due", "Gone"];
    let lists = match contents.lapses.is_empty() {
        true => paragraph("No scan found a vulnerability, and no end of life was recorded."),
        false => {
            table(header, by_class.iter().map(total), "")
                + "<h2>The worst first</h2>\n"
                + &table(columns, contents.lapses.iter().map(row), "exposure.csv")
        }
    };
    section("Time to fix", &lead, &lists)
}

fn exceptions(contents: &Contents<'_>) -> String {
    let rows = contents.exceptions.iter().map(|one| {
        let ends = one.withdrawn_at.map(|at| format!("withdrawn {}", day(at))).or(one.until.map(day));
        let ends: Vec<String> =
            ends.into_iter().chain(one.until_version.map(|version| format!("version {version}"))).collect();
        let (covers, place) = (one.vulnerability.unwrap_or(one.kind), one.environment.unwrap_or("all"));
        [
            &one.subject,
            covers,
            place,
            one.reason.unwrap_or("None was given."),
            &day(one.created_at),
            &ends.join(", "),
        ]
        .map(str::to_owned)
    });
    let lead = if contents.exceptions.is_empty() {
        "None held in the period."
    } else {
        "The audit trail says who made each."
    };
    section(
        "Exceptions",
        lead,
        &table(["Subject", "Covers", "Environment", "Reason", "Made", "Ends"], rows, "exceptions.csv"),
    )
}

fn changes(contents: &Contents<'_>) -> String {
    let mut counts: BTreeMap<_, usize> = BTreeMap::new();
    for event in &contents.changes {
        *counts.entry((event.environment.as_deref().unwrap_or_default(), event.kind)).or_default() += 1;
    }
    let rows = counts.iter().map(|((place, kind), count)| {
        [(*place).to_owned(), kind.as_str().replace('_', " "), count.to_string()]
    });
    let lead = "changes.csv has each with its digest, and the two inventories have every container at the period's ends.";
    section("Changes", lead, &table(["Environment", "Change", "Count"], rows, "changes.csv"))
}

fn gaps(contents: &Contents<'_>) -> String {
    let of_targets = contents
        .gaps
        .iter()
        .map(|gap| [gap.target.clone(), gap.cause.words().to_owned(), minute(gap.from), minute(gap.to)]);
    let lead = match contents.gaps.is_empty() {
        true => "Every target reported throughout.",
        false => "What began and ended within these times is unknown.",
    };
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    contents.unscanned.iter().for_each(|one| *counts.entry(one.cause.words()).or_default() += 1);
    let of_images = counts.into_iter().map(|(cause, count)| [cause, count.to_string()]);
    let scanned = coverage::summary(contents.images - contents.unscanned.len(), contents.images);
    let others = if contents.unscanned.is_empty() {
        ""
    } else {
        " The others may have any vulnerability, and gaps.csv names them."
    };
    section("Gaps in observation", lead, &table(["Target", "Cause", "From", "To"], of_targets, "gaps.csv"))
        + &section(
            "Coverage of scans",
            &format!("{scanned}.{others}"),
            &table(["Not scanned, because", "Images"], of_images, "gaps.csv"),
        )
}

const fn title(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Overdue => "Overdue",
        Outcome::FixedLate => "Fixed late",
        Outcome::Open => "Open",
        Outcome::Unconfirmed => "Gone, fix unconfirmed",
        Outcome::Excepted => "Excepted",
        Outcome::Fixed => "Fixed",
        Outcome::FoundLater => "Found later",
    }
}

fn section(title: &str, lead: &str, body: &str) -> String {
    format!("<h2>{title}</h2>\n{}{body}", paragraph(lead))
}

fn paragraph(text: &str) -> String {
    format!("<p>{}</p>\n", escaped(text))
}

/// Nothing for no rows. `file` is where the rows that do not fit can be found.
fn table<R: IntoIterator<Item = String>>(
    header: impl IntoIterator<Item = &'static str>,
    mut rows: impl Iterator<Item = R>,
    file: &str,
) -> String {
    let cells =
        |row: R| row.into_iter().map(|cell| format!("<td>{}</td>", escaped(&cell))).collect::<String>();
    let shown: String =
        rows.by_ref().take(ROWS_SHOWN).map(|row| format!("<tr>{}</tr>\n", cells(row))).collect();
    let header: String = header.into_iter().map(|name| format!("<th>{name}</th>")).collect();
    let rest = match rows.count() {
        0 => String::new(),
        count => paragraph(&format!("{count} more are in {file}.")),
    };
    match shown.is_empty() {
        true => shown,
        false => format!(
            "<div class=\"wide\"><table>\n<thead><tr>{header}</tr></thead>\n{shown}</table></div>\n{rest}"
        ),
    }
}

fn escaped(text: &str) -> String {
    let mut html = String::new();
    pulldown_cmark_escape::escape_html(&mut html, text).expect("writing to memory cannot fail");
    html
}

fn day(at: Timestamp) -> String {
    at.to_string().chars().take("2026-09-12".len()).collect()
}

fn minute(at: Timestamp) -> String {
    at.to_string().chars().take("2026-09-12T14:00".len()).collect::<String>().replace('T', " ")
}
