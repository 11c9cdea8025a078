//! Which of two commits came first, for tags that do not say.

use std::sync::Arc;

use goliash_core::checks::plan::Plan;
use goliash_core::checks::shrink::Listing;
use goliash_core::commits::Located;
use goliash_core::estate::Estate;
use goliash_core::log::event::Event;
use goliash_core::log::published::{Ancestry, UpstreamEvent};
use goliash_core::state::Check;

use super::fact::{CheckResult, OutsideFact};
use crate::app::App;
use crate::clients::UpstreamClients;
use crate::commits::lookups::{Lookups, Unknown};

/// The pairs of one image repository's tags that are not ordered yet.
pub struct TagAncestry {
    subject: String,
    repository: String,
    pairs: Vec<TagPair>,
}

struct TagPair {
    service: String,
    tags: (String, String),
    located: Located,
    /// Changes with all that the answer depends on.
    key: String,
}

impl OutsideFact for TagAncestry {
    type Response = Vec<((String, String), Ancestry)>;

    const ACTIVITY: &str = "ordering commits";
    const INTERVALS: i64 = 1;

    fn wanted(plan: &Plan, estate: &Estate) -> Vec<Arc<Self>> {
        let mut wanted = Vec::new();
        for (repository, pairs) in &plan.to_order {
            let pairs = pairs.iter().filter_map(|(project, [one, other])| {
                let located = project.locate(estate, &[one, other]).ok()?;
                let key = format!("{} {} {}", located.repository, one.version, other.version);
                Some(TagPair {
                    service: project.service.clone(),
                    tags: (one.version.clone(), other.version.clone()),
                    located,
                    key,
                })
            });
            let fact = Self {
                subject: format!("ancestry in {repository}"),
                repository: repository.clone(),
                pairs: pairs.collect(),
            };
            wanted.extend((!fact.pairs.is_empty()).then(|| Arc::new(fact)));
        }
        wanted
    }

    fn subject(&self) -> &str {
        &self.subject
    }

    fn scope(&self) -> impl Iterator<Item = &str> {
        self.pairs.iter().map(|pair| pair.key.as_str())
    }

    fn concerns(&self, service: &str) -> bool {
        self.pairs.iter().any(|pair| pair.service == service)
    }

    async fn fetch(
        &self,
        app: &App,
        _: &UpstreamClients,
        _: &Check,
    ) -> Option<Vec<CheckResult<Self::Response>>> {
        let (lookups, mut found, mut failure, mut has_asked) = (Lookups::new(app), Vec::new(), None, false);
        for pair in &self.pairs {
            let Ok(repository) = lookups.open(&pair.located.repository) else { continue };
            has_asked = true;
            let ancestry = async {
                let one = repository.require(&pair.located.names[0]).await?;
                let other = repository.require(&pair.located.names[1]).await?;
                Ok(repository.compare(&one.commit.sha, &other.commit.sha, 1).await?.ancestry())
            };
            match ancestry.await {
                Ok(ancestry) => found.push((pair.tags.clone(), ancestry)),
                Err(Unknown::Failed(reason)) => failure = Some(reason),
                // Asking again soon would only spend the rate limit.
                Err(Unknown::Missing(_)) => {}
            }
        }
        lookups.save().await;
        let outcome =
            failure.filter(|_| found.is_empty()).map_or(Ok(found), |reason| Err(anyhow::anyhow!(reason)));
        has_asked.then(|| vec![CheckResult::anonymous(outcome, app.now())])
    }

    /// An answer only ever adds.
    fn listing<'a>(&'a self, _: &'a Estate, _: &'a Self::Response) -> Listing<'a> {
        Listing { noun: "commits", known: Default::default(), answered: Default::default() }
    }

    fn accept(&self, estate: &Estate, mut found: Self::Response, _: &mut Check) -> Vec<Event> {
        found.sort_by(|one, other| one.0.cmp(&other.0));
        found.dedup();
        found.retain(|((one, other), _)| estate.upstreams.ancestry(&self.repository, one, other).is_none());
        let event = |(tags, ancestry)| UpstreamEvent::TagsOrdered {
            repository: self.repository.clone(),
            tags,
            ancestry,
        };
        found.into_iter().map(event).map(Event::Upstream).collect()
    }
}
