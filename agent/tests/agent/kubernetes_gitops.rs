use goliash_shared::protocol::Source;
use serde_json::{Value, json};

use crate::kubernetes::{ALL, cluster, collect, is_list_of, kubeconfig, list, object, status};
use crate::rig::{Agent, Call, Mock, Outcome, Reply, SECRET, Server, eventually, target};

/// The cluster prefers a version that lacks one kind.
const SERVED: [(&str, &str); 5] = [
    ("argoproj.io/v1alpha1", "Application"),
    ("helm.toolkit.fluxcd.io/v2", "HelmRelease"),
    ("kustomize.toolkit.fluxcd.io/v1", "Kustomization"),
    ("source.toolkit.fluxcd.io/v1", "GitRepository HelmRepository HelmChart"),
    ("source.toolkit.fluxcd.io/v1beta2", "OCIRepository"),
];

fn custom(namespace: &str, name: &str, spec: Value, status: Value) -> Value {
    let labels = json!({"kustomize.toolkit.fluxcd.io/namespace": "flux-system", "kustomize.toolkit.fluxcd.io/name": name});
    let metadata = json!({"namespace": namespace, "name": name, "generation": 2, "resourceVersion": "1", "labels": labels, "annotations": {"last": SECRET}});
    json!({"metadata": metadata, "spec": spec, "status": status})
}

fn applications() -> Value {
    let deployment = |name: &str| json!([{"group": "apps", "kind": "Deployment", "namespace": "shop", "name": name}, {"kind": "Secret", "namespace": "shop", "name": "x"}]);
    let chart = json!({"repoURL": format!("https://me:{SECRET}@charts.test/"), "chart": "web", "targetRevision": "1.*", "helm": {"values": SECRET}});
    let values =
        json!({"repoURL": "git@github.com:acme/values.git", "ref": "values", "targetRevision": "main"});
    let here = json!({"server": "https://kubernetes.default.svc"});
    json!([
        custom(
            "argocd",
            "several",
            json!({"destination": here, "sources": [values, chart]}),
            json!({
                "resources": deployment("web"), "sync": {"status": "OutOfSync", "revisions": ["new", "1.3.0"]},
                "history": [{"sources": [chart], "revisions": ["1.1.0"]}, {"sources": [chart, values], "revisions": ["1.2.0", "old"]}],
                "operationState": {"phase": "Failed", "message": SECRET},
            })
        ),
        custom(
            "argocd",
            "far",
            json!({"destination": {"name": "prod-us"}, "source": {"repoURL": "ghcr.io/acme", "chart": "charts/api"}}),
            json!({"resources": deployment("api"), "sync": {"status": "Synced", "revision": "2.0.0"}})
        ),
        custom(
            "argocd",
            "root",
            json!({"destination": here, "source": {"repoURL": "https://git.test/infra", "path": "apps"}}),
            json!({"resources": [{"kind": "Application", "namespace": "argocd", "name": "far"}], "sync": {"status": "Synced", "revision": "c0ffee"}})
        ),
    ])
}

fn helm_releases() -> Value {
    let history = |name: &str, version: &str| json!([{"chartName": name, "chartVersion": "9.0.0", "status": "failed"}, {"chartName": name, "chartVersion": version, "status": "deployed"}]);
    let ready = |status: &str, generation: u32| json!([{"type": "Ready", "status": status, "observedGeneration": generation, "message": SECRET}]);
    let template = json!({"spec": {"chart": "redis", "version": "*", "sourceRef": {"kind": "HelmRepository", "name": "stable"}}});
    let by_ref =
        |kind: &str| json!({"chartRef": {"kind": kind, "name": "info"}, "suspend": kind == "HelmChart"});
    json!([
        custom(
            "flux-system",
            "cache",
            json!({"chart": template, "values": {"password": SECRET}}),
            json!({"history": history("redis", "8.0.0"), "conditions": ready("False", 2)})
        ),
        custom(
            "flux-system",
            "info",
            by_ref("OCIRepository"),
            json!({"history": history("podinfo", "6.6.1+0cc9a8446c95"), "conditions": ready("True", 1)})
        ),
        custom("flux-system", "own", by_ref("HelmChart"), json!({"history": history("own", "0.1.0")})),
        custom("flux-system", "unused", json!({"chart": template}), Value::Null),
    ])
}

fn with_gitops(call: &Call) -> Option<Reply> {
    let one = |name: &str, spec: Value, status: Value| json!([custom("flux-system", name, spec, status)]);
    let git = json!({"kind": "GitRepository", "name": "infra"});
    if let Some((version, kinds)) = SERVED.iter().find(|(version, _)| call.path == format!("/apis/{version}"))
    {
        let plural = |kind: &str| kind.to_lowercase().replace("tory", "torie") + "s";
        let resources: Vec<Value> = kinds.split(' ').map(|kind| json!({"kind": kind, "name": plural(kind), "namespaced": true, "singularName": "", "verbs": []})).collect();
        return Some(Reply::ok(json!({"groupVersion": version, "resources": resources})));
    }
    let items = match call.path.rsplit('/').next()? {
        _ if !call.query("watch").is_empty() => return None,
        "apis" => {
            let group = |same: &[(&str, &str)]| {
                let versions: Vec<Value> = same.iter().map(|(name, _)| json!({"groupVersion": name, "version": name.rsplit('/').next()})).collect();
                json!({"name": same[0].0.split('/').next(), "versions": versions})
            };
            let groups: Vec<Value> = SERVED.chunk_by(|one, next| one.0[..6] == next.0[..6]).map(group).collect();
            return Some(Reply::ok(json!({"groups": groups})));
        }
        "applications" => applications(),
        "helmreleases" => helm_releases(),
        "kustomizations" => one("cache", json!({"path": "./prod", "sourceRef": git}), json!({"lastAppliedRevision": "main@sha1:beef"})),
        "gitrepositories" => one("infra", json!({"url": format!("ssh://git:{SECRET}@git.test/infra"), "ref": {"branch": "main"}}), Value::Null),
        "helmrepositories" => one("stable", json!({"url": format!("https://charts.test/stable?token={SECRET}")}), Value::Null),
        "ocirepositories" => one("info", json!({"url": "oci://ghcr.io/acme/podinfo"}), Value::Null),
        "helmcharts" => one("info", json!({"chart": "./charts/own", "sourceRef": git}), Value::Null),
        "statefulsets" => json!(["cache", "info", "own"].map(|name| {
            let mut set = object(name, None, json!({"template": {"spec": {"containers": [{"name": "app", "image": "app:1"}]}}}));
            set["metadata"]["labels"] = json!({"helm.toolkit.fluxcd.io/namespace": "flux-system", "helm.toolkit.fluxcd.io/name": name});
            set["metadata"]["annotations"]["meta.helm.sh/release-name"] = json!(name);
            set
        })),
        _ => return None,
    };
    Some(list(items, ""))
}

fn sources(outcome: &Outcome) -> Option<Vec<String>> {
    let line = |source: &Source| {
        let or_dash = |text: &Option<String>| text.clone().unwrap_or("-".to_owned());
        let charts = source.charts.iter().map(|chart| {
            format!("{}/{} {}", or_dash(&chart.repository), chart.name, or_dash(&chart.version))
        });
        let rest =
            [&source.cluster, &source.repository, &source.path, &source.revision, &source.sync].map(or_dash);
        format!(
            "{} {} {:?} [{}] {}",
            source.kind,
            source.name,
            source.workloads,
            charts.collect::<String>(),
            rest.join(" ")
        )
        .replace('"', "")
    };
    Some(outcome.snapshot.as_ref().unwrap().sources.as_ref()?.iter().map(line).collect())
}

#[tokio::test]
async fn sources_give_what_was_deployed_and_where_it_is_changed_and_no_secret() {
    let outcome = collect(json!({}), with_gitops).await;
    outcome.whole();
    assert_eq!(outcome.workload("statefulset/shop/cache").labels["meta.helm.sh/release-name"], "cache");
    assert_eq!(
        sources(&outcome).unwrap(),
        [
            "application far [deployment/shop/api] [oci://ghcr.io/acme/charts/api 2.0.0] prod-us https://git.test/infra apps c0ffee synced",
            "application several [deployment/shop/web] [https://charts.test/web 1.2.0] - ssh://github.com/acme/values.git - old failed",
            "helmrelease cache [] [https://charts.test/stable/redis 8.0.0] - ssh://git.test/infra ./prod beef failed",
            "helmrelease info [] [oci://ghcr.io/acme/podinfo 6.6.1] - - - - out_of_sync",
            "helmrelease own [] [-/own 0.1.0] - ssh://git.test/infra ./charts/own - suspended",
        ]
    );
    let excluded = collect(json!({"exclude_namespaces": ["shop"]}), with_gitops).await;
    assert_eq!(sources(&excluded).unwrap().len(), 1, "only what is for another cluster is left");
}

#[tokio::test]
async fn absent_crds_and_rights_are_no_error_and_a_failed_list_is_not_an_empty_one() {
    let absent =
        collect(json!({}), |call| (call.path == "/apis").then(|| Reply::ok(json!({"groups": []})))).await;
    assert_eq!((absent.whole(), sources(&absent)), (ALL.map(str::to_owned).into(), Some(Vec::new())));

    let only_in_argocd = |call: &Call| {
        let is_custom = call.path.contains(".io/") && call.path.matches('/').count() > 3;
        (is_custom && !call.path.contains("/argocd/"))
            .then(|| Reply::status(403, status(403)))
            .or_else(|| with_gitops(call).filter(|_| !call.path.contains("fluxcd.io/v2/")))
    };
    let limited = collect(json!({}), only_in_argocd).await;
    assert_eq!((limited.whole().len(), sources(&limited).unwrap().len()), (7, 2));

    let failing = collect(json!({}), |call| {
        is_list_of(call, "applications")
            .then(|| Reply::status(500, status(500)))
            .or_else(|| with_gitops(call))
    })
    .await;
    assert_eq!((failing.whole().len(), sources(&failing)), (7, None));
}

#[tokio::test]
async fn a_change_comes_by_the_watch_with_no_second_list() {
    let api =
        Mock::start(|call| match call.path.ends_with("applications") && !call.query("watch").is_empty() {
            true => Reply::open(format!("{}\n", json!({"type": "DELETED", "object": applications()[0]}))),
            false => with_gitops(call).unwrap_or_else(|| cluster(call)),
        })
        .await;
    let server = Server::start(vec![target("t", "kubernetes", json!({}))]).await;
    let agent = Agent::new().file(".kube/config", kubeconfig(&api.url()));
    let _running = agent.spawn(&["-server", &server.mock.url()]);
    let count = || Some(server.snapshots_of("t").pop()?.sources?.len());
    eventually("the deleted Application to go", || count() == Some(4)).await;
    assert_eq!(["applications", "helmreleases"].map(|kind| api.count(|call| is_list_of(call, kind))), [1, 1]);
}
