//! Why an attempt to send failed.

use goliash_shared::time::Span;

#[derive(Clone)]
pub struct DeliveryError {
    /// For everyone. It is made of our own words and of status codes, since a receiver's text may echo a secret.
    pub cause: String,
    /// For admins. It may also name hosts and recipients, and quote a mail server.
    pub detail: String,
    pub fault: Fault,
    pub retry_after: Option<Span>,
}

/// What a failure says about the channel's other messages.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// They would fail too: the receiver never saw this one, or asks for a pause.
    Channel,
    /// Only trying one of them can tell.
    Unknown,
    /// The receiver blames this one's content. A broken channel may say the same of every message.
    Message,
}

impl DeliveryError {
    pub fn new(fault: Fault, cause: String, detail: String) -> Self {
        Self { cause, detail, fault, retry_after: None }
    }
}

/// A fault in the settings.
impl From<String> for DeliveryError {
    fn from(cause: String) -> Self {
        Self::new(Fault::Channel, cause.clone(), cause)
    }
}

/// The kind of a network error, whose own text may name hosts.
pub fn network_cause(error: &anyhow::Error) -> &'static str {
    let text = format!("{error:#}").to_lowercase();
    let kinds = [
        ("certificate", "its TLS certificate is not accepted"),
        ("lookup address", "its name does not resolve"),
        ("connection refused", "it refuses connections"),
        ("timed out", "it does not answer"),
    ];
    kinds
        .into_iter()
        .find(|(sign, _)| text.contains(sign))
        .map_or("the connection failed", |(_, words)| words)
}
