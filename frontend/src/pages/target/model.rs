//! A target's workloads, judged by their cells of the matrix and arranged in columns.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use goliash_shared::api::{CellDrift, CellVersion, DriftKind, Line, State, TargetWorkload};
use goliash_shared::matrix::{STALE_BADGE, drift_badge, state_title};
use goliash_shared::protocol::kind;
use goliash_shared::{application, version};

use crate::components::app_caption;
use crate::server::Estate;

pub const NOT_MAPPED: &str = "Not mapped";
pub const GROUPINGS: [(&str, &str); 4] =
    [("application", "Application"), ("namespace", "Namespace"), ("team", "Team"), ("status", "Status")];

#[derive(Clone, PartialEq)]
pub struct Card {
    pub workload: TargetWorkload,
    pub state: State,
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
    let lines = estate.entries.iter().map(|entry| &entry.line);
    let lines: HashMap<_, &Line> = lines
        .map(|line| ((&line.service, line.split, line.app.as_ref().filter(|_| line.split)), line))
        .collect();
    let card = |workload: &TargetWorkload| {
        let line = workload.service.as_ref().and_then(|service| {
            lines.get(&(service, false, None)).or_else(|| lines.get(&(service, true, workload.app.as_ref())))
        });
        let cell =
            line.and_then(|line| line.cells.iter().find(|cell| cell.environment == workload.environment));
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
        Card {
            workload: workload.clone(),
            state: state.unwrap_or(State::Unknown),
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
        if self.workload.service.is_some() { state_title(self.state) } else { NOT_MAPPED }
    }

    /// Problems come first.
    fn rank(&self) -> (State, bool) {
        (self.state, self.workload.service.is_some())
    }

    pub fn search_text(&self) -> String {
        let workload = &self.workload;
        let mut texts = vec![workload.name.clone(), workload.image.clone(), self.status().to_owned()];
        texts.extend(workload.service.iter().chain(&self.newer).cloned());
        texts.extend(workload.versions.iter().map(CellVersion::shown));
        texts.extend(
            self.drifts.iter().map(drift_badge).chain(workload.stale.then(|| STALE_BADGE.to_owned())),
        );
        texts.join("\n").to_lowercase()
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
