use goliash_shared::api::{Channel, NotificationDelivery, NotificationStatus, ResendRequest, Resent, State};
use goliash_view_model::text::{count, sentence};
use leptos::prelude::*;

use super::channel_form::{open_channel, type_title};
use super::deliveries::delivery_status;
use super::warning_notes;
use crate::browser::address::child;
use crate::browser::repeats::spawn_once;
use crate::components::{
    Confirmation, Empty, Icon, Loaded, Overlay, Section, ago, clipped, icon, icon_button, or_dash, row,
    status, table,
};
use crate::server::{Call, Live, Remote};

#[component]
pub fn Channels(channels: Remote<Vec<Channel>>, admin: bool, member: bool) -> impl IntoView {
    let (overlay, live) = (Overlay::of_page(), Live::of_page());
    let cells = move |channel: Channel| {
        let buttons = admin.then(|| {
            let (name, edited, confirmation) = (channel.name.clone(), channel.clone(), deletion(&channel));
            view! {
                <button type="button" class="button quiet" aria-label=format!("Test {name}") on:click=move |_| test(overlay, live, name.clone())>
                    {icon(Icon::Send)} "Test"
                </button>
                {icon_button(Icon::Pencil, format!("Edit {}", channel.name), move || open_channel(overlay, Some(edited.clone())))}
                {icon_button(Icon::Trash, format!("Delete {}", channel.name), move || overlay.confirm(confirmation.clone()))}
            }
        });
        let standing =
            channel.last_status.map_or_else(|| status(State::Unknown, "Not tried yet"), delivery_status);
        let waiting = (channel.waiting > 0)
            .then(|| view! { <span class="tag">{format!("{} waiting", channel.waiting)}</span> });
        let failed = (channel.failed > 0)
            .then(|| view! { <span class="tag">{format!("{} failed", channel.failed)}</span> });
        let resend = (member && channel.failed > 0).then(|| {
            let name = channel.name.clone();
            view! {
                <button type="button" class="button quiet" aria-label=format!("Send the failed messages to {name} again") on:click=move |_| resend(overlay, live, name.clone())>
                    {icon(Icon::Rotate)} "Send again"
                </button>
            }
        });
        let error = channel.last_error.filter(|error| !channel.warnings.contains(error));
        let error = error.map(|error| view! { <span class="note">{sentence(&error)}</span> });
        let destination = channel.host.or((!channel.to.is_empty()).then(|| channel.to.join(", ")));
        let mut cells = row![
            clipped(channel.name),
            type_title(channel.kind),
            view! { <span class="status-line">{standing} {waiting} {failed} {resend}</span> {error} {warning_notes(&channel.warnings)} },
            or_dash(channel.last_attempt_at.map(ago)),
            channel.rules,
        ];
        if admin {
            cells.extend(row![or_dash(destination.map(clipped)), buttons]);
        }
        cells
    };
    let list = move |channels: Vec<Channel>| {
        if channels.is_empty() {
            let text = match admin {
                true => {
                    "Add Slack, Mattermost, Teams, Discord, ntfy, a webhook or email, and then a rule for it."
                }
                false => "An admin can add Slack, Mattermost, Teams, Discord, ntfy, a webhook or email.",
            };
            return view! { <Empty symbol=Icon::Send title="No channels" text /> }.into_any();
        }
        let columns = [
            ("Channel", "grow name"),
            ("Type", "fit"),
            ("Status", "grow most stacked"),
            ("Last attempt", "fit muted"),
            ("Rules", "fit number"),
            ("Sends to", "grow more muted"),
            ("", "buttons"),
        ];
        table("Channels", &columns[..if admin { 7 } else { 5 }], channels.into_iter().map(cells))
    };
    let actions = move || {
        admin.then(|| view! { <button class="button primary" on:click=move |_| open_channel(overlay, None)>{icon(Icon::Plus)} "Add a channel"</button> })
    };
    view! {
        <Section title="Channels" lead="Where messages go. A channel's URL and secret are stored encrypted and never shown again." actions>
            <Loaded remote=channels children=list />
        </Section>
    }
}

fn test(overlay: Overlay, live: Live, name: String) {
    overlay.say(format!("Sending a test message to {name}…"), Vec::new());
    spawn_once(format!("test {name}"), async move {
        match Call::post(child("channels", &name) + "/test").read::<NotificationDelivery>().await {
            Ok(NotificationDelivery { error: Some(error), .. }) => {
                overlay.fail(format!("The test of {name} failed: {error}."))
            }
            Ok(NotificationDelivery { status: NotificationStatus::Simulated, .. }) => {
                overlay
                    .say("The demo's channels contact nothing. Add one of your own to try it.", Vec::new());
            }
            Ok(_) => overlay.say(format!("Sent a test message to {name}."), Vec::new()),
            Err(problem) => overlay.fail(problem.detail),
        }
        live.refresh();
    });
}

fn resend(overlay: Overlay, live: Live, channel: String) {
    spawn_once(format!("resend to {channel}"), async move {
        match Call::post("notification-deliveries/resend").json(&ResendRequest { channel }).read().await {
            Ok(Resent { messages: 0 }) => overlay.say("They are queued already.", Vec::new()),
            Ok(Resent { messages }) => {
                overlay.say(format!("Queued {} again.", count(messages as usize, "message")), Vec::new())
            }
            Err(problem) => overlay.fail(problem.detail),
        }
        live.refresh();
    });
}

fn deletion(channel: &Channel) -> Confirmation {
    let waiting = match channel.waiting {
        0 => String::new(),
        waiting => format!(", with {} not yet sent", count(waiting as usize, "message")),
    };
    let rules =
        if channel.rules > 0 { " First delete its rules, or choose another channel for them." } else { "" };
    Confirmation {
        title: format!("Delete {}?", channel.name),
        consequence: format!("This removes its address and the record of its deliveries{waiting}.{rules}"),
        action: "Delete channel",
        call: Call::delete(child("channels", &channel.name)),
        done: format!("Deleted {}.", channel.name),
        then: None,
    }
}
