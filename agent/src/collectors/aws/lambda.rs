//! Lambda functions, once per alias.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use aws_sdk_lambda::Client;
use aws_sdk_lambda::operation::get_function::GetFunctionOutput;
use aws_sdk_lambda::types::{
    AliasConfiguration, FunctionCodeLocation, FunctionConfiguration, LastUpdateStatus, State,
};
use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, stream};
use goliash_host::Host;
use goliash_host::aws::{configure, is_forbidden, sanitize_error, status_of};
use goliash_shared::protocol::{Workload, kind, label};
use goliash_shared::settings::LambdaSettings;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

use super::runtime::base_image;
use crate::collectors::replicas::{Condition, Labels, Replicas, digest_of, unknown_image};
use crate::collectors::{Collection, Collector, names, paging};

/// The account's deploys share a limit of 15 such calls a second, of which this takes a third.
const LIST_INTERVAL: Duration = Duration::from_millis(200);
const BURST: u32 = 10;
const CONCURRENT_FUNCTIONS: usize = 4;
const LATEST: &str = "$LATEST";
const LEFT_OUT: &str = "-";
const NO_TAGS: &str = "lambda:ListTags is not allowed, so tags such as goliash.service are missing";
const NO_ALIASES: &str = "lambda:ListAliases is not allowed, so only the latest code is reported";
const NO_DETAILS: &str = "lambda:GetFunction or lambda:ListTags is not allowed, so tags, images and the runtimes of aliases are missing";

pub struct Lambda {
    client: Client,
    settings: LambdaSettings,
    /// A leaky bucket: when the next list call would be due without the burst allowance.
    next_list_at: Mutex<Instant>,
}

/// What one version of a function runs.
#[derive(Clone)]
struct Code {
    image: String,
    digest: Option<String>,
    condition: Condition,
    revision: Option<String>,
    has_failed_update: bool,
}

enum Lookup {
    Found(Box<GetFunctionOutput>),
    Forbidden,
    Deleted,
}

impl Collector for Lambda {
    fn collect(&mut self) -> BoxFuture<'_, Result<Collection>> {
        self.read().boxed()
    }
}

impl Lambda {
    pub async fn open(host: &Host, settings: LambdaSettings, profile: Option<String>) -> Result<Self> {
        let client = Client::new(&configure(host, &settings.region, profile).await?);
        Ok(Self { client, settings, next_list_at: Mutex::new(Instant::now()) })
    }

    async fn read(&self) -> Result<Collection> {
        let mut collection = Collection::default();
        let page = |marker| async move {
            self.throttle().await;
            let page =
                self.client.list_functions().set_marker(marker).send().await.map_err(sanitize_error)?;
            Ok((page.functions.unwrap_or_default(), page.next_marker))
        };
        let mut functions = paging::list("functions", &mut collection, page).await?.items;
        let prefixes = names(&self.settings.name_prefixes);
        functions.retain(|function| {
            prefixes.is_empty() || prefixes.iter().any(|prefix| name_of(function).starts_with(prefix))
        });
        let sample = functions.first().and_then(|function| function.function_arn.clone());

        let read = |function: FunctionConfiguration| async move {
            let mut part = Collection::default();
            let has_tags = self.function(&function, &mut part).await;
            let has_tags =
                part.or_gap(has_tags.with_context(|| format!("cannot read function {}", name_of(&function))));
            (part, has_tags == Some(true))
        };
        let mut parts = stream::iter(functions).map(read).buffer_unordered(CONCURRENT_FUNCTIONS);
        let mut any_tags = false;
        while let Some((part, has_tags)) = parts.next().await {
            collection.absorb(part);
            any_tags |= has_tags;
        }
        // Without the right, tags can be left out in silence, which looks like having none.
        if let Some(arn) = sample.filter(|_| !any_tags)
            && let Err(error) = self.client.list_tags().resource(arn).send().await
            && is_forbidden(&error)
        {
            collection.notes.push(NO_TAGS.to_owned());
        }
        Ok(collection)
    }

    /// Adds a function's workloads, all or none, and says whether it has tags.
    async fn function(&self, function: &FunctionConfiguration, part: &mut Collection) -> Result<bool> {
        let name = name_of(function);
        let (latest, tags) = match self.look_up(name, None, part).await? {
            Lookup::Deleted => return Ok(false),
            Lookup::Forbidden => (Code::of(Some(function), None), Labels::new()),
            Lookup::Found(details) => {
                match details.tags_error() {
                    Some(error) if error.error_code().contains("AccessDenied") => {
                        part.notes.push(NO_TAGS.to_owned())
                    }
                    Some(error) => {
                        bail!("its tags are unavailable: {} ({})", error.error_code(), error.message())
                    }
                    None => {}
                }
                let code = Code::of(details.configuration().or(Some(function)), details.code());
                (code, details.tags.into_iter().flatten().collect())
            }
        };
        let Some(aliases) = self.aliases(name, part).await? else { return Ok(!tags.is_empty()) };
        let mut versions = BTreeMap::from([(LATEST, latest.clone())]);
        let mut workloads = Vec::new();
        for alias in &aliases {
            let alias_name = alias.name().unwrap_or_default();
            let environment = self.environment_of(alias_name);
            if environment == LEFT_OUT {
                continue;
            }
            let mut served = Vec::new();
            for (version, share) in traffic(alias) {
                if !versions.contains_key(version) {
                    let code = match self.look_up(name, Some(version), part).await? {
                        Lookup::Found(details) => Code::of(details.configuration(), details.code()),
                        Lookup::Forbidden => Code::of(None, None),
                        Lookup::Deleted => bail!("version {version} was deleted while it was being read"),
                    };
                    versions.insert(version, code);
                }
                served.push((versions[version].clone(), share));
            }
            let mut labels = tags.clone();
            labels.insert(label::ENVIRONMENT.to_owned(), environment.to_owned());
            workloads.push(workload(format!("{name}/{alias_name}"), name, &served, labels));
        }
        if workloads.is_empty() {
            workloads.push(workload(name.to_owned(), name, &[(latest, 1.0)], tags.clone()));
        }
        part.workloads = workloads;
        Ok(!tags.is_empty())
    }

    async fn look_up(&self, name: &str, version: Option<&str>, part: &mut Collection) -> Result<Lookup> {
        match self
            .client
            .get_function()
            .function_name(name)
            .set_qualifier(version.map(str::to_owned))
            .send()
            .await
        {
            Ok(details) => Ok(Lookup::Found(Box::new(details))),
            Err(error) if status_of(&error) == Some(404) => Ok(Lookup::Deleted),
            Err(error) if is_forbidden(&error) => {
                part.notes.push(NO_DETAILS.to_owned());
                Ok(Lookup::Forbidden)
            }
            Err(error) => Err(sanitize_error(error)),
        }
    }

    /// `None` if the function is gone or some aliases could not be read.
    async fn aliases(&self, name: &str, part: &mut Collection) -> Result<Option<Vec<AliasConfiguration>>> {
        let refusal = std::sync::OnceLock::new();
        let page = |marker| async {
            self.throttle().await;
            let page = self.client.list_aliases().function_name(name).set_marker(marker).send().await;
            let page = page.inspect_err(|error| _ = refusal.set((status_of(error), is_forbidden(error))));
            let page = page.map_err(sanitize_error)?;
            Ok((page.aliases.unwrap_or_default(), page.next_marker))
        };
        let listed = paging::list(&format!("aliases of {name}"), part, page).await;
        match (listed, refusal.get()) {
            (Ok(listed), _) => Ok(listed.is_complete.then_some(listed.items)),
            (Err(_), Some((Some(404), _))) => Ok(None),
            (Err(_), Some((_, true))) => {
                part.notes.push(NO_ALIASES.to_owned());
                Ok(Some(Vec::new()))
            }
            (Err(error), _) => Err(error),
        }
    }

    fn environment_of<'a>(&'a self, alias: &'a str) -> &'a str {
        let mapped = &self.settings.alias_environments;
        let loosely =
            || mapped.iter().find(|(key, _)| key.trim().eq_ignore_ascii_case(alias)).map(|(_, value)| value);
        mapped
            .get(alias)
            .or_else(loosely)
            .map(|value| value.trim())
            .filter(|value| !value.is_empty())
            .unwrap_or(alias)
    }

    async fn throttle(&self) {
        let mut next_list_at = self.next_list_at.lock().await;
        *next_list_at = (*next_list_at).max(Instant::now()) + LIST_INTERVAL;
        if let Some(due) = next_list_at.checked_sub(LIST_INTERVAL * BURST) {
            sleep_until(due).await;
        }
    }
}

impl Code {
    fn of(configuration: Option<&FunctionConfiguration>, location: Option<&FunctionCodeLocation>) -> Self {
        let resolved = location.and_then(FunctionCodeLocation::resolved_image_uri);
        let uri = location.and_then(FunctionCodeLocation::image_uri).or(resolved).map(str::to_owned);
        let runtime = configuration
            .and_then(FunctionConfiguration::runtime)
            .map(|runtime| base_image(runtime.as_str()));
        let failure = configuration
            .and_then(FunctionConfiguration::state_reason_code)
            .map_or("Failed", |code| code.as_str());
        Self {
            // An inactive function starts at its next call.
            condition: match configuration.and_then(FunctionConfiguration::state) {
                Some(State::Failed) => Condition::Unready(Some(failure.to_owned())),
                Some(State::Pending) => Condition::Pending(None),
                _ => Condition::Ready,
            },
            revision: configuration
                .and_then(|own| Some(format!("{:?} {}", own.version(), own.last_modified()?))),
            has_failed_update: configuration.and_then(FunctionConfiguration::last_update_status)
                == Some(&LastUpdateStatus::Failed),
            image: uri.or(runtime).unwrap_or_else(|| unknown_image("needs lambda:GetFunction")),
            digest: resolved.and_then(digest_of).map(str::to_owned),
        }
    }
}

fn name_of(function: &FunctionConfiguration) -> &str {
    function.function_name().unwrap_or_default()
}

/// The versions that get any of an alias's traffic, and their shares.
fn traffic(alias: &AliasConfiguration) -> Vec<(&str, f64)> {
    let weights = alias.routing_config().and_then(|routing| routing.additional_version_weights());
    let mut shares: Vec<(&str, f64)> =
        weights.into_iter().flatten().map(|(version, share)| (&**version, *share)).collect();
    let rest = 1.0 - shares.iter().map(|(_, share)| share).sum::<f64>();
    shares.push((alias.function_version().unwrap_or(LATEST), rest));
    shares.retain(|(_, share)| *share > 0.0);
    shares
}

/// A function has no replicas, so each version counts as one, and as two if it gets more traffic than another.
fn workload(path: String, name: &str, served: &[(Code, f64)], labels: Labels) -> Workload {
    let mut replicas = Replicas::default();
    let is_rollout = served
        .iter()
        .any(|(code, _)| (&code.image, &code.digest) != (&served[0].0.image, &served[0].0.digest));
    for (code, share) in served.iter().take(if is_rollout { served.len() } else { 1 }) {
        let leads = is_rollout && served.iter().any(|(_, other)| other < share);
        replicas.add_in(
            code.condition.clone(),
            name,
            &code.image,
            code.digest.as_deref(),
            1 + u32::from(leads),
        );
    }
    Workload {
        id: format!("{}/{path}", kind::LAMBDA_FUNCTION),
        kind: kind::LAMBDA_FUNCTION.to_owned(),
        name: name.to_owned(),
        containers: replicas.into_containers(),
        labels,
        revision: served
            .iter()
            .max_by(|one, other| one.1.total_cmp(&other.1))
            .and_then(|(code, _)| code.revision.clone()),
        stuck: served.iter().any(|(code, _)| code.has_failed_update),
        ..Workload::default()
    }
}
