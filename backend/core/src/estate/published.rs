//! Repositories, release cycles, and acknowledgements, and the fold of their events.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use goliash_shared::api::AcknowledgementKind;
use goliash_shared::time::Timestamp;
use goliash_shared::version::{self, Survey, TagFacts, TagList};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::fold::Fault;
use super::policy::SurveyKey;
use super::{Estate, HistoryKind, ServiceId};
use crate::collections::CopyOnWrite;
use crate::log::event::{Digest, Event};
use crate::log::platform::CycleDetails;
use crate::log::published::{Ancestry, Cycle, Identity, Origin, PutOffTerms, Terms, UpstreamEvent};

/// A list with this many tags is kept once it is parsed. Few are so long, and many services often share one.
const LONG_LIST: usize = 5_000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Upstreams {
    pub repositories: BTreeMap<String, Repository>,
    /// By repository.
    pub products: BTreeMap<String, String>,
    /// By product.
    pub cycles: BTreeMap<String, Vec<Cycle>>,
    /// When either of those two last changed.
    pub cycles_changed_at: Option<Timestamp>,
    /// By product, for those that are platforms.
    pub cycle_details: BTreeMap<String, Vec<CycleDetails>>,
    pub releases: Vec<NewRelease>,
    /// Those whose time has run out stay.
    pub acknowledgements: BTreeMap<u32, Acknowledgement>,
    pub last_acknowledgement: u32,
    /// Those whose time has run out stay.
    pub put_offs: BTreeMap<u32, PutOff>,
    /// Each with its id and its end, for the audit report.
    pub withdrawn_acknowledgements: Vec<(u32, Acknowledgement, Timestamp)>,
    pub withdrawn_put_offs: Vec<(u32, PutOff, Timestamp)>,
    pub last_put_off: u32,
    /// By repository, then by digest or tag.
    pub origins: BTreeMap<String, BTreeMap<String, Origin>>,
    /// By repository and two of its tags.
    ancestry: BTreeMap<(String, String, String), Ancestry>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Repository {
    pub tags: CopyOnWrite<BTreeSet<Box<str>>>,
    /// Versions that it once had, which are not new if they come back.
    pub withdrawn: BTreeSet<Box<str>>,
    /// Of only the tags whose names do not tell enough.
    pub digests: BTreeMap<String, Digest>,
    pub details: CopyOnWrite<BTreeMap<Box<str>, TagDetails>>,
    pub images: BTreeMap<Digest, Identity>,
    /// Images of no known release, whose tag has moved on.
    pub outdated: BTreeSet<Digest>,
    pub changed_at: Option<Timestamp>,
    /// The position of the last event about it.
    pub touched: u64,
    /// Parsed tags are too large to keep for every repository, and too slow to make for every cell of every board.
    #[serde(skip)]
    pub offers: Arc<Mutex<HashMap<SurveyKey, Arc<Offer>>>>,
    #[serde(skip)]
    long_list: Arc<OnceLock<Arc<TagList>>>,
}

/// What a repository has for one running tag under one policy.
#[derive(Debug, Default)]
pub struct Offer {
    /// Of the newer tags, it keeps only the last of each minor version.
    pub survey: Survey,
    /// The tag stands for releases with longer numbers, as `17` does for `17.6`.
    pub is_short: bool,
    pub safe: Option<String>,
    /// The earliest known date of any newer tag.
    pub behind_since: Option<Timestamp>,
}

/// What is known of a tag besides its name.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct TagDetails {
    pub built_at: Option<Timestamp>,
    /// The registry has been asked for its date.
    pub is_dated: bool,
    /// When it first appeared, unless it was in the first list.
    pub listed_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct NewRelease {
    pub service: ServiceId,
    pub component: Option<String>,
    pub from: String,
    pub to: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Acknowledgement {
    pub service: ServiceId,
    pub component: Option<String>,
    pub kind: AcknowledgementKind,
    pub terms: Terms,
    pub vulnerability: Option<String>,
    pub reason: Option<String>,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PutOff {
    pub terms: PutOffTerms,
    pub reason: Option<String>,
    pub created_at: Timestamp,
}

impl Repository {
    /// Its tags, parsed, with all that is known of them.
    pub fn tag_list(&self) -> Arc<TagList> {
        let parse = || Arc::new(self.parsed());
        if self.tags.len() < LONG_LIST { parse() } else { Arc::clone(self.long_list.get_or_init(parse)) }
    }

    fn parsed(&self) -> TagList {
        let digests = self
            .digests
            .iter()
            .map(|(tag, digest)| (tag.as_str(), TagFacts { digest: Some(digest.to_string()), built: None }));
        let dates = self.details.iter().filter(|(_, details)| details.built_at.is_some());
        let dates = dates.map(|(tag, details)| (&**tag, TagFacts { digest: None, built: details.built_at }));
        TagList::new(&*self.tags).with_facts(digests.chain(dates))
    }

    /// Whether the registry has been asked when the tag's image was built.
    pub fn is_dated(&self, tag: &str) -> bool {
        self.details.get(tag).is_some_and(|details| details.is_dated)
    }

    pub fn built_at(&self, tag: &str) -> Option<Timestamp> {
        self.details.get(tag)?.built_at
    }

    /// When its image was built, else when it was first listed.
    pub fn released_at(&self, tag: &str) -> Option<Timestamp> {
        self.built_at(tag).or(self.details.get(tag)?.listed_at)
    }
}

impl Ancestry {
    /// An ancestor is the lesser.
    pub fn order(self) -> Option<Ordering> {
        match self {
            Self::Ancestor => Some(Ordering::Less),
            Self::Same => Some(Ordering::Equal),
            Self::Descendant => Some(Ordering::Greater),
            Self::Diverged => None,
        }
    }

    fn reversed(self) -> Self {
        match self {
            Self::Ancestor => Self::Descendant,
            Self::Descendant => Self::Ancestor,
            Self::Same | Self::Diverged => self,
        }
    }
}

impl Upstreams {
    /// Adds to what `event` has just made.
    pub(super) fn annotate(
        &mut self,
        event: &Event,
        reason: &Option<String>,
        vulnerability: &Option<String>,
    ) {
        match event {
            Event::OfComponent { event, .. } => self.annotate(event, reason, vulnerability),
            Event::Upstream(UpstreamEvent::Acknowledged { id, .. }) => {
                self.acknowledgements.entry(*id).and_modify(|one| {
                    (one.reason, one.vulnerability) = (reason.clone(), vulnerability.clone());
                });
            }
            Event::Upstream(UpstreamEvent::PutOff { id, .. }) => {
                self.put_offs.entry(*id).and_modify(|one| one.reason.clone_from(reason));
            }
            _ => {}
        }
    }

    /// How the commit of the tag `one` stands to that of `other`, if a Git host has said.
    pub fn ancestry(&self, repository: &str, one: &str, other: &str) -> Option<Ancestry> {
        let known = |first: &str, second: &str| {
            self.ancestry.get(&(repository.to_owned(), first.to_owned(), second.to_owned())).copied()
        };
        known(one, other).or_else(|| known(other, one).map(Ancestry::reversed))
    }

    /// What stands for the whole image: its index, where the digest is known to be one platform's.
    pub fn whole_image<'a>(&'a self, repository: &str, digest: &'a Digest) -> &'a Digest {
        let identity = self.repositories.get(repository).and_then(|repository| repository.images.get(digest));
        identity.and_then(|identity| identity.index.as_ref()).unwrap_or(digest)
    }
}

impl Estate {
    pub(super) fn apply_upstream(
        &mut self,
        event: &UpstreamEvent,
        component: Option<String>,
        at: Timestamp,
    ) -> Result<(), Fault> {
        match event {
            UpstreamEvent::TagsChanged { repository, added, removed } => {
                let repository = self.touch_repository(repository, at);
                let is_first_list = repository.tags.is_empty();
                for tag in removed.iter().filter_map(|tag| repository.tags.take(tag.as_str())) {
                    repository.details.remove(&tag);
                    repository.withdrawn.extend(version::numbers(&tag).map(|_| tag));
                }
                for tag in added {
                    let is_back = repository.withdrawn.remove(tag.as_str());
                    repository.tags.insert(tag.as_str().into());
                    if !is_first_list && !is_back && version::numbers(tag).is_some() {
                        repository.details.entry(tag.as_str().into()).or_default().listed_at = Some(at);
                    }
                }
            }
            UpstreamEvent::TagDigestsSet { repository, digests } => {
                self.touch_repository(repository, at).digests = digests.iter().cloned().collect();
            }
            UpstreamEvent::TagDated { repository, tag, built_at } => {
                let details =
                    self.touch_repository(repository, at).details.entry(tag.as_str().into()).or_default();
                (details.built_at, details.is_dated) = (*built_at, true);
            }
            UpstreamEvent::ImageOriginRead { repository, reference, origin } => {
                self.upstreams
                    .origins
                    .entry(repository.clone())
                    .or_default()
                    .insert(reference.clone(), origin.clone());
            }
            UpstreamEvent::TagsOrdered { repository, tags: (one, other), ancestry } => {
                self.upstreams.ancestry.insert((repository.clone(), one.clone(), other.clone()), *ancestry);
                for id in self.workloads_ever_named(repository).to_vec() {
                    self.note_change_to(id, at);
                }
            }
            UpstreamEvent::ImageIdentified { repository, digest, identity } => {
                self.touch_repository(repository, at).images.insert(digest.clone(), identity.clone());
                identity.index.iter().for_each(|index| self.link_digests(digest, index));
            }
            UpstreamEvent::ImageOutdated { repository, digest } => {
                self.touch_repository(repository, at).outdated.insert(digest.clone());
            }
            UpstreamEvent::ReleaseAppeared { service, from, to } => {
                let release = NewRelease {
                    service: self.known_service(service)?,
                    component,
                    from: from.clone(),
                    to: to.clone(),
                };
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
            UpstreamEvent::CycleDetailsChanged { product, details } => {
                self.upstreams.cycle_details.insert(product.clone(), details.clone());
            }
            UpstreamEvent::PolicySet { service, policy } => {
                let (policy, service) = (policy.clone().try_into()?, self.ensure_service(service));
                match component {
                    Some(component) => {
                        self.touch(service).components.entry(component).or_default().policy = policy
                    }
                    None => self.touch(service).policy = policy,
                }
                self.note_change(service, at);
            }
            UpstreamEvent::Acknowledged { id, service, terms } => {
                terms.environment.map(|environment| self.known_environment(environment)).transpose()?;
                let (kind, service) = (terms.kind.parse()?, self.known_service(service)?);
                let acknowledgement = Acknowledgement {
                    service,
                    component,
                    kind,
                    terms: terms.clone(),
                    vulnerability: None,
                    reason: None,
                    created_at: at,
                };
                self.upstreams.acknowledgements.insert(*id, acknowledgement);
                self.upstreams.last_acknowledgement = *id;
            }
            UpstreamEvent::AcknowledgementWithdrawn { id } => {
                let removed = self.upstreams.acknowledgements.remove(id);
                let removed = removed.ok_or_else(|| Fault::unknown("acknowledgement", id))?;
                self.upstreams.withdrawn_acknowledgements.push((*id, removed, at));
            }
            UpstreamEvent::PutOff { id, terms } => {
                self.upstreams
                    .put_offs
                    .insert(*id, PutOff { terms: terms.clone(), reason: None, created_at: at });
                self.upstreams.last_put_off = *id;
            }
            UpstreamEvent::PutOffWithdrawn { id } => {
                let removed =
                    self.upstreams.put_offs.remove(id).ok_or_else(|| Fault::unknown("put-off", id))?;
                self.upstreams.withdrawn_put_offs.push((*id, removed, at));
            }
        }
        Ok(())
    }

    fn touch_repository(&mut self, name: &str, at: Timestamp) -> &mut Repository {
        let repository = self.upstreams.repositories.entry(name.to_owned()).or_default();
        (repository.changed_at, repository.touched) = (Some(at), self.link.position + 1);
        (repository.offers, repository.long_list) = Default::default();
        repository
    }

    fn note_cycles(&mut self, at: Timestamp) {
        self.upstreams.cycles_changed_at = Some(at);
        self.reshape();
    }
}
