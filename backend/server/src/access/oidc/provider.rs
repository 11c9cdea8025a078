//! Talks to the identity provider, and checks its ID token.
//!
//! Its metadata and keys are fetched for each sign-in. Those are rare, and a rotated key then just works.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use goliash_host::Host;
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use reqwest::RequestBuilder;
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use url::{Url, form_urlencoded};

use super::Flow;
use crate::settings::{DISCOVERY_PATH, OidcSettings};

const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_ANSWER_BYTES: usize = 1 << 20;

pub type Claims = Map<String, Value>;

pub struct Provider<'a> {
    settings: &'a OidcSettings,
    http: reqwest::Client,
    metadata: Metadata,
    page: Url,
}

#[derive(Deserialize)]
struct Metadata {
    issuer: String,
    authorization_endpoint: String,
    token_endpoint: String,
    jwks_uri: String,
    userinfo_endpoint: Option<String>,
    scopes_supported: Option<Vec<String>>,
    token_endpoint_auth_methods_supported: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Tokens {
    id_token: String,
    access_token: Option<String>,
}

#[derive(Deserialize)]
struct KeySet {
    /// Read one by one, so that a key of an unknown type does not cost the others.
    keys: Vec<Value>,
}

impl<'a> Provider<'a> {
    pub async fn discover(settings: &'a OidcSettings, host: &Host) -> Result<Self> {
        let (http, address) = (host.http_client()?, format!("{}{DISCOVERY_PATH}", settings.issuer));
        let metadata: Metadata =
            fetch(http.get(&address)).await.with_context(|| format!("cannot read {address}"))?;
        ensure!(
            metadata.issuer.trim_end_matches('/') == settings.issuer,
            "the provider calls itself {:?}; set GOLIASH_OIDC_ISSUER to that",
            metadata.issuer
        );
        let page = metadata.authorization_endpoint.parse().context("the authorization endpoint is no URL")?;
        Ok(Self { settings, http, metadata, page })
    }

    pub fn sign_in_page(self, flow: &Flow, callback: &str) -> Url {
        // Some providers give groups only for this scope, and others refuse a scope that they do not know.
        let asks_for_groups =
            !self.settings.role_map.is_empty() && lists(&self.metadata.scopes_supported, "groups");
        let mut page = self.page;
        page.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", &self.settings.client_id),
            ("redirect_uri", callback),
            ("scope", if asks_for_groups { "openid email profile groups" } else { "openid email profile" }),
            ("state", &flow.state()),
            ("nonce", &flow.nonce()),
            ("code_challenge", &flow.challenge()),
            ("code_challenge_method", "S256"),
        ]);
        page
    }

    /// What the provider vouches for about the person.
    pub async fn redeem(&self, flow: &Flow, callback: &str, code: &str) -> Result<Claims> {
        let tokens: Tokens = fetch(self.token_request(flow, callback, code)?)
            .await
            .context("the provider gave no ID token")?;
        let keys =
            fetch(self.http.get(&self.metadata.jwks_uri)).await.context("cannot read the provider's keys")?;
        let mut claims = self.verify(&tokens.id_token, keys, flow).context("the ID token does not hold")?;

        claims.retain(|_, value| !value.is_null());
        let lacks_email = !claims.contains_key("email");
        let lacks_groups =
            !self.settings.role_map.is_empty() && !claims.contains_key(&self.settings.groups_claim);
        let needs_info = lacks_email || lacks_groups;
        // Okta says only in the user info whether an address is verified.
        let wants_info = needs_info || !claims.contains_key("email_verified");
        let (true, Some(address), Some(token)) =
            (wants_info, &self.metadata.userinfo_endpoint, tokens.access_token)
        else {
            return Ok(claims);
        };
        let mut info = match fetch::<Claims>(self.http.get(address).bearer_auth(token)).await {
            Ok(info) => info,
            // The address then stays unverified, which a group or a known subject does not mind.
            Err(error) if !needs_info => {
                tracing::warn!("cannot read the user info: {:?}", format!("{error:#}"));
                return Ok(claims);
            }
            Err(error) => return Err(error.context("cannot read the user info")),
        };
        ensure!(info.get("sub") == claims.get("sub"), "the user info is about someone else");
        info.retain(|_, value| !value.is_null());
        // An address and its `email_verified` must come from the same answer.
        let email = |claims: &Claims| claims.get("email").and_then(Value::as_str).map(str::to_lowercase);
        if lacks_email {
            claims.remove("email_verified");
        } else if email(&info) != email(&claims) {
            info.remove("email_verified");
        }
        info.extend(claims);
        Ok(info)
    }

    fn token_request(&self, flow: &Flow, callback: &str, code: &str) -> Result<RequestBuilder> {
        let (id, verifier) = (self.settings.client_id.as_str(), flow.verifier());
        let mut request = self.http.post(&self.metadata.token_endpoint);
        let mut form = vec![
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", callback),
            ("code_verifier", &verifier),
        ];
        let methods = &self.metadata.token_endpoint_auth_methods_supported;
        match self.settings.client_secret.as_deref() {
            None => form.push(("client_id", id)),
            Some(secret)
                if lists(methods, "client_secret_post") && !lists(methods, "client_secret_basic") =>
            {
                form.extend([("client_id", id), ("client_secret", secret)]);
            }
            Some(secret) => {
                let encoded =
                    |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
                request = request.basic_auth(encoded(id), Some(encoded(secret)));
            }
        }
        Ok(request
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .body(serde_urlencoded::to_string(form)?))
    }

    fn verify(&self, token: &str, set: KeySet, flow: &Flow) -> Result<Claims> {
        let header = jsonwebtoken::decode_header(token)?;
        ensure!(
            !matches!(header.alg, Algorithm::HS256 | Algorithm::HS384 | Algorithm::HS512),
            "it is signed with {:?}; have the provider sign with a published key, as with RS256",
            header.alg
        );
        let mut rules = Validation::new(header.alg);
        rules.set_issuer(&[&self.metadata.issuer]);
        rules.set_audience(&[&self.settings.client_id]);
        rules.set_required_spec_claims(&["iss", "aud", "sub", "exp"]);
        rules.validate_nbf = true;

        let keys = set.keys.into_iter().filter_map(|key| serde_json::from_value::<Jwk>(key).ok());
        let mut outcome = Err(anyhow!("the provider publishes no key with the id {:?}", header.kid));
        for key in keys.filter(|key| header.kid.is_none() || key.common.key_id == header.kid) {
            let open =
                || Ok(jsonwebtoken::decode::<Claims>(token, &DecodingKey::from_jwk(&key)?, &rules)?.claims);
            outcome = outcome.or_else(|_| open());
        }
        let claims = outcome?;
        ensure!(
            claims.get("nonce").is_some_and(|nonce| *nonce == flow.nonce()),
            "its nonce is another sign-in's"
        );
        ensure!(
            claims.get("azp").is_none_or(|party| *party == self.settings.client_id),
            "it was issued to another client"
        );
        Ok(claims)
    }
}

fn lists(list: &Option<Vec<String>>, word: &str) -> bool {
    list.iter().flatten().any(|entry| entry == word)
}

async fn fetch<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
    let mut response = request.header(ACCEPT, "application/json").timeout(TIMEOUT).send().await?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend(chunk);
        ensure!(body.len() <= MAX_ANSWER_BYTES, "the answer is over 1 MiB");
    }
    if !response.status().is_success() {
        let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
        let said = ["error", "error_description"].map(|key| answer[key].as_str().unwrap_or_default());
        bail!("it answered {} {}", response.status(), said.join(" ").trim());
    }
    serde_json::from_slice(&body).context("the answer is not what OpenID Connect describes")
}
