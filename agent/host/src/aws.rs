//! Region, credentials, retries and transport for the AWS SDK.

use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::retry::RetryConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::tls::{Provider, TlsContext, TrustStore};
use aws_smithy_http_client::{Builder, Connector};
use aws_smithy_runtime_api::client::http::{
    HttpClient, HttpConnector, HttpConnectorFuture, SharedHttpClient, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;

use crate::Host;
use crate::fetch::REQUEST_TIMEOUT;
use crate::host::CONNECT_TIMEOUT;
use crate::process::non_blank;

type SdkError<E> = aws_smithy_runtime_api::client::result::SdkError<E, HttpResponse>;

/// The rate limits are shared with the account's deploy tools, so throttling is normal.
const MAX_ATTEMPTS: u32 = 6;
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(200);
const INSTANCE_METADATA: [&str; 2] = ["http://169.254.169.254", "http://[fd00:ec2::254]"];

/// The default chain, or only `profile`: keys in the environment must not stand in for another account's.
pub async fn configure(host: &Host, region: &str, profile: Option<String>) -> Result<SdkConfig> {
    let http_client = http_client(host)?;
    let timeouts =
        TimeoutConfig::builder().connect_timeout(CONNECT_TIMEOUT).operation_attempt_timeout(REQUEST_TIMEOUT);
    let mut loader = aws_config::defaults(BehaviorVersion::latest())
        .http_client(http_client.clone())
        .timeout_config(timeouts.build())
        .retry_config(
            RetryConfig::standard().with_max_attempts(MAX_ATTEMPTS).with_initial_backoff(FIRST_RETRY_DELAY),
        );
    if let Some(region) = non_blank(region) {
        loader = loader.region(Region::new(region.to_lowercase()));
    }
    if let Some(profile) = &profile {
        loader = loader.profile_name(profile);
    }
    let config = loader.load().await;
    ensure!(config.region().is_some(), "no AWS region is set; give the target a region");
    let Some(profile) = profile else { return Ok(config) };
    let settings =
        ProviderConfig::without_region().with_region(config.region().cloned()).with_http_client(http_client);
    let credentials =
        ProfileFileCredentialsProvider::builder().configure(&settings).profile_name(profile).build();
    let credentials = aws_credential_types::provider::SharedCredentialsProvider::new(credentials);
    Ok(config.into_builder().credentials_provider(credentials).build())
}

fn http_client(host: &Host) -> Result<SharedHttpClient> {
    let trusted =
        host.authorities_pem().into_iter().fold(TrustStore::default(), TrustStore::with_pem_certificate);
    let tls = TlsContext::builder().with_trust_store(trusted).build()?;
    let proxy = match host.https_proxy() {
        Some(address) => ProxyConfig::https(address)
            .map_err(|_| anyhow!("HTTPS_PROXY is not a URL"))?
            .no_proxy(host.proxy_exemptions()),
        None => ProxyConfig::disabled(),
    };
    let client = Builder::new().build_with_connector_fn(move |settings, components| {
        let mut connector = Connector::builder().proxy_config(proxy.clone());
        connector.set_connector_settings(settings.cloned());
        connector.set_sleep_impl(components.and_then(|components| components.sleep_impl()));
        #[allow(deprecated)]
        connector.tls_provider(Provider::Rustls(CryptoMode::Ring)).tls_context(tls.clone()).build()
    });
    if !host.is_offline() || host.variable("AWS_EC2_METADATA_SERVICE_ENDPOINT").is_some() {
        return Ok(client);
    }
    Ok(http_client_fn(move |settings, components| {
        SharedHttpConnector::new(Offline(client.http_connector(settings, components)))
    }))
}

/// Keeps the SDK from probing the instance metadata address, which no setting names.
#[derive(Debug)]
struct Offline(SharedHttpConnector);

impl HttpConnector for Offline {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        if INSTANCE_METADATA.iter().any(|address| request.uri().starts_with(address)) {
            let refusal =
                "GOLIASH_OFFLINE forbids instance metadata unless AWS_EC2_METADATA_SERVICE_ENDPOINT names it";
            return HttpConnectorFuture::ready(Err(ConnectorError::user(refusal.into())));
        }
        self.0.call(request)
    }
}

/// Whether a policy forbids the call. Expired or unknown credentials also get a 403, with another code.
pub fn is_forbidden<E: ProvideErrorMetadata>(error: &SdkError<E>) -> bool {
    status_of(error) == Some(403) && error.code().is_none_or(|code| code.contains("AccessDenied"))
}

pub fn status_of<E>(error: &SdkError<E>) -> Option<u16> {
    error.raw_response().map(|response| response.status().as_u16())
}

/// AWS's own code and message, and never the reply, which can hold a function's environment.
pub fn sanitize_error<E>(error: SdkError<E>) -> anyhow::Error
where
    E: ProvideErrorMetadata + std::error::Error + Send + Sync + 'static,
{
    if let Some(status) = status_of(&error) {
        let code = error.code().map_or(format!("an unreadable answer with status {status}"), str::to_owned);
        return error.message().map_or(anyhow!("{code}"), |message| anyhow!("{code} ({message})"));
    }
    let error = anyhow::Error::new(error);
    let lacks_credentials = |cause: &(dyn std::error::Error + 'static)| {
        let text = cause.to_string();
        text.contains("credential") || text.contains("auth scheme")
    };
    if error.chain().any(lacks_credentials) {
        // The details can quote a line of the credentials file or a sign-in command's output.
        return anyhow!(
            "no usable AWS credentials; check the host's role or keys, or the profile that credentials_ref names"
        );
    }
    error
}
