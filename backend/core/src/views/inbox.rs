//! The workloads that no label or rule maps, grouped by image.

use std::collections::BTreeMap;

use goliash_shared::api::{InboxGroup, WorkloadSummary};

use crate::estate::{ImageView, Version, WorkloadAt};
use crate::mapping::is_lambda_runtime;
use crate::state::EstateAt;

pub fn groups(view: &EstateAt<'_>) -> Vec<InboxGroup> {
    let mut groups: BTreeMap<String, InboxGroup> = BTreeMap::new();
    for seen in view.workloads().filter(WorkloadAt::waits_in_inbox) {
        let Some((run, _)) = seen.primary() else { continue };
        let image = seen.image(run);
        let function = is_lambda_runtime(seen.kind(), image.repository).then(|| seen.name().to_owned());
        // No repository holds a space, so a function's id cannot be an image's.
        let id =
            function.as_ref().map_or_else(|| image.repository.to_owned(), |name| format!("function {name}"));
        let group = groups.entry(id.clone()).or_insert_with(|| InboxGroup {
            id,
            image: image.repository.to_owned(),
            suggestion: function.clone().unwrap_or_else(|| suggestion(image, &seen)),
            function,
            workloads: Vec::new(),
        });
        group.workloads.push(summary(&seen));
    }
    let mut groups: Vec<InboxGroup> = groups.into_values().collect();
    groups.iter_mut().for_each(|group| group.workloads.sort_by(|one, other| one.name.cmp(&other.name)));
    separate_namesakes(&mut groups);
    groups.sort_by(|one, other| one.suggestion.cmp(&other.suggestion));
    groups
}

pub(super) fn summary(seen: &WorkloadAt<'_>) -> WorkloadSummary {
    // An ignored workload has no main container, and is shown by its first.
    let shown = seen.primary().or_else(|| seen.revision.runs.first().map(|run| (run, run.running)));
    let image = shown.map(|(run, _)| seen.image(run));
    WorkloadSummary {
        name: seen.name().to_owned(),
        kind: seen.kind().to_owned(),
        namespace: seen.namespace().map(str::to_owned),
        environment: seen.environment().to_owned(),
        target: seen.target.name.clone(),
        app: seen.app().map(str::to_owned),
        image: image.map(|image| image.repository.to_owned()).unwrap_or_default(),
        version: image
            .map(|image| image.version())
            .filter(|version| *version != Version::Unknown)
            .map(|one| one.to_string()),
        running: shown.map_or(0, |(_, running)| running),
    }
}

fn suggestion(image: ImageView<'_>, seen: &WorkloadAt<'_>) -> String {
    let name = if image.is_readable() { image.repository.rsplit('/').next() } else { None };
    name.or(Some(seen.name()).filter(|name| !name.is_empty())).unwrap_or("unnamed").to_owned()
}

/// `shop/api` and `billing/api` would both be `api`, and accepting every suggestion would then compare their
/// versions. One path on two registries is one image, and stays together.
fn separate_namesakes(groups: &mut [InboxGroup]) {
    let parent = |group: &InboxGroup| -> Option<String> {
        let parts: Vec<&str> = group.image.split('/').skip(1).collect();
        let parent = parts.len().checked_sub(2).map(|index| parts[index]);
        parent.filter(|parent| *parent != "library" && group.function.is_none()).map(str::to_owned)
    };
    let mut parents: BTreeMap<String, Vec<Option<String>>> = BTreeMap::new();
    for group in groups.iter() {
        parents.entry(group.suggestion.clone()).or_default().push(parent(group));
    }
    for group in groups {
        let own = parent(group);
        if let Some(name) =
            own.as_ref().filter(|_| parents[&group.suggestion].iter().any(|other| *other != own))
        {
            group.suggestion = format!("{name}-{}", group.suggestion);
        }
    }
}
