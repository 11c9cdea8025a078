//! The limit on guessing passwords. The counts are in the database, so that all servers share them.

use std::net::IpAddr;

use goliash_core::refusal::{Refusal, RefusalKind};
use goliash_shared::time::{Span, Timestamp};
use goliash_store::Store;
use sha2::{Digest, Sha256};

use crate::failure::Failure;

pub const WINDOW: Span = Span::minutes(15);
const FROM_ONE_ADDRESS: i64 = 100;
/// The lowest, so that one guesser runs out long before the account's real holder is shut out.
const ON_ONE_ACCOUNT_FROM_ONE_ADDRESS: i64 = 10;
const ON_ONE_ACCOUNT: i64 = 50;

/// A try at a password. It counts as failed until it is said to have succeeded, so that a burst cannot outrun the limit.
pub struct Attempt {
    address: String,
    pair: String,
    account: String,
}

impl Attempt {
    pub async fn begin(store: &Store, email: &str, client: Option<IpAddr>) -> Result<Self, Failure> {
        let (now, pool) = (store.clock.now(), &store.database.pool);
        let network = client.map(network).unwrap_or_default();
        // Hashed, because people also type their password into the wrong field.
        let scope = |email: &str, network: &str| hex::encode(Sha256::digest(format!("{email} {network}")));
        let attempt =
            Self { address: scope("", &network), pair: scope(email, &network), account: scope(email, "any") };
        let forget = sqlx::query("DELETE FROM password_attempts WHERE first_at <= $1 OR first_at > $2");
        forget.bind((now - WINDOW).micros()).bind((now + WINDOW).micros()).execute(pool).await?;
        for (scope, limit) in [
            (&attempt.address, FROM_ONE_ADDRESS),
            (&attempt.pair, ON_ONE_ACCOUNT_FROM_ONE_ADDRESS),
            (&attempt.account, ON_ONE_ACCOUNT),
        ] {
            let count = sqlx::query_as(
                "INSERT INTO password_attempts (scope, first_at, attempts) VALUES ($1, $2, 1)
                 ON CONFLICT (scope) DO UPDATE SET attempts = password_attempts.attempts + 1
                 RETURNING first_at, attempts",
            );
            // Read to the end, since SQLite commits only then.
            let counted: Vec<(i64, i64)> = count.bind(scope).bind(now.micros()).fetch_all(pool).await?;
            if let Some((first_at, _)) = counted.into_iter().find(|(_, attempts)| *attempts > limit) {
                return Err(refusal(Timestamp::from_micros(first_at) + WINDOW - now).into());
            }
        }
        Ok(attempt)
    }

    pub async fn succeeded(self, store: &Store) -> Result<(), Failure> {
        let pool = &store.database.pool;
        sqlx::query("DELETE FROM password_attempts WHERE scope = $1").bind(self.pair).execute(pool).await?;
        let refund =
            sqlx::query("UPDATE password_attempts SET attempts = attempts - 1 WHERE scope IN ($1, $2)");
        refund.bind(self.address).bind(self.account).execute(pool).await?;
        Ok(())
    }
}

/// One IPv6 subscriber has a whole /64.
fn network(address: IpAddr) -> String {
    match address.to_canonical() {
        IpAddr::V4(address) => address.to_string(),
        IpAddr::V6(address) => hex::encode(&address.octets()[..8]),
    }
}

fn refusal(left: Span) -> Refusal {
    let wait = match (left.as_seconds() + 59) / 60 {
        ..=1 => "a minute".to_owned(),
        minutes => format!("{minutes} minutes"),
    };
    let reason = format!("too many wrong passwords; try again in {wait}, or ask an admin for a sign-in link");
    Refusal::new(RefusalKind::Overloaded, reason)
}
