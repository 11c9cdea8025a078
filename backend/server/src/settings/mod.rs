//! The server's settings, as plain data. They apply when a view is read, never in a fold.

mod oidc;
pub mod published;
mod sign_in;
mod smtp;
mod switch;

use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use goliash_host::Host;
use goliash_host::process::setting;
use goliash_shared::protocol::REGISTRY_CHECK_INTERVAL_SECONDS;
use goliash_shared::time::Span;

pub use goliash_core::views::hygiene::AllowedRegistries;
pub use oidc::{DISCOVERY_PATH, OidcSettings};
pub use sign_in::SignInSettings;
pub use smtp::{SmtpSecurity, SmtpSettings};

use crate::address::web_address;

#[derive(Clone)]
pub struct Settings {
    /// Where people and agents reach the server, with no `/` at its end.
    pub public_url: Option<String>,
    /// For a command on the database: where the server listens.
    pub server_url: Option<String>,
    /// For a command on the database: whether the server has mail settings.
    pub server_has_smtp: Option<bool>,
    pub allowed_registries: AllowedRegistries,
    pub retention_days: u32,
    /// The proxies and CA certificates for channels, mail and the identity provider.
    pub host: Host,
    pub checks: CheckSettings,
    /// Encrypts the channels' URLs and secrets.
    pub secret_key: Option<String>,
    pub smtp: Option<SmtpSettings>,
    pub sign_in: SignInSettings,
    /// The UI that the binary embeds.
    pub ui: &'static [UiFile],
    /// A bundle to serve in place of the embedded one, for working on the UI.
    pub ui_dir: Option<PathBuf>,
}

#[derive(Clone)]
pub struct CheckSettings {
    /// The mirrors, credentials and addresses for registries, endoflife.date and GitHub.
    pub host: Host,
    /// Between two checks of one repository.
    pub interval: Span,
}

#[derive(Debug)]
pub struct UiFile {
    pub name: &'static str,
    pub plain: &'static [u8],
    pub brotli: &'static [u8],
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            public_url: None,
            server_url: None,
            server_has_smtp: None,
            allowed_registries: AllowedRegistries::default(),
            retention_days: 400,
            host: Host::default(),
            checks: CheckSettings::default(),
            secret_key: None,
            smtp: None,
            sign_in: SignInSettings::default(),
            ui: &[],
            ui_dir: None,
        }
    }
}

impl Settings {
    pub fn from_env(ui: &'static [UiFile]) -> Result<Self> {
        let retention_days = setting("RETENTION_DAYS")?.map(|typed| {
            let days = typed.trim_end_matches(['d', 'D']).trim().parse().ok().filter(|days| *days > 0);
            days.ok_or_else(|| {
                anyhow!("GOLIASH_RETENTION_DAYS must be a whole number of days, not {typed:?}")
            })
        });
        let public_url = setting("PUBLIC_URL")?.map(|url| web_address(&url).context("GOLIASH_PUBLIC_URL"));
        let host = Host::from_env()?;
        Ok(Self {
            public_url: public_url.transpose()?,
            server_url: None,
            server_has_smtp: None,
            allowed_registries: AllowedRegistries::parse(&setting("ALLOWED_REGISTRIES")?.unwrap_or_default()),
            retention_days: retention_days.transpose()?.unwrap_or(Self::default().retention_days),
            checks: CheckSettings::new(host.clone()),
            host,
            secret_key: setting("SECRET_KEY")?,
            smtp: SmtpSettings::read(setting)?,
            sign_in: SignInSettings::read(setting)?,
            ui,
            ui_dir: setting("UI_DIR")?.map(PathBuf::from),
        })
    }

    pub fn sends_mail(&self) -> bool {
        self.server_has_smtp.unwrap_or(self.smtp.is_some())
    }

    pub fn retention(&self) -> Span {
        Span::days(self.retention_days.into())
    }
}

/// Most of the fields hold secrets.
impl fmt::Debug for Settings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Settings").field("public_url", &self.public_url).finish_non_exhaustive()
    }
}

impl CheckSettings {
    pub fn new(host: Host) -> Self {
        Self { host, interval: Span::seconds(REGISTRY_CHECK_INTERVAL_SECONDS.into()) }
    }
}

/// Offline, so that no check contacts anything.
impl Default for CheckSettings {
    fn default() -> Self {
        Self::new(Host::from_variables([("GOLIASH_OFFLINE", "true")]).expect("that setting is valid"))
    }
}
