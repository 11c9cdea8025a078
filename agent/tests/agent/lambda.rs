use serde_json::{Value, json};

use crate::rig::{Agent, Call, Mock, Outcome, Reply, SECRET, digest, target};

fn route(call: &Call) -> Vec<&str> {
    call.path.split('/').skip(2).filter(|part| !part.is_empty()).collect()
}

fn refusal(status: u16, code: &str) -> Reply {
    Reply::status(status, json!({"message": "no"})).header("x-amzn-errortype", code)
}

fn configuration(name: &str, version: &str) -> Value {
    let runtime = match (name, version) {
        ("shop-api", _) => None,
        (_, "1") => Some("python3.11"),
        _ => Some("python3.12"),
    };
    json!({"FunctionName": name, "FunctionArn": name, "Runtime": runtime, "Environment": {"Variables": {"K": SECRET}}})
}

/// `shop-api` is an image with aliases, `shop-mail` a `.zip` with one, and `shop-non_blank` a `.zip` with none.
fn account(call: &Call) -> Reply {
    let functions = |names: &[&str]| names.iter().map(|name| configuration(name, "")).collect::<Vec<_>>();
    let alias = |name: &str, version: &str| json!({"Name": name, "FunctionVersion": version});
    Reply::ok(match (&route(call)[..], call.query("Marker")) {
        (["functions"], "") => json!({"Functions": functions(&["other", "shop-api"]), "NextMarker": "2"}),
        (["functions"], "2") => json!({"Functions": [], "NextMarker": "3"}),
        (["functions"], _) => json!({"Functions": functions(&["shop-mail", "shop-non_blank"])}),
        (["functions", "shop-api", "aliases"], "") => {
            json!({"Aliases": [alias("dev", "$LATEST"), alias("canary", "2")], "NextMarker": "2"})
        }
        (["functions", "shop-api", "aliases"], _) => {
            let routing = json!({"AdditionalVersionWeights": {"2": 0.1}});
            json!({"Aliases": [{"Name": "live", "FunctionVersion": "1", "RoutingConfig": routing}]})
        }
        (["functions", "shop-mail", "aliases"], _) => json!({"Aliases": [alias("prod", "1")]}),
        (["functions", name], _) => {
            let version = call.query("Qualifier");
            let digit = version.chars().next().unwrap_or('3');
            let code = match *name {
                "shop-api" => {
                    json!({"ImageUri": format!("api:{digit}"), "ResolvedImageUri": format!("api@{}", digest(digit))})
                }
                _ => json!({"Location": format!("https://bucket.test/code?signature={SECRET}")}),
            };
            let tags = version.is_empty().then(|| json!({"goliash.app": "shop"}));
            json!({"Configuration": configuration(name, version), "Code": code, "Tags": tags})
        }
        _ => json!({}),
    })
}

async fn collect(fault: fn(&Call) -> Option<Reply>) -> Outcome {
    let aws = Mock::start(move |call| fault(call).unwrap_or_else(|| account(call))).await;
    let aliases = json!({"Live": "prod", "canary": "-"});
    let settings = json!({"region": "eu-west-1", "name_prefixes": ["shop-"], "alias_environments": aliases});
    let outcome = Agent::with_aws(&aws).collect(target("t", "lambda", settings)).await;
    aws.assert_only_read();
    assert_eq!(aws.count(|call| call.path.contains("other")), 0);
    outcome
}

const ALL: [&str; 4] = [
    "lambda_function/shop-api/dev: shop-api=api:3#3333 x1",
    "lambda_function/shop-api/live: shop-api=api:1#1111 x2, shop-api=api:2#2222 x1",
    "lambda_function/shop-mail/prod: shop-mail=public.ecr.aws/lambda/python:3.11 x1",
    "lambda_function/shop-non_blank: shop-non_blank=public.ecr.aws/lambda/python:3.12 x1",
];

#[tokio::test]
async fn each_alias_shows_its_own_versions_despite_throttling() {
    let outcome = collect(|call| (call.repeats == 0).then(|| refusal(429, "TooManyRequestsException"))).await;
    assert_eq!(outcome.whole(), ALL);
    let labels = |id: &str| json!(outcome.workload(&format!("lambda_function/{id}")).labels);
    assert_eq!(labels("shop-api/live"), json!({"goliash.app": "shop", "goliash.env": "prod"}));
    assert_eq!(labels("shop-api/dev"), json!({"goliash.app": "shop", "goliash.env": "dev"}));
    assert_eq!(labels("shop-non_blank"), json!({"goliash.app": "shop"}));
}

#[tokio::test]
async fn without_list_aliases_the_latest_code_is_reported() {
    let outcome =
        collect(|call| call.path.ends_with("aliases").then(|| refusal(403, "AccessDeniedException"))).await;
    assert_eq!(
        outcome.noted(&["lambda:ListAliases"]),
        [
            "lambda_function/shop-api: shop-api=api:3#3333 x1",
            "lambda_function/shop-mail: shop-mail=public.ecr.aws/lambda/python:3.12 x1",
            ALL[3],
        ]
    );
}

#[tokio::test]
async fn credentials_that_expire_midway_do_not_pass_for_a_missing_right() {
    fn expired(call: &Call, path_end: &str) -> Option<Reply> {
        call.path.ends_with(path_end).then(|| refusal(403, "ExpiredTokenException"))
    }
    let outcomes = [
        collect(|call| expired(call, "shop-api")).await,
        collect(|call| expired(call, "shop-api/aliases")).await,
    ];
    for outcome in outcomes {
        assert_eq!(outcome.incomplete(&["ExpiredTokenException"]), ALL[2..]);
    }
}

#[tokio::test]
async fn a_missing_list_tags_is_named_however_aws_shows_it() {
    let in_the_reply = |call: &Call| {
        let error = json!({"TagsError": {"ErrorCode": "AccessDeniedException", "Message": "no"}});
        (route(call) == ["functions", "shop-non_blank"]).then(|| Reply::ok(error))
    };
    assert_eq!(collect(in_the_reply).await.noted(&["lambda:ListTags"]), ALL);
    let in_silence = |call: &Call| match route(call)[..] {
        ["tags", _] => Some(refusal(403, "AccessDeniedException")),
        ["functions", _] => Some(Reply::ok("{}")),
        _ => None,
    };
    collect(in_silence).await.noted(&["lambda:ListTags is not allowed"]);
    let as_a_refusal = |call: &Call| {
        (route(call) == ["functions", "shop-non_blank"]).then(|| refusal(403, "AccessDeniedException"))
    };
    assert_eq!(collect(as_a_refusal).await.noted(&["lambda:ListTags"]), ALL);
}

#[tokio::test]
async fn a_function_that_cannot_be_read_is_a_gap_and_one_just_deleted_is_not() {
    let broken = |call: &Call| {
        (call.query("Qualifier") == "2").then(|| refusal(400, "InvalidRequestContentException"))
    };
    assert_eq!(collect(broken).await.incomplete(&["shop-api"]), ALL[2..]);
    let deleted =
        |call: &Call| call.path.contains("shop-non_blank").then(|| refusal(404, "ResourceNotFoundException"));
    assert_eq!(collect(deleted).await.whole(), ALL[..3]);
}

#[tokio::test]
async fn a_failed_page_is_a_gap_and_a_refused_list_a_failure() {
    let last_page =
        |call: &Call| (call.query("Marker") == "3").then(|| Reply::ok(format!("{{\"Functions\": {SECRET}")));
    assert_eq!(collect(last_page).await.incomplete(&["cannot list all functions"]), ALL[..2]);
    let refused = collect(|_| Some(refusal(403, "AccessDeniedException"))).await;
    refused.failed(&["cannot list functions", "AccessDeniedException"]);
}

#[tokio::test]
async fn a_failed_function_is_not_ready_and_a_failed_update_is_stuck() {
    let outcome = collect(|call| {
        let mut failed = configuration("shop-non_blank", "");
        let state = json!({"State": "Failed", "StateReasonCode": "ImageDeleted", "StateReason": SECRET, "LastUpdateStatus": "Failed"});
        failed.as_object_mut().unwrap().extend(state.as_object().unwrap().clone());
        (route(call) == ["functions", "shop-non_blank"]).then(|| Reply::ok(json!({"Configuration": failed})))
    })
    .await;
    assert_eq!(outcome.whole()[3], format!("{} ready 0 ImageDeleted", ALL[3]));
    assert!(outcome.workload("lambda_function/shop-non_blank").stuck);
}
