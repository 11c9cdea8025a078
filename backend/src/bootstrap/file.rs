//! Reads a bootstrap file whole, with the secrets that it names, before anything is changed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use goliash_core::estate::same_name;
use goliash_server::access::{Secret, agent_tokens};
use goliash_server::json;
use goliash_shared::api::{
    ChannelType, ChartRepository, NewEnvironment, NewRule, NewTarget, NotificationRuleChange, VersionPolicy,
};
use goliash_shared::protocol::null_as_empty;
use serde::Deserialize;
use serde_json::Value;

use super::place::Place;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    #[serde(deserialize_with = "null_as_empty")]
    pub environments: Vec<NewEnvironment>,
    #[serde(deserialize_with = "null_as_empty")]
    pub agents: Vec<Agent>,
    #[serde(deserialize_with = "null_as_empty")]
    pub targets: Vec<NewTarget>,
    #[serde(deserialize_with = "null_as_empty")]
    pub rules: Vec<NewRule>,
    #[serde(deserialize_with = "null_as_empty")]
    pub services: Vec<Service>,
    #[serde(deserialize_with = "null_as_empty")]
    pub charts: Vec<ChartRepository>,
    #[serde(deserialize_with = "null_as_empty")]
    pub channels: Vec<Channel>,
    #[serde(deserialize_with = "null_as_empty")]
    pub notification_rules: Vec<NotificationRuleChange>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Agent {
    pub name: String,
    token_file: PathBuf,
    #[serde(skip)]
    pub token: Option<Secret>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Service {
    pub name: String,
    pub owner: Option<String>,
    pub upstream: Option<String>,
    #[serde(default, deserialize_with = "null_as_empty")]
    pub version_policy: VersionPolicy,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Channel {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: ChannelType,
    pub url: Option<String>,
    url_file: Option<PathBuf>,
    pub secret: Option<String>,
    secret_file: Option<PathBuf>,
    pub to: Option<Vec<String>>,
}

pub fn read(path: &Path, text: &str) -> Result<File> {
    // JSON is YAML too.
    let value: Option<Value> = serde_saphyr::from_str(text).map_err(|error| {
        let reason = error.without_snippet().render_with_formatter(&serde_saphyr::UserMessageFormatter);
        anyhow!("it is not valid YAML: {reason}")
    })?;
    ensure!(
        value.as_ref().is_none_or(Value::is_object),
        "it must be made of sections such as `environments:` and `targets:`, each with a list below it"
    );
    let mut file: File = json::strictly(value.map(|value| value.to_string()).unwrap_or_default().as_bytes())?;
    refuse_twins("environments", file.environments.iter().map(|one| &one.name))?;
    refuse_twins("agents", file.agents.iter().map(|one| &one.name))?;
    refuse_twins("targets", file.targets.iter().map(|one| &one.name))?;
    refuse_twins("services", file.services.iter().map(|one| &one.name))?;
    refuse_twins("charts", file.charts.iter().map(|one| &one.name))?;
    refuse_twins("channels", file.channels.iter().map(|one| &one.name))?;
    for (index, Channel { url, url_file, secret: own, secret_file, .. }) in
        file.channels.iter_mut().enumerate()
    {
        for (key, value, source) in [("url", url, url_file), ("secret", own, secret_file)] {
            let Some(source) = source else { continue };
            let place = Place(format!("channels[{index}].{key}_file"));
            if value.is_some() {
                return Err(anyhow!("give {key} or {key}_file, not both").context(place));
            }
            *value = Some(secret(path, source).context(place)?);
        }
    }
    for (index, agent) in file.agents.iter_mut().enumerate() {
        let token = secret(path, &agent.token_file).and_then(|text| Ok(agent_tokens::chosen(&text)?));
        agent.token = Some(token.context(Place(format!("agents[{index}].token_file")))?);
    }
    Ok(file)
}

/// A relative path starts at the bootstrap file's folder.
fn secret(bootstrap: &Path, file: &Path) -> Result<String> {
    let path = bootstrap.with_file_name("").join(file);
    let text = std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').trim().to_owned())
}

fn refuse_twins<'a>(section: &str, names: impl Iterator<Item = &'a String>) -> Result<()> {
    let names: Vec<&String> = names.collect();
    match (0..names.len())
        .find(|index| names[..*index].iter().any(|earlier| same_name(earlier, names[*index])))
    {
        Some(index) => Err(anyhow!("{:?} is declared twice", names[index])
            .context(Place(format!("{section}[{index}].name")))),
        None => Ok(()),
    }
}
