//! Repositories, release cycles, version policies and acknowledgements, and the fold of their events.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use goliash_shared::api::{AcknowledgementKind, Jump};
use goliash_shared::time::Timestamp;
use goliash_shared::version::{self, Standing, Survey, TagList, Verdict};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::fold::Fault;
use super::{Estate, HistoryKind, ServiceId};
use crate::log::event::Digest;
use crate::log::published::{Cycle, Identity, PolicyDefinition, Terms, UpstreamEvent};
use crate::mapping::{PatternError, compile};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Upstreams {
    pub repositories: BTreeMap<String, Repository>,
    /// By repository.
    pub products: BTreeMap<String, String>,
    /// By product.
    pub cycles: BTreeMap<String, Vec<Cycle>>,
    /// When either of those two last changed.
    pub cycles_changed_at: Option<Timestamp>,
    pub releases: Vec<NewRelease>,
    /// Those whose time has run out stay.
    pub acknowledgements: BTreeMap<u32, Acknowledgement>,
    pub last_acknowledgement: u32,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Repository {
    pub tags: BTreeSet<Box<str>>,
    /// Versions that it once had, which are not new if they come back.
    pub withdrawn: BTreeSet<Box<str>>,
    pub images: BTreeMap<Digest, Identity>,
    /// Images of no known release, whose tag has moved on.
    pub outdated: BTreeSet<Digest>,
    pub changed_at: Option<Timestamp>,
    /// The position of the last event about it.
    pub touched: u64,
    /// Parsed tags are too large to keep, and too slow to make for every cell of every board.
    #[serde(skip)]
    pub offers: Mutex<HashMap<OfferKey, Offer>>,
}

/// A running tag, and the pin, pre-release switch and filter that it is judged with.
pub type OfferKey = (String, Option<u64>, bool, Option<String>);

#[derive(Debug, Clone, Default)]
pub struct Offer {
    pub standing: Standing,
    pub newest: Option<String>,
    pub beyond_pin: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct NewRelease {
    pub service: ServiceId,
    pub from: String,
    pub to: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Acknowledgement {
    pub service: ServiceId,
    pub kind: AcknowledgementKind,
    pub terms: Terms,
    pub created_at: Timestamp,
}

/// A definition with its filter compiled.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(try_from = "PolicyDefinition", into = "PolicyDefinition")]
pub struct Policy {
    pub definition: PolicyDefinition,
    filter: Option<regex::Regex>,
}

impl TryFrom<PolicyDefinition> for Policy {
    type Error = PatternError;

    fn try_from(definition: PolicyDefinition) -> Result<Self, PatternError> {
        Ok(Self { filter: definition.tag_filter.as_deref().map(compile).transpose()?, definition })
    }
}

impl From<Policy> for PolicyDefinition {
    fn from(policy: Policy) -> Self {
        policy.definition
    }
}

impl Policy {
    pub fn track(&self) -> Jump {
        self.definition.track.as_deref().and_then(|word| word.parse().ok()).unwrap_or(Jump::Patch)
    }

    pub fn survey(&self, list: &TagList, running: &str) -> Survey {
        self.applied(|policy| list.survey(running, policy))
    }

    pub fn explain(&self, list: &TagList, running: &str) -> Vec<Verdict> {
        self.applied(|policy| list.explain(running, policy))
    }

    pub fn offer_key(&self, running: &str) -> OfferKey {
        let definition = &self.definition;
        (running.to_owned(), definition.pin_major, definition.prerelease, definition.tag_filter.clone())
    }

    fn applied<T>(&self, judge: impl FnOnce(&version::Policy<'_>) -> T) -> T {
        let filter = self.filter.as_ref().map(|filter| |tag: &str| filter.is_match(tag));
        judge(&version::Policy {
            pin_major: self.definition.pin_major,
            prerelease: self.definition.prerelease,
            filter: filter.as_ref().map(|filter| filter as &dyn Fn(&str) -> bool),
        })
    }
}

impl Upstreams {
    /// What stands for the whole image: its index, where the digest is known to be one platform's.
    pub fn whole_image<'a>(&'a self, repository: &str, digest: &'a Digest) -> &'a Digest {
        let identity = self.repositories.get(repository).and_then(|repository| repository.images.get(digest));
        identity.and_then(|identity| identity.index.as_ref()).unwrap_or(digest)
    }
}

impl Estate {
    pub(super) fn apply_upstream(&mut self, event: &UpstreamEvent, at: Timestamp) -> Result<(), Fault> {
        match event {
            UpstreamEvent::TagsChanged { repository, added, removed } => {
                let repository = self.touch_repository(repository, at);
                repository.offers.get_mut().clear();
                for tag in removed.iter().filter_map(|tag| repository.tags.take(tag.as_str())) {
                    repository.withdrawn.extend(version::numbers(&tag).map(|_| tag));
                }
                for tag in added {
                    repository.withdrawn.remove(tag.as_str());
                    repository.tags.insert(tag.as_str().into());
                }
            }
            UpstreamEvent::ImageIdentified { repository, digest, identity } => {
                self.touch_repository(repository, at).images.insert(digest.clone(), identity.clone());
            }
            UpstreamEvent::ImageOutdated { repository, digest } => {
                self.touch_repository(repository, at).outdated.insert(digest.clone());
            }
            UpstreamEvent::ReleaseAppeared { service, from, to } => {
                let release =
                    NewRelease { service: self.named_service(service), from: from.clone(), to: to.clone() };
                self.remember(at, 0, HistoryKind::NewRelease { release: self.upstreams.releases.len() });
                self.upstreams.releases.push(release);
            }
            UpstreamEvent::ProductMatched { repository, product } => {
                match product {
                    Some(product) => self.upstreams.products.insert(repository.clone(), product.clone()),
                    None => self.upstreams.products.remove(repository),
                };
                self.note_cycles(at);
            }
            UpstreamEvent::CyclesChanged { product, cycles } => {
                self.upstreams.cycles.insert(product.clone(), cycles.clone());
                self.note_cycles(at);
            }
            UpstreamEvent::PolicySet { service, policy } => {
                let (policy, service) = (policy.clone().try_into()?, self.ensure_service(service));
                self.touch(service).policy = policy;
                self.note_change(service, at);
            }
            UpstreamEvent::Acknowledged { id, service, terms } => {
                terms.environment.map(|environment| self.known_environment(environment)).transpose()?;
                let (kind, service) = (terms.kind.parse()?, self.named_service(service));
                let acknowledgement = Acknowledgement { service, kind, terms: terms.clone(), created_at: at };
                self.upstreams.acknowledgements.insert(*id, acknowledgement);
                self.upstreams.last_acknowledgement = *id;
            }
            UpstreamEvent::AcknowledgementWithdrawn { id } => {
                self.upstreams
                    .acknowledgements
                    .remove(id)
                    .ok_or_else(|| Fault::unknown("acknowledgement", id))?;
            }
        }
        Ok(())
    }

    /// A service that comes back under a deleted one's name starts afresh.
    pub(super) fn forget_upstream(&mut self, service: ServiceId) {
        self.touch(service).policy = Policy::default();
        self.upstreams.acknowledgements.retain(|_, acknowledgement| acknowledgement.service != service);
    }

    fn touch_repository(&mut self, name: &str, at: Timestamp) -> &mut Repository {
        let repository = self.upstreams.repositories.entry(name.to_owned()).or_default();
        (repository.changed_at, repository.touched) = (Some(at), self.link.position + 1);
        repository
    }

    fn note_cycles(&mut self, at: Timestamp) {
        self.upstreams.cycles_changed_at = Some(at);
        self.reshaped = self.link.position + 1;
    }
}
