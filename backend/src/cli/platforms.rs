//! `goliash platforms`.

use anyhow::Result;
use clap::Args;
use goliash_server::address::{item, with_query};
use goliash_shared::api::{PlatformPeriod, PlatformVersion, TargetPlatform};
use goliash_shared::time::Timestamp;
use serde::Serialize;

use super::output::{Output, optional, to_the_second};
use super::reports::moment;
use crate::client::Client;

#[derive(Args, Serialize)]
pub struct Flags {
    /// A past moment, such as 2026-09-12T14:00 (UTC), or how long ago, such as 2h
    #[arg(long, value_name = "TIME", value_parser = moment)]
    at: Option<Timestamp>,
    /// List every version that this target has had
    #[arg(long, conflicts_with = "at")]
    #[serde(skip)]
    target: Option<String>,
}

pub async fn run(api: &Client, out: Output, flags: Flags) -> Result<()> {
    if let Some(target) = &flags.target {
        let answer = api.get(&format!("{}/platforms", item("targets", target))).await?;
        let header = ["FROM", "UNTIL", "PRODUCT", "VERSION", "SUPPORT", "WHY"];
        return out.list(answer, "It has reported no platform version.", header, |period: PlatformPeriod| {
            let [from, until] =
                [period.platform_version.since, period.until].map(|at| optional(at.map(to_the_second)));
            row(from, until, period.platform_version)
        });
    }
    let answer = api.get(&with_query("platforms", &flags)?).await?;
    let header = ["TARGET", "ENV", "PRODUCT", "VERSION", "SUPPORT", "WHY"];
    out.list(answer, "No Kubernetes, Docker, Swarm or Nomad targets.", header, |one: TargetPlatform| {
        row(one.target, one.environment, one.platform_version)
    })
}

fn row(first: String, second: String, platform: PlatformVersion) -> [String; 6] {
    let support = platform.standing().1.to_lowercase();
    [first, second, optional(platform.product), optional(platform.version), support, platform.detail]
}
