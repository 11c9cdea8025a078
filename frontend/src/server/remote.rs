use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use gloo_timers::future::sleep;
use goliash_shared::api::{Problem, TOTAL_COUNT_HEADER};
use leptos::prelude::*;
use serde::de::DeserializeOwned;

use super::call::{Answer, Call};
use super::live::Live;
use crate::browser::{clock, spawn_owned};

/// The delay before a refetch is this many times what the fetch took, so that large answers cost the server little.
const REFETCH_DELAY_FACTOR: u32 = 20;
const MIN_REFETCH_DELAY: Duration = Duration::from_millis(250);
const MAX_REFETCH_DELAY: Duration = Duration::from_secs(10);

/// The answer of a `GET`. The last one stays while the next is on its way.
pub struct Remote<T: 'static> {
    pub value: RwSignal<Option<T>>,
    pub problem: RwSignal<Option<Problem>>,
    /// The route changed, so `value` answers the one before.
    pub outdated: RwSignal<bool>,
    /// How many rows there are on all pages together, where the route says.
    pub total: RwSignal<usize>,
}

impl<T> Clone for Remote<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Remote<T> {}

impl<T: DeserializeOwned + Send + Sync + 'static> Remote<T> {
    /// Follows changes on the server.
    pub fn at(route: &'static str) -> Self {
        Self::following(move || route.to_owned())
    }

    /// Follows changes on the server, and of the route.
    pub fn following(route: impl Fn() -> String + Send + Sync + 'static) -> Self {
        Self::start(Box::new(move || Some(route())), Box::new(|| true))
    }

    /// Asks once for each route, and not at all for none.
    pub fn once(route: impl Fn() -> Option<String> + Send + Sync + 'static) -> Self {
        Self::while_wanted(|| false, route)
    }

    /// The same, but it follows changes on the server for as long as `follows` holds.
    pub fn while_wanted(
        follows: impl Fn() -> bool + 'static,
        route: impl Fn() -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        Self::start(Box::new(route), Box::new(follows))
    }

    fn start(route: Route, follows: Box<dyn Fn() -> bool>) -> Self {
        let value = RwSignal::new(None);
        let keep = move |answer: Option<&Answer>| {
            value.set(answer.map(Answer::parse).transpose()?);
            Ok(())
        };
        let Fetcher { problem, outdated, total, .. } = Fetcher::start(route, follows, Rc::new(keep));
        Self { value, problem, outdated, total }
    }
}

type Route = Box<dyn Fn() -> Option<String> + Send + Sync>;
/// Stores an answer as the value, or forgets the value.
type Keep = Rc<dyn Fn(Option<&Answer>) -> Result<(), Problem>>;

/// The part of a [`Remote`] that is the same for every type, so that the download holds it once.
#[derive(Clone)]
struct Fetcher {
    keep: Keep,
    /// The text behind the value. The same again would redraw for nothing.
    kept: Rc<RefCell<Option<String>>>,
    problem: RwSignal<Option<Problem>>,
    outdated: RwSignal<bool>,
    total: RwSignal<usize>,
}

impl Fetcher {
    fn start(route: Route, follows: Box<dyn Fn() -> bool>, keep: Keep) -> Self {
        let (live, route) = (Live::of_page(), Memo::new(move |_| route()));
        let fetcher = Self {
            keep,
            kept: Rc::default(),
            problem: RwSignal::new(None),
            outdated: RwSignal::new(false),
            total: RwSignal::new(0),
        };
        let own = fetcher.clone();
        Effect::new(move |before: Option<Option<String>>| {
            live.edited.track();
            let route = route.get();
            if before.flatten() != route {
                own.outdated.set(true);
                own.problem.set(None);
            }
            match route.clone() {
                Some(route) => spawn_owned(own.clone().keep_fresh(route, untrack(&follows), live)),
                None => _ = own.store(None),
            }
            route
        });
        fetcher
    }

    async fn keep_fresh(self, route: String, follows: bool, live: Live) {
        loop {
            let (seen, started) = (live.messages.get_value(), clock::now());
            if let Err(problem) = self.fetch(&route).await {
                if self.outdated.get_untracked() || problem.status == 404 {
                    _ = self.store(None);
                }
                self.problem.set(Some(problem));
            } else if !follows {
                return;
            }
            let took = Duration::from_micros(clock::now().micros().abs_diff(started.micros()));
            sleep(MAX_REFETCH_DELAY.min(took * REFETCH_DELAY_FACTOR)).await;
            while live.messages.get_value() == seen {
                sleep(MIN_REFETCH_DELAY).await;
            }
        }
    }

    fn store(&self, answer: Option<&Answer>) -> Result<(), Problem> {
        let body = answer.map(|answer| &answer.body);
        if self.kept.borrow().as_ref() != body {
            (self.keep)(answer)?;
            self.kept.replace(body.cloned());
        }
        Ok(())
    }

    async fn fetch(&self, route: &str) -> Result<(), Problem> {
        let answer = Call::get(route).answer().await?;
        self.store(Some(&answer))?;
        self.total
            .set(answer.headers.get(TOTAL_COUNT_HEADER).and_then(|count| count.parse().ok()).unwrap_or(0));
        self.problem.set(None);
        self.outdated.set(false);
        Ok(())
    }
}

impl<T: Send + Sync + 'static> Remote<Vec<T>> {
    /// One text per item, for a list to choose from.
    pub fn names(self, name: fn(&T) -> &String) -> Memo<Vec<String>> {
        Memo::new(move |_| self.value.read().iter().flatten().map(|item| name(item).clone()).collect())
    }
}
