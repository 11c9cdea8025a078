//! Sends the results of registry checks.

use std::time::Duration;

use tokio::time::sleep;

use super::registry_checks::RegistryChecks;
use super::server::{CallError, Failure, Outage, Server};

/// Lets the checks that start together share a request.
const DEBOUNCE: Duration = Duration::from_millis(200);

/// Sends for as long as it is polled.
pub async fn run(server: &Server, registries: &RegistryChecks) {
    let mut outage = Outage::default();
    loop {
        match flush(server, registries).await {
            Ok(()) => {
                outage.end();
                registries.finished().await;
                sleep(DEBOUNCE).await;
            }
            Err(error) => sleep(outage.failed("report registry checks", &error)).await,
        }
    }
}

pub async fn flush(server: &Server, registries: &RegistryChecks) -> Result<(), CallError> {
    while let Some(batch) = registries.batch() {
        match server.registry_results(&batch).await {
            Err(error) if error.kind == Failure::Rejected => {
                tracing::error!(%error, "dropping registry checks that the server rejects");
            }
            other => other?,
        }
        registries.sent(&batch);
    }
    Ok(())
}
