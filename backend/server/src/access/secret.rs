//! Tokens, cookies and links: random enough that a plain hash protects them.

use sha2::{Digest, Sha256};

pub(super) const AGENT_TOKEN_PREFIX: &str = "glsh_agent_";
pub(super) const API_TOKEN_PREFIX: &str = "glsh_api_";

/// It has no `Debug` or `Display`, so it cannot slip into a log line.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    pub fn generate(prefix: &str) -> Self {
        Self(format!("{prefix}{}", hex::encode(rand::random::<[u8; 24]>())))
    }

    /// The same for the same `parts`, of which one must be secret.
    pub(super) fn derived(prefix: &str, parts: [&str; 2]) -> Self {
        Self(format!("{prefix}{}", hex::encode(&Sha256::digest(parts.join("\n"))[..24])))
    }

    pub fn presented(text: &str) -> Self {
        Self(text.trim().to_owned())
    }

    pub fn has_prefix(&self, prefix: &str) -> bool {
        self.0.starts_with(prefix)
    }

    pub fn hash(&self) -> String {
        hex::encode(Sha256::digest(&self.0))
    }

    pub fn reveal(self) -> String {
        self.0
    }
}
