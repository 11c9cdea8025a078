//! Where news has happened, which is what a rule's filters are tried on.

use goliash_core::estate::{EnvironmentId, Estate, same_name};
use goliash_shared::api::Acknowledgement;
use goliash_shared::application::names_application;
use serde::{Deserialize, Serialize};

use super::stored_rule::Terms;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Place {
    pub app: Option<String>,
    pub environment: Option<String>,
    pub owner: Option<String>,
    /// Only for a vulnerability, which can be in many.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub service: Option<String>,
}

impl Place {
    /// Whether it passes a rule's filters on owners, applications and environments.
    pub fn is_taken(&self, terms: &Terms, estate: &Estate) -> bool {
        let is = |own: &Option<String>, name: &str| own.as_ref().is_some_and(|own| same_name(name, own));
        // Of an owner's mail address only the part before the `@` is kept.
        let is_owner = |name: &String| is(&self.owner, &goliash_shared::redact::mail(name));
        let is_environment = |id: &EnvironmentId| is(&self.environment, estate.config.environment_name(*id));
        (terms.owners.is_empty() || terms.owners.iter().any(is_owner))
            && (terms.applications.is_empty() || terms.applications.iter().any(|name| self.is_in_app(name)))
            && (terms.environments.is_empty() || terms.environments.iter().any(is_environment))
    }

    pub fn is_accepted(&self, advisory: &str, acknowledgement: &Acknowledgement) -> bool {
        let Acknowledgement { service, component, app, environment, vulnerability, .. } = acknowledgement;
        vulnerability.as_deref() == Some(advisory)
            && self.service.as_ref() == Some(service)
            && component.is_none()
            && (environment.is_none() || *environment == self.environment)
            && app.as_deref().is_none_or(|name| self.is_in_app(name))
    }

    fn is_in_app(&self, name: &str) -> bool {
        self.app
            .as_deref()
            .is_some_and(|app| names_application(name, app, self.environment.as_deref().unwrap_or_default()))
    }
}
