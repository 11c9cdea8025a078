//! What a client presents to a registry.

use goliash_host::credentials::Secret;

#[derive(Clone)]
pub enum Credential {
    Anonymous,
    Basic {
        user: String,
        password: Secret,
    },
    /// Sent to the registry as it is.
    Bearer(Secret),
    /// Docker's `identitytoken`, which the token server exchanges.
    Refresh {
        user: String,
        token: Secret,
    },
}
