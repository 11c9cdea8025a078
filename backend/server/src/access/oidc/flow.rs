//! One browser's sign-in under way. Its state, nonce and PKCE verifier all come from one seed in a cookie.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use goliash_shared::time::{Span, Timestamp};
use sha2::{Digest, Sha256};

use crate::access::Secret;

/// Browsers drop a cookie of more than 4 kB.
const MAX_PAGE_LENGTH: usize = 2000;

pub struct Flow {
    seed: String,
    began_at: Timestamp,
    page: String,
}

impl Flow {
    pub const LIFETIME: Span = Span::minutes(15);

    /// `page` is where the person was going.
    pub fn new(page: &str, now: Timestamp) -> Self {
        let page = if page.len() <= MAX_PAGE_LENGTH { page } else { "/" };
        Self { seed: Secret::generate("").reveal(), began_at: now, page: page.to_owned() }
    }

    pub fn from_cookie(cookie: &str) -> Option<Self> {
        let [seed, began_at, page] = cookie.split('.').collect::<Vec<_>>()[..] else { return None };
        let page = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(page).ok()?).ok()?;
        Some(Self { seed: seed.to_owned(), began_at: Timestamp::from_micros(began_at.parse().ok()?), page })
    }

    /// Whether it is the flow of `state`, and has not expired.
    pub fn may_resume(&self, state: &str, now: Timestamp) -> bool {
        self.state() == state && self.began_at > now - Self::LIFETIME
    }

    pub fn cookie(&self) -> String {
        format!("{}.{}.{}", self.seed, self.began_at.micros(), BASE64_URL_SAFE_NO_PAD.encode(&self.page))
    }

    /// Always a path on this server. Browsers read `//host` and `/\host` as another site.
    pub fn page(&self) -> &str {
        let page = self.page.as_str();
        let is_plain = page.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
        if is_plain && page.starts_with('/') && !page.starts_with("//") { page } else { "/" }
    }

    pub fn state(&self) -> String {
        self.derive("state")
    }

    pub(super) fn nonce(&self) -> String {
        self.derive("nonce")
    }

    pub(super) fn verifier(&self) -> String {
        self.derive("verifier")
    }

    pub(super) fn challenge(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(self.verifier()))
    }

    fn derive(&self, purpose: &str) -> String {
        hex::encode(Sha256::digest(format!("{purpose} {}", self.seed)))
    }
}
