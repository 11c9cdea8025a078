//! The frame of a page, and its loading, empty and failed states.

use goliash_shared::api::Problem;
use goliash_view_model::text::sentence;
use leptos::prelude::*;

use super::{Icon, icon};
use crate::server::{Live, Remote};

pub fn set_title(title: &str) {
    document().set_title(&format!("{title} · Goliash"));
}

#[component]
pub fn Page(
    #[prop(into)] title: String,
    #[prop(optional, into)] lead: String,
    #[prop(optional, into)] actions: ViewFn,
    /// For forms and short lists, which read badly across a wide screen.
    #[prop(optional)]
    narrow: bool,
    children: Children,
) -> impl IntoView {
    set_title(&title);
    view! {
        <div class="page" class:narrow=narrow>
            <header class="heading">
                <div><h1>{title}</h1><p>{lead}</p></div>
                <div class="actions">{actions.run()}</div>
            </header>
            {children()}
        </div>
    }
}

#[component]
pub fn Section(
    title: &'static str,
    #[prop(optional, into)] lead: String,
    #[prop(optional, into)] actions: ViewFn,
    children: Children,
) -> impl IntoView {
    view! {
        <section class="section" aria-label=title>
            <header class="heading">
                <div><h2>{title}</h2><p>{lead}</p></div>
                <div class="actions">{actions.run()}</div>
            </header>
            {children()}
        </section>
    }
}

#[component]
pub fn Empty(
    symbol: Icon,
    title: &'static str,
    #[prop(into)] text: String,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    view! {
        <div class="empty">
            <span class="emblem">{icon(symbol)}</span>
            <strong>{title}</strong>
            <p>{text}</p>
            {children.map(|children| view! { <div class="actions">{children()}</div> })}
        </div>
    }
}

#[component]
pub fn Skeleton() -> impl IntoView {
    view! {
        <div class="skeleton panel" role="progressbar" aria-label="Loading">
            {(0..5).map(|_| view! { <div></div> }).collect_view()}
        </div>
    }
}

#[component]
pub fn ProblemNotice(
    #[prop(into)] problem: Signal<Option<Problem>>,
    /// Offers a retry, unless the server refused the request itself.
    #[prop(optional)]
    retry: bool,
) -> impl IntoView {
    let live = use_context::<Live>().filter(|_| retry);
    let problem = Memo::new(move |_| problem.get());
    move || {
        problem.get().map(|problem| {
            let again = live.filter(|_| !(400..500).contains(&problem.status)).map(|live| {
                view! { <button type="button" class="button" on:click=move |_| live.refresh()>"Try again"</button> }
            });
            view! {
                <div class="notice" data-state="attention" role="alert">
                    {icon(Icon::Warning)}
                    <p>{sentence(&problem.detail)}</p>
                    {again}
                </div>
            }
        })
    }
}

/// Shows `children` for an answer, a skeleton before the first, and the reason when there is none.
#[component]
pub fn Loaded<T, F>(remote: Remote<T>, children: F) -> impl IntoView
where
    T: Clone + Send + Sync + 'static,
    F: Fn(T) -> AnyView + Send + Sync + 'static,
{
    frame(remote.problem, remote.outdated, Box::new(move || remote.value.get().map(&children)))
}

/// The part of [`Loaded`] that is the same for every type, so that the download holds it once.
fn frame(
    problem: RwSignal<Option<Problem>>,
    outdated: RwSignal<bool>,
    content: Box<dyn Fn() -> Option<AnyView> + Send + Sync>,
) -> AnyView {
    view! {
        <ProblemNotice problem retry=true />
        <div class="loaded" aria-busy=move || (outdated.get() && problem.read().is_none()).to_string()>
            {move || content().unwrap_or_else(|| problem.read().is_none().then(Skeleton).into_any())}
        </div>
    }
    .into_any()
}
