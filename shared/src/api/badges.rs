use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Timestamp;

/// `GET badges`. `DELETE badges/{name}` revokes one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Badge {
    pub name: String,
    pub service: String,
    pub component: Option<String>,
    pub app: Option<String>,
    pub environment: String,
    pub created_at: Timestamp,
}

/// `POST badges`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewBadge {
    pub service: String,
    pub environment: String,
    /// Which of the service's programs. By default, the one that it is named after.
    pub component: Option<String>,
    /// Which application's, when the service has a line for each.
    pub app: Option<String>,
    /// To revoke it by. By default, the service and the environment.
    pub name: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct IssuedBadge {
    pub name: String,
    /// The image's address, which is shown only this once. It is a path if the server has no public URL.
    pub link: String,
}
