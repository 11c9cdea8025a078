//! The stored facts about what is published upstream, and what people have decided about it. They are frozen,
//! under the rules in [`super::event`].

use goliash_shared::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::digest::Digest;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum UpstreamEvent {
    /// A repository's first list of tags, or how a later one differs from the one before.
    TagsChanged {
        repository: String,
        added: Vec<String>,
        removed: Vec<String>,
    },
    ImageIdentified {
        repository: String,
        digest: Digest,
        identity: Identity,
    },
    ReleaseAppeared {
        service: String,
        from: String,
        to: String,
    },
    ProductMatched {
        repository: String,
        product: Option<String>,
    },
    CyclesChanged {
        product: String,
        cycles: Vec<Cycle>,
    },
    PolicySet {
        service: String,
        policy: PolicyDefinition,
    },
    Acknowledged {
        id: u32,
        service: String,
        terms: Terms,
    },
    AcknowledgementWithdrawn {
        id: u32,
    },
    /// No release has the digest, and the tag that it runs under has moved on to another image.
    ImageOutdated {
        repository: String,
        digest: Digest,
    },
    /// The images behind the few tags whose names do not tell enough, in place of those known before.
    TagDigestsSet {
        repository: String,
        digests: Vec<(String, Digest)>,
    },
    /// When a tag's image was built. None when the registry did not tell, so that it is not asked again.
    TagDated {
        repository: String,
        tag: String,
        built_at: Option<Timestamp>,
    },
    PutOff {
        id: u32,
        terms: PutOffTerms,
    },
    PutOffWithdrawn {
        id: u32,
    },
    /// What an image says that it was built from. `reference` is its digest, or its tag where none is known.
    ImageOriginRead {
        repository: String,
        reference: String,
        origin: Origin,
    },
    /// How the commit of a repository's first tag stands to that of the second, as their Git host says.
    TagsOrdered {
        repository: String,
        tags: (String, String),
        ancestry: Ancestry,
    },
    /// Only for the products that are platforms.
    CycleDetailsChanged {
        product: String,
        details: Vec<super::platform::CycleDetails>,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// The exact version.
    pub tag: Option<String>,
    /// The index that lists it, when it is one platform's manifest.
    pub index: Option<Digest>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// A Git repository's host and path.
    pub source: Option<(String, String)>,
    /// A commit's hash.
    pub revision: Option<String>,
    /// The release that its labels claim to describe.
    pub version: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Ancestry {
    Ancestor,
    Same,
    Descendant,
    Diverged,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cycle {
    pub name: String,
    pub codename: Option<String>,
    /// The start of its last day of support.
    pub ends: Option<Timestamp>,
    /// It has ended on a day that is not known.
    pub has_ended: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PolicyDefinition {
    /// In place of the repository that the service runs, or `none`.
    pub repository: Option<String>,
    /// A jump. None stands for the least.
    pub track: Option<String>,
    pub pin_major: Option<u64>,
    pub tag_filter: Option<String>,
    pub prerelease: bool,
    /// A product, or `none`.
    pub eol: Option<String>,
    pub github: Option<String>,
    pub changelog: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub kind: String,
    pub app: Option<String>,
    pub environment: Option<u32>,
    pub until_version: Option<String>,
    pub until: Option<Timestamp>,
}

/// An entry of the grouped Updates that has been put off.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PutOffTerms {
    /// The entry's id.
    pub change: String,
    pub title: String,
    /// The entry's at that time.
    pub urgency: String,
    pub until_version: Option<String>,
    pub until: Option<Timestamp>,
    /// Those that were made with it, for the entry's items.
    pub acknowledgements: Vec<u32>,
}
