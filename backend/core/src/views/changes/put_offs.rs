//! Which put-offs hold, and for which entries.

use std::collections::BTreeMap;

use goliash_shared::api::{Change, PutOff, Urgency};

use crate::drift::acknowledgements::reaches;
use crate::estate;
use crate::state::EstateAt;

/// Those whose time has not run out, oldest first.
pub fn list(view: &EstateAt<'_>) -> Vec<PutOff> {
    InForce::new(view).all.into_iter().map(|one| one.put_off).collect()
}

pub(super) struct InForce {
    all: Vec<Recorded>,
    /// Indexes into `all`.
    by_acknowledgement: BTreeMap<u32, usize>,
}

struct Recorded {
    put_off: PutOff,
    urgency: Option<Urgency>,
    /// None of its acknowledgements has been withdrawn by itself.
    is_whole: bool,
}

impl InForce {
    pub fn new(view: &EstateAt<'_>) -> Self {
        let upstreams = &view.estate.upstreams;
        let (mut all, mut by_acknowledgement) = (Vec::new(), BTreeMap::new());
        for (id, estate::PutOff { terms, reason, created_at }) in &upstreams.put_offs {
            if terms.until.is_some_and(|until| until <= view.now) {
                continue;
            }
            let mut acknowledgements = terms.acknowledgements.clone();
            acknowledgements.retain(|id| upstreams.acknowledgements.contains_key(id));
            by_acknowledgement.extend(acknowledgements.iter().map(|id| (*id, all.len())));
            all.push(Recorded {
                urgency: terms.urgency.parse().ok(),
                is_whole: acknowledgements.len() == terms.acknowledgements.len(),
                put_off: PutOff {
                    id: *id,
                    change: terms.change.clone(),
                    title: terms.title.clone(),
                    until_version: terms.until_version.clone(),
                    until: terms.until,
                    acknowledgements,
                    reason: reason.clone(),
                    created_at: *created_at,
                },
            });
        }
        Self { all, by_acknowledgement }
    }

    /// Whether one holds for the entry as a whole.
    pub fn covers(&self, change: &Change) -> bool {
        self.all.iter().any(|one| one.covers(change))
    }

    /// Those that hold for the entry, or for any of its items.
    pub fn of(&self, change: &Change) -> Vec<PutOff> {
        let used = change.items.iter().flat_map(|item| &item.acknowledgements);
        let mut indexes: Vec<usize> =
            used.filter_map(|one| self.by_acknowledgement.get(&one.id).copied()).collect();
        indexes.extend((0..self.all.len()).filter(|index| self.all[*index].covers(change)));
        indexes.sort_unstable();
        indexes.dedup();
        indexes.into_iter().map(|index| self.all[index].put_off.clone()).collect()
    }
}

impl Recorded {
    fn covers(&self, change: &Change) -> bool {
        let is_reached = |limit: &str| {
            reaches(limit, change.newest()) && change.items.iter().all(|item| item.acknowledged)
        };
        // Whoever puts an upgrade off has not seen an end of life that comes later.
        let was_known =
            !change.urgency.is_end_of_life() || self.urgency.is_some_and(|then| then <= change.urgency);
        self.put_off.change == change.id
            && !change.is_only_items()
            && self.is_whole
            && was_known
            && self.put_off.until_version.as_deref().is_none_or(is_reached)
    }
}
