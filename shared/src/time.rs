//! Moments and durations, and how people write them.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;

use ixdtf::parsers::IxdtfParser;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const MICROS_PER_SECOND: i64 = 1_000_000;

/// A moment, to the microsecond. Written as RFC 3339 in UTC.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

/// A length of time in whole seconds, written like `90s`, `15m`, `72h` or `7d`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span(i64);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum TimeError {
    #[error("{0:?} is not a time; write it like 2026-09-12T14:00:00Z, 2026-09-12 14:00 or 2026-09-12 (UTC)")]
    Moment(String),
    #[error("{0:?} could be day/month or month/day; write the year first, like 2026-09-12")]
    AmbiguousDate(String),
    #[error("{0:?} is not a duration; write it like 90s, 15m, 72h or 7d")]
    Span(String),
    #[error("{0:?} could mean minutes or months; write minutes like 15m, and months in days, like 90d")]
    AmbiguousSpan(String),
}

impl Timestamp {
    /// Before and after every moment that can be written.
    pub const MIN: Self = Self(i64::MIN);
    pub const MAX: Self = Self(i64::MAX);

    pub const fn from_micros(micros: i64) -> Self {
        Self(micros)
    }

    pub const fn from_seconds(seconds: i64) -> Self {
        Self(seconds.saturating_mul(MICROS_PER_SECOND))
    }

    pub const fn micros(self) -> i64 {
        self.0
    }

    /// Seconds since the Unix epoch, rounded down.
    pub const fn seconds(self) -> i64 {
        self.0.div_euclid(MICROS_PER_SECOND)
    }

    pub const fn just_before(self) -> Self {
        Self(self.0.saturating_sub(1))
    }

    /// Reads a moment, or a duration that counts back from `now`.
    pub fn parse_relative(text: &str, now: Self) -> Result<Self, TimeError> {
        match text.parse::<Span>() {
            Err(TimeError::Span(_)) => text.parse(),
            ago => ago.map(|ago| now - ago),
        }
    }
}

impl FromStr for Timestamp {
    type Err = TimeError;

    fn from_str(typed: &str) -> Result<Self, TimeError> {
        parse_iso(&canonical_spelling(typed)).ok_or_else(|| unreadable(typed))
    }
}

fn parse_iso(text: &str) -> Option<Timestamp> {
    let parsed = IxdtfParser::from_str(text).parse().ok()?;
    // A bare zone name would be dropped silently, and the time read as UTC.
    if parsed.tz.is_some() && parsed.offset.is_none() {
        return None;
    }
    let (date, time) = (parsed.date?, parsed.time.unwrap_or_default());
    let day = jiff::civil::Date::new(date.year.try_into().ok()?, date.month as i8, date.day as i8).ok()?;
    let midnight = jiff::tz::Offset::UTC.to_timestamp(day.into()).ok()?.as_second();
    let seconds = |hour: u8, minute: u8, second: u8| {
        i64::from(hour) * 3_600 + i64::from(minute) * 60 + i64::from(second.min(59))
    };
    let east = parsed.offset.map(|offset| offset.resolve_rfc_9557()).map_or(0, |offset| {
        offset.sign() as i64 * seconds(offset.hour(), offset.minute(), offset.second().unwrap_or(0))
    });
    let nanos = time.fraction.map_or(0, |fraction| fraction.to_truncated_nanoseconds());
    let whole = Timestamp::from_seconds(midnight + seconds(time.hour, time.minute, time.second) - east);
    let micros = whole.0 + i64::from(nanos / 1000);
    jiff::Timestamp::from_microsecond(micros).is_ok().then_some(Timestamp(micros))
}

/// Rewrites the unambiguous spellings that ISO 8601 lacks.
fn canonical_spelling(typed: &str) -> String {
    let upper = typed.trim().to_ascii_uppercase();
    let text = upper.trim_end_matches("UTC").trim_end();
    let (date, clock) = text.split_once(['T', ' ']).unwrap_or((text, ""));
    let date = match date.split(['-', '/', '.']).collect::<Vec<&str>>()[..] {
        [year, month, day] if year.len() == 4 => format!("{year}-{month:0>2}-{day:0>2}"),
        _ => date.to_owned(),
    };
    let mut words = clock.split_whitespace();
    let Some(time) = words.next() else { return date };
    let padding = if time.find(':') == Some(1) { "0" } else { "" };
    let offset: String = words.collect();
    // A `+` in a query string arrives as a space.
    let sign = if offset.starts_with(|first: char| first.is_ascii_digit()) { "+" } else { "" };
    format!("{date}T{padding}{time}{sign}{offset}")
}

fn unreadable(typed: &str) -> TimeError {
    let date = typed.split_whitespace().next().unwrap_or_default();
    match date.split(['-', '/', '.']).map(str::len).collect::<Vec<usize>>()[..] {
        [1 | 2, 1 | 2, 2 | 4] => TimeError::AmbiguousDate(typed.to_owned()),
        _ => TimeError::Moment(typed.to_owned()),
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let edge = if self.0 < 0 { jiff::Timestamp::MIN } else { jiff::Timestamp::MAX };
        write!(formatter, "{}", jiff::Timestamp::from_microsecond(self.0).unwrap_or(edge))
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl Add<Span> for Timestamp {
    type Output = Self;

    fn add(self, span: Span) -> Self {
        Self(self.0.saturating_add(span.0.saturating_mul(MICROS_PER_SECOND)))
    }
}

impl Sub<Span> for Timestamp {
    type Output = Self;

    fn sub(self, span: Span) -> Self {
        Self(self.0.saturating_sub(span.0.saturating_mul(MICROS_PER_SECOND)))
    }
}

impl Sub for Timestamp {
    type Output = Span;

    fn sub(self, earlier: Self) -> Span {
        Span(self.0.saturating_sub(earlier.0).saturating_div(MICROS_PER_SECOND))
    }
}

/// Text for people, and a plain number in binary formats.
impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
        } else {
            i64::deserialize(deserializer).map(Self)
        }
    }
}

impl JsonSchema for Timestamp {
    fn schema_name() -> Cow<'static, str> {
        "Timestamp".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let description =
            "Written in RFC 3339 UTC. Also read as 2026-09-12T14:00 or 2026-09-12, meaning UTC.";
        json_schema!({"type": "string", "format": "date-time", "description": description})
    }
}

impl JsonSchema for Span {
    fn schema_name() -> Cow<'static, str> {
        "Duration".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "examples": ["90s", "15m", "72h", "7d"]})
    }
}

impl Span {
    const UNITS: [(char, i64); 5] = [('w', 604_800), ('d', 86_400), ('h', 3_600), ('m', 60), ('s', 1)];

    pub const fn seconds(count: i64) -> Self {
        Self(count)
    }

    pub const fn minutes(count: i64) -> Self {
        Self(count * 60)
    }

    pub const fn hours(count: i64) -> Self {
        Self(count * 3_600)
    }

    pub const fn days(count: i64) -> Self {
        Self(count * 86_400)
    }

    pub const fn as_seconds(self) -> i64 {
        self.0
    }
}

impl FromStr for Span {
    type Err = TimeError;

    fn from_str(typed: &str) -> Result<Self, TimeError> {
        let text = typed.trim();
        if text == "0" {
            return Ok(Self(0));
        }
        let term = |term: &str| -> Option<(i64, i64)> {
            let lower = term.to_ascii_lowercase();
            let (digits, size) =
                Self::UNITS.iter().find_map(|(unit, size)| Some((lower.strip_suffix(*unit)?, *size)))?;
            Some((digits.trim().parse::<u32>().ok()?.into(), size))
        };
        let terms: Option<Vec<(i64, i64)>> = text.split_inclusive(char::is_alphabetic).map(term).collect();
        let unreadable = || TimeError::Span(typed.to_owned());
        let terms = terms.filter(|terms| !terms.is_empty()).ok_or_else(unreadable)?;
        // Other tools write months as `M`, and an `m` before days can only have been meant so.
        let is_misplaced = terms.windows(2).any(|pair| pair[0].1 == 60 && pair[1].1 >= 60);
        if text.contains('M') || is_misplaced {
            return Err(TimeError::AmbiguousSpan(typed.to_owned()));
        }
        let total = terms.iter().try_fold(0, |sum: i64, (count, size)| sum.checked_add(count * size));
        total.map(Self).ok_or_else(unreadable)
    }
}

/// The largest unit up to days that loses nothing.
impl fmt::Display for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let exact = Self::UNITS[1..].iter().find(|(_, size)| self.0 != 0 && self.0 % size == 0);
        let (unit, size) = exact.copied().unwrap_or(('s', 1));
        write!(formatter, "{}{unit}", self.0 / size)
    }
}

impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Text;

        impl serde::de::Visitor<'_> for Text {
            type Value = Span;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a duration like 90s, 15m, 72h or 7d")
            }

            fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<Span, E> {
                text.parse().map_err(E::custom)
            }
        }

        deserializer.deserialize_str(Text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> String {
        text.parse::<Timestamp>().unwrap_or_else(|error| panic!("{error}")).to_string()
    }

    #[test]
    fn every_spelling_of_a_moment_reads_the_same() {
        for text in [
            "2026-09-02T09:00:00Z",
            "2026-09-02T09:00",
            "2026-09-02 09:00",
            " 2026-09-02t09:00z\r\n",
            "2026-09-02  9:00 utc",
            "2026/9/2 09:00",
            "2026-09-02T11:00:00+02:00",
            "2026-09-02T11:00:00 02:00",
            "2026-09-02 04:00:00 -0500",
            "20260902T090000Z",
            "2026-09-02T09",
            "2026-09-03T00:30+15:30",
            "2026-09-02T11:00+02:00[Europe/Rome]",
        ] {
            assert_eq!(read(text), "2026-09-02T09:00:00Z", "{text}");
        }
        assert_eq!(read("2016-12-31T23:59:60.5Z"), "2016-12-31T23:59:59.5Z");
        assert_eq!(read("0001-01-01T00:00:00Z"), "0001-01-01T00:00:00Z");
        assert_eq!(read("2026-09-02"), "2026-09-02T00:00:00Z");
        assert_eq!(read("2026-09-02T09:00:00.123456789Z"), "2026-09-02T09:00:00.123456Z");
    }

    #[test]
    fn a_moment_that_could_be_misread_is_refused() {
        assert!(matches!("02/09/2026".parse::<Timestamp>(), Err(TimeError::AmbiguousDate(_))));
        for text in [
            "",
            "yesterday",
            "2026-02-30",
            "2026-09-02 2:00 PM",
            "2026-09-02 14:00 CET",
            "2026-09-02T14:00[Europe/Rome]",
        ] {
            assert!(matches!(text.parse::<Timestamp>(), Err(TimeError::Moment(_))), "{text}");
        }
    }

    #[test]
    fn durations_read_and_print() {
        for (text, seconds, printed) in [
            ("90s", 90, "90s"),
            ("15 m", 900, "15m"),
            ("7D", 604_800, "7d"),
            ("72h", 259_200, "3d"),
            (" 1h 30m", 5_400, "90m"),
            ("0", 0, "0s"),
        ] {
            let span: Span = text.parse().unwrap();
            assert_eq!((span.as_seconds(), span.to_string().as_str()), (seconds, printed));
        }
        for text in ["", "5", "d", "-1h", "1.5h", "3y", "3mo", "1 5m", "99999999999d"] {
            assert!(text.parse::<Span>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_duration_that_could_be_months_is_refused() {
        for text in ["3M", "1w 3M", "1m15d"] {
            let refusal = TimeError::AmbiguousSpan(text.to_owned());
            assert_eq!(text.parse::<Span>(), Err(refusal.clone()));
            assert_eq!(Timestamp::parse_relative(text, Timestamp::from_seconds(0)), Err(refusal));
        }
    }
}
