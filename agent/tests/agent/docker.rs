use serde_json::{Value, json};

use crate::rig::{Agent, Call, Mock, Outcome, Reply, SECRET, digest, target};

const PROXY_REFUSAL: &str = "<html><body><h1>403 Forbidden</h1>\nRequest forbidden by administrative rules.";

pub fn route(call: &Call) -> Vec<&str> {
    call.path.split('/').skip(1).filter(|part| !part.starts_with("v1.")).collect()
}

pub fn engine(call: &Call) -> Reply {
    let container = |name: &str, image: &str, state: &str, labels: Value| json!({"Id": name, "Names": [format!("/{name}")], "Image": image, "ImageID": digest('1'), "State": state, "Labels": labels});
    let compose = |one_off: &str| json!({"com.docker.compose.project": "shop", "com.docker.compose.service": "web", "com.docker.compose.oneoff": one_off});
    let task = |image: &str, state: &str| json!({"ServiceID": "s", "Spec": {"ContainerSpec": {"Image": image}}, "Status": {"State": state}});
    match route(call)[..] {
        ["_ping"] => Reply::ok("OK").header("api-version", "1.41"),
        ["containers", "json"] => Reply::ok(json!([
            container("shop-web-1", "nginx:1.27", "running", compose("False")),
            container("shop-web-2", &digest('1'), "running", compose("False")),
            container("shop-web-run", "nginx:1.27", "running", compose("True")),
            container("cache", "redis:7", "paused", Value::Null),
            container("task", "api:1", "running", json!({"com.docker.swarm.service.id": "s"})),
        ])),
        ["containers", _, "json"] => Reply::ok(json!({"Config": {"Image": "nginx:1.27", "Env": [SECRET]}})),
        ["images", _, "json"] => Reply::ok(json!({
            "RepoDigests": [format!("mirror.test/nginx@{}", digest('a')), format!("nginx@{}", digest('b'))]
        })),
        ["services"] => Reply::ok(json!([
            {"ID": "plugin", "Spec": {"Name": "plugin", "TaskTemplate": {}}},
            {"ID": "s", "Spec": {
                "Name": "shop_api", "Labels": {"com.docker.stack.namespace": "shop"}, "Mode": {"Replicated": {"Replicas": 3}},
                "TaskTemplate": {"ContainerSpec": {"Image": "api:2", "Labels": {"team": "a"}, "Env": [SECRET]}},
            }},
        ])),
        ["tasks"] => Reply::ok(json!([
            task("api:1", "running"),
            task("api:1", "running"),
            task("api:2", "running"),
            task("api:2", "preparing"),
        ])),
        _ => Reply::status(404, json!({"message": "page not found"})),
    }
}

pub const CONTAINERS: [&str; 2] =
    ["compose_service/shop/web: web=nginx:1.27#bbbb x2", "docker_container/cache: cache=redis:7 x0"];

async fn collect(platform: &str, fault: fn(&Call) -> Option<Reply>) -> (Outcome, Mock) {
    let docker = Mock::start(move |call| fault(call).unwrap_or_else(|| engine(call))).await;
    let settings = json!({"docker_host": format!("tcp://{}", docker.address)});
    let outcome = Agent::new().collect(target("t", platform, settings)).await;
    docker.assert_only_read();
    (outcome, docker)
}

fn refuse(call: &Call, section: &str) -> Option<Reply> {
    (route(call)[0] == section).then(|| Reply::status(403, PROXY_REFUSAL))
}

#[tokio::test]
async fn containers_group_into_services_at_the_engines_own_api_version() {
    let (outcome, docker) =
        collect("docker", |call| (call.repeats == 0).then(|| Reply::status(429, ""))).await;
    assert_eq!(outcome.whole(), CONTAINERS);
    assert_eq!(docker.count(|call| call.path != "/_ping" && !call.path.starts_with("/v1.41/")), 0);
}

#[tokio::test]
async fn a_newer_engine_is_asked_at_a_version_that_it_still_takes() {
    let newer = |call: &Call| (call.path == "/_ping").then(|| Reply::ok("OK").header("api-version", "1.99"));
    let (outcome, docker) = collect("docker", newer).await;
    assert_eq!(outcome.whole(), CONTAINERS);
    let minor: u32 = docker.calls()[1].path[4..6].parse().unwrap();
    assert!((44..99).contains(&minor), "{minor}");
}

#[tokio::test]
async fn a_socket_proxys_refusal_names_its_switch() {
    let lines = collect("docker", |call| refuse(call, "images")).await.0.noted(&["IMAGES=1"]);
    assert_eq!(lines[0], "compose_service/shop/web: web=nginx:1.27 x2");
    assert_eq!(collect("docker", |call| refuse(call, "_ping")).await.0.whole(), CONTAINERS);
    collect("docker", |call| refuse(call, "containers")).await.0.failed(&["403 Forbidden;", "CONTAINERS=1"]);
    collect("swarm", |call| refuse(call, "services")).await.0.failed(&["SERVICES=1"]);
    collect("swarm", |call| refuse(call, "tasks")).await.0.failed(&["TASKS=1"]);
}

#[tokio::test]
async fn a_failed_image_read_is_a_gap() {
    let fault =
        |call: &Call| (route(call)[0] == "images").then(|| Reply::status(500, json!({"message": "disk"})));
    collect("docker", fault).await.0.incomplete(&["image digests", "disk"]);
}

#[tokio::test]
async fn swarm_counts_the_tasks_that_run() {
    let (outcome, _) = collect("swarm", |_| None).await;
    assert_eq!(outcome.whole(), ["swarm_service/shop_api: api=api:1 x2, api=api:2 x1 pending 1"]);
    let service = outcome.workload("swarm_service/shop_api");
    assert_eq!((service.namespace.as_deref(), service.desired_replicas), (Some("shop"), Some(3)));
    assert_eq!(service.labels["team"], "a");
}

#[tokio::test]
async fn health_checks_and_restarts_show() {
    let states = |call: &Call| {
        let all = [
            ("a", "running", "Up 2 minutes (healthy)"),
            ("b", "running", "Up 2 minutes (unhealthy)"),
            ("c", "running", "Up 1 second (health: starting)"),
            ("d", "restarting", "Restarting (1) 3 seconds ago"),
        ];
        let all = all.map(|(name, state, status)| json!({"Names": [name], "Image": "app:1", "State": state, "Status": status}));
        call.path.ends_with("/containers/json").then(|| Reply::ok(json!(all)))
    };
    assert_eq!(
        collect("docker", states).await.0.whole(),
        [
            "docker_container/a: a=app:1 x1",
            "docker_container/b: b=app:1 x1 ready 0 Unhealthy",
            "docker_container/c: c=app:1 x1 ready 0",
            "docker_container/d: d=app:1 x0 pending 1 Restarting",
        ]
    );
}

#[tokio::test]
async fn a_service_that_crashed_is_failing_and_other_leftovers_are_gone() {
    let states = |call: &Call| {
        let all = [
            ("shop", "web", "Up 1 hour"),
            ("shop", "web", "Exited (1) 1 day ago"),
            ("shop", "worker", "Exited (1) 1 second ago"),
            ("shop", "migrate", "Exited (0) 1 hour ago"),
            ("shop", "stopped", "Exited (143) 1 hour ago"),
            ("old", "web", "Exited (1) 1 year ago"),
        ];
        let all = all.map(|(project, service, status)| {
            let labels = json!({"com.docker.compose.project": project, "com.docker.compose.service": service});
            json!({"Image": "app:1", "State": if status.starts_with("Up") { "running" } else { "exited" }, "Status": status, "Labels": labels})
        });
        (call.query("all") == "true").then(|| Reply::ok(json!(all)))
    };
    assert_eq!(
        collect("docker", states).await.0.whole(),
        [
            "compose_service/shop/web: web=app:1 x1",
            "compose_service/shop/worker: worker=app:1 x0 pending 1 Exited"
        ]
    );
}

#[tokio::test]
async fn a_worker_node_or_a_web_page_is_never_an_empty_platform() {
    let worker = |call: &Call| {
        (call.path != "/_ping")
            .then(|| Reply::status(503, json!({"message": "This node is not a swarm manager."})))
    };
    collect("swarm", worker).await.0.failed(&["not a swarm manager"]);
    collect("docker", |_| Some(Reply::ok("<html>"))).await.0.failed(&["not the Docker API's JSON"]);
}

#[tokio::test]
async fn an_unusable_address_is_explained() {
    let agent = Agent::new();
    let socket = format!("unix://{}", agent.path("absent.sock").display());
    for (address, cause) in [(socket.as_str(), "absent.sock"), ("ssh://box.test", "must start with tcp://")] {
        agent.collect(target("t", "docker", json!({"docker_host": address}))).await.failed(&[cause]);
    }
}

#[tokio::test]
async fn a_value_that_bollard_does_not_know_fails_the_target_and_is_never_quoted() {
    let later =
        |call: &Call| call.path.ends_with("/containers/json").then(|| Reply::ok(json!([{"State": SECRET}])));
    collect("docker", later).await.0.failed(&["cannot list containers", "a value that is new to it"]);
}

#[tokio::test]
async fn an_endless_reply_is_cut_short() {
    let endless = |call: &Call| (call.path != "/_ping").then(Reply::endless);
    collect("docker", endless).await.0.failed(&["cannot list containers", "past 256 MiB"]);
}
