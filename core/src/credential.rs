//! Tells a credential from a setting where nobody has said which it is, as in a URL's query.

/// What the name of a credential ends in.
const ENDINGS: &[&str] = &[
    "accesskey",
    "accesstoken",
    "apikey",
    "apikeys",
    "apisecret",
    "apitoken",
    "appkey",
    "auth",
    "authorization",
    "authtoken",
    "bearer",
    "clientsecret",
    "credential",
    "credentials",
    "jwt",
    "key",
    "pass",
    "passphrase",
    "passwd",
    "password",
    "pat",
    "privatekey",
    "secret",
    "secretkey",
    "sig",
    "signature",
    "token",
];

/// Words that make a key or a token something else: `sort_key`, `next_page_token`.
const HARMLESS: &[&str] = &[
    "cache",
    "continuation",
    "cursor",
    "foreign",
    "group",
    "idempotency",
    "issue",
    "next",
    "object",
    "page",
    "pagination",
    "partition",
    "primary",
    "project",
    "public",
    "row",
    "sort",
    "stop",
    "sync",
];

/// Whether a parameter, header or variable is named like a credential: `apiKey`, `X-Auth-Token`.
pub fn names_credential(name: &str) -> bool {
    match words(name).iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
        ["no", ..] => false,
        [.., before, "key" | "token"] => !HARMLESS.contains(before),
        [.., last] if ENDINGS.contains(last) => true,
        [.., "env" | "file" | "header" | "id" | "name" | "path"] => false,
        words => {
            words.windows(2).any(|it| matches!(it, ["api" | "private" | "secret", "key" | "keys"]))
        }
    }
}

/// The words of a name, in lower case and without digits.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (character, before) in name.chars().zip([' '].into_iter().chain(name.chars())) {
        if character.is_uppercase() && before.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(character.to_ascii_lowercase());
    }
    spaced
        .split(|c: char| !c.is_alphabetic())
        .filter(|it| !it.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Whether a named value is kept secret. Only one that is plainly a setting is not.
pub fn is_credential(name: &str, value: &str) -> bool {
    let is_path = ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start));
    let is_setting = match value.split_once("://") {
        // A password, or a token in the path, gives a URL away.
        Some((_, rest)) => !rest.contains('@') && has_only_words(rest),
        None => is_path || value.get(1..3) == Some(":\\") || is_ordinary(value),
    };
    let names_setting = match words(name).iter().map(String::as_str).collect::<Vec<_>>().as_slice()
    {
        [.., "app" | "key" | "session", "id"] => false,
        [
            ..,
            "id" | "ids" | "limit" | "model" | "port" | "region" | "size" | "timeout" | "version",
        ] => true,
        _ => false,
    };
    names_credential(name) || !is_setting && !names_setting
}

/// Whether text reads like `json`, `us-east-1` or `2024-02-15-preview`, and not like a token.
pub fn is_ordinary(text: &str) -> bool {
    text.len() <= 24 && has_only_words(text)
}

fn has_only_words(text: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric()).all(|word| {
        let capitals = word.chars().filter(|c| c.is_uppercase()).count();
        let is_cased = capitals * 4 <= word.len() || capitals == word.len();
        word.len() <= 3
            || word.len() <= 5 && word.chars().all(|c| c.is_ascii_digit())
            || word.len() <= 15 && word.chars().all(char::is_alphabetic) && is_cased
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_is_known_by_the_end_of_its_name() {
        for name in [
            "key",
            "apiKey",
            "API_KEY_2",
            "X-Auth-Token",
            "apikey",
            "GITHUB_PAT",
            "sig",
            "api_keys",
            "SECRET_KEY_BASE",
        ] {
            assert!(names_credential(name), "{name}");
        }
        for name in [
            "",
            "format",
            "max_tokens",
            "sort_key",
            "nextPageToken",
            "monkey",
            "key_points",
            "--no-auth",
            "api_key_file",
        ] {
            assert!(!names_credential(name), "{name}");
        }
    }

    #[test]
    fn only_what_is_plainly_a_setting_is_no_secret() {
        let settings = ["json", "true", "us-east-1", "2024-02-15-preview", "/srv/a1b2c3", "v2"];
        for value in settings.into_iter().chain(["https://api.example.com/v1", "8080"]) {
            assert!(!is_credential("mode", value) && is_credential("key", value), "{value}");
        }
        for value in ["hunter2", "sk-SECRET123", "12345678", "aBcDeFgH", "postgres://me:pw@db/a"] {
            assert!(is_credential("mode", value), "{value}");
        }
        assert!(!is_credential("TEAM_ID", "T0123ABCD") && is_credential("SESSION_ID", "T0123ABCD"));
    }
}
