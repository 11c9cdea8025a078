use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::{Span, Timestamp};

pub const MIN_PASSWORD_LENGTH: usize = 10;

vocabulary! {
    /// Each role may do all that the ones before it may.
    Role { Viewer = "viewer", Member = "member", Admin = "admin", Owner = "owner" }
}

/// `GET /auth/status`, which needs no credentials.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AuthStatus {
    /// There is no owner yet, and the link that the server logged makes one.
    pub needs_setup: bool,
    pub password_login: bool,
    /// `GET /auth/oidc/start?next=PATH` leads to an identity provider.
    pub oidc: bool,
}

/// `POST /auth/setup` creates the first owner and signs them in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    pub token: String,
    pub email: String,
    /// Left out where the server takes no passwords.
    #[serde(default)]
    pub password: String,
}

/// `POST /auth/login` sets the sign-in cookie, and `POST /auth/logout` ends it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Login {
    pub email: String,
    pub password: String,
}

/// `GET me`, and the answer to a sign-in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Me {
    /// An email address, or a token's name.
    pub name: String,
    pub role: Role,
    /// The caller signs in with a password, and so can change it.
    #[serde(default)]
    pub has_password: bool,
}

/// `GET tokens`; `DELETE tokens/{name}` revokes one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ApiToken {
    pub name: String,
    /// The role that it was given, or its person's while that is lower.
    pub role: Role,
    /// Who made it, or the token that made it. Removing them revokes it. Absent for one from the command line.
    pub person: Option<String>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

/// `POST tokens`, answered by [`IssuedToken`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewApiToken {
    pub name: String,
    /// `viewer` unless given.
    pub role: Option<Role>,
    pub expires: Option<Span>,
}

/// A new agent or API token. Only its hash is kept, so this is the one time it is shown.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct IssuedToken {
    pub name: String,
    pub token: String,
}
