use goliash_shared::api::Me;
use goliash_view_model::text::digits;
use leptos::ev;
use leptos::prelude::*;
use leptos_router::hooks::use_location;

use super::navigation::{NAV_GROUPS, NavGroup, NavItem};
use super::shortcuts::command_key;
use crate::browser::{address, focus, on_window};
use crate::components::{Icon, Logo, Overlay, home, icon, icon_button};
use crate::server::{Call, Connection, Live};

/// On a narrow screen, one menu holds every group.
const WHOLE_MENU: &str = "";

#[component]
pub fn Header(searching: RwSignal<bool>) -> impl IntoView {
    let (live, overlay, me) = (Live::of_page(), Overlay::of_page(), expect_context::<Me>());
    let (path, unmapped) = (use_location().pathname, live.unmapped());
    // The title of the open group, or `WHOLE_MENU`.
    let open = RwSignal::new(None::<&'static str>);
    let menu_open = move || open.get() == Some(WHOLE_MENU);
    // Storage is not reactive, and the preferred view changes only on navigation, so it is read again then.
    let home = move || path.with(|_| home());
    let waiting = move |is_inbox: bool| {
        move || {
            (is_inbox && unmapped.get() > 0)
                .then(|| view! { " " <span class="count">{digits(unmapped.get())}</span> })
        }
    };
    let link = move |item: &'static NavItem| {
        let here = move || match path.read().split('/').nth(1).unwrap_or_default() {
            "targets" => item.path == "/agents",
            section => section == &item.path[1..],
        };
        view! {
            <a href=item.path aria-current=move || here().then_some("page") aria-description=item.about>
                <span>{item.title} {waiting(item.path == "/inbox")}</span>
                <small aria-hidden="true">{item.about}</small>
                <kbd aria-hidden="true">{format!("g {}", item.key)}</kbd>
            </a>
        }
    };
    let expanded = move |title: &'static str| move || (open.get() == Some(title)).to_string();
    let toggle = move |title: &'static str| {
        move |event: ev::MouseEvent| {
            event.stop_propagation();
            open.update(|open| *open = (*open != Some(title)).then_some(title));
        }
    };
    let group = move |group: &'static NavGroup| {
        view! {
            <div class="pages" data-title=group.title>
                <button aria-expanded=expanded(group.title) on:click=toggle(group.title)>
                    {group.title} {waiting(group.items().any(|item| item.path == "/inbox"))} {icon(Icon::ChevronRight)}
                </button>
                <div>{group.items().map(link).collect_view()}</div>
            </div>
        }
    };
    on_window(ev::click, move |_| open.set(None));
    on_window(ev::focusin, move |event| {
        if focus::closest(&event, ".header.open, .header nav").is_none() {
            open.set(None);
        }
    });
    let keys = move |event: ev::KeyboardEvent| {
        if event.key() == "Escape" && open.get_untracked().is_some() {
            event.stop_propagation();
            focus::all(".header [aria-expanded=true]").iter().for_each(focus::set);
            open.set(None);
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
            <nav aria-label="Pages">{NAV_GROUPS.iter().map(group).collect_view()}</nav>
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
                aria-expanded=expanded(WHOLE_MENU)
                on:click=toggle(WHOLE_MENU)
            >
                {move || icon(if menu_open() { Icon::Close } else { Icon::Menu })}
            </button>
        </header>
    }
}
