//! Mail, through aiosmtpd.

use std::process::Stdio;

use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

use super::*;

struct MailServer {
    address: String,
    certificate: String,
    mails: Lines<BufReader<ChildStdout>>,
    _held: (Child, TempDir),
}

impl MailServer {
    async fn start(security: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out certificate \
                       -subj /CN=mail -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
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
        Self { address: format!("127.0.0.1:{port}"), certificate, mails, _held: (child, folder) }
    }

    /// With a channel `mail`.
    async fn world(&self, more: &[(&str, &str)]) -> World {
        let own = [("SMTP_ADDR", self.address.as_str()), ("SMTP_FROM", "Goliash <goliash@example.com>")];
        let world = world_with(&[&own, more].concat()).await;
        let to = [" Ops <ops@example.com>", "dev@example.com", "OPS@example.com", ""];
        world.post("channels", json!({"name": "mail", "type": "email", "to": to})).await;
        world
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
    for security in ["starttls", "tls"] {
        let mut server = MailServer::start(security).await;
        let test = async |password: &str, trust: &str| {
            let account = [("SMTP_USERNAME", "goliash"), ("SMTP_PASSWORD", password)];
            let world =
                server.world(&[&account[..], &[("SMTP_TLS", security), ("CA_FILE", trust)]].concat()).await;
            text(&world.post("channels/mail/test", Value::Null).await["error"]).to_owned()
        };
        let (untrusted, wrong) = (test("password", "").await, test("wrong", &server.certificate).await);
        assert!(untrusted.contains("certificate") && wrong.contains("535"), "{untrusted}, {wrong}");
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
