//! The routes, and what surrounds every signed-in page.

mod header;

use goliash_shared::api::{Me, Problem, Role};
use leptos::prelude::*;
use leptos_router::components::{FlatRoutes, Route, Router};
use leptos_router::path;

use crate::browser::{clock, spawn_owned};
use crate::components::{Icon, Overlay, Overlays, icon};
use crate::pages;
use crate::server::{Call, Connection, Live};
use header::Header;

const RETRY: std::time::Duration = std::time::Duration::from_secs(3);

/// Whether the person signed in has at least this role. The server decides; this only hides controls.
pub fn may(role: Role) -> bool {
    expect_context::<Me>().role >= role
}

/// Signing in and out loads the page afresh, so nothing of one person's stays for the next.
#[component]
pub fn App() -> impl IntoView {
    match window().location().pathname().unwrap_or_default().trim_end_matches('/') {
        "/login" => pages::LoginPage().into_any(),
        "/setup" => pages::SetupPage().into_any(),
        _ => SignedIn().into_any(),
    }
}

#[component]
fn SignedIn() -> impl IntoView {
    provide_context(Live::start());
    provide_context(Overlay::default());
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
    provide_context(me);
    let connection = Live::of_page().connection;
    let lost = move || match connection.get() {
        Connection::Lost(Some(at)) => {
            Some(format!("What you see is old: it dates from {}.", clock::in_full(at)))
        }
        Connection::Lost(None) => Some("Live changes do not reach this page.".to_owned()),
        Connection::Connecting | Connection::Open => None,
    };
    let banner = |text: String| {
        view! {
            <div class="lost" data-state="attention" role="alert">
                {icon(Icon::Warning)}
                <p><strong>"Not connected to the server. "</strong> {text} " Reconnecting…"</p>
            </div>
        }
    };
    view! {
        <a class="skip button" href="#content" rel="external">"Skip to content"</a>
        <div class="top">
            <Header />
            {move || lost().map(banner)}
        </div>
        <main id="content" tabindex="-1" class:old=move || lost().is_some()>
            <FlatRoutes fallback=pages::NotFoundPage>
                <Route path=path!("/") view=pages::MatrixPage />
                <Route path=path!("/services") view=pages::ServicesPage />
                <Route path=path!("/services/:name") view=pages::ServicePage />
                <Route path=path!("/inventory") view=pages::InventoryPage />
                <Route path=path!("/events") view=pages::EventsPage />
                <Route path=path!("/hygiene") view=pages::HygienePage />
                <Route path=path!("/inbox") view=pages::InboxPage />
                <Route path=path!("/agents") view=pages::AgentsPage />
                <Route path=path!("/settings") view=pages::SettingsPage />
            </FlatRoutes>
        </main>
        <Overlays />
    }
}
