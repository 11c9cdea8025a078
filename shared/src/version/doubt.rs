//! Why a running tag is neither current nor behind.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// `Display` gives the reason as a sentence.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Doubt {
    /// A name, a branch or a commit hash.
    NoVersion,
    /// The list lacks the running release, so it may lack later ones too.
    NotListed,
    AbovePin {
        pin: u64,
    },
    /// The tag filter accepts neither the running release nor a later one.
    OutsideFilter,
    FlavourDropped {
        later: String,
    },
    /// A later tag has the running flavour, but may be no release of its family.
    FormChanged {
        later: String,
    },
    /// Neither names nor facts tell whether `other` came before or after the running tag.
    SchemeChanged {
        other: String,
    },
}

impl fmt::Display for Doubt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoVersion => write!(formatter, "The tag carries no version."),
            Self::NotListed => {
                write!(formatter, "The registry lists neither this tag nor a newer one like it.")
            }
            Self::AbovePin { pin } => {
                write!(formatter, "This version is above the pinned major version, {pin}.")
            }
            Self::OutsideFilter => {
                write!(formatter, "The tag filter accepts neither this version nor a newer one.")
            }
            Self::FlavourDropped { later } => {
                write!(formatter, "Later releases exist, such as {later}, but none in this flavour.")
            }
            Self::FormChanged { later } => {
                write!(formatter, "{later} looks newer, but is written differently and may be no release.")
            }
            Self::SchemeChanged { other } => {
                write!(formatter, "{other} is numbered in another way, and it is not known which is newer.")
            }
        }
    }
}
