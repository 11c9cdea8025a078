//! The addresses of chart and Git repositories.

use crate::image::canonical_registry;
use crate::redact::{self, MASK};

const MAX_NAME_LENGTH: usize = 200;
const MAX_ADDRESS_LENGTH: usize = 500;

/// One chart in one repository, written as `REPOSITORY/NAME`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ChartAddress<'a> {
    /// `https`, `http` or `oci`.
    pub scheme: &'a str,
    pub host: &'a str,
    /// With the host and without the scheme.
    pub repository: &'a str,
    pub name: &'a str,
}

impl<'a> ChartAddress<'a> {
    /// None for an image's repository, which has no scheme.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (scheme, rest) = text.split_once("://")?;
        let (repository, name) = rest.rsplit_once('/')?;
        Some(Self { scheme, host: repository.split('/').next()?, repository, name })
    }

    pub fn is_oci(&self) -> bool {
        self.scheme == "oci"
    }

    /// What is read, as `host/path`: an OCI repository, or an index.
    pub fn location(&self) -> String {
        format!("{}/{}", self.repository, if self.is_oci() { self.name } else { "index.yaml" })
    }
}

pub fn is_chart_name(name: &str) -> bool {
    name.len() <= MAX_NAME_LENGTH
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

/// An address without its login, query and tokens. One with no scheme is SSH if written as Git does, and else OCI.
pub fn public_address(typed: &str) -> String {
    let typed = typed.trim();
    let url = if typed.contains("://") {
        typed.to_owned()
    } else {
        let place = typed.rsplit_once('@').map_or(typed, |(_, place)| place);
        let is_port = |rest: &str| rest.split('/').next().is_some_and(|port| port.parse::<u16>().is_ok());
        match place.split_once(':').filter(|(_, rest)| !is_port(rest) || typed.starts_with("git@")) {
            Some((host, path)) => format!("ssh://{host}/{}", path.trim_start_matches('/')),
            None => format!("oci://{place}"),
        }
    };
    let shown = redact::link(&url).replacen(&format!("://{MASK}@"), "://", 1);
    shown.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/').to_owned()
}

/// The one spelling of a chart repository's address, or why it cannot be asked.
pub fn repository_address(typed: &str) -> Result<String, &'static str> {
    const FORM: &str = "it must look like https://charts.example.com or oci://registry.example.com/charts";
    let (scheme, rest) = typed.trim().split_once("://").ok_or(FORM)?;
    let rest = rest.trim_end_matches('/');
    let rest = rest.strip_suffix("/index.yaml").unwrap_or(rest);
    let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    if rest.contains(['@', '?']) || redact::link(typed) != typed || path.split('/').any(|part| part == MASK) {
        return Err(
            "it holds a login or a token; leave that out, and store it as the credential named after the host",
        );
    }
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~:/%+[]".contains(&byte);
    if host.is_empty()
        || rest.len() > MAX_ADDRESS_LENGTH
        || !rest.bytes().all(is_plain)
        || path.split('/').any(|part| part == "..")
    {
        return Err(FORM);
    }
    match scheme.to_ascii_lowercase().as_str() {
        "oci" => Ok(format!("oci://{}{path}", canonical_registry(&host.to_ascii_lowercase()))),
        scheme @ ("http" | "https") => Ok(format!("{scheme}://{}{path}", host.to_ascii_lowercase())),
        _ => Err(FORM),
    }
}

/// Where a browser shows `path` of a Git repository. Only a host whose layout is known gets the path.
pub fn web_page(repository: &str, branch: Option<&str>, path: Option<&str>) -> Option<String> {
    let (scheme, rest) = repository.split_once("://")?;
    let (host, project) = rest.strip_suffix(".git").unwrap_or(rest).split_once('/')?;
    let root = match scheme {
        "http" | "https" => format!("{scheme}://{host}/{project}"),
        // Azure DevOps and others keep SSH on a host of its own.
        "ssh" if !host.starts_with("ssh.") => format!("https://{}/{project}", host.split(':').next()?),
        _ => return None,
    };
    let is_plain =
        |text: &&str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._/".contains(&byte));
    if !is_plain(&project.replace(['~', '%'], "").as_str())
        || !is_plain(&host.replace(':', "").as_str())
        || project.split('/').any(|part| part == MASK)
    {
        return None;
    }
    let tree = match host.split('.').next()? {
        "github" => "tree",
        "gitlab" => "-/tree",
        _ if host == "bitbucket.org" => "src",
        _ => return Some(root),
    };
    let branch = branch.filter(is_plain).map_or("HEAD", |branch| branch.trim_start_matches("refs/heads/"));
    let folder = path
        .filter(is_plain)
        .into_iter()
        .flat_map(|path| path.split('/'))
        .filter(|part| !matches!(*part, "" | "." | ".."));
    Some([root.as_str(), tree, branch].into_iter().chain(folder).collect::<Vec<_>>().join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_from_a_cluster_loses_its_credentials() {
        for (typed, shown) in [
            ("https://me:hunter2@charts.test/stable/?sig=hunter2#x", "https://charts.test/stable"),
            ("https://me:hun/ter2@git.test/infra.git", "https://git.test/infra.git"),
            ("git@github.com:acme/infra.git", "ssh://github.com/acme/infra.git"),
            ("me:hunter2@harbor.test:5000/charts", "oci://harbor.test:5000/charts"),
            ("https://dl.test/aB3dE5fG7hJ9kL1m/helm", "https://dl.test/hidden/helm"),
        ] {
            assert_eq!([public_address(typed), public_address(shown)], [shown; 2]);
        }
    }

    #[test]
    fn a_repository_has_one_spelling() {
        assert_eq!(
            repository_address(" HTTPS://Charts.Test/Stable/index.yaml ").unwrap(),
            "https://charts.test/Stable"
        );
        assert_eq!(
            repository_address("oci://registry-1.docker.io/bitnamicharts/").unwrap(),
            "oci://docker.io/bitnamicharts"
        );
        for bad in [
            "bitnami",
            "s3://charts",
            "https://",
            "https://a.test/b c",
            "https://me:pw@a.test",
            "https://a.test/hidden/helm",
        ] {
            assert!(repository_address(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn a_git_address_leads_to_a_web_page_or_nowhere() {
        for (repository, page) in [
            ("ssh://github.com/acme/infra.git", Some("https://github.com/acme/infra/tree/main/apps/prod")),
            ("ssh://gitlab.test:2222/a/b/infra", Some("https://gitlab.test/a/b/infra/-/tree/main/apps/prod")),
            ("http://git.test:3000/acme/infra", Some("http://git.test:3000/acme/infra")),
            ("javascript://git.test/alert", None),
            ("https://git.test/a)[b", None),
            ("oci://ghcr.io/acme/manifests", None),
        ] {
            assert_eq!(web_page(repository, Some("main"), Some("./apps/prod/")).as_deref(), page);
        }
    }
}
