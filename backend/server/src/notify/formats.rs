//! What each type of channel is sent, and how much of it fits in one message.

use std::collections::BTreeSet;

use goliash_core::log::SealedRecord;
use goliash_shared::api::{ChannelType, EventType, NotificationMode};
use serde_json::{Value, json};

use super::message::{Item, Message};
use super::wording::{Markup, sentence};

const LINK_TEXT: &str = "Open in Goliash";
/// More than this many messages at once would bury a chat, so the last one counts the rest.
const MAX_CHAT_PARTS: usize = 10;
const MAX_ITEMS: usize = 500;
/// A line's bullet and end, or for Teams the JSON around it.
const LINE_BYTES: usize = 5;
const CARD_LINE_BYTES: usize = 90;
/// Discord refuses a message with more characters.
const DISCORD_LIMIT: usize = 2000;
/// Discord's flag that keeps a link from growing a preview.
const SUPPRESS_EMBEDS: u32 = 1 << 2;

/// The items as messages that the channel's service takes.
pub fn split(kind: ChannelType, mode: NotificationMode, items: Vec<Item>) -> Vec<Message> {
    // Bytes, with room left for the title and the link. Slack splits text at 4,000 characters, ntfy makes an
    // attachment of more than 4,096 bytes, and Teams refuses 28 kB of UTF-16.
    let (markup, per_line, budget) = match kind {
        ChannelType::Slack => (Markup::Slack, LINE_BYTES, Some(3500)),
        ChannelType::Discord => (Markup::Markdown, LINE_BYTES, Some(1600)),
        ChannelType::Teams => (Markup::Plain, CARD_LINE_BYTES, Some(10_000)),
        ChannelType::Ntfy => (Markup::Plain, LINE_BYTES, Some(3800)),
        ChannelType::Webhook | ChannelType::Email => (Markup::Plain, 0, None),
    };
    let (total, mut parts, mut used) = (items.len(), Vec::<Vec<Item>>::new(), 0);
    for item in items {
        let size = budget.map_or(item.events().len().max(1), |_| sentence(&item, markup).len() + per_line);
        let is_last = budget.is_some() && parts.len() == MAX_CHAT_PARTS;
        match parts.last_mut() {
            Some(part) if used + size <= budget.unwrap_or(MAX_ITEMS) => part.push(item),
            _ if is_last => break,
            _ => {
                parts.push(vec![item]);
                used = 0;
            }
        }
        used += size;
    }
    let (count, omitted) = (parts.len(), total - parts.iter().map(Vec::len).sum::<usize>());
    let message = |(items, part): (Vec<Item>, usize)| Message {
        mode,
        items,
        part: (part, count),
        omitted: if part == count { omitted } else { 0 },
    };
    parts.into_iter().zip(1..).map(message).collect()
}

/// Mattermost reads Slack's `text` and its links, but not its blocks.
pub fn slack(message: &Message, base: Option<&str>) -> Value {
    let link = base.map(|base| format!("<{}|{LINK_TEXT}>", message.link(base).replace('&', "&amp;")));
    let lines = heading(message).into_iter().chain(lines(message, Markup::Slack)).chain(link);
    json!({"text": lines.collect::<Vec<_>>().join("\n"), "unfurl_links": false, "unfurl_media": false})
}

pub fn discord(message: &Message, base: Option<&str>) -> Value {
    let heading = heading(message).map(|title| format!("**{title}**"));
    let mut content =
        heading.into_iter().chain(lines(message, Markup::Markdown)).collect::<Vec<_>>().join("\n");
    let link = base.map(|base| format!("\n[{LINK_TEXT}](<{}>)", message.link(base)));
    content.extend(link.filter(|link| content.len() + link.len() <= DISCORD_LIMIT));
    json!({"content": content, "allowed_mentions": {"parse": []}, "flags": SUPPRESS_EMBEDS})
}

/// An Adaptive Card. Unlike a `TextBlock`, a `TextRun` is not read as Markdown.
pub fn teams(message: &Message, base: Option<&str>) -> Value {
    let heading =
        heading(message).map(|title| json!({"type": "TextBlock", "text": title, "weight": "Bolder"}));
    let line = |text| json!({"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text}]});
    let body: Vec<Value> = heading.into_iter().chain(lines(message, Markup::Plain).map(line)).collect();
    let action =
        base.map(|base| json!({"type": "Action.OpenUrl", "title": LINK_TEXT, "url": message.link(base)}));
    let card = json!({
        "type": "AdaptiveCard", "version": "1.4", "msteams": {"width": "Full"},
        "body": body, "actions": action.as_slice(),
    });
    let attachment = json!({"contentType": "application/vnd.microsoft.card.adaptive", "content": card});
    json!({"type": "message", "attachments": [attachment]})
}

pub fn webhook(message: &Message, base: Option<&str>) -> Value {
    let only = |names: &[String]| names.first().filter(|_| names.len() == 1).cloned();
    let item = |item: &Item| {
        json!({
            "id": item.id, "type": item.kind.map_or("test", EventType::as_str),
            "service": item.service, "component": item.component, "workload": item.workload, "app": only(&item.apps),
            "owner": only(&item.owners), "environment": item.environment, "target": item.target,
            "from": item.from, "to": item.to, "note": item.note, "at": item.at,
            "container": item.container, "reason": item.reason, "vulnerability": item.vulnerability,
            "text": sentence(item, Markup::Plain), "url": base.map(|base| item.url(base)),
        })
    };
    let change = |item: &Item| {
        let change = &item.entry.as_ref()?.change;
        Some(json!({
            "id": change.id, "kind": change.kind, "name": change.name, "title": change.title, "owner": change.owner,
            "urgency": change.urgency, "running": change.running, "latest": change.latest, "safe": change.safe,
            "eol": change.eol, "environments": change.behind_in(), "source": change.source,
            "items": item.events().iter().map(|event| &event.id).collect::<Vec<_>>(),
            "text": sentence(item, Markup::Plain), "url": base.map(|base| item.url(base)),
        }))
    };
    // One release can stand behind several entries.
    let mut seen = BTreeSet::new();
    let mut events: Vec<&Item> =
        message.items.iter().flat_map(Item::events).filter(|event| seen.insert(&event.id)).collect();
    let changes: Vec<Value> = message.items.iter().filter_map(change).collect();
    if !changes.is_empty() {
        events.sort_by_key(|event| event.at);
    }
    let mut body = json!({
        "workspace": SealedRecord::WORKSPACE.to_string(),
        "digest": message.mode != NotificationMode::Instant,
        "link": base.map(|base| message.link(base)),
        "items": events.into_iter().map(item).collect::<Vec<_>>(),
    });
    if message.mode != NotificationMode::Instant {
        body["changes"] = changes.into();
    }
    body
}

/// For ntfy and mail, which have a title of their own.
pub fn plain(message: &Message) -> String {
    lines(message, Markup::Plain).collect::<Vec<_>>().join("\n")
}

/// One line that stands for the whole message.
pub fn summary(message: &Message) -> String {
    let first = message.items.first().map(|item| sentence(item, Markup::Plain)).unwrap_or_default();
    let more = if message.items.len() > 1 { ", and more" } else { "" };
    message.only_item().map_or_else(|| format!("{}: {first}{more}", message.contents()), |_| first.clone())
}

fn heading(message: &Message) -> Option<String> {
    message.only_item().is_none().then(|| message.title())
}

fn lines(message: &Message, markup: Markup) -> impl Iterator<Item = String> {
    let bullet = if message.only_item().is_some() { "" } else { "• " };
    let rest = (message.omitted > 0).then(|| format!("… and {} more in the history", message.omitted));
    message.items.iter().map(move |item| format!("{bullet}{}", sentence(item, markup))).chain(rest)
}
