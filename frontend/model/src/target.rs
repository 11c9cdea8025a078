//! A target's workloads, arranged in columns.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use goliash_shared::api::{CellVersion, DriftKind, Line, State, TargetWorkload};
use goliash_shared::matrix::{STALE_BADGE, drift_badge, state_title};
use goliash_shared::names::comparable;
use goliash_shared::protocol::kind;
use goliash_shared::{application, version};

use crate::estate::Estate;
use crate::text::app_caption;

pub const GROUPINGS: [(&str, &str); 4] =
    [("application", "Application"), ("namespace", "Namespace"), ("team", "Team"), ("status", "Status")];

#[derive(Clone, PartialEq)]
pub struct Card {
    pub workload: TargetWorkload,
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
        let running = workload.versions.first().map(|version| version.label());
        let drifts = &workload.drifts;
        // From its own drift first, which knows the flavour that runs here and the release behind `latest`.
        let offered = drifts
            .iter()
            .find(|drift| drift.kind == DriftKind::Upstream)
            .and_then(|drift| drift.detail.other.clone());
        let is_newer =
            |latest: &String| running.and_then(|tag| version::compare(tag, latest)) == Some(Ordering::Less);
        Card {
            workload: workload.clone(),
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
            Some(_) => state_title(self.workload.state),
            None => "Not mapped",
        }
    }

    pub fn is_preview(&self) -> bool {
        self.workload.environment.is_none()
    }

    /// Problems come first, and previews last.
    fn rank(&self) -> (bool, State, bool) {
        (self.is_preview(), self.workload.state, self.workload.service.is_some())
    }

    pub fn search_text(&self) -> String {
        let workload = &self.workload;
        let mut texts = vec![workload.name.clone(), workload.image.clone(), self.status().to_owned()];
        texts.extend(workload.service.iter().chain(&workload.component).chain(&self.newer).cloned());
        texts.extend(workload.versions.iter().map(CellVersion::shown));
        texts.extend(
            workload.drifts.iter().map(drift_badge).chain(workload.stale.then(|| STALE_BADGE.to_owned())),
        );
        texts.extend(workload.exploited.iter().map(|id| format!("exploited {id}")));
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
    use serde_json::{Value, json};

    use super::*;
    use crate::fixtures::{estate, line};

    fn card(changes: Value) -> Card {
        let mut workload = json!({
            "name": "db", "kind": "deployment", "environment": "dev", "service": "db", "component": "postgres",
            "app": "shop", "image": "postgres", "state": "current", "state_reason": "", "drifts": [], "in_inbox": false, "stale": false,
            "versions": [{"tag": "1.0.0", "running": 1, "targets": []}],
        });
        workload.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let estate =
            estate([("chat", "postgres"), ("shop", "postgres"), ("shop", "pooler")].map(|(app, program)| {
                Line {
                    owner: Some(format!("{app} {program}")),
                    ..line(&format!("db/{program}@{app}"), &[State::Current])
                }
            }));
        cards(&[serde_json::from_value(workload).unwrap()], &estate).remove(0)
    }

    #[test]
    fn a_card_finds_its_line_by_service_application_and_program() {
        for (changes, owner) in [
            (json!({}), Some("shop postgres")),
            (json!({"app": "shop-dev"}), Some("shop postgres")),
            (json!({"app": "chat"}), Some("chat postgres")),
            (json!({"component": "pooler"}), Some("shop pooler")),
            (json!({"component": "exporter"}), None),
        ] {
            assert_eq!(card(changes.clone()).owner.as_deref(), owner, "{changes}");
        }
    }

    #[test]
    fn a_preview_comes_last() {
        let both = [card(json!({"environment": null})), card(json!({}))];
        let titles: Vec<String> = columns(&both, "status").into_iter().map(|column| column.title).collect();
        assert_eq!(titles, ["Up to date", "Preview"]);
    }
}
