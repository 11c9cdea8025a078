//! Takes scans from the server, and reports them.

use anyhow::Result;
use goliash_shared::protocol::Target;
use goliash_shared::scan::{ScanJob, ScanOffer, ScanResult};

use super::registry_checks::RegistryChecks;
use super::server::{Failure, Server, with_retries};
use crate::scans::ScanQueue;

pub struct RemoteQueue<'a> {
    pub server: &'a Server,
    pub checks: &'a RegistryChecks,
}

impl ScanQueue for RemoteQueue<'_> {
    fn targets(&self) -> Vec<Target> {
        self.checks.targets()
    }

    async fn next(&self, offer: &ScanOffer) -> Result<Option<ScanJob>> {
        // Until there is a configuration, the targets' pull secrets are unknown.
        if self.targets().is_empty() {
            return Ok(None);
        }
        Ok(self.server.scan_job(offer).await?.job)
    }

    async fn deliver(&self, result: ScanResult) -> Result<bool> {
        let receipt = match with_retries(|| self.server.scan_result(&result)).await {
            // The server can then show why the image stays unscanned.
            Err(error) if error.kind == Failure::Rejected => {
                let failed = ScanResult {
                    digest: result.digest,
                    error: Some(error.to_string()),
                    ..ScanResult::default()
                };
                self.server.scan_result(&failed).await?
            }
            other => other?,
        };
        Ok(receipt.kept)
    }
}
