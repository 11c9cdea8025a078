//! How the checks of one outside fact, such as a repository's tags, have gone. This changes with every
//! check and holds error text, so it is a row and no event.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::protocol::REGISTRY_CHECK_INTERVAL_SECONDS;
use goliash_shared::time::{Span, Timestamp};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Latest;
use crate::estate::is_ahead;

/// Stands in for an agent's id where the server asks with no credentials.
pub const ANONYMOUS: Uuid = Uuid::max();
const INTERVALS_OF_FRESHNESS: i64 = 24;
/// How long a request for labels lasts while the checks fail.
const LABEL_REQUEST_LIFETIME: Span = Span::hours(1);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Check {
    /// A repository, [`Check::PRODUCTS`], or what [`Check::of_product`] gives.
    pub subject: String,
    #[serde(rename = "look")]
    pub last: Option<LastCheck>,
    /// The last attempt of each agent, of [`super::SERVER`] and of [`ANONYMOUS`].
    pub attempts: BTreeMap<Uuid, Attempt>,
    /// When an answer was last believed.
    pub answered_at: Option<Timestamp>,
    /// The time between checks when it last answered. Commands on the database lack the server's settings.
    pub interval: Option<Span>,
    pub error: Option<String>,
    /// The latest answers lack much of what is known, and are not believed yet.
    pub unconfirmed: Option<UnconfirmedLoss>,
    /// The registry refused anonymous access, so the hosts that run the image check it.
    pub handed_over: bool,
    /// The host that answers for it, if that has served a tag which it did not list.
    pub cache: Option<String>,
    /// The services that the last answer was for. For any other, the next is its first check.
    pub services: BTreeSet<String>,
    /// When someone last asked for a check at once.
    pub requested_at: Option<Timestamp>,
    /// The image's `org.opencontainers.image.source`; empty when it has none.
    pub source: Option<String>,
    /// The tag whose image the next check is to read `source` from.
    pub source_of: Option<String>,
    /// A tag whose build time someone is waiting for.
    pub date_of: Option<String>,
    /// The digests or tags whose labels someone is waiting for, and since when.
    pub labels_of: BTreeMap<String, Timestamp>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Attempt {
    /// By the checker's clock.
    pub checked_at: Timestamp,
    pub received_at: Timestamp,
    pub failed: bool,
}

/// The server's last run of a check. For a repository that only agents check, a run sends no request.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LastCheck {
    pub at: Timestamp,
    /// The `requested_at` that it served.
    pub served: Option<Timestamp>,
    /// Its scope, such as services and digests. Anything new makes the next run due at once.
    pub covered: BTreeSet<String>,
    /// How many runs in a row have failed.
    pub failures: u32,
    /// The server may ask anonymously. Stored because a command on the database lacks the server's settings.
    pub is_open: bool,
    /// `GOLIASH_OFFLINE` forbids the request.
    pub is_forbidden: bool,
}

/// A run of consecutive answers that agree in lacking much of a known list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UnconfirmedLoss {
    /// When the first was received, by the server's clock.
    pub since: Timestamp,
    pub answers: u32,
    /// The last one's `checked_at`, which tells an answer that is delivered twice.
    pub last_checked_at: Timestamp,
    /// How many known names the last one lacked.
    pub missing: usize,
    /// The newest few of those. All of them could be too many for a row.
    pub sample: Vec<String>,
}

impl Check {
    /// The subject of the check that matches repositories to products.
    pub const PRODUCTS: &str = "all products";
    /// That of the catalogue of known exploited vulnerabilities. A request for it asks for new scans too.
    pub const EXPLOITED: &str = "exploited vulnerabilities";

    pub fn is_requested(&self) -> bool {
        self.requested_at > self.last.as_ref().and_then(|last| last.served)
    }

    /// When its last answer stops counting as evidence.
    pub fn fresh_until(&self, now: Timestamp) -> Option<Timestamp> {
        let interval = self.interval.map_or(REGISTRY_CHECK_INTERVAL_SECONDS.into(), Span::as_seconds);
        let answered_at = self.answered_at.filter(|at| !is_ahead(*at, now))?;
        Some(answered_at + Span::seconds(interval.saturating_mul(INTERVALS_OF_FRESHNESS)))
    }

    /// Those of `labels_of` that have not lapsed.
    pub fn awaited_labels(&self, now: Timestamp) -> BTreeMap<String, Timestamp> {
        let mut awaited = self.labels_of.clone();
        awaited.retain(|_, since| now < *since + LABEL_REQUEST_LIFETIME && !is_ahead(*since, now));
        awaited
    }

    /// Takes back the times that a clock which was ahead has written.
    pub fn forget_future(&mut self, now: Timestamp) {
        self.attempts.retain(|_, attempt| !is_ahead(attempt.checked_at, now));
        self.unconfirmed.take_if(|loss| is_ahead(loss.since, now));
    }

    /// No repository has a space in its name.
    pub fn of_product(product: &str) -> String {
        format!("product {product}")
    }
}

impl Latest {
    /// A copy to change and put back.
    pub fn check(&self, subject: &str) -> Check {
        self.checks
            .get(subject)
            .cloned()
            .unwrap_or_else(|| Check { subject: subject.to_owned(), ..Check::default() })
    }
}
