//! Configuration as code: a file that is applied, through the API, each time a server starts.

mod apply;
mod file;
mod notifications;
mod place;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use goliash_server::access::locks;
use goliash_server::app::App;
use goliash_shared::api::Problem;

/// Servers that start together create the same things, and the slower ones find them on their next try.
const ATTEMPTS: u32 = 5;

/// With no file, what an earlier one declared stays read-only, since a server may lack it by mistake.
pub async fn apply(app: &Arc<App>, path: Option<&Path>) -> Result<()> {
    let Some(path) = path else {
        if locks::any_held(&app.store).await? {
            tracing::warn!(
                "GOLIASH_BOOTSTRAP_FILE is not set, and what an earlier file declared stays read-only; \
                 `goliash bootstrap release` ends that"
            );
        }
        return Ok(());
    };
    let name = format!("the bootstrap file {}", path.display());
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {name}"))?;
    let locked = apply_file(app, path, &text).await.map_err(|error| match place::line(&text, &error) {
        Some(line) => error.context(format!("{name}, line {line}")),
        None => error.context(name),
    })?;
    Ok(locks::replace(&app.store, locked).await?)
}

async fn apply_file(app: &Arc<App>, path: &Path, text: &str) -> Result<Vec<locks::Lock>> {
    let file = file::read(path, text)?;
    let is_race =
        |error: &anyhow::Error| error.downcast_ref::<Problem>().is_some_and(|problem| problem.status == 409);
    let mut attempt = 1;
    loop {
        match apply::all(app, &file).await {
            Err(error) if is_race(&error) && attempt < ATTEMPTS => attempt += 1,
            outcome => return outcome,
        }
    }
}
