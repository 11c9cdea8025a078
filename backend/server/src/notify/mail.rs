//! Sends a message by SMTP, to each recipient once.

use std::collections::VecDeque;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Result, ensure};
use goliash_core::refusal::Refusal;
use lettre::Address;
use lettre::message::Mailbox;
use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::transport::smtp::authentication::DEFAULT_MECHANISMS;
use lettre::transport::smtp::client::AsyncSmtpConnection;
use lettre::transport::smtp::commands::{Data, Mail, Rcpt};
use lettre::transport::smtp::extension::{Extension, MailParameter};
use tokio::time::timeout;

use super::delivery_error::DeliveryError;
use super::message::Message;
use super::smtp_error::{self, NoUtf8, SmtpError, Step};
use super::{SEND_TIMEOUT, formats, smtp};
use crate::app::App;
use crate::settings::SmtpSettings;

pub const NO_SERVER: &str = "no mail server is set up; set GOLIASH_SMTP_ADDR and GOLIASH_SMTP_FROM";
const MAX_RECIPIENTS: usize = 50;
const QUIT_TIMEOUT: Duration = Duration::from_secs(1);

struct Mailer<'a> {
    app: &'a App,
    server: &'a SmtpSettings,
    message: &'a Message,
    key: &'a str,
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

/// Sends to those of `to` that are not in `reached`, and adds each that the server takes.
pub async fn send(
    app: &App,
    to: &[String],
    message: &Message,
    key: &str,
    reached: &mut Vec<String>,
) -> Result<(), DeliveryError> {
    let server = app.settings.smtp.as_ref().ok_or_else(|| NO_SERVER.to_owned())?;
    let mailer = Mailer { app, server, message, key };
    let lacking =
        to.iter().filter(|address| !reached.iter().any(|known| known.eq_ignore_ascii_case(address)));
    let lacking: Result<Vec<Address>, _> = lacking.map(|address| address.parse()).collect();
    let lacking = lacking.map_err(|_| "a recipient is not an email address".to_owned())?;

    let (mut batches, mut refused) = (VecDeque::from([lacking]), Vec::new());
    while let Some(batch) = batches.pop_front().filter(|batch| !batch.is_empty()) {
        match mailer.send_to(&batch).await {
            Ok(rejected) => {
                let taken =
                    batch.iter().filter(|address| rejected.iter().all(|(other, _)| other != *address));
                reached.extend(taken.map(Address::to_string));
                refused
                    .extend(rejected.into_iter().map(|(address, error)| (address, error.described(server))));
            }
            Err(error) if !error.may_be_about_a_recipient() => return Err(error.described(server)),
            Err(_) if batch.len() > 1 => batches.extend(batch.into_iter().map(|address| vec![address])),
            Err(error) => refused.extend(batch.into_iter().map(|address| (address, error.described(server)))),
        }
    }
    smtp_error::of_recipients(&refused, to.len()).map_or(Ok(()), Err)
}

impl Mailer<'_> {
    /// One mail over one connection. Gives the recipients that it went without.
    async fn send_to(&self, to: &[Address]) -> Result<Vec<(Address, SmtpError)>, SmtpError> {
        let mut step = Step::Connection;
        let conversation = async {
            let mut connection = smtp::connect(&self.app.settings, self.server).await?;
            let rejected = self.submit(&mut connection, to, &mut step).await?;
            anyhow::Ok((connection, rejected))
        };
        let outcome = timeout(SEND_TIMEOUT, conversation).await.unwrap_or_else(|late| Err(late.into()));
        let (mut connection, rejected) = outcome.map_err(|error| SmtpError { step, error })?;
        // The server has the mail, however this ends.
        drop(timeout(QUIT_TIMEOUT, connection.quit()).await);
        Ok(rejected)
    }

    /// lettre's own `send` gives up at the first recipient that is refused.
    async fn submit(
        &self,
        connection: &mut AsyncSmtpConnection,
        to: &[Address],
        step: &mut Step,
    ) -> Result<Vec<(Address, SmtpError)>> {
        if let Some(credentials) = &self.server.credentials {
            *step = Step::Login;
            connection.auth(DEFAULT_MECHANISMS, credentials).await?;
        }
        *step = Step::Sender;
        let from = &self.server.from.email;
        let takes_utf8 = connection.server_info().supports_feature(Extension::SmtpUtfEight);
        let is_ascii = |address: &Address| address.user().is_ascii() && address.domain().is_ascii();
        ensure!(takes_utf8 || is_ascii(from), NoUtf8);
        let needs_utf8 = takes_utf8 && !to.iter().chain([from]).all(is_ascii);
        let parameters = needs_utf8.then_some(MailParameter::SmtpUtfEight).into_iter().collect();
        connection.command(Mail::new(Some(from.clone()), parameters)).await?;

        *step = Step::Recipient;
        let (mut accepted, mut rejected) = (Vec::new(), Vec::new());
        for address in to {
            if !takes_utf8 && !is_ascii(address) {
                rejected.push((address.clone(), SmtpError { step: *step, error: NoUtf8.into() }));
                continue;
            }
            match connection.command(Rcpt::new(address.clone(), Vec::new())).await {
                Ok(_) => accepted.push(address),
                Err(error) if error.status().is_some() => {
                    rejected.push((address.clone(), SmtpError { step: *step, error: error.into() }));
                }
                Err(error) => return Err(error.into()),
            }
        }
        if !accepted.is_empty() {
            let email = self.email(&accepted)?.formatted();
            *step = Step::Data;
            connection.command(Data).await?;
            *step = Step::Content;
            connection.message(&email).await?;
        }
        Ok(rejected)
    }

    /// Plain text, in which no name can become markup.
    fn email(&self, to: &[&Address]) -> Result<lettre::Message> {
        let Self { app, server, message, key } = self;
        let subject = match message.only_item() {
            Some(_) => format!("Goliash: {}", formats::summary(message)),
            None => message.title(),
        };
        // This keeps out-of-office replies away.
        let automatic =
            HeaderValue::new(HeaderName::new_from_ascii_str("Auto-Submitted"), "auto-generated".into());
        let mut email = lettre::Message::builder()
            .from(server.from.clone())
            .subject(subject)
            .date(UNIX_EPOCH + Duration::from_secs(app.now().seconds().try_into()?))
            .message_id(Some(format!("<{key}@{}>", server.from.email.domain())))
            .header(ContentType::TEXT_PLAIN)
            .raw_header(automatic);
        for address in to {
            email = email.to((*address).clone().into());
        }
        let link = app.settings.public_url.as_deref().map(|base| format!("\n{}\n", message.link(base)));
        Ok(email.body(format!("{}\n{}", formats::plain(message), link.unwrap_or_default()))?)
    }
}
