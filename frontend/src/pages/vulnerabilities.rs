//! What scans have found, always beside how much they have covered.

use goliash_shared::api::{ScanCoverage, State, UnscannedImage, Vulnerability};
use goliash_view_model::text::{count, digits};
use leptos::prelude::*;

use super::report::report_button;
use crate::browser::address::{param, with_query};
use crate::browser::clock;
use crate::components::{
    Empty, FilterSelect, Icon, Loaded, PAGE_SIZE, Page, Pager, Section, badge, clipped, code, icon, or_dash,
    page_offset, place_filters, row, service_link, table,
};
use crate::server::Remote;

const FILTERS: [&str; 3] = ["service", "environment", "target"];
const ROWS_IN_A_SECTION: &str = "5";

#[component]
pub fn VulnerabilitiesPage() -> impl IntoView {
    let (values, offset) = (FILTERS.map(param), page_offset());
    let route = move |path: &str, offset: usize| {
        let (values, paging) =
            (values.map(|value| value.get()), [PAGE_SIZE, offset].map(|number| number.to_string()));
        let pairs = FILTERS.into_iter().zip(&values).chain(["limit", "offset"].into_iter().zip(&paging));
        with_query(path, &pairs.map(|(name, value)| (name, value.as_str())).collect::<Vec<(&str, &str)>>())
    };
    let found = Remote::<Vec<Vulnerability>>::following(move || route("vulnerabilities", offset.get()));
    let coverage = Remote::<ScanCoverage>::following(move || route("scans", 0));
    let list = move |page: Vec<Vulnerability>| {
        match coverage.value.read().as_ref() {
        _ if !page.is_empty() => {
            view! { {findings(page)} {move || view! { <Pager offset=offset.get() total=found.total.get() /> }} }.into_any()
        }
        Some(coverage) if !coverage.has_scanner => view! {
            <Empty symbol=Icon::Shield title="No scanner has reported" text="Put trivy or grype on the PATH of the server or an agent, install Trivy Operator, or run goliash scan import in a pipeline. Until then nothing is known.">
                <a class="button" href="/exposure">"Search by image and version"</a>
            </Empty>
        }
        .into_any(),
        Some(coverage) if coverage.scanned > 0 => {
            view! { <Empty symbol=Icon::Shield title="No scan has found anything" text="That holds only for the images that are scanned." /> }.into_any()
        }
        _ => ().into_any(),
    }
    };
    let unscanned = move || {
        let coverage =
            coverage.value.get().filter(|coverage| coverage.has_scanner && !coverage.unscanned.is_empty())?;
        let (shown, total) = (coverage.unscanned.len(), coverage.images - coverage.scanned);
        let lead =
            if shown < total { format!("The first {shown} of {}.", digits(total)) } else { String::new() };
        let rows = coverage
            .unscanned
            .into_iter()
            .map(|UnscannedImage { image, reason, .. }| row![code(image), reason]);
        let list = table("Not scanned", &[("Image", "grow more"), ("Why", "grow more muted")], rows);
        Some(view! { <Section title="Not scanned" lead>{list}</Section> })
    };
    let service = move || {
        (!values[0].read().is_empty()).then(|| view! { <FilterSelect name="service" label="Service" any="All services" options=Vec::new() /> })
    };
    view! {
        <Page title="Vulnerabilities" lead="What scanners have found in what runs: known exploited first, then by severity with a fix." actions=report_button>
            <div class="toolbar">{place_filters()} {service}</div>
            {move || coverage.value.read().as_ref().map(coverage_line)}
            <Loaded remote=found children=list />
            {unscanned}
        </Page>
    }
}

/// The worst few of one service or target. `filter` says which of the two `name` is.
pub fn vulnerabilities_section(filter: &str, name: &str) -> AnyView {
    let [list, scans, all] =
        [("vulnerabilities", ROWS_IN_A_SECTION), ("scans", "0"), ("/vulnerabilities", "")]
            .map(|(path, limit)| with_query(path, &[(filter, name), ("limit", limit)]));
    let found = Remote::<Vec<Vulnerability>>::following(move || list.clone());
    let coverage = Remote::<ScanCoverage>::following(move || scans.clone());
    let label = move || match found.total.get() {
        0 => "Scans".to_owned(),
        total => format!("All {}", digits(total)),
    };
    let actions = move || view! { <a class="button" href=all.clone()>{label}</a> };
    let list = |page: Vec<Vulnerability>| (!page.is_empty()).then(|| findings(page)).into_any();
    view! {
        <Section title="Vulnerabilities" actions>
            {move || coverage.value.read().as_ref().map(coverage_line)}
            <Loaded remote=found children=list />
        </Section>
    }
    .into_any()
}

fn coverage_line(coverage: &ScanCoverage) -> AnyView {
    let symbol = if coverage.scanned < coverage.images { Icon::OpenCircle } else { Icon::Shield };
    view! { <p class="coverage">{icon(symbol)} <span><strong>{coverage.summary.clone()}</strong> " " {coverage.remarks.join(" ")}</span></p> }.into_any()
}

fn findings(page: Vec<Vulnerability>) -> AnyView {
    let below = |text: String| view! { <span class="clip below">{text}</span> };
    let cells = |one: Vulnerability| {
        let rating = match (one.known_exploited, one.acknowledged) {
            (true, false) => badge(State::Attention, Icon::Shield, "known exploited".to_owned(), None),
            (_, true) => badge(State::Unknown, Icon::Clock, "accepted".to_owned(), None),
            _ => ().into_any(),
        };
        let fix = if one.fixed_in.is_empty() {
            "no fix yet".to_owned()
        } else {
            format!("fixed in {}", one.fixed_in.join(", "))
        };
        let services = match &one.services[..] {
            [] => clipped(one.images.join(", ")),
            [only] => service_link(only),
            all => view! { <span class="clip" data-tip=all.join(", ")>{count(all.len(), "service")}</span> }
                .into_any(),
        };
        row![
            view! { <a class="clip name" href=with_query("/exposure", &[("vulnerability", &one.id)])>{one.id.clone()}</a> {one.title.map(below)} },
            view! { {clipped(one.severity.as_str())} {rating} },
            view! { {or_dash((!one.packages.is_empty()).then(|| code(one.packages.join(", "))))} {below(fix)} },
            view! { {services} {below(one.environments.join(", "))} },
            clock::day(one.since),
        ]
    };
    let columns = [
        ("Advisory", "grow more stacked"),
        ("Severity", "fit stacked"),
        ("Package", "grow more stacked"),
        ("Where", "grow stacked"),
        ("Running since", "fit muted"),
    ];
    table("Vulnerabilities", &columns, page.into_iter().map(cells))
}
