use goliash_core::log::published::PolicyDefinition;
use goliash_shared::api::State;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::scenario::*;

/// Each with the release that its image is. A tag's index here is the seed of that image's digest.
const TAGS: [(&str, Option<usize>); 12] = [
    ("1.0.0", Some(0)),
    ("1.0.1", Some(1)),
    ("1.1.0", Some(2)),
    ("2.0.0", Some(3)),
    ("2.0.0-alpine", Some(4)),
    ("2.1.0-rc1", Some(5)),
    ("1.0", Some(1)),
    ("1", Some(2)),
    ("2", Some(3)),
    ("latest", Some(3)),
    ("f00dfee", None),
    ("c0ffee1", None),
];

fn random_scenario(random: &mut SmallRng) -> Scenario {
    let usual = random.random_range(0..TAGS.len());
    let running = (0..random.random_range(1..=3)).map(|_| {
        let index = if random.random_bool(0.6) { usual } else { random.random_range(0..TAGS.len()) };
        let (tag, release) = TAGS[index];
        // A tag that moves may run any image that it once named.
        let seed = release.map_or(index, |own| if own == index { own } else { random.random_range(0..=own) });
        Running { tag, digest: Some(seed as u8), is_stale: false }
    });
    let running = running.collect();
    let policy = PolicyDefinition {
        repository: random.random_bool(0.15).then(|| "none".to_owned()),
        track: [None, None, Some("minor"), Some("major")].choose(random).unwrap().map(str::to_owned),
        pin_major: random.random_bool(0.2).then_some(1),
        prerelease: random.random_bool(0.1),
        ..PolicyDefinition::default()
    };
    Scenario {
        running,
        tags: Some(TAGS.iter().map(|(tag, _)| *tag).collect()),
        resolved: (0..6).map(|seed| (seed, TAGS[usize::from(seed)].0)).collect(),
        built: vec![("f00dfee", 1), ("c0ffee1", 2)],
        policy,
        ..scenario("", "")
    }
}

fn take_away(scenario: &mut Scenario, random: &mut SmallRng) {
    let cell = random.random_range(0..scenario.running.len());
    match random.random_range(0..7) {
        0 => scenario.tags = None,
        1 => scenario.hours_since_answer += 20,
        2 => scenario.running[cell].is_stale = true,
        3 => scenario.running[cell].digest = None,
        4 => scenario.resolved.retain(|_| random.random()),
        5 => scenario.built.clear(),
        _ => scenario.repository = "k8s.gcr.io/app",
    }
}

#[test]
fn taking_evidence_away_never_turns_anything_green() {
    let (mut random, mut lost) = (SmallRng::seed_from_u64(1), 0);
    let greens = |scenario: &Scenario| {
        let line = scenario.line();
        let states = line.cells.iter().map(|cell| cell.state).chain([line.state]);
        states.map(|state| state == State::Current).collect::<Vec<bool>>()
    };
    for _ in 0..400 {
        let mut scenario = random_scenario(&mut random);
        for _ in 0..4 {
            let richer = scenario.clone();
            take_away(&mut scenario, &mut random);
            for (before, after) in greens(&richer).into_iter().zip(greens(&scenario)) {
                assert!(before || !after, "{richer:?}\nturned green as\n{scenario:?}");
                lost += usize::from(before && !after);
            }
        }
    }
    assert!(lost > 100, "only {lost} cells and lines were green to begin with");
}
