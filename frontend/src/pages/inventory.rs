//! Every container that runs, or ran at a moment.

use goliash_shared::api::{InventoryRow, State};
use goliash_shared::image::short_digest;
use goliash_shared::matrix::STALE_BADGE;
use goliash_shared::protocol::role;
use goliash_view_model::text::environment_name;
use leptos::prelude::*;

use crate::browser::address::{param, typed_param, with_query};
use crate::browser::clock;
use crate::components::{
    Empty, Icon, Loaded, PAGE_SIZE, Page, Pager, SearchBox, Switch, TimeTravel, TimeTravelBar,
    TimeTravelButton, badge, clipped, code, export_button, or_dash, page_offset, place_filters, row,
    service_link, table,
};
use crate::server::{API, Remote};

const FILTERS: [&str; 6] = ["image", "tag", "digest", "service", "environment", "target"];

#[component]
pub fn InventoryPage() -> impl IntoView {
    let (travel, offset) = (TimeTravel::of_page(), page_offset());
    let (values, ignored) = (FILTERS.map(param), param("ignored"));
    let route = move |path: &str, more: &[(&str, &str)]| {
        let (values, at) = (values.map(|value| value.get()), travel.at.get());
        let mut pairs: Vec<(&str, &str)> =
            FILTERS.into_iter().zip(values.iter().map(|value| value.trim())).collect();
        pairs.extend([
            ("at", at.as_str()),
            ("include_ignored", if ignored.get() == "1" { "true" } else { "" }),
        ]);
        pairs.extend(more);
        with_query(path, &pairs)
    };
    let rows = Remote::<Vec<InventoryRow>>::following(move || {
        route("inventory", &[("limit", &PAGE_SIZE.to_string()), ("offset", &offset.get().to_string())])
    });

    let list = move |page: Vec<InventoryRow>| {
        let content = if !page.is_empty() {
            inventory_table(page)
        } else if offset.get() > 0 || values.iter().any(|value| !value.read().is_empty()) {
            view! {
                <Empty symbol=Icon::Search title="No container matches" text="Only what was observed at this moment is searched. Exposure searches the whole past, and names what was not observed.">
                    <a class="button" href=move || with_query("/exposure", &[("image", &values[0].read())])>"Open Exposure"</a>
                    <a class="button" href=move || with_query("/inventory", &[("at", &travel.at.read())])>"Clear filters"</a>
                </Empty>
            }
            .into_any()
        } else {
            view! {
                <Empty symbol=Icon::Server title="No containers" text="Every container that a target reports is listed here, sidecars and init containers included.">
                    <a class="button" href="/agents">"See the targets"</a>
                </Empty>
            }
            .into_any()
        };
        view! { {content} {move || view! { <Pager offset=offset.get() total=rows.total.get() /> }} }
            .into_any()
    };
    let actions = move || {
        view! {
            <TimeTravelButton travel />
            {export_button(travel, rows.problem, Box::new(move || route(&format!("{API}/inventory"), &[("format", "csv")])))}
        }
    };
    view! {
        <Page title="Inventory" lead="Where each image runs, sidecars and init containers included. The export holds every row that matches." actions>
            <TimeTravelBar travel />
            <div class="toolbar">
                <SearchBox label="Image" value=typed_param("image") main=true />
                <SearchBox label="Tag" value=typed_param("tag") />
                <SearchBox label="Digest" value=typed_param("digest") />
                <SearchBox label="Service" value=typed_param("service") />
                {place_filters()}
                <Switch name="ignored" label="Include ignored" />
            </div>
            <Loaded remote=rows children=list />
        </Page>
    }
}

fn inventory_table(rows: Vec<InventoryRow>) -> AnyView {
    let columns = [
        ("Image", "grow more"),
        ("Tag and digest", "grow stacked"),
        ("Workload", "grow more stacked"),
        ("Service", "grow"),
        ("Where", "grow stacked"),
        ("Running", "fit number"),
        ("First seen", "fit muted"),
    ];
    let below = |text: String| view! { <span class="clip below">{text}</span> };
    let cells = |item: InventoryRow| {
        let digest = item.digest.map(|digest| view! { <code class="clip below" data-tip=digest.clone()>{short_digest(&digest).to_owned()}</code> });
        let workload: Vec<String> = item.namespace.into_iter().chain([item.workload]).collect();
        let role = match item.role.as_str() {
            role::INIT => "init container",
            role::SIDECAR => "sidecar",
            _ => "container",
        };
        let ignored = item.ignored.then(|| view! { <span class="tag" data-tip="A rule ignores it, so other pages leave it out.">"ignored"</span> });
        let stale = item.stale.then(|| badge(State::Unknown, Icon::Clock, STALE_BADGE.to_owned(), None));
        row![
            view! { {code(item.image)} {ignored} },
            view! { {or_dash(item.tag.map(code))} {digest} },
            view! { {clipped(workload.join(" / "))} {below(format!("{} · {role} {}", item.kind, item.container))} },
            or_dash(item.service.as_deref().map(service_link)),
            view! { {clipped(environment_name(item.environment.as_deref()))} {below(item.target)} {stale} },
            item.running,
            view! { <time datetime=item.first_seen.to_string() data-tip=clock::in_full(item.first_seen)>{clock::day(item.first_seen)}</time> },
        ]
    };
    table("Containers", &columns, rows.into_iter().map(cells))
}
