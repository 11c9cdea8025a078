//! An account as the database holds it.

use goliash_core::decide::names;
use goliash_core::refusal::Refusal;
use goliash_shared::api::Role;
use goliash_shared::names::find_named;
use goliash_store::{Write, parse_column};
use sqlx::any::{AnyTypeInfo, AnyValueRef};
use sqlx::error::BoxDynError;
use sqlx::{Any, AnyConnection, Decode, Type};
use uuid::Uuid;

use super::Secret;
use crate::audit;
use crate::failure::Failure;

pub struct AccountId(String);

impl AccountId {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Type<Any> for AccountId {
    fn type_info() -> AnyTypeInfo {
        <String as Type<Any>>::type_info()
    }
}

impl<'r> Decode<'r, Any> for AccountId {
    fn decode(value: AnyValueRef<'r>) -> Result<Self, BoxDynError> {
        <String as Decode<Any>>::decode(value).map(Self)
    }
}

/// A row of `users`.
#[derive(sqlx_macros::FromRow)]
pub(super) struct Account {
    pub id: AccountId,
    pub email: String,
    pub password_hash: Option<String>,
    pub oidc_issuer: Option<String>,
    pub role: String,
    role_follows_groups: i64,
    pub created_at: i64,
    pub last_sign_in_at: Option<i64>,
}

impl Account {
    pub async fn with_email(connection: &mut AnyConnection, email: &str) -> sqlx::Result<Option<Self>> {
        if !email.is_ascii() {
            let all: Vec<Self> = sqlx::query_as("SELECT * FROM users").fetch_all(connection).await?;
            return Ok(find_named(all, email, |account| &account.email));
        }
        sqlx::query_as("SELECT * FROM users WHERE email = $1").bind(email).fetch_optional(connection).await
    }

    pub async fn with_id(connection: &mut AnyConnection, id: &str) -> sqlx::Result<Option<Self>> {
        sqlx::query_as("SELECT * FROM users WHERE id = $1").bind(id).fetch_optional(connection).await
    }

    pub async fn named(write: &mut Write<'_>, typed: &str) -> Result<Self, Failure> {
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
        format!("user:{}", self.id.as_str())
    }

    pub fn role(&self) -> Result<Role, Failure> {
        Ok(parse_column(&self.role)?)
    }

    pub fn role_follows_groups(&self) -> bool {
        self.role_follows_groups != 0
    }

    /// They have come, or have an invitation that nobody withdrew. One that has only expired still counts.
    pub async fn is_invited(&self, connection: &mut AnyConnection) -> sqlx::Result<bool> {
        let link = sqlx::query("SELECT made_by FROM user_links WHERE user_id = $1").bind(self.id.as_str());
        Ok(self.last_sign_in_at.is_some() || link.fetch_optional(connection).await?.is_some())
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

    /// Ends any link that would now grant more than its maker's role allows.
    pub async fn store_role(
        &self,
        write: &mut Write<'_>,
        role: Role,
        follows_groups: bool,
    ) -> Result<(), Failure> {
        let update = sqlx::query("UPDATE users SET role = $1, role_follows_groups = $2 WHERE id = $3");
        let update = update.bind(role.as_str()).bind(i64::from(follows_groups)).bind(self.id.as_str());
        update.execute(write.connection()).await?;
        let before = self.role()?;
        if role < before {
            end_links_made_by(write, &self.actor()).await?;
        } else if role == Role::Owner && before != Role::Owner {
            // Expired rather than deleted, so that the person is still invited for single sign-on.
            let expire = sqlx::query("UPDATE user_links SET expires_at = 0 WHERE user_id = $1");
            expire.bind(self.id.as_str()).execute(write.connection()).await?;
        }
        Ok(())
    }

    /// Ends the account's link and its sign-ins, except `kept_sign_in`.
    pub async fn store_password(
        &self,
        write: &mut Write<'_>,
        hash: Option<String>,
        kept_sign_in: Option<&Secret>,
    ) -> Result<(), Failure> {
        let update = sqlx::query("UPDATE users SET password_hash = $1 WHERE id = $2");
        update.bind(hash).bind(self.id.as_str()).execute(write.connection()).await?;
        sqlx::query("DELETE FROM sign_ins WHERE user_id = $1 AND token_hash <> $2")
            .bind(self.id.as_str())
            .bind(kept_sign_in.map(Secret::hash).unwrap_or_default())
            .execute(write.connection())
            .await?;
        self.end_link(write).await
    }

    /// Ends its invitation or sign-in link.
    pub async fn end_link(&self, write: &mut Write<'_>) -> Result<(), Failure> {
        sqlx::query("DELETE FROM user_links WHERE user_id = $1")
            .bind(self.id.as_str())
            .execute(write.connection())
            .await?;
        Ok(())
    }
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

/// Someone who loses access may have kept the links that they made for others, themselves or through their tokens.
pub(super) async fn end_links_made_by(write: &mut Write<'_>, actor: &str) -> Result<(), Failure> {
    let delete = sqlx::query(
        "DELETE FROM user_links WHERE made_by = $1
         OR made_by IN (SELECT 'token:' || token_id FROM token_people WHERE 'user:' || token_people.user_id = $1)",
    );
    delete.bind(actor).execute(write.connection()).await?;
    Ok(())
}
