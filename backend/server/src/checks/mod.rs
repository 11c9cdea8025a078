//! Asks registries, endoflife.date and GitHub, and records what they say.
//!
//! [`plan`] says what is wanted. The leader takes a turn at each repository in [`registries`] and at the products in
//! [`lifecycles`], and [`record`] writes down the server's and the agents' answers alike. [`request`] lets anyone,
//! in any process, ask for a turn at once.

mod lifecycles;
mod markdown;
pub mod notes;
mod record;
mod registries;
pub mod request;
pub mod status;

use std::fmt;
use std::sync::{Arc, OnceLock};

use goliash_host::Host;
use goliash_registry::{GitHub, Lifecycles, Registries};
use goliash_shared::protocol::REGISTRY_CHECK_INTERVAL_SECONDS;
use goliash_shared::time::{Span, Timestamp};
use parking_lot::Mutex;

pub use lifecycles::refresh as refresh_lifecycles;
pub use record::{as_if_checked, from_agent};
pub use registries::CheckRuns;

use crate::app::App;
use crate::failure::Failure;
use goliash_core::checks::plan::Plan;
use goliash_core::refusal::{Refusal, RefusalKind};
use goliash_core::state::EstateAt;
use goliash_core::state::LastCheck;

const FIRST_RETRY_DELAY: Span = Span::minutes(1);
const WORKLOADS_PER_SECOND_OF_AGE: usize = 2_000;

/// The outside world as the settings describe it.
#[derive(Clone)]
pub struct UpstreamClients {
    host: Host,
    /// Between two checks of one repository.
    pub interval: Span,
    /// Made when first needed, since most commands need none.
    clients: Arc<OnceLock<Result<Clients, String>>>,
}

struct Clients {
    registries: Registries,
    lifecycles: Option<Lifecycles>,
    github: Option<GitHub>,
}

#[derive(Default)]
pub(crate) struct PlanCache(Mutex<Option<MadePlan>>);

struct MadePlan {
    plan: Arc<Plan>,
    at: Timestamp,
    switches: u64,
    position: u64,
    last_request: i64,
}

impl UpstreamClients {
    pub fn new(host: Host) -> Self {
        Self {
            host,
            interval: Span::seconds(REGISTRY_CHECK_INTERVAL_SECONDS.into()),
            clients: Arc::default(),
        }
    }

    /// Names a setting that is wrong.
    pub fn validate(&self) -> Result<(), Refusal> {
        self.clients().map(drop)
    }

    fn clients(&self) -> Result<&Clients, Refusal> {
        let open = || -> anyhow::Result<Clients> {
            let host = &self.host;
            Ok(Clients {
                registries: Registries::new(host.clone())?,
                lifecycles: Lifecycles::new(host)?,
                github: GitHub::new(host)?,
            })
        };
        let clients = self.clients.get_or_init(|| open().map_err(|error| format!("{error:#}")));
        clients.as_ref().map_err(|reason| Refusal::new(RefusalKind::Invalid, reason))
    }
}

/// It contacts nothing but loopback.
impl Default for UpstreamClients {
    fn default() -> Self {
        Self::new(Host::from_variables([("GOLIASH_OFFLINE", "true")]).expect("that setting is valid"))
    }
}

/// The host's variables hold secrets.
impl fmt::Debug for UpstreamClients {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("UpstreamClients").field("interval", &self.interval).finish_non_exhaustive()
    }
}

impl PlanCache {
    fn get(&self, view: &EstateAt<'_>) -> Arc<Plan> {
        self.no_older_than(Span::seconds(0), view)
    }

    /// For those who ask again and again. Planning reads the whole estate, so a large one is planned less often.
    fn recent(&self, view: &EstateAt<'_>) -> Arc<Plan> {
        let seconds = view.estate.workloads.len() / WORKLOADS_PER_SECOND_OF_AGE;
        self.no_older_than(Span::seconds(seconds as i64), view)
    }

    fn no_older_than(&self, age: Span, view: &EstateAt<'_>) -> Arc<Plan> {
        let (at, switches) = (view.now, view.switches);
        let (position, last_request) = (view.estate.link.position, view.latest.last_request);
        let mut cached = self.0.lock();
        let usable = cached.take().filter(|made| {
            let is_recent = (made.at..made.at + age).contains(&at) && made.last_request == last_request;
            made.switches == switches && (made.position == position || is_recent)
        });
        let make =
            || MadePlan { plan: Arc::new(Plan::of(view.estate)), at, switches, position, last_request };
        Arc::clone(&cached.insert(usable.unwrap_or_else(make)).plan)
    }
}

/// Takes every turn that is due and waits for it, as the leader does over time.
pub async fn tick(app: &Arc<App>) -> Result<(), Failure> {
    let mut turns = CheckRuns::new(Timestamp::MIN);
    turns.start_due(app, false).await?;
    turns.finish(app).await?;
    refresh_lifecycles(app, Timestamp::MIN).await
}

/// Whether the time for another turn has come. `started` is when this server did, perhaps with new settings.
fn is_due(look: &LastCheck, interval: Span, started: Timestamp, now: Timestamp) -> bool {
    let retry = look
        .failures
        .checked_sub(1)
        .map(|before| Span::seconds(FIRST_RETRY_DELAY.as_seconds() << before.min(16)));
    now >= look.at + retry.unwrap_or(interval).min(interval)
        || (look.at < started && (look.is_forbidden || retry.is_some()))
}
