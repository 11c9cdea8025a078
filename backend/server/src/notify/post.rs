//! Sends a message over HTTP.

use goliash_shared::api::ChannelType;
use goliash_shared::time::{Span, Timestamp};
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{RequestBuilder, Response, Url};
use ring::hmac;

use super::delivery_error::{DeliveryError, Fault, network_cause};
use super::message::Message;
use super::stored_channel::StoredChannel;
use super::{SEND_TIMEOUT, formats};
use crate::app::App;
use crate::vault::Vault;

/// The bodies with which Slack explains a failure. No other is shown, since it may echo the URL or the secret.
const SLACK_ERRORS: &str = "action_prohibited channel_is_archived channel_not_found invalid_payload invalid_token \
    no_active_hooks no_service no_service_id no_team no_text posting_to_general_channel_denied team_disabled";
/// From this version on, Discord's API gives `Retry-After` in seconds.
const DISCORD_SECONDS_VERSION: u32 = 8;

pub async fn send(
    app: &App,
    channel: &StoredChannel,
    message: &Message,
    id: &str,
) -> Result<(), DeliveryError> {
    let vault = Vault::for_opening(app)?;
    let (url, secret) = (channel.url(&vault)?, channel.secret(&vault)?);
    let (request, base) = (app.clients.channels()?.post(&url), app.settings.public_url.as_deref());
    let request = match channel.kind {
        ChannelType::Slack => request.json(&formats::slack(message, base)),
        ChannelType::Teams => request.json(&formats::teams(message, base)),
        ChannelType::Discord => request.json(&formats::discord(message, base)),
        ChannelType::Ntfy => ntfy(request, message, base, secret.as_deref()),
        ChannelType::Webhook | ChannelType::Email => {
            let body = formats::webhook(message, base).to_string();
            signed(request.header("x-goliash-delivery", id), body, secret.as_deref(), app.now())
        }
    };
    let response = request.timeout(SEND_TIMEOUT).send().await;
    let response = response.map_err(|error| network_error(error, &channel.host))?;
    if response.status().is_success() {
        return Ok(());
    }
    Err(status_error(response, channel, app.now()).await)
}

fn ntfy(
    mut request: RequestBuilder,
    message: &Message,
    base: Option<&str>,
    token: Option<&str>,
) -> RequestBuilder {
    if let Some(base) = base {
        request = request.header("click", message.link(base));
    }
    if let Some(token) = token {
        request = request.bearer_auth(token);
    }
    let title = if message.only_item().is_some() { "Goliash".to_owned() } else { message.title() };
    request
        .header("title", title)
        .header(CONTENT_TYPE, "text/plain; charset=utf-8")
        .body(formats::plain(message))
}

/// Each attempt is signed anew, so that a receiver can refuse old timestamps.
fn signed(mut request: RequestBuilder, body: String, secret: Option<&str>, now: Timestamp) -> RequestBuilder {
    if let Some(secret) = secret {
        let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
        let signature = hex::encode(hmac::sign(&key, format!("{}.{body}", now.seconds()).as_bytes()));
        request = request
            .header("x-goliash-timestamp", now.seconds())
            .header("x-goliash-signature", format!("sha256={signature}"));
    }
    request.header(CONTENT_TYPE, "application/json").body(body)
}

fn network_error(error: reqwest::Error, host: &str) -> DeliveryError {
    // Once it is connected, a receiver may hang or crash on just this message.
    let fault = if error.is_connect() { Fault::Channel } else { Fault::Unknown };
    if error.is_timeout() && !error.is_connect() {
        let silence = format!("gave no answer within {} seconds", SEND_TIMEOUT.as_secs());
        return DeliveryError::new(fault, format!("the receiver {silence}"), format!("{host} {silence}"));
    }
    let error = anyhow::Error::new(error.without_url());
    let cause = format!("cannot reach the receiver: {}", network_cause(&error));
    DeliveryError::new(fault, cause, format!("cannot reach {host}: {}", error.root_cause()))
}

async fn status_error(mut response: Response, channel: &StoredChannel, now: Timestamp) -> DeliveryError {
    let (status, retry_after) = (response.status(), retry_after(&response, channel.kind, now));
    let body = response.chunk().await.ok().flatten().unwrap_or_default();
    let word = SLACK_ERRORS.split(' ').find(|word| word.as_bytes() == body.trim_ascii());
    let word = word.map(|word| format!(" ({word})")).unwrap_or_default();
    let advice = match status.as_u16() {
        300..=399 => "; redirects are not followed, so give the channel the final URL",
        401 | 403 | 404 | 410 => "; check the channel's URL and secret",
        _ => "",
    };
    let fault = match status.as_u16() {
        400 | 413 | 422 => Fault::Message,
        429 => Fault::Channel,
        _ if retry_after.is_some() => Fault::Channel,
        _ => Fault::Unknown,
    };
    let answer = format!("answered {status}{word}{advice}");
    let (cause, detail) = (format!("the receiver {answer}"), format!("{} {answer}", channel.host));
    DeliveryError { cause, detail, fault, retry_after }
}

fn retry_after(response: &Response, kind: ChannelType, now: Timestamp) -> Option<Span> {
    let value = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    let Ok(number) = value.parse::<f64>() else {
        let moment = DateTimeParser::new().parse_timestamp(value).ok()?;
        return Some(Timestamp::from_seconds(moment.as_second()) - now);
    };
    let is_milliseconds = kind == ChannelType::Discord && !names_modern_discord_api(response.url());
    let seconds = if is_milliseconds { number / 1000.0 } else { number };
    Some(Span::seconds(seconds.ceil() as i64))
}

/// The URL that Discord hands out names no version, and so goes to an old one.
fn names_modern_discord_api(url: &Url) -> bool {
    let version = url.path().strip_prefix("/api/v").and_then(|rest| rest.split('/').next()?.parse().ok());
    version.is_some_and(|version: u32| version >= DISCORD_SECONDS_VERSION)
}
