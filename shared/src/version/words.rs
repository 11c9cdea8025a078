//! The words that tags are made of, by the part they play. A word listed nowhere is a flavour.

/// How far along a build is, earliest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    Development,
    Alpha,
    Beta,
    Preview,
    Candidate,
    Release,
}

pub(super) fn stage(word: &str) -> Option<Stage> {
    Some(match word {
        "dev" | "snapshot" => Stage::Development,
        _ if is_channel(word) => Stage::Development,
        "alpha" | "a" | "ea" => Stage::Alpha,
        "beta" | "b" => Stage::Beta,
        "preview" | "pre" | "prerelease" | "milestone" | "m" | "ctp" => Stage::Preview,
        "rc" | "cr" => Stage::Candidate,
        "final" | "ga" | "rtm" => Stage::Release,
        _ => return None,
    })
}

/// A line of development builds that runs beside the releases, and that people stay on.
pub(super) fn is_channel(word: &str) -> bool {
    matches!(word, "devel" | "develop" | "nightly" | "canary" | "unstable" | "next" | "edge")
}

/// Marks a tag as something other than a release: `devel`, `rc-slim`, `1.9.0-insiders`.
pub(super) fn names_preview(word: &str) -> bool {
    const PREVIEWS: &[&str] = &[
        "bleeding",
        "cauldron",
        "daily",
        "development",
        "experimental",
        "insider",
        "insiders",
        "rawhide",
        "sid",
        "test",
        "testing",
        "tip",
    ];
    PREVIEWS.contains(&word) || (word.len() > 1 && stage(word).is_some_and(|stage| stage != Stage::Release))
}

/// A moving tag with this word follows the releases.
pub(super) fn names_stable(word: &str) -> bool {
    matches!(word, "latest" | "stable" | "release")
}

/// Marks the releases with long-term support, which trail the others on purpose.
pub(super) fn names_long_term(word: &str) -> bool {
    matches!(word, "lts" | "esr")
}

/// Marks a tag that holds data about an image, such as its signature or build cache.
pub(super) fn names_attachment(word: &str) -> bool {
    matches!(word, "sig" | "att" | "sbom" | "metadata" | "cache" | "buildcache")
}

/// Counts builds and also names a distribution, so another counter cannot take its place.
pub(super) fn names_distribution(word: &str) -> bool {
    matches!(word, "k3s" | "k0s" | "rke2r")
}

/// Counts the builds of one version, and is on every tag of its family: `-r24`, `-ls123`.
pub(super) fn counts_builds(word: &str) -> bool {
    matches!(word, "r" | "rev" | "revision" | "b" | "build" | "ls" | "u" | "update")
        || names_distribution(word)
}

/// Counts fixes to a release that first came without it: `2.3.0`, then `2.3.0p1`.
pub(super) fn counts_fixes(word: &str) -> bool {
    matches!(word, "p" | "pl" | "patch" | "post" | "hotfix" | "hf" | "security" | "sp" | "gdr")
}

/// Software an image is built with or for. The number after it is a choice, not a counter.
pub(super) fn is_component(word: &str) -> bool {
    const COMPONENTS: &[&str] = &[
        "amazoncorretto",
        "corretto",
        "cu",
        "cuda",
        "cudnn",
        "dotnet",
        "erlang",
        "go",
        "golang",
        "graal",
        "graalvm",
        "hadoop",
        "java",
        "jdk",
        "jre",
        "k8s",
        "mariadb",
        "mysql",
        "net",
        "node",
        "nodejs",
        "openjdk",
        "openssl",
        "otp",
        "perl",
        "pg",
        "php",
        "postgres",
        "postgresql",
        "py",
        "python",
        "rocm",
        "ruby",
        "sapmachine",
        "scala",
        "semeru",
        "spark",
        "temurin",
        "tf",
        "tomcat",
        "torch",
        "zulu",
    ];
    COMPONENTS.contains(&word)
}

/// The start of a name that ends in digits: `amd64`, `arm64v8`, `i386`, `libtorrentv1`.
pub(super) fn takes_digits(word: &str) -> bool {
    matches!(word, "amd" | "arm" | "aarch" | "i" | "x" | "ppc" | "riscv" | "loong" | "mips" | "win" | "avx")
        || (word.len() > 1 && word.ends_with('v'))
}

/// Marks a build of unmerged work, whose numbers name a ticket or someone else's version.
pub(super) fn names_branch(word: &str) -> bool {
    const BRANCHES: &[&str] = &[
        "pr",
        "mr",
        "pull",
        "issue",
        "ticket",
        "feature",
        "feat",
        "fix",
        "bugfix",
        "bug",
        "chore",
        "dependabot",
        "renovate",
    ];
    BRANCHES.contains(&word)
}

pub(super) fn announces_hash(word: &str) -> bool {
    matches!(word, "sha" | "commit" | "git")
}

/// An operating system whose release number may follow.
pub(super) fn is_system(word: &str) -> bool {
    const SYSTEMS: &[&str] = &[
        "al",
        "alma",
        "almalinux",
        "alpine",
        "amazonlinux",
        "azurelinux",
        "centos",
        "deb",
        "debian",
        "el",
        "fedora",
        "leap",
        "ltsc",
        "mariner",
        "nanoserver",
        "ol",
        "oraclelinux",
        "photon",
        "rhel",
        "rocky",
        "rockylinux",
        "ubi",
        "ubuntu",
        "windowsservercore",
    ];
    SYSTEMS.contains(&word)
}

/// The system and release that a code name stands for.
pub(super) fn code_name(word: &str) -> Option<(&'static str, Vec<u64>)> {
    const DEBIAN: &[&str] =
        &["wheezy", "jessie", "stretch", "buster", "bullseye", "bookworm", "trixie", "forky", "duke"];
    const UBUNTU: &[(&str, [u64; 2])] = &[
        ("trusty", [14, 4]),
        ("xenial", [16, 4]),
        ("bionic", [18, 4]),
        ("focal", [20, 4]),
        ("jammy", [22, 4]),
        ("noble", [24, 4]),
        ("oracular", [24, 10]),
        ("plucky", [25, 4]),
        ("questing", [25, 10]),
        ("resolute", [26, 4]),
    ];
    let debian = (7..).zip(DEBIAN).find(|(_, name)| **name == word);
    let ubuntu = || UBUNTU.iter().find(|(name, _)| *name == word);
    debian
        .map(|(release, _)| ("debian", vec![release]))
        .or_else(|| ubuntu().map(|(_, release)| ("ubuntu", release.to_vec())))
}

/// Amazon Linux releases, which stand alone as the tags of images that hold nothing else.
pub(super) fn amazon_linux(tag: &str) -> Option<u64> {
    if tag == "alami" { Some(1) } else { tag.strip_prefix("al")?.parse().ok() }
}
