//! Who is told what: channels, the rules that feed them, and what was sent.

mod channel_form;
mod channel_list;
mod deliveries;
mod rule_form;
mod rule_list;

use goliash_shared::api::{Channel, Role};
use goliash_view_model::text::sentence;
use leptos::prelude::*;

use crate::components::{Icon, Overlay, Page, icon};
use crate::server::{Remote, may};

#[component]
pub fn NotificationsPage() -> impl IntoView {
    let channels = Remote::<Vec<Channel>>::at("channels");
    let names = channels.names(|channel| &channel.name);
    view! {
        <Page title="Notifications">
            <channel_list::Channels channels admin=may(Role::Admin) member=may(Role::Member) />
            <rule_list::Rules channels=names member=may(Role::Member) />
            <deliveries::Deliveries channels=names member=may(Role::Member) />
        </Page>
    }
}

fn warning_notes(warnings: &[String]) -> AnyView {
    let note = |text: &String| view! { <span class="note caution">{icon(Icon::Warning)} <span>{sentence(text)}</span></span> };
    warnings.iter().map(note).collect_view().into_any()
}

/// Closes the form, and says `done` or else what is wrong with what it saved.
fn report_saved(overlay: Overlay, done: String, warnings: &[String]) {
    overlay.done(done);
    if !warnings.is_empty() {
        overlay.fail(format!("Saved, but {}.", warnings.join(", and ")));
    }
}
