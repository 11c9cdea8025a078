//! Which Helm release a workload belongs to, what deploys it, and how its chart stands against its repository.
//!
//! These are heuristics, so they run when a view is read and never in the fold.

mod installation;
mod parent;
mod release;
mod sources;
mod standing;

use goliash_shared::protocol::label;

pub use installation::{Installation, installations};
pub use release::{Release, releases};
pub use sources::{SourceAt, Sources};
pub use standing::{Standing, first_with_application};

/// Charts from before Helm 3's conventions have this one, beside `release`.
const OLD_CHART_LABEL: &str = "chart";
const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
const ARGO_INSTANCE: &str = "argocd.argoproj.io/instance";

/// The labels that are read here, besides those of mapping.
pub const LABEL_KEYS: [&str; 11] = [
    label::CHART,
    OLD_CHART_LABEL,
    MANAGED_BY,
    label::RELEASE_NAME,
    label::RELEASE_NAMESPACE,
    label::ARGO_TRACKING_ID,
    ARGO_INSTANCE,
    label::FLUX_HELM_RELEASE[0],
    label::FLUX_HELM_RELEASE[1],
    label::FLUX_KUSTOMIZATION[0],
    label::FLUX_KUSTOMIZATION[1],
];
