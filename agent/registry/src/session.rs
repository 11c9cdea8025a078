//! Requests for one repository with one credential: challenges, tokens and redirects.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use goliash_host::Host;
use goliash_host::credentials::Secret;
use goliash_host::errors::first_line;
use goliash_host::fetch::{Reply, is_loopback};
use goliash_shared::protocol::null_as_empty;
use http_auth::ChallengeParser;
use reqwest::header::{ACCEPT, WWW_AUTHENTICATE};
use reqwest::{Client, Method, RequestBuilder, StatusCode};
use serde::Deserialize;
use url::{Origin, Url};

use super::credential::Credential;
use super::endpoint::Endpoint;
use super::http::{form, header};
use super::rate_limit::RateLimiter;

pub const MAX_REDIRECTS: usize = 5;

/// The registry turned the credential down, or has no such repository. Registries do not tell the two apart.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refused(pub String);

/// Any other status but success.
#[derive(Debug, thiserror::Error)]
#[error("it answered {text}")]
pub struct UnexpectedStatus {
    pub status: StatusCode,
    text: String,
}

/// A registry's pull quota runs out on its own, and must then not pause the requests that cost no pull.
#[derive(Default)]
pub struct RateLimiters {
    pub free: RateLimiter,
    pulls: RateLimiter,
}

pub struct Session<'a> {
    /// It follows no redirect by itself.
    pub client: &'a Client,
    limiters: &'a RateLimiters,
    pub endpoint: Endpoint,
    pub credential: &'a Credential,
    host: &'a Host,
    /// The authorization in use for each origin. Only the endpoint's own derives from the credential.
    grants: Vec<(Origin, Credential)>,
}

enum Challenge {
    Basic,
    Bearer(BTreeMap<String, String>),
}

impl<'a> Session<'a> {
    pub fn new(
        client: &'a Client,
        limiters: &'a RateLimiters,
        endpoint: Endpoint,
        credential: &'a Credential,
        host: &'a Host,
    ) -> Self {
        Self { client, limiters, endpoint, credential, host, grants: Vec::new() }
    }

    pub fn url(&self, path: &str) -> Result<Url> {
        Ok(self.endpoint.origin.join(&format!("/v2/{}/{path}", self.endpoint.name))?)
    }

    /// The answer and the address that gave it. Any status but success is an error.
    pub async fn request(&mut self, method: Method, mut url: Url, accept: &str) -> Result<(Reply, Url)> {
        let is_pull = method == Method::GET && !url.path().ends_with("/tags/list");
        let limiter = if is_pull { &self.limiters.pulls } else { &self.limiters.free };
        for _ in 0..=MAX_REDIRECTS {
            let reply = self.send_authorised(limiter, &method, &url, accept).await?;
            match header(&reply, "location").filter(|_| reply.status.is_redirection()) {
                Some(location) => {
                    url = self.resolve_location(&url, location).context("its redirect cannot be followed")?
                }
                None if reply.status.is_success() => return Ok((reply, url)),
                None => return Err(self.failure(&reply)),
            }
        }
        bail!("it redirects more than {MAX_REDIRECTS} times")
    }

    /// Answers one challenge at most, which also renews a token that has run out between two pages.
    async fn send_authorised(
        &mut self,
        limiter: &RateLimiter,
        method: &Method,
        url: &Url,
        accept: &str,
    ) -> Result<Reply> {
        let is_home = url.origin() == self.endpoint.origin.origin();
        let credential = if is_home { self.credential } else { &Credential::Anonymous };
        let client = self.client;
        let request = |grant: &Credential| {
            with_credential(client.request(method.clone(), url.clone()).header(ACCEPT, accept), grant)
        };
        let held = self.grants.iter().rfind(|(origin, _)| *origin == url.origin()).map(|(_, grant)| grant);
        let direct = Some(credential).filter(|credential| matches!(credential, Credential::Bearer(_)));
        let reply = limiter.send(request(held.or(direct).unwrap_or(&Credential::Anonymous))).await?;
        let grant = match (challenge(&reply), credential) {
            (_, Credential::Bearer(_)) => return Ok(reply),
            (Some(Challenge::Bearer(parameters)), _) => {
                Credential::Bearer(self.token(url, &parameters, credential).await?)
            }
            (Some(Challenge::Basic), Credential::Basic { .. }) => credential.clone(),
            // Some registries hide a private repository behind 403 or 404, and never ask.
            (None, Credential::Basic { .. }) if held.is_none() && is_refusal(reply.status) => {
                credential.clone()
            }
            _ => return Ok(reply),
        };
        let reply = limiter.send(request(&grant)).await;
        self.grants.push((url.origin(), grant));
        reply
    }

    async fn token(
        &self,
        asked_by: &Url,
        challenge: &BTreeMap<String, String>,
        credential: &Credential,
    ) -> Result<Secret> {
        #[derive(Deserialize)]
        struct Issued {
            token: Option<String>,
            access_token: Option<String>,
        }
        let realm = challenge.get("realm").context("its challenge names no token server")?;
        let realm = self.resolve_location(asked_by, realm).context("its token server cannot be used")?;
        let own_scope = format!("repository:{}:pull", self.endpoint.name);
        let scopes = challenge.get("scope").unwrap_or(&own_scope).split(' ').map(|scope| ("scope", scope));
        let service = challenge.get("service").map(|service| ("service", service.as_str()));
        let fields: Vec<(&str, &str)> = service.into_iter().chain(scopes).collect();

        let mut posted = None;
        if let Credential::Refresh { token, .. } = credential {
            let grant = [
                ("grant_type", "refresh_token"),
                ("refresh_token", token.expose()),
                ("client_id", "goliash"),
            ];
            let reply = self
                .limiters
                .free
                .send(form(self.client.post(realm.clone()), &[&grant[..], &fields].concat()))
                .await?;
            posted = Some(reply).filter(|reply| !matches!(reply.status.as_u16(), 404 | 405));
        }
        let reply = match posted {
            Some(reply) => reply,
            None => {
                self.limiters
                    .free
                    .send(with_credential(self.client.get(realm).query(&fields), credential))
                    .await?
            }
        };
        if reply.status == StatusCode::BAD_REQUEST {
            // OAuth's way to say that a grant is no good.
            return Err(Refused(self.failure(&reply).to_string()).into());
        }
        ensure!(reply.status.is_success(), self.failure(&reply));
        let issued = serde_json::from_slice::<Issued>(&reply.body).ok();
        let mut tokens = issued.into_iter().flat_map(|issued| [issued.token, issued.access_token]).flatten();
        tokens.find(|token| !token.is_empty()).map(Secret::new).context("its token server gave no token")
    }

    /// The target of a redirect or a challenge, if it is safe to go there.
    pub fn resolve_location(&self, from: &Url, reference: &str) -> Result<Url> {
        let url = from.join(reference).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.context("it is no web address")?;
        ensure!(
            url.scheme() == "https" || from.scheme() == "http",
            "it leaves HTTPS for {}",
            url.authority()
        );
        let name = url.host_str().unwrap_or_default();
        let is_allowed =
            url.host() == self.endpoint.origin.host() || is_loopback(&url) || self.host.allows_offline(name);
        ensure!(
            is_allowed || !self.host.is_offline(),
            "GOLIASH_OFFLINE forbids {name}; name it in GOLIASH_OFFLINE_HOSTS"
        );
        Ok(url)
    }

    /// The status and the registry's error code. Its message is left out, since some echo what they were sent.
    fn failure(&self, reply: &Reply) -> anyhow::Error {
        #[derive(Deserialize)]
        struct Errors {
            #[serde(deserialize_with = "null_as_empty")]
            errors: Vec<Coded>,
        }
        #[derive(Deserialize)]
        struct Coded {
            code: String,
        }
        let errors =
            serde_json::from_slice::<Errors>(&reply.body).map(|body| body.errors).unwrap_or_default();
        let is_code = |code: &&String| code.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
        let code = errors.first().map(|error| &error.code).filter(is_code);
        let text =
            code.map_or(reply.status.to_string(), |code| format!("{} ({})", reply.status, first_line(code)));
        if is_refusal(reply.status) {
            Refused(text).into()
        } else {
            UnexpectedStatus { status: reply.status, text }.into()
        }
    }
}

pub fn is_refusal(status: StatusCode) -> bool {
    matches!(status.as_u16(), 401 | 403 | 404)
}

pub fn with_credential(request: RequestBuilder, credential: &Credential) -> RequestBuilder {
    match credential {
        Credential::Anonymous => request,
        Credential::Bearer(token) => request.bearer_auth(token.expose()),
        Credential::Basic { user, password: secret } | Credential::Refresh { user, token: secret } => {
            request.basic_auth(user, Some(secret.expose()))
        }
    }
}

fn challenge(reply: &Reply) -> Option<Challenge> {
    let headers = reply.headers.get_all(WWW_AUTHENTICATE).into_iter().filter_map(|value| value.to_str().ok());
    preferred(headers).filter(|_| reply.status == StatusCode::UNAUTHORIZED)
}

/// Of several challenges, Bearer is preferred.
fn preferred<'a>(headers: impl Iterator<Item = &'a str>) -> Option<Challenge> {
    let offered: Vec<_> =
        headers.flat_map(|value| ChallengeParser::new(value).map_while(Result::ok)).collect();
    let with = |scheme: &str| offered.iter().find(|challenge| challenge.scheme.eq_ignore_ascii_case(scheme));
    let bearer = with("bearer").map(|bearer| {
        let parameters =
            bearer.params.iter().map(|(name, value)| (name.to_ascii_lowercase(), value.to_unescaped()));
        Challenge::Bearer(parameters.collect())
    });
    bearer.or(with("basic").map(|_| Challenge::Basic))
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::fuzz::seeded())]

    #[test]
    fn a_garbled_challenge_hides_no_sound_one(garbled in r#"(Basic|realm|[ ,="\\]|[!-~]){0,16}"#, realm in "[ -~]{0,12}") {
        let sound = format!("bearer Realm=\"{}\"", realm.replace('\\', "\\\\").replace('"', "\\\""));
        let Some(Challenge::Bearer(parameters)) = preferred([&garbled, &sound].map(String::as_str).into_iter()) else {
            panic!("no Bearer challenge");
        };
        assert_eq!(parameters["realm"], realm);
    }
}
