//! A service's repository and version policy.

use goliash_shared::api::{Jump, ServiceChange};
use goliash_shared::git::GitRepository;
use goliash_shared::github::github_repository;
use goliash_shared::image::ImageRef;
use goliash_shared::redact;

use crate::estate::{NONE, Policy};
use crate::refusal::Refusal;

const MAX_TEXT_LENGTH: usize = 1000;

/// `current` with the change made.
pub fn changed(current: &Policy, change: &ServiceChange) -> Result<Policy, Refusal> {
    let mut definition = current.definition.clone();
    let policy = change.version_policy.clone().unwrap_or_default();
    set(&mut definition.repository, "upstream", change.upstream.clone().map(Some), repository)?;
    set(&mut definition.tag_filter, "tag_filter", policy.tag_filter, |typed| Ok(typed.to_owned()))?;
    set(&mut definition.eol, "eol", policy.eol, product)?;
    set(&mut definition.changelog, "changelog", policy.changelog, |typed| changelog(typed, current))?;
    set(&mut definition.github, "github", policy.github, git_repository)?;
    if let Some(track) = policy.track {
        definition.track = (track != Jump::Patch).then(|| track.to_string());
    }
    definition.pin_major = policy.pin_major.unwrap_or(definition.pin_major);
    definition.prerelease = policy.prerelease.unwrap_or(definition.prerelease);
    definition.try_into().map_err(|error| Refusal::invalid("tag_filter", error))
}

/// The same for one program, whose unset fields take the values of `of_service`.
pub fn changed_for_component(
    current: &Policy,
    of_service: &Policy,
    change: &ServiceChange,
) -> Result<Policy, Refusal> {
    let (mut policy, wanted) = (changed(current, change)?, change.version_policy.clone().unwrap_or_default());
    if let Some(track) = wanted.track {
        policy.definition.track = (track != of_service.track()).then(|| track.to_string());
    }
    if wanted.prerelease == Some(false) && of_service.definition.prerelease {
        let reason = "the whole service accepts pre-releases; turn that off there, and on for the programs that want it";
        return Err(Refusal::invalid("prerelease", reason));
    }
    Ok(policy)
}

/// Left out, a field stays. Null or empty text clears it.
fn set(
    slot: &mut Option<String>,
    field: &str,
    given: Option<Option<String>>,
    read: impl Fn(&str) -> Result<String, String>,
) -> Result<(), Refusal> {
    let Some(given) = given else { return Ok(()) };
    let typed = given.as_deref().map(str::trim).filter(|typed| !typed.is_empty());
    if let Some(length) = typed.map(|typed| typed.chars().count()).filter(|length| *length > MAX_TEXT_LENGTH)
    {
        return Err(Refusal::invalid(
            field,
            format!("it has {length} characters, and the limit is {MAX_TEXT_LENGTH}"),
        ));
    }
    *slot = typed.map(read).transpose().map_err(|reason| Refusal::invalid(field, reason))?;
    Ok(())
}

/// A pasted reference may come with a scheme or a tag, and a project's name with capitals.
fn repository(typed: &str) -> Result<String, String> {
    let lower = typed.to_lowercase();
    if lower == NONE {
        return Ok(lower);
    }
    let bare = lower.split_once("://").map_or(lower.as_str(), |(_, rest)| rest).trim_end_matches('/');
    let page = ["hub.docker.com/_/", "hub.docker.com/r/"].iter().find_map(|page| bare.strip_prefix(page));
    let image = page.unwrap_or(bare).parse::<ImageRef>();
    image
        .map(|image| image.repository())
        .map_err(|error| format!("{error}; write it like docker.io/library/postgres"))
}

/// `owner/repo` on GitHub, and a web address on any other host.
fn git_repository(typed: &str) -> Result<String, String> {
    if url::Url::parse(typed).is_ok_and(|url| url.password().is_some()) {
        return Err("it must hold no user or password".to_owned());
    }
    let scheme = if typed.to_lowercase().starts_with("http://") { "http" } else { "https" };
    let address = GitRepository::parse_setting(typed).map(|repository| format!("{scheme}://{repository}"));
    address.map(|address| github_repository(&address).unwrap_or(address)).ok_or_else(|| {
        format!(
            "{:?} is no Git repository; write it as owner/repo for GitHub, or like https://git.example.com/acme/api",
            redact::links(typed)
        )
    })
}

fn product(typed: &str) -> Result<String, String> {
    let lower = typed.to_lowercase();
    let name =
        lower.trim_start_matches("https://").trim_start_matches("endoflife.date/").trim_end_matches('/');
    let is_name = name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.+".contains(letter));
    is_name
        .then(|| name.to_owned())
        .ok_or_else(|| format!("{typed:?} is no product; write it like postgresql, or none"))
}

fn changelog(typed: &str, current: &Policy) -> Result<String, String> {
    match url::Url::parse(&typed.replace("{version}", "1").replace("{tag}", "1")) {
        Ok(url) if !url.username().is_empty() || url.password().is_some() => {
            Err("it must hold no user or password".to_owned())
        }
        Ok(url) if matches!(url.scheme(), "http" | "https") => {
            let public = redact::link(typed);
            // A bootstrap file may still declare the address that an earlier release took.
            if public == typed || Some(&public) == current.definition.changelog.as_ref() {
                return Ok(public);
            }
            Err(format!(
                "every viewer sees it, so it must hold no token; take out what is hidden in {public}"
            ))
        }
        _ => Err("it must be an address like https://example.com/releases/{version}".to_owned()),
    }
}
