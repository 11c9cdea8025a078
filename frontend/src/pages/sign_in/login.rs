use goliash_shared::api::{AuthStatus, Login, SignInFault};
use leptos::prelude::*;

use super::frame::{AuthFrame, single_sign_on, with_status};
use super::setup::SetupNeeded;
use crate::browser::address::{initial_param, load};
use crate::components::{Field, Form, FormView, Icon, filled, icon};
use crate::server::Call;

#[component]
pub fn LoginPage() -> impl IntoView {
    with_status(false, |status| {
        // People can be invited, or come by single sign-on, before there is an owner.
        let insists = ["account", "error"].iter().any(|name| !initial_param(name).is_empty());
        if status.needs_setup && !status.oidc && !insists {
            SetupNeeded().into_any()
        } else {
            ways_in(status)
        }
    })
}

fn ways_in(AuthStatus { needs_setup, password_login, oidc }: AuthStatus) -> AnyView {
    let fault = initial_param("error").parse().ok().map(|fault| {
        view! { <div class="notice" data-state="attention" role="alert">{icon(Icon::Warning)} <p>{explain(fault)}</p></div> }
    });
    let note = match (needs_setup, password_login) {
        (true, _) => "Goliash has no owner yet. The setup link in the server's log makes one.",
        (_, true) => "Forgot your password? An admin can give you a sign-in link.",
        _ => "An admin can give you a sign-in link.",
    };
    view! {
        <AuthFrame title="Sign in to Goliash">
            {fault}
            {oidc.then(|| single_sign_on(&next_page(), !password_login))}
            {password_login.then(PasswordForm)}
            <p class="note">{note}</p>
        </AuthFrame>
    }
    .into_any()
}

#[component]
fn PasswordForm() -> impl IntoView {
    let (form, email, password) = (Form::new(), RwSignal::default(), RwSignal::default());
    let submit = move || {
        let login = Login { email: filled(email).unwrap_or_default(), password: password.get() };
        form.submit(async move {
            Call::post("/auth/login").json(&login).send().await?;
            load(&(window().origin() + &next_page()));
            Ok(())
        });
    };
    view! {
        <FormView form action="Sign in" on_submit=submit>
            <Field form name="email" label="Email" value=email kind="email" autocomplete="username" />
            <Field form name="password" label="Password" value=password kind="password" autocomplete="current-password" />
        </FormView>
    }
}

/// The path that was asked for, unless it is on another site.
fn next_page() -> String {
    let origin = window().origin();
    let address = web_sys::Url::new_with_base(&initial_param("next"), &origin)
        .map(|url| url.href())
        .unwrap_or_default();
    address.strip_prefix(&origin).filter(|path| path.starts_with('/')).unwrap_or("/").to_owned()
}

fn explain(fault: SignInFault) -> &'static str {
    match fault {
        SignInFault::Link => {
            "That link ended with the server that printed it. Use the one that it prints now."
        }
        SignInFault::Provider => {
            "Single sign-on failed. Try again; if it keeps failing, the server's log says why."
        }
        SignInFault::Denied => "The identity provider did not let you in.",
        SignInFault::Expired => {
            "That sign-in took too long, or began in another browser or at another address. Try again."
        }
        SignInFault::Email => {
            "The identity provider gave no verified email address for you. The server's log tells an admin which setting to change."
        }
        SignInFault::Domain => {
            "Your account is not in a domain that may sign in here, or in a group that may. Ask an admin to invite you."
        }
        SignInFault::Removed => "You were removed from Goliash. Ask an admin to invite you again.",
        SignInFault::Groups => {
            "The identity provider left out your groups, so your role is unknown. The server's log tells an admin what to change."
        }
        SignInFault::Taken => {
            "Your address belongs to another account of the identity provider. Ask an admin to remove you here and invite you again."
        }
    }
}
