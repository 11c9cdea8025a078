//! Keeps an owner who can really sign in. An invitation does not count, since it can end unused.

use goliash_core::refusal::Refusal;
use goliash_shared::api::Role;
use sqlx::AnyConnection;

use super::stored_account::Account;
use crate::settings::SignInSettings;

/// Each owner, and whether they can sign in.
pub struct Owners(Vec<(Account, bool)>);

impl Owners {
    pub async fn read(connection: &mut AnyConnection, settings: &SignInSettings) -> sqlx::Result<Self> {
        let query = sqlx::query_as("SELECT * FROM users WHERE role = $1").bind(Role::Owner.as_str());
        let (owners, methods): (Vec<Account>, _) = (query.fetch_all(connection).await?, settings.methods());
        let judged = |owner: Account| {
            let by_password = methods.password && owner.password_hash.is_some();
            let can_sign_in = match &methods.oidc_issuer {
                Some(issuer) => by_password || owner.oidc_issuer.as_ref() == Some(issuer),
                None if methods.password => by_password,
                // Everyone here signs in by links.
                None => owner.last_sign_in_at.is_some(),
            };
            (owner, can_sign_in)
        };
        Ok(Self(owners.into_iter().map(judged).collect()))
    }

    pub fn is_last(&self, account: &Account) -> bool {
        let (own, others): (Vec<_>, Vec<_>) =
            self.0.iter().partition(|(owner, _)| owner.email == account.email);
        // Someone who never came leaves no gap, while there is any other owner.
        let is_covered =
            others.iter().any(|(_, can_sign_in)| *can_sign_in || account.last_sign_in_at.is_none());
        !own.is_empty() && !is_covered
    }

    pub fn refuse_if_last(&self, account: &Account) -> Result<(), Refusal> {
        if !self.is_last(account) {
            return Ok(());
        }
        let step = match self.0.iter().find(|(owner, _)| owner.email != account.email) {
            Some((other, _)) => format!("have {} sign in first, with a new link if need be", other.email),
            None => "make someone else an owner first".to_owned(),
        };
        Err(Refusal::conflict(format!("{} is the last owner who can sign in; {step}", account.email)))
    }
}
