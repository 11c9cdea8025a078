use goliash_shared::version::{
    Doubt, Policy, Questions, Reason, Standing, Survey, TagFacts, TagList, exact_version,
};
use serde_json::json;

fn list(tags: &str) -> TagList {
    TagList::new(tags.split(' '))
}

fn survey(running: &str, tags: &str) -> Survey {
    list(tags).survey(running, &Policy::default())
}

#[test]
fn newer_versions_are_listed_once_each_oldest_first() {
    let survey = survey("v1.9.0", "v1.10.0 1.10.0 v2.0.0 v1.9.1 v1.9.1 v1.8.0 v2.1.0-rc1");
    assert_eq!(survey.newer, ["v1.9.1", "v1.10.0", "v2.0.0"]);
    assert_eq!(survey.standing, Standing::Behind);
}

#[test]
fn nothing_to_compare_with_is_never_current() {
    assert_eq!(survey("1.2.3", "1.2.3 1.2.2").standing, Standing::Current);
    for (running, tags) in [
        ("latest", "latest 1.2.3"),
        ("a41c9e0", "a41c9e0"),
        ("4829173", "4829173 a41c9e0"),
        ("1.2.3", "latest"),
        ("1.2.3", "1.2.2"),
        ("1.2.3-custom", "1.2.3 1.3.0"),
    ] {
        assert_eq!(survey(running, tags).standing, Standing::Unknown, "{running} in {tags}");
    }
}

#[test]
fn a_pin_holds_back_higher_majors_but_shows_them() {
    let pinned = Policy { pin_major: Some(16), ..Policy::default() };
    let tags = list("15.8 16.4 16.6 17.0 17.2 18.0-rc1");
    let survey = tags.survey("15.8", &pinned);
    assert_eq!((survey.newest(), survey.beyond_pin.as_deref()), (Some("16.6"), Some("17.2")));
    assert_eq!(tags.survey("16.6", &pinned).standing, Standing::Current);
}

#[test]
fn a_tag_above_all_that_are_accepted_is_not_the_newest_accepted() {
    let tags = list("15.7 15.8 v15.8 16.1");
    let pinned = Policy { pin_major: Some(15), ..Policy::default() };
    let filtered = Policy { filter: Some(&|tag| tag.starts_with("15.")), ..Policy::default() };
    for (running, policy, standing, doubt, newest) in [
        ("15.7", pinned, Standing::Behind, None, "15.8"),
        ("15.8", pinned, Standing::Current, None, "15.8"),
        ("16.1", pinned, Standing::Unknown, Some(Doubt::AbovePin { pin: 15 }), "15.8"),
        ("16.1", filtered, Standing::Unknown, Some(Doubt::OutsideFilter), "15.8"),
        ("16.2", Policy::default(), Standing::Unknown, Some(Doubt::NotListed), "16.1"),
    ] {
        let survey = tags.survey(running, &policy);
        assert_eq!(
            (survey.standing, survey.doubt, survey.newest_accepted.as_deref()),
            (standing, doubt, Some(newest))
        );
    }
}

#[test]
fn a_pin_shows_the_form_that_continues_the_family() {
    let survey =
        list("9.6.24 10.23 11.2").survey("9.6.24", &Policy { pin_major: Some(9), ..Policy::default() });
    assert_eq!((survey.standing, survey.beyond_pin.as_deref()), (Standing::Current, Some("11.2")));
}

#[test]
fn a_doubt_names_the_later_release() {
    let survey = survey("2.4.4-onbuild", "2.4.4-onbuild 2.5 2.5.0");
    assert_eq!(
        survey.doubt.unwrap().to_string(),
        "Later releases exist, such as 2.5.0, but none in this flavour."
    );
    assert_eq!(survey.newest_accepted, None);
}

#[test]
fn an_ordinary_list_raises_no_questions() {
    for running in ["1.2.0", "2.0.0"] {
        assert_eq!(survey(running, "1.2.0 1.3.0 2.0.0 2.1.0-rc1 latest").questions, Questions::default());
    }
}

#[test]
fn dates_are_asked_for_only_after_digests_did_not_tell() {
    let tags = list("3.9.0 2025.1.0 latest");
    let questions = |digests: &[(&str, &str)]| {
        let facts =
            digests.iter().map(|&(tag, digest)| (tag, TagFacts { digest: Some(digest.into()), built: None }));
        tags.clone().with_facts(facts).survey("3.9.0", &Policy::default()).questions
    };
    assert_eq!(json!(questions(&[])), json!({"digests": ["latest", "3.9.0", "2025.1.0"], "dates": []}));
    assert!(questions(&[("latest", "a"), ("3.9.0", "a")]).is_empty());
    assert_eq!(questions(&[("latest", "a"), ("3.9.0", "b"), ("2025.1.0", "c")]).dates, ["3.9.0", "2025.1.0"]);
}

#[test]
fn pre_releases_can_be_asked_for() {
    let policy = Policy { prerelease: true, ..Policy::default() };
    assert_eq!(
        list("1.1.0 1.2.0-rc.1 1.2.0-rc.2-alpine").survey("1.0.0", &policy).newest(),
        Some("1.2.0-rc.1")
    );
}

#[test]
fn a_filter_replaces_the_family() {
    let tags =
        list("1.2.0-alpine 1.2.0 1.3 1.3.1-alpine 1.3.1-slim 1.4.0 1.5.0-rc1-alpine 2024.1.0 9799770991");
    let with = |running, filter: &dyn Fn(&str) -> bool| {
        tags.survey(running, &Policy { filter: Some(filter), ..Policy::default() })
    };
    assert_eq!(with("1.2.0", &|tag| tag.contains("alpine")).newer, ["1.3.1-alpine"]);
    assert_eq!(with("1.2.0-slim", &|tag| tag.starts_with("1.3")).newer, ["1.3", "1.3.1-slim"]);
    assert_eq!(with("1.2.0", &|_| true).newest(), Some("1.4.0"));
    assert_eq!(with("1.2.0", &|tag| tag.starts_with("2024.")).newest(), Some("2024.1.0"));
    assert_eq!(with("1.2.0", &|_| false).standing, Standing::Unknown);
}

#[test]
fn a_newer_base_is_named_beside_the_offer_until_it_is_the_offer() {
    let newer_base = |running, tags| survey(running, tags).newer_base;
    let tags = "3.1.2-alpine3.19 3.1.2-alpine3.20 3.2.0-alpine3.20 3.2.0-alpine3.21 3.3.0-rc1-alpine3.22";
    assert_eq!(newer_base("3.1.1-alpine3.19", tags).unwrap(), "3.2.0-alpine3.21");
    assert_eq!(newer_base("3.1.1-alpine3.20", tags), None);
    for (running, tags, offer) in [
        ("3.1.2-alpine3.19", tags, "3.2.0-alpine3.21"),
        ("1.0-slim-buster", "1.1-slim-bookworm 1.1-trixie 1.1-slim-noble", "1.1-slim-bookworm"),
        ("1.0-debian-11-r9", "1.1-debian-12-r2 1.1-debian-12-r10", "1.1-debian-12-r10"),
    ] {
        let survey = survey(running, tags);
        assert_eq!(
            (survey.standing, survey.newest(), &survey.newer_base),
            (Standing::Behind, Some(offer), &None)
        );
    }
}

#[test]
fn every_newer_looking_tag_has_a_verdict() {
    let tags = list(
        "1.1.0 1.2.0 1.2.1 1.3.0 v1.3.0 1.3.0-alpine 1.4 1.4.0-rc1 1.4.0-a41c9e0 2.0.0 20.04.1 20240101 \
         4829173 a41c9e0 latest",
    );
    let verdicts = tags.explain("1.2.0", &Policy { pin_major: Some(1), ..Policy::default() });
    let reasons: Vec<_> = verdicts.iter().map(|verdict| (verdict.tag.as_str(), verdict.reason)).collect();
    let expected = [
        ("20240101", Reason::OtherScheme),
        ("4829173", Reason::CommitHash),
        ("20.04.1", Reason::Stray),
        ("2.0.0", Reason::Pinned),
        ("1.4.0-a41c9e0", Reason::CommitBuild),
        ("1.4.0-rc1", Reason::Prerelease),
        ("1.4", Reason::OtherPrecision),
        ("1.3.0", Reason::Offered),
        ("1.3.0-alpine", Reason::OtherFlavour),
        ("v1.3.0", Reason::OtherSpelling),
        ("1.2.1", Reason::Superseded),
    ];
    assert_eq!(reasons, expected);
    assert_eq!(
        json!(verdicts[5]),
        json!({"tag": "1.4.0-rc1", "reason": "prerelease", "why": "It is a pre-release or a development build."})
    );
}

#[test]
fn the_plainest_exact_tag_with_the_same_digest_names_the_version() {
    for (running, tags, expected) in [
        ("latest", "1 1.27 1.27.3 1.27.3-bookworm bookworm mainline", Some("1.27.3")),
        ("latest", "1.27 1.27.3-bookworm", Some("1.27.3-bookworm")),
        ("latest", "20241105 a41c9e0 2.3.0 2.3.0-rc2", Some("2.3.0")),
        ("alpine", "1.27-alpine 1.27.3-alpine3.20 1.27.3-alpine", Some("1.27.3-alpine")),
        ("16", "16 16-bookworm 16.4-bookworm 16.4", Some("16.4")),
        ("16-bookworm", "16 16.4-bookworm 16.4", Some("16.4-bookworm")),
        ("21-jre", "21-jre-noble 21.0.5_11-jre 21.0.5_11-jre-noble", Some("21.0.5_11-jre")),
        ("2022-latest", "latest 2022-CU16-ubuntu-22.04", Some("2022-CU16-ubuntu-22.04")),
        ("16", "16 16-bookworm latest 17.0", None),
        ("latest", "main a41c9e0 4829173", None),
    ] {
        assert_eq!(exact_version(running, tags.split(' ')), expected, "{running} among {tags}");
    }
}

#[test]
fn the_likeliest_tags_are_asked_about_first() {
    let tags = list(
        "1 1.26 1.26.1 1.26.2 1.27 1.27.0 1.27.1 1.27.2 1.27.3 1.28.0-rc1 1.26.2-alpine 1.27.3-alpine \
         1.27.3-alpine3.20 9799770991 latest",
    );
    assert_eq!(tags.exact_candidates("stable")[..4], ["1.27.3", "1.27.2", "1.26.2", "1.27.1"]);
    assert_eq!(tags.exact_candidates("alpine")[..3], ["1.27.3-alpine", "1.26.2-alpine", "1.27.3-alpine3.20"]);
    assert_eq!(tags.exact_candidates("1.26"), ["1.26.2", "1.26.1", "1.26.2-alpine"]);
    assert_eq!(tags.exact_candidates("1.27.3"), [""; 0]);
}
