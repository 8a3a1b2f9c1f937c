//! A named value that a transport sends with each call.

/// A value that a transport sends with each call.
#[derive(Clone)]
pub struct Credential {
    /// The header, query parameter or variable that holds it.
    pub(crate) name: String,
    pub(crate) value: String,
    /// False for a setting, such as `format=json`.
    pub(crate) is_secret: bool,
    /// Whether a state file of version 1, which names credentials by position, counts it.
    pub(crate) is_numbered: bool,
    /// Whether it is only a variable of this program, which a child process would inherit.
    pub(crate) is_inherited: bool,
}

impl Credential {
    pub(crate) fn secret(name: &str, value: &str) -> Self {
        let (name, value) = (name.to_owned(), value.to_owned());
        Self { name, value, is_secret: true, is_numbered: false, is_inherited: false }
    }
}
