//! Sends a message over HTTP.

use goliash_shared::api::ChannelType;
use goliash_shared::time::{Span, Timestamp};
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{RequestBuilder, Response, StatusCode};
use ring::hmac;

use super::formats;
use super::message::Message;
use super::outbox::DeliveryError;
use super::stored_channel::StoredChannel;
use crate::app::App;
use crate::vault::Vault;

const MAX_ERROR_WORD_BYTES: usize = 40;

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
    let response = request.send().await.map_err(|error| {
        let error = anyhow::Error::new(error.without_url());
        format!("cannot reach {}: {}", channel.host, error.root_cause())
    })?;
    if response.status().is_success() {
        return Ok(());
    }
    Err(delivery_error(response, &channel.host, &(url + &secret.unwrap_or_default())).await)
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

async fn delivery_error(mut response: Response, host: &str, secrets: &str) -> DeliveryError {
    let status = response.status();
    let seconds =
        response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse::<u32>().ok());
    // Slack explains in one word, such as `channel_is_archived`. Any other body may echo the request.
    let body = response.chunk().await.ok().flatten().unwrap_or_default();
    let word = str::from_utf8(&body).unwrap_or_default().trim();
    let is_word = word.len() <= MAX_ERROR_WORD_BYTES
        && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
        && !secrets.contains(word);
    let advice = match status.as_u16() {
        300..=399 => "; redirects are not followed, so give the channel the final URL",
        401 | 403 | 404 | 410 => "; check the channel's URL and secret",
        _ => "",
    };
    let word = if is_word { format!(" ({word})") } else { String::new() };
    let refusals = [StatusCode::BAD_REQUEST, StatusCode::PAYLOAD_TOO_LARGE, StatusCode::UNPROCESSABLE_ENTITY];
    DeliveryError {
        reason: format!("{host} answered {status}{word}{advice}"),
        is_refusal: refusals.contains(&status),
        retry_after: seconds.map(|seconds| Span::seconds(seconds.into())),
    }
}
