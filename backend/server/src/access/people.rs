//! People and their roles. Only an owner touches an owner, and the last owner stays.

use goliash_core::decide::names;
use goliash_core::refusal::{Refusal, RefusalKind};
use goliash_shared::api::{NewUser, Role, User};
use goliash_shared::time::Timestamp;
use goliash_store::{Store, Write};
use sqlx::AnyConnection;
use uuid::Uuid;

use super::links::{self, Link};
use super::{Principal, Secret, stored};
use crate::audit;
use crate::failure::Failure;

/// A row of `users`.
#[derive(sqlx::FromRow)]
pub(super) struct Account {
    pub id: String,
    pub email: String,
    pub password_hash: Option<String>,
    pub oidc_issuer: Option<String>,
    role: String,
    role_follows_groups: i64,
    created_at: i64,
    pub last_sign_in_at: Option<i64>,
}

pub async fn list(store: &Store) -> Result<Vec<User>, Failure> {
    let accounts: Vec<Account> =
        sqlx::query_as("SELECT * FROM users").fetch_all(&store.database.pool).await?;
    let expiries = links::expiries(store).await?;
    let describe = |account: Account| {
        Ok(User {
            role: account.role()?,
            role_follows_groups: account.role_follows_groups(),
            has_password: account.password_hash.is_some(),
            has_oidc: account.oidc_issuer.is_some(),
            created_at: Timestamp::from_micros(account.created_at),
            last_sign_in_at: account.last_sign_in_at.map(Timestamp::from_micros),
            link_expires_at: expiries.get(&account.id).copied(),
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

pub async fn set_role(store: &Store, who: &Principal, email: &str, role: Role) -> Result<User, Failure> {
    let mut write = store.write().await?;
    let account = Account::named(&mut write, email).await?;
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
    links::end_made_by(&mut write, &account.actor()).await?;
    let remember = sqlx::query("INSERT INTO former_users (id, email) VALUES ($1, $2)");
    remember.bind(&account.id).bind(&account.email).execute(write.connection()).await?;
    // Their sign-ins and links go with the row.
    sqlx::query("DELETE FROM users WHERE id = $1").bind(&account.id).execute(write.connection()).await?;
    let detail = Some(format!("who was {}", account.role));
    audit::note_with(&mut write, &who.actor, "removed", &account.email, detail).await?;
    Ok(write.commit().await?)
}

pub(super) async fn owners(connection: &mut AnyConnection) -> sqlx::Result<i64> {
    sqlx::query_scalar("SELECT COUNT(*) FROM users WHERE role = 'owner'").fetch_one(connection).await
}

/// An address as it is stored.
pub(super) fn email(typed: &str) -> Result<String, Refusal> {
    let email = names::checked("email", typed)?.to_lowercase();
    let is_part =
        |part: &str| !part.is_empty() && !part.contains(|c: char| c.is_whitespace() || "@<>,;".contains(c));
    if !email.split_once('@').is_some_and(|(user, host)| is_part(user) && is_part(host)) {
        return Err(Refusal::invalid("email", "it is not an email address"));
    }
    Ok(email)
}

fn require_owner_for(role: Role, who: &Principal, deed: &str) -> Result<(), Refusal> {
    if role == Role::Owner && who.role != Role::Owner {
        return Err(Refusal::new(RefusalKind::Forbidden, format!("only an owner can {deed}")));
    }
    Ok(())
}

impl Account {
    pub async fn with_email(connection: &mut AnyConnection, email: &str) -> sqlx::Result<Option<Self>> {
        sqlx::query_as("SELECT * FROM users WHERE email = $1").bind(email).fetch_optional(connection).await
    }

    async fn named(write: &mut Write<'_>, typed: &str) -> Result<Self, Failure> {
        let missing = || Refusal::no_such("user", typed);
        let email = email(typed).map_err(|_| missing())?;
        Ok(Self::with_email(write.connection(), &email).await?.ok_or_else(missing)?)
    }

    pub async fn insert(write: &mut Write<'_>, email: &str, role: Role) -> sqlx::Result<Self> {
        let insert = sqlx::query_as(
            "INSERT INTO users (id, email, role, role_follows_groups, created_at) VALUES ($1, $2, $3, 0, $4)
             RETURNING *",
        );
        let insert = insert.bind(Uuid::now_v7().to_string()).bind(email).bind(role.as_str());
        insert.bind(write.now().micros()).fetch_one(write.connection()).await
    }

    pub fn actor(&self) -> String {
        format!("user:{}", self.id)
    }

    pub fn role(&self) -> Result<Role, Failure> {
        Ok(stored(&self.role)?)
    }

    pub fn role_follows_groups(&self) -> bool {
        self.role_follows_groups != 0
    }

    pub async fn is_last_owner(&self, write: &mut Write<'_>) -> Result<bool, Failure> {
        Ok(self.role()? == Role::Owner && owners(write.connection()).await? == 1)
    }

    async fn refuse_if_last_owner(&self, write: &mut Write<'_>) -> Result<(), Failure> {
        if self.is_last_owner(write).await? {
            let reason = format!("{} is the last owner; make someone else an owner first", self.email);
            return Err(Refusal::conflict(reason).into());
        }
        Ok(())
    }

    /// Stores the role, and notes it on the audit trail if it differs.
    pub async fn change_role(
        &self,
        write: &mut Write<'_>,
        actor: &str,
        role: Role,
        follows_groups: bool,
    ) -> Result<(), Failure> {
        self.store_role(write, role, follows_groups).await?;
        if role == self.role()? {
            return Ok(());
        }
        let detail = Some(format!("from {} to {role}", self.role));
        audit::note_with(write, actor, "changed the role of", &self.email, detail).await
    }

    /// A link must never open more than its maker may, so those that now would are ended.
    pub async fn store_role(
        &self,
        write: &mut Write<'_>,
        role: Role,
        follows_groups: bool,
    ) -> Result<(), Failure> {
        let update = sqlx::query("UPDATE users SET role = $1, role_follows_groups = $2 WHERE id = $3");
        let update = update.bind(role.as_str()).bind(i64::from(follows_groups)).bind(&self.id);
        update.execute(write.connection()).await?;
        let before = self.role()?;
        if role < before {
            links::end_made_by(write, &self.actor()).await?;
        } else if role == Role::Owner && before != Role::Owner {
            links::end_for(write, self).await?;
        }
        Ok(())
    }

    /// Whoever got in with the password before, or holds a link, is put out.
    pub async fn store_password(
        &self,
        write: &mut Write<'_>,
        hash: Option<String>,
        kept_sign_in: Option<&Secret>,
    ) -> Result<(), Failure> {
        let update = sqlx::query("UPDATE users SET password_hash = $1 WHERE id = $2");
        update.bind(hash).bind(&self.id).execute(write.connection()).await?;
        sqlx::query("DELETE FROM sign_ins WHERE user_id = $1 AND token_hash <> $2")
            .bind(&self.id)
            .bind(kept_sign_in.map(Secret::hash).unwrap_or_default())
            .execute(write.connection())
            .await?;
        links::end_for(write, self).await
    }
}
