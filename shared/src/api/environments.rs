use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// `GET environments`, in promotion order. `DELETE environments/{name}` removes one with no targets.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Environment {
    pub name: String,
    /// Lower comes first.
    pub position: i32,
    /// How many targets belong to it.
    pub targets: usize,
    /// Of all environments and their order. A change that sends it back is refused if it is out of date.
    #[serde(default)]
    pub etag: String,
}

/// `POST environments`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewEnvironment {
    pub name: String,
    /// After the last one unless given.
    pub position: Option<i32>,
}

/// `PATCH environments/{name}`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EnvironmentChange {
    pub name: Option<String>,
    pub position: Option<i32>,
    /// The `etag` that was read. If someone has made an edit since, the answer is 409 and nothing changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub etag: Option<String>,
}

/// `PUT environment-order` renumbers all environments in one step, and answers the new list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EnvironmentOrder {
    pub names: Vec<String>,
    /// The `etag` that was read. If someone has made an edit since, the answer is 409 and nothing changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub etag: Option<String>,
}
