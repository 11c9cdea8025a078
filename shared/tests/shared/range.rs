use goliash_shared::version::Range;

#[test]
fn a_tag_is_in_a_range_outside_it_or_unknown() {
    for (range, inside, outside, unknown) in [
        (
            "<1.11.5",
            "v1.11.3 1.9.10 1.11.4-alpine 1.10 1.11.5-rc.1",
            "v1.11.5 1.11.10 1.12 2",
            "1.11 1 latest a41c9e0 4829173 168 20240101",
        ),
        ("< v1.11.5 || >= 1.12.0, < 1.12.1", "1.11.4 v1.12.0", "1.11.5 1.12.1 1.13", "1.12"),
        (">=1.12.0 <2", "1.12 1.99.0", "1.12.0-beta.0 2.0.0 1.11", "1"),
        ("1.11", "1.11 v1.11.0 1.11.30-debian-12-r3", "1.1.1 1.110.0 1.12", "1"),
        ("1.11.x", "1.11.2", "1.12.0", "edge"),
        ("V1.11.3", "1.11.3 v1.11.3-alpine", "1.11.30", "1.11"),
        ("<=1.11", "1.11.9 1.10", "1.12.0", "1"),
        (">1.11", "1.12", "1.11.0 1.10", "1.11.3 1.11"),
        ("1.2.0 - 1.4.1", "1.2.0 1.4.1", "1.4.2", "1.4"),
        ("<1.1.1l", "1.1.1k 1.1.1", "1.1.1w", "1.1"),
        ("<13.5", "9.6.24 13.4-alpine", "13.5 17", "13"),
    ] {
        let parsed: Range = range.parse().unwrap();
        for (tags, expected) in [(inside, Some(true)), (outside, Some(false)), (unknown, None)] {
            tags.split(' ').for_each(|tag| assert_eq!(parsed.contains(tag), expected, "{tag} in {range}"));
        }
    }
}

#[test]
fn what_is_no_range_or_holds_nothing_is_refused() {
    for text in ["", "<", "latest", "^1.2", "~1.2", "1.2 ||", "!=1.2", "before 1.2"] {
        assert!(text.parse::<Range>().unwrap_err().to_string().contains("is no version"), "{text}");
    }
    for text in ["<1.11.5, >=1.12.0", "1.11.3, 1.11.4"] {
        assert!(text.parse::<Range>().unwrap_err().to_string().contains("put || between"), "{text}");
    }
}
