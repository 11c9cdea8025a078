//! `goliash rebuild`, with its progress bar.

use anyhow::{Result, bail};
use axum::http::Method;
use clap::Args;
use futures::{AsyncBufReadExt, TryStreamExt};
use goliash_shared::api::RebuildProgress;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::json;

use super::output::Output;
use crate::client::Client;

#[derive(Args)]
pub struct Flags {
    /// Compare with the projections in use, change nothing, and fail if they differ
    #[arg(long)]
    verify: bool,
}

pub async fn run(api: &Client, out: Output, Flags { verify }: Flags) -> Result<()> {
    let body = api.send(Method::POST, "rebuild", json!({"verify": verify})).await?;
    let mut lines = body.into_data_stream().map_err(std::io::Error::other).into_async_read().lines();
    let style =
        ProgressStyle::with_template("Folding {wide_bar} {human_pos}/{human_len} events, {eta} left")?;
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    while let Some(line) = lines.try_next().await? {
        match serde_json::from_str(&line)? {
            RebuildProgress::Folding { done, total } => {
                bar.set_length(total);
                bar.set_position(done);
            }
            RebuildProgress::Failed { reason } => bail!(reason),
            RebuildProgress::Finished { identical: false, events } if verify => {
                bail!(
                    "the projections differ from what the log's {events} events give; `goliash rebuild` replaces them"
                )
            }
            RebuildProgress::Finished { events, identical } => {
                drop(bar);
                return out.done(serde_json::from_str(&line)?, |_: RebuildProgress| match (verify, identical) {
                    (true, _) => format!("The projections are identical to what the log's {events} events give."),
                    (false, true) => format!("Rebuilt the projections from {events} events. They are identical to those before."),
                    (false, false) => format!("Rebuilt the projections from {events} events. Those before were different."),
                });
            }
        }
    }
    bail!("the server's answer broke off before the rebuild had finished")
}
