//! The settings that can hold a secret.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    ComposeSettings, DockerSettings, EcsSettings, KubernetesSettings, LambdaSettings, NomadSettings,
    SwarmSettings, TargetSettings,
};

/// It is stored sealed, as JSON, so a new field must be optional.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Secrets {
    /// The platform's address, or the Compose files.
    pub addresses: Vec<String>,
    pub variables: BTreeMap<String, String>,
}

impl Secrets {
    pub fn of(settings: &TargetSettings) -> Self {
        let mut settings = settings.clone();
        let (addresses, variables) = places(&mut settings);
        Self {
            addresses: addresses.into_iter().map(std::mem::take).collect(),
            variables: variables.map(std::mem::take).unwrap_or_default(),
        }
    }

    /// `settings` must have as many addresses as the ones that these came from.
    pub fn put_into(self, mut settings: TargetSettings) -> TargetSettings {
        let (addresses, variables) = places(&mut settings);
        addresses.into_iter().zip(self.addresses).for_each(|(place, address)| *place = address);
        if let Some(variables) = variables {
            *variables = self.variables;
        }
        settings
    }
}

impl TargetSettings {
    /// The API's name for the setting `key`, or else for the one that holds the addresses.
    pub fn field_of_secrets(&self, key: Option<&str>) -> String {
        let (platform, addresses) = match self {
            Self { nomad: Some(_), .. } => ("nomad", "address"),
            Self { swarm: Some(_), .. } => ("swarm", "docker_host"),
            Self { docker: Some(_), .. } => ("docker", "docker_host"),
            _ => ("compose", "files"),
        };
        format!("settings.{platform}.{}", key.unwrap_or(addresses))
    }
}

/// Every pattern names every field, so a new setting does not compile until it is returned here or marked `_`,
/// which says that it is public. Do not use `..`.
fn places(settings: &mut TargetSettings) -> (Vec<&mut String>, Option<&mut BTreeMap<String, String>>) {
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
    } = settings;
    let mut addresses = Vec::new();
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
        addresses.push(address);
    }
    if let Some(SwarmSettings { docker_host, client_cert_ref: _ }) = swarm {
        addresses.push(docker_host);
    }
    if let Some(DockerSettings { docker_host, projects: _, include_orchestrated: _, client_cert_ref: _ }) =
        docker
    {
        addresses.push(docker_host);
    }
    let Some(ComposeSettings { files, project: _, variables, profiles: _ }) = compose else {
        return (addresses, None);
    };
    addresses.extend(files);
    (addresses, Some(variables))
}
