//! Sends the inbox's actions: each is previewed, and saved only if it does no more than was picked.

use goliash_shared::api::{InboxAction, InboxEffect, InboxGroup, InboxUndo, Problem, Rule};
use goliash_view_model::inbox::{Click, InboxQueue, Job, Progress, later_words, warnings};
use goliash_view_model::text::sentence;
use leptos::ev::MouseEvent;
use leptos::prelude::*;

use crate::components::Overlay;
use crate::server::{Call, Live, Remote, refusal};

#[derive(Clone, Copy)]
pub struct Inbox {
    pub groups: Remote<Vec<InboxGroup>>,
    /// Reference-counted inside, so that queued actions are still sent after the page is left.
    queue: StoredValue<ArcRwSignal<InboxQueue>>,
    sending: RwSignal<bool>,
    last_click: StoredValue<Option<Click>>,
    pub overlay: Overlay,
    live: Live,
}

impl Inbox {
    pub fn new() -> Self {
        Self {
            groups: Remote::at("inbox"),
            queue: StoredValue::new(ArcRwSignal::default()),
            sending: RwSignal::new(false),
            last_click: StoredValue::new(None),
            overlay: Overlay::of_page(),
            live: Live::of_page(),
        }
    }

    pub fn queue(self) -> ArcRwSignal<InboxQueue> {
        self.queue.get_value()
    }

    /// Whether this follows the last click so closely that another row may have moved under the pointer unseen.
    pub fn is_repeated(self, event: &MouseEvent) -> bool {
        // A click that a key caused has no count.
        if event.detail() == 0 {
            return false;
        }
        let click = Click { millis: event.time_stamp(), x: event.client_x(), y: event.client_y() };
        let before = self.last_click.write_value().replace(click);
        before.is_some_and(|before| click.repeats(before))
    }

    pub fn send(self, job: Job, hidden: bool) {
        let queue = self.queue();
        queue.write().push(job, hidden);
        if self.sending.get_untracked() {
            return;
        }
        self.sending.set(true);
        leptos::task::spawn_local(async move {
            while let Some(job) = queue.try_update_untracked(InboxQueue::next_job).flatten() {
                let progress = self.run(&job).await.unwrap_or_else(|problem| {
                    // The focus has moved on, and the row may be out of view.
                    self.overlay.fail(format!("{}: {}", job.title, problem.detail));
                    Progress::Refused(sentence(problem.reason()))
                });
                queue.write().set_progress(job.group, progress);
            }
            // Once for a run of actions, since a large inbox is slow to fetch.
            self.groups
                .value
                .try_update(|groups| groups.iter_mut().for_each(|groups| queue.write().remove_done(groups)));
            self.sending.try_set(false);
            self.live.refresh();
        });
    }

    async fn run(self, job: &Job) -> Result<Progress, Problem> {
        let actions = [job.action.clone()];
        let effect = preview_one(&job.action).await?;
        let warnings_now = warnings(&effect);
        if !warnings_now.is_empty() && job.confirmed.as_ref().map(warnings) != Some(warnings_now) {
            return Ok(Progress::NeedsConfirmation(job.action.clone(), effect));
        }
        let done = match &job.action {
            InboxAction::MapAll { service, .. } | InboxAction::MapOnly { service, .. } => {
                format!("Mapped {} to {service}.", job.title)
            }
            InboxAction::Ignore { .. } => format!("Ignoring {}.", job.title),
        };
        apply(&actions, format!("{done} {}", later_words(&effect)), self.overlay).await?;
        Ok(Progress::Done)
    }
}

pub async fn preview(actions: &[InboxAction]) -> Result<Vec<InboxEffect>, Problem> {
    let effects: Vec<InboxEffect> = Call::post("inbox-preview").json(&actions).read().await?;
    if effects.len() != actions.len() {
        return Err(refusal("preview", "The server did not say what this would do."));
    }
    Ok(effects)
}

pub async fn preview_one(action: &InboxAction) -> Result<InboxEffect, Problem> {
    Ok(preview(std::slice::from_ref(action)).await?.remove(0))
}

/// Saves actions, and offers to take them all back.
pub async fn apply(actions: &[InboxAction], done: String, overlay: Overlay) -> Result<(), Problem> {
    let rules: Vec<Rule> = Call::post("inbox").json(&actions).read().await?;
    let undo = InboxUndo { rules: rules.iter().map(|rule| rule.id).collect() };
    overlay.say(done, vec![Call::post("inbox-undo").json(&undo)]);
    Ok(())
}
