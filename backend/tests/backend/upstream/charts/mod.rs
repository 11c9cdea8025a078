//! Helm releases: their charts, what deploys them, and their repositories.

mod entries;
mod releases;
mod repositories;
mod sources;

use super::*;

/// A workload of the release `shop`, as a released agent reports it.
fn charted(name: &str, chart: &str) -> Built {
    in_namespace(service(name, "1.0.0", 1), "shop")
        .label("helm.sh/chart", chart)
        .label("app.kubernetes.io/instance", "shop")
}

fn in_namespace(workload: Built, namespace: &str) -> Built {
    let id = format!("deployment/{namespace}/{}", text(&workload.0["name"]));
    workload.set("namespace", namespace).set("id", &id)
}

/// An Application that deploys the chart `shop` as the workload `web`.
fn application(name: &str, cluster: Option<&str>, version: &str, repository: &str) -> Value {
    json!({
        "kind": "application", "namespace": "argocd", "name": name, "cluster": cluster, "sync": "synced",
        "workloads": ["deployment/shop/web", "deployment/shop/cache"],
        "charts": [{"name": "shop", "version": version, "repository": repository}],
        "repository": "https://github.com/acme/infra.git", "path": name, "branch": "main", "revision": "abc123",
    })
}

async fn report_with(world: &World, target: &str, workloads: &[Built], sources: Value) {
    let mut snapshot = world.snapshot(target, world.wait("1s"), workloads).await;
    snapshot["sources"] = sources;
    world.as_agent("snapshot", snapshot).await.json();
}

async fn name_repository(world: &World, chart: &str, repository: &str) -> Value {
    world.call("PUT", &format!("chart-repositories/{chart}"), json!({"repository": repository})).await.json()
}

/// Each installation as its release and these fields.
async fn installed(world: &World, query: &str, fields: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for release in world.get(&format!("charts?{query}")).await.as_array().unwrap() {
        for one in release["installations"].as_array().unwrap() {
            let field = |name: &str| match one.pointer(&format!("/{name}")).unwrap_or(&release[name]) {
                value @ (Value::String(_) | Value::Null) => text(value).to_owned(),
                other => other.to_string().replace('"', ""),
            };
            lines.push(format!(
                "{}: {}",
                text(&release["release"]),
                fields.split(' ').map(field).collect::<Vec<_>>().join(" ")
            ));
        }
    }
    lines
}

/// Each chart with its versions, written as `1.0.0=2.3` with the application's. A `!` marks one as deprecated.
fn index(charts: &[(&str, &str)]) -> Value {
    let entry = |(day, text): (u32, &str)| {
        let (version, app_version) =
            text.trim_end_matches('!').split_once('=').unwrap_or((text.trim_end_matches('!'), ""));
        json!({"version": version, "appVersion": app_version, "deprecated": text.ends_with('!'), "created": format!("2026-01-{day:02}T00:00:00Z")})
    };
    let entries = charts
        .iter()
        .map(|(name, versions)| ((*name).to_owned(), (1..).zip(versions.split(' ')).map(entry).collect()));
    json!({"apiVersion": "v1", "entries": entries.collect::<serde_json::Map<String, Value>>()})
}
