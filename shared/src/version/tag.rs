//! Reads one tag: `distroless-v1.30.2-rc1-alpine3.20-r4-ea16c82` is a prefix, a version, a stage, a base
//! system, a build revision and a commit hash.

use super::tokens::{Kind, Token, is_stamp, is_year, normalise, tokens, value};
use super::words::{self, Stage};

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Tag {
    /// The words before the version, each followed by `-`.
    pub prefix: String,
    /// The prefix says what the numbers count, so they mean nothing beside another prefix's.
    pub prefix_matters: bool,
    pub has_v: bool,
    pub scheme: Scheme,
    /// Never empty.
    pub numbers: Vec<u64>,
    /// How many digits the first number is written with.
    pub width: usize,
    pub stage: Stage,
    pub stage_counter: Vec<u64>,
    /// Patch levels such as `p18` or the `w` of `1.1.1w`, which a release starts without.
    pub fixes: Vec<u64>,
    /// The letter among the `fixes`, counted from 1 for `a`.
    pub letter: Option<u64>,
    pub builds: Vec<Build>,
    /// The words after the version, each followed by `-`, with `#` for a build and `@` for `base`.
    pub suffix: String,
    /// `suffix` without its build counters: what stays when a repository changes how it counts them.
    pub flavour: String,
    /// The release of the base system. Empty when the tag names none.
    pub base: Vec<u64>,
    pub hash: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scheme {
    /// `1.27.3`, `2024.9.3`, `16`, or a counter.
    Numbers,
    /// `20240708`, by its number of digits.
    Stamp(usize),
    /// `2024-07-08`.
    Date,
    /// The tag is only the name of a system's release.
    System,
}

/// A number after the version, such as `r24`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Build {
    pub numbers: Vec<u64>,
    pub marker: String,
    pub role: Role,
}

/// One tag cannot always say whether a number counts builds or chooses a variant. The tag list can.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Counter,
    /// `8.6-990` counts, but `4.0.13-24-trixie` chooses.
    LikelyCounter,
    /// `1.2.0-kafka3` chooses, but `1.2.0-acme3` may count.
    LikelyVariant,
}

/// What a letter straight after the version means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Letters {
    /// `1.1.1w` follows `1.1.1v`.
    Releases,
    /// `2.0b` is a beta, and `3.13.1t` a flavour.
    Words,
}

/// The marker of `21.0.2_13`.
const JOINED: &str = "_";

impl Tag {
    /// `None` for a tag that carries no version: a name, a branch, a commit hash or a signature.
    pub fn parse(text: &str) -> Option<Self> {
        Self::parse_with(text, Letters::Releases)
    }

    pub fn parse_with(text: &str, letters: Letters) -> Option<Self> {
        let text = normalise(text);
        if let Some(release) = words::amazon_linux(&text) {
            return Some(Self::new(Scheme::System, vec![release], 0));
        }
        let tokens = tokens(&text);
        let (claim, at) = (0..tokens.len()).filter_map(|at| Some((claim(&tokens, at)?, at))).min()?;
        if has_year_last(&tokens[at..]) {
            return None;
        }
        let digits = tokens[at].digits()?;
        let scheme = match tokens[at].kind {
            Kind::Date(_) => Scheme::Date,
            _ if is_stamp(digits[0]) => Scheme::Stamp(digits[0].len()),
            _ => Scheme::Numbers,
        };
        let mut tag = Self::new(scheme, values(digits), digits[0].len());
        tag.has_v = tokens[at].is_glued() && tokens[at - 1].word() == Some("v");
        tag.prefix_matters = claim == Claim::Component || scheme != Scheme::Numbers || digits.len() == 1;
        tag.read_prefix(&tokens[..at - usize::from(tag.has_v)])?;
        let suffix = &tokens[at + 1..];
        if letters == Letters::Releases && scheme == Scheme::Numbers && digits.len() > 1 {
            tag.letter = release_letter(suffix);
            tag.fixes.extend(tag.letter);
        }
        tag.read_suffix(&suffix[usize::from(tag.letter.is_some())..]);
        let is_plain_build = |word: &str| word.strip_suffix("#-").is_some_and(is_build_marker);
        tag.flavour = tag.suffix.split_inclusive('-').filter(|word| !is_plain_build(word)).collect();
        Some(tag)
    }

    /// The words before and after the version.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.prefix
            .split_terminator('-')
            .chain(self.flavour.split_terminator('-'))
            .map(|word| word.trim_end_matches(['#', '@']))
    }

    /// Whether the two differ at most in their numbers, their builds and the release of their base system.
    pub fn has_same_flavour(&self, other: &Self) -> bool {
        self.prefix == other.prefix && self.flavour == other.flavour
    }

    /// Whether the two are one flavour on one base system.
    pub fn is_same_variant(&self, other: &Self) -> bool {
        self.has_same_flavour(other) && self.base == other.base
    }

    /// The year that a date or a calendar version starts with.
    pub fn year(&self) -> Option<u64> {
        let year = match self.scheme {
            Scheme::Stamp(digits) => self.numbers[0] / 10_u64.pow(digits as u32 - 4),
            _ => self.numbers[0],
        };
        is_year(year).then_some(year)
    }

    /// A single number that is no date: a major version or a build counter.
    pub fn is_single_number(&self) -> bool {
        self.scheme == Scheme::Numbers && self.numbers.len() == 1
    }

    /// Trailing zeros are left out, so `21_35` is as whole as `21.0.4_7`, and `20240708` as `20240708.1`.
    pub fn drops_zeros(&self) -> bool {
        matches!(self.scheme, Scheme::Stamp(_))
            || self.builds.first().is_some_and(|build| build.marker == JOINED)
    }

    fn new(scheme: Scheme, numbers: Vec<u64>, width: usize) -> Self {
        Self {
            prefix: String::new(),
            prefix_matters: false,
            has_v: false,
            scheme,
            numbers,
            width,
            stage: Stage::Release,
            stage_counter: Vec::new(),
            fixes: Vec::new(),
            letter: None,
            builds: Vec::new(),
            suffix: String::new(),
            flavour: String::new(),
            base: Vec::new(),
            hash: None,
        }
    }

    /// `None` when the prefix shows that the numbers are no version.
    fn read_prefix(&mut self, tokens: &[Token]) -> Option<()> {
        let mut follows_system = false;
        for token in tokens {
            match (&token.kind, token.hash_like_number()) {
                (&Kind::Hash(hash), _) | (_, Some(hash)) => self.hash = Some(hash.to_owned()),
                (Kind::Word(word), _) if words::names_branch(word) => return None,
                (Kind::Word(word), _) => self.prefix.extend([word, "-"]),
                (Kind::Numbers(digits), _) if follows_system && !self.prefix_matters => {
                    self.prefix.push_str("@-");
                    self.base = values(digits);
                }
                (Kind::Numbers(digits) | Kind::Date(digits), _) => {
                    self.prefix.extend([&digits.join("."), "-"])
                }
            }
            follows_system = token.word().is_some_and(words::is_system);
        }
        let is_digit_hash = tokens.last().and_then(Token::word).is_some_and(words::announces_hash);
        // In `ea16c82-2` the number counts attempts at one commit.
        let is_attempt = self.hash.is_some() && self.numbers[0] < 10;
        (!(self.is_single_number() && (is_digit_hash || is_attempt))).then_some(())
    }

    fn read_suffix(&mut self, mut tokens: &[Token]) {
        let mut is_first = true;
        while let [token, rest @ ..] = tokens {
            let next = rest.first();
            let took_next = match (&token.kind, token.hash_like_number()) {
                (&Kind::Hash(hash), _) | (_, Some(hash)) => {
                    self.hash = Some(hash.to_owned());
                    false
                }
                // In `8.al2` the system is part of a runtime's name, not a base that is updated.
                (Kind::Word(word), _)
                    if token.separator == Some('.') && self.is_single_number() && words::is_system(word) =>
                {
                    let release = next.and_then(Token::digits);
                    let number: &str = release.map_or("", |digits| digits[0]);
                    self.suffix.extend([word, number, "-"]);
                    if let Some([_, build @ ..]) = release.filter(|digits| digits.len() > 1) {
                        self.push_build("", values(build), Role::Counter);
                    }
                    release.is_some()
                }
                (Kind::Word(word), _) => self.read_word(word, token.is_glued(), next),
                (Kind::Numbers(digits) | Kind::Date(digits), _) => {
                    let is_joined = is_first && matches!(token.separator, Some('_' | '+'));
                    self.read_number(digits, is_joined, next);
                    false
                }
            };
            tokens = &rest[usize::from(took_next)..];
            is_first = false;
        }
    }

    /// Returns whether the next token, a number, belongs to the word.
    fn read_word(&mut self, word: &str, is_glued: bool, next: Option<&Token>) -> bool {
        let before_hash =
            next.is_some_and(|next| matches!(next.kind, Kind::Hash(_)) || next.hash_like_number().is_some());
        if before_hash && words::announces_hash(word) {
            return false;
        }
        if let Some((system, release)) = words::code_name(word).filter(|_| self.base.is_empty()) {
            self.suffix.extend([system, "-name@-"]);
            self.base = release;
            return false;
        }
        let number = next.filter(|_| !before_hash || words::counts_builds(word));
        let number = number.and_then(|next| Some((next.digits()?, next.separator)));
        // A b is a beta only in `2.4.0b1`; in `8u392-b08` it is a build.
        let stage = words::stage(word).filter(|_| word != "b" || is_glued);
        if let Some(stage) = stage.filter(|_| word.len() > 1 || number.is_some() || is_glued) {
            self.stage = self.stage.min(stage);
            let counter = number.filter(|_| stage != Stage::Release);
            self.stage_counter.extend(counter.into_iter().flat_map(|(digits, _)| values(digits)));
            if counter.is_none() && words::is_channel(word) {
                self.suffix.extend([word, "-"]);
            }
            return counter.is_some();
        }
        let took_number = number.is_some_and(|(digits, separator)| self.read_pair(word, digits, separator));
        if !took_number {
            self.suffix.extend([word, "-"]);
        }
        took_number
    }

    /// Reads a word and the number after it. Returns false when they have nothing to do with each other.
    fn read_pair(&mut self, word: &str, digits: &[&str], separator: Option<char>) -> bool {
        let numbers = values(digits);
        let is_glued = separator.is_none();
        // `alpine-2` and `jdk-20240708` are builds, not releases of the system or the component.
        let is_release = is_glued || (digits[0].len() <= 4 && (numbers.len() > 1 || numbers[0] > 5));
        let is_yearly = self.is_single_number() && is_year(self.numbers[0]);
        if words::counts_fixes(word) || (word == "cu" && is_yearly) {
            self.fixes.extend(numbers);
        } else if words::counts_builds(word) || (word == "t" && self.scheme != Scheme::Numbers) {
            self.push_build(word, numbers, Role::Counter);
        } else if words::is_system(word) && is_release && self.base.is_empty() {
            self.suffix.extend([word, "@-"]);
            self.base = numbers;
        } else if words::names_branch(word)
            || (is_glued && words::takes_digits(word))
            || (is_release && (words::is_component(word) || words::is_system(word)))
        {
            self.suffix.extend([word, &digits.join("."), "-"]);
        } else if is_stamp(digits[0]) || separator == Some('.') {
            self.push_build(word, numbers, Role::Counter);
        } else if is_glued {
            self.push_build(word, numbers, Role::LikelyVariant);
        } else {
            return false;
        }
        true
    }

    fn read_number(&mut self, digits: &[&str], is_joined: bool, next: Option<&Token>) {
        let unit = next.filter(|next| next.is_glued()).and_then(Token::word);
        if unit.is_some_and(|unit| words::stage(unit).is_none() && unit != "t") {
            // `64bit`
            self.suffix.push_str(&digits.join("."));
        } else if is_joined && self.scheme == Scheme::Numbers {
            self.push_build(JOINED, values(digits), Role::Counter);
        } else if self.scheme != Scheme::Numbers || digits[0].len() > 2 || digits.len() > self.numbers.len() {
            self.push_build("", values(digits), Role::Counter);
        } else {
            let role = if digits.len() == 1 { Role::LikelyCounter } else { Role::LikelyVariant };
            self.push_build("", values(digits), role);
        }
    }

    fn push_build(&mut self, marker: &str, numbers: Vec<u64>, role: Role) {
        self.suffix.extend([marker, "#-"]);
        self.builds.push(Build { marker: marker.to_owned(), numbers, role });
    }
}

/// How good a claim a group of numbers has to be the tag's version, best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Plain,
    /// `ubuntu-22.04`: the version unless the tag has a plainer one.
    Component,
    /// One number after other words, as in `main-41` but also `linux-386-1.2.3`.
    Counter,
    MaybeHash,
}

fn claim(tokens: &[Token], at: usize) -> Option<Claim> {
    let token = &tokens[at];
    let digits = token.digits()?;
    let is_lone = digits.len() == 1 && !is_stamp(digits[0]);
    if let Some(unit) = tokens.get(at + 1).filter(|next| is_lone && next.is_glued()).and_then(Token::word) {
        // `19beta3` and `8u392` are versions; `32bit` and `7b` are not.
        let is_marker =
            words::stage(unit).is_some() || words::counts_builds(unit) || words::counts_fixes(unit);
        if !is_marker || (unit.len() == 1 && !tokens.get(at + 2).is_some_and(Token::is_glued)) {
            return None;
        }
    }
    let before = at.checked_sub(1).and_then(|before| tokens[before].word()).unwrap_or_default();
    if words::is_system(before) || words::is_component(before) {
        // `alpine3.20` and `lts-jdk-21` are moving tags with a flavour.
        let is_version = digits.len() > 2 || (!token.is_glued() && (at == 1 || digits[0].len() > 4));
        return is_version.then_some(Claim::Component);
    }
    if token.is_glued() && is_lone && before != "v" && !words::counts_builds(before) {
        return None;
    }
    Some(if token.hash_like_number().is_some() {
        Claim::MaybeHash
    } else if digits.len() == 1 && at > usize::from(before == "v") {
        Claim::Counter
    } else {
        Claim::Plain
    })
}

/// Other words before a counter name a flavour too, as in `-ee.0` and `-gke.2700`.
fn is_build_marker(marker: &str) -> bool {
    matches!(marker, "" | JOINED | "v" | "t")
        || (words::counts_builds(marker) && !words::names_distribution(marker))
}

/// The place of the letter in `1.1.1w`, where `z` is followed by `za`. In `2.4.0b1` the letter is a stage.
fn release_letter(suffix: &[Token]) -> Option<u64> {
    let word = suffix.first().filter(|token| token.is_glued())?.word()?;
    let has_counter = suffix
        .get(1)
        .is_some_and(|next| next.digits().is_some() && matches!(next.separator, None | Some('.')));
    let place = |letter: u8| letter.is_ascii_lowercase().then(|| u64::from(letter - b'a') + 1);
    match *word.as_bytes() {
        _ if has_counter => None,
        [letter] => place(letter),
        [b'z', letter] => Some(26 + place(letter)?),
        _ => None,
    }
}

/// `08-07-2024` may put the day or the month first, so it has no order.
fn has_year_last(tokens: &[Token]) -> bool {
    let mut digits = tokens.iter().map_while(Token::digits).flatten();
    let mut is_day = || digits.next().is_some_and(|day| day.len() == 2 && (1..=31).contains(&value(day)));
    let is_one_group = tokens[0].digits().is_some_and(|first| first.len() != 2);
    is_one_group && is_day() && is_day() && digits.next().is_some_and(|year| is_year(value(year)))
}

fn values(digits: &[&str]) -> Vec<u64> {
    digits.iter().map(|digits| value(digits)).collect()
}
