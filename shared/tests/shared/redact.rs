//! What is taken out of text, and what must stay.

use goliash_shared::redact;

/// Each case is the text, or the text and what it becomes.
#[track_caller]
fn check(redact: impl Fn(&str) -> String, cases: &str) {
    let mut wrong = Vec::new();
    for case in cases.lines().map(str::trim).filter(|case| !case.is_empty()) {
        let (text, expected) = case.split_once(" => ").unwrap_or((case, case));
        wrong.extend(
            [redact(text), redact(expected)].into_iter().find(|got| got != expected).map(|got| (case, got)),
        );
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn an_image_loses_its_login_and_query() {
    check(
        |text| redact::image(text).into_owned(),
        "ci:hunter2@registry.acme.io/api:1.2 => hidden@registry.acme.io/api:1.2
        ci:p@ss/w:rd@registry.acme.io:5000/api:1.2@sha256:ab => hidden@registry.acme.io:5000/api:1.2@sha256:ab
        ci:hunter2@shadow.io/api => hidden@shadow.io/api
        ci:hunter2@api:1 => hidden@api:1
        token@registry.acme.io/api => hidden@registry.acme.io/api
        docker://ci:hunter2@registry.acme.io/api => docker://hidden@registry.acme.io/api
        registry.acme.io/api:1?token=abc => registry.acme.io/api:1?hidden
        https://acme.io/a8Kq2Zx9Lm4Pw7Rt/api.tar => https://acme.io/hidden/api.tar
        Not An/Image::
        api:1.2@sha256:abc
        api:1.2@${DIGEST}
        api@latest
        unknown (empty)",
    );
}

#[test]
fn an_address_keeps_only_its_host_and_plain_words() {
    check(
        redact::address,
        "https://ci:pw@git.example/c.yaml?token=a#b => https://hidden@git.example/c.yaml?hidden#hidden
        https://ci:p/w@git.example/c.yaml => https://hidden@git.example/c.yaml
        https://git.example/hooks/hunter2/c.yaml => https://git.example/hooks/hidden/c.yaml
        https://git.example/SECRET/c.yaml => https://git.example/hidden/c.yaml
        https://git.example/my-secret/c.yaml => https://git.example/hidden/c.yaml
        https://git.example/key/opensesame/c.yaml => https://git.example/key/hidden/c.yaml
        https://git.example/xkqzvbnmtrw/c.yaml => https://git.example/hidden/c.yaml
        https://git.example/aBcDeFgH.yaml => https://git.example/hidden
        https://git.example/c.yaml;session=1 => https://git.example/hidden
        http://[::1]:4646/0199a3b2-7c1e-7d40-9f55-3c2b1a0e9d11/ => http://[::1]:4646/hidden/
        https://git.example.com/infrastructure/k8s/-/raw/HEAD/web01/compose.eu-west-1.yaml
        https://gitlab.example/api/v4/projects/42/repository/files/Shop%2Fcompose.yaml/raw
        unix:///run/user/1000/a8Kq2Zx9Lm4Pw7Rt.sock
        tcp://docker:2375",
    );
}

#[test]
fn a_link_loses_only_what_is_surely_a_secret() {
    check(
        redact::link,
        "https://acme.io/notes?v={version}&private_token=a => https://acme.io/notes?hidden
        https://acme.io/notes?s=a8Kq2Zx9Lm4Pw7Rt => https://acme.io/notes?hidden
        https://acme.io/notes#access_token=a => https://acme.io/notes#hidden
        https://acme.io/glpat-aaaaaaaaaaaaaaaaaaaa/{tag} => https://acme.io/hidden/{tag}
        https://acme.io/share/3f786850e387550fdab836ed7e6dc881/{tag} => https://acme.io/share/hidden/{tag}
        https://acme.io/token/hunter2/{tag} => https://acme.io/token/hidden/{tag}
        https://github.com/a/b/blob/3f786850e387550fdab836ed7e6dc881de23001b/CHANGELOG.md#{version}
        https://acme.atlassian.net/wiki/spaces/ENG/pages/123456789/ReleaseNotesForEveryone?spaceKey=ENG
        https://www.notion.so/acme/Changelog-3f786850e387550fdab836ed7e6dc881
        https://acme.io/releases?version={version}",
    );
}

#[test]
fn a_label_keeps_the_name_of_a_mail_address() {
    check(
        |text| redact::label(text).into_owned(),
        "payments@acme.com => payments
        Jo.Lee+ops@Mail.Acme.COM => Jo.Lee+ops
        Jo Lee <jo@acme.com>, <al@acme.com> => Jo Lee, al
        mailto:jo@acme.com => jo
        jörg@müller.de; al@acme.io. => jörg; al.
        ci:hunter2@db.internal => ci:hidden@db.internal
        see postgres://ci:hunter2@db.internal/shop => see postgres://hidden@db.internal/shop
        @acme/platform
        auth@docker
        chart@1.2.3",
    );
    check(
        redact::mail_in_pattern,
        r"owner=jo@acme\.com => owner=jo
        owner=(jo|al)@acme.com|ops => owner=(jo|al)|ops
        owner=.*@acme\.com
        middleware=auth@docker",
    );
}

#[test]
fn a_message_loses_credentials_and_keeps_its_cause() {
    check(
        redact::message,
        r#"401 (bad header Authorization: Bearer abc.def-ghi) => 401 (bad header Authorization: Bearer hidden)
        500 (Basic Y2k6aHVudGVyMg==) => 500 (Basic hidden==)
        403 ({"X-Nomad-Token":["open"],"password": "sesame"}) => 403 ({"X-Nomad-Token":["hidden"],"password": "hidden"})
        token hunter2-s3cr3t is wrong => token hidden is wrong
        the password was hunter2 => the password was hidden
        ACL token: 0199a3b2-7c1e-7d40-9f55-3c2b1a0e9d11 => ACL token: hidden
        /v1/jobs?api_key=sesame&page=2 => /v1/jobs?api_key=hidden&page=2
        nobody has a8Kq2Zx9Lm4Pw7Rt => nobody has hidden
        ci:hunter2@proxy refused => ci:hidden@proxy refused
        cannot read https://ci:pw@git.example/a8Kq2Z/c.yaml?x=1: 404 => cannot read https://hidden@git.example/hidden/c.yaml?hidden: 404
        the credential "nomad-eu1prod" is not on this host; set GOLIASH_CREDENTIAL_NOMAD_EU1PROD
        invalid token: expired; it needs a token with list-jobs and read-job
        AccessDeniedException (arn:aws:iam::123456789012:role/reader may not ecs:ListClusters)
        pod web-7d9f8b6c5d-x2x4z runs api:1@sha256:3f786850e387550fdab836ed7e6dc881de23001b"#,
    );
}

#[test]
fn a_numbered_name_is_told_from_a_token() {
    assert!(redact::is_numbered_name("nextcloud28") && redact::is_numbered_name("shop-europe2024"));
    for token in ["s3cr3t-path-t0ken", "SECRETPATH123", "3f786850e387550f", "supersecret"] {
        assert!(!redact::is_numbered_name(token), "{token}");
    }
}

proptest::proptest! {
    #[test]
    fn no_text_is_too_odd(text in r"(a|é|://|[@:/?#=<>., ]|acme\.com|mailto:|sha256|token|\PC){0,16}") {
        let _ = (redact::label(&text), redact::message(&text), redact::mail_in_pattern(&text));
        assert!(!redact::image(&format!("ci:hunter2{text}@registry.io/api:1")).contains("hunter2"));
    }
}
