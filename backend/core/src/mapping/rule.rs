//! Mapping rules and their whole-value patterns.

use goliash_shared::api::{MAX_PATTERN_LENGTH, MatchKind};
use goliash_shared::names::composed;
use goliash_shared::protocol::{LAMBDA_RUNTIME_PREFIX, kind};
use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::containers::main_container;
use super::subject::{ContainerRef, Subject};
use crate::log::mapping::RuleScope;

/// A short pattern can still expand into a huge automaton, such as `(\w{100}){100}`. Each `\w` takes about 50 kB,
/// since it holds every script's letters.
const MAX_COMPILED_BYTES: usize = 64 << 20;

/// Counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RuleId(pub u32);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rule {
    pub id: RuleId,
    pub kind: MatchKind,
    pub service: Option<String>,
    pub priority: i32,
    pub scope: RuleScope,
    /// Such a rule matches only the Unicode form that it was typed in, as it did then.
    pub is_of_format_1: bool,
    label_key: Option<String>,
    pattern: Pattern,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum PatternError {
    #[error("it is empty")]
    Empty,
    #[error("it has {0} characters, and the limit is {MAX_PATTERN_LENGTH}")]
    TooLong(usize),
    #[error("it is too complex to run: its counts add up to over 1,000 repeats; use + or * instead")]
    TooComplex,
    #[error("it is not a valid regular expression: {0}")]
    Syntax(String),
    #[error("a label pattern is written key=regex, such as team=payments")]
    NoLabelKey,
}

impl Rule {
    pub fn new(
        id: RuleId,
        kind: MatchKind,
        pattern: &str,
        service: Option<String>,
        priority: i32,
    ) -> Result<Self, PatternError> {
        match pattern.chars().count() {
            0 => return Err(PatternError::Empty),
            length if length > MAX_PATTERN_LENGTH => return Err(PatternError::TooLong(length)),
            _ => {}
        }
        let (label_key, expression) = match (kind, pattern.split_once('=')) {
            (MatchKind::Label, Some((key, value))) if !key.trim().is_empty() => {
                (Some(key.trim().to_owned()), value.trim())
            }
            (MatchKind::Label, _) => return Err(PatternError::NoLabelKey),
            _ => (None, pattern),
        };
        Ok(Self {
            id,
            kind,
            service,
            priority,
            scope: RuleScope::default(),
            is_of_format_1: false,
            label_key,
            pattern: expression.to_owned().try_into()?,
        })
    }

    /// The pattern as it would be typed.
    pub fn pattern(&self) -> String {
        match &self.label_key {
            Some(key) => format!("{key}={}", self.pattern.source),
            None => self.pattern.source.clone(),
        }
    }

    pub fn label_key(&self) -> Option<&str> {
        self.label_key.as_deref()
    }

    /// Rules are tried by priority, and the older first among equals.
    pub fn order(&self) -> (i32, RuleId) {
        (self.priority, self.id)
    }

    pub fn ignores(&self, container: &ContainerRef<'_>) -> bool {
        self.kind == MatchKind::Ignore && (self.matches(container.repository) || self.matches(container.name))
    }

    /// Whether the rule claims a workload whose containers, less the ignored ones, are `tracked`.
    pub fn maps<'a>(&self, subject: &Subject<'a>, tracked: &[ContainerRef<'a>]) -> bool {
        match self.kind {
            MatchKind::Ignore => false,
            MatchKind::WorkloadName => self.matches(subject.name) && self.is_in_scope(subject, tracked),
            MatchKind::Label => self
                .label_key()
                .and_then(|key| subject.raw_label(key))
                .is_some_and(|value| self.matches(value)),
            // Only the main container counts, or a rule for nginx would claim whatever has one beside it.
            MatchKind::ImageRepo => tracked.iter().any(|container| {
                self.matches(container.repository)
                    && !is_lambda_runtime(subject.kind, container.repository)
                    && main_container(subject, tracked, self.service.as_deref()) == Some(container.name)
            }),
        }
    }

    /// Whether adding or deleting the rule could change how a workload is mapped.
    pub fn concerns(&self, subject: &Subject<'_>) -> bool {
        match self.kind {
            MatchKind::Ignore => subject.containers.iter().any(|container| self.ignores(container)),
            MatchKind::ImageRepo => {
                subject.containers.iter().any(|container| self.matches(container.repository))
            }
            MatchKind::WorkloadName => self.matches(subject.name),
            MatchKind::Label => self.maps(subject, &[]),
        }
    }

    /// The one name or repository that it can match, unless it is an expression, reads a label or has
    /// several Unicode forms.
    pub fn literal(&self) -> Option<&str> {
        match &self.pattern.matcher {
            Matcher::Exact(text) if self.kind != MatchKind::Label && text.is_ascii() => Some(text),
            _ => None,
        }
    }

    fn matches(&self, value: &str) -> bool {
        let in_another_form = || [composed(value).into_owned(), value.nfd().collect()];
        self.pattern.matches(value)
            || (!value.is_ascii()
                && !self.is_of_format_1
                && in_another_form().iter().any(|form| self.pattern.matches(form)))
    }

    fn is_in_scope<'a>(&self, subject: &Subject<'a>, tracked: &[ContainerRef<'a>]) -> bool {
        let RuleScope { image, namespaces, .. } = &self.scope;
        let runs = |image: &String| {
            let main = main_container(subject, tracked, self.service.as_deref());
            tracked.iter().any(|one| Some(one.name) == main && path_of(one.repository) == path_of(image))
        };
        image.as_ref().is_none_or(runs)
            && (namespaces.is_empty() || namespaces.iter().any(|own| Some(own.as_str()) == subject.namespace))
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
struct Pattern {
    source: String,
    matcher: Matcher,
}

#[derive(Debug, Clone)]
enum Matcher {
    /// The inbox writes thousands of these, and comparing text needs no automaton.
    Exact(String),
    Expression(Regex),
}

impl Pattern {
    fn matches(&self, value: &str) -> bool {
        match &self.matcher {
            Matcher::Exact(text) => text == value,
            Matcher::Expression(expression) => expression.is_match(value),
        }
    }
}

impl TryFrom<String> for Pattern {
    type Error = PatternError;

    fn try_from(source: String) -> Result<Self, PatternError> {
        let unescaped = source.replace('\\', "");
        if regex::escape(&unescaped) == source {
            return Ok(Self { source, matcher: Matcher::Exact(unescaped) });
        }
        // Checked alone first: `a)|(b` is valid only inside the anchors, and would escape them.
        if let Err(error @ PatternError::Syntax(_)) = compile_within(&source, 0) {
            return Err(error);
        }
        Ok(Self { matcher: Matcher::Expression(compile(&format!(r"\A(?:{source})\z"))?), source })
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.source
    }
}

/// Whether an image only stands for the runtime of a `.zip` function, and so says nothing about its service.
pub fn is_lambda_runtime(workload_kind: &str, repository: &str) -> bool {
    workload_kind == kind::LAMBDA_FUNCTION && repository.starts_with(LAMBDA_RUNTIME_PREFIX)
}

/// A repository without its registry. One path on two registries is one image.
pub fn path_of(repository: &str) -> &str {
    repository.split_once('/').map_or(repository, |(_, path)| path)
}

pub fn compile(expression: &str) -> Result<Regex, PatternError> {
    compile_within(expression, MAX_COMPILED_BYTES)
}

fn compile_within(expression: &str, bytes: usize) -> Result<Regex, PatternError> {
    RegexBuilder::new(expression).size_limit(bytes).build().map_err(|error| match error {
        regex::Error::Syntax(report) => {
            // The report draws the pattern over several lines, and ends with the cause.
            PatternError::Syntax(
                report.lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned(),
            )
        }
        _ => PatternError::TooComplex,
    })
}
