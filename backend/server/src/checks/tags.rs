//! A repository's tags and digests, or a chart's versions, which the server or an agent reads.

use std::collections::BTreeMap;
use std::sync::Arc;

use goliash_core::checks::plan::{CheckSpec, Plan};
use goliash_core::checks::shrink::Listing;
use goliash_core::checks::tag_facts::{follow_up, listed_tags};
use goliash_core::checks::{answer, charts};
use goliash_core::decide::text::shortened;
use goliash_core::estate::Estate;
use goliash_core::log::event::Event;
use goliash_core::state::{ANONYMOUS, Check, Contact, SERVER, WorkspaceState};
use goliash_core::views::configuration::assignments;
use goliash_host::threads::spawn_cpu;
use goliash_registry::{Access, Registries};
use goliash_shared::image::ImageRef;
use goliash_shared::protocol::{RegistryCheck, RegistryResult, RegistryResults};
use uuid::Uuid;

use super::fact::{CheckError, CheckResult, OutsideFact};
use super::record::{CheckRun, record};
use super::{labels, status};
use crate::app::App;
use crate::clients::UpstreamClients;
use crate::failure::Failure;

const MAX_ROUNDS: usize = 12;

impl OutsideFact for CheckSpec {
    type Response = RegistryResult;

    const ACTIVITY: &str = "checking repositories";
    const INTERVALS: i64 = 1;

    fn wanted(plan: &Plan, _: &Estate) -> Vec<Arc<Self>> {
        plan.repositories.values().cloned().collect()
    }

    fn subject(&self) -> &str {
        &self.repository
    }

    fn scope(&self) -> impl Iterator<Item = &str> {
        self.subjects()
    }

    fn concerns(&self, service: &str) -> bool {
        self.services.contains(service) || self.sidecar_of.contains(service)
    }

    fn is_open(&self, clients: &UpstreamClients) -> bool {
        self.is_named_by_hand || clients.registries.is_open(&self.repository)
    }

    fn is_held_by(&self, checker: Uuid) -> bool {
        self.holders.contains(&checker)
    }

    /// The server's own targets may hold pull secrets.
    fn prepare(clients: &UpstreamClients, state: &WorkspaceState) {
        clients.registries.use_targets(&assignments(state, SERVER));
    }

    async fn fetch(
        &self,
        app: &App,
        clients: &UpstreamClients,
        check: &Check,
    ) -> Option<Vec<CheckResult<RegistryResult>>> {
        let (registries, request) = (&clients.registries, self.request(Some(check)));
        // Someone who asks for a check may know that the repository has become public.
        let asks_anonymously = self.is_open(clients)
            && (check.is_requested()
                || self.is_named_by_hand
                || self.checkers(true, Some(check)) == [ANONYMOUS]);
        let mut attempts = Vec::new();
        attempts.extend(asks_anonymously.then_some((ANONYMOUS, Access::Anonymous)));
        attempts.extend(self.is_held_by(SERVER).then_some((SERVER, Access::Credentials)));
        if !attempts.is_empty() && !registries.may_contact(&self.repository).await {
            return None;
        }
        let mut results = Vec::new();
        for (checker, access) in attempts {
            let outcome = check_in_rounds(app, registries, self, request.clone(), access).await;
            // An admin may have named a repository that only the clusters reach.
            let hands_over = |error: &goliash_registry::CheckError| {
                error.refused || (error.unreachable && self.is_named_by_hand && checker == ANONYMOUS)
            };
            let outcome = outcome
                .map_err(|error| CheckError { message: error.to_string(), refused: hands_over(&error) });
            let is_refused = outcome.as_ref().is_err_and(|error| error.refused);
            results.push(CheckResult {
                checker,
                checked_at: app.now(),
                outcome: outcome.and_then(|result| reported(self, result)),
            });
            if !is_refused {
                break;
            }
        }
        Some(results)
    }

    fn listing<'a>(&'a self, estate: &'a Estate, response: &'a RegistryResult) -> Listing<'a> {
        if self.chart.is_some() {
            return charts::listing(estate, &self.repository, response);
        }
        let known = estate.upstreams.repositories.get(&self.repository);
        Listing {
            noun: "tags",
            known: known.into_iter().flat_map(|known| known.tags.iter()).map(AsRef::as_ref).collect(),
            answered: listed_tags(response),
        }
    }

    fn accept(&self, estate: &Estate, response: RegistryResult, check: &mut Check) -> Vec<Event> {
        let mut asked = self.clone();
        asked.dates_of.extend(check.date_of.take());
        asked.labels_of.extend(check.labels_of.keys().cloned());
        labels::settle(check, &response);
        let events = match self.chart {
            Some(_) => Vec::from_iter(charts::event(estate, &self.repository, &response)),
            None => answer::events(estate, &asked, &response, &check.services),
        };
        check.services.clone_from(&self.services);
        check.cache = response.cache.as_deref().map(shortened);
        if let Some(source) = response.source {
            (check.source, check.source_of) =
                (Some(shortened(&goliash_shared::redact::links(&source))), None);
        }
        events
    }
}

/// Asks again while an answer raises questions about tags, so that a preview is never offered in between.
async fn check_in_rounds(
    app: &App,
    registries: &Registries,
    spec: &CheckSpec,
    mut request: RegistryCheck,
    access: Access,
) -> Result<RegistryResult, goliash_registry::CheckError> {
    let (spec, mut result) = (Arc::new(spec.clone()), Arc::new(registries.check(&request, access).await?));
    for _ in 1..MAX_ROUNDS {
        let (store, spec, last) = (Arc::clone(&app.store), Arc::clone(&spec), Arc::clone(&result));
        let Ok(Some(next)) =
            spawn_cpu(move || follow_up(&store.state().estate, &spec, &request, &last)).await
        else {
            break;
        };
        // Digests and labels are known by now, and reading those again would cost pulls.
        let asked = RegistryCheck {
            resolve: Vec::new(),
            source_of: None,
            labels_of: Vec::new(),
            test_list: false,
            ..next.clone()
        };
        Arc::make_mut(&mut result).tags = registries.check(&asked, access).await?.tags;
        request = next;
    }
    Ok(Arc::unwrap_or_clone(result))
}

/// An agent reports only on the repositories that are handed to it. Any other may have been until a moment ago,
/// so its result is ignored rather than refused.
pub async fn from_agent(app: &Arc<App>, agent: Uuid, sent: RegistryResults) -> Result<(), Failure> {
    let reader = Arc::clone(app);
    let own =
        app.read(move |view| status::handed_to(&reader, view, &reader.plan.recent(view), agent)).await??;
    let own: BTreeMap<&str, &Arc<CheckSpec>> =
        own.iter().map(|spec| (spec.repository.as_str(), spec)).collect();
    let skew = app.store.state().latest.contacts.get(&agent).and_then(Contact::skew);
    let checked_at = (sent.checked_at - skew.unwrap_or_default()).min(app.now());
    let run = |result: RegistryResult| {
        let named = result.repository.trim();
        let repository = named.parse::<ImageRef>().map_or(named.to_owned(), |image| image.repository());
        let spec = Arc::clone(own.get(repository.as_str())?);
        let result = CheckResult { checker: agent, checked_at, outcome: reported(&spec, result) };
        Some((repository, CheckRun::by_agent(spec, result)))
    };
    let runs: BTreeMap<String, _> = sent.results.into_iter().filter_map(run).collect();
    record(app, runs.into_values().collect()).await
}

/// Records what `respond` gives for each repository as the server's own check, for the demo.
pub async fn as_if_checked(
    app: &Arc<App>,
    respond: impl Fn(&RegistryCheck) -> Option<RegistryResult>,
) -> Result<(), Failure> {
    let (reader, now) = (Arc::clone(app), app.now());
    let plan = app.read(move |view| reader.plan.get(view)).await?;
    let run = |spec: &Arc<CheckSpec>| {
        let outcome = reported(spec, respond(&spec.request(None))?);
        let results = vec![CheckResult { checker: ANONYMOUS, checked_at: now, outcome }];
        let check = app.store.state().latest.check(&spec.repository);
        Some(CheckRun::by_server(Arc::clone(spec), &check, Some(results), true, now))
    };
    record(app, plan.repositories.values().filter_map(run).collect()).await
}

/// The protocol carries a failure as a field of the result.
fn reported(spec: &CheckSpec, mut result: RegistryResult) -> Result<RegistryResult, CheckError> {
    if spec.chart.is_some() {
        charts::normalise(&mut result);
    }
    match result.error.as_deref().map(str::trim).filter(|error| !error.is_empty()) {
        Some(error) => Err(CheckError { message: error.to_owned(), refused: false }),
        None => Ok(result),
    }
}
