//! The Git hosts that may be called. An image's label can name any other, and is not followed there.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use goliash_host::Host;
use goliash_host::fetch::{is_loopback, public_address};
use goliash_shared::git::{GITHUB, GITLAB, GitRepository};
use url::Url;

use super::api::{self, Api};
use super::{GitHost, gitea, github, gitlab};
use crate::endpoint::service_address;
use crate::github::{API_SETTING, PUBLIC_API, token};

/// By name, each with the path that it is served under.
pub struct GitHosts(BTreeMap<String, (String, Arc<dyn GitHost>)>);

enum Kind {
    GitHub,
    GitLab,
    Gitea,
}

impl GitHosts {
    /// github.com and gitlab.com, unless `GOLIASH_OFFLINE` forbids them, and those in `GOLIASH_GIT_HOSTS`.
    pub fn new(host: &Host) -> Result<Self> {
        let is_allowed = |name: &str| !host.is_offline() || host.allows_offline(name);
        let github_api = service_address(host, API_SETTING, PUBLIC_API)?;
        let public = [
            (github_api.is_some() || is_allowed("api.github.com")).then_some("github.com=github"),
            is_allowed(GITLAB).then_some("gitlab.com=gitlab"),
        ];
        let listed = host.variable("GOLIASH_GIT_HOSTS").unwrap_or_default().split([',', ';', '\n']);
        let listed = listed.map(str::trim).filter(|entry| !entry.is_empty()).enumerate().map(|(index, entry)| {
            // The entry is not quoted, in case it holds a password.
            parse(entry).with_context(|| {
                format!(
                    "entry {} of GOLIASH_GIT_HOSTS must look like git.example.com=gitea, with github, gitlab or \
                     gitea after the = and no user or password",
                    index + 1
                )
            })
        });
        let (client, mut hosts) = (api::client(host)?, BTreeMap::new());
        for entry in public.into_iter().flatten().filter_map(parse).map(Ok).chain(listed) {
            let (url, kind) = entry?;
            let (name, web) = (url.authority(), public_address(&url));
            let api = |web: &str, base: String| Api::new(host, &client, name, web.to_owned(), base);
            let git_host: Arc<dyn GitHost> = match kind {
                Kind::GitHub if name == GITHUB => {
                    let base = github_api.as_deref().unwrap_or(PUBLIC_API);
                    let web = base.strip_suffix("/api/v3").unwrap_or(&web);
                    Arc::new(github::GitHub::new(api(web, base.to_owned()).with_default_token(token(host)?)))
                }
                Kind::GitHub if name.ends_with(".ghe.com") => {
                    Arc::new(github::GitHub::new(api(&web, format!("https://api.{name}"))))
                }
                Kind::GitHub => Arc::new(github::GitHub::new(api(&web, format!("{web}/api/v3")))),
                Kind::GitLab => Arc::new(gitlab::GitLab(api(&web, format!("{web}/api/v4")))),
                Kind::Gitea => Arc::new(gitea::Gitea(api(&web, format!("{web}/api/v1")))),
            };
            hosts.insert(name.to_owned(), (url.path().trim_matches('/').to_owned(), git_host));
        }
        Ok(Self(hosts))
    }

    /// A repository's host, and its path there.
    pub fn find(&self, repository: &GitRepository) -> Result<(Arc<dyn GitHost>, String)> {
        let name = &repository.host;
        // An SSH address lacks the web server's port.
        let with_port =
            || self.0.iter().find(|(own, _)| own.split(':').next() == Some(name)).map(|(_, host)| host);
        match self.0.get(name).or_else(with_port) {
            Some((prefix, host)) => {
                let path = repository.path.strip_prefix(&format!("{prefix}/")).unwrap_or(&repository.path);
                Ok((Arc::clone(host), path.to_owned()))
            }
            None if name == GITHUB || name == GITLAB => {
                bail!("GOLIASH_OFFLINE forbids {name}; to allow it, name it in GOLIASH_GIT_HOSTS")
            }
            None => bail!("{name} is not called, since GOLIASH_GIT_HOSTS does not name it"),
        }
    }
}

fn parse(entry: &str) -> Option<(Url, Kind)> {
    let (address, kind) = entry.rsplit_once('=').map(|(address, kind)| (address.trim(), kind.trim()))?;
    let kind = match kind.to_ascii_lowercase().as_str() {
        "github" => Kind::GitHub,
        "gitlab" => Kind::GitLab,
        "gitea" | "forgejo" => Kind::Gitea,
        _ => return None,
    };
    let url = match address.contains("://") {
        true => Url::parse(address).ok()?,
        // As with registries, a host on loopback need not speak TLS.
        false => Url::parse(&format!("http://{address}"))
            .ok()
            .filter(is_loopback)
            .or_else(|| Url::parse(&format!("https://{address}")).ok())?,
    };
    let is_plain = matches!(url.scheme(), "http" | "https") && !url.authority().contains('@');
    is_plain.then_some((url, kind))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(setting: &str, address: &str) -> Result<String> {
        let host = Host::from_variables([("GOLIASH_OFFLINE", "true"), ("GOLIASH_GIT_HOSTS", setting)])?;
        Ok(GitHosts::new(&host)?.find(&GitRepository::parse(address).unwrap())?.1)
    }

    #[test]
    fn only_configured_hosts_are_found() {
        let setting = " Git.Test:8443 = Gitea ,\r\nhttps://corp.test/gitlab/=gitlab;gitlab.com=gitlab,";
        for (address, path) in [
            ("https://git.test:8443/acme/api", "acme/api"),
            ("git@git.test:acme/api.git", "acme/api"),
            ("https://corp.test/gitlab/a/b/c", "a/b/c"),
            ("https://gitlab.com/a/b", "a/b"),
        ] {
            assert_eq!(find(setting, address).unwrap(), path);
        }
        for (address, reason) in [
            ("https://git.test:9000/acme/api", "does not name it"),
            ("https://corp.test.other.test/a/b", "does not name it"),
            ("https://github.com/acme/api", "GOLIASH_OFFLINE forbids"),
        ] {
            assert!(find(setting, address).unwrap_err().to_string().contains(reason), "{address}");
        }
    }

    #[test]
    fn a_bad_entry_is_named_by_its_place() {
        for bad in [
            "git.test",
            "git.test=svn",
            "=gitea",
            "ftp://git.test=gitea",
            "https://me:hunter2@git.test=gitea",
        ] {
            let error = find(&format!("a.test=github,{bad}"), "a.test/a/b").unwrap_err().to_string();
            assert!(error.starts_with("entry 2 of") && !error.contains("hunter2"), "{error}");
        }
    }
}
