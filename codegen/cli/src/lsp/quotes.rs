//! How the string at the cursor is quoted, and so how text must be written inside it.

use serde_json::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum Quotes {
    None,
    Single,
    Double,
}

impl Quotes {
    /// Those of the string whose value so far is `typed`, at the end of `text`.
    pub fn before(text: &str, typed: &str) -> Self {
        let opens = |(quotes, mark): &(Self, char)| {
            text.strip_suffix(&quotes.escape(typed)).is_some_and(|text| text.ends_with(*mark))
        };
        let marks = [(Self::Double, '"'), (Self::Single, '\'')];
        marks.into_iter().find(opens).map_or(Self::None, |(quotes, _)| quotes)
    }

    pub fn escape(self, text: &str) -> String {
        match self {
            Self::None => text.to_owned(),
            Self::Single => text.replace('\'', "''"),
            Self::Double => {
                let quoted = Value::from(text).to_string();
                quoted[1..quoted.len() - 1].to_owned()
            }
        }
    }
}
