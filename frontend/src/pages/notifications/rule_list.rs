use goliash_shared::api::NotificationRule;
use leptos::prelude::*;

use super::rule_form::open_rule;
use super::warning_notes;
use crate::browser::clock;
use crate::components::{
    Confirmation, Empty, Icon, Loaded, Overlay, Section, clipped, icon, icon_button, row, table,
};
use crate::pages::events::event_title;
use crate::server::{Call, Remote};

#[component]
pub fn Rules(channels: Memo<Vec<String>>, member: bool) -> impl IntoView {
    let overlay = Overlay::of_page();
    let cells = move |rule: NotificationRule| {
        let buttons = member.then(|| {
            let (edited, confirmation) = (rule.clone(), deletion(&rule));
            view! {
                {icon_button(Icon::Pencil, format!("Edit rule {}", rule.id), move || open_rule(overlay, channels.get(), Some(edited.clone())))}
                {icon_button(Icon::Trash, format!("Delete rule {}", rule.id), move || overlay.confirm(confirmation.clone()))}
            }
        });
        let events: Vec<&str> = rule.events.iter().map(|kind| event_title(*kind)).collect();
        let or = |text: String, none: &str| if text.is_empty() { none.to_owned() } else { text };
        let next = rule
            .next_digest_at
            .map(|at| view! { <span class="below">{format!("Next: {}", clock::in_full(at))}</span> });
        let (filters, schedule) = (or(rule.filters().join(" · "), "None"), rule.schedule());
        row![
            view! { <span class="muted">{rule.id}</span> {clipped(rule.channel)} },
            or(events.join(", "), "All but container and config changes"),
            view! { <span>{filters}</span> {warning_notes(&rule.warnings)} },
            view! { <span>{schedule[..1].to_uppercase() + &schedule[1..]}</span> {next} },
            buttons,
        ]
    };
    let list = move |rules: Vec<NotificationRule>| {
        if rules.is_empty() {
            let text = match channels.read().is_empty() {
                true => "A rule needs a channel to send to.",
                false => "A channel is sent nothing until a rule says what it should hear of.",
            };
            return view! { <Empty symbol=Icon::Bell title="No rules" text /> }.into_any();
        }
        let columns = [
            ("Rule", "grow name"),
            ("Events", "grow more wraps"),
            ("Filters", "grow more stacked wraps muted"),
            ("When", "grow more stacked"),
            ("", "buttons"),
        ];
        table("Notification rules", &columns, rules.into_iter().map(cells))
    };
    let actions = move || {
        view! {
            <Show when=move || member && !channels.read().is_empty()>
                <button class="button" on:click=move |_| open_rule(overlay, channels.get(), None)>{icon(Icon::Plus)} "Add a rule"</button>
            </Show>
        }
    };
    view! {
        <Section title="Rules" lead="What each channel hears of, at once or in a digest. Acknowledged releases and drift are left out." actions>
            <Loaded remote={Remote::<Vec<NotificationRule>>::at("notification-rules")} children=list />
        </Section>
    }
}

fn deletion(rule: &NotificationRule) -> Confirmation {
    let digest = if rule.next_digest_at.is_some() { " What its next digest holds is dropped." } else { "" };
    Confirmation {
        title: format!("Delete rule {}?", rule.id),
        consequence: format!("It sends nothing more to {}.{digest}", rule.channel),
        action: "Delete rule",
        call: Call::delete(format!("notification-rules/{}", rule.id)),
        done: format!("Deleted rule {}.", rule.id),
        then: None,
    }
}
