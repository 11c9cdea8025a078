//! Finds the images that a question about commits is about.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use goliash_shared::api::{CommitsQuery, VersionWarning};
use goliash_shared::image::{is_tag, short_digest};
use goliash_shared::time::Timestamp;

use super::{Build, Project};
use crate::decide::names;
use crate::drift::{self, CellInput, UpstreamComparison};
use crate::estate::{Estate, ImageView, PRESENT, ServiceId, Version, same_name};
use crate::lines::{self, LineFinder, LineMembers};
use crate::refusal::Refusal;
use crate::state::EstateAt;
use crate::views::warnings;

/// The two sides of `GET commits`.
pub struct Pair {
    pub project: Project,
    pub builds: [Build; 2],
    pub environments: [Option<String>; 2],
    pub notes: Vec<String>,
    pub warnings: Vec<VersionWarning>,
}

/// A version that runs now.
pub struct Running {
    pub environment: String,
    pub build: Build,
    pub stale: bool,
}

pub fn pair(view: &EstateAt<'_>, query: &CommitsQuery) -> Result<Pair, Refusal> {
    let id = service(view.estate, &query.service)?;
    let all = lines::of_service(view.estate, id, PRESENT);
    let program = query.component.as_deref().map(|typed| names::component(&all, typed)).transpose()?;
    let is_meant = |line: &&LineMembers<'_>| {
        program.is_none_or(|chosen| chosen.name.program() == line.name.program())
            && query
                .app
                .as_ref()
                .is_none_or(|app| line.name.app.as_ref().is_some_and(|own| same_name(own, app)))
    };
    let lines: Vec<&LineMembers<'_>> = all.iter().filter(is_meant).collect();
    if lines.is_empty() {
        let field = if all.is_empty() { "service" } else { "app" };
        return Err(Refusal::invalid(
            field,
            format!(
                "{} does not run now{}",
                query.service.trim(),
                if all.is_empty() { "" } else { " in that application" }
            ),
        ));
    }
    let mut pair = match (&query.from, &query.to, &query.from_env, &query.to_env) {
        (Some(from), Some(to), None, None) => of_versions(view, id, &lines, [from.trim(), to.trim()])?,
        (None, None, Some(from), Some(to)) => of_environments(view, id, &lines, [from, to])?,
        _ => return Err(Refusal::invalid("from", "give `from` and `to`, or else `from_env` and `to_env`")),
    };
    pair.warnings = warnings::of_services(view, [id]);
    pair.warnings.retain(|warning| {
        (&warning.component, &warning.app) == (&pair.project.component, &pair.project.app)
            && pair.builds.iter().any(|build| build.version == warning.version)
    });
    Ok(pair)
}

/// Every line that runs, or those of one service.
pub fn running(view: &EstateAt<'_>, only: Option<&str>) -> Result<Vec<(Project, Vec<Running>)>, Refusal> {
    let only = only.map(|name| service(view.estate, name)).transpose()?;
    let mut found = Vec::new();
    for id in view.estate.service_ids_by_name().filter(|id| only.is_none_or(|only| only == *id)) {
        for line in lines::of_service(view.estate, id, PRESENT) {
            let (comparison, mut running) = (UpstreamComparison::new(&line, view.now), Vec::new());
            for cell in drift::cells(&line, |seen| view.is_stale(seen)) {
                let environment = view.estate.config.environment_name(cell.environment);
                let builds = builds_in(view, &comparison, &cell).into_iter();
                running.extend(builds.map(|build| Running {
                    environment: environment.to_owned(),
                    build,
                    stale: cell.stale,
                }));
            }
            let mut builds: Vec<Build> = running.iter().map(|one| one.build.clone()).collect();
            // Only their labels matter, which can show that a revision is inherited.
            if builds.iter().any(|build| view.estate.upstreams.origins.contains_key(&build.repository)) {
                builds.extend(past_builds(view.estate, id, &line, &comparison));
            }
            found.extend((!running.is_empty()).then(|| (Project::new(&line, &comparison, builds), running)));
        }
    }
    Ok(found)
}

fn service(estate: &Estate, name: &str) -> Result<ServiceId, Refusal> {
    names::service(estate, name).map_err(|refusal| refusal.in_field("service"))
}

fn of_versions(
    view: &EstateAt<'_>,
    id: ServiceId,
    lines: &[&LineMembers<'_>],
    typed: [&str; 2],
) -> Result<Pair, Refusal> {
    let with_past = lines.iter().map(|line| {
        let comparison = UpstreamComparison::new(line, view.now);
        (*line, past_builds(view.estate, id, line, &comparison), comparison)
    });
    let known = |past: &[Build]| typed.iter().filter(|typed| find(past, typed).is_some()).count();
    let (line, past, comparison) =
        with_past.min_by_key(|(line, past, _)| Reverse((known(past), line.leads))).expect("a line was found");
    let build = |field: &str, typed: &str| {
        // A release that has not run yet, or that ran before it was observed.
        let unseen = || {
            let image = line.images().find(|image| image.is_readable() && is_tag(typed))?;
            Some(Build::of(&comparison, ImageView { tag: Some(typed), digest: None, ..image }))
        };
        let refusal = || {
            Refusal::invalid(
                field,
                format!("{typed:?} is no tag, and no digest that {} has run", line.service.name),
            )
        };
        find(&past, typed).cloned().or_else(unseen).ok_or_else(refusal)
    };
    Ok(Pair {
        builds: [build("from", typed[0])?, build("to", typed[1])?],
        project: Project::new(line, &comparison, past),
        environments: [None, None],
        notes: Vec::new(),
        warnings: Vec::new(),
    })
}

fn of_environments(
    view: &EstateAt<'_>,
    id: ServiceId,
    lines: &[&LineMembers<'_>],
    typed: [&str; 2],
) -> Result<Pair, Refusal> {
    let environment = |field: &str, typed: &str| {
        names::environment(view.estate, typed).map_err(|refusal| refusal.in_field(field))
    };
    let ids = [environment("from_env", typed[0])?, environment("to_env", typed[1])?];
    let places = ids.map(|id| view.estate.config.environment_name(id));
    let mut found = Vec::new();
    for line in lines {
        let (comparison, cells) =
            (UpstreamComparison::new(line, view.now), drift::cells(line, |seen| view.is_stale(seen)));
        let side = |id| {
            let cell = cells.iter().find(|cell| cell.environment == id)?;
            Some((builds_in(view, &comparison, cell), cell.stale)).filter(|(builds, _)| !builds.is_empty())
        };
        if let [Some(from), Some(to)] = ids.map(side) {
            found.push((*line, comparison, [from, to]));
        }
    }
    if found.iter().any(|(line, ..)| line.leads) {
        found.retain(|(line, ..)| line.leads);
    }
    let service = &view.estate.service(id).name;
    let (line, comparison, sides) = match &found[..] {
        [one] => one,
        [] => {
            return Err(Refusal::invalid(
                "from_env",
                format!("{service} does not run in both {} and {}", places[0], places[1]),
            ));
        }
        [(first, ..), (second, ..), ..] => {
            let (field, what) = if first.name.app == second.name.app {
                ("component", "program")
            } else {
                ("app", "application")
            };
            return Err(Refusal::invalid(
                field,
                format!("{service} has a line for more than one {what}; name one"),
            ));
        }
    };
    let mut notes = Vec::new();
    for (place, (builds, stale)) in places.iter().zip(sides) {
        let others: BTreeSet<&str> = builds
            .iter()
            .map(|build| build.version.as_str())
            .filter(|own| *own != builds[0].version)
            .collect();
        notes.extend(
            (!others.is_empty()).then(|| format!("{place} also runs {}.", Vec::from_iter(others).join(", "))),
        );
        notes.extend(
            stale.then(|| format!("The data of {place} is stale, so another version may run there.")),
        );
    }
    Ok(Pair {
        project: Project::new(line, comparison, past_builds(view.estate, id, line, comparison)),
        builds: sides.each_ref().map(|(builds, _)| builds[0].clone()),
        environments: places.map(|place| Some(place.to_owned())),
        notes,
        warnings: Vec::new(),
    })
}

/// The images that have started in a cell, the primary version's first.
fn builds_in<'a>(
    view: &EstateAt<'_>,
    comparison: &UpstreamComparison<'a>,
    cell: &CellInput<'a>,
) -> Vec<Build> {
    let mut builds: Vec<Build> = Vec::new();
    for count in &cell.running {
        let mut items = count.items.clone();
        items.retain(|(seen, run)| run.running > 0 || view.revision(seen).trouble(run).is_none());
        items.sort_by_key(|(seen, run)| (seen.image(run).digest.is_none(), Reverse(run.running)));
        for build in items.iter().map(|(seen, run)| Build::of(comparison, seen.image(run))) {
            // A tag that moves can be several builds at once.
            let is_known = |known: &Build| {
                known.version == build.version
                    && (build.digest.is_none()
                        || known.is_same_image(&build, view.estate)
                        || (build.fixed_tag.is_some() && known.fixed_tag == build.fixed_tag))
            };
            if !builds.iter().any(is_known) {
                builds.push(build);
            }
        }
    }
    builds
}

/// Every image that a line has run, the one that ran last first.
fn past_builds<'a>(
    estate: &'a Estate,
    id: ServiceId,
    line: &LineMembers<'a>,
    comparison: &UpstreamComparison<'a>,
) -> Vec<Build> {
    let (mut finder, mut images) = (LineFinder::new(estate), Vec::<(Timestamp, _)>::new());
    let is_alone = !line.name.split && !line.name.has_siblings;
    for workload in &estate.service(id).members {
        let moments =
            estate.workload(*workload).revisions.iter().map(|revision| revision.at).chain([PRESENT]);
        for (at, seen) in moments.filter_map(|at| Some((at, estate.workload_at(*workload, at)?))) {
            if seen.service == Some(id)
                && (is_alone || finder.line(&seen, at).is_some_and(|own| *own == line.name))
            {
                images.extend(seen.main_runs().map(|run| (at, run.image)));
            }
        }
    }
    images.sort_by_key(|(at, _)| Reverse(*at));
    let mut listed = HashSet::new();
    images.retain(|(_, image)| listed.insert(*image));
    images.into_iter().map(|(_, image)| Build::of(comparison, estate.catalog.image(image))).collect()
}

/// The build that `tag`, `digest` or `tag@digest` means. One whose digest is known comes first.
fn find<'a>(builds: &'a [Build], typed: &str) -> Option<&'a Build> {
    let (tag, digest) =
        typed.split_once('@').unwrap_or(if typed.contains(':') { ("", typed) } else { (typed, "") });
    let has_tag = |build: &Build| {
        let mut own = [&build.version].into_iter().chain(&build.fixed_tag);
        tag.is_empty() || own.any(|own| Version::Tag(own).is_same_release(Version::Tag(tag)))
    };
    let has_digest = |build: &Build| {
        let own = build.digest.as_ref().map(ToString::to_string).unwrap_or_default();
        digest.is_empty() || own == digest || short_digest(&own) == digest
    };
    let found = builds
        .iter()
        .filter(|build| !(tag.is_empty() && digest.is_empty()) && has_tag(build) && has_digest(build));
    found.min_by_key(|build| (build.version != tag, build.digest.is_none()))
}
