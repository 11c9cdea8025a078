//! Enrolment, registration, configuration and heartbeats.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lenient::null_as_empty;
use super::registries::RegistryCheck;
use crate::pins::CredentialPins;
use crate::settings::{Platform, TargetSettings};
use crate::time::Timestamp;

pub const ENROLMENT_TOKEN_PREFIX: &str = "glsh_enrol_";

/// `POST enrol`, with an enrolment token.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Enrol {
    /// Of the agent, and of its target.
    pub name: String,
    pub platform: Platform,
    /// The namespaces or, on ECS, the clusters that it is to read. None means all.
    #[serde(default)]
    pub scope: Vec<String>,
    /// Secrets that only this host knows, and that outlast its data folder. The first is bound to the name, and
    /// whoever brings that one again gets the same token.
    pub identities: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Enrolled {
    /// The agent's own, for every other call.
    pub token: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Registration {
    pub version: String,
    pub hostname: String,
    #[serde(deserialize_with = "null_as_empty")]
    pub platforms: Vec<String>,
    pub started_at: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Registered {
    pub agent_id: String,
    pub workspace_id: String,
    pub server_time: Timestamp,
    /// What this agent's heartbeats reported, for when it has lost its data folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credential_pins: Option<CredentialPins>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Config {
    pub targets: Vec<Target>,
    pub heartbeat_interval_seconds: u32,
    #[serde(default, deserialize_with = "null_as_empty")]
    pub registries: Vec<RegistryCheck>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registry_check_interval_seconds: Option<u32>,
}

/// One thing to collect.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Target {
    pub id: String,
    /// Text rather than a [`Platform`], so that one from a newer server fails only its own target.
    pub platform: String,
    pub name: String,
    pub poll_interval_seconds: u32,
    /// For Nomad, which hides what a token may not read: the namespaces that had workloads when last reported.
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub known_namespaces: Vec<String>,
    #[serde(flatten)]
    pub settings: TargetSettings,
}

impl Target {
    pub fn platform(&self) -> Result<Platform, crate::UnknownWord> {
        self.platform.parse()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Heartbeat {
    pub sent_at: Timestamp,
    #[serde(deserialize_with = "null_as_empty")]
    pub collectors: Vec<CollectorStatus>,
    pub uptime_seconds: Option<u64>,
    pub buffered_snapshots: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credential_pins: Option<CredentialPins>,
    /// This is its last call, so another agent with its token need not wait for it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stopping: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HeartbeatReply {
    pub config_etag: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CollectorStatus {
    pub target_id: String,
    pub status: CollectorHealth,
    pub last_success_at: Option<Timestamp>,
    pub last_error: Option<String>,
}

vocabulary! {
    CollectorHealth {
        Ok = "ok",
        /// Snapshots arrive, but something is missing from them.
        Degraded = "degraded",
        Failing = "failing",
    }
}
