//! A target's workloads, judged by their cells of the matrix and arranged in columns.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use goliash_shared::api::{CellDrift, CellVersion, DriftKind, Line, State, TargetWorkload};
use goliash_shared::matrix::{STALE_BADGE, cells_in, drift_badge, state_title};
use goliash_shared::names::comparable;
use goliash_shared::protocol::kind;
use goliash_shared::{application, version};

use crate::estate::Estate;
use crate::text::{app_caption, explain_drift, full_sentence};

pub const GROUPINGS: [(&str, &str); 4] =
    [("application", "Application"), ("namespace", "Namespace"), ("team", "Team"), ("status", "Status")];

#[derive(Clone, PartialEq)]
pub struct Card {
    pub workload: TargetWorkload,
    pub state: State,
    pub reason: String,
    pub drifts: Vec<CellDrift>,
    pub owner: Option<String>,
    /// An acceptable release that is newer than what runs.
    pub newer: Option<String>,
}

#[derive(Clone, PartialEq)]
pub struct Column {
    pub title: String,
    pub caption: String,
    pub cards: Vec<Card>,
}

pub fn cards(workloads: &[TargetWorkload], estate: &Estate) -> Vec<Card> {
    let mut lines: HashMap<(&String, &Option<String>), Vec<&Line>> = HashMap::new();
    estate.lines().for_each(|line| lines.entry((&line.service, &line.component)).or_default().push(line));
    let line_of = |workload: &TargetWorkload| {
        let environment = workload.environment.as_ref()?;
        let same_app = |line: &Line| match (&workload.app, &line.app) {
            (Some(own), Some(app)) => application::names_application(own, app, environment),
            (own, app) => own == app,
        };
        let programs = lines.get(&(workload.service.as_ref()?, &workload.component))?;
        programs.iter().copied().find(|line| !line.split || same_app(line))
    };
    let card = |workload: &TargetWorkload| {
        let line = line_of(workload);
        let cell = line.and_then(|line| cells_in(line, workload.environment.as_deref()).next());
        let running = workload.versions.first().map(|version| version.label());
        // A workload that already runs the version to move to has no part in that drift.
        let has_moved = |drift: &CellDrift| {
            workload.versions.iter().all(|version| Some(version.label()) == drift.detail.other.as_deref())
        };
        let drifts = cell.iter().flat_map(|cell| &cell.drifts).filter(|drift| !has_moved(drift));
        let drifts: Vec<CellDrift> = drifts.cloned().collect();
        // A cell is judged by its primary version, which says nothing good about a workload on another.
        let is_current = cell.is_some_and(|cell| {
            cell.state == State::Current && cell.versions.first().map(|version| version.label()) == running
        });
        let state =
            drifts.iter().map(|drift| drift.kind.state()).min().or(is_current.then_some(State::Current));
        // From the cell's own drift first, which knows the flavour that runs here and the release behind `latest`.
        let offered = drifts
            .iter()
            .find(|drift| drift.kind == DriftKind::Upstream)
            .and_then(|drift| drift.detail.other.clone());
        let is_newer =
            |latest: &String| running.and_then(|tag| version::compare(tag, latest)) == Some(Ordering::Less);
        let state = state.unwrap_or(State::Unknown);
        let reason = match cell {
            _ if workload.environment.is_none() => "A preview is compared with nothing.".to_owned(),
            _ if workload.service.is_none() => "No label or rule maps it to a service.".to_owned(),
            None => "It has no line in the matrix.".to_owned(),
            Some(cell) if cell.state == state => full_sentence(&cell.state_reason),
            Some(_) if !drifts.is_empty() => {
                drifts.iter().map(explain_drift).collect::<Vec<String>>().join(" ")
            }
            Some(_) => "It runs another version than the one that its environment is judged by.".to_owned(),
        };
        Card {
            workload: workload.clone(),
            state,
            reason,
            drifts,
            owner: line.and_then(|line| line.owner.clone()),
            newer: offered.or_else(|| line?.latest.clone().filter(is_newer)),
        }
    };
    let mut cards: Vec<Card> = workloads.iter().map(card).collect();
    cards.sort_by_key(Card::rank);
    cards
}

impl Card {
    pub fn status(&self) -> &'static str {
        match self.workload.service {
            _ if self.is_preview() => "Preview",
            Some(_) => state_title(self.state),
            None => "Not mapped",
        }
    }

    pub fn is_preview(&self) -> bool {
        self.workload.environment.is_none()
    }

    /// Problems come first, and previews last.
    fn rank(&self) -> (bool, State, bool) {
        (self.is_preview(), self.state, self.workload.service.is_some())
    }

    pub fn search_text(&self) -> String {
        let workload = &self.workload;
        let mut texts = vec![workload.name.clone(), workload.image.clone(), self.status().to_owned()];
        texts.extend(workload.service.iter().chain(&workload.component).chain(&self.newer).cloned());
        texts.extend(workload.versions.iter().map(CellVersion::shown));
        texts.extend(
            self.drifts.iter().map(drift_badge).chain(workload.stale.then(|| STALE_BADGE.to_owned())),
        );
        comparable(&texts.join("\n"))
    }
}

/// Columns in the order of their worst card, and then by name.
pub fn columns(cards: &[Card], grouping: &str) -> Vec<Column> {
    let workloads = cards.iter().map(|card| &card.workload);
    let projects =
        application::projects(workloads.filter_map(|one| one.app.as_deref().zip(one.app_source.as_ref())));
    let mut members: BTreeMap<Result<&str, &str>, Vec<Card>> = BTreeMap::new();
    for card in cards {
        let app = card.workload.app.as_deref();
        let title = match grouping {
            "namespace" => card.workload.namespace.as_deref().ok_or("no namespace"),
            "team" => card.owner.as_deref().ok_or("no owner"),
            "status" => Ok(card.status()),
            _ => app.map(|app| projects.get(app).copied().unwrap_or(app)).ok_or("no application"),
        };
        members.entry(title).or_default().push(card.clone());
    }
    let column = |(title, cards): (Result<&str, &str>, Vec<Card>)| {
        let caption = match (grouping, title) {
            ("namespace", Ok(_)) => namespace_caption(&cards[0].workload.kind).to_owned(),
            ("team", Ok(_)) => "owner of the service".to_owned(),
            ("team", Err(_)) => "not mapped, or no owner set".to_owned(),
            ("application", Ok(title)) => {
                let apps: BTreeSet<String> =
                    cards.iter().filter_map(|card| card.workload.app.clone()).collect();
                let parts =
                    if apps.iter().all(|app| app == title) { Vec::new() } else { Vec::from_iter(apps) };
                app_caption(&parts, cards[0].workload.app_source.as_ref())
            }
            ("application", Err(_)) => "no app label or namespace".to_owned(),
            _ => String::new(),
        };
        let (Ok(title) | Err(title)) = title;
        Column { title: title.to_owned(), caption, cards }
    };
    let mut columns: Vec<Column> = members.into_iter().map(column).collect();
    columns.sort_by_key(|column| column.cards[0].rank());
    columns
}

fn namespace_caption(kind: &str) -> &'static str {
    match kind {
        kind::COMPOSE_SERVICE => "Compose project",
        kind::SWARM_SERVICE => "Swarm stack",
        kind::ECS_SERVICE | kind::ECS_TASK => "cluster",
        _ => "namespace",
    }
}

#[cfg(test)]
mod tests {
    use State::{Attention, Behind, Current, Unknown};
    use serde_json::{Value, json};

    use super::*;
    use crate::fixtures::{estate, line};

    fn card(changes: Value) -> Card {
        let mut workload = json!({
            "name": "db", "kind": "deployment", "environment": "dev", "service": "db", "component": "postgres",
            "app": "shop", "image": "postgres", "in_inbox": false, "stale": false,
            "versions": [{"tag": "1.0.0", "running": 1, "targets": []}],
        });
        workload.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let estate = estate([
            line("db/postgres@chat", &[Attention]),
            line("db/postgres@shop", &[Current]),
            line("db/pooler@shop", &[Behind]),
        ]);
        cards(&[serde_json::from_value(workload).unwrap()], &estate).remove(0)
    }

    #[test]
    fn a_card_finds_its_line_by_service_application_and_program() {
        for (changes, state) in [
            (json!({}), Current),
            (json!({"app": "shop-dev"}), Current),
            (json!({"app": "chat"}), Attention),
            (json!({"component": "pooler"}), Behind),
            (json!({"component": "exporter"}), Unknown),
        ] {
            assert_eq!(card(changes.clone()).state, state, "{changes}");
        }
    }

    #[test]
    fn a_card_is_green_only_on_the_version_that_was_judged() {
        let lagging = card(json!({"versions": [{"tag": "0.9.0", "running": 1, "targets": []}]}));
        assert_eq!(lagging.state, Unknown);
        assert!(lagging.reason.contains("another version"));
    }

    #[test]
    fn a_preview_takes_no_state_and_comes_last() {
        let both = [card(json!({"environment": null})), card(json!({}))];
        assert_eq!((both[0].state, both[0].drifts.len()), (Unknown, 0));
        let titles: Vec<String> = columns(&both, "status").into_iter().map(|column| column.title).collect();
        assert_eq!(titles, ["Up to date", "Preview"]);
    }
}
