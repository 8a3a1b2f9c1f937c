//! What every check is given: the files, the options, a place for diagnostics, and the check that
//! ids differ.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use proc_macro2::Ident;

use super::selection::Selection;
use crate::diagnostic::{self, Code, Diagnostic, Severity, quoted};
use crate::load::{Document, Files, Location};
use crate::options::Options;
use crate::parallel::in_shares;

/// The state of one run of the checks.
pub struct Context<'a> {
    /// Reads what manifests refer to, such as prompts.
    pub files: &'a Files,
    /// The user's choices, with those of the settings once they are read.
    pub options: Options,
    /// The recipes to check.
    pub(super) selection: Arc<Selection>,
    diagnostics: Vec<Diagnostic>,
    unloadable: Vec<Diagnostic>,
    unknown_names: usize,
    /// For each file, the pointers of the values that its schema refused.
    faults: HashMap<PathBuf, BTreeSet<String>>,
}

impl<'a> Context<'a> {
    /// A context with no diagnostics yet.
    pub fn new(files: &'a Files, options: &Options) -> Self {
        Self {
            files,
            options: options.clone(),
            selection: Arc::default(),
            diagnostics: Vec::new(),
            unloadable: Vec::new(),
            unknown_names: 0,
            faults: HashMap::new(),
        }
    }

    /// Records a problem, unless it lies in a value already refused.
    pub fn report(&mut self, mut diagnostic: Diagnostic) {
        if self.faults.contains_key(diagnostic.file()) {
            diagnostic.texts_mut().for_each(hide_stand_ins);
        }
        if !self.is_in_fault(diagnostic.file(), diagnostic.pointer()) {
            self.diagnostics.push(diagnostic);
        }
    }

    /// Reports a name that is none of many. `help` looks at them all, so only the first such reports
    /// get it: a file can have as many mistakes as names.
    pub fn report_unknown(
        &mut self,
        diagnostic: Diagnostic,
        help: impl FnOnce(Diagnostic) -> Diagnostic,
    ) {
        self.unknown_names += 1;
        self.report(if self.still_guesses() { help(diagnostic) } else { diagnostic });
    }

    /// Whether it is still worth looking for the name that was meant.
    pub fn still_guesses(&self) -> bool {
        self.unknown_names <= 100
    }

    /// Runs a check, and hands back what it reports.
    pub fn capture<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> (T, Vec<Diagnostic>) {
        let earlier = self.diagnostics.len();
        (check(self), self.diagnostics.split_off(earlier))
    }

    /// Checks files that do not depend on each other, side by side. `check` is given a context that
    /// knows nothing of what was reported before.
    pub fn for_each<'d, T: Send>(
        &mut self,
        documents: &[&'d Document],
        check: &(dyn Fn(&mut Context<'_>, &'d Document) -> T + Sync),
    ) -> Vec<T> {
        let shares = in_shares(documents, &|share| {
            let mut cx = Context::new(self.files, &self.options);
            cx.selection = self.selection.clone();
            (Vec::from_iter(share.iter().map(|document| check(&mut cx, document))), cx)
        });
        let mut all = Vec::new();
        for (results, cx) in shares {
            all.extend(results);
            self.diagnostics.extend(cx.diagnostics);
            self.faults.extend(cx.faults);
        }
        all
    }

    /// Whether an error has been reported so far.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Runs a check, and says whether it has reported no error.
    pub fn passes<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let earlier = self.diagnostics.len();
        (check(self), !self.diagnostics[earlier..].iter().any(Diagnostic::is_error))
    }

    /// The pointer of each error in a file so far.
    pub fn error_pointers(&self, document: &Document) -> Vec<String> {
        let errors = self.diagnostics.iter().filter(|it| it.is_error());
        errors.filter(|it| it.file() == document.path()).map(|it| it.pointer().to_owned()).collect()
    }

    /// Whether the user has made this code an error.
    pub fn denies(&self, code: &str) -> bool {
        self.options.denied.iter().any(|denied| denied == code)
    }

    /// Records the problems of the load stage.
    pub fn report_unloadable(&mut self, problems: Vec<Diagnostic>) {
        problems.iter().for_each(|problem| self.report(problem.clone()));
        self.unloadable.extend(problems);
    }

    /// The problems of the load stage.
    pub fn unloadable(&self) -> &[Diagnostic] {
        &self.unloadable
    }

    /// Marks a value as refused, so that nothing more is reported at or inside it.
    pub fn mark_fault(&mut self, document: &Document, pointer: &str) {
        self.faults.entry(document.path().to_owned()).or_default().insert(pointer.to_owned());
    }

    /// Whether any value has a stand-in. If none has, no pointer need be made to ask about one.
    pub fn has_faults(&self) -> bool {
        !self.faults.is_empty()
    }

    /// Whether the value is all as its author wrote it, with no stand-in for a refused part.
    ///
    /// A rule that reads one value and reports at another asks this first.
    pub fn is_sound(&self, document: &Document, pointer: &str) -> bool {
        let Some(faults) = self.faults.get(document.path()) else { return true };
        let inside = format!("{pointer}/");
        let holds_fault =
            faults.range(inside.clone()..).next().is_some_and(|fault| fault.starts_with(&inside));
        !holds_fault && !self.is_in_fault(document.path(), pointer)
    }

    fn is_in_fault(&self, file: &Path, pointer: &str) -> bool {
        self.faults.get(file).is_some_and(|faults| {
            faults.contains(pointer)
                || pointer.match_indices('/').any(|(end, _)| faults.contains(&pointer[..end]))
        })
    }

    /// The diagnostics that are denied or not allowed, by file and position.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        let found = std::mem::take(&mut self.diagnostics);
        let shown = |found: Diagnostic| match found.severity() {
            _ if self.denies(found.code()) => Some(found.with_severity(Severity::Error)),
            Severity::Error => Some(found),
            Severity::Warning if !self.options.allowed.iter().any(|it| it == found.code()) => {
                Some(found)
            }
            _ => None,
        };
        let mut shown = found.into_iter().filter_map(shown).collect();
        diagnostic::arrange(&mut shown);
        shown
    }
}

/// Unlike any name that an author would choose.
pub const STAND_IN: &str = "agentbindstandin";

/// A rule may name a recipe or a step whose id was refused. Its message then shows `?`.
pub fn hide_stand_ins(text: &mut String) {
    while let Some(start) = text.find(STAND_IN) {
        let rest = text[start + STAND_IN.len()..].trim_start_matches(|c: char| c.is_ascii_digit());
        text.replace_range(start..text.len() - rest.len(), "?");
    }
}

/// The ids taken so far in one scope, such as the steps of a recipe.
pub struct Unique {
    noun: &'static str,
    duplicate: &'static Code,
    clash: &'static Code,
    ids: HashMap<String, Location>,
    rust_names: HashMap<String, String>,
}

impl Unique {
    /// An empty scope. `noun` reads as in "the step id `x` is used twice".
    pub fn new(noun: &'static str, duplicate: &'static Code, clash: &'static Code) -> Self {
        Self { noun, duplicate, clash, ids: HashMap::new(), rust_names: HashMap::new() }
    }

    /// Takes an id and the Rust names made from it. Reports it and returns false if one is taken.
    pub fn claim(
        &mut self,
        cx: &mut Context<'_>,
        id: &str,
        names: &[&Ident],
        at: Location,
    ) -> bool {
        let noun = self.noun;
        if let Some(first) = self.ids.get(id) {
            let message = format!("the {noun} {} is used twice", quoted(id));
            cx.report(
                Diagnostic::new(self.duplicate, at, message)
                    .with_related(first.clone(), "first used here")
                    .with_help("change one of them"),
            );
            return false;
        }
        self.ids.insert(id.to_owned(), at.clone());
        for name in names {
            let other = self.rust_names.entry(name.to_string()).or_insert_with(|| id.to_owned());
            if other != id {
                let message = format!(
                    "the {noun}s {} and {} both become `{name}` in Rust",
                    quoted(other),
                    quoted(id)
                );
                cx.report(
                    Diagnostic::new(self.clash, at, message)
                        .with_related(self.ids[other.as_str()].clone(), "the other one is here")
                        .with_help("make them differ in more than case and punctuation"),
                );
                return false;
            }
        }
        true
    }
}
