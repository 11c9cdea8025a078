//! Keeps secrets and mail addresses out of the log, and hides those that earlier releases let in.

mod project;
mod redactor;
mod settings;

pub use project::SecretProject;
pub use redactor::{Redactor, rule_pattern};
pub use settings::{masked, restored, without_secrets};
