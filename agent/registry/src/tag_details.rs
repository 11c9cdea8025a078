//! The digests and dates of the tags that a check asks for. A failure here only leaves a field empty.

use std::collections::HashMap;

use anyhow::Result;
use goliash_host::errors::describe;
use goliash_host::process::now;
use goliash_shared::protocol::{RegistryCheck, RegistryTag};
use goliash_shared::time::{Span, Timestamp};

use crate::manifests::{Manifests, Tags};

/// Of each list in a check.
const MAX_TAGS: usize = 100;
/// Dates are cached, so later checks work through a longer list.
const MAX_PULLS: usize = 10;
/// After this many, the registry is left alone until the next check.
const MAX_FAILURES: usize = 3;
/// 2013, when Docker appeared. Reproducible builds claim the year 1, 1970 or 1980.
const EARLIEST_DATE: Timestamp = Timestamp::from_seconds(1_356_998_400);

/// By digest, under which a date never changes. `None` for an image that gives no true date.
pub type Dates = HashMap<String, Option<Timestamp>>;

/// The tags as they are reported. `cache` comes from the last check, and is left with the images of this one.
pub async fn describe_tags(
    check: &RegistryCheck,
    registry: &mut impl Manifests,
    mut tags: Tags,
    cache: &mut Dates,
) -> Vec<RegistryTag> {
    let listed = |wanted: &[String]| -> Vec<String> {
        wanted.iter().filter(|tag| tags.contains_key(*tag)).take(MAX_TAGS).cloned().collect()
    };
    let (digests_of, dates_of) = (listed(&check.digests_of), listed(&check.dates_of));

    let mut failures = Failures::of(check);
    for tag in digests_of.iter().chain(&dates_of) {
        if let Some(digest @ None) = tags.get_mut(tag).filter(|_| failures.allow_more()) {
            *digest = failures.record(registry.digest(tag).await).flatten();
        }
    }

    if failures.count == 0 {
        cache.retain(|digest, _| dates_of.iter().any(|tag| tags[tag].as_ref() == Some(digest)));
    }
    let (mut dates, mut pulls) = (HashMap::new(), 0);
    for tag in dates_of {
        let digest = tags[&tag].as_ref();
        let mut date = digest.and_then(|digest| cache.get(digest)).copied();
        if date.is_none() && pulls < MAX_PULLS && failures.allow_more() {
            pulls += 1;
            let read = failures.record(registry.created_at(digest.unwrap_or(&tag)).await);
            date = read.map(|date| date.filter(is_plausible));
            cache.extend(digest.cloned().zip(date));
        }
        dates.extend(date.flatten().map(|date| (tag, date)));
    }
    let report = |(name, digest)| RegistryTag { created_at: dates.get(&name).copied(), name, digest };
    tags.into_iter().map(report).collect()
}

fn is_plausible(date: &Timestamp) -> bool {
    (EARLIEST_DATE..now() + Span::days(1)).contains(date)
}

struct Failures<'a> {
    repository: &'a str,
    count: usize,
}

impl<'a> Failures<'a> {
    fn of(check: &'a RegistryCheck) -> Self {
        Self { repository: &check.repository, count: 0 }
    }

    fn allow_more(&self) -> bool {
        self.count < MAX_FAILURES
    }

    fn record<T>(&mut self, read: Result<T>) -> Option<T> {
        if let Err(error) = &read {
            self.count += 1;
            tracing::warn!(self.repository, error = describe(error), "cannot read a tag's digest or date");
        }
        read.ok()
    }
}
