//! Nomad's HTTP API.

use anyhow::{Context, Result, bail};
use goliash_host::Host;
use goliash_host::credentials::{self, Destination, Secret};
use goliash_host::fetch::{self, MAX_API_REPLY_BYTES};
use goliash_host::process::non_blank;
use goliash_shared::settings::NomadSettings;
use serde::de::DeserializeOwned;
use url::Url;

use crate::collectors::Collection;
use crate::collectors::paging::{self, Listed};

const DEFAULT_ADDRESS: &str = "http://127.0.0.1:4646";
const PAGE_SIZE: &str = "200";

pub struct Api {
    client: reqwest::Client,
    address: Url,
    pub region: Option<String>,
    token: Option<Secret>,
}

/// The target's address, else this host's own.
pub fn destination(host: &Host, address: &str) -> Result<Destination> {
    let (typed, own) = (non_blank(address), host.variable("NOMAD_ADDR"));
    let url = Url::parse(typed.as_deref().or(own).unwrap_or(DEFAULT_ADDRESS)).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.context("the Nomad address must look like https://nomad.example.com:4646")?;
    let is_set_locally =
        own.and_then(|own| Url::parse(own).ok()).is_some_and(|own| own.origin() == url.origin());
    Ok(Destination { url, is_set_locally })
}

impl Api {
    pub async fn connect(host: &Host, settings: &NomadSettings, credential: Option<&str>) -> Result<Self> {
        let cluster = destination(host, &settings.address)?;
        let token = match credential {
            Some(name) => Some(credentials::resolve(host, name, &cluster).await?),
            None => credentials::nomad_token(host, &cluster).await?,
        };
        let builder = host
            .http_builder_with(credentials::tls_config(host, &settings.client_cert_ref, &cluster).await?)?;
        Ok(Self {
            // A redirect would carry the token's header to wherever it points.
            client: builder.redirect(reqwest::redirect::Policy::none()).build()?,
            address: cluster.url,
            region: non_blank(&settings.region),
            token,
        })
    }

    /// All pages of `jobs` or `allocations`.
    pub async fn list<T: DeserializeOwned>(
        &self,
        route: &str,
        namespace: &str,
        collection: &mut Collection,
    ) -> Result<Listed<T>> {
        let page = |token: Option<String>| async move {
            let mut query = vec![("per_page", PAGE_SIZE), ("task_states", "false")];
            query.extend(token.as_deref().map(|token| ("next_token", token)));
            let page = self.send::<Option<Vec<T>>>(&[route], namespace, &query).await?;
            let (items, next) = page.context("404 Not Found; check the address")?;
            Ok((items.unwrap_or_default(), next))
        };
        let place =
            if namespace == "*" { "any namespace".to_owned() } else { format!("namespace {namespace}") };
        paging::list(
            &format!("{route} in {place} at {}", fetch::public_address(&self.address)),
            collection,
            page,
        )
        .await
    }

    /// `None` if it is gone.
    pub async fn get<T: DeserializeOwned>(&self, route: &[&str], namespace: &str) -> Result<Option<T>> {
        Ok(self.send(route, namespace, &[]).await?.map(|(body, _)| body))
    }

    async fn send<T: DeserializeOwned>(
        &self,
        route: &[&str],
        namespace: &str,
        query: &[(&str, &str)],
    ) -> Result<Option<(T, Option<String>)>> {
        let mut url = self.address.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().push("v1").extend(route);
        }
        let mut request =
            self.client.get(url).query(&[("namespace", Some(namespace)), ("region", self.region.as_deref())]);
        if let Some(token) = &self.token {
            request = request.header("X-Nomad-Token", token.expose());
        }
        let reply = fetch::with_retries(request.query(query), MAX_API_REPLY_BYTES).await?;
        match reply.status.as_u16() {
            200 => {}
            404 => return Ok(None),
            403 => {
                let rights =
                    if route[0] == "agent" { "the node policy read" } else { "list-jobs and read-job" };
                bail!("{}; it needs a token with {rights}", reply.refusal(self.token.as_ref()))
            }
            _ => bail!(reply.refusal(self.token.as_ref())),
        }
        let next = reply
            .headers
            .get("X-Nomad-NextToken")
            .map(|token| String::from_utf8_lossy(token.as_bytes()).into_owned());
        // The parser's own message quotes the value at fault, which may come from a task's environment.
        let body =
            serde_json::from_slice(&reply.body).ok().context("the answer is not what Nomad's API gives")?;
        Ok(Some((body, next)))
    }
}
