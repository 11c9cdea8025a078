//! The matrix that the address asks for, and its filters. The table and the tiles share both.

use goliash_shared::matrix::{self, Filter};
use goliash_shared::names::listed_briefly;
use goliash_view_model::concern::Concern;
use goliash_view_model::estate::{Entry, Estate};
use leptos::prelude::*;

use crate::browser::address::{Query, param, typed_param, with_query};
use crate::components::{Empty, Icon, TimeTravel, icon, state_shape};
use crate::server::{Live, Remote};

#[derive(Clone, Copy)]
pub struct Shown {
    pub travel: TimeTravel,
    pub words: RwSignal<String>,
    pub only_drift: Memo<bool>,
    /// The key of the one concern to show, or empty.
    pub concern: Memo<String>,
    /// The live stream carries the present by environment, and any other matrix is asked for.
    pub is_asked: Memo<bool>,
    pub asked: Remote<Estate>,
    live: Live,
}

impl Shown {
    pub fn of_page() -> Self {
        let (travel, [opened, drift, show]) =
            (TimeTravel::of_page(), ["targets_of", "drift", "show"].map(param));
        let is_past = travel.is_past;
        let is_asked = Memo::new(move |_| is_past.get() || !opened.read().is_empty());
        let route =
            move || with_query("matrix", &[("at", &travel.at.read()), ("targets_of", &opened.read())]);
        Self {
            travel,
            words: typed_param("q"),
            only_drift: Memo::new(move |_| drift.get() == "1" && !is_past.get()),
            concern: Memo::new(move |_| if is_past.get() { String::new() } else { show.get() }),
            is_asked,
            asked: Remote::while_wanted(move || !is_past.get(), move || is_asked.get().then(route)),
            live: Live::of_page(),
        }
    }

    pub fn estate(self) -> RwSignal<Option<Estate>> {
        if self.is_asked.get() { self.asked.value } else { self.live.estate }
    }

    pub fn environments(self) -> Memo<Vec<String>> {
        Memo::new(move |_| {
            self.estate().read().iter().flat_map(|estate| estate.environments.clone()).collect()
        })
    }

    /// Whether the filters keep a line.
    pub fn filter(self) -> impl Fn(&Entry) -> bool {
        let (filter, only_drift) = (Filter::new(&self.words.read()), self.only_drift.get());
        let concern = Concern::of_key(&self.concern.read());
        move |entry| {
            (!only_drift || matrix::has_drift(&entry.line))
                && concern.is_none_or(|concern| concern.affects(&entry.line))
                && (filter.is_empty() || filter.accepts(entry.search_text()))
        }
    }

    pub fn is_filtered(self) -> bool {
        self.only_drift.get() || !self.words.read().trim().is_empty() || !self.concern.read().is_empty()
    }

    /// How many services have each concern. A click shows only those.
    pub fn summary(self) -> AnyView {
        let query = Query::of_page();
        let item = move |concern: Concern| {
            let is_chosen = move || *self.concern.read() == concern.key();
            let words = Memo::new(move |_| {
                let services = concern.services(self.estate().read().iter().flat_map(Estate::lines));
                let is_listed = !self.travel.is_past.get() && (services > 0 || is_chosen());
                if is_listed { concern.counted(services) } else { String::new() }
            });
            view! {
                <button
                    data-state=concern.state().as_str()
                    hidden=move || words.read().is_empty()
                    aria-pressed=move || is_chosen().to_string()
                    on:click=move |_| query.push(&[("show", if untrack(is_chosen) { "" } else { concern.key() })])
                >
                    {state_shape(concern.state())} {move || words.get()}
                </button>
            }
        };
        let items = Concern::ALL.into_iter().map(item).collect_view();
        view! { <div class="concerns" role="group" aria-label="Summary">{items}</div> }.into_any()
    }

    /// Without it, a board could be all green while a whole cluster is missing from it.
    pub fn unreported_notice(self) -> AnyView {
        let text = Memo::new(move |_| {
            let estate = self.estate().read();
            // An empty matrix has its own words for that.
            let names = &estate.as_ref().filter(|estate| !estate.entries.is_empty())?.unreported;
            let verb = if names.len() == 1 { "has" } else { "have" };
            (!names.is_empty()).then(|| {
                format!("{} {verb} never reported, so what runs there is missing.", listed_briefly(names))
            })
        });
        let notice = |text: String| {
            view! { <div class="notice unreported" data-state="unknown" role="status">{icon(Icon::OpenCircle)} <p>{text}</p></div> }
        };
        (move || text.get().map(notice)).into_any()
    }

    pub fn no_match(self) -> AnyView {
        let query = Query::of_page();
        let clear = move |_| {
            self.words.set(String::new());
            query.push(&[("q", ""), ("drift", ""), ("show", "")]);
        };
        let text = match self.words.read().trim().is_empty() {
            true => "No service is in that state.",
            false => {
                "Each word must be in a service's name, application, owner, versions, targets or badges."
            }
        };
        view! {
            <Empty symbol=Icon::Search title="No service matches" text>
                <button class="button" on:click=clear>"Clear filters"</button>
            </Empty>
        }
        .into_any()
    }
}
