//! What a snapshot's Argo CD and Flux objects add to the log, and what stays in the target's report.

use std::collections::BTreeMap;

use goliash_shared::api::SyncState;
use goliash_shared::chart::{ChartVersion, is_chart_name, public_address};
use goliash_shared::protocol::{self, MAX_SNAPSHOT_WORKLOADS, MAX_TEXT_BYTES};
use goliash_shared::time::Timestamp;
use uuid::Uuid;

use super::admit;
use crate::estate::{Estate, PRESENT};
use crate::log::charts::{ChartEvent, Source, SourceChart};
use crate::log::event::Event;
use crate::state::SyncReport;

const MAX_CHARTS: usize = 50;
const MAX_REVISION_BYTES: usize = 128;

/// By id.
pub(super) type ObservedSources = BTreeMap<String, (Source, SyncReport)>;

/// Any program may be the agent, so credentials are taken out again here.
pub(super) fn normalise(sent: Vec<protocol::Source>) -> ObservedSources {
    let given =
        |text: Option<String>| text.filter(|text| !text.trim().is_empty() && text.len() <= MAX_TEXT_BYTES);
    let text = |sent: Option<String>| given(sent).map(|text| admit::name(&text));
    let address = |sent: Option<String>| given(sent).map(|text| admit::name(&public_address(&text)));
    let chart = |sent: protocol::SourceChart| {
        let version = sent.version.and_then(|text| ChartVersion::parse(&text)).map(|version| version.text);
        is_chart_name(&sent.name).then(|| SourceChart {
            name: sent.name,
            version,
            repository: address(sent.repository),
        })
    };
    let mut room = MAX_SNAPSHOT_WORKLOADS;
    let source = |sent: protocol::Source| {
        let id = admit::name(&format!(
            "{}/{}/{}",
            sent.kind.trim().to_lowercase(),
            sent.namespace.trim(),
            sent.name.trim()
        ));
        let mut workloads: Vec<String> = sent.workloads.iter().take(room).map(|id| admit::name(id)).collect();
        room -= workloads.len();
        workloads.sort_unstable();
        workloads.dedup();
        let source = Source {
            id: id.clone(),
            cluster: text(sent.cluster),
            workloads,
            charts: sent.charts.into_iter().take(MAX_CHARTS).filter_map(chart).collect(),
            repository: address(sent.repository),
            path: text(sent.path),
            branch: text(sent.branch),
        };
        let state = sent.sync.and_then(|word| word.parse().ok()).unwrap_or(SyncState::Unknown);
        (
            id,
            (
                source,
                SyncReport {
                    state,
                    revision: text(sent.revision).filter(|text| text.len() <= MAX_REVISION_BYTES),
                },
            ),
        )
    };
    sent.into_iter().take(MAX_SNAPSHOT_WORKLOADS).map(source).collect()
}

pub(super) fn difference(
    estate: &Estate,
    target: Uuid,
    sent: Option<&ObservedSources>,
    complete: bool,
    at: Timestamp,
) -> Option<Event> {
    let (sent, histories) = (sent?, estate.charts.sources.get(&estate.targets.get_index_of(&target)?));
    let known: BTreeMap<&String, &Source> = histories
        .into_iter()
        .flatten()
        .filter_map(|(id, history)| Some((id, history.at(PRESENT)?)))
        .collect();
    let changed =
        sent.values().map(|(source, _)| source).filter(|source| known.get(&source.id) != Some(source));
    // A collector leaves out the objects whose workloads it has not seen.
    let removed = known.keys().filter(|id| complete && !sent.contains_key(**id));
    let (changed, removed): (Vec<Source>, Vec<String>) =
        (changed.cloned().collect(), removed.map(|id| (*id).clone()).collect());
    (!changed.is_empty() || !removed.is_empty()).then_some(Event::Chart(ChartEvent::SourcesChanged {
        target,
        collected_at: at,
        changed,
        removed,
    }))
}

pub(super) fn syncs(sent: Option<&ObservedSources>) -> BTreeMap<String, SyncReport> {
    sent.into_iter().flatten().map(|(id, (_, sync))| (id.clone(), sync.clone())).collect()
}
