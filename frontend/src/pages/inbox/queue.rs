use std::collections::{HashMap, HashSet};

use goliash_shared::api::{InboxAction, InboxGroup, Problem, Rule};
use leptos::prelude::*;

use crate::components::{Overlay, count, sentence};
use crate::server::{Call, Live, Remote};

/// The inbox as it is being cleared. A group leaves at once, so that the next key never waits for the server.
#[derive(Clone, Copy)]
pub struct Queue {
    pub groups: Remote<Vec<InboxGroup>>,
    /// The groups whose action is on its way.
    pub sent: RwSignal<HashSet<String>>,
    /// The names typed over suggestions, by group.
    pub names: StoredValue<HashMap<String, String>>,
    overlay: Overlay,
    live: Live,
}

impl Queue {
    pub fn of_page() -> Self {
        Self {
            groups: Remote::at("inbox"),
            sent: RwSignal::default(),
            names: StoredValue::default(),
            overlay: Overlay::of_page(),
            live: Live::of_page(),
        }
    }

    pub fn name_for(self, group: &InboxGroup) -> String {
        self.names.read_value().get(&group.id).unwrap_or(&group.suggestion).trim().to_owned()
    }

    pub fn accept_all(self) {
        let (groups, sent) = (self.groups.value.read_untracked(), self.sent.get_untracked());
        let waiting = groups.iter().flatten().filter(|group| !sent.contains(&group.id));
        let actions: Vec<InboxAction> = waiting
            .map(|group| InboxAction::MapAll { group: group.id.clone(), service: self.name_for(group) })
            .collect();
        if !actions.is_empty() {
            let done = format!("Mapped {}.", count(actions.len(), "image"));
            self.apply(actions, done, |_| {});
        }
    }

    /// A refusal brings the groups back.
    pub fn apply(self, actions: Vec<InboxAction>, done: String, refused: impl FnOnce(Problem) + 'static) {
        let ids = actions.iter().filter_map(|action| match action {
            InboxAction::MapAll { group, .. } | InboxAction::Ignore { group } => Some(group.clone()),
            InboxAction::MapOnly { .. } => None,
        });
        let ids: HashSet<String> = ids.collect();
        self.sent.write().extend(ids.clone());
        leptos::task::spawn_local(async move {
            match send(&actions, done, self.overlay).await {
                Ok(()) => {
                    self.groups.value.try_update(|groups| {
                        groups.as_mut().map(|groups| groups.retain(|group| !ids.contains(&group.id)))
                    });
                }
                Err(problem) => {
                    // Focus has moved on, and the group may be out of view.
                    self.overlay.fail(sentence(&problem.detail));
                    refused(problem);
                }
            }
            self.sent.try_update(|sent| sent.retain(|id| !ids.contains(id)));
            self.live.refresh();
        });
    }
}

/// Applies actions, and offers to undo them by deleting the rules that they added.
pub async fn send(actions: &[InboxAction], done: String, overlay: Overlay) -> Result<(), Problem> {
    let rules: Vec<Rule> = Call::post("inbox").json(&actions).read().await?;
    overlay.say(done, rules.iter().map(|rule| Call::delete(format!("rules/{}", rule.id))).collect());
    Ok(())
}
