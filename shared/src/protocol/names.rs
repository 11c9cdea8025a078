//! The words in a snapshot that have a meaning of their own.

/// The workload kinds that Goliash names. Any other kind is kept as sent.
pub mod kind {
    pub const DEPLOYMENT: &str = "deployment";
    pub const STATEFULSET: &str = "statefulset";
    pub const DAEMONSET: &str = "daemonset";
    pub const CRONJOB: &str = "cronjob";
    pub const ECS_SERVICE: &str = "ecs_service";
    pub const NOMAD_JOB: &str = "nomad_job";
    pub const SWARM_SERVICE: &str = "swarm_service";
    pub const COMPOSE_SERVICE: &str = "compose_service";
    pub const DOCKER_CONTAINER: &str = "docker_container";
    pub const LAMBDA_FUNCTION: &str = "lambda_function";
    pub const JOB: &str = "job";
    pub const POD: &str = "pod";
    pub const ECS_TASK: &str = "ecs_task";

    /// Work with no lasting owner, which would flood the history and the inbox.
    pub fn is_one_off(kind: &str) -> bool {
        [JOB, POD, ECS_TASK].iter().any(|one_off| one_off.eq_ignore_ascii_case(kind))
    }
}

/// What a platform can say of a container. Any other word counts as none.
pub mod role {
    pub const MAIN: &str = "main";
    pub const SIDECAR: &str = "sidecar";
    pub const INIT: &str = "init";
}

/// The label keys that have a meaning of their own.
pub mod label {
    pub const SERVICE: &str = "goliash.service";
    pub const ENVIRONMENT: &str = "goliash.env";
    pub const CONTAINER: &str = "goliash.container";
    pub const APPLICATION: &str = "goliash.app";
    pub const TEAM: &str = "goliash.team";
    pub const COMPOSE_PROJECT: &str = "com.docker.compose.project";
    pub const SWARM_STACK: &str = "com.docker.stack.namespace";
    pub const CHART: &str = "helm.sh/chart";
    /// These three are annotations in Kubernetes, and are sent among the labels.
    pub const RELEASE_NAME: &str = "meta.helm.sh/release-name";
    pub const RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";
    pub const ARGO_TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
    /// The keys of the namespace and the name of the object that Flux applied something for.
    pub const FLUX_HELM_RELEASE: [&str; 2] =
        ["helm.toolkit.fluxcd.io/namespace", "helm.toolkit.fluxcd.io/name"];
    pub const FLUX_KUSTOMIZATION: [&str; 2] =
        ["kustomize.toolkit.fluxcd.io/namespace", "kustomize.toolkit.fluxcd.io/name"];
}

/// The kinds of [`Source`](super::Source).
pub mod source_kind {
    pub const APPLICATION: &str = "application";
    pub const HELM_RELEASE: &str = "helmrelease";
    pub const KUSTOMIZATION: &str = "kustomization";
}

/// Where the base images live that stand for the runtimes of `.zip` Lambda functions.
pub const LAMBDA_RUNTIME_PREFIX: &str = "public.ecr.aws/lambda/";
/// Their product on endoflife.date.
pub const LAMBDA_PRODUCT: &str = "aws-lambda";
