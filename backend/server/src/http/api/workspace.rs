//! The workspace's settings, and rebuilding its projections.

use axum::Json;
use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use futures::channel::mpsc;
use goliash_core::decide::services;
use goliash_core::etag;
use goliash_shared::api::{Rebuild, RebuildProgress, Workspace, WorkspaceChange};
use goliash_store::Rebuilt;

use super::Who;
use crate::VERSION;
use crate::audit;
use crate::http::extract::Payload;
use crate::http::{Answer, Shared};

pub async fn show(app: Shared) -> Answer<Json<Workspace>> {
    let (app_label, deadlines, etag) = app
        .read(|view| {
            (
                view.estate.config.app_label.latest().cloned(),
                view.estate.scans.deadlines.clone(),
                etag::of_workspace(view.estate),
            )
        })
        .await?;
    Ok(Json(Workspace {
        app_label,
        deadlines,
        etag,
        retention_days: app.settings.retention_days,
        allowed_registries: app.settings.allowed_registries.entries().to_vec(),
        public_url: app.settings.public_url.clone(),
        version: VERSION.to_owned(),
    }))
}

pub async fn change(
    app: Shared,
    who: Who,
    Payload(change): Payload<WorkspaceChange>,
) -> Answer<Json<Workspace>> {
    app.command(&who.actor, |view| services::change_workspace(view.estate, &change)).await?;
    show(app).await
}

pub async fn rebuild(app: Shared, who: Who, Payload(request): Payload<Rebuild>) -> Answer<Response> {
    if !request.verify {
        audit::note_alone(&app.store, &who.actor, "started a rebuild of", "the projections").await?;
    }
    let (sender, progress) = mpsc::unbounded();
    tokio::spawn(async move {
        // The rebuild goes on if the client disconnects.
        let report = |progress: RebuildProgress| drop(sender.unbounded_send(progress));
        let folding = |done: u64, total: u64| report(RebuildProgress::Folding { done, total });
        report(match app.store.rebuild(request.verify, folding).await {
            Ok(Rebuilt { events, identical }) => RebuildProgress::Finished { events, identical },
            Err(error) => RebuildProgress::Failed { reason: error.to_string() },
        });
    });
    let lines = progress.map(|progress| serde_json::to_string(&progress).map(|line| line + "\n"));
    // The compression layer would hold the lines back until the end.
    Ok((
        [(CONTENT_TYPE, "application/x-ndjson"), (axum::http::header::CONTENT_ENCODING, "identity")],
        Body::from_stream(lines),
    )
        .into_response())
}
