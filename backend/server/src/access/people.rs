//! People and their roles. Only an owner touches an owner, and the last owner stays.

use goliash_core::etag;
use goliash_core::refusal::{Refusal, RefusalKind};
use goliash_shared::api::{NewUser, Role, User, UserChange};
use goliash_shared::time::Timestamp;
use goliash_store::Store;

use super::links::{self, Link};
use super::owners::Owners;
use super::stored_account::{Account, email, end_links_made_by};
use super::{Principal, api_tokens};
use crate::audit;
use crate::failure::Failure;
use crate::settings::SignInSettings;

pub async fn list(store: &Store, settings: &SignInSettings) -> Result<Vec<User>, Failure> {
    let accounts: Vec<Account> =
        sqlx::query_as("SELECT * FROM users").fetch_all(&store.database.pool).await?;
    let expiries = links::expiries(store).await?;
    let owners = Owners::read(&mut *store.database.pool.acquire().await?, settings).await?;
    let tokens = api_tokens::list(store).await?;
    let describe = |account: Account| {
        let own_tokens = tokens.iter().filter(|token| token.person.as_ref() == Some(&account.email));
        Ok(User {
            etag: etag_of(&account),
            role: account.role()?,
            role_follows_groups: account.role_follows_groups(),
            has_password: account.password_hash.is_some(),
            has_oidc: account.oidc_issuer.is_some(),
            created_at: Timestamp::from_micros(account.created_at),
            last_sign_in_at: account.last_sign_in_at.map(Timestamp::from_micros),
            link_expires_at: expiries.get(account.id.as_str()).copied(),
            is_last_owner: owners.is_last(&account),
            tokens: own_tokens.map(|token| token.name.clone()).collect(),
            email: account.email,
        })
    };
    let mut users = accounts.into_iter().map(describe).collect::<Result<Vec<_>, Failure>>()?;
    // Not by the database, since the two collate differently.
    users.sort_by(|one, other| one.email.cmp(&other.email));
    Ok(users)
}

pub async fn invite(store: &Store, who: &Principal, request: NewUser) -> Result<Link, Failure> {
    let (email, role) = (email(&request.email)?, request.role.unwrap_or(Role::Viewer));
    let mut write = store.write().await?;
    let who = &who.as_admin(&mut write).await?;
    require_owner_for(role, who, "invite an owner")?;
    if Account::with_email(write.connection(), &email).await?.is_some() {
        let reason = format!("{email} has an account already; make them a sign-in link instead");
        return Err(Refusal::conflict(reason).about("email").into());
    }
    let account = Account::insert(&mut write, &email, role).await?;
    let link = links::issue(&mut write, who, &account).await?;
    audit::note_with(&mut write, &who.actor, "invited", &email, Some(format!("as {role}"))).await?;
    write.commit().await?;
    Ok(link)
}

pub async fn new_link(store: &Store, who: &Principal, email: &str) -> Result<Link, Failure> {
    let mut write = store.write().await?;
    let who = &who.as_admin(&mut write).await?;
    let account = Account::named(&mut write, email).await?;
    require_owner_for(account.role()?, who, "make a link to an owner's account")?;
    let link = links::issue(&mut write, who, &account).await?;
    audit::note(&mut write, &who.actor, "made a sign-in link for", &account.email).await?;
    write.commit().await?;
    Ok(link)
}

pub async fn change(
    store: &Store,
    settings: &SignInSettings,
    who: &Principal,
    email: &str,
    change: UserChange,
) -> Result<User, Failure> {
    if change.role.is_none() && change.role_follows_groups.is_none() {
        return Err(Refusal::invalid("role", "give a role, or role_follows_groups").into());
    }
    let mut write = store.write().await?;
    let who = &who.as_admin(&mut write).await?;
    let account = Account::named(&mut write, email).await?;
    etag::check(change.etag.as_deref(), &etag_of(&account))?;
    let (before, followed) = (account.role()?, account.role_follows_groups());
    let role = change.role.unwrap_or(before);
    let follows = change.role_follows_groups.unwrap_or(followed && role == before);
    require_owner_for(role.max(before), who, "grant or remove the owner role")?;
    if follows && role != before {
        return Err(
            Refusal::invalid("role", "a role that follows the groups cannot also be set by hand").into()
        );
    }
    if follows && !followed {
        check_may_follow(settings, who, &account)?;
    }
    if role != Role::Owner || (follows && !followed) {
        Owners::read(write.connection(), settings).await?.refuse_if_last(&account)?;
    }
    account.change_role(&mut write, &who.actor, role, follows).await?;
    if role == before && follows != followed {
        let action = if follows { "let the groups decide the role of" } else { "fixed the role of" };
        let detail = format!("{} {role}", if follows { "which was" } else { "as" });
        audit::note_with(&mut write, &who.actor, action, &account.email, Some(detail)).await?;
    }
    write.commit().await?;
    let user = list(store, settings).await?.into_iter().find(|user| user.email == account.email);
    Ok(user.ok_or_else(|| Refusal::no_such("user", email))?)
}

pub async fn remove(
    store: &Store,
    settings: &SignInSettings,
    who: &Principal,
    email: &str,
) -> Result<(), Failure> {
    let mut write = store.write().await?;
    let who = &who.as_admin(&mut write).await?;
    let account = Account::named(&mut write, email).await?;
    require_owner_for(account.role()?, who, "remove an owner")?;
    Owners::read(write.connection(), settings).await?.refuse_if_last(&account)?;
    api_tokens::revoke_all_of(&mut write, &who.actor, &account, "was removed").await?;
    end_links_made_by(&mut write, &account.actor()).await?;
    let remember = sqlx::query("INSERT INTO former_users (id, email) VALUES ($1, $2)");
    remember.bind(account.id.as_str()).bind(&account.email).execute(write.connection()).await?;
    let remember = sqlx::query(
        "INSERT INTO former_identities (user_id, oidc_issuer, oidc_subject)
         SELECT id, oidc_issuer, oidc_subject FROM users WHERE id = $1 AND oidc_issuer IS NOT NULL",
    );
    remember.bind(account.id.as_str()).execute(write.connection()).await?;
    // Their sign-ins and links go with the row.
    sqlx::query("DELETE FROM users WHERE id = $1")
        .bind(account.id.as_str())
        .execute(write.connection())
        .await?;
    let detail = Some(format!("who was {}", account.role));
    audit::note_with(&mut write, &who.actor, "removed", &account.email, detail).await?;
    Ok(write.commit().await?)
}

fn etag_of(account: &Account) -> String {
    etag::of(&(account.id.as_str(), &account.role, account.role_follows_groups()))
}

fn check_may_follow(settings: &SignInSettings, who: &Principal, account: &Account) -> Result<(), Refusal> {
    if account.oidc_issuer.is_none() {
        let reason = format!("{} has not used single sign-on yet, so has no groups to follow", account.email);
        return Err(Refusal::conflict(reason));
    }
    let highest = settings.oidc.iter().flat_map(|oidc| &oidc.role_map).map(|(_, role)| *role).max();
    require_owner_for(highest.unwrap_or(Role::Viewer), who, "let a role follow groups that can make an owner")
}

fn require_owner_for(role: Role, who: &Principal, action: &str) -> Result<(), Refusal> {
    if role == Role::Owner && who.role != Role::Owner {
        return Err(Refusal::new(RefusalKind::Forbidden, format!("only an owner can {action}")));
    }
    Ok(())
}
