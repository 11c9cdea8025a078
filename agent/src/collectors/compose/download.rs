//! Fetches a file from the web. Its token and its password stay on its own site.

use anyhow::{Context, Result, bail};
use goliash_host::credentials::{self, Destination};
use goliash_host::{Host, fetch};
use reqwest::header::{AUTHORIZATION, LOCATION};
use reqwest::redirect::Policy;
use url::Url;

const MAX_REDIRECTS: usize = 5;

pub struct Downloader {
    host: Host,
    client: reqwest::Client,
    credential: Option<String>,
}

impl Downloader {
    pub fn new(host: &Host, credential: Option<&str>) -> Result<Self> {
        // reqwest would give the token back to another site that redirects once more within itself.
        let client = host.http_builder()?.redirect(Policy::none()).build()?;
        Ok(Self { host: host.clone(), client, credential: credential.map(str::to_owned) })
    }

    pub async fn get(&self, first: &Url, max_bytes: usize) -> Result<Vec<u8>> {
        // reqwest turns an address's user and password into a header.
        let mut signed = self.client.get(first.clone());
        if let Some(name) = &self.credential {
            let site = Destination { url: first.clone(), is_set_locally: false };
            signed = signed.bearer_auth(credentials::resolve(&self.host, name, &site).await?.expose());
        }
        let signed = signed.build().ok().context("the address or a credential is not valid in a request")?;
        let authorization = signed.headers().get_all(AUTHORIZATION).iter().next_back();
        let mut url = signed.url().clone();
        for _ in 0..=MAX_REDIRECTS {
            let mut request = self.client.get(url.clone());
            if let Some(value) = authorization.filter(|_| url.origin() == first.origin()) {
                request = request.header(AUTHORIZATION, value);
            }
            let reply = fetch::with_retries(request, max_bytes).await?;
            let next =
                reply.headers.get(LOCATION).and_then(|location| url.join(location.to_str().ok()?).ok());
            // The body is left out, since an error page may repeat a secret from the address.
            url = match (reply.status.as_u16(), next) {
                (200 | 203, _) => return Ok(reply.body),
                (300..=399, Some(next)) if self.may_follow(first, &next) => next,
                (300..=399, _) => bail!("{}; give the address that it redirects to", reply.status),
                (401 | 403 | 404, _) => {
                    bail!("{}; check the address, and the token that credentials_ref names", reply.status)
                }
                _ => bail!("{}", reply.status),
            };
        }
        bail!("it redirects more than {MAX_REDIRECTS} times")
    }

    fn may_follow(&self, first: &Url, next: &Url) -> bool {
        let may_contact =
            !self.host.is_offline() || self.host.allows_offline(next.host_str().unwrap_or_default());
        next.origin() == first.origin() || (next.scheme() == "https" && may_contact)
    }
}
