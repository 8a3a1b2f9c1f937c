//! How the parts of a plan are written as the JSON that generated code embeds.
//!
//! The generator and the run time both compile this, so it is far less code than derives would be.

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Serializes a struct as an object of the fields that differ from those of its `Default`.
///
/// Every field is named, so one that is forgotten does not compile. Those after `without` are never written.
macro_rules! as_object {
    ($name:ident { $($field:ident),* } $(without { $($omitted:ident),* })?) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                use serde::ser::SerializeMap;
                let (Self { $($field,)* $($($omitted: _,)*)? }, usual) = (self, Self::default());
                let mut object = serializer.serialize_map(None)?;
                $(if *$field != usual.$field {
                    object.serialize_entry(stringify!($field), $field)?;
                })*
                object.end()
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                struct Fields($name);

                impl<'de> serde::de::Visitor<'de> for Fields {
                    type Value = $name;

                    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                        f.write_str("an object")
                    }

                    fn visit_map<A>(mut self, mut object: A) -> Result<$name, A::Error>
                    where
                        A: serde::de::MapAccess<'de>,
                    {
                        while let Some(key) = object.next_key::<String>()? {
                            match key.as_str() {
                                $(stringify!($field) => self.0.$field = object.next_value()?,)*
                                _ => {
                                    let known = &[$(stringify!($field)),*];
                                    return Err(serde::de::Error::unknown_field(&key, known));
                                }
                            }
                        }
                        Ok(self.0)
                    }
                }

                deserializer.deserialize_map(Fields(Self::default()))
            }
        }
    };
}

/// A text that has paths in it, with what is expected of each if anything is of one.
#[derive(serde::Deserialize)]
#[serde(untagged)]
pub(crate) enum Written<T> {
    Plain(String),
    Expecting(String, Vec<T>),
}

/// Serializes each type as the text that it was parsed from, in the form of [`Written`].
macro_rules! as_text {
    ($($name:ident),*) => {$(
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let expected: Vec<_> = self.all_paths().map(|path| &path.expected).collect();
                match expected.iter().all(|it| crate::embed::is_default(*it)) {
                    true => serializer.serialize_str(&self.text),
                    false => (&self.text, expected).serialize(serializer),
                }
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let (text, mut expected) = match crate::embed::Written::deserialize(deserializer)? {
                    crate::embed::Written::Plain(text) => (text, Vec::new().into_iter()),
                    crate::embed::Written::Expecting(text, all) => (text, all.into_iter()),
                };
                let mut parsed = Self::parse_extended(&text).map_err(serde::de::Error::custom)?;
                parsed.expect(&mut |_| expected.next().unwrap_or_default());
                Ok(parsed)
            }
        }
    )*};
}

/// Serializes each enum of `words!` as its word.
macro_rules! as_word {
    ($($name:ident),*) => {$(
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    )*};
}

pub(crate) use {as_object, as_text, as_word};
