//! Version ranges as advisories write them, and whether a tag lies in one.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::str::FromStr;

use super::order::{compare, is_exact};
use super::tag::Tag;
use super::words::Stage;

const OPERATORS: [(&str, &[Ordering]); 8] = [
    ("<=", &[Less, Equal]),
    (">=", &[Equal, Greater]),
    ("≤", &[Less, Equal]),
    ("≥", &[Equal, Greater]),
    ("==", &[Equal]),
    ("<", &[Less]),
    (">", &[Greater]),
    ("=", &[Equal]),
];

/// Such as `<1.11.5 || >=1.12.0, <1.12.1`. A bare `1.11` is that whole line.
#[derive(Debug, Clone)]
pub struct Range(Vec<Vec<Bound>>);

#[derive(Debug, Clone)]
struct Bound {
    /// How a version within the bound may compare with it.
    accepts: &'static [Ordering],
    version: String,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum RangeError {
    #[error(
        "{0:?} is no version; write a range as <1.11.5, as 1.11, or as >=1.12.0, <1.12.1, with || between several"
    )]
    NoVersion(String),
    #[error("no version is in {0:?}, since all its parts must hold; put || between alternatives")]
    Empty(String),
}

impl FromStr for Range {
    type Err = RangeError;

    fn from_str(text: &str) -> Result<Self, RangeError> {
        text.split("||").map(bounds).collect::<Result<_, _>>().map(Self)
    }
}

impl Range {
    /// None when the tag's name does not tell, as for `latest`, a commit, or `1.11` beside `<1.11.5`.
    pub fn contains(&self, tag: &str) -> Option<bool> {
        let within = |bounds: &Vec<Bound>| decide(bounds.iter().map(|bound| bound.admits(tag)), false);
        decide(self.0.iter().map(within), true)
    }
}

/// One `decisive` answer settles it. Otherwise an unknown one leaves it unknown.
fn decide(answers: impl Iterator<Item = Option<bool>>, decisive: bool) -> Option<bool> {
    let answers: Vec<Option<bool>> = answers.collect();
    if answers.contains(&Some(decisive)) {
        Some(decisive)
    } else {
        (!answers.contains(&None)).then_some(!decisive)
    }
}

fn bounds(text: &str) -> Result<Vec<Bound>, RangeError> {
    let spelt_out = text.split_once(" - ").map(|(first, last)| format!(">={first}, <={last}"));
    let (mut rest, mut bounds) = (spelt_out.as_deref().unwrap_or(text).trim(), Vec::new());
    loop {
        let operator = OPERATORS
            .iter()
            .find_map(|(sign, accepts)| Some((rest.strip_prefix(sign)?.trim_start(), *accepts)));
        let (after, accepts) = operator.unwrap_or((rest, &[Equal]));
        let (word, after) = after
            .split_at(after.find(|c: char| c.is_whitespace() || ",<>".contains(c)).unwrap_or(after.len()));
        let version = word
            .trim_end_matches(".x")
            .trim_end_matches(".X")
            .trim_end_matches(".*")
            .trim_start_matches(['v', 'V']);
        if !version.starts_with(|first: char| first.is_ascii_alphanumeric()) || Tag::parse(version).is_none()
        {
            return Err(RangeError::NoVersion(if word.is_empty() { text.trim() } else { word }.to_owned()));
        }
        bounds.push(Bound { accepts, version: version.to_owned() });
        rest = after.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
        if rest.is_empty() {
            break;
        }
    }
    // `<1.11.5, >=1.12.0` would match nothing, and so pass for an all-clear.
    let is_above = |lower: &Bound, upper: &Bound| {
        !lower.accepts.contains(&Less)
            && !upper.accepts.contains(&Greater)
            && compare(&lower.version, &upper.version) == Some(Greater)
    };
    match bounds.iter().any(|lower| bounds.iter().any(|upper| is_above(lower, upper))) {
        true => Err(RangeError::Empty(text.trim().to_owned())),
        false => Ok(bounds),
    }
}

impl Bound {
    fn admits(&self, name: &str) -> Option<bool> {
        let possible = self.orderings(name)?;
        let accepted = possible.iter().filter(|ordering| self.accepts.contains(ordering)).count();
        (accepted == 0 || accepted == possible.len()).then_some(accepted > 0)
    }

    /// How the release behind a tag may compare with the bound.
    fn orderings(&self, name: &str) -> Option<Vec<Ordering>> {
        let (tag, bound) = (Tag::parse(name)?, Tag::parse(&self.version)?);
        let (own, first) = (*tag.numbers.first()?, *bound.numbers.first()?);
        let is_a_counter =
            tag.may_be_hash() || (tag.is_single_number() && own >= 100 && !bound.is_single_number());
        if tag.scheme != bound.scheme
            || is_a_counter
            || (own >= 1000) != (first >= 1000)
            || (tag.prefix_matters && tag.prefix != bound.prefix)
        {
            return compare(name, &self.version).map(|ordering| vec![ordering]);
        }
        let shared = tag.numbers.len().min(bound.numbers.len());
        let are_zeros = |numbers: &[u64]| numbers[shared..].iter().all(|number| *number == 0);
        let is_whole_line =
            bound.stage == Stage::Release && bound.fixes.is_empty() && bound.builds.is_empty();
        Some(
            match (
                tag.numbers[..shared].cmp(&bound.numbers[..shared]),
                tag.numbers.len().cmp(&bound.numbers.len()),
            ) {
                (Equal, Less) if are_zeros(&bound.numbers) && tag.stage == Stage::Release => {
                    vec![Equal, Greater]
                }
                (Equal, Less) => return None,
                (Equal, _) if is_whole_line && self.accepts == [Equal] => vec![Equal],
                (Equal, Greater) if !is_whole_line => return None,
                (Equal, Greater) if are_zeros(&tag.numbers) => vec![tag.stage.cmp(&Stage::Release)],
                // `<=1.11` takes in all of 1.11, and tools disagree on `>1.11`.
                (Equal, Greater) if self.accepts == [Greater] => return None,
                (Equal, Greater) => vec![Equal],
                (Equal, Equal) => match tag.release().cmp(&bound.release()) {
                    Equal if !bound.builds.is_empty() => vec![compare(name, &self.version)?],
                    Equal if !is_exact(name) && self.accepts == [Greater] => return None,
                    ordering => vec![ordering],
                },
                (ordering, _) => vec![ordering],
            },
        )
    }
}
