//! A target's platform versions through time.

use goliash_shared::platform::Product;
use goliash_shared::time::Timestamp;
use serde::{Deserialize, Serialize};

use crate::log::platform::Installed;

/// Oldest first, each lasting until the next. None where snapshots named no version.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Platforms(pub(super) Vec<(Timestamp, Option<Installed>)>);

/// One version, and for how long it was reported.
#[derive(Clone, Copy)]
pub struct PlatformAt<'a> {
    pub installed: &'a Installed,
    pub since: Timestamp,
    pub until: Option<Timestamp>,
}

impl Platforms {
    pub(super) fn set(&mut self, at: Timestamp, installed: Option<Installed>) {
        self.0.push((self.0.last().map_or(at, |(last, _)| at.max(*last)), installed));
    }

    /// Newest first.
    pub fn periods(&self) -> impl Iterator<Item = PlatformAt<'_>> {
        self.0.iter().enumerate().rev().filter_map(|(index, (since, installed))| {
            let until = self.0.get(index + 1).map(|(next, _)| *next);
            Some(PlatformAt { installed: installed.as_ref()?, since: *since, until })
        })
    }

    /// The last that was reported up to `moment`, even if it was no longer by then.
    pub fn at(&self, moment: Timestamp) -> Option<PlatformAt<'_>> {
        self.periods().find(|period| period.since <= moment)
    }

    /// What the last event said.
    pub fn logged(&self) -> Option<&Installed> {
        self.0.last()?.1.as_ref()
    }

    /// The calendars that its versions need. A name that an agent made up is never asked for.
    pub fn products(&self) -> impl Iterator<Item = Product> {
        self.periods().filter_map(|period| period.installed.product.parse().ok())
    }
}
