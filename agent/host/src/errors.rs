//! Errors as one line for a status or a log.

const MAX_CAUSE_CHARACTERS: usize = 400;

/// An error and its causes, without the repeats that wrapping libraries add.
pub fn describe(error: &anyhow::Error) -> String {
    let mut causes: Vec<String> = Vec::new();
    for cause in error.chain() {
        let line = first_line(&cause.to_string());
        if !causes.iter().any(|earlier| earlier.contains(&line)) {
            causes.push(line);
        }
    }
    causes.join(": ")
}

/// Parsers quote the file below their first line, and the file may hold secrets.
pub fn first_line(text: &str) -> String {
    text.trim().lines().next().unwrap_or_default().chars().take(MAX_CAUSE_CHARACTERS).collect()
}
