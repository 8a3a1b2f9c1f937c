//! Values that a person wrote, in `fixed_params`, a `default` or `--input`, and that would not arrive
//! as they were meant although their schema accepts them.

mod formats;
mod inputs;

use agentbind_core::exact::Value;
use agentbind_core::pointer;
use agentbind_core::recipe::{Payload, query};

pub use self::inputs::{Reading, input_mistakes};
use crate::diagnostic::{Code, Diagnostic, codes::recipe, quoted};
use crate::load::{Document, Location, Syntax};
use crate::model::{Kinds, Outline, RequestPart, Tool};

/// The form in which a value is sent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// As JSON.
    Json,
    /// As text, which the server may read as any type.
    Text,
    /// As a string, or as a part of one.
    String,
}

impl Form {
    /// That of a parameter, in a step that does or does not go over REST.
    pub fn of(tool: Option<&Tool>, is_rest: bool, parameter: &str) -> Self {
        let is_json = |tool: &Tool| {
            let part = tool.place_of(parameter).map(|(part, _)| part);
            part >= Some(RequestPart::Field) && tool.wire.payload == Payload::Json
        };
        if !is_rest || tool.is_some_and(is_json) { Self::Json } else { Self::Text }
    }
}

/// A value, and where it is written.
#[derive(Clone)]
pub struct Written<'a> {
    /// Its file.
    pub document: &'a Document,
    /// Its place there.
    pub pointer: String,
    /// The value.
    pub value: &'a Value,
}

/// What is wrong with a written value.
pub struct Mistake {
    code: &'static Code,
    /// The part at fault.
    pub at: Location,
    /// Words that follow the name of the parameter. They hold nothing of the value.
    pub message: String,
    /// What to write instead. It may repeat the value.
    pub help: Option<String>,
}

impl Mistake {
    /// The mistake as a diagnostic about the value of `name`.
    pub fn diagnostic(self, name: &str) -> Diagnostic {
        let error =
            Diagnostic::new(self.code, self.at, format!("{} {}", quoted(name), self.message));
        self.help.into_iter().fold(error, Diagnostic::with_help)
    }
}

impl<'a> Written<'a> {
    /// The value with each number and boolean as the string that was written for it.
    pub fn as_strings(&self) -> Value {
        match self.value {
            Value::Array(_) => self.parts().map(|(_, item)| item.as_strings()).collect(),
            Value::Number(_) | Value::Bool(_) => self.spelling().into(),
            other => other.clone(),
        }
    }

    /// The mistakes in a value that is sent in this form to a parameter of this outline.
    pub fn mistakes(&self, outline: &Outline<'_>, form: Form) -> Vec<Mistake> {
        let inside = |(key, part): (String, Self)| {
            let inner = match self.value {
                _ if form == Form::String => Some(Outline::any()),
                Value::Array(_) => key.parse().ok().and_then(|index| outline.element(index)),
                _ => outline.field(&key),
            };
            inner.map(|inner| part.mistakes(&inner, form)).unwrap_or_default()
        };
        let own = match self.value {
            Value::Array(_) | Value::Object(_) => return self.parts().flat_map(inside).collect(),
            Value::String(text) => {
                self.bare_file(outline).or_else(|| self.misformatted(text, outline))
            }
            _ => self.respelled(outline, form),
        };
        own.into_iter().collect()
    }

    /// Its elements or fields, each with its index or name.
    pub fn parts(&self) -> impl Iterator<Item = (String, Self)> {
        let items = self.value.as_array().into_iter().flatten().enumerate();
        let fields = self.value.as_object().into_iter().flatten();
        let items = items.map(|(index, item)| (index.to_string(), item));
        items.chain(fields.map(|(name, field)| (name.clone(), field))).map(|(key, value)| {
            let pointer = pointer::join(&self.pointer, &key);
            (key, Self { document: self.document, pointer, value })
        })
    }

    /// A scalar with a tag may have quotes.
    fn spelling(&self) -> String {
        // A value may be a part of a text, as in an Arazzo template.
        if self.document.value().pointer(&self.pointer) != Some(self.value) {
            return self.value.to_string();
        }
        self.document.at(&self.pointer).span().text().trim_matches(['"', '\'']).to_owned()
    }

    fn mistake(&self, code: &'static Code, message: String, help: Option<String>) -> Mistake {
        Mistake { code, at: self.document.at(&self.pointer), message, help }
    }

    /// A scalar that may be meant as text, and would be sent in another spelling.
    fn respelled(&self, outline: &Outline<'_>, form: Form) -> Option<Mistake> {
        // In JSON, what has no quotes is no string.
        let may_be_text = Syntax::of(self.document.source()) == Syntax::Yaml
            && outline.kinds().contains(Kinds::STRING | Kinds::of(self.value));
        if form != Form::String && !may_be_text {
            return None;
        }
        let sent =
            if form == Form::Json { self.value.to_string() } else { query::text(self.value)? };
        let written = self.spelling();
        if written == sent || self.value.is_null() && !["Null", "NULL"].contains(&&*written) {
            return None;
        }
        let help = format!(
            "write {} if that is meant, and otherwise make it a string: {}",
            quoted(&sent),
            quoted(&format!("\"{written}\""))
        );
        let message = "would not be sent as it is written, since it has no quotes".to_owned();
        Some(self.mistake(&recipe::RESPELLED_VALUE, message, Some(help)))
    }

    fn bare_file(&self, outline: &Outline<'_>) -> Option<Mistake> {
        (outline.is_file() && !outline.kinds().meets(Kinds::STRING)).then(|| {
            let message = "is a file, and a string could be its name or its content";
            let help = "write its content as `{ \"text\": \"…\" }`, or name it in a step's part of \
                `--input` as `{ \"path\": \"…\" }`";
            self.mistake(&recipe::REFUSED_VALUE, message.to_owned(), Some(help.to_owned()))
        })
    }

    fn misformatted(&self, text: &str, outline: &Outline<'_>) -> Option<Mistake> {
        let format = formats::lacked(text, outline)?;
        let help =
            formats::corrected(format, text).map(|it| format!("did you mean {}?", quoted(&it)));
        Some(self.mistake(&recipe::REFUSED_VALUE, formats::rule(format), help))
    }
}

/// What the format of a date, a time or a UUID asks for, if the text should be one and is not.
pub fn broken_format(text: &str, outline: &Outline<'_>) -> Option<String> {
    formats::lacked(text, outline).map(formats::rule)
}
