//! Writes a moment as RFC 3339 does.

use std::time::{SystemTime, UNIX_EPOCH};

/// In UTC, to the millisecond: `2026-01-31T09:30:00.000Z`.
pub fn timestamp(time: SystemTime) -> String {
    let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    let (days, clock) = (since.as_secs() / 86_400, since.as_secs() % 86_400);
    // The calendar repeats every 400 years.
    let (mut year, mut day) = (1970 + days / 146_097 * 400, days % 146_097);
    let leap = |year: u64| {
        u64::from(year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400)))
    };
    while day >= 365 + leap(year) {
        (day, year) = (day - 365 - leap(year), year + 1);
    }
    let (lengths, mut month) = ([31, 28 + leap(year), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31], 0);
    while day >= lengths[month] {
        (day, month) = (day - lengths[month], month + 1);
    }
    let (hour, minute, second) = (clock / 3600, clock / 60 % 60, clock % 60);
    let (month, day, millisecond) = (month + 1, day + 1, since.subsec_millis());
    format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{millisecond:03}Z")
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn leap_days_and_the_ends_of_years_are_right() {
        for (milliseconds, written) in [
            (0, "1970-01-01T00:00:00.000Z"),
            (951_868_799_999, "2000-02-29T23:59:59.999Z"),
            (1_798_761_599_001, "2026-12-31T23:59:59.001Z"),
            (4_107_542_400_000, "2100-03-01T00:00:00.000Z"),
            (253_402_300_799_000, "9999-12-31T23:59:59.000Z"),
        ] {
            assert_eq!(timestamp(UNIX_EPOCH + Duration::from_millis(milliseconds)), written);
        }
    }
}
