//! `channel` and `notify`. The API checks every value.

use anyhow::{Result, bail};
use clap::{ArgGroup, Args, Subcommand};
use goliash_server::address::{item, with_query};
use goliash_shared::api::{
    Channel, NotificationDelivery, NotificationDeliveryQuery, NotificationRule, NotificationStatus, Resent,
};
use serde_json::{Value, json};

use super::configuration::{Name, delete};
use super::output::{self, Output, optional, printable, to_the_second};
use crate::client::Client;

const RULES: &str = "notification-rules";
const DELIVERIES: &str = "notification-deliveries";

#[derive(Subcommand)]
pub enum ChannelCommand {
    /// List the channels, and how each is doing
    List,
    /// Add a channel
    Create {
        /// slack (also for Mattermost), teams, discord, ntfy, webhook or email
        #[arg(long = "type", value_name = "TYPE")]
        kind: String,
        #[command(flatten)]
        flags: ChannelFlags,
    },
    /// Change a channel; what is left out stays as it is
    Set {
        #[arg(long, value_name = "NEW NAME")]
        rename: Option<String>,
        #[command(flatten)]
        flags: ChannelFlags,
    },
    /// Send a test message, and exit with 0 if it was taken
    Test(Name),
    /// Delete a channel that no rule uses, with its waiting messages
    Delete(Name),
}

#[derive(Args)]
pub struct ChannelFlags {
    #[arg(long)]
    name: String,
    /// Where to post. It is stored encrypted and never shown again
    #[arg(long)]
    url: Option<String>,
    /// A webhook's signing secret, or an ntfy access token
    #[arg(long)]
    secret: Option<String>,
    /// An email channel's recipients, with commas between them
    #[arg(long, value_delimiter = ',')]
    to: Option<Vec<String>>,
}

#[derive(Subcommand)]
pub enum NotifyCommand {
    /// List the notification rules
    List,
    /// Add a notification rule. It applies to what happens from now on
    Create {
        #[arg(long)]
        channel: String,
        #[command(flatten)]
        flags: RuleFlags,
    },
    /// Change a notification rule; what is left out stays as it is, and an empty value removes a filter
    Set {
        #[arg(long)]
        id: String,
        #[arg(long)]
        channel: Option<String>,
        #[command(flatten)]
        flags: RuleFlags,
    },
    /// Delete a notification rule, with what its next digest holds
    Delete {
        #[arg(long)]
        id: String,
    },
    /// List recent deliveries, newest first
    Deliveries {
        #[arg(long)]
        channel: Option<String>,
        /// [default: 100]
        #[arg(long)]
        limit: Option<usize>,
    },
    /// Send a failed delivery again, or all of a channel's. The server does the sending
    #[command(group(ArgGroup::new("which").required(true)))]
    Resend {
        /// From `notify deliveries`
        #[arg(long, group = "which")]
        id: Option<String>,
        #[arg(long, group = "which")]
        channel: Option<String>,
    },
}

#[derive(Args)]
pub struct RuleFlags {
    /// deployed, version_changed, removed, rollout_abandoned, container_changed, config_changed, new_release,
    /// drift_detected, drift_resolved, agent_stale, target_stale, target_recovered, target_removed or
    /// vulnerability_found, with commas between them [default: all but container_changed and config_changed]
    #[arg(long, value_delimiter = ',')]
    events: Option<Vec<String>>,
    /// Only these services
    #[arg(long, value_delimiter = ',')]
    services: Option<Vec<String>>,
    /// Only these owners' services
    #[arg(long, value_delimiter = ',')]
    owners: Option<Vec<String>>,
    /// Only these applications
    #[arg(long, value_delimiter = ',')]
    apps: Option<Vec<String>>,
    /// Only these environments
    #[arg(long, value_delimiter = ',')]
    envs: Option<Vec<String>>,
    /// Leave out smaller steps between versions: patch, minor or major
    #[arg(long, value_name = "JUMP")]
    min_jump: Option<String>,
    /// instant, daily or weekly [default: instant]
    #[arg(long)]
    mode: Option<String>,
    /// When a digest goes out, from 0 to 23 [default: 9]
    #[arg(long)]
    hour: Option<u8>,
    /// The day of a weekly digest [default: monday]
    #[arg(long)]
    weekday: Option<String>,
    /// The zone of that hour, such as Europe/Berlin [default: UTC]
    #[arg(long, value_name = "ZONE", aliases = ["timezone", "tz"])]
    time_zone: Option<String>,
}

impl ChannelCommand {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        match self {
            Self::List => {
                let header = ["NAME", "TYPE", "SENDS TO", "RULES", "LAST ATTEMPT", "WAITING"];
                let answer: Value = api.get("channels").await?;
                for channel in answer.as_array().into_iter().flatten() {
                    let name = format!("the channel {}", channel["name"].as_str().unwrap_or_default());
                    warn(&name, channel);
                    if let Some(error) = channel["last_error"].as_str() {
                        eprintln!("{}", printable(&format!("The last attempt of {name} failed: {error}.")));
                    }
                }
                out.list(answer, "No channels.", header, |one: Channel| {
                    let destination = one.host.unwrap_or(one.to.join(", "));
                    let (rules, waiting) = (one.rules.to_string(), one.waiting.to_string());
                    [one.name, one.kind.to_string(), destination, rules, optional(one.last_status), waiting]
                })
            }
            Self::Create { kind, flags: ChannelFlags { name, url, secret, to } } => {
                let new = json!({"name": name, "type": kind, "url": url, "secret": secret, "to": to});
                let answer: Value = api.post("channels", new).await?;
                warn("the channel", &answer);
                out.done(answer, |one: Channel| {
                    format!(
                        "Added the channel {}. `channel test` tries it, and `notify create` feeds it.",
                        one.name
                    )
                })
            }
            Self::Set { rename, flags: ChannelFlags { name, url, secret, to } } => {
                let change = json!({"name": rename, "url": url, "secret": secret, "to": to});
                let answer: Value = api.patch(&item("channels", &name), change).await?;
                warn("the channel", &answer);
                out.done(answer, |one: Channel| format!("Saved the channel {}.", one.name))
            }
            Self::Test(Name { name }) => {
                let answer: Value = api.post(&(item("channels", &name) + "/test"), Value::Null).await?;
                if let Some(error) = answer["error"].as_str() {
                    bail!("the test failed: {error}");
                }
                out.done(answer, |one: NotificationDelivery| match one.status {
                    NotificationStatus::Simulated => "The demo's channels contact nothing.".to_owned(),
                    _ => format!("Sent a test message to {}.", one.channel),
                })
            }
            Self::Delete(Name { name }) => delete(api, "channel", &name).await,
        }
    }
}

impl NotifyCommand {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        let sentence = |verb: &str, rule: NotificationRule| {
            format!("{verb} notification rule {} for {} ({}).", rule.id, rule.channel, rule.schedule())
        };
        match self {
            Self::List => {
                let header = ["ID", "CHANNEL", "EVENTS", "FILTERS", "WHEN"];
                let answer: Value = api.get(RULES).await?;
                for rule in answer.as_array().into_iter().flatten() {
                    warn(&format!("rule {}", rule["id"]), rule);
                }
                out.list(answer, "No notification rules.", header, |one: NotificationRule| {
                    let events: Vec<&str> = one.events.iter().map(|kind| kind.as_str()).collect();
                    let events = if events.is_empty() { "default".to_owned() } else { events.join(",") };
                    [
                        one.id.to_string(),
                        one.channel.clone(),
                        events,
                        one.filters().join("; "),
                        one.schedule(),
                    ]
                })
            }
            Self::Create { channel, flags } => {
                let answer: Value = api.post(RULES, flags.body(Some(channel))).await?;
                warn("the rule", &answer);
                out.done(answer, |rule| sentence("Added", rule))
            }
            Self::Set { id, channel, flags } => {
                let answer: Value = api.patch(&item(RULES, &id), flags.body(channel)).await?;
                warn("the rule", &answer);
                out.done(answer, |rule| sentence("Saved", rule))
            }
            Self::Delete { id } => {
                api.delete(&item(RULES, &id)).await?;
                output::line(format_args!("Deleted the notification rule {id}."))
            }
            Self::Deliveries { channel, limit } => {
                let query = NotificationDeliveryQuery { channel, before: None, limit };
                let answer = api.get(&with_query(DELIVERIES, &query)?).await?;
                let header = ["ID", "QUEUED", "CHANNEL", "STATUS", "ATTEMPTS", "MESSAGE", "ERROR"];
                out.list(answer, "Nothing has been sent yet.", header, |one: NotificationDelivery| {
                    let (status, attempts) = (one.status.to_string(), one.attempts.to_string());
                    [
                        one.id.to_string(),
                        to_the_second(one.created_at),
                        one.channel,
                        status,
                        attempts,
                        one.summary,
                        optional(one.error),
                    ]
                })
            }
            Self::Resend { id: Some(id), .. } => {
                let answer = api.post(&(item(DELIVERIES, &id) + "/resend"), Value::Null).await?;
                out.done(answer, |one: NotificationDelivery| {
                    format!("Queued delivery {} to {} again.", one.id, one.channel)
                })
            }
            Self::Resend { channel, .. } => {
                let answer = api.post(&format!("{DELIVERIES}/resend"), json!({"channel": channel})).await?;
                out.done(answer, |Resent { messages }| match messages {
                    0 => "The channel has no failed messages to send again.".to_owned(),
                    1 => "Queued 1 message again.".to_owned(),
                    _ => format!("Queued {messages} messages again."),
                })
            }
        }
    }
}

impl RuleFlags {
    fn body(mut self, channel: Option<String>) -> Value {
        self.events.iter_mut().for_each(|events| events.retain(|word| !word.trim().is_empty()));
        let mut body = json!({
            "channel": channel, "events": self.events, "services": self.services, "owners": self.owners,
            "applications": self.apps, "environments": self.envs,
            "mode": self.mode, "hour": self.hour, "weekday": self.weekday, "time_zone": self.time_zone,
        });
        if let Some(jump) = self.min_jump {
            body["min_jump"] = json!(Some(jump).filter(|jump| !jump.trim().is_empty()));
        }
        body
    }
}

/// Prints the warnings of a channel or a rule.
fn warn(subject: &str, answer: &Value) {
    for warning in answer["warnings"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        eprintln!("{}", printable(&format!("Warning about {subject}: {warning}.")));
    }
}
