//! The identity that this host runs as on Google Cloud or Azure, as a registry credential.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use goliash_host::Host;
use goliash_host::credentials::Secret;
use goliash_host::fetch::{self, REQUEST_TIMEOUT};
use reqwest::RequestBuilder;
use reqwest::redirect::Policy;

use crate::credential::Credential;
use crate::endpoint::Endpoint;
use crate::http::form;

/// Outside Google Cloud nothing answers.
const METADATA_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_REPLY_BYTES: usize = 1 << 20;
const AZURE_TOKEN_USER: &str = "00000000-0000-0000-0000-000000000000";

/// Whole suffixes only, so that a look-alike host gets no token.
pub fn is_google(host: &Host, registry: &str) -> bool {
    let is_theirs =
        registry == "gcr.io" || registry.ends_with(".gcr.io") || registry.ends_with("-docker.pkg.dev");
    is_theirs && (!host.is_offline() || host.variable("GCE_METADATA_HOST").is_some())
}

pub fn is_azure(host: &Host, registry: &str) -> bool {
    let authority = host.variable("AZURE_AUTHORITY_HOST");
    // A token of one cloud is not for another's registries.
    let suffix = match authority.unwrap_or_default().trim_end_matches('/').rsplit('.').next() {
        Some("cn") => ".azurecr.cn",
        Some("us") => ".azurecr.us",
        _ => ".azurecr.io",
    };
    registry.ends_with(suffix)
        && host.variable("AZURE_FEDERATED_TOKEN_FILE").is_some()
        && (!host.is_offline() || authority.is_some())
}

pub async fn google(host: &Host) -> Result<Credential> {
    let server = host.variable("GCE_METADATA_HOST").unwrap_or("metadata.google.internal");
    let server = server.trim_start_matches("http://").trim_end_matches('/');
    let client = host.http_builder()?.no_proxy().redirect(Policy::none()).build()?;
    let request =
        client.get(format!("http://{server}/computeMetadata/v1/instance/service-accounts/default/token"));
    let token =
        field(request.header("Metadata-Flavor", "Google").timeout(METADATA_TIMEOUT), "access_token").await;
    let password = token.context("Google's metadata server gave no token")?;
    Ok(Credential::Basic { user: "oauth2accesstoken".to_owned(), password })
}

pub async fn azure(host: &Host, endpoint: &Endpoint) -> Result<Credential> {
    let variable =
        |name: &str| host.variable(name).with_context(|| format!("Azure Workload Identity needs {name}"));
    let (tenant, file) = (variable("AZURE_TENANT_ID")?, variable("AZURE_FEDERATED_TOKEN_FILE")?);
    let assertion = tokio::fs::read_to_string(file).await.with_context(|| format!("cannot read {file}"))?;
    let authority = host.variable("AZURE_AUTHORITY_HOST").unwrap_or("https://login.microsoftonline.com");
    let client = host.http_builder()?.redirect(Policy::none()).timeout(REQUEST_TIMEOUT).build()?;

    let sign_in = [
        ("grant_type", "client_credentials"),
        ("client_id", variable("AZURE_CLIENT_ID")?),
        ("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"),
        ("client_assertion", assertion.trim()),
        ("scope", "https://containerregistry.azure.net/.default"),
    ];
    let request = client.post(format!("{}/{tenant}/oauth2/v2.0/token", authority.trim_end_matches('/')));
    let access =
        field(form(request, &sign_in), "access_token").await.context("Azure did not sign the identity in")?;

    let exchange = [
        ("grant_type", "access_token"),
        ("service", &endpoint.registry),
        ("tenant", tenant),
        ("access_token", access.expose()),
    ];
    let request = form(client.post(endpoint.origin.join("/oauth2/exchange")?), &exchange);
    let token =
        field(request, "refresh_token").await.context("the registry did not take the Azure identity")?;
    Ok(Credential::Basic { user: AZURE_TOKEN_USER.to_owned(), password: token })
}

/// One field of a JSON answer. A failure gives the status alone, since these servers can echo what they were sent.
async fn field(request: RequestBuilder, name: &str) -> Result<Secret> {
    let reply = fetch::once(request, MAX_REPLY_BYTES).await?;
    ensure!(reply.status.is_success(), "it answered {}", reply.status);
    let body: serde_json::Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    body[name].as_str().map(Secret::new).with_context(|| format!("its answer has no {name}"))
}
