use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Role;
use crate::time::Timestamp;

/// `GET users`; `DELETE users/{email}` removes one, and ends their sign-ins and API tokens.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct User {
    pub email: String,
    pub role: Role,
    /// The role follows the person's groups at the identity provider, until someone sets it by hand.
    pub role_follows_groups: bool,
    pub has_password: bool,
    /// They have signed in through the identity provider.
    pub has_oidc: bool,
    pub created_at: Timestamp,
    /// Absent until an invitation is accepted.
    pub last_sign_in_at: Option<Timestamp>,
    /// When their unused invitation or sign-in link ends.
    pub link_expires_at: Option<Timestamp>,
    /// Changes whenever someone edits it. A change that sends it back is refused if it is out of date.
    #[serde(default)]
    pub etag: String,
    /// No other owner can sign in, so this one keeps the role.
    #[serde(default)]
    pub is_last_owner: bool,
    /// The names of the API tokens that end with this person, and have no higher role than theirs.
    #[serde(default)]
    pub tokens: Vec<String>,
}

/// `POST users` invites a person, and is answered by [`IssuedLink`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewUser {
    pub email: String,
    /// `viewer` unless given.
    pub role: Option<Role>,
}

/// `PATCH users/{email}`. Only an owner grants or removes `owner`, and the last owner who can sign in stays.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UserChange {
    /// A role other than the present one stops following the groups.
    pub role: Option<Role>,
    /// `true` hands the role to the identity provider's groups from the next sign-in, and `false` keeps it as it is.
    pub role_follows_groups: Option<bool>,
    /// The `etag` that was read. If someone has made an edit since, the answer is 409 and nothing changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub etag: Option<String>,
}

/// A link that signs one person in, once. `POST users/{email}/link` makes a new one and ends the one before.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct IssuedLink {
    pub email: String,
    /// Only a path, if the server has no public URL.
    pub link: String,
    pub expires_at: Timestamp,
}

/// `GET /auth/invitation?token=…`: whom an invitation or sign-in link is for. Looking does not use it up.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Invitation {
    pub email: String,
    pub role: Role,
    /// The person has never signed in.
    pub is_first: bool,
    /// They would have no other way back in, so [`Acceptance`] must hold a password.
    pub needs_password: bool,
}

/// `POST /auth/invitation` uses the link up, and signs its person in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    pub token: String,
    /// A new password, which ends the person's other sign-ins.
    #[serde(default)]
    pub password: String,
}

/// `POST /auth/password` changes the caller's password, and ends their other sign-ins.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PasswordChange {
    pub current: String,
    pub password: String,
}

vocabulary! {
    /// Why a browser was sent back to `/login?error=…`. It is a fixed word, so that no link can put text on that page.
    SignInFault {
        /// The link of `goliash try` or `goliash demo` has ended.
        Link = "link",
        /// The identity provider cannot be reached, or its answer does not hold.
        Provider = "provider",
        Denied = "denied",
        /// This browser did not begin the sign-in, or did so too long ago.
        Expired = "expired",
        /// The provider gave no verified email address.
        Email = "email",
        /// The person is not invited, and no group or domain admits them.
        Domain = "domain",
        /// The person was removed, and has not been invited again.
        Removed = "removed",
        /// The provider withheld the groups that decide the person's role.
        Groups = "groups",
        /// The address belongs to another of the provider's accounts.
        Taken = "taken",
    }
}
