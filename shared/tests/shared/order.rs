use std::cmp::Ordering;

use goliash_shared::api::Jump;
use goliash_shared::version::{compare, is_exact, jump};

/// Checks pairs written `a b`, separated by commas, both ways round.
fn check(pairs: &str, expected: Option<Ordering>) {
    let is_wrong = |pair: &&str| {
        let (a, b) = pair.trim().split_once(' ').unwrap();
        compare(a, b) != expected || compare(b, a) != expected.map(Ordering::reverse)
    };
    assert_eq!(pairs.split(',').filter(is_wrong).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_older_tag_comes_first() {
    check(
        "1.9 1.10, 15.4-alpine 16.1, v1.2.0 1.3.0, 15 16.4, 1.2 1.3.1, 16-alpine 17-bookworm, 999 1007, \
         1.0.0-rc.1 1.0.0, 1.0.0-rc9 1.0.0-rc10, 3.0.0-alpha.12 3.0.0-beta.4, 1.0.0-SNAPSHOT 1.0.0-M1, \
         0.9.9 1.0.0-rc.1, 3.13.0rc1-slim 3.13.0, 19beta3 19, 16.4.0-debian-12-r9 16.4.0-debian-12-r24, \
         v8.9.0-ls99 v8.9.0-ls101, v1.30.2-k3s1 v1.30.2-k3s2, 2.3.0 2.3.0p1, 2.3.0p9 2.3.0p18, 3.5.9-0 3.5.9-1, \
         21.0.2_13-jre 21.0.4_7-jdk, 21_35 21.0.1_12, 8u392-b08 8u422-b05, 17.0.12_7 23_37, \
         2024-09-29 2024-10-04, 20240329 20240807, 2024.9.29-ea16c82d7 2024.10.4-3e747d049, \
         RELEASE.2021-07-08T01-15-01Z RELEASE.2021-07-08T19-43-25Z, 20240101T093000Z 20240101T100000Z, \
         20240101.9 20240101.10, build-99 build-100, main-99-a41c9e0 main-100-0be77d2, b999 b1000, v9 v10, \
         main-a41c9e0-1699999999 main-4829173-1700000500, 9799770991 9801234567, release-1.2.3 1.2.4, \
         1.2.3-5-ga41c9e0 1.2.3-12-g0be77d2, 1.2.3-4829173 1.2.4-a41c9e0, alami al2, al2 al2023, \
         core2.1 core3.1, 19.03.15 20.10.24, 1.2.3-build.9 1.2.3-build.10, 8.al2 11, 9.6.24 18.6, \
         1.1.1 1.1.1a, 1.1.1l 1.1.1m, 1.1.1u 1.1.1w, 1.0.2z 1.0.2za, 1.1.1w 3.0.0, 16.1.0-debian-11 17.6.0-debian-12, \
         16.4.0-debian-11-r30 16.4.0-debian-12-r2, 3.1.2-alpine3.14 3.1.2-alpine3.15, 5.1.4-r3-ls453 5.2.0_v2.0.12-ls454",
        Some(Ordering::Less),
    );
}

#[test]
fn flavour_and_spelling_make_no_difference() {
    check(
        "v1.2.0 1.2.0, V1.2.0 v1.2.0, 15.4-alpine 15.4, 0.8.0-pg16 0.8.0-pg17, 1.0.0.Final 1.0.0, \
         1.2.3-a41c9e0 v1.2.3-a41c9e0, 3.1.2-alpine 3.1.2-alpine3.15, 1.2.3-x86_64 1.2.3-arm64, 1.0-RC1 1.0rc1",
        Some(Ordering::Equal),
    );
}

#[test]
fn names_that_do_not_say_have_no_order() {
    check(
        "a41c9e0 0be77d2, 4829173 7730912, 917005 123456, 4829173 999, 4829173 1.2.3, sha-1234567 sha-1234568, \
         1234e56 1234e57, latest 1.2.3, latest stable, main develop, alpine3.19 alpine3.20, pg16 pg17, \
         pr-12 pr-13, feature-501-login feature-502-search, ops-41-login ops-97-search, main-41 develop-97, \
         20240329 3.20.3, 2024.07.0 v5.8.1, 2024-01-15 1.2.3, 168 1.41.3, 16 16.4, 1.2 1.2.0, 20240101 202401011200, \
         1.2.3-a41c9e0 1.2.3-0be77d2, 1.2.3-4829173 1.2.3-7730912, 1.2.3 1.2.3-a41c9e0, 1.2.3 1.2.3-1, \
         a41c9e0-2 0be77d2-1, main-4829173 main-7730912, 4.0.13-22-trixie 4.0.13-24-trixie, 15.01.2024 01.02.2024, \
         15-01-2024 01-02-2024, 2.0 2.0b, ubuntu-22.04 alpine-3.19, 32bit 64bit",
        None,
    );
}

#[test]
fn a_jump_is_named_after_the_first_number_that_differs() {
    for (from, to, expected) in [
        ("15.4-alpine", "16.1", Some(Jump::Major)),
        ("16", "17", Some(Jump::Major)),
        ("2.0.0", "1.9.0", Some(Jump::Major)),
        ("v1.9.3", "1.10.0", Some(Jump::Minor)),
        ("2025-01-26", "2025-06-03", Some(Jump::Minor)),
        ("1.2.3", "1.2.4", Some(Jump::Patch)),
        ("4.0.12.2823", "4.0.12.2900", Some(Jump::Patch)),
        ("16.4.0-debian-12-r9", "16.4.0-debian-12-r24", Some(Jump::Patch)),
        ("8u392-b08", "8u422-b05", Some(Jump::Patch)),
        ("1.0.0-rc.1", "1.0.0", Some(Jump::Patch)),
        ("9.6.24", "18.6", Some(Jump::Major)),
        ("1.1.1u", "1.1.1w", Some(Jump::Patch)),
        ("16.4-bullseye", "16.4-bookworm", Some(Jump::Patch)),
        ("1.2.3", "v1.2.3-alpine", None),
        ("16", "16.4", None),
        ("latest", "1.2.3", None),
        ("4829173", "7730912", None),
    ] {
        assert_eq!(jump(from, to), expected, "{from} to {to}");
    }
}

#[test]
fn moving_and_short_tags_are_not_exact() {
    assert!(["1.27.3", "v1.2.3-alpine", "20240329", "8.6-990", "8u392-b08"].into_iter().all(is_exact));
    assert!(
        !["latest", "16", "1.27-alpine", "alpine3.20", "16-debian-12", "1.24-rc", "17-3.5"]
            .into_iter()
            .any(is_exact)
    );
}
