//! The two pages that need no sign-in.

use goliash_shared::api::{AuthStatus, Login, MIN_PASSWORD_LENGTH, Setup};
use leptos::prelude::*;

use crate::browser::address::{initial_param, load};
use crate::browser::{focus, spawn_owned};
use crate::components::{Field, Form, FormView, Icon, Logo, filled, icon, set_title};
use crate::server::{Call, refusal};

#[component]
pub fn LoginPage() -> impl IntoView {
    let needs_setup = needs_setup();
    move || match needs_setup.get() {
        Some(true) => SetupNeeded().into_any(),
        Some(false) => LoginForm().into_any(),
        None => ().into_any(),
    }
}

#[component]
pub fn SetupPage() -> impl IntoView {
    let needs_setup = needs_setup();
    move || match needs_setup.get() {
        Some(true) if initial_param("token").is_empty() => SetupNeeded().into_any(),
        Some(true) => SetupForm().into_any(),
        Some(false) => view! {
            <Gate title="Goliash is set up">
                <p>"The owner's account exists, so the setup link has done its work."</p>
                <a class="button primary" href="/login">"Sign in"</a>
            </Gate>
        }
        .into_any(),
        None => ().into_any(),
    }
}

#[component]
pub fn Gate(title: &'static str, children: Children) -> impl IntoView {
    set_title(title);
    request_animation_frame(|| {
        if focus::all("input:focus").is_empty() {
            focus::all("input").iter().take(1).for_each(focus::enter);
        }
    });
    view! {
        <main class="gate">
            <Logo />
            <h1>{title}</h1>
            <div class="panel">{children()}</div>
        </main>
    }
}

fn needs_setup() -> RwSignal<Option<bool>> {
    let needs_setup = RwSignal::new(None);
    spawn_owned(async move {
        // Without an answer the page's own form shows, and sending it tells what is wrong.
        let on_setup_link = !initial_param("token").is_empty();
        let status = Call::get("/auth/status").read::<AuthStatus>().await;
        needs_setup.set(Some(status.map_or(on_setup_link, |status| status.needs_setup)));
    });
    needs_setup
}

#[component]
fn SetupNeeded() -> impl IntoView {
    view! {
        <Gate title="Finish setting up Goliash">
            <p>"No account exists yet. The server wrote a setup link to its log when it started. Open that link to become the owner:"</p>
            <pre class="secret">{format!("{}/setup?token=…", window().origin())}</pre>
        </Gate>
    }
}

#[component]
fn LoginForm() -> impl IntoView {
    let (form, email, password) = (Form::new(), RwSignal::default(), RwSignal::default());
    let submit = move || {
        let login = Login { email: filled(email).unwrap_or_default(), password: password.get() };
        form.submit(async move {
            Call::post("/auth/login").json(&login).send().await?;
            load(&next_page().unwrap_or_else(|| "/".to_owned()));
            Ok(())
        });
    };
    let expired = (initial_param("error") == "link").then(|| {
        view! {
            <div class="notice" data-state="behind" role="alert">
                {icon(Icon::Clock)}
                <p>"That sign-in link has expired or was already used. Ask for a new one, or use your password."</p>
            </div>
        }
    });
    view! {
        <Gate title="Sign in to Goliash">
            {expired}
            <FormView form action="Sign in" on_submit=submit>
                <Field form name="email" label="Email" value=email kind="email" autocomplete="username" />
                <Field form name="password" label="Password" value=password kind="password" autocomplete="current-password" />
            </FormView>
        </Gate>
    }
}

/// The page that was asked for, unless it is on another site.
fn next_page() -> Option<String> {
    let origin = window().origin();
    let next = web_sys::Url::new_with_base(&initial_param("next"), &origin).ok()?;
    Some(next.href()).filter(|address| address.starts_with(&format!("{origin}/")))
}

#[component]
fn SetupForm() -> impl IntoView {
    let form = Form::new();
    let [email, password, again] = [(); 3].map(|()| RwSignal::new(String::new()));
    let submit = move || {
        let setup = Setup {
            token: initial_param("token"),
            email: filled(email).unwrap_or_default(),
            password: password.get(),
        };
        let confirmed = again.get() == setup.password;
        form.submit(async move {
            if !confirmed {
                return Err(refusal("again", "The two passwords differ."));
            }
            Call::post("/auth/setup").json(&setup).send().await?;
            load("/");
            Ok(())
        });
    };
    view! {
        <Gate title="Welcome to Goliash">
            <p>"Create the owner's account. This link works once."</p>
            <FormView form action="Create account" on_submit=submit>
                <Field form name="email" label="Email" value=email kind="email" autocomplete="username" />
                <Field
                    form
                    name="password"
                    label="Password"
                    value=password
                    kind="password"
                    autocomplete="new-password"
                    hint=format!("At least {MIN_PASSWORD_LENGTH} characters.")
                />
                <Field form name="again" label="Password again" value=again kind="password" autocomplete="new-password" />
            </FormView>
        </Gate>
    }
}
