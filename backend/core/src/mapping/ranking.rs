//! Ranks a workload's containers by the evidence that each is the main one.
//!
//! This runs when a snapshot arrives, and the log keeps the result.

use std::cmp::Reverse;
use std::sync::LazyLock;

use goliash_shared::protocol::role;
use goliash_shared::version;
use regex::Regex;

use super::containers::is_sidecar;
use super::subject::{ContainerRef, Subject};
use crate::log::event::RankedContainer;

const VERSION_LABELS: [&str; 2] = ["app.kubernetes.io/version", "version"];
/// The labels that say what a workload is.
const NAME_LABELS: [&str; 6] = [
    "goliash.service",
    "app.kubernetes.io/name",
    "app.kubernetes.io/component",
    "app",
    "k8s-app",
    "component",
];
/// What people call the container that matters.
const MAIN_NAMES: [&str; 4] = ["main", "app", "application", "user-container"];

/// One expression, since every container of every snapshot is looked up.
static HELPERS: LazyLock<Regex> = LazyLock::new(|| {
    let lines = include_str!("helpers.txt").lines().filter(|line| !line.starts_with('#'));
    let patterns: Vec<String> =
        lines.flat_map(str::split_whitespace).map(|name| regex::escape(name).replace(r"\*", ".*")).collect();
    Regex::new(&format!("^(?:{})$", patterns.join("|"))).expect("escaped names are valid patterns")
});

/// One container with one of its images.
pub struct Candidate<'a> {
    pub container: ContainerRef<'a>,
    pub tag: Option<&'a str>,
    pub role: Option<&'a str>,
}

/// Compared field by field, and more is likelier to be the main container.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Evidence {
    is_called_main: bool,
    is_no_helper: bool,
    /// Its name or its image's is that of the workload or of one of its labels.
    is_namesake: bool,
    has_labelled_version: bool,
    /// In how many ways it resembles those names.
    likeness: usize,
}

/// `candidates` are in the order they were sent, and `subject.ranking` is the one recorded before, if any.
pub fn rank(subject: &Subject<'_>, candidates: &[Candidate<'_>]) -> Vec<RankedContainer> {
    if candidates.iter().all(|one| one.container.name == candidates[0].container.name) {
        return Vec::new();
    }
    let labelled = NAME_LABELS.iter().filter_map(|key| subject.label(key));
    let names: Vec<Vec<String>> = [subject.name].into_iter().chain(labelled).map(words).collect();
    let labelled_version = subject.first_label(&VERSION_LABELS);
    let mut ranked: Vec<(Evidence, &str)> =
        candidates.iter().map(|one| (evidence(one, &names, labelled_version), one.container.name)).collect();

    // An alphabetical list says nothing of the spec's order, and a version label runs ahead of a rollout.
    // Neither is a reason to change a choice.
    let keeps_choice = candidates.is_sorted_by_key(|one| one.container.name)
        || (labelled_version.is_some() && !ranked.iter().any(|(evidence, _)| evidence.has_labelled_version));
    let earlier = |name: &str| subject.ranking.iter().position(|(own, _)| *own == name).unwrap_or(usize::MAX);
    if keeps_choice {
        let chosen = subject.ranking.first().map(|(name, _)| *name);
        let is_unmatched = !ranked.iter().any(|(evidence, _)| evidence.has_labelled_version);
        for (evidence, name) in &mut ranked {
            evidence.has_labelled_version |=
                labelled_version.is_some() && is_unmatched && Some(*name) == chosen;
        }
        ranked.sort_by_key(|(_, name)| earlier(name));
    }
    ranked.sort_by(|(one, _), (other, _)| Reverse(one).cmp(&Reverse(other)));

    let mut ranking: Vec<RankedContainer> = Vec::new();
    for (evidence, name) in ranked {
        if ranking.iter().all(|known| known.name != name) {
            let is_helper = !(evidence.is_no_helper || evidence.is_called_main);
            ranking.push(RankedContainer { name: name.to_owned(), is_helper });
        }
    }
    // Behind a real program, the order of helpers decides nothing, and must not make a repeat look new.
    if let Some(first_helper @ 1..) = ranking.iter().position(|one| one.is_helper) {
        ranking[first_helper..].sort();
    }
    ranking
}

fn evidence(candidate: &Candidate<'_>, names: &[Vec<String>], labelled_version: Option<&str>) -> Evidence {
    let ContainerRef { name, repository } = candidate.container;
    let has_role = |wanted: &str| candidate.role.is_some_and(|own| own.trim().eq_ignore_ascii_case(wanted));
    let mut path = repository.rsplit('/');
    let (image, publisher) = (path.next().unwrap_or_default(), path.next().unwrap_or_default());
    let [own, image_words, publisher_words] = [name, image, publisher].map(words);
    let has_labelled_version = candidate.tag.zip(labelled_version).is_some_and(|(tag, labelled)| {
        (tag == labelled && !version::is_floating(tag)) || version::same_release(tag, labelled)
    });

    let in_a_name = |part: &[String]| {
        !part.is_empty() && names.iter().any(|name| name.windows(part.len()).any(|window| window == part))
    };
    let is_namesake = names.contains(&own) || names.contains(&image_words);
    // An exporter that the workload is named after is its program.
    let is_named_after =
        is_namesake || names[0].ends_with(&image_words) || (own.len() > 1 && names[0].ends_with(&own));
    let is_listed = [&own, &image_words].iter().any(|words| HELPERS.is_match(&words.join("-")));
    let is_helper = has_role(role::SIDECAR)
        || has_role(role::INIT)
        || ((is_listed || is_sidecar(&candidate.container)) && !is_named_after);
    let shares_a_word = |part: &[String]| part.iter().any(|word| in_a_name(std::slice::from_ref(word)));
    let signs = [
        in_a_name(&own),
        in_a_name(&image_words),
        names[0].ends_with(&own),
        shares_a_word(&own),
        shares_a_word(&image_words),
        shares_a_word(&publisher_words),
        MAIN_NAMES.iter().any(|main| main.eq_ignore_ascii_case(name)),
    ];
    Evidence {
        is_called_main: has_role(role::MAIN),
        is_no_helper: !is_helper,
        is_namesake,
        has_labelled_version,
        likeness: signs.into_iter().filter(|sign| *sign).count(),
    }
}

/// In lower case.
pub fn words(name: &str) -> Vec<String> {
    name.split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

#[cfg(test)]
mod tests {
    use goliash_shared::settings::Platform;

    use super::*;

    /// A workload is `name key=value…`, and a container is `name=repository:tag[!role]`.
    fn main_of(workload: &str, containers: &str, earlier: &[&str]) -> String {
        let candidate = |text| {
            let (text, role) =
                str::split_once(text, '!').map_or((text, None), |(text, role)| (text, Some(role)));
            let (name, image) = text.split_once('=').unwrap();
            let (repository, tag) = image.split_once(':').unwrap();
            Candidate { container: ContainerRef { name, repository }, tag: Some(tag), role }
        };
        let subject = Subject {
            platform: Platform::Kubernetes,
            kind: "deployment",
            name: workload.split(' ').next().unwrap(),
            namespace: None,
            labels: workload.split(' ').filter_map(|pair| pair.split_once('=')).collect(),
            namespace_labels: Vec::new(),
            containers: Vec::new(),
            ranking: earlier.iter().map(|name| (*name, false)).collect(),
        };
        rank(&subject, &containers.split(' ').map(candidate).collect::<Vec<_>>()).remove(0).name
    }

    #[test]
    fn the_main_container_is_found_by_evidence_wherever_it_stands() {
        for (workload, others, main) in [
            (
                "lb-speaker",
                "frr=routing/frr:10.5.3 reloader=routing/frr:10.5.3",
                "speaker=lb/speaker:v0.15.2",
            ),
            (
                "csi-nas-node",
                "liveness-probe=storage/livenessprobe:v2.19.0 csi-resizer=storage/csi-resizer:v2.2.1",
                "plugin=storage/driver:v4.1.0",
            ),
            (
                "disk-csi-controller",
                "attacher=storage/csi-attacher:v4.8.0",
                "disk-plugin=cloud/disk-csi-driver:v1.40.0",
            ),
            (
                "operator-controller-manager",
                "kube-rbac-proxy=tools/kube-rbac-proxy:v0.18.0",
                "manager=acme/widgets:1.2.0",
            ),
            ("wiki", "backup=acme/wiki-backup:0.3.0", "pages=library/mediawiki:1.39.0"),
            ("hub-https", "secret-sync=hub/k8s-secret-sync:4.1.1", "traefik=library/traefik:v3.3.1"),
            ("db-backup", "metrics=acme/exporter:1.0.0", "job=acme/db-backup:0.3.0"),
            ("db-0", "metrics=acme/postgres-exporter:0.17.1", "server=acme/pg:17.6"),
            (
                "stack-node-exporter",
                "kube-rbac-proxy=tools/kube-rbac-proxy:v0.18.0",
                "node-exporter=metrics/node-exporter:v1.9.0",
            ),
            (
                "hello-00001-deployment",
                "queue-proxy=serving/queue:v1.21.0",
                "user-container=acme/greeter:3.0.0",
            ),
            ("store version=2.4.0", "cache=library/memcached:1.6.39", "node=acme/engine:2.4.0-alpine"),
            ("store", "cache=library/memcached:1.6.39", "node=acme/store:2.4.0"),
            ("store", "node=acme/store:2.4.0", "cache=library/memcached:1.6.39!main"),
            ("store", "front=acme/store:2.4.0!sidecar", "back=acme/engine:1.0.0"),
            (
                "edge-gateway",
                "config-reloader=tools/watch:1.0.0 gateway-logs=library/busybox:1.36",
                "proxy=acme/gateway:2.0.0",
            ),
        ] {
            for containers in [format!("{others} {main}"), format!("{main} {others}")] {
                assert_eq!(
                    main_of(workload, &containers, &[]),
                    main.split('=').next().unwrap(),
                    "{containers}"
                );
            }
        }
    }

    #[test]
    fn with_no_evidence_the_order_of_the_spec_decides() {
        assert_eq!(main_of("w", "zebra=a/z:1.0.0 aardvark=a/y:2.0.0", &[]), "zebra");
        assert_eq!(main_of("w", "zebra=a/z:1.0.0 aardvark=a/y:2.0.0", &["aardvark", "zebra"]), "zebra");
    }

    #[test]
    fn a_choice_outlasts_a_sorted_list_and_a_label_that_is_ahead_of_the_rollout() {
        assert_eq!(main_of("w", "aardvark=a/y:2.0.0 zebra=a/z:1.0.0", &["zebra", "aardvark"]), "zebra");
        assert_eq!(main_of("w-ui version=1.1.0", "ui=a/y:2.0.0 core=a/z:1.0.0", &["core", "ui"]), "core");
    }
}
