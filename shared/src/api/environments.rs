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
}

/// `PUT environment-order` renumbers all environments in one step, and answers the new list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EnvironmentOrder {
    pub names: Vec<String>,
}
