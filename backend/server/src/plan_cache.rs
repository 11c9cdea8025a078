//! The last plan of what to check and the last queue of what to scan, kept because making either reads the whole estate.

use std::sync::Arc;

use goliash_core::checks::plan::Plan;
use goliash_core::scans::queue::Queue;
use goliash_core::state::EstateAt;
use goliash_shared::time::{Span, Timestamp};
use parking_lot::Mutex;

const WORKLOADS_PER_SECOND_OF_AGE: usize = 2_000;

#[derive(Default)]
pub struct PlanCache {
    last: Mutex<Option<CachedPlan>>,
    /// Held while a plan is made, so that concurrent callers share the work.
    making: Mutex<()>,
}

#[derive(Default)]
pub struct QueueCache(Mutex<Option<CachedQueue>>);

struct CachedQueue {
    queue: Arc<Queue>,
    at: Timestamp,
    switches: u64,
    position: u64,
}

#[derive(Clone)]
struct CachedPlan {
    plan: Arc<Plan>,
    at: Timestamp,
    switches: u64,
    position: u64,
    last_request: i64,
}

impl PlanCache {
    pub fn get(&self, view: &EstateAt<'_>) -> Arc<Plan> {
        self.no_older_than(Span::seconds(0), view)
    }

    /// For callers that poll. The larger the estate, the older the plan may be.
    pub fn recent(&self, view: &EstateAt<'_>) -> Arc<Plan> {
        let seconds = view.estate.workloads.len() / WORKLOADS_PER_SECOND_OF_AGE;
        self.no_older_than(Span::seconds(seconds as i64), view)
    }

    /// The last that was made, however old.
    pub fn last(&self) -> Option<Arc<Plan>> {
        self.last.lock().as_ref().map(|made| Arc::clone(&made.plan))
    }

    fn no_older_than(&self, age: Span, view: &EstateAt<'_>) -> Arc<Plan> {
        let (at, switches) = (view.now, view.switches);
        let (position, last_request) = (view.estate.link.position, view.latest.last_request);
        let usable = |is_any_age: bool| {
            let last = self.last.lock().clone().filter(|made| made.last_request == last_request)?;
            let is_recent = last.position == position || (last.at..last.at + age).contains(&at);
            ((last.switches == switches && is_recent) || is_any_age).then_some(last.plan)
        };
        // Whoever can do with an older plan does not wait for a new one that is being made.
        if let Some(plan) = usable(age.as_seconds() > 0 && self.making.is_locked()) {
            return plan;
        }
        let _making = self.making.lock();
        usable(false).unwrap_or_else(|| {
            let plan = Arc::new(Plan::of(view.estate).with_requests(view));
            *self.last.lock() =
                Some(CachedPlan { plan: Arc::clone(&plan), at, switches, position, last_request });
            plan
        })
    }
}

impl QueueCache {
    /// The larger the estate, the older the queue may be. It reads the whole retention, so it is kept longer than a plan.
    pub fn recent(&self, view: &EstateAt<'_>, horizon: Timestamp) -> Arc<Queue> {
        let (at, switches, position) = (view.now, view.switches, view.estate.link.position);
        let mut cached = self.0.lock();
        let usable = cached.take().filter(|made| {
            let seconds = if made.position == position {
                3600
            } else {
                10 * view.estate.workloads.len() / WORKLOADS_PER_SECOND_OF_AGE
            };
            made.switches == switches && (made.at..made.at + Span::seconds(seconds as i64)).contains(&at)
        });
        let make =
            || CachedQueue { queue: Arc::new(Queue::of(view.estate, at, horizon)), at, switches, position };
        Arc::clone(&cached.insert(usable.unwrap_or_else(make)).queue)
    }
}
