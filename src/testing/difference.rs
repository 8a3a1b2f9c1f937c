//! How the arguments of a call differ from those of a recorded one.

use std::ops::ControlFlow;

use agentbind_core::pointer;

use crate::json::{Json, Shape};
use crate::secret::Hidden;

/// How many characters of a value are shown, and how many of them before the first that differs.
const SHOWN: usize = 100;
const SHOWN_BEFORE: usize = 40;

/// A value that two calls do not share.
pub(super) struct Difference {
    /// Where it is among the arguments, as in `.rows[2].name`.
    pub path: String,
    /// The same as a pointer into the record.
    pointer: String,
    recorded: Option<Json>,
    sent: Option<Json>,
}

/// A recorded call, and the paths in it that are passed over.
pub(super) struct Comparison<'a> {
    pub record: &'a Hidden,
    pub ignored: &'a [&'a str],
}

type Visit<'a> = &'a mut dyn FnMut(Difference) -> ControlFlow<()>;

impl Comparison<'_> {
    /// Visits each difference between the record's field `key` and `sent`, in the record's order.
    pub fn of_field(&self, key: &str, sent: &Json, visit: Visit<'_>) -> ControlFlow<()> {
        let (path, pointer) = (String::new(), pointer::join("", key));
        let (recorded, sent) = (self.record.get(key).cloned(), Some(sent.clone()));
        self.walk(Difference { path, pointer, recorded, sent }, visit)
    }

    fn walk(&self, pair: Difference, visit: Visit<'_>) -> ControlFlow<()> {
        if self.ignored.iter().any(|it| is_pattern_of(it, &pair.path)) {
            return ControlFlow::Continue(());
        }
        let (Some(recorded), Some(sent)) = (&pair.recorded, &pair.sent) else { return visit(pair) };
        if recorded.as_str() == sent.as_str() {
            return ControlFlow::Continue(());
        }
        let inner = |part: String, key: &str, recorded: Option<&Json>, sent: Option<&Json>| {
            let (path, pointer) = (pair.path.clone() + &part, pointer::join(&pair.pointer, key));
            Difference { path, pointer, recorded: recorded.cloned(), sent: sent.cloned() }
        };
        let has_secret_key = || {
            let keys = self.record.marks.iter().filter(|mark| mark.is_key);
            keys.filter_map(|it| pointer::split_last(&it.at)).any(|it| it.0 == pair.pointer)
        };
        match (recorded.shape(), sent.shape()) {
            (Shape::Array(old), Shape::Array(new)) => (0..old.len().max(new.len()))
                .map(|at| inner(format!("[{at}]"), &at.to_string(), old.get(at), new.get(at)))
                .try_for_each(|it| self.walk(it, visit)),
            // A path through a secret key would show it, so such an object is compared as a whole.
            (Shape::Object(old), Shape::Object(new)) if !has_secret_key() => old
                .keys()
                .chain(new.keys().filter(|key| !old.contains_key(*key)))
                .map(|key| inner(format!(".{key}"), key, old.get(key), new.get(key)))
                .try_for_each(|it| self.walk(it, visit)),
            _ if self.record.fits(&pair.pointer, sent) => ControlFlow::Continue(()),
            _ => visit(pair),
        }
    }
}

/// Whether a path is the pattern, in which `[*]` stands for any index.
pub(super) fn is_pattern_of(pattern: &str, path: &str) -> bool {
    let mut parts = pattern.split("[*]");
    let start = parts.next().and_then(|first| path.strip_prefix(first));
    let rest = parts.fold(start, |rest, part| {
        let index = rest?.strip_prefix('[')?;
        index
            .trim_start_matches(|it: char| it.is_ascii_digit())
            .strip_prefix(']')?
            .strip_prefix(part)
    });
    rest == Some("")
}

/// Visits the path of each value inside this one, which is at `path`.
pub(super) fn each_path(value: &Json, path: &str, visit: &mut dyn FnMut(&str)) {
    let inner: Vec<_> = match value.shape() {
        Shape::Array(items) => {
            items.into_iter().enumerate().map(|(at, it)| (format!("{path}[{at}]"), it)).collect()
        }
        Shape::Object(fields) => {
            fields.into_iter().map(|(key, it)| (format!("{path}.{key}"), it)).collect()
        }
        _ => Vec::new(),
    };
    for (path, value) in inner {
        visit(&path);
        each_path(&value, &path, visit);
    }
}

impl Difference {
    /// Its place and both values. `redact` hides the secrets that the run knows.
    pub fn describe(&self, step: &str, record: &Hidden, redact: &dyn Fn(&str) -> String) -> String {
        let place = redact(&format!("{step}{}", self.path));
        // Secrets are hidden before a text is cut, which could leave half of one.
        let [recorded, sent] =
            [&self.recorded, &self.sent].map(|it| it.as_ref().map(|it| redacted(it, redact)));
        let lacks_one = |sent: &Json| {
            let mut marks = record.marks_under(&self.pointer);
            marks.any(|mark| !sent.as_str().contains(&format!("[secret {}]", mark.name)))
        };
        let whole = |value: &Option<Json>| {
            value.as_ref().map_or("nothing".to_owned(), |it| match excerpt(it.as_str(), 0) {
                (start, true) => format!("{start}…"),
                (all, false) => all.to_owned(),
            })
        };
        let [old, new] = [&recorded, &sent].map(|it| it.as_ref()?.text());
        let (at, old, new) = match (old, new) {
            // The recorded run knew of a secret there, which this one does not.
            _ if sent.as_ref().is_some_and(lacks_one) => {
                (String::new(), whole(&recorded), "a value that may hold a secret".to_owned())
            }
            (Some(old), Some(new)) if old.len().max(new.len()) > SHOWN => {
                let same = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
                let around = |text: &str| {
                    let skipped = same.saturating_sub(SHOWN_BEFORE);
                    let (part, is_cut) = excerpt(text, skipped);
                    let [before, after] = [skipped > 0, is_cut].map(|it| if it { "…" } else { "" });
                    format!("{before}{}{after}", Json::string(part))
                };
                (format!(", from character {}", same + 1), around(&old), around(&new))
            }
            _ => (String::new(), whole(&recorded), whole(&sent)),
        };
        format!("`{place}` differs from the recording{at}: it has {new}, and had {old}")
    }
}

/// What is shown of a text after so many characters, and whether more follows.
fn excerpt(text: &str, skipped: usize) -> (&str, bool) {
    let offset = |count| text.char_indices().nth(count).map_or(text.len(), |(at, _)| at);
    let (start, end) = (offset(skipped), offset(skipped + SHOWN));
    (&text[start..end], end < text.len())
}

/// A short secret is recognized only where it is all of a text, so each is looked at alone.
fn redacted(value: &Json, redact: &dyn Fn(&str) -> String) -> Json {
    match (value.shape(), value.text()) {
        (Shape::Array(items), _) => Json::array(items.iter().map(|it| redacted(it, redact))),
        (Shape::Object(fields), _) => {
            Json::object(fields.iter().map(|(key, it)| (redact(key), redacted(it, redact))))
        }
        (_, Some(text)) => Json::string(&redact(&text)),
        _ => match redact(value.as_str()) {
            same if same == value.as_str() => value.clone(),
            hidden => Json::string(&hidden),
        },
    }
}
