//! A chart's version, and the label that carries it.

use std::cmp::Ordering;

use crate::api::Jump;

/// Templates cut a label to 63 characters, and then drop a dash at its end.
const SHORTEST_CUT_LABEL: usize = 62;
const MAX_VERSION_BYTES: usize = 128;
/// Flux adds this many hex digits of a digest or a commit as build metadata.
const FLUX_SUFFIX_LENGTH: usize = 12;

/// Ordered by SemVer precedence, so `v1.2.0` and `1.2.0+b7` are equal.
#[derive(Debug, Clone)]
pub struct ChartVersion {
    /// As its repository spells it.
    pub text: String,
    parsed: semver::Version,
}

impl ChartVersion {
    /// Like Helm, it takes a leading `v`, leading zeros and a missing patch. Labels and OCI tags write `+` as `_`.
    pub fn parse(typed: &str) -> Option<Self> {
        let mut text = Some(typed.trim()).filter(|text| text.len() <= MAX_VERSION_BYTES)?.replace('_', "+");
        let is_from_flux = |build: &str| {
            build.len() == FLUX_SUFFIX_LENGTH && build.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        if let Some((version, _)) = text.split_once('+').filter(|(_, build)| is_from_flux(build)) {
            text.truncate(version.len());
        }
        let bare = text.strip_prefix('v').unwrap_or(&text);
        let (numbers, rest) = bare.split_at(bare.find(['-', '+']).unwrap_or(bare.len()));
        let numbers = numbers.split('.').map(|number| number.parse().ok()).collect::<Option<Vec<u64>>>()?;
        let (major, minor, patch) = match numbers[..] {
            [major, minor] => (major, minor, 0),
            [major, minor, patch] => (major, minor, patch),
            _ => return None,
        };
        Some(Self { parsed: format!("{major}.{minor}.{patch}{rest}").parse().ok()?, text })
    }

    pub fn is_prerelease(&self) -> bool {
        !self.parsed.pre.is_empty()
    }

    pub fn jump_to(&self, other: &Self) -> Jump {
        match (self.parsed.major == other.parsed.major, self.parsed.minor == other.parsed.minor) {
            (false, _) => Jump::Major,
            (true, false) => Jump::Minor,
            (true, true) => Jump::Patch,
        }
    }

    /// The versions that it may move to, oldest first. Only a pre-release that no release follows is offered others.
    pub fn upgrades<'a>(&self, published: impl IntoIterator<Item = &'a Self>) -> Vec<&'a Self> {
        let mut newer: Vec<&Self> = published.into_iter().filter(|other| *other > self).collect();
        if !self.is_prerelease() || newer.iter().any(|other| !other.is_prerelease()) {
            newer.retain(|other| !other.is_prerelease());
        }
        newer.sort();
        newer
    }

    /// The newest of its `upgrades` within its minor version, else within its major.
    pub fn safe_step<'a>(&self, upgrades: &[&'a Self]) -> Option<&'a Self> {
        let within = |jump: Jump| upgrades.iter().copied().rfind(|other| self.jump_to(other) == jump);
        within(Jump::Patch).or_else(|| within(Jump::Minor))
    }
}

impl Ord for ChartVersion {
    fn cmp(&self, other: &Self) -> Ordering {
        self.parsed.cmp_precedence(&other.parsed)
    }
}

impl PartialOrd for ChartVersion {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for ChartVersion {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for ChartVersion {}

/// `NAME-VERSION`, of which both parts may hold dashes.
#[derive(Debug, Clone)]
pub struct ChartLabel<'a> {
    pub name: &'a str,
    /// None when the label has none, or may have lost the end of it.
    pub version: Option<ChartVersion>,
}

impl<'a> ChartLabel<'a> {
    pub fn parse(label: &'a str) -> Self {
        let splits = || {
            label
                .match_indices('-')
                .map(|(at, _)| (&label[..at], &label[at + 1..]))
                .filter(|(name, _)| !name.is_empty())
        };
        let has_patch = |version: &str| {
            version.split(['-', '_', '+']).next().is_some_and(|numbers| numbers.matches('.').count() == 2)
        };
        let versioned = || splits().filter_map(|(name, version)| Some((name, ChartVersion::parse(version)?)));
        let found =
            versioned().find(|(_, version)| has_patch(&version.text)).or_else(|| versioned().next_back());
        if label.len() < SHORTEST_CUT_LABEL {
            return found.map_or(Self { name: label, version: None }, |(name, version)| Self {
                name,
                version: Some(version),
            });
        }
        // A cut in the build metadata leaves all that orders the version.
        let whole = found
            .as_ref()
            .and_then(|(name, _)| ChartVersion::parse(label[name.len() + 1..].split_once(['_', '+'])?.0));
        let starts_version = |rest: &str| {
            rest.trim_start_matches('v').bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
        };
        let name =
            found.map(|(name, _)| name).or_else(|| Some(splits().find(|(_, rest)| starts_version(rest))?.0));
        Self { name: name.unwrap_or(label), version: whole }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_gives_its_chart_and_never_part_of_a_version() {
        let long = |length: usize, end: &str| format!("{}-{end}", "c".repeat(length - end.len() - 1));
        for (label, name, version) in [
            ("my-web-1.2.0-rc.1_b7".to_owned(), "my-web", Some("1.2.0-rc.1+b7")),
            ("csi-driver-nfs-v4.11.0".to_owned(), "csi-driver-nfs", Some("v4.11.0")),
            ("podinfo-6.6.1_0cc9a8446c95".to_owned(), "podinfo", Some("6.6.1")),
            ("php-8.1-2.0.3".to_owned(), "php-8.1", Some("2.0.3")),
            ("app-1.0.0-2.1.0".to_owned(), "app", Some("1.0.0-2.1.0")),
            ("calendar-2024.01.5".to_owned(), "calendar", Some("2024.01.5")),
            ("short-1.2".to_owned(), "short", Some("1.2")),
            ("vault".to_owned(), "vault", None),
            ("route-53".to_owned(), "route-53", None),
            (long(63, "1.2.3"), &"c".repeat(57), None),
            (long(62, "1.2.3"), &"c".repeat(56), None),
            (long(63, "12"), &"c".repeat(60), None),
            (long(63, "1.2.3_0cc9"), &"c".repeat(52), Some("1.2.3")),
            (long(61, "1.2.3"), &"c".repeat(55), Some("1.2.3")),
        ] {
            let parsed = ChartLabel::parse(&label);
            assert_eq!(
                (parsed.name, parsed.version.as_ref().map(|version| version.text.as_str())),
                (name, version),
                "{label}"
            );
        }
    }

    #[test]
    fn steps_follow_semver_and_a_release_is_offered_no_prerelease() {
        let published = ["1.10.0", "v1.9.2", "1.9.10", "2.0.0", "2.1.0-rc.2", "2.1.0-rc.10"]
            .map(|text| ChartVersion::parse(text).unwrap());
        for (running, safe, latest) in [
            ("1.9.2", "1.9.10", "2.0.0"),
            ("1.9.10", "1.10.0", "2.0.0"),
            ("1.10.0", "-", "2.0.0"),
            ("2.0.0-beta.1", "2.0.0", "2.0.0"),
            ("2.0.0+b7", "-", "-"),
            ("2.1.0-rc.2", "2.1.0-rc.10", "2.1.0-rc.10"),
        ] {
            let running = ChartVersion::parse(running).unwrap();
            let upgrades = running.upgrades(&published);
            let steps = [running.safe_step(&upgrades), upgrades.last().copied()];
            assert_eq!(
                steps.map(|step| step.map_or("-", |version| version.text.as_str())),
                [safe, latest],
                "{running:?}"
            );
        }
    }
}
