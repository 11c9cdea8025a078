//! Every kind of outside fact, and what is done for all of them.

use std::sync::Arc;

use futures::future::{BoxFuture, join_all};
use goliash_core::checks::plan::{CheckSpec, Plan};
use goliash_core::estate::Estate;

use super::ancestry::TagAncestry;
use super::cycles::ReleaseCycles;
use super::exploited::Exploited;
use super::fact::OutsideFact;
use super::products::ProductMatches;
use super::scheduler::{Scheduler, Selection};
use crate::app::App;
use crate::failure::Failure;

/// A kind whose answers decide what another wants comes before it.
const KINDS: &[Kind] = &[
    Kind::of::<CheckSpec>(),
    Kind::of::<ProductMatches>(),
    Kind::of::<ReleaseCycles>(),
    Kind::of::<TagAncestry>(),
    Kind::of::<Exploited>(),
];

/// An [`OutsideFact`] with its type erased.
struct Kind {
    keep_checked: fn(&Arc<App>) -> BoxFuture<'_, ()>,
    run_once: fn(&Arc<App>, Selection) -> Running<'_>,
    subjects: fn(&Plan, &Estate, Option<&str>) -> Vec<String>,
}

type Running<'a> = BoxFuture<'a, Result<(), Failure>>;

impl Kind {
    const fn of<F: OutsideFact>() -> Self {
        Self {
            keep_checked: |app| Box::pin(Scheduler::<F>::keep_checked(app)),
            run_once: |app, selection| Box::pin(Scheduler::<F>::run_once(app, selection)),
            subjects: |plan, estate, service| {
                let wanted = F::wanted(plan, estate);
                let own = wanted.iter().filter(|fact| service.is_none_or(|service| fact.concerns(service)));
                own.map(|fact| fact.subject().to_owned()).collect()
            },
        }
    }
}

/// The leader's job. It never returns.
pub async fn keep_checked(app: Arc<App>) {
    join_all(KINDS.iter().map(|kind| (kind.keep_checked)(&app))).await;
}

/// Runs every check that is due and waits for it, as the leader does over time.
pub async fn tick(app: &Arc<App>) -> Result<(), Failure> {
    run_once(app, Selection::Due).await
}

pub(super) async fn run_once(app: &Arc<App>, selection: Selection) -> Result<(), Failure> {
    for kind in KINDS {
        (kind.run_once)(app, selection).await?;
    }
    Ok(())
}

/// The subjects of the facts that concern `service`, or of all.
pub(super) fn subjects(plan: &Plan, estate: &Estate, service: Option<&str>) -> Vec<String> {
    KINDS.iter().flat_map(|kind| (kind.subjects)(plan, estate, service)).collect()
}
