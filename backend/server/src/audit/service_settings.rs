//! What people have set for each service and its programs, so that a change can be told with the value before it.

use std::collections::{BTreeMap, HashMap};

use goliash_core::log::published::PolicyDefinition;
use goliash_shared::api::Jump;
use goliash_shared::time::Span;

use super::facts::{Facts, facts, listed, optional};

#[derive(Default)]
pub struct Settings {
    pub owner: Option<String>,
    pub policy: Facts,
    pub delays: Facts,
}

/// By the service's lower-case name, then by program, with none for the whole service.
#[derive(Default)]
pub struct ServiceSettings(HashMap<String, BTreeMap<Option<String>, Settings>>);

impl ServiceSettings {
    pub fn of(&mut self, service: &str, component: Option<&str>) -> &mut Settings {
        self.0.entry(service.to_lowercase()).or_default().entry(component.map(str::to_owned)).or_default()
    }

    /// Forgets a service, and lists what was set for it.
    pub fn remove(&mut self, service: &str) -> String {
        let all = self.0.remove(&service.to_lowercase()).unwrap_or_default();
        listed(all.into_iter().flat_map(|(component, Settings { owner, policy, delays })| {
            let of = component.map(|name| format!("{name}'s ")).unwrap_or_default();
            let set = facts([("owner", optional(owner))]).into_iter().chain(policy).chain(delays);
            set.map(move |(name, value)| (format!("{of}{name}"), value))
        }))
    }

    /// For a rename or a merge. As in the fold, the heir's own values stay, and so do its programs' whole settings.
    pub fn pass_on(&mut self, service: &str, heir: &str) {
        for (component, passed) in self.0.remove(&service.to_lowercase()).unwrap_or_default() {
            if component.is_some() {
                self.0.entry(heir.to_lowercase()).or_default().entry(component).or_insert(passed);
                continue;
            }
            let own = self.of(heir, None);
            own.owner = own.owner.take().or(passed.owner);
            own.policy = passed.policy.into_iter().chain(own.policy.drain(..)).collect();
            own.delays = passed.delays.into_iter().chain(own.delays.drain(..)).collect();
        }
    }
}

pub fn policy_facts(policy: PolicyDefinition) -> Facts {
    facts([
        ("upstream", optional(policy.repository)),
        ("track", optional(policy.track)),
        ("pinned major", optional(policy.pin_major)),
        ("tag filter", optional(policy.tag_filter)),
        ("pre-releases", optional(policy.prerelease.then_some(true))),
        ("end-of-life product", optional(policy.eol)),
        ("Git repository", optional(policy.github)),
        ("changelog", optional(policy.changelog)),
    ])
}

/// A program's unset values are the service's, so only a whole service's have defaults to show.
pub fn with_defaults(mut policy: Facts, component: Option<&str>) -> Facts {
    if component.is_none() {
        policy.entry("track".to_owned()).or_insert_with(|| Jump::Patch.to_string());
        policy.entry("pre-releases".to_owned()).or_insert_with(|| false.to_string());
    }
    policy
}

pub fn delay_facts(delays: Vec<(String, i64)>) -> Facts {
    let fact = |(kind, seconds)| (format!("{kind} delay"), Span::seconds(seconds).to_string());
    delays.into_iter().map(fact).collect()
}
