//! Keeps images scanned, one at a time, for an agent and for the server alike.

mod operator;

use std::time::Duration;

use anyhow::Result;
use goliash_host::Host;
use goliash_host::errors::describe;
use goliash_registry::Registries;
use goliash_registry::scanners::Program;
use goliash_shared::protocol::Target;
use goliash_shared::scan::{ScanJob, ScanOffer, ScanResult};
use tokio::time::{Instant, sleep};

use operator::Operators;

const POLL_INTERVAL: Duration = Duration::from_secs(5);
const RETRY_DELAY: Duration = Duration::from_secs(60);
/// Reading the database's date starts the scanner.
const OFFER_MAX_AGE: Duration = Duration::from_secs(60);

/// The server, as those who scan see it.
pub trait ScanQueue: Sync {
    /// This host's targets, whose clusters may have Trivy Operator.
    fn targets(&self) -> Vec<Target>;

    fn next(&self, offer: &ScanOffer) -> impl Future<Output = Result<Option<ScanJob>>> + Send;

    /// Says whether the result was kept.
    fn deliver(&self, result: ScanResult) -> impl Future<Output = Result<bool>> + Send;
}

pub struct Scans {
    host: Host,
    program: Option<Program>,
}

impl Scans {
    /// Fails if `GOLIASH_SCANNER` names a scanner that cannot run.
    pub fn new(host: &Host) -> Result<Self> {
        Ok(Self { host: host.clone(), program: Program::of(host)? })
    }

    /// Works for as long as it is polled.
    pub async fn run(&self, registries: &Registries, queue: &impl ScanQueue) {
        let read_clusters = async {
            let mut operators = Operators::default();
            loop {
                operators.read(&self.host, queue).await;
                sleep(POLL_INTERVAL).await;
            }
        };
        tokio::join!(self.keep_scanning(registries, queue), read_clusters);
    }

    /// Does all that is due now.
    pub async fn run_once(&self, registries: &Registries, queue: &impl ScanQueue) -> Result<()> {
        Operators::default().read(&self.host, queue).await;
        match &self.program {
            Some(program) => drain(program, &program.offer().await, registries, queue).await,
            None => Ok(()),
        }
    }

    async fn keep_scanning(&self, registries: &Registries, queue: &impl ScanQueue) {
        let Some(program) = &self.program else { return };
        let mut last_error = None;
        loop {
            let (offer, offered_at) = (program.offer().await, Instant::now());
            while offered_at.elapsed() < OFFER_MAX_AGE {
                let error =
                    drain(program, &offer, registries, queue).await.err().map(|error| describe(&error));
                if let Some(error) = error.as_ref().filter(|_| error != last_error) {
                    tracing::warn!(error, "cannot take or report a scan; will keep trying");
                }
                sleep(if error.is_some() { RETRY_DELAY } else { POLL_INTERVAL }).await;
                last_error = error;
            }
        }
    }
}

async fn drain(
    program: &Program,
    offer: &ScanOffer,
    registries: &Registries,
    queue: &impl ScanQueue,
) -> Result<()> {
    while let Some(job) = queue.next(offer).await? {
        let repository = job.repository.clone();
        let result = program.scan(registries, job).await;
        if let Some(error) = &result.error {
            tracing::warn!(repository, result.digest, error, "cannot scan an image");
        }
        queue.deliver(result).await?;
    }
    Ok(())
}
