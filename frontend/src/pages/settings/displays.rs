use goliash_shared::api::{DisplayLink, IssuedToken, NewDisplayLink, Workspace};
use leptos::prelude::*;

use crate::browser::address::child;
use crate::components::{
    Confirmation, Empty, Field, Form, FormView, Icon, Loaded, Overlay, Secret, Section, ago, clipped, filled,
    icon, icon_button, row, table,
};
use crate::server::{Call, Remote};

#[component]
pub fn DisplayLinks() -> impl IntoView {
    let overlay = Overlay::of_page();
    let cells = move |DisplayLink { name, created_at }| {
        let revoke = Confirmation {
            title: format!("Revoke {name}?"),
            consequence: "Every screen that shows this link goes blank. This cannot be undone.".to_owned(),
            action: "Revoke link",
            call: Call::delete(child("display-links", &name)),
            done: format!("Revoked {name}."),
            then: None,
        };
        let button =
            icon_button(Icon::Trash, format!("Revoke {name}"), move || overlay.confirm(revoke.clone()));
        row![clipped(name), ago(created_at), button]
    };
    let list = move |links: Vec<DisplayLink>| {
        if links.is_empty() {
            return view! { <Empty symbol=Icon::Screen title="No display links" text="Create one for each wall screen, so that each can be revoked alone." /> }.into_any();
        }
        table(
            "Display links",
            &[("Name", "grow name"), ("Created", "fit muted"), ("", "buttons")],
            links.into_iter().map(cells),
        )
    };
    let actions = move || view! { <button class="button" on:click=move |_| overlay.open("New display link", LinkForm)>{icon(Icon::Plus)} "New display link"</button> };
    view! {
        <Section title="Display links" lead="A display link opens the tiles in TV mode, read-only and with no sign-in." actions>
            <Loaded remote={Remote::<Vec<DisplayLink>>::at("display-links")} children=list />
        </Section>
    }
}

#[component]
fn LinkForm() -> impl IntoView {
    let (form, overlay, name) = (Form::new(), Overlay::of_page(), RwSignal::default());
    let submit = move || {
        let link = NewDisplayLink { name: filled(name).unwrap_or_default() };
        form.submit(async move {
            // First, since a failure after the token is issued would lose it.
            let workspace: Workspace = Call::get("workspace").read().await?;
            let issued: IssuedToken = Call::post("display-links").json(&link).read().await?;
            let origin = workspace.public_url.unwrap_or_else(|| window().origin());
            let address = format!("{}/display/{}", origin.trim_end_matches('/'), issued.token);
            overlay.open(format!("Display link {}", issued.name), move || {
                view! { <Secret intro="Open this on the screen. Whoever has it can see every service and version. Add ?cycle=30 to show the environments in turn." text=address.clone() /> }
            });
            Ok(())
        });
    };
    view! {
        <FormView form action="Create link" on_submit=submit cancel=true>
            <Field form name="name" label="Name" value=name placeholder="kitchen-screen" />
        </FormView>
    }
}
