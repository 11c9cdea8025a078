//! The audit report: what it says, and that it can be checked later.

use std::fs;

use goliash_shared::time::Span;

use super::*;

/// These columns of each row of one of a report's files.
fn table(report: &Value, name: &str, columns: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_reader(text(&report["files"][name]).as_bytes());
    let header = reader.headers().unwrap().clone();
    let row = |record: csv::Result<csv::StringRecord>| {
        let record = record.unwrap();
        let field = |column: &str| &record[header.iter().position(|own| own == column).unwrap()];
        columns.split(' ').map(field).collect::<Vec<&str>>().join(" ").trim_end().to_owned()
    };
    reader.records().map(row).collect()
}

#[tokio::test]
async fn a_new_name_is_no_fix() {
    let world = watched().await;
    let named =
        |name: &str, image: &str, seed| workload(name, image, 1).label("goliash.service", name).digest(seed);
    let old =
        [named("moved", "acme/a:1", 1), named("removed", "acme/b:1", 2), named("replaced", "acme/c:1", 3)];
    world.report_at("prod", world.wait("1s"), &old).await;
    let from = world.now();
    for seed in 1..=3 {
        import(&world, seed, &["CVE-2026-1 CRITICAL 1.1"]).await;
    }
    world
        .report_at("prod", world.wait("1d"), &[named("same", "acme/a:1", 1), named("next", "acme/c:2", 4)])
        .await;
    world.wait("1h");
    assert_eq!(
        table(
            &world.get(&format!("report?from={from}&format=json")).await,
            "exposure.csv",
            "service outcome"
        ),
        ["same open", "moved unconfirmed", "replaced unconfirmed", "removed fixed"]
    );
}

#[tokio::test]
async fn a_deadline_runs_on_under_a_new_name() {
    let world = watched().await;
    world.patch("workspace", json!({"deadlines": {"critical": "3d"}})).await;
    let named = |name: &str| workload(name, "acme/a:1", 1).label("goliash.service", name).digest(1);
    world.report_at("prod", world.wait("1s"), &[named("first")]).await;
    import(&world, 1, &["CVE-2026-1 CRITICAL 1.1"]).await;
    world.report_at("prod", world.wait("2d"), &[named("second")]).await;
    world.report_at("prod", world.wait("2d"), &[named("third")]).await;
    world.report_at("staging", world.now(), &[named("elsewhere")]).await;
    world.report_at("prod", world.wait("2d"), &[named("third"), named("beside")]).await;
    world.wait("1h");
    assert_eq!(
        table(&world.get("report?from=1d&format=json").await, "exposure.csv", "service outcome"),
        ["third overdue", "elsewhere open", "beside open"]
    );
}

#[tokio::test]
async fn a_new_environment_or_a_lost_label_is_no_fix() {
    let world = watched().await;
    world.patch("workspace", json!({"deadlines": {"critical": "3d"}})).await;
    let moved = || service("moved", "1", 1).digest(1);
    let bare = || workload("bare", "acme/b:1", 1).digest(1);
    world.report_at("prod", world.wait("1s"), &[moved(), bare().label("goliash.service", "named")]).await;
    let from = world.now();
    import(&world, 1, &["CVE-2026-1 CRITICAL 1.1"]).await;
    for _ in 0..2 {
        world.report_at("prod", world.wait("2d"), &[moved().label("goliash.env", "dev"), bare()]).await;
    }
    let report = world.get(&format!("report?from={from}&format=json&environment=prod")).await;
    assert_eq!(
        table(&report, "exposure.csv", "service outcome"),
        ["bare overdue", "moved unconfirmed", "named unconfirmed"]
    );
}

#[tokio::test]
async fn a_fix_stays_one_when_its_scan_grows_old_unless_that_came_before_the_finding() {
    let world = watched().await;
    let running = |tag: &str, seed: u8| {
        [service("early", tag, 1).digest(seed), service("later", tag, 1).digest(seed + 1)]
    };
    world.report_at("prod", world.wait("1s"), &running("1", 10)).await;
    let from = world.now();
    import(&world, 20, &[]).await;
    world.wait("1h");
    for seed in [10, 11] {
        import(&world, seed, &["CVE-2026-1 CRITICAL 1.1"]).await;
    }
    world.report_at("prod", world.wait("1d"), &running("2", 20)).await;
    import(&world, 21, &[]).await;
    world.report_at("prod", world.wait("20d"), &running("3", 30)).await;
    let report = world.get(&format!("report?from={from}&format=json")).await;
    assert_eq!(table(&report, "exposure.csv", "service outcome"), ["early unconfirmed", "later fixed"]);
}

#[tokio::test]
async fn time_to_fix_is_judged_against_the_deadlines_and_only_a_scan_confirms_a_fix() {
    let world = watched().await;
    world.patch("workspace", json!({"deadlines": {"critical": "3d"}})).await;
    let names = ["accepted", "fixed", "late", "left", "unscanned"];
    // Each service's first image, or its second from this day on.
    let replaced_on = [99, 2, 4, 99, 2];
    let running = |day: u8| -> Vec<Built> {
        let one = |(index, name): (u8, &str)| match day >= replaced_on[usize::from(index)] {
            true => service(name, "2", 1).digest(10 + index),
            false => service(name, "1", 1).digest(index),
        };
        (0..).zip(names).map(one).collect()
    };
    world.report_at("prod", world.wait("1s"), &running(0)).await;
    let from = world.now();
    for seed in 0..5 {
        import(&world, seed, &["CVE-2026-1 CRITICAL 1.1"]).await;
    }
    accept(&world, "accepted", "CVE-2026-1", "30d").await;
    for day in 1..=5 {
        world.report_at("prod", world.wait("1d"), &running(day)).await;
    }
    for seed in [11, 12] {
        import(&world, seed, &[]).await;
    }

    let report = world.get(&format!("report?from={from}&format=json&environment=Prod")).await;
    assert_eq!(
        table(&report, "exposure.csv", "service outcome days acknowledgements"),
        [
            "left overdue 5.0",
            "late fixed_late 4.0",
            "unscanned unconfirmed 2.0",
            "accepted excepted 5.0 1",
            "fixed fixed 2.0"
        ]
    );
    assert_eq!(table(&report, "inventory-start.csv", "tag").concat(), "11111");
    assert_eq!(table(&report, "inventory-end.csv", "tag").concat(), "12212");
    assert_eq!(
        table(&report, "changes.csv", "service to digest").last().unwrap(),
        &format!("late 2 {}", digest(12))
    );
    assert_eq!(table(&report, "exceptions.csv", "subject reason"), ["accepted '=It is <b>never</b> called."]);
    assert_eq!(table(&report, "gaps.csv", "cause image"), ["not_scanned ghcr.io/acme/unscanned:2"]);
    let page = text(&report["files"]["report.html"]);
    assert!(page.contains("&lt;b&gt;never") && page.contains("7 of 8 images scanned"), "{page}");

    let everywhere = world.get(&format!("report?from={from}&format=json")).await;
    assert_eq!(table(&everywhere, "gaps.csv", "target")[..2], ["dev", "staging"]);
    assert!(world.fetch("report?from=1d").await.text.starts_with("PK"));
    world.fetch("report?from=1d&to=2d").await.refused(400, "");
    world.fetch("report?from=1d&environment=pord").await.refused(400, "pord");
    world.fetch("report?from=20d&to=10d").await.refused(400, "");
}

#[tokio::test]
async fn a_report_verifies_after_later_changes_and_not_after_an_edit() {
    let world = World::new().await;
    world.set_clock(goliash_host::process::now() - Span::hours(2));
    world.report("prod", &[service("api", "1", 1).digest(1)]).await;
    import(&world, 1, &["CVE-2026-1 HIGH 1.1"]).await;
    let command = |arguments: &str| goliash(&world.scratch, arguments);
    assert!(
        succeed(&mut command("workspace -deadlines High=30d,eol=90d")).await.contains("high=30d, eol=90d")
    );
    assert!(fail(&mut command("workspace -deadlines urgent=1d")).await.contains("urgent"));
    succeed(&mut command("report -from 1h -out q3")).await;
    assert!(fail(&mut command("report -from 1h -out q3")).await.contains("holds a report already"));

    world.set_clock(goliash_host::process::now());
    world.report_at("prod", world.now(), &[service("api", "2", 1).digest(2)]).await;
    import(&world, 1, &["CVE-2026-2 HIGH 1.1"]).await;
    succeed(&mut command("ack -service api -vulnerability CVE-2026-1 -for 1d -reason unused")).await;
    assert!(succeed(&mut command("report verify q3")).await.starts_with("All 8 files"));

    let path = |name: &str| world.scratch.folder.path().join("q3").join(name);
    let edit = |name: &str, old: &str, new: &str| {
        let before = fs::read_to_string(path(name)).unwrap();
        assert!(before.contains(old), "{before}");
        fs::write(path(name), before.replace(old, new)).unwrap();
    };
    edit("exposure.csv", ",open,", ",fixed,");
    fs::remove_file(path("gaps.csv")).unwrap();
    let faults = fail(&mut command("report verify q3")).await;
    assert!(
        faults.contains("exposure.csv differs") && faults.contains("gaps.csv cannot be read"),
        "{faults}"
    );
    edit("manifest.json", "\"environment\": null", "\"environment\": \"dev\"");
    assert!(fail(&mut command("report verify q3")).await.contains("no record of this manifest.json"));
}
