//! Small pieces of text that look the same on every page.

use goliash_shared::api::{AppOrigin, AppSource};
use goliash_shared::time::Timestamp;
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
    let href = address::child("/services", name);
    let rel = address::confuses_router(&href).then_some("external");
    view! { <a class="clip name" href=href rel=rel>{name.to_owned()}</a> }.into_any()
}

/// What stands under an application's name: its parts, and where the name came from.
pub fn app_caption(parts: &[String], source: Option<&AppSource>) -> String {
    let origin = source.map(|source| match (source.origin, &source.label) {
        (AppOrigin::Label, Some(key)) => format!("label {key}"),
        (AppOrigin::Label, None) => "label".to_owned(),
        (AppOrigin::ComposeProject, _) => "Compose project".to_owned(),
        (AppOrigin::SwarmStack, _) => "Swarm stack".to_owned(),
        (AppOrigin::NomadJob, _) => "Nomad job".to_owned(),
        (AppOrigin::Namespace, _) => "namespace, no app label".to_owned(),
    });
    let parts = (!parts.is_empty()).then(|| parts.join(", "));
    parts.into_iter().chain(origin).collect::<Vec<String>>().join(" · ")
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

/// `1 rule`, `1,200 rules`
pub fn count(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", digits(number), if number == 1 { "" } else { "s" })
}

pub fn digits(number: usize) -> String {
    js_sys::Number::from(number as f64).to_locale_string("en").into()
}

/// The server writes reasons to follow a field's name; on their own they start with a capital.
pub fn sentence(reason: &str) -> String {
    let first_word = reason.split(' ').next().unwrap_or_default();
    // Anything but a plain word may be a name, whose spelling matters.
    if first_word.is_empty() || !first_word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return reason.to_owned();
    }
    reason[..1].to_ascii_uppercase() + &reason[1..]
}
