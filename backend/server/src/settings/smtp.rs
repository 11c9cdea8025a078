//! The settings of the mail server.

use anyhow::{Context, Result, bail};
use lettre::message::Mailbox;
use lettre::transport::smtp::authentication::Credentials;
use url::Url;

const SUBMISSION_PORT: u16 = 587;
const TLS_PORT: u16 = 465;

#[derive(Clone)]
pub struct SmtpSettings {
    pub host: String,
    pub port: u16,
    pub from: Mailbox,
    pub credentials: Option<Credentials>,
    pub security: SmtpSecurity,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SmtpSecurity {
    None,
    /// Required: a server that does not offer it is sent nothing.
    StartTls,
    Tls,
}

impl SmtpSettings {
    /// `setting` gives the value of a name without its `GOLIASH_`.
    pub fn read(setting: impl Fn(&str) -> Result<Option<String>>) -> Result<Option<Self>> {
        let Some(address) = setting("SMTP_ADDR")? else { return Ok(None) };
        let url = Url::parse(&format!("smtp://{address}")).ok();
        let url = url.filter(|url| url.has_host() && url.path().is_empty() && url.username().is_empty());
        let url = url.context("GOLIASH_SMTP_ADDR must be a host and a port, such as mail.example.com:587")?;
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_ascii_lowercase();
        let is_loopback =
            host == "localhost" || host.parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback());
        let implied = if url.port() == Some(TLS_PORT) { SmtpSecurity::Tls } else { SmtpSecurity::StartTls };
        let security = match setting("SMTP_TLS")?.map(|word| word.to_ascii_lowercase()).as_deref() {
            None if is_loopback && implied != SmtpSecurity::Tls => SmtpSecurity::None,
            None | Some("true" | "on" | "yes" | "1") => implied,
            Some("starttls") => SmtpSecurity::StartTls,
            Some("tls" | "ssl" | "implicit") => SmtpSecurity::Tls,
            Some("none" | "false" | "off" | "no" | "0") => SmtpSecurity::None,
            Some(other) => bail!("GOLIASH_SMTP_TLS is {other:?}; set it to starttls, tls or none"),
        };
        let from = setting("SMTP_FROM")?.and_then(|from| from.parse().ok()).context(
            "with GOLIASH_SMTP_ADDR, GOLIASH_SMTP_FROM must be the sender's address, such as goliash@example.com",
        )?;
        let credentials = match (setting("SMTP_USERNAME")?, setting("SMTP_PASSWORD")?) {
            (Some(name), Some(password)) => Some(Credentials::new(name, password)),
            (None, None) => None,
            _ => bail!("set both GOLIASH_SMTP_USERNAME and GOLIASH_SMTP_PASSWORD, or neither"),
        };
        let port =
            url.port().unwrap_or(if security == SmtpSecurity::Tls { TLS_PORT } else { SUBMISSION_PORT });
        Ok(Some(Self { host, port, from, credentials, security }))
    }
}
