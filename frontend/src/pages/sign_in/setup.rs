use goliash_shared::api::Setup;
use leptos::prelude::*;

use super::frame::{AuthFrame, with_status};
use super::password::NewPassword;
use crate::browser::address::{initial_param, load, with_query};
use crate::browser::spawn_owned;
use crate::components::{Field, Form, FormView, filled};
use crate::server::Call;

#[component]
pub fn SetupPage() -> impl IntoView {
    with_status(true, |status| match status.needs_setup {
        true if initial_param("token").is_empty() => SetupNeeded().into_any(),
        true => checked_form(status.password_login),
        false => view! {
            <AuthFrame title="Goliash is set up">
                <p>"The owner's account exists, so the setup link has done its work."</p>
                <a class="button primary" href="/login">"Sign in"</a>
            </AuthFrame>
        }
        .into_any(),
    })
}

fn checked_form(with_password: bool) -> AnyView {
    let is_refused = RwSignal::new(None);
    spawn_owned(async move {
        let checked =
            Call::get(with_query("/auth/setup", &[("token", &initial_param("token"))])).send().await;
        is_refused.set(Some(checked.is_err_and(|problem| problem.status == 403)));
    });
    let page = move || {
        match is_refused.get() {
        None => ().into_any(),
        Some(false) => view! { <SetupForm with_password /> }.into_any(),
        Some(true) => view! {
            <AuthFrame title="This setup link does not work">
                <p>"It is not one of this server's. Open the link in the server's log, and take care to copy all of it."</p>
            </AuthFrame>
        }
        .into_any(),
    }
    };
    page.into_any()
}

#[component]
pub fn SetupNeeded() -> impl IntoView {
    view! {
        <AuthFrame title="Finish setting up Goliash">
            <p>"Goliash has no owner yet. The server wrote a setup link to its log when it started. Open that link to become the owner:"</p>
            <pre class="secret">{format!("{}/setup?token=…", window().origin())}</pre>
            <a class="button" href="/login?account=1">"I have an account"</a>
        </AuthFrame>
    }
}

#[component]
fn SetupForm(with_password: bool) -> impl IntoView {
    let (form, email, password) = (Form::new(), RwSignal::default(), NewPassword::default());
    let submit = move || {
        let (email, password) = (filled(email).unwrap_or_default(), password.confirmed());
        form.submit(async move {
            let setup = Setup { token: initial_param("token"), email, password: password? };
            Call::post("/auth/setup").json(&setup).send().await?;
            load("/");
            Ok(())
        });
    };
    let hint = if with_password { "" } else { "The address that your identity provider knows you by." };
    view! {
        <AuthFrame title="Welcome to Goliash">
            <p>"Create the owner's account. This link works once."</p>
            <FormView form action="Create account" on_submit=submit>
                <Field form name="email" label="Email" value=email kind="email" autocomplete="username" hint=hint.to_owned() />
                {with_password.then(|| password.fields(form, ["Password", "Password again"]))}
            </FormView>
        </AuthFrame>
    }
}
