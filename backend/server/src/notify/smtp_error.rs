//! What went wrong with a mail, whom it concerns, and how to say so.

use std::error::Error;

use lettre::Address;
use lettre::transport::smtp;
use tokio::time::error::Elapsed;

use super::SEND_TIMEOUT;
use super::delivery_error::{DeliveryError, Fault, network_cause};
use super::smtp::NoStartTls;
use crate::settings::SmtpSettings;

const MAX_QUOTED_CHARACTERS: usize = 300;

/// How far the conversation had come.
#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Connection,
    Login,
    Sender,
    Recipient,
    /// The DATA command.
    Data,
    Content,
}

#[derive(Debug, thiserror::Error)]
#[error("it takes only addresses in ASCII")]
pub struct NoUtf8;

pub struct SmtpError {
    pub step: Step,
    pub error: anyhow::Error,
}

impl SmtpError {
    /// Whether the mail is surely not sent, and other recipients might fare better.
    ///
    /// Some servers, such as Amazon's, object to a recipient only once they have the content.
    pub fn may_be_about_a_recipient(&self) -> bool {
        matches!(self.step, Step::Recipient | Step::Data) || self.fault() == Fault::Message
    }

    pub fn described(&self, server: &SmtpSettings) -> DeliveryError {
        let (address, what) = (format!("{}:{}", server.host, server.port), self.subject());
        let (cause, detail) = match self.reply() {
            Some((code, text)) => {
                let codes =
                    enhanced_code(&text).map_or_else(|| code.to_string(), |more| format!("{code} {more}"));
                // The answer to a login may echo the password.
                let quoted = if self.step == Step::Login { codes.clone() } else { format!("{code} {text}") };
                (
                    format!("the mail server refused {what} ({codes})"),
                    format!("{address} refused {what}: {quoted}"),
                )
            }
            None => {
                let own = self.own_words();
                let cause = own.clone().unwrap_or_else(|| network_cause(&self.error).to_owned());
                let detail = own.unwrap_or_else(|| self.error.root_cause().to_string());
                (
                    format!("cannot send through the mail server: {cause}"),
                    format!("cannot send mail through {address}: {detail}"),
                )
            }
        };
        DeliveryError::new(self.fault(), cause, detail)
    }

    fn fault(&self) -> Fault {
        match self.step {
            Step::Content if self.reply().is_some_and(|(code, _)| code >= 500) => Fault::Message,
            Step::Content => Fault::Unknown,
            _ => Fault::Channel,
        }
    }

    fn subject(&self) -> &'static str {
        match self.step {
            Step::Connection => "the connection",
            Step::Login => "the login",
            Step::Sender => "the sender",
            Step::Recipient => "the recipient",
            Step::Data | Step::Content => "the message",
        }
    }

    /// The code and the text of the server's refusal, if it gave one.
    fn reply(&self) -> Option<(u16, String)> {
        let error: &smtp::Error = self.error.downcast_ref()?;
        let text = error.source().map(ToString::to_string).unwrap_or_default();
        Some((error.status()?.into(), text.chars().take(MAX_QUOTED_CHARACTERS).collect()))
    }

    fn own_words(&self) -> Option<String> {
        match self.error.downcast_ref::<smtp::Error>() {
            _ if self.error.is::<Elapsed>() => {
                Some(format!("it gave no answer within {} seconds", SEND_TIMEOUT.as_secs()))
            }
            _ if self.error.is::<NoStartTls>() || self.error.is::<NoUtf8>() => Some(self.error.to_string()),
            Some(error) if error.is_client() && self.step == Step::Login => {
                Some("it offers neither the PLAIN nor the LOGIN way to log in".to_owned())
            }
            Some(error) if error.is_response() => Some("it hung up, or does not speak SMTP".to_owned()),
            _ => None,
        }
    }
}

/// Says who of `total` recipients lacks a mail, and why. None if nobody does.
pub fn of_recipients(refused: &[(Address, DeliveryError)], total: usize) -> Option<DeliveryError> {
    let fault = refused.iter().map(|(_, error)| error.fault).max()?;
    let (mut causes, mut details) = (Vec::new(), Vec::new());
    for (_, error) in refused {
        if !causes.contains(&error.cause) {
            let alike = refused.iter().filter(|(_, other)| other.cause == error.cause);
            let addresses: Vec<&str> = alike.map(|(address, _)| address.as_ref()).collect();
            details.push(format!("not sent to {}: {}", addresses.join(", "), error.detail));
            causes.push(error.cause.clone());
        }
    }
    let count = match total - refused.len() {
        0 => String::new(),
        reached => format!("sent to {reached} of {total} recipients; "),
    };
    Some(DeliveryError::new(fault, count.clone() + &causes.join("; "), count + &details.join("; ")))
}

/// Such as `5.1.1`, for an unknown mailbox.
fn enhanced_code(text: &str) -> Option<&str> {
    let is_number = |part: &str| part.len() <= 3 && part.parse::<u16>().is_ok();
    text.split(' ').next().filter(|word| word.split('.').count() == 3 && word.split('.').all(is_number))
}
