//! One image of the inbox, with its workloads.

use goliash_shared::api::{InboxGroup, WorkloadSummary};
use goliash_view_model::inbox::{group_title, location};
use goliash_view_model::text::{count, full_sentence};
use leptos::prelude::*;

use super::controls::Controls;
use super::map_only::MapOnlyForm;
use super::queue::Inbox;
use crate::browser::scoped_memo;
use crate::components::{Icon, clipped, code, icon};

const WORKLOADS_SHOWN: usize = 3;

#[component]
pub fn GroupView(group: Memo<InboxGroup>, inbox: Inbox, member: bool) -> impl IntoView {
    let first = group.get_untracked();
    let (id, title) = (StoredValue::new(first.id.clone()), group_title(&first).to_owned());
    let runtime = first.function.as_ref().map(|_| view! { <span class="tag">"Lambda function"</span> });
    let controls = if member {
        view! { <Controls group=first.clone() inbox /> }.into_any()
    } else {
        view! { <span class="clip muted">{move || format!("Suggested: {}", group.read().suggestion)}</span> }
            .into_any()
    };
    let hidden = scoped_memo(move || inbox.queue().read().is_hidden(&id.read_value()));
    // The server's words are about its suggestion, and not about another name in the field.
    let merges = scoped_memo(move || {
        let group = group.read();
        group.merges.clone().filter(|_| inbox.queue().read().name(&group) == group.suggestion)
    });
    let expanded = RwSignal::new(false);
    let workload = move |workload: WorkloadSummary| {
        let picked = workload.clone();
        let map_only = move |event| {
            if !inbox.is_repeated(&event) {
                let (workload, group) = (picked.clone(), id.get_value());
                let title = format!("Map only {}", workload.name);
                inbox.overlay.open(
                    title,
                    move || view! { <MapOnlyForm workload=workload.clone() group=group.clone() /> },
                );
            }
        };
        view! {
            <li>
                {clipped(workload.name.clone())}
                <span class="clip muted">{location(&workload)}</span>
                <span class="running">{code(workload.version.unwrap_or_default())} " " <span class="replicas">{format!("×{}", workload.running)}</span></span>
                {member.then(|| view! { <button class="button quiet" on:click=map_only>"Map only this"</button> })}
            </li>
        }
    };
    let list = move || {
        let limit = if expanded.get() { usize::MAX } else { WORKLOADS_SHOWN };
        group.read().workloads.iter().take(limit).cloned().map(workload).collect_view()
    };
    let toggle = move || {
        let workloads = group.read().workloads.len();
        (workloads > WORKLOADS_SHOWN).then(|| {
            let text = if expanded.get() { "Show fewer".to_owned() } else { format!("Show all {}", count(workloads, "workload")) };
            view! { <button class="link" on:click=move |_| expanded.update(|expanded| *expanded = !*expanded)>{text}</button> }
        })
    };
    view! {
        <li hidden=move || hidden.get()>
            <header><div class="image">{code(title)} {runtime}</div> {controls}</header>
            <ul class="workloads">{list}</ul>
            {toggle}
            {move || merges.get().map(|words| view! { <p class="note merges">{icon(Icon::Merge)} {full_sentence(&words)}</p> })}
        </li>
    }
}
