//! Small pieces of text that look the same on every page.

use goliash_shared::time::Timestamp;
use goliash_view_model::text::{DORMANT_AFTER, release_age};
use leptos::prelude::*;

use super::{Icon, icon};
use crate::browser::{address, clock};
use crate::server::Live;

/// One line that is cut to fit, and shown whole on hover.
pub fn clipped(text: impl Into<String>) -> AnyView {
    view! { <span class="clip">{text.into()}</span> }.into_any()
}

pub fn code(text: impl Into<String>) -> AnyView {
    view! { <code class="clip">{text.into()}</code> }.into_any()
}

pub fn or_dash(content: Option<AnyView>) -> AnyView {
    content.unwrap_or_else(|| view! { <span class="dash">"–"</span> }.into_any())
}

pub fn service_link(name: &str) -> AnyView {
    program_link(name, None)
}

/// The page of a service, narrowed to one program if there is one.
pub fn service_address(service: &str, component: Option<&str>) -> String {
    let path = address::child("/services", service);
    component.map_or(path.clone(), |component| address::with_query(&path, &[("component", component)]))
}

/// Reads `postgresql / pgbouncer`.
pub fn program_link(service: &str, component: Option<&str>) -> AnyView {
    let href = service_address(service, component);
    let rel = address::needs_page_load(&href).then_some("external");
    let (family, own) = match component {
        Some(component) => {
            (Some(view! { <span class="family-name">{format!("{service} / ")}</span> }), component)
        }
        None => (None, service),
    };
    view! { <a class="clip name" href=href rel=rel>{family} {own.to_owned()}</a> }.into_any()
}

/// A line's link with its application.
pub fn line_link(service: &str, component: Option<&str>, app: Option<&str>) -> AnyView {
    let app = app.map(|app| view! { <span class="clip muted yields">{format!("in {app}")}</span> });
    view! { {program_link(service, component)} {app} }.into_any()
}

/// How old a release is. One that is old enough for its project to be abandoned stands out.
pub fn released(at: Timestamp, brief: bool) -> AnyView {
    let age = clock::now() - at;
    let (long, short) = release_age(age);
    let words = format!("Released {long} ago, on {}", clock::day(at));
    let text = if brief { short } else { format!("released {long} ago") };
    let dormant = age >= DORMANT_AFTER;
    view! {
        <time class="age" class:dormant=dormant datetime=at.to_string() data-tip=words>
            {dormant.then(|| icon(Icon::Clock))} {text}
        </time>
    }
    .into_any()
}

pub fn ago(moment: Timestamp) -> AnyView {
    let now = Live::of_page().now;
    view! {
        <time datetime=moment.to_string() data-tip=clock::in_full(moment)>
            {move || clock::ago(moment, now.get())}
        </time>
    }
    .into_any()
}

pub fn icon_button(symbol: Icon, label: String, action: impl Fn() + 'static) -> AnyView {
    view! {
        <button type="button" class="button quiet square" aria-label=label.clone() data-tip=label on:click=move |_| action()>
            {icon(symbol)}
        </button>
    }
    .into_any()
}
