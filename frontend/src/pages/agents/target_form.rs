//! Adding and editing a target.

use goliash_shared::api::{Agent, Environment, NewEnvironment, NewTarget, Problem, Target, TargetChange};
use goliash_shared::settings::{
    DEFAULT_POLL_INTERVAL_SECONDS, MIN_POLL_INTERVAL_SECONDS, Platform, TargetSettings,
};
use goliash_view_model::platform_fields::{Setting, Shape, settings_of};
use leptos::prelude::*;
use serde_json::{Value, json};

use crate::browser::address::child;
use crate::browser::json::read as read_json;
use crate::components::{Choice, Edit, Field, Form, FormView, Overlay, filled, named, whole_number};
use crate::server::{Call, refusal};

/// What the form starts from.
#[derive(Clone)]
struct FormData {
    edited: Option<SavedTarget>,
    environments: Vec<String>,
    agents: Vec<String>,
}

#[derive(Clone)]
struct SavedTarget {
    target: Target,
    /// With what the list of targets withholds.
    settings: Value,
}

pub fn add_target(overlay: Overlay) {
    open(overlay, "Add a target".to_owned(), None);
}

pub fn edit_target(overlay: Overlay, target: Target) {
    open(overlay, format!("Edit {}", target.name), Some(target.id));
}

fn open(overlay: Overlay, title: String, id: Option<String>) {
    overlay.open_with(title, FormData::load(id), |start| view! { <TargetForm start /> });
}

impl SavedTarget {
    async fn load(id: String) -> Result<Self, Problem> {
        // In this order, so that the etag is never newer than the settings.
        let target = Call::get(child("targets", &id)).read().await?;
        Ok(Self { target, settings: Call::get(child("targets", &id) + "/settings").read().await? })
    }
}

impl FormData {
    async fn load(id: Option<String>) -> Result<Self, Problem> {
        let edited = match id {
            Some(id) => Some(SavedTarget::load(id).await?),
            None => None,
        };
        let environments: Vec<Environment> = Call::get("environments").read().await?;
        let agents: Vec<Agent> = Call::get("agents").read().await?;
        Ok(Self {
            edited,
            environments: environments.into_iter().map(|environment| environment.name).collect(),
            agents: agents.into_iter().map(|agent| agent.name).collect(),
        })
    }
}

#[component]
fn TargetForm(start: FormData) -> impl IntoView {
    let FormData { edited, environments, agents } = start;
    let (form, overlay, id) =
        (Form::new(), Overlay::of_page(), edited.as_ref().map(|saved| saved.target.id.clone()));
    let reload = |saved: &SavedTarget| SavedTarget::load(saved.target.id.clone());
    let edit = Edit::new(form, edited, |saved| &saved.target.etag, reload).with_unseen_settings();
    let name = edit.field("Name", |saved| saved.target.name.clone());
    let chosen =
        edit.field_or("Platform", Platform::Kubernetes.as_str(), |saved| saved.target.platform.to_string());
    let first = environments.first().map_or("", String::as_str);
    let environment = edit.field_or("Environment", first, |saved| saved.target.environment.clone());
    let agent = edit.field("Collected by", |saved| saved.target.agent.clone().unwrap_or_default());
    let poll = edit.field("Poll interval", |saved| saved.target.poll_interval_seconds.to_string());
    let (new_environment, environments) = (RwSignal::new(String::new()), RwSignal::new(environments));
    let platform = Memo::new(move |_| chosen.read().parse().unwrap_or(Platform::Kubernetes));

    // Made for every platform, so that looking at another one loses nothing that was typed.
    let texts = Platform::ALL
        .iter()
        .flat_map(|&platform| settings_of(platform).into_iter().map(move |setting| (platform, setting)));
    let texts = texts.map(|(platform, setting)| {
        let text = move |saved: &SavedTarget| match saved.target.platform == platform {
            true => setting.to_text(setting.place(platform, &mut saved.settings.clone())),
            false => String::new(),
        };
        (platform, setting, edit.field(setting.label, text))
    });
    let texts = StoredValue::new(texts.collect::<Vec<(Platform, Setting, RwSignal<String>)>>());
    let shown =
        move || texts.get_value().into_iter().filter(|(of, ..)| *of == platform.get()).collect::<Vec<_>>();

    let is_new = id.is_none();
    let submit = move || {
        let (id, name, platform, agent) =
            (id.clone(), filled(name).unwrap_or_default(), platform.get(), agent.get());
        let stored = edit.saved(|saved| saved.settings.clone()).unwrap_or_else(|| json!({}));
        let settings = read_settings(platform, stored, shown());
        let poll = whole_number("poll_interval_seconds", filled(poll));
        let (existing, new) = (filled(environment), filled(new_environment).unwrap_or_default());
        form.submit(async move {
            let (settings, poll_interval_seconds) =
                (settings?, poll?.or(Some(DEFAULT_POLL_INTERVAL_SECONDS)));
            let environment = match existing {
                Some(existing) => existing,
                None => {
                    let created = create_environment(new).await?;
                    // It stays even if the target is refused, so the next try must not create it again.
                    environments.try_update(|names| names.push(created.clone()));
                    environment.try_set(created.clone());
                    created
                }
            };
            let done = format!("Saved {name}.");
            if let Some(id) = id {
                let change = TargetChange {
                    name: Some(name),
                    environment: Some(environment),
                    agent: Some(agent),
                    poll_interval_seconds,
                    settings: Some(settings),
                    etag: None,
                };
                let call = Call::patch(child("targets", &id));
                edit.send(&|etag| call.clone().json(&TargetChange { etag, ..change.clone() })).await?;
            } else {
                let agent = Some(agent).filter(|agent| !agent.is_empty());
                let new = NewTarget { name, environment, platform, agent, poll_interval_seconds, settings };
                Call::post("targets").json(&new).send().await?;
            }
            overlay.done(done);
            Ok(())
        });
    };

    let platforms: Vec<(String, String)> =
        Platform::ALL.iter().map(|platform| (platform.to_string(), platform.title().to_owned())).collect();
    let collectors = [vec![(String::new(), "This server".to_owned())], named(agents)].concat();
    let environment_options = Signal::derive(move || {
        [named(environments.get()), vec![(String::new(), "New environment…".to_owned())]].concat()
    });
    let setting_field = move |(platform, setting, value): (Platform, Setting, RwSignal<String>)| {
        if setting.shape == Shape::Flag {
            let options =
                vec![(String::new(), "Leave out".to_owned()), (true.to_string(), "Include".to_owned())];
            return view! { <Choice form name=setting.field_name(platform) label=setting.label value options hint=setting.hint /> }.into_any();
        }
        let multiline = matches!(setting.shape, Shape::Lines | Shape::Pairs);
        view! { <Field form name=setting.field_name(platform) label=setting.label value placeholder=setting.example hint=setting.hint multiline mono=true /> }.into_any()
    };
    view! {
        <FormView form action=if is_new { "Add target" } else { "Save" } on_submit=submit cancel=true>
            <div class="pair">
                <Field form name="name" label="Name" value=name placeholder="prod-eu" />
                {is_new.then(|| view! { <Choice form name="platform" label="Platform" value=chosen options=platforms /> })}
                <Show when=move || !environments.read().is_empty()>
                    <Choice form name="environment" label="Environment" value=environment options=environment_options />
                </Show>
                <Show when=move || environment.read().is_empty()>
                    <Field form name="new_environment" label="New environment" value=new_environment placeholder="prod" />
                </Show>
                <Choice form name="agent" label="Collected by" value=agent options=collectors />
                <Field
                    form
                    name="poll_interval_seconds"
                    label="Poll interval"
                    value=poll
                    placeholder=DEFAULT_POLL_INTERVAL_SECONDS.to_string()
                    hint=format!("In seconds, at least {MIN_POLL_INTERVAL_SECONDS}.")
                />
            </div>
            <fieldset>
                <legend>{move || platform.get().title()}</legend>
                <For each=shown key=|(platform, setting, _)| (*platform, setting.key) children=setting_field />
            </fieldset>
        </FormView>
    }
}

/// Only fields that were changed are read again, so a value that text cannot express survives an edit.
fn read_settings(
    platform: Platform,
    mut settings: Value,
    fields: Vec<(Platform, Setting, RwSignal<String>)>,
) -> Result<TargetSettings, Problem> {
    for (_, setting, typed) in fields {
        let (place, typed) = (setting.place(platform, &mut settings), typed.get_untracked());
        if place.is_null() || setting.to_text(place) != typed {
            *place =
                setting.to_value(&typed).map_err(|reason| refusal(&setting.field_name(platform), reason))?;
        }
    }
    read_json(&settings.to_string()).map_err(|error| refusal("settings", error))
}

async fn create_environment(name: String) -> Result<String, Problem> {
    let created =
        Call::post("environments").json(&NewEnvironment { name: name.clone(), position: None }).send().await;
    created.map(|()| name).map_err(|problem| refusal("new_environment", problem.reason()))
}
