//! JSON as text, which is how a run holds results and arguments.
//!
//! A tree rounds numbers to 64 bits and takes many times the text's memory, so one is only ever
//! built for a moment, or for a caller who asks.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};
use std::{fmt, io};

use agentbind_core::Kinds;
use agentbind_core::plan;
use agentbind_core::recipe::query::Unwritable;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::exact::__support::{Origin, read_str};
use crate::exact::{self, Exact, Map};
use crate::file::stored::{self, Stored};
use crate::lock::lock;

/// One JSON value as its text, in which each number has every digit that it was written with.
///
/// The text is valid, has no white space between its tokens and no key twice in one object. Clones
/// share it. Two are equal if their [`canonical`](Self::canonical) texts are. serde_json reads and
/// writes it as it is.
///
/// ```
/// use agentbind::Json;
///
/// let invoice = Json::parse(r#"{ "total": 99999999999999.99 }"#.to_owned())?;
/// assert_eq!(invoice.get("total").unwrap().as_str(), "99999999999999.99");
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone)]
pub struct Json(Arc<Shared>);

struct Shared {
    text: Box<str>,
    /// The content of each large file whose handle it has, which thus lasts as long as the text.
    files: Box<[Arc<Stored>]>,
    /// Only for a caller who asks to borrow one.
    tree: OnceLock<Box<Value>>,
    /// The members of each large array or object that a path has gone through, by where it starts.
    /// Each element of a fan-out may follow a path into the same text.
    members: Mutex<BTreeMap<usize, Arc<Members>>>,
}

/// An array or object that is shorter is read again for each path.
const SHORTEST_INDEXED: usize = 4096;

/// How many levels our own files and requests may put around a value.
const OUTER_LEVELS: usize = 32;

/// Where in a text the elements of an array are, or the fields of an object.
pub(crate) struct Members {
    pub elements: Vec<Range<usize>>,
    pub fields: Map<Range<usize>>,
}

/// The top level of a [`Json`], to match on.
pub(crate) enum Shape {
    Null,
    /// A string, a number or a boolean.
    Scalar,
    Array(Vec<Json>),
    Object(Map<Json>),
}

impl Json {
    /// Takes over a text. Of a key that an object has twice, the last counts.
    ///
    /// # Errors
    ///
    /// If it is not JSON, is nested more than 127 deep, or has a number beyond the range of `f64`.
    pub fn parse(text: String) -> Result<Self, serde_json::Error> {
        Self::parse_or_return(text).map_err(|broken| broken.error)
    }

    pub(crate) fn parse_or_return(text: String) -> Result<Self, BrokenJson> {
        let (mut check, mut reader) = (Check::default(), serde_json::Deserializer::from_str(&text));
        if let Err(error) = (&mut check).deserialize(&mut reader).and_then(|()| reader.end()) {
            return Err(BrokenJson { text, error });
        }
        let json = Self::of_valid(without_space(text));
        Ok(if check.may_repeat_a_key { json.without_repeated_keys() } else { json })
    }

    /// Reads what we wrote ourselves, in which a value as deep as any may lie some levels down.
    pub(crate) fn parse_nested(text: &str) -> Option<Self> {
        fn within(part: Part<'_>, levels: usize) -> Option<Json> {
            match part.0.parse() {
                Err(error) if is_too_deep(&error) => {
                    let inner = |it| within(it, levels.checked_sub(1)?);
                    let Some(fields) = part.fields() else {
                        let elements = part.elements()?.into_iter().map(inner);
                        return elements.collect::<Option<Vec<_>>>().map(Json::array);
                    };
                    let fields = fields.into_iter().map(|(key, it)| Some((key, inner(it)?)));
                    fields.collect::<Option<Vec<_>>>().map(Json::object)
                }
                parsed => parsed.ok(),
            }
        }
        within(Part(serde_json::from_str::<&RawValue>(text).ok()?.get()), OUTER_LEVELS)
    }

    fn of_valid(text: impl Into<Box<str>>) -> Self {
        let text = text.into();
        Self(Arc::new(Shared {
            files: stored::named_in(&text),
            text,
            tree: OnceLock::new(),
            members: Mutex::default(),
        }))
    }

    fn without_repeated_keys(self) -> Self {
        if let Some(fields) = self.fields() {
            Self::object(fields.into_iter().map(|(key, it)| (key, it.without_repeated_keys())))
        } else if let Some(elements) = self.elements() {
            Self::array(elements.into_iter().map(Self::without_repeated_keys))
        } else {
            self
        }
    }

    /// `null`
    pub fn null() -> Self {
        Self::of_valid("null")
    }

    /// A string.
    pub fn string(text: &str) -> Self {
        Self::of_valid(quoted(text))
    }

    /// An array of these elements.
    pub fn array(elements: impl IntoIterator<Item = Self>) -> Self {
        let elements = Vec::from_iter(elements);
        let mut text = String::with_capacity(
            elements.iter().map(|it| it.as_str().len() + 1).sum::<usize>() + 1,
        );
        text.push('[');
        for element in elements {
            text.extend([if text.len() > 1 { "," } else { "" }, element.as_str()]);
        }
        Self::of_valid(text + "]")
    }

    /// An object of these fields, in order. Of a key that is given twice, the last counts.
    pub fn object<K: Into<String>>(fields: impl IntoIterator<Item = (K, Self)>) -> Self {
        let fields: Map<Self> = fields.into_iter().map(|(key, it)| (key.into(), it)).collect();
        let length: usize = fields.iter().map(|(key, it)| key.len() + it.as_str().len() + 4).sum();
        let mut text = String::with_capacity(length + 1);
        text.push('{');
        for (key, field) in fields {
            text.extend([
                if text.len() > 1 { "," } else { "" },
                &quoted(&key),
                ":",
                field.as_str(),
            ]);
        }
        Self::of_valid(text + "}")
    }

    /// The JSON text. That of a string has its quotes and escapes.
    pub fn as_str(&self) -> &str {
        &self.0.text
    }

    /// The files in it that are not in memory, each as often as it is there.
    pub(crate) fn files(&self) -> &[Arc<Stored>] {
        &self.0.files
    }

    /// A tree of it, whose numbers are rounded to 64 bits.
    pub fn to_value(&self) -> Value {
        // serde_json takes an object with one of its private keys for something else.
        let text = Some(self.as_str()).filter(|it| !it.contains("$serde_json::private::"));
        text.and_then(|it| serde_json::from_str(it).ok()).unwrap_or_else(|| {
            if let Some(fields) = self.fields() {
                fields.into_iter().map(|(key, it)| (key, it.to_value())).collect()
            } else if let Some(elements) = self.elements() {
                elements.iter().map(Self::to_value).collect()
            } else {
                serde_json::from_str(self.as_str()).unwrap_or_default()
            }
        })
    }

    /// The same, kept for as long as the text is. A run itself never asks for it.
    pub(crate) fn tree(&self) -> &Value {
        self.0.tree.get_or_init(|| self.to_value().into())
    }

    /// As a result that came with this status, also if `T` is a type that arguments have too.
    pub(crate) fn read<T: Exact>(&self, status: Option<u16>) -> Result<T, exact::Error> {
        read_str(self.as_str(), Origin::Server(status))
    }

    /// The first number that would be another after a pass through a tree.
    pub(crate) fn first_rounded(&self) -> Option<&str> {
        let numbers = self.part().scalars().filter(|it| it.kind() == Kinds::NUMBER);
        let mut lossy = numbers.filter(|it| it.to_json() != it.to_json().to_value());
        lossy.next().map(Part::as_str)
    }

    /// A tree that was made from this text and has since lost fields, with its digits again.
    pub(crate) fn restore_digits(&self, tree: &Value) -> Self {
        match (self.shape(), tree) {
            (Shape::Object(own), Value::Object(kept)) => Self::object(
                own.iter().filter_map(|(key, it)| Some((key, it.restore_digits(kept.get(key)?)))),
            ),
            (Shape::Array(own), Value::Array(kept)) => {
                Self::array(own.iter().zip(kept).map(|(it, kept)| it.restore_digits(kept)))
            }
            _ => self.clone(),
        }
    }

    /// Whether it has more levels of arrays and objects than this, as one made from a tree may.
    pub(crate) fn is_deeper_than(&self, levels: usize) -> bool {
        // Counting is much faster than following strings, and most texts have too few brackets.
        if self.as_str().bytes().filter(|byte| matches!(byte, b'{' | b'[')).count() <= levels {
            return false;
        }
        let (mut depth, mut in_string, mut is_escaped) = (0, false, false);
        for &byte in self.as_str().as_bytes() {
            match byte {
                _ if is_escaped => is_escaped = false,
                b'\\' => is_escaped = true,
                b'"' => in_string = !in_string,
                b'{' | b'[' if !in_string && depth == levels => return true,
                b'{' | b'[' if !in_string => depth += 1,
                b'}' | b']' if !in_string => depth -= 1,
                _ => {}
            }
        }
        false
    }

    pub(crate) fn shape(&self) -> Shape {
        let container =
            self.fields().map(Shape::Object).or_else(|| self.elements().map(Shape::Array));
        container.unwrap_or(if self.is_null() { Shape::Null } else { Shape::Scalar })
    }

    /// A copy with `value` under these keys. `null` on the way becomes an object, and anything else
    /// that is none stays as it is.
    pub(crate) fn with(&self, keys: &[impl AsRef<str>], value: Self) -> Self {
        let Some((key, rest)) = keys.split_first() else { return value };
        let Some(mut fields) = self.fields().or(self.is_null().then(Map::new)) else {
            return self.clone();
        };
        let field = fields.entry(key.as_ref().to_owned()).or_default();
        *field = field.with(rest, value);
        Self::object(fields)
    }

    /// The same where a key may be an index. `null` then becomes an array, and holds the place of
    /// each earlier element that is not there.
    pub(crate) fn with_at(&self, keys: &[plan::Key], value: Self) -> Self {
        match keys {
            [] => value,
            [plan::Key::Name(name), rest @ ..] => {
                self.with(&[name], self.get(name).unwrap_or_default().with_at(rest, value))
            }
            [plan::Key::Index(index), rest @ ..] => {
                let Some(mut elements) = self.elements().or(self.is_null().then(Vec::new)) else {
                    return self.clone();
                };
                elements.resize(elements.len().max(index + 1), Self::null());
                elements[*index] = elements[*index].with_at(rest, value);
                Self::array(elements)
            }
        }
    }

    /// A copy of an object without this field.
    pub(crate) fn without(&self, key: &str) -> Self {
        let rest = self.fields().map(|all| Self::object(all.into_iter().filter(|it| it.0 != key)));
        rest.unwrap_or_else(|| self.clone())
    }

    /// As a URL or a text holds it, with an array joined by commas.
    pub(crate) fn joined(&self) -> Result<String, Unwritable> {
        let is_integer = |text: &str| !text.contains(['.', 'e', 'E']) && text != "-0";
        match (self.shape(), self.text()) {
            (Shape::Object(_), _) => Err(Unwritable::Object),
            (Shape::Array(items), _) => {
                let text = |it: &Self| if it.is_null() { Ok(String::new()) } else { it.joined() };
                let texts = items.iter().map(text).collect::<Result<Vec<_>, _>>()?;
                let is_split = texts.iter().any(|it| it.contains(','));
                if is_split { Err(Unwritable::Delimiter(',')) } else { Ok(texts.join(",")) }
            }
            (_, Some(text)) => Ok(text.into_owned()),
            _ if is_integer(self.as_str()) => Ok(self.to_string()),
            _ => Ok(self.canonical()),
        }
    }

    /// Those of the array or object in this range of the text.
    pub(crate) fn members(&self, range: Range<usize>) -> Arc<Members> {
        let find = || {
            let part = Part(&self.as_str()[range.clone()]);
            let place = |it| self.range_of(it);
            Arc::new(Members {
                elements: part.elements().into_iter().flatten().map(place).collect(),
                fields: part
                    .fields()
                    .into_iter()
                    .flatten()
                    .map(|(key, it)| (key, place(it)))
                    .collect(),
            })
        };
        match range.len() < SHORTEST_INDEXED {
            true => find(),
            false => lock(&self.0.members).entry(range.start).or_insert_with(find).clone(),
        }
    }

    /// Where a field is, of the object in this range of the text.
    pub(crate) fn field(&self, range: Range<usize>, key: &str) -> Option<Range<usize>> {
        match range.len() < SHORTEST_INDEXED {
            true => Part(&self.as_str()[range]).get(key).map(|it| self.range_of(it)),
            false => self.members(range).fields.get(key).cloned(),
        }
    }

    fn range_of(&self, part: Part<'_>) -> Range<usize> {
        let start = part.0.as_ptr().addr() - self.as_str().as_ptr().addr();
        start..start + part.0.len()
    }

    /// The range of the whole text.
    pub(crate) fn whole(&self) -> Range<usize> {
        0..self.as_str().len()
    }

    /// The value in a range that [`Self::members`] gave.
    pub(crate) fn at(&self, range: Range<usize>) -> Self {
        if range == self.whole() { self.clone() } else { Self::of_valid(&self.as_str()[range]) }
    }

    /// Whether it is `null`.
    pub fn is_null(&self) -> bool {
        self.as_str() == "null"
    }

    /// Whether it is an array.
    pub fn is_array(&self) -> bool {
        self.as_str().starts_with('[')
    }

    /// Whether it is an object.
    pub fn is_object(&self) -> bool {
        self.as_str().starts_with('{')
    }

    /// Its type. Any number is of both kinds of number.
    pub(crate) fn kind(&self) -> Kinds {
        kind(self.as_str())
    }

    /// What a string says, without its quotes and escapes.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        unquoted(self.as_str())
    }

    /// A field of an object.
    pub fn get(&self, key: &str) -> Option<Self> {
        let object = self.is_object().then(|| self.whole())?;
        Some(self.at(self.field(object, key)?))
    }

    /// The value at a JSON Pointer.
    pub fn pointer(&self, pointer: &str) -> Option<Self> {
        if !pointer.starts_with('/') {
            return pointer.is_empty().then(|| self.clone());
        }
        let found = agentbind_core::pointer::segments(pointer).try_fold(self.part(), |at, key| {
            at.get(&key).or_else(|| at.elements()?.get(key.parse::<usize>().ok()?).copied())
        });
        found.map(Part::to_json)
    }

    /// The elements of an array.
    pub fn elements(&self) -> Option<Vec<Self>> {
        Some(self.part().elements()?.into_iter().map(Part::to_json).collect())
    }

    /// The fields of an object, in order.
    pub fn fields(&self) -> Option<Map<Self>> {
        Some(self.part().fields()?.into_iter().map(|(key, it)| (key, it.to_json())).collect())
    }

    pub(crate) fn part(&self) -> Part<'_> {
        Part(self.as_str())
    }

    /// The one text of all that mean the same: keys are sorted, and strings and numbers have one
    /// spelling. `5.0` is `5`, and no digit is lost.
    pub fn canonical(&self) -> String {
        let mut text = String::with_capacity(self.as_str().len());
        self.part().write_canonical(&mut text);
        text
    }

    /// The order of two numbers, by all their digits, or of two strings.
    pub(crate) fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self.text(), other.text()) {
            (Some(left), Some(right)) => Some(left.cmp(&right)),
            _ => Some(Decimal::of(self.as_str())?.compare(&Decimal::of(other.as_str())?)),
        }
    }

    /// Writes it on several lines, indented by two spaces, and with no line break at the end.
    ///
    /// # Errors
    ///
    /// If `out` fails.
    pub fn write_pretty(&self, out: &mut dyn io::Write) -> io::Result<()> {
        write_pretty([self.as_str()], out)
    }
}

/// Indents JSON that is given in pieces, each of whole tokens, so that they need not be joined.
///
/// # Errors
///
/// If `out` fails.
pub fn write_pretty<'a>(
    pieces: impl IntoIterator<Item = &'a str>,
    out: &mut dyn io::Write,
) -> io::Result<()> {
    let (mut depth, mut has_opened) = (0, false);
    let break_line = |out: &mut dyn io::Write, depth| write!(out, "\n{:1$}", "", 2 * depth);
    for token in pieces.into_iter().flat_map(tokens) {
        let closes = matches!(token, "}" | "]");
        depth -= usize::from(closes);
        if closes != has_opened {
            break_line(out, depth)?;
        }
        out.write_all(token.as_bytes())?;
        has_opened = matches!(token, "{" | "[");
        depth += usize::from(has_opened);
        match token {
            "," => break_line(out, depth)?,
            ":" => out.write_all(b" ")?,
            _ => {}
        }
    }
    Ok(())
}

/// A value inside the text of a [`Json`], to look at without a copy.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a>(&'a str);

impl<'a> Part<'a> {
    pub fn as_str(self) -> &'a str {
        self.0
    }

    pub fn to_json(self) -> Json {
        Json::of_valid(self.0)
    }

    pub fn elements(self) -> Option<Vec<Self>> {
        let text = Some(self.0).filter(|it| it.starts_with('['))?;
        let elements: Vec<&RawValue> = serde_json::from_str(text).ok()?;
        Some(elements.into_iter().map(|it| Self(it.get())).collect())
    }

    pub fn fields(self) -> Option<Map<Self>> {
        let mut fields = Map::new();
        self.each_field(|key, field| {
            fields.insert(key.into_owned(), field);
        })?;
        Some(fields)
    }

    pub fn get(self, wanted: &str) -> Option<Self> {
        let mut found = None;
        self.each_field(|key, field| found = (key == wanted).then_some(field).or(found));
        found
    }

    /// `None` if it is no object.
    pub fn each_field(self, visit: impl FnMut(Cow<'a, str>, Self)) -> Option<()> {
        struct Fields<F>(F);

        impl<'a, F: FnMut(Cow<'a, str>, Part<'a>)> Visitor<'a> for Fields<F> {
            type Value = ();

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<(), A::Error> {
                while let Some((Key(key), field)) = map.next_entry::<_, &RawValue>()? {
                    self.0(key, Part(field.get()));
                }
                Ok(())
            }
        }

        let text = Some(self.0).filter(|it| it.starts_with('{'))?;
        serde_json::Deserializer::from_str(text).deserialize_map(Fields(visit)).ok()
    }

    /// Each key, string, number, boolean and `null` in it.
    pub fn scalars(self) -> impl Iterator<Item = Self> {
        tokens(self.0).filter(|it| !it.starts_with(['{', '}', '[', ']', ',', ':'])).map(Self)
    }

    pub fn text(self) -> Option<Cow<'a, str>> {
        unquoted(self.0)
    }

    pub fn kind(self) -> Kinds {
        kind(self.0)
    }

    fn write_canonical(self, out: &mut String) {
        if let Some(mut fields) = self.fields() {
            fields.sort_unstable_keys();
            out.push('{');
            for (index, (key, field)) in fields.into_iter().enumerate() {
                out.extend([if index > 0 { "," } else { "" }, &quoted(&key), ":"]);
                field.write_canonical(out);
            }
            out.push('}');
        } else if let Some(elements) = self.elements() {
            out.push('[');
            for (index, element) in elements.into_iter().enumerate() {
                out.push_str(if index > 0 { "," } else { "" });
                element.write_canonical(out);
            }
            out.push(']');
        } else if let Some(Cow::Owned(text)) = self.text() {
            out.push_str(&quoted(&text));
        } else if let Some(number) = Decimal::of(self.0) {
            out.push_str(&number.to_string());
        } else {
            out.push_str(self.0);
        }
    }
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

pub(crate) fn kind(json: &str) -> Kinds {
    match json.as_bytes().first() {
        Some(b'{') => Kinds::OBJECT,
        Some(b'[') => Kinds::ARRAY,
        Some(b'"') => Kinds::STRING,
        Some(b't' | b'f') => Kinds::BOOLEAN,
        Some(b'n') => Kinds::NULL,
        _ => Kinds::NUMBER,
    }
}

fn quoted(text: &str) -> String {
    serde_json::to_string(text).expect("any string is JSON")
}

fn unquoted(json: &str) -> Option<Cow<'_, str>> {
    let inside = json.strip_prefix('"')?.strip_suffix('"')?;
    if inside.contains('\\') { serde_json::from_str(json).ok() } else { Some(inside.into()) }
}

/// The strings, other scalars and signs of valid JSON that has no white space.
fn tokens(mut json: &str) -> impl Iterator<Item = &str> {
    let is_sign = |byte: &u8| matches!(byte, b'{' | b'}' | b'[' | b']' | b',' | b':');
    std::iter::from_fn(move || {
        let length = match json.as_bytes() {
            [] => return None,
            [b'"', rest @ ..] => {
                let mut is_escaped = false;
                let closes = |&byte: &u8| {
                    let closes = byte == b'"' && !is_escaped;
                    is_escaped = byte == b'\\' && !is_escaped;
                    closes
                };
                rest.iter().position(closes)? + 2
            }
            bytes => bytes.iter().position(is_sign).unwrap_or(bytes.len()).max(1),
        };
        let token;
        (token, json) = json.split_at(length);
        Some(token)
    })
}

fn without_space(json: String) -> String {
    let (mut bytes, mut in_string, mut is_escaped) = (json.into_bytes(), false, false);
    bytes.retain(|&byte| {
        in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        in_string || byte > b' '
    });
    String::from_utf8(bytes).expect("only ASCII was taken out")
}

/// A number as `0.DIGITS` times ten to the power of `point`, with no zero at either end of the digits.
struct Decimal {
    is_negative: bool,
    digits: String,
    point: i128,
}

impl Decimal {
    fn of(json: &str) -> Option<Self> {
        let unsigned = json.strip_prefix('-').unwrap_or(json);
        if !unsigned.starts_with(|it: char| it.is_ascii_digit()) {
            return None;
        }
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = [whole, fraction].concat();
        let significant = all.trim_start_matches('0');
        let shift = significant.len() as i128 - fraction.len() as i128;
        Some(Self {
            is_negative: unsigned.len() < json.len(),
            digits: significant.trim_end_matches('0').to_owned(),
            point: exponent.parse::<i128>().ok()?.checked_add(shift)?,
        })
    }

    fn compare(&self, other: &Self) -> Ordering {
        let sign =
            |it: &Self| i8::from(!it.digits.is_empty()) * if it.is_negative { -1 } else { 1 };
        let size = (self.point, &self.digits).cmp(&(other.point, &other.digits));
        match (sign(self), sign(other)) {
            (1, 1) => size,
            (-1, -1) => size.reverse(),
            (left, right) => left.cmp(&right),
        }
    }
}

/// It has an exponent where JavaScript would write one.
impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { digits, point, .. } = self;
        let (sign, places) =
            (if self.is_negative { "-" } else { "" }, point.unsigned_abs() as usize);
        match point {
            _ if digits.is_empty() => f.write_str("0"),
            1..=21 if digits.len() <= places => write!(f, "{sign}{digits:0<places$}"),
            1..=21 => write!(f, "{sign}{}.{}", &digits[..places], &digits[places..]),
            -5..=0 => write!(f, "{sign}0.{}{digits}", "0".repeat(places)),
            _ => {
                let dot = if digits.len() > 1 { "." } else { "" };
                write!(
                    f,
                    "{sign}{}{dot}{}e{:+}",
                    &digits[..1],
                    &digits[1..],
                    point.saturating_sub(1)
                )
            }
        }
    }
}

/// Reads a value and keeps nothing. Unlike `RawValue`, it refuses all that a tree would.
#[derive(Default)]
struct Check {
    /// The hashes of the keys of each object that is open.
    keys: Vec<u64>,
    may_repeat_a_key: bool,
}

impl<'de> DeserializeSeed<'de> for &mut Check {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! accept {
    ($($method:ident($($type:ty)?))*) => {$(
        fn $method<E>(self $(, _: $type)?) -> Result<(), E> {
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for &mut Check {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    accept!(visit_unit() visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) visit_str(&str));

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<(), A::Error> {
        while seq.next_element_seed(&mut *self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let first = self.keys.len();
        while let Some(Key(key)) = map.next_key()? {
            // FNV-1a. Keys that collide cost only a second look.
            let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
            self.keys.push(key.bytes().fold(0xcbf2_9ce4_8422_2325, mix));
            map.next_value_seed(&mut *self)?;
        }
        self.keys[first..].sort_unstable();
        self.may_repeat_a_key |= self.keys[first..].windows(2).any(|pair| pair[0] == pair[1]);
        self.keys.truncate(first);
        Ok(())
    }
}

impl Default for Json {
    fn default() -> Self {
        Self::null()
    }
}

impl From<&Value> for Json {
    fn from(value: &Value) -> Self {
        Self::of_valid(serde_json::to_string(value).expect("any tree is JSON"))
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        Self::from(&value)
    }
}

impl std::str::FromStr for Json {
    type Err = serde_json::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::parse(text.to_owned())
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
            || self.kind() == other.kind() && self.canonical() == other.canonical()
    }
}

impl Eq for Json {}

impl PartialEq<Value> for Json {
    fn eq(&self, other: &Value) -> bool {
        self.eq(&Self::from(other))
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let raw: &RawValue = serde_json::from_str(self.as_str()).map_err(ser::Error::custom)?;
        raw.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text: Box<str> = Box::<RawValue>::deserialize(deserializer)?.into();
        Self::parse(text.into()).map_err(de::Error::custom)
    }
}

/// Text that claimed to be JSON and does not parse.
pub(crate) struct BrokenJson {
    pub text: String,
    pub error: serde_json::Error,
}

pub(crate) fn is_too_deep(error: &serde_json::Error) -> bool {
    error.to_string().starts_with("recursion limit")
}

/// Whether text starts as an object or an array does.
pub(crate) fn starts_like_container(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
}

/// Whether all that keeps text from being JSON is that it stops too soon.
pub(crate) fn ends_early(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_err_and(|error| error.is_eof())
}

/// The first key that an object has twice. A tree keeps only the last of them.
pub(crate) fn repeated_key(json: &str) -> Option<String> {
    // The keys of each object that is open.
    let (mut open, mut rest) = (Vec::<HashSet<String>>::new(), json);
    loop {
        rest = &rest[rest.find(['{', '}', '"'])?..];
        let mut length = 1;
        if rest.starts_with('{') {
            open.push(HashSet::new());
        } else if rest.starts_with('}') {
            open.pop();
        } else {
            let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
            let string = strings.next()?.ok()?;
            length = strings.byte_offset();
            if rest[length..].trim_start().starts_with(':')
                && let Some(key) = open.last_mut()?.replace(string)
            {
                return Some(key);
            }
        }
        rest = &rest[length..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn json(text: &str) -> Json {
        text.parse().unwrap()
    }

    #[test]
    fn only_white_space_and_repeated_keys_are_taken_out() {
        let text = "{ \"b\" : 1.50,\n\"a\": [\"x \\\" y\\\\\", {\"k\":1, \"\\u006b\":2}] }";
        assert_eq!(json(text).as_str(), r#"{"b":1.50,"a":["x \" y\\",{"k":2}]}"#);
    }

    #[test]
    fn what_no_tree_could_hold_is_refused() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        for text in ["", "1 2", "{", "1e999", r#""\ud800""#, &nested(128)] {
            assert!(text.parse::<Json>().is_err(), "{text}");
        }
        assert_eq!(Json::parse_nested(&nested(130)).unwrap().to_value().to_string(), nested(130));
        assert!(Json::parse_nested(&nested(10_000)).is_none());
    }

    #[test]
    fn the_canonical_text_has_one_spelling_and_every_digit() {
        let text = r#"{"b":[5.0,-0.0,1e2,0.00120,1e-7,1e21,99999999999999.99,1000000000000000000001],"a":"\u00e9\/"}"#;
        let numbers = "5,0,100,0.0012,1e-7,1e+21,99999999999999.99,1.000000000000000000001e+21";
        assert_eq!(json(text).canonical(), format!(r#"{{"a":"é/","b":[{numbers}]}}"#));
        assert_ne!(json("99999999999999.99"), json("99999999999999.98"));
    }

    #[test]
    fn it_is_indented_as_serde_json_does() {
        let (json, mut out) =
            (json(r#"{"a":[],"b":[1,{"c":{}},"[,:"],"d":{"e":null}}"#), Vec::new());
        json.write_pretty(&mut out).unwrap();
        assert_eq!(String::from_utf8(out).unwrap(), format!("{:#}", json.to_value()));
    }

    #[test]
    fn a_private_key_of_serde_json_is_a_key_like_any_other() {
        let text = r#"{"$serde_json::private::RawValue":"1"}"#;
        assert_eq!(json(text).to_value().to_string(), text);
    }
}
