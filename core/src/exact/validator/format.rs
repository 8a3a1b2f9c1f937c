//! Checks the dates and times of RFC 3339, and UUIDs.

use crate::exact::error::Violation;

/// Whether the text has this format.
pub fn accepts(format: &str, text: &str) -> bool {
    match format {
        "date" => date(text),
        "time" => time(text),
        "uuid" => uuid(text),
        _ => text.split_once(['T', 't', ' ']).and_then(|(day, clock)| date(day).and(time(clock))),
    }
    .is_some()
}

/// The rule of a format, with an example.
pub fn violation(format: &str) -> Violation {
    let example = match format {
        "date" => "2026-01-31",
        "time" => "09:30:00Z",
        "uuid" => "123e4567-e89b-42d3-a456-426614174000",
        _ => "2026-01-31T09:30:00Z",
    };
    Violation::rule("format", format!("must be a {format}, like `{example}`"))
}

fn uuid(text: &str) -> Option<()> {
    let is_hex = text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit());
    (is_hex && text.split('-').map(str::len).eq([8, 4, 4, 4, 12])).then_some(())
}

/// Numbers of the given widths between separators.
fn numbers<const N: usize>(text: &str, separator: char, widths: [usize; N]) -> Option<[i32; N]> {
    let mut parts = text.split(separator);
    let mut numbers = [0; N];
    for (number, width) in numbers.iter_mut().zip(widths) {
        let digits = parts.next().filter(|part| part.len() == width && is_digits(part))?;
        *number = digits.parse().ok()?;
    }
    parts.next().is_none().then_some(numbers)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn date(text: &str) -> Option<()> {
    let [year, month, day] = numbers(text, '-', [4, 2, 2])?;
    let days = match month {
        2 if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => 0,
    };
    (1..=days).contains(&day).then_some(())
}

fn time(text: &str) -> Option<()> {
    let (clock, zone) = text.split_at(text.find(['Z', 'z', '+', '-'])?);
    let (clock, fraction) = clock.split_once('.').unwrap_or((clock, "0"));
    let [hour, minute, second] = numbers(clock, ':', [2, 2, 2])?;
    let [zone_hour, zone_minute] = match zone {
        "Z" | "z" => [0, 0],
        _ => numbers(zone.strip_prefix(['+', '-'])?, ':', [2, 2])?,
    };
    let offset = (zone_hour * 60 + zone_minute) * if zone.starts_with('-') { -1 } else { 1 };
    // A leap second is the last of a day in UTC.
    let is_leap = second == 60 && (hour * 60 + minute - offset).rem_euclid(1440) == 1439;
    let in_range =
        hour.max(zone_hour) < 24 && minute.max(zone_minute) < 60 && (second < 60 || is_leap);
    (in_range && is_digits(fraction)).then_some(())
}
