use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::{Span, Timestamp};

/// `GET enrolments`. `DELETE enrolments/{name}` revokes one, which stops new agents and no others.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Enrolment {
    pub name: String,
    /// Where each new agent's target goes.
    pub environment: String,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    /// How many agents it has brought in.
    pub agents: usize,
}

/// `POST enrolments`, answered by an [`IssuedToken`](super::IssuedToken) that starts `glsh_enrol_`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewEnrolment {
    pub name: String,
    pub environment: String,
    /// For how long it admits new agents. By default, until it is revoked.
    pub expires: Option<Span>,
}
