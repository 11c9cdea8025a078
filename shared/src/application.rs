//! Applications' names, and those that platforms such as Dokploy generate: `<project>-<part>-<six random characters>`.

mod spelling;

use std::collections::{BTreeMap, BTreeSet};

use crate::api::{AppOrigin, AppSource};
use crate::names::same_name;
use crate::stage::without_environment;

/// Whether `typed` is the application `app`, or what it is called in `environment`: `pay-prod` for `pay`.
pub fn names_application(typed: &str, app: &str, environment: &str) -> bool {
    let is_app = |name: &str| same_name(name, app);
    is_app(typed.trim()) || without_environment(typed.trim(), environment).is_some_and(|name| is_app(&name))
}

/// The name without its random last part: `cefiro-db` for `cefiro-db-wruzyw`.
///
/// `None` when the last part reads like something a person chose (`worker`, `oauth2`, `202401`). In doubt
/// the name stays whole, because a wrong drop merges two applications.
pub fn drop_generated_suffix(name: &str) -> Option<&str> {
    let (stem, suffix) = name.rsplit_once('-')?;
    let could_be_random =
        suffix.len() == 6 && suffix.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    let has_name = stem.chars().any(char::is_alphanumeric);
    (could_be_random && has_name && !spelling::is_ordinary(suffix)).then_some(stem)
}

/// The heading of every application: its project's name, or else its own.
///
/// Names that share a first word are one project when at least one of them lost a generated suffix.
/// A name that any label gave stays its own heading.
pub fn projects<'a>(apps: impl IntoIterator<Item = (&'a str, &'a AppSource)>) -> BTreeMap<&'a str, &'a str> {
    let apps: Vec<_> = apps.into_iter().collect();
    let labelled: BTreeSet<&str> =
        apps.iter().filter(|(_, source)| source.origin == AppOrigin::Label).map(|&(name, _)| name).collect();

    let mut headings = BTreeMap::new();
    let mut candidates: BTreeMap<&str, (BTreeSet<&str>, bool)> = BTreeMap::new();
    for (name, source) in apps {
        headings.insert(name, name);
        let first_word = name.split('-').next().filter(|word| !word.is_empty() && !labelled.contains(name));
        if let Some(first_word) = first_word {
            let (parts, generated) = candidates.entry(first_word).or_default();
            parts.insert(name);
            *generated |= source.generated;
        }
    }
    for (project, (parts, generated)) in candidates {
        if generated && parts.len() > 1 {
            headings.extend(parts.into_iter().map(|part| (part, project)));
        }
    }
    headings
}
