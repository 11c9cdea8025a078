use goliash_shared::api::{Agent, AgentStatus, State};
use goliash_shared::names::summarised;
use goliash_view_model::text::count;
use leptos::prelude::*;

use super::new_agent::{self, issue};
use crate::browser::address::child;
use crate::components::{
    Confirmation, Empty, Form, FormView, Icon, Loaded, Overlay, Section, ago, clipped, code, icon,
    icon_button, or_dash, row, status, table,
};
use crate::server::{Call, Remote};

#[component]
pub fn Agents(admin: bool) -> impl IntoView {
    let overlay = Overlay::of_page();
    let cells = move |agent: Agent| {
        let (state, word, cause) = match agent.status {
            AgentStatus::Pending => (State::Unknown, "Waiting", Some("It has not called yet.".to_owned())),
            AgentStatus::Online => {
                let buffered = agent.buffered_snapshots as usize;
                (
                    State::Current,
                    "Online",
                    (buffered > 0).then(|| format!("{} still to send.", count(buffered, "snapshot"))),
                )
            }
            AgentStatus::Stale => {
                (State::Attention, "Stale", Some("It has stopped sending heartbeats.".to_owned()))
            }
            AgentStatus::Revoked => (State::Unknown, "Revoked", None),
        };
        let cause = agent.rotating.then(|| "It still uses its old token.".to_owned()).or(cause);
        let buttons = admin.then(|| buttons(&agent, overlay));
        row![
            clipped(agent.name),
            view! { {status(state, word)} {cause.map(|cause| view! { <span class="note">{cause}</span> })} },
            or_dash((!agent.targets.is_empty()).then(|| clipped(summarised(&agent.targets)))),
            or_dash(agent.hostname.map(clipped)),
            view! {
                {or_dash(agent.version.map(code))}
                {agent.outdated.then(|| view! { <span class="note">"Older than the server"</span> })}
            },
            or_dash(agent.last_seen_at.map(ago)),
            buttons,
        ]
    };
    let list = move |agents: Vec<Agent>| {
        if agents.is_empty() {
            return view! { <Empty symbol=Icon::Key title="No agents" text="You need one only for targets that this server cannot reach." /> }.into_any();
        }
        let columns = [
            ("Agent", "grow name"),
            ("Status", "grow stacked"),
            ("Targets", "grow more"),
            ("Host", "grow muted"),
            ("Version", "fit muted stacked"),
            ("Last seen", "fit muted"),
            ("", "buttons"),
        ];
        table("Agents", &columns, agents.into_iter().map(cells))
    };
    let actions = move || {
        admin.then(|| view! { <button class="button" on:click=move |_| overlay.open("Add an agent", new_agent::form)>{icon(Icon::Plus)} "Add an agent"</button> })
    };
    view! {
        <Section title="Agents" lead="An agent reads targets from inside their network, and only ever calls out." actions>
            <Loaded remote={Remote::<Vec<Agent>>::at("agents")} children=list />
        </Section>
    }
}

fn buttons(agent: &Agent, overlay: Overlay) -> AnyView {
    let (name, route) = (agent.name.clone(), child("agents", &agent.id));
    let revoke = Confirmation {
        title: format!("Revoke {name}?"),
        consequence: format!(
            "Its tokens stop working at once, and its {} will turn stale. Rotating gives it a new token.",
            count(agent.targets.len(), "target")
        ),
        action: "Revoke agent",
        call: Call::post(format!("{route}/revoke")),
        done: format!("Revoked {name}."),
        then: None,
    };
    let delete = Confirmation {
        title: format!("Delete {name}?"),
        consequence:
            "This removes the agent and its tokens. An agent that still has targets cannot be deleted."
                .to_owned(),
        action: "Delete agent",
        call: Call::delete(route.clone()),
        done: format!("Deleted {name}."),
        then: None,
    };
    let title = format!("Rotate the token of {name}");
    let rotate = icon_button(Icon::Rotate, title.clone(), move || {
        let route = format!("{route}/rotate");
        overlay.open(title.clone(), move || view! { <RotateForm route=route.clone() /> });
    });
    let revoke = (agent.status != AgentStatus::Revoked)
        .then(|| icon_button(Icon::Ban, format!("Revoke {name}"), move || overlay.confirm(revoke.clone())));
    view! { {rotate} {revoke} {icon_button(Icon::Trash, format!("Delete {name}"), move || overlay.confirm(delete.clone()))} }.into_any()
}

#[component]
fn RotateForm(route: String) -> impl IntoView {
    let (form, overlay) = (Form::new(), Overlay::of_page());
    view! {
        <FormView form action="Rotate token" on_submit=move || issue(form, overlay, Call::post(route.clone())) cancel=true>
            <p>"The agent gets a new token. A token that works now keeps working until the new one is first used."</p>
        </FormView>
    }
}
