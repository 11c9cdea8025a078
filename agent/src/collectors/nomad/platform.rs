//! The version of the region's oldest server. The right to read it is optional, so a failure is no gap.

use anyhow::{Context, Result};
use goliash_host::errors::describe;
use goliash_shared::platform::{Product, oldest};
use goliash_shared::protocol::{Installation, null_as_empty};
use serde::Deserialize;

use super::api::Api;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Members {
    server_region: Option<String>,
    #[serde(deserialize_with = "null_as_empty")]
    members: Vec<Member>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Member {
    status: String,
    tags: Tags,
}

#[derive(Deserialize)]
struct Tags {
    region: Option<String>,
    build: Option<String>,
}

pub async fn read(api: &Api) -> Installation {
    let product = Product::Nomad.as_str();
    match version(api).await.context("cannot list the servers") {
        Ok(version) => Installation { product: product.to_owned(), version: Some(version), reason: None },
        Err(error) => Installation::unread(product, describe(&error)),
    }
}

async fn version(api: &Api) -> Result<String> {
    let answer: Members = api.get(&["agent", "members"], "*").await?.context("404 Not Found")?;
    // The list holds the servers of every federated region, and those that have left.
    let region = api.region.clone().or(answer.server_region);
    let own =
        answer.members.into_iter().filter(|member| member.status == "alive" && member.tags.region == region);
    oldest(own.filter_map(|member| member.tags.build)).context("none of this region is alive")
}
