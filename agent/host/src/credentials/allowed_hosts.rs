//! The hosts that an operator lists for a credential: in a variable, or in a file beside the credential's.

use anyhow::{Context, Result};
use goliash_shared::settings::fits_pattern;
use url::Url;

use super::{directory, file_names, key};
use crate::Host;
use crate::fetch::is_loopback;

pub const FILE_SUFFIX: &str = ".hosts";

pub struct AllowedHosts {
    /// The variable or the file.
    pub source: String,
    entries: Vec<String>,
}

impl AllowedHosts {
    pub async fn of(host: &Host, credential_key: &str) -> Result<Option<Self>> {
        let variable = variable_name(credential_key);
        if let Some(text) = host.variable(&variable) {
            return Ok(Some(Self::parse(variable, text)));
        }
        // By key, or another spelling of the name would get round the list.
        let is_list =
            |file: &String| file.strip_suffix(FILE_SUFFIX).is_some_and(|name| key(name) == credential_key);
        let Some(file) = file_names(host).await.into_iter().filter(is_list).min() else { return Ok(None) };
        let path = directory(host).join(file);
        let text = tokio::fs::read_to_string(&path)
            .await
            .with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Some(Self::parse(path.display().to_string(), &text)))
    }

    pub fn allows(&self, url: &Url) -> bool {
        self.entries.iter().any(|entry| covers(entry, url))
    }

    fn parse(source: String, text: &str) -> Self {
        let entries = text.split(|c: char| c.is_whitespace() || ",;\"'\u{feff}".contains(c));
        Self { source, entries: entries.filter(|entry| !entry.is_empty()).map(str::to_lowercase).collect() }
    }
}

pub fn variable_name(credential_key: &str) -> String {
    format!("GOLIASH_HOSTS_FOR_{credential_key}")
}

/// Whether nobody on the way can read what is sent there.
pub fn is_private(url: &Url) -> bool {
    url.scheme() == "https" || is_loopback(url)
}

/// A bare host stands for each of its ports. Plain HTTP has to be spelled out.
fn covers(entry: &str, url: &Url) -> bool {
    let (scheme, rest) = entry.split_once("://").unwrap_or(("", entry));
    let authority = rest.split('/').next().unwrap_or_default();
    let with_port =
        authority.rsplit_once(':').and_then(|(name, port)| Some((name, port.parse::<u16>().ok()?)));
    let (pattern, fits_port) = match with_port {
        Some((name, port)) => (name, url.port_or_known_default() == Some(port)),
        None => (authority, !scheme.starts_with("http") || url.port().is_none()),
    };
    fits_port
        && fits_pattern(pattern, url.host_str().unwrap_or_default())
        && (scheme == "http" || is_private(url))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_covers_its_own_host_and_plain_http_only_when_it_says_so() {
        let text =
            "\u{feff}Git.test, *.docker.test:2376\r\nhttp://nomad.test:4646 https://raw.test/infra/,[::1]";
        let list = AllowedHosts::parse(String::new(), text);
        for (url, is_allowed) in [
            ("https://git.test/a", true),
            ("https://git.test:8443", true),
            ("http://git.test", false),
            ("https://git.test.other.test", false),
            ("https://git.test@other.test", false),
            ("https://a.docker.test:2376", true),
            ("https://a.docker.test", false),
            ("https://mydocker.test:2376", false),
            ("http://nomad.test:4646", true),
            ("https://nomad.test:4646", true),
            ("https://raw.test/other", true),
            ("https://raw.test:8443", false),
            ("http://[::1]:4646", true),
        ] {
            assert_eq!(list.allows(&url.parse().unwrap()), is_allowed, "{url}");
        }
    }
}
