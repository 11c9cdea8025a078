//! The usual stages of promotion, and the words that teams use for each in names.

vocabulary! {
    /// In promotion order.
    Stage {
        Sandbox = "sandbox",
        Dev = "dev",
        Test = "test",
        Qa = "qa",
        Integration = "integration",
        Uat = "uat",
        Demo = "demo",
        Nonprod = "nonprod",
        Staging = "staging",
        Preprod = "preprod",
        Prod = "prod",
    }
}

impl Stage {
    const fn words(self) -> &'static [&'static str] {
        match self {
            Self::Sandbox => &["sandbox", "sbx"],
            Self::Dev => &["dev", "develop", "development"],
            Self::Test => &["test", "testing", "tst"],
            Self::Qa => &["qa"],
            Self::Integration => &["integration", "int", "sit"],
            Self::Uat => &["uat", "acc", "acceptance"],
            Self::Demo => &["demo"],
            Self::Nonprod => &["nonprod", "nonproduction", "non-prod", "non-production"],
            Self::Staging => &["staging", "stage", "stg"],
            Self::Preprod => &["preprod", "preproduction", "pre-prod", "pre-production"],
            Self::Prod => &["prod", "production", "prd", "live"],
        }
    }

    /// The stage that a name mentions, and the word for it. Of several, the last counts.
    pub fn in_name(name: &str) -> Option<(Self, &'static str)> {
        let words = Self::ALL.iter().flat_map(|stage| stage.words().iter().map(|word| (*stage, *word)));
        let found =
            words.filter_map(|(stage, word)| Some((find_word(name, word)? + word.len(), stage, word)));
        found.max_by_key(|(end, _, word)| (*end, word.len())).map(|(_, stage, word)| (stage, word))
    }
}

/// The name without the words that stand for the environment: `pay` for `pay-production` in `prod`.
pub fn without_environment(name: &str, environment: &str) -> Option<String> {
    if !name.contains(SEPARATORS) {
        return None;
    }
    without_word(name, environment).or_else(|| {
        let (stage, word) = Stage::in_name(name)?;
        without_word(name, word).filter(|_| Stage::in_name(environment).is_some_and(|(own, _)| own == stage))
    })
}

/// None when the name lacks the word, or has nothing else.
pub fn without_word(name: &str, word: &str) -> Option<String> {
    let start = find_word(name, word)?;
    let (before, after) = (&name[..start], &name[start + word.len()..]);
    let rest = match before.strip_suffix(SEPARATORS) {
        Some(before) => [before, after].concat(),
        None => after.trim_start_matches(SEPARATORS).to_owned(),
    };
    (!rest.is_empty()).then_some(rest)
}

const SEPARATORS: [char; 4] = ['-', '_', '.', ' '];

/// Where `word` last stands whole in `name`, in any letter case.
fn find_word(name: &str, word: &str) -> Option<usize> {
    let starts = name.rmatch_indices(SEPARATORS).map(|(index, _)| index + 1).chain([0]);
    starts.into_iter().find(|start| {
        name[*start..].split_at_checked(word.len()).is_some_and(|(own, rest)| {
            own.eq_ignore_ascii_case(word) && (rest.is_empty() || rest.starts_with(SEPARATORS))
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_loses_only_the_words_of_its_own_environment() {
        for (name, environment, rest) in [
            ("pay-prod", "prod", Some("pay")),
            ("Staging_pay", "staging", Some("pay")),
            ("pay-stg-db", "staging", Some("pay-db")),
            ("pay-production", "prod-eu", Some("pay")),
            ("pay-prod-eu", "prod-eu", Some("pay")),
            ("pay-blue", "blue", Some("pay")),
            ("pay-pre-prod", "preprod", Some("pay")),
            ("pay-staging", "prod", None),
            ("product-catalog", "prod", None),
            ("prod", "prod", None),
        ] {
            assert_eq!(without_environment(name, environment).as_deref(), rest, "{name} in {environment}");
        }
    }
}
