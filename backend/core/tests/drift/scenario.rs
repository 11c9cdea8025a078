//! One service in up to three environments, and what is known about its repository.

use goliash_core::estate::PRESENT;
use goliash_core::log::SealedRecord;
use goliash_core::log::event::*;
use goliash_core::log::published::*;
use goliash_core::state::{Check, EstateAt, Silences, WorkspaceState};
use goliash_core::views::Board;
use goliash_shared::api::Line;
use goliash_shared::time::{Span, Timestamp};
use uuid::Uuid;

/// 2026-09-01.
pub const NOW: Timestamp = Timestamp::from_seconds(1_788_220_800);

#[derive(Debug, Clone, Default)]
pub struct Running {
    pub tag: &'static str,
    pub digest: Option<u8>,
    pub is_stale: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Scenario {
    pub repository: &'static str,
    /// In promotion order.
    pub running: Vec<Running>,
    /// None if the registry has never answered.
    pub tags: Option<Vec<&'static str>>,
    pub hours_since_answer: i64,
    /// The release behind each digest that was resolved.
    pub resolved: Vec<(u8, &'static str)>,
    /// Days before now.
    pub built: Vec<(&'static str, i64)>,
    /// Each with the days until its end.
    pub cycles: Vec<(&'static str, i64)>,
    pub policy: PolicyDefinition,
}

/// Both lists have spaces between their tags. The registry has answered just now, unless `tags` is empty.
pub fn scenario(running: &'static str, tags: &'static str) -> Scenario {
    Scenario {
        repository: "ghcr.io/acme/app",
        running: running.split(' ').map(|tag| Running { tag, ..Running::default() }).collect(),
        tags: (!tags.is_empty()).then(|| tags.split(' ').collect()),
        ..Scenario::default()
    }
}

fn digest(seed: u8) -> Digest {
    Digest::Sha256([seed; 32])
}

fn target(index: usize) -> Uuid {
    Uuid::from_u128(index as u128 + 1)
}

impl Scenario {
    pub fn line(&self) -> Line {
        let mut state = WorkspaceState::default();
        let events = (0..self.running.len()).flat_map(|index| self.environment(index));
        for event in events.chain(self.facts().into_iter().map(Event::Upstream)) {
            let link = state.estate.link;
            let (record, _) = SealedRecord::seal(link, NOW - Span::minutes(1), "test", &event);
            state.estate.apply(&record.open(link).unwrap()).unwrap();
        }
        let answered_at = self.tags.as_ref().map(|_| NOW - Span::hours(self.hours_since_answer));
        state.latest.checks.insert(self.repository.to_owned(), Check { answered_at, ..Check::default() });
        let stale = self.running.iter().enumerate().filter(|(_, running)| running.is_stale);
        let overdue = stale.map(|(index, _)| (target(index), NOW - Span::seconds(1))).collect();
        let view = EstateAt::with_silences(&state, PRESENT, NOW, Silences { overdue, ..Silences::default() });
        let [line] = Board::new(None, &view).matrix().services.try_into().unwrap();
        line
    }

    /// Each cell's state, with spaces between them.
    pub fn states(&self) -> String {
        self.line().cells.iter().map(|cell| cell.state.as_str()).collect::<Vec<_>>().join(" ")
    }

    fn environment(&self, index: usize) -> [Event; 3] {
        let (id, name) = (index as u32 + 1, ["dev", "staging", "prod"][3 - self.running.len() + index]);
        let running = &self.running[index];
        let image = Image {
            repository: self.repository.to_owned(),
            tag: Some(running.tag.to_owned()),
            digest: running.digest.map(digest),
            form: ImageForm::Tagged,
        };
        let workload = Workload {
            id: "app".into(),
            kind: "deployment".into(),
            name: "app".into(),
            namespace: None,
            labels: vec![("goliash.service".into(), "app".into())],
            desired_replicas: Some(1),
            containers: vec![Container { name: "app".into(), image, running: 1 }],
        };
        let definition = TargetDefinition {
            name: name.into(),
            platform: "kubernetes".into(),
            environment: id,
            agent: None,
            poll_interval_seconds: 300,
            settings: "{}".into(),
        };
        let change =
            WorkloadChange::Described { workload, ranking: Vec::new(), namespace_labels: Vec::new() };
        let collected_at = NOW - Span::minutes(1);
        [
            Event::EnvironmentSet { id, name: name.into(), position: (index as i8).into() },
            Event::TargetSet { id: target(index), definition },
            Event::SnapshotChanged {
                target: target(index),
                collected_at,
                complete: true,
                changes: vec![change],
            },
        ]
    }

    fn facts(&self) -> Vec<UpstreamEvent> {
        let repository = || self.repository.to_owned();
        let cycle = |(name, days): &(&str, i64)| Cycle {
            name: (*name).to_owned(),
            codename: None,
            ends: Some(NOW + Span::days(*days)),
            has_ended: false,
        };
        let mut facts = vec![
            UpstreamEvent::PolicySet { service: "app".into(), policy: self.policy.clone() },
            UpstreamEvent::ProductMatched { repository: repository(), product: Some("app".into()) },
            UpstreamEvent::CyclesChanged {
                product: "app".into(),
                cycles: self.cycles.iter().map(cycle).collect(),
            },
        ];
        let Some(tags) = &self.tags else { return facts };
        let added = tags.iter().map(|tag| (*tag).to_owned()).collect();
        facts.push(UpstreamEvent::TagsChanged { repository: repository(), added, removed: Vec::new() });
        facts.extend(self.resolved.iter().map(|(seed, tag)| UpstreamEvent::ImageIdentified {
            repository: repository(),
            digest: digest(*seed),
            identity: Identity { tag: Some((*tag).to_owned()), index: None },
        }));
        facts.extend(self.built.iter().map(|(tag, days)| UpstreamEvent::TagDated {
            repository: repository(),
            tag: (*tag).to_owned(),
            built_at: Some(NOW - Span::days(*days)),
        }));
        facts
    }
}
