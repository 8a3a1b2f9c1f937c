//! The types of other crates that settings can choose for `date-time`, `date` and `uuid`.

/// Reads and writes a type as text of a format: `formatted!(Uuid, "uuid", parse, print)`.
macro_rules! formatted {
    ($type:ty, $format:literal, $parse:expr, $print:expr) => {
        impl super::view::Text for $type {
            fn text(&self) -> String {
                $print(self)
            }
        }

        impl super::Exact for $type {
            fn view_of(value: &Self) -> super::view::View<'_> {
                super::view::View::Text(value)
            }

            fn read<'de, D: serde::Deserializer<'de>>(
                source: D,
                at: &super::error::At<'_>,
            ) -> Result<Self, D::Error> {
                use super::validator::format;
                let text = String::read(source, at)?;
                // Each crate takes more spellings than the format has, and `agentbind run` must agree.
                let read = format::accepts($format, &text).then(|| $parse(&text).ok()).flatten();
                read.ok_or_else(|| at.fail(format::violation($format)))
            }
        }
    };
}

#[cfg(feature = "jiff")]
formatted!(jiff::Timestamp, "date-time", jiff_timestamp, ToString::to_string);
#[cfg(feature = "jiff")]
formatted!(jiff::civil::Date, "date", str::parse, ToString::to_string);
#[cfg(feature = "chrono")]
formatted!(chrono::DateTime<chrono::Utc>, "date-time", str::parse, chrono_text);
#[cfg(feature = "chrono")]
formatted!(chrono::NaiveDate, "date", str::parse, ToString::to_string);
#[cfg(feature = "uuid")]
formatted!(uuid::Uuid, "uuid", str::parse, ToString::to_string);

/// Like chrono, it passes over the digits after a nanosecond, which jiff would refuse.
#[cfg(feature = "jiff")]
fn jiff_timestamp(text: &str) -> Result<jiff::Timestamp, jiff::Error> {
    let Some((whole, rest)) = text.split_once('.') else { return text.parse() };
    let zone = rest.trim_start_matches(|it: char| it.is_ascii_digit());
    format!("{whole}.{:.9}{zone}", &rest[..rest.len() - zone.len()]).parse()
}

#[cfg(feature = "chrono")]
fn chrono_text(time: &chrono::DateTime<chrono::Utc>) -> String {
    time.to_rfc3339_opts(chrono::SecondsFormat::AutoSi, true)
}
