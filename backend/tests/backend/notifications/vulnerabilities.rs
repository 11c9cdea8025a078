//! One message for an advisory, however far it spreads.

use super::*;
use crate::scans::{grype, import};

async fn announce(world: &World) {
    goliash_server::scans::announce(&world.app).await.unwrap();
    deliver(world).await;
}

#[tokio::test]
async fn a_rule_hears_of_an_advisory_once_and_again_when_it_is_exploited() {
    let (world, receiver) = (world().await, Receiver::start().await);
    let running = [service("api", "1", 1).digest(1), service("web", "1", 1).digest(2)];
    world.report("dev", &running).await;
    receiver.subscribe(&world, "usual", "webhook", json!({})).await;
    receiver.subscribe(&world, "all", "webhook", json!({"events": ["vulnerability_found"]})).await;
    let of_prod = json!({"events": ["vulnerability_found"], "environments": ["prod"], "services": ["api"]});
    receiver.subscribe(&world, "prod", "webhook", of_prod).await;
    deliver(&world).await;
    let heard = |name: &str| {
        let messages = receiver.heard(name, "type text").join(", ");
        let items = messages.split("vulnerability_found ").skip(1);
        items
            .map(|item| item.split(", deployed").next().unwrap().trim_end_matches(", ").to_owned())
            .collect::<Vec<String>>()
    };

    for seed in [1, 2] {
        import(&world, seed, &["CVE-2026-1 CRITICAL 1.1", "CVE-2026-2 LOW"]).await;
    }
    announce(&world).await;
    let first = "CVE-2026-1 (critical) was found in api, web, in dev";
    assert_eq!(heard("usual"), [first]);
    assert_eq!(heard("all"), [first, "CVE-2026-2 (low) was found in api, web, in dev"]);

    world.report("prod", &running).await;
    announce(&world).await;
    announce(&world).await;
    assert_eq!((heard("usual").len(), heard("all").len()), (1, 2));
    assert_eq!(heard("prod"), ["CVE-2026-1 (critical) was found in api, in prod"]);

    world.post("scans", grype(&world, 1, 11, "CVE-2026-1", true)).await;
    announce(&world).await;
    assert_eq!(
        heard("usual")[1..],
        ["CVE-2026-1 (critical, known exploited) was found in api, web, in dev, prod"]
    );
}
