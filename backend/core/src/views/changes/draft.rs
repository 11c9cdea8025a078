//! An entry while it is put together, and what is worked out alike for every kind.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use goliash_shared::api::{Change, ChangeEnvironment, ChangeKind, ChangePart, Update, Urgency, line_title};
use goliash_shared::names::listed;
use goliash_shared::version;

use super::put_offs::InForce;
use crate::drift::verdict;
use crate::drift::{UpstreamComparison, is_older};
use crate::estate::ImageView;
use crate::state::EstateAt;

pub struct Draft {
    /// Its urgency and its put-offs are set at the end, and its owner too if it has none.
    pub change: Change,
    /// The worst that was found besides the items. With neither, there is no entry.
    pub urgency: Option<Urgency>,
    /// All that its items need is the version of an earlier environment.
    pub only_promotes: bool,
    /// The services and programs that nobody moves by hand, so that only their end of life is pressing.
    pub bundled: BTreeSet<(String, Option<String>)>,
}

impl Draft {
    /// Put-offs and digests remember an entry by `key`, so it must outlast upgrades and new releases.
    pub fn new(kind: ChangeKind, key: &str, name: &str, title: &str, running: &str) -> Self {
        let change = Change {
            id: format!("{kind}:{key}"),
            kind,
            name: name.to_owned(),
            title: title.to_owned(),
            sidecar: false,
            owner: None,
            urgency: Urgency::Patch,
            running: running.to_owned(),
            latest: None,
            latest_released_at: None,
            safe: None,
            safe_released_at: None,
            supported: None,
            eol: None,
            behind_since: None,
            source: None,
            environments: Vec::new(),
            parts: Vec::new(),
            vulnerabilities: Vec::new(),
            notes: Vec::new(),
            items: Vec::new(),
            acknowledged: false,
            put_offs: Vec::new(),
        };
        Self { change, urgency: None, only_promotes: false, bundled: BTreeSet::new() }
    }

    pub fn raise(&mut self, urgency: Urgency) {
        self.urgency = Some(self.urgency.map_or(urgency, |own| own.min(urgency)));
    }

    pub fn note(&mut self, sentence: String) {
        if !self.change.notes.contains(&sentence) {
            self.change.notes.push(sentence);
        }
    }

    /// Records a version that runs in an environment. They can come in any order, and more than once.
    pub fn runs(&mut self, environment: &str, version: &str, behind: bool, stale: bool) {
        let own = self.environment(environment);
        (own.behind, own.stale) = (own.behind || behind, own.stale || stale);
        if own.versions.iter().all(|known| known != version) {
            let is_newer = |known: &String| version::compare(known, version) == Some(Ordering::Greater);
            let at = own.versions.iter().position(is_newer).unwrap_or(own.versions.len());
            own.versions.insert(at, version.to_owned());
        }
    }

    pub fn environment(&mut self, name: &str) -> &mut ChangeEnvironment {
        let all = &mut self.change.environments;
        let at = all.iter().position(|one| one.environment == name).unwrap_or_else(|| {
            all.push(ChangeEnvironment { environment: name.to_owned(), ..ChangeEnvironment::default() });
            all.len() - 1
        });
        &mut all[at]
    }

    /// Adds a plain line, and a part for it.
    pub fn add_item(&mut self, item: Update) {
        let to = item.newest.clone().filter(|_| !self.is_bundled(&item));
        self.change.parts.push(ChangePart {
            name: line_title(
                &item.service,
                item.component.as_deref(),
                item.app.as_deref().filter(|_| item.split),
            ),
            service: Some(item.service.clone()),
            component: item.component.clone(),
            app: item.app.clone(),
            owner: item.owner.clone(),
            environments: vec![item.environment.clone()],
            running: item.running.clone(),
            to,
            urgency: Some(self.urgency_of(&item)),
            eol: item.eol.clone(),
        });
        self.change.items.push(item);
    }

    pub fn is_bundled(&self, item: &Update) -> bool {
        self.bundled.contains(&(item.service.clone(), item.component.clone()))
    }

    fn urgency_of(&self, item: &Update) -> Urgency {
        if self.is_bundled(item) && !item.urgency.is_end_of_life() { Urgency::Patch } else { item.urgency }
    }

    /// Sets the steps from an image, with their dates and with what limits them.
    pub fn measure<'a>(
        &mut self,
        view: &EstateAt<'_>,
        comparison: &UpstreamComparison<'a>,
        image: ImageView<'a>,
    ) {
        if let Some(doubt) =
            verdict::doubt(view, comparison, image).filter(|_| !verdict::has_no_order(comparison, image))
        {
            self.note(doubt);
        }
        let known = comparison.source(image).and_then(|source| source.repository);
        let (Some(known), Some(offer)) = (known, comparison.offer(image)) else { return };
        let change = &mut self.change;
        (change.latest, change.safe) = (offer.survey.newest().map(str::to_owned), offer.safe.clone());
        [change.latest_released_at, change.safe_released_at] =
            [&change.latest, &change.safe].map(|tag| known.released_at(tag.as_ref()?));
        change.behind_since = offer.behind_since;
        if let Some(beyond) = &offer.survey.beyond_pin {
            self.note(format!("{beyond} is out, above the pinned major."));
        }
        if let Some(rebased) = &offer.survey.newer_base {
            self.note(format!("{rebased} is out, on a newer base system."));
        }
    }

    /// `environments` are all there are, in promotion order.
    pub(super) fn finish(mut self, environments: &[String], put_offs: &InForce) -> Option<Change> {
        let items = &self.change.items;
        let is_settled = items.iter().all(|item| item.acknowledged);
        let pressing =
            items.iter().filter(|item| !item.acknowledged || (is_settled && self.urgency.is_none()));
        let of_items =
            pressing.map(|item| if self.only_promotes { Urgency::Behind } else { self.urgency_of(item) });
        self.change.urgency = of_items.chain(self.urgency).min()?;

        let rank = |name: &String| environments.iter().position(|own| own == name);
        self.change.parts = merged(std::mem::take(&mut self.change.parts), rank);
        let behind = self.change.parts.iter().filter(|part| part.urgency.is_some());
        for name in behind.flat_map(|part| part.environments.clone()).collect::<Vec<String>>() {
            self.environment(&name).behind = true;
        }
        self.change.environments.sort_by_key(|one| rank(&one.environment));
        let stale = self.change.environments.iter().filter(|one| one.stale);
        let stale: Vec<String> = stale.map(|one| one.environment.clone()).collect();
        if !stale.is_empty() {
            self.note(format!(
                "The data from {} is stale, so this is the last that is known.",
                listed(&stale)
            ));
        }

        let mut change = self.change;
        change.source = change.environments.iter().rfind(|one| one.behind).and_then(|one| one.source.clone());
        let first_owner = change.parts.first().and_then(|part| part.owner.clone());
        let shared_owner =
            first_owner.filter(|owner| change.parts.iter().all(|part| part.owner.as_ref() == Some(owner)));
        change.owner = change.owner.or(shared_owner);
        if change.eol.is_none() {
            let ending = change.parts.iter().filter(|part| part.urgency == Some(change.urgency));
            change.eol = ending.filter_map(|part| part.eol.clone()).min();
        }
        change.put_offs = put_offs.of(&change);
        change.acknowledged = change.urgency != Urgency::Exploited
            && ((is_settled && self.urgency.is_none()) || put_offs.covers(&change));
        Some(change)
    }
}

/// Most urgent first, and one for all the environments in which a part has the same step to take.
fn merged(mut parts: Vec<ChangePart>, rank: impl Fn(&String) -> Option<usize>) -> Vec<ChangePart> {
    let key = |part: &ChangePart| {
        let ChangePart { name, app, owner, running, to, urgency, .. } = part.clone();
        (urgency.is_none(), urgency, name, app, owner, running, to)
    };
    parts.sort_by_cached_key(key);
    parts.dedup_by(|part, kept| {
        let is_same = key(part) == key(kept);
        if is_same {
            kept.environments.append(&mut part.environments);
        }
        is_same
    });
    for part in &mut parts {
        part.environments.sort_by_cached_key(&rank);
        part.environments.dedup();
    }
    parts
}

/// Of versions with no order, the later one, as the last environment has the oldest commit.
pub(super) fn oldest<T>(all: impl Iterator<Item = T>, version: impl Fn(&T) -> &str) -> Option<T> {
    all.reduce(|kept, other| if is_older(version(&kept), version(&other)) { kept } else { other })
}
