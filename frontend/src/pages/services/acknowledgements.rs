//! A service's acknowledgements.

use goliash_shared::api::{Acknowledgement, AcknowledgementKind, NewAcknowledgement, Role, Service};
use goliash_shared::time::Span;
use leptos::prelude::*;

use crate::browser::address::with_query;
use crate::components::{
    Choice, Field, Form, FormView, Icon, Loaded, Overlay, Section, ago, clipped, filled, icon, named, row,
    table,
};
use crate::pages::updates::{how_long, withdraw_button};
use crate::server::{Call, Remote, refusal};
use crate::shell::may;

#[component]
pub fn AcknowledgementsSection(name: String, service: Remote<Service>) -> impl IntoView {
    let (overlay, member) = (Overlay::of_page(), may(Role::Member));
    let remote = Remote::<Vec<Acknowledgement>>::following(move || {
        with_query("acknowledgements", &[("service", &name)])
    });
    let add = move |_| {
        if let Some(service) = service.value.get() {
            overlay.open(
                format!("Acknowledge for {}", service.name),
                move || view! { <AcknowledgementForm service=service.clone() /> },
            );
        }
    };
    let list = move |all: Vec<Acknowledgement>| {
        if all.is_empty() {
            return view! { <p class="muted">"Nothing is acknowledged."</p> }.into_any();
        }
        let cells = |one: Acknowledgement| {
            let place = one.environment.clone().unwrap_or("Every environment".to_owned());
            let app = one.app.as_ref().map(|app| format!(" in {app}")).unwrap_or_default();
            row![
                kind_title(one.kind),
                clipped(place + &app),
                clipped(how_long(&one)),
                ago(one.created_at),
                member.then(|| withdraw_button(vec![one]))
            ]
        };
        let columns = [
            ("Covers", "fit"),
            ("Where", "grow"),
            ("Holds", "grow more"),
            ("Added", "fit muted"),
            ("", "buttons"),
        ];
        table("Acknowledgements", &columns, all.into_iter().map(cells))
    };
    let actions = move || {
        member
            .then(|| view! { <button class="button" on:click=add>{icon(Icon::Plus)} "Acknowledge"</button> })
    };
    view! {
        <Section title="Acknowledgements" lead="They take an update off the to-do list. Badges and history stay." actions>
            <Loaded remote children=list />
        </Section>
    }
}

#[component]
fn AcknowledgementForm(service: Service) -> impl IntoView {
    let (form, overlay) = (Form::new(), Overlay::of_page());
    let kind = RwSignal::new(AcknowledgementKind::Release.to_string());
    let [environment, app, until_version, duration] = [(); 4].map(|()| RwSignal::new(String::new()));
    let submit = move || {
        let (service, kind, duration) = (service.name.clone(), kind.get().parse(), filled(duration));
        let [environment, app, until_version] = [environment, app, until_version].map(filled);
        form.submit(async move {
            let duration = duration
                .map(|text| text.parse::<Span>())
                .transpose()
                .map_err(|error| refusal("until", error))?;
            let kind = kind.map_err(|error| refusal("kind", error))?;
            let new =
                NewAcknowledgement { service, kind, app, environment, until_version, until: None, duration };
            Call::post("acknowledgements").json(&new).send().await?;
            overlay.done("Acknowledged.");
            Ok(())
        });
    };
    let kinds: Vec<(String, String)> = AcknowledgementKind::ALL
        .iter()
        .map(|kind| (kind.to_string(), kind_title(*kind).to_owned()))
        .collect();
    let or_every =
        |every: &str, names: Vec<String>| [vec![(String::new(), every.to_owned())], named(names)].concat();
    let environments = or_every("Every environment", service.environments);
    let apps = (service.apps.len() > 1).then(|| or_every("Every application", service.apps));
    view! {
        <FormView form action="Acknowledge" on_submit=submit cancel=true>
            <div class="pair">
                <Choice form name="kind" label="Covers" value=kind options=kinds />
                <Choice form name="environment" label="Environment" value=environment options=environments />
                {apps.map(|apps| view! { <Choice form name="app" label="Application" value=app options=apps /> })}
            </div>
            <fieldset>
                <legend>"Ends at whichever comes first"</legend>
                <div class="pair">
                    <Field form name="until_version" label="Up to version" value=until_version mono=true hint="A newer one ends it." />
                    <Field form name="until" label="For" value=duration hint="Such as 72h or 14d." />
                </div>
            </fieldset>
        </FormView>
    }
}

fn kind_title(kind: AcknowledgementKind) -> &'static str {
    match kind {
        AcknowledgementKind::Release => "New releases",
        AcknowledgementKind::Drift => "All drift",
    }
}
