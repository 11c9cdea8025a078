//! The questions that one request puts to Git hosts. They share a deadline, and their answers are kept in a table.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use goliash_core::log::published::Ancestry;
use goliash_registry::git::{GitHost, Range};
use goliash_shared::api::{Commit, PullRequest};
use goliash_shared::git::{GitRef, GitRepository};
use goliash_shared::redact;
use goliash_shared::time::{Span, Timestamp};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, timeout_at};

use crate::app::App;

const TIME_LIMIT: Duration = Duration::from_secs(25);
/// For what never changes. It ends only so that people's names are not kept for good.
const KEEP_FIXED: Span = Span::days(30);
/// A tag can be moved, and a pull request merged.
const KEEP_CHANGING: Span = Span::hours(1);
/// What is missing may be pushed, or be given a token, any moment.
const KEEP_MISSING: Span = Span::minutes(1);

pub struct Lookups<'a> {
    app: &'a App,
    deadline: Instant,
    /// By question: the answer as JSON, and when it expires.
    unsaved: Mutex<BTreeMap<String, (String, Timestamp)>>,
}

pub struct Repository<'a> {
    lookups: &'a Lookups<'a>,
    host: Arc<dyn GitHost>,
    path: String,
    name: String,
}

/// Why there is no answer.
#[derive(Debug, thiserror::Error)]
pub enum Unknown {
    /// The host is not configured, or has no such repository or commit.
    #[error("{0}")]
    Missing(String),
    #[error("{0}")]
    Failed(String),
}

#[derive(Serialize, Deserialize)]
pub struct Found {
    pub commit: Commit,
    /// The Git tag that led to it, where no hash did.
    pub tag: Option<String>,
}

/// The commits that only the first of two has, and those that only the second has.
#[derive(Serialize, Deserialize)]
pub struct Comparison(pub [Range; 2]);

impl Comparison {
    /// Of the first to the second.
    pub fn ancestry(&self) -> Ancestry {
        match self.0.each_ref().map(|range| range.commits.is_empty()) {
            [true, true] => Ancestry::Same,
            [true, false] => Ancestry::Ancestor,
            [false, true] => Ancestry::Descendant,
            [false, false] => Ancestry::Diverged,
        }
    }
}

impl<'a> Lookups<'a> {
    pub fn new(app: &'a App) -> Self {
        Self { app, deadline: Instant::now() + TIME_LIMIT, unsaved: Mutex::default() }
    }

    pub fn open(&self, repository: &GitRepository) -> Result<Repository<'_>, Unknown> {
        let configured = || anyhow::Ok(self.app.clients.upstream()?.git_hosts.find(repository)?);
        let stand_in =
            self.app.stand_in_git_host.get().map(|host| Ok((Arc::clone(host), repository.path.clone())));
        let (host, path) =
            stand_in.unwrap_or_else(configured).map_err(|error| Unknown::Missing(error.to_string()))?;
        Ok(Repository { lookups: self, host, path, name: repository.to_string() })
    }

    /// A failure costs only asking again.
    pub async fn save(self) {
        let (unsaved, database) = (self.unsaved.into_inner(), &self.app.store.database);
        if unsaved.is_empty() || database.is_read_only {
            return;
        }
        let save = async {
            let mut transaction = database.begin().await?;
            let prune =
                sqlx::query("DELETE FROM git_answers WHERE expires_at <= $1").bind(self.app.now().micros());
            prune.execute(&mut *transaction).await?;
            for (question, (body, expires_at)) in unsaved {
                let put = "INSERT INTO git_answers (question, body, expires_at) VALUES ($1, $2, $3)
                           ON CONFLICT (question) DO UPDATE SET body = excluded.body, expires_at = excluded.expires_at";
                sqlx::query(put)
                    .bind(question)
                    .bind(body)
                    .bind(expires_at.micros())
                    .execute(&mut *transaction)
                    .await?;
            }
            transaction.commit().await
        };
        if let Err(error) = save.await {
            tracing::warn!(%error, "cannot keep the answers of Git hosts");
        }
    }

    /// None too where the table cannot be read, as in a database that is not migrated yet.
    async fn kept(&self, question: &str) -> Option<String> {
        if let Some((body, _)) = self.unsaved.lock().get(question) {
            return Some(body.clone());
        }
        let load = sqlx::query_scalar("SELECT body FROM git_answers WHERE question = $1 AND expires_at > $2");
        load.bind(question)
            .bind(self.app.now().micros())
            .fetch_optional(&self.app.store.database.pool)
            .await
            .ok()?
    }
}

impl Repository<'_> {
    /// The commit of the first of `names` that the repository has. None is evidence that it has none of them.
    pub async fn find(&self, names: &[GitRef]) -> Result<Option<Found>, Unknown> {
        let ask = async {
            for (index, name) in names.iter().enumerate() {
                let Some(commit) = self.host.commit(&self.path, name).await? else { continue };
                match name {
                    // A branch may be named like a hash.
                    GitRef::Hash(hash) if !commit.sha.starts_with(hash) => {}
                    GitRef::Hash(_) => {
                        return Ok((
                            Some(Found { commit, tag: None }),
                            if index == 0 { KEEP_FIXED } else { KEEP_CHANGING },
                        ));
                    }
                    GitRef::Tag(tag) => {
                        return Ok((Some(Found { commit, tag: Some(tag.clone()) }), KEEP_CHANGING));
                    }
                }
            }
            Ok((None, KEEP_MISSING))
        };
        let found = self.cached(&listed(names), ask).await?;
        let is_readable = async { Ok((self.host.is_readable(&self.path).await?, KEEP_MISSING)) };
        if found.is_none() && !self.cached("is readable", is_readable).await? {
            let (name, host) = (&self.name, self.name.split('/').next().unwrap_or_default());
            return Err(Unknown::Missing(format!(
                "{name} is missing or private; the server's credential \"{host}\" must hold a token that may read it"
            )));
        }
        Ok(found)
    }

    pub async fn require(&self, names: &[GitRef]) -> Result<Found, Unknown> {
        self.find(names)
            .await?
            .ok_or_else(|| Unknown::Missing(format!("{} has no {}", self.name, listed(names))))
    }

    /// Of two whole hashes, with at most `limit` commits for each.
    pub async fn compare(&self, one: &str, other: &str, limit: usize) -> Result<Comparison, Unknown> {
        let nothing = || Range { total: Some(0), ..Range::default() };
        if one == other {
            return Ok(Comparison([nothing(), nothing()]));
        }
        let ask = async {
            let ahead = self.host.range(&self.path, one, other, limit).await?;
            let behind = match ahead.is_fast_forward {
                true => nothing(),
                false => self.host.range(&self.path, other, one, limit).await?,
            };
            anyhow::ensure!(
                !(ahead.commits.is_empty() && behind.commits.is_empty()),
                "{} lists nothing between two different commits",
                self.name
            );
            Ok((Comparison([behind, ahead]), KEEP_FIXED))
        };
        self.cached(&format!("{limit} of {one}...{other}"), ask).await
    }

    pub async fn pull_request(&self, sha: &str) -> Result<Option<PullRequest>, Unknown> {
        let ask = async {
            let found = self.host.pull_request(&self.path, sha).await?;
            let lifetime = if found.is_some() { KEEP_FIXED } else { KEEP_CHANGING };
            Ok((found, lifetime))
        };
        self.cached(&format!("pull request of {sha}"), ask).await
    }

    /// What is kept for `question`, or else what `ask` answers, which also says how long to keep that.
    async fn cached<T: Serialize + DeserializeOwned>(
        &self,
        question: &str,
        ask: impl Future<Output = anyhow::Result<(T, Span)>>,
    ) -> Result<T, Unknown> {
        let (lookups, question) = (self.lookups, format!("{} {question}", self.name));
        if let Some(kept) = lookups.kept(&question).await.and_then(|body| serde_json::from_str(&body).ok()) {
            return Ok(kept);
        }
        let late = |_| Unknown::Failed(format!("{} did not answer in time", self.name));
        let answer = timeout_at(lookups.deadline, ask).await.map_err(late)?;
        let (answer, lifetime) =
            answer.map_err(|error| Unknown::Failed(redact::message(&format!("{error:#}"))))?;
        let body = serde_json::to_string(&answer).map_err(|error| Unknown::Failed(error.to_string()))?;
        lookups.unsaved.lock().insert(question, (body, lookups.app.now() + lifetime));
        Ok(answer)
    }
}

fn listed(names: &[GitRef]) -> String {
    names.iter().map(GitRef::to_string).collect::<Vec<_>>().join(" or ")
}
