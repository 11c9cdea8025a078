//! Says where a running tag stands among a repository's tags, and which to offer.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::doubt::Doubt;
use super::facts::{FactReader, Questions};
use super::judge::{Judge, first};
use super::list::{Entry, TagList};
use super::order::are_near;
use super::policy::Policy;
use super::strays::SERIES;
use super::tag::{Role, Tag};
use super::verdict::{Reason, Verdict};
use super::words::{self, Stage};
use crate::time::Span;

/// How long a stable channel may stand still while the others go on.
const LONGEST_PAUSE: Span = Span::days(365);

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Survey {
    pub standing: Standing,
    /// Why the standing is unknown. A survey has one exactly then.
    pub doubt: Option<Doubt>,
    /// Every accepted version above the running one, oldest first, in one spelling each.
    pub newer: Vec<String>,
    /// The offer, or the running tag when it is current, or an older tag when the running one is above all that
    /// are accepted. `None` when later releases may exist that cannot be offered.
    pub newest_accepted: Option<String>,
    /// The newest tag, when only the pinned major keeps it from being accepted.
    pub beyond_pin: Option<String>,
    /// The same flavour on a newer base system, when that has a newer version than the offer.
    pub newer_base: Option<String>,
    /// Until these are answered the offer may be a preview or a leftover, but the tag is never wrongly current.
    pub questions: Questions,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// Nothing can be offered, but nothing shows that the running tag is the newest either.
    #[default]
    Unknown,
    /// The list holds the running release, and no later one that the policy could accept.
    Current,
    Behind,
}

impl Survey {
    /// The tag to offer.
    pub fn newest(&self) -> Option<&str> {
        self.newer.last().map(String::as_str)
    }
}

impl TagList {
    /// Where a running tag stands. It can be behind without being in the list, but not current.
    pub fn survey(&self, running: &str, policy: &Policy) -> Survey {
        let mut facts = FactReader::new(&self.facts);
        let Some(mut judge) = Judge::new(self, running, policy, &mut facts) else {
            return Survey { doubt: Some(Doubt::NoVersion), ..Survey::default() };
        };
        let judged = judge.judge(&mut facts);
        let name = |entry: &Entry| entry.name.clone();
        let offer = first(&judged, Reason::Offered);
        let (standing, doubt, newest_accepted) = match offer {
            Some(offer) => (Standing::Behind, None, Some(name(offer))),
            None => match prove_current(&judge, &mut facts) {
                Ok(()) => (Standing::Current, None, Some(running.to_owned())),
                Err(doubt) => {
                    (Standing::Unknown, Some(doubt.clone()), newest_below(&judge, &doubt).map(name))
                }
            },
        };
        let newer =
            judged.iter().rev().filter(|(_, reason)| matches!(reason, Reason::Offered | Reason::Superseded));
        Survey {
            standing,
            doubt,
            newer: newer.map(|(entry, _)| name(entry)).collect(),
            newest_accepted,
            beyond_pin: first(&judged, Reason::Pinned).map(name),
            newer_base: offer.and_then(|offer| judge.newer_base(&judged, &offer.tag, false)).map(name),
            questions: facts.questions,
        }
    }

    /// A verdict on every tag that looks newer than the running one, newest first.
    pub fn explain(&self, running: &str, policy: &Policy) -> Vec<Verdict> {
        let mut facts = FactReader::new(&self.facts);
        let Some(mut judge) = Judge::new(self, running, policy, &mut facts) else { return Vec::new() };
        let judged = judge.judge(&mut facts);
        judged.into_iter().map(|(entry, reason)| Verdict::new(&entry.name, reason, running)).collect()
    }
}

/// What a tag with nothing to offer must pass to be current.
fn prove_current(judge: &Judge<'_>, facts: &mut FactReader<'_>) -> Result<(), Doubt> {
    let (list, running) = (judge.list, &judge.running);
    if let Some(pin) = judge.policy.pin_major.filter(|_| judge.is_above_pin(running)) {
        return Err(Doubt::AbovePin { pin });
    }
    if !is_counted(judge) {
        return Err(Doubt::NoVersion);
    }
    let is_filtered_out = judge.policy.filter.is_some_and(|filter| !filter(judge.running_name));
    let is_running = |entry: &&Entry| {
        entry.tag.release() == running.release()
            && (is_filtered_out || (entry.tag.builds == running.builds && entry.tag.hash == running.hash))
    };
    let listed = (list.numbered(&running.numbers).iter().filter(is_running))
        .filter(|entry| judge.mismatch(entry).is_none())
        .max_by_key(|entry| judge.likeness(entry))
        .ok_or(if is_filtered_out { Doubt::OutsideFilter } else { Doubt::NotListed })?;

    if let Some(other) = judge.numberings.possible_successors().find(|other| !judge.is_above_pin(&other.tag))
    {
        return Err(Doubt::SchemeChanged { other: other.name.clone() });
    }
    // While `latest` is the running release, later tags of other kinds are not releases yet.
    if let Some(later) = judge.later_release().filter(|_| list.is_latest(listed, facts) != Some(true)) {
        let is_own_flavour = later.tag.is_same_variant(running) && !judge.family.has_choices();
        let later = later.name.clone();
        return Err(if is_own_flavour {
            Doubt::FormChanged { later }
        } else {
            Doubt::FlavourDropped { later }
        });
    }
    if let Some(later) = surviving_channel(list, listed, facts) {
        return Err(Doubt::FlavourDropped { later: later.name.clone() });
    }
    let is_fixed_inside = |entry: &&Entry| {
        has_later_part(&entry.name, judge.running_name)
            && judge.policy.filter.is_none_or(|filter| filter(&entry.name))
    };
    if let Some(later) = list.numbered(&running.numbers).iter().find(is_fixed_inside) {
        return Err(Doubt::FormChanged { later: later.name.clone() });
    }
    match possible_fix(judge).or_else(|| possible_rebuild(judge)) {
        Some(fix) if facts.share_image(&[&listed.name], &[&fix.name]) != Some(true) => {
            Err(Doubt::FormChanged { later: fix.name.clone() })
        }
        _ => Ok(()),
    }
}

/// The newest tag of a channel such as `edge-`, unless dates show that the `stable-` one beside it is still kept up.
fn surviving_channel<'a>(list: &'a TagList, own: &Entry, facts: &mut FactReader<'_>) -> Option<&'a Entry> {
    let is_named = |tag: &Tag, names: fn(&str) -> bool| tag.prefix.strip_suffix('-').is_some_and(names);
    let mut later = (list.entries.iter().take_while(|entry| entry.tag.numbers > own.tag.numbers))
        .filter(|entry| is_named(&own.tag, words::names_stable) && is_named(&entry.tag, words::is_channel));
    let newest = later.next().filter(|_| later.nth(SERIES - 2).is_some())?;
    let [own_built, newest_built] = [own, newest].map(|entry| facts.built(&entry.name));
    let is_kept_up = own_built.zip(newest_built).is_some_and(|(own, newest)| newest - own <= LONGEST_PAUSE);
    (!is_kept_up).then_some(newest)
}

/// Whether a second version in the tag has had a fix, as in `0.45.0-kafka-3.8.1` after `0.45.0-kafka-3.8.0`.
fn has_later_part(name: &str, running: &str) -> bool {
    fn patch(part: &str) -> Option<(&str, u64)> {
        let (line, patch) = part.rsplit_once('.').filter(|(line, _)| line.contains('.'))?;
        Some((line, patch.parse().ok()?))
    }
    let is_later = |(part, own): (&str, &str)| {
        patch(part).zip(patch(own)).is_some_and(|(part, own)| part.0 == own.0 && part.1 > own.1)
    };
    let mut differing = name.split('-').zip(running.split('-')).filter(|(part, own)| part != own);
    name.split('-').count() == running.split('-').count()
        && differing.next().is_some_and(is_later)
        && differing.next().is_none()
}

/// A number is a counter only beside others. Alone, `4829173` may be a commit hash and `login-2` a branch.
fn is_counted(judge: &Judge<'_>) -> bool {
    let running = &judge.running;
    let is_neighbour = |Entry { tag, .. }: &Entry| {
        tag.prefix == running.prefix
            && tag.rank(running).is_ne()
            && (!running.may_be_hash() || are_near(tag.numbers[0], running.numbers[0]))
    };
    let needs_neighbour = running.may_be_hash() || (running.is_single_number() && !running.prefix.is_empty());
    !needs_neighbour || judge.list.entries.iter().any(is_neighbour)
}

/// With `7.4.1` but no `7.4.0` in the list, `7.4` is either a short tag or the release that `7.4.1` fixes.
fn possible_fix<'a>(judge: &Judge<'a>) -> Option<&'a Entry> {
    let running = &judge.running;
    let beneath = || {
        judge
            .list
            .entries
            .iter()
            .filter(|Entry { tag, .. }| running.is_short_for(tag) && tag.stage == Stage::Release)
    };
    let first_number = beneath().map(|entry| entry.tag.numbers[running.numbers.len()]).min();
    beneath().filter(|_| running.numbers.len() > 1 && first_number == Some(1)).find(
        |Entry { name, tag, .. }| {
            tag.is_same_variant(running)
                && tag.suffix == running.suffix
                && tag.hash.is_none()
                && judge.policy.filter.is_none_or(|filter| filter(name))
        },
    )
}

/// `10133-1` is either what `10133` points at, or its fix. Where every release has such a tag, it is the former.
fn possible_rebuild<'a>(judge: &Judge<'a>) -> Option<&'a Entry> {
    let (list, running) = (judge.list, &judge.running);
    let rebuild_of = |plain: &Tag| {
        list.numbered(&plain.numbers).iter().find(|Entry { name, tag, .. }| {
            tag.release() == plain.release()
                && tag.is_same_variant(plain)
                && tag.hash.is_none()
                && matches!(&tag.builds[..], [build] if build.role == Role::LikelyCounter && build.numbers < vec![8])
                && judge.policy.filter.is_none_or(|filter| filter(name))
        })
    };
    let rebuild = rebuild_of(running).filter(|_| running.builds.is_empty())?;
    let mut earlier = judge.accepted().filter(|entry| entry.tag.numbers < running.numbers).take(SERIES);
    earlier.any(|entry| rebuild_of(&entry.tag).is_none()).then_some(rebuild)
}

/// The newest accepted tag, when the running one is above it.
fn newest_below<'a>(judge: &Judge<'a>, doubt: &Doubt) -> Option<&'a Entry> {
    if !matches!(doubt, Doubt::AbovePin { .. } | Doubt::OutsideFilter | Doubt::NotListed) {
        return None;
    }
    let newest = judge.accepted().next().filter(|_| judge.later_release().is_none())?;
    let spellings = judge.accepted().take_while(|entry| entry.tag.rank(&newest.tag).is_eq());
    spellings.max_by_key(|entry| judge.likeness(entry))
}
