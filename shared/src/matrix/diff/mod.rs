//! What differs between two matrices, or between two columns of one.

mod markdown;
#[cfg(test)]
mod tests;

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeMap;

use crate::api::{CellVersion, Diff, DiffSide, Difference, DifferenceKind, Line, Matrix, Period};
use crate::time::Timestamp;
use crate::version;
pub use markdown::{change_title, markdown, versions_text};

/// Compares two moments, in one environment or in all. `environment` is spelt as the matrices spell it.
pub fn between_moments(
    from: (Timestamp, &Matrix),
    to: (Timestamp, &Matrix),
    environment: Option<&str>,
) -> Diff {
    let side = |at| DiffSide { at, environment: environment.map(str::to_owned) };
    let mut diff = empty(side(from.0), side(to.0));
    let deleted = from.1.environments.iter().filter(|name| !to.1.environments.contains(name));
    let mut environments: Vec<&String> = to.1.environments.iter().chain(deleted).collect();
    environments.retain(|name| environment.is_none_or(|wanted| wanted == *name));

    let mut services: BTreeMap<(String, &str), [Vec<&Line>; 2]> = BTreeMap::new();
    for (index, matrix) in [from.1, to.1].into_iter().enumerate() {
        for line in &matrix.services {
            services.entry((line.service.to_lowercase(), &line.service)).or_default()[index].push(line);
        }
    }
    for ((_, service), sides) in &services {
        // A line that is not split says nothing of each application's share, so then the whole service counts.
        let by_app = sides.iter().flatten().all(|line| line.split);
        let named: Vec<&Line> =
            sides.iter().flatten().copied().filter(|line| line.component.is_some()).collect();
        let mut by_name: BTreeMap<LineName<'_>, [Vec<&Line>; 2]> = BTreeMap::new();
        for (index, lines) in sides.iter().enumerate() {
            for line in lines {
                let app = line.app.as_deref().filter(|_| by_app);
                by_name.entry(LineName { service, component: program(line, &named), app }).or_default()
                    [index]
                    .push(line);
            }
        }
        for (&wanted, sides) in &by_name {
            for environment in &environments {
                let [before, after] =
                    sides.each_ref().map(|lines| Running::of(lines.iter().copied(), environment));
                record(&mut diff, wanted, Some(environment), before, after);
            }
        }
    }
    diff
}

/// Adds what happened between a comparison's two moments.
pub fn with_period(mut diff: Diff, period: Period) -> Diff {
    let is_late = |target: &String| period.late_targets.iter().any(|late| late.name == *target);
    for one in diff.differences.iter_mut().filter(|one| one.change == DifferenceKind::Added) {
        if one.to.iter().flat_map(|version| &version.targets).all(is_late) {
            one.change = DifferenceKind::FirstSeen;
        }
    }
    Diff { period: Some(period), ..diff }
}

/// Compares two environments of one matrix, which are spelt as it spells them.
pub fn between_environments(at: Timestamp, matrix: &Matrix, from: &str, to: &str) -> Diff {
    let side = |name: &str| DiffSide { at, environment: Some(name.to_owned()) };
    let mut diff = empty(side(from), side(to));
    for line in &matrix.services {
        let app = line.app.as_deref().filter(|_| line.split);
        let name = LineName { service: &line.service, app, component: line.component.as_deref() };
        record(&mut diff, name, None, Running::of([line], from), Running::of([line], to));
    }
    diff
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct LineName<'a> {
    service: &'a str,
    app: Option<&'a str>,
    component: Option<&'a str>,
}

/// A program has no name while it is its service's only one. It then takes the name that it has on the other side.
fn program<'a>(line: &'a Line, named: &[&'a Line]) -> Option<&'a str> {
    let image = |line: &'a Line| line.upstream.as_deref().and_then(|name| name.rsplit('/').next());
    let in_its_app = |other: &&Line| !(line.split && other.split) || other.app == line.app;
    let mut named = named.iter().copied().filter(in_its_app);
    line.component.as_deref().or_else(|| {
        let same = named.clone().find(|other| other.upstream == line.upstream);
        let same = same.or_else(|| named.clone().find(|other| image(other) == image(line)));
        same.map_or_else(|| named.next().and(image(line)), |same| same.component.as_deref())
    })
}

/// What some lines run in one environment. What a Compose file only declares does not run.
#[derive(Default)]
struct Running {
    versions: Vec<CellVersion>,
    stale: bool,
}

impl Running {
    fn of<'a>(lines: impl IntoIterator<Item = &'a Line>, environment: &str) -> Self {
        let mut running = Self::default();
        let cells = lines.into_iter().flat_map(|line| &line.cells);
        for cell in cells.filter(|cell| cell.environment == environment && !cell.from_declared) {
            running.stale |= cell.stale;
            for version in &cell.versions {
                let Some(same) = running.versions.iter_mut().find(|own| own.label() == version.label())
                else {
                    running.versions.push(version.clone());
                    continue;
                };
                (same.running, same.ready) = (same.running + version.running, same.ready + version.ready);
                same.digest.take_if(|digest| Some(&*digest) != version.digest.as_ref());
                same.targets.extend(version.targets.iter().cloned());
                same.targets.sort();
                same.targets.dedup();
            }
        }
        running.versions.sort_by_key(|version| Reverse(version.running));
        running
    }
}

fn empty(from: DiffSide, to: DiffSide) -> Diff {
    Diff {
        from,
        to,
        differences: Vec::new(),
        same: 0,
        same_but_stale: 0,
        unobserved: Vec::new(),
        period: None,
        warnings: Vec::new(),
    }
}

fn record(
    diff: &mut Diff,
    LineName { service, app, component }: LineName<'_>,
    environment: Option<&str>,
    before: Running,
    after: Running,
) {
    let (stale, from, to) = (before.stale || after.stale, before.versions, after.versions);
    // Environments are expected to differ in size.
    match change(&from, &to).filter(|change| *change != DifferenceKind::Scaled || environment.is_some()) {
        Some(change) => diff.differences.push(Difference {
            service: service.to_owned(),
            component: component.map(str::to_owned),
            app: app.map(str::to_owned),
            environment: environment.map(str::to_owned),
            change,
            jump: match change {
                DifferenceKind::Upgraded => version::jump(from[0].label(), to[0].label()),
                DifferenceKind::Downgraded => version::jump(to[0].label(), from[0].label()),
                _ => None,
            },
            from,
            to,
            stale,
        }),
        None if from.is_empty() => {}
        None => {
            diff.same += 1;
            diff.same_but_stale += usize::from(stale);
        }
    }
}

fn change(from: &[CellVersion], to: &[CellVersion]) -> Option<DifferenceKind> {
    let (before, after) = match (from.first(), to.first()) {
        (None, None) => return None,
        (None, Some(_)) => return Some(DifferenceKind::Added),
        (Some(_), None) => return Some(DifferenceKind::Removed),
        (Some(before), Some(after)) => (before, after),
    };
    let kept: Vec<(&CellVersion, &CellVersion)> = from
        .iter()
        .filter_map(|old| Some((old, to.iter().find(|new| new.label() == old.label())?)))
        .collect();
    if kept.len() < from.len().max(to.len()) || before.label() != after.label() {
        let order =
            before.tag.as_ref().zip(after.tag.as_ref()).and_then(|(old, new)| version::compare(old, new));
        return Some(match order {
            Some(Ordering::Less) => DifferenceKind::Upgraded,
            Some(Ordering::Greater) => DifferenceKind::Downgraded,
            Some(Ordering::Equal) | None => DifferenceKind::Changed,
        });
    }
    if kept.iter().any(|(old, new)| old.digest.is_some() && new.digest.is_some() && old.digest != new.digest)
    {
        return Some(DifferenceKind::Retagged);
    }
    kept.iter()
        .any(|(old, new)| old.running != new.running || old.targets != new.targets)
        .then_some(DifferenceKind::Scaled)
}
