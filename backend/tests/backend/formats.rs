//! Stored types are frozen. A line of `golden/events.hex` never changes; a new variant adds one at the end.

use std::collections::BTreeSet;

use goliash_core::estate::{Estate, FOLD_VERSION};
use goliash_core::log::charts::*;
use goliash_core::log::event::*;
use goliash_core::log::incident::*;
use goliash_core::log::mapping::*;
use goliash_core::log::platform::*;
use goliash_core::log::published::*;
use goliash_core::log::scans::*;
use goliash_core::log::status::{ContainerHealth, Health, Status};
use goliash_core::log::{Link, Record, SealedRecord};
use goliash_shared::time::Span;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use sha2::{Digest as _, Sha256};
use uuid::Uuid;

use crate::harness::T0;

const GOLDEN: &str = include_str!("golden/events.hex");

/// Every variant, nested ones too, in an order that folds.
pub fn specimens() -> Vec<Event> {
    let (agent, target, own) = (Uuid::from_u128(1), Uuid::from_u128(2), str::to_owned);
    let container = |name: &str, tag: Option<&str>, digest: Option<Digest>, form| Container {
        name: own(name),
        image: Image { repository: format!("ghcr.io/acme/{name}"), tag: tag.map(own), digest, form },
        running: 3,
    };
    let put = |name: &str, containers| {
        let labels = vec![(own("goliash.service"), own(name))];
        let (id, kind, namespace) = (own(name), own("deployment"), Some(own("shop")));
        WorkloadChange::Put(Workload {
            id,
            kind,
            name: own(name),
            namespace,
            labels,
            desired_replicas: Some(3),
            containers,
        })
    };
    let snapshot = |minutes, complete, changes| Event::SnapshotChanged {
        target,
        collected_at: T0 + Span::minutes(minutes),
        complete,
        changes,
    };
    let definition = TargetDefinition {
        name: own("eu"),
        platform: own("kubernetes"),
        environment: 1,
        agent: Some(agent),
        poll_interval_seconds: 300,
        settings: own("{}"),
    };
    let revised = vec![
        ContainerChange::Kept { index: 0, running: 1 },
        ContainerChange::New(container("api", Some("1.1"), None, ImageForm::Tagged)),
    ];
    vec![
        Event::EnvironmentSet { id: 1, name: own("prod"), position: -10 },
        Event::AgentCreated { id: agent, name: own("scout") },
        Event::TargetSet { id: target, definition },
        snapshot(
            0,
            true,
            vec![
                put(
                    "api",
                    vec![container("api", Some("1.0"), Some(Digest::Sha256([7; 32])), ImageForm::Tagged)],
                ),
                put(
                    "pin",
                    vec![container("pin", None, Some(Digest::Other("sha512:00".into())), ImageForm::Pinned)],
                ),
                put("odd", vec![container("odd", None, None, ImageForm::Unreadable)]),
            ],
        ),
        Event::ReportingGap {
            target,
            stale_from: T0 + Span::minutes(15),
            resumed_at: T0 + Span::minutes(20),
        },
        snapshot(
            20,
            false,
            vec![
                WorkloadChange::Revised { id: own("api"), desired_replicas: None, containers: revised },
                WorkloadChange::Removed { id: own("odd") },
                WorkloadChange::Missed { id: own("pin"), stale_from: T0 + Span::minutes(15) },
            ],
        ),
        Event::RuleAdded {
            id: 1,
            kind: own("image_repo"),
            pattern: own(".*"),
            service: Some(own("all")),
            priority: 100,
        },
        Event::RuleDeleted { id: 1 },
        Event::AppLabelSet { key: Some(own("example.com/app")) },
        Event::ServiceOwnerSet { service: own("api"), owner: Some(own("team")) },
        Event::ServiceDriftDelaysSet { service: own("api"), delays: vec![(own("env"), 60)] },
        Event::ServiceDeleted { service: own("odd") },
        Event::DriftOpened {
            id: 1,
            service: own("api"),
            app: Some(own("shop")),
            environment: 1,
            kind: own("env"),
            since: T0,
        },
        Event::DriftAnnounced { id: 1, running: own("1.0"), other: Some(own("1.1")) },
        Event::DriftClosed { id: 1, running: Some(own("1.1")) },
        Event::AgentFellSilent { id: agent },
        Event::AgentReturned { id: agent },
        Event::TargetFellSilent { id: target },
        Event::TargetReturned { id: target },
        Event::TargetDeleted { id: target },
        Event::AgentDeleted { id: agent },
        Event::EnvironmentDeleted { id: 1 },
    ]
    .into_iter()
    .chain(upstream_specimens().map(Event::Upstream))
    .chain(second_format())
    .chain(platform_specimens())
    .chain(chart_specimens().map(Event::Chart))
    .chain(scan_specimens().map(Event::Scan))
    .chain([accepted_vulnerability()])
    .collect()
}

fn second_format() -> Vec<Event> {
    let (target, own) = (Uuid::from_u128(3), str::to_owned);
    let definition = TargetDefinition {
        name: own("us"),
        platform: own("kubernetes"),
        environment: 2,
        agent: None,
        poll_interval_seconds: 300,
        settings: own("{}"),
    };
    let container = |name: &str| Container {
        name: own(name),
        image: Image {
            repository: format!("ghcr.io/acme/{name}"),
            tag: Some(own("1.0")),
            digest: None,
            form: ImageForm::Tagged,
        },
        running: 1,
    };
    let described = WorkloadChange::Described {
        workload: Workload {
            id: own("db"),
            kind: own("statefulset"),
            name: own("db"),
            namespace: Some(own("shop")),
            labels: vec![(own("goliash.service"), own("db"))],
            desired_replicas: Some(1),
            containers: vec![container("exporter"), container("postgres")],
        },
        ranking: [("postgres", false), ("exporter", true)]
            .map(|(name, is_helper)| RankedContainer { name: own(name), is_helper })
            .into(),
        namespace_labels: vec![(own("team"), own("data"))],
    };
    let (repository, tag) = (own("ghcr.io/acme/api"), own("1.1"));
    let mut events = vec![
        Event::EnvironmentSet { id: 2, name: own("live"), position: 0 },
        Event::TargetSet { id: target, definition },
        Event::SnapshotChanged {
            target,
            collected_at: T0 + Span::hours(33),
            complete: true,
            changes: vec![described],
        },
        Event::ServiceOwnerSet { service: own("db"), owner: Some(own("dba")) }
            .for_component(Some("postgres")),
        Event::Upstream(UpstreamEvent::TagDigestsSet {
            repository: repository.clone(),
            digests: vec![(tag.clone(), Digest::Sha256([6; 32]))],
        }),
        Event::Upstream(UpstreamEvent::TagDated { repository, tag, built_at: Some(T0) }),
    ];
    let scope =
        RuleScope { image: Some(own("acme/web")), namespaces: vec![own("shop")], only_unmapped: true };
    let mapping = [
        MappingEvent::RuleAdded {
            id: 2,
            kind: own("ignore"),
            pattern: own("web"),
            service: None,
            priority: 100,
            scope,
        },
        MappingEvent::RulesUndone { ids: vec![2] },
        MappingEvent::NamespacesMapped {
            target,
            patterns: vec![(own("shop"), Some(2)), (own("pr-*"), None)],
        },
        MappingEvent::EnvironmentRenamed { id: 2, name: own("production") },
        MappingEvent::ServiceRenamed { service: own("db"), name: own("orders-db") },
        MappingEvent::ServiceMerged { service: own("pin"), into: own("api") },
        MappingEvent::ApplicationOwnerSet { app: own("shop"), owner: Some(own("team")) },
    ];
    events.extend(mapping.map(Event::Mapping));
    let changes = [WorkloadChange::Departed { id: own("db") }, WorkloadChange::Gone { id: own("db") }];
    events.extend((34..).zip(changes).map(|(hours, change)| Event::SnapshotChanged {
        target,
        collected_at: T0 + Span::hours(hours),
        complete: true,
        changes: vec![change],
    }));
    let incidents = [
        Incident::Rewound { from: T0, until: T0 + Span::hours(1), position: 50, hash: [4; 32] },
        Incident::ClockCorrected(Correction { from: T0 + Span::hours(40), ahead_micros: 3_600_000_000 }),
        Incident::Repaired { position: 12, former_hash: [5; 32], set_aside: 1 },
        Incident::SetAside { body: vec![1, 2] },
    ];
    events.extend(incidents.map(Event::Incident));
    let containers = vec![ContainerHealth { index: 0, ready: 0, pending: 1, reason: Some(own("Error")) }];
    let health = Health { containers, is_stuck: true, is_paused: true, since: Some(T0) };
    let status = Status { health, template: Some(own("a1")), init: vec![own("migrate")] };
    let changes = vec![WorkloadChange::WithStatus(status)];
    events.push(Event::SnapshotChanged {
        target,
        collected_at: T0 + Span::hours(36),
        complete: true,
        changes,
    });
    let terms = PutOffTerms {
        change: own("image:ghcr.io/acme/proxy:sidecar"),
        title: own("proxy"),
        urgency: own("minor"),
        until_version: Some(own("1.1")),
        until: Some(T0),
        acknowledgements: vec![1],
    };
    events.extend(
        [UpstreamEvent::PutOff { id: 1, terms }, UpstreamEvent::PutOffWithdrawn { id: 1 }]
            .map(Event::Upstream),
    );
    let repository = || own("ghcr.io/acme/api");
    let source = Some((own("github.com"), own("acme/api")));
    let origin = Origin { source, revision: Some(own("a41c9e0")), version: Some(own("1.1")) };
    let read = UpstreamEvent::ImageOriginRead { repository: repository(), reference: own("1.1"), origin };
    let ancestries = [Ancestry::Ancestor, Ancestry::Same, Ancestry::Descendant, Ancestry::Diverged];
    let ordered = |ancestry| UpstreamEvent::TagsOrdered {
        repository: repository(),
        tags: (own("a41c9e0"), own("0be77d2")),
        ancestry,
    };
    events.extend([read].into_iter().chain(ancestries.map(ordered)).map(Event::Upstream));
    events
}

fn platform_specimens() -> [Event; 2] {
    let product = "amazon-eks".to_owned();
    let installed =
        Installed { product: product.clone(), version: "v1.31.4-eks-2d5f260".to_owned(), is_certain: true };
    let details = CycleDetails {
        name: "1.31".to_owned(),
        released_at: Some(T0),
        extended_until: Some(T0 + Span::days(700)),
        latest: Some("1.31-eks-40".to_owned()),
        latest_at: Some(T0 + Span::days(1)),
    };
    [
        Event::PlatformChanged {
            target: Uuid::from_u128(3),
            at: T0 + Span::hours(33),
            platform: Some(installed),
        },
        Event::Upstream(UpstreamEvent::CycleDetailsChanged { product, details: vec![details] }),
    ]
}

fn chart_specimens() -> [ChartEvent; 3] {
    let (own, some) = (str::to_owned, |text: &str| Some(text.to_owned()));
    let source = Source {
        id: own("application/argocd/shop"),
        cluster: some("eu"),
        workloads: vec![own("statefulset/shop/db")],
        charts: vec![SourceChart {
            name: own("shop"),
            version: some("1.0.0"),
            repository: some("oci://ghcr.io/acme"),
        }],
        repository: some("https://git.test/infra"),
        path: some("apps"),
        branch: some("main"),
    };
    let version = PublishedVersion {
        version: own("1.1.0"),
        is_described: true,
        app_version: some("2.0"),
        created_at: Some(T0),
        is_deprecated: true,
    };
    [
        ChartEvent::SourcesChanged {
            target: Uuid::from_u128(3),
            collected_at: T0,
            changed: vec![source],
            removed: vec![own("helmrelease/shop/db")],
        },
        ChartEvent::RepositorySet { chart: own("shop"), repository: some("https://charts.test") },
        ChartEvent::VersionsChanged {
            address: own("https://charts.test/shop"),
            changed: vec![version],
            removed: vec![own("0.9.0")],
        },
    ]
}

fn scan_specimens() -> [ScanEvent; 7] {
    let (own, some) = (str::to_owned, |text: &str| Some(text.to_owned()));
    let package = |id: &str| PackageFindings {
        package: own("libssl"),
        installed: own("1.0"),
        findings: vec![PackageFinding { id: own(id), severity: own("high"), fixed_in: some("1.1") }],
    };
    [
        ScanEvent::Scanned {
            digest: Digest::Sha256([7; 32]),
            source: own("trivy"),
            report_hash: some("aa"),
            sbom_hash: some("bb"),
            doubt: some("filtered"),
            added: vec![package("CVE-2026-1")],
            removed: vec![package("CVE-2026-2")],
        },
        ScanEvent::Linked { digest: Digest::Sha256([7; 32]), index: Digest::Sha256([3; 32]) },
        ScanEvent::Described {
            id: own("CVE-2026-1"),
            title: some("A flaw"),
            aliases: vec![own("GHSA-aaaa-bbbb-cccc")],
            is_exploited: true,
        },
        ScanEvent::CatalogueChanged { added: vec![own("CVE-2026-2")], removed: vec![own("CVE-2026-3")] },
        ScanEvent::Announced {
            id: own("CVE-2026-1"),
            severity: own("high"),
            is_exploited: true,
            has_fix: true,
            places: vec![(2, some("api")), (2, None)],
        },
        ScanEvent::DeadlinesSet { deadlines: vec![(own("high"), 86_400)] },
        ScanEvent::ReportMade { from: T0, to: T0 + Span::days(1), manifest_hash: own("cc") },
    ]
}

fn accepted_vulnerability() -> Event {
    let terms = Terms {
        kind: "vulnerability".into(),
        app: None,
        environment: None,
        until_version: None,
        until: Some(T0),
    };
    Event::Upstream(UpstreamEvent::Acknowledged { id: 2, service: "api".into(), terms })
        .annotated(Some("It is never called.".into()), Some("CVE-2026-1".into()))
}

fn upstream_specimens() -> [UpstreamEvent; 10] {
    let (repository, api, some) =
        (|| "ghcr.io/acme/api".to_owned(), || "api".to_owned(), |text: &str| Some(text.to_owned()));
    let identity = Identity { tag: some("1.0"), index: Some(Digest::Sha256([8; 32])) };
    let cycle = Cycle { name: "1".into(), codename: some("one"), ends: Some(T0), has_ended: false };
    let policy = PolicyDefinition {
        repository: Some(repository()),
        track: some("minor"),
        pin_major: Some(3),
        tag_filter: some("^1"),
        prerelease: true,
        eol: some("none"),
        github: some("acme/api"),
        changelog: some("https://acme.test/{version}"),
    };
    let terms = Terms {
        kind: "drift".into(),
        app: some("shop"),
        environment: Some(1),
        until_version: some("1.1"),
        until: Some(T0),
    };
    [
        UpstreamEvent::TagsChanged {
            repository: repository(),
            added: vec!["0.9".into(), "1.0".into()],
            removed: vec![],
        },
        UpstreamEvent::TagsChanged {
            repository: repository(),
            added: vec!["1.1".into()],
            removed: vec!["0.9".into()],
        },
        UpstreamEvent::ImageIdentified {
            repository: repository(),
            digest: Digest::Sha256([7; 32]),
            identity,
        },
        UpstreamEvent::ReleaseAppeared { service: api(), from: "1.0".into(), to: "1.1".into() },
        UpstreamEvent::ProductMatched { repository: repository(), product: Some(api()) },
        UpstreamEvent::CyclesChanged { product: api(), cycles: vec![cycle] },
        UpstreamEvent::PolicySet { service: api(), policy },
        UpstreamEvent::Acknowledged { id: 1, service: api(), terms },
        UpstreamEvent::AcknowledgementWithdrawn { id: 1 },
        UpstreamEvent::ImageOutdated { repository: repository(), digest: Digest::Sha256([9; 32]) },
    ]
}

/// Each specimen as a link in one chain.
fn sealed() -> Vec<SealedRecord> {
    let mut link = Link::default();
    let seal = |event: &Event| {
        let record;
        (record, link) =
            SealedRecord::seal(link, T0 + Span::hours(link.position.cast_signed()), "cli", event);
        record
    };
    specimens().iter().map(seal).collect()
}

#[test]
fn every_event_keeps_its_bytes_and_its_hash() {
    let line =
        |record: &SealedRecord| format!("{} {}\n", hex::encode(&record.hash), hex::encode(&record.body));
    let lines: String = sealed().iter().map(line).collect();
    assert!(lines == GOLDEN.replace('\r', ""), "the stored form is now:\n{lines}");
}

#[test]
fn every_variant_has_golden_bytes() {
    let (mut upstream, mut mapping, mut changes, mut incidents) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for event in specimens() {
        match event {
            Event::Upstream(nested) => upstream.push(nested),
            Event::Mapping(nested) => mapping.push(nested),
            Event::Incident(nested) => incidents.push(nested),
            Event::SnapshotChanged { changes: nested, .. } => changes.extend(nested),
            _ => {}
        }
    }
    assert_all_variants(&specimens());
    assert_all_variants(&upstream);
    assert_all_variants(&mapping);
    assert_all_variants(&changes);
    assert_all_variants(&incidents);
    assert_all_variants(&chart_specimens());
    assert_all_variants(&scan_specimens());
}

fn assert_all_variants<T: serde::Serialize + serde::de::DeserializeOwned>(specimens: &[T]) {
    let covered: BTreeSet<u8> = specimens.iter().map(|one| postcard::to_stdvec(one).unwrap()[0]).collect();
    // A known variant with no fields runs out of bytes; an unknown one fails otherwise.
    let is_known = |index: &u8| {
        matches!(postcard::from_bytes::<T>(&[*index]), Ok(_) | Err(postcard::Error::DeserializeUnexpectedEnd))
    };
    assert_eq!(covered, (0..128).filter(is_known).collect());
}

#[test]
fn the_fold_s_result_changes_only_with_its_version() {
    let mut estate = Estate::default();
    for record in sealed() {
        estate.apply(&record.open(estate.link).unwrap()).unwrap();
    }
    let fingerprint = hex::encode(&Sha256::digest(estate.to_bytes())[..8]);
    assert_eq!(
        (FOLD_VERSION, fingerprint.as_str()),
        (4, "203f8731b8300d81"),
        "if the fold changed since a release, raise FOLD_VERSION"
    );
}

#[test]
fn an_event_passes_exactly_when_it_folds() {
    let (specimens, mut refused) = (specimens(), 0);
    for seed in 0..300 {
        // Some are left out and some come twice, so that others lack what they refer to.
        let (mut random, mut estate) = (StdRng::seed_from_u64(seed), Estate::default());
        let chosen = specimens
            .iter()
            .flat_map(|event| std::iter::repeat_n(event, (random.random_range(9..22) + 1) / 11));
        for event in chosen {
            let link = Link { position: estate.link.position + 1, ..Link::default() };
            let record = Record {
                link,
                recorded_at: T0 + Span::hours(link.position.cast_signed()),
                event: event.clone(),
            };
            let (passes, before) = (estate.preflight([&record]).is_ok(), estate.to_bytes());
            assert_eq!(estate.apply(&record).is_ok(), passes, "seed {seed}: {event:?}");
            if !passes {
                (estate, refused) = (postcard::from_bytes(&before).unwrap(), refused + 1);
            }
        }
    }
    assert!(refused > 300, "{refused}");
}
