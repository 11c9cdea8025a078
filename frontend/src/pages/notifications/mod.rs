//! Who is told what: channels, the rules that feed them, and what was sent.

mod channel_form;
mod channel_list;
mod deliveries;
mod rule_form;
mod rule_list;

use goliash_shared::api::{Channel, Role};
use leptos::prelude::*;

use crate::components::Page;
use crate::server::Remote;
use crate::shell::may;

#[component]
pub fn NotificationsPage() -> impl IntoView {
    let channels = Remote::<Vec<Channel>>::at("channels");
    let names = channels.names(|channel| &channel.name);
    view! {
        <Page title="Notifications">
            <channel_list::Channels channels admin=may(Role::Admin) />
            <rule_list::Rules channels=names member=may(Role::Member) />
            <deliveries::Deliveries channels=names />
        </Page>
    }
}

/// The entries of a field that takes several, with commas between them.
fn listed(value: RwSignal<String>) -> Vec<String> {
    let text = value.read_untracked();
    text.split(',').map(str::trim).filter(|entry| !entry.is_empty()).map(str::to_owned).collect()
}
