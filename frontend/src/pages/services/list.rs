//! The list of services.

use goliash_shared::api::Service;
use goliash_shared::matrix::Filter;
use goliash_shared::names::comparable;
use goliash_view_model::text::sentence;
use leptos::prelude::*;

use crate::browser::address::typed_param;
use crate::components::{
    Empty, Icon, Loaded, Page, SearchBox, clipped, code, or_dash, page_offset, paged, row, service_link,
    state_word, status, table,
};
use crate::server::Remote;

#[component]
pub fn ServicesPage() -> impl IntoView {
    let (words, offset) = (typed_param("q"), page_offset());
    let list = move |mut services: Vec<Service>| {
        if services.is_empty() {
            return view! {
                <Empty symbol=Icon::Grid title="No services yet" text="A service appears when a workload's label names it, or when you map a workload in the inbox.">
                    <a class="button" href="/inbox">"Open the inbox"</a>
                </Empty>
            }
            .into_any();
        }
        let filter = Filter::new(&words.read());
        services.retain(|service| filter.is_empty() || filter.accepts(&search_text(service)));
        if services.is_empty() {
            return view! { <Empty symbol=Icon::Search title="No service matches" text="Each word must be in a service's name, owner, applications or image." /> }.into_any();
        }
        let columns = [
            ("Service", "grow stacked"),
            ("State", "grow more stacked"),
            ("Owner", "grow"),
            ("Applications", "grow"),
            ("Environments", "grow muted"),
            ("Image", "grow more muted"),
            ("Workloads", "fit number"),
        ];
        paged(services, offset.get(), |page| table("Services", &columns, page.into_iter().map(cells)))
    };
    view! {
        <Page title="Services" lead="What you deploy, wherever it runs.">
            <div class="toolbar"><SearchBox label="Filter services" value=words main=true /></div>
            <Loaded remote={Remote::<Vec<Service>>::at("services")} children=list />
        </Page>
    }
}

fn search_text(service: &Service) -> String {
    let texts = [&service.name]
        .into_iter()
        .chain(&service.owner)
        .chain(&service.apps)
        .chain(&service.upstream)
        .chain(service.components.iter().map(|program| &program.name));
    texts.map(|text| comparable(text) + "\n").collect()
}

fn cells(service: Service) -> Vec<AnyView> {
    let list = |names: &[String]| or_dash((!names.is_empty()).then(|| clipped(names.join(", "))));
    let programs: Vec<&str> = service.components.iter().map(|program| program.name.as_str()).collect();
    let programs =
        (!programs.is_empty()).then(|| view! { <span class="clip below">{programs.join(", ")}</span> });
    row![
        view! { {service_link(&service.name)} {programs} },
        service_status(&service),
        or_dash(service.owner.map(clipped)),
        list(&service.apps),
        list(&service.environments),
        or_dash(service.upstream.map(code)),
        service.workloads,
    ]
}

fn service_status(service: &Service) -> AnyView {
    let word = if service.workloads == 0 { "Runs nowhere" } else { state_word(service.state) };
    view! { {status(service.state, word)} <span class="clip below">{sentence(&service.state_reason)}</span> }
        .into_any()
}
