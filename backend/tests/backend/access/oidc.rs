//! Single sign-on against `oidc-provider-mock`, which `scripts/test` installs.

use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use super::*;

struct Provider {
    url: String,
    http: reqwest::Client,
    _child: Child,
}

impl Provider {
    async fn start() -> Self {
        let mut command = Command::new("oidc-provider-mock");
        command.args(["--port=0", "--require-nonce=true", "--require-registration=true"]);
        let child = command.stdout(Stdio::null()).stderr(Stdio::piped()).kill_on_drop(true).spawn();
        let mut child = child.expect("oidc-provider-mock is not on PATH; scripts/test installs it");
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let url = loop {
            let line = lines.next_line().await.unwrap().expect("oidc-provider-mock ended");
            if let Some((_, rest)) = line.split_once("running on ") {
                break rest.split(' ').next().unwrap().to_owned();
            }
        };
        tokio::spawn(async move { while let Ok(Some(_)) = lines.next_line().await {} });
        // This installs the crypto provider, without which no client can be built.
        Host::default().http_client().unwrap();
        let http = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        Self { url, http: http.build().unwrap(), _child: child }
    }

    /// A server that is registered as a client.
    async fn world(&self, more: &[(&str, &str)]) -> World {
        let request = self.http.post(format!("{}/oauth2/clients", self.url));
        let request = request.json(&json!({"redirect_uris": ["http://goliash.test/auth/oidc/callback"]}));
        let client: Value = request.send().await.unwrap().json().await.unwrap();
        let own = [
            ("OIDC_ISSUER", &*format!("{}/", self.url)),
            ("OIDC_CLIENT_ID", text(&client["client_id"])),
            ("OIDC_CLIENT_SECRET", text(&client["client_secret"])),
        ];
        world_with(&[more, &own].concat()).await
    }

    /// Fills in the provider's page, and gives the path that it sends the browser back to.
    async fn answer(&self, started: &Reply, form: &str) -> String {
        let request = self.http.post(started.header("location")).body(form.to_owned());
        let reply = request.header("content-type", "application/x-www-form-urlencoded").send().await.unwrap();
        reply.headers()["location"].to_str().unwrap().strip_prefix("http://goliash.test").unwrap().to_owned()
    }

    /// The role that the person ends up with, or the page that says why not.
    async fn sign_in(&self, world: &World, subject: &str, claims: Value) -> String {
        let stored = self.http.put(format!("{}/users/{subject}", self.url)).json(&claims).send().await;
        stored.unwrap().error_for_status().unwrap();
        let started = start(world, "/").await;
        let back = self.answer(&started, &format!("sub={subject}")).await;
        outcome(world, &come_back(world, &started, &back).await).await
    }
}

pub async fn start(world: &World, next: &str) -> Reply {
    browser(world, "GET", &format!("/auth/oidc/start?next={next}"), &[], Value::Null).await
}

pub async fn come_back(world: &World, started: &Reply, path: &str) -> Reply {
    browser(world, "GET", path, &[("cookie", &cookie(started))], Value::Null).await
}

pub async fn outcome(world: &World, reply: &Reply) -> String {
    match role_of(world, &cookie(reply)).await.as_str() {
        "signed out" => reply.header("location").trim_start_matches("/login?").to_owned(),
        role => role.to_owned(),
    }
}

fn verified(email: &str, groups: &[&str]) -> Value {
    json!({"email": email, "email_verified": true, "groups": groups})
}

#[tokio::test]
async fn a_sign_in_holds_once_for_the_browser_that_began_it_on_any_server() {
    let provider = Provider::start().await;
    let world = provider.world(&[("OIDC_DOMAINS", "*"), ("OIDC_TRUST_EMAIL", "true")]).await;
    let (started, stranger) = (start(&world, "%2Fevents%3Fservice%3Dapi").await, start(&world, "/").await);
    let back = provider.answer(&started, "sub=vi%40example.com").await;
    assert_eq!(outcome(&world, &come_back(&world, &stranger, &back).await).await, "error=expired");
    let finished = come_back(&world.another_server().await, &started, &back).await;
    assert_eq!(finished.header("location"), "/events?service=api");
    assert_eq!(outcome(&world, &finished).await, "viewer");
    assert_eq!(
        outcome(&world, &come_back(&world, &started, &back).await).await,
        "error=provider&next=%2Fevents%3Fservice%3Dapi"
    );
    assert_eq!(world.rows("users", "email has_oidc has_password").await, ["vi@example.com true false"]);
    let body = json!({"current": "", "password": PASSWORD});
    let change = browser(&world, "POST", "/auth/password", &[("cookie", &cookie(&finished))], body).await;
    change.refused(409, "no password");

    for elsewhere in ["//other.test", "/%5Cother.test", "https://other.test", "/%09/other.test"] {
        let started = start(&world, elsewhere).await;
        let back = provider.answer(&started, "sub=vi%40example.com").await;
        assert_eq!(come_back(&world, &started, &back).await.header("location"), "/");
    }
    let late = provider.answer(&stranger, "sub=vi%40example.com").await;
    world.wait("15m");
    assert_eq!(outcome(&world, &come_back(&world, &stranger, &late).await).await, "error=expired");
}

#[tokio::test]
async fn only_a_verified_address_of_an_allowed_domain_reaches_an_account() {
    let provider = Provider::start().await;
    let world = provider.world(&[("OIDC_DOMAINS", "@Example.com, example.org")]).await;
    set_up(&world).await;
    for (subject, claims, expected) in [
        ("a", verified("a@example.net", &[]), "error=domain"),
        ("a", verified("a@notexample.com", &[]), "error=domain"),
        ("a", verified("a@example.com.example.net", &[]), "error=domain"),
        ("a", json!({"email": "a@example.com", "email_verified": false}), "error=email"),
        ("a", json!({"email": "a@example.com", "email_verified": "false"}), "error=email"),
        ("a", json!({}), "error=email"),
        ("a", json!({"email": "a@example.com"}), "error=email"),
        ("a", json!({"email": "owner@example.com"}), "error=email"),
        ("a", json!({"email": "a@example.com", "xms_edov": false}), "error=email"),
        ("a", json!({"email": "a@example.org", "xms_edov": true}), "viewer"),
        ("a", json!({"email": "A@Example.org", "email_verified": "true"}), "viewer"),
        ("a", verified("owner@example.com", &[]), "viewer"),
        ("boss", verified("Owner@example.com", &[]), "owner"),
        ("successor", verified("owner@example.com", &[]), "error=taken"),
    ] {
        assert_eq!(provider.sign_in(&world, subject, claims.clone()).await, expected, "{claims}");
    }
    assert_eq!(world.rows("users", "email").await, ["a@example.org", "owner@example.com"]);

    let trusting = provider.world(&[("OIDC_TRUST_EMAIL", "true")]).await;
    trusting.post("users", json!({"email": "me@example.com", "role": "member"})).await;
    assert_eq!(provider.sign_in(&trusting, "me", json!({"email": "me@example.com"})).await, "member");
    assert_eq!(trusting.rows("users", "link_expires_at").await, ["-"]);
    let mistyped = provider.world(&[("OIDC_CLIENT_SECRET", "mistyped")]).await;
    assert_eq!(provider.sign_in(&mistyped, "me", verified("me@example.com", &[])).await, "error=provider");
}

#[tokio::test]
async fn a_role_follows_the_groups_until_it_is_set_by_hand() {
    let provider = Provider::start().await;
    let role_map = "Platform Team = Admin, developers=member,leads=owner";
    let world = provider.world(&[("OIDC_ROLE_MAP", role_map), ("OIDC_DOMAINS", "example.com")]).await;
    let role = async |name: &str, groups: &[&str]| {
        provider.sign_in(&world, name, verified(&format!("{name}@example.com"), groups)).await
    };
    assert_eq!(role("a", &["developers", "platform team", "sales"]).await, "admin");
    world.patch("users/a@example.com", json!({"role": "admin"})).await;
    assert_eq!(role("a", &["sales"]).await, "viewer");
    assert_eq!(
        world.rows("audit?actor=oidc", "actor subject detail").await,
        ["identity provider a@example.com from admin to viewer"]
    );
    world.patch("users/a@example.com", json!({"role": "member"})).await;
    assert_eq!(role("a", &["platform team"]).await, "member");
    let follow = json!({"role_follows_groups": true});
    world.call("PATCH", "users/a@example.com", follow).await.refused(403, "groups that can make an owner");
    let both = json!({"role": "admin", "role_follows_groups": true});
    world.call("PATCH", "users/a@example.com", both).await.refused(400, "cannot also be set by hand");
    world.set_clock(goliash_host::process::now());
    succeed(&mut goliash(&world.scratch, "user set -email a@example.com -follow-groups")).await;
    assert_eq!(role("a", &["platform team"]).await, "admin");
    world.patch("users/a@example.com", json!({"role_follows_groups": false})).await;
    assert_eq!(role("a", &[]).await, "admin");
    assert_eq!(
        world.rows("audit?limit=3", "action detail").await,
        [
            "fixed the role of as admin",
            "changed the role of from member to admin",
            "let the groups decide the role of which was member"
        ]
    );

    assert_eq!([role("b", &["leads"]).await, role("b", &[]).await], ["owner", "owner"]);
    assert_eq!([role("c", &["leads"]).await, role("b", &[]).await], ["owner", "viewer"]);
}

#[tokio::test]
async fn only_an_invitation_a_group_or_a_domain_admits() {
    let provider = Provider::start().await;
    let closed = provider.world(&[]).await;
    let sign_in = async |world: &World, name: &str, groups: &[&str]| {
        provider.sign_in(world, name, verified(&format!("{name}@example.net"), groups)).await
    };
    assert_eq!(sign_in(&closed, "a", &["ops"]).await, "error=domain");
    assert_eq!(closed.rows("users", "email").await, [""; 0]);

    let world =
        provider.world(&[("OIDC_DOMAINS", "example.com"), ("OIDC_ROLE_MAP", "ops=admin,all=viewer")]).await;
    world.post("users", json!({"email": "guest@example.net", "role": "member"})).await;
    world.wait("8d");
    for (name, groups, expected) in [
        ("guest", &[][..], "member"),
        ("guest", &[], "member"),
        ("a", &["sales"], "error=domain"),
        ("a", &["all"], "viewer"),
        ("a", &["ops"], "admin"),
        ("a", &[], "error=domain"),
    ] {
        assert_eq!(sign_in(&world, name, groups).await, expected, "{name} {groups:?}");
    }
    assert_eq!(world.rows("users", "email role").await, ["a@example.net viewer", "guest@example.net member"]);
    assert_eq!(
        world.sql("UPDATE sign_ins SET created_at = created_at").await.unwrap(),
        2,
        "only the guest's"
    );
    // Entra ID sends no email_verified.
    assert_eq!(
        provider.sign_in(&world, "b", json!({"email": "b@example.net", "groups": ["ops"]})).await,
        "admin"
    );

    let open = provider.world(&[("OIDC_DOMAINS", "*")]).await;
    assert_eq!(sign_in(&open, "a", &[]).await, "viewer");
    assert_eq!(provider.sign_in(&open, "b", json!({"email": "b@example.net"})).await, "error=email");
}

#[tokio::test]
async fn someone_who_is_refused_keeps_no_token_and_no_password() {
    let provider = Provider::start().await;
    let world = provider.world(&[("OIDC_ROLE_MAP", "ops=admin")]).await;
    let sign_in =
        async |groups: &[&str]| provider.sign_in(&world, "a", verified("a@example.net", groups)).await;
    assert_eq!(sign_in(&["ops"]).await, "admin");
    let token = world.post("tokens", json!({"name": "own", "role": "viewer"})).await;
    world.sql("INSERT INTO token_people (token_id, user_id) SELECT api_tokens.id, users.id FROM api_tokens, users WHERE name = 'own'").await.unwrap();
    world.sql("UPDATE users SET password_hash = 'any'").await.unwrap();
    let read = async || world.call_as(text(&token["token"]), "GET", "/api/v1/matrix", Value::Null).await;
    read().await.json();

    assert_eq!(sign_in(&[]).await, "error=domain");
    read().await.refused(401, "");
    assert_eq!(world.rows("users", "has_password").await, ["false"]);
}

#[tokio::test]
async fn a_removed_person_stays_out_under_any_address_until_invited_again() {
    let provider = Provider::start().await;
    let world = provider.world(&[("OIDC_DOMAINS", "*"), ("OIDC_ROLE_MAP", "ops=admin")]).await;
    let sign_in =
        async |subject: &str, email: &str| provider.sign_in(&world, subject, verified(email, &["ops"])).await;
    assert_eq!(sign_in("a", "a@example.com").await, "admin");
    world.delete("users/a@example.com").await;
    for (subject, email) in [("a", "a@example.com"), ("a", "renamed@example.com"), ("new", "A@example.com")] {
        assert_eq!(sign_in(subject, email).await, "error=removed", "{subject} {email}");
    }
    world.post("users", json!({"email": "a@example.com", "role": "member"})).await;
    assert_eq!(
        [sign_in("a", "a@example.com").await, sign_in("a", "a@example.com").await],
        ["member", "member"]
    );
}

#[tokio::test]
async fn an_invitation_from_someone_who_was_removed_admits_nobody() {
    let provider = Provider::start().await;
    let world = provider.world(&[("OIDC_DOMAINS", "example.com")]).await;
    let (owner, admin) = (set_up(&world).await, join(&world, "ad@example.com", Role::Admin).await);
    for email in ["spare@example.net", "spare@example.com"] {
        call(&world, &admin, "POST", "users", json!({"email": email, "role": "admin"})).await.json();
    }
    world.delete("users/ad@example.com").await;
    world.post("users", json!({"email": "boss@example.net"})).await;
    call(&world, &owner, "PATCH", "users/boss@example.net", json!({"role": "owner"})).await.json();
    for (email, expected) in [
        ("spare@example.net", "error=domain"),
        ("spare@example.com", "viewer"),
        ("boss@example.net", "owner"),
    ] {
        assert_eq!(provider.sign_in(&world, &email.replace('@', "-"), verified(email, &[])).await, expected);
    }
}

#[tokio::test]
async fn an_owner_whose_way_in_is_switched_off_does_not_count() {
    let provider = Provider::start().await;
    let world =
        provider.world(&[("OIDC_ROLE_MAP", "leads=owner,all=viewer"), ("PASSWORD_LOGIN", "false")]).await;
    let old =
        "INSERT INTO users (id, email, password_hash, role, role_follows_groups, created_at, last_sign_in_at)
        VALUES ('old', 'old@example.com', 'a hash', 'owner', 0, 0, 0)";
    world.sql(old).await.unwrap();
    for group in ["leads", "all"] {
        assert_eq!(provider.sign_in(&world, "a", verified("a@example.com", &[group])).await, "owner");
    }
    assert_eq!(
        world.rows("users", "email is_last_owner").await,
        ["a@example.com true", "old@example.com false"]
    );
    goliash_server::settings::published::store(&world.app, String::new()).await.unwrap();
    let refusal = fail(&mut goliash(&world.scratch, "user delete -email a@example.com")).await;
    assert!(refusal.contains("the last owner who can sign in"), "{refusal}");
}
