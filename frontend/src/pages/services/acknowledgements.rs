//! A service's acknowledgements.

use goliash_shared::api::{Acknowledgement, AcknowledgementKind, NewAcknowledgement, Role, Service};
use goliash_shared::time::Span;
use goliash_view_model::selection::Selection;
use leptos::prelude::*;

use crate::browser::address::with_query;
use crate::components::{
    Choice, Field, Form, FormView, Icon, Loaded, Overlay, Section, ago, clipped, filled, icon, named,
    or_dash, row, table,
};
use crate::pages::updates::{how_long, withdraw_button};
use crate::server::{Call, Remote, may, refusal};

#[component]
pub fn AcknowledgementsSection(selection: Selection, service: Remote<Service>) -> impl IntoView {
    let (overlay, member) = (Overlay::of_page(), may(Role::Member));
    let (name, component) = (selection.service.clone(), StoredValue::new(selection.component.clone()));
    let remote = Remote::<Vec<Acknowledgement>>::following(move || {
        with_query("acknowledgements", &[("service", &name)])
    });
    let add = move |_| {
        if let Some(service) = service.value.get() {
            overlay.open(
                format!("Acknowledge for {}", service.name),
                move || view! { <AcknowledgementForm service=service.clone() chosen=component.get_value() /> },
            );
        }
    };
    let list = move |mut all: Vec<Acknowledgement>| {
        all.retain(|one| selection.covers(&one.component));
        if all.is_empty() {
            return view! { <p class="muted">"Nothing is acknowledged."</p> }.into_any();
        }
        let cells = |one: Acknowledgement| {
            let place = one.environment.clone().unwrap_or("Every environment".to_owned());
            let app = one.app.as_ref().map(|app| format!(" in {app}")).unwrap_or_default();
            let program = one.component.as_ref().map(|program| format!("{program}: ")).unwrap_or_default();
            row![
                one.vulnerability.clone().unwrap_or_else(|| kind_title(one.kind).to_owned()),
                clipped(program + &place + &app),
                holds(&one),
                or_dash(one.reason.clone().map(clipped)),
                ago(one.created_at),
                member.then(|| withdraw_button(vec![one]))
            ]
        };
        let columns = [
            ("Covers", "fit"),
            ("Where", "grow more"),
            ("Holds", "grow more stacked"),
            ("Reason", "grow more muted"),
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
        <Section title="Acknowledgements" lead="They take an update or a vulnerability off the to-do list. Badges and history stay." actions>
            <Loaded remote children=list />
        </Section>
    }
}

fn holds(acknowledgement: &Acknowledgement) -> AnyView {
    let Some(reason) = &acknowledgement.idle else { return clipped(how_long(acknowledgement)) };
    view! { <span class="tag">"Holds nothing"</span> <span class="clip below">{reason.clone()}</span> }
        .into_any()
}

#[component]
fn AcknowledgementForm(service: Service, chosen: Option<String>) -> impl IntoView {
    let (form, overlay) = (Form::new(), Overlay::of_page());
    let kind = RwSignal::new(AcknowledgementKind::Release.to_string());
    let [environment, app, until_version, duration, vulnerability, reason] =
        [(); 6].map(|()| RwSignal::new(String::new()));
    let component = RwSignal::new(chosen.unwrap_or_default());
    let is_advisory = Memo::new(move |_| *kind.read() == AcknowledgementKind::Vulnerability.as_str());
    let submit = move || {
        let (service, kind, duration) = (service.name.clone(), kind.get().parse(), filled(duration));
        let [component, environment, app, reason] = [component, environment, app, reason].map(filled);
        let (vulnerability, until_version) =
            if is_advisory.get() { (filled(vulnerability), None) } else { (None, filled(until_version)) };
        form.submit(async move {
            let duration = duration
                .map(|text| text.parse::<Span>())
                .transpose()
                .map_err(|error| refusal("until", error))?;
            let kind = kind.map_err(|error| refusal("kind", error))?;
            let new = NewAcknowledgement {
                service,
                component,
                kind,
                vulnerability,
                reason,
                app,
                environment,
                until_version,
                until: None,
                duration,
            };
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
    let programs: Vec<String> = service.components.into_iter().map(|program| program.name).collect();
    let programs = (!programs.is_empty()).then(|| or_every("Every program", programs));
    let apps = (service.apps.len() > 1).then(|| or_every("Every application", service.apps));
    view! {
        <FormView form action="Acknowledge" on_submit=submit cancel=true>
            <div class="pair">
                <Choice form name="kind" label="Covers" value=kind options=kinds />
                <Choice form name="environment" label="Environment" value=environment options=environments />
                {programs.map(|options| view! { <Choice form name="component" label="Program" value=component options /> })}
                {apps.map(|apps| view! { <Choice form name="app" label="Application" value=app options=apps /> })}
                {move || is_advisory.get().then(|| view! { <Field form name="vulnerability" label="Advisory" value=vulnerability mono=true placeholder="CVE-2025-1974" /> })}
            </div>
            <Field form name="reason" label="Reason" value=reason hint="For the audit report. It stays in the log for good." />
            <fieldset>
                <legend>"Ends at whichever comes first"</legend>
                <div class="pair">
                    {move || (!is_advisory.get()).then(|| view! { <Field form name="until_version" label="Up to version" value=until_version mono=true hint="A newer one ends it." /> })}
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
        AcknowledgementKind::Vulnerability => "A vulnerability",
    }
}
