//! What the name of an OpenAI model says about it.

use super::super::provider::Provider;

/// `(5, 6)` for `gpt-5.6-luna`.
pub(super) fn gpt_version(model: &str) -> Option<(u8, u8)> {
    let version = model.trim_start_matches("ft:").strip_prefix("gpt-")?.split(['-', ':']).next()?;
    let (major, minor) = version.trim_end_matches('o').split_once('.').unzip();
    let major = major.unwrap_or(version.trim_end_matches('o')).parse().ok()?;
    // Azure writes 3.5 as 35.
    Some(if major == 35 { (3, 5) } else { (major, minor.unwrap_or("0").parse().ok()?) })
}

/// Whether it is one of OpenAI's models that reason.
pub(super) fn reasons(model: &str) -> bool {
    gpt_version(model) >= Some((5, 0))
        || Provider::of(model) == Some(Provider::OpenAi) && !model.contains("gpt-")
}
