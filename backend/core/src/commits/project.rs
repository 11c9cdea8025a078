//! Decides which of an image's labels to believe. An image inherits those that it does not set from its base image.

use goliash_shared::git::{GitRef, GitRepository};
use goliash_shared::version;

use super::Build;
use crate::drift::UpstreamComparison;
use crate::estate::Estate;
use crate::lines::{LineMembers, image_name};
use crate::log::published::Origin;
use crate::mapping::ranking::words;

const ADVICE: &str = "name the Git repository in the service's version policy";

/// One line of the matrix, with the images that it has run.
#[derive(Debug, Clone)]
pub struct Project {
    pub service: String,
    pub component: Option<String>,
    /// Only when the service has a line per application.
    pub app: Option<String>,
    /// The repository that its policy names, which comes before any label.
    named: Option<GitRepository>,
    pub builds: Vec<Build>,
}

/// Where to look for the commits of some builds.
#[derive(Debug, Clone)]
pub struct Located {
    pub repository: GitRepository,
    /// For each build, the names that its commit may have, the most reliable first.
    pub names: Vec<Vec<GitRef>>,
    /// Why labels were set aside, or may mislead.
    pub doubts: Vec<String>,
}

impl Project {
    pub fn new(line: &LineMembers<'_>, comparison: &UpstreamComparison<'_>, builds: Vec<Build>) -> Self {
        Self {
            service: line.service.name.clone(),
            component: line.name.component().map(str::to_owned),
            app: line.name.app.clone().filter(|_| line.name.split),
            named: comparison.policy.definition.github.as_deref().and_then(GitRepository::parse_setting),
            builds,
        }
    }

    /// The reference of a build whose labels are unknown, and could tell more than is known.
    pub fn labels_to_read(&self, estate: &Estate, build: &Build) -> Option<String> {
        let is_told = build.origin(estate).is_some() || (self.named.is_some() && build.hash().is_some());
        build.reference().filter(|_| !is_told)
    }

    /// The one repository that all of `builds` come from, or why there is none.
    pub fn locate(&self, estate: &Estate, builds: &[&Build]) -> Result<Located, String> {
        let doubts: Vec<Option<String>> =
            builds.iter().map(|build| self.doubt(estate, build, builds)).collect();
        let repository =
            self.named.clone().map_or_else(|| self.labelled_source(estate, builds, &doubts), Ok)?;
        let mut names = Vec::new();
        for (build, doubt) in builds.iter().zip(&doubts) {
            let revision =
                build.origin(estate).filter(|_| doubt.is_none()).and_then(|origin| origin.revision.clone());
            let own = self.names(build, revision, &repository);
            if own.is_empty() {
                let why =
                    doubt.clone().unwrap_or_else(|| "no label of its image is known to name one".to_owned());
                return Err(format!("{} does not name a commit, and {why}", build.version));
            }
            names.push(own);
        }
        let mut doubts: Vec<String> = doubts.into_iter().flatten().collect();
        doubts.dedup();
        let is_borne_out = |build: &&Build| build.hash().is_some() || self.is_namesake(build, &repository);
        if self.named.is_none() && !builds.iter().any(is_borne_out) {
            doubts.push(format!(
                "the labels name a repository unlike the image; if it is the base image's, {ADVICE}"
            ));
        }
        Ok(Located { repository, names, doubts })
    }

    fn labelled_source(
        &self,
        estate: &Estate,
        builds: &[&Build],
        doubts: &[Option<String>],
    ) -> Result<GitRepository, String> {
        // A wrong repository lacks a commit's hash, but may well have a tag `v1.2.0`.
        let is_safe =
            |build: &Build, source: &GitRepository| build.hash().is_some() || self.is_namesake(build, source);
        let believed = |(build, doubt): (&&Build, &Option<String>)| {
            source(build.origin(estate)?).filter(|source| doubt.is_none() || self.is_namesake(build, source))
        };
        let sources: Vec<Option<GitRepository>> = builds.iter().zip(doubts).map(believed).collect();
        let of_any_image = || {
            let mut all = estate.upstreams.origins.get(&builds[0].repository)?.values().filter_map(source);
            let first = all.next()?;
            (all.all(|other| other.is_same(&first)) && self.is_namesake(builds[0], &first)).then_some(first)
        };
        let lack = |index: usize| {
            let (build, doubt) = (builds[index], doubts[index].clone());
            let why = doubt.unwrap_or_else(|| match build.origin(estate) {
                Some(_) => {
                    format!("the image of {} has no label org.opencontainers.image.source", build.version)
                }
                None => format!("the labels of the image of {} could not be read", build.version),
            });
            format!("{why}; {ADVICE}")
        };
        let found = sources.iter().flatten().next().cloned().or_else(of_any_image).ok_or_else(|| lack(0))?;
        for (index, own) in sources.iter().enumerate() {
            match own {
                Some(own) if !own.is_same(&found) => {
                    return Err(format!(
                        "the images name different repositories, {found} and {own}; {ADVICE}"
                    ));
                }
                None if !is_safe(builds[index], &found) => return Err(lack(index)),
                _ => {}
            }
        }
        Ok(found)
    }

    /// Why a build's labels look like those of its base image. `compared` are those that it is compared with.
    fn doubt(&self, estate: &Estate, build: &Build, compared: &[&Build]) -> Option<String> {
        let origin = build.origin(estate)?;
        let shares_revision = |other: &&Build| {
            origin.revision.is_some()
                && other.origin(estate).is_some_and(|own| own.revision == origin.revision)
        };
        let names_revision = |one: &Build| {
            one.hash().zip(origin.revision.as_ref()).map(|(hash, revision)| agree(&hash, revision))
        };
        let all = || self.builds.iter().chain(compared.iter().copied());
        if all().filter(shares_revision).any(|one| names_revision(one) == Some(true)) {
            return None;
        }
        let foreign =
            source(origin).filter(|source| self.named.is_none() && !self.is_namesake(build, source));
        let is_other_version = |other: &&Build| match (&build.fixed_tag, &other.fixed_tag) {
            _ if *other == build || other.is_same_image(build, estate) => false,
            (Some(one), Some(other)) if version::release_name(one) != version::release_name(other) => true,
            // One release can be built twice from one commit.
            (Some(_), Some(_)) if foreign.is_none() => false,
            // A moving tag may be any version under another name.
            _ => compared.contains(other),
        };
        if all().filter(shares_revision).any(|other| is_other_version(&other)) {
            return Some(
                "different versions are labelled with one revision, which may be their base image's"
                    .to_owned(),
            );
        }
        let source = foreign?;
        let tag = build.fixed_tag.as_deref().filter(|tag| version::numbers(tag).is_some());
        let is_other_release =
            tag.zip(origin.version.as_ref()).is_some_and(|(tag, own)| !version::same_release(tag, own));
        (is_other_release || names_revision(build) == Some(false)).then(|| {
            format!(
                "the labels of {} describe another build, of {source}, which may be its base image",
                build.version
            )
        })
    }

    fn names(&self, build: &Build, revision: Option<String>, repository: &GitRepository) -> Vec<GitRef> {
        let hash = build.hash();
        let has_letters = hash.as_ref().is_some_and(|hash| hash.contains(char::is_alphabetic));
        let hash = hash.filter(|hash| revision.as_ref().is_none_or(|revision| !agree(hash, revision)));
        let hashes = if has_letters { [hash, revision] } else { [revision, hash] };
        let mut names: Vec<GitRef> = hashes.into_iter().flatten().map(GitRef::Hash).collect();
        // `1.4.0-a41c9e0` is no build of the tag `v1.4.0`.
        let Some(tag) = build.fixed_tag.as_deref().filter(|_| !has_letters) else { return names };
        let (release, image) = (version::release_name(tag), image_name(&build.repository));
        let plain = [tag.to_owned(), format!("v{release}"), release.to_owned()];
        let prefixed = ["-v", "/v", "-", "@"].map(|joint| format!("{image}{joint}{release}"));
        // In a repository of several programs, the plain tag may be another's.
        let tags = match repository.name().eq_ignore_ascii_case(image) {
            true => [&plain[..], &prefixed[..1]].concat(),
            false => [&prefixed[..], &plain[..]].concat(),
        };
        for tag in tags.into_iter().map(GitRef::Tag) {
            if !names.contains(&tag) {
                names.push(tag);
            }
        }
        names
    }

    /// Whether the repository's name is among the words of the image's or the service's, or the other way round.
    fn is_namesake(&self, build: &Build, source: &GitRepository) -> bool {
        let path = build.repository.split_once('/').map_or("", |(_, path)| path);
        let (own, known) = (words(source.name()), [words(path), words(&self.service)].concat());
        own.iter().all(|word| known.contains(word))
            || words(image_name(&build.repository)).iter().all(|word| own.contains(word))
    }
}

fn source(origin: &Origin) -> Option<GitRepository> {
    origin.source.clone().map(|(host, path)| GitRepository { host, path })
}

/// Whether two hashes, either perhaps abbreviated, can be one commit's.
fn agree(one: &str, other: &str) -> bool {
    one.starts_with(other) || other.starts_with(one)
}
