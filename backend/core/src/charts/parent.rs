//! Tells a release's own chart from its subcharts, whose workloads carry their own labels.

use std::collections::BTreeMap;

use super::sources::only;

/// Charts that others bundle. Such a one is the parent only when it is alone, or the release has its name.
const OFTEN_BUNDLED: &str = "alertmanager cassandra clickhouse dex elasticsearch etcd frr-k8s grafana grafana-agent-operator kafka keydb \
    kube-state-metrics mariadb memcached minio mongodb mysql nats node-feature-discovery opensearch postgresql postgresql-ha \
    prometheus-node-exporter prometheus-pushgateway prometheus-windows-exporter promtail rabbitmq redis redis-cluster redis-ha \
    rollout-operator valkey zookeeper";

/// Whether a program is one that charts commonly bring along, and not what this chart is named for.
pub fn is_often_bundled(program: &str, chart: &str) -> bool {
    !chart.contains(program)
        && OFTEN_BUNDLED.split(' ').chain(["postgres", "haproxy"]).any(|bundled| bundled == program)
}

/// `counts` has each labelled chart's workloads. `has_unlabelled` says that Helm also made one with no chart label.
pub fn parent<'a>(
    release: &str,
    counts: &BTreeMap<&'a str, usize>,
    has_unlabelled: bool,
    is_named: impl Fn(&str) -> bool,
) -> Option<&'a str> {
    let charts = || counts.keys().copied();
    let own = || charts().filter(|chart| !OFTEN_BUNDLED.split(' ').any(|bundled| bundled == *chart));
    let (release, total) = (release.replace('-', ""), own().map(|chart| counts[chart]).sum::<usize>());
    let is_alike =
        |chart: &&str| release.contains(&chart.replace('-', "")) || chart.replace('-', "").contains(&release);
    only(charts().filter(|chart| chart.replace('-', "") == release))
        .or_else(|| only(charts()).filter(|chart| !has_unlabelled || is_alike(chart)))
        .or_else(|| only(own()))
        .or_else(|| only(own().filter(is_alike)))
        .or_else(|| own().find(|chart| 2 * counts[chart] > total && counts[chart] > 2))
        .or_else(|| only(own().filter(|chart| is_named(chart))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subchart_is_never_taken_for_the_parent() {
        for (release, charts, has_unlabelled, expected) in [
            ("argocd", "argo-cd redis-ha redis-ha redis-ha", false, Some("argo-cd")),
            (
                "prometheus",
                "kube-prometheus-stack grafana prometheus-node-exporter",
                false,
                Some("kube-prometheus-stack"),
            ),
            ("grafana", "grafana postgresql", false, Some("grafana")),
            ("cache", "redis redis", false, Some("redis")),
            ("shop", "redis", true, None),
            ("shop", "redis postgresql", false, None),
            ("shop", "web worker", false, None),
            ("shop", "web named", false, Some("named")),
            ("example", "demo demo demo demo jaeger prometheus", false, Some("demo")),
        ] {
            let mut counts = BTreeMap::new();
            charts.split(' ').for_each(|chart| *counts.entry(chart).or_default() += 1);
            assert_eq!(
                parent(release, &counts, has_unlabelled, |chart| chart == "named"),
                expected,
                "{release}: {charts}"
            );
        }
    }
}
