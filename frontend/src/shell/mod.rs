//! The routes, and what surrounds every signed-in page.

mod destinations;
mod favicon;
mod header;
mod navigation;
mod palette;
mod shortcuts;

use goliash_shared::api::{Me, Problem};
use leptos::prelude::*;
use leptos_router::components::{FlatRoutes, Route, Router};
use leptos_router::path;

use crate::browser::{clock, scroll, spawn_owned};
use crate::components::{Icon, Overlay, Overlays, home, icon};
use crate::pages;
use crate::server::{Call, Connection, Live, Remote};
use header::Header;
use palette::Palette;

const RETRY: std::time::Duration = std::time::Duration::from_secs(3);

/// Signing in and out loads the page afresh, so nothing of one person's stays for the next.
#[component]
pub fn App() -> impl IntoView {
    match window().location().pathname().unwrap_or_default().trim_end_matches('/') {
        "/login" => pages::LoginPage().into_any(),
        "/setup" => pages::SetupPage().into_any(),
        "/invitation" => pages::InvitationPage().into_any(),
        link if link.starts_with("/display/") => view! { <Display link=link.to_owned() /> }.into_any(),
        path => {
            // A link with a query was made on the table.
            if path.is_empty() && window().location().search().is_ok_and(|query| query.is_empty()) {
                let history = window().history();
                _ = history.and_then(|history| {
                    history.replace_state_with_url(&Default::default(), "", Some(home()))
                });
            }
            SignedIn().into_any()
        }
    }
}

/// The tiles alone, for a wall screen that nobody signs in on.
#[component]
fn Display(link: String) -> impl IntoView {
    let live = connect(Some(link));
    let revoked = Memo::new(move |_| live.connection.get() == Connection::Revoked);
    move || match revoked.get() {
        true => pages::RevokedDisplay().into_any(),
        false => view! {
            <Router>
                <div class="top"><LostBanner /></div>
                <Content><pages::TilesPage /></Content>
            </Router>
        }
        .into_any(),
    }
}

fn connect(display: Option<String>) -> Live {
    let live = Live::start(display);
    provide_context(live);
    provide_context(Overlay::default());
    favicon::follow(live);
    live
}

#[component]
fn SignedIn() -> impl IntoView {
    connect(None);
    let me = RwSignal::new(None::<Result<Me, Problem>>);
    spawn_owned(async move {
        while !matches!(*me.read_untracked(), Some(Ok(_))) {
            me.set(Some(Call::get("me").read().await));
            gloo_timers::future::sleep(RETRY).await;
        }
    });
    move || match me.get() {
        Some(Ok(me)) => view! { <Router><Shell me /></Router> }.into_any(),
        Some(Err(problem)) if problem.status != 401 => view! { <pages::Unreachable problem /> }.into_any(),
        _ => ().into_any(),
    }
}

#[component]
fn Shell(me: Me) -> impl IntoView {
    // Pages read the role once, so a changed role reloads.
    let (role, present) = (me.role, Remote::<Me>::at("me").value);
    Effect::new(move || {
        if present.read().as_ref().is_some_and(|present| present.role != role) {
            _ = window().location().reload();
        }
    });
    provide_context(me);
    let searching = RwSignal::new(false);
    shortcuts::listen(searching);
    scroll::restore_on_back();
    view! {
        <a class="skip button" href="#content" rel="external">"Skip to content"</a>
        <div class="top"><Header searching /> <LostBanner /></div>
        <Content>
            <FlatRoutes fallback=pages::NotFoundPage>
                <Route path=path!("/") view=pages::MatrixPage />
                <Route path=path!("/tiles") view=pages::TilesPage />
                <Route path=path!("/updates") view=pages::UpdatesPage />
                <Route path=path!("/services") view=pages::ServicesPage />
                <Route path=path!("/services/:name") view=pages::ServicePage />
                <Route path=path!("/targets/:id") view=pages::TargetPage />
                <Route path=path!("/inventory") view=pages::InventoryPage />
                <Route path=path!("/events") view=pages::EventsPage />
                <Route path=path!("/compare") view=pages::ComparePage />
                <Route path=path!("/delivery") view=pages::DeliveryPage />
                <Route path=path!("/reference") view=pages::ReferencePage />
                <Route path=path!("/exposure") view=pages::ExposurePage />
                <Route path=path!("/vulnerabilities") view=pages::VulnerabilitiesPage />
                <Route path=path!("/hygiene") view=pages::HygienePage />
                <Route path=path!("/inbox") view=pages::InboxPage />
                <Route path=path!("/notifications") view=pages::NotificationsPage />
                <Route path=path!("/agents") view=pages::AgentsPage />
                <Route path=path!("/audit") view=pages::AuditPage />
                <Route path=path!("/settings") view=pages::SettingsPage />
            </FlatRoutes>
            // Within the content, so that it too loses its green while disconnected.
            <Show when=move || searching.get()><Palette open=searching /></Show>
        </Content>
    }
}

#[component]
fn Content(children: Children) -> impl IntoView {
    let connection = Live::of_page().connection;
    view! {
        <main id="content" tabindex="-1" class:old=move || matches!(connection.get(), Connection::Lost(_))>{children()}</main>
        <Overlays />
    }
}

#[component]
fn LostBanner() -> impl IntoView {
    let connection = Live::of_page().connection;
    move || {
        let Connection::Lost(heard) = connection.get() else { return None };
        let text = match heard {
            Some(at) => format!("What you see is old: it dates from {}.", clock::in_full(at)),
            None => "Live changes do not reach this page.".to_owned(),
        };
        Some(view! {
            <div class="lost" data-state="attention" role="alert">
                {icon(Icon::Warning)}
                <p><strong>"Not connected to the server. "</strong> {text} " Reconnecting…"</p>
            </div>
        })
    }
}
