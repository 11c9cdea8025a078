//! The version of an engine, or of a swarm's oldest. It is optional, so a failure is no gap.

use bollard::models::{Node, NodeState};
use goliash_host::errors::describe;
use goliash_shared::platform::{Product, oldest};
use goliash_shared::protocol::Installation;

use super::engine::{Engine, explain};

const MIRANTIS: &str = "mirantis-container-runtime";

pub async fn of_engine(engine: &Engine) -> Installation {
    let answer = match engine.api.version().await {
        Ok(answer) => answer,
        Err(error) => {
            let reason = describe(&explain(error, "read the engine's version", "VERSION"));
            return Installation::unread(Product::Docker.as_str(), reason);
        }
    };
    // Others serve Docker's API, with numbers and calendars of their own.
    let is_podman = answer.components.iter().flatten().any(|component| component.name.starts_with("Podman"));
    let product = match answer.platform {
        _ if is_podman => Product::Podman.as_str(),
        Some(platform) if platform.name.starts_with("Mirantis") => MIRANTIS,
        _ => Product::Docker.as_str(),
    };
    Installation { product: product.to_owned(), version: answer.version, reason: None }
}

pub async fn of_swarm(engine: &Engine) -> Installation {
    let manager = of_engine(engine).await;
    // A node that has left stays in the list, with the version that it had.
    let is_up = |node: &Node| node.status.as_ref().and_then(|status| status.state) != Some(NodeState::DOWN);
    let reason = match engine.api.list_nodes(None).await {
        Ok(nodes) => {
            let versions =
                nodes.into_iter().filter(is_up).filter_map(|node| node.description?.engine?.engine_version);
            match oldest(versions) {
                Some(version) => return Installation { version: Some(version), reason: None, ..manager },
                None => "no node names its version".to_owned(),
            }
        }
        Err(error) => describe(&explain(error, "list nodes", "NODES")),
    };
    let reason = if manager.version.is_some() {
        format!("this is only one manager's version: {reason}")
    } else {
        reason
    };
    Installation { reason: Some(reason), ..manager }
}
