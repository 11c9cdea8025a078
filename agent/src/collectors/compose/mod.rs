//! The services and images that Compose files declare.

mod download;
mod loader;
mod service;
mod source;
mod variables;
mod yaml;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use futures::FutureExt;
use futures::future::BoxFuture;
use goliash_host::Host;
use goliash_host::process::non_blank;
use goliash_shared::image::ImageRef;
use goliash_shared::protocol::{Workload, kind, label};
use goliash_shared::settings::{ComposeSettings, compose_project_name};

use super::replicas::{Replicas, unknown_image};
use super::{Collection, Collector, names};
use loader::{Loader, Project};
use service::Service;
use source::FileReader;
use variables::{Text, Variables};

const PROJECT_NAME: &str = "COMPOSE_PROJECT_NAME";

pub struct Compose {
    pub host: Host,
    pub settings: ComposeSettings,
    pub credential: Option<String>,
}

impl Collector for Compose {
    fn collect(&mut self) -> BoxFuture<'_, Result<Collection>> {
        self.read().boxed()
    }
}

impl Compose {
    async fn read(&self) -> Result<Collection> {
        let source = FileReader::new(&self.host, self.credential.as_deref())?;
        let mut files = Vec::new();
        for typed in self.settings.files.iter().filter_map(|typed| non_blank(typed)) {
            files.push(source.locate(&typed).await?);
        }
        let anchor = files.first().context("the target names no files")?.clone();
        let mut loader = Loader::new(source);
        let (mut declared_name, mut declares_services) = (None, false);
        for file in &files {
            for document in loader.documents(file).await?.iter() {
                declared_name =
                    document.get("name").and_then(|name| name.text().map(str::to_owned)).or(declared_name);
                declares_services |= document.get("services").or(document.get("include")).is_some();
            }
        }
        ensure!(declares_services, "{anchor} has neither services nor include, so it is not a Compose file");

        let fixed = self
            .settings
            .variables
            .iter()
            .map(|(name, value)| (name.trim().to_owned(), Text::literal(value)));
        let mut variables = loader.variables(&Variables(fixed.collect()), &anchor, Vec::new()).await?;
        let declared_name = declared_name.and_then(|name| variables.interpolate(&name).ok());
        let candidates = [
            Some(self.settings.project.as_str()),
            variables.value(PROJECT_NAME),
            declared_name.as_ref().map(|name| name.value.as_str()),
            anchor.directory_name(),
        ];
        let name = candidates
            .into_iter()
            .flatten()
            .find_map(compose_project_name)
            .unwrap_or_else(|| "default".to_owned());
        variables.0.insert(PROJECT_NAME.to_owned(), Text::literal(&name));
        let mut profiles = names(&self.settings.profiles);
        if profiles.is_empty() {
            let listed = variables.value("COMPOSE_PROFILES").into_iter().flat_map(|list| list.split(','));
            profiles = listed.filter_map(non_blank).collect();
        }

        let services = loader.services(&Project { files, anchor, variables, depth: 0 }).await?;
        let mut collection = loader.collection;
        // One unset variable often concerns every service, and is said once.
        let mut concerned: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for (service_name, service) in &services {
            if !service.is_broken && service.is_enabled(&profiles) && service.get("provider").is_none() {
                let note = |problem| concerned.entry(problem).or_default().push(service_name);
                add(&name, service_name, service, &mut collection, note);
            }
        }
        for (problem, services) in concerned {
            let others = services.len() - 1;
            let others = if others == 0 { String::new() } else { format!(" and {others} more") };
            collection.notes.push(format!("service {}{others}: {problem}", services[0]));
        }
        Ok(collection)
    }
}

fn add(
    project: &str,
    name: &str,
    service: &Service,
    collection: &mut Collection,
    mut note: impl FnMut(String),
) {
    let Some(image) =
        service.get("image").filter(|image| !image.marked.is_empty() || service.get("build").is_none())
    else {
        // A service that is only built declares no version.
        if service.get("build").is_none() {
            collection.gaps.push(format!("service {name} is left out: it has neither image nor build"));
        }
        return;
    };
    match image.whole().map(str::parse::<ImageRef>) {
        Ok(Ok(_)) => {}
        Ok(Err(error)) => note(format!("the image is not valid: {error}")),
        Err(error) => note(format!("the image {error}")),
    }
    let mut replicas = Replicas::default();
    let image = non_blank(&image.marked).unwrap_or_else(|| unknown_image("empty"));
    replicas.add(name, &image, None, 0);
    let mut labels = service.labels();
    labels.insert(label::COMPOSE_PROJECT.to_owned(), project.to_owned());
    let desired_replicas = service.replicas().map_err(|error| note(error.to_string())).unwrap_or_default();
    collection.workloads.push(Workload {
        id: format!("{}/{project}/{name}", kind::COMPOSE_SERVICE),
        kind: kind::COMPOSE_SERVICE.to_owned(),
        name: name.to_owned(),
        containers: replicas.into_containers(),
        namespace: Some(project.to_owned()),
        labels,
        desired_replicas,
        ..Workload::default()
    });
}
