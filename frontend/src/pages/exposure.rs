//! Where an image's versions ran, as a lane per environment and a list of periods.

use goliash_shared::api::{Certainty, Exposure, ExposureLane, ExposureRow, Interval, State, Unobserved};
use goliash_shared::time::Span;
use goliash_view_model::text::environment_name;
use leptos::prelude::*;

use super::events::when;
use super::report::report_button;
use crate::browser::address::{param, typed_param, with_query};
use crate::browser::clock;
use crate::components::{
    Empty, FilterSelect, Icon, Loaded, PAGE_SIZE, Page, Pager, SearchBox, Section, badge, clipped, code,
    icon, named, page_offset, row, table,
};
use crate::server::{API, Live, Remote};

const FILTERS: [&str; 6] = ["image", "vulnerability", "version", "environment", "from", "to"];

#[component]
pub fn ExposurePage() -> impl IntoView {
    let (values, offset) = (FILTERS.map(param), page_offset());
    let route = move |path: &str, more: &[(&str, &str)]| {
        let values = values.map(|value| value.get());
        let filters = FILTERS.into_iter().zip(values.iter().map(|value| value.trim()));
        with_query(path, &filters.chain(more.iter().copied()).collect::<Vec<(&str, &str)>>())
    };
    let is_asked = move || values[..2].iter().any(|value| !value.read().trim().is_empty());
    let exposure = Remote::<Exposure>::once(move || {
        let (limit, offset) = (PAGE_SIZE.to_string(), offset.get().to_string());
        is_asked()
            .then(|| route("exposure", &[("latest_first", "true"), ("limit", &limit), ("offset", &offset)]))
    });
    let environments = Live::of_page().environments();
    let periods = [("7d", "Last 7 days"), ("30d", "Last 30 days"), ("90d", "Last 90 days")]
        .map(|(value, label)| (value.to_owned(), label.to_owned()));
    let actions = move || {
        let link = move || view! { <a class="button" download="" href=route(&format!("{API}/exposure"), &[("format", "csv")])>{icon(Icon::Download)} "Export CSV"</a> };
        view! { {report_button()} {move || is_asked().then(link)} }
    };
    let content = move || {
        match is_asked() {
        true => view! { <Loaded remote=exposure children=move |found| answer(found, offset.get()) /> }.into_any(),
        false => view! {
            <Empty symbol=Icon::Search title="Which image?" text="Name one, such as ingress-nginx/controller, and the versions that an advisory gives, such as <1.11.5. With a scanner, the advisory's id is enough." />
        }
        .into_any(),
    }
    };
    view! {
        <Page title="Exposure" lead="Where an image or a vulnerability ran, from when to when. Sidecars, init containers and one-off jobs are included." actions>
            <div class="toolbar">
                <SearchBox label="Image" value=typed_param("image") main=true />
                <SearchBox label="Versions" value=typed_param("version") />
                <SearchBox label="Vulnerability" value=typed_param("vulnerability") />
                <FilterSelect name="environment" label="Environment" any="All environments" options=Signal::derive(move || named(environments.get())) />
                <FilterSelect name="from" label="Period" any="All that is kept" options=periods.to_vec() />
            </div>
            {content}
        </Page>
    }
}

fn answer(exposure: Exposure, offset: usize) -> AnyView {
    let lanes = (!exposure.environments.is_empty()).then(|| lanes(&exposure));
    let Exposure { summary, still_runs, rows, total, unobserved, .. } = exposure;
    let columns = [
        ("Workload", "grow more stacked"),
        ("Image", "grow more stacked"),
        ("Where", "grow muted"),
        ("From", "fit"),
        ("To", "fit"),
    ];
    let periods = (!rows.is_empty()).then(|| table("Periods", &columns, rows.into_iter().map(period)));
    let pager = (total > PAGE_SIZE || offset > 0).then(|| view! { <Pager offset total /> });
    let gaps = (!unobserved.is_empty()).then(|| {
        let cells = |gap: Unobserved| row![clipped(gap.target), gap.cause.words(), when(gap.from), when(gap.to)];
        let columns = [("Target", "grow"), ("Cause", "grow muted"), ("From", "fit"), ("To", "fit")];
        let list = table("Not observed", &columns, unobserved.into_iter().rev().take(PAGE_SIZE).map(cells));
        view! { <Section title="Not observed" lead="What began and ended within these times is unknown. The newest first.">{list}</Section> }
    });
    let (state, symbol) =
        if still_runs { (State::Attention, Icon::Warning) } else { (State::Unknown, Icon::History) };
    view! { <p class="verdict" data-state=state.as_str()>{icon(symbol)} {summary}</p> {lanes} {periods} {pager} {gaps} }.into_any()
}

fn lanes(Exposure { from, to, lanes, .. }: &Exposure) -> AnyView {
    let (from, to) = (*from, *to);
    let share = |length: Span| {
        format!("{:.3}%", 100.0 * length.as_seconds() as f64 / (to - from).as_seconds().max(1) as f64)
    };
    let lane = |lane: &ExposureLane| {
        let layers = [
            ("stale", "Not observed", &lane.unobserved),
            ("possible", "May have run", &lane.may_have_run),
            ("exposed", "Ran", &lane.ran),
        ];
        let stretches = layers
            .into_iter()
            .flat_map(|(class, words, all)| all.iter().map(move |one| (class, words, *one)));
        let stretches = stretches.map(|(class, words, Interval { from: start, to: end })| {
            let text = format!("{words} from {} to {}", clock::in_full(start), clock::in_full(end));
            view! { <li class=class style:right=share(to - end) style:width=share(end - start) data-tip=text.clone()><span class="unseen">{text.clone()}</span></li> }
        });
        let name = environment_name(lane.environment.as_deref()).to_owned();
        view! { {clipped(name.clone())} <ul class="lane" aria-label=name>{stretches.collect_view()}</ul> }
    };
    let ticks = [from, from + Span::seconds((to - from).as_seconds() / 2), to]
        .map(|moment| view! { <span>{clock::day(moment)}</span> });
    view! {
        <div class="panel padded lanes exposure">
            {lanes.iter().map(lane).collect_view()}
            <div class="note axis" aria-hidden="true">{ticks}</div>
        </div>
    }
    .into_any()
}

fn period(row: ExposureRow) -> Vec<AnyView> {
    let below = |text: String| view! { <span class="clip below">{text}</span> };
    let workload: Vec<String> = row.namespace.into_iter().chain([row.workload]).collect();
    let doubt = (row.certainty == Certainty::Unknown).then(|| {
        badge(
            State::Unknown,
            Icon::OpenCircle,
            "may match".to_owned(),
            Some("Neither its tag nor a digest tells for sure.".to_owned()),
        )
    });
    row![
        view! { {clipped(workload.join(" / "))} {below(format!("container {}", row.container))} },
        view! { {code(row.tag.or(row.digest).unwrap_or_default())} {below(row.image)} {doubt} },
        clipped(format!("{} / {}", environment_name(row.environment.as_deref()), row.target)),
        when(row.from),
        row.to.map_or_else(|| "Still runs".into_any(), when),
    ]
}
