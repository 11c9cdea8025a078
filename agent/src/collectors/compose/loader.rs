//! Follows `include` and `extends`, and merges files in order.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use futures::FutureExt;
use futures::future::BoxFuture;

use super::service::Service;
use super::source::{FileReader, Location};
use super::variables::Variables;
use super::yaml::{self, Node, Value};
use crate::collectors::Collection;

const MAX_FILES: usize = 100;
/// All files are held in memory together.
const MAX_PROJECT_VALUES: usize = 3_000_000;
const MAX_INCLUDES: usize = 200;
const MAX_INCLUDE_DEPTH: usize = 10;
const MAX_EXTENDS_DEPTH: usize = 20;

pub type Services = BTreeMap<String, Service>;

pub struct Loader {
    source: FileReader,
    files: BTreeMap<Location, Arc<Vec<Node>>>,
    includes: usize,
    values: usize,
    pub collection: Collection,
}

/// What the files of one project share. An included file starts a project of its own.
pub struct Project {
    pub files: Vec<Location>,
    /// A file in the project's directory.
    pub anchor: Location,
    pub variables: Variables,
    pub depth: usize,
}

impl Project {
    /// Compose takes local paths from the project's directory, whichever file names them.
    fn base<'a>(&'a self, file: &'a Location) -> &'a Location {
        if matches!((file, &self.anchor), (Location::Path(_), Location::Path(_))) {
            &self.anchor
        } else {
            file
        }
    }

    fn text(&self, node: &Node) -> Result<String> {
        let text = self.variables.interpolate(node.text().context("a name or path must be text")?)?;
        Ok(text.whole()?.to_owned())
    }
}

impl Loader {
    pub fn new(source: FileReader) -> Self {
        Self { source, files: BTreeMap::new(), includes: 0, values: 0, collection: Collection::default() }
    }

    pub async fn documents(&mut self, file: &Location) -> Result<Arc<Vec<Node>>> {
        if !self.files.contains_key(file) {
            ensure!(self.files.len() < MAX_FILES, "the project has more than {MAX_FILES} files");
            let text = self.source.read(file).await?;
            let documents = tokio::task::spawn_blocking(move || yaml::parse(&text)).await?;
            let documents = documents.with_context(|| format!("cannot read {file}"))?;
            self.values += documents.iter().map(Node::values).sum::<usize>();
            ensure!(
                self.values <= MAX_PROJECT_VALUES,
                "the project's files hold more than {MAX_PROJECT_VALUES} values"
            );
            let is_compose = |document: &Node| {
                matches!(document.value, Value::Map(_) | Value::Null)
                    && document
                        .get("services")
                        .is_none_or(|node| matches!(node.value, Value::Map(_) | Value::Null))
            };
            ensure!(
                documents.iter().all(is_compose),
                "{file} is not a Compose file; a URL must give the raw file"
            );
            self.files.insert(file.clone(), Arc::new(documents));
        }
        Ok(Arc::clone(&self.files[file]))
    }

    /// `fixed`, and below it what the `env_files` set, or else the `.env` beside a local `anchor`.
    pub async fn variables(
        &self,
        fixed: &Variables,
        anchor: &Location,
        mut env_files: Vec<Location>,
    ) -> Result<Variables> {
        if env_files.is_empty()
            && let Location::Path(path) = anchor.sibling(".env")?
            && tokio::fs::metadata(&path).await.is_ok_and(|metadata| metadata.is_file())
        {
            env_files.push(Location::Path(path));
        }
        let mut variables = fixed.clone();
        for file in env_files {
            let text = self.source.read(&file).await?;
            variables.read_env_file(&text, fixed).with_context(|| format!("cannot read {file}"))?;
        }
        Ok(variables)
    }

    /// A file that cannot be read is an error, since the others alone would give wrong versions.
    pub fn services<'a>(&'a mut self, project: &'a Project) -> BoxFuture<'a, Result<Services>> {
        async move {
            let mut services = Services::new();
            for file in &project.files {
                for document in self.documents(file).await?.iter() {
                    self.apply(project, file, document, &mut services).await;
                }
            }
            Ok(services)
        }
        .boxed()
    }

    async fn apply(&mut self, project: &Project, file: &Location, document: &Node, services: &mut Services) {
        let declared = document.get("services");
        if declared.is_some_and(|declared| declared.replaces) {
            services.clear();
        }
        for entry in document.get("include").map(Node::items).unwrap_or_default() {
            let included = self
                .include(project, file, entry)
                .await
                .with_context(|| format!("an include of {file} is left out"));
            for (name, service) in self.collection.or_gap(included).into_iter().flatten() {
                services.entry(name).or_default().merge(service);
            }
        }
        let Some(Value::Map(declared)) = declared.map(|declared| &declared.value) else { return };
        for (name, node) in declared {
            if node.replaces {
                services.remove(name);
            }
            if !matches!(node.value, Value::Null) {
                let service = self.service(project, project.base(file), document, node, 0).await;
                let service = self
                    .collection
                    .or_gap(service.with_context(|| format!("service {name} in {file} is left out")));
                services.entry(name.clone()).or_default().merge(service.unwrap_or_else(Service::broken));
            }
        }
    }

    async fn include(&mut self, project: &Project, file: &Location, entry: &Node) -> Result<Services> {
        self.includes += 1;
        ensure!(
            project.depth < MAX_INCLUDE_DEPTH,
            "includes form a cycle, or nest more than {MAX_INCLUDE_DEPTH} deep"
        );
        ensure!(self.includes <= MAX_INCLUDES, "the project has more than {MAX_INCLUDES} includes");
        let base = project.base(file);
        let locate = |nodes: Option<&Node>| -> Result<Vec<Location>> {
            nodes
                .map(Node::items)
                .unwrap_or_default()
                .iter()
                .map(|node| base.sibling(&project.text(node)?))
                .collect()
        };
        let files = locate(entry.get("path").or(Some(entry)))?;
        let anchor = match entry.get("project_directory") {
            Some(directory) => base.sibling(&format!("{}/compose.yaml", project.text(directory)?))?,
            None => files.first().context("it has no path")?.clone(),
        };
        let variables = self.variables(&project.variables, &anchor, locate(entry.get("env_file"))?).await?;
        self.services(&Project { files, anchor, variables, depth: project.depth + 1 }).await
    }

    /// A service laid over the chain of those that it extends.
    fn service<'a>(
        &'a mut self,
        project: &'a Project,
        base: &'a Location,
        document: &'a Node,
        node: &'a Node,
        depth: usize,
    ) -> BoxFuture<'a, Result<Service>> {
        async move {
            let own = Service::read(node, &project.variables)?;
            let Some(extends) = node.get("extends").filter(|node| !matches!(node.value, Value::Null)) else {
                return Ok(own);
            };
            ensure!(
                depth < MAX_EXTENDS_DEPTH,
                "extends forms a cycle, or chains more than {MAX_EXTENDS_DEPTH} services"
            );
            let name = project.text(extends.get("service").unwrap_or(extends))?;
            let file = extends.get("file").map(|file| base.sibling(&project.text(file)?)).transpose()?;
            let documents = match &file {
                Some(file) => Some(self.documents(file).await?),
                None => None,
            };
            let candidates = documents.as_ref().map_or(std::slice::from_ref(document), |documents| documents);
            let found = candidates
                .iter()
                .rev()
                .find_map(|document| Some((document, document.get("services")?.get(&name)?)));
            let (document, node) = found.with_context(|| format!("it extends {name}, which is not there"))?;
            let mut service =
                self.service(project, file.as_ref().unwrap_or(base), document, node, depth + 1).await?;
            service.merge(own);
            Ok(service)
        }
        .boxed()
    }
}
