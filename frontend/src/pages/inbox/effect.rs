//! What an action or a rule would catch.

use goliash_shared::api::{InboxEffect, RuleMatch};
use goliash_view_model::inbox::{later_words, location, warnings};
use goliash_view_model::text::digits;
use leptos::prelude::*;

use crate::components::{Icon, clipped, icon};

const OTHERS_SHOWN: usize = 8;

pub fn effect_view(effect: &InboxEffect) -> AnyView {
    let warnings = warnings(effect);
    let warning = (!warnings.is_empty()).then(
        || view! { <p class="warning">{icon(Icon::Warning)} <span class="name">{warnings.join(" ")}</span></p> },
    );
    view! { {warning} {match_list(&effect.others, OTHERS_SHOWN)} <p class="note">{later_words(effect)}</p> }
        .into_any()
}

pub fn match_list(matches: &[RuleMatch], limit: usize) -> AnyView {
    let item = |found: &RuleMatch| {
        let today =
            found.overridden_by.clone().or(found.service.as_ref().map(|service| format!("now {service}")));
        view! {
            <li>
                {clipped(found.workload.name.clone())}
                <span class="clip muted">{location(&found.workload)}</span>
                <span class="clip muted">{today.unwrap_or_else(|| "not mapped".to_owned())}</span>
            </li>
        }
    };
    let unlisted = matches.len().saturating_sub(limit);
    view! {
        <ul class="matches">{matches.iter().take(limit).map(item).collect_view()}</ul>
        {(unlisted > 0).then(|| view! { <p class="note">{format!("And {} more.", digits(unlisted))}</p> })}
    }
    .into_any()
}
