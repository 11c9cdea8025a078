use serde_json::{Value, json};

use crate::rig::{Agent, Call, Mock, Outcome, Reply, SECRET, digest, target};

const ARN: &str = "arn:aws:ecs:eu-west-1:1";

fn action(call: &Call) -> &str {
    call.header("x-amz-target").rsplit('.').next().unwrap()
}

fn refusal(code: &str, message: &str) -> Reply {
    Reply::status(400, json!({"__type": code, "message": message}))
}

/// The cluster `prod` runs `web` in mid-rollout, 24 idle services and a standalone task. Lists come in two pages.
fn account(call: &Call) -> Reply {
    let body = call.json();
    let names = |field: &str| -> Vec<String> {
        let arns = body[field].as_array().unwrap().iter();
        arns.map(|arn| arn.as_str().unwrap().rsplit('/').next().unwrap().to_owned()).collect()
    };
    let paged = |field: &str, kind: &str, names: Vec<String>| {
        let arns: Vec<String> = names.iter().map(|name| format!("{ARN}:{kind}/prod/{name}")).collect();
        Reply::ok(match body["nextToken"].as_str() {
            None => json!({field: arns[..2], "nextToken": "second"}),
            Some(_) => json!({field: arns[2..]}),
        })
    };
    match action(call) {
        "ListClusters" => Reply::ok(json!({"clusterArns": [format!("{ARN}:cluster/prod")]})),
        "DescribeTaskDefinition" => {
            let image = body["taskDefinition"].as_str().unwrap().rsplit('/').next().unwrap();
            let container =
                json!({"name": "app", "image": image, "environment": [{"name": "K", "value": SECRET}]});
            Reply::ok(json!({"taskDefinition": {"containerDefinitions": [container]}}))
        }
        _ if !body["cluster"].as_str().unwrap().ends_with("prod") => {
            refusal("ClusterNotFoundException", "Cluster not found.")
        }
        "ListServices" => {
            let idle = (10..34).map(|number| format!("idle-{number}"));
            paged("serviceArns", "service", idle.chain(["web".to_owned()]).collect())
        }
        "ListTasks" => paged("taskArns", "task", (0..123).map(|number| number.to_string()).collect()),
        "DescribeServices" if names("services").len() <= 10 => {
            let service = |name: &String| {
                let count = if name == "web" { 121 } else { 0 };
                json!({
                    "serviceName": name, "status": "ACTIVE", "desiredCount": count, "runningCount": count,
                    "taskDefinition": format!("{ARN}:task-definition/web:2"),
                    "tags": body["include"].as_array().map(|_| json!([{"key": "team", "value": "a"}, {"key": "b"}])),
                })
            };
            Reply::ok(json!({"services": names("services").iter().map(service).collect::<Vec<_>>()}))
        }
        "DescribeTasks" if names("tasks").len() <= 100 => {
            Reply::ok(json!({"tasks": names("tasks").iter().map(|name| task(name)).collect::<Vec<_>>()}))
        }
        _ => refusal("InvalidParameterException", "too many"),
    }
}

fn task(name: &str) -> Value {
    let (group, definition, status, digit) = match name {
        "0" => ("family:migrate", "migrate:7", "RUNNING", 'c'),
        "1" => ("service:web", "web:2", "PENDING", 'b'),
        "2" => ("service:web", "web:2", "RUNNING", 'b'),
        _ => ("service:web", "web:1", "RUNNING", 'a'),
    };
    json!({
        "group": group, "lastStatus": status, "taskDefinitionArn": format!("{ARN}:task-definition/{definition}"),
        "containers": [{"name": "app", "image": format!("untagged@{}", digest(digit)), "imageDigest": digest(digit)}],
    })
}

const WEB: &str = "ecs_service/prod/web: app=web:1#aaaa x120 main, app=web:2#bbbb x1 main";

async fn collect(clusters: &[&str], fault: fn(&Call) -> Option<Reply>) -> (Outcome, Mock) {
    let aws = Mock::start(move |call| fault(call).unwrap_or_else(|| account(call))).await;
    let settings = json!({"region": "eu-west-1", "clusters": clusters});
    (Agent::with_aws(&aws).collect(target("t", "ecs", settings)).await, aws)
}

#[tokio::test]
async fn pages_and_batches_add_up_to_a_rollout_despite_throttling() {
    let (outcome, aws) =
        collect(&[], |call| (call.repeats == 0).then(|| refusal("ThrottlingException", "Rate exceeded")))
            .await;
    let lines = outcome.whole();
    assert_eq!(lines.len(), 26);
    assert_eq!(lines[0], "ecs_service/prod/idle-10: app=web:2 x0 main");
    assert_eq!(lines[24..], [WEB, "ecs_task/prod/migrate: app=migrate:7#cccc x1 main"]);
    let web = outcome.workload("ecs_service/prod/web");
    assert_eq!((json!(web.labels), web.desired_replicas), (json!({"team": "a", "b": ""}), Some(121)));
    assert_eq!(aws.count(|call| action(call) == "DescribeTaskDefinition" && call.repeats == 0), 3);
    assert_eq!(aws.count(|call| !["List", "Describe"].iter().any(|verb| action(call).starts_with(verb))), 0);
}

#[tokio::test]
async fn a_failed_batch_of_tasks_never_lowers_a_count() {
    let (outcome, _) = collect(&["prod"], |call| {
        let is_last = action(call) == "DescribeTasks" && call.json()["tasks"].as_array().unwrap().len() < 100;
        is_last.then(|| refusal("AccessDeniedException", "not allowed"))
    })
    .await;
    let lines = outcome.incomplete(&["tasks of cluster prod", "AccessDeniedException (not allowed)"]);
    assert_eq!(lines.len(), 24);
    assert!(lines.iter().all(|line| line.contains("idle")));
}

#[tokio::test]
async fn tasks_of_services_on_a_failed_page_do_not_pass_for_standalone() {
    let (outcome, _) = collect(&["prod"], |call| {
        (action(call) == "ListServices" && call.json()["nextToken"].is_string())
            .then(|| refusal("ClientException", "no"))
    })
    .await;
    let lines = outcome.incomplete(&["cannot list all services of cluster prod"]);
    assert_eq!(lines[2..], ["ecs_task/prod/migrate: app=migrate:7#cccc x1 main"]);
}

#[tokio::test]
async fn a_failure_beside_the_results_is_a_gap_unless_the_item_is_gone() {
    fn failing(call: &Call, reason: &str) -> Option<Reply> {
        let is_first = action(call) == "DescribeServices" && call.json().to_string().contains("idle-10");
        is_first.then(|| Reply::ok(json!({"failures": [{"arn": "service/prod/idle-10", "reason": reason}]})))
    }
    assert_eq!(collect(&["prod"], |call| failing(call, "MISSING")).await.0.whole().len(), 16);
    collect(&["prod"], |call| failing(call, "INTERNAL")).await.0.incomplete(&["idle-10", "INTERNAL"]);
}

#[tokio::test]
async fn a_token_that_repeats_ends_the_list() {
    let endless =
        |call: &Call| (action(call) == "ListTasks").then(|| Reply::ok(json!({"nextToken": "same"})));
    collect(&["prod"], endless).await.0.incomplete(&["a page came twice"]);
}

#[tokio::test]
async fn an_unknown_cluster_is_named_and_is_never_an_empty_one() {
    let lines =
        collect(&["prod", "typo"], |_| None).await.0.incomplete(&["typo", "ClusterNotFoundException"]);
    assert!(lines.contains(&WEB.to_owned()));
    collect(&["typo"], |_| None).await.0.failed(&["typo", "ClusterNotFoundException"]);
}

#[tokio::test]
async fn a_named_profile_wins_over_keys_in_the_environment() {
    let aws = Mock::start(account).await;
    let profiles = format!("[audit]\naws_access_key_id = AUDITKEY\naws_secret_access_key = {SECRET}\n");
    let agent = Agent::with_aws(&aws).file(".aws/credentials", profiles);
    let with_profile = |name: &str| {
        let mut target = target("t", "ecs", json!({"region": " EU-West-1 "}));
        target["credentials_ref"] = json!(name);
        target
    };
    agent.collect(with_profile("absent")).await.failed(&["no usable AWS credentials"]);
    assert_eq!(aws.calls().len(), 0);
    assert_eq!(agent.collect(with_profile("audit")).await.whole().len(), 26);
    for call in aws.calls() {
        crate::rig::assert_says(call.header("authorization"), &["AUDITKEY", "/eu-west-1/ecs/"]);
    }
    agent.collect(target("t", "ecs", json!({}))).await.failed(&["no AWS region"]);
}

#[tokio::test]
async fn containers_keep_the_definitions_order_and_the_only_essential_one_is_main() {
    fn defining(call: &Call, router_is_essential: bool) -> Option<Reply> {
        let containers = json!([
            {"name": "router", "image": "fluent:3", "essential": router_is_essential},
            {"name": "app", "image": "web:1"},
        ]);
        let definition = json!({"taskDefinition": {"containerDefinitions": containers}});
        (action(call) == "DescribeTaskDefinition").then(|| Reply::ok(definition))
    }
    let lines = collect(&[], |call| defining(call, false)).await.0.whole();
    assert_eq!(lines[0], "ecs_service/prod/idle-10: router=fluent:3 x0, app=web:1 x0 main");
    assert_eq!(lines[25], "ecs_task/prod/migrate: router=fluent:3 x1, app=web:1#cccc x1 main");
    let lines = collect(&[], |call| defining(call, true)).await.0.whole();
    assert_eq!(lines[0], "ecs_service/prod/idle-10: router=fluent:3 x0, app=web:1 x0");
}

#[tokio::test]
async fn a_deployment_that_the_circuit_breaker_stopped_is_stuck_and_unhealthy_tasks_are_not_ready() {
    let (outcome, _) = collect(&["prod"], |call| match action(call) {
        "ListServices" => Some(Reply::ok(json!({"serviceArns": ["web"]}))),
        "ListTasks" => Some(Reply::ok(json!({"taskArns": ["3", "4"]}))),
        "DescribeTasks" => {
            let mut tasks = [task("3"), task("4")];
            tasks[0]["healthStatus"] = json!("UNHEALTHY");
            Some(Reply::ok(json!({"tasks": tasks})))
        }
        "DescribeServices" => Some(Reply::ok(json!({"services": [{
            "serviceName": "web", "status": "ACTIVE", "desiredCount": 2, "runningCount": 2,
            "taskDefinition": format!("{ARN}:task-definition/web:2"),
            "deployments": [{"status": "PRIMARY", "rolloutState": "FAILED", "failedTasks": 10, "runningCount": 0}],
        }]}))),
        _ => None,
    })
    .await;
    assert_eq!(
        outcome.whole(),
        [
            "ecs_service/prod/web: app=web:1#aaaa x2 main ready 1 Unhealthy, app=web:2 x0 main pending 1 TasksFailed"
        ]
    );
    let web = outcome.workload("ecs_service/prod/web");
    assert_eq!((web.stuck, web.revision.as_deref()), (true, Some("web:1")));
}
