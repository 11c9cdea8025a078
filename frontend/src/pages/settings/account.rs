use goliash_shared::api::{Me, PasswordChange};
use leptos::prelude::*;

use super::users::powers;
use crate::components::{Field, Form, FormView, Icon, Overlay, Section, icon};
use crate::pages::sign_in::NewPassword;
use crate::server::Call;

#[component]
pub fn Account() -> impl IntoView {
    let (overlay, Me { name, role, has_password }) = (Overlay::of_page(), expect_context());
    let actions = move || {
        has_password.then(|| view! { <button class="button" on:click=move |_| overlay.open("Change your password", PasswordForm)>{icon(Icon::Key)} "Change password"</button> })
    };
    view! {
        <Section title="Your account" actions>
            <dl class="facts panel">
                <dt>"Signed in as"</dt><dd>{name}</dd>
                <dt>"Role"</dt><dd>{role.as_str()} <span class="muted">" · " {powers(role)}</span></dd>
            </dl>
        </Section>
    }
}

#[component]
fn PasswordForm() -> impl IntoView {
    let (form, overlay) = (Form::new(), Overlay::of_page());
    let (current, password) = (RwSignal::default(), NewPassword::default());
    let submit = move || {
        let (current, password) = (current.get(), password.confirmed());
        form.submit(async move {
            Call::post("/auth/password")
                .json(&PasswordChange { current, password: password? })
                .send()
                .await?;
            overlay.done("Changed your password. Your other browsers are signed out.");
            Ok(())
        });
    };
    view! {
        <FormView form action="Change password" on_submit=submit cancel=true>
            <Field form name="current" label="Current password" value=current kind="password" autocomplete="current-password" />
            {password.fields(form, ["New password", "New password again"])}
        </FormView>
    }
}
