//! Compose's `${…}` interpolation and `.env` files. The process's own environment is never consulted.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};

const MAX_NESTING: usize = 32;
/// A `.env` file can double a value on every line.
const MAX_VALUE_BYTES: usize = 64 << 10;

#[derive(Clone, Default)]
pub struct Variables(pub BTreeMap<String, Text>);

/// Interpolated text that remembers which variables it lacked.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Text {
    /// With nothing in place of an unset variable, as Compose has it.
    pub value: String,
    /// With `${NAME}` in place of an unset variable.
    pub marked: String,
    pub unset: BTreeSet<String>,
}

impl Text {
    pub fn literal(text: &str) -> Self {
        Self { value: text.to_owned(), marked: text.to_owned(), unset: BTreeSet::new() }
    }

    fn missing(name: &str) -> Self {
        Self { value: String::new(), marked: format!("${{{name}}}"), unset: [name.to_owned()].into() }
    }

    fn push(&mut self, text: &Self) {
        self.value += &text.value;
        self.marked += &text.marked;
        self.unset.extend(text.unset.iter().cloned());
    }

    /// The value, for a use that cannot do without any part of it.
    pub fn whole(&self) -> Result<&str> {
        let names: Vec<&str> = self.unset.iter().map(String::as_str).collect();
        ensure!(names.is_empty(), "needs {}, which the target's variables do not set", names.join(" and "));
        Ok(&self.value)
    }
}

impl Variables {
    pub fn value(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|text| text.value.trim()).filter(|value| !value.is_empty())
    }

    pub fn interpolate(&self, template: &str) -> Result<Text> {
        self.expand(template, 0)
    }

    fn expand(&self, template: &str, depth: usize) -> Result<Text> {
        ensure!(depth < MAX_NESTING, "variables nest more than {MAX_NESTING} deep");
        let (mut text, mut rest) = (Text::default(), template);
        while let Some((before, after)) = rest.split_once('$') {
            text.push(&Text::literal(before));
            let (piece, after) = match (after.strip_prefix('{'), split_name(after)) {
                (Some(inside), _) => {
                    let end = closing_brace(inside).context("a `${` is never closed")?;
                    (self.braced(&inside[..end], depth)?, &inside[end + 1..])
                }
                (None, ("", _)) => (Text::literal("$"), after.strip_prefix('$').unwrap_or(after)),
                (None, (name, after)) => (self.braced(name, depth)?, after),
            };
            text.push(&piece);
            ensure!(text.marked.len() <= MAX_VALUE_BYTES, "a value grows past {} KiB", MAX_VALUE_BYTES >> 10);
            rest = after;
        }
        text.push(&Text::literal(rest));
        Ok(text)
    }

    fn braced(&self, expression: &str, depth: usize) -> Result<Text> {
        let (name, rest) = split_name(expression);
        ensure!(!name.is_empty(), "a `${{` is not followed by a variable's name");
        let (empty_is_unset, rest) = rest.strip_prefix(':').map_or((false, rest), |rest| (true, rest));
        let value = self.0.get(name).filter(|text| !(empty_is_unset && text.value.is_empty())).cloned();
        match (rest.split_at_checked(1), value) {
            (None, value) if rest.is_empty() && !empty_is_unset => {
                Ok(value.unwrap_or_else(|| Text::missing(name)))
            }
            (Some(("-" | "?", _)), Some(value)) => Ok(value),
            (Some(("-", word)), None) | (Some(("+", word)), Some(_)) => self.expand(word, depth + 1),
            (Some(("?", _)), None) => Ok(Text::missing(name)),
            (Some(("+", _)), None) => Ok(Text::default()),
            _ => bail!("`${{{name}` is followed by something other than `}}`, `-`, `?` or `+`"),
        }
    }

    /// Adds a `.env` file's variables, except those that `fixed` sets.
    pub fn read_env_file(&mut self, file: &str, fixed: &Self) -> Result<()> {
        let mut rest = file;
        while !rest.trim().is_empty() {
            rest = rest.trim_start();
            let before = &file[..file.len() - rest.len()];
            let (line, later) = rest.split_once('\n').unwrap_or((rest, ""));
            let Some(split) = line.find(['=', ':']).filter(|_| !line.starts_with('#')) else {
                rest = later;
                continue;
            };
            let name = line[..split].trim_start_matches("export ").trim();
            let written = rest[split + 1..].trim_start_matches([' ', '\t']);
            let (value, later) = self
                .env_value(written)
                .with_context(|| format!("line {}", before.matches('\n').count() + 1))?;
            if !name.is_empty() && !fixed.0.contains_key(name) {
                self.0.insert(name.to_owned(), value);
            }
            rest = later;
        }
        Ok(())
    }

    /// A value, which may span lines if it is quoted, and the lines after it.
    fn env_value<'a>(&self, written: &'a str) -> Result<(Text, &'a str)> {
        let Some(quote) = written.chars().next().filter(|first| matches!(first, '"' | '\'')) else {
            let (line, later) = written.split_once('\n').unwrap_or((written, ""));
            return Ok((self.interpolate(line.split(" #").next().unwrap_or(line).trim_end())?, later));
        };
        let (mut value, mut characters) = (String::new(), written[1..].chars());
        loop {
            match characters.next().context("a quote is never closed")? {
                end if end == quote => break,
                '\\' => match (characters.next(), quote) {
                    (Some(escaped), _) if escaped == quote => value.push(quote),
                    (Some('$'), '"') => value.push_str("$$"),
                    (Some('\\'), '"') => value.push('\\'),
                    (Some('n'), '"') => value.push('\n'),
                    (other, _) => value.extend(['\\'].into_iter().chain(other)),
                },
                other => value.push(other),
            }
        }
        let text = if quote == '"' { self.interpolate(&value)? } else { Text::literal(&value) };
        Ok((text, characters.as_str()))
    }
}

fn split_name(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    text.split_at(if text.starts_with(|first: char| first.is_ascii_digit()) { 0 } else { end })
}

fn closing_brace(inside: &str) -> Option<usize> {
    let mut open = 1;
    inside.bytes().position(|byte| {
        open += i32::from(byte == b'{') - i32::from(byte == b'}');
        open == 0
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variables(file: &str) -> Variables {
        let mut variables = Variables::default();
        variables.read_env_file(file, &Variables::default()).unwrap();
        variables
    }

    #[test]
    fn every_operator_gives_what_compose_gives() {
        let variables = variables("SET=1.2\nEMPTY=");
        for (template, expected) in [
            ("a:$SET-x ${SET}", "a:1.2-x 1.2"),
            ("${EMPTY:-d} ${EMPTY-d} ${UNSET-d}", "d  d"),
            ("${UNSET-v4.1-3.0.2}", "v4.1-3.0.2"),
            ("${UNSET:-host:5000/a b}", "host:5000/a b"),
            ("${UNSET:-${EMPTY:-$SET}}", "1.2"),
            ("${SET:+r}|${EMPTY:+r}|${EMPTY+r}|${UNSET+r}", "r||r|"),
            ("${SET:?no}|${EMPTY?no}|${EMPTY:?no}", "1.2||${EMPTY}"),
            ("$$SET $1 é$", "$SET $1 é$"),
            ("a:${UNSET:-$OTHER}", "a:${OTHER}"),
        ] {
            assert_eq!(variables.interpolate(template).unwrap().marked, expected, "{template}");
        }
        for template in ["${}", "${SET/a/b}", "${SET", "${SET:}", "${SETé}", "${1}"] {
            assert!(variables.interpolate(template).is_err(), "{template}");
        }
    }

    #[test]
    fn an_env_file_is_read_as_people_write_it() {
        let file =
            "# note\r\nexport A = 1 # why\r\nB='$A\nC=no'\r\nD=\"$A\\$A\" # why\n\n=x\nE: ${A}x\nF=$GONE";
        let read: Vec<String> =
            variables(file).0.iter().map(|(name, text)| format!("{name}={}", text.marked)).collect();
        assert_eq!(read, ["A=1", "B=$A\nC=no", "D=1$A", "E=1x", "F=${GONE}"]);
    }

    proptest::proptest! {
        #![proptest_config(crate::fuzz::seeded())]

        #[test]
        fn any_template_is_expanded_or_refused_and_escaping_keeps_it(template in r"(\$\{?|[}:?+-]|SET|UNSET|\PC){0,14}") {
            let variables = variables("SET=1");
            if let Ok(text) = variables.interpolate(&template) {
                assert!(!text.unset.is_empty() || text.marked == text.value);
            }
            assert_eq!(variables.interpolate(&template.replace('$', "$$")).unwrap(), Text::literal(&template));
        }

        #[test]
        fn any_env_file_is_read_or_refused(file in r#"([AB]|export |[=:'"\\#$ {}]|\r?\n|\PC){0,24}"#) {
            let mut read = Variables::default();
            if read.read_env_file(&file, &Variables::default()).is_ok() {
                assert!(read.0.keys().all(|name| !name.is_empty() && file.contains(name)));
            }
        }
    }
}
