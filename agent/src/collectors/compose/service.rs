//! What one or more files say about a service, as a flat map that merges simply.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};

use super::variables::{Text, Variables};
use super::yaml::{Node, Value};
use crate::collectors::replicas::Labels;

/// A field such as `deploy.labels`, and a key within it if it has keys.
type Place = (&'static str, String);

const SCALARS: [&str; 4] = ["image", "scale", "deploy.replicas", "deploy.mode"];
const KEYED: [&str; 3] = ["labels", "deploy.labels", "profiles"];
/// Only their presence matters.
const MARKERS: [&str; 2] = ["build", "provider"];

#[derive(Clone, Default)]
pub struct Service {
    values: BTreeMap<Place, Text>,
    /// What `!reset` and `!override` take away from earlier files. An empty key is the whole field.
    cleared: BTreeSet<Place>,
    /// Its files could not all be read, so its values cannot be trusted.
    pub is_broken: bool,
}

impl Service {
    /// Only the fields in use are interpolated, so a required password elsewhere costs nothing.
    pub fn read(node: &Node, variables: &Variables) -> Result<Self> {
        ensure!(matches!(node.value, Value::Map(_) | Value::Null), "it must be a mapping");
        let mut service = Self::default();
        for field in SCALARS.into_iter().chain(KEYED).chain(MARKERS) {
            let mut path = vec![node];
            path.extend(field.split('.').scan(node, |node, key| node.get(key).inspect(|next| *node = next)));
            if path.iter().any(|node| node.replaces) {
                service.cleared.insert((field, String::new()));
            }
            if let Some(node) = path.get(field.split('.').count()) {
                service.read_field(field, node, variables).with_context(|| field)?;
            }
        }
        Ok(service)
    }

    fn read_field(&mut self, field: &'static str, node: &Node, variables: &Variables) -> Result<()> {
        let mut set = |key: &str, text: Text| drop(self.values.insert((field, key.to_owned()), text));
        match &node.value {
            Value::Null => {}
            _ if MARKERS.contains(&field) => set("", Text::default()),
            Value::Text(text) if SCALARS.contains(&field) => set("", variables.interpolate(text)?),
            _ if SCALARS.contains(&field) => bail!("it must be a single value"),
            Value::Map(entries) => {
                for (key, entry) in entries {
                    if entry.replaces && entry.text().is_none() {
                        self.cleared.insert((field, key.clone()));
                    } else {
                        set(key, variables.interpolate(entry.text().unwrap_or_default())?);
                    }
                }
            }
            Value::Text(_) | Value::List(_) => {
                for item in node.items().iter().filter_map(Node::text) {
                    let item = variables.interpolate(item)?.value;
                    let (key, value) = item.split_once('=').unwrap_or((&item, ""));
                    set(key, Text::literal(value));
                }
            }
        }
        Ok(())
    }

    pub fn broken() -> Self {
        Self { is_broken: true, ..Self::default() }
    }

    /// Overrides these values with those of a later file or an extending service.
    pub fn merge(&mut self, later: Self) {
        let is_cleared = |place: &Place| {
            later.cleared.contains(place) || later.cleared.contains(&(place.0, String::new()))
        };
        self.values.retain(|place, _| !is_cleared(place));
        self.values.extend(later.values);
        self.cleared.extend(later.cleared);
        self.is_broken |= later.is_broken;
    }

    pub fn get(&self, field: &'static str) -> Option<&Text> {
        self.values.get(&(field, String::new()))
    }

    pub fn labels(&self) -> Labels {
        let entries = self.entries("labels").chain(self.entries("deploy.labels"));
        entries.map(|(key, text)| (key.clone(), text.value.clone())).collect()
    }

    pub fn is_enabled(&self, active_profiles: &[String]) -> bool {
        let is_active =
            |profile: &String| active_profiles.iter().any(|active| active == profile || active == "*");
        self.entries("profiles").next().is_none()
            || self.entries("profiles").any(|(profile, _)| is_active(profile))
    }

    /// `None` for one on every node.
    pub fn replicas(&self) -> Result<Option<u32>> {
        let count = |field: &'static str| -> Result<Option<u32>> {
            let parse =
                |text: &Text| text.whole()?.trim().parse::<u32>().ok().context("is not a whole number");
            self.get(field).map(parse).transpose().map_err(|error| anyhow::anyhow!("{field} {error}"))
        };
        match (count("scale")?, count("deploy.replicas")?) {
            (Some(scale), Some(replicas)) if scale != replicas => bail!("scale and deploy.replicas differ"),
            _ if self.get("deploy.mode").is_some_and(|mode| mode.value == "global") => Ok(None),
            (scale, replicas) => Ok(scale.or(replicas).or(Some(1))),
        }
    }

    fn entries(&self, field: &'static str) -> impl Iterator<Item = (&String, &Text)> {
        self.values.iter().filter(move |(place, _)| place.0 == field).map(|((_, key), text)| (key, text))
    }
}
