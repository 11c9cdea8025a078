//! How the checks of a repository, or of a product on endoflife.date, have gone. This changes with every
//! check and holds error text, so it is a row and no event.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::protocol::REGISTRY_CHECK_INTERVAL_SECONDS;
use goliash_shared::time::{Span, Timestamp};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Latest;

/// Stands in for an agent's id where the server asks with no credentials.
pub const ANONYMOUS: Uuid = Uuid::max();
const INTERVALS_OF_FRESHNESS: i64 = 24;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Check {
    /// A repository, or what [`Check::of_product`] gives.
    pub subject: String,
    pub look: Option<LastCheck>,
    /// The last one of each agent, of [`super::SERVER`] and of [`ANONYMOUS`].
    pub attempts: BTreeMap<Uuid, Attempt>,
    pub answered_at: Option<Timestamp>,
    /// The time between checks when it last answered. Commands on the database lack the server's settings.
    pub interval: Option<Span>,
    pub error: Option<String>,
    /// The registry refused anonymous access, so the repository is with those who run it.
    pub handed_over: bool,
    /// The services that the last answer was for. For any other, the next is its first check.
    pub services: BTreeSet<String>,
    /// When someone last asked for a check at once.
    pub requested_at: Option<Timestamp>,
    /// The image's `org.opencontainers.image.source`; empty when it has none.
    pub source: Option<String>,
    /// The tag that it is to be read from.
    pub source_of: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Attempt {
    /// By the checker's clock.
    pub checked_at: Timestamp,
    pub received_at: Timestamp,
    pub failed: bool,
}

/// The server's last turn at a subject, which for a repository that agents check is only to note that.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LastCheck {
    pub at: Timestamp,
    /// The `requested_at` that it served.
    pub served: Option<Timestamp>,
    /// What was in question. Anything else makes the next turn due at once.
    pub covered: BTreeSet<String>,
    /// How many turns in a row have failed.
    pub failures: u32,
    /// These two follow from the server's settings, which a command on the database does not have.
    pub is_open: bool,
    pub is_forbidden: bool,
}

impl Check {
    /// The subject of the turn that refreshes every product.
    pub const PRODUCTS: &str = "all products";

    pub fn is_requested(&self) -> bool {
        self.requested_at > self.look.as_ref().and_then(|look| look.served)
    }

    /// When its last answer stops counting as evidence.
    pub fn fresh_until(&self) -> Option<Timestamp> {
        let interval = self.interval.map_or(REGISTRY_CHECK_INTERVAL_SECONDS.into(), Span::as_seconds);
        Some(self.answered_at? + Span::seconds(interval.saturating_mul(INTERVALS_OF_FRESHNESS)))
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
