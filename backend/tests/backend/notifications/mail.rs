//! Mail, through aiosmtpd.

use std::process::Stdio;

use tempfile::{TempDir, TempPath};
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

use super::*;

struct MailServer {
    address: String,
    certificate: String,
    mails: Lines<BufReader<ChildStdout>>,
    folder: TempDir,
    _child: Child,
}

impl MailServer {
    async fn start(security: &str) -> Self {
        Self::with_certificate(security, "CA:FALSE").await
    }

    async fn with_certificate(security: &str, constraint: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let request = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out certificate \
                       -subj /CN=mail -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints={constraint}"
        );
        let made =
            Command::new("openssl").args(request.split(' ')).current_dir(&folder).output().await.unwrap();
        assert!(made.status.success(), "{made:?}");
        // Debian's package serves Debian's Python, which need not be the first on the path.
        let mut command = Command::new("/usr/bin/python3");
        command.args(["-W", "ignore", "-c", include_str!("smtp_server.py"), security, "certificate", "key"]);
        let mut child =
            command.current_dir(&folder).stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
        let mut mails = BufReader::new(child.stdout.take().unwrap()).lines();
        let port =
            mails.next_line().await.unwrap().expect("python3-aiosmtpd is needed; scripts/test installs it");
        let certificate = folder.path().join("certificate").display().to_string();
        Self { address: format!("127.0.0.1:{port}"), certificate, mails, folder, _child: child }
    }

    /// With a channel `mail`.
    async fn world(&self, more: &[(&str, &str)]) -> World {
        let own = [("SMTP_ADDR", self.address.as_str()), ("SMTP_FROM", "Goliash <goliash@example.com>")];
        let world = world_with(&[&own, more].concat()).await;
        let to = [" Ops <ops@example.com>", "dev@example.com", "OPS@example.com", ""];
        world.post("channels", json!({"name": "mail", "type": "email", "to": to})).await;
        world
    }

    /// Turns on one of the script's refusals, until the file is dropped.
    fn refuse(&self, name: &str) -> TempPath {
        std::fs::write(self.folder.path().join(name), "").unwrap();
        TempPath::try_from_path(self.folder.path().join(name)).unwrap()
    }

    /// The mails since the last call, each as its version and its recipients' names. A test marks their end.
    async fn received(&mut self, world: &World) -> Vec<String> {
        world.post("channels", json!({"name": "end", "type": "email", "to": ["end@example.com"]})).await;
        assert_eq!(world.post("channels/end/test", Value::Null).await["status"], "sent");
        world.delete("channels/end").await;
        let mut mails = Vec::new();
        loop {
            let mail = self.next().await;
            let names: Vec<&str> = mail["to"].as_array().unwrap().iter().map(text).collect();
            let version = text(&mail["body"]).lines().next().unwrap().chars().rfind(char::is_ascii_digit);
            let Some(version) = version else { return mails };
            mails.push(format!("{version} {}", names.join(" ").replace("@example.com", "")));
        }
    }

    async fn next(&mut self) -> Value {
        serde_json::from_str(&self.mails.next_line().await.unwrap().unwrap()).unwrap()
    }
}

#[tokio::test]
async fn mail_arrives_as_plain_text_and_a_name_cannot_become_a_header() {
    let mut server = MailServer::start("none").await;
    let world = server.world(&[]).await;
    world.post("notification-rules", json!({"channel": "mail"})).await;
    let api = service("api", "1.0", 1).label("goliash.app", "café");
    world.report("prod", std::slice::from_ref(&api)).await;
    deliver(&world).await;
    world.report("prod", &[api, workload("w", "acme/w:1", 1).set("name", HOSTILE)]).await;
    deliver(&world).await;
    assert_eq!(deliveries(&world).await, ["mail sent 1", "mail sent 1"]);

    let (ordinary, hostile) = (server.next().await, server.next().await);
    let sentence = "api (café) 1.0 was deployed in prod on prod";
    assert_eq!(ordinary["headers"]["subject"], format!("Goliash: {sentence}"));
    assert_eq!(ordinary["headers"]["from"], "Goliash <goliash@example.com>");
    assert_eq!(
        text(&ordinary["body"]).trim_end(),
        format!("{sentence}\r\n\r\nhttps://goliash.test/services/api")
    );
    let names = |mail: &Value| mail["headers"].as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert_eq!(names(&hostile), names(&ordinary));
    assert_eq!(hostile["to"], json!(["ops@example.com", "dev@example.com"]));
    assert!(text(&hostile["headers"]["content-type"]).starts_with("text/plain"));
    assert!(text(&hostile["body"]).contains("Bcc") && !text(&hostile["body"]).contains("https://a"));
}

#[tokio::test]
async fn tls_checks_the_certificate_and_signs_in() {
    for (security, constraint) in
        [("starttls", "CA:FALSE"), ("tls", "CA:FALSE"), ("starttls", "CA:TRUE"), ("tls", "CA:TRUE")]
    {
        let mut server = MailServer::with_certificate(security, constraint).await;
        let test = async |password: &str, trust: &str| {
            let account = [("SMTP_USERNAME", "goliash"), ("SMTP_PASSWORD", password)];
            let world =
                server.world(&[&account[..], &[("SMTP_TLS", security), ("CA_FILE", trust)]].concat()).await;
            text(&world.post("channels/mail/test", Value::Null).await["error"]).to_owned()
        };
        let (untrusted, wrong) = (test("password", "").await, test("wrong", &server.certificate).await);
        assert!(
            untrusted.contains("certificate") && wrong.ends_with("refused the login: 535 5.7.8"),
            "{untrusted}, {wrong}"
        );
        assert_eq!(test("password", &server.certificate).await, "-");
        assert_eq!(
            text(&server.next().await["body"]).lines().next(),
            Some("This is a test message from Goliash.")
        );
    }
}

#[tokio::test]
async fn starttls_never_falls_back_to_plain_text() {
    let server = MailServer::start("none").await;
    let world = server.world(&[("SMTP_TLS", "STARTTLS")]).await;
    let error = world.post("channels/mail/test", Value::Null).await["error"].take();
    assert!(text(&error).contains("STARTTLS"), "{error}");
}

#[tokio::test]
async fn a_certificate_for_another_name_is_refused() {
    let server = MailServer::with_certificate("starttls", "CA:TRUE").await;
    let address = server.address.replace("127.0.0.1", "localhost");
    let world = server
        .world(&[("SMTP_ADDR", &address), ("SMTP_TLS", "starttls"), ("CA_FILE", &server.certificate)])
        .await;
    let error = world.post("channels/mail/test", Value::Null).await["error"].take();
    assert!(text(&error).contains("not valid for name"), "{error}");
}

#[tokio::test]
async fn the_greeting_names_the_public_host_or_else_the_sender_s_domain() {
    let mut server = MailServer::start("none").await;
    for (public_url, name) in [
        (Some("https://goliash.test:8443"), "goliash.test"),
        (Some("http://127.0.0.1:8080"), "example.com"),
        (Some("http://localhost"), "example.com"),
        (None, "example.com"),
    ] {
        let own = settings(&[("SMTP_ADDR", &server.address), ("SMTP_FROM", "goliash@example.com")]).unwrap();
        let world = World::empty(Settings { public_url: public_url.map(str::to_owned), ..own }).await;
        let channel = json!({"name": "mail", "type": "email", "to": ["ops@example.com"]});
        assert_eq!(world.post("channels", channel).await["warnings"], json!([]));
        world.post("channels/mail/test", Value::Null).await;
        assert_eq!(server.next().await["ehlo"], name);
    }
}

#[tokio::test]
async fn a_server_that_refuses_all_mail_loses_none() {
    for (refusal, expected) in [
        ("relay", "the mail server refused the recipient (554 5.7.1)"),
        ("sender", "the mail server refused the message (554)"),
    ] {
        let mut server = MailServer::start("none").await;
        let (world, refusal) = (server.world(&[]).await, server.refuse(refusal));
        world.post("notification-rules", json!({"channel": "mail"})).await;
        deploy(&world, "1").await;
        pass(&world, 47, "2h").await;
        assert_eq!(cause(&world, &token(&world, "member").await).await, expected);
        deploy(&world, "2").await;
        drop(refusal);
        pass(&world, 1, "1h").await;
        assert_eq!(server.received(&world).await, ["1 ops dev", "2 ops dev"]);
    }
}

#[tokio::test]
async fn a_dead_recipient_is_shown_stops_no_mail_and_causes_no_duplicate() {
    for refusal in ["mailbox", "sandbox", "hang-up"] {
        let mut server = MailServer::start("none").await;
        let (world, refusal) = (server.world(&[]).await, server.refuse(refusal));
        world.post("notification-rules", json!({"channel": "mail"})).await;
        deploy(&world, "1").await;
        deploy(&world, "2").await;
        pass(&world, 3, "1h").await;
        assert_eq!(server.received(&world).await, ["1 ops", "2 ops"], "{refusal:?}");

        let error = world.rows("channels", "last_error").await.remove(0);
        assert!(error.starts_with("sent to 1 of 2 recipients; not sent to dev@example.com: "), "{error}");
        let cause = cause(&world, &token(&world, "member").await).await;
        assert!(
            cause.starts_with("sent to 1 of 2") && !cause.contains('@') && !cause.contains("127."),
            "{cause}"
        );

        pass(&world, 48, "2h").await;
        drop(refusal);
        assert_eq!(
            world.post("notification-deliveries/resend", json!({"channel": "mail"})).await["messages"],
            2
        );
        deliver(&world).await;
        assert_eq!(server.received(&world).await, ["1 dev", "2 dev"]);
        assert_eq!(deliveries(&world).await, ["mail sent 1"; 2]);
    }
}

#[tokio::test]
async fn removing_an_address_that_the_server_cannot_take_finishes_its_mail() {
    let mut server = MailServer::start("none").await;
    let world = server.world(&[]).await;
    world.patch("channels/mail", json!({"to": ["dev@bücher.example.com", "ops@example.com"]})).await;
    world.post("notification-rules", json!({"channel": "mail"})).await;
    deploy(&world, "1").await;
    assert!(world.rows("channels", "last_error").await[0].ends_with("it takes only addresses in ASCII"));
    world.patch("channels/mail", json!({"to": ["OPS@example.com"]})).await;
    deliver(&world).await;
    assert_eq!(deliveries(&world).await, ["mail sent 2"]);
    assert_eq!(server.received(&world).await, ["1 ops"]);
}

#[tokio::test]
async fn a_mail_that_is_refused_for_its_content_holds_up_no_other() {
    let mut server = MailServer::start("none").await;
    let (world, _refusal) = (server.world(&[]).await, server.refuse("spam"));
    world.post("notification-rules", json!({"channel": "mail"})).await;
    deploy(&world, "1").await;
    deploy(&world, "2").await;
    pass(&world, 1, "5s").await;
    assert_eq!(deliveries(&world).await, ["mail sent 1", "mail retrying 2"]);
    assert_eq!(server.received(&world).await, ["2 ops dev"]);
}

#[test]
fn a_bad_mail_setting_is_named() {
    for (name, value) in [
        ("SMTP_ADDR", "127.0.0.1:smtp"),
        ("SMTP_FROM", "nobody"),
        ("SMTP_TLS", "maybe"),
        ("SMTP_USERNAME", "alone"),
    ] {
        let error = settings(&[("SMTP_ADDR", "127.0.0.1:25"), ("SMTP_FROM", "a@example.com"), (name, value)])
            .unwrap_err();
        assert!(error.to_string().contains(&format!("GOLIASH_{name}")), "{error}");
    }
}
