//! Notifications: channels, the rules that feed them, and the outbox between the log and the network.
//!
//! Each rule keeps a position in the log. [`collect`] moves it and queues the messages in one transaction, so a
//! crash loses none; and since positions outlast a rebuild, a rebuild repeats none. [`Couriers`] then send
//! with no lock held, each for one channel. None of this is in the log, because a channel's address is a secret.

pub(crate) mod channels;
mod collect;
mod courier;
mod formats;
mod mail;
mod message;
mod news;
pub(crate) mod outbox;
mod post;
pub(crate) mod rules;
mod schedule;
mod vault;
mod wording;

use std::fmt;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use goliash_host::Host;

pub(crate) use collect::Collector;
pub use courier::DEMO_HOST;
pub(crate) use courier::{Couriers, test};

use crate::app::App;
use crate::failure::Failure;

/// The settings that sending needs.
#[derive(Clone, Default)]
pub struct Setup {
    host: Host,
    secret_key: Option<String>,
    smtp: Option<mail::Smtp>,
    /// Made when first needed, since most commands need none.
    http: Arc<OnceLock<Result<reqwest::Client, String>>>,
}

impl Setup {
    /// `setting` reads one, by its name after `GOLIASH_`.
    pub fn new(host: Host, setting: impl Fn(&str) -> Result<Option<String>>) -> Result<Self> {
        let (secret_key, smtp) = (setting("SECRET_KEY")?, mail::Smtp::from_settings(setting)?);
        Ok(Self { host, secret_key, smtp, http: Arc::default() })
    }
}

impl fmt::Debug for Setup {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Setup").finish_non_exhaustive()
    }
}

/// Queues what is new and sends what is due, once, as the leader does all the time.
pub async fn tick(app: &Arc<App>) -> Result<(), Failure> {
    Collector::default().run(app).await?;
    let mut couriers = Couriers::default();
    couriers.start_due(app).await?;
    couriers.finish().await
}

fn stored<T: std::str::FromStr<Err: fmt::Display>>(text: &str) -> Result<T, goliash_store::StoreError> {
    text.parse().map_err(|error: T::Err| goliash_store::StoreError::Row(error.to_string()))
}
