//! Adding and editing a notification rule.

use goliash_shared::api::{
    DEFAULT_DIGEST_HOUR, EventType, NotificationMode, NotificationRule, NotificationRuleChange, Weekday,
};
use goliash_view_model::text::sentence;
use leptos::prelude::*;

use crate::browser::clock;
use crate::components::{Choice, Edit, Field, Form, FormView, Overlay, filled, listed, named};
use crate::pages::events::event_title;
use crate::server::{Call, refusal};

const TICKED: &str = "ticked";

pub fn open_rule(overlay: Overlay, channels: Vec<String>, edited: Option<NotificationRule>) {
    let title =
        edited.as_ref().map_or_else(|| "Add a rule".to_owned(), |rule| format!("Edit rule {}", rule.id));
    overlay.open(title, move || view! { <RuleForm channels=channels.clone() edited=edited.clone() /> });
}

#[component]
fn RuleForm(channels: Vec<String>, edited: Option<NotificationRule>) -> impl IntoView {
    let (form, overlay) = (Form::new(), Overlay::of_page());
    let reload = |rule: &NotificationRule| Call::get(format!("notification-rules/{}", rule.id)).read();
    let edit = Edit::new(form, edited.clone(), |rule| &rule.etag, reload);
    let channel =
        edit.field_or("Channel", channels.first().map_or("", String::as_str), |rule| rule.channel.clone());
    let services = edit.field("Services", |rule| rule.services.join(", "));
    let owners = edit.field("Owners", |rule| rule.owners.join(", "));
    let applications = edit.field("Applications", |rule| rule.applications.join(", "));
    let environments = edit.field("Environments", |rule| rule.environments.join(", "));
    let min_jump = edit
        .field("Least version jump", |rule| rule.min_jump.map(|jump| jump.to_string()).unwrap_or_default());
    let mode = edit.field_or("Send", NotificationMode::Instant.as_str(), |rule| rule.mode.to_string());
    let hour = edit.field_or("Hour", &DEFAULT_DIGEST_HOUR.to_string(), |rule| rule.hour.to_string());
    let weekday = edit.field_or("Day", Weekday::Monday.as_str(), |rule| rule.weekday.to_string());
    let time_zone = edit.field_or("Time zone", &clock::zone(), |rule| rule.time_zone.clone());
    let tick = |&kind: &EventType| {
        let saved = move |rule: &NotificationRule| {
            tick_text((rule.events.is_empty() && kind.is_sent_by_default()) || rule.events.contains(&kind))
        };
        (kind, edit.field_or(event_title(kind), &tick_text(kind.is_sent_by_default()), saved))
    };
    let ticks: Vec<_> = EventType::ALL.iter().map(tick).collect();
    let is_digest = move || *mode.read() != NotificationMode::Instant.as_str();

    let boxes = ticks
        .iter()
        .map(|&(kind, tick)| view! { <label class="tick-box"><input type="checkbox" prop:checked=move || *tick.read() == TICKED on:change=move |event| tick.set(tick_text(event_target_checked(&event))) /> {event_title(kind)}</label> })
        .collect_view();
    let is_new = edited.is_none();
    let submit = move || {
        let events: Vec<EventType> =
            ticks.iter().filter(|(_, tick)| tick.get() == TICKED).map(|(kind, _)| *kind).collect();
        let is_default = EventType::ALL.iter().all(|kind| events.contains(kind) == kind.is_sent_by_default());
        let has_events = !events.is_empty();
        // A list that was not touched is left out, so that a name with a comma in it survives an edit.
        let changed = |value: RwSignal<String>| edit.is_edited(value).then(|| listed(value));
        let rule = NotificationRuleChange {
            channel: Some(channel.get()),
            events: Some(if is_default { Vec::new() } else { events }),
            services: changed(services),
            owners: changed(owners),
            applications: changed(applications),
            environments: changed(environments),
            min_jump: Some(min_jump.get().parse().ok()),
            mode: mode.get().parse().ok(),
            hour: hour.get().parse().ok(),
            weekday: weekday.get().parse().ok(),
            time_zone: is_digest().then(|| filled(time_zone).unwrap_or_else(|| "UTC".to_owned())),
            etag: None,
        };
        let call = edited.as_ref().map_or(Call::post("notification-rules"), |old| {
            Call::patch(format!("notification-rules/{}", old.id))
        });
        form.submit(async move {
            if !has_events {
                return Err(refusal("events", "Tick at least one event."));
            }
            let answer = edit
                .send(&|etag| call.clone().json(&NotificationRuleChange { etag, ..rule.clone() }))
                .await?;
            let done = "Saved the rule. It applies to what happens from now on.".to_owned();
            super::report_saved(overlay, done, &answer.parse::<NotificationRule>()?.warnings);
            Ok(())
        });
    };

    let options = |pairs: &[(&str, &str)]| -> Vec<(String, String)> {
        pairs.iter().map(|(value, title)| ((*value).to_owned(), (*title).to_owned())).collect()
    };
    let modes =
        options(&[("instant", "At once"), ("daily", "In a daily digest"), ("weekly", "In a weekly digest")]);
    let jumps =
        options(&[("", "Any, and retags"), ("patch", "Patch"), ("minor", "Minor"), ("major", "Major")]);
    let digest = move || {
        let hours: Vec<(String, String)> =
            (0..24).map(|hour| (hour.to_string(), format!("{hour:02}:00"))).collect();
        let day = (*mode.read() == NotificationMode::Weekly.as_str()).then(|| {
            let days: Vec<(String, String)> =
                Weekday::ALL.iter().map(|day| (day.to_string(), sentence(day.as_str()))).collect();
            view! { <Choice form name="weekday" label="Day" value=weekday options=days /> }
        });
        is_digest().then(|| {
            view! {
                {day}
                <Choice form name="hour" label="Hour" value=hour options=hours />
                <Field form name="time_zone" label="Time zone" value=time_zone placeholder="UTC" />
            }
        })
    };
    view! {
        <FormView form action=if is_new { "Add rule" } else { "Save" } on_submit=submit cancel=true>
            <div class="pair">
                <Choice form name="channel" label="Channel" value=channel options=named(channels) />
                <Choice form name="mode" label="Send" value=mode options=modes />
                {digest}
            </div>
            <fieldset>
                <legend>"Events"</legend>
                <div class="tick-boxes">{boxes}</div>
            </fieldset>
            <fieldset>
                <legend>"Filters"</legend>
                <p class="note">"Names with commas between them. An event must pass every filter that is set."</p>
                <div class="pair">
                    <Field form name="services" label="Services" value=services placeholder="All" />
                    <Field form name="owners" label="Owners" value=owners placeholder="All" />
                    <Field form name="applications" label="Applications" value=applications placeholder="All" />
                    <Field form name="environments" label="Environments" value=environments placeholder="All" />
                    <Choice form name="min_jump" label="Least version jump" value=min_jump options=jumps />
                </div>
            </fieldset>
        </FormView>
    }
}

fn tick_text(is_ticked: bool) -> String {
    if is_ticked { TICKED } else { "not ticked" }.to_owned()
}
