//! The demo's clusters and engines, and their calendars. The dates are made up, and count from now.

use std::sync::Arc;

use anyhow::Result;
use goliash_core::log::SYSTEM;
use goliash_core::log::event::Event;
use goliash_core::log::platform::CycleDetails;
use goliash_core::log::published::{Cycle, UpstreamEvent};
use goliash_core::state::Check;
use goliash_server::app::App;
use goliash_shared::platform::Product::{self, Docker, Eks, Gke, Nomad};
use goliash_shared::protocol::Installation;
use goliash_shared::time::{Span, Timestamp};

/// A site, its product, and its versions with how many days ago each came.
type Upgrades = (&'static str, Product, &'static [(i64, &'static str)]);
/// A name, in how many days it ends, and its newest release.
type Line = (&'static str, Option<i64>, Option<&'static str>);

const FIRST: i64 = i64::MAX;
const UPGRADES: [Upgrades; 11] = [
    ("k8s-integration", Eks, &[(FIRST, "v1.32.3-eks-4096722"), (33, "v1.34.1-eks-d96d92f")]),
    ("k8s-prod-regulated-frankfurt", Eks, &[(FIRST, "v1.32.3-eks-4096722"), (80, "v1.33.5-eks-3025e55")]),
    (
        "k8s-dev",
        Eks,
        &[(FIRST, "v1.32.3-eks-4096722"), (210, "v1.33.5-eks-3025e55"), (40, "v1.34.1-eks-d96d92f")],
    ),
    (
        "k8s-staging",
        Eks,
        &[(FIRST, "v1.32.3-eks-4096722"), (190, "v1.33.5-eks-3025e55"), (19, "v1.34.1-eks-d96d92f")],
    ),
    (
        "k8s-prod-eu",
        Eks,
        &[(FIRST, "v1.31.4-eks-2d5f260"), (260, "v1.32.3-eks-4096722"), (96, "v1.32.9-eks-113cf36")],
    ),
    ("k8s-prod-us", Gke, &[(FIRST, "v1.32.4-gke.1415000"), (150, "v1.33.5-gke.1201000")]),
    ("nomad-staging", Nomad, &[(FIRST, "1.10.5"), (70, "1.11.1")]),
    ("nomad-prod", Nomad, &[(FIRST, "1.10.5"), (55, "1.11.1")]),
    ("swarm-warehouse", Docker, &[(FIRST, "28.5.2")]),
    ("docker-staging", Docker, &[(FIRST, "28.5.2"), (30, "29.1.3")]),
    ("docker-office", Docker, &[(FIRST, "26.1.4")]),
];
const CALENDARS: [(Product, &[Line]); 4] = [
    (
        Eks,
        &[
            ("1.31", Some(-165), None),
            ("1.32", Some(-48), None),
            ("1.33", Some(80), None),
            ("1.34", Some(205), None),
        ],
    ),
    (
        Gke,
        &[
            ("1.32", Some(-90), None),
            ("1.33", Some(33), Some("1.33.7-gke.1080000")),
            ("1.34", Some(160), Some("1.34.3-gke.1051000")),
        ],
    ),
    (Nomad, &[("1.10", None, Some("1.10.5")), ("1.11", None, Some("1.11.1"))]),
    (
        Docker,
        &[("26.1", Some(-310), Some("26.1.5")), ("28", None, Some("28.5.2")), ("29", None, Some("29.1.3"))],
    ),
];

/// What a site reported `age` before the demo's present.
pub fn of_site(name: &str, age: Span) -> Option<Installation> {
    let (_, product, versions) = UPGRADES.iter().find(|(site, ..)| *site == name)?;
    let (_, version) = versions.iter().rfind(|(days, _)| age.as_seconds() / 86_400 < *days)?;
    Some(Installation { product: product.to_string(), version: Some((*version).to_owned()), reason: None })
}

/// Stores the calendars as if endoflife.date had just answered.
pub async fn calendars(app: &Arc<App>) -> Result<()> {
    let today = Timestamp::from_seconds(app.now().seconds() / 86_400 * 86_400);
    let mut write = app.store.write().await?;
    for (product, lines) in CALENDARS {
        let end = |days: Option<i64>| days.map(|days| today + Span::days(days));
        let cycle = |&(name, days, _): &Line| Cycle {
            name: name.to_owned(),
            codename: None,
            ends: end(days),
            has_ended: false,
        };
        let detail = |&(name, days, latest): &Line| CycleDetails {
            name: name.to_owned(),
            released_at: end(days).map(|end| end - Span::days(425)),
            extended_until: end(days).filter(|_| product == Eks).map(|end| end + Span::days(365)),
            latest: latest.map(str::to_owned),
            latest_at: None,
        };
        let events = [
            UpstreamEvent::CyclesChanged {
                product: product.to_string(),
                cycles: lines.iter().map(cycle).collect(),
            },
            UpstreamEvent::CycleDetailsChanged {
                product: product.to_string(),
                details: lines.iter().map(detail).collect(),
            },
        ];
        write.append(SYSTEM, events.map(Event::Upstream));
        // Nothing ever checks again, so the answer must last for as long as a demo can run.
        let (answered_at, interval) = (Some(write.now()), Some(Span::days(30)));
        write.put_check(Check {
            subject: Check::of_product(product.as_str()),
            answered_at,
            interval,
            ..Check::default()
        });
    }
    Ok(write.commit().await?)
}
