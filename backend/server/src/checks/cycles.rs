//! A product's release cycles on endoflife.date.

use std::collections::BTreeSet;
use std::sync::Arc;

use goliash_core::checks::plan::Plan;
use goliash_core::checks::shrink::Listing;
use goliash_core::estate::Estate;
use goliash_core::log::event::Event;
use goliash_core::log::published::{Cycle, UpstreamEvent};
use goliash_core::state::Check;
use tokio::sync::Semaphore;

use super::fact::{CheckResult, OutsideFact};
use crate::app::App;
use crate::clients::UpstreamClients;

/// Every product is on one host, so only a few are fetched at once.
static REQUESTS: Semaphore = Semaphore::const_new(4);

pub struct ReleaseCycles {
    product: String,
    subject: String,
}

impl OutsideFact for ReleaseCycles {
    type Response = Vec<Cycle>;

    const ACTIVITY: &str = "checking release cycles";
    /// Release cycles change far less often than tags.
    const INTERVALS: i64 = 6;

    fn wanted(plan: &Plan, estate: &Estate) -> Vec<Arc<Self>> {
        let matched = plan.to_match.iter().filter_map(|repository| estate.upstreams.products.get(repository));
        let products: BTreeSet<&String> = matched.chain(&plan.named_products).collect();
        let fact = |product: &String| Self { product: product.clone(), subject: Check::of_product(product) };
        products.into_iter().map(fact).map(Arc::new).collect()
    }

    fn subject(&self) -> &str {
        &self.subject
    }

    async fn fetch(
        &self,
        app: &App,
        clients: &UpstreamClients,
        _: &Check,
    ) -> Option<Vec<CheckResult<Vec<Cycle>>>> {
        let (client, _permit) = (clients.lifecycles.as_ref()?, REQUESTS.acquire().await);
        let stored = |cycle: goliash_registry::Cycle| Cycle {
            name: cycle.name,
            codename: cycle.codename,
            ends: cycle.ends,
            has_ended: cycle.has_ended,
        };
        let cycles =
            client.cycles(&self.product).await.map(|cycles| cycles.into_iter().map(stored).collect());
        Some(vec![CheckResult::anonymous(cycles, app.now())])
    }

    fn listing<'a>(&'a self, estate: &'a Estate, cycles: &'a Vec<Cycle>) -> Listing<'a> {
        let known = estate.upstreams.cycles.get(&self.product).into_iter().flatten();
        Listing {
            noun: "release cycles",
            known: known.map(|cycle| cycle.name.as_str()).collect(),
            answered: cycles.iter().map(|cycle| cycle.name.as_str()).collect(),
        }
    }

    fn accept(&self, estate: &Estate, cycles: Vec<Cycle>, _: &mut Check) -> Vec<Event> {
        let differs = estate.upstreams.cycles.get(&self.product) != Some(&cycles);
        Vec::from_iter(
            differs.then(|| {
                Event::Upstream(UpstreamEvent::CyclesChanged { product: self.product.clone(), cycles })
            }),
        )
    }
}
