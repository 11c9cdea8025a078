//! What people do with their own accounts: the first owner's setup, signing in by password, and changing it.

use std::net::IpAddr;

use goliash_core::refusal::{Refusal, RefusalKind};
use goliash_shared::api::{Login, PasswordChange, Role, Setup};
use goliash_store::Store;
use sqlx::AnyConnection;

use super::attempts::Attempt;
use super::stored_account::{self, Account, AccountId};
use super::{Principal, Secret, passwords, unauthenticated};
use crate::audit;
use crate::failure::Failure;
use crate::settings::SignInSettings;

/// It takes an owner to end the setup, or a viewer who came first would leave nobody in charge.
pub async fn needs_setup(store: &Store) -> Result<bool, Failure> {
    Ok(stored_account::owners(&mut *store.database.pool.acquire().await?).await? == 0)
}

/// The token of a new setup link, while there is no owner. Each server on a database logs its own.
pub async fn setup_link(store: &Store) -> Result<Option<Secret>, Failure> {
    if !needs_setup(store).await? {
        return Ok(None);
    }
    let token = Secret::generate("");
    let insert = sqlx::query("INSERT INTO setup_links (token_hash, created_at) VALUES ($1, $2)");
    insert.bind(token.hash()).bind(store.clock.now().micros()).execute(&store.database.pool).await?;
    Ok(Some(token))
}

/// Creates the first owner, and gives their id.
pub async fn set_up(store: &Store, settings: &SignInSettings, request: Setup) -> Result<AccountId, Failure> {
    let token = Secret::presented(&request.token);
    // Checked before the costly hash, and again under the lock.
    check_setup_link(&mut *store.database.pool.acquire().await?, &token).await?;
    let email = stored_account::email(&request.email)?;
    let password_hash = passwords::hash_for_link(settings, request.password, true).await?;

    let mut write = store.write().await?;
    check_setup_link(write.connection(), &token).await?;
    let account = match Account::with_email(write.connection(), &email).await? {
        Some(account) => account,
        None => Account::insert(&mut write, &email, Role::Owner).await?,
    };
    account.store_role(&mut write, Role::Owner, false).await?;
    account.store_password(&mut write, password_hash, None).await?;
    sqlx::query("DELETE FROM setup_links").execute(write.connection()).await?;
    audit::note(&mut write, &account.actor(), "set up Goliash with the owner", &email).await?;
    write.commit().await?;
    Ok(account.id)
}

/// The id of the account that the email address and password fit.
pub async fn verify(store: &Store, login: Login, client: Option<IpAddr>) -> Result<AccountId, Failure> {
    let email = stored_account::email(&login.email)?;
    let account = Account::with_email(&mut *store.database.pool.acquire().await?, &email).await?;
    let stored = account.as_ref().and_then(|account| account.password_hash.clone());
    let fits = try_password(store, &email, client, stored, login.password).await?;
    let wrong = || unauthenticated("the email address or the password is wrong");
    Ok(account.filter(|_| fits).ok_or_else(wrong)?.id)
}

pub async fn has_password(store: &Store, who: &Principal) -> Result<bool, Failure> {
    Ok(with_password(store, who).await?.is_some())
}

/// Ends the account's sign-ins, but for the one that asks.
pub async fn change_password(
    store: &Store,
    who: &Principal,
    sign_in: Option<&Secret>,
    change: PasswordChange,
    client: Option<IpAddr>,
) -> Result<(), Failure> {
    // A password of their own choosing would outlast a person's removal at the identity provider.
    let none = || Refusal::conflict(format!("{} has no password to change", who.name));
    let account = with_password(store, who).await?.ok_or_else(none)?;
    if !try_password(store, &account.email, client, account.password_hash.clone(), change.current).await? {
        return Err(Refusal::invalid("current", "it is not your password").into());
    }
    let password_hash = passwords::hash_new(change.password).await?;
    let mut write = store.write().await?;
    account.store_password(&mut write, Some(password_hash), sign_in).await?;
    audit::note(&mut write, &who.actor, "changed the password of", &account.email).await?;
    Ok(write.commit().await?)
}

async fn with_password(store: &Store, who: &Principal) -> Result<Option<Account>, Failure> {
    let account = Account::with_email(&mut *store.database.pool.acquire().await?, &who.name).await?;
    // A token may be named like a person.
    Ok(account.filter(|account| account.actor() == who.actor && account.password_hash.is_some()))
}

async fn try_password(
    store: &Store,
    email: &str,
    client: Option<IpAddr>,
    stored: Option<String>,
    password: String,
) -> Result<bool, Failure> {
    let attempt = Attempt::begin(store, email, client).await?;
    let fits = passwords::verify(stored, password).await?;
    if fits {
        attempt.succeeded(store).await?;
    }
    Ok(fits)
}

pub async fn check_setup_link(connection: &mut AnyConnection, token: &Secret) -> Result<(), Failure> {
    if stored_account::owners(connection).await? > 0 {
        return Err(Refusal::new(RefusalKind::Forbidden, "Goliash is set up already; sign in instead").into());
    }
    let query = sqlx::query("SELECT created_at FROM setup_links WHERE token_hash = $1").bind(token.hash());
    let reason = "this is not a setup link of this server; open the one in its log";
    let found = query.fetch_optional(connection).await?;
    found.map(drop).ok_or_else(|| Refusal::new(RefusalKind::Forbidden, reason).into())
}
