//! Any exact type seen as JSON, without a copy.
//!
//! Rules are checked on this view and values are written from it, so neither needs a `Value` on
//! the way, nor code of its own for each generated type.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;

use super::number::{Number, is_huge, is_long};
use crate::Kinds;
use crate::types::Map;

pub trait AsView {
    fn view(&self) -> View<'_>;

    /// Whether it is `None`, which in an optional field is absent and not `null`.
    fn is_none(&self) -> bool {
        false
    }
}

/// Takes the properties of an object.
pub type Visit<'a, 'v> = &'v mut dyn FnMut(&'a str, &'a dyn AsView);

#[derive(Clone, Copy)]
pub enum View<'a> {
    Null,
    Bool(bool),
    /// With the number of the `Value` that it is in, which may have more digits.
    Number(Number, Option<&'a serde_json::Number>),
    String(&'a str),
    /// A string that is not kept as one.
    Text(&'a dyn Text),
    Array(&'a dyn Array),
    Object(&'a dyn Object),
}

pub trait Text {
    fn text(&self) -> String;
}

pub trait Array {
    fn count(&self) -> usize;
    fn element(&self, index: usize) -> View<'_>;
}

pub trait Object {
    fn each<'a>(&'a self, visit: Visit<'a, '_>);

    fn count(&self) -> usize {
        let mut count = 0;
        self.each(&mut |_, _| count += 1);
        count
    }

    fn property(&self, name: &str) -> Option<View<'_>> {
        let mut found = None;
        self.each(&mut |key, value| {
            if key == name {
                found = Some(value.view());
            }
        });
        found
    }
}

impl dyn Array + '_ {
    pub(super) fn elements(&self) -> impl ExactSizeIterator<Item = View<'_>> {
        (0..self.count()).map(|index| self.element(index))
    }
}

impl View<'_> {
    pub(super) fn kind(self) -> Kinds {
        match self {
            Self::Null => Kinds::NULL,
            Self::Bool(_) => Kinds::BOOLEAN,
            Self::Number(number, _) => number.kind(),
            Self::String(_) | Self::Text(_) => Kinds::STRING,
            Self::Array(_) => Kinds::ARRAY,
            Self::Object(_) => Kinds::OBJECT,
        }
    }

    pub(super) fn to_value(self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(flag) => flag.into(),
            Self::Number(_, Some(number)) if is_long(number) => number.clone().into(),
            Self::Number(Number::Signed(signed), _) => signed.into(),
            Self::Number(Number::Unsigned(unsigned), _) => unsigned.into(),
            Self::Number(Number::Float(float), _) => float.into(),
            Self::String(text) => text.into(),
            Self::Text(it) => it.text().into(),
            Self::Array(array) => array.elements().map(View::to_value).collect(),
            Self::Object(object) => {
                let mut entries = serde_json::Map::new();
                object.each(&mut |key, value| {
                    drop(entries.insert(key.into(), value.view().to_value()))
                });
                Value::Object(entries)
            }
        }
    }
}

impl PartialEq for View<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(left), Self::Bool(right)) => left == right,
            (Self::Number(_, Some(left)), Self::Number(_, Some(right)))
                if is_huge(left) && is_huge(right) =>
            {
                left == right
            }
            (Self::Number(left, _), Self::Number(right, _)) => left == right,
            (Self::String(left), Self::String(right)) => left == right,
            (Self::Text(it), other) | (other, Self::Text(it)) => View::String(&it.text()) == other,
            (Self::Array(left), Self::Array(right)) => left.elements().eq(right.elements()),
            (Self::Object(left), Self::Object(right)) => {
                let mut equal = left.count() == right.count();
                left.each(&mut |key, value| {
                    equal = equal && right.property(key) == Some(value.view())
                });
                equal
            }
            _ => false,
        }
    }
}

impl Eq for View<'_> {}

impl Hash for View<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match *self {
            Self::Null => {}
            Self::Bool(flag) => flag.hash(state),
            Self::Number(number, _) => number.hash(state),
            Self::String(text) => text.hash(state),
            Self::Text(it) => it.text().hash(state),
            Self::Array(array) => array.elements().for_each(|element| element.hash(state)),
            Self::Object(object) => {
                let mut in_any_order = 0;
                object.each(&mut |key, value| {
                    let mut entry = DefaultHasher::new();
                    (key, value.view()).hash(&mut entry);
                    in_any_order ^= entry.finish();
                });
                in_any_order.hash(state);
            }
        }
    }
}

impl Serialize for View<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => serializer.serialize_bool(flag),
            Self::Number(_, Some(number)) if is_long(number) => number.serialize(serializer),
            Self::Number(Number::Signed(signed), _) => serializer.serialize_i64(signed),
            Self::Number(Number::Unsigned(unsigned), _) => serializer.serialize_u64(unsigned),
            Self::Number(Number::Float(float), _) => serializer.serialize_f64(float),
            Self::String(text) => serializer.serialize_str(text),
            Self::Text(it) => serializer.serialize_str(&it.text()),
            Self::Array(array) => serializer.collect_seq(array.elements()),
            Self::Object(object) => {
                let mut map = serializer.serialize_map(Some(object.count()))?;
                let mut written = Ok(());
                object.each(&mut |key, value| {
                    if written.is_ok() {
                        written = map.serialize_entry(key, &value.view());
                    }
                });
                written.and_then(|()| map.end())
            }
        }
    }
}

impl<T: AsView> Array for Vec<T> {
    fn count(&self) -> usize {
        self.len()
    }

    fn element(&self, index: usize) -> View<'_> {
        self[index].view()
    }
}

macro_rules! maps {
    ($([$($generic:ident)?] $type:ty;)*) => {$(
        impl$(<$generic: AsView>)? Object for $type {
            fn each<'a>(&'a self, visit: Visit<'a, '_>) {
                for (key, value) in self {
                    visit(key, value);
                }
            }

            fn count(&self) -> usize {
                self.len()
            }

            fn property(&self, name: &str) -> Option<View<'_>> {
                self.get(name).map(AsView::view)
            }
        }
    )*};
}
maps! {
    [T] Map<T>;
    [] serde_json::Map<String, Value>;
}
