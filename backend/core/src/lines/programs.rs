//! Tells the programs of one service apart, such as a database and its pooler.
//!
//! Each repository starts as a program of its own. Two become one on evidence, the strongest first. Short of
//! proof, two that run side by side on one target stay apart.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::protocol::label;
use goliash_shared::stage::without_environment;
use goliash_shared::version;

use super::applications;
use crate::estate::{EnvironmentId, ImageView, TargetIndex, WorkloadAt};
use crate::mapping::ranking::words;
use crate::mapping::{COMPONENT_LABEL, MappedBy, path_of};

const ARCHITECTURES: [&str; 7] = ["-amd64", "-arm64", "-arm", "-aarch64", "-x86_64", "-s390x", "-ppc64le"];
/// Container names that say nothing of what runs in them.
const GENERIC_NAMES: [&str; 9] =
    ["app", "application", "main", "server", "service", "container", "default", "manager", "c"];

pub struct Program<'a> {
    /// Unlike any other's among those found together.
    pub name: String,
    /// The names of the other images that it runs or ran as.
    pub aliases: Vec<String>,
    /// The repository that its name comes from.
    pub repository: &'a str,
    pub workloads: Vec<WorkloadAt<'a>>,
}

/// One image of one workload's main container.
struct Use<'a> {
    workload: usize,
    seen: WorkloadAt<'a>,
    container: &'a str,
    image: ImageView<'a>,
    /// What the tag says of the program, where one repository holds several: `cart` in `3.0.0-cart`.
    variant: String,
}

/// A union-find over uses, which knows where each set runs.
struct Sets {
    parents: Vec<usize>,
    places: Vec<BTreeSet<(TargetIndex, Option<EnvironmentId>)>>,
}

/// The last part of a repository, whatever architecture it is built for.
pub fn image_name(repository: &str) -> &str {
    without_architecture(repository.rsplit('/').next().unwrap_or_default())
}

/// `workloads` are those of one service in one application, and all have a main container.
pub fn split<'a>(service: &str, workloads: &[WorkloadAt<'a>]) -> Vec<Program<'a>> {
    let mut uses: Vec<Use<'a>> = Vec::new();
    for (workload, seen) in workloads.iter().enumerate() {
        let container = seen.main.map(|name| seen.estate.catalog.text(name)).unwrap_or_default();
        uses.extend(seen.main_runs().map(|run| Use {
            workload,
            seen: *seen,
            container,
            image: seen.image(run),
            variant: String::new(),
        }));
    }
    let groups: Vec<Vec<&Use<'a>>> = match uses.first().map(|first| (first.image.repository, first.container))
    {
        None => Vec::new(),
        Some(first) if uses.iter().all(|one| (one.image.repository, one.container) == first) => {
            vec![uses.iter().collect()]
        }
        Some(_) => {
            uses.iter_mut().for_each(|one| one.variant = variant(one));
            let mut sets = joined(service, &uses);
            let mut groups: BTreeMap<usize, Vec<&Use<'a>>> = BTreeMap::new();
            (0..uses.len()).for_each(|index| groups.entry(sets.root(index)).or_default().push(&uses[index]));
            groups.into_values().collect()
        }
    };
    let mut programs: Vec<Program<'a>> = groups.iter().map(|group| program(group)).collect();
    separate_namesakes(&mut programs);
    programs
}

fn joined(service: &str, uses: &[Use<'_>]) -> Sets {
    let place = |one: &Use<'_>| BTreeSet::from([(one.seen.workload.target, one.seen.placement.environment)]);
    let mut sets = Sets { parents: (0..uses.len()).collect(), places: uses.iter().map(place).collect() };
    sets.join(uses, |one| Some(one.workload));
    sets.join(uses, |one| Some((path(one), one.image.tag?)));
    sets.join(uses, |one| Some((path(one), &one.variant)));
    join_copies_and_successors(&mut sets, uses);

    sets.join_if_apart(uses, |one| Some((stem(one), one.container)));
    sets.join_if_apart(uses, |one| Some((image_name(one.image.repository), &one.variant)));
    sets.join_if_apart(uses, |one| Some(stem(one)));
    sets.join_if_apart(uses, |one| component(one).filter(|name| !name.eq_ignore_ascii_case(service)));
    sets.join_if_apart(uses, |one| {
        Some(one.container)
            .filter(|name| !GENERIC_NAMES.contains(name) && !name.eq_ignore_ascii_case(service))
    });

    // With one program in each environment, the mapping to one service is the evidence.
    let mut sole: BTreeMap<_, usize> = BTreeMap::new();
    let is_one_each = uses.iter().enumerate().all(|(index, one)| {
        let root = sets.root(index);
        *sole.entry((one.seen.placement.environment, one.seen.target.only_declares())).or_insert(root) == root
    });
    let has_one_component = uses.iter().filter_map(component).collect::<BTreeSet<&str>>().len() < 2;
    if is_one_each && has_one_component && is_one_by_intent(uses) && !run_in_one_pod(uses.iter()) {
        sets.join(uses, |_| Some(()));
    }
    sets
}

/// Unrelated charts share names such as `webhook`, so a chart's label counts only within one application.
fn is_one_by_intent(uses: &[Use<'_>]) -> bool {
    let is_named_by_chart = |one: &Use<'_>| {
        matches!(one.seen.placement.service, Some((_, MappedBy::Label)))
            && one.seen.label(label::SERVICE).is_none()
    };
    let apps: BTreeSet<&str> = (uses.iter().filter(|one| is_named_by_chart(one)))
        .filter_map(|one| Some(applications::of_workload(&one.seen)?.name))
        .collect();
    apps.len() < 2
}

/// Whether one's image runs beside another's main container, which makes them two programs.
fn run_in_one_pod<'a: 'u, 'u>(mut uses: impl Iterator<Item = &'u Use<'a>> + Clone) -> bool {
    let mains: BTreeSet<&str> = uses.clone().map(|one| one.image.repository).collect();
    uses.any(|one| {
        let others = one.seen.revision.runs.iter().filter(|run| Some(run.container) != one.seen.main);
        others
            .map(|run| one.seen.image(run).repository)
            .any(|other| other != one.image.repository && mains.contains(other))
    })
}

/// A mirror's path ends with the original's. And in a rollout to another repository, one workload goes first.
fn join_copies_and_successors(sets: &mut Sets, uses: &[Use<'_>]) {
    let by_path: BTreeMap<(&str, &str), usize> =
        uses.iter().zip(0..).map(|(one, index)| ((path(one), &*one.variant), index)).collect();
    let major = |one: &Use<'_>| version::major(one.image.tag?);
    for (index, one) in uses.iter().enumerate() {
        let tails = path(one)
            .match_indices('/')
            .map(|(slash, _)| &path(one)[slash + 1..])
            .filter(|tail| tail.contains('/'));
        let originals = tails.filter_map(|tail| by_path.get(&(tail, &*one.variant)));
        let earlier = earlier_repositories(one)
            .filter_map(|name| by_path.get(&(without_architecture(path_of(name)), &*one.variant)));
        let predecessors = earlier.filter(|other| {
            let other = &uses[**other];
            image_name(other.image.repository) == image_name(one.image.repository)
                || major(other) == major(one)
        });
        originals.chain(predecessors).for_each(|other| sets.unite(index, *other));
    }
}

impl Sets {
    fn root(&mut self, mut index: usize) -> usize {
        while self.parents[index] != index {
            self.parents[index] = self.parents[self.parents[index]];
            index = self.parents[index];
        }
        index
    }

    fn unite(&mut self, one: usize, other: usize) {
        let (one, other) = (self.root(one), self.root(other));
        if one != other {
            let (kept, absorbed) = (one.min(other), one.max(other));
            self.parents[absorbed] = kept;
            let places = std::mem::take(&mut self.places[absorbed]);
            self.places[kept].extend(places);
        }
    }

    /// Unites the uses that have the same key.
    fn join<'a, 'u, K: Ord>(&mut self, uses: &'u [Use<'a>], key: impl Fn(&'u Use<'a>) -> Option<K>) {
        for alike in buckets(uses, key) {
            alike.iter().for_each(|index| self.unite(alike[0], *index));
        }
    }

    /// The same, unless two of their sets run in one place, which shows that the key does not tell programs apart.
    fn join_if_apart<'a, 'u, K: Ord>(&mut self, uses: &'u [Use<'a>], key: impl Fn(&'u Use<'a>) -> Option<K>) {
        for alike in buckets(uses, key) {
            let roots: BTreeSet<usize> = alike.iter().map(|index| self.root(*index)).collect();
            let mut taken = BTreeSet::new();
            if roots.len() > 1
                && !run_in_one_pod(alike.iter().map(|index| &uses[*index]))
                && roots.iter().flat_map(|root| &self.places[*root]).all(|place| taken.insert(*place))
            {
                roots.iter().for_each(|root| self.unite(alike[0], *root));
            }
        }
    }
}

fn buckets<'a, 'u, K: Ord>(uses: &'u [Use<'a>], key: impl Fn(&'u Use<'a>) -> Option<K>) -> Vec<Vec<usize>> {
    let mut by_key: BTreeMap<K, Vec<usize>> = BTreeMap::new();
    for (index, one) in uses.iter().enumerate() {
        key(one).into_iter().for_each(|key| by_key.entry(key).or_default().push(index));
    }
    by_key.into_values().collect()
}

fn without_architecture(name: &str) -> &str {
    ARCHITECTURES.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name)
}

/// An image that cannot be read is known only by its container.
fn path<'a>(one: &Use<'a>) -> &'a str {
    if one.image.is_readable() { without_architecture(path_of(one.image.repository)) } else { one.container }
}

/// The workload's name, which is the same in every environment.
fn stem(one: &Use<'_>) -> String {
    let name = one.seen.name();
    one.seen
        .environment()
        .and_then(|environment| without_environment(name, environment))
        .unwrap_or_else(|| name.to_owned())
}

fn component<'a>(one: &Use<'a>) -> Option<&'a str> {
    one.seen.label(COMPONENT_LABEL)
}

fn variant(one: &Use<'_>) -> String {
    let Some(tag) = one.image.tag else { return String::new() };
    let (container, image) = (words(one.container), words(image_name(one.image.repository)));
    let mut own = words(tag);
    own.retain(|word| {
        word.len() > 1
            && word.chars().all(char::is_alphabetic)
            && container.contains(word)
            && !image.contains(word)
    });
    if own.is_empty() || version::is_floating(tag) && version::numbers(tag).is_none() {
        String::new()
    } else {
        own.join("-")
    }
}

/// Those that the main container has had, this one included.
fn earlier_repositories<'a>(one: &Use<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let seen = one.seen;
    let own = seen.workload.repositories.iter().filter(move |(container, _)| Some(*container) == seen.main);
    own.map(move |(_, repository)| seen.estate.catalog.text(*repository))
}

/// It is named after its image in the last environment, which changes last.
fn program<'a>(uses: &[&Use<'a>]) -> Program<'a> {
    let rank = |one: &&&Use<'a>| {
        (one.image.is_readable(), one.seen.environment_rank(), std::cmp::Reverse(one.image.repository))
    };
    let named = uses.iter().max_by_key(rank).unwrap_or(&uses[0]);
    let name = match named.variant.as_str() {
        "" if named.image.is_readable() => image_name(named.image.repository),
        "" => named.container,
        variant => variant,
    };
    let images = uses
        .iter()
        .filter(|one| one.variant.is_empty())
        .flat_map(|one| earlier_repositories(one))
        .map(image_name);
    let aliases: BTreeSet<&str> = images.filter(|alias| *alias != name).collect();
    Program {
        name: name.to_owned(),
        aliases: aliases.into_iter().map(str::to_owned).collect(),
        repository: named.image.repository,
        workloads: uses
            .chunk_by(|one, next| one.workload == next.workload)
            .map(|same| same[0].seen)
            .collect(),
    }
}

/// Two that end alike take the nearest part of their paths that differs: `serving/controller`.
fn separate_namesakes(programs: &mut [Program<'_>]) {
    if programs.len() < 2 {
        return;
    }
    let mut namesakes: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    programs.iter().for_each(|one| namesakes.entry(one.name.clone()).or_default().push(one.repository));
    let mut taken = BTreeSet::new();
    for program in programs {
        let others = || namesakes[&program.name].iter().filter(|other| **other != program.repository);
        let is_its_own = |part: &&str| others().all(|other| !other.split('/').any(|theirs| theirs == *part));
        let own_part =
            program.repository.rsplit('/').find(is_its_own).filter(|_| namesakes[&program.name].len() > 1);
        let name = own_part.map_or(program.name.clone(), |part| format!("{part}/{}", program.name));
        let mut numbered = [name.clone()].into_iter().chain((2..).map(|number| format!("{name}-{number}")));
        program.aliases.retain(|alias| !namesakes.contains_key(alias));
        program.name = numbered.find(|name| taken.insert(name.clone())).unwrap_or(name);
    }
}
