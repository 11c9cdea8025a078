use goliash_shared::api::{ApiToken, IssuedToken, Me, NewApiToken, Role, State};
use goliash_shared::time::Span;
use leptos::prelude::*;

use crate::browser::{address, clock};
use crate::components::{
    Choice, Confirmation, Empty, Field, Form, FormView, Icon, Loaded, Overlay, Secret, Section, ago, clipped,
    filled, icon, icon_button, named, or_dash, row, status, table,
};
use crate::server::{Call, Live, Remote, refusal};

#[component]
pub fn Tokens() -> impl IntoView {
    let (overlay, now) = (Overlay::of_page(), Live::of_page().now);
    let cells = move |token: ApiToken| {
        let revoke = Confirmation {
            title: format!("Revoke {}?", token.name),
            consequence: "Whatever uses this token loses its access at once. This cannot be undone."
                .to_owned(),
            action: "Revoke token",
            call: Call::delete(address::child("tokens", &token.name)),
            done: format!("Revoked {}.", token.name),
            then: None,
        };
        let expires = move || match token.expires_at {
            Some(moment) if moment <= now.get() => status(State::Attention, "Expired"),
            Some(moment) => clock::day(moment).into_any(),
            None => "Never".into_any(),
        };
        row![
            clipped(token.name.clone()),
            token.role.as_str(),
            or_dash(token.person.clone().map(IntoAny::into_any)),
            ago(token.created_at),
            expires,
            icon_button(Icon::Trash, format!("Revoke {}", token.name), move || overlay
                .confirm(revoke.clone())),
        ]
    };
    let list = move |tokens: Vec<ApiToken>| {
        if tokens.is_empty() {
            return view! { <Empty symbol=Icon::Key title="No API tokens" text="Create one for each script or scraper, so that each can be revoked alone." /> }.into_any();
        }
        let columns = [
            ("Name", "grow name"),
            ("Role", "fit"),
            ("Person", "fit muted"),
            ("Created", "fit muted"),
            ("Expires", "fit muted"),
            ("", "buttons"),
        ];
        table("API tokens", &columns, tokens.into_iter().map(cells))
    };
    let actions = move || view! { <button class="button" on:click=move |_| overlay.open("New API token", TokenForm)>{icon(Icon::Plus)} "New token"</button> };
    view! {
        <Section title="API tokens" lead="For scripts, the command line and /metrics. A token ends with the person who made it, and never outranks them." actions>
            <Loaded remote={Remote::<Vec<ApiToken>>::at("tokens")} children=list />
        </Section>
    }
}

#[component]
fn TokenForm() -> impl IntoView {
    let (form, overlay, own_role) = (Form::new(), Overlay::of_page(), expect_context::<Me>().role);
    let [name, role, expires] = ["", Role::Viewer.as_str(), "90d"].map(|text| RwSignal::new(text.to_owned()));
    let roles =
        named(Role::ALL.iter().filter(|role| **role <= own_role.min(Role::Admin)).map(Role::to_string));
    let submit = move || {
        let (name, role, expires) =
            (filled(name).unwrap_or_default(), role.read().parse().ok(), filled(expires));
        form.submit(async move {
            let expires = expires.map(|text| text.parse::<Span>()).transpose().map_err(|error| refusal("expires", error))?;
            let issued: IssuedToken = Call::post("tokens").json(&NewApiToken { name, role, expires }).read().await?;
            overlay.open(format!("Token {}", issued.name), move || {
                view! { <Secret intro="Send it as a bearer token, or give it to the command line as GOLIASH_TOKEN." text=issued.token.clone() /> }
            });
            Ok(())
        });
    };
    view! {
        <FormView form action="Create token" on_submit=submit cancel=true>
            <Field form name="name" label="Name" value=name placeholder="prometheus" />
            <Choice form name="role" label="Role" value=role options=roles hint="A viewer reads. A member also maps and edits services. An admin manages everything." />
            <Field form name="expires" label="Expires after" value=expires hint="Such as 12h or 90d. Leave it empty for never." />
        </FormView>
    }
}
