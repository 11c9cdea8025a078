//! Where the data comes from: targets, the agents that collect them, and environments.

mod agent_list;
mod environment_list;
mod namespaces;
mod new_agent;
mod start_agent;
mod target_form;
mod target_list;

use goliash_shared::api::Role;
use leptos::prelude::*;

use crate::components::Page;
use crate::server::may;
pub use namespaces::{NamespaceProposal, environments_of, has_namespaces, open_namespaces};
pub use target_form::{add_target, edit_target};
pub use target_list::{platform_title, target_status};

#[component]
pub fn AgentsPage() -> impl IntoView {
    let admin = may(Role::Admin);
    view! {
        <Page title="Agents and targets">
            <target_list::Targets admin />
            <agent_list::Agents admin />
            {admin.then(|| super::issued::section(&new_agent::ENROLMENTS))}
            <environment_list::Environments admin />
        </Page>
    }
}
