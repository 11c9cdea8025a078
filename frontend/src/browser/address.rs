//! Every view is a URL: building addresses, and keeping a page's state in the query.

use gloo_timers::future::sleep;
use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::hooks::{use_location, use_navigate};
use std::time::Duration;
use wasm_bindgen::{JsValue, UnwrapThrowExt};
use web_sys::UrlSearchParams;

use super::spawn_owned;

/// Long enough to stay under Safari's limit on history changes while someone types.
pub const TYPING_DEBOUNCE: Duration = Duration::from_millis(200);

/// A place in a list means nothing once the list's filters change.
const PAGING: [&str; 2] = ["page", "before"];

/// `base/name`, with the name kept as one path segment.
pub fn child(base: &str, name: &str) -> String {
    format!("{base}/{}", js_sys::encode_uri_component(name))
}

/// The router decodes `%` and `\` in a path, so the browser has to follow such an address itself.
pub fn needs_page_load(address: &str) -> bool {
    address.contains("%25") || address.contains("%5C")
}

/// A path with a query, from which empty values are left out.
pub fn with_query(path: &str, pairs: &[(&str, &str)]) -> String {
    amended(path, "", pairs)
}

/// A value of the query that the page was loaded with.
pub fn initial_param(name: &str) -> String {
    read(&window().location().search().unwrap_or_default(), name)
}

/// Loads a page afresh, which drops all that this one holds.
pub fn load(address: &str) {
    _ = window().location().assign(address);
}

/// A value of the query, empty when absent.
pub fn param(name: &'static str) -> Memo<String> {
    // The router's own map decodes values twice, which changes any that holds a percent sign.
    let search = use_location().search;
    Memo::new(move |_| read(&search.read(), name))
}

/// A value of the query that a text field edits. It changes at once, and the address follows.
pub fn typed_param(name: &'static str) -> RwSignal<String> {
    let (saved, query) = (param(name), Query::of_page());
    let typed = RwSignal::new(saved.get_untracked());
    // Setting the same text would redraw the page, and close whatever was opened since it was typed.
    let follow = move |saved: &String| {
        if *typed.read_untracked() != *saved {
            typed.set(saved.clone());
        }
    };
    Effect::watch(move || saved.get(), move |saved, _, _| follow(saved), false);
    Effect::new(move || {
        let text = typed.get();
        if text != saved.get_untracked() {
            spawn_owned(async move {
                sleep(TYPING_DEBOUNCE).await;
                query.replace(&[(name, &text)]);
            });
        }
    });
    typed
}

/// Changes the query of the page that shows.
#[derive(Clone, Copy)]
pub struct Query {
    path: Memo<String>,
    search: Memo<String>,
    show: Callback<String>,
}

impl Query {
    pub fn of_page() -> Self {
        let (location, navigate) = (use_location(), use_navigate());
        let in_place = NavigateOptions { replace: true, scroll: false, resolve: false, ..Default::default() };
        let show = Callback::new(move |address: String| navigate(&address, in_place.clone()));
        Self { path: location.pathname, search: location.search, show }
    }

    /// The present address with some values changed.
    pub fn link(self, pairs: &[(&str, &str)]) -> String {
        amended(&self.path.read(), &self.search.read(), pairs)
    }

    /// Changes values as a step that Back undoes.
    pub fn push(self, pairs: &[(&str, &str)]) {
        // The router skips a step that equals the last one it made, even after Back or Forward.
        _ = window().history().and_then(|history| history.push_state(&JsValue::NULL, ""));
        self.replace(pairs);
    }

    pub fn replace(self, pairs: &[(&str, &str)]) {
        self.show.run(untrack(|| self.link(pairs)));
    }
}

fn parse(search: &str) -> UrlSearchParams {
    UrlSearchParams::new_with_str(search).unwrap_throw()
}

fn read(search: &str, name: &str) -> String {
    parse(search).get(name).unwrap_or_default()
}

fn amended(path: &str, search: &str, pairs: &[(&str, &str)]) -> String {
    let params = parse(search);
    PAGING.iter().for_each(|name| params.delete(name));
    for (name, value) in pairs {
        if value.is_empty() { params.delete(name) } else { params.set(name, value) }
    }
    // Colons are legal in a query, and keep a shared time readable.
    match String::from(params.to_string()).replace("%3A", ":") {
        query if query.is_empty() => path.to_owned(),
        query => format!("{path}?{query}"),
    }
}
