//! Checks a target's settings.

use goliash_shared::redact;
use goliash_shared::settings::{Platform, TargetSettings};
use url::Url;

use crate::refusal::Refusal;

/// The settings with stray spaces removed and the platform's object present.
pub fn checked(
    platform: Platform,
    mut settings: TargetSettings,
    has_agent: bool,
) -> Result<TargetSettings, Refusal> {
    refuse_other_platforms(platform, &settings)?;
    settings.credentials_ref =
        settings.credentials_ref.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty());
    check_reference("settings.credentials_ref", settings.credentials_ref.as_deref().unwrap_or_default())?;
    let field = |key: &str| format!("settings.{platform}.{key}");
    let endpoint = |key: &str, address: &mut String, certificate: &mut String, schemes: &[&str]| {
        trim([&mut *address, &mut *certificate], []);
        check_address(&field(key), address, schemes)?;
        check_reference(&field("client_cert_ref"), certificate)
    };
    let docker_schemes = ["tcp", "http", "https", "unix"];
    match platform {
        Platform::Kubernetes => {
            let own = settings.kubernetes.get_or_insert_default();
            trim([&mut own.kubeconfig_context], [&mut own.include_namespaces, &mut own.exclude_namespaces]);
        }
        Platform::Ecs => {
            let own = settings.ecs.get_or_insert_default();
            trim([&mut own.region], [&mut own.clusters]);
        }
        Platform::Lambda => {
            let own = settings.lambda.get_or_insert_default();
            trim([&mut own.region], [&mut own.name_prefixes]);
        }
        Platform::Nomad => {
            let own = settings.nomad.get_or_insert_default();
            trim([&mut own.region], [&mut own.namespaces]);
            endpoint("address", &mut own.address, &mut own.client_cert_ref, &["http", "https"])?;
        }
        Platform::Swarm => {
            let own = settings.swarm.get_or_insert_default();
            endpoint("docker_host", &mut own.docker_host, &mut own.client_cert_ref, &docker_schemes)?;
        }
        Platform::Docker => {
            let own = settings.docker.get_or_insert_default();
            trim([], [&mut own.projects]);
            endpoint("docker_host", &mut own.docker_host, &mut own.client_cert_ref, &docker_schemes)?;
        }
        Platform::Compose => {
            let own = settings.compose.get_or_insert_default();
            trim([&mut own.project], [&mut own.files, &mut own.profiles]);
            check_compose_files(&field("files"), &own.files, has_agent)?;
        }
    }
    Ok(settings)
}

fn refuse_other_platforms(platform: Platform, settings: &TargetSettings) -> Result<(), Refusal> {
    let is_present = |other: Platform| match other {
        Platform::Kubernetes => settings.kubernetes.is_some(),
        Platform::Ecs => settings.ecs.is_some(),
        Platform::Lambda => settings.lambda.is_some(),
        Platform::Nomad => settings.nomad.is_some(),
        Platform::Swarm => settings.swarm.is_some(),
        Platform::Docker => settings.docker.is_some(),
        Platform::Compose => settings.compose.is_some(),
    };
    match Platform::ALL.iter().find(|other| **other != platform && is_present(**other)) {
        Some(other) => Err(Refusal::invalid(
            &format!("settings.{other}"),
            format!("this is a {platform} target, so its settings go under \"{platform}\""),
        )),
        None => Ok(()),
    }
}

fn trim<const T: usize, const L: usize>(texts: [&mut String; T], lists: [&mut Vec<String>; L]) {
    for text in texts {
        *text = text.trim().to_owned();
    }
    for list in lists {
        *list = list.iter().map(|item| item.trim().to_owned()).filter(|item| !item.is_empty()).collect();
    }
}

fn check_address(field: &str, address: &str, schemes: &[&str]) -> Result<(), Refusal> {
    if address.is_empty() || Url::parse(address).is_ok_and(|url| schemes.contains(&url.scheme())) {
        return Ok(());
    }
    Err(Refusal::invalid(field, format!("it must be a URL that starts with {}://", schemes.join(":// or "))))
}

/// A reference becomes a file name on the collector's host.
fn check_reference(field: &str, name: &str) -> Result<(), Refusal> {
    if name == "." || name == ".." || name.contains(|c: char| c == '/' || c == '\\' || c.is_control()) {
        return Err(Refusal::invalid(field, "it names a credential, and cannot be a path"));
    }
    if redact::is_issued_token(name) {
        return Err(Refusal::invalid(
            field,
            "this is a token; give the name under which the collector's host holds it",
        ));
    }
    Ok(())
}

fn check_compose_files(field: &str, files: &[String], has_agent: bool) -> Result<(), Refusal> {
    for file in files {
        if file.contains("://") {
            check_address(field, file, &["http", "https"])?;
        } else if !has_agent {
            return Err(Refusal::invalid(
                field,
                format!(
                    "only an agent reads files such as {:?}; pick one, or give a URL",
                    redact::image(file)
                ),
            ));
        }
    }
    // With an agent the list may be filled in later, or the snapshots may come from a program of one's own.
    if files.is_empty() && !has_agent {
        return Err(Refusal::invalid(field, "give the URL of at least one Compose file"));
    }
    Ok(())
}
