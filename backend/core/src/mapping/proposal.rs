//! Proposes a map from namespaces to environments, from the namespaces' names and labels.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::settings::PREVIEW;
use goliash_shared::stage::{Stage, without_word};

use super::namespaces::most_specific;

/// The labels by which teams mark a namespace's environment.
pub const STAGE_LABELS: [&str; 2] = ["env", "environment"];
/// Words that name a stage even in a namespace with no sibling, unlike `test` or `demo`.
const SURE_WORDS: [&str; 12] = [
    "dev",
    "development",
    "qa",
    "uat",
    "nonprod",
    "non-prod",
    "staging",
    "stg",
    "preprod",
    "pre-prod",
    "prod",
    "production",
];
/// After `preview`, these name a program rather than a branch.
const PROGRAM_WORDS: [&str; 7] = ["api", "app", "controller", "operator", "server", "service", "system"];
/// Before a number, these mark a pull or merge request.
const REQUEST_WORDS: [&str; 3] = ["pr", "mr", "pull"];
/// Before a branch's name, these mark a preview.
const PREVIEW_WORDS: [&str; 4] = ["preview", "review", "ephemeral", "feature"];

pub struct Namespace<'a> {
    /// In lower case.
    pub name: String,
    pub stage_label: Option<&'a str>,
}

/// `map` with entries for the namespaces that it does not cover. `environments` are those that exist.
pub fn extended(
    map: &BTreeMap<String, String>,
    namespaces: &[Namespace<'_>],
    environments: &[&str],
) -> BTreeMap<String, String> {
    let mut stems: BTreeMap<String, BTreeSet<Option<Stage>>> = BTreeMap::new();
    for Namespace { name, .. } in namespaces {
        let staged = Stage::in_name(name)
            .map(|(stage, word)| (without_word(name, word).unwrap_or_default(), Some(stage)));
        let (stem, stage) = staged.unwrap_or((name.clone(), None));
        stems.entry(stem).or_default().insert(stage);
    }
    let uncovered = namespaces.iter().filter(|one| most_specific(map, &one.name).is_none());
    let wanted: Vec<(&String, Option<(String, String)>)> =
        uncovered.map(|one| (&one.name, entry(one, &stems, environments))).collect();

    let mut proposed = map.clone();
    proposed.extend(wanted.iter().filter_map(|(_, entry)| entry.clone()));
    // A pattern stays only if it moves no namespace against the evidence or against the map as it was.
    let mut expected: Vec<(&String, Option<&String>)> = wanted
        .iter()
        .map(|(name, entry)| (*name, entry.as_ref().map(|(_, environment)| environment)))
        .collect();
    expected.extend(
        namespaces.iter().filter_map(|one| Some((&one.name, Some(most_specific(map, &one.name)?.1)))),
    );
    while let Some((name, environment, pattern)) = expected.iter().find_map(|(name, environment)| {
        let found = most_specific(&proposed, name);
        (found.map(|(_, own)| own) != *environment)
            .then(|| (*name, *environment, found.map(|(pattern, _)| pattern.clone())))
    }) {
        match environment {
            Some(environment) => proposed.insert(name.clone(), environment.clone()),
            None => pattern.and_then(|pattern| proposed.remove(&pattern)),
        };
    }
    proposed
}

/// A pattern that fits the namespace and its likes, and the environment.
fn entry(
    Namespace { name, stage_label }: &Namespace<'_>,
    stems: &BTreeMap<String, BTreeSet<Option<Stage>>>,
    environments: &[&str],
) -> Option<(String, String)> {
    if let Some(pattern) = preview_pattern(name) {
        return Some((pattern, PREVIEW.to_owned()));
    }
    if let Some(label) = stage_label {
        let is_preview =
            PREVIEW_WORDS.iter().chain(&REQUEST_WORDS).any(|word| word.eq_ignore_ascii_case(label));
        return Some((
            name.clone(),
            if is_preview { PREVIEW.to_owned() } else { environment(label, environments) },
        ));
    }
    // `pay-non-prod` ends like `prod`, and says the opposite.
    let is_whole_word =
        |own: &str| Stage::in_name(name).is_none_or(|(_, word)| !word.ends_with(&format!("-{own}")));
    let existing = environments.iter().filter(|own| {
        let own = own.to_lowercase();
        own == *name || (name.ends_with(&format!("-{own}")) && is_whole_word(&own))
    });
    if let Some(own) = existing.max_by_key(|own| own.len()).filter(|own| !own.eq_ignore_ascii_case(name)) {
        return Some((format!("*-{}", own.to_lowercase()), (*own).to_owned()));
    }
    let Some((_, word)) = Stage::in_name(name) else {
        return environments
            .iter()
            .find(|own| own.eq_ignore_ascii_case(name))
            .map(|own| (name.clone(), (*own).to_owned()));
    };
    let has_sibling = stems[&without_word(name, word).unwrap_or_default()].len() > 1;
    let (is_sure, is_suffix) = (SURE_WORDS.contains(&word), name.ends_with(&format!("-{word}")));
    let pattern = match () {
        () if is_sure && is_suffix => format!("*-{word}"),
        () if has_sibling || (is_sure && name == word) => name.clone(),
        () => return None,
    };
    Some((pattern, environment(word, environments)))
}

/// The environment of that name, else the only one of its stage, else the name for a new one.
fn environment(word: &str, environments: &[&str]) -> String {
    let stage_of = |name: &str| Stage::in_name(name).map(|(stage, _)| stage);
    let stage =
        Stage::in_name(word).filter(|(_, own)| own.eq_ignore_ascii_case(word)).map(|(stage, _)| stage);
    let alike: Vec<&&str> =
        environments.iter().filter(|own| stage.is_some() && stage_of(own) == stage).collect();
    let existing = environments.iter().find(|own| own.eq_ignore_ascii_case(word));
    let existing = existing.or(alike.first().copied().filter(|_| alike.len() == 1));
    existing
        .map_or_else(|| stage.map_or(word.to_lowercase(), |stage| stage.to_string()), |own| (*own).to_owned())
}

fn preview_pattern(name: &str) -> Option<String> {
    let parts: Vec<&str> = name.split('-').collect();
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    parts.iter().enumerate().find_map(|(index, part)| {
        let next = parts.get(index + 1);
        // `review-service` and `feature-flags` are programs, so without a number there must be more after the word.
        let names_a_branch = parts.len() > index + 2
            || parts[index + 1..].iter().any(|part| part.contains(|c: char| c.is_ascii_digit()));
        let is_marked = (REQUEST_WORDS.contains(part) && next.is_some_and(|next| is_number(next)))
            || (PREVIEW_WORDS.contains(part)
                && next.is_some()
                && (names_a_branch
                    || (*part == "preview" && next.is_some_and(|next| !PROGRAM_WORDS.contains(next))))
                && Stage::in_name(name).is_none());
        // `shop-pr*` would fit `shop-prod`, so `shop-pr12` stands for itself.
        let is_joined = REQUEST_WORDS.iter().any(|word| part.strip_prefix(word).is_some_and(is_number));
        is_marked
            .then(|| format!("{}-*", parts[..=index].join("-")))
            .or_else(|| is_joined.then(|| name.to_owned()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A namespace is `name` or `name:label`.
    fn proposed(map: &[(&str, &str)], namespaces: &str, environments: &[&str]) -> String {
        let namespace = |text| {
            let (name, stage_label) =
                str::split_once(text, ':').map_or((text, None), |(name, label)| (name, Some(label)));
            Namespace { name: name.to_owned(), stage_label }
        };
        let map = map.iter().map(|(pattern, own)| ((*pattern).to_owned(), (*own).to_owned())).collect();
        let map = extended(&map, &namespaces.split(' ').map(namespace).collect::<Vec<_>>(), environments);
        map.iter().map(|(pattern, own)| format!("{pattern}={own}")).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn names_and_labels_give_environments_and_previews() {
        for (namespaces, map) in [
            (
                "shop-dev shop-staging shop-prod shop-pr-42 monitoring",
                "*-dev=dev *-prod=prod *-staging=staging shop-pr-*=-",
            ),
            ("dev-shop prod-shop", "dev-shop=dev prod-shop=prod"),
            ("staging production", "production=prod staging=staging"),
            ("shop-test shop-live", "shop-live=prod shop-test=test"),
            ("shop:Production blog:eu-blue x:preview", "blog=eu-blue shop=prod x=-"),
            ("shop-dev blog-dev:staging", "*-dev=dev blog-dev=staging"),
            ("shop-pr12 shop-prod preview-login mr-7", "*-prod=prod mr-*=- preview-*=- shop-pr12=-"),
            ("otel-demo dev-tools load-test review-service feature-flags pr-bot", ""),
            ("review-service-prod", "*-prod=prod"),
            ("preview-service preview-login", "preview-login=-"),
        ] {
            assert_eq!(proposed(&[], namespaces, &[]), map, "{namespaces}");
        }
    }

    #[test]
    fn existing_environments_and_entries_are_kept() {
        assert_eq!(
            proposed(&[], "shop-prod shop-blue", &["Production", "blue"]),
            "*-blue=blue *-prod=Production"
        );
        assert_eq!(
            proposed(&[], "pay-prod pay-non-prod pay-pre-prod", &["prod"]),
            "*-non-prod=nonprod *-pre-prod=preprod *-prod=prod"
        );
        assert_eq!(proposed(&[("x*", "qa")], "x-dev shop-dev", &["qa"]), "*-dev=dev x*=qa x-dev=qa");
    }
}
