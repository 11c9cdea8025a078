//! The one place that decides a cell's state. `current` can be made only from [`Evidence`].

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};

use goliash_shared::api::{CellDrift, DriftKind, State};
use goliash_shared::version::{self, Doubt, Standing};

use super::cell::CellInput;
use super::comparison::{Source, UpstreamComparison};
use crate::estate::{ImageView, NONE, Version};
use crate::state::{Check, EstateAt};

pub const STALE: &str = "Its target has stopped reporting, so this is the last that is known.";

/// A state with its reason in plain words.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Verdict {
    state: State,
    reason: String,
}

/// Something that was seen lately, and that could have said otherwise.
#[derive(Clone)]
pub enum Evidence {
    /// A whole and recent list of tags has nothing newer.
    Newest { repository: String },
    /// The same list has only a smaller step than the policy tracks.
    WithinPolicy { newest: String },
    /// Every environment, and at least two, runs this one image.
    SameEverywhere,
}

impl Verdict {
    pub fn state(&self) -> State {
        self.state
    }

    pub fn into_reason(self) -> String {
        self.reason
    }

    /// Whatever else holds, a known exploited vulnerability needs attention. No other finding changes a state.
    pub fn with_exploited(self, ids: &[String]) -> Self {
        let Some(first) = ids.first() else { return self };
        let own = match ids.len() {
            1 => format!("It has {first}, which is known to be exploited."),
            count => format!("It has {count} known exploited vulnerabilities, such as {first}."),
        };
        let has_more = self.state <= State::Behind || self.reason == STALE;
        Self {
            state: State::Attention,
            reason: if has_more { format!("{own} {}", self.reason) } else { own },
        }
    }

    /// `drifts` are those that rest only on what ran.
    pub fn of_the_past(drifts: &[CellDrift]) -> Self {
        drifts.first().map_or_else(|| Self::unknown("The past is not judged."), Self::of_drift)
    }

    pub fn of_drift(drift: &CellDrift) -> Self {
        Self { state: drift.kind.state(), reason: sentence(drift) }
    }

    pub fn unknown(reason: impl Into<String>) -> Self {
        Self { state: State::Unknown, reason: reason.into() }
    }

    fn current(evidence: Evidence) -> Self {
        let reason = match evidence {
            Evidence::Newest { repository } => {
                format!("{repository} has no newer release that the policy accepts.")
            }
            Evidence::WithinPolicy { newest } => {
                format!("{newest} is out, a smaller step than the policy tracks.")
            }
            Evidence::SameEverywhere => "Every environment runs the same image.".to_owned(),
        };
        Self { state: State::Current, reason }
    }
}

/// `line` holds all the line's cells, `cell` among them, and `drifts` are the cell's.
pub fn of_cell<'a>(
    view: &EstateAt<'_>,
    comparison: &UpstreamComparison<'a>,
    line: &[CellInput<'a>],
    cell: &CellInput<'a>,
    drifts: &[CellDrift],
) -> Verdict {
    if let Some(state) = drifts.iter().map(|drift| drift.kind.state()).min() {
        let mut worst_first: Vec<&CellDrift> = drifts.iter().collect();
        worst_first.sort_by_key(|drift| drift.kind.state());
        let sentences = worst_first.into_iter().map(sentence).chain(cell.stale.then(|| STALE.to_owned()));
        return Verdict { state, reason: sentences.collect::<Vec<String>>().join(" ") };
    }
    if cell.stale {
        return Verdict::unknown(STALE);
    }
    if let Some(doubt) = super::rollout::doubt(view, cell) {
        return Verdict::unknown(doubt);
    }
    let is_the_same = LazyCell::new(|| same_everywhere(comparison, line));
    let proof = |image: ImageView<'a>| match has_no_order(comparison, image) {
        true => is_the_same.clone(),
        false => newest_release(view, comparison, image)
            .and_then(|evidence| is_not_overtaken(comparison, line, cell, image).map(|()| evidence)),
    };
    let mut judged = HashSet::new();
    match cell.images().filter(|image| judged.insert(*image)).map(proof).reduce(Result::and) {
        None => Verdict::unknown("A Compose file declares it, and nothing is known to run."),
        Some(proof) => proof.map_or_else(Verdict::unknown, Verdict::current),
    }
}

/// The evidence that an image is up to date with its registry, or why there is none.
pub fn newest_release<'a>(
    view: &EstateAt<'_>,
    comparison: &UpstreamComparison<'a>,
    image: ImageView<'a>,
) -> Result<Evidence, String> {
    let Some(source) = comparison.source(image) else {
        let reason = if image.is_readable() {
            "The policy names no repository to compare with."
        } else {
            "This is no valid image reference."
        };
        return Err(reason.to_owned());
    };
    has_trusted_list(view, source)?;
    let Some((tag, offer)) = comparison.tag(image).zip(comparison.offer(image)) else {
        return Err("It is pinned to a digest that no recent release has.".to_owned());
    };
    let is_unresolved =
        offer.is_short || (offer.survey.doubt == Some(Doubt::NoVersion) && version::is_floating(tag));
    if is_unresolved || has_moved_on(comparison, source, image, tag) {
        is_what_its_tag_points_at(comparison, source, image, offer.is_short)?;
    }
    match (offer.survey.standing, offer.survey.newest()) {
        (Standing::Current, _) => Ok(Evidence::Newest { repository: source.name.clone() }),
        (_, Some(newest)) if !comparison.tracks(version::jump(tag, newest)) => {
            Ok(Evidence::WithinPolicy { newest: newest.to_owned() })
        }
        (_, Some(newest)) => Err(format!("{newest} is out.")),
        (_, None) => Err(offer.survey.doubt.as_ref().unwrap_or(&Doubt::NoVersion).to_string()),
    }
}

/// Why an image may have a newer release, or an end of life, that is not known.
pub fn doubt<'a>(
    view: &EstateAt<'_>,
    comparison: &UpstreamComparison<'a>,
    image: ImageView<'a>,
) -> Option<String> {
    let is_behind = comparison.offer(image).is_some_and(|offer| offer.survey.newest().is_some());
    let of_releases = match comparison.source(image) {
        Some(source) if is_behind => has_trusted_list(view, source).err(),
        _ => newest_release(view, comparison, image).err(),
    };
    of_releases.or_else(|| {
        let product =
            comparison.product(image).filter(|name| !view.estate.upstreams.cycles.contains_key(*name))?;
        let error = view.answer_from(&Check::of_product(product)).error?;
        Some(format!("The end of life of {product} is not known: {}.", error.trim_end_matches('.')))
    })
}

/// Where the policy passes over later releases, an unresolved tag in the earlier environment may be one of them.
fn is_not_overtaken<'a>(
    comparison: &UpstreamComparison<'a>,
    line: &[CellInput<'a>],
    cell: &CellInput<'a>,
    image: ImageView<'a>,
) -> Result<(), String> {
    let has_later = comparison
        .offer(image)
        .is_some_and(|offer| offer.survey.newest().is_some() || offer.survey.beyond_pin.is_some());
    let before = line.iter().take_while(|one| one.environment != cell.environment);
    let Some(earlier) = before.filter(|one| has_later && !one.only_declares()).last() else { return Ok(()) };
    let (own, other) = (comparison.primary_release(cell), comparison.primary_release(earlier));
    if own == other || own.compare(other).is_some() {
        return Ok(());
    }
    let place = comparison.estate.config.environment_name(earlier.environment);
    Err(format!("Later releases exist, and {other} in {place} may be one of them."))
}

fn has_trusted_list(view: &EstateAt<'_>, source: &Source<'_>) -> Result<(), String> {
    if let Some(reason) = &source.incomplete {
        return Err(reason.clone());
    }
    let (name, answer) = (&source.name, view.answer_from(&source.name));
    let cause =
        answer.error.map_or_else(|| ".".to_owned(), |error| format!(": {}.", error.trim_end_matches('.')));
    match source.repository {
        None if cause == "." => Err(format!("{name} has not been checked yet.")),
        None => Err(format!("{name} has never answered{cause}")),
        Some(_) if !answer.is_fresh => {
            Err(format!("The last answer from {name} is too old to rely on{cause}"))
        }
        Some(_) => answer.cache.map_or(Ok(()), |host| {
            Err(format!("{host} answers for {name}, and is a cache that lists only what it holds."))
        }),
    }
}

/// A lone number is short for something even where no longer tag shows it. `17.6` may only have been built again.
fn has_moved_on(
    comparison: &UpstreamComparison<'_>,
    source: &Source<'_>,
    image: ImageView<'_>,
    tag: &str,
) -> bool {
    let is_lone =
        version::is_floating(tag) && version::numbers(tag).is_some_and(|numbers| numbers.len() == 1);
    let now = source.repository.and_then(|known| known.digests.get(tag)).filter(|_| is_lone);
    now.zip(image.digest)
        .is_some_and(|(now, own)| now != comparison.estate.upstreams.whole_image(&source.name, own))
}

/// `17` may be the newest tag of its kind, while what runs under it is some old `17.x`.
fn is_what_its_tag_points_at(
    comparison: &UpstreamComparison<'_>,
    source: &Source<'_>,
    image: ImageView<'_>,
    is_short: bool,
) -> Result<(), String> {
    let kind = if is_short { "stands for several releases" } else { "carries no version" };
    let Some((digest, repository)) = image.digest.zip(source.repository) else {
        return Err(format!("The tag {kind}, and the platform reports no digest to find one by."));
    };
    let whole = comparison.estate.upstreams.whole_image(&source.name, digest);
    match image.tag.and_then(|tag| repository.digests.get(tag)) {
        Some(now) if is_short && now == whole => Ok(()),
        now if repository.outdated.contains(digest) || (now.is_some() && !is_short) => {
            Err("The tag has moved on to another image, and no recent release has the digest that runs."
                .to_owned())
        }
        _ => Err(format!("The tag {kind}, and no recent release in the repository has its digest.")),
    }
}

/// A commit's tag, or any tag when the policy names no upstream. Only other environments can judge it.
pub fn has_no_order<'a>(comparison: &UpstreamComparison<'a>, image: ImageView<'a>) -> bool {
    let is_commit = |tag: &str| {
        !version::is_floating(tag)
            && (version::numbers(tag).is_none()
                || comparison.offer(image).is_some_and(|offer| offer.survey.doubt == Some(Doubt::NoVersion)))
    };
    image.is_readable()
        && (comparison.policy.definition.repository.as_deref() == Some(NONE)
            || image.tag.is_some_and(is_commit))
}

fn same_everywhere<'a>(
    comparison: &UpstreamComparison<'a>,
    line: &[CellInput<'a>],
) -> Result<Evidence, String> {
    let cells = || line.iter().filter(|cell| !cell.only_declares());
    let images: Vec<ImageView<'a>> = cells().flat_map(CellInput::images).collect();
    let whole = |image: &ImageView<'a>| {
        Some(comparison.estate.upstreams.whole_image(image.repository, image.digest?))
    };
    let digests: BTreeSet<_> = images.iter().filter_map(whole).collect();
    let version = images[0].version();
    let may_move = version.tag().is_some_and(version::is_floating);
    let lack = match () {
        () if cells().count() < 2 => "no other environment runs it",
        () if cells().any(|cell| cell.stale) => "the data from another environment is stale",
        () if version == Version::Unknown
            || images.iter().any(|image| !image.version().is_same_release(version)) =>
        {
            "the environments run different versions"
        }
        () if digests.len() > 1 => "the environments run different images under it",
        () if may_move && images.iter().any(|image| image.digest.is_none()) => {
            "no digest shows that they run the same image"
        }
        () => return Ok(Evidence::SameEverywhere),
    };
    Err(format!("The tag can only be compared between environments, and {lack}."))
}

fn sentence(CellDrift { kind, detail, .. }: &CellDrift) -> String {
    let (running, other) = (&detail.running, detail.other.as_deref().unwrap_or_default());
    let place = detail.other_in.as_deref().unwrap_or_default();
    match (kind, &detail.eol) {
        (DriftKind::Env, _) => format!("{running} is behind {place}, which runs {other}."),
        (DriftKind::Upstream, _) => format!("{other} is out."),
        (DriftKind::Inconsistent, _) => "Its targets run different versions.".to_owned(),
        (DriftKind::Declared, _) => format!("{place} declares {other}."),
        (DriftKind::Eol, Some(day)) => format!("The last day of support for {running} is {day}."),
        (DriftKind::Eol, None) => format!("{running} is past its end of life."),
        (DriftKind::Rollout, _) => detail.rollout_sentence(),
    }
}
