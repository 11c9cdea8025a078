//! Returns to where a page was scrolled. The browser tries that too, but before the page has its data.

use std::cell::RefCell;
use std::time::Duration;

use gloo_timers::future::sleep;
use leptos::ev;
use leptos::prelude::*;

use super::on_window;

const POLL_INTERVAL: Duration = Duration::from_millis(40);
const MAX_POLLS: usize = 75;
const PAGES_KEPT: usize = 20;

thread_local! {
    /// By address, the latest last.
    static POSITIONS: RefCell<Vec<(String, f64)>> = const { RefCell::new(Vec::new()) };
}

pub fn restore_on_back() {
    // Whatever leaves a page begins with one of these.
    on_window(ev::pointerdown, |_| remember());
    on_window(ev::keydown, |_| remember());
    on_window(ev::popstate, |_| {
        let own = address();
        let top =
            POSITIONS.with_borrow(|all| all.iter().find(|(known, _)| *known == own).map(|(_, top)| *top));
        if let Some(top) = top.filter(|top| *top > 0.0) {
            leptos::task::spawn_local(restore(own, top));
        }
    });
}

fn address() -> String {
    window().location().href().unwrap_or_default()
}

fn remember() {
    let own = address();
    POSITIONS.with_borrow_mut(|all| {
        all.retain(|(known, _)| *known != own);
        all.drain(..all.len().saturating_sub(PAGES_KEPT));
        all.push((own, window().scroll_y().unwrap_or_default()));
    });
}

async fn restore(own: String, top: f64) {
    for _ in 0..MAX_POLLS {
        sleep(POLL_INTERVAL).await;
        let room =
            document().document_element().map_or(0, |page| page.scroll_height() - page.client_height());
        if address() != own {
            return;
        } else if f64::from(room + 1) >= top {
            return window().scroll_to_with_x_and_y(0.0, top);
        }
    }
}
