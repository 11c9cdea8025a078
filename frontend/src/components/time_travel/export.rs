//! The export of the moment on show.

use goliash_shared::api::Problem;
use leptos::prelude::*;

use super::moment::TimeTravel;
use crate::components::{Icon, icon};

/// It is off while the file would not hold what the page seems to show. `problem` is that of the page's own data.
pub fn export_button(
    travel: TimeTravel,
    problem: RwSignal<Option<Problem>>,
    address: Box<dyn Fn() -> String + Send + Sync>,
) -> AnyView {
    let button = move || {
        let is_refused = problem.read().as_ref().is_some_and(|problem| (400..500).contains(&problem.status));
        let reason = match (travel.is_edited.get(), is_refused) {
            (true, _) => "Press Show first, to export the time that you typed.",
            (_, true) => "This cannot be shown, so it cannot be exported.",
            _ => return view! { <a class="button" download="" href=address()>{icon(Icon::Download)} "Export CSV"</a> }.into_any(),
        };
        view! { <span class="button off" role="link" aria-disabled="true" tabindex="0" data-tip=reason>{icon(Icon::Download)} "Export CSV"</span> }.into_any()
    };
    button.into_any()
}
