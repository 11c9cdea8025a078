use goliash_shared::api::{Role, Target, TargetStatus};
use goliash_view_model::text::count;
use leptos::prelude::*;

use crate::components::{Empty, Icon, Loaded, Overlay, icon};
use crate::pages::agents::add_target;
use crate::server::{Live, Remote, may};

/// What an empty matrix shows: the one next step towards a first line.
#[component]
pub fn FirstSteps(admin: bool) -> impl IntoView {
    let (unmapped, overlay) = (Live::of_page().unmapped(), Overlay::of_page());
    let step = move |targets: Vec<Target>| {
        if unmapped.get() > 0 {
            let accept = if may(Role::Member) { "Accept" } else { "A member can accept" };
            let text = format!(
                "Goliash found {} that no label maps. {accept} the suggested names, and the matrix fills in.",
                count(unmapped.get(), "workload")
            );
            return view! {
                <Empty symbol=Icon::Inbox title="Name your services" text>
                    <a class="button primary" href="/inbox?focus=1">"Open the inbox"</a>
                </Empty>
            }
            .into_any();
        }
        if targets.is_empty() {
            let who = if admin { "Add one, and its services appear here." } else { "An admin can add one." };
            let text = format!(
                "A target is a place that runs containers: a Kubernetes cluster, an ECS or Lambda region, Nomad, a Swarm or a Docker host. {who}"
            );
            return view! {
                <Empty symbol=Icon::Grid title="See which version runs where" text>
                    {admin.then(|| view! {
                        <button class="button primary" on:click=move |_| add_target(overlay)>{icon(Icon::Plus)} "Add your first target"</button>
                    })}
                </Empty>
            }
            .into_any();
        }
        let (title, text) =
            match targets.iter().find_map(|target| Some((target, target.last_error.as_ref()?))) {
                Some((target, cause)) => ("A target cannot be read", format!("{}: {cause}", target.name)),
                None if targets.iter().any(|target| target.status == TargetStatus::Pending) => (
                    "Waiting for the first snapshot",
                    "Services appear here as soon as a target reports.".to_owned(),
                ),
                None => ("No service runs", "The targets report nothing that maps to a service.".to_owned()),
            };
        view! { <Empty symbol=Icon::Server title text><a class="button" href="/agents">"See the targets"</a></Empty> }.into_any()
    };
    view! { <Loaded remote={Remote::<Vec<Target>>::at("targets")} children=step /> }
}
