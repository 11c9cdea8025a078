//! Which workload a pod belongs to, and the order and roles of its containers.

use serde_json::{Value, json};

use crate::kubernetes::{collect, is_list_of, list, object, pod};
use crate::rig::{Call, Reply, SECRET};

const DEFAULT_CONTAINER: &str = "kubectl.kubernetes.io/default-container";

fn containers(names: &[&str]) -> Value {
    names.iter().map(|name| json!({"name": name, "image": format!("{name}:1")})).collect()
}

fn listing(call: &Call, kind: &str, items: Value) -> Option<Reply> {
    is_list_of(call, kind).then(|| list(items, ""))
}

#[tokio::test]
async fn containers_come_in_the_templates_order_with_their_roles_and_injected_ones_last() {
    let outcome = collect(json!({}), |call| {
        let spec = |names: &[&str]| {
            let init = json!([{"name": "agent", "image": "agent:1", "restartPolicy": "Always"}, {"name": "setup", "image": "setup:1"}]);
            json!({"containers": containers(names), "initContainers": init})
        };
        let template = json!({"metadata": {"annotations": {DEFAULT_CONTAINER: "frr"}}, "spec": spec(&["speaker", "frr"])});
        let mut meshed = pod("lb-1", Some(("DaemonSet", "lb")), "", "Running");
        meshed["spec"] = spec(&["mesh", "speaker", "frr"]);
        let mut database = pod("db-1", Some(("Cluster", "db")), "", "Running");
        database["spec"] = json!({"containers": containers(&["wal", "postgres", "exporter"])});
        database["metadata"]["annotations"][DEFAULT_CONTAINER] = json!("postgres");
        listing(call, "pods", json!([meshed, database])).or(listing(
            call,
            "daemonsets",
            json!([object("lb", None, json!({"template": template}))]),
        ))
    });
    let lines = outcome.await.whole();
    assert_eq!(
        lines[0],
        "cluster/shop/db: wal=wal:1 x1, postgres=postgres:1 x1 main, exporter=exporter:1 x1"
    );
    assert_eq!(
        lines[2],
        "daemonset/shop/lb: speaker=speaker:1 x1, frr=frr:1 x1 main, agent=agent:1 x1 sidecar, setup=setup:1 x0 init, mesh=mesh:1 x1"
    );
}

#[tokio::test]
async fn static_pods_are_one_workload_per_program_across_nodes() {
    let outcome = collect(json!({}), |call| {
        let pods = ["cp-1", "cp-2.example.test"].map(|node| {
            ["etcd", "kube-apiserver"].map(|name| {
                pod(&format!("{name}-{node}"), Some(("Node", node)), &format!("{name}:1"), "Running")
            })
        });
        listing(call, "pods", json!(pods.concat()))
    });
    assert_eq!(
        outcome.await.whole()[2..],
        [
            "static_pod/shop/etcd: app=etcd:1#aaaa x2",
            "static_pod/shop/kube-apiserver: app=kube-apiserver:1#aaaa x2"
        ]
    );
}

#[tokio::test]
async fn pods_that_do_not_restart_are_one_off_work_unless_a_cron_job_owns_them() {
    let outcome = collect(json!({}), |call| {
        let pods = [
            ("build-pod", ("TaskRun", "build"), "Never"),
            ("runner-x", ("EphemeralRunner", "runner-x"), "OnFailure"),
            ("db-1", ("Cluster", "db"), "Always"),
            ("db-2-join-x", ("Job", "db-2-join"), "Never"),
            ("report-1-x", ("Job", "report-1"), "Never"),
        ];
        let pods = pods.map(|(name, owner, policy)| {
            let mut pod = pod(name, Some(owner), "any:1", "Running");
            pod["spec"]["restartPolicy"] = json!(policy);
            pod
        });
        let jobs = [("db-2-join", ("Cluster", "db")), ("report-1", ("CronJob", "report"))];
        let jobs = jobs.map(|(name, owner)| object(name, Some(owner), json!({})));
        listing(call, "pods", json!(pods)).or(listing(call, "/jobs", json!(jobs)))
    });
    assert_eq!(
        outcome.await.whole(),
        [
            "cluster/shop/db: app=any:1#aaaa x1",
            "cronjob/shop/report: app=any:1#aaaa x1",
            "deployment/shop/web: app=web:2 x0",
            "job/shop/db-2-join: app=any:1#aaaa x1",
            "pod/shop/build-pod: app=any:1#aaaa x1",
            "pod/shop/runner-x: app=any:1#aaaa x1",
        ]
    );
}

#[tokio::test]
async fn a_pod_that_does_not_serve_says_why() {
    let outcome = collect(json!({}), |call| {
        let waiting = |reason: &str| json!({"waiting": {"reason": reason, "message": SECRET}});
        let pods = [
            ("crash", "Running", waiting("CrashLoopBackOff")),
            ("killed", "Running", json!({"terminated": {"reason": "OOMKilled", "exitCode": 137}})),
            ("probe", "Running", json!({"running": {}})),
            ("pull", "Pending", waiting("ImagePullBackOff")),
            ("setup", "Pending", waiting("PodInitializing")),
            ("start", "Pending", waiting("ContainerCreating")),
        ];
        let pods = pods.map(|(name, phase, state)| {
            let mut pod = pod(name, Some(("App", name)), "any:1", phase);
            pod["status"]["containerStatuses"] = json!([{"name": "app", "ready": false, "state": state}]);
            if name == "setup" {
                pod["spec"]["initContainers"] = containers(&["migrate"]);
                pod["status"]["initContainerStatuses"] =
                    json!([{"name": "migrate", "state": waiting("CrashLoopBackOff")}]);
            }
            pod
        });
        let mut late = object(
            "late",
            None,
            json!({"replicas": 2, "template": {"spec": {"containers": containers(&["late"])}}}),
        );
        late["status"] = json!({"conditions": [{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]});
        listing(call, "pods", json!(pods)).or(listing(call, "deployments", json!([late])))
    });
    let outcome = outcome.await;
    assert_eq!(
        outcome.whole()[..6],
        [
            "app/shop/crash: app=any:1 x1 ready 0 CrashLoopBackOff",
            "app/shop/killed: app=any:1 x1 ready 0 OOMKilled",
            "app/shop/probe: app=any:1 x1 ready 0",
            "app/shop/pull: app=any:1 x0 pending 1 ImagePullBackOff",
            "app/shop/setup: app=any:1 x0 pending 1 CrashLoopBackOff, migrate=migrate:1 x0 init",
            "app/shop/start: app=any:1 x0 pending 1",
        ]
    );
    assert_eq!(outcome.workload("app/shop/crash").revision.as_deref(), Some("abc"));
    let late = outcome.workload("deployment/shop/late");
    assert_eq!((late.stuck, late.containers[0].pending), (true, Some(2)));
}

#[tokio::test]
async fn a_pod_in_a_crash_loop_is_not_ready_for_being_tried_again() {
    let outcome = collect(json!({}), |call| {
        let ago = |seconds| goliash_host::process::now() - goliash_shared::time::Span::seconds(seconds);
        let pods = [("looping", 5, 1), ("mended", 5, 500), ("once", 1, 1)].map(|(name, restarts, started)| {
            let mut pod = pod(name, Some(("App", name)), "any:1", "Running");
            let last = json!({"terminated": {"exitCode": 1, "startedAt": ago(900), "finishedAt": ago(700)}});
            let state = json!({"running": {"startedAt": ago(started)}});
            pod["status"]["containerStatuses"] = json!([{"name": "app", "ready": true, "restartCount": restarts, "state": state, "lastState": last}]);
            pod
        });
        listing(call, "pods", json!(pods))
    });
    assert_eq!(
        outcome.await.whole()[..3],
        [
            "app/shop/looping: app=any:1 x1 ready 0 CrashLoopBackOff",
            "app/shop/mended: app=any:1 x1",
            "app/shop/once: app=any:1 x1"
        ]
    );
}
