//! The workloads of one Helm release in one place, and the chart that made them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use goliash_shared::api::{ChangeSource, SourceTool};
use goliash_shared::chart::{ChartLabel, ChartVersion, is_chart_name, repository_address};
use goliash_shared::protocol::{kind, label};

use super::parent::{is_often_bundled, parent};
use super::sources::{SourceAt, Sources, only};
use super::{MANAGED_BY, OLD_CHART_LABEL};
use crate::estate::{EnvironmentId, TargetIndex, WorkloadAt};
use crate::lines::image_name;
use crate::log::charts::SourceChart;
use crate::mapping::RELEASE_LABELS;
use crate::state::EstateAt;

pub struct Installation<'a> {
    pub release: &'a str,
    pub namespace: &'a str,
    /// Those of its subcharts too. Never empty.
    pub workloads: Vec<WorkloadAt<'a>>,
    pub source: Option<SourceAt<'a>>,
    /// None when the labels do not tell the parent from its subcharts.
    pub chart: Option<&'a str>,
    pub version: Option<ChartVersion>,
    /// The workloads' own labels show that version.
    pub is_labelled: bool,
    pub repository: Option<&'a str>,
    pub is_named_by_hand: bool,
}

struct Member<'a> {
    seen: WorkloadAt<'a>,
    /// The namespace and the name of its release.
    release: (&'a str, &'a str),
    label: Option<ChartLabel<'a>>,
    source: Option<SourceAt<'a>>,
    /// The one of its source's charts that made it.
    declared: Option<&'a SourceChart>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group<'a> {
    /// A source's id and a chart's name.
    Declared(&'a str, &'a str),
    Labelled((&'a str, &'a str)),
}

/// Previews and one-off work, such as Helm's hooks, are left out.
pub fn installations<'a>(
    workloads: impl Iterator<Item = WorkloadAt<'a>>,
    sources: &Sources<'a>,
) -> Vec<Installation<'a>> {
    let lasting = workloads
        .filter(|seen| !seen.is_preview() && !seen.target.only_declares() && !kind::is_one_off(seen.kind()));
    let mut places: BTreeMap<(TargetIndex, Option<EnvironmentId>), Vec<Member<'_>>> = BTreeMap::new();
    for member in lasting.filter_map(|seen| Member::of(seen, sources)) {
        places
            .entry((member.seen.workload.target, member.seen.placement.environment))
            .or_default()
            .push(member);
    }
    places.into_values().flat_map(grouped).filter_map(Installation::of).collect()
}

/// What an operator makes for a release has its labels, though no source lists it.
fn grouped(members: Vec<Member<'_>>) -> impl Iterator<Item = Vec<Member<'_>>> {
    let mut declared: HashMap<(&str, &str), Option<Group<'_>>> = HashMap::new();
    for (member, group) in members.iter().filter_map(|member| Some((member, member.declared_group()?))) {
        declared.entry(member.release).or_insert(Some(group)).take_if(|first| *first != group);
    }
    let mut groups: BTreeMap<Group<'_>, Vec<Member<'_>>> = BTreeMap::new();
    for member in members {
        let group = member.declared_group().or_else(|| *declared.get(&member.release)?);
        groups.entry(group.unwrap_or(Group::Labelled(member.release))).or_default().push(member);
    }
    groups.into_values()
}

impl<'a> Member<'a> {
    fn of(seen: WorkloadAt<'a>, sources: &Sources<'a>) -> Option<Self> {
        let text = seen
            .label(label::CHART)
            .or_else(|| seen.label(OLD_CHART_LABEL).filter(|_| seen.label(RELEASE_LABELS[1]).is_some()));
        let label = text.map(ChartLabel::parse).filter(|label| is_chart_name(label.name));
        let source = sources.of(&seen);
        let charts = source.map_or(&[][..], |source| &source.source.charts);
        let labelled = || {
            only(charts.iter().filter(|chart| label.as_ref().is_some_and(|label| label.name == chart.name)))
        };
        let declared = only(charts.iter()).or_else(labelled);
        let name = [label::RELEASE_NAME].into_iter().chain(RELEASE_LABELS).find_map(|key| seen.label(key));
        let name = name
            .or(source.filter(|_| declared.is_some()).map(|source| source.name()))
            .or(label.as_ref().map(|label| label.name))?;
        let namespace = seen.label(label::RELEASE_NAMESPACE).or(seen.namespace()).unwrap_or_default();
        Some(Self { seen, release: (namespace, name), label, source, declared })
    }

    fn declared_group(&self) -> Option<Group<'a>> {
        Some(Group::Declared(&self.source?.source.id, &self.declared?.name))
    }

    fn is_made_by_helm(&self) -> bool {
        self.seen.label(label::RELEASE_NAME).is_some()
            || self.seen.label(MANAGED_BY).is_some_and(|tool| tool.eq_ignore_ascii_case("helm"))
    }
}

impl<'a> Installation<'a> {
    /// None when nothing names a chart, or when every workload is ignored.
    fn of(members: Vec<Member<'a>>) -> Option<Self> {
        let lead = members
            .iter()
            .find(|one| one.declared.is_some())
            .or_else(|| members.iter().find(|one| one.label.is_some()))?;
        members.iter().find(|one| one.seen.main.is_some())?;
        let ((namespace, release), declared) = (lead.release, lead.declared);
        let named =
            |chart: &str| lead.seen.estate.charts.repositories.get(&chart.to_lowercase()).map(String::as_str);
        let labels = || members.iter().filter_map(|one| one.label.as_ref());
        let chart = declared.map(|chart| chart.name.as_str()).or_else(|| {
            let mut counts = BTreeMap::new();
            labels().for_each(|label| *counts.entry(label.name).or_default() += 1);
            let has_unlabelled = members.iter().any(|one| one.label.is_none() && one.is_made_by_helm());
            parent(release, &counts, has_unlabelled, |chart| named(chart).is_some())
        });
        // An upgrade that broke off has not happened.
        let labelled = labels()
            .filter(|label| Some(label.name) == chart)
            .filter_map(|label| label.version.clone())
            .min();
        // The source comes first, since a wrapper and the chart in it often share their name.
        let version =
            declared.and_then(|chart| ChartVersion::parse(chart.version.as_ref()?)).or(labelled.clone());
        let own_repository = declared
            .and_then(|chart| chart.repository.as_deref())
            .filter(|own| repository_address(own).is_ok() || chart.and_then(named).is_none());
        let repository = own_repository.or(chart.and_then(named));
        Some(Self {
            release,
            namespace,
            source: lead.source.or_else(|| members.iter().find_map(|one| one.source)),
            chart,
            is_labelled: labelled.is_some() && labelled == version,
            version,
            is_named_by_hand: repository.is_some()
                && repository.and_then(|own| repository_address(own).ok()).as_deref()
                    == chart.and_then(named),
            repository,
            workloads: members.iter().map(|one| one.seen).collect(),
        })
    }

    pub fn environment(&self) -> &'a str {
        self.workloads[0].environment().unwrap_or_default()
    }

    /// `REPOSITORY/NAME`, if the chart can be checked.
    pub fn address(&self) -> Option<String> {
        Some(format!("{}/{}", repository_address(self.repository?).ok()?, self.chart?))
    }

    /// Whether a subchart made it.
    pub fn bundles(&self, seen: &WorkloadAt<'_>) -> bool {
        seen.label(label::CHART).is_some_and(|text| Some(ChartLabel::parse(text).name) != self.chart)
    }

    /// The workloads that only serve the application, such as its Redis. None if there is nothing else.
    pub fn bundled(&self) -> Vec<&WorkloadAt<'a>> {
        let is_a_companion = |seen: &WorkloadAt<'_>| {
            let program = seen.primary_image().map(|image| image_name(image.repository));
            program.is_some_and(|program| is_often_bundled(program, self.chart.unwrap_or(self.release)))
        };
        let bundled: Vec<&WorkloadAt<'a>> =
            self.workloads.iter().filter(|seen| self.bundles(seen) || is_a_companion(seen)).collect();
        if bundled.len() < self.workloads.len() { bundled } else { Vec::new() }
    }

    /// The names of its workloads' main images.
    pub fn programs(&self) -> BTreeSet<&'a str> {
        self.workloads
            .iter()
            .flat_map(WorkloadAt::main_images)
            .map(|image| image_name(image.repository))
            .collect()
    }

    pub fn is_stale(&self, view: &EstateAt<'_>) -> bool {
        self.workloads.iter().any(|seen| view.is_stale(seen))
    }

    pub fn describe_source(&self, view: &EstateAt<'_>) -> ChangeSource {
        let by_hand = ChangeSource {
            tool: SourceTool::Helm,
            name: Some(format!("{}/{}", self.namespace, self.release)),
            repository: None,
            path: None,
            chart: None,
            revision: None,
            sync: None,
            url: None,
        };
        let mut source = self.source.map_or(by_hand, |source| source.describe(view));
        source.chart = self.chart.map(str::to_owned);
        if source.repository.is_none() {
            source.repository = self.repository.map(str::to_owned);
            source.revision = self.version.as_ref().map(|version| version.text.clone());
        }
        source
    }
}
