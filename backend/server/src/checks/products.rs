//! Which product on endoflife.date each repository is.

use std::collections::BTreeSet;
use std::sync::Arc;

use goliash_core::checks::plan::Plan;
use goliash_core::checks::shrink::Listing;
use goliash_core::estate::Estate;
use goliash_core::log::event::Event;
use goliash_core::log::published::UpstreamEvent;
use goliash_core::state::Check;
use goliash_registry::ProductIndex;

use super::cycles::ReleaseCycles;
use super::fact::{CheckResult, OutsideFact};
use crate::app::App;
use crate::clients::UpstreamClients;

/// One request answers for all of them.
pub struct ProductMatches {
    repositories: BTreeSet<String>,
}

impl OutsideFact for ProductMatches {
    type Response = ProductIndex;

    const ACTIVITY: &str = "matching repositories to products";
    const INTERVALS: i64 = ReleaseCycles::INTERVALS;

    fn wanted(plan: &Plan, _: &Estate) -> Vec<Arc<Self>> {
        let all = (!plan.to_match.is_empty()).then(|| Self { repositories: plan.to_match.clone() });
        all.into_iter().map(Arc::new).collect()
    }

    fn subject(&self) -> &str {
        Check::PRODUCTS
    }

    fn scope(&self) -> impl Iterator<Item = &str> {
        self.repositories.iter().map(String::as_str)
    }

    async fn fetch(
        &self,
        app: &App,
        clients: &UpstreamClients,
        _: &Check,
    ) -> Option<Vec<CheckResult<ProductIndex>>> {
        let index = clients.lifecycles.as_ref()?.index().await;
        Some(vec![CheckResult::anonymous(index, app.now())])
    }

    /// Built-in matches are left out, since they would make an empty index look like a short one.
    fn listing<'a>(&'a self, estate: &'a Estate, index: &'a ProductIndex) -> Listing<'a> {
        let built_in = ProductIndex::default();
        let others = || self.scope().filter(|repository| built_in.product(repository).is_none());
        Listing {
            noun: "images with a product",
            known: others()
                .filter(|repository| estate.upstreams.products.contains_key(*repository))
                .collect(),
            answered: others().filter(|repository| index.product(repository).is_some()).collect(),
        }
    }

    fn accept(&self, estate: &Estate, index: ProductIndex, _: &mut Check) -> Vec<Event> {
        self.scope().filter_map(|repository| changed_match(estate, &index, repository)).collect()
    }

    /// An outage takes no match away, and the built-in ones need no request.
    fn fall_back(&self, estate: &Estate) -> Vec<Event> {
        let built_in = ProductIndex::default();
        let unmatched =
            self.scope().filter(|repository| !estate.upstreams.products.contains_key(*repository));
        unmatched.filter_map(|repository| changed_match(estate, &built_in, repository)).collect()
    }
}

fn changed_match(estate: &Estate, index: &ProductIndex, repository: &str) -> Option<Event> {
    let product = index.product(repository).map(str::to_owned);
    (estate.upstreams.products.get(repository) != product.as_ref()).then(|| {
        Event::Upstream(UpstreamEvent::ProductMatched { repository: repository.to_owned(), product })
    })
}
