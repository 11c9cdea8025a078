//! Sends a message by SMTP.

use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result, bail};
use goliash_core::refusal::Refusal;
use goliash_host::Host;
use lettre::message::Mailbox;
use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::transport::smtp::authentication::Credentials;
use lettre::transport::smtp::client::{Certificate, Tls, TlsParameters};
use lettre::{AsyncSmtpTransport, AsyncTransport, Tokio1Executor};
use url::Url;

use super::formats;
use super::message::Message;
use super::outbox::DeliveryError;
use crate::app::App;

const MAX_RECIPIENTS: usize = 50;
const SUBMISSION_PORT: u16 = 587;
const TLS_PORT: u16 = 465;

#[derive(Clone)]
pub struct Smtp {
    host: String,
    port: u16,
    from: Mailbox,
    credentials: Option<Credentials>,
    security: Security,
}

#[derive(Clone, Copy, PartialEq)]
enum Security {
    None,
    /// Required: a server that does not offer it is sent nothing.
    StartTls,
    Tls,
}

impl Smtp {
    pub fn from_settings(setting: impl Fn(&str) -> Result<Option<String>>) -> Result<Option<Self>> {
        let Some(address) = setting("SMTP_ADDR")? else { return Ok(None) };
        let url = Url::parse(&format!("smtp://{address}")).ok();
        let url = url.filter(|url| url.has_host() && url.path().is_empty() && url.username().is_empty());
        let url = url.context("GOLIASH_SMTP_ADDR must be a host and a port, such as mail.example.com:587")?;
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_ascii_lowercase();
        let is_loopback =
            host == "localhost" || host.parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback());
        let implied = if url.port() == Some(TLS_PORT) { Security::Tls } else { Security::StartTls };
        let security = match setting("SMTP_TLS")?.map(|word| word.to_ascii_lowercase()).as_deref() {
            None if is_loopback && implied != Security::Tls => Security::None,
            None | Some("true" | "on" | "yes" | "1") => implied,
            Some("starttls") => Security::StartTls,
            Some("tls" | "ssl" | "implicit") => Security::Tls,
            Some("none" | "false" | "off" | "no" | "0") => Security::None,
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
        let port = url.port().unwrap_or(if security == Security::Tls { TLS_PORT } else { SUBMISSION_PORT });
        Ok(Some(Self { host, port, from, credentials, security }))
    }

    fn transport(&self, host: &Host) -> Result<AsyncSmtpTransport<Tokio1Executor>> {
        let parameters = || {
            let mut builder = TlsParameters::builder(self.host.clone());
            if let Some(pem) = host.authorities_pem() {
                builder = builder.add_root_certificate(Certificate::from_pem(pem.as_bytes())?);
            }
            builder.build()
        };
        let tls = match self.security {
            Security::None => Tls::None,
            Security::StartTls => Tls::Required(parameters()?),
            Security::Tls => Tls::Wrapper(parameters()?),
        };
        let mut builder =
            AsyncSmtpTransport::<Tokio1Executor>::builder_dangerous(&self.host).port(self.port).tls(tls);
        if let Some(credentials) = &self.credentials {
            builder = builder.credentials(credentials.clone());
        }
        Ok(builder.build())
    }
}

/// The distinct addresses among those typed. `Name <address>` is fine.
pub fn recipients(typed: &[String]) -> Result<Vec<String>, Refusal> {
    let mut addresses: Vec<String> = Vec::new();
    for typed in typed.iter().map(|typed| typed.trim()).filter(|typed| !typed.is_empty()) {
        let mailbox = typed.parse::<Mailbox>().ok().filter(|_| !typed.contains(char::is_control));
        let mailbox =
            mailbox.ok_or_else(|| Refusal::invalid("to", format!("{typed:?} is not one email address")))?;
        if !addresses.iter().any(|known| known.eq_ignore_ascii_case(mailbox.email.as_ref())) {
            addresses.push(mailbox.email.to_string());
        }
        if addresses.len() > MAX_RECIPIENTS {
            return Err(Refusal::invalid(
                "to",
                format!("it is over the limit of {MAX_RECIPIENTS} addresses"),
            ));
        }
    }
    if addresses.is_empty() {
        return Err(Refusal::invalid("to", "an email channel needs at least one address"));
    }
    Ok(addresses)
}

pub async fn send(app: &App, to: &[String], message: &Message, id: &str) -> Result<(), DeliveryError> {
    let setup = &app.settings.notify;
    let unset = || "no mail server is set up; set GOLIASH_SMTP_ADDR and GOLIASH_SMTP_FROM".to_owned();
    let smtp = setup.smtp.as_ref().ok_or_else(unset)?;
    let send = async {
        let letter = letter(app, smtp, to, message, id)?;
        anyhow::Ok(smtp.transport(&setup.host)?.send(letter).await?)
    };
    send.await.map(drop).map_err(|error| {
        let status = error.downcast_ref().and_then(lettre::transport::smtp::Error::status);
        DeliveryError {
            reason: format!("cannot send mail through {}:{}: {error}", smtp.host, smtp.port),
            // Too large, or refused for its content.
            is_refusal: status.is_some_and(|code| matches!(u16::from(code), 552 | 554)),
            retry_after: None,
        }
    })
}

/// Plain text, in which no name can become markup.
fn letter(app: &App, smtp: &Smtp, to: &[String], message: &Message, id: &str) -> Result<lettre::Message> {
    let subject = match message.only_item() {
        Some(_) => format!("Goliash: {}", formats::summary(message)),
        None => message.title(),
    };
    // This keeps out-of-office replies away.
    let automatic =
        HeaderValue::new(HeaderName::new_from_ascii_str("Auto-Submitted"), "auto-generated".into());
    let mut letter = lettre::Message::builder()
        .from(smtp.from.clone())
        .subject(subject)
        .date(UNIX_EPOCH + Duration::from_secs(app.now().seconds().try_into()?))
        .message_id(Some(format!("<{id}@{}>", smtp.from.email.domain())))
        .header(ContentType::TEXT_PLAIN)
        .raw_header(automatic);
    for address in to {
        letter = letter.to(address.parse()?);
    }
    let link = app.settings.public_url.as_deref().map(|base| format!("\n{}\n", message.link(base)));
    Ok(letter.body(format!("{}\n{}", formats::plain(message), link.unwrap_or_default()))?)
}
