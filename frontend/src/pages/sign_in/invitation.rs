//! What an invitation or a sign-in link opens.

use goliash_shared::api::{Acceptance, AuthStatus, Invitation, Problem};
use goliash_view_model::text::sentence;
use leptos::prelude::*;

use super::frame::{AuthFrame, single_sign_on, with_status};
use super::password::NewPassword;
use crate::browser::address::{initial_param, load, with_query};
use crate::browser::spawn_owned;
use crate::components::{Form, FormView, ProblemNotice};
use crate::server::Call;

#[component]
pub fn InvitationPage() -> impl IntoView {
    with_status(false, |status| {
        let answer = RwSignal::new(None::<Result<Invitation, Problem>>);
        spawn_owned(async move {
            let route = with_query("/auth/invitation", &[("token", &initial_param("token"))]);
            answer.set(Some(Call::get(route).read().await));
        });
        let page = move || {
            answer.get().map(|answer| match answer {
                Ok(invitation) => welcome(invitation, status.clone()),
                Err(problem) if problem.status == 404 => view! {
                    <AuthFrame title="This link no longer works">
                        <p>{sentence(&problem.detail)} "."</p>
                        <a class="button primary" href="/login">"Sign in"</a>
                    </AuthFrame>
                }
                .into_any(),
                Err(problem) => {
                    view! { <AuthFrame title="The link cannot be checked"><ProblemNotice problem=Some(problem) /></AuthFrame> }.into_any()
                }
            })
        };
        page.into_any()
    })
}

fn welcome(Invitation { email, role, is_first, needs_password }: Invitation, status: AuthStatus) -> AnyView {
    let (form, password) = (Form::new(), NewPassword::default());
    let submit = move || {
        let password = password.confirmed();
        form.submit(async move {
            let acceptance = Acceptance { token: initial_param("token"), password: password? };
            Call::post("/auth/invitation").json(&acceptance).send().await?;
            load("/");
            Ok(())
        });
    };
    let (title, action, labels, lead) = match is_first {
        true => {
            let lead = format!("You are invited with the {role} role.");
            ("Join Goliash", "Accept invitation", ["Password", "Password again"], lead)
        }
        false => (
            "Welcome back",
            "Sign in",
            ["New password", "New password again"],
            "This link signs you in once.".to_owned(),
        ),
    };
    let optional =
        (status.password_login && !needs_password).then_some(" Choosing a new password is up to you.");
    view! {
        <AuthFrame title>
            <p>{lead} {optional}</p>
            {(status.oidc && is_first).then(|| single_sign_on("", false))}
            <FormView form action on_submit=submit>
                // A field, so that a password manager learns whose password this is.
                <div class="field">
                    <label for="account">"Email"</label>
                    <input id="account" type="email" autocomplete="username" readonly value=email />
                </div>
                {status.password_login.then(|| password.fields(form, labels))}
            </FormView>
        </AuthFrame>
    }
    .into_any()
}
