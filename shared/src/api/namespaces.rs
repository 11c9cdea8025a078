use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where a target's namespaces are, and where a map would put them.
///
/// `GET targets/{target}/namespaces` proposes a map. `POST targets/{target}/namespaces/preview` tries a
/// [`NamespaceChange`], and `PUT targets/{target}/namespaces` saves one and creates its environments.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NamespacePlan {
    /// A namespace, or a pattern with `*`, to its environment. `-` marks previews.
    pub namespace_environments: BTreeMap<String, String>,
    /// The target's own environment, which takes the namespaces that the map does not name.
    pub environment: String,
    /// All environments afterwards, in promotion order.
    pub environments: Vec<String>,
    /// Those of them that do not exist yet.
    pub new_environments: Vec<String>,
    /// By name.
    pub namespaces: Vec<PlannedNamespace>,
    /// The target's, from before any change.
    #[serde(default)]
    pub etag: String,
}

impl NamespacePlan {
    /// Whether any namespace would change its environment.
    pub fn moves_any(&self) -> bool {
        self.namespaces.iter().any(|namespace| namespace.now != namespace.planned)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlannedNamespace {
    pub name: String,
    pub workloads: usize,
    /// Its environment, or `-` for a preview.
    pub now: String,
    pub planned: String,
    /// What decides that, in words.
    pub reason: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NamespaceChange {
    /// Replaces the whole map.
    pub namespace_environments: BTreeMap<String, String>,
    /// Moves the target too.
    pub environment: Option<String>,
    /// The `etag` that was read. If someone has made an edit since, the answer is 409 and nothing changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub etag: Option<String>,
}
