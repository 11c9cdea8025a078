//! The estate as Prometheus gauges.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;

use goliash_shared::api::{Agent, AgentStatus, Delivery, Finding, FindingKind, Support};
use goliash_shared::time::Timestamp;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use super::{Board, platforms};
use crate::estate::{AdvisoryId, Rating};
use crate::scans::coverage;
use crate::scans::running::{self, Accepted};
use crate::state::EstateAt;

type Labels = Vec<(&'static str, String)>;

const SECONDS_PER_DAY: f64 = 86_400.0;

/// What describes the server that answers, and not the estate.
pub struct ServerFigures {
    pub is_leader: bool,
    /// When the last event in the newest checkpoint was recorded, or else the log's first.
    pub checkpointed_at: Option<Timestamp>,
    pub ingest_errors: u64,
    pub outbox_depth: i64,
}

/// Samples by their labels. A split service has several lines behind one sample, of which the highest counts.
#[derive(Default)]
struct Samples(BTreeMap<Labels, f64>);

impl Samples {
    /// A service with one program has no `component`.
    fn add<const N: usize>(&mut self, labels: [(&'static str, &str); N], value: f64) {
        let given = labels.into_iter().filter(|(key, text)| *key != "component" || !text.is_empty());
        let sample = self.0.entry(given.map(|(key, text)| (key, text.to_owned())).collect()).or_insert(value);
        *sample = sample.max(value);
    }

    fn register(self, registry: &mut Registry, name: &str, help: &str) {
        let family = Family::<Labels, Gauge<f64, AtomicU64>>::default();
        for (labels, value) in self.0 {
            family.get_or_create(&labels).set(value);
        }
        registry.register(name, help, family);
    }
}

pub fn render(
    view: &EstateAt<'_>,
    board: &Board,
    findings: &[Finding],
    agents: &[Agent],
    delivery: &Delivery,
    server: &ServerFigures,
) -> String {
    let [
        mut versions,
        mut outdated,
        mut drift_days,
        mut stale,
        mut hygiene,
        mut by_status,
        mut successes,
        mut build,
    ] = std::array::from_fn(|_| Samples::default());
    for line in board.lines() {
        for cell in line.cells.iter().filter(|cell| !cell.from_declared) {
            let (service, environment) =
                (("service", line.service.as_str()), ("environment", cell.environment.as_str()));
            let component = ("component", line.component.as_deref().unwrap_or_default());
            for version in &cell.versions {
                versions.add([service, component, environment, ("version", version.label())], 1.0);
            }
            for drift in &cell.drifts {
                let days = (view.now - drift.since).as_seconds().max(0) as f64 / SECONDS_PER_DAY;
                drift_days.add([service, component, environment, ("kind", drift.kind.as_str())], days);
            }
            outdated.add([service, component, environment], f64::from(!cell.drifts.is_empty()));
            stale.add([service, component, environment], f64::from(cell.stale));
        }
    }
    for kind in FindingKind::ALL {
        hygiene.add(
            [("kind", kind.as_str())],
            findings.iter().filter(|finding| finding.kind == *kind).count() as f64,
        );
    }
    for status in AgentStatus::ALL {
        by_status.add(
            [("status", status.as_str())],
            agents.iter().filter(|agent| agent.status == *status).count() as f64,
        );
    }
    for (id, target) in view.estate.live_targets() {
        let last = view.latest.reports.get(&id).map_or(0, |report| report.collected_at.seconds());
        successes.add([("target", &target.name)], last as f64);
    }
    let (mut platform_versions, mut platform_ends) = (Samples::default(), Samples::default());
    for row in platforms::list(view) {
        let (target, environment, own) =
            (("target", &*row.target), ("environment", &*row.environment), &row.platform_version);
        let [product, version] = [&own.product, &own.version].map(|text| text.as_deref().unwrap_or_default());
        let support = ("support", own.support.map_or("unknown", Support::as_str));
        platform_versions
            .add([target, environment, ("product", product), ("version", version), support], 1.0);
        if let Some(day) = own.eol.as_deref().and_then(|day| day.parse::<Timestamp>().ok()) {
            platform_ends.add([target, environment], day.seconds() as f64);
        }
    }
    let (mut deploys, mut lead_times) = (BTreeMap::<_, u32>::new(), Samples::default());
    for one in &delivery.services {
        let component = one.component.as_deref().unwrap_or_default();
        for (environment, count) in delivery.environments.iter().zip(&one.deploys) {
            if let Some(count) = count {
                *deploys.entry((&one.service, component, environment)).or_default() += count;
            }
        }
        for lead in &one.lead_times {
            lead_times.add(
                [("service", &one.service), ("component", component), ("from", &lead.from), ("to", &lead.to)],
                lead.median_seconds as f64,
            );
        }
    }
    let mut deploy_counts = Samples::default();
    for ((service, component, environment), count) in deploys {
        deploy_counts.add(
            [("service", service), ("component", component), ("environment", environment)],
            count.into(),
        );
    }
    let (vulnerabilities, images) = findings_and_coverage(view);
    let [services, states, problems] = for_routing(board);
    build.add([("version", env!("CARGO_PKG_VERSION"))], 1.0);

    let registry = &mut Registry::with_prefix("goliash");
    versions.register(registry, "deployed_version_info", "A version that runs in an environment");
    services.register(registry, "service_info", "A service's application and owner, for joins");
    states.register(registry, "state_info", "The state of a line in an environment");
    problems.register(
        registry,
        "problem_info",
        "A drift of that kind, or `exploited`, with the owner of its line",
    );
    outdated.register(registry, "outdated", "1 when the service has any drift in the environment");
    drift_days.register(registry, "drift_days", "How long a drift has been open");
    stale.register(registry, "stale", "1 when what is known of the service in the environment is stale");
    deploy_counts.register(registry, "deploys", "Deploys in the last 30 days");
    lead_times.register(
        registry,
        "lead_time_seconds",
        "The median time from one environment to the next, over 30 days",
    );
    hygiene.register(registry, "image_hygiene_findings", "Image hygiene findings");
    vulnerabilities.register(
        registry,
        "vulnerabilities",
        "Advisories that nobody has accepted, in what a service runs",
    );
    images.register(registry, "images", "The images in use, by whether they count as scanned");
    by_status.register(registry, "agents", "Agents");
    successes.register(
        registry,
        "target_last_success_timestamp_seconds",
        "When the last snapshot was collected, or 0",
    );
    platform_versions.register(registry, "platform_info", "The version of a target's cluster or engine");
    platform_ends.register(
        registry,
        "platform_eol_timestamp_seconds",
        "The last day of its standard support",
    );
    build.register(registry, "build_info", "The server's version");
    for (name, help, value) in [
        ("unmapped_workloads", "Workloads that wait in the inbox", board.unmapped as i64),
        (
            "upstream_check_errors",
            "Lines whose repository's last check failed",
            board.lines().filter(|line| line.upstream_error.is_some()).count() as i64,
        ),
        ("log_position", "The last event of the log", view.estate.link.position.cast_signed()),
        ("leader", "1 on the server that runs the background work", server.is_leader.into()),
        (
            "checkpoint_age_seconds",
            "The age of the last event that a start would not have to fold",
            server.checkpointed_at.map_or(0, |at| (view.now - at).as_seconds().max(0)),
        ),
        ("outbox_depth", "Notifications that wait to be sent", server.outbox_depth),
    ] {
        let gauge: Gauge = Gauge::default();
        gauge.set(value);
        registry.register(name, help, gauge);
    }
    let errors = ConstCounter::new(server.ingest_errors);
    registry.register("ingest_errors", "Snapshots that this server has refused or failed to store", errors);
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, registry).expect("writing to memory cannot fail");
    // OpenMetrics describes a counter without its `_total`, and the text format that is served needs the whole name.
    ["HELP", "TYPE"].iter().fold(text, |text, word| {
        let start = format!("\n# {word} goliash_ingest_errors");
        text.replacen(&start, &format!("{start}_total"), 1)
    })
}

/// A service can have a line in each of several applications, with an owner each, which no join could tell apart.
/// So states and problems carry their own.
fn for_routing(board: &Board) -> [Samples; 3] {
    let [mut services, mut states, mut problems] = std::array::from_fn(|_| Samples::default());
    for line in board.lines() {
        let [component, app, owner] =
            [("component", &line.component), ("app", &line.app), ("owner", &line.owner)]
                .map(|(key, text)| (key, text.as_deref().unwrap_or_default()));
        let service = ("service", line.service.as_str());
        for cell in line.cells.iter().filter(|cell| !cell.from_declared) {
            let environment = ("environment", cell.environment.as_str());
            services.add([service, app, owner], 1.0);
            states.add([service, component, app, owner, environment, ("state", cell.state.as_str())], 1.0);
            let exploited = (!cell.exploited.is_empty()).then_some("exploited");
            for kind in cell.drifts.iter().map(|drift| drift.kind.as_str()).chain(exploited) {
                problems.add([service, component, app, owner, environment, ("kind", kind)], 1.0);
            }
        }
    }
    [services, states, problems]
}

/// A service with no finding has no sample, since a zero would also stand for one that was never scanned.
fn findings_and_coverage(view: &EstateAt<'_>) -> (Samples, Samples) {
    let (images, mut accepted) = (running::images(view.workloads()), Accepted::new(view));
    let mut found: BTreeMap<(&str, &str), Vec<(AdvisoryId, Rating)>> = BTreeMap::new();
    for image in &images {
        let advisories = running::advisories(view.estate, image.key);
        for seen in image.containers.iter().map(|one| &one.seen).filter(|_| !advisories.is_empty()) {
            let Some(environment) = seen.environment() else { continue };
            let open = advisories.iter().filter(|(id, ..)| !accepted.covers(*id, seen));
            let own = found.entry((seen.service_name().unwrap_or_default(), environment)).or_default();
            own.extend(open.map(|(id, rating, _)| (*id, *rating)));
            own.sort_by_key(|(id, rating)| (*id, rating.severity));
            own.dedup_by_key(|(id, _)| *id);
        }
    }
    let (mut findings, mut covered) = (Samples::default(), Samples::default());
    for ((service, environment), all) in found {
        let mut counts: BTreeMap<_, u32> = BTreeMap::new();
        all.iter()
            .for_each(|(_, rating)| *counts.entry((rating.severity, rating.is_exploited)).or_default() += 1);
        for ((severity, is_exploited), count) in counts {
            let severity = ("severity", severity.as_str());
            let exploited = ("known_exploited", if is_exploited { "true" } else { "false" });
            findings
                .add([("service", service), ("environment", environment), severity, exploited], count.into());
        }
    }
    let scanned = images.iter().filter(|image| coverage::lack(view, image.key).is_none()).count();
    covered.add([("scanned", "true")], scanned as f64);
    covered.add([("scanned", "false")], (images.len() - scanned) as f64);
    (findings, covered)
}
