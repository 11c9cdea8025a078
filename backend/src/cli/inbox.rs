//! `goliash inbox`.

use anyhow::{Result, anyhow};
use clap::{Args, Subcommand};
use goliash_shared::api::{InboxAction, InboxEffect, InboxGroup, InboxUndone, Rule};
use goliash_shared::image::ImageRef;
use serde_json::{Value, json};

use super::mapping::rules;
use super::output::{self, Output, optional, printable};
use crate::client::Client;

#[derive(Args)]
pub struct Inbox {
    #[command(subcommand)]
    command: Option<InboxCommand>,
    /// Say what else it would catch, and save nothing
    #[arg(long, global = true)]
    dry_run: bool,
}

#[derive(Subcommand)]
enum InboxCommand {
    /// List the waiting workloads by image
    List,
    /// Map every workload of an image, or only one workload
    Map {
        /// A repository as the inbox lists it, or a Lambda function's name
        #[arg(long, required_unless_present = "workload")]
        image: Option<String>,
        #[arg(long, requires = "service")]
        workload: Option<String>,
        /// Which workload is meant, when several have its name
        #[arg(long, requires = "workload")]
        namespace: Option<String>,
        /// [default: the suggestion]
        #[arg(long)]
        service: Option<String>,
    },
    /// Stop tracking an image where no label or rule maps it
    Ignore {
        #[arg(long)]
        image: String,
    },
    /// Accept every suggestion
    Accept,
    /// Take back rules of the last day, with the services that they created
    Undo {
        /// Rules' ids with commas between them, or a range such as 4-9
        #[arg(long, required = true, value_delimiter = ',', value_parser = id_range)]
        rules: Vec<Vec<u32>>,
    },
}

impl Inbox {
    pub async fn run(self, api: &Client, out: Output) -> Result<()> {
        let answer: Value = api.get("inbox").await?;
        let groups: Vec<InboxGroup> = serde_json::from_value(answer.clone())?;
        let actions = match self.command.unwrap_or(InboxCommand::List) {
            InboxCommand::List => return list(out, answer),
            InboxCommand::Undo { .. } if self.dry_run => {
                return Err(anyhow!("dry-run: it goes with map, ignore and accept"));
            }
            InboxCommand::Undo { rules } => {
                return out.done(
                    api.post("inbox-undo", json!({"rules": rules.concat()})).await?,
                    |undone: InboxUndone| {
                        let services = (!undone.services.is_empty())
                            .then(|| format!(" Services removed: {}.", undone.services.join(", ")));
                        format!("Rules undone: {}.{}", undone.rules, optional(services))
                    },
                );
            }
            InboxCommand::Map { image, workload: Some(workload), namespace, service: Some(service) } => {
                let group =
                    image.map(|image| find(&groups, &image).map(|group| group.id.clone())).transpose()?;
                vec![InboxAction::MapOnly { workload, service, group, namespace }]
            }
            InboxCommand::Map { image, service, .. } => {
                vec![map_all(find(&groups, &image.unwrap_or_default())?, service)]
            }
            InboxCommand::Ignore { image } => {
                vec![InboxAction::Ignore { group: find(&groups, &image)?.id.clone() }]
            }
            InboxCommand::Accept => groups.iter().map(|group| map_all(group, None)).collect(),
        };
        let effects: Value = api.post("inbox-preview", json!(actions)).await?;
        if self.dry_run {
            return out.show(effects, |effects: Vec<InboxEffect>| {
                effects
                    .iter()
                    .flat_map(|effect| surprises(effect).chain([effect.later.clone()]))
                    .try_for_each(output::line)
            });
        }
        let effects: Vec<InboxEffect> = serde_json::from_value(effects)?;
        effects.iter().flat_map(surprises).for_each(|surprise| eprintln!("{}", printable(&surprise)));
        let answer: Value = api.post("inbox", json!(actions)).await?;
        let added: Vec<Rule> = serde_json::from_value(answer.clone())?;
        rules(out, answer, "The inbox is empty.")?;
        undo_command(&added).into_iter().for_each(|command| eprintln!("`{command}` takes this back."));
        Ok(())
    }
}

pub fn map_all(group: &InboxGroup, service: Option<String>) -> InboxAction {
    InboxAction::MapAll {
        group: group.id.clone(),
        service: service.unwrap_or_else(|| group.suggestion.clone()),
    }
}

/// The rules of one request have consecutive ids.
pub fn undo_command(added: &[Rule]) -> Option<String> {
    let (first, last) = (added.iter().map(|rule| rule.id).min()?, added.iter().map(|rule| rule.id).max()?);
    Some(format!("goliash inbox undo -rules {first}{}", optional((last > first).then(|| format!("-{last}")))))
}

fn list(out: Output, answer: Value) -> Result<()> {
    out.list(
        answer,
        "The inbox is empty.",
        ["IMAGE", "SUGGESTION", "WORKLOADS", "NOTE"],
        |group: InboxGroup| {
            let places =
                group.workloads.iter().map(|workload| format!("{} ({})", workload.name, workload.target));
            [
                group.image,
                group.suggestion,
                places.collect::<Vec<String>>().join(", "),
                optional(group.merges),
            ]
        },
    )
}

fn surprises(effect: &InboxEffect) -> impl Iterator<Item = String> {
    let joins = effect.joins.iter().filter(|_| !effect.joins_images.is_empty());
    let joins = joins.map(|service| {
        format!("This joins the service {service}, which runs {}.", effect.joins_images.join(", "))
    });
    joins.chain(effect.others.iter().map(|other| {
        let (workload, service) = (
            &other.workload,
            other.service.as_ref().map(|service| format!(", now in the service {service}")),
        );
        let namespace = optional(workload.namespace.as_ref().map(|namespace| format!("{namespace}/")));
        format!("This also catches {namespace}{} on {}{}.", workload.name, workload.target, optional(service))
    }))
}

/// `nginx` finds `docker.io/library/nginx`.
fn find<'a>(groups: &'a [InboxGroup], typed: &str) -> Result<&'a InboxGroup> {
    let typed = typed.trim();
    let repository = typed.parse::<ImageRef>().ok().map(|reference| reference.repository());
    let is_meant = |group: &&InboxGroup| match &group.function {
        Some(function) => function == typed,
        None => group.image == typed || Some(&group.image) == repository.as_ref(),
    };
    groups
        .iter()
        .find(is_meant)
        .ok_or_else(|| anyhow!("image: {typed:?} is not in the inbox; `goliash inbox` lists what is"))
}

fn id_range(typed: &str) -> Result<Vec<u32>, String> {
    const MOST: u32 = 100_000;
    let (first, last) = typed.split_once('-').unwrap_or((typed, typed));
    let range = first.trim().parse::<u32>().ok().zip(last.trim().parse::<u32>().ok());
    let range = range.filter(|(first, last)| first <= last && last - first < MOST);
    range
        .map(|(first, last)| (first..=last).collect())
        .ok_or_else(|| "write an id such as 4, or a range such as 4-9".to_owned())
}
