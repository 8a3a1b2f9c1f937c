//! Tells a credential from a setting where nobody has said which it is, as in a URL's query.

/// What the name of a credential ends in.
const ENDINGS: &[&str] = &[
    "accesskey",
    "accesstoken",
    "apikey",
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
    let mut spaced = String::new();
    for (character, before) in name.chars().zip([' '].into_iter().chain(name.chars())) {
        if character.is_uppercase() && before.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(character.to_ascii_lowercase());
    }
    let mut words = spaced.rsplit(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    match (words.next(), words.next()) {
        (Some("key" | "token"), Some(before)) => !HARMLESS.contains(&before),
        (last, _) => last.is_some_and(|last| ENDINGS.contains(&last)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_is_known_by_the_end_of_its_name() {
        for name in ["key", "apiKey", "API_KEY_2", "X-Auth-Token", "apikey", "GITHUB_PAT", "sig"] {
            assert!(names_credential(name), "{name}");
        }
        for name in
            ["", "format", "max_tokens", "sort_key", "nextPageToken", "monkey", "key_points"]
        {
            assert!(!names_credential(name), "{name}");
        }
    }
}
