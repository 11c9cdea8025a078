//! Seeded fuzzing of the parsers that read other people's text and stored bytes. `PROPTEST_CASES` makes it longer.

use goliash_core::estate::Estate;
use goliash_core::log::event::Event;
use goliash_core::log::scans::ScanEvent;
use goliash_core::log::{Link, Record};
use goliash_shared::image::ImageRef;
use goliash_shared::time::{Span, Timestamp};
use goliash_shared::version::{compare, jump};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::formats::specimens;

/// One of the samples, with a few characters put in, taken out or replaced.
fn mangled(samples: &'static [&'static str]) -> impl Strategy<Value = String> {
    let edit = (any::<Index>(), 0..3_usize, r"[-+_.:/@\[\] TZvV0-9a-f]{0,2}|9{20}|\PC|\x00");
    (select(samples), vec(edit, 0..4)).prop_map(|(sample, edits)| {
        let mut letters: Vec<char> = sample.chars().collect();
        for (at, removed, added) in edits {
            let start = at.index(letters.len() + 1);
            letters.splice(start..letters.len().min(start + removed), added.chars());
        }
        letters.into_iter().collect()
    })
}

const REFERENCES: &[&str] = &[
    "nginx",
    "index.docker.io/library/nginx:1.27",
    "[::1]:5000/a/b__c--d:v1",
    "r.io:5000/a@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef",
];
const TAGS: &[&str] = &[
    "1.2.3",
    "v1.2.3-rc.1",
    "8.0-debian-12-r24",
    "2026-09-12T14-00-00Z",
    "sha-a41c9e0",
    "17.0.9_9-jre",
    "latest",
];
const TIMES: &[&str] =
    &["2026-09-12T14:00:00.5+02:00", "2026/9/2 4:00 UTC", "9999-12-30", "12/08/2026", "1w2d3h", "90s"];

#[test]
fn a_negative_delay_or_deadline_leaves_the_checkpoint_readable() {
    for event in [
        Event::ServiceDriftDelaysSet { service: "api".into(), delays: vec![("env".into(), -1)] },
        Event::Scan(ScanEvent::DeadlinesSet { deadlines: vec![("high".into(), -1)] }),
    ] {
        let (link, mut estate) = (Link { position: 1, hash: [0; 32] }, Estate::default());
        estate.apply(&Record { link, recorded_at: crate::harness::T0, event }).unwrap();
        assert_eq!(postcard::from_bytes::<Estate>(&estate.to_bytes()).unwrap().link, link);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_reference_reads_the_same_in_its_canonical_form(text in mangled(REFERENCES)) {
        if let Ok(reference) = text.parse::<ImageRef>() {
            let again: ImageRef = reference.repository().parse().unwrap();
            prop_assert_eq!(again.repository(), reference.repository());
        }
    }

    #[test]
    fn two_tags_compare_the_same_from_either_side(one in mangled(TAGS), other in mangled(TAGS)) {
        prop_assert_eq!(compare(&one, &other), compare(&other, &one).map(std::cmp::Ordering::reverse));
        prop_assert!(jump(&one, &one).is_none());
    }

    #[test]
    fn a_time_or_a_duration_reads_back_as_it_is_written(text in mangled(TIMES)) {
        if let Ok(moment) = text.parse::<Timestamp>() {
            prop_assert_eq!(moment.to_string().parse(), Ok(moment));
        }
        if let Ok(span) = text.parse::<Span>() {
            prop_assert_eq!(span.to_string().parse(), Ok(span));
            prop_assert!(Timestamp::parse_relative(&text, crate::harness::T0).unwrap() <= crate::harness::T0);
        }
    }

    /// An import can bring any bytes under a valid hash. They are folded or refused, and the result can be saved.
    #[test]
    fn a_changed_event_never_brings_the_fold_down(which in any::<Index>(), changes in vec((any::<Index>(), 0..4_u8, any::<u8>()), 1..3)) {
        let mut events = specimens();
        let changed = which.get_mut(&mut events);
        let mut bytes = postcard::to_stdvec(changed).unwrap();
        for (at, size, value) in changes {
            *at.get_mut(&mut bytes) = if size == 0 { value } else { value % 4 };
        }
        if let Ok(event) = postcard::from_bytes::<Event>(&bytes) {
            *changed = event;
        }
        let mut estate = Estate::default();
        let mut records = (1..).zip(events).map(|(position, event)| {
            Record { link: Link { position, hash: [0; 32] }, recorded_at: crate::harness::T0 + Span::hours(position.cast_signed()), event }
        });
        if records.all(|record| estate.apply(&record).is_ok()) {
            let saved = estate.to_bytes();
            prop_assert!(postcard::from_bytes::<Estate>(&saved).unwrap().to_bytes() == saved);
        }
    }
}
