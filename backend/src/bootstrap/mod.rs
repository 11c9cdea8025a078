//! Configuration as code: a file that is applied, through the API, each time a server starts.

mod apply;
mod file;
mod notifications;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use goliash_server::access::locks;
use goliash_server::app::App;
use goliash_shared::api::Problem;

/// Servers that start together create the same things, and the slower ones find them on their next try.
const ATTEMPTS: u32 = 5;

/// With no file, whatever an earlier one declared stays, and can be edited again.
pub async fn apply(app: &Arc<App>, path: Option<&Path>) -> Result<()> {
    let locked = match path {
        Some(path) => {
            apply_file(app, path).await.with_context(|| format!("the bootstrap file {}", path.display()))?
        }
        None => Vec::new(),
    };
    Ok(locks::replace(&app.store, locked).await?)
}

async fn apply_file(app: &Arc<App>, path: &Path) -> Result<Vec<locks::Lock>> {
    let file = file::read(path)?;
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
