//! Invitations and sign-in links, which differ only in whether the person has been here before.
//!
//! Opening one changes nothing, so a mail scanner or a chat's preview cannot use it up.

use std::collections::HashMap;

use goliash_core::refusal::{Refusal, RefusalKind};
use goliash_shared::api::{Acceptance, Invitation};
use goliash_shared::time::{Span, Timestamp};
use goliash_store::{Store, Write};
use sqlx::AnyConnection;

use super::stored_account::{Account, AccountId};
use super::{Principal, Secret, passwords};
use crate::audit;
use crate::failure::Failure;
use crate::settings::SignInSettings;

const INVITATION_LIFETIME: Span = Span::days(7);
const SIGN_IN_LINK_LIFETIME: Span = Span::days(1);

pub struct Link {
    pub email: String,
    pub token: Secret,
    pub expires_at: Timestamp,
}

pub async fn describe(
    store: &Store,
    settings: &SignInSettings,
    token: &Secret,
) -> Result<Invitation, Failure> {
    let account = holder(&mut *store.database.pool.acquire().await?, token, store.clock.now()).await?;
    let has_a_way_in = account.password_hash.is_some() || account.oidc_issuer.is_some();
    Ok(Invitation {
        role: account.role()?,
        is_first: account.last_sign_in_at.is_none(),
        needs_password: settings.password_login && !has_a_way_in,
        email: account.email,
    })
}

/// Uses the link up, and gives its account's id.
pub async fn accept(
    store: &Store,
    settings: &SignInSettings,
    request: Acceptance,
) -> Result<AccountId, Failure> {
    let token = Secret::presented(&request.token);
    // Checked before the costly hash, and again under the lock.
    let invitation = describe(store, settings, &token).await?;
    let password_hash =
        passwords::hash_for_link(settings, request.password, invitation.needs_password).await?;

    let mut write = store.write().await?;
    let now = write.now();
    let account = holder(write.connection(), &token, now).await?;
    account.end_link(&mut write).await?;
    let action = if invitation.is_first { "accepted the invitation for" } else { "used a sign-in link for" };
    let detail = password_hash.is_some().then(|| "and set a password".to_owned());
    audit::note_with(&mut write, &account.actor(), action, &account.email, detail).await?;
    if password_hash.is_some() {
        account.store_password(&mut write, password_hash, None).await?;
    }
    write.commit().await?;
    Ok(account.id)
}

/// A person has one link at a time.
pub(super) async fn issue(
    write: &mut Write<'_>,
    maker: &Principal,
    account: &Account,
) -> Result<Link, Failure> {
    account.end_link(write).await?;
    let lifetime =
        if account.last_sign_in_at.is_none() { INVITATION_LIFETIME } else { SIGN_IN_LINK_LIFETIME };
    let (token, expires_at) = (Secret::generate(""), write.now() + lifetime);
    sqlx::query("INSERT INTO user_links (token_hash, user_id, made_by, expires_at) VALUES ($1, $2, $3, $4)")
        .bind(token.hash())
        .bind(account.id.as_str())
        .bind(&maker.actor)
        .bind(expires_at.micros())
        .execute(write.connection())
        .await?;
    Ok(Link { email: account.email.clone(), token, expires_at })
}

/// When each link that still works ends, by its account's id.
pub(super) async fn expiries(store: &Store) -> Result<HashMap<String, Timestamp>, Failure> {
    let query = sqlx::query_as("SELECT user_id, expires_at FROM user_links WHERE expires_at > $1");
    let rows: Vec<(String, i64)> =
        query.bind(store.clock.now().micros()).fetch_all(&store.database.pool).await?;
    Ok(rows.into_iter().map(|(id, end)| (id, Timestamp::from_micros(end))).collect())
}

async fn holder(connection: &mut AnyConnection, token: &Secret, now: Timestamp) -> Result<Account, Failure> {
    let query = sqlx::query_as(
        "SELECT users.* FROM user_links JOIN users ON users.id = user_id WHERE token_hash = $1 AND expires_at > $2",
    );
    let found = query.bind(token.hash()).bind(now.micros()).fetch_optional(connection).await?;
    let reason = "this link was used, has expired or was replaced; ask an admin for a new one";
    Ok(found.ok_or_else(|| Refusal::new(RefusalKind::NotFound, reason))?)
}
