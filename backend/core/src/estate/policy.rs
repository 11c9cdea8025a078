//! A version policy, ready to apply.

use goliash_shared::api::Jump;
use goliash_shared::version::{self, Survey, TagList, Verdict};
use serde::{Deserialize, Serialize};

use crate::log::published::PolicyDefinition;
use crate::mapping::{PatternError, compile};

/// In place of a repository or a product: there is none to look up.
pub const NONE: &str = "none";

/// A running tag, and all of a policy that decides its survey.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SurveyKey {
    running: String,
    pin_major: Option<u64>,
    prerelease: bool,
    tag_filter: Option<String>,
}

/// A definition with its filter compiled.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(try_from = "PolicyDefinition", into = "PolicyDefinition")]
pub struct Policy {
    pub definition: PolicyDefinition,
    filter: Option<regex::Regex>,
}

impl TryFrom<PolicyDefinition> for Policy {
    type Error = PatternError;

    fn try_from(definition: PolicyDefinition) -> Result<Self, PatternError> {
        Ok(Self { filter: definition.tag_filter.as_deref().map(compile).transpose()?, definition })
    }
}

impl From<Policy> for PolicyDefinition {
    fn from(policy: Policy) -> Self {
        policy.definition
    }
}

impl Policy {
    pub fn track(&self) -> Jump {
        self.definition.track.as_deref().and_then(|word| word.parse().ok()).unwrap_or(Jump::Patch)
    }

    pub fn survey(&self, list: &TagList, running: &str) -> Survey {
        self.applied(|policy| list.survey(running, policy))
    }

    pub fn explain(&self, list: &TagList, running: &str) -> Vec<Verdict> {
        self.applied(|policy| list.explain(running, policy))
    }

    pub fn survey_key(&self, running: &str) -> SurveyKey {
        let PolicyDefinition { pin_major, prerelease, ref tag_filter, .. } = self.definition;
        SurveyKey { running: running.to_owned(), pin_major, prerelease, tag_filter: tag_filter.clone() }
    }

    /// This policy, with `base`'s values where it has none.
    pub fn over(&self, base: &Self) -> Self {
        let (own, other) = (self.definition.clone(), base.definition.clone());
        let definition = PolicyDefinition {
            repository: own.repository.or(other.repository),
            track: own.track.or(other.track),
            pin_major: own.pin_major.or(other.pin_major),
            tag_filter: own.tag_filter.or(other.tag_filter),
            prerelease: own.prerelease || other.prerelease,
            eol: own.eol.or(other.eol),
            github: own.github.or(other.github),
            changelog: own.changelog.or(other.changelog),
        };
        Self { definition, filter: self.filter.clone().or(base.filter.clone()) }
    }

    /// What of a service's policy holds for a program other than its leading one, which runs `tags`.
    ///
    /// A repository, a product or a changelog describes one program. A pin or a filter holds where it fits.
    pub fn for_companion(&self, tags: &[&str]) -> Self {
        let own = self.definition.clone();
        let filter = self.filter.clone().filter(|filter| tags.iter().any(|tag| filter.is_match(tag)));
        let has_major = |pin: &u64| {
            tags.iter().any(|tag| version::numbers(tag).is_some_and(|own| own.starts_with(&[*pin])))
        };
        let definition = PolicyDefinition {
            repository: own.repository.filter(|name| name == NONE),
            pin_major: own.pin_major.filter(has_major),
            tag_filter: own.tag_filter.filter(|_| filter.is_some()),
            eol: own.eol.filter(|name| name == NONE),
            github: None,
            changelog: None,
            ..own
        };
        Self { definition, filter }
    }

    fn applied<T>(&self, judge: impl FnOnce(&version::Policy<'_>) -> T) -> T {
        let filter = self.filter.as_ref().map(|filter| |tag: &str| filter.is_match(tag));
        judge(&version::Policy {
            pin_major: self.definition.pin_major,
            prerelease: self.definition.prerelease,
            filter: filter.as_ref().map(|filter| filter as &dyn Fn(&str) -> bool),
        })
    }
}
