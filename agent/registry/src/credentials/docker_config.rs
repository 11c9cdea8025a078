//! Docker's `config.json`, which pull secrets hold too.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use goliash_host::Host;
use goliash_host::credentials::Secret;
use goliash_host::process::non_blank;
use goliash_shared::image::canonical_registry;
use goliash_shared::protocol::null_as_empty;
use serde::Deserialize;

use crate::credential::Credential;

#[derive(Default, Deserialize)]
pub struct DockerConfig {
    #[serde(default, deserialize_with = "null_as_empty")]
    pub auths: BTreeMap<String, Entry>,
}

/// One that a credential helper keeps has none of these.
#[derive(Deserialize)]
pub struct Entry {
    auth: Option<String>,
    username: Option<String>,
    password: Option<String>,
    identitytoken: Option<String>,
    registrytoken: Option<String>,
}

pub async fn of_user(host: &Host) -> Result<DockerConfig> {
    let home =
        host.variable("HOME").or(host.variable("USERPROFILE")).map(|home| Path::new(home).join(".docker"));
    let Some(directory) = host.variable("DOCKER_CONFIG").map(Into::into).or(home) else {
        return Ok(DockerConfig::default());
    };
    let path = directory.join("config.json");
    let text = match tokio::fs::read_to_string(&path).await {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        other => non_blank(&other.with_context(|| format!("cannot read {}", path.display()))?),
    };
    // The parser's own message can quote a secret.
    let config = serde_json::from_str(text.as_deref().unwrap_or("{}")).ok();
    config.with_context(|| format!("{} is not a Docker config", path.display()))
}

impl DockerConfig {
    /// The credentials for any of `hosts`. Those for a path that holds the repository come first.
    pub fn find(&self, hosts: &[&str], repository: &str) -> Vec<Credential> {
        let mut entries = Vec::new();
        for (key, entry) in &self.auths {
            let bare =
                key.split_once("://").map_or(key.as_str(), |(_, rest)| rest).trim().trim_end_matches('/');
            let (own_host, path) = bare.split_once('/').unwrap_or((bare, ""));
            // Docker keeps its own sign-in beside the registry's.
            let is_login = path.ends_with("access-token") || path.ends_with("refresh-token");
            let Some(place) = hosts.iter().position(|host| covers(own_host, host)).filter(|_| !is_login)
            else {
                continue;
            };
            let holds = format!("{repository}/").starts_with(&format!("{path}/"));
            let is_whole_host = matches!(path, "" | "v1" | "v2");
            entries.push((
                (place, !holds, Reverse(is_whole_host), own_host.contains('*'), Reverse(path.len())),
                entry,
            ));
        }
        entries.sort_by_key(|(rank, _)| *rank);
        entries.into_iter().filter_map(|(_, entry)| entry.credential()).collect()
    }
}

/// As in Kubernetes, `*` stands for one whole part of a host's name.
fn covers(key: &str, host: &str) -> bool {
    let key = canonical_registry(key);
    let (key, host) = (key.trim_end_matches(":443").split('.'), host.trim_end_matches(":443").split('.'));
    key.clone().count() == host.clone().count()
        && key.zip(host).all(|(key, part)| key == part || (key == "*" && !part.contains(':')))
}

impl Entry {
    fn credential(&self) -> Option<Credential> {
        let given = |field: &Option<String>| field.clone().filter(|text| !text.is_empty());
        let pair = given(&self.auth).and_then(|auth| {
            let text =
                String::from_utf8(STANDARD_NO_PAD.decode(auth.trim().trim_end_matches('=')).ok()?).ok()?;
            // `echo user:password | base64` adds a line break.
            let (user, password) = text.trim_end_matches(['\r', '\n']).split_once(':')?;
            Some((user.to_owned(), password.to_owned()))
        });
        let (user, password) = pair.unwrap_or((
            given(&self.username).unwrap_or_default(),
            given(&self.password).unwrap_or_default(),
        ));
        match (given(&self.registrytoken), given(&self.identitytoken)) {
            (Some(token), _) => Some(Credential::Bearer(Secret::new(token))),
            (None, Some(token)) => Some(Credential::Refresh { user, token: Secret::new(token) }),
            (None, None) => {
                (!password.is_empty()).then(|| Credential::Basic { user, password: Secret::new(password) })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_serve_their_own_host_only_and_the_closest_path_first() {
        let user = |name: &str| serde_json::json!({"username": name, "password": "x"});
        let config: DockerConfig = serde_json::from_value(serde_json::json!({"auths": {
            "https://index.docker.io/v1/": {"auth": "aHViOmE6Ygo="},
            "https://index.docker.io/v1/access-token": user("login"),
            "ghcr.io": {},
            "Harbor.test": user("host"),
            "harbor.test/auth": user("other-project"),
            "https://harbor.test/pay/": user("project"),
            "harbor.test:8443": user("port"),
            "*.azurecr.io": user("wildcard"),
        }}))
        .unwrap();
        let users = |host: &str| -> Vec<String> {
            let pair = |credential| match credential {
                Credential::Basic { user, password } => format!("{user}={}", password.expose()),
                _ => unreachable!(),
            };
            config.find(&[host], "pay/api").into_iter().map(pair).collect()
        };
        assert_eq!(users("docker.io"), ["hub=a:b"]);
        assert_eq!(users("harbor.test"), ["project=x", "host=x", "other-project=x"]);
        assert_eq!(users("harbor.test:8443"), ["port=x"]);
        assert_eq!(users("acme.azurecr.io"), ["wildcard=x"]);
        for stranger in ["ghcr.io", "harbor.test.evil.test", "myharbor.test", "a.b.azurecr.io", "azurecr.io"]
        {
            assert!(users(stranger).is_empty(), "{stranger}");
        }
    }
}
