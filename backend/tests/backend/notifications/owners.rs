//! Rules for an owner that is known by a mail address.

use super::*;

#[tokio::test]
async fn a_rule_for_a_mail_address_hears_of_the_services_that_are_labelled_with_it() {
    let (world, receiver) = (world().await, Receiver::start().await);
    receiver
        .subscribe(&world, "jo", "webhook", json!({"owners": ["Jo@acme.com"], "events": ["deployed"]}))
        .await;
    world
        .report("prod", &[service("api", "1", 1).label("owner", "jo@acme.com"), service("web", "1", 1)])
        .await;
    deliver(&world).await;
    assert_eq!(receiver.heard("jo", "service owner"), ["api jo"]);
}
