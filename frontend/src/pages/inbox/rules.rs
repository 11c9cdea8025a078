use goliash_shared::api::Rule;
use goliash_view_model::text::{count, sentence};
use leptos::prelude::*;

use super::rule_form::{kind_title, open_rule_form};
use crate::components::{
    Confirmation, Empty, Icon, Loaded, Overlay, Section, code, icon, icon_button, page_offset, paged, row,
    service_link, table,
};
use crate::server::{Call, Remote};

#[component]
pub fn Rules(member: bool) -> impl IntoView {
    let (overlay, offset) = (Overlay::of_page(), page_offset());
    let cells = move |rule: Rule| {
        let confirmation = deletion(&rule);
        let label = format!("Delete the rule {}", rule.pattern);
        row![
            kind_title(rule.kind),
            view! { {code(rule.pattern)} {rule.scope.map(|scope| view! { <span class="below">{sentence(&scope)}</span> })} },
            rule.service
                .as_deref()
                .map_or_else(|| view! { <span class="tag">"ignored"</span> }.into_any(), service_link),
            rule.priority,
            rule.workloads,
            member.then(|| icon_button(Icon::Trash, label, move || overlay.confirm(confirmation.clone()))),
        ]
    };
    let list = move |rules: Vec<Rule>| {
        if rules.is_empty() {
            return view! { <Empty symbol=Icon::ArrowRight title="No rules" text="Mapping or ignoring an image adds one, so that new workloads map by themselves." /> }.into_any();
        }
        let columns = [
            ("Match", "fit muted"),
            ("Pattern", "grow more stacked wraps"),
            ("Service", "grow"),
            ("Priority", "fit number"),
            ("Workloads", "fit number"),
            ("", "buttons"),
        ];
        paged(rules, offset.get(), |page| table("Rules", &columns, page.into_iter().map(cells)))
    };
    let actions = move || {
        member.then(|| view! { <button class="button" on:click=move |_| open_rule_form(overlay)>{icon(Icon::Plus)} "New rule"</button> })
    };
    view! {
        <Section title="Rules" lead="Ignore rules come first, then labels, then the others from the lowest priority number." actions>
            <Loaded remote={Remote::<Vec<Rule>>::at("rules")} children=list />
        </Section>
    }
}

fn deletion(rule: &Rule) -> Confirmation {
    let workloads = count(rule.workloads, "workload");
    let consequence = match &rule.service {
        Some(service) => format!(
            "The rule {} maps {workloads} to {service}. What no label or other rule maps returns to the inbox.",
            rule.pattern
        ),
        None => {
            format!("The rule {} hides containers of {workloads}. They will be tracked again.", rule.pattern)
        }
    };
    Confirmation {
        title: "Delete this rule?".to_owned(),
        consequence,
        action: "Delete rule",
        call: Call::delete(format!("rules/{}", rule.id)),
        done: "Deleted the rule.".to_owned(),
        then: None,
    }
}
