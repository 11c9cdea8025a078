use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Timestamp;

/// `GET display-links`, for admins; `DELETE display-links/{name}` revokes one and ends its open streams.
///
/// Its token opens three routes outside `/api/v1`, with no sign-in, and nothing else:
/// - `GET /display/{token}` is the page with the tiles. For an unknown token it has status 404, and says so.
/// - `GET /display/{token}/live` is the stream of [`LiveMessage`](super::LiveMessage)s.
/// - `GET /display/{token}/status` answers the link itself. These two refuse an unknown token with 404.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DisplayLink {
    pub name: String,
    pub created_at: Timestamp,
}

/// `POST display-links`, answered by an [`IssuedToken`](super::IssuedToken) that starts `glsh_display_`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewDisplayLink {
    pub name: String,
}
