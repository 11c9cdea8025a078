//! Reads the name of a project on GitHub.

/// `owner/repo`, from that or from any address of the project on github.com.
pub fn github_repository(typed: &str) -> Option<String> {
    let text = typed.trim();
    let on_github = [
        "https://github.com/",
        "http://github.com/",
        "https://www.github.com/",
        "github.com/",
        "git@github.com:",
    ]
    .into_iter()
    .find_map(|prefix| {
        text.get(prefix.len()..).filter(|_| text[..prefix.len()].eq_ignore_ascii_case(prefix))
    });
    let mut parts = on_github.unwrap_or(text).split(['#', '?']).next()?.trim_end_matches('/').split('/');
    let (owner, name) = (parts.next()?, parts.next()?.trim_end_matches(".git"));
    let is_name = |part: &str, marks: &str| {
        part.chars().all(|letter| letter.is_ascii_alphanumeric() || marks.contains(letter))
            && !part.trim_matches('.').is_empty()
    };
    (is_name(owner, "-_") && is_name(name, "-_.") && (on_github.is_some() || parts.next().is_none()))
        .then(|| format!("{owner}/{name}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_is_read_from_any_of_its_addresses() {
        for typed in [
            " acme/pay.js ",
            "https://GitHub.com/acme/pay.js/releases",
            "https://github.com/acme/pay.js.git#0a1b2c:17/alpine",
            "git@github.com:acme/pay.js.git",
        ] {
            assert_eq!(github_repository(typed).as_deref(), Some("acme/pay.js"), "{typed}");
        }
        for typed in [
            "acme",
            "acme/..",
            "acme/pay/issues",
            "https://gitlab.com/acme/pay",
            "gitlab.com/acme",
            "ačme/pay",
        ] {
            assert_eq!(github_repository(typed), None, "{typed}");
        }
    }
}
