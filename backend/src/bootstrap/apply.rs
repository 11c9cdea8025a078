//! Creates or updates each declared item. One that already matches adds no event.

use std::sync::Arc;

use anyhow::{Context, Result};
use axum::http::Method;
use goliash_core::estate::same_name;
use goliash_server::access::locks::Lock;
use goliash_server::access::{Credential, agent_tokens};
use goliash_server::address::item;
use goliash_server::app::App;
use goliash_shared::api::{self, DEFAULT_RULE_PRIORITY, Jump, NewEnvironment, NewRule, NewTarget, Problem};
use goliash_shared::names::find_named;
use goliash_shared::settings::DEFAULT_POLL_INTERVAL_SECONDS;
use serde_json::{Value, json};

use super::file::{Agent, Channel, File, Service};
use super::notifications;
use super::place::Place;
use crate::client::Client;

struct Applier<'a> {
    app: &'a App,
    api: Client,
    locks: Vec<Lock>,
}

/// Gives the requests that would now change something declared.
pub async fn all(app: &Arc<App>, file: &File) -> Result<Vec<Lock>> {
    let mut applier = Applier {
        app,
        api: Client::Local(Arc::clone(app), goliash_server::http::router(app), Credential::Bootstrap),
        locks: Vec::new(),
    };
    let at = |section: &'static str, index: usize| move || Place(format!("{section}[{index}]"));
    for (index, environment) in file.environments.iter().enumerate() {
        applier.environment(environment, index).await.with_context(at("environments", index))?;
    }
    for (index, agent) in file.agents.iter().enumerate() {
        applier.agent(agent).await.with_context(at("agents", index))?;
    }
    for (index, target) in file.targets.iter().enumerate() {
        applier.target(target).await.with_context(at("targets", index))?;
    }
    let rules: Vec<api::Rule> = applier.api.get("rules").await?;
    for (index, rule) in file.rules.iter().enumerate() {
        applier.rule(rule, &rules).await.with_context(at("rules", index))?;
    }
    for (index, service) in file.services.iter().enumerate() {
        applier.service(service).await.with_context(at("services", index))?;
    }
    for (index, chart) in file.charts.iter().enumerate() {
        applier.chart(chart).await.with_context(at("charts", index))?;
    }
    for (index, channel) in file.channels.iter().enumerate() {
        applier.channel(channel).await.with_context(at("channels", index))?;
    }
    applier.locks.extend(notifications::rules(app, &applier.api, &file.notification_rules).await?);
    Ok(applier.locks)
}

impl Applier<'_> {
    /// With no position, the file's order is the promotion order.
    async fn environment(&mut self, declared: &NewEnvironment, index: usize) -> Result<()> {
        let body =
            json!({"name": declared.name, "position": declared.position.unwrap_or(10 * (index as i32 + 1))});
        self.save("environments", &declared.name, body.clone(), body).await?;
        self.locks.push(Lock::new("PUT", "environment-order"));
        Ok(())
    }

    async fn agent(&mut self, declared: &Agent) -> Result<()> {
        let find = async || {
            let agents: Vec<api::Agent> = self.api.get("agents").await?;
            anyhow::Ok(find_named(agents, &declared.name, |agent| &agent.name))
        };
        if find().await?.is_none() {
            self.api.post::<Value>("agents", json!({"name": declared.name})).await?;
        }
        let agent = find().await?.context("someone deleted the agent as soon as it was added")?;
        if let Some(token) = &declared.token {
            agent_tokens::adopt(&self.app.store, agent.id.parse()?, token).await?;
        }
        for route in [item("agents", &agent.id), item("agents", &agent.name)] {
            self.locks.extend([
                Lock::new("DELETE", &route),
                Lock::new("POST", &format!("{route}/rotate")),
                Lock::new("POST", &format!("{route}/revoke")),
            ]);
        }
        Ok(())
    }

    async fn target(&mut self, declared: &NewTarget) -> Result<()> {
        let change = json!({
            "name": declared.name,
            "environment": declared.environment,
            "agent": declared.agent.as_deref().unwrap_or_default(),
            "poll_interval_seconds": declared.poll_interval_seconds.unwrap_or(DEFAULT_POLL_INTERVAL_SECONDS),
            "settings": declared.settings,
        });
        let target: api::Target =
            serde_json::from_value(self.save("targets", &declared.name, json!(declared), change).await?)?;
        anyhow::ensure!(
            target.platform == declared.platform,
            "platform: {} is a {} target already; choose another name",
            target.name,
            target.platform
        );
        self.lock_item("targets", &target.id);
        Ok(())
    }

    /// A rule cannot be edited, so one with the same pattern but another service or priority is replaced.
    async fn rule(&mut self, declared: &NewRule, before: &[api::Rule]) -> Result<()> {
        let (service, priority) = (
            declared.service.as_deref().unwrap_or_default(),
            declared.priority.unwrap_or(DEFAULT_RULE_PRIORITY),
        );
        let pattern = goliash_core::privacy::rule_pattern(declared.kind, declared.pattern.trim());
        let alike = before.iter().filter(|rule| rule.kind == declared.kind && rule.pattern == pattern);
        let (same, outdated): (Vec<&api::Rule>, Vec<&api::Rule>) = alike.partition(|rule| {
            rule.priority == priority && same_name(rule.service.as_deref().unwrap_or_default(), service)
        });
        let id = match same.first() {
            Some(rule) => rule.id,
            None => {
                let added: api::Rule = self.api.post("rules", json!(declared)).await?;
                for rule in outdated {
                    self.api.delete(&format!("rules/{}", rule.id)).await?;
                }
                added.id
            }
        };
        // Deleting a service deletes its rules.
        self.locks.extend([
            Lock::new("DELETE", &format!("rules/{id}")),
            Lock::new("DELETE", &item("services", service)),
        ]);
        Ok(())
    }

    /// What the file leaves out goes back to its default.
    async fn service(
        &mut self,
        Service { name, owner, upstream, version_policy: policy }: &Service,
    ) -> Result<()> {
        let change = json!({
            "owner": owner.as_deref().unwrap_or_default(),
            "upstream": upstream.as_deref().unwrap_or_default(),
            "version_policy": {
                "track": policy.track.unwrap_or(Jump::Patch),
                "pin_major": policy.pin_major,
                "tag_filter": policy.tag_filter,
                "prerelease": policy.prerelease.unwrap_or_default(),
                "eol": policy.eol,
                "github": policy.github,
                "changelog": policy.changelog,
                "drift_alert_after": policy.drift_alert_after.clone().unwrap_or_default(),
            },
        });
        self.save("services", name, json!({"name": name}), change.clone()).await?;
        self.api.patch::<Value>(&item("services", name), change).await.map(drop)
    }

    async fn chart(&mut self, declared: &api::ChartRepository) -> Result<()> {
        let route = item("chart-repositories", &declared.name);
        self.locks.extend(["PUT", "DELETE"].map(|method| Lock::new(method, &route)));
        self.api
            .call::<Value>(Method::PUT, &route, json!({"repository": declared.repository}))
            .await
            .map(drop)
    }

    async fn channel(&mut self, Channel { name, kind, url, secret, to, .. }: &Channel) -> Result<()> {
        let body = json!({"name": name, "type": kind, "url": url, "secret": secret.as_deref().unwrap_or_default(), "to": to});
        self.save("channels", name, body.clone(), body).await.map(drop)
    }

    /// Changes the item of that name, or else creates it, and locks it.
    async fn save(&mut self, collection: &str, name: &str, new: Value, change: Value) -> Result<Value> {
        self.lock_item(collection, name);
        match self.api.patch(&item(collection, name), change).await {
            Err(error) if error.downcast_ref::<Problem>().is_some_and(|problem| problem.status == 404) => {
                self.api.post(collection, new).await
            }
            changed => changed,
        }
    }

    fn lock_item(&mut self, collection: &str, name: &str) {
        self.locks.extend(["PATCH", "DELETE"].map(|method| Lock::new(method, &item(collection, name))));
    }
}
