//! `goliash channel` and `goliash notify`.

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn channels_and_rules_are_managed_from_the_command_line() {
    let (world, receiver) = (world().await, Receiver::start().await);
    let run = async |arguments: &str| {
        let output =
            goliash(&world.scratch, arguments).env("GOLIASH_SECRET_KEY", KEY).output().await.unwrap();
        let said =
            String::from_utf8(if output.status.success() { output.stdout } else { output.stderr }).unwrap();
        let last = said.lines().last().unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
        if output.status.success() { Ok(last) } else { Err(last) }
    };
    let url = receiver.url("ops");
    run(&format!("channel create -type webhook -name ops -url {url} -secret s3cret")).await.unwrap();
    assert_eq!(run("channel test -name ops").await.unwrap(), "Sent a test message to ops.");
    assert!(is_signed_with(&receiver.calls("ops")[0], "s3cret"));
    receiver.answer(500);
    assert!(run("channel test -name ops").await.unwrap_err().contains("answered 500"));
    assert!(run("notify deliveries -limit 1").await.unwrap().contains("ops failed 1 This is a test"));

    let filters = "-services api -owners pay -apps shop -envs staging,prod -min-jump minor";
    let when = "-mode weekly -weekday friday -hour 16 -time-zone Europe/Berlin";
    run(&format!("notify create -channel ops -events new_release,removed {filters} {when}")).await.unwrap();
    assert_eq!(
        run("notify list").await.unwrap(),
        "1 ops removed,new_release services: api; owners: pay; applications: shop; environments: staging, prod; \
         least jump: minor weekly, Friday 16:00 Europe/Berlin"
    );
    run("notify set -id 1 -events= -services= -owners= -apps= -min-jump= -mode instant").await.unwrap();
    assert_eq!(run("notify list").await.unwrap(), "1 ops default environments: staging, prod instant");
    assert_eq!(
        run("channel list").await.unwrap(),
        format!("ops webhook {} 1 failed 0", receiver.mock.address)
    );

    run("notify delete -id 1").await.unwrap();
    run("channel delete -name ops").await.unwrap();
    run("channel create -type email -name mail -to a@example.com,b@example.com").await.unwrap();
    run("channel set -name mail -rename team").await.unwrap();
    assert_eq!(run("channel list").await.unwrap(), "team email a@example.com, b@example.com 0 - 0");
    assert!(run("channel test -name team").await.unwrap_err().contains("set GOLIASH_SMTP_ADDR"));
}

#[tokio::test(flavor = "multi_thread")]
async fn saving_what_can_send_nothing_succeeds_with_a_warning() {
    let world = world().await;
    for (arguments, warning) in [
        ("channel create -type email -name mail -to a@example.com", "the channel: no mail server is set up"),
        ("channel set -name mail -to b@example.com -json", "the channel: no mail server is set up"),
        ("channel list", "the channel mail: no mail server is set up"),
        ("notify create -channel mail -services apl", "the rule: there is no service \"apl\""),
        ("notify set -id 1 -owners pay", "the rule: there is no owner \"pay\""),
        ("notify list", "rule 1: there is no service \"apl\""),
    ] {
        let output = goliash(&world.scratch, arguments).output().await.unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success() && said.contains(&format!("Warning about {warning}")), "{said}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_command_goes_by_the_server_s_mail_settings() {
    let scratch = Scratch::new().await;
    let mail = [("GOLIASH_SMTP_ADDR", "127.0.0.1:1"), ("GOLIASH_SMTP_FROM", "goliash@example.com")];
    let _server = Server::of(goliash(&scratch, "serve -listen 127.0.0.1:0").envs(mail)).await;
    let saved =
        succeed(&mut goliash(&scratch, "channel create -type email -name mail -to a@example.com -json"))
            .await;
    assert_eq!(serde_json::from_str::<Value>(&saved).unwrap()["warnings"], json!([]));
}
