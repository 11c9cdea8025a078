//! Enrolment tokens, which many agents trade for tokens of their own.
//!
//! An agent's token follows from its id and from a secret of its host. So a host that has lost its data folder gets the
//! same token again, nobody else can, and rotating or revoking that token ends both.

use goliash_core::decide::targets::Defined;
use goliash_core::decide::{agents, names};
use goliash_core::estate::EnvironmentId;
use goliash_core::refusal::Refusal;
use goliash_shared::api::{Enrolment, IssuedToken, NewEnrolment};
use goliash_shared::names::find_named;
use goliash_shared::protocol::{ENROLMENT_TOKEN_PREFIX, Enrol};
use goliash_shared::time::{Span, Timestamp};
use goliash_store::{Store, Write};
use sqlx::AnyConnection;
use uuid::Uuid;

use super::secret::AGENT_TOKEN_PREFIX;
use super::{Secret, agent_tokens, unauthenticated};
use crate::app::App;
use crate::failure::Failure;
use crate::{audit, target_secrets};

const SHORTEST_IDENTITY: usize = 16;
const MAX_IDENTITIES: usize = 8;

#[derive(sqlx_macros::FromRow)]
struct Stored {
    id: String,
    name: String,
    environment_id: i64,
    created_at: i64,
    expires_at: Option<i64>,
    revoked_at: Option<i64>,
    #[sqlx(default)]
    agents: i64,
}

/// The id of the enrolment whose token a request carried. It may have ended.
#[derive(Clone)]
pub struct EnrolmentId(String);

pub async fn create(store: &Store, actor: &str, request: NewEnrolment) -> Result<IssuedToken, Failure> {
    let (name, token) = (names::checked("name", &request.name)?, Secret::generate(ENROLMENT_TOKEN_PREFIX));
    if request.expires.is_some_and(|expires| expires <= Span::seconds(0)) {
        return Err(
            Refusal::invalid("expires", "it must be longer than zero; leave it out for no expiry").into()
        );
    }
    let mut write = store.write().await?;
    let environment = names::environment(&store.state().estate, &request.environment);
    let environment = environment.map_err(|refusal| refusal.in_field("environment"))?;
    if find_named(live(write.connection()).await?, &name, |one| &one.name).is_some() {
        return Err(Refusal::duplicate("enrolment token", &name).into());
    }
    sqlx::query(
        "INSERT INTO enrolments (id, token_hash, name, environment_id, created_at, expires_at) VALUES ($1, $2, $3, $4, $5, $6)",
    )
    .bind(Uuid::now_v7().to_string())
    .bind(token.hash())
    .bind(&name)
    .bind(i64::from(environment.0))
    .bind(write.now().micros())
    .bind(request.expires.map(|expires| (write.now() + expires).micros()))
    .execute(write.connection())
    .await?;
    let expiry = request.expires.map(|expires| format!(", for {expires}")).unwrap_or_default();
    let detail = format!("into {}{expiry}", store.state().estate.config.environment_name(environment));
    audit::note_with(&mut write, actor, "created the enrolment token", &name, Some(detail)).await?;
    write.commit().await?;
    Ok(IssuedToken { name, token: token.reveal() })
}

pub async fn list(store: &Store) -> Result<Vec<Enrolment>, Failure> {
    if store.database.is_read_only {
        return Ok(Vec::new());
    }
    let all = live(&mut *store.database.pool.acquire().await?).await?;
    store.catch_up().await?;
    let state = store.state();
    let describe = |one: Stored| Enrolment {
        environment: state.estate.config.environment_name(one.environment()).to_owned(),
        created_at: Timestamp::from_micros(one.created_at),
        expires_at: one.expires_at.map(Timestamp::from_micros),
        agents: one.agents as usize,
        name: one.name,
    };
    Ok(all.into_iter().map(describe).collect())
}

pub async fn revoke(store: &Store, actor: &str, name: &str) -> Result<(), Failure> {
    let mut write = store.write().await?;
    let found = find_named(live(write.connection()).await?, name, |one| &one.name);
    let found = found.ok_or_else(|| Refusal::no_such("enrolment token", name))?;
    let revoke = sqlx::query("UPDATE enrolments SET revoked_at = $1 WHERE id = $2");
    revoke.bind(write.now().micros()).bind(&found.id).execute(write.connection()).await?;
    audit::note(&mut write, actor, "revoked the enrolment token", &found.name).await?;
    Ok(write.commit().await?)
}

pub async fn check(store: &Store, token: Option<Secret>) -> Result<EnrolmentId, Failure> {
    let query = sqlx::query_scalar("SELECT id FROM enrolments WHERE token_hash = $1");
    let found = query
        .bind(token.map(|token| token.hash()).unwrap_or_default())
        .fetch_optional(&store.database.pool)
        .await?;
    let unknown =
        || unauthenticated("the enrolment token is not known; `goliash enrolment create` makes one");
    found.map(EnrolmentId).ok_or_else(unknown)
}

/// The token of a new agent, or of the one that this host enrolled before.
pub async fn enrol(app: &App, EnrolmentId(id): &EnrolmentId, request: &Enrol) -> Result<Secret, Failure> {
    let is_usable = |identity: &String| identity.len() >= SHORTEST_IDENTITY;
    if !(1..=MAX_IDENTITIES).contains(&request.identities.len()) || !request.identities.iter().all(is_usable)
    {
        let reason = format!("give 1 to {MAX_IDENTITIES}, each of at least {SHORTEST_IDENTITY} characters");
        return Err(Refusal::invalid("identities", reason).into());
    }
    let mut write = app.store.write().await?;
    let query = sqlx::query_as("SELECT * FROM enrolments WHERE id = $1").bind(id);
    let enrolment: Stored = query.fetch_one(write.connection()).await?;
    let ended = enrolment.ended(write.now());
    let known = names::agent(&app.store.state().estate, &request.name).ok();
    if let Some(agent) = known
        && let Some(token) =
            token_of_returner(&mut write, agent, request, ended.as_ref().map(|_| &**id)).await?
    {
        return Ok(token);
    }
    if let Some(how) = ended {
        return Err(unauthenticated(format!("the enrolment token {how}, and admits no new agent")));
    }
    if known.is_some() || names::target(&app.store.state().estate, &request.name).is_ok() {
        let reason = format!(
            "the name {} is taken; choose another GOLIASH_AGENT_NAME or, if that agent is this host's, \
             use the token that `goliash agent rotate` prints",
            request.name.trim()
        );
        return Err(Refusal::conflict(reason).into());
    }
    let agent = add_agent(app, &mut write, &enrolment, request)?;
    let token = Secret::derived(AGENT_TOKEN_PREFIX, [&agent.to_string(), &request.identities[0]]);
    agent_tokens::add(&mut write, agent, &token).await?;
    let insert = sqlx::query("INSERT INTO enrolled_agents (agent_id, enrolment_id) VALUES ($1, $2)");
    insert.bind(agent.to_string()).bind(id).execute(write.connection()).await?;
    write.commit().await?;
    Ok(token)
}

fn add_agent(app: &App, write: &mut Write<'_>, enrolment: &Stored, request: &Enrol) -> Result<Uuid, Failure> {
    let (state, agent) = (app.store.state(), Uuid::now_v7());
    let environment = &state.estate.config.environments[&enrolment.environment()];
    if !environment.is_live() {
        return Err(Refusal::conflict("the enrolment token's environment has been deleted").into());
    }
    let Defined { id, events, settings, .. } =
        agents::enrol(&state, (agent, Uuid::now_v7()), &environment.name, request)?;
    write.append(&format!("enrolment:{}", enrolment.id), events);
    target_secrets::row(app, &state, id, settings)?.into_iter().for_each(|row| write.put(id, row));
    Ok(agent)
}

/// An enrolment that has ended is given as `only_of`, and lets only its own agents return.
async fn token_of_returner(
    write: &mut Write<'_>,
    agent: Uuid,
    request: &Enrol,
    only_of: Option<&str>,
) -> Result<Option<Secret>, Failure> {
    let query = sqlx::query_as(
        "SELECT token_hash, enrolment_id FROM agent_tokens JOIN enrolled_agents USING (agent_id) WHERE agent_id = $1",
    );
    let mut own: Vec<(String, String)> = query.bind(agent.to_string()).fetch_all(write.connection()).await?;
    own.retain(|(_, enrolment)| only_of.is_none_or(|only| only == enrolment));
    let mut tokens = request
        .identities
        .iter()
        .map(|identity| Secret::derived(AGENT_TOKEN_PREFIX, [&agent.to_string(), identity]));
    Ok(tokens.find(|token| own.iter().any(|(hash, _)| *hash == token.hash())))
}

async fn live(connection: &mut AnyConnection) -> sqlx::Result<Vec<Stored>> {
    let query = "SELECT enrolments.*, (SELECT COUNT(*) FROM enrolled_agents WHERE enrolment_id = enrolments.id) AS agents
        FROM enrolments WHERE revoked_at IS NULL ORDER BY id";
    sqlx::query_as(query).fetch_all(connection).await
}

impl Stored {
    fn environment(&self) -> EnvironmentId {
        EnvironmentId(self.environment_id as u32)
    }

    /// How it has ended, if it has.
    fn ended(&self, now: Timestamp) -> Option<String> {
        let expiry = self.expires_at.map(Timestamp::from_micros).filter(|end| *end <= now);
        self.revoked_at.map(|_| "was revoked".to_owned()).or(expiry.map(|end| format!("expired at {end}")))
    }
}
