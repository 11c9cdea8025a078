//! A group's name field and buttons, and the confirmation that opens under them.

use goliash_shared::api::{InboxAction, InboxEffect, InboxGroup};
use goliash_view_model::inbox::{Job, Progress, group_title};
use leptos::prelude::*;
use leptos::{ev, html};

use super::effect::effect_view;
use super::queue::Inbox;
use crate::browser::{focus, scoped_memo};
use crate::components::{Icon, icon};

pub const NAME_FIELDS: &str = ".inbox > li:not([hidden]) input";

#[component]
pub fn Controls(group: InboxGroup, inbox: Inbox) -> impl IntoView {
    let (input, panel) = (NodeRef::<html::Input>::new(), NodeRef::<html::Div>::new());
    let initial = inbox.queue().write_untracked().show(&group);
    let label = format!("Service for {}", group_title(&group));
    let (id, group) = (StoredValue::new(group.id.clone()), StoredValue::new(group));
    let progress = scoped_memo(move || inbox.queue().read().progress(&id.read_value()).cloned());
    let is_sending = move || matches!(*progress.read(), Some(Progress::Sending { .. } | Progress::Done));

    // Focuses the first of these neighbours that exists.
    let step = move |steps: &[isize]| {
        let (fields, own) = (focus::all(NAME_FIELDS), input.get_untracked()?);
        let index = fields.iter().position(|field| field.is_same_node(Some(&own)))?;
        steps.iter().find_map(|step| fields.get(index.checked_add_signed(*step)?)).map(focus::set)
    };
    // Where the focus was when the action was sent, and what that held.
    let left_at = StoredValue::new_local(None);
    let act = move |action: InboxAction, confirmed: Option<InboxEffect>, by_key: bool| {
        if by_key && step(&[1, -1]).is_none() {
            focus::all("#content").iter().for_each(focus::set);
        }
        left_at.set_value(focus::current());
        let title = group_title(&group.read_value()).to_owned();
        inbox.send(Job { group: id.get_value(), title, action, confirmed }, by_key);
    };
    Effect::new(move || {
        // The panel takes the focus rather than its button, so that an Enter meant for the next row confirms nothing.
        let asks = matches!(*progress.read(), Some(Progress::NeedsConfirmation(..)));
        if let Some(panel) = panel.get().filter(|_| asks) {
            request_animation_frame(move || {
                if left_at.try_get_value() == Some(focus::current()) || focus::all("body :focus").is_empty() {
                    focus::set(&panel);
                }
            });
        }
    });

    // Enter in the field arrives here too, as a click on the form's button.
    let map_all = move |event: ev::MouseEvent| {
        event.prevent_default();
        if inbox.is_repeated(&event) {
            return;
        }
        let service = inbox.queue().read_untracked().name(&group.read_value());
        if service.is_empty() {
            let refusal = Progress::Refused("Give the service a name.".to_owned());
            return inbox.queue().write().set_progress(id.get_value(), refusal);
        }
        act(InboxAction::MapAll { group: id.get_value(), service }, None, event.detail() == 0);
    };
    let ignore = move |by_key: bool| act(InboxAction::Ignore { group: id.get_value() }, None, by_key);
    let keys = move |event: ev::KeyboardEvent| {
        match event.key().as_str() {
            "ArrowDown" => _ = step(&[1]),
            "ArrowUp" => _ = step(&[-1]),
            // By position, since Alt changes the letter on a Mac.
            _ if event.alt_key() && !event.ctrl_key() && event.code() == "KeyI" => {
                if !event.repeat() {
                    ignore(true);
                }
            }
            _ => return,
        }
        event.prevent_default();
    };
    let cancel = move || {
        inbox.queue().write().dismiss(&id.read_value());
        input.get_untracked().iter().for_each(|input| focus::set(input));
    };
    let outcome = move || match progress.get() {
        Some(Progress::Refused(reason)) => {
            view! { <p class="note refused" role="alert">{reason}</p> }.into_any()
        }
        Some(Progress::NeedsConfirmation(action, effect)) => {
            let words =
                if matches!(action, InboxAction::Ignore { .. }) { "Ignore anyway" } else { "Map anyway" };
            let description = effect_view(&effect);
            let confirm = move |event: ev::MouseEvent| {
                if !inbox.is_repeated(&event) {
                    act(action.clone(), Some(effect.clone()), event.detail() == 0);
                }
            };
            let escape = move |event: ev::KeyboardEvent| {
                if event.key() == "Escape" {
                    event.stop_propagation();
                    cancel();
                }
            };
            view! {
                <div class="confirmation" node_ref=panel role="alert" tabindex="-1" data-state="behind" on:keydown=escape>
                    <div>{description}</div>
                    <div class="actions">
                        <button class="button primary" on:click=confirm>{words}</button>
                        <button class="button" on:click=move |event| if !inbox.is_repeated(&event) { cancel() }>"Cancel"</button>
                    </div>
                </div>
            }
            .into_any()
        }
        _ => ().into_any(),
    };
    view! {
        <form on:submit=|event: ev::SubmitEvent| event.prevent_default() on:keydown=keys>
            {icon(Icon::ArrowRight)}
            <input
                node_ref=input
                value=initial
                aria-label=label
                aria-invalid=move || matches!(*progress.read(), Some(Progress::Refused(_))).to_string()
                readonly=is_sending
                autocomplete="off"
                autocapitalize="off"
                spellcheck="false"
                on:input=move |event| inbox.queue().write().rename(&id.read_value(), event_target_value(&event))
            />
            <button class="button" aria-disabled=move || is_sending().to_string() on:click=map_all>"Map all"</button>
            <button type="button" class="button quiet" on:click=move |event| if !inbox.is_repeated(&event) { ignore(event.detail() == 0) }>
                {icon(Icon::Ban)} "Ignore this image"
            </button>
        </form>
        {outcome}
    }
}
