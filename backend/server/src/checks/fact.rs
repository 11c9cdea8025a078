//! What a kind of outside fact must say about itself.

use std::sync::Arc;

use goliash_core::checks::plan::Plan;
use goliash_core::checks::shrink::Listing;
use goliash_core::estate::Estate;
use goliash_core::log::event::Event;
use goliash_core::state::{ANONYMOUS, Check, WorkspaceState};
use goliash_shared::time::{Span, Timestamp};
use uuid::Uuid;

use crate::app::App;
use crate::clients::UpstreamClients;

/// One thing to learn from outside, such as one repository's tags. Its [`Check`] row says how old its answer is.
pub trait OutsideFact: Sized + Send + Sync + 'static {
    type Response: Send + 'static;

    /// Names this work in the server's log.
    const ACTIVITY: &str;
    /// The time between two checks, as a multiple of the configured interval.
    const INTERVALS: i64;

    /// What is wanted now. No two may have the same subject.
    fn wanted(plan: &Plan, estate: &Estate) -> Vec<Arc<Self>>;

    /// The key of its row, unique among all kinds.
    fn subject(&self) -> &str;

    /// What a check must have covered. Anything new makes it due at once.
    fn scope(&self) -> impl Iterator<Item = &str> {
        std::iter::empty()
    }

    /// Whether a request to check `service` includes it.
    fn concerns(&self, _service: &str) -> bool {
        true
    }

    /// Whether the server may ask anonymously. A change makes it due at once.
    fn is_open(&self, _clients: &UpstreamClients) -> bool {
        true
    }

    /// Whether `checker`, an agent or the server, may check it with credentials.
    fn is_held_by(&self, _checker: Uuid) -> bool {
        false
    }

    /// Runs before each round of checks.
    fn prepare(_clients: &UpstreamClients, _state: &WorkspaceState) {}

    /// The server's own attempts, of which only the last may succeed. None if `GOLIASH_OFFLINE` forbids them.
    fn fetch(
        &self,
        app: &App,
        clients: &UpstreamClients,
        check: &Check,
    ) -> impl Future<Output = Option<Vec<CheckResult<Self::Response>>>> + Send;

    /// The names that are known and those in `response`, so that a response that has shrunk is not believed.
    fn listing<'a>(&'a self, estate: &'a Estate, response: &'a Self::Response) -> Listing<'a>;

    /// How a believed `response` differs from what is known. It may also note something in the row.
    fn accept(&self, estate: &Estate, response: Self::Response, check: &mut Check) -> Vec<Event>;

    /// What can be said when there is no response to believe.
    fn fall_back(&self, _estate: &Estate) -> Vec<Event> {
        Vec::new()
    }
}

/// One checker's attempt at one fact.
pub struct CheckResult<R> {
    /// An agent, `SERVER` or [`ANONYMOUS`].
    pub checker: Uuid,
    pub checked_at: Timestamp,
    pub outcome: Result<R, CheckError>,
}

pub struct CheckError {
    pub message: String,
    /// Credentials might have succeeded.
    pub refused: bool,
}

impl<R> CheckResult<R> {
    /// From a service that needs no credentials.
    pub fn anonymous(outcome: anyhow::Result<R>, checked_at: Timestamp) -> Self {
        let outcome = outcome.map_err(|error| CheckError { message: format!("{error:#}"), refused: false });
        Self { checker: ANONYMOUS, checked_at, outcome }
    }
}

/// The time between two checks of a fact of this kind.
pub fn interval<F: OutsideFact>(app: &App) -> Span {
    Span::seconds(app.settings.checks.interval.as_seconds().saturating_mul(F::INTERVALS))
}
