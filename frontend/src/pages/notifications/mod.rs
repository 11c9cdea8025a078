//! Who is told what: channels, the rules that feed them, and what was sent.

mod channel_form;
mod channel_list;
mod deliveries;
mod rule_form;
mod rule_list;

use goliash_shared::api::{Channel, Role};
use leptos::prelude::*;

use crate::components::Page;
use crate::server::{Remote, may};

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
