//! Why a tag was offered or not.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    pub tag: String,
    pub reason: Reason,
    /// The reason as a sentence.
    pub why: String,
}

vocabulary! {
    Reason {
        Offered = "offered",
        Superseded = "superseded",
        OtherSpelling = "other_spelling",
        Pinned = "pinned",
        Prerelease = "prerelease",
        Preview = "preview",
        Filtered = "filtered",
        OtherBase = "other_base",
        OtherFlavour = "other_flavour",
        OtherBuildSuffix = "other_build_suffix",
        OtherPrecision = "other_precision",
        OtherScheme = "other_scheme",
        CommitBuild = "commit_build",
        CommitHash = "commit_hash",
        Stray = "stray",
        Leftover = "leftover",
    }
}

impl Verdict {
    pub(super) fn new(tag: &str, reason: Reason, running: &str) -> Self {
        let why = match reason {
            Reason::Offered => "It is the newest tag that the policy accepts.".to_owned(),
            Reason::Superseded => "The policy accepts it, but also a newer tag.".to_owned(),
            Reason::OtherSpelling => {
                format!("Another tag names the same version and looks more like {running}.")
            }
            Reason::Pinned => "Its major version is above the one that the policy pins.".to_owned(),
            Reason::Prerelease => "It is a pre-release or a development build.".to_owned(),
            Reason::Preview => {
                "It looks like a release, but stands for a pre-release or a development build.".to_owned()
            }
            Reason::Leftover => {
                "It belongs to a numbering that the repository's releases do not follow now.".to_owned()
            }
            Reason::OtherBuildSuffix => format!("It counts its builds in another way than {running}."),
            Reason::Filtered => "It does not match the policy's tag filter.".to_owned(),
            Reason::OtherBase => format!("It is built on another release of the base system than {running}."),
            Reason::OtherFlavour => {
                format!("It is another flavour: its words differ from those of {running}.")
            }
            Reason::OtherPrecision => {
                format!("Its version has more or fewer numbers than that of {running}.")
            }
            Reason::OtherScheme => {
                format!("It is numbered in another way than {running}, so they have no order.")
            }
            Reason::CommitBuild => format!("It is the build of a commit, while {running} is a release."),
            Reason::CommitHash => "It looks like a commit hash that happens to be all digits.".to_owned(),
            Reason::Stray => {
                "Its first number is far above the other releases, with none leading up to it.".to_owned()
            }
        };
        Self { tag: tag.to_owned(), reason, why }
    }
}
