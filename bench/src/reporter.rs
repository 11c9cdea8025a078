//! Plays one target's agent over HTTP, at little cost to the cores that it shares with the server.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use goliash_agent::process::now;
use goliash_shared::protocol::Workload;
use rand::random_range;
use reqwest::header::CONTENT_TYPE;
use uuid::Uuid;

use crate::generate::{Feed, Manifest};
use crate::model::Edit;

#[derive(Args)]
pub struct Server {
    #[arg(long)]
    pub url: String,
    /// The file that holds what `generate` printed
    #[arg(long)]
    manifest: PathBuf,
}

pub struct Reporter {
    http: reqwest::Client,
    url: String,
    feed: Feed,
    workloads: Vec<Workload>,
    /// Each workload's JSON.
    written: Vec<String>,
    changes: u32,
}

impl Server {
    pub fn manifest(&self) -> Result<Manifest> {
        Ok(serde_json::from_slice(&std::fs::read(&self.manifest)?)?)
    }

    pub fn reporters(&self, http: &reqwest::Client) -> Result<Vec<Reporter>> {
        let (manifest, url) = (self.manifest()?, format!("{}/agent/v1/snapshot", self.url));
        let sites = manifest.shape.end().into_iter().zip(manifest.feeds);
        sites
            .map(|(site, feed)| {
                let written = site.workloads.iter().map(serde_json::to_string).collect::<Result<_, _>>()?;
                let (http, url) = (http.clone(), url.clone());
                Ok(Reporter { http, url, feed, workloads: site.workloads, written, changes: 0 })
            })
            .collect()
    }
}

impl Reporter {
    /// Changes one workload. Every other change is a deploy, which gives its digest.
    pub fn change(&mut self) -> Result<Option<String>> {
        self.changes += 1;
        let (index, is_deploy) = (random_range(0..self.workloads.len()), !self.changes.is_multiple_of(2));
        let edit = match is_deploy {
            true => Edit::Version { tag: format!("2.0.{}", self.changes), digest: rand::random() },
            false => Edit::Replicas { step: random_range(0..8) },
        };
        edit.apply(&mut self.workloads[index]);
        self.written[index] = serde_json::to_string(&self.workloads[index])?;
        Ok(self.workloads[index].containers[0].digest.clone().filter(|_| is_deploy))
    }

    pub async fn report(&self) -> Result<()> {
        let (id, target, at, workloads) = (Uuid::now_v7(), &self.feed.target, now(), self.written.join(","));
        let body = format!(
            r#"{{"snapshot_id":"{id}","target_id":"{target}","collected_at":"{at}","complete":true,"workloads":[{workloads}]}}"#
        );
        let request =
            self.http.post(&self.url).bearer_auth(&self.feed.token).header(CONTENT_TYPE, "application/json");
        request.body(body).send().await?.error_for_status()?.bytes().await?;
        Ok(())
    }
}
