//! Gives a snapshot one form, whatever order and spelling its collector used, so that a repeat compares equal.

use std::collections::{BTreeMap, HashSet};

use goliash_shared::image::ImageRef;
use goliash_shared::protocol::{self, MAX_SNAPSHOT_WORKLOADS, role};
use goliash_shared::time::Timestamp;
use sha2::{Digest as _, Sha256};
use uuid::Uuid;

use super::sources::{self, ObservedSources};
use super::text::shown_error;
use super::{admit, platform};
use crate::log::event::{Container, Digest, Image, ImageForm, Workload};
use crate::log::platform::Installed;
use crate::log::status::{ContainerHealth, Health};
use crate::refusal::{Refusal, RefusalKind};

const MAX_SNAPSHOT_ID_LENGTH: usize = 128;
const MAX_CODE_BYTES: usize = 64;
const MAX_ERRORS: usize = 20;
const NAME_IN_NOTE_BYTES: usize = 100;

#[derive(Debug, Clone)]
pub struct Observation {
    pub snapshot_id: String,
    pub follows: Option<String>,
    pub target_id: String,
    pub collected_at: Timestamp,
    pub complete: bool,
    pub errors: Vec<String>,
    /// Sorted by id, with all their labels.
    pub workloads: Vec<Observed>,
    /// By namespace, the labels that mapping reads. None when the collector could not read them.
    pub namespace_labels: Option<BTreeMap<String, Vec<(String, String)>>>,
    pub labels_hash: String,
    /// With why it is missing or in doubt.
    pub platform: (Option<Installed>, Option<String>),
    /// None when the collector could not read them.
    pub(super) sources: Option<ObservedSources>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Observed {
    pub workload: Workload,
    /// What sorting its containers loses: their names in the order they were sent, each with its role.
    pub sent_order: Vec<(String, Option<String>)>,
    pub health: Health,
    /// A hash of the template's id, which is only ever compared.
    pub template: Option<String>,
}

impl Observed {
    /// The names of its init containers.
    pub fn init(&self) -> impl Iterator<Item = &String> {
        let is_init = |word: &str| word.trim().eq_ignore_ascii_case(role::INIT);
        self.sent_order
            .iter()
            .filter(move |(_, role)| role.as_deref().is_some_and(is_init))
            .map(|(name, _)| name)
    }
}

impl Observation {
    pub fn target(&self) -> Option<Uuid> {
        self.target_id.trim().parse().ok()
    }

    pub fn labels(&self) -> Vec<(&str, &[(String, String)])> {
        self.workloads
            .iter()
            .map(|Observed { workload, .. }| (workload.id.as_str(), workload.labels.as_slice()))
            .collect()
    }
}

pub fn normalise(snapshot: protocol::Snapshot) -> Result<Observation, Refusal> {
    if snapshot.workloads.len() > MAX_SNAPSHOT_WORKLOADS {
        let reason =
            format!("there are {}, and the limit is {MAX_SNAPSHOT_WORKLOADS}", snapshot.workloads.len());
        return Err(Refusal::new(RefusalKind::TooLarge, reason).about("workloads"));
    }
    if snapshot.snapshot_id.trim().is_empty() || snapshot.snapshot_id.len() > MAX_SNAPSHOT_ID_LENGTH {
        return Err(Refusal::invalid("snapshot_id", "it must be a ULID or a UUID"));
    }
    let mut errors: Vec<String> =
        snapshot.errors.iter().take(MAX_ERRORS).map(|error| shown_error(error)).collect();
    let mut note = |kind: &str, name: &str, faults: Vec<String>| {
        let name = &name[..name.floor_char_boundary(NAME_IN_NOTE_BYTES)];
        let room = MAX_ERRORS - errors.len();
        errors.extend(faults.iter().take(room).map(|fault| format!("{kind} {name}: {fault}")));
    };
    let mut workloads = Vec::with_capacity(snapshot.workloads.len());
    for mut sent in snapshot.workloads {
        let (images, faults) = admit::workload(&mut sent);
        note("workload", &sent.name, faults);
        workloads.push(workload(sent, images));
    }
    let admit_namespace = |(mut name, mut labels): (String, BTreeMap<String, String>)| {
        let faults = admit::namespace(&mut name, &mut labels);
        note("namespace", &name, faults);
        (name, labels.into_iter().collect())
    };
    let namespace_labels =
        snapshot.namespace_labels.map(|all| all.into_iter().map(admit_namespace).collect());
    workloads.sort_unstable();
    workloads.dedup_by(|later, kept| later.workload == kept.workload);
    separate_shared_ids(&mut workloads);

    let mut labels = Sha256::new();
    for Observed { workload, sent_order, .. } in &workloads {
        let pairs = workload.labels.iter().flat_map(|(key, value)| [key, value]);
        let order = sent_order.iter().flat_map(|(name, role)| [name].into_iter().chain(role));
        for text in [&workload.id].into_iter().chain(pairs).chain(order) {
            labels.update(text.len().to_le_bytes());
            labels.update(text);
        }
    }
    Ok(Observation {
        snapshot_id: snapshot.snapshot_id,
        follows: snapshot.follows,
        target_id: snapshot.target_id,
        collected_at: snapshot.collected_at,
        complete: snapshot.complete,
        errors,
        workloads,
        namespace_labels,
        sources: snapshot.sources.map(sources::normalise),
        labels_hash: hex::encode(&labels.finalize()[..16]),
        platform: platform::normalise(snapshot.platform),
    })
}

fn workload(sent: protocol::Workload, images: Vec<Option<ImageRef>>) -> Observed {
    let mut names = HashSet::new();
    let firsts = sent.containers.iter().filter(|one| names.insert(one.name.trim()));
    let sent_order = firsts.map(|one| (one.name.trim().to_owned(), one.role.clone())).collect();
    let mut containers: Vec<(Container, ContainerHealth)> =
        sent.containers.into_iter().zip(images).map(container).collect();
    containers.sort_unstable();
    containers.dedup_by(|(later, later_health), (kept, health)| {
        let same = (&later.name, &later.image) == (&kept.name, &kept.image);
        if same {
            kept.running = kept.running.saturating_add(later.running);
            health.ready = health.ready.saturating_add(later_health.ready);
            health.pending = health.pending.saturating_add(later_health.pending);
            health.reason = health.reason.take().or(later_health.reason.take());
        }
        same
    });
    let (containers, healths): (Vec<Container>, Vec<ContainerHealth>) = containers.into_iter().unzip();
    let troubled = (0..).zip(healths).zip(&containers).filter_map(|((index, health), container)| {
        let is_troubled = health.ready < container.running
            || health.pending > 0
            || (health.ready == 0 && health.reason.is_some());
        is_troubled.then_some(ContainerHealth { index, ..health })
    });
    let health =
        Health { containers: troubled.collect(), is_stuck: sent.stuck, is_paused: sent.paused, since: None };
    let template = sent.revision.as_deref().map(str::trim).filter(|id| !id.is_empty());
    let template = template.map(|id| hex::encode(&Sha256::digest(id)[..6]));
    let (kind, name) = (sent.kind.trim().to_owned(), sent.name.trim().to_owned());
    let namespace = sent.namespace.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
    let id = match sent.id.as_str() {
        "" => format!("{kind}/{}/{name}", namespace.as_deref().unwrap_or_default()),
        _ => sent.id,
    };
    let labels = sent.labels.into_iter().collect();
    let workload =
        Workload { id, kind, name, namespace, labels, desired_replicas: sent.desired_replicas, containers };
    Observed { workload, sent_order, health, template }
}

fn container((sent, parsed): (protocol::Container, Option<ImageRef>)) -> (Container, ContainerHealth) {
    let text = sent.image.trim();
    let reported = sent.digest.as_deref().map(str::trim).filter(|digest| !digest.is_empty());
    // Text that had a login in it may be a reference now.
    let image = match parsed.map_or_else(|| text.parse(), Ok) {
        Ok(reference) => Image {
            repository: reference.repository(),
            tag: reference.effective_tag().map(str::to_owned),
            // A runtime may report the index's digest for a pin of one platform, so the pin wins.
            digest: reference.digest.as_deref().or(reported).map(Digest::from),
            form: if reference.digest.is_some() { ImageForm::Pinned } else { ImageForm::Tagged },
        },
        Err(_) => Image {
            repository: text.to_owned(),
            tag: None,
            digest: reported.map(Digest::from),
            form: ImageForm::Unreadable,
        },
    };
    let health = ContainerHealth {
        index: 0,
        ready: sent.ready.unwrap_or(u32::MAX).min(sent.running),
        pending: sent.pending.unwrap_or_default(),
        reason: sent.reason.as_deref().map(str::trim).filter(|reason| !reason.is_empty()).map(code),
    };
    (Container { name: sent.name.trim().to_owned(), image, running: sent.running }, health)
}

/// Free text can hold anything, so only a code enters the log.
fn code(reason: &str) -> String {
    let is_code = reason.len() <= MAX_CODE_BYTES
        && reason.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.:".contains(&byte));
    if is_code { reason } else { "Failing" }.to_owned()
}

/// Two different workloads under one id are a collector's mistake, which must not cost the inventory either.
fn separate_shared_ids(workloads: &mut [Observed]) {
    if workloads.windows(2).all(|pair| pair[0].workload.id != pair[1].workload.id) {
        return;
    }
    let mut taken: HashSet<String> = workloads.iter().map(|one| one.workload.id.clone()).collect();
    for sharing in workloads.chunk_by_mut(|one, other| one.workload.id == other.workload.id) {
        let mut number = 1;
        for Observed { workload, .. } in &mut sharing[1..] {
            let shared = workload.id.clone();
            while !taken.insert(workload.id.clone()) {
                number += 1;
                workload.id = format!("{shared}#{number}");
            }
        }
    }
    workloads.sort_unstable();
}
