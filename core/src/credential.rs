//! The one rule that tells a credential from other values where nobody has marked it.
//!
//! A name says how likely a credential is, and where it leaves doubt the value decides.

use serde_json::Value;

/// The variables in which model providers' own tools look for a key.
pub const PROVIDER_KEYS: &[&str] = &[
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "AZURE_OPENAI_API_KEY",
    "DEEPSEEK_API_KEY",
    "GEMINI_API_KEY",
    "GROQ_API_KEY",
    "MISTRAL_API_KEY",
    "OPENAI_ADMIN_KEY",
    "OPENAI_API_KEY",
    "OPENROUTER_API_KEY",
    "XAI_API_KEY",
];

/// Last words that leave no doubt.
const CERTAIN: &str = "accesskey accesstoken apikey apikeys apisecret apitoken appkey authtoken \
    bearer clientsecret jwt passphrase passwd password privatekey secret secretkey";

/// Words before `key` or `token` that leave none.
const QUALIFIERS: &str = "access admin api app auth bearer consumer encryption id license master \
    private refresh secret session signing subscription";

/// Words that make a key or a token something else: `sort_key`, `next_page_token`.
const HARMLESS: &str = "cache continuation cursor foreign group idempotency issue next object \
    page pagination partition primary project public row sort stop sync";

/// More of them. What identifies a server in saved runs was worked out without these.
const PAGING: &str = "after backward before change delta forward last marker paging prev \
    previous progress resume scroll skip start starting";

/// Last words of what chooses an account or a format, and opens nothing.
const SETTINGS: &str = "accept account agent date encoding id ids language limit locale model org \
    organization port project region size team tenant timeout type version workspace";

/// What code calls the objects from which it reads a setting.
const HOLDERS: &str = "args argv cfg conf config ctx env options opts os params process props req \
    request self settings this";

/// How much a name says.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Likelihood {
    /// It is a credential only in a request: `signature`.
    InARequest,
    /// It names other things as often: `key`, `auth`.
    Possible,
    /// It may also be a word of a text or the name of a coin: `token`.
    Likely,
    Certain,
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|it| it == word)
}

fn likelihood(words: &[&str]) -> Option<Likelihood> {
    use Likelihood::{Certain, InARequest, Likely, Possible};
    Some(match *words {
        ["no", ..] => return None,
        [.., before, "key" | "token"] if is_among(before, HARMLESS) => return None,
        [.., before, "key" | "token"] if is_among(before, QUALIFIERS) => Certain,
        [.., "token"] => Likely,
        [.., "key" | "auth" | "authorization" | "credential" | "credentials" | "pass" | "pat"] => {
            Possible
        }
        [.., "sig" | "signature"] => InARequest,
        [.., last] if is_among(last, CERTAIN) => Certain,
        [.., "env" | "file" | "header" | "id" | "name" | "path"] => return None,
        _ => {
            let is_key = |it: &[&str]| matches!(it, ["api" | "private" | "secret", "key" | "keys"]);
            words.windows(2).any(is_key).then_some(Possible)?
        }
    })
}

/// The same of a field, a parameter or a header of a reply.
fn likelihood_in_data(name: &str) -> Option<Likelihood> {
    with_words(name, |words| match *words {
        ["has" | "is", _, ..] => None,
        [.., before, "key" | "token"] if is_among(before, PAGING) => None,
        [.., "pwd"] | [.., "api" | "private" | "secret", "keys"] => Some(Likelihood::Certain),
        // `password_confirmation`, `secret_key_base`, `auth_header`.
        [ref start @ .., "base" | "confirmation" | "header" | "text" | "value"] => {
            likelihood(start)
        }
        _ => likelihood(words),
    })
}

fn with_words<T>(name: &str, judge: impl FnOnce(&[&str]) -> T) -> T {
    judge(&words(name).iter().map(String::as_str).collect::<Vec<_>>())
}

/// Whether a name may be that of a credential: `apiKey`, `X-Auth-Token`, `key`.
pub fn names_credential(name: &str) -> bool {
    with_words(name, likelihood).is_some()
}

/// Whether a field's text is secret, or very likely so, whatever it is: `password`, `token`.
pub fn names_secret(name: &str) -> bool {
    likelihood_in_data(name) >= Some(Likelihood::Likely)
}

/// Whether the name leaves no doubt: `password`, `access_token`.
pub fn names_certain_secret(name: &str) -> bool {
    likelihood_in_data(name) == Some(Likelihood::Certain)
}

/// Whether a header of a reply, in lower case, holds a credential.
pub fn hands_out_a_credential(header: &str) -> bool {
    likelihood_in_data(header).is_some() || ["set-cookie", "mcp-session-id"].contains(&header)
}

/// Whether the value of a field or a parameter is secret.
pub fn is_secret(name: &str, value: &str) -> bool {
    likelihood_in_data(name).is_some_and(|it| it.admits(value))
}

impl Likelihood {
    fn admits(self, value: &str) -> bool {
        let is_blank = !value.chars().any(char::is_alphanumeric)
            || value.contains("[secret ")
            || is_among(&value.to_ascii_lowercase(), "false no none null true yes");
        let is_words =
            || value.chars().all(|c| c.is_alphabetic() || c == ' ') && has_only_words(value);
        match self {
            _ if is_blank => false,
            Self::Certain => true,
            // The address of a contract.
            _ if value.starts_with("0x") => false,
            Self::Likely => value.len() >= 6 && !is_words(),
            Self::Possible => match value.split_once(' ') {
                Some((scheme, rest)) => is_among(scheme, "Basic Bearer") && !is_ordinary(rest),
                None => is_random(value),
            },
            Self::InARequest => false,
        }
    }
}

/// Whether text was made by a machine to be unguessable, unlike `PROJ-123456`, a UUID or a file's name.
fn is_random(text: &str) -> bool {
    let extension = text.rsplit_once('.').filter(|(_, it)| it.len() <= 4);
    let is_file = extension.is_some() || text.contains('/') && !text.ends_with('=');
    let is_jumble = |run: &str| {
        run.len() >= 12 && run.chars().any(char::is_alphabetic) && {
            let capitals = run.chars().filter(char::is_ascii_uppercase).count();
            run.chars().filter(char::is_ascii_digit).count() > 2
                || (run.len() / 4 + 1..run.len()).contains(&capitals)
        }
    };
    let is_uuid = text.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    text.len() >= 16
        && !is_file
        && !is_uuid
        && text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_jumble)
}

/// Gives each secret in a named JSON value with its name. `is_marked` says which fields are secret
/// whatever they hold, and `None` from it passes over a field.
pub fn find_in<'v>(
    (name, value): (&'v str, &'v Value),
    is_marked: &dyn Fn(&str) -> Option<bool>,
    found: &mut dyn FnMut(&str, &Value),
) {
    let mut pending: Vec<(&'v str, &'v Value)> = vec![(name, value)];
    // The elements of an array share its name, which is judged once.
    let mut judged = ("", None);
    while let Some((name, value)) = pending.pop() {
        if value.is_string() && name != judged.0 {
            judged = (name, likelihood_in_data(name));
        }
        match (is_marked(name), value) {
            (None, _) => {}
            (Some(true), _) => found(name, value),
            (_, Value::String(text)) if judged.1.is_some_and(|it| it.admits(text)) => {
                found(name, value)
            }
            (_, Value::String(text)) => {
                in_text(text).for_each(|(name, it)| found(name, &it.into()))
            }
            (_, Value::Array(items)) => pending.extend(items.iter().rev().map(|it| (name, it))),
            (_, Value::Object(fields)) => {
                // `{ name: "DB_PASSWORD", value: … }`, and `client_secret: { value: … }`.
                let label = ["name", "key"].iter().find_map(|it| fields.get(*it)?.as_str());
                let of_value = label.filter(|it| names_secret(it)).unwrap_or(name);
                pending.extend(fields.iter().rev().map(|(key, it)| match key.as_str() {
                    "value" if names_secret(of_value) && is_marked(key) == Some(false) => {
                        (of_value, it)
                    }
                    key => (key, it),
                }));
            }
            _ => {}
        }
    }
}

/// Each secret in the URLs of a text, as it is written there: a password, or a value of a query.
pub fn in_urls(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let ends = |c: char| c.is_whitespace() || "\"'<>\\&#?".contains(c);
    let passwords = text.match_indices("://").filter_map(move |(at, _)| {
        let authority = text[at + 3..].split(|c| c == '/' || ends(c)).next()?;
        let password = authority.rsplit_once('@')?.0.split_once(':')?.1;
        Likelihood::Certain.admits(password).then_some(("password", password))
    });
    let queries = text.match_indices(['?', '&', '#']).filter_map(move |(at, _)| {
        let (name, value) = text[at + 1..].split(ends).next()?.split_once('=')?;
        // A template, such as `?token={token}`, holds none.
        let is_written = !value.starts_with(['{', '$', '[']);
        let likelihood = likelihood_in_data(name).filter(|_| is_written)?;
        let is_signed = likelihood == Likelihood::InARequest && !is_ordinary(value);
        (is_signed || likelihood.admits(value)).then_some((name, value))
    });
    passwords.chain(queries)
}

/// Each secret in a text, such as a file or a log: those of its URLs, and those that follow a name,
/// as in `DB_PASSWORD=…`. Prose and code have such names too, so the value must have a digit.
pub fn in_text(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let is_gap = |c: char| " \"'\\".contains(c);
    let pairs = text.match_indices(['=', ':']).filter_map(move |(at, _)| {
        let before = text[..at].trim_end_matches(is_gap);
        let name = before.rsplit(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).next()?;
        let after = text[at + 1..].trim_start_matches(is_gap);
        let token = ["Bearer ", "Basic "].iter().find_map(|it| after.strip_prefix(it));
        let ends = |c: char| c.is_whitespace() || is_gap(c) || "=:,;&})<>`".contains(c);
        let value = token.unwrap_or(after).split(ends).next()?;
        let is_literal =
            value.len() >= 6 && !value.contains(['(', '[', '{']) && !value.starts_with('$');
        let is_in_a_query = before[..before.len() - name.len()].ends_with(['?', '&']);
        let has_digit = value.contains(|c: char| c.is_ascii_digit());
        let is_found =
            is_literal && has_digit && !is_in_a_query && name.contains(char::is_alphabetic);
        let sign = &text[before.len()..text.len() - after.len()];
        (is_found
            && (token.is_some() || is_secret(name, value) && !is_expression(name, sign, value)))
        .then_some((name, value))
    });
    pairs.chain(in_urls(text))
}

/// Whether code reads the value from elsewhere. `sign` is all that lies between it and the name.
///
/// A password may have dots too, as `john.doe1` has, so the words of the path must say that it is code.
fn is_expression(name: &str, sign: &str, value: &str) -> bool {
    let path = value.trim_end_matches(['?', '!']);
    let is_identifier = |part: &str| {
        part.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && part.chars().all(|c| c.is_alphanumeric() || c == '_')
            && part.matches(|c: char| c.is_ascii_digit()).count() <= 3
            && words(part).iter().all(|it| it.len() <= 15)
    };
    let is_quoted = sign.ends_with(['"', '\'']);
    if is_quoted || !path.split('.').all(is_identifier) {
        return false;
    }
    // A file of variables has capitals and no spaces.
    let is_assignment = sign == " = " || sign == "=" && name.contains(char::is_lowercase);
    match path.split_once('.') {
        Some((first, _)) => is_among(first, HOLDERS) || is_assignment && names_credential(path),
        None => {
            let is_name = path.contains('_') && path.ends_with(char::is_alphabetic);
            sign == " = " && is_name && names_credential(path)
        }
    }
}

/// Whether a field of a write's result is the credential that the write is named after, as `sha1` is
/// of `createToken`.
pub fn is_made_by(write: &str, field: &str) -> bool {
    is_among(&field.to_ascii_lowercase(), "plain_text plaintext sha1 value") && names_secret(write)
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

/// Whether a value that a transport is given, as a header, a query or a variable, is secret. Most
/// are, so only one that is plainly a setting is not.
pub fn is_credential(name: &str, value: &str) -> bool {
    let is_path = ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start));
    let is_setting = match value.split_once("://") {
        // A password, or a token in the path, gives a URL away.
        Some((_, rest)) => !rest.contains('@') && has_only_words(rest),
        None => is_path || value.get(1..3) == Some(":\\") || is_ordinary(value),
    };
    let names_setting = with_words(name, |words| match words {
        [.., "app" | "key" | "session", "id"] => false,
        [.., last] => is_among(last, SETTINGS),
        [] => false,
    });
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
    fn where_a_name_leaves_doubt_the_value_decides() {
        let random = "9944b09199c62bcf9418ad846dd0e4bb";
        for (name, value, expected) in [
            ("password", "otter", true),
            ("password", "********", false),
            ("hasPassword", "perhaps", false),
            ("access_token", "otter", true),
            ("access_token", "[secret login.token]", false),
            ("token", "battery-staple-2", true),
            ("token", "ETH", false),
            ("token", "understanding", false),
            ("key", random, true),
            ("key", "PROJ-1234567890123", false),
            ("key", "checkoutButtonLabel", false),
            ("Key", "scans/9944b09199c62bcf.png", false),
            ("authorization", "Bearer 9944b09199c6", true),
            ("auth", "client_credentials", false),
            ("signature", random, false),
            ("nextToken", random, false),
            ("$skipToken", random, false),
            ("id", random, false),
            ("key", "3f2b8c1e-7a4d-4e9b-b1c2-9944b09199c6", false),
            ("token", "0xA0b86991c6218b36c1d1", false),
            ("password_confirmation", "otter", true),
            ("SECRET_KEY_BASE", "otter", true),
            ("api_keys", "otter", true),
            ("authorization_header", "Bearer 9944b09199c6", true),
        ] {
            assert_eq!(is_secret(name, value), expected, "{name}: {value}");
        }
    }

    #[test]
    fn secrets_are_found_at_any_depth_and_in_urls() {
        let value = serde_json::json!({
            "rows": [{ "password": ["a1", "b2"], "pin": 1234, "cursor": "/next?token=c3c3c3" }],
            "env": [{ "name": "DB_PASSWORD", "value": "d4" }, { "name": "MODE", "value": "fast" }],
            "client_secret": { "value": "e5", "expires": "soon" },
            "text": "See postgres://me:f6@db/a or <https://a.example/b?v=2&sig=g7g7g7g7>.",
            "help": "Call /a?token={token}, and set password = yours",
        });
        let mut all = Vec::new();
        let is_marked = |name: &str| (name != "cursor").then_some(name == "pin");
        find_in(("", &value), &is_marked, &mut |name, it| all.push(format!("{name}={it}")));
        all.sort();
        let expected = r#"DB_PASSWORD="d4" client_secret="e5" password="a1" password="b2" password="f6" pin=1234 sig="g7g7g7g7""#;
        assert_eq!(all.join(" "), expected);
    }

    #[test]
    fn a_text_gives_away_what_follows_a_name() {
        for line in [
            "token=ab12cd",
            "Server=db;Password=ab12cd;",
            r#"{\"apiKey\": \"ab12cd\"}"#,
            "Authorization: Bearer ab12cd",
        ] {
            assert_eq!(in_text(line).map(|it| it.1).collect::<Vec<_>>(), ["ab12cd"], "{line}");
        }
        assert_eq!(
            in_text("password: required at 12:30, key: PROJ-1, token = read(arg1)").count(),
            0
        );
    }

    #[test]
    fn an_expression_is_no_secret_and_a_password_with_dots_is() {
        for line in [
            "api_key = args.key2",
            "client_secret=config.oauth2.secret",
            "{ password: req.body.pass1 }",
            "token = login.oauth2Token;",
            "token = oauth2_token",
        ] {
            assert_eq!(in_text(line).next(), None, "{line}");
        }
        for (line, secret) in [
            ("api_key = 'args.key2'", "args.key2"),
            ("password = john.doe1", "john.doe1"),
            ("password = password1", "password1"),
            ("DB_PASSWORD=my.secret1", "my.secret1"),
            ("token = env.a81b72c63d54", "env.a81b72c63d54"),
        ] {
            assert_eq!(in_text(line).next().map(|it| it.1), Some(secret));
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
