//! Tells words from tokens. The tests differ in how much doubt they take, since hiding a word costs more in some
//! places than in others.

/// How the tokens of Goliash, GitHub, GitLab, Docker Hub, Slack, Vault and AWS begin, and a JWT.
const TOKEN_PREFIXES: &str =
    "glsh_ ghp_ gho_ ghs_ ghu_ github_pat_ glpat- gldt- glrt- dckr_pat_ xoxb- xoxp- hvs. AKIA ASIA eyJ";
const SECRET_WORDS: [&str; 9] =
    ["token", "secret", "password", "passwd", "pwd", "key", "auth", "signature", "credential"];
const LONGEST_WORD: usize = 15;
/// Such as `k8s` or `web01`.
const LONGEST_ABBREVIATION: usize = 5;
const SHORTEST_RANDOM: usize = 16;

/// Surely no token: only words, small numbers and a few abbreviations, such as `compose.eu-west-1.yaml`.
pub(super) fn is_plain(text: &str) -> bool {
    let text = ["%2F", "%2f", "%20"].iter().fold(text.to_owned(), |text, code| text.replace(code, "/"));
    let is_number = |run: &str| run.len() <= 6 && run.bytes().all(|byte| byte.is_ascii_digit());
    let others: Vec<&str> = runs(&text).filter(|run| !is_word(run) && !is_number(run)).collect();
    text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./+~{}".contains(c))
        && others.len() <= 2
        && others.iter().all(|run| run.len() <= LONGEST_ABBREVIATION)
}

/// Words with numbers after them, such as `nextcloud28`. It could be a poor password, but is likelier a name.
pub fn is_numbered_name(text: &str) -> bool {
    let stems = runs(text).map(|run| (run, run.trim_end_matches(|c: char| c.is_ascii_digit())));
    let stems: Vec<&str> =
        stems.map(|(run, stem)| if run.len() - stem.len() <= 4 { stem } else { run }).collect();
    !is_plain(text) && is_plain(&stems.join("-"))
}

/// Surely no name: it has a long run in which digits, capitals and small letters keep changing places.
pub(super) fn is_random(text: &str) -> bool {
    let class = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let changes =
        |run: &str| run.as_bytes().windows(2).filter(|pair| class(pair[0]) != class(pair[1])).count();
    let is_camel_case =
        |run: &str| run.split(|c: char| c.is_ascii_uppercase()).skip(1).all(|hump| hump.len() > 1);
    let has_digits =
        |run: &str| run.trim_end_matches(|c: char| c.is_ascii_digit()).contains(|c: char| c.is_ascii_digit());
    is_issued_token(text)
        || runs(text).any(|run| {
            run.len() >= SHORTEST_RANDOM && changes(run) >= 4 && (has_digits(run) || !is_camel_case(run))
        })
}

/// Whether it begins as a well-known service's tokens do.
pub fn is_issued_token(text: &str) -> bool {
    TOKEN_PREFIXES.split(' ').filter_map(|prefix| text.strip_prefix(prefix)).any(|rest| rest.len() >= 16)
}

pub(super) fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|b| b == b'-' || b.is_ascii_hexdigit())
}

/// Whether a field of this name holds a secret, as `X-Nomad-Token` and `apiKey` do.
pub(super) fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    SECRET_WORDS.iter().any(|word| name.ends_with(word)) || ["sig", "pass", "jwt"].contains(&name.as_str())
}

fn runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|run| !run.is_empty())
}

/// Small letters that can be pronounced, perhaps with a capital at the start of each part.
fn is_word(run: &str) -> bool {
    run.len() <= LONGEST_WORD
        && run.bytes().all(|byte| byte.is_ascii_alphabetic())
        && run.split(|c: char| c.is_ascii_uppercase()).skip(1).all(|hump| hump.len() > 1)
        && run.split(|c: char| "aeiouyAEIOUY".contains(c)).all(|consonants| consonants.len() < 6)
}
