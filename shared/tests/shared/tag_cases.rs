use std::collections::BTreeMap;

use goliash_shared::time::Timestamp;
use goliash_shared::version::{Policy, Standing, Survey, TagFacts, TagList};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::Deserialize;
use serde_json::json;

const HISTORIES: &str = include_str!("../cases/tag-histories.jsonl");

#[derive(Debug, Clone, Deserialize)]
struct Case {
    id: String,
    running: String,
    tags: Vec<String>,
    /// A tag and another whose digest it shares.
    #[serde(default)]
    same_image: BTreeMap<String, String>,
    #[serde(default)]
    built: BTreeMap<String, Timestamp>,
    expect: Option<String>,
    standing: Standing,
    doubt: Option<String>,
}

impl Case {
    fn digest(&self, tag: &str) -> TagFacts {
        TagFacts {
            digest: Some(self.same_image.get(tag).map_or(tag, String::as_str).to_owned()),
            built: None,
        }
    }

    fn date(&self, tag: &str) -> TagFacts {
        TagFacts { digest: None, built: self.built.get(tag).copied() }
    }

    /// Answers the survey's questions as a server would, until the answers change nothing.
    fn settle(&self, mut list: TagList) -> Survey {
        let mut survey = list.survey(&self.running, &Policy::default());
        loop {
            survey.questions.digests.iter().for_each(|tag| list.add_facts(tag, self.digest(tag)));
            survey.questions.dates.iter().for_each(|tag| list.add_facts(tag, self.date(tag)));
            let next = list.survey(&self.running, &Policy::default());
            if next == survey {
                return survey;
            }
            survey = next;
        }
    }
}

fn cases(lines: &str) -> Vec<Case> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn check_cases(lines: &str, count: usize) {
    let cases = cases(lines);
    assert_eq!(cases.len(), count);
    let mut wrong = Vec::new();
    for case in &cases {
        let survey = case.settle(TagList::new(&case.tags));
        let doubt = json!(survey.doubt)["kind"].as_str().map(str::to_owned);
        if (survey.newest(), survey.standing, &doubt) != (case.expect.as_deref(), case.standing, &case.doubt)
        {
            wrong.push(format!("{}: {survey:?}", case.id));
        }
        // The offer must not depend on the running tag still being in the registry, unless facts about it decide.
        let unlisted = case.settle(TagList::new(case.tags.iter().filter(|tag| **tag != case.running)));
        if case.same_image.is_empty() && case.built.is_empty() && unlisted.newest() != case.expect.as_deref()
        {
            wrong.push(format!("{}, not listed: {unlisted:?}", case.id));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_cases_from_bug_reports_get_their_tag_and_standing() {
    check_cases(include_str!("../cases/tags.jsonl"), 60);
}

#[test]
fn common_tagging_habits_get_their_tag_and_standing() {
    check_cases(include_str!("../cases/tag-families.jsonl"), 202);
}

#[test]
fn repositories_that_changed_their_habits_get_their_tag_and_standing() {
    check_cases(HISTORIES, 67);
}

/// A case's tags with any one running, and with digests and dates dealt at random from a few.
fn repository() -> impl Strategy<Value = Case> {
    let facts = prop::collection::vec((0..4_u8, 0..4_i64), 12);
    (prop::sample::select(cases(HISTORIES)), any::<prop::sample::Index>(), facts).prop_map(
        |(mut case, running, facts)| {
            case.running = running.get(&case.tags).clone();
            case.tags.extend(["latest", "nightly"].map(str::to_owned));
            for (tag, (image, year)) in case.tags.iter().zip(facts) {
                case.same_image.insert(tag.clone(), image.to_string());
                case.built.insert(tag.clone(), Timestamp::from_seconds(1_650_000_000 + year * 30_000_000));
            }
            case
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn taking_facts_away_never_makes_a_tag_current(
        case in repository(),
        order in Just((0..24).collect::<Vec<usize>>()).prop_shuffle(),
        pin_major in prop::option::weighted(0.2, 1..12_u64),
    ) {
        let policy = Policy { pin_major, ..Policy::default() };
        let mut list = TagList::new(&case.tags);
        let mut with_fewer = list.survey(&case.running, &policy).standing;
        for fact in order {
            let Some(tag) = case.tags.get(fact / 2) else { continue };
            list.add_facts(tag, if fact % 2 == 0 { case.digest(tag) } else { case.date(tag) });
            let survey = list.survey(&case.running, &policy);
            prop_assert!(with_fewer != Standing::Current || survey.standing == Standing::Current, "{:?}", survey);
            prop_assert_eq!(survey.doubt.is_some(), survey.standing == Standing::Unknown);
            with_fewer = survey.standing;
        }
    }

    #[test]
    fn the_facts_asked_for_give_the_same_answer_as_all_facts(case in repository()) {
        let all = case.tags.iter().flat_map(|tag| [(tag, case.digest(tag)), (tag, case.date(tag))]);
        let informed = TagList::new(&case.tags).with_facts(all).survey(&case.running, &Policy::default());
        prop_assert_eq!(case.settle(TagList::new(&case.tags)), informed);
    }
}
