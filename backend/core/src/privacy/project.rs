//! A Compose project is named after its first file's folder, which in a URL can be a token.

use goliash_shared::protocol::{Workload, label};
use goliash_shared::redact::{self, MASK};
use goliash_shared::settings::{TargetSettings, compose_project_name};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use url::Url;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SecretProject {
    /// As collectors report it.
    pub(super) name: String,
    /// It differs for each name, so that two projects do not become one application.
    pub(super) alias: String,
}

impl SecretProject {
    /// `settings` are whole. None when the project's name is no secret.
    pub fn of(settings: &TargetSettings) -> Option<Self> {
        let compose = settings.compose.as_ref().filter(|compose| compose.project.is_empty())?;
        let mut url = Url::parse(compose.files.first()?).ok()?;
        url.set_query(None);
        url.set_fragment(None);
        let folder = url.path_segments()?.nth_back(1)?;
        let is_hidden = folder != MASK && redact::address(url.as_str()).rsplit('/').nth(1) == Some(MASK);
        let name = compose_project_name(folder).filter(|_| is_hidden && !redact::is_numbered_name(folder))?;
        Some(Self { alias: format!("project-{}", hex::encode(&Sha256::digest(&name)[..3])), name })
    }

    pub fn hide_in(&self, workload: &mut Workload) {
        workload.id = self.hidden_in_id(&workload.id);
        let names = workload.namespace.iter_mut().chain(workload.labels.get_mut(label::COMPOSE_PROJECT));
        names.for_each(|name| self.rename(name));
    }

    pub(super) fn hidden_in_id(&self, id: &str) -> String {
        id.replace(&format!("/{}/", self.name), &format!("/{}/", self.alias))
    }

    pub(super) fn rename(&self, name: &mut String) {
        if *name == self.name {
            name.clone_from(&self.alias);
        }
    }
}
