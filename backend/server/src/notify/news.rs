//! Turns an entry of the history into news, and decides whether a rule passes it on.

use goliash_core::drift::acknowledgements::{Notice, covers};
use goliash_core::estate::{Entry, Estate, HistoryKind, same_name};
use goliash_core::lines::{LineFinder, LineName, applications};
use goliash_core::views::{Board, history};
use goliash_shared::api::{Acknowledgement, DriftKind, EventType, FoundVulnerability, Jump, Line};
use goliash_shared::matrix::drift_badge;
use goliash_shared::names::comparable;
use goliash_shared::time::Timestamp;
use goliash_shared::version;
use serde::{Deserialize, Serialize};

use super::message::Item;
use super::place::Place;
use super::spread::{self, Spread};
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
    /// The names of the program that it is about.
    #[serde(default)]
    program: Vec<String>,
    /// For a drift, when it opened.
    #[serde(default)]
    since: Option<Timestamp>,
    /// For a vulnerability. It is needed only to select the news, which is before that is stored.
    #[serde(skip)]
    spread: Option<Spread>,
}

impl News {
    pub fn of<'a>(
        estate: &'a Estate,
        board: &Board,
        finder: &mut LineFinder<'a>,
        entry: &Entry,
    ) -> Option<Self> {
        let (event, workload_line) = history::entry(estate, finder, entry)?;
        let service = event.service.as_deref().and_then(|name| estate.service_id(name));
        let is_its_program = |name: &LineName| match (&workload_line, &event.component) {
            (Some(own), _) => **own == *name,
            (None, component) => component.as_deref().is_none_or(|component| name.is_program(component)),
        };
        let lines: Vec<(&Line, &LineName)> = service
            .into_iter()
            .flat_map(|service| board.named_lines_of(service))
            .filter(|(_, name)| is_its_program(name))
            .collect();
        let is_in_its_app = |name: &LineName| {
            let place = event.environment.as_deref().unwrap_or_default();
            !name.split || event.app.as_deref().map_or(name.app.is_none(), |app| name.is_in_app(app, place))
        };
        let line = lines.iter().find(|(_, name)| is_in_its_app(name));
        let owner = line.and_then(|(line, _)| line.owner.clone()).or_else(|| {
            service.and_then(|id| estate.service(id).owner.clone()).or_else(|| labelled_owner(estate, entry))
        });
        let program = line.or(lines.first()).map(|(_, name)| name.program_names.clone());
        let (program, mut since) =
            (program.unwrap_or_else(|| event.component.iter().cloned().collect()), None);
        let own =
            Place { app: event.app.clone(), environment: event.environment.clone(), owner, service: None };
        let (mut places, mut version, mut step) =
            (Vec::new(), None, event.from.clone().zip(event.to.clone()));
        let mut spread = None;
        match entry.kind {
            HistoryKind::NewRelease { .. } => {
                version.clone_from(&event.to);
                // Applications may run the program from different repositories, of which one has the release.
                let has_it = |line: &Line| {
                    let known =
                        line.upstream.as_ref().and_then(|name| estate.upstreams.repositories.get(name));
                    known.zip(event.to.as_deref()).is_some_and(|(known, tag)| known.tags.contains(tag))
                };
                let is_anywhere = lines.iter().any(|(line, _)| has_it(line));
                for (line, _) in lines.iter().filter(|(line, _)| !is_anywhere || has_it(line)) {
                    places.extend(line.cells.iter().map(|cell| Place {
                        app: line.app.clone(),
                        environment: Some(cell.environment.clone()),
                        owner: line.owner.clone(),
                        service: None,
                    }));
                }
            }
            // A drift's end is judged as its announcement was, so that whoever heard of one hears of the other.
            HistoryKind::DriftDetected { drift } | HistoryKind::DriftResolved { drift } => {
                let drift = &estate.drifts[&drift];
                let (running, other) = drift.announced.clone()?;
                since = Some(drift.since);
                version = other.clone().or(Some(running.clone()));
                let is_a_step = matches!(drift.kind, DriftKind::Env | DriftKind::Upstream);
                step = other.filter(|_| is_a_step).map(|other| (running, other));
            }
            HistoryKind::VulnerabilityFound { announcement, .. } => {
                places = spread::places(estate, board, announcement);
                spread = Some(Spread::before(estate, board, announcement));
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
        let mut item = Item::of(event);
        if (item.kind, item.note.as_deref())
            == (Some(EventType::DriftDetected), Some(DriftKind::Rollout.as_str()))
        {
            let cells = line
                .iter()
                .flat_map(|(line, _)| &line.cells)
                .filter(|cell| Some(&cell.environment) == item.environment.as_ref());
            item.reason = cells
                .flat_map(|cell| &cell.drifts)
                .find(|drift| drift.kind == DriftKind::Rollout)
                .map(drift_badge);
        }
        Some(Self { item, places, version, step, program, since, spread })
    }

    /// The news with only the places that the rule is for, unless none is left.
    pub fn selected(&self, terms: &Terms, estate: &Estate) -> Option<Self> {
        if let Some(spread) = &self.spread {
            let is_taken = |place: &Place| {
                terms.takes_service(estate, place.service.as_deref()) && place.is_taken(terms, estate)
            };
            return spread
                .is_news(terms, is_taken)
                .then(|| self.clone())?
                .keeping(|_, place| is_taken(place));
        }
        let is_wanted = self.item.kind.is_some_and(|own| {
            terms.events.contains(&own) || (terms.events.is_empty() && own.is_sent_by_default())
        }) && terms.takes_service(estate, self.item.service.as_deref())
            && terms.min_jump.is_none_or(|least| self.jumps(least));
        is_wanted.then(|| self.clone())?.keeping(|_, place| place.is_taken(terms, estate))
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
        let (services, environments) =
            (distinct(|place| place.service.as_ref()), distinct(|place| place.environment.as_ref()));
        let vulnerability = self.item.vulnerability.clone().map(|mut found| {
            found.environments.retain(|name| environments.contains(name));
            FoundVulnerability { services, ..found }
        });
        Item { apps, owners, vulnerability, ..self.item }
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
        if let Some(found) = &self.item.vulnerability {
            return place.is_accepted(&found.id, acknowledgement);
        }
        let Some(version) = &self.version else { return false };
        let is_release = self.item.kind == Some(EventType::NewRelease);
        let notice = Notice {
            kind: self.item.note.as_deref().filter(|_| !is_release).and_then(|kind| kind.parse().ok()),
            app: place.app.as_deref(),
            environment: place.environment.as_deref(),
            program: &self.program,
            has_siblings: self.item.component.is_some(),
            running: self.item.from.as_deref(),
            version,
            since: self.since.unwrap_or(self.item.at),
        };
        self.item.service.as_deref().is_some_and(|service| same_name(service, &acknowledgement.service))
            && covers(acknowledgement, &notice)
    }
}

/// For a workload that has no line in the matrix: it is unmapped, or was the last of its service.
fn labelled_owner(estate: &Estate, entry: &Entry) -> Option<String> {
    let (workload, moment) = entry.workload()?;
    let seen = estate.reported_workload_at(workload, moment)?;
    let of_app = || estate.app_owners.get(&comparable(applications::of_workload(&seen)?.name)).cloned();
    let text = |name| estate.catalog.text(name).to_owned();
    seen.placement.owner.map(text).or_else(of_app).or(seen.placement.namespace_owner.map(text))
}
