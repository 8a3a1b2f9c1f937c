//! The macro that implements the traits of the `Outcome` of each generated step.

/// Completes a step's own `Outcome`, whose variants are some of those of `workflow::Outcome`.
#[doc(hidden)]
#[macro_export]
macro_rules! __step_outcome {
    ($($variant:ident),+) => {
        impl Outcome {
            /// Every outcome of the step, in file order.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// Its name in the manifest.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $crate::workflow::Outcome::$variant.as_str(),)+
                }
            }
        }

        impl From<Outcome> for $crate::workflow::Outcome {
            fn from(outcome: Outcome) -> Self {
                match outcome {
                    $(Outcome::$variant => Self::$variant,)+
                }
            }
        }

        impl ::std::fmt::Display for Outcome {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl ::std::str::FromStr for Outcome {
            type Err = $crate::UnknownWord;

            fn from_str(name: &str) -> Result<Self, Self::Err> {
                const NAMES: &[&str] = &[$(Outcome::$variant.as_str()),+];
                let outcome = Self::ALL.iter().copied().find(|outcome| outcome.as_str() == name);
                outcome.ok_or_else(|| $crate::__private::unknown_word(name, NAMES))
            }
        }

        impl $crate::__private::serde::Serialize for Outcome {
            fn serialize<S: $crate::__private::serde::Serializer>(
                &self,
                serializer: S,
            ) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> $crate::__private::serde::Deserialize<'de> for Outcome {
            fn deserialize<D: $crate::__private::serde::Deserializer<'de>>(
                deserializer: D,
            ) -> Result<Self, D::Error> {
                let name = String::deserialize(deserializer)?;
                name.parse().map_err($crate::__private::serde::de::Error::custom)
            }
        }
    };
}
