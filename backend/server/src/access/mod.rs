//! Who is asking. Accounts, sign-ins and token hashes live in ordinary tables, never in the log.

pub mod accounts;
pub mod agent_tokens;
pub mod api_tokens;
mod attempts;
pub mod displays;
pub(crate) mod links;
pub mod locks;
pub(crate) mod oidc;
mod passwords;
pub(crate) mod people;
mod secret;
mod settings;
pub mod sign_ins;

use goliash_shared::api::Role;

pub(crate) use attempts::WINDOW as ATTEMPT_WINDOW;
pub use secret::Secret;
pub use settings::SignInSettings;

use crate::failure::Failure;
use goliash_core::refusal::{Refusal, RefusalKind};
use goliash_store::single_flight::SingleFlights;
use goliash_store::{Store, StoreError, with_timeout};

/// A person or a token whose credentials held.
#[derive(Debug, Clone)]
pub struct Principal {
    /// The id that events carry.
    pub actor: String,
    pub name: String,
    pub role: Role,
}

/// What a request showed. A live stream keeps it, to check it again.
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

/// Requests that show one credential at one time, as the viewers of a display link do, share its check.
#[derive(Default)]
pub(crate) struct Checks(SingleFlights<Result<Principal, Failure>>);

impl Checks {
    pub async fn check(&self, credential: &Credential, store: &Store) -> Result<Principal, Failure> {
        let subject = match credential {
            Credential::CommandLine | Credential::Bootstrap => return credential.check(store).await,
            Credential::Bearer(token) => format!("bearer {}", token.hash()),
            Credential::SignIn(cookie) => format!("sign-in {}", cookie.hash()),
            Credential::Display(token) => format!("display {}", token.hash()),
        };
        self.0.at(subject).share(with_timeout(credential.check(store))).await
    }
}

impl Principal {
    pub fn require(&self, role: Role) -> Result<(), Refusal> {
        let reason = || format!("this needs the {role} role, and {} has the {} role", self.name, self.role);
        if self.role >= role { Ok(()) } else { Err(Refusal::new(RefusalKind::Forbidden, reason())) }
    }
}

pub fn unauthenticated(reason: impl std::fmt::Display) -> Failure {
    Refusal::new(RefusalKind::Unauthenticated, reason).into()
}

fn stored<T: std::str::FromStr<Err: std::fmt::Display>>(text: &str) -> Result<T, StoreError> {
    text.parse().map_err(|error: T::Err| StoreError::Row(error.to_string()))
}
