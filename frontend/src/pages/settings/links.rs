//! What can be seen with no sign-in.

use goliash_shared::api::{IssuedToken, NewDisplayLink, Workspace};
use leptos::prelude::*;
use serde_json::{Value, json};

use crate::components::{Choice, Field, Form, FormView, Icon, Overlay, Secret, filled, named};
use crate::pages::issued::Kind;
use crate::server::{Call, Live};

pub static DISPLAY_LINKS: Kind = Kind {
    title: "Display links",
    route: "display-links",
    lead: "A display link opens the tiles in TV mode, read-only and with no sign-in.",
    symbol: Icon::Screen,
    none: ("No display links", "Create one for each wall screen, so that each can be revoked alone."),
    revoking: ("Revoke link", "Every screen that shows this link goes blank. This cannot be undone."),
    new: "New display link",
    form: display_form,
};

pub static BADGES: Kind = Kind {
    title: "Badges",
    route: "badges",
    lead: "A badge shows one service's version and state in one environment, with no sign-in.",
    symbol: Icon::Tag,
    none: ("No badges", "Create one for a README or a wiki."),
    revoking: ("Revoke badge", "Every page that shows this badge loses it. This cannot be undone."),
    new: "New badge",
    form: badge_form,
};

fn display_form() -> AnyView {
    let (form, overlay, name) = (Form::new(), Overlay::of_page(), RwSignal::default());
    let submit = move || {
        let link = NewDisplayLink { name: filled(name).unwrap_or_default() };
        form.submit(async move {
            // First, since a failure after the token is issued would lose it.
            let workspace: Workspace = Call::get("workspace").read().await?;
            let issued: IssuedToken = Call::post("display-links").json(&link).read().await?;
            let origin = workspace.public_url.unwrap_or_else(|| window().origin());
            let address = format!("{}/display/{}", origin.trim_end_matches('/'), issued.token);
            let intro = "Open this on the screen. Whoever has it can see every service and version. Add ?cycle=30 to show the environments in turn.";
            show(overlay, format!("Display link {}", issued.name), intro, address);
            Ok(())
        });
    };
    view! {
        <FormView form action="Create link" on_submit=submit cancel=true>
            <Field form name="name" label="Name" value=name placeholder="kitchen-screen" />
        </FormView>
    }
    .into_any()
}

fn badge_form() -> AnyView {
    let (form, overlay, service) = (Form::new(), Overlay::of_page(), RwSignal::default());
    let environments = Live::of_page().environments().get_untracked();
    let environment = RwSignal::new(environments.last().cloned().unwrap_or_default());
    let submit = move || {
        let badge = json!({"service": filled(service).unwrap_or_default(), "environment": environment.get_untracked()});
        form.submit(async move {
            let issued: Value = Call::post("badges").json(&badge).read().await?;
            let [name, link] = ["name", "link"].map(|field| issued[field].as_str().unwrap_or_default());
            let origin = if link.starts_with('/') { window().origin() } else { String::new() };
            let intro = "Paste this into a README. Whoever has it can see that one version.";
            show(overlay, format!("Badge {name}"), intro, format!("![Version]({origin}{link})"));
            Ok(())
        });
    };
    view! {
        <FormView form action="Create badge" on_submit=submit cancel=true>
            <Field form name="service" label="Service" value=service />
            <Choice form name="environment" label="Environment" value=environment options=named(environments.clone()) />
        </FormView>
    }
    .into_any()
}

fn show(overlay: Overlay, title: String, intro: &'static str, text: String) {
    overlay.open(title, move || view! { <Secret intro text=text.clone() /> });
}
