//! Workloads that no service claims yet, and the rules that map them.

mod accept_all;
mod controls;
mod effect;
mod group;
mod map_only;
mod queue;
mod rule_form;
mod rules;

use goliash_shared::api::{InboxGroup, Role};
use goliash_shared::matrix::Filter;
use goliash_view_model::inbox::search_text;
use goliash_view_model::text::count;
use leptos::ev;
use leptos::prelude::*;

use crate::browser::address::{param, typed_param};
use crate::browser::{focus, is_phone, on_window, scoped_memo};
use crate::components::{Empty, Icon, Page, ProblemNotice, SearchBox, Skeleton, icon};
use crate::server::may;
use accept_all::AcceptAll;
use controls::NAME_FIELDS;
use group::GroupView;
use queue::Inbox;
use rules::Rules;

/// More move up as these are cleared.
const GROUPS_SHOWN: usize = 60;

#[component]
pub fn InboxPage() -> impl IntoView {
    let (inbox, member, words) = (Inbox::new(), may(Role::Member), typed_param("q"));
    let groups = inbox.groups.value;
    let any = Memo::new(move |_| groups.read().as_ref().map(|groups| !groups.is_empty()));
    // Indices into the groups. Equal indices may point to changed groups, so every result counts as new.
    let matching = Memo::new_with_compare(
        move |_| {
            let (filter, groups) = (Filter::new(&words.read()), groups.read());
            let kept = groups
                .iter()
                .flatten()
                .enumerate()
                .filter(|(_, group)| filter.is_empty() || filter.accepts(&search_text(group)));
            kept.map(|(index, _)| index).collect::<Vec<usize>>()
        },
        |_, _| true,
    );
    let shown = Memo::new(move |_| {
        let (matching, groups, queue) = (matching.read(), groups.read(), inbox.queue());
        let (queue, mut visible) = (queue.read(), 0);
        let all = matching.iter().filter_map(|index| groups.as_ref()?.get(*index));
        let enough = all.take_while(|group| {
            visible += usize::from(!queue.is_hidden(&group.id));
            visible <= GROUPS_SHOWN
        });
        enough.cloned().collect::<Vec<InboxGroup>>()
    });
    let row = move |first: InboxGroup| {
        // A group that has just left is read once more before it is removed.
        let group = scoped_memo(move || {
            shown.read().iter().find(|group| group.id == first.id).unwrap_or(&first).clone()
        });
        view! { <GroupView group inbox member /> }
    };
    let more = move || match (matching.read().len(), shown.read().len()) {
        (0, _) => "No image has all those words.".to_owned(),
        (all, shown) if all > shown => format!("Next in line: {}.", count(all - shown, "more image")),
        _ => String::new(),
    };

    // A held Enter would go on to the next row, and through every dialog on the way.
    on_window(ev::keydown, |event| {
        if event.repeat() && focus::key(&event).as_deref() == Some("Enter") {
            event.prevent_default();
        }
    });
    let start = || focus::all(NAME_FIELDS).iter().take(1).for_each(focus::set);
    if member {
        on_window(ev::keydown, move |event| {
            let outside_list = focus::closest(&event, ".inbox, .section").is_none();
            if focus::key(&event).as_deref() == Some("ArrowDown")
                && focus::is_shortcut(&event)
                && outside_list
                && any.get_untracked() == Some(true)
            {
                event.prevent_default();
                start();
            }
        });
    }
    // Only the first steps ask for the focus. After `g i`, the next shortcut would be typed over a suggestion.
    let wants_focus = StoredValue::new(param("focus").get_untracked() == "1" && !is_phone());

    let content = move || {
        match any.get() {
        None => inbox.groups.problem.read().is_none().then(Skeleton).into_any(),
        Some(false) => view! {
            <Empty symbol=Icon::Inbox title="The inbox is clear" text="A workload waits here when no label or rule maps it to a service.">
                <a class="button" href="/">"Go to the matrix"</a>
            </Empty>
        }
        .into_any(),
        Some(true) => {
            if std::mem::take(&mut *wants_focus.write_value()) {
                request_animation_frame(start);
            }
            view! {
                <div class="toolbar inbox-tools">
                    <SearchBox label="Filter images" value=words main=true />
                    {member.then(|| view! {
                        <p class="keys note">
                            <span><kbd>"↓"</kbd><kbd>"↑"</kbd> "choose"</span>
                            <span><kbd>"Enter"</kbd> "map and go on"</span>
                            <span><kbd>"Alt"</kbd><kbd>"I"</kbd> "ignore and go on"</span>
                            <span><kbd>"Esc"</kbd> "leave the field"</span>
                        </p>
                    })}
                </div>
                <ul class="inbox panel" aria-label="Unmapped images" hidden=move || shown.read().is_empty()>
                    <For each=focus::kept(move || shown.get()) key=|group| group.id.clone() children=row />
                </ul>
                <p class="note">{more}</p>
            }
            .into_any()
        }
    }
    };
    let accept_all = move |_| {
        let (matching, groups) = (matching.get_untracked(), groups.read_untracked());
        let batch = inbox
            .queue()
            .read_untracked()
            .batch(matching.iter().filter_map(|index| groups.as_ref()?.get(*index)));
        if batch.entries.is_empty() {
            return inbox.overlay.say("There is no name to accept.", Vec::new());
        }
        inbox.overlay.open("Accept these names?", move || view! { <AcceptAll batch=batch.clone() /> });
    };
    let label = move || {
        if words.read().trim().is_empty() { "Accept all suggestions" } else { "Accept all that match" }
    };
    let actions = move || {
        move || {
            (member && any.get() == Some(true))
                .then(|| view! { <button class="button primary" on:click=accept_all>{icon(Icon::Check)} {label}</button> })
        }
    };
    view! {
        <Page title="Inbox" lead="Workloads that no label or rule maps to a service, grouped by image." actions narrow=true>
            <ProblemNotice problem=inbox.groups.problem retry=true />
            {content}
            <Rules member />
        </Page>
    }
}
