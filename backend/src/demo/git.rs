//! The demo's Git host, with a straight history for each of the company's own programs.

use std::collections::BTreeMap;
use std::future::ready;
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::Result;
use goliash_core::log::SYSTEM;
use goliash_core::log::event::Event;
use goliash_core::log::published::{Origin, UpstreamEvent};
use goliash_registry::git::{Answer, GitHost, Range};
use goliash_server::app::App;
use goliash_shared::api::{Commit, PullRequest};
use goliash_shared::git::{GITHUB, GitRef, hash_in_tag};
use goliash_shared::time::Span;
use sha2::{Digest, Sha256};

use super::catalog::Trait;
use super::schedule::{Deploy, Pipeline};
use super::workloads::{OWN_REGISTRY, digest};

const AUTHORS: [&str; 5] =
    ["Amara Okafor", "Jonas Lindqvist", "Mei Tanaka", "Rafael Duarte", "renovate[bot]"];
const TITLES: [&str; 9] = [
    "Retry once when the database restarts",
    "Stop the health check from waiting for the cache",
    "Accept batches of up to 500 items",
    "Keep each currency's own number of decimals",
    "Load the configuration lazily",
    "Name the service that timed out",
    "Drop the unused index on created_at",
    "Log the request id with every error",
    "Close idle connections after a minute",
];

/// By repository: how many releases it has, and its commits, oldest first.
#[derive(Default)]
pub struct Repositories(Mutex<BTreeMap<String, (usize, Vec<Commit>)>>);

impl Repositories {
    /// Adds the commits of the releases that are new, and their images' labels. `deploys` date those of the past.
    pub async fn push(self: &Arc<Self>, app: &App, pipelines: &[Pipeline], deploys: &[Deploy]) -> Result<()> {
        app.stand_in_git_host.get_or_init(|| Arc::clone(self) as Arc<dyn GitHost>);
        let mut events = Vec::new();
        for (index, Pipeline { program, releases, .. }) in
            pipelines.iter().enumerate().filter(|(_, one)| one.program.image.is_empty())
        {
            let (path, repository) =
                (format!("acme/{}", program.service), format!("{OWN_REGISTRY}/{}", program.service));
            let mut all = self.all();
            let (known, commits) = all.entry(path.clone()).or_default();
            for (release, tag) in releases.iter().enumerate().skip(*known) {
                let deploy = deploys
                    .iter()
                    .find(|deploy| (deploy.pipeline, deploy.release) == (index, release.max(1)));
                let built = deploy.map_or(app.now(), |deploy| deploy.at)
                    - Span::days(if release == 0 { 30 } else { 0 });
                for left in (0..2 + (index + release) % 4).rev() {
                    let mut commit = commit(&path, commits.len());
                    commit.committed_at = Some(built - Span::minutes(20 + 310 * left as i64));
                    if let Some(hash) = hash_in_tag(tag).filter(|_| left == 0) {
                        commit.sha.replace_range(..hash.len(), &hash);
                    }
                    commits.push(commit);
                }
                let origin = Origin {
                    source: Some((GITHUB.to_owned(), path.clone())),
                    revision: commits.last().map(|commit| commit.sha.clone()),
                    version: None,
                };
                // A scheduled program is idle, and so reports no digest.
                let reference = if program.mark == Trait::Scheduled {
                    tag.clone()
                } else {
                    digest(&format!("{repository}:{tag}"))
                };
                events.push(Event::Upstream(UpstreamEvent::ImageOriginRead {
                    repository: repository.clone(),
                    reference,
                    origin,
                }));
            }
            *known = releases.len();
        }
        Ok(app.command(SYSTEM, |_| Ok(events)).await?)
    }

    fn all(&self) -> MutexGuard<'_, BTreeMap<String, (usize, Vec<Commit>)>> {
        self.0.lock().expect("nothing panics under this lock")
    }

    fn answer<T: Send + 'static>(&self, path: &str, read: impl FnOnce(&[Commit]) -> T) -> Answer<'static, T> {
        Box::pin(ready(Ok(read(self.all().get(path).map_or(&[], |(_, commits)| commits)))))
    }
}

fn commit(path: &str, number: usize) -> Commit {
    let hash = Sha256::digest(format!("{path} {number}"));
    let author = AUTHORS[usize::from(hash[0]) % AUTHORS.len()];
    let title = if author.ends_with("[bot]") {
        "Update the base image"
    } else {
        TITLES[(number + path.len()) % TITLES.len()]
    };
    Commit {
        sha: hex::encode(&hash[..20]),
        title: title.to_owned(),
        author: Some(author.to_owned()),
        pull_request: Some(PullRequest { number: 100 + number as u64, ..PullRequest::default() }),
        ..Commit::default()
    }
}

impl GitHost for Repositories {
    fn is_readable<'a>(&'a self, path: &'a str) -> Answer<'a, bool> {
        self.answer(path, |commits| !commits.is_empty())
    }

    fn commit<'a>(&'a self, path: &'a str, name: &'a GitRef) -> Answer<'a, Option<Commit>> {
        let is_it = |commit: &&Commit| matches!(name, GitRef::Hash(hash) if commit.sha.starts_with(hash));
        self.answer(path, |commits| commits.iter().find(is_it).cloned())
    }

    fn range<'a>(&'a self, path: &'a str, base: &'a str, head: &'a str, limit: usize) -> Answer<'a, Range> {
        self.answer(path, |commits| {
            let [base, head] = [base, head]
                .map(|sha| commits.iter().position(|commit| commit.sha == sha).unwrap_or_default());
            let between = commits.get(base + 1..=head).unwrap_or_default();
            let commits = between.iter().rev().take(limit).cloned().collect();
            Range { commits, total: Some(between.len()), is_fast_forward: base <= head }
        })
    }

    fn pull_request<'a>(&'a self, path: &'a str, sha: &'a str) -> Answer<'a, Option<PullRequest>> {
        self.answer(path, |commits| commits.iter().find(|commit| commit.sha == sha)?.pull_request.clone())
    }
}
