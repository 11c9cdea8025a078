//! `goliash target namespaces`.

use anyhow::Result;
use axum::http::Method;
use clap::Args;
use goliash_server::address::item;
use goliash_shared::api::{NamespaceChange, NamespacePlan};
use goliash_shared::settings::PREVIEW;
use serde_json::{Value, json};

use super::output::{self, Output, printable};
use crate::client::Client;

#[derive(Args)]
pub struct Flags {
    #[arg(long)]
    name: String,
    /// Save the proposal, and create its environments
    #[arg(long)]
    apply: bool,
}

pub async fn run(api: &Client, out: Output, flags: Flags) -> Result<()> {
    let mut answer: Value = api.get(&route(&flags.name)).await?;
    if flags.apply {
        let NamespacePlan { namespace_environments, etag, .. } = serde_json::from_value(answer)?;
        answer = api
            .call(
                Method::PUT,
                &route(&flags.name),
                json!(NamespaceChange { namespace_environments, environment: None, etag: Some(etag) }),
            )
            .await?;
    }
    out.show(answer, |plan: NamespacePlan| {
        let shown = |name: &String| if name == PREVIEW { output::preview() } else { name.clone() };
        let rows = plan.namespaces.iter().map(|one| {
            vec![
                one.name.clone(),
                one.workloads.to_string(),
                shown(&one.now),
                shown(&one.planned),
                one.reason.clone(),
            ]
        });
        let sides = if flags.apply { ["BEFORE", "NOW"] } else { ["NOW", "PROPOSED"] };
        output::table(
            "It has reported no namespace.",
            &["NAMESPACE", "WORKLOADS", sides[0], sides[1], "BY"],
            rows,
        )?;
        if !plan.new_environments.is_empty() {
            eprintln!("New environments: {}.", printable(&plan.new_environments.join(", ")));
        }
        if plan.moves_any() && !flags.apply {
            eprintln!("Nothing was saved; -apply does that.");
        }
        Ok(())
    })
}

pub fn route(target: &str) -> String {
    format!("{}/namespaces", item("targets", target))
}
