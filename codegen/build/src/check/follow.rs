//! Follows a path through the schema of a result. `agentbind run --until` asks here too.

use std::ops::Range;

use agentbind_core::exact::{Value, equal};
use agentbind_core::recipe::SyntaxError;
use agentbind_core::recipe::path::{Facet, Part, Path, Selector};

use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Code, Diagnostic, closest, listed, quoted};
use crate::load::Document;
use crate::model::{Kinds, Outline};

/// What a path finds.
pub struct Found<'a> {
    /// Of the value, or under a wildcard of each of the values, without `null`.
    pub outline: Outline<'a>,
    /// The same with `null`, if that may be found.
    pub with_null: Outline<'a>,
    /// Whether the path has a `[*]`, a slice or a filter.
    pub has_wildcard: bool,
    /// For each filter, an element that it tests.
    pub filtered: Vec<Outline<'a>>,
    /// Each place on the way at which the schema allows no value.
    pub doubts: Vec<PossibleAbsence>,
    /// Whether the schema promises a value other than `null`.
    pub is_promised: bool,
    /// The same, of each element under its wildcards.
    pub are_elements_promised: bool,
    /// Whether the schema names each key, so that a mistyped one would have been found.
    pub is_listed: bool,
    /// Each deprecated field on the way, with its bytes in the path.
    pub deprecated: Vec<(String, Range<usize>)>,
    /// An unlisted key that an open schema lets pass, though it starts a listed one, and the help.
    pub split_key: Option<(Range<usize>, String)>,
}

/// A place where a path may find a field absent, or `null`.
pub struct PossibleAbsence {
    /// How many parts of the path lead there.
    pub depth: usize,
    /// The bytes of the last of those.
    pub range: Range<usize>,
    /// Whether it is `null` that may be there.
    pub is_null: bool,
    /// Whether it is in an element under a wildcard.
    pub is_in_element: bool,
}

/// A part of a path that can find nothing.
pub struct DeadEnd {
    /// The kind of mistake.
    pub code: &'static Code,
    /// The part's bytes in the path.
    pub range: Range<usize>,
    /// What is wrong.
    pub message: String,
    /// What the schema has there.
    pub label: String,
    /// What to write instead.
    pub help: Option<String>,
    /// The key that was meant, if it can stand in place of the part's text.
    pub meant: Option<String>,
}

/// A key that a path takes apart, as `a.@odata.nextLink` does.
struct SplitKey {
    /// The position of its last part.
    last: usize,
    help: String,
}

/// Refuses a filter and `$index`, for a path that stands outside any recipe.
pub fn self_contained(path: Path) -> Result<Path, SyntaxError> {
    let is_of_recipes =
        |it: &&Part| matches!(it.selector, Selector::Filter(_) | Selector::Position);
    match path.parts.iter().find(is_of_recipes) {
        Some(part) => Err(SyntaxError {
            message: "filters and `$index` stand only in a recipe".to_owned(),
            range: part.range.clone(),
        }),
        None => Ok(path),
    }
}

/// What `path` finds in the `result` at which it starts.
#[doc(hidden)]
pub fn follow<'a>(path: &Path, result: Outline<'a>) -> Result<Found<'a>, Box<DeadEnd>> {
    let text = &path.text;
    let mut found = Found::at(result);
    found.arrive(0, 0..path.head().len(), false);
    let mut split = None;
    for (position, part) in path.parts.iter().enumerate() {
        let parent = &found.outline;
        split = split_key(path, text, position, parent).or(split);
        let Some(child) = parent.select(&part.selector) else {
            let mut end = dead_end(path, text, position, parent);
            if let Some(key) = split.filter(|key| key.last >= position) {
                (end.help, end.meant) = (Some(key.help), None);
            }
            return Err(end.into());
        };
        // Any array may be too short for an index. A warning for each would say nothing.
        let (is_promised, optional) = match &part.selector {
            Selector::Key(key) if parent.requires(key) => (true, false),
            Selector::Key(key) => (false, parent.fields().contains(&&**key)),
            Selector::Index(_) => (false, false),
            Selector::Each(_) | Selector::Filter(_) | Selector::Position => (true, false),
        };
        if let Some(key) =
            split.as_ref().filter(|key| key.last > position && !is_promised && !optional)
        {
            found.split_key.get_or_insert((part.range.clone(), key.help.clone()));
        }
        if let Selector::Key(key) = &part.selector
            && parent.deprecates(key)
        {
            found.deprecated.push((key.clone(), part.range.clone()));
        }
        found.is_listed &= is_promised || optional || !matches!(part.selector, Selector::Key(_));
        // An element of a union that is no object has no such field.
        let is_object = parent.kinds() == Kinds::OBJECT || part.selector.is_wildcard();
        found.are_elements_promised &= !found.has_wildcard || is_promised && is_object;
        if let Selector::Filter(_) = part.selector {
            found.filtered.push(child.clone());
        }
        found.outline = child;
        found.has_wildcard |= part.selector.is_wildcard();
        found.is_promised &= is_promised || found.has_wildcard;
        found.arrive(position + 1, part.range.clone(), optional);
    }
    Ok(found)
}

impl DeadEnd {
    /// The diagnostic, for a path in the text at `pointer`.
    pub(super) fn at(self, document: &Document, pointer: &str, path: &Path) -> Diagnostic {
        let Self { code, range, message, label, help, meant } = self;
        let at = document.within(pointer, path.offset + range.start..path.offset + range.end);
        let error = Diagnostic::new(code, at, message).with_label(label);
        match meant {
            Some(meant) => error.with_replacement(&path.text[range], &meant),
            None => help.into_iter().fold(error, Diagnostic::with_help),
        }
    }
}

impl<'a> Found<'a> {
    /// What a path finds at its start.
    pub(super) fn at(outline: Outline<'a>) -> Self {
        Self {
            with_null: outline.clone(),
            outline,
            has_wildcard: false,
            filtered: Vec::new(),
            doubts: Vec::new(),
            is_promised: true,
            are_elements_promised: true,
            is_listed: true,
            deprecated: Vec::new(),
            split_key: None,
        }
    }

    /// The types that the whole value may have.
    pub fn kinds(&self) -> Kinds {
        if self.has_wildcard { Kinds::ARRAY } else { self.outline.kinds() }
    }

    /// The label for the whole value, where it is of the wrong type.
    pub fn label(&self) -> String {
        match self.has_wildcard {
            true => format!("its type is {}", self.outline.in_array()),
            false => what_it_is(&self.outline),
        }
    }

    /// Whether the path can find this value. A lone `null` is for the caller to judge.
    pub fn may_be(&self, value: &Value) -> bool {
        let fits = |value: &Value| {
            let mut cases = self.outline.alternatives();
            !value.is_null()
                && cases.any(|(case, _)| {
                    case.kinds().contains(Kinds::of(value))
                        && case.values().is_none_or(|all| all.iter().any(|it| equal(it, value)))
                })
        };
        match value {
            Value::Array(all) if self.has_wildcard => all
                .iter()
                .all(|it| fits(it) || it.is_null() && self.with_null.kinds().meets(Kinds::NULL)),
            _ => !self.has_wildcard && fits(value),
        }
    }

    /// Takes in that `depth` parts, the last at `range`, led to `outline`.
    fn arrive(&mut self, depth: usize, range: Range<usize>, optional: bool) {
        let (kinds, is_in_element) = (self.outline.kinds(), self.has_wildcard);
        let nullable = kinds.meets(Kinds::NULL) && !self.outline.is_unknown();
        for (_, is_null) in [(optional, false), (nullable, true)].into_iter().filter(|it| it.0) {
            self.doubts.push(PossibleAbsence {
                depth,
                range: range.clone(),
                is_null,
                is_in_element,
            });
        }
        *if is_in_element { &mut self.are_elements_promised } else { &mut self.is_promised } &=
            !kinds.meets(Kinds::NULL);
        self.with_null = self.outline.clone();
        if kinds != Kinds::NULL {
            self.outline.exclude_null();
        }
    }
}

/// A field of `parent` whose name is the text of several parts, from the one at `position`.
fn split_key(path: &Path, text: &str, position: usize, parent: &Outline) -> Option<SplitKey> {
    let start = path.parts[position].range.start;
    let before = text[..start].strip_suffix('.')?;
    let mut later = path.parts.iter().enumerate().skip(position + 1);
    let (last, part) = later.rfind(|(_, part)| parent.lists(&text[start..part.range.end]))?;
    let (name, after) = (&text[start..part.range.end], &text[part.range.end..]);
    let meant = format!("{before}{}{after}", Selector::Key(name.into()));
    let help = format!("{} is one key, so write {}", quoted(name), quoted(&meant));
    Some(SplitKey { last, help })
}

fn dead_end(path: &Path, text: &str, position: usize, parent: &Outline) -> DeadEnd {
    let (before, part) = (&path.parts[..position], &path.parts[position]);
    let so_far = path.prefix(position);
    let range = part.range.clone();
    let end =
        |code, message, label| DeadEnd { code, range, message, label, help: None, meant: None };
    let (kinds, known) = (parent.kinds(), parent.fields());
    match &part.selector {
        Selector::Key(key) if kinds.meets(Kinds::OBJECT) => {
            let verb = if path.head() == path.step && !path.step.starts_with(['$', '@']) {
                "returns"
            } else {
                "has"
            };
            let message = format!("{} {verb} no field {}", quoted(path.head()), quoted(key));
            let has = if known.is_empty() { "no fields".into() } else { listed(&known) };
            let mut end =
                end(&recipe::UNKNOWN_FIELD, message, format!("{} {has}", owner(path, before)));
            if let Some(meant) = closest(key, known) {
                let spelled = Selector::Key(meant.into()).to_string();
                let is_dotted = spelled.starts_with('.') && text[..part.range.start].ends_with('.');
                end.meant = is_dotted.then(|| meant.to_owned());
                let shown = end.meant.clone().unwrap_or_else(|| format!("{so_far}{spelled}"));
                end.help = Some(format!("did you mean {}?", quoted(&shown)));
            }
            end
        }
        key @ Selector::Key(_) => {
            let message = format!("{} is not an object, so it has no fields", quoted(so_far));
            let [each, first] = ["*", "0"].map(|n| quoted(&format!("{so_far}[{n}]{key}")));
            let help = format!("{each} reads each element, and {first} the first");
            DeadEnd {
                help: kinds.meets(Kinds::ARRAY).then_some(help),
                ..end(&recipe::NOT_AN_OBJECT, message, format!("its type is {parent}"))
            }
        }
        _ if kinds.meets(Kinds::ARRAY) => {
            let selector = quoted(&text[part.range.clone()]);
            let message = format!("{} has no element {selector}", quoted(so_far));
            end(&recipe::UNKNOWN_FIELD, message, "its schema allows no array that long".into())
        }
        _ => end(
            &recipe::NOT_AN_ARRAY,
            format!("{} is not an array", quoted(so_far)),
            what_it_is(parent),
        ),
    }
}

/// The fields of which a body that is no error in disguise has some: those that its schema lists,
/// and those that these paths read in it. There are none if the schema lists none.
pub fn expected_fields<'p>(
    body: &Outline,
    paths: impl IntoIterator<Item = &'p Path>,
) -> Vec<String> {
    let mut fields = body.fields();
    let first_key = |path: &'p Path| {
        path.selectors()
            .find_map(|it| if let Selector::Key(key) = it { Some(&**key) } else { None })
    };
    let paths = paths.into_iter().filter(|path| path.facet == Facet::Value);
    for key in paths.filter_map(first_key) {
        fields.extend((!fields.is_empty() && !fields.contains(&key)).then_some(key));
    }
    fields.into_iter().map(str::to_owned).collect()
}

/// The label for a value that is of the wrong type.
pub fn what_it_is(outline: &Outline) -> String {
    match outline.fields().as_slice() {
        [] => format!("its type is {outline}"),
        known => format!("it is an object with {}", listed(known)),
    }
}

/// The subject and verb for the fields at the end of these parts: `rows have`.
fn owner(path: &Path, parts: &[Part]) -> String {
    let key = parts.iter().enumerate().rev().find_map(|(position, part)| match &part.selector {
        Selector::Key(key) => Some((key, position + 1 == parts.len())),
        _ => None,
    });
    match key {
        Some((key, true)) => format!("{key} has"),
        Some((key, false)) => format!("{key} have"),
        None if parts.is_empty() && path.step.starts_with(['$', '@']) => "it has".into(),
        None if parts.is_empty() => "the result has".into(),
        None => "its elements have".into(),
    }
}
