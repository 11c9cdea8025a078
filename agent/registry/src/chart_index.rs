//! A chart repository's `index.yaml`. Real ones reach tens of megabytes, so only the wanted charts are kept.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use goliash_host::errors::first_line;
use goliash_host::fetch::Backoff;
use goliash_host::threads::spawn_cpu;
use goliash_shared::protocol::ChartDetails;
use reqwest::Response;
use reqwest::header::LOCATION;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use tokio::sync::Semaphore;

use crate::credential::Credential;
use crate::session::{MAX_REDIRECTS, Refused, Session, is_refusal, with_credential};

const MAX_BYTES: usize = 64 << 20;
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(90);
/// An index takes a permit once it has grown past this, so a small one never waits for a large one.
const SMALL_BYTES: usize = 4 << 20;
static LARGE_INDEXES: Semaphore = Semaphore::const_new(2);
const MAX_VERSIONS: usize = 20_000;

/// By name. A chart that the index lacks is absent.
pub type Charts = BTreeMap<String, Result<Vec<ChartDetails>, String>>;

pub async fn read(session: &Session<'_>, names: Vec<String>) -> Result<Charts> {
    let (mut response, mut body, mut permit) = (open(session).await?, Vec::new(), None);
    let too_large = || format!("its index.yaml is larger than {} MiB", MAX_BYTES >> 20);
    ensure!(response.content_length().is_none_or(|length| length <= MAX_BYTES as u64), too_large());
    while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
        ensure!(body.len() + chunk.len() <= MAX_BYTES, too_large());
        if body.len() + chunk.len() > SMALL_BYTES && permit.is_none() {
            permit = Some(LARGE_INDEXES.acquire().await?);
            // Pages cost nothing until they are written, and growing would copy them.
            body.reserve_exact(MAX_BYTES - body.len());
        }
        body.extend_from_slice(&chunk);
    }
    spawn_cpu(move || parse(&body, &names)).await?
}

/// Like Helm, it presents its credential unasked, and only to the repository's own host.
async fn open(session: &Session<'_>) -> Result<Response> {
    let home = &session.endpoint.origin;
    let (mut url, mut backoff, mut redirects) = (home.clone(), Backoff::default(), 0);
    url.set_path(&session.endpoint.name);
    loop {
        let credential =
            if url.origin() == home.origin() { session.credential } else { &Credential::Anonymous };
        let request = with_credential(session.client.get(url.clone()).timeout(DOWNLOAD_TIMEOUT), credential);
        let response = request.send().await.map_err(reqwest::Error::without_url)?;
        let (status, headers) = (response.status(), response.headers());
        if let Some(location) = headers.get(LOCATION).filter(|_| status.is_redirection()) {
            redirects += 1;
            ensure!(redirects <= MAX_REDIRECTS, "it redirects more than {MAX_REDIRECTS} times");
            url = session
                .resolve_location(&url, location.to_str()?)
                .context("its redirect cannot be followed")?;
        } else if let Some(delay) = backoff.delay_after(status, headers) {
            tokio::time::sleep(delay).await;
        } else if is_refusal(status) {
            bail!(Refused(status.to_string()));
        } else {
            ensure!(status.is_success(), "it answered {status}");
            return Ok(response);
        }
    }
}

fn parse(body: &[u8], names: &[String]) -> Result<Charts> {
    // Nodes are dropped as they are read, so the size of the file is their only limit.
    let options = serde_saphyr::options! {
        with_snippet: false,
        // An unquoted commit such as `12e4567` reads as infinity.
        non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::PassThrough,
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::FirstWins,
        budget: serde_saphyr::budget! { max_events: MAX_BYTES, max_nodes: MAX_BYTES, enforce_alias_anchor_ratio: false },
    };
    let index = Fields { names: &["entries".to_owned()], seed: Fields { names, seed: Versions } };
    let parsed = serde_saphyr::with_deserializer_from_slice_with_options(body, options, |yaml| {
        index.deserialize(yaml)
    });
    let mut parsed = parsed.map_err(|error| {
        anyhow!("its index.yaml is not a chart index: {}", first_line(&error.to_string()))
    })?;
    parsed.remove("entries").context("its index.yaml is not a chart index: it has no entries")
}

/// Reads the values of a mapping's `names` with `seed`, and skips the rest.
#[derive(Clone, Copy)]
struct Fields<'a, S> {
    names: &'a [String],
    seed: S,
}

impl<'de, S: DeserializeSeed<'de> + Copy> DeserializeSeed<'de> for Fields<'_, S> {
    type Value = BTreeMap<String, S::Value>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de, S: DeserializeSeed<'de> + Copy> Visitor<'de> for Fields<'_, S> {
    type Value = BTreeMap<String, S::Value>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a mapping")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut values = BTreeMap::new();
        while let Some(key) = map.next_key::<String>()? {
            if self.names.contains(&key) {
                values.insert(key, map.next_value_seed(self.seed)?);
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(values)
    }
}

/// Reads one chart's list.
#[derive(Clone, Copy)]
struct Versions;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    version: Option<String>,
    app_version: Option<String>,
    created: Option<String>,
    deprecated: Option<String>,
}

impl<'de> DeserializeSeed<'de> for Versions {
    type Value = Result<Vec<ChartDetails>, String>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Versions {
    type Value = Result<Vec<ChartDetails>, String>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list of versions")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut versions = Vec::new();
        while let Some(entry) = list.next_element::<Option<Entry>>()? {
            let Some(Entry { version: Some(version), app_version, created, deprecated }) = entry else {
                continue;
            };
            if versions.len() <= MAX_VERSIONS {
                let created_at = created.and_then(|date| date.parse().ok());
                let deprecated = deprecated.is_some_and(|word| word.eq_ignore_ascii_case("true"));
                versions.push(ChartDetails { version, app_version, created_at, deprecated });
            }
        }
        Ok(if versions.len() > MAX_VERSIONS {
            Err(format!("it lists more than {MAX_VERSIONS} versions of the chart"))
        } else {
            Ok(versions)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn versions(index: &str) -> Result<Vec<ChartDetails>> {
        Ok(parse(index.as_bytes(), &["web".to_owned()])?.remove("web").context("no web")?.unwrap())
    }

    #[test]
    fn an_untidy_index_is_read_in_yaml_and_in_json() {
        let yaml = "\u{feff}apiVersion: v1\r\nentries:\r\n  2048: [{version: {odd: 12e4567}}]\r\n  web:\r\n  - null\r\n  - {name: web}\r\n  \
                    - {version: 1.10, appVersion: 2.20, deprecated: true, created: 2026-01-02T03:04:05.123456789+02:00}\r\n";
        let json = r#"{"entries": {"web": [{"version": "1.10", "appVersion": "2.20", "deprecated": true, "created": "2026-01-02T01:04:05.123456Z"}]}}"#;
        let created_at = "2026-01-02T01:04:05.123456Z".parse().ok();
        let expected = [ChartDetails {
            version: "1.10".into(),
            app_version: Some("2.20".into()),
            created_at,
            deprecated: true,
        }];
        assert_eq!(versions(yaml).unwrap(), expected);
        assert_eq!(versions(json).unwrap(), expected);
    }

    #[test]
    fn what_is_no_index_says_so() {
        for body in
            ["", "<html><body>Sign in</body></html>", "apiVersion: v1", "entries:\n  web: [{version: \"1.0"]
        {
            let error = versions(body).unwrap_err().to_string();
            assert!(error.contains("not a chart index"), "{body}: {error}");
        }
    }
}
