//! The table of a generated struct's fields, and finding a name in it.

use serde_json::Value;

use super::constant::Constants;

pub type Fields = &'static [Field];

/// A field, by the name of its property.
#[derive(Clone, Copy)]
pub enum Field {
    Required(&'static str),
    Optional(&'static str),
}

/// The kinds of `Field`, as `object!` spells them.
pub mod field {
    pub use crate::exact::read::fields::Field::{
        Optional as lenient, Optional as optional, Required as required,
    };
}

impl Field {
    #[inline]
    pub(super) const fn name(self) -> &'static str {
        let (Self::Required(name) | Self::Optional(name)) = self;
        name
    }
}

/// The properties that a struct lists.
pub(super) fn listed(fields: Fields, constants: Constants) -> impl Iterator<Item = &'static str> {
    constants.iter().map(|it| it.0).chain(fields.iter().map(|it| it.name()))
}

/// How many properties of `value` a struct does not list.
pub(super) fn unlisted(value: &Value, fields: Fields, constants: Constants) -> usize {
    let is_unlisted = |key: &&String| !listed(fields, constants).any(|name| name == *key);
    value.as_object().map_or(0, |object| object.keys().filter(is_unlisted).count())
}

/// `==` for names. Most are so short that a call of `memcmp` costs more than comparing their ends.
#[inline]
pub fn is_same(left: &str, right: &str) -> bool {
    fn ends<const N: usize>(text: &str) -> [Option<&[u8; N]>; 2] {
        [text.as_bytes().first_chunk(), text.as_bytes().last_chunk()]
    }
    left.len() == right.len()
        && match left.len() {
            4..8 => ends::<4>(left) == ends(right),
            8..=16 => ends::<8>(left) == ends(right),
            _ => left == right,
        }
}

/// A hash table of a struct's fields. Those from `LAST` on are searched in turn.
pub(super) struct Lookup {
    /// For each hash, a field that has it.
    first: [u8; 256],
    /// For each field, another with its hash, or else `LAST`.
    next: [u8; Self::LAST],
}

impl Lookup {
    const LAST: usize = u8::MAX as usize;

    pub const fn of(fields: Fields) -> Self {
        let mut this = Self { first: [u8::MAX; 256], next: [u8::MAX; Self::LAST] };
        let mut index = 0;
        while index < fields.len() && index < Self::LAST {
            let first = &mut this.first[Self::hash(fields[index].name())];
            (this.next[index], *first) = (*first, index as u8);
            index += 1;
        }
        this
    }

    #[inline]
    const fn hash(name: &str) -> usize {
        let bytes @ &[first, .., last] = name.as_bytes() else { return 0 };
        let middle = bytes[bytes.len() / 2];
        (bytes.len() % 256 * 37 + first as usize * 11 + middle as usize * 5 + last as usize) % 256
    }

    #[inline]
    pub fn find(&self, fields: Fields, name: &str) -> Option<usize> {
        let mut index = usize::from(self.first[Self::hash(name)]);
        while !is_same(fields.get(index)?.name(), name) {
            index = self.next.get(index).map_or(index + 1, |&next| next.into());
        }
        Some(index)
    }
}

#[cfg(test)]
mod tests {
    use super::{Field, Fields, Lookup, is_same};

    #[test]
    fn each_of_more_fields_than_hashes_is_found() {
        let names = ["", "a", "b"].map(String::from).into_iter();
        let names = names.chain((0..600).map(|number| format!("é{number}")));
        let all: Fields = Vec::from_iter(names.map(|name| Field::Optional(name.leak()))).leak();
        for count in [0, 3, 255, 256, all.len()] {
            let (fields, lookup) = (&all[..count], Lookup::of(&all[..count]));
            for (index, field) in all.iter().enumerate() {
                assert_eq!(lookup.find(fields, field.name()), (index < count).then_some(index));
            }
        }
    }

    #[test]
    fn names_differ_by_any_byte_at_any_length() {
        for length in 0..20 {
            let name = "a".repeat(length);
            assert!(is_same(&name, &name.clone()) && !is_same(&name, &format!("{name}a")));
            for at in 0..length {
                assert!(!is_same(&name, &format!("{}b{}", &name[..at], &name[at + 1..])));
            }
        }
    }
}
