//! Checks a target's settings, and takes the secrets out of them.

use goliash_shared::settings::{
    ComposeSettings, DockerSettings, EcsSettings, KubernetesSettings, LambdaSettings, NomadSettings,
    Platform, SwarmSettings, TargetSettings,
};
use url::Url;

use crate::refusal::Refusal;

const MASK: &str = "hidden";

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

/// Fit for the log and for viewers: no Compose variable's value, and no password or query in a URL.
///
/// Every pattern names every field, so a new setting does not compile until it is masked here or marked `_`,
/// which says that it is public. Do not use `..`.
pub fn without_secrets(settings: &TargetSettings) -> TargetSettings {
    let mut public = settings.clone();
    let TargetSettings {
        credentials_ref: _,
        debounce_seconds: _,
        kubernetes,
        ecs,
        lambda,
        nomad,
        swarm,
        docker,
        compose,
    } = &mut public;
    if let Some(KubernetesSettings {
        kubeconfig_context: _,
        include_namespaces: _,
        exclude_namespaces: _,
        namespace_environments: _,
    }) = kubernetes
    {}
    if let Some(EcsSettings { region: _, clusters: _ }) = ecs {}
    if let Some(LambdaSettings { region: _, name_prefixes: _, alias_environments: _ }) = lambda {}
    if let Some(NomadSettings {
        address,
        region: _,
        namespaces: _,
        namespace_environments: _,
        client_cert_ref: _,
    }) = nomad
    {
        mask_url(address);
    }
    if let Some(SwarmSettings { docker_host, client_cert_ref: _ }) = swarm {
        mask_url(docker_host);
    }
    if let Some(DockerSettings { docker_host, projects: _, include_orchestrated: _, client_cert_ref: _ }) =
        docker
    {
        mask_url(docker_host);
    }
    if let Some(ComposeSettings { files, project: _, variables, profiles: _ }) = compose {
        files.iter_mut().for_each(mask_url);
        variables.values_mut().for_each(|value| MASK.clone_into(value));
    }
    public
}

fn mask_url(text: &mut String) {
    let Ok(mut url) = Url::parse(text) else { return };
    let has_credentials = !url.username().is_empty() || url.password().is_some();
    if has_credentials || url.query().is_some() {
        // A URL that has credentials can always lose them.
        let _ = (url.set_password(None), url.set_username(if has_credentials { MASK } else { "" }));
        url.set_query(url.query().map(|_| MASK));
        *text = url.into();
    }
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
    Ok(())
}

fn check_compose_files(field: &str, files: &[String], has_agent: bool) -> Result<(), Refusal> {
    for file in files {
        if file.contains("://") {
            check_address(field, file, &["http", "https"])?;
        } else if !has_agent {
            return Err(Refusal::invalid(
                field,
                format!("only an agent reads files such as {file:?}; pick one, or give a URL"),
            ));
        }
    }
    // With an agent the list may be filled in later, or the snapshots may come from a program of one's own.
    if files.is_empty() && !has_agent {
        return Err(Refusal::invalid(field, "give the URL of at least one Compose file"));
    }
    Ok(())
}
