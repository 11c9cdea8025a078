use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// `GET hygiene`: one finding per kind and image, warnings first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub kind: FindingKind,
    pub severity: Severity,
    /// `repository:tag`, or `repository@digest` for a pin.
    pub image: String,
    pub detail: String,
    /// Each as `environment / target / workload / container`.
    #[serde(rename = "where")]
    pub places: Vec<String>,
}

vocabulary! {
    FindingKind {
        MovingTag = "moving-tag",
        Retagged = "retagged",
        UntrustedRegistry = "untrusted-registry",
        Unpinned = "unpinned",
    }
}

vocabulary! {
    Severity { Warning = "warning", Info = "info" }
}

impl FindingKind {
    pub const fn severity(self) -> Severity {
        match self {
            Self::Unpinned => Severity::Info,
            Self::MovingTag | Self::Retagged | Self::UntrustedRegistry => Severity::Warning,
        }
    }
}
