//! Decides whether to believe an answer that lists less than is known.
//!
//! A registry that is being restored, or a cache that lists only what it holds, answers with a list that is
//! too short. Believing it would resolve drift and show a service as up to date.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::time::{Span, Timestamp};
use goliash_shared::version;

use crate::state::UnconfirmedLoss;

/// Losing up to this many names is an ordinary withdrawal.
const ORDINARY_LOSS: usize = 2;
/// A list is much shorter once it has shrunk by one part in this many.
const MUCH_SHORTER: usize = 4;
/// How many versions of each form count as the newest.
const NEWEST_VERSIONS: usize = 10;
/// A first number from here up is a year, a date or a build number.
const LARGE_NUMBER: u64 = 1000;
const CONFIRMING_ANSWERS: u32 = 3;
const CONFIRMING_INTERVALS: i64 = 2;
const SAMPLE_SIZE: usize = 16;

/// The names that are known, and those that an answer gives.
pub struct Listing<'a> {
    /// What the names are, in the plural, such as `tags`.
    pub noun: &'static str,
    pub known: BTreeSet<&'a str>,
    pub answered: BTreeSet<&'a str>,
}

#[derive(Clone, Copy)]
pub struct Timing {
    /// By the checker's clock.
    pub checked_at: Timestamp,
    /// By the server's clock, which measures the wait, since agents' clocks differ.
    pub received_at: Timestamp,
    /// Between two checks.
    pub interval: Span,
}

/// Why an answer is not believed.
#[derive(Debug, PartialEq)]
pub struct Distrust {
    pub reason: String,
    /// To pass in with the next answer. None for an empty list, which nothing confirms.
    pub unconfirmed: Option<UnconfirmedLoss>,
}

/// `earlier` comes from the answer before this one, if that was not believed.
pub fn judge(
    listing: &Listing<'_>,
    earlier: Option<&UnconfirmedLoss>,
    timing: Timing,
) -> Result<(), Distrust> {
    let Listing { noun, known, answered } = listing;
    if answered.is_empty() && !known.is_empty() {
        let reason = format!("the answer lists no {noun} where {} are known, so it is ignored", known.len());
        return Err(Distrust { reason, unconfirmed: None });
    }
    let mut missing: Vec<&str> = known.difference(answered).copied().collect();
    if missing.len() <= ORDINARY_LOSS || !(listing.is_much_shorter() || listing.newest_lost() > ORDINARY_LOSS)
    {
        return Ok(());
    }

    let (since, answers) = match earlier.filter(|earlier| listing.agrees_with(earlier, missing.len())) {
        Some(earlier) => {
            (earlier.since, earlier.answers + u32::from(earlier.last_checked_at != timing.checked_at))
        }
        None => (timing.received_at, 1),
    };
    let wait = Span::seconds(timing.interval.as_seconds().saturating_mul(CONFIRMING_INTERVALS));
    if answers >= CONFIRMING_ANSWERS && timing.received_at - since >= wait {
        return Ok(());
    }
    missing.sort_by_cached_key(|name| Reverse(version::numbers(name)));
    let reason = format!(
        "the answer lacks {} of the {} known {noun}, such as {}, so it is ignored until \
         {CONFIRMING_ANSWERS} answers in a row agree over at least {wait}",
        missing.len(),
        known.len(),
        missing[0],
    );
    let unconfirmed = UnconfirmedLoss {
        since,
        answers,
        last_checked_at: timing.checked_at,
        missing: missing.len(),
        sample: missing.into_iter().take(SAMPLE_SIZE).map(str::to_owned).collect(),
    };
    Err(Distrust { reason, unconfirmed: Some(unconfirmed) })
}

impl Listing<'_> {
    fn is_much_shorter(&self) -> bool {
        let shrinkage = self.known.len().saturating_sub(self.answered.len());
        shrinkage > ORDINARY_LOSS && shrinkage * MUCH_SHORTER >= self.known.len()
    }

    /// How many names of the newest versions are gone with nothing newer in their place. A repository that
    /// keeps only its last builds loses many, but always gains newer ones.
    fn newest_lost(&self) -> usize {
        #[derive(Default)]
        struct Change {
            lost: usize,
            is_known: bool,
        }
        // Each form is ranked apart, or dates and build numbers would outrank every release.
        let mut forms: BTreeMap<(usize, bool), BTreeMap<Vec<u64>, Change>> = BTreeMap::new();
        for name in self.known.union(&self.answered) {
            let Some(numbers) = version::numbers(name) else { continue };
            let form = (numbers.len(), numbers.first().is_some_and(|first| *first >= LARGE_NUMBER));
            let change = forms.entry(form).or_default().entry(numbers).or_default();
            change.lost += usize::from(!self.answered.contains(name));
            change.is_known |= self.known.contains(name);
        }
        let newest = forms.values().flat_map(|versions| {
            versions.values().rev().take(NEWEST_VERSIONS).take_while(|change| change.is_known)
        });
        newest.map(|change| change.lost).sum()
    }

    /// The lists need not be equal, or a repository that gains and prunes tags all day could never be confirmed.
    fn agrees_with(&self, earlier: &UnconfirmedLoss, missing: usize) -> bool {
        let tolerance = ORDINARY_LOSS.max(self.answered.len() / 10);
        missing.abs_diff(earlier.missing) <= tolerance
            && earlier.sample.iter().all(|name| !self.answered.contains(name.as_str()))
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    fn releases(minors: Range<u32>) -> Vec<String> {
        minors.map(|minor| format!("1.{minor}.0")).collect()
    }

    fn dates(days: Range<u32>) -> Vec<String> {
        days.map(|day| format!("202601{day:02}")).collect()
    }

    /// Whether each answer is believed. Each comes with the minute of its check, and checks are hourly.
    fn believed(known: &[String], answers: &[(i64, &[String])]) -> Vec<bool> {
        let mut earlier = None;
        let judge_next = |(minute, answered): &(i64, &[String])| {
            let listing = Listing {
                noun: "tags",
                known: known.iter().map(String::as_str).collect(),
                answered: answered.iter().map(String::as_str).collect(),
            };
            let at = Timestamp::from_seconds(60 * minute);
            let timing = Timing { checked_at: at, received_at: at, interval: Span::hours(1) };
            let outcome = judge(&listing, earlier.as_ref(), timing);
            let is_believed = outcome.is_ok();
            earlier = outcome.err().and_then(|distrust| distrust.unconfirmed);
            is_believed
        };
        answers.iter().map(judge_next).collect()
    }

    #[test]
    fn only_a_large_loss_or_one_of_the_newest_tags_is_doubted() {
        let with_dates = |minors| [releases(minors), dates(1..29)].concat();
        for (case, known, answered, expected) in [
            ("a first answer may be empty", vec![], vec![], true),
            ("the two newest are withdrawn", releases(0..40), releases(0..38), true),
            ("two of three are withdrawn", releases(0..3), releases(0..1), true),
            ("some old ones are pruned", releases(0..40), releases(8..40), true),
            ("only the last builds are kept", releases(0..10), releases(7..17), true),
            ("the only tag is gone", releases(0..1), vec![], false),
            ("half is gone", releases(0..40), releases(20..40), false),
            ("the three newest are gone", releases(0..40), releases(0..37), false),
            ("the same, below date tags", with_dates(0..40), with_dates(0..37), false),
            ("old ones stand in for the newest", releases(10..40), releases(0..30), false),
        ] {
            assert_eq!(believed(&known, &[(0, &answered)]), [expected], "{case}");
        }
    }

    #[test]
    fn a_loss_is_confirmed_by_three_answers_over_two_intervals() {
        let (known, short) = (releases(0..40), releases(0..20));
        let at =
            |minutes: &[i64]| believed(&known, &Vec::from_iter(minutes.iter().map(|at| (*at, &short[..]))));
        assert_eq!(at(&[0, 60, 120]), [false, false, true]);
        assert_eq!(at(&[0, 1, 2, 119, 120]), [false, false, false, false, true]);
        assert_eq!(at(&[0, 600, 601]), [false, false, true]);
        assert_eq!(at(&[0, 600, 600]), [false; 3], "an answer that is delivered twice counts once");
    }

    #[test]
    fn an_empty_or_different_answer_starts_the_count_again() {
        let (known, short) = (releases(0..40), releases(0..20));
        for other in [vec![], releases(0..5), releases(20..40)] {
            let answers = [(0, &short[..]), (60, &other), (120, &short), (180, &short), (240, &short)];
            assert_eq!(believed(&known, &answers), [false, false, false, false, true]);
        }
        assert_eq!(believed(&known, &[(0, &[]), (60, &[]), (120, &[]), (9000, &[])]), [false; 4]);
    }

    #[test]
    fn answers_agree_while_the_repository_goes_on_changing() {
        let answers = [releases(30..41), releases(31..42), releases(32..43)];
        let answers = [(0, &answers[0][..]), (60, &answers[1]), (120, &answers[2])];
        assert_eq!(believed(&releases(0..40), &answers), [false, false, true]);
    }
}
