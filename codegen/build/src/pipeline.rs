//! Runs the stages in order, for the build script, the command line and the language server.

use std::path::PathBuf;

use crate::check::{self, Context};
use crate::diagnostic::{Diagnostic, Severity, codes, did_you_mean, quoted};
use crate::load::{Files, Inputs};
use crate::model::Project;
use crate::options::Options;

impl Options {
    /// Fails if an option names a warning or a recipe that does not exist, or contradicts another.
    #[doc(hidden)]
    pub fn verify(&self, analyses: &[&Analysis]) -> Result<(), String> {
        for id in &self.allowed {
            if codes::find(id)?.severity == Severity::Error {
                return Err(format!("`{id}` is an error, and only a warning can be allowed"));
            }
        }
        self.denied.iter().try_for_each(|id| codes::find(id).map(drop))?;
        for (index, (url, path)) in self.refs.iter().enumerate() {
            if self.refs[..index].iter().any(|earlier| earlier.0 == *url && earlier.1 != *path) {
                return Err(format!("two paths are given for {}", quoted(url)));
            }
        }
        // A recipe may be hidden by an error in its file.
        if self.recipes.is_empty() || analyses.iter().any(|analysis| analysis.has_errors()) {
            return Ok(());
        }
        let known: Vec<_> = analyses.iter().flat_map(|it| it.inputs.recipe_ids()).collect();
        match self.recipes.iter().find(|id| !known.contains(&id.as_str())) {
            Some(id) => {
                Err(format!("there is no recipe {}{}", quoted(id), did_you_mean(id, known)))
            }
            None => Ok(()),
        }
    }
}

/// All that is known about a set of manifests.
pub struct Analysis {
    /// The files that were found.
    pub inputs: Inputs,
    /// Complete if there are no errors, and otherwise as much as could be made out.
    pub project: Project,
    /// Every problem, by file and position.
    pub diagnostics: Vec<Diagnostic>,
}

impl Analysis {
    /// Whether the project is unfit to generate from or to run.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// Loads and checks these files and folders as one project.
pub fn analyze(paths: &[PathBuf], files: &Files, options: &Options) -> Analysis {
    let (mut inputs, problems) = Inputs::load(paths, files);
    let mut cx = Context::new(files, options);
    cx.report_unloadable(problems);
    let project = check::project(&mut cx, &mut inputs);
    Analysis { inputs, project, diagnostics: cx.finish() }
}
