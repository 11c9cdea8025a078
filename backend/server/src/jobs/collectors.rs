//! Collects the targets that have no agent, with the agent's own collectors.

use std::sync::Arc;
use std::time::Duration;

use goliash_agent::Supervisor;
use goliash_core::refusal::RefusalKind;
use goliash_core::state::SERVER;
use goliash_host::Host;
use goliash_shared::protocol::{HEARTBEAT_INTERVAL_SECONDS, Snapshot};
use tokio::sync::mpsc;
use tokio::time::{interval, sleep};

use crate::app::App;
use crate::error_latch::ErrorLatch;
use crate::failure::Failure;
use crate::target_secrets;

const WAITING_SNAPSHOTS: usize = 16;
const RETRY_DELAY: Duration = Duration::from_secs(2);

pub(super) async fn run(app: Arc<App>, mut host: Host) {
    // Targets and registry checks draw on the same credentials.
    host.bindings = Arc::clone(&app.settings.checks.host.bindings);
    let (sender, snapshots) = mpsc::channel(WAITING_SNAPSHOTS);
    tokio::join!(supervise(&app, &host, Supervisor::new(host.clone(), sender)), deliver(&app, snapshots));
}

async fn supervise(app: &App, host: &Host, mut supervisor: Supervisor) {
    let mut pin_errors = ErrorLatch::of("recording the hosts of the credentials");
    let (mut changes, mut errors) = (app.store.changes(), ErrorLatch::of("noting the collectors' status"));
    let mut heartbeat = interval(Duration::from_secs(HEARTBEAT_INTERVAL_SECONDS.into()));
    loop {
        supervisor.apply(target_secrets::assignments(app, &app.store.state(), SERVER));
        tokio::select! {
            _ = changes.changed() => continue,
            () = supervisor.status_changed() => {}
            _ = heartbeat.tick() => drop(pin_errors.note(host.bindings.refresh(host).await)),
        }
        let statuses = supervisor.statuses();
        let noted = app.heard_from(SERVER, |state, contact| {
            contact.collectors = target_secrets::statuses(app, state, SERVER, statuses)
        });
        errors.note(noted.await);
    }
}

/// Like an agent, it keeps a snapshot until the database takes it.
async fn deliver(app: &App, mut snapshots: mpsc::Receiver<Snapshot>) {
    let mut errors = ErrorLatch::of("storing a collected snapshot");
    while let Some(snapshot) = snapshots.recv().await {
        loop {
            let outcome = app.ingest(SERVER, snapshot.clone()).await;
            let is_final = match &outcome {
                Ok(_) | Err(Failure::Bug(_)) => true,
                Err(Failure::Refused(refusal)) => refusal.kind != RefusalKind::Overloaded,
                Err(Failure::Store(_) | Failure::Unavailable(_)) => false,
            };
            errors.note(outcome);
            if is_final {
                break;
            }
            sleep(RETRY_DELAY).await;
        }
    }
}
