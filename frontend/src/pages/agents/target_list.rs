use goliash_shared::api::{State, Target, TargetStatus};
use goliash_shared::settings::Platform;
use goliash_view_model::text::count;
use leptos::prelude::*;

use super::namespaces::{environments_of, has_namespaces, open_namespaces};
use super::target_form::{add_target, edit_target};
use crate::browser::address::child;
use crate::components::{
    Confirmation, Empty, Icon, Loaded, Overlay, Section, ago, clipped, icon, icon_button, or_dash, row,
    status, table,
};
use crate::server::{Call, Remote};

#[component]
pub fn Targets(admin: bool) -> impl IntoView {
    let overlay = Overlay::of_page();
    let cells = move |target: Target| {
        let (health, cause) = target_status(&target);
        let cause = cause.map(|cause| view! { <span class="note">{cause}</span> });
        let buttons = admin.then(|| {
            let (edited, confirmation) = (target.clone(), deletion(&target));
            view! {
                {icon_button(Icon::Pencil, format!("Edit {}", target.name), move || edit_target(overlay, edited.clone()))}
                {icon_button(Icon::Trash, format!("Delete {}", target.name), move || overlay.confirm(confirmation.clone()))}
            }
        });
        let support = target.platform_version.as_ref().map(|version| {
            let (state, word) = version.standing();
            view! { <span class="below" data-tip=version.detail.clone()>{status(state, word)}</span> }
        });
        let environments = clipped(environments_of(&target));
        let namespaces = has_namespaces(&target).then(|| {
            let (id, name) = (target.id.clone(), target.name.clone());
            let label = format!("Namespaces of {name}");
            view! { <button class="link below" aria-label=label on:click=move |_| open_namespaces(overlay, id.clone(), &name)>"Namespaces"</button> }
        });
        row![
            view! { <a class="clip name" href=child("/targets", &target.id)>{target.name.clone()}</a> },
            view! { {health} {cause} },
            view! { {clipped(platform_title(&target))} {support} },
            view! { {environments} {namespaces} },
            clipped(target.agent.unwrap_or_else(|| "This server".to_owned())),
            target.workloads,
            or_dash(target.last_snapshot_at.map(ago)),
            buttons,
        ]
    };
    let list = move |targets: Vec<Target>| {
        if targets.is_empty() {
            let text = format!(
                "{} the first cluster, region or host that Goliash should read.",
                if admin { "Add" } else { "An admin can add" }
            );
            return view! { <Empty symbol=Icon::Server title="No targets" text /> }.into_any();
        }
        let columns = [
            ("Target", "grow"),
            ("Status", "grow more stacked"),
            ("Platform", "fit stacked"),
            ("Environment", "grow stacked"),
            ("Collected by", "grow muted"),
            ("Workloads", "fit number"),
            ("Last snapshot", "fit muted"),
            ("", "buttons"),
        ];
        table("Targets", &columns, targets.into_iter().map(cells))
    };
    let actions = move || {
        admin.then(|| view! { <button class="button primary" on:click=move |_| add_target(overlay)>{icon(Icon::Plus)} "Add a target"</button> })
    };
    view! {
        <Section title="Targets" lead="The clusters, regions and hosts that are read. Nothing on them is ever changed." actions>
            <Loaded remote={Remote::<Vec<Target>>::at("targets")} children=list />
        </Section>
    }
}

/// With its version, where that is known.
pub fn platform_title(target: &Target) -> String {
    match (target.platform_version.as_ref().and_then(|version| version.title.clone()), target.platform) {
        (Some(title), Platform::Swarm) => format!("Swarm on {title}"),
        (title, platform) => title.unwrap_or_else(|| platform.title().to_owned()),
    }
}

/// How the collection goes, and the cause when it does not go well.
pub fn target_status(target: &Target) -> (AnyView, Option<String>) {
    let (state, word) = match target.status {
        TargetStatus::Pending => (State::Unknown, "Waiting"),
        TargetStatus::Ok => (State::Current, "OK"),
        TargetStatus::Degraded => (State::Behind, "Degraded"),
        TargetStatus::Failing => (State::Attention, "Failing"),
        TargetStatus::Stale => (State::Attention, "Stale"),
    };
    let silence = target.stale.then(|| "No recent snapshot, so its data may be old.".to_owned());
    (status(state, word), target.last_error.clone().or(silence))
}

fn deletion(target: &Target) -> Confirmation {
    Confirmation {
        title: format!("Delete {}?", target.name),
        consequence: format!(
            "Goliash stops reading it, and removes its settings and its {} from the matrix and the inventory. What ran there until now stays in the history.",
            count(target.workloads, "workload")
        ),
        action: "Delete target",
        call: Call::delete(child("targets", &target.id)),
        done: format!("Deleted {}.", target.name),
        then: None,
    }
}
