//! CheckRuns an entry of the history into news, and decides whether a rule passes it on.

use goliash_core::estate::{Entry, Estate, HistoryKind, same_name};
use goliash_core::views::{Board, history, updates};
use goliash_shared::api::{Acknowledgement, AcknowledgementKind, DriftKind, EventType, Jump};
use goliash_shared::version;
use serde::{Deserialize, Serialize};

use super::message::Item;
use super::stored_rule::Terms;

/// Stored as JSON while it waits for a digest, so a new field needs a default.
#[derive(Clone, Serialize, Deserialize)]
pub struct News {
    pub item: Item,
    /// Mostly one. A release concerns every place where its service runs, and an agent those of its targets.
    places: Vec<Place>,
    /// The version that an acknowledgement must reach. None where none applies.
    version: Option<String>,
    /// Both ends of the step that `min_jump` measures.
    step: Option<(String, String)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Place {
    app: Option<String>,
    environment: Option<String>,
    owner: Option<String>,
}

impl News {
    pub fn of(estate: &Estate, board: &Board, entry: &Entry) -> Option<Self> {
        let event = history::entry(estate, entry)?;
        let service = event.service.as_deref().and_then(|name| estate.service_id(name));
        let lines = service.map_or(&[][..], |service| board.lines_of(service));
        let line = lines.iter().find(|line| !line.split || line.app == event.app);
        let owner = line.and_then(|line| line.owner.clone()).or_else(|| {
            service.and_then(|id| estate.service(id).owner.clone()).or_else(|| labelled_owner(estate, entry))
        });
        let own = Place { app: event.app.clone(), environment: event.environment.clone(), owner };
        let (mut places, mut version, mut step) =
            (Vec::new(), None, event.from.clone().zip(event.to.clone()));
        match entry.kind {
            HistoryKind::NewRelease { .. } => {
                version.clone_from(&event.to);
                for line in lines {
                    places.extend(line.cells.iter().map(|cell| Place {
                        app: line.app.clone(),
                        environment: Some(cell.environment.clone()),
                        owner: line.owner.clone(),
                    }));
                }
            }
            // A drift's end is judged as its announcement was, so that whoever heard of one hears of the other.
            HistoryKind::DriftDetected { drift } | HistoryKind::DriftResolved { drift } => {
                let drift = &estate.drifts[&drift];
                let (running, other) = drift.announced.clone()?;
                version = other.clone().or(Some(running.clone()));
                let is_a_step = matches!(drift.kind, DriftKind::Env | DriftKind::Upstream);
                step = other.filter(|_| is_a_step).map(|other| (running, other));
            }
            HistoryKind::AgentStale { agent } => {
                let agent = estate.agents.get_index(agent).map(|(id, _)| *id);
                let targets = estate.live_targets().filter(|(_, target)| target.agent == agent);
                let environments = targets.filter_map(|(_, target)| target.environment.latest());
                places.extend(environments.map(|id| Place {
                    environment: Some(estate.config.environment_name(*id).to_owned()),
                    ..Place::default()
                }));
            }
            _ => {}
        }
        if places.is_empty() {
            places.push(own);
        }
        Some(Self { item: Item::of(event), places, version, step })
    }

    /// The news with only the places that the rule is for, unless none is left.
    pub fn selected(&self, terms: &Terms, estate: &Estate) -> Option<Self> {
        let allows = |wanted: &[String], own: &Option<String>| {
            wanted.is_empty()
                || own.as_ref().is_some_and(|own| wanted.iter().any(|name| same_name(name, own)))
        };
        let is_wanted = (terms.events.is_empty()
            || self.item.kind.is_some_and(|own| terms.events.contains(&own)))
            && allows(&terms.services, &self.item.service)
            && terms.min_jump.is_none_or(|least| self.jumps(least));
        if !is_wanted {
            return None;
        }
        let environments: Vec<String> =
            terms.environments.iter().map(|id| estate.config.environment_name(*id).to_owned()).collect();
        self.clone().keeping(|_, place| {
            allows(&terms.owners, &place.owner)
                && allows(&terms.applications, &place.app)
                && allows(&environments, &place.environment)
        })
    }

    /// The news with only the places where nobody has put it off, unless none is left.
    pub fn unacknowledged(self, acknowledgements: &[Acknowledgement]) -> Option<Self> {
        self.keeping(|news, place| !acknowledgements.iter().any(|one| news.is_muted(place, one)))
    }

    pub fn into_item(self) -> Item {
        let distinct = |field: fn(&Place) -> Option<&String>| {
            let mut names: Vec<String> = self.places.iter().filter_map(field).cloned().collect();
            names.sort();
            names.dedup();
            names
        };
        let (apps, owners) = (distinct(|place| place.app.as_ref()), distinct(|place| place.owner.as_ref()));
        Item { apps, owners, ..self.item }
    }

    fn keeping(mut self, keep: impl Fn(&Self, &Place) -> bool) -> Option<Self> {
        let mut places = std::mem::take(&mut self.places);
        places.retain(|place| keep(&self, place));
        (!places.is_empty()).then_some(Self { places, ..self })
    }

    /// A step of unknown size, as between two commit hashes, may be of any size.
    fn jumps(&self, least: Jump) -> bool {
        let Some((from, to)) = &self.step else { return true };
        from != to && version::jump(from, to).is_none_or(|jump| jump >= least)
    }

    fn is_muted(&self, place: &Place, acknowledgement: &Acknowledgement) -> bool {
        let Some(version) = &self.version else { return false };
        let is_release = self.item.kind == Some(EventType::NewRelease);
        let fits_kind = match acknowledgement.kind {
            AcknowledgementKind::Release => {
                is_release || self.item.note.as_deref() == Some(DriftKind::Upstream.as_str())
            }
            AcknowledgementKind::Drift => !is_release,
        };
        let fits = |wanted: Option<&String>, own: Option<&String>| {
            wanted.is_none_or(|wanted| own.is_some_and(|own| same_name(own, wanted)))
        };
        fits_kind
            && fits(Some(&acknowledgement.service), self.item.service.as_ref())
            && fits(acknowledgement.app.as_ref(), place.app.as_ref())
            && fits(acknowledgement.environment.as_ref(), place.environment.as_ref())
            && acknowledgement.until_version.as_deref().is_none_or(|limit| updates::reaches(limit, version))
    }
}

/// For a workload that has no line in the matrix: it is unmapped, or was the last of its service.
fn labelled_owner(estate: &Estate, entry: &Entry) -> Option<String> {
    let (workload, moment) = match entry.kind {
        HistoryKind::Deployed { workload, .. } | HistoryKind::VersionChanged { workload, .. } => {
            (workload, entry.at)
        }
        HistoryKind::Removed { workload, .. } => (workload, entry.at.just_before()),
        _ => return None,
    };
    Some(estate.catalog.text(estate.reported_workload_at(workload, moment)?.placement.owner?).to_owned())
}
