//! Plays one target's agent over HTTP.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use goliash_host::process::now;
use rand::random_range;
use reqwest::header::CONTENT_TYPE;

use crate::generate::{Feed, Manifest};
use crate::model::{Edit, Site};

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
    site: Site,
    changes: u32,
}

impl Server {
    pub fn manifest(&self) -> Result<Manifest> {
        Ok(serde_json::from_slice(&std::fs::read(&self.manifest)?)?)
    }

    pub fn reporters(&self, http: &reqwest::Client) -> Result<Vec<Reporter>> {
        let (manifest, url) = (self.manifest()?, format!("{}/agent/v1/snapshot", self.url));
        let sites = manifest.shape.end().into_iter().zip(manifest.feeds);
        Ok(sites
            .map(|(site, feed)| Reporter { http: http.clone(), url: url.clone(), feed, site, changes: 0 })
            .collect())
    }
}

impl Reporter {
    /// Changes one workload. Every other change is a deploy, which gives its digest.
    pub fn change(&mut self) -> Option<String> {
        self.changes += 1;
        let (index, is_deploy) =
            (random_range(0..self.site.workloads.len()), !self.changes.is_multiple_of(2));
        let edit = match is_deploy {
            true => Edit::Version { tag: format!("2.0.{}", self.changes), digest: rand::random() },
            false => Edit::Replicas { step: random_range(0..8) },
        };
        self.site.edit(index, &edit);
        self.site.workloads[index].containers[0].digest.clone().filter(|_| is_deploy)
    }

    pub async fn report(&self) -> Result<()> {
        let request =
            self.http.post(&self.url).bearer_auth(&self.feed.token).header(CONTENT_TYPE, "application/json");
        request
            .body(self.site.snapshot(&self.feed.target, now()))
            .send()
            .await?
            .error_for_status()?
            .bytes()
            .await?;
        Ok(())
    }
}
