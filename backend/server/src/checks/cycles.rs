//! A product's release cycles on endoflife.date.

use std::collections::BTreeSet;
use std::sync::Arc;

use goliash_core::checks::plan::Plan;
use goliash_core::checks::shrink::Listing;
use goliash_core::estate::Estate;
use goliash_core::log::event::Event;
use goliash_core::log::platform::CycleDetails;
use goliash_core::log::published::{Cycle, UpstreamEvent};
use goliash_core::state::Check;
use goliash_shared::platform::Product;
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
    type Response = Vec<goliash_registry::Cycle>;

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
    ) -> Option<Vec<CheckResult<Self::Response>>> {
        let (client, _permit) = (clients.lifecycles.as_ref()?, REQUESTS.acquire().await);
        Some(vec![CheckResult::anonymous(client.cycles(&self.product).await, app.now())])
    }

    fn listing<'a>(&'a self, estate: &'a Estate, cycles: &'a Self::Response) -> Listing<'a> {
        let known = estate.upstreams.cycles.get(&self.product).into_iter().flatten();
        Listing {
            noun: "release cycles",
            known: known.map(|cycle| cycle.name.as_str()).collect(),
            answered: cycles.iter().map(|cycle| cycle.name.as_str()).collect(),
        }
    }

    fn accept(&self, estate: &Estate, answer: Self::Response, _: &mut Check) -> Vec<Event> {
        let (product, known) = (&self.product, &estate.upstreams);
        let (cycles, details): (Vec<Cycle>, Vec<CycleDetails>) = answer.into_iter().map(stored).unzip();
        let mut events = Vec::new();
        if known.cycles.get(product) != Some(&cycles) {
            events.push(UpstreamEvent::CyclesChanged { product: product.clone(), cycles });
        }
        // An image's releases come from its registry instead.
        if product.parse::<Product>().is_ok() && known.cycle_details.get(product) != Some(&details) {
            events.push(UpstreamEvent::CycleDetailsChanged { product: product.clone(), details });
        }
        events.into_iter().map(Event::Upstream).collect()
    }
}

fn stored(cycle: goliash_registry::Cycle) -> (Cycle, CycleDetails) {
    let goliash_registry::Cycle {
        name,
        codename,
        ends,
        has_ended,
        released_at,
        extended_until,
        latest,
        latest_at,
    } = cycle;
    (
        Cycle { name: name.clone(), codename, ends, has_ended },
        CycleDetails { name, released_at, extended_until, latest, latest_at },
    )
}
