//! From the provider's claims to an account and its role.

use goliash_core::estate::same_name;
use goliash_shared::api::{Role, SignInFault};
use goliash_store::{Store, Write};
use serde_json::Value;

use super::Rejection;
use super::provider::Claims;
use crate::access::stored_account::{self, Account, AccountId};
use crate::audit;
use crate::failure::Failure;
use crate::settings::OidcSettings;

struct Identity<'a> {
    issuer: &'a str,
    subject: &'a str,
    email: String,
    /// False when the provider does not say. An address that it calls unverified never gets this far.
    is_verified: bool,
    /// None without a role map.
    role: Option<Role>,
}

pub async fn admit(store: &Store, settings: &OidcSettings, claims: &Claims) -> Result<AccountId, Rejection> {
    let identity = identify(settings, claims)?;
    let mut write = store.write().await.map_err(Failure::from)?;
    let id = match find(&mut write, &identity).await.map_err(Failure::from)? {
        (Some(known), _) => follow(&mut write, known, &identity).await?,
        (None, None) => join(&mut write, &identity).await?,
        (None, Some(namesake)) if namesake.oidc_issuer.as_deref() == Some(identity.issuer) => {
            let reason =
                "its address is that of a person who signs in with another of the provider's accounts";
            return Err(Rejection::new(SignInFault::Taken, reason));
        }
        // Whoever can type an address at the provider would otherwise get its holder's role.
        (None, Some(_)) if !identity.is_verified => {
            let reason = "its address has an account here, and the provider does not say that it is verified; \
                          if it verifies every address, set GOLIASH_OIDC_TRUST_EMAIL=true";
            return Err(Rejection::new(SignInFault::Email, reason));
        }
        (None, Some(namesake)) => {
            bind(&mut write, &namesake, &identity).await?;
            audit::note(&mut write, &namesake.actor(), "began to use single sign-on as", &identity.email)
                .await?;
            namesake.id
        }
    };
    write.commit().await.map_err(Failure::from)?;
    Ok(id)
}

fn identify<'a>(settings: &'a OidcSettings, claims: &'a Claims) -> Result<Identity<'a>, Rejection> {
    let text = |name: &str| claims.get(name).and_then(Value::as_str).unwrap_or_default();
    if text("sub").is_empty() {
        return Err(Rejection::new(SignInFault::Provider, "the ID token names no subject"));
    }
    let email = stored_account::email(text("email"))
        .map_err(|_| Rejection::new(SignInFault::Email, "the provider gave no email address"))?;
    let is_verified = match claims.get("email_verified") {
        None | Some(Value::Null) => settings.trusts_email,
        // Amazon Cognito writes it as text.
        Some(word) if word == true || word == "true" => true,
        Some(_) => {
            return Err(Rejection::new(SignInFault::Email, "the provider has not verified the address"));
        }
    };
    let domain = email.split_once('@').map(|(_, domain)| domain).unwrap_or_default();
    if !settings.admits_any_domain() && !settings.domains.iter().any(|allowed| allowed == domain) {
        return Err(Rejection::new(SignInFault::Domain, format!("{domain} is not in GOLIASH_OIDC_DOMAINS")));
    }
    let groups = match claims.get(&settings.groups_claim) {
        Some(Value::Array(groups)) => groups.as_slice(),
        one => one.map(std::slice::from_ref).unwrap_or_default(),
    };
    let is_member = |group: &str| groups.iter().filter_map(Value::as_str).any(|own| same_name(own, group));
    let roles =
        settings.role_map.iter().map(|(group, role)| if is_member(group) { *role } else { Role::Viewer });
    Ok(Identity { issuer: &settings.issuer, subject: text("sub"), email, is_verified, role: roles.max() })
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

async fn join(write: &mut Write<'_>, identity: &Identity<'_>) -> Result<AccountId, Failure> {
    let role = identity.role.unwrap_or(Role::Viewer);
    let account = Account::insert(write, &identity.email, role).await?;
    account.store_role(write, role, true).await?;
    bind(write, &account, identity).await?;
    let detail = Some(format!("with the role {role}"));
    audit::note_with(write, &account.actor(), "joined by single sign-on as", &account.email, detail).await?;
    Ok(account.id)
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

async fn follow(
    write: &mut Write<'_>,
    account: Account,
    identity: &Identity<'_>,
) -> Result<AccountId, Failure> {
    if let Some(role) = identity.role.filter(|_| account.role_follows_groups())
        && !account.is_last_owner(write).await?
    {
        account.change_role(write, audit::PROVIDER, role, true).await?;
    }
    Ok(account.id)
}
