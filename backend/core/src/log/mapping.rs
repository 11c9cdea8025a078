//! The stored facts about where workloads belong and what things are called. They are frozen, under the rules in
//! [`super::event`].

use serde::{Deserialize, Serialize};
use uuid::Uuid;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum MappingEvent {
    RuleAdded {
        id: u32,
        kind: String,
        pattern: String,
        service: Option<String>,
        priority: i32,
        scope: RuleScope,
    },
    /// Unlike deleted rules, these count as never having been in force.
    RulesUndone {
        ids: Vec<u32>,
    },
    /// A target's whole map: each namespace or pattern with its environment, or none for previews.
    NamespacesMapped {
        target: Uuid,
        patterns: Vec<(String, Option<u32>)>,
    },
    /// Labels with the old name still mean it.
    EnvironmentRenamed {
        id: u32,
        name: String,
    },
    ServiceRenamed {
        service: String,
        name: String,
    },
    ServiceMerged {
        service: String,
        into: String,
    },
    ApplicationOwnerSet {
        app: String,
        owner: Option<String>,
    },
}

/// What keeps a rule from the inbox to the workloads that it was made for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RuleScope {
    /// The main container's repository, on whatever registry.
    pub image: Option<String>,
    /// Empty for all.
    pub namespaces: Vec<String>,
    /// For an ignore rule: only the main container of a workload that no label or rule maps.
    pub only_unmapped: bool,
}
