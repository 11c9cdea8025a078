//! The server's settings. They apply when a view is read, never in a fold.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use goliash_host::Host;
use goliash_host::process::setting;
use goliash_shared::time::Span;

use crate::access::SignInSettings;
use crate::address::web_address;
use crate::checks::UpstreamClients;
use crate::notify;
pub use goliash_core::views::hygiene::AllowedRegistries;

#[derive(Debug, Clone)]
pub struct Settings {
    /// Where people and agents reach the server, with no `/` at its end.
    pub public_url: Option<String>,
    pub allowed_registries: AllowedRegistries,
    pub retention_days: u32,
    pub outside: UpstreamClients,
    pub notify: notify::Setup,
    pub sign_in: SignInSettings,
    /// The UI that the binary embeds.
    pub ui: &'static [UiFile],
    /// A bundle to serve in place of the embedded one, for working on the UI.
    pub ui_dir: Option<PathBuf>,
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
            allowed_registries: AllowedRegistries::default(),
            retention_days: 400,
            outside: UpstreamClients::default(),
            notify: notify::Setup::default(),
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
        Ok(Self {
            public_url: public_url.transpose()?,
            allowed_registries: AllowedRegistries::parse(&setting("ALLOWED_REGISTRIES")?.unwrap_or_default()),
            retention_days: retention_days.transpose()?.unwrap_or(Self::default().retention_days),
            outside: UpstreamClients::new(Host::from_env()?),
            notify: notify::Setup::new(Host::from_env()?, setting)?,
            sign_in: SignInSettings::read(Host::from_env()?, setting)?,
            ui,
            ui_dir: setting("UI_DIR")?.map(PathBuf::from),
        })
    }

    pub fn retention(&self) -> Span {
        Span::days(self.retention_days.into())
    }
}
