//! Writes a value as text, in each of OpenAPI's styles.

use agentbind_core::recipe::query::{self, Encoding, Unwritable};
use agentbind_core::recipe::{Style, Writing};

use crate::json::{Json, Shape};
use crate::transport::{Error, ErrorKind};

/// A name, and its value already encoded.
pub(crate) type Pair = (String, String);

/// Writes one argument.
pub(super) struct Writer<'a> {
    /// Its part of the request, and its name among the arguments, for errors.
    pub part: &'a str,
    pub name: &'a str,
    pub writing: Writing,
    pub encoding: Encoding,
}

impl Writer<'_> {
    /// The pairs of a query, a form or a cookie. `null` has none.
    pub fn pairs(&self, key: &str, value: &Json) -> Result<Vec<Pair>, Error> {
        let pair = |key: &str, value| Ok((key.to_owned(), self.one(value)?));
        match (self.writing.style, &value.shape()) {
            (_, Shape::Null) => Ok(Vec::new()),
            (Style::Deep, _) => {
                let mut pairs = Vec::new();
                self.deep(key.to_owned(), value, true, &mut pairs).map(|()| pairs)
            }
            (Style::Repeated | Style::Parts, Shape::Array(items)) => {
                items.iter().map(|item| pair(key, item)).collect()
            }
            (Style::Repeated, Shape::Object(fields)) if self.writing.takes_objects => {
                let inner = Self { writing: Writing::of(Style::Parts), ..*self };
                let pairs = fields.iter().map(|(key, value)| inner.pairs(key, value));
                Ok(pairs.collect::<Result<Vec<_>, _>>()?.concat())
            }
            _ => Ok(vec![(key.to_owned(), self.text(key, value)?)]),
        }
    }

    /// The value as one text, as a path or a header holds it.
    pub fn text(&self, key: &str, value: &Json) -> Result<String, Error> {
        let named = format!(";{}=", self.encoded(key));
        let style = self.writing.style;
        let (start, is_exploded) = match style {
            Style::Json => return Ok(self.encoded(&value.to_string())),
            Style::Joined if !matches!(self.encoding, Encoding::None) => return self.one(value),
            Style::Parts => return self.one(value),
            Style::SimpleExploded => ("", true),
            Style::Label => (".", false),
            Style::LabelExploded => (".", true),
            Style::MatrixExploded if value.is_object() => (";", true),
            Style::Matrix | Style::MatrixExploded if value.as_str() == "\"\"" => {
                return Ok(named.replace('=', ""));
            }
            Style::MatrixExploded => (&*named, true),
            Style::Matrix => (&*named, false),
            _ => ("", false),
        };
        let items = match &value.shape() {
            Shape::Array(items) => items.iter().map(|item| self.one(item)).collect(),
            Shape::Object(fields) if self.writing.takes_objects => {
                let mut items = Vec::new();
                for (key, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
                    let entry = [self.encoded(key), self.one(value)?];
                    if is_exploded { items.push(entry.join("=")) } else { items.extend(entry) }
                }
                Ok(items)
            }
            _ => return Ok(format!("{start}{}", self.one(value)?)),
        };
        let items: Vec<_> = items?;
        let (between, inside) = match style.delimiter(false).map(String::from) {
            // A server decodes before it splits, so an escape would not hide a delimiter.
            Some(comma) if comma == "," => (comma, self.encoded(",")),
            Some(other) if matches!(self.encoding, Encoding::None) => (other.clone(), other),
            Some(other) => (query::encoded(&other, Encoding::Segment), self.encoded(&other)),
            None => (start.to_owned(), start.to_owned()),
        };
        if items.iter().any(|item| item.contains(&inside)) {
            let fault = Unwritable::Delimiter(style.delimiter(false).unwrap_or(';'));
            return Err(self.refusal(&fault.to_string()));
        }
        Ok(format!("{start}{}", items.join(&between)))
    }

    fn deep(
        &self,
        key: String,
        value: &Json,
        is_whole: bool,
        pairs: &mut Vec<Pair>,
    ) -> Result<(), Error> {
        let parts: Vec<_> = match value.shape() {
            Shape::Null => return Ok(()),
            Shape::Array(items) => {
                items.into_iter().enumerate().map(|(at, it)| (at.to_string(), it)).collect()
            }
            Shape::Object(fields) => fields.into_iter().collect(),
            _ => return self.one(value).map(|text| pairs.push((key, text))),
        };
        if parts.is_empty() && !is_whole {
            return Err(
                self.refusal("holds an empty array or object, which its style cannot write")
            );
        } else if parts.iter().any(|(name, _)| name.contains(['[', ']'])) {
            return Err(
                self.refusal("has a key that holds a bracket, which its style cannot write")
            );
        }
        parts
            .into_iter()
            .try_for_each(|(name, it)| self.deep(format!("{key}[{name}]"), &it, false, pairs))
    }

    /// A value that the style does not take apart any further.
    fn one(&self, value: &Json) -> Result<String, Error> {
        let text = match &value.shape() {
            Shape::Null => String::new(),
            Shape::Array(_) | Shape::Object(_) if self.writing.takes_objects => value.to_string(),
            _ => value.joined().map_err(|fault| self.refusal(&fault.to_string()))?,
        };
        Ok(self.encoded(&text))
    }

    fn encoded(&self, text: &str) -> String {
        query::encoded(text, self.encoding)
    }

    pub fn refusal(&self, fault: &str) -> Error {
        Error::new(
            ErrorKind::NotSent,
            format!("the {} parameter `{}` {fault}", self.part, self.name),
        )
    }
}
