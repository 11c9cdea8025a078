use goliash_shared::api::Me;
use goliash_view_model::text::digits;
use leptos::ev;
use leptos::prelude::*;
use leptos_router::hooks::use_location;

use super::navigation::{NavItem, nav_items};
use super::shortcuts::command_key;
use crate::browser::{address, focus, on_window};
use crate::components::{Icon, Logo, Overlay, home, icon, icon_button};
use crate::server::{Call, Connection, Live};

#[component]
pub fn Header(searching: RwSignal<bool>) -> impl IntoView {
    let (live, overlay, me) = (Live::of_page(), Overlay::of_page(), expect_context::<Me>());
    let (path, unmapped) = (use_location().pathname, live.unmapped());
    let menu_open = RwSignal::new(false);
    // Storage is not reactive, and the preferred view changes only on navigation, so it is read again then.
    let home = move || path.with(|_| home());
    let link = move |item: &'static NavItem| {
        let (href, text) = (item.path, item.tab.unwrap_or(item.title));
        let here = move || match path.read().split('/').nth(1).unwrap_or_default() {
            "tiles" => href == "/",
            "targets" => href == "/agents",
            section => section == &href[1..],
        };
        let waiting = move || {
            (href == "/inbox" && unmapped.get() > 0)
                .then(|| view! { " " <span class="count">{digits(unmapped.get())}</span> })
        };
        let address = move || if href == "/" { home() } else { href };
        view! { <a href=address aria-current=move || here().then_some("page")>{text} {waiting}</a> }
    };
    let links = move |tabs: bool| {
        nav_items().into_iter().filter(|item| item.tab.is_some() == tabs).map(link).collect_view()
    };
    let expanded = move || menu_open.get().to_string();
    let toggle = move |event: ev::MouseEvent| {
        event.stop_propagation();
        menu_open.update(|open| *open = !*open);
    };
    on_window(ev::click, move |_| menu_open.set(false));
    on_window(ev::focusin, move |event| {
        if focus::closest(&event, ".header").is_none() {
            menu_open.set(false);
        }
    });
    let keys = move |event: ev::KeyboardEvent| {
        if event.key() == "Escape" && menu_open.get_untracked() {
            event.stop_propagation();
            menu_open.set(false);
            focus::all(".header [aria-expanded]").iter().for_each(focus::set);
        }
    };
    let connection = move || match live.connection.get() {
        Connection::Connecting => ("unknown", "Connecting"),
        Connection::Open => ("current", "Live"),
        Connection::Lost(_) | Connection::Revoked => ("attention", "Disconnected"),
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
        <header class="header" class:open=menu_open on:keydown=keys>
            <a class="brand" href=home><Logo /> "Goliash"</a>
            <nav aria-label="Pages">
                {links(true)}
                <div class="more">
                    <button aria-expanded=expanded on:click=toggle>"More" {icon(Icon::ChevronRight)}</button>
                    <div>{links(false)}</div>
                </div>
            </nav>
            <button class="button find" aria-label="Search" aria-keyshortcuts="Control+K Meta+K" on:click=move |_| searching.set(true)>
                {icon(Icon::Search)} <span>"Search"</span> <kbd aria-hidden="true">{format!("{} K", command_key())}</kbd>
            </button>
            <span class="connection" data-state=move || connection().0>{move || connection().1}</span>
            <div class="account">
                <span class="clip" data-tip=format!("{} ({})", me.name, me.role)>{me.name.clone()}</span>
                {icon_button(Icon::SignOut, "Sign out".to_owned(), sign_out)}
            </div>
            <button
                class="button quiet square menu"
                aria-label="Menu"
                aria-expanded=expanded
                on:click=toggle
            >
                {move || icon(if menu_open.get() { Icon::Close } else { Icon::Menu })}
            </button>
        </header>
    }
}
