//! The update that is least likely to break anything.

use super::tag::Tag;
use super::words::Stage;

/// The newest of `newer` within the running minor version, else within the running major.
///
/// `newer` is a survey's, oldest first. A policy can let previews and other flavours into that, and a family can
/// go on to another base system or scheme. None of those is safe.
pub fn safe_step<'a>(running: &str, newer: &'a [String]) -> Option<&'a str> {
    let own = Tag::parse(running)?;
    let is_alike =
        |tag: &Tag| tag.stage == Stage::Release && tag.scheme == own.scheme && tag.is_same_variant(&own);
    let alike: Vec<(&str, Tag)> =
        newer.iter().filter_map(|name| Some((name.as_str(), Tag::parse(name).filter(is_alike)?))).collect();
    let within = |depth: usize| {
        let series = own.numbers.get(..depth)?;
        alike.iter().rev().find(|(_, tag)| tag.numbers.starts_with(series)).map(|(name, _)| *name)
    };
    within(2).or_else(|| within(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_safe_step_keeps_the_series_and_the_flavour_and_is_no_preview() {
        for (running, newer, safe) in [
            ("1.11.3", "1.11.4 1.11.8 1.12.0 1.15.1", Some("1.11.8")),
            ("v1.11.8", "v1.12.0 v1.15.1 v2.0.0", Some("v1.15.1")),
            ("1.15.1", "2.0.0", None),
            ("13.14", "13.22 17.7", Some("13.22")),
            ("20", "22", None),
            ("1.2.0", "1.2.1 1.2.2-rc1 1.3.0", Some("1.2.1")),
            ("1.2.0-rc1", "1.2.0-rc2 1.2.0 1.3.0", Some("1.2.0")),
            ("1.2.0-alpine", "1.2.1-alpine 1.2.2 1.2.3-slim", Some("1.2.1-alpine")),
            ("7.2.4-debian-11-r2", "7.2.4-debian-11-r6 7.2.5-debian-12-r0", Some("7.2.4-debian-11-r6")),
            ("latest", "1.0.0", None),
        ] {
            let newer: Vec<String> = newer.split(' ').map(str::to_owned).collect();
            assert_eq!(safe_step(running, &newer), safe, "{running}");
        }
    }
}
