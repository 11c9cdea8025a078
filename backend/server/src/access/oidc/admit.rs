//! From an identity to an account: the one that it has, the one that was invited for it, or a new one.

use goliash_shared::api::{Role, SignInFault};
use goliash_store::{Store, Write};

use super::Rejection;
use super::identity::Identity;
use crate::access::owners::Owners;
use crate::access::stored_account::{Account, AccountId, end_links_made_by};
use crate::access::{api_tokens, sign_ins};
use crate::audit;
use crate::failure::Failure;
use crate::settings::SignInSettings;

pub async fn admit(
    store: &Store,
    settings: &SignInSettings,
    identity: &Identity<'_>,
) -> Result<AccountId, Rejection> {
    let mut write = store.write().await.map_err(Failure::from)?;
    let account = match find(&mut write, identity).await.map_err(Failure::from)? {
        (Some(known), _) => known,
        (None, Some(namesake)) => adopt(&mut write, namesake, identity).await?,
        (None, None) => join(&mut write, identity).await?,
    };
    // Someone who was invited, or whose role was set by hand, needs no group or domain.
    let mut admission = Ok(());
    if account.role_follows_groups() {
        if account.role()? > Role::Viewer {
            identity.require_groups()?;
        }
        let role = identity.role();
        follow(&mut write, settings, &account, role.as_ref().ok().copied()).await?;
        admission = role.map(drop);
    }
    write.commit().await.map_err(Failure::from)?;
    admission.map(|()| account.id)
}

/// The account that is bound to the identity, and the one that has its address.
async fn find(
    write: &mut Write<'_>,
    identity: &Identity<'_>,
) -> sqlx::Result<(Option<Account>, Option<Account>)> {
    let query = sqlx::query_as("SELECT * FROM users WHERE oidc_issuer = $1 AND oidc_subject = $2");
    let bound = query.bind(identity.issuer).bind(identity.subject).fetch_optional(write.connection()).await?;
    Ok((bound, Account::with_email(write.connection(), &identity.email).await?))
}

async fn join(write: &mut Write<'_>, identity: &Identity<'_>) -> Result<Account, Rejection> {
    let role = uninvited_role(write, identity).await?;
    let account = Account::insert(write, &identity.email, role).await.map_err(Failure::from)?;
    account.store_role(write, role, true).await?;
    bind(write, &account, identity).await?;
    let detail = Some(format!("with the role {role}"));
    audit::note_with(write, &account.actor(), "joined by single sign-on as", &account.email, detail).await?;
    Ok(account)
}

/// Joins the identity to the account that has its address.
async fn adopt(
    write: &mut Write<'_>,
    account: Account,
    identity: &Identity<'_>,
) -> Result<Account, Rejection> {
    if account.oidc_issuer.as_deref() == Some(identity.issuer) {
        let reason = format!("{} signs in with another of the provider's accounts", account.email);
        return Err(Rejection::new(SignInFault::Taken, reason));
    }
    identity.require_verified()?;
    // An invitation ends with its maker's rights, and so does the role that it offered.
    if !account.is_invited(write.connection()).await.map_err(Failure::from)? {
        if account.role()? == Role::Owner {
            let reason =
                format!("the invitation of the owner {} was withdrawn; make them a new link", account.email);
            return Err(Rejection::new(SignInFault::Domain, reason));
        }
        let role = uninvited_role(write, identity).await?;
        account.change_role(write, audit::PROVIDER, role, true).await?;
    }
    bind(write, &account, identity).await?;
    audit::note(write, &account.actor(), "began to use single sign-on as", &identity.email).await?;
    Ok(account)
}

/// No group or domain brings a removed person back.
async fn uninvited_role(write: &mut Write<'_>, identity: &Identity<'_>) -> Result<Role, Rejection> {
    let query = sqlx::query(
        "SELECT id FROM former_users WHERE email = $1
         UNION ALL SELECT user_id FROM former_identities WHERE oidc_issuer = $2 AND oidc_subject = $3",
    );
    let query = query.bind(&identity.email).bind(identity.issuer).bind(identity.subject);
    if query.fetch_optional(write.connection()).await.map_err(Failure::from)?.is_some() {
        let reason = format!("{} was removed; invite them to let them in again", identity.email);
        return Err(Rejection::new(SignInFault::Removed, reason));
    }
    identity.role()
}

/// Ends any invitation, which is no longer needed.
async fn bind(write: &mut Write<'_>, account: &Account, identity: &Identity<'_>) -> Result<(), Failure> {
    let update = sqlx::query("UPDATE users SET oidc_issuer = $1, oidc_subject = $2 WHERE id = $3");
    update
        .bind(identity.issuer)
        .bind(identity.subject)
        .bind(account.id.as_str())
        .execute(write.connection())
        .await?;
    account.end_link(write).await
}

/// `role` is None for someone whom nothing admits any more. Then no other way in may stay open to them.
async fn follow(
    write: &mut Write<'_>,
    settings: &SignInSettings,
    account: &Account,
    role: Option<Role>,
) -> Result<(), Failure> {
    let is_last_owner = Owners::read(write.connection(), settings).await?.is_last(account);
    if role.is_none() {
        sign_ins::end_all_of(write, &account.id).await?;
    }
    if role.is_none() && !is_last_owner {
        api_tokens::revoke_all_of(write, audit::PROVIDER, account, "is no longer admitted").await?;
        end_links_made_by(write, &account.actor()).await?;
        account.end_link(write).await?;
        let forget = sqlx::query("UPDATE users SET password_hash = NULL WHERE id = $1");
        forget.bind(account.id.as_str()).execute(write.connection()).await?;
    }
    let has_role_map = settings.oidc.as_ref().is_some_and(|oidc| !oidc.role_map.is_empty());
    if has_role_map && !is_last_owner {
        account.change_role(write, audit::PROVIDER, role.unwrap_or(Role::Viewer), true).await?;
    }
    Ok(())
}
