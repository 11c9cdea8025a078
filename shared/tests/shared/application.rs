use goliash_shared::api::{AppOrigin, AppSource};
use goliash_shared::application::{drop_generated_suffix, projects};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

fn is_dropped(suffix: &str) -> bool {
    drop_generated_suffix(&format!("shop-api-{suffix}")).is_some()
}

#[test]
fn a_random_suffix_is_dropped() {
    assert_eq!(drop_generated_suffix("cefiro-db-wruzyw"), Some("cefiro-db"));
    assert_eq!(drop_generated_suffix("cefiro-x7k2p9"), Some("cefiro"));
    let random = "a1b2c3 3fa9c1 e07b44 qzkxvb hjtpwm k3j9xq 9zt4mw ab12cd xkqjzp mnbvcx abcdef p0q8zr";
    assert_eq!(random.split(' ').filter(|suffix| !is_dropped(suffix)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn words_and_everyday_tokens_stay() {
    let chosen = "worker server backup system rabbit syslog nodejs oauth2 prod01 202401 canary legacy public \
        rhythm sphinx python django sqlite influx consul jaeger zipkin zabbix kibana matomo xwiki2 mysql8 mysqld \
        pgpool pgsync vmauth webapp webapi authdb userdb k8sdev s3sync e2e001 v2beta log4js base64 sha256 \
        useast uswest euwest eu2024 dev001 qa0001 stage2 node18 php8fe neo4jx db0001 argocd fluxcd pihole \
        qdrant milvus ollama oauthv2 webrtc pubsub graphs crypto cronjb mlflow jitsi1 nextjs nuxtjs nestjs \
        vuejs3 dotnet tomcat gitlab github apache apisix celery pgdata webdav ipsec1 uptime syncer strapi";
    assert_eq!(chosen.split(' ').filter(|suffix| is_dropped(suffix)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn only_six_lower_case_characters_after_a_name_are_a_suffix() {
    for name in ["wruzyw", "-wruzyw", "a-wruzy", "a-wruzywq", "a-WRUZYW", "a_wruzyw", "a-wruzé", "a-", ""] {
        assert_eq!(drop_generated_suffix(name), None, "{name}");
    }
}

#[test]
fn nine_in_ten_random_suffixes_are_dropped() {
    let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    for (alphabet, least) in [
        ("abcdefghijklmnopqrstuvwxyz", 900),
        ("abcdefghijklmnopqrstuvwxyz0123456789", 900),
        ("0123456789abcdef", 850),
    ] {
        let mut character = || char::from(alphabet.as_bytes()[rng.next_u32() as usize % alphabet.len()]);
        let dropped =
            (0..1000).filter(|_| is_dropped(&(0..6).map(|_| character()).collect::<String>())).count();
        assert!(dropped >= least, "{dropped} of 1000 from {alphabet}");
    }
}

/// A name ends in `*` when it lost a suffix, and in `!` when a label gave it.
fn headings(names: &str) -> String {
    let source = |name: &str| AppSource {
        origin: if name.ends_with('!') { AppOrigin::Label } else { AppOrigin::ComposeProject },
        label: None,
        generated: name.ends_with('*'),
    };
    let apps: Vec<_> =
        names.split(' ').map(|name| (name.trim_end_matches(['*', '!']), source(name))).collect();
    let headings = projects(apps.iter().map(|(name, source)| (*name, source)));
    headings.iter().map(|(name, heading)| format!("{name}>{heading}")).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_parts_of_a_generated_project_share_a_heading() {
    assert_eq!(
        headings("cefiro cefiro-db* cefiro-redis"),
        "cefiro>cefiro cefiro-db>cefiro cefiro-redis>cefiro"
    );
    assert_eq!(
        headings("shop-db shop-web shop-db* shopping"),
        "shop-db>shop shop-web>shop shopping>shopping"
    );
}

#[test]
fn other_names_are_their_own_headings() {
    assert_eq!(headings("team-a team-b"), "team-a>team-a team-b>team-b");
    assert_eq!(headings("shop-db* shop-db*"), "shop-db>shop-db");
    assert_eq!(headings("shop-db* shop-web! shop-web"), "shop-db>shop-db shop-web>shop-web");
    assert_eq!(headings("shop-a* shop-b shop-c!"), "shop-a>shop shop-b>shop shop-c>shop-c");
}
