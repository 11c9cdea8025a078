//! Workloads that no service claims yet, and the rules that map them.

mod group;
mod queue;
mod rule_form;
mod rules;

use goliash_shared::api::Role;
use leptos::prelude::*;

use crate::browser::{focus, is_phone};
use crate::components::{Empty, Icon, Page, ProblemNotice, Skeleton, count, icon};
use crate::shell::may;
use group::GroupView;
use queue::Queue;
use rules::Rules;

/// More move up as these are cleared.
const GROUPS_SHOWN: usize = 60;

#[component]
pub fn InboxPage() -> impl IntoView {
    let (queue, member) = (Queue::of_page(), may(Role::Member));
    let waiting = Memo::new(move |_| queue.groups.value.read().as_ref().map(Vec::len));
    let any = Memo::new(move |_| waiting.get().map(|groups| groups > 0));
    let shown =
        move || queue.groups.value.read().iter().flatten().take(GROUPS_SHOWN).cloned().collect::<Vec<_>>();
    let more = move || {
        let hidden = waiting.get()?.checked_sub(GROUPS_SHOWN).filter(|hidden| *hidden > 0)?;
        Some(view! { <p class="note">{format!("Next in line: {}.", count(hidden, "more image"))}</p> })
    };
    let content = move || {
        match any.get() {
        None => queue.groups.problem.read().is_none().then(Skeleton).into_any(),
        Some(false) => view! {
            <Empty symbol=Icon::Inbox title="The inbox is clear" text="A workload waits here when no label or rule maps it to a service.">
                <a class="button" href="/">"Go to the matrix"</a>
            </Empty>
        }
        .into_any(),
        Some(true) => {
            request_animation_frame(|| {
                // On a phone this would cover the list with the keyboard.
                if !is_phone() && focus::all("dialog[open], input:focus").is_empty() {
                    focus::all(group::NAME_FIELDS).iter().take(1).for_each(focus::enter);
                }
            });
            view! {
                {member.then(|| view! {
                    <p class="keys note">
                        <span><kbd>"Enter"</kbd> "map and go on"</span>
                        <span><kbd>"Alt"</kbd><kbd>"I"</kbd> "ignore and go on"</span>
                        <span><kbd>"↑"</kbd><kbd>"↓"</kbd> "move"</span>
                        <span><kbd>"Esc"</kbd> "leave the field"</span>
                    </p>
                })}
                <ul class="inbox panel" aria-label="Unmapped images">
                    <For each=shown key=|group| group.id.clone() children=move |group| view! { <GroupView first=group queue member /> } />
                </ul>
                {more}
            }
            .into_any()
        }
    }
    };
    let actions = move || {
        move || {
            (member && any.get() == Some(true)).then(|| {
                view! {
                    <button class="button primary" on:click=move |_| queue.accept_all()>
                        {icon(Icon::Check)} "Accept all suggestions"
                    </button>
                }
            })
        }
    };
    view! {
        <Page title="Inbox" lead="Workloads that no label or rule maps to a service, grouped by image." actions narrow=true>
            <ProblemNotice problem=queue.groups.problem retry=true />
            {content}
            <Rules member />
        </Page>
    }
}
