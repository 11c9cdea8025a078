//! A list of what an admin has handed out, and can only revoke: display links, badges and enrolment tokens.

use goliash_shared::time::Timestamp;
use leptos::prelude::*;

use crate::browser::address::child;
use crate::browser::clock;
use crate::components::{
    Confirmation, Empty, Icon, Loaded, Overlay, Section, ago, clipped, icon, icon_button, row, table,
};
use crate::server::{Call, Remote};

pub struct Kind {
    pub title: &'static str,
    pub route: &'static str,
    pub lead: &'static str,
    pub symbol: Icon,
    /// The title and the text of an empty list.
    pub none: (&'static str, &'static str),
    /// The confirming button's label, and what follows from it.
    pub revoking: (&'static str, &'static str),
    /// The label of the button that opens the form.
    pub new: &'static str,
    pub form: fn() -> AnyView,
}

/// All three kinds are read as this, so that the download holds one list.
#[derive(Clone, PartialEq, serde::Deserialize)]
struct Issued {
    name: String,
    created_at: Timestamp,
    service: Option<String>,
    environment: Option<String>,
    expires_at: Option<Timestamp>,
}

pub fn section(kind: &'static Kind) -> AnyView {
    let overlay = Overlay::of_page();
    let cells = move |Issued { name, created_at, service, environment, expires_at }| {
        let revoke = Confirmation {
            title: format!("Revoke {name}?"),
            consequence: kind.revoking.1.to_owned(),
            action: kind.revoking.0,
            call: Call::delete(child(kind.route, &name)),
            done: format!("Revoked {name}."),
            then: None,
        };
        let button =
            icon_button(Icon::Trash, format!("Revoke {name}"), move || overlay.confirm(revoke.clone()));
        let expiry = expires_at.map(|end| {
            format!("({} {})", if end > clock::now() { "expires" } else { "expired" }, clock::in_full(end))
        });
        let words = [service, environment.map(|name| format!("in {name}")), expiry];
        row![
            clipped(name),
            clipped(words.into_iter().flatten().collect::<Vec<_>>().join(" ")),
            ago(created_at),
            button
        ]
    };
    let list = move |all: Vec<Issued>| {
        if all.is_empty() {
            return view! { <Empty symbol=kind.symbol title=kind.none.0 text=kind.none.1 /> }.into_any();
        }
        let scope = if all[0].environment.is_some() { "For" } else { "" };
        let columns =
            [("Name", "grow name"), (scope, "grow muted"), ("Created", "fit muted"), ("", "buttons")];
        table(kind.title, &columns, all.into_iter().map(cells))
    };
    let actions = move || view! { <button class="button" on:click=move |_| overlay.open(kind.new, kind.form)>{icon(Icon::Plus)} {kind.new}</button> };
    view! {
        <Section title=kind.title lead=kind.lead actions>
            <Loaded remote={Remote::<Vec<Issued>>::at(kind.route)} children=list />
        </Section>
    }
    .into_any()
}
