//! Setting an application's owner, from its heading in the matrix or its card on the tiles.

use goliash_shared::api::{Application, ApplicationChange, Problem};
use leptos::prelude::*;

use crate::browser::address::child;
use crate::components::{Edit, Field, Form, FormView, Icon, Overlay, filled, icon_button, one_of};
use crate::server::Call;

pub fn owner_button(overlay: Overlay, application: String) -> AnyView {
    let title = format!("Set the owner of {application}");
    icon_button(Icon::Person, title, move || {
        overlay.open_with(
            format!("Owner of {application}"),
            load(application.clone()),
            |saved| view! { <OwnerForm saved /> },
        );
    })
}

async fn load(name: String) -> Result<Application, Problem> {
    one_of("applications", |one: &Application| one.name == name).await
}

#[component]
fn OwnerForm(saved: Application) -> impl IntoView {
    let (form, overlay, name) = (Form::new(), Overlay::of_page(), saved.name.clone());
    let edit = Edit::new(form, Some(saved), |app| &app.etag, |app| load(app.name.clone()));
    let owner = edit.field("Owner", |app| app.owner.clone().unwrap_or_default());
    let submit = move || {
        let (name, owner) = (name.clone(), Some(filled(owner).unwrap_or_default()));
        form.submit(async move {
            let call = |etag| {
                Call::patch(child("applications", &name))
                    .json(&ApplicationChange { owner: owner.clone(), etag })
            };
            edit.send(&call).await?;
            overlay.done(format!("Saved the owner of {name}."));
            Ok(())
        });
    };
    let hint = "For its services that have none set by hand or by a workload's label. Left empty, their namespace's labels decide.";
    view! {
        <FormView form action="Save" on_submit=submit cancel=true>
            <Field form name="owner" label="Owner" value=owner placeholder="team-payments" hint />
        </FormView>
    }
}
