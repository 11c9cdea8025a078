//! The inbox while it is being cleared: the names in its fields, and the actions on their way.

use std::collections::{HashMap, VecDeque};

use goliash_shared::api::{InboxAction, InboxEffect, InboxGroup, WorkloadSummary};
use goliash_shared::names::comparable;

use crate::text::{count, environment_name, full_sentence};

const IMAGES_NAMED: usize = 3;
/// The longest pause between the two taps of a double tap, in milliseconds.
const DOUBLE_CLICK_MILLIS: f64 = 500.0;
/// How far apart they may land, in pixels.
const DOUBLE_CLICK_DISTANCE: i32 = 12;

/// Where a group's action has got to. A group without one is waiting for a choice.
#[derive(Debug, Clone, PartialEq)]
pub enum Progress {
    /// A row that was sent by a key is hidden at once, so that the next key never waits for the server.
    Sending {
        hidden: bool,
    },
    NeedsConfirmation(InboxAction, InboxEffect),
    Refused(String),
    Done,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Job {
    pub group: String,
    pub title: String,
    pub action: InboxAction,
    /// The effect that the person has agreed to.
    pub confirmed: Option<InboxEffect>,
}

#[derive(Default)]
pub struct InboxQueue {
    /// What each drawn field holds, by group. A later suggestion never replaces it.
    names: HashMap<String, String>,
    progress: HashMap<String, Progress>,
    /// Sent one at a time, so that each preview knows what the actions before it did.
    jobs: VecDeque<Job>,
}

impl InboxQueue {
    /// The text for a group's field, which from now on changes only by typing.
    pub fn show(&mut self, group: &InboxGroup) -> String {
        self.names.entry(group.id.clone()).or_insert_with(|| group.suggestion.clone()).clone()
    }

    /// A confirmation or a refusal was about the name before, so it goes.
    pub fn rename(&mut self, group: &str, name: String) {
        self.names.insert(group.to_owned(), name);
        self.dismiss(group);
    }

    pub fn name(&self, group: &InboxGroup) -> String {
        self.names.get(&group.id).unwrap_or(&group.suggestion).trim().to_owned()
    }

    pub fn progress(&self, group: &str) -> Option<&Progress> {
        self.progress.get(group)
    }

    pub fn is_hidden(&self, group: &str) -> bool {
        matches!(self.progress(group), Some(Progress::Sending { hidden: true } | Progress::Done))
    }

    fn is_sent(&self, group: &str) -> bool {
        matches!(self.progress(group), Some(Progress::Sending { .. } | Progress::Done))
    }

    /// Takes no second action for a group.
    pub fn push(&mut self, job: Job, hidden: bool) {
        if !self.is_sent(&job.group) {
            self.progress.insert(job.group.clone(), Progress::Sending { hidden });
            self.jobs.push_back(job);
        }
    }

    pub fn next_job(&mut self) -> Option<Job> {
        self.jobs.pop_front()
    }

    pub fn set_progress(&mut self, group: String, progress: Progress) {
        self.progress.insert(group, progress);
    }

    pub fn dismiss(&mut self, group: &str) {
        if !self.is_sent(group) {
            self.progress.remove(group);
        }
    }

    /// Drops the groups that are done from the list, with their names: one that an Undo brings back starts afresh.
    pub fn remove_done(&mut self, groups: &mut Vec<InboxGroup>) {
        groups.retain(|group| self.progress(&group.id) != Some(&Progress::Done));
        self.names.retain(|group, _| self.progress.get(group) != Some(&Progress::Done));
        self.progress.retain(|_, progress| *progress != Progress::Done);
    }

    /// What "Accept all" would send for these groups.
    pub fn batch<'a>(&self, groups: impl Iterator<Item = &'a InboxGroup>) -> Batch {
        let entry = |group: &InboxGroup| {
            let service = self.name(group);
            BatchEntry {
                group: group.id.clone(),
                title: group_title(group).to_owned(),
                workloads: group.workloads.len(),
                merges: group.merges.clone().filter(|_| service == group.suggestion),
                service,
            }
        };
        let entries = groups.filter(|group| !self.is_sent(&group.id)).map(entry);
        let (unnamed, entries): (Vec<BatchEntry>, _) = entries.partition(|entry| entry.service.is_empty());
        Batch { entries, unnamed: unnamed.len() }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Batch {
    pub entries: Vec<BatchEntry>,
    /// How many groups stay behind because their field is empty.
    pub unnamed: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub struct BatchEntry {
    pub group: String,
    pub title: String,
    pub service: String,
    pub workloads: usize,
    /// What it would put together, in words.
    pub merges: Option<String>,
}

impl Batch {
    pub fn actions(&self) -> Vec<InboxAction> {
        let action = |entry: &BatchEntry| InboxAction::MapAll {
            group: entry.group.clone(),
            service: entry.service.clone(),
        };
        self.entries.iter().map(action).collect()
    }

    /// Adds what the preview of [`Self::actions`] found, and marks the groups that were given one name.
    pub fn with_effects(mut self, effects: &[InboxEffect]) -> Self {
        let mut uses: HashMap<String, usize> = HashMap::new();
        self.entries.iter().for_each(|entry| *uses.entry(comparable(&entry.service)).or_default() += 1);
        for (entry, effect) in self.entries.iter_mut().zip(effects) {
            let others = uses[&comparable(&entry.service)] - 1;
            let shared =
                (others > 0).then(|| format!("Shares this name with {}.", count(others, "other image")));
            let found = Some(warnings(effect).join(" ")).filter(|words| !words.is_empty());
            entry.merges = entry.merges.take().or(found).or(shared);
        }
        self
    }

    pub fn without_merges(mut self) -> Self {
        self.entries.retain(|entry| entry.merges.is_none());
        self
    }

    pub fn summary(&self) -> String {
        let mut services: Vec<String> = self.entries.iter().map(|entry| comparable(&entry.service)).collect();
        services.sort_unstable();
        services.dedup();
        format!(
            "{} with {} to {}",
            count(self.entries.len(), "image"),
            count(self.entries.iter().map(|entry| entry.workloads).sum(), "workload"),
            count(services.len(), "service")
        )
    }
}

/// What an action does beyond what was picked. With any of these it needs a confirmation.
pub fn warnings(effect: &InboxEffect) -> Vec<String> {
    let joins = effect.joins.as_ref().map(|service| match &effect.joins_images[..] {
        [] => format!("Joins the existing service {service}."),
        images => {
            let (named, more) = images.split_at(images.len().min(IMAGES_NAMED));
            let more = if more.is_empty() {
                String::new()
            } else {
                format!(" and {}", count(more.len(), "other image"))
            };
            format!("Joins the existing service {service}, which runs {}{more}.", named.join(", "))
        }
    });
    let caught = effect.others.iter().filter(|other| other.overridden_by.is_none()).count();
    let others = (caught > 0).then(|| format!("Also catches {}.", count(caught, "other workload")));
    joins.into_iter().chain(others).collect()
}

/// What the action's rule would catch from now on.
pub fn later_words(effect: &InboxEffect) -> String {
    let mut letters = effect.later.chars();
    let later: String = letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect();
    full_sentence(&format!("The rule also covers {later}"))
}

pub fn group_title(group: &InboxGroup) -> &str {
    group.function.as_ref().unwrap_or(&group.image)
}

pub fn search_text(group: &InboxGroup) -> String {
    let workloads =
        group.workloads.iter().flat_map(|workload| [&workload.name].into_iter().chain(&workload.namespace));
    let texts = [group_title(group), &group.suggestion].into_iter().chain(workloads.map(String::as_str));
    comparable(&texts.collect::<Vec<&str>>().join("\n"))
}

/// `environment / target / namespace`
pub fn location(workload: &WorkloadSummary) -> String {
    let parts = [environment_name(workload.environment.as_deref()), &workload.target];
    parts.into_iter().chain(workload.namespace.as_deref()).collect::<Vec<&str>>().join(" / ")
}

#[derive(Debug, Clone, Copy)]
pub struct Click {
    pub millis: f64,
    pub x: i32,
    pub y: i32,
}

impl Click {
    /// Whether it is the second half of a double click. Some touch screens report each tap as a single one.
    pub fn repeats(self, before: Self) -> bool {
        self.millis - before.millis < DOUBLE_CLICK_MILLIS
            && (self.x - before.x).abs().max((self.y - before.y).abs()) <= DOUBLE_CLICK_DISTANCE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn group(image: &str, suggestion: &str) -> InboxGroup {
        let (id, suggestion) = (image.to_owned(), suggestion.to_owned());
        InboxGroup { image: id.clone(), id, function: None, suggestion, merges: None, workloads: Vec::new() }
    }

    fn effect(joins: Option<&str>) -> InboxEffect {
        let joins = joins.map(str::to_owned);
        InboxEffect { joins, joins_images: Vec::new(), others: Vec::new(), later: String::new() }
    }

    fn ignore(group: &str) -> Job {
        Job {
            group: group.to_owned(),
            title: String::new(),
            action: InboxAction::Ignore { group: group.to_owned() },
            confirmed: None,
        }
    }

    fn services(batch: &Batch) -> Vec<&str> {
        batch.entries.iter().map(|entry| entry.service.as_str()).collect()
    }

    #[test]
    fn a_name_that_was_shown_is_saved_though_the_suggestion_changes() {
        let mut queue = InboxQueue::default();
        queue.show(&group("shop/api", "shop-api"));
        let now = [group("shop/api", "api"), group("never/drawn", "drawn")];
        assert_eq!(queue.show(&now[0]), "shop-api");
        assert_eq!(services(&queue.batch(now.iter())), ["shop-api", "drawn"]);
    }

    #[test]
    fn a_group_takes_one_action_and_returns_from_an_undo_without_its_typo() {
        let (mut queue, mut groups) = (InboxQueue::default(), vec![group("a", "api"), group("b", "web")]);
        queue.rename("a", "apj".to_owned());
        queue.push(ignore("a"), true);
        queue.push(ignore("a"), true);
        assert_eq!(services(&queue.batch(groups.iter())), ["web"]);
        assert_eq!((queue.next_job(), queue.next_job()), (Some(ignore("a")), None));
        queue.set_progress("a".to_owned(), Progress::Done);
        queue.remove_done(&mut groups);
        assert_eq!((groups.len(), queue.is_hidden("a")), (1, false));
        assert_eq!(queue.show(&group("a", "api")), "api");
    }

    #[test]
    fn typing_withdraws_a_confirmation_for_the_name_before() {
        let mut queue = InboxQueue::default();
        queue.set_progress(
            "a".to_owned(),
            Progress::NeedsConfirmation(ignore("a").action, effect(Some("api"))),
        );
        queue.rename("a", "other".to_owned());
        assert_eq!(queue.progress("a"), None);
    }

    #[test]
    fn accepting_all_marks_whatever_merges_and_leaves_empty_fields_behind() {
        let mut groups = ["a", "b", "c", "d", "e", "f"].map(|name| group(name, name));
        groups[4].merges = Some("Puts two workloads together.".to_owned());
        let mut queue = InboxQueue::default();
        queue.rename("b", " A ".to_owned());
        queue.rename("f", " ".to_owned());
        let effects = [None, None, Some("c"), None, None].map(effect);
        let batch = queue.batch(groups.iter()).with_effects(&effects);
        assert_eq!((batch.summary().as_str(), batch.unnamed), ("5 images with 0 workloads to 4 services", 1));
        assert_eq!(services(&batch.without_merges()), ["d"]);
    }

    #[test]
    fn only_a_quick_click_on_the_same_spot_repeats_the_last() {
        let first = Click { millis: 1000.0, x: 100, y: 100 };
        assert!(Click { millis: 1200.0, x: 103, ..first }.repeats(first));
        assert!(!Click { millis: 1600.0, ..first }.repeats(first));
        assert!(!Click { millis: 1200.0, y: 160, ..first }.repeats(first));
    }
}
