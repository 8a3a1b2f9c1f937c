//! Problems in manifests: what they are, where they are, and how they are shown.

mod code;
pub mod codes;
mod render;
mod wording;

use std::fmt;
use std::path::{Path, PathBuf};

pub use self::code::{Code, Edit, Severity};
pub use self::render::Details;
pub use wording::{closest, counted, did_you_mean, is_unseen, listed, printable, quoted};

use self::codes::{schema, syntax};
use crate::source::{Location, Span};

/// One problem in a manifest. `Display` shows it with its source lines, as rustc would.
#[derive(Clone)]
pub struct Diagnostic(Box<Details>);

impl Diagnostic {
    /// Whether the problem stops the build.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// The kind of problem, such as `recipe/unknown-field`. `agentbind explain` describes each.
    pub fn code(&self) -> &str {
        self.0.code.id
    }

    /// What is wrong, in one line.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The file, spelled from the path that was given.
    pub fn file(&self) -> &Path {
        self.0.span.source.path()
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.0.span.start().line
    }

    /// The column, from 1, in characters.
    pub fn column(&self) -> usize {
        self.0.span.start().column
    }

    /// The JSON Pointer of the value at fault. It is empty for a whole file.
    pub fn pointer(&self) -> &str {
        &self.0.pointer
    }

    /// What to do about it, where that is known.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }
}

#[doc(hidden)]
impl Diagnostic {
    /// A message starts in lower case and has no full stop.
    pub fn new(code: &'static Code, at: Location, message: impl AsRef<str>) -> Self {
        Self(Box::new(Details {
            code,
            severity: code.severity,
            message: printable(message.as_ref()),
            span: at.span(),
            pointer: at.pointer(),
            label: None,
            help: None,
            related: Vec::new(),
            fix: None,
            other_edits: Vec::new(),
            is_fix_certain: false,
            shows_source: true,
            shown_from: PathBuf::new(),
        }))
    }

    /// Another kind of problem at the same place.
    pub(crate) fn restated(&self, code: &'static Code, message: String) -> Self {
        let (severity, message) = (code.severity, printable(&message));
        Self(Box::new(Details { code, severity, message, ..*self.0.clone() }))
    }

    pub fn is_error(&self) -> bool {
        self.severity() == Severity::Error
    }

    pub(crate) fn with_severity(mut self, severity: Severity) -> Self {
        self.0.severity = severity;
        self
    }

    /// Shows its paths as they are reached from elsewhere, by way of `folder`.
    pub(crate) fn show_from(&mut self, folder: &Path) {
        self.0.shown_from = folder.to_owned();
    }

    pub fn with_label(mut self, label: impl AsRef<str>) -> Self {
        self.0.label = Some(printable(label.as_ref()));
        self
    }

    pub fn with_help(mut self, help: impl AsRef<str>) -> Self {
        self.0.help = Some(printable(help.as_ref()));
        self
    }

    pub fn with_related(mut self, at: Location, label: impl AsRef<str>) -> Self {
        self.0.related.push((at.span(), printable(label.as_ref())));
        self
    }

    /// Gives only the position, for a line that may hold a secret.
    pub fn without_source(mut self) -> Self {
        self.0.shows_source = false;
        self
    }

    /// If one of `known` is near to `found`, makes it the help and offers it as a quick fix.
    pub fn with_suggestion<S: AsRef<str>>(
        self,
        found: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Self {
        let known: Vec<_> = known.into_iter().collect();
        match closest(found, &known) {
            Some(meant) => {
                self.with_replacement(found, meant.as_ref()).certain_among(found, &known)
            }
            None => self,
        }
    }

    /// Asks "did you mean", and offers to put `meant` where the span holds `found`.
    pub fn with_replacement(mut self, found: &str, meant: &str) -> Self {
        // Any other character may need an escape, which depends on how the value is quoted.
        let is_bare = meant.chars().all(|c| c.is_alphanumeric() || "_-.$/".contains(c));
        if let Some(span) = self.0.span.find(found).filter(|_| is_bare) {
            self.0.fix = Some((span, meant.to_owned()));
        }
        self.with_help(format!("did you mean {}?", quoted(meant)))
    }

    /// Calls its replacement of `found` certain, if that can be a slip for only one of `known`.
    ///
    /// That holds only of the words of a format. The name of a tool, a step, a parameter or a field,
    /// or a value, decides what is called or sent, and the nearest one may be another thing.
    pub(crate) fn certain_among<S: AsRef<str>>(
        mut self,
        found: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Self {
        let of_formats =
            [&syntax::JSON_ERROR, &schema::UNKNOWN_PROPERTY, &schema::IGNORED_PROPERTY];
        let is_of_a_format = of_formats.iter().any(|code| code.id == self.code());
        self.0.is_fix_certain = is_of_a_format && wording::is_a_slip(found, known);
        self
    }

    /// Gives it an edit that is certain to be what the author wants.
    pub(crate) fn with_fix(mut self, fix: Option<(Span, String)>) -> Self {
        (self.0.fix, self.0.is_fix_certain) = (fix, true);
        self
    }

    /// Gives it a certain fix of several edits, which are right only together.
    pub(crate) fn with_edits(mut self, edits: Vec<(Span, String)>) -> Self {
        let mut edits = edits.into_iter();
        let first = edits.next();
        self.0.other_edits = edits.collect();
        self.with_fix(first)
    }

    pub(crate) fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let Details { message, label, help, related, .. } = &mut *self.0;
        let related = related.iter_mut().map(|(_, label)| label);
        std::iter::once(message).chain(label).chain(help).chain(related)
    }

    pub fn details(&self) -> &Details {
        &self.0
    }

    pub fn render(&self, color: bool) -> String {
        render::snippet(&self.0, color)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.render(false))
    }
}

impl fmt::Debug for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (file, line, column) = (self.file().display(), self.line(), self.column());
        write!(formatter, "{file}:{line}:{column}: {}: {}", self.code(), self.message())
    }
}

impl std::error::Error for Diagnostic {}

/// Sorts by file and position, and drops repeats: a YAML anchor is checked once for each alias.
pub fn arrange(diagnostics: &mut Vec<Diagnostic>) {
    fn key(diagnostic: &Diagnostic) -> (&Path, usize, &str, &str) {
        let start = diagnostic.0.span.range.start;
        // A `$ref` reaches `./a.json` as `a.json`.
        let file = diagnostic.file().strip_prefix(".").unwrap_or(diagnostic.file());
        (file, start, diagnostic.code(), diagnostic.message())
    }
    diagnostics.sort_by(|a, b| key(a).cmp(&key(b)));
    diagnostics.dedup_by(|a, b| key(a) == key(b));
}
