//! Forms that keep what was typed, and show a refusal beside the field that it names.

use std::str::FromStr;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::future::LocalBoxFuture;
use goliash_shared::api::Problem;
use goliash_view_model::text::{full_sentence, sentence};
use leptos::prelude::*;

use super::filters::{Options, option_views};
use super::{Icon, Overlay, ProblemNotice, icon};
use crate::browser::focus;
use crate::server::{Live, refusal};

static NEXT_FIELD: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, Copy)]
pub struct Form {
    pub problem: RwSignal<Option<Problem>>,
    /// What someone else has changed, after a save that this stopped.
    conflict: RwSignal<Option<Vec<String>>>,
    busy: RwSignal<bool>,
    /// The names of the fields that show, as a [`Problem`] would give them.
    fields: RwSignal<Vec<String>>,
    /// Both are absent before signing in.
    live: Option<Live>,
    overlay: Option<Overlay>,
}

impl Form {
    pub fn new() -> Self {
        Self {
            problem: RwSignal::new(None),
            conflict: RwSignal::new(None),
            busy: RwSignal::new(false),
            fields: RwSignal::default(),
            live: use_context(),
            overlay: use_context(),
        }
    }

    /// Runs `work` unless the last is still running, then shows its refusal or refreshes the page's data.
    pub fn submit(self, work: impl Future<Output = Result<(), Problem>> + 'static) {
        self.run(Box::pin(work));
    }

    /// Not generic, so that the download holds it once.
    fn run(self, work: LocalBoxFuture<'static, Result<(), Problem>>) {
        if self.busy.get_untracked() {
            return;
        }
        self.busy.set(true);
        self.problem.set(None);
        self.conflict.set(None);
        // Not tied to the form, which the work may close.
        leptos::task::spawn_local(async move {
            let outcome = work.await;
            self.busy.try_set(false);
            match outcome {
                Ok(()) => self.live.into_iter().for_each(Live::refresh),
                Err(problem) if self.problem.is_disposed() => {
                    let text = format!("Not done: {}", full_sentence(problem.reason()));
                    self.overlay.into_iter().for_each(|overlay| overlay.fail(text.clone()));
                }
                Err(_) if self.conflict.read_untracked().is_some() => {
                    self.live.into_iter().for_each(Live::refresh);
                    request_animation_frame(|| focus::all(".conflict").iter().for_each(focus::reveal));
                }
                Err(problem) => {
                    self.problem.set(Some(problem));
                    request_animation_frame(|| {
                        focus::all("[aria-invalid=true]").iter().take(1).for_each(focus::set)
                    });
                }
            }
        });
    }

    /// Says what someone else has changed. Gives the error for the work to end with.
    pub fn show_conflict(self, changes: Vec<String>) -> Problem {
        self.conflict.try_set(Some(changes));
        refusal("etag", "someone else changed this first")
    }

    /// Makes a field known, and gives the reason that it was refused for.
    fn register(self, name: String) -> Memo<Option<String>> {
        self.fields.write().push(name.clone());
        let leaving = name.clone();
        on_cleanup(move || {
            self.fields.try_update(|fields| {
                fields.iter().position(|field| *field == leaving).map(|index| fields.remove(index))
            });
        });
        Memo::new(move |_| {
            let problem = self.problem.read();
            problem
                .as_ref()
                .filter(|problem| concerns(problem, &name))
                .map(|problem| sentence(problem.reason()))
        })
    }

    fn problem_of_no_field(self) -> Option<Problem> {
        self.problem.get().filter(|problem| !self.fields.read().iter().any(|name| concerns(problem, name)))
    }
}

/// Whether a problem names this field, or an item inside it.
fn concerns(problem: &Problem, name: &str) -> bool {
    let rest = problem.field.as_deref().and_then(|field| field.strip_prefix(name));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// A field's text without outer spaces, unless that leaves nothing.
pub fn filled(value: RwSignal<String>) -> Option<String> {
    Some(value.read_untracked().trim().to_owned()).filter(|text| !text.is_empty())
}

/// The entries of a field that takes several, with commas between them.
pub fn listed(value: RwSignal<String>) -> Vec<String> {
    let text = value.read_untracked();
    text.split(',').map(str::trim).filter(|entry| !entry.is_empty()).map(str::to_owned).collect()
}

pub fn whole_number<T: FromStr>(field: &str, text: Option<String>) -> Result<Option<T>, Problem> {
    let read = |text: String| {
        text.parse().map_err(|_| refusal(field, format!("“{text}” is not a whole number in range.")))
    };
    text.map(read).transpose()
}

#[component]
pub fn FormView(
    form: Form,
    /// The words on the button.
    #[prop(into)]
    action: Signal<&'static str>,
    #[prop(into)] on_submit: UnsyncCallback<()>,
    /// In a dialog, which Cancel closes.
    #[prop(optional)]
    cancel: bool,
    #[prop(optional)] danger: bool,
    children: Children,
) -> impl IntoView {
    let cancel = cancel.then(Overlay::of_page).map(|overlay| {
        view! { <button type="button" class="button" on:click=move |_| overlay.close()>"Cancel"</button> }
    });
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        on_submit.run(());
    };
    view! {
        <form class="form" novalidate on:submit=submit>
            {children()}
            {move || form.conflict.get().map(conflict_notice)}
            <ProblemNotice problem=Signal::derive(move || form.problem_of_no_field()) />
            <div class="actions">
                {cancel}
                <button class="button primary" class:danger=danger aria-disabled=move || form.busy.get().to_string()>
                    {move || action.get()}
                </button>
            </div>
        </form>
    }
}

fn conflict_notice(changes: Vec<String>) -> AnyView {
    let unseen =
        changes.is_empty().then(|| "A setting that this form does not show is different.".to_owned());
    view! {
        <div class="notice conflict" data-state="behind" role="alert">
            {icon(Icon::Warning)}
            <div>
                <p><strong>"Someone else changed this while you were editing."</strong></p>
                <ul>{changes.into_iter().chain(unseen).map(|change| view! { <li>{change}</li> }).collect_view()}</ul>
                <p>"Nothing was saved, and what you typed is still here. Check it, then save again."</p>
            </div>
        </div>
    }
    .into_any()
}

#[component]
pub fn Field(
    form: Form,
    #[prop(into)] name: String,
    label: &'static str,
    value: RwSignal<String>,
    #[prop(optional, into)] hint: Signal<String>,
    #[prop(optional, into)] placeholder: Signal<String>,
    #[prop(default = "text")] kind: &'static str,
    #[prop(default = "off")] autocomplete: &'static str,
    #[prop(optional)] multiline: bool,
    #[prop(optional)] mono: bool,
) -> impl IntoView {
    let control = if multiline {
        view! { <textarea rows="3" bind:value=value></textarea> }.into_any()
    } else {
        view! { <input type=kind autocomplete=autocomplete bind:value=value /> }.into_any()
    };
    let typing = view! { <{..} class:mono=mono spellcheck="false" autocapitalize="off" placeholder=move || placeholder.get() /> };
    labelled(form, name, label, hint, control.add_any_attr(typing).into_any())
}

#[component]
pub fn Choice(
    form: Form,
    #[prop(into)] name: String,
    label: &'static str,
    value: RwSignal<String>,
    #[prop(into)] options: Signal<Options>,
    #[prop(optional, into)] hint: Signal<String>,
) -> impl IntoView {
    let control = view! {
        <select on:change=move |event| value.set(event_target_value(&event))>
            {move || option_views(options.get(), &value.read())}
        </select>
    };
    labelled(form, name, label, hint, control.into_any())
}

fn labelled(
    form: Form,
    name: String,
    label: &'static str,
    hint: Signal<String>,
    control: AnyView,
) -> AnyView {
    // Unique, as a dialog and the page behind it may both have a field of one name.
    let id = format!("field-{}", NEXT_FIELD.fetch_add(1, Ordering::Relaxed));
    let note_id = format!("{id}-note");
    let reason = form.register(name);
    let refused = move || reason.read().is_some();
    let link = view! { <{..} id=id.clone() aria-describedby=note_id.clone() aria-invalid=move || refused().to_string() /> };
    view! {
        <div class="field">
            <label for=id>{label}</label>
            {control.add_any_attr(link)}
            <p id=note_id class="note" class:refused=refused aria-live="polite">
                {move || reason.get().unwrap_or_else(|| hint.get())}
            </p>
        </div>
    }
    .into_any()
}
