//! The application that a workload belongs to, under the name that it is shown by.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::api::{AppOrigin, AppSource};
use goliash_shared::application::drop_generated_suffix;
use goliash_shared::stage::{Stage, without_environment, without_word};

use crate::estate::{App, EnvironmentId, Estate, Name, ShortenedNames, WorkloadAt};
use crate::mapping::RELEASE_LABELS;

/// Values of `part-of` that charts use to select pods, and that name no application.
const SELECTORS: [&str; 2] = ["memberlist", "gossip-ring"];

#[derive(Debug, Clone, Copy)]
pub struct Application<'a> {
    pub name: &'a str,
    /// The name as the workload has it.
    pub given_name: &'a str,
    origin: AppOrigin,
    label: Option<&'a str>,
    generated: bool,
}

/// The values of `part-of` that would split a Helm release of one service.
#[derive(Debug, Default)]
pub struct MisleadingLabels(BTreeSet<Name>);

impl Application<'_> {
    pub fn source(&self) -> AppSource {
        AppSource { origin: self.origin, label: self.label.map(str::to_owned), generated: self.generated }
    }

    /// Lower for the source that says more.
    pub fn rank(&self) -> (AppOrigin, bool) {
        (self.origin, !self.generated)
    }
}

impl MisleadingLabels {
    /// `workloads` are one service's.
    pub fn among(workloads: &[WorkloadAt<'_>]) -> Self {
        if workloads.iter().all(|seen| seen.placement.fallback_app.is_none()) {
            return Self::default();
        }
        let mut releases: BTreeMap<_, BTreeSet<Name>> = BTreeMap::new();
        for seen in workloads {
            let is_release = |app: &App| {
                app.label.is_some_and(|key| RELEASE_LABELS.contains(&seen.estate.catalog.text(key)))
            };
            let release = seen.placement.fallback_app.or(seen.placement.app).filter(is_release);
            if let Some((release, app)) = release.zip(seen.placement.app) {
                releases
                    .entry((seen.workload.target, seen.profile.namespace, release.name))
                    .or_default()
                    .insert(app.name);
            }
        }
        Self(releases.into_values().filter(|names| names.len() > 1).flatten().collect())
    }

    pub fn application<'a>(&self, seen: &WorkloadAt<'a>) -> Option<Application<'a>> {
        let (estate, given) = (seen.estate, seen.placement.app?);
        let misleads =
            || self.0.contains(&given.name) || SELECTORS.contains(&estate.catalog.text(given.name));
        let app = seen.placement.fallback_app.filter(|_| misleads()).unwrap_or(given);
        let given_name = estate.catalog.text(app.name);
        let shortened = estate.shortened_app_names.get_or_init(|| shortened_names(estate));
        let shortened = seen.placement.environment.and_then(|environment| shortened.get(&(app, environment)));
        Some(Application {
            name: shortened.map_or(given_name, |(name, _)| name),
            given_name,
            origin: app.origin,
            label: app.label.map(|key| estate.catalog.text(key)),
            generated: shortened.is_some_and(|(_, generated)| *generated),
        })
    }
}

/// For a workload that is judged alone, such as one with no service.
pub fn of_workload<'a>(seen: &WorkloadAt<'a>) -> Option<Application<'a>> {
    MisleadingLabels::default().application(seen)
}

/// A name loses a generated suffix, and its environment's name when another differs from it only by that.
fn shortened_names(estate: &Estate) -> ShortenedNames {
    struct Use<'a> {
        key: (App, EnvironmentId),
        name: &'a str,
        generated: bool,
        /// Its word names the very environment that it is in, and not only some stage.
        is_sure: bool,
    }
    let mut by_stem: BTreeMap<String, Vec<Use<'_>>> = BTreeMap::new();
    for &(app, environment) in estate.app_names.iter() {
        let given = estate.catalog.text(app.name);
        let ungenerated = (app.origin != AppOrigin::Label).then(|| drop_generated_suffix(given)).flatten();
        let (name, own) = (ungenerated.unwrap_or(given), &estate.config.environments[&environment]);
        let mut own_names = [&own.name].into_iter().chain(own.former_names.iter().map(|(_, name)| name));
        let sure = own_names.find_map(|environment| without_environment(name, environment));
        let is_sure = sure.is_some();
        let stem =
            sure.or_else(|| without_word(name, Stage::in_name(name)?.1)).unwrap_or_else(|| name.to_owned());
        by_stem.entry(stem).or_default().push(Use {
            key: (app, environment),
            name,
            generated: ungenerated.is_some(),
            is_sure,
        });
    }
    let mut shortened = BTreeMap::new();
    for (stem, uses) in &by_stem {
        for one in uses {
            let mut siblings = uses.iter().filter(|other| other.name != one.name).peekable();
            // Two copies in one environment, such as `pay-staging` beside `pay-prod`, must not be compared as one.
            let is_shared =
                siblings.peek().is_some() && (one.is_sure || siblings.all(|other| other.key.1 != one.key.1));
            if is_shared || one.generated {
                shortened
                    .insert(one.key, (if is_shared { stem } else { one.name }.to_owned(), one.generated));
            }
        }
    }
    shortened
}
