//! The server's turn at endoflife.date: which product each repository is, and each product's release cycles.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::StreamExt;
use goliash_core::checks::plan::Plan;
use goliash_core::log::SYSTEM;
use goliash_core::log::event::Event;
use goliash_core::log::published::{Cycle, UpstreamEvent};
use goliash_core::state::{Check, LastCheck};
use goliash_registry::{Lifecycles, ProductIndex};
use goliash_shared::time::{Span, Timestamp};

use super::is_due;
use crate::app::App;
use crate::failure::Failure;

/// Release cycles change far less often than tags.
const INTERVALS_BETWEEN_TURNS: i64 = 6;
const CONCURRENCY: usize = 4;

#[derive(Default)]
struct Found {
    /// By repository.
    products: BTreeMap<String, Option<String>>,
    index_error: Option<String>,
    cycles: Vec<(String, Result<Vec<Cycle>, String>)>,
}

/// Does nothing unless a turn is due. `started` is when this server did.
pub async fn refresh(app: &Arc<App>, started: Timestamp) -> Result<(), Failure> {
    let (outside, reader) = (&app.settings.outside, Arc::clone(app));
    let (plan, before) =
        app.read(move |view| (reader.plan.recent(view), view.latest.check(Check::PRODUCTS))).await?;
    let subjects = || plan.to_match.iter().chain(&plan.named_products);
    let interval = Span::seconds(outside.interval.as_seconds() * INTERVALS_BETWEEN_TURNS);
    let fresh = before
        .look
        .as_ref()
        .filter(|look| !before.is_requested() && !is_due(look, interval, started, app.now()));
    let is_covered = |subject: &String| fresh.is_some_and(|look| look.covered.contains(subject));
    if subjects().all(is_covered) && !before.is_requested() {
        return Ok(());
    }
    let client = outside.clients()?.lifecycles.as_ref();
    let found = match client {
        Some(client) => read(app, client, &plan, fresh.is_some()).await,
        None => Found::default(),
    };

    let mut write = app.store.write().await?;
    let (state, now) = (|| app.store.state(), write.now());
    for (repository, product) in found.products {
        if state().estate.upstreams.products.get(&repository) != product.as_ref() {
            write.append(SYSTEM, [Event::Upstream(UpstreamEvent::ProductMatched { repository, product })]);
        }
    }
    let has_failed = found.index_error.is_some() || found.cycles.iter().any(|(_, cycles)| cycles.is_err());
    for (product, cycles) in found.cycles {
        let check = state().latest.check(&Check::of_product(&product));
        let answered_at = if cycles.is_ok() { Some(now) } else { check.answered_at };
        write.put_check(Check { error: cycles.as_ref().err().cloned(), answered_at, ..check });
        if let Some(cycles) =
            cycles.ok().filter(|cycles| state().estate.upstreams.cycles.get(&product) != Some(cycles))
        {
            write.append(SYSTEM, [Event::Upstream(UpstreamEvent::CyclesChanged { product, cycles })]);
        }
    }
    let failures = before.look.as_ref().map_or(0, |look| look.failures);
    let look = LastCheck {
        // A turn that only caught up with new services does not put the next whole one off.
        at: fresh.map_or(now, |look| look.at),
        served: before.requested_at,
        covered: subjects().cloned().collect(),
        failures: if has_failed { failures + 1 } else { fresh.map_or(0, |_| failures) },
        is_open: true,
        is_forbidden: client.is_none(),
    };
    let check = state().latest.check(Check::PRODUCTS);
    write.put_check(Check { look: Some(look), error: found.index_error, ..check });
    Ok(write.commit().await?)
}

async fn read(app: &App, client: &Lifecycles, plan: &Plan, only_missing: bool) -> Found {
    let index = client.index().await;
    let mut found =
        Found { index_error: index.as_ref().err().map(|error| format!("{error:#}")), ..Found::default() };
    let wanted: BTreeSet<String> = {
        let (state, built_in) = (app.store.state(), ProductIndex::default());
        let upstreams = &state.estate.upstreams;
        for repository in &plan.to_match {
            // An outage takes no match away.
            let product = match &index {
                Ok(index) => index.product(repository),
                Err(_) => upstreams
                    .products
                    .get(repository)
                    .map(String::as_str)
                    .or_else(|| built_in.product(repository)),
            };
            found.products.insert(repository.clone(), product.map(str::to_owned));
        }
        let products = found.products.values().flatten().chain(&plan.named_products);
        products
            .filter(|product| !(only_missing && upstreams.cycles.contains_key(*product)))
            .cloned()
            .collect()
    };
    let stored = |cycle: goliash_registry::Cycle| Cycle {
        name: cycle.name,
        codename: cycle.codename,
        ends: cycle.ends,
        has_ended: cycle.has_ended,
    };
    let reads = futures::stream::iter(wanted).map(|product| async move {
        let cycles = client.cycles(&product).await.map_err(|error| format!("{error:#}"));
        (product, cycles.map(|cycles| cycles.into_iter().map(stored).collect()))
    });
    found.cycles = reads.buffered(CONCURRENCY).collect().await;
    found
}
