//! Moments in the browser's own time zone.

use goliash_shared::time::Timestamp;
use js_sys::{Array, Date, Intl, Object, Reflect};

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const WEEKDAYS: [&str; 7] = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];

pub fn now() -> Timestamp {
    from_millis(Date::now())
}

/// `Sat 12 Sep 2026`
pub fn day(moment: Timestamp) -> String {
    let date = local(moment);
    let (weekday, month) = (WEEKDAYS[date.get_day() as usize], MONTHS[date.get_month() as usize]);
    format!("{weekday} {} {month} {}", date.get_date(), date.get_full_year())
}

/// `12 Sep`
pub fn day_of_year(moment: Timestamp) -> String {
    let date = local(moment);
    format!("{} {}", date.get_date(), MONTHS[date.get_month() as usize])
}

pub fn start_of_day(moment: Timestamp) -> Timestamp {
    let date = local(moment);
    from_millis(
        Date::new_with_year_month_day(date.get_full_year(), date.get_month() as i32, date.get_date() as i32)
            .get_time(),
    )
}

/// `14:00`
pub fn minute_of_day(moment: Timestamp) -> String {
    time_of_day(moment)[..5].to_owned()
}

/// `14:00:05`
pub fn time_of_day(moment: Timestamp) -> String {
    let date = local(moment);
    format!("{:02}:{:02}:{:02}", date.get_hours(), date.get_minutes(), date.get_seconds())
}

/// `Sat 12 Sep 2026, 14:00:05 UTC+2`
pub fn in_full(moment: Timestamp) -> String {
    format!("{}, {} {}", day(moment), time_of_day(moment), offset(moment))
}

/// The zone's name, such as `Europe/Rome`.
pub fn zone() -> String {
    let options = Intl::DateTimeFormat::new(&Array::new(), &Object::new()).resolved_options();
    Reflect::get(&options, &"timeZone".into()).ok().and_then(|name| name.as_string()).unwrap_or_default()
}

pub fn ago(moment: Timestamp, now: Timestamp) -> String {
    match (now - moment).as_seconds() {
        ..60 => "just now".to_owned(),
        seconds @ ..3_600 => format!("{} min ago", seconds / 60),
        seconds @ ..172_800 => format!("{} h ago", seconds / 3_600),
        seconds => format!("{} days ago", seconds / 86_400),
    }
}

/// The value of a `datetime-local` field.
pub fn to_field(moment: Timestamp) -> String {
    let date = local(moment);
    let (year, month, day) = (date.get_full_year(), date.get_month() + 1, date.get_date());
    format!("{year:04}-{month:02}-{day:02}T{}", time_of_day(moment))
}

pub fn from_field(value: &str) -> Option<Timestamp> {
    Some(Date::parse(value)).filter(|millis| millis.is_finite()).map(from_millis)
}

fn offset(moment: Timestamp) -> String {
    let east = -local(moment).get_timezone_offset() as i32;
    let sign = if east < 0 { '−' } else { '+' };
    match (east.abs() / 60, east.abs() % 60) {
        (0, 0) => "UTC".to_owned(),
        (hours, 0) => format!("UTC{sign}{hours}"),
        (hours, minutes) => format!("UTC{sign}{hours}:{minutes:02}"),
    }
}

fn local(moment: Timestamp) -> Date {
    Date::new(&(moment.seconds() as f64 * 1000.0).into())
}

fn from_millis(millis: f64) -> Timestamp {
    Timestamp::from_micros((millis as i64).saturating_mul(1000))
}
