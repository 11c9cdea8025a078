//! What goes wrong in the demo's last hours. Each service is one whose last place is a release behind.

use std::sync::Arc;

use anyhow::Result;
use goliash_server::address::item;
use goliash_server::app::App;
use goliash_shared::api::Target;
use goliash_shared::time::Span;
use serde_json::json;
use uuid::Uuid;

use super::catalog::{ENVIRONMENTS, SITES};
use super::schedule::{Slot, Trouble};
use crate::client::Client;

/// How long before the end, the service, and what happens to its last place.
type Incident = (Span, &'static str, fn(&mut Slot));

pub const INCIDENTS: [Incident; 10] = [
    (Span::minutes(260), "invoice-pdf", |slot| slot.release += 2),
    (Span::minutes(235), "invoice-pdf", |slot| slot.release -= 2),
    (Span::minutes(200), "payments-api", |slot| slot.trouble = Some(Trouble::Crashing)),
    (Span::minutes(185), "payments-api", |slot| slot.trouble = None),
    (Span::minutes(95), "indexer", |slot| slot.trouble = Some(Trouble::Stuck)),
    (Span::minutes(50), "payments-api", |slot| slot.edits = 1),
    (Span::minutes(35), "payments-api", |slot| slot.edits = 2),
    (Span::minutes(30), "payments-api", |slot| (slot.edits, slot.runs_a_job) = (3, true)),
    (Span::minutes(26), "payments-api", |slot| slot.runs_a_job = false),
    (Span::minutes(20), "payments-api", |slot| slot.trouble = Some(Trouble::Crashing)),
];

/// A cluster that reports once, and is deleted a minute later. `agent` is that of the first site.
pub async fn try_a_cluster(app: &Arc<App>, api: &Client, agent: Uuid) -> Result<()> {
    let (name, site) = ("k8s-trial", &SITES[0]);
    let target = json!({"name": name, "environment": ENVIRONMENTS[site.environment], "platform": site.platform, "agent": site.agent});
    let target: Target = api.post("targets", target).await?;
    let containers =
        [json!({"name": "coredns", "image": "registry.k8s.io/coredns/coredns:v1.12.1", "running": 2})];
    let workloads =
        [json!({"id": "coredns", "kind": "deployment", "name": "coredns", "containers": containers})];
    let snapshot = json!({"snapshot_id": Uuid::now_v7(), "target_id": target.id, "collected_at": app.now(), "complete": true, "workloads": workloads});
    app.ingest(agent, serde_json::from_value(snapshot)?).await?;
    app.store.clock.set(app.now() + Span::minutes(1));
    api.delete(&item("targets", name)).await
}
