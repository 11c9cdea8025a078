//! What lies over a page: one dialog, one toast and one tooltip.
//!
//! They belong to the shell, so that fresh data on the page behind never disturbs a form.

use std::sync::Arc;
use std::time::Duration;

use gloo_timers::future::sleep;
use leptos::prelude::*;
use leptos::{ev, html};
use leptos_router::hooks::use_location;

use super::{Form, FormView, Icon, icon, icon_button};
use crate::browser::{focus, on_window, spawn_owned};
use crate::server::{Call, Live};

const TOAST_STAYS: Duration = Duration::from_secs(8);

#[derive(Clone, Copy, Default)]
pub struct Overlay {
    dialog: RwSignal<Option<Dialog>>,
    toast: RwSignal<Option<Toast>>,
}

#[derive(Clone)]
struct Dialog {
    title: String,
    body: Arc<dyn Fn() -> AnyView + Send + Sync>,
}

#[derive(Clone)]
struct Toast {
    text: String,
    failed: bool,
    undo: Vec<Call>,
}

/// A destructive action, and the words that say what it removes.
#[derive(Clone)]
pub struct Confirmation {
    pub title: String,
    pub consequence: String,
    pub action: &'static str,
    pub call: Call,
    pub done: String,
    /// Where to go afterwards, when the action removes what the page shows.
    pub then: Option<&'static str>,
}

impl Overlay {
    pub fn of_page() -> Self {
        expect_context()
    }

    pub fn open<V: IntoView + 'static>(
        self,
        title: impl Into<String>,
        body: impl Fn() -> V + Send + Sync + 'static,
    ) {
        self.dialog.set(Some(Dialog { title: title.into(), body: Arc::new(move || body().into_any()) }));
    }

    pub fn close(self) {
        self.dialog.set(None);
    }

    /// Closes the dialog, and says what was done.
    pub fn done(self, text: impl Into<String>) {
        self.close();
        self.say(text, Vec::new());
    }

    /// Says what was done, and offers the calls that undo it, if there are any.
    pub fn say(self, text: impl Into<String>, undo: Vec<Call>) {
        self.toast.set(Some(Toast { text: text.into(), failed: false, undo }));
    }

    pub fn fail(self, text: String) {
        self.toast.set(Some(Toast { text, failed: true, undo: Vec::new() }));
    }

    pub fn confirm(self, confirmation: Confirmation) {
        self.open(confirmation.title.clone(), move || {
            let Confirmation { consequence, action, call, done, then, .. } = confirmation.clone();
            let (form, navigate) = (Form::new(), leptos_router::hooks::use_navigate());
            let submit = move || {
                let (call, done, navigate) = (call.clone(), done.clone(), navigate.clone());
                form.submit(async move {
                    call.send().await?;
                    self.done(done);
                    then.into_iter().for_each(|path| navigate(path, Default::default()));
                    Ok(())
                });
            };
            view! { <FormView form action on_submit=submit cancel=true danger=true><p>{consequence}</p></FormView> }
        });
    }
}

#[component]
pub fn Overlays() -> impl IntoView {
    view! { <DialogView /> <ToastView /> <Tooltip /> }
}

#[component]
fn DialogView() -> impl IntoView {
    let overlay = Overlay::of_page();
    let element = NodeRef::<html::Dialog>::new();
    let path = use_location().pathname;
    Effect::watch(move || path.get(), move |_, _, _| overlay.close(), false);
    Effect::new(move || match (element.get(), overlay.dialog.read().is_some()) {
        (Some(element), true) => {
            _ = element.show_modal();
            // After the body is drawn, and in place of the browser's choice, which is the close button.
            spawn_owned(async {
                let controls =
                    focus::all("dialog[aria-labelledby] .body :is(input, select, textarea, button)");
                controls.iter().take(1).for_each(focus::enter);
            });
        }
        (Some(element), false) => element.close(),
        (None, _) => {}
    });
    let content = move |Dialog { title, body }| {
        view! {
            <header>
                <h2 id="dialog-title">{title}</h2>
                {icon_button(Icon::Close, "Close".to_owned(), move || overlay.close())}
            </header>
            <div class="body">{body()}</div>
        }
    };
    // The event arrives late, by when another dialog may have opened.
    let closed = move |_| {
        if element.get_untracked().is_some_and(|element| !element.open()) {
            overlay.close();
        }
    };
    view! {
        <dialog node_ref=element aria-labelledby="dialog-title" on:close=closed>
            // Keyed by identity, so that one dialog never inherits the fields of the last.
            <For each=move || overlay.dialog.get() key=|dialog| Arc::as_ptr(&dialog.body).addr() children=content />
        </dialog>
    }
}

#[component]
fn ToastView() -> impl IntoView {
    let (overlay, live) = (Overlay::of_page(), Live::of_page());
    Effect::new(move || {
        if overlay.toast.read().as_ref().is_some_and(|toast| !toast.failed) {
            spawn_owned(async move {
                sleep(TOAST_STAYS).await;
                overlay.toast.set(None);
            });
        }
    });
    let undo = move |_| {
        let calls = overlay.toast.write().take().map(|toast| toast.undo).unwrap_or_default();
        leptos::task::spawn_local(async move {
            for call in calls {
                if let Err(problem) = call.send().await {
                    overlay.fail(format!("Not all was undone: {problem}"));
                }
            }
            live.refresh();
        });
    };
    let toast = move |toast: Toast| {
        view! {
            <div class="toast">
                {icon(if toast.failed { Icon::Warning } else { Icon::Check })}
                <span>{toast.text}</span>
                {(!toast.undo.is_empty()).then(|| view! { <button class="button" on:click=undo>"Undo"</button> })}
                {icon_button(Icon::Close, "Dismiss".to_owned(), move || overlay.toast.set(None))}
            </div>
        }
    };
    view! { <div class="toasts" role="status">{move || overlay.toast.get().map(toast)}</div> }
}

/// Shows an element's `data-tip`, or the whole of a clipped text, on hover and on focus.
#[component]
fn Tooltip() -> impl IntoView {
    const WIDEST: f64 = 360.0;
    const MARGIN: f64 = 8.0;
    let tip = RwSignal::new(None::<(String, f64, f64, bool)>);
    let point_at = move |event: &web_sys::Event| {
        // A focused control speaks for the name inside it.
        let inside = || focus::closest(event, "a:focus-visible")?.query_selector(".clip").ok()?;
        let found = focus::closest(event, "[data-tip], .clip").or_else(inside).and_then(|element| {
            let cut = element.scroll_width() > element.client_width()
                || element.scroll_height() > element.client_height() + 4;
            let text =
                element.get_attribute("data-tip").or_else(|| element.text_content().filter(|_| cut))?;
            let (anchor, page) = (element.get_bounding_client_rect(), document().document_element()?);
            let width = WIDEST.min(text.chars().count() as f64 * 7.0 + 2.0 * MARGIN);
            let left = anchor.left().min(f64::from(page.client_width()) - width - MARGIN).max(MARGIN);
            let above = anchor.top() > f64::from(page.client_height()) / 2.0;
            Some((text, left, if above { anchor.top() } else { anchor.bottom() }, above))
        });
        tip.set(found);
    };
    on_window(ev::mouseover, move |event| point_at(&event));
    on_window(ev::focusin, move |event| {
        if focus::closest(&event, ":focus-visible:not(dialog > header *)").is_some() {
            point_at(&event);
        }
    });
    on_window(ev::focusout, move |_| tip.set(None));
    on_window(ev::wheel, move |_| tip.set(None));
    on_window(ev::click, move |_| tip.set(None));
    on_window(ev::keydown, move |_| tip.set(None));
    move || {
        tip.get().map(|(text, left, top, above)| {
            // A popover, since nothing else lies above an open dialog.
            let element = NodeRef::<html::Div>::new();
            Effect::new(move || element.get().iter().for_each(|element| _ = element.show_popover()));
            view! {
                <div class="tooltip" node_ref=element popover="manual" class:above=above aria-hidden="true" style:left=format!("{left}px") style:top=format!("{top}px")>
                    {text}
                </div>
            }
        })
    }
}
