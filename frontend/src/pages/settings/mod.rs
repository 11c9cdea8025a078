//! The workspace's own settings, people, API tokens and display links.

mod account;
mod displays;
mod tokens;
mod users;

use goliash_shared::api::{Role, Workspace, WorkspaceChange};
use goliash_view_model::text::count;
use leptos::prelude::*;

use crate::components::{Field, Form, FormView, Icon, Loaded, Overlay, Page, Section, filled, icon};
use crate::server::{Call, Remote, may};

#[component]
pub fn SettingsPage() -> impl IntoView {
    let (workspace, admin) = (Remote::<Workspace>::at("workspace"), may(Role::Admin));
    let saved_label = Memo::new(move |_| {
        workspace.value.read().as_ref().map(|saved| saved.app_label.clone().unwrap_or_default())
    });
    let facts = move |workspace: Workspace| {
        let or = |text: String, unset: &str| if text.is_empty() { unset.to_owned() } else { text };
        view! {
            <dl class="facts panel">
                <dt>"Version"</dt><dd>{workspace.version}</dd>
                <dt>"History is kept for"</dt><dd>{count(workspace.retention_days as usize, "day")}</dd>
                <dt>"Allowed registries"</dt><dd>{or(workspace.allowed_registries.join(", "), "Any")}</dd>
                <dt>"Public URL"</dt><dd>{or(workspace.public_url.unwrap_or_default(), "Not set")}</dd>
                {(!admin).then(|| view! { <dt>"Application label key"</dt><dd>{or(workspace.app_label.unwrap_or_default(), "Not set")}</dd> })}
            </dl>
        }
        .into_any()
    };
    let actions = move || {
        view! {
            {admin.then(|| view! { <a class="button" href="/audit">{icon(Icon::Shield)} "Audit trail"</a> })}
            <a class="button" href="/reference">{icon(Icon::File)} "API reference"</a>
            <a class="button" href="/agents">{icon(Icon::Server)} "Agents and targets"</a>
        }
    };
    view! {
        <Page title="Settings" narrow=true actions>
            {admin.then(|| view! {
                <users::Users />
                <Section title="Applications" lead="The matrix groups services by the application that their labels name.">
                    {move || saved_label.get().map(|saved| view! { <AppLabelForm saved /> })}
                </Section>
                <tokens::Tokens />
                <displays::DisplayLinks />
            })}
            <account::Account />
            <Section title="Server" lead="Set through the server's environment.">
                <Loaded remote=workspace children=facts />
            </Section>
        </Page>
    }
}

#[component]
fn AppLabelForm(saved: String) -> impl IntoView {
    let (form, overlay, key) = (Form::new(), Overlay::of_page(), RwSignal::new(saved));
    let submit = move || {
        let change = WorkspaceChange { app_label: Some(filled(key).unwrap_or_default()) };
        form.submit(async move {
            Call::patch("workspace").json(&change).send().await?;
            overlay.done("Saved. The key applies from each target's next snapshot.");
            Ok(())
        });
    };
    view! {
        <div class="panel padded">
            <FormView form action="Save" on_submit=submit>
                <Field
                    form
                    name="app_label"
                    label="Application label key"
                    value=key
                    mono=true
                    placeholder="example.com/app"
                    hint="Tried first, before goliash.app, app.kubernetes.io/part-of, the Helm release, the Compose project and the Swarm stack."
                />
            </FormView>
        </div>
    }
}
