//! What is kept of a commit's message and its author's name.

const MAX_CHARACTERS: usize = 300;

/// The first line, without the characters that steer a terminal or the direction of the text around it.
pub fn one_line(text: &str) -> String {
    let is_plain =
        |c: &char| !c.is_control() && !matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let line = text.trim().lines().next().unwrap_or_default().replace('\t', " ");
    line.chars().filter(is_plain).take(MAX_CHARACTERS).collect()
}

/// The pull request that GitHub or Gitea has named in the title of a squash or a merge.
pub fn pull_request_number(title: &str) -> Option<u64> {
    let number = match title.strip_prefix("Merge pull request ") {
        Some(rest) if rest.starts_with('#') => rest[1..].split(' ').next()?,
        Some(rest) => rest.rsplit_once(") from ")?.0.rsplit_once("(#")?.1,
        None => title.strip_suffix(')')?.rsplit_once("(#")?.1,
    };
    number.parse().ok()
}

/// The merge request of `path` that GitLab has named at the end of a merge's message. There `#12` is an issue.
pub fn merge_request_number(message: &str, path: &str) -> Option<u64> {
    let reference = message.lines().rev().find_map(|line| line.trim().strip_prefix("See merge request "))?;
    let (project, number) = reference.split_once('!')?;
    number.parse().ok().filter(|_| project.is_empty() || project.eq_ignore_ascii_case(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_names_its_pull_request() {
        for (title, number) in [
            ("Fix (#3) properly (#12)", Some(12)),
            ("Merge pull request #12 from acme/fix", Some(12)),
            ("Merge pull request 'Fix (#3)' (#12) from fix into main", Some(12)),
            ("Revert \"Fix (#12)\"", None),
            ("Closes #12", None),
        ] {
            assert_eq!(pull_request_number(title), number, "{title}");
        }
        assert_eq!(merge_request_number("Merge\n\nSee merge request Acme/api!7\n", "acme/api"), Some(7));
        assert_eq!(merge_request_number("Merge\n\nSee merge request fork/api!7", "acme/api"), None);
    }

    #[test]
    fn a_title_is_one_plain_line() {
        assert_eq!(one_line("\nFix\t\u{1b}[2J\u{202e}it\r\n\nBody"), "Fix [2Jit");
        assert_eq!(one_line(&"é".repeat(1000)).chars().count(), MAX_CHARACTERS);
    }
}
