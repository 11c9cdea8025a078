//! Renaming a service, and merging it into another.

use futures::future::LocalBoxFuture;
use goliash_shared::api::{Problem, Service, ServiceChange, ServiceMerge};
use goliash_view_model::selection::Selection;
use goliash_view_model::text::count;
use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::hooks::use_navigate;

use super::route::edit_of;
use crate::browser::address::{self, child};
use crate::components::{Choice, Field, Form, FormView, Overlay, filled, named};
use crate::server::{Answer, Call, refusal};

pub fn open_rename(overlay: Overlay, service: Service) {
    overlay
        .open(format!("Rename {}", service.name), move || view! { <RenameForm service=service.clone() /> });
}

pub fn open_merge(overlay: Overlay, service: Service) {
    let title = format!("Merge {} into another service", service.name);
    overlay.open_with(title, Call::get("services").read(), move |mut others: Vec<Service>| {
        others.retain(|other| other.name != service.name);
        view! { <MergeForm service=service.clone() others /> }
    });
}

#[component]
fn RenameForm(service: Service) -> impl IntoView {
    let (form, old, send) = (Form::new(), service.name.clone(), sender());
    let edit = edit_of(form, service, Selection::whole(&old));
    let name = edit.field("Name", |service| service.name.clone());
    let effect = format!(
        "Its history, rules, policy and acknowledgements take the new name, and so do workloads whose label still says {old}. Metrics use the new name, and so must scripts that call the API or the command line."
    );
    let submit = move || {
        let change =
            ServiceChange { name: Some(filled(name).unwrap_or_default()), ..ServiceChange::default() };
        let route = child("services", &old);
        let call = move |etag| Call::patch(&route).json(&ServiceChange { etag, ..change.clone() });
        send(form, Box::pin(async move { edit.send(&call).await }), format!("Renamed {old} to"));
    };
    view! {
        <FormView form action="Rename service" on_submit=submit cancel=true>
            <Field form name="name" label="New name" value=name />
            <p>{effect}</p>
        </FormView>
    }
}

#[component]
fn MergeForm(service: Service, others: Vec<Service>) -> impl IntoView {
    let (form, into, send) = (Form::new(), RwSignal::new(String::new()), sender());
    let names = named(others.iter().map(|other| other.name.clone()));
    let options = [vec![(String::new(), "Choose a service…".to_owned())], names].concat();
    let name = service.name.clone();
    let effect = move || {
        let other = others.iter().find(|other| other.name == *into.read());
        let images =
            other.and_then(|other| Some((&other.name, other.upstream.as_ref()?, service.upstream.as_ref()?)));
        let images = images.filter(|(_, theirs, own)| theirs != own).map(|(other, theirs, own)| {
            format!(" Their images differ: {} has {own}, and {other} has {theirs}.", service.name)
        });
        let other = other.map_or("the other service", |other| &other.name);
        format!(
            "{} stops being a service. Its {}, rules, history and acknowledgements move to {other}. Where both have an owner or a policy, that of {other} stays.{} This cannot be undone.",
            service.name,
            count(service.workloads, "workload"),
            images.unwrap_or_default(),
        )
    };
    let submit = move || match into.get() {
        into if into.is_empty() => form.problem.set(Some(refusal("into", "Choose the service that stays."))),
        into => {
            let call = Call::post(child("services", &name) + "/merge").json(&ServiceMerge { into });
            send(form, Box::pin(call.answer()), format!("Merged {name} into"));
        }
    };
    view! {
        <FormView form action="Merge services" on_submit=submit cancel=true danger=true>
            <Choice form name="into" label="Merge into" value=into options />
            <p aria-live="polite">{effect}</p>
        </FormView>
    }
}

/// Sends a call that answers a service, and shows that service in place of this page, whose name is gone.
fn sender() -> impl Fn(Form, LocalBoxFuture<'static, Result<Answer, Problem>>, String) {
    let (overlay, navigate) = (Overlay::of_page(), use_navigate());
    move |form, answer, done| {
        let navigate = navigate.clone();
        form.submit(async move {
            let Service { name, .. } = answer.await?.parse()?;
            let is_awaited = overlay.is_open();
            overlay.done(format!("{done} {name}."));
            match child("/services", &name) {
                _ if !is_awaited => {}
                page if address::needs_page_load(&page) => address::load(&page),
                page => navigate(&page, NavigateOptions { replace: true, ..Default::default() }),
            }
            Ok(())
        });
    }
}
