//! Amazon ECR, through its own API, which needs only `ecr:ListImages` and gives digests with the tags.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use aws_sdk_ecr::Client;
use aws_sdk_ecr::error::ProvideErrorMetadata;
use aws_sdk_ecr::types::{ImageIdentifier, ListImagesFilter, TagStatus};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use goliash_host::credentials::Secret;
use goliash_host::{Host, aws, fetch};
use goliash_shared::image::is_digest;
use goliash_shared::time::Timestamp;
use url::Url;

use super::credential::Credential;
use super::distribution::MANIFEST_TYPES;
use super::manifests::{Head, Manifest, Manifests, Tags};

const PAGE_SIZE: i32 = 1000;
const MAX_CONFIG_BYTES: usize = 4 << 20;

#[derive(Debug, PartialEq)]
pub struct Account<'a> {
    id: &'a str,
    region: &'a str,
    fips: bool,
}

pub struct Repository<'a> {
    pub client: Client,
    pub account: Account<'a>,
    pub name: &'a str,
    pub host: &'a Host,
    /// For blobs, which are at signed addresses.
    pub http: &'a reqwest::Client,
}

impl<'a> Account<'a> {
    /// `None` unless `registry` is an ECR host.
    pub fn of(registry: &'a str) -> Option<Self> {
        let (id, service, region) = match registry.split('.').collect::<Vec<_>>()[..] {
            [id, "dkr", service @ ("ecr" | "ecr-fips"), region, "amazonaws", "com"]
            | [id, "dkr", service @ ("ecr" | "ecr-fips"), region, "amazonaws", "com", "cn"]
            | [id, service @ ("dkr-ecr" | "dkr-ecr-fips"), region, "on", "aws"] => (id, service, region),
            _ => return None,
        };
        let is_account = id.len() == 12 && id.bytes().all(|byte| byte.is_ascii_digit());
        is_account.then_some(Self { id, region, fips: service.ends_with("fips") })
    }

    pub async fn client(&self, host: &Host, profile: Option<String>) -> Result<Client> {
        let mut config =
            aws_sdk_ecr::config::Builder::from(&aws::configure(host, self.region, profile).await?);
        if self.fips && !has_own_endpoint(host) {
            config = config.use_fips(true);
        }
        Ok(Client::from_conf(config.build()))
    }
}

/// The user and password that pull from the account's registry for the next twelve hours.
pub async fn login(client: &Client) -> Result<Credential> {
    let answer = client.get_authorization_token().send().await.map_err(aws::sanitize_error)?;
    let token = answer.authorization_data().first().and_then(|data| data.authorization_token());
    let login = token.and_then(|token| String::from_utf8(BASE64_STANDARD.decode(token).ok()?).ok());
    let (user, password) =
        login.as_deref().and_then(|login| login.split_once(':')).context("ECR gave no login")?;
    Ok(Credential::Basic { user: user.to_owned(), password: Secret::new(password) })
}

pub fn has_own_endpoint(host: &Host) -> bool {
    host.variable("AWS_ENDPOINT_URL_ECR").or(host.variable("AWS_ENDPOINT_URL")).is_some()
}

impl Repository<'_> {
    pub async fn tags(&self) -> Result<Tags> {
        let tagged = ListImagesFilter::builder().tag_status(TagStatus::Tagged).build();
        let request = self.client.list_images().registry_id(self.account.id).repository_name(self.name);
        let request = request.filter(tagged).max_results(PAGE_SIZE);
        let (mut tags, mut token, mut tokens) = (Tags::new(), None, BTreeSet::new());
        loop {
            let page = request.clone().set_next_token(token).send().await.map_err(aws::sanitize_error)?;
            let images = page.image_ids.into_iter().flatten();
            tags.extend(images.filter_map(|image| Some((image.image_tag?, image.image_digest))));
            token = page.next_token.filter(|token| !token.is_empty());
            let Some(next) = &token else { return Ok(tags) };
            ensure!(tokens.insert(next.clone()), "its pages of tags run in a circle");
        }
    }
}

impl Manifests for Repository<'_> {
    /// The list has given the digest of every tag.
    async fn head(&mut self, reference: &str) -> Result<Option<Head>> {
        Ok(is_digest(reference).then(|| Head { digest: reference.to_owned(), is_index: None }))
    }

    async fn digest(&mut self, _tag: &str) -> Result<Option<String>> {
        Ok(None)
    }

    async fn is_cache(&mut self, _listed: &Tags) -> Result<bool> {
        let request = self.client.describe_pull_through_cache_rules().registry_id(self.account.id);
        let rules = request.max_results(PAGE_SIZE).send().await.map_err(aws::sanitize_error)?;
        let mut prefixes =
            rules.pull_through_cache_rules().iter().filter_map(|rule| rule.ecr_repository_prefix());
        Ok(prefixes.any(|prefix| self.name.strip_prefix(prefix).is_some_and(|rest| rest.starts_with('/'))))
    }

    async fn created_at(&mut self, digest: &str) -> Result<Option<Timestamp>> {
        let request = self.client.describe_images().registry_id(self.account.id).repository_name(self.name);
        let reply = request.image_ids(ImageIdentifier::builder().image_digest(digest).build()).send().await;
        let mut images = reply.map_err(aws::sanitize_error)?.image_details.into_iter().flatten();
        Ok(images
            .find_map(|image| image.image_pushed_at)
            .map(|pushed| Timestamp::from_seconds(pushed.secs())))
    }

    async fn platforms(&mut self, index: &str) -> Result<Vec<String>> {
        Ok(self.manifest(index).await?.unwrap_or_default().platforms())
    }

    async fn manifest(&mut self, reference: &str) -> Result<Option<Manifest>> {
        let image = match is_digest(reference) {
            true => ImageIdentifier::builder().image_digest(reference),
            false => ImageIdentifier::builder().image_tag(reference),
        };
        let request = self.client.batch_get_image().registry_id(self.account.id).repository_name(self.name);
        let request = request
            .image_ids(image.build())
            .set_accepted_media_types(Some(MANIFEST_TYPES.map(String::from).into()));
        let images = match request.send().await {
            // `ecr:BatchGetImage` is optional.
            Err(error) if is_denied(&error) => None,
            other => other.map_err(aws::sanitize_error)?.images,
        };
        let manifest = images.into_iter().flatten().find_map(|image| image.image_manifest);
        Ok(manifest.and_then(|manifest| serde_json::from_str(&manifest).ok()))
    }

    async fn config(&mut self, digest: &str) -> Result<serde_json::Value> {
        let request = self.client.get_download_url_for_layer().registry_id(self.account.id);
        let reply = request.repository_name(self.name).layer_digest(digest).send().await;
        let url: Url = reply.map_err(aws::sanitize_error)?.download_url.unwrap_or_default().parse()?;
        let name = url.host_str().unwrap_or_default();
        ensure!(
            !self.host.is_offline() || fetch::is_loopback(&url) || self.host.allows_offline(name),
            "GOLIASH_OFFLINE forbids {name}; name it in GOLIASH_OFFLINE_HOSTS"
        );
        let blob = fetch::with_retries(self.http.get(url), MAX_CONFIG_BYTES).await?;
        ensure!(blob.status.is_success(), "its storage answered {}", blob.status);
        Ok(serde_json::from_slice(&blob.body).unwrap_or_default())
    }
}

/// ECR answers 400 both to a missing right and when it throttles, so only the code tells them apart.
fn is_denied(error: &impl ProvideErrorMetadata) -> bool {
    error.code().is_some_and(|code| code.contains("AccessDenied"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_amazons_own_hosts_are_ecr() {
        for (host, region, fips) in [
            ("123456789012.dkr.ecr.eu-west-1.amazonaws.com", "eu-west-1", false),
            ("123456789012.dkr.ecr.cn-north-1.amazonaws.com.cn", "cn-north-1", false),
            ("123456789012.dkr.ecr-fips.us-east-1.amazonaws.com", "us-east-1", true),
            ("123456789012.dkr-ecr.eu-west-1.on.aws", "eu-west-1", false),
        ] {
            assert_eq!(Account::of(host), Some(Account { id: "123456789012", region, fips }));
        }
        for host in [
            "public.ecr.aws",
            "123456789012.dkr.ecr.eu-west-1.amazonaws.com.test",
            "a.dkr.ecr.x.amazonaws.com",
        ] {
            assert_eq!(Account::of(host), None);
        }
    }
}
