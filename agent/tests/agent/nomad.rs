use serde_json::{Value, json};

use crate::rig::{Agent, Call, Mock, Outcome, Reply, SECRET, target};

fn job(name: &str, version: u32, image: &str) -> Value {
    let task = |name: &str, driver: &str, image: &str, lifecycle: Value| json!({"Name": name, "Driver": driver, "Config": {"image": image}, "Lifecycle": lifecycle, "Env": {"K": SECRET}});
    let tasks = [
        task("app", "docker", image, Value::Null),
        task("migrate", "docker", "migrate:1", json!({"Hook": "prestart", "Sidecar": false})),
        task("script", "raw_exec", "not-a-container", Value::Null),
    ];
    json!({
        "Name": name, "Version": version, "Type": "service", "Meta": {"tag": "3"},
        "Periodic": name.starts_with("backup").then(|| json!({})),
        "TaskGroups": [{"Name": "main", "Count": 3, "Tasks": tasks}],
    })
}

/// `web` runs three job versions, one of them forgotten. `backup` has a run, and a run of a dispatched run.
fn cluster(call: &Call) -> Reply {
    let allocation = |id: &str, job: &str, version: u32, status: &str| {
        json!({
            "ID": id, "JobID": job, "Namespace": "shop", "JobVersion": version, "TaskGroup": "main",
            "ClientStatus": status, "DesiredStatus": "run",
        })
    };
    let listed = |id: &str, parent: &str| json!({"ID": id, "ParentID": parent, "Namespace": "shop", "Stop": id == "stopped"});
    let versions = |jobs: &[Value]| Reply::ok(json!({"Versions": jobs}));
    match (call.path.trim_start_matches("/v1/"), call.query("next_token")) {
        _ if call.query("namespace") == "private" => Reply::status(403, "Permission denied"),
        ("allocations", "") => Reply::ok(json!([
            allocation("a", "web", 9, "running"),
            allocation("b", "web", 9, "pending"),
            allocation("c", "web", 8, "running"),
        ]))
        .header("x-nomad-nexttoken", "shop.d"),
        ("allocations", _) => Reply::ok(json!([
            allocation("d", "web", 1, "running"),
            allocation("e", "backup/periodic-1", 0, "running"),
            allocation("f", "backup/dispatch-2-ab/periodic-3", 0, "running"),
            allocation("g", "backup/periodic-0", 0, "complete"),
        ])),
        ("deployments", _) => Reply::ok(json!([])),
        ("jobs", "") => Reply::ok(json!([listed("backup", ""), listed("backup/periodic-1", "backup")]))
            .header("x-nomad-nexttoken", "shop.idle"),
        ("jobs", _) => Reply::ok(json!([
            listed("backup/dispatch-2-ab/periodic-3", "backup/dispatch-2-ab"),
            listed("idle", ""),
            listed("stopped", ""),
            listed("web", ""),
        ])),
        _ if call.query("namespace") != "shop" => Reply::status(404, "job not found"),
        ("job/web/versions", _) => {
            versions(&[job("web", 9, "web:${NOMAD_META_tag}"), job("web", 8, "https://web:2")])
        }
        ("allocation/d", _) => Reply::ok(json!({"Job": job("web", 1, "web:1")})),
        ("job/idle/versions", _) => versions(&[job("idle", 0, "${meta.connect.sidecar_image}")]),
        (path, _) if path.starts_with("job/backup") && path.matches('/').count() == 2 => {
            versions(&[job("backup", 0, "restic:1")])
        }
        _ => Reply::status(404, "not found"),
    }
}

const ALL: [&str; 3] = [
    "nomad_job/shop/backup: app=restic:1 x2, migrate=migrate:1 x0 init",
    "nomad_job/shop/idle: app=${meta.connect.sidecar_image} x0 pending 1, migrate=migrate:1 x0 init",
    "nomad_job/shop/web: app=web:1 x1, app=web:2 x1, app=web:3 x1 pending 1, migrate=migrate:1 x0 init",
];

pub async fn collect(namespaces: &[&str], fault: fn(&Call) -> Option<Reply>) -> Outcome {
    let nomad = Mock::start(move |call| fault(call).unwrap_or_else(|| cluster(call))).await;
    let settings = json!({"address": nomad.url() + "/", "region": "eu", "namespaces": namespaces});
    let outcome = Agent::new().env("NOMAD_TOKEN", SECRET).collect(target("t", "nomad", settings)).await;
    nomad.assert_only_read();
    assert_eq!(nomad.count(|call| call.header("x-nomad-token") != SECRET || call.query("region") != "eu"), 0);
    outcome
}

#[tokio::test]
async fn allocations_show_their_own_version_and_runs_fold_into_their_parent_despite_throttling() {
    let outcome = collect(&[], |call| (call.repeats == 0).then(|| Reply::status(429, "slow down"))).await;
    assert_eq!(outcome.whole(), ALL);
    let facts = |id: &str| (outcome.workload(id).kind.as_str(), outcome.workload(id).desired_replicas);
    assert_eq!(facts("nomad_job/shop/backup"), ("cronjob", None));
    assert_eq!(facts("nomad_job/shop/web"), ("nomad_job", Some(3)));
}

#[tokio::test]
async fn a_forbidden_namespace_is_named() {
    assert_eq!(collect(&["shop", "private"], |_| None).await.incomplete(&["namespace private", "403"]), ALL);
    collect(&["private"], |_| None).await.failed(&["namespace private", "list-jobs and read-job"]);
}

#[tokio::test]
async fn a_job_that_cannot_be_read_costs_only_itself() {
    let outcome =
        collect(&[], |call| call.path.contains("/web/").then(|| Reply::status(500, "no leader"))).await;
    assert_eq!(outcome.incomplete(&["job web", "no leader"]), ALL[..2]);
}

#[tokio::test]
async fn a_failed_page_of_allocations_never_lowers_a_count() {
    let fault = |call: &Call| (call.query("next_token") == "shop.d").then(|| Reply::status(500, "no leader"));
    collect(&[], fault).await.failed(&["cannot list all allocations", "no leader"]);
}

#[tokio::test]
async fn errors_hold_neither_the_token_nor_the_reply() {
    let echo = |call: &Call| Some(Reply::status(403, format!("bad token {}", call.header("x-nomad-token"))));
    collect(&[], echo).await.failed(&["bad token [secret]"]);
    collect(&[], |_| Some(Reply::ok(json!([{"JobVersion": SECRET}]))))
        .await
        .failed(&["not what Nomad's API gives"]);
}

#[tokio::test]
async fn a_named_credential_wins_over_nomad_token_and_never_falls_back_to_it() {
    let nomad = Mock::start(cluster).await;
    let agent =
        Agent::new().env("NOMAD_TOKEN", "other").file("credentials/prod", format!("\u{feff}{SECRET}\r\n"));
    let with_credential = |name: &str| {
        let mut target = target("t", "nomad", json!({"address": nomad.url()}));
        target["credentials_ref"] = json!(name);
        target
    };
    agent.collect(with_credential("eu.prod")).await.failed(&["GOLIASH_CREDENTIAL_EU_PROD"]);
    agent.collect(with_credential("../credentials/prod")).await.failed(&["is a path"]);
    assert_eq!(agent.collect(with_credential("prod")).await.whole(), ALL);
    assert_eq!(nomad.count(|call| call.header("x-nomad-token") != SECRET), 0);
}

#[tokio::test]
async fn the_token_does_not_follow_a_redirect() {
    let elsewhere = Mock::start(cluster).await;
    let location = elsewhere.url();
    let nomad = Mock::start(move |_| Reply::status(307, "").header("location", &location)).await;
    let agent = Agent::new().env("NOMAD_TOKEN", SECRET);
    agent.collect(target("t", "nomad", json!({"address": nomad.url()}))).await.failed(&["307"]);
    assert_eq!(elsewhere.calls().len(), 0);
}

#[tokio::test]
async fn tasks_keep_the_jobs_order_with_the_leader_and_the_sidecars_marked() {
    let outcome = collect(&[], |call| {
        let mut job = job("idle", 0, "");
        job["TaskGroups"][0]["Tasks"] = json!([
            {"Name": "proxy", "Driver": "docker", "Config": {"image": "envoy:1"}, "Lifecycle": {"Sidecar": true}},
            {"Name": "web", "Driver": "docker", "Config": {"image": "web:1"}, "Leader": true},
            {"Name": "logs", "Driver": "docker", "Config": {"image": "vector:1"}},
        ]);
        call.path.contains("/idle/").then(|| Reply::ok(json!({"Versions": [job]})))
    });
    let expected = "nomad_job/shop/idle: proxy=envoy:1 x0 sidecar pending 1, web=web:1 x0 main pending 1, logs=vector:1 x0 pending 1";
    assert_eq!(outcome.await.whole()[1], expected);
}

#[tokio::test]
async fn namespaces_take_patterns() {
    assert_eq!(collect(&["s*p"], |_| None).await.whole(), ALL);
    assert_eq!(collect(&["shop-*"], |_| None).await.whole(), [""; 0]);
    assert_eq!(collect(&["sh*", "private"], |_| None).await.incomplete(&["namespace private"]), ALL);
}

#[tokio::test]
async fn a_namespaces_meta_is_sent_if_the_token_may_read_it() {
    let outcome = collect(&[], |call| {
        let namespaces = json!([{"Name": "shop", "Meta": {"team": "a"}}, {"Name": "empty", "Meta": null}]);
        (call.path == "/v1/namespaces").then(|| Reply::ok(namespaces))
    });
    assert_eq!(outcome.await.namespace_labels(), json!({"shop": {"team": "a"}}));
    let outcome = collect(&[], |call| (call.path == "/v1/namespaces").then(|| Reply::status(403, ""))).await;
    assert_eq!((outcome.whole().len(), outcome.namespace_labels()), (3, Value::Null));
}

#[tokio::test]
async fn a_namespace_that_the_token_can_no_longer_see_is_not_taken_for_empty() {
    let collect = async |known: &str, namespaces: &[&str]| {
        let nomad =
            Mock::start(
                |call| if call.query("namespace") == "emptied" { Reply::ok("[]") } else { cluster(call) },
            )
            .await;
        let mut target = target("t", "nomad", json!({"address": nomad.url(), "namespaces": namespaces}));
        target["known_namespaces"] = json!(["shop", known]);
        Agent::new().collect(target).await
    };
    assert_eq!(collect("private", &[]).await.incomplete(&["namespace private had jobs", "403"]), ALL);
    assert_eq!(collect("private", &["s*"]).await.whole(), ALL);
    assert_eq!(collect("emptied", &[]).await.whole(), ALL);
}
