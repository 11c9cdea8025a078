//! Adding and editing a channel.

use goliash_shared::api::{Channel, ChannelChange, ChannelType};
use leptos::prelude::*;

use crate::browser::address::child;
use crate::components::{Choice, Edit, Field, Form, FormView, Overlay, filled, listed};
use crate::server::Call;

const KEPT: &str = "Leave empty to keep the saved one";

pub fn open_channel(overlay: Overlay, edited: Option<Channel>) {
    let title = edited
        .as_ref()
        .map_or_else(|| "Add a channel".to_owned(), |channel| format!("Edit {}", channel.name));
    overlay.open(title, move || view! { <ChannelForm edited=edited.clone() /> });
}

pub const fn type_title(kind: ChannelType) -> &'static str {
    match kind {
        ChannelType::Slack => "Slack or Mattermost",
        ChannelType::Teams => "Microsoft Teams",
        ChannelType::Discord => "Discord",
        ChannelType::Ntfy => "ntfy",
        ChannelType::Webhook => "Webhook",
        ChannelType::Email => "Email",
    }
}

#[component]
fn ChannelForm(edited: Option<Channel>) -> impl IntoView {
    let (form, overlay) = (Form::new(), Overlay::of_page());
    let reload = |channel: &Channel| Call::get(child("channels", &channel.name)).read();
    let edit = Edit::new(form, edited.clone(), |channel| &channel.etag, reload).with_unseen_settings();
    let name = edit.field("Name", |channel| channel.name.clone());
    let to = edit.field("Recipients", |channel| channel.to.join(", "));
    let chosen =
        RwSignal::new(edited.as_ref().map_or(ChannelType::Slack, |channel| channel.kind).to_string());
    let kind = Memo::new(move |_| chosen.read().parse().unwrap_or(ChannelType::Slack));
    let (url, secret, drops_secret) = (RwSignal::default(), RwSignal::default(), RwSignal::new(false));
    let (is_new, has_secret) = (edited.is_none(), edited.as_ref().is_some_and(|channel| channel.has_secret));

    let submit = move || {
        let (kind, name) = (kind.get(), filled(name).unwrap_or_default());
        let (is_email, done) = (kind == ChannelType::Email, format!("Saved {name}."));
        let secret = if drops_secret.get() { Some(String::new()) } else { filled(secret) };
        let channel = ChannelChange {
            name: Some(name),
            kind: Some(kind),
            url: filled(url).filter(|_| !is_email),
            secret: secret.filter(|_| kind.takes_secret()),
            to: is_email.then(|| listed(to)),
            etag: None,
        };
        let call =
            edited.as_ref().map_or(Call::post("channels"), |old| Call::patch(child("channels", &old.name)));
        form.submit(async move {
            let answer =
                edit.send(&|etag| call.clone().json(&ChannelChange { etag, ..channel.clone() })).await?;
            super::report_saved(overlay, done, &answer.parse::<Channel>()?.warnings);
            Ok(())
        });
    };

    let fields = move || {
        let kind = kind.get();
        let (example, hint) = match kind {
            ChannelType::Slack => ("https://hooks.slack.com/services/…", "The URL of an incoming webhook."),
            ChannelType::Teams => {
                ("https://…", "The URL of a workflow that posts webhook alerts to a channel.")
            }
            ChannelType::Discord => {
                ("https://discord.com/api/webhooks/…", "From the channel's settings, under Integrations.")
            }
            ChannelType::Ntfy => ("https://ntfy.sh/my-topic", "The server and the topic."),
            ChannelType::Webhook => {
                ("https://example.com/goliash", "It is sent a POST with the events as JSON.")
            }
            ChannelType::Email => {
                let hint = "With commas between them. GOLIASH_SMTP_ADDR and GOLIASH_SMTP_FROM name the mail server and the sender.";
                return view! { <Field form name="to" label="Recipients" value=to placeholder="platform@example.com" hint /> }.into_any();
            }
        };
        let secret = kind.takes_secret().then(|| {
            let (label, hint) = match kind {
                ChannelType::Ntfy => ("Access token", "Optional, for a protected topic."),
                _ => ("Signing secret", "Optional. With it, each request carries an X-Goliash-Signature."),
            };
            let placeholder = if has_secret { KEPT } else { "" };
            view! {
                <Show when=move || !drops_secret.get()>
                    <Field form name="secret" label value=secret kind="password" autocomplete="new-password" placeholder hint />
                </Show>
                {has_secret.then(|| view! { <label class="tick-box"><input type="checkbox" bind:checked=drops_secret /> {format!("Remove the {}", label.to_lowercase())}</label> })}
            }
        });
        let placeholder = if is_new { example } else { KEPT };
        view! { <Field form name="url" label="URL" value=url mono=true placeholder hint /> {secret} }
            .into_any()
    };
    let options: Vec<(String, String)> =
        ChannelType::ALL.iter().map(|kind| (kind.to_string(), type_title(*kind).to_owned())).collect();
    view! {
        <FormView form action=if is_new { "Add channel" } else { "Save" } on_submit=submit cancel=true>
            <div class:pair=is_new>
                <Field form name="name" label="Name" value=name placeholder="deploys" />
                {is_new.then(|| view! { <Choice form name="type" label="Type" value=chosen options /> })}
            </div>
            {fields}
        </FormView>
    }
}
