use std::cmp::Ordering;

use goliash_shared::version::{Policy, Reason, TagList, compare, exact_version, jump};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// Major, minor, patch, stage (3 is the release), stage counter and build: tuples order as releases do.
type Release = (u64, u64, u64, usize, u64, u64);

const FAMILIES: &[&str] = &[
    "{}-r#",
    "v{}-web-ls#",
    "{}-debian-12-r#",
    "{}-ubi9-r#",
    "v{}-k3s#",
    "distroless-v{}-gke.#",
    "{}-alpine3.20-build#",
    "arm64v8-{}-pg16-r#",
];

fn release() -> impl Strategy<Value = Release> {
    (0..5_u64, 8..12_u64, 8..12_u64, 0..6_usize, 8..12_u64, 8..12_u64).prop_map(
        |(major, minor, patch, stage, counter, build)| {
            (major, minor, patch, stage.min(3), if stage < 3 { counter } else { 0 }, build)
        },
    )
}

fn name(family: &str, (major, minor, patch, stage, counter, build): Release) -> String {
    let stage =
        ["-alpha.", "-beta", "rc"].get(stage).map(|word| format!("{word}{counter}")).unwrap_or_default();
    family.replace("{}", &format!("{major}.{minor}.{patch}{stage}")).replace('#', &build.to_string())
}

fn any_tag() -> impl Strategy<Value = String> {
    let piece = "v?[0-3]|1[0-2]|2024|2024010[12]|[48]829173|a41c9e0|rc|b|r|p|u|t|dev|alpine|pg|al|x|é|9{25}";
    vec((piece, "[-._]?|\\."), 0..6).prop_map(|pieces| pieces.into_iter().flat_map(|(a, b)| [a, b]).collect())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_order_is_total_within_a_family(family in select(FAMILIES), releases in vec(release(), 8)) {
        for a in &releases {
            for b in releases.iter().chain([&(a.0, a.1, a.2, a.3, a.4, 10), &(a.0, a.1, a.2, 2, 10, 10)]) {
                prop_assert_eq!(compare(&name(family, *a), &name(family, *b)), Some(a.cmp(b)));
            }
        }
    }

    #[test]
    fn exactly_the_newer_releases_of_the_family_are_accepted(
        family in select(FAMILIES),
        running in release(),
        published in vec((select(FAMILIES), release()), 0..80),
    ) {
        let mut expected: Vec<Release> = (published.iter())
            .filter(|(its, release)| *its == family && *release > running && (release.3 == 3 || running.3 < 3))
            .map(|(_, release)| *release)
            .collect();
        expected.sort();
        expected.dedup();
        let list = TagList::new(published.iter().map(|(family, release)| name(family, *release)));
        let expected: Vec<String> = expected.into_iter().map(|release| name(family, release)).collect();
        prop_assert_eq!(list.survey(&name(family, running), &Policy::default()).newer, expected);
    }

    #[test]
    fn any_two_tags_compare_the_same_both_ways(tags in vec(any_tag(), 10)) {
        for a in &tags {
            for b in &tags {
                let order = compare(a, b);
                prop_assert_eq!(order, compare(b, a).map(Ordering::reverse), "{} and {}", a, b);
                prop_assert!(order.is_none_or(|order| order.is_ne() == jump(a, b).is_some()), "{} and {}", a, b);
            }
        }
    }

    #[test]
    fn nothing_older_is_offered_from_any_list(tags in vec(any_tag(), 30), prerelease: bool, filtered: bool) {
        let policy = Policy { prerelease, pin_major: None, filter: filtered.then_some(&|_| true) };
        let (list, reversed) = (TagList::new(&tags), TagList::new(tags.iter().rev()));
        for running in &tags {
            let survey = list.survey(running, &policy);
            for newer in &survey.newer {
                prop_assert!(compare(newer, running).is_none_or(Ordering::is_gt), "{} for {}", newer, running);
                prop_assert!(!list.survey(newer, &policy).newer.contains(running), "{} and {}", newer, running);
            }
            let offered = list.explain(running, &policy).into_iter().find(|it| it.reason == Reason::Offered);
            prop_assert_eq!(offered.as_ref().map(|verdict| verdict.tag.as_str()), survey.newest());
            prop_assert_eq!(survey, reversed.survey(running, &policy));
        }
    }

    #[test]
    fn a_tag_never_resolves_to_itself(tags in vec(any_tag(), 20)) {
        let list = TagList::new(&tags);
        for running in &tags {
            prop_assert!(!list.exact_candidates(running).contains(&running.as_str()));
            prop_assert_ne!(exact_version(running, tags.iter().map(String::as_str)), Some(running.as_str()));
        }
    }
}
