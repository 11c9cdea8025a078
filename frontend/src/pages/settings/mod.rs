//! The workspace's own settings, people, API tokens, display links and badges.

mod account;
mod links;
mod tokens;
mod users;

use goliash_shared::api::{Role, Workspace, WorkspaceChange, deadlines_text, parse_deadlines};
use goliash_view_model::text::count;
use leptos::prelude::*;

use super::issued;
use crate::components::{Edit, Field, Form, FormView, Icon, Loaded, Overlay, Page, Section, filled, icon};
use crate::server::{Call, Remote, may, refusal};

#[component]
pub fn SettingsPage() -> impl IntoView {
    let (workspace, admin) = (Remote::<Workspace>::at("workspace"), may(Role::Admin));
    // The form is made once, so that fresh data never wipes what is being typed.
    let is_loaded = Memo::new(move |_| workspace.value.read().is_some());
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
                <Section title="Workspace" lead="How the matrix finds a service's application, and what the audit report measures against.">
                    {move || is_loaded.get().then(|| view! { <WorkspaceForm saved=workspace.value /> })}
                </Section>
                <tokens::Tokens />
                {issued::section(&links::DISPLAY_LINKS)}
                {issued::section(&links::BADGES)}
            })}
            <account::Account />
            <Section title="Server" lead="Set through the server's environment.">
                <Loaded remote=workspace children=facts />
            </Section>
        </Page>
    }
}

#[component]
fn WorkspaceForm(saved: RwSignal<Option<Workspace>>) -> impl IntoView {
    let (form, overlay) = (Form::new(), Overlay::of_page());
    let edit = Edit::new(form, saved.get_untracked(), |saved| &saved.etag, |_| Call::get("workspace").read());
    let key = edit.field("Application label key", |saved| saved.app_label.clone().unwrap_or_default());
    let deadlines = edit.field("Deadlines", |saved| deadlines_text(&saved.deadlines));
    Effect::new(move || saved.get().into_iter().for_each(|fresh| edit.follow(fresh)));
    let submit = move || {
        let (app_label, deadlines) =
            (Some(filled(key).unwrap_or_default()), parse_deadlines(&deadlines.read()));
        form.submit(async move {
            let deadlines = Some(deadlines.map_err(|reason| refusal("deadlines", reason))?);
            let call = |etag| {
                Call::patch("workspace").json(&WorkspaceChange {
                    app_label: app_label.clone(),
                    deadlines: deadlines.clone(),
                    etag,
                })
            };
            saved.try_set(Some(edit.send(&call).await?.parse()?));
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
                <Field
                    form
                    name="deadlines"
                    label="Deadlines"
                    value=deadlines
                    mono=true
                    placeholder="critical=7d, high=30d, eol=90d"
                    hint="How long a fix may take, for exploited, critical, high, medium, low and eol."
                />
            </FormView>
        </div>
    }
}
