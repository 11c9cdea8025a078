use goliash_shared::api::Me;
use leptos::prelude::*;
use leptos_router::hooks::use_location;

use crate::browser::address;
use crate::components::{Icon, Logo, Overlay, digits, icon, icon_button};
use crate::server::{Call, Connection, Live};

const PAGES: [(&str, &str); 8] = [
    ("/", "Matrix"),
    ("/services", "Services"),
    ("/inventory", "Inventory"),
    ("/events", "History"),
    ("/hygiene", "Hygiene"),
    ("/inbox", "Inbox"),
    ("/agents", "Agents"),
    ("/settings", "Settings"),
];

#[component]
pub fn Header() -> impl IntoView {
    let (live, overlay, me) = (Live::of_page(), Overlay::of_page(), expect_context::<Me>());
    let (path, unmapped) = (use_location().pathname, live.unmapped());
    let menu_open = RwSignal::new(false);
    let link = move |(href, text): (&'static str, &'static str)| {
        let here = move || path.read().split('/').nth(1) == Some(&href[1..]);
        let waiting = move || {
            (href == "/inbox" && unmapped.get() > 0)
                .then(|| view! { " " <span class="count">{digits(unmapped.get())}</span> })
        };
        view! { <a href=href aria-current=move || here().then_some("page")>{text} {waiting}</a> }
    };
    let connection = move || match live.connection.get() {
        Connection::Connecting => ("unknown", "Connecting"),
        Connection::Open => ("current", "Live"),
        Connection::Lost(_) => ("attention", "Disconnected"),
    };
    let sign_out = move || {
        leptos::task::spawn_local(async move {
            match Call::post("/auth/logout").send().await {
                Ok(()) => address::load("/login"),
                Err(problem) => overlay.fail(format!("You are still signed in. {problem}")),
            }
        });
    };
    view! {
        <header class="header" class:open=menu_open>
            <a class="brand" href="/"><Logo /> "Goliash"</a>
            <nav aria-label="Pages" on:click=move |_| menu_open.set(false)>{PAGES.map(link)}</nav>
            <span class="connection" data-state=move || connection().0>{move || connection().1}</span>
            <div class="account">
                <span class="clip" data-tip=format!("{} ({})", me.name, me.role)>{me.name.clone()}</span>
                {icon_button(Icon::SignOut, "Sign out".to_owned(), sign_out)}
            </div>
            <button
                class="button quiet square menu"
                aria-label="Menu"
                aria-expanded=move || menu_open.get().to_string()
                on:click=move |_| menu_open.update(|open| *open = !*open)
            >
                {move || icon(if menu_open.get() { Icon::Close } else { Icon::Menu })}
            </button>
        </header>
    }
}
