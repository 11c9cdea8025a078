//! Environments from namespaces: the server's proposal, and the form that previews and saves a map.

use gloo_timers::future::sleep;
use goliash_shared::api::{NamespaceChange, NamespacePlan, PlannedNamespace, Problem, Role, Target};
use goliash_shared::settings::{PREVIEW, Platform};
use goliash_view_model::platform_fields::{
    NAMESPACE_MAP_EXAMPLE, NAMESPACE_MAP_HINT, pairs_text, parse_pairs,
};
use goliash_view_model::text::{count, digits, sentence};
use leptos::prelude::*;

use crate::browser::address::{TYPING_DEBOUNCE, child};
use crate::browser::spawn_owned;
use crate::components::{Edit, Field, Form, FormView, Icon, Overlay, clipped, filled, icon, row, table};
use crate::server::{Call, Remote, may, refusal};

const NAMESPACES_SHOWN: usize = 200;

pub fn has_namespaces(target: &Target) -> bool {
    matches!(target.platform, Platform::Kubernetes | Platform::Nomad)
}

/// The target's own environment, then those that its namespaces go to.
pub fn environments_of(target: &Target) -> String {
    let mut names = vec![target.environment.as_str()];
    for name in target.settings.namespace_environments().into_iter().flat_map(|map| map.values()) {
        if name != PREVIEW && !names.contains(&name.as_str()) {
            names.push(name);
        }
    }
    names.join(", ")
}

/// A notice that shows while the proposed map would move a namespace.
#[component]
pub fn NamespaceProposal(id: String, name: String) -> impl IntoView {
    let (overlay, own) = (Overlay::of_page(), route(&id));
    let plan = Remote::<NamespacePlan>::following(move || own.clone()).value;
    let proposal = Memo::new(move |_| plan.read().as_ref().filter(|plan| plan.moves_any()).map(summary));
    move || {
        let (id, name) = (id.clone(), name.clone());
        proposal.get().map(|summary| view! {
            <div class="notice" data-state="unknown">
                {icon(Icon::Table)}
                <p><strong>"Its namespaces suggest other environments. "</strong> {summary}</p>
                <button class="button primary" on:click=move |_| open_namespaces(overlay, id.clone(), &name)>"Review"</button>
            </div>
        })
    }
}

pub fn open_namespaces(overlay: Overlay, id: String, name: &str) {
    let plan = Call::get(route(&id)).read::<NamespacePlan>();
    overlay.open_with(format!("Namespaces of {name}"), plan, move |plan| match may(Role::Admin) {
        true => view! { <NamespaceForm route=route(&id) proposed=plan /> }.into_any(),
        false => view! { <div class="form">{plan_view(&plan)} <p class="note">"An admin can change and apply this."</p></div> }.into_any(),
    });
}

fn route(id: &str) -> String {
    child("targets", id) + "/namespaces"
}

#[component]
fn NamespaceForm(route: String, proposed: NamespacePlan) -> impl IntoView {
    let (form, overlay, route) = (Form::new(), Overlay::of_page(), StoredValue::new(route));
    // The fields show a proposal, which can hide that an entry was taken out of the saved map.
    let own = route.get_value();
    let edit =
        Edit::new(form, Some(proposed.clone()), |plan| &plan.etag, move |_| Call::get(own.clone()).read())
            .with_unseen_settings();
    let map = edit.field("Environments of namespaces", |plan| pairs_text(&plan.namespace_environments));
    let environment = edit.field("All other namespaces", |plan| plan.environment.clone());
    let draft = Memo::new(move |_| -> Result<NamespaceChange, Problem> {
        environment.track();
        let namespace_environments =
            parse_pairs(&map.read()).map_err(|reason| refusal("namespace_environments", reason))?;
        Ok(NamespaceChange { namespace_environments, environment: filled(environment), etag: None })
    });
    // The plan on show, and the change that it previews.
    let (plan, previewed) = (RwSignal::new(proposed), RwSignal::new(draft.get_untracked().ok()));
    let is_previewed = move || draft.get().is_ok_and(|draft| Some(draft) == previewed.get());
    let preview = move |change: Result<NamespaceChange, Problem>| async move {
        let change = change?;
        let answer = Call::post(route.get_value() + "/preview").json(&change).read().await?;
        plan.try_set(answer);
        previewed.try_set(Some(change));
        Ok::<(), Problem>(())
    };
    Effect::new(move || {
        let change = draft.get();
        if untrack(is_previewed) {
            return form.problem.set(None);
        }
        spawn_owned(async move {
            sleep(TYPING_DEBOUNCE).await;
            form.problem.set(preview(change).await.err());
        });
    });
    let submit = move || {
        let (change, seen, call) = (draft.get(), is_previewed(), Call::put(route.get_value()));
        form.submit(async move {
            // A typo would create an environment, so nothing is saved that the table has not shown.
            if !seen {
                preview(change).await?;
                return Err(refusal("preview", "The table has just changed. Check it, then apply."));
            }
            let change = change?;
            edit.send(&|etag| call.clone().json(&NamespaceChange { etag, ..change.clone() })).await?;
            overlay.done("Applied the namespaces' environments.");
            Ok(())
        });
    };
    view! {
        <FormView form action="Apply" on_submit=submit cancel=true>
            <div class="pair namespace-fields">
                <Field form name="namespace_environments" label="Environments of namespaces" value=map multiline=true mono=true placeholder=NAMESPACE_MAP_EXAMPLE hint=NAMESPACE_MAP_HINT />
                <Field form name="environment" label="All other namespaces" value=environment hint="The target's own environment." />
            </div>
            <div class="loaded" aria-busy=move || (!is_previewed()).to_string()>{move || plan_view(&plan.read())}</div>
        </FormView>
    }
}

fn summary(plan: &NamespacePlan) -> String {
    let moving = plan.namespaces.iter().filter(|one| one.now != one.planned).count();
    let moves = if moving == 0 { "No namespace".to_owned() } else { count(moving, "namespace") };
    match &plan.new_environments[..] {
        [] => format!("{moves} would move."),
        new => format!("{moves} would move, and {} would be created.", new.join(", ")),
    }
}

fn plan_view(plan: &NamespacePlan) -> AnyView {
    let shown = |name: &str| if name == PREVIEW { "preview".to_owned() } else { name.to_owned() };
    let cells = |one: &PlannedNamespace| {
        let before = (one.now != one.planned).then(|| {
            view! { <span class="clip muted">{shown(&one.now)}</span> {icon(Icon::ArrowRight)} <span class="unseen">" to "</span> }
        });
        let planned = view! { <span class="clip" class:name=before.is_some()>{shown(&one.planned)}</span> };
        row![clipped(one.name.clone()), one.workloads, view! { {before} {planned} }, sentence(&one.reason)]
    };
    let mut namespaces: Vec<&PlannedNamespace> = plan.namespaces.iter().collect();
    namespaces.sort_by_key(|one| one.now == one.planned);
    let unlisted = namespaces.len().saturating_sub(NAMESPACES_SHOWN);
    let columns = [
        ("Namespace", "grow name"),
        ("Workloads", "fit number"),
        ("Environment", "grow"),
        ("Why", "grow more muted wraps"),
    ];
    let list = match namespaces.is_empty() {
        true => view! { <p class="muted">"The target has reported no namespace yet."</p> }.into_any(),
        false => view! {
            <div class="scrolls" role="region" aria-label="Preview" tabindex="0">
                {table("Namespaces", &columns, namespaces.into_iter().take(NAMESPACES_SHOWN).map(cells))}
            </div>
        }
        .into_any(),
    };
    view! {
        <p class="wide" aria-live="polite">
            <strong>{summary(plan)}</strong> " " <span class="muted">{format!("Columns: {}.", plan.environments.join(" → "))}</span>
        </p>
        {list}
        <p class="note">{(unlisted > 0).then(|| format!("And {} more.", digits(unlisted)))}</p>
    }
    .into_any()
}
