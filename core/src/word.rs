//! Enums whose values are spelled as words in files and on the command line.

use std::fmt;

/// A word that is not one of those allowed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownWord {
    found: String,
    allowed: &'static [&'static str],
}

impl fmt::Display for UnknownWord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` is not one of `{}`", self.found.escape_debug(), self.allowed.join("`, `"))
    }
}

impl std::error::Error for UnknownWord {}

/// The error for `found`, which is not in `allowed`.
pub fn unknown_word(found: &str, allowed: &'static [&'static str]) -> UnknownWord {
    UnknownWord { found: found.to_owned(), allowed }
}

/// Declares an enum with `as_str`, `Display` and `FromStr`: `words! { Tier { Free = "free", } }`.
#[macro_export]
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$about])* $variant,)*
        }

        impl $name {
            /// The word as a manifest spells it.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::UnknownWord;

            fn from_str(word: &str) -> Result<Self, $crate::UnknownWord> {
                match word {
                    $($word => Ok(Self::$variant),)*
                    _ => Err($crate::unknown_word(word, &[$($word),*])),
                }
            }
        }
    };
}
