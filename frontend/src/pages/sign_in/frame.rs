//! What the sign-in pages share.

use goliash_shared::api::AuthStatus;
use leptos::prelude::*;

use crate::browser::address::with_query;
use crate::browser::{focus, spawn_owned};
use crate::components::{Icon, Logo, icon, set_title};
use crate::server::Call;

#[component]
pub fn AuthFrame(title: &'static str, children: Children) -> impl IntoView {
    set_title(title);
    request_animation_frame(|| {
        if focus::all("input:focus").is_empty() {
            focus::all("input:not([readonly])").iter().take(1).for_each(focus::set);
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

/// If the status cannot be read, the page's form shows anyway, and submitting it reports the error.
pub fn with_status(needs_setup: bool, page: fn(AuthStatus) -> AnyView) -> impl IntoView {
    let status = RwSignal::new(None);
    spawn_owned(async move {
        let assumed = AuthStatus { needs_setup, password_login: true, oidc: false };
        status.set(Some(Call::get("/auth/status").read().await.unwrap_or(assumed)));
    });
    move || status.get().map(page)
}

/// The link to the identity provider, which returns to the path `next`.
pub fn single_sign_on(next: &str, is_only_way: bool) -> impl IntoView + use<> {
    view! {
        <a class="button" class:primary=is_only_way rel="external" href=with_query("/auth/oidc/start", &[("next", next)])>
            {icon(Icon::Shield)} "Continue with single sign-on"
        </a>
        {(!is_only_way).then(|| view! { <p class="either">"or"</p> })}
    }
}
