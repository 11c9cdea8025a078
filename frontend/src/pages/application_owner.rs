//! Setting an application's owner, from its heading in the matrix or its card on the tiles.

use goliash_shared::api::{Application, ApplicationChange};
use goliash_view_model::text::sentence;
use leptos::prelude::*;

use crate::browser::address::child;
use crate::components::{Field, Form, FormView, Icon, Overlay, filled, icon_button};
use crate::server::Call;

pub fn owner_button(overlay: Overlay, application: String) -> AnyView {
    let title = format!("Set the owner of {application}");
    icon_button(Icon::Person, title, move || {
        let name = application.clone();
        leptos::task::spawn_local(async move {
            match Call::get("applications").read::<Vec<Application>>().await {
                Ok(all) => {
                    let saved = all.into_iter().find(|one| one.name == name).and_then(|one| one.owner);
                    overlay.open(
                        format!("Owner of {name}"),
                        move || view! { <OwnerForm name=name.clone() saved=saved.clone() /> },
                    );
                }
                Err(problem) => overlay.fail(sentence(&problem.detail)),
            }
        });
    })
}

#[component]
fn OwnerForm(name: String, saved: Option<String>) -> impl IntoView {
    let (form, overlay, owner) = (Form::new(), Overlay::of_page(), RwSignal::new(saved.unwrap_or_default()));
    let submit = move || {
        let change = ApplicationChange { owner: Some(filled(owner).unwrap_or_default()) };
        let (call, done) =
            (Call::patch(child("applications", &name)).json(&change), format!("Saved the owner of {name}."));
        form.submit(async move { call.send().await.map(|()| overlay.done(done)) });
    };
    let hint = "For its services that have none set by hand or by a workload's label. Left empty, their namespace's labels decide.";
    view! {
        <FormView form action="Save" on_submit=submit cancel=true>
            <Field form name="owner" label="Owner" value=owner placeholder="team-payments" hint />
        </FormView>
    }
}
