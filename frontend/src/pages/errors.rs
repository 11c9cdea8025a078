use goliash_shared::api::Problem;
use leptos::prelude::*;

use super::sign_in::AuthFrame;
use crate::components::{Empty, Icon, Page, ProblemNotice};

#[component]
pub fn NotFoundPage() -> impl IntoView {
    view! {
        <Page title="Page not found" narrow=true>
            <Empty symbol=Icon::Search title="Nothing is at this address" text="The link may be old or mistyped.">
                <a class="button primary" href="/">"Go to the matrix"</a>
            </Empty>
        </Page>
    }
}

/// Shows while the server cannot say who is signed in.
#[component]
pub fn Unreachable(problem: Problem) -> impl IntoView {
    view! {
        <AuthFrame title="Waiting for the server">
            <ProblemNotice problem=Some(problem) />
            <p class="note">"This page keeps trying."</p>
        </AuthFrame>
    }
}

#[component]
pub fn RevokedDisplay() -> impl IntoView {
    view! {
        <AuthFrame title="This display link does not work">
            <p>"It was revoked, or it is mistyped. An admin can make a new one under Settings, Display links."</p>
        </AuthFrame>
    }
}
