//! Adding agents: many with one enrolment token, or one with a token of its own.

use goliash_shared::api::{IssuedToken, Workspace};
use leptos::prelude::*;
use serde_json::json;

use super::start_agent::StartAgent;
use crate::components::{Choice, Field, Form, FormView, Icon, Overlay, filled, named};
use crate::pages::issued::Kind;
use crate::server::{Call, Live};

const WAYS: [&str; 2] =
    ["Any number of clusters or hosts, which add themselves", "One agent, whose targets I add"];

pub static ENROLMENTS: Kind = Kind {
    title: "Enrolment tokens",
    route: "enrolments",
    lead: "Each agent that starts with one becomes a target for the platform that it stands on.",
    symbol: Icon::Key,
    none: ("No enrolment tokens", "One token serves every cluster and host of an environment."),
    revoking: ("Revoke token", "It admits no new agent. Those that it has brought in go on."),
    new: "New enrolment token",
    form,
};

pub fn form() -> AnyView {
    let (form, overlay, name) = (Form::new(), Overlay::of_page(), RwSignal::default());
    let environments = Live::of_page().environments().get_untracked();
    // An enrolment needs an environment to enrol into.
    let ways = named(WAYS[usize::from(environments.is_empty())..].iter().map(|way| (*way).to_owned()));
    let (way, expires) = (RwSignal::new(ways[0].0.clone()), RwSignal::new("7d".to_owned()));
    let environment = RwSignal::new(environments.last().cloned().unwrap_or_default());
    let enrols = move || *way.read() == WAYS[0];
    let submit = move || {
        let name = filled(name).unwrap_or_default();
        let (route, body) = match untrack(enrols) {
            true => (
                "enrolments",
                json!({"name": name, "environment": filled(environment), "expires": filled(expires)}),
            ),
            false => ("agents", json!({"name": name})),
        };
        issue(form, overlay, Call::post(route).json(&body));
    };
    let terms = move || {
        enrols().then(|| view! {
            <div class="pair">
                <Choice form name="environment" label="Environment" value=environment options=named(environments.clone()) />
                <Field form name="expires" label="Admits new agents for" value=expires hint="Empty means until it is revoked." />
            </div>
        })
    };
    view! {
        <FormView form action="Get the commands" on_submit=submit cancel=true>
            <Field form name="name" label="Name" value=name placeholder="eu-datacentre" />
            <Choice form name="way" label="The token is for" value=way options=ways.clone() />
            {terms.clone()}
        </FormView>
    }
    .into_any()
}

/// Asks for a token, and shows the commands that start an agent with it.
pub fn issue(form: Form, overlay: Overlay, call: Call) {
    form.submit(async move {
        // First, since a failure after the token is issued would lose it.
        let workspace: Workspace = Call::get("workspace").read().await?;
        let issued: IssuedToken = call.read().await?;
        let url = workspace.public_url.unwrap_or_else(|| window().origin());
        overlay.open(format!("Start {}", issued.name), move || {
            view! { <StartAgent url=url.clone() token=issued.token.clone() /> }
        });
        Ok(())
    });
}
