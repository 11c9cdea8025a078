//! The one place that decides whether an image counts as scanned.

use goliash_shared::scan::ScanDoubt;
use goliash_shared::time::{Span, Timestamp};

use super::uses::ImageKey;
use crate::estate::{Estate, is_recent};
use crate::state::EstateAt;

/// How old a scan's advisories may be. Own scans are daily, so this also outlasts a weekend's outage.
pub const MAX_AGE: Span = Span::days(7);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unscanned {
    NoDigest,
    NoScan,
    Doubted(ScanDoubt),
    /// With the date of its advisories, if that is known.
    Old(Option<Timestamp>),
}

impl Unscanned {
    pub fn words(self) -> String {
        match self {
            Self::NoDigest => "its platform reports no digest".to_owned(),
            Self::NoScan => "it has no scan yet".to_owned(),
            Self::Doubted(doubt) => doubt.words().to_owned(),
            Self::Old(None) => "its scan is old, or has no date".to_owned(),
            Self::Old(Some(at)) => {
                format!("its scan knows only the advisories up to {}", &at.to_string()[..10])
            }
        }
    }
}

/// Why the lack of a finding proves nothing about an image. None when it does.
pub fn lack(view: &EstateAt<'_>, key: ImageKey<'_>) -> Option<Unscanned> {
    lack_in_log(view.estate, key).or_else(|| {
        let conclusive =
            view.estate.scans.of_image(key.digest()?).filter(|(_, record)| record.doubt.is_none());
        let dates = conclusive
            .filter_map(|(digest, record)| view.latest.scans.get(digest)?.as_of.get(&record.source));
        let dates: Vec<Timestamp> = dates.copied().collect();
        let is_fresh = dates.iter().any(|at| is_recent(*at, MAX_AGE, view.now));
        (!is_fresh).then(|| Unscanned::Old(dates.into_iter().filter(|at| *at <= view.now).max()))
    })
}

/// The same without the scans' ages, which are not in the log.
pub fn lack_in_log(estate: &Estate, key: ImageKey<'_>) -> Option<Unscanned> {
    let Some(digest) = key.digest() else { return Some(Unscanned::NoDigest) };
    match estate.scans.of_image(digest).map(|(_, record)| record.doubt).min() {
        None => Some(Unscanned::NoScan),
        Some(doubt) => doubt.map(Unscanned::Doubted),
    }
}

/// Such as `212 of 240 images scanned`.
pub fn summary(scanned: usize, images: usize) -> String {
    format!("{scanned} of {images} image{} scanned", if images == 1 { "" } else { "s" })
}
