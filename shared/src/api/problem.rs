use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An error as `application/problem+json` (RFC 9457).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{detail}")]
pub struct Problem {
    pub status: u16,
    pub title: String,
    /// What failed and what to do next. It starts with `field: ` when one field is at fault.
    pub detail: String,
    /// The field at fault, such as `name` or `settings.nomad.address`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
}

impl Problem {
    /// Whether a change was refused because someone made another since its `etag` was read.
    pub fn is_edit_conflict(&self) -> bool {
        self.status == 409 && self.field.as_deref() == Some("etag")
    }

    /// The detail without its field, for showing beside that field.
    pub fn reason(&self) -> &str {
        let rest =
            self.field.as_deref().and_then(|field| self.detail.strip_prefix(field)?.strip_prefix(": "));
        rest.unwrap_or(&self.detail)
    }
}
