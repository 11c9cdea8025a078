use goliash_shared::api::{Environment, EnvironmentChange, EnvironmentOrder, NewEnvironment};
use goliash_shared::names::same_name;
use goliash_view_model::text::count;
use leptos::prelude::*;

use crate::browser::address::child;
use crate::browser::focus;
use crate::components::{
    Confirmation, Edit, Empty, Field, Form, FormView, Icon, Loaded, Overlay, ProblemNotice, Section, clipped,
    filled, icon, icon_button, one_of, row, table,
};
use crate::server::{Call, Live, Remote, refusal};

#[component]
pub fn Environments(admin: bool) -> impl IntoView {
    let (overlay, ordering, live) = (Overlay::of_page(), Form::new(), Live::of_page());
    let environments = Remote::<Vec<Environment>>::at("environments");
    let names = environments.names(|environment| &environment.name);
    let swap = move |from: usize, to: usize, direction: &'static str| {
        let mut names = names.get_untracked();
        names.swap(from, to);
        let own_labels =
            [direction, "earlier", "later"].map(|direction| format!("Move {} {direction}", names[to]));
        let etag = environments.value.read_untracked().iter().flatten().next().map(|one| one.etag.clone());
        ordering.submit(async move {
            let ordered = match Call::put("environment-order").json(&EnvironmentOrder { names, etag }).read().await {
                Err(problem) if problem.is_edit_conflict() => {
                    live.refresh();
                    let reason = "Someone else has just changed the environments, so nothing moved. Check their order, then try again.";
                    return Err(refusal("etag", reason));
                }
                ordered => ordered?,
            };
            environments.value.try_set(Some(ordered));
            // Rows are redrawn in place, so focus has to follow the environment.
            request_animation_frame(move || {
                let buttons = focus::all("table button");
                let labelled = |label: &String| {
                    buttons.iter().find(|button| button.get_attribute("aria-label").as_ref() == Some(label))
                };
                own_labels.iter().find_map(labelled).into_iter().for_each(focus::set);
            });
            Ok(())
        });
    };
    let list = move |all: Vec<Environment>| {
        if all.is_empty() {
            return view! { <Empty symbol=Icon::Grid title="No environments" text="Each one, such as dev, staging or prod, is a column of the matrix." /> }.into_any();
        }
        let last = all.len() - 1;
        let cells = |(index, environment): (usize, Environment)| {
            let Environment { name, targets, .. } = environment.clone();
            let slot = |button: Option<AnyView>| {
                button.unwrap_or_else(|| view! { <span class="square"></span> }.into_any())
            };
            let shift = |symbol: Icon, direction: &'static str, to: Option<usize>| {
                slot(to.map(|to| {
                    icon_button(symbol, format!("Move {name} {direction}"), move || {
                        swap(index, to, direction)
                    })
                }))
            };
            let confirmation = deletion(&name);
            let rename = move || {
                let renamed = environment.clone();
                overlay.open(
                    format!("Rename {}", renamed.name),
                    move || view! { <EnvironmentForm renamed=Some(renamed.clone()) /> },
                );
            };
            let buttons = admin.then(|| {
                view! {
                    {shift(Icon::ArrowUp, "earlier", index.checked_sub(1))}
                    {shift(Icon::ArrowDown, "later", (index < last).then_some(index + 1))}
                    {icon_button(Icon::Pencil, format!("Rename {name}"), rename)}
                    {slot((targets == 0).then(|| icon_button(Icon::Trash, format!("Delete {name}"), move || overlay.confirm(confirmation.clone()))))}
                }
            });
            row![index + 1, clipped(name), count(targets, "target"), buttons]
        };
        let columns = [
            ("Order", "fit muted"),
            ("Environment", "grow name"),
            ("Holds", "grow more muted"),
            ("", "buttons"),
        ];
        table("Environments", &columns, all.into_iter().enumerate().map(cells))
    };
    let add = move |_| overlay.open("Add an environment", || view! { <EnvironmentForm renamed=None /> });
    let actions = move || {
        admin.then(
            || view! { <button class="button" on:click=add>{icon(Icon::Plus)} "Add an environment"</button> },
        )
    };
    view! {
        <Section title="Environments" lead="In promotion order: each is compared with the one before. Only one with no targets can be deleted." actions>
            <ProblemNotice problem=ordering.problem />
            <Loaded remote=environments children=list />
        </Section>
    }
}

#[component]
fn EnvironmentForm(renamed: Option<Environment>) -> impl IntoView {
    let (form, overlay) = (Form::new(), Overlay::of_page());
    let reload = |saved: &Environment| {
        let name = saved.name.clone();
        one_of("environments", move |other: &Environment| same_name(&other.name, &name))
    };
    let edit = Edit::new(form, renamed.clone(), |saved| &saved.etag, reload);
    let name = edit.field("Name", |saved| saved.name.clone());
    let (action, hint) = match renamed {
        Some(_) => {
            ("Rename", "Its targets follow, and so do the workloads that name it by label or by namespace.")
        }
        None => ("Add environment", "It goes last. You can move it afterwards."),
    };
    let submit = move || {
        let (name, renamed) = (filled(name).unwrap_or_default(), renamed.clone());
        let done = format!("Saved {name}.");
        let call = move |etag| match &renamed {
            Some(old) => Call::patch(child("environments", &old.name)).json(&EnvironmentChange {
                name: Some(name.clone()),
                position: None,
                etag,
            }),
            None => Call::post("environments").json(&NewEnvironment { name: name.clone(), position: None }),
        };
        form.submit(async move { edit.send(&call).await.map(|_| overlay.done(done)) });
    };
    view! {
        <FormView form action on_submit=submit cancel=true>
            <Field form name="name" label="Name" value=name placeholder="staging" hint />
        </FormView>
    }
}

fn deletion(name: &str) -> Confirmation {
    Confirmation {
        title: format!("Delete {name}?"),
        consequence: "This removes its column from the matrix. A workload whose goliash.env label names it goes back to its target's environment. The past stays as it was.".to_owned(),
        action: "Delete environment",
        call: Call::delete(child("environments", name)),
        done: format!("Deleted {name}."),
        then: None,
    }
}
