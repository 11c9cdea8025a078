//! What the target form asks for each platform, and how typed text becomes settings.

use std::collections::BTreeMap;

use goliash_shared::settings::Platform;
use serde_json::Value;

pub const NAMESPACE_MAP_EXAMPLE: &str = "shop-dev=dev\n*-staging=staging\nshop-pr-*=-";
pub const NAMESPACE_MAP_HINT: &str =
    "One namespace=environment per line. * stands for any text, and a dash marks previews.";

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Text,
    Number,
    /// On as `true`, off as no text.
    Flag,
    /// Names with commas or spaces between them.
    Names,
    /// One value per line, since a path or a URL may hold commas and spaces.
    Lines,
    /// `key=value`, one per line.
    Pairs,
}

#[derive(Clone, Copy)]
pub struct Setting {
    pub key: &'static str,
    /// Whether it stands beside the platform's object rather than inside it.
    pub outer: bool,
    pub shape: Shape,
    pub label: &'static str,
    pub example: &'static str,
    pub hint: &'static str,
}

pub fn settings_of(platform: Platform) -> Vec<Setting> {
    use Shape::{Flag, Lines, Names, Number, Pairs, Text};
    let own = |key, shape, label, example, hint| Setting { key, outer: false, shape, label, example, hint };
    let credentials = |label, hint| Setting { outer: true, ..own("credentials_ref", Text, label, "", hint) };
    let aws_region = own("region", Text, "Region", "eu-west-1", "");
    let aws_profile = credentials("AWS profile", "Empty for the default credential chain.");
    let docker_host = own(
        "docker_host",
        Text,
        "Docker host",
        "unix:///var/run/docker.sock",
        "A unix://, tcp:// or https:// address.",
    );
    let certificate = own(
        "client_cert_ref",
        Text,
        "Client certificate",
        "",
        "Optional. The name of a credential on the collector's host.",
    );
    let namespace_environments = own(
        "namespace_environments",
        Pairs,
        "Environments of namespaces",
        NAMESPACE_MAP_EXAMPLE,
        NAMESPACE_MAP_HINT,
    );
    let token = "Optional. The name of a credential on the collector's host, never the token itself.";
    match platform {
        Platform::Kubernetes => vec![
            own(
                "kubeconfig_context",
                Text,
                "Kubeconfig context",
                "",
                "Empty for the in-cluster account, or else the current context.",
            ),
            own(
                "include_namespaces",
                Names,
                "Only these namespaces",
                "shop-*, payments",
                "Empty for all. * stands for any text.",
            ),
            own("exclude_namespaces", Names, "Leave out namespaces", "kube-*", ""),
            namespace_environments,
            Setting {
                outer: true,
                ..own(
                    "debounce_seconds",
                    Number,
                    "Seconds to wait after a change",
                    "",
                    "Optional. Lets a rollout settle before it is reported.",
                )
            },
        ],
        Platform::Ecs => {
            vec![aws_region, own("clusters", Names, "Clusters", "prod, batch", "Empty for all."), aws_profile]
        }
        Platform::Lambda => vec![
            aws_region,
            own("name_prefixes", Names, "Function name prefixes", "shop-", "Empty for all."),
            own(
                "alias_environments",
                Pairs,
                "Environments of aliases",
                "live=prod\ncanary=-",
                "One alias=environment per line. A dash leaves the alias out.",
            ),
            aws_profile,
        ],
        Platform::Nomad => vec![
            own("address", Text, "Address", "https://nomad.service.consul:4646", ""),
            own("region", Text, "Region", "", "Empty for the server's own."),
            own("namespaces", Names, "Namespaces", "", "Empty for all."),
            namespace_environments,
            credentials("ACL token", token),
            certificate,
        ],
        Platform::Swarm => vec![docker_host, certificate],
        Platform::Docker => vec![
            docker_host,
            own("projects", Names, "Compose projects", "shop", "Empty for every container."),
            own(
                "include_orchestrated",
                Flag,
                "Containers of Swarm and Nomad",
                "",
                "Include them only if no Swarm or Nomad target covers this host.",
            ),
            certificate,
        ],
        Platform::Compose => vec![
            own(
                "files",
                Lines,
                "Files",
                "https://git.example.com/infra/raw/main/compose.yaml",
                "One URL per line, merged in order. An agent also reads paths in GOLIASH_COMPOSE_DIRS.",
            ),
            own("project", Text, "Project", "shop", ""),
            own("variables", Pairs, "Variables", "TAG=1.3.0", "One NAME=value per line."),
            own("profiles", Names, "Profiles", "", "The active profiles, if any."),
            credentials("Bearer token", token),
        ],
    }
}

impl Setting {
    /// As a refusal names it.
    pub fn field_name(self, platform: Platform) -> String {
        if self.outer {
            format!("settings.{}", self.key)
        } else {
            format!("settings.{platform}.{}", self.key)
        }
    }

    pub fn place(self, platform: Platform, settings: &mut Value) -> &mut Value {
        if self.outer { &mut settings[self.key] } else { &mut settings[platform.as_str()][self.key] }
    }

    pub fn to_text(self, value: &Value) -> String {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let items: Vec<String> = match value {
            Value::Array(items) => items.iter().map(text).collect(),
            Value::Object(pairs) => {
                pairs.iter().map(|(key, value)| format!("{key}={}", text(value))).collect()
            }
            Value::Bool(true) => vec![true.to_string()],
            Value::Number(number) => vec![number.to_string()],
            _ => vec![text(value)],
        };
        items.join(if self.shape == Shape::Names { ", " } else { "\n" })
    }

    pub fn to_value(self, typed: &str) -> Result<Value, String> {
        let typed = typed.trim_start_matches('\u{feff}').trim();
        let lines = typed.lines().map(str::trim).filter(|line| !line.is_empty());
        Ok(match self.shape {
            Shape::Text | Shape::Number if typed.is_empty() && self.outer => Value::Null,
            Shape::Text => typed.into(),
            Shape::Flag => (!typed.is_empty()).into(),
            Shape::Number => {
                typed.parse::<u32>().map_err(|_| format!("“{typed}” is not a whole number."))?.into()
            }
            Shape::Names => typed.split(',').flat_map(str::split_whitespace).collect(),
            Shape::Lines => lines.collect(),
            Shape::Pairs => parse_pairs(typed)?.into_iter().collect(),
        })
    }
}

/// Reads `key=value` lines.
pub fn parse_pairs(typed: &str) -> Result<BTreeMap<String, String>, String> {
    let mut pairs = BTreeMap::new();
    for line in typed.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (key, value) = line.split_once('=').ok_or_else(|| format!("“{line}” has no equals sign."))?;
        if pairs.insert(key.trim().to_owned(), unquoted(value.trim()).to_owned()).is_some() {
            return Err(format!("“{}” is given twice.", key.trim()));
        }
    }
    Ok(pairs)
}

pub fn pairs_text(pairs: &BTreeMap<String, String>) -> String {
    pairs.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<String>>().join("\n")
}

/// Lines pasted from a `.env` file often quote their values.
fn unquoted(value: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_namespace_map_survives_the_form_on_both_platforms() {
        let map = json!({"*-staging": "staging", "shop-pr-*": "-"});
        for platform in [Platform::Kubernetes, Platform::Nomad] {
            let settings = settings_of(platform);
            let setting = settings.iter().find(|setting| setting.key == "namespace_environments").unwrap();
            assert_eq!(setting.to_value(&setting.to_text(&map)), Ok(map.clone()));
        }
    }

    #[test]
    fn pairs_are_read_as_in_an_env_file() {
        assert_eq!(pairs_text(&parse_pairs("# tags\n B = '2=3' \n\nA=1").unwrap()), "A=1\nB=2=3");
        assert_eq!(parse_pairs("A=1\nA=2"), Err("“A” is given twice.".to_owned()));
        assert_eq!(parse_pairs("A"), Err("“A” has no equals sign.".to_owned()));
    }
}
