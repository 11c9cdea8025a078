//! Who is asking. Accounts, sign-ins and token hashes live in ordinary tables, never in the log.

pub mod accounts;
pub mod agent_tokens;
pub mod api_tokens;
mod attempts;
pub mod badges;
pub mod displays;
pub mod enrolments;
pub(crate) mod links;
pub mod locks;
pub(crate) mod oidc;
mod owners;
mod passwords;
pub(crate) mod people;
pub(crate) mod pins;
mod secret;
pub mod sign_ins;
mod stored_account;

use goliash_core::refusal::{Refusal, RefusalKind};
use goliash_shared::api::Role;
use goliash_store::single_flight::SingleFlights;
use goliash_store::{Store, Write, with_timeout};

pub(crate) use attempts::WINDOW as ATTEMPT_WINDOW;
pub use secret::Secret;
pub use stored_account::AccountId;

use crate::failure::Failure;
use stored_account::Account;

/// A person or a token whose credential is valid.
#[derive(Debug, Clone)]
pub struct Principal {
    /// The id that events carry.
    pub actor: String,
    pub name: String,
    pub role: Role,
}

/// What a request presented. A live stream keeps it, to check it again.
#[derive(Clone)]
pub enum Credential {
    /// The command line on the database itself. Only code in this process can attach it to a request.
    CommandLine,
    /// The same, for the bootstrap file, which alone may change what it declares.
    Bootstrap,
    Bearer(Secret),
    SignIn(Secret),
    /// From a display link's address. No route but the link's own takes it.
    Display(Secret),
}

impl Credential {
    pub async fn check(&self, store: &Store) -> Result<Principal, Failure> {
        match self {
            Self::CommandLine => {
                Ok(Principal { actor: "cli".to_owned(), name: "command line".to_owned(), role: Role::Owner })
            }
            Self::Bootstrap => Ok(Principal {
                actor: "bootstrap".to_owned(),
                name: "bootstrap file".to_owned(),
                role: Role::Admin,
            }),
            Self::Bearer(token) => api_tokens::check(store, token).await,
            Self::SignIn(cookie) => sign_ins::check(store, cookie).await,
            Self::Display(token) => {
                let name = displays::check(store, token).await?.name;
                Ok(Principal { actor: "display".to_owned(), name, role: Role::Viewer })
            }
        }
    }
}

/// Concurrent requests with one credential, such as the viewers of a display link, share its lookup.
#[derive(Default)]
pub(crate) struct Authenticator(SingleFlights<Result<Principal, Failure>>);

impl Authenticator {
    pub async fn identify(&self, credential: &Credential, store: &Store) -> Result<Principal, Failure> {
        let key = match credential {
            Credential::CommandLine | Credential::Bootstrap => return credential.check(store).await,
            Credential::Bearer(token) => format!("bearer {}", token.hash()),
            Credential::SignIn(cookie) => format!("sign-in {}", cookie.hash()),
            Credential::Display(token) => format!("display {}", token.hash()),
        };
        self.0.for_key(key).share(with_timeout(credential.check(store))).await
    }
}

impl Principal {
    pub fn require(&self, role: Role) -> Result<(), Refusal> {
        let reason = || format!("this needs the {role} role, and {} has the {} role", self.name, self.role);
        if self.role >= role { Ok(()) } else { Err(Refusal::new(RefusalKind::Forbidden, reason())) }
    }

    /// The caller as of the lock, who must still be an admin. A request can have waited through its sender's removal.
    async fn as_admin(&self, write: &mut Write<'_>) -> Result<Self, Failure> {
        let role = match self.actor.split_once(':') {
            Some(("user", id)) => {
                let account = Account::with_id(write.connection(), id).await?;
                account.ok_or_else(|| unauthenticated(format!("{} was removed", self.name)))?.role()?
            }
            Some(("token", id)) => api_tokens::present_role(write, id).await?,
            _ => self.role,
        };
        let current = Self { role, ..self.clone() };
        current.require(Role::Admin)?;
        Ok(current)
    }
}

pub fn unauthenticated(reason: impl std::fmt::Display) -> Failure {
    Refusal::new(RefusalKind::Unauthenticated, reason).into()
}
