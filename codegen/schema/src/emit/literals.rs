//! Literals, as a person would write them.

use proc_macro2::{Literal, TokenStream};

/// JSON text as a raw string where that is safe, since JSON is full of quotes.
pub fn json_literal(value: &serde_json::Value) -> Literal {
    let json = value.to_string();
    let is_plain = json.chars().all(|character| character == ' ' || character.is_ascii_graphic());
    let hashes = ["", "#", "##"]
        .into_iter()
        .find(|hashes| is_plain && !json.contains(&format!("\"{hashes}")));
    let raw = hashes.and_then(|hashes| format!("r{hashes}\"{json}\"{hashes}").parse().ok());
    raw.unwrap_or_else(|| Literal::string(&json))
}

/// An integer, with its digits in threes if it is long.
pub fn number(value: i128) -> TokenStream {
    suffixed(value, "")
}

pub(super) fn suffixed(value: i128, suffix: &str) -> TokenStream {
    let mut digits = value.unsigned_abs().to_string();
    if digits.len() > 5 {
        (1..=digits.len() - 3).rev().step_by(3).for_each(|at| digits.insert(at, '_'));
    }
    let sign = if value < 0 { "-" } else { "" };
    format!("{sign}{digits}{suffix}").parse().expect("that is an integer")
}
