//! People and their roles. Only an owner touches an owner, and the last owner stays.

use goliash_core::etag;
use goliash_core::refusal::{Refusal, RefusalKind};
use goliash_shared::api::{NewUser, Role, User, UserChange};
use goliash_shared::time::Timestamp;
use goliash_store::Store;

use super::Principal;
use super::links::{self, Link};
use super::stored_account::{Account, email, end_links_made_by};
use crate::audit;
use crate::failure::Failure;

pub async fn list(store: &Store) -> Result<Vec<User>, Failure> {
    let accounts: Vec<Account> =
        sqlx::query_as("SELECT * FROM users").fetch_all(&store.database.pool).await?;
    let expiries = links::expiries(store).await?;
    let describe = |account: Account| {
        Ok(User {
            etag: etag_of(&account),
            role: account.role()?,
            role_follows_groups: account.role_follows_groups(),
            has_password: account.password_hash.is_some(),
            has_oidc: account.oidc_issuer.is_some(),
            created_at: Timestamp::from_micros(account.created_at),
            last_sign_in_at: account.last_sign_in_at.map(Timestamp::from_micros),
            link_expires_at: expiries.get(account.id.as_str()).copied(),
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
    require_owner_for(role, who, "invite an owner")?;
    let mut write = store.write().await?;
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
    let account = Account::named(&mut write, email).await?;
    require_owner_for(account.role()?, who, "make a link to an owner's account")?;
    let link = links::issue(&mut write, who, &account).await?;
    audit::note(&mut write, &who.actor, "made a sign-in link for", &account.email).await?;
    write.commit().await?;
    Ok(link)
}

pub async fn set_role(
    store: &Store,
    who: &Principal,
    email: &str,
    change: UserChange,
) -> Result<User, Failure> {
    let role = change.role;
    let mut write = store.write().await?;
    let account = Account::named(&mut write, email).await?;
    etag::check(change.etag.as_deref(), &etag_of(&account))?;
    require_owner_for(role.max(account.role()?), who, "grant or remove the owner role")?;
    if role != Role::Owner {
        account.refuse_if_last_owner(&mut write).await?;
    }
    account.change_role(&mut write, &who.actor, role, false).await?;
    write.commit().await?;
    let user = list(store).await?.into_iter().find(|user| user.email == account.email);
    Ok(user.ok_or_else(|| Refusal::no_such("user", email))?)
}

pub async fn remove(store: &Store, who: &Principal, email: &str) -> Result<(), Failure> {
    let mut write = store.write().await?;
    let account = Account::named(&mut write, email).await?;
    require_owner_for(account.role()?, who, "remove an owner")?;
    account.refuse_if_last_owner(&mut write).await?;
    end_links_made_by(&mut write, &account.actor()).await?;
    let remember = sqlx::query("INSERT INTO former_users (id, email) VALUES ($1, $2)");
    remember.bind(account.id.as_str()).bind(&account.email).execute(write.connection()).await?;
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

fn require_owner_for(role: Role, who: &Principal, action: &str) -> Result<(), Refusal> {
    if role == Role::Owner && who.role != Role::Owner {
        return Err(Refusal::new(RefusalKind::Forbidden, format!("only an owner can {action}")));
    }
    Ok(())
}
