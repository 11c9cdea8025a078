//! What each of the demo's platforms would report.

use std::collections::BTreeMap;

use goliash_shared::protocol::{Container, Workload, kind, label, role};
use goliash_shared::settings::Platform;
use sha2::{Digest, Sha256};

use super::catalog::{DEV, ENVIRONMENTS, PROD, Program, SITES, Site, Trait};
use super::schedule::{Pipeline, Slot, Trouble};

pub const OWN_REGISTRY: &str = "ghcr.io/acme";
/// Workloads that the dev cluster also runs for a pull request. Its map covers the first, and its page proposes the second.
const PREVIEWS: [(&str, &str); 2] = [("storefront-web", "storefront-pr-482"), ("search-api", "search-pr-77")];

pub fn of_site(pipelines: &[Pipeline], site: usize) -> Vec<Workload> {
    let mut workloads = Vec::new();
    for pipeline in pipelines {
        for (slot, (_, environment)) in
            pipeline.slots.iter().zip(pipeline.program.places).filter(|(_, place)| place.0 == site)
        {
            let own = workload(pipeline, *slot, &SITES[site], *environment);
            workloads.extend(slot.runs_a_job.then(|| job_beside(&own)).into_iter().chain([own]));
        }
    }
    super::charts::mark(&mut workloads, pipelines, site);
    if SITES[site].platform == Platform::Kubernetes && SITES[site].environment == DEV {
        let copies: Vec<Workload> =
            PREVIEWS.iter().filter_map(|(name, namespace)| copy(&workloads, name, namespace)).collect();
        workloads.extend(copies);
    }
    workloads
}

fn copy(workloads: &[Workload], name: &str, namespace: &str) -> Option<Workload> {
    let original = workloads.iter().find(|workload| workload.name == name)?.clone();
    Some(Workload { id: format!("{namespace}/{name}"), namespace: Some(namespace.to_owned()), ..original })
}

fn job_beside(owner: &Workload) -> Workload {
    let name = format!("{}-backfill", owner.name);
    let containers = vec![Container { running: 1, ..owner.containers[0].clone() }];
    let namespace = owner.namespace.clone();
    Workload {
        id: name.clone(),
        kind: kind::JOB.to_owned(),
        name,
        namespace,
        containers,
        ..Workload::default()
    }
}

/// Production runs more replicas than the other environments.
pub fn replicas(program: &Program, environment: usize) -> u32 {
    match program.mark {
        Trait::Scheduled => 0,
        _ if environment >= PROD => program.replicas,
        _ => program.replicas.min(2),
    }
}

fn workload(
    Pipeline { program, releases, .. }: &Pipeline,
    slot: Slot,
    site: &Site,
    environment: usize,
) -> Workload {
    let (kind, app_label) = match (site.platform, program.mark) {
        (Platform::Kubernetes, Trait::Scheduled) => (kind::CRONJOB, "app.kubernetes.io/part-of"),
        (Platform::Kubernetes, _) if program.image.is_empty() => {
            (kind::DEPLOYMENT, "app.kubernetes.io/part-of")
        }
        (Platform::Kubernetes, _) => (kind::STATEFULSET, "app.kubernetes.io/instance"),
        (Platform::Ecs, _) => (kind::ECS_SERVICE, label::APPLICATION),
        (Platform::Lambda, _) => (kind::LAMBDA_FUNCTION, label::APPLICATION),
        (Platform::Nomad, Trait::Scheduled) => (kind::CRONJOB, label::APPLICATION),
        (Platform::Nomad, _) => (kind::NOMAD_JOB, label::APPLICATION),
        (Platform::Swarm, _) => (kind::SWARM_SERVICE, label::SWARM_STACK),
        (Platform::Docker | Platform::Compose, _) => (kind::COMPOSE_SERVICE, label::COMPOSE_PROJECT),
    };
    let mut labels = vec![(app_label, program.app), ("team", program.team)];
    labels.extend(match program.mark {
        Trait::Unmapped | Trait::ByRule => None,
        Trait::PartOf(service) => Some((label::SERVICE, service)),
        _ => Some((label::SERVICE, program.service)),
    });
    labels
        .extend((environment != site.environment).then_some((label::ENVIRONMENT, ENVIRONMENTS[environment])));

    let total = replicas(program, environment);
    let own = format!("{OWN_REGISTRY}/{}", program.service);
    let repository = if program.image.is_empty() { &own } else { program.image };
    let main = |release: usize, running: u32| {
        container(site, program.service, repository, &releases[release], running)
    };
    let mut containers = vec![main(slot.release, total - slot.incoming.map_or(0, |(_, running)| running))];
    containers.extend(slot.incoming.map(|(release, running)| main(release, running)));
    containers.extend(slot.trouble.map(|trouble| match trouble {
        Trouble::Crashing => Container {
            ready: Some(0),
            reason: Some("CrashLoopBackOff".to_owned()),
            ..main(slot.release + 1, 1)
        },
        Trouble::Stuck => Container { pending: Some(1), ..main(slot.release + 1, 0) },
    }));
    let init = || Container {
        name: "migrate".to_owned(),
        role: Some(role::INIT.to_owned()),
        ..main(slot.release, 0)
    };
    containers.extend((slot.edits > 2).then(init));
    containers.extend(match kind {
        kind::DEPLOYMENT => Some(container(
            site,
            "istio-proxy",
            "istio/proxyv2",
            if slot.edits > 1 { "1.26.4" } else { "1.26.3" },
            total,
        )),
        kind::ECS_SERVICE => Some(container(
            site,
            "log_router",
            "public.ecr.aws/aws-observability/aws-for-fluent-bit",
            "stable",
            total,
        )),
        _ => None,
    });
    Workload {
        id: format!("{}/{}/{}", ENVIRONMENTS[environment], program.app, program.service),
        kind: kind.to_owned(),
        name: program.service.to_owned(),
        namespace: (!matches!(site.platform, Platform::Ecs | Platform::Lambda))
            .then(|| program.app.to_owned()),
        labels: labels
            .into_iter()
            .map(|(key, value)| (key.to_owned(), value.to_owned()))
            .collect::<BTreeMap<_, _>>(),
        desired_replicas: Some(total),
        containers,
        revision: Some(format!(
            "{}.{}",
            slot.incoming.map_or(slot.release, |(release, _)| release),
            slot.edits
        )),
        stuck: slot.trouble == Some(Trouble::Stuck),
        paused: false,
    }
}

fn container(site: &Site, name: &str, repository: &str, tag: &str, running: u32) -> Container {
    let image = format!("{repository}:{tag}");
    // Each host pulled `latest` on another day, and so got another image.
    let pulled = if tag == "latest" { format!("{image} {}", site.name) } else { image.clone() };
    let has_digest = running > 0
        && site.platform != Platform::Compose
        && !repository.starts_with("public.ecr.aws/lambda/");
    let digest = has_digest.then(|| digest(&pulled));
    Container { name: name.to_owned(), image, running, digest, ..Container::default() }
}

pub fn digest(image: &str) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(image)))
}
