//! Channels that contact nothing, and rules that the demo's rollouts keep busy.

use anyhow::Result;
use goliash_server::notify::DEMO_HOST;
use serde_json::{Value, json};

use crate::client::Client;

pub async fn configure(api: &Client) -> Result<()> {
    let rollouts = json!({"events": ["deployed", "version_changed", "removed"]});
    let upgrades = json!({
        "events": ["new_release", "drift_detected"], "environments": ["prod"], "min_jump": "minor", "mode": "weekly",
    });
    for (name, kind, mut rule) in [("deploys", "slack", rollouts), ("platform-team", "teams", upgrades)] {
        let channel = json!({"name": name, "type": kind, "url": format!("https://{DEMO_HOST}/{name}")});
        api.post::<Value>("channels", channel).await?;
        rule["channel"] = name.into();
        api.post::<Value>("notification-rules", rule).await?;
    }
    api.post::<Value>("channels/deploys/test", Value::Null).await.map(drop)
}
