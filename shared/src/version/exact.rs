//! Finds the release behind a moving or short tag. Digests decide; this chooses which to ask for, and
//! which of the matches to show.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::list::TagList;
use super::tag::{Scheme, Tag};
use super::words::{self, Stage};

/// The tag that says best what `running` is, among those that share its digest: `1.27.3` for `latest`,
/// `16.4-alpine` for `16-alpine`. `None` when none says more than `running` does.
pub fn exact_version<'a>(running: &str, same_digest: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wanted = Wanted::new(running);
    let versions = same_digest.into_iter().filter_map(|name| Some((name, Tag::parse(name)?)));
    versions
        .filter(|(_, tag)| wanted.is_refined_by(tag) && !tag.may_be_hash())
        .max_by_key(|(name, tag)| {
            let precision = if tag.scheme == Scheme::Numbers { tag.numbers.len() } else { 1 };
            let detail = (precision, tag.fixes.len(), Reverse(name.len()), Reverse(*name));
            (precision.min(3), tag.stage, Reverse(wanted.distance(tag)), detail)
        })
        .map(|(name, _)| name)
}

impl TagList {
    /// The tags that may share `running`'s digest, likeliest first. Ask for as many as the registry allows.
    pub fn exact_candidates(&self, running: &str) -> Vec<&str> {
        let wanted = Wanted::new(running);
        let candidates: Vec<_> = self
            .entries
            .iter()
            .filter(|entry| wanted.is_refined_by(&entry.tag) && !self.is_hash(&entry.tag))
            .collect();
        let aliases: BTreeSet<_> = (candidates.iter().map(|entry| &entry.tag))
            .flat_map(|tag| (1..tag.numbers.len()).map(move |length| (flavour(tag), &tag.numbers[..length])))
            .collect();

        // `stable` may follow an older release line, and a running image may be a few releases old. So
        // the search widens evenly in both directions.
        let mut lines: BTreeMap<_, Vec<(&[u64], usize)>> = BTreeMap::new();
        let mut ranked = Vec::new();
        for entry in candidates {
            let tag = &entry.tag;
            let is_alias = tag.fixes.is_empty() && aliases.contains(&(flavour(tag), &tag.numbers[..]));
            let is_dotted = tag.scheme == Scheme::Numbers && tag.numbers.len() > 1;
            let is_unwanted_stage = tag.stage != Stage::Release && !wanted.is_prerelease;
            let tier = (is_alias, is_unwanted_stage, !is_dotted, wanted.distance(tag));

            let line = &tag.numbers[..(tag.numbers.len() - 1).min(2)];
            let seen = lines.entry(tier).or_default();
            match seen.last_mut() {
                Some((last, count)) if *last == line => *count += 1,
                _ => seen.push((line, 0)),
            }
            let depth = seen.len() + seen.last().map_or(0, |(_, count)| *count);
            ranked.push(((tier, depth), entry.name.as_str()));
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, name)| name).collect()
    }
}

/// What the running tag says about itself.
struct Wanted {
    version: Option<Tag>,
    words: Vec<String>,
    is_prerelease: bool,
}

impl Wanted {
    fn new(running: &str) -> Self {
        let version = Tag::parse(running);
        // A moving tag's words are read as the flavour of some version, so both sides are spelt alike.
        let read = version.clone().or_else(|| Tag::parse(&format!("0.0.0-{}", running.trim())));
        let mut words: Vec<String> = read.iter().flat_map(flavour_words).collect();
        words.retain(|word| word != "latest");
        let channels = running.to_ascii_lowercase();
        words.extend(channels.split('-').filter(|word| words::stage(word).is_some()).map(str::to_owned));
        Self { version, words, is_prerelease: read.is_some_and(|tag| tag.stage != Stage::Release) }
    }

    fn is_refined_by(&self, tag: &Tag) -> bool {
        self.version.as_ref().is_none_or(|short| {
            let detail = |tag: &Tag| tag.stage_counter.len() + tag.fixes.len() + tag.builds.len();
            short.is_short_for(tag) || (short.numbers == tag.numbers && detail(tag) > detail(short))
        })
    }

    /// How many of the running tag's words the tag lacks, then how many it adds.
    fn distance(&self, tag: &Tag) -> (usize, usize) {
        let words: Vec<String> = flavour_words(tag).collect();
        let lacks = self.words.iter().filter(|word| !words.contains(word)).count();
        let adds = words.iter().filter(|word| !self.words.contains(word)).count();
        (lacks, adds + usize::from(tag.hash.is_some()))
    }
}

fn flavour(tag: &Tag) -> (&str, &str, &[u64]) {
    (&tag.prefix, &tag.suffix, &tag.base)
}

/// A base system's release is a word of its own, so `alpine3.20` is `alpine` and a little more.
fn flavour_words(tag: &Tag) -> impl Iterator<Item = String> {
    let words = tag.prefix.split('-').chain(tag.suffix.split(['-', '@'])).filter(|word| !word.is_empty());
    words.map(str::to_owned).chain((!tag.base.is_empty()).then(|| format!("{:?}", tag.base)))
}
