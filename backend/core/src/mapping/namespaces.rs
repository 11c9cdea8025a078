//! A target's map from namespaces to environments.

use goliash_shared::settings::fits_pattern;

/// The entry whose pattern fits best: the name itself, else the pattern with the most text besides `*`.
pub fn most_specific<'a, T>(
    patterns: impl IntoIterator<Item = (&'a String, T)>,
    namespace: &str,
) -> Option<(&'a String, T)> {
    let namespace = namespace.to_lowercase();
    let fitting = patterns.into_iter().filter(|(pattern, _)| fits_pattern(pattern, &namespace));
    fitting.max_by_key(|(pattern, _)| {
        (!pattern.contains('*'), pattern.bytes().filter(|byte| *byte != b'*').count())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_specific_pattern_wins() {
        let patterns = ["*", "*-dev", "shop-*", "shop-dev", "shop-pr-*", "shop-dev*"].map(str::to_owned);
        for (namespace, pattern) in [
            ("Shop-Dev", "shop-dev"),
            ("blog-dev", "*-dev"),
            ("shop-pr-7", "shop-pr-*"),
            ("shop-prod", "shop-*"),
            ("mail", "*"),
        ] {
            assert_eq!(most_specific(patterns.iter().zip(0..), namespace).unwrap().0, pattern);
        }
    }
}
