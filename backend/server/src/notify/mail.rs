//! Sends a message by SMTP.

use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use goliash_core::refusal::Refusal;
use goliash_host::Host;
use lettre::message::Mailbox;
use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::transport::smtp::client::{Certificate, Tls, TlsParameters};
use lettre::{AsyncSmtpTransport, AsyncTransport, Tokio1Executor};

use super::formats;
use super::message::Message;
use super::outbox::DeliveryError;
use crate::app::App;
use crate::settings::{SmtpSecurity, SmtpSettings};

const MAX_RECIPIENTS: usize = 50;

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
    let unset = || "no mail server is set up; set GOLIASH_SMTP_ADDR and GOLIASH_SMTP_FROM".to_owned();
    let smtp = app.settings.smtp.as_ref().ok_or_else(unset)?;
    let send = async {
        let email = email(app, smtp, to, message, id)?;
        anyhow::Ok(transport(smtp, &app.settings.host)?.send(email).await?)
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

fn transport(smtp: &SmtpSettings, host: &Host) -> Result<AsyncSmtpTransport<Tokio1Executor>> {
    let parameters = || {
        let mut builder = TlsParameters::builder(smtp.host.clone());
        if let Some(pem) = host.authorities_pem() {
            builder = builder.add_root_certificate(Certificate::from_pem(pem.as_bytes())?);
        }
        builder.build()
    };
    let tls = match smtp.security {
        SmtpSecurity::None => Tls::None,
        SmtpSecurity::StartTls => Tls::Required(parameters()?),
        SmtpSecurity::Tls => Tls::Wrapper(parameters()?),
    };
    let mut builder =
        AsyncSmtpTransport::<Tokio1Executor>::builder_dangerous(&smtp.host).port(smtp.port).tls(tls);
    if let Some(credentials) = &smtp.credentials {
        builder = builder.credentials(credentials.clone());
    }
    Ok(builder.build())
}

/// Plain text, in which no name can become markup.
fn email(
    app: &App,
    smtp: &SmtpSettings,
    to: &[String],
    message: &Message,
    id: &str,
) -> Result<lettre::Message> {
    let subject = match message.only_item() {
        Some(_) => format!("Goliash: {}", formats::summary(message)),
        None => message.title(),
    };
    // This keeps out-of-office replies away.
    let automatic =
        HeaderValue::new(HeaderName::new_from_ascii_str("Auto-Submitted"), "auto-generated".into());
    let mut email = lettre::Message::builder()
        .from(smtp.from.clone())
        .subject(subject)
        .date(UNIX_EPOCH + Duration::from_secs(app.now().seconds().try_into()?))
        .message_id(Some(format!("<{id}@{}>", smtp.from.email.domain())))
        .header(ContentType::TEXT_PLAIN)
        .raw_header(automatic);
    for address in to {
        email = email.to(address.parse()?);
    }
    let link = app.settings.public_url.as_deref().map(|base| format!("\n{}\n", message.link(base)));
    Ok(email.body(format!("{}\n{}", formats::plain(message), link.unwrap_or_default()))?)
}
