use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::DeadlineKind;
use crate::time::Span;

use crate::time::Timestamp;

pub const MAX_PATTERN_LENGTH: usize = 1000;
pub const DEFAULT_RULE_PRIORITY: i32 = 100;
/// Below the default, so that a rule for one workload wins over a rule for its image.
pub const WORKLOAD_RULE_PRIORITY: i32 = 50;

vocabulary! {
    /// What a rule's pattern must match, whole.
    MatchKind {
        ImageRepo = "image_repo",
        WorkloadName = "workload_name",
        /// The pattern is `key=regex`.
        Label = "label",
        /// A container's repository or name. Such a rule has no service.
        Ignore = "ignore",
    }
}

/// `GET rules`, in the order they are tried. `DELETE rules/{id}` removes one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rule {
    pub id: u32,
    #[serde(rename = "match")]
    pub kind: MatchKind,
    pub pattern: String,
    /// What else a rule from the inbox is limited to, in words.
    pub scope: Option<String>,
    pub service: Option<String>,
    pub priority: i32,
    pub created_at: Timestamp,
    /// How many workloads it decides now.
    pub workloads: usize,
}

/// `POST rules` answers the [`Rule`]. `POST rule-preview` saves nothing, needs no service, and answers
/// a [`RuleMatch`] for each workload that the pattern matches.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRule {
    #[serde(rename = "match")]
    pub kind: MatchKind,
    pub pattern: String,
    pub service: Option<String>,
    pub priority: Option<i32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RuleMatch {
    #[serde(flatten)]
    pub workload: WorkloadSummary,
    /// The service that it has today.
    pub service: Option<String>,
    /// Why the rule would not decide this workload: a label or another rule comes first.
    pub overridden_by: Option<String>,
}

/// Enough about a workload to recognise it in a list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WorkloadSummary {
    pub name: String,
    pub kind: String,
    pub namespace: Option<String>,
    /// Absent for a preview.
    pub environment: Option<String>,
    pub target: String,
    pub app: Option<String>,
    /// The main container's repository and primary version.
    pub image: String,
    pub version: Option<String>,
    pub running: u32,
}

/// `GET inbox`: the unmapped workloads that share an image.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InboxGroup {
    /// Identifies the group in an [`InboxAction`].
    pub id: String,
    pub image: String,
    /// Set for a `.zip` Lambda function. Its image is only a runtime, so each function is a group of its own.
    pub function: Option<String>,
    pub suggestion: String,
    /// What accepting the suggestion would put together, in words. Absent when it merges nothing.
    pub merges: Option<String>,
    pub workloads: Vec<WorkloadSummary>,
}

/// `POST inbox` takes a list of these, applies all or none, and answers the [`Rule`]s that it added.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
pub enum InboxAction {
    MapAll {
        group: String,
        service: String,
    },
    /// `group` and `namespace` say which is meant when several workloads have the name.
    MapOnly {
        workload: String,
        service: String,
        group: Option<String>,
        namespace: Option<String>,
    },
    /// Leaves alone what a label or a rule maps, and the image's use as a sidecar.
    Ignore {
        group: String,
    },
}

/// `POST inbox-preview` takes the same list, saves nothing, and answers one of these for each action.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InboxEffect {
    /// The service, if it exists already, so that the workloads would join what it runs.
    pub joins: Option<String>,
    /// What that service runs now, as `repository:tag`.
    pub joins_images: Vec<String>,
    /// The workloads that it would catch besides those that were picked.
    pub others: Vec<RuleMatch>,
    /// Which later workloads its rule would catch, in words.
    pub later: String,
}

/// `POST inbox-undo`: takes back the rules that one `POST inbox` added, within a day, as if they had never been.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InboxUndo {
    pub rules: Vec<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InboxUndone {
    pub rules: usize,
    /// The services that those rules had created, and that are gone with them.
    pub services: Vec<String>,
}

/// `GET workspace`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Workspace {
    /// The workspace's own label key for applications, tried before the built-in ones.
    pub app_label: Option<String>,
    /// How long a fix may take, for the audit report.
    #[serde(default)]
    pub deadlines: BTreeMap<DeadlineKind, Span>,
    pub retention_days: u32,
    pub allowed_registries: Vec<String>,
    /// Where agents reach the server, when that is configured.
    pub public_url: Option<String>,
    pub version: String,
    /// Changes whenever someone edits it. A change that sends it back is refused if it is out of date.
    #[serde(default)]
    pub etag: String,
}

/// `PATCH workspace`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkspaceChange {
    /// Empty text clears it.
    pub app_label: Option<String>,
    /// These take the place of all that are set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadlines: Option<BTreeMap<DeadlineKind, Span>>,
    /// The `etag` that was read. If someone has made an edit since, the answer is 409 and nothing changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub etag: Option<String>,
}
