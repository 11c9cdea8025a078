//! One image of the inbox, with its workloads.

use goliash_shared::api::{InboxAction, InboxGroup, WorkloadSummary};
use leptos::prelude::*;
use leptos::{ev, html};

use super::queue::{self, Queue};
use crate::browser::focus;
use crate::components::{Field, Form, FormView, Icon, Overlay, clipped, code, count, filled, icon, sentence};

pub const NAME_FIELDS: &str = ".inbox > li:not([hidden]) input";
const WORKLOADS_SHOWN: usize = 3;

#[component]
pub fn GroupView(first: InboxGroup, queue: Queue, member: bool) -> impl IntoView {
    let id = StoredValue::new(first.id.clone());
    let title = first.function.clone().unwrap_or_else(|| first.image.clone());
    let runtime = first.function.as_ref().map(|_| view! { <span class="tag">"Lambda function"</span> });
    let controls = if member {
        view! { <Controls group=first.clone() title=title.clone() queue /> }.into_any()
    } else {
        view! { <span class="clip muted">{format!("Suggested: {}", first.suggestion)}</span> }.into_any()
    };
    let workloads = Memo::new(move |_| {
        let groups = queue.groups.value.read();
        groups
            .iter()
            .flatten()
            .find(|group| group.id == *id.read_value())
            .map(|group| group.workloads.clone())
            .unwrap_or_default()
    });
    let (expanded, overlay) = (RwSignal::new(false), Overlay::of_page());
    let workload = move |workload: WorkloadSummary| {
        let name = workload.name.clone();
        let map_only = move |_| {
            let name = name.clone();
            overlay.open(format!("Map only {name}"), move || view! { <MapOnlyForm workload=name.clone() /> });
        };
        view! {
            <li>
                {clipped(workload.name.clone())}
                <span class="clip muted">{place(&workload)}</span>
                <span class="running">{code(workload.version.unwrap_or_default())} " " <span class="replicas">{format!("×{}", workload.running)}</span></span>
                {member.then(|| view! { <button class="button quiet" on:click=map_only>"Map only this"</button> })}
            </li>
        }
    };
    let list = move || {
        let limit = if expanded.get() { usize::MAX } else { WORKLOADS_SHOWN };
        workloads.get().into_iter().take(limit).map(workload).collect_view()
    };
    let toggle = move || {
        (workloads.read().len() > WORKLOADS_SHOWN).then(|| {
            let text = move || if expanded.get() { "Show fewer".to_owned() } else { format!("Show all {}", count(workloads.read().len(), "workload")) };
            view! { <button class="link" on:click=move |_| expanded.update(|expanded| *expanded = !*expanded)>{text}</button> }
        })
    };
    view! {
        <li hidden=move || queue.sent.read().contains(&*id.read_value())>
            <header><div class="image">{code(title)} {runtime}</div> {controls}</header>
            <ul class="workloads">{list}</ul>
            {toggle}
        </li>
    }
}

/// `environment / target / namespace`
pub fn place(workload: &WorkloadSummary) -> String {
    let parts = [&workload.environment, &workload.target].into_iter().chain(&workload.namespace);
    parts.cloned().collect::<Vec<String>>().join(" / ")
}

#[component]
fn Controls(group: InboxGroup, title: String, queue: Queue) -> impl IntoView {
    let (input, refusal) = (NodeRef::<html::Input>::new(), RwSignal::new(None::<String>));
    let (initial, label) = (queue.name_for(&group), format!("Service for {title}"));
    let (group, title) = (StoredValue::new(group), StoredValue::new(title));
    // Focuses the first of these neighbours that exists.
    let step = move |steps: &[isize]| {
        let (fields, own) = (focus::all(NAME_FIELDS), input.get_untracked()?);
        let index = fields.iter().position(|field| field.is_same_node(Some(&own)))?;
        steps.iter().find_map(|step| fields.get(index.checked_add_signed(*step)?)).map(focus::enter)
    };
    let act = move |action: InboxAction, done: String| {
        refusal.set(None);
        if step(&[1, -1]).is_none() {
            focus::all("#content").iter().for_each(focus::enter);
        }
        queue.apply(vec![action], done, move |problem| _ = refusal.try_set(Some(sentence(problem.reason()))));
    };
    let map_all = move |event: ev::SubmitEvent| {
        event.prevent_default();
        let service = queue.name_for(&group.read_value());
        if service.is_empty() {
            return refusal.set(Some("Give the service a name.".to_owned()));
        }
        let done = format!("Mapped {} to {service}.", *title.read_value());
        act(InboxAction::MapAll { group: group.read_value().id.clone(), service }, done);
    };
    let ignore = move || {
        act(
            InboxAction::Ignore { group: group.read_value().id.clone() },
            format!("Ignoring {}.", *title.read_value()),
        )
    };
    let keys = move |event: ev::KeyboardEvent| {
        match event.key().as_str() {
            "ArrowDown" => _ = step(&[1]),
            "ArrowUp" => _ = step(&[-1]),
            // By position, since Alt changes the letter on a Mac.
            _ if event.alt_key() && !event.ctrl_key() && event.code() == "KeyI" => {
                if !event.repeat() {
                    ignore();
                }
            }
            _ => return,
        }
        event.prevent_default();
    };
    let typed = move |event: ev::Event| {
        queue.names.write_value().insert(group.read_value().id.clone(), event_target_value(&event));
    };
    view! {
        <form on:submit=map_all on:keydown=keys>
            {icon(Icon::ArrowRight)}
            <input
                node_ref=input
                value=initial
                aria-label=label
                aria-invalid=move || refusal.read().is_some().to_string()
                autocomplete="off"
                autocapitalize="off"
                spellcheck="false"
                on:input=typed
            />
            <button class="button">"Map all"</button>
            <button type="button" class="button quiet" on:click=move |_| ignore()>{icon(Icon::Ban)} "Ignore this image"</button>
        </form>
        {move || refusal.get().map(|reason| view! { <p class="note refused" role="alert">{reason}</p> })}
    }
}

#[component]
fn MapOnlyForm(workload: String) -> impl IntoView {
    let (form, overlay, service) = (Form::new(), Overlay::of_page(), RwSignal::new(workload.clone()));
    let hint = format!(
        "Adds a rule for workloads named {workload}, in every environment. It wins over rules for their image."
    );
    let submit = move || {
        let (workload, service) = (workload.clone(), filled(service).unwrap_or_default());
        form.submit(async move {
            let done = format!("Mapped {workload} to {service}.");
            queue::send(&[InboxAction::MapOnly { workload, service }], done, overlay).await?;
            overlay.close();
            Ok(())
        });
    };
    view! {
        <FormView form action="Map workload" on_submit=submit cancel=true>
            <Field form name="service" label="Service" value=service hint />
        </FormView>
    }
}
