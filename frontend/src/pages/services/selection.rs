//! What a service's page is about: the whole service, or one of its programs.

use goliash_shared::api::{Service, line_title};

use crate::browser::address::{child, with_query};

#[derive(Clone, PartialEq)]
pub struct Selection {
    pub service: String,
    pub component: Option<String>,
    /// The program that the server answers for when none is chosen, if there are several.
    pub leading: Option<String>,
}

impl Selection {
    /// A link may name a program that is gone, and then shows the whole service.
    pub fn of(service: &Service, wanted: &str) -> Self {
        let mut names = service.components.iter().map(|program| program.name.clone());
        let leading = names.clone().next();
        Self { service: service.name.clone(), component: names.find(|name| name == wanted), leading }
    }

    pub fn title(&self) -> String {
        line_title(&self.service, self.component.as_deref(), None)
    }

    /// Whether something about this program belongs on the page. What names no program is about all of them.
    pub fn covers(&self, component: &Option<String>) -> bool {
        self.component.is_none() || component.is_none() || self.component == *component
    }

    /// A route under the service that takes `component`.
    pub fn route(&self, path: &str, tag: &str) -> String {
        let query = [("component", self.component.as_deref().unwrap_or_default()), ("tag", tag)];
        with_query(&(child("services", &self.service) + path), &query)
    }

    /// The lead of a section that can show only one program.
    pub fn leading_note(&self) -> String {
        let leading = self.leading.as_ref().filter(|_| self.component.is_none());
        leading
            .map(|name| format!("Of {name}, the leading program. Choose another at the top."))
            .unwrap_or_default()
    }

    /// The service, with the chosen program's state and settings in place of its own.
    pub fn narrow(&self, mut service: Service) -> Service {
        let chosen = service.components.iter().find(|program| Some(&program.name) == self.component.as_ref());
        if let Some(program) = chosen.cloned() {
            (service.owner, service.owner_set_by_hand) = (program.owner, program.owner_set_by_hand);
            (service.upstream, service.upstream_set_by_hand) =
                (program.upstream, program.upstream_set_by_hand);
            (service.state, service.state_reason) = (program.state, program.state_reason);
            service.version_policy = program.version_policy;
        }
        service
    }
}
