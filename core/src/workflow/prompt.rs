//! Prompt templates. The build-time check finds variables with the same scanner that fills them in.

use std::borrow::Cow;
use std::ops::Range;
use std::path::PathBuf;

/// The values of a prompt's `{{variables}}`. Each field has its variable's name, with `_` for `.`.
///
/// A run fills these in. To render a prompt without one, start from [`Variables::default`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variables {
    /// The request that the run was started with.
    pub workflow_input: String,
    /// The workflow's id.
    pub workflow_id: String,
    /// 1 for a new run, and one more after each restart.
    pub workflow_iteration: u32,
    /// The run's id.
    pub run_id: String,
    /// The step's id.
    pub step_id: String,
    /// The step's title.
    pub step_title: String,
    /// The summary of the step before, then this step's own latest one if it has run already.
    pub last_summary: String,
    /// The artifact that a gate last approved.
    pub reviewed_artifact: String,
    /// The feedback that came with that approval.
    pub reviewed_feedback: String,
    /// The artifact that a gate has just sent back.
    pub gate_artifact: String,
    /// Why it was sent back.
    pub gate_feedback: String,
    /// What the run was resumed with.
    pub resume_input: String,
    /// After a restart, the workspace that must be bound again.
    pub restart_workspace: Option<PathBuf>,
}

type Read = fn(&Variables) -> Cow<'_, str>;

const VARIABLES: [(&str, Read); 13] = [
    ("workflow.input", |all| all.workflow_input.as_str().into()),
    ("workflow.id", |all| all.workflow_id.as_str().into()),
    ("workflow.iteration", |all| all.workflow_iteration.to_string().into()),
    ("run.id", |all| all.run_id.as_str().into()),
    ("step.id", |all| all.step_id.as_str().into()),
    ("step.title", |all| all.step_title.as_str().into()),
    ("last.summary", |all| all.last_summary.as_str().into()),
    ("reviewed.artifact", |all| all.reviewed_artifact.as_str().into()),
    ("reviewed.feedback", |all| all.reviewed_feedback.as_str().into()),
    ("gate.artifact", |all| all.gate_artifact.as_str().into()),
    ("gate.feedback", |all| all.gate_feedback.as_str().into()),
    ("resume.input", |all| all.resume_input.as_str().into()),
    ("restart.workspace", |all| {
        all.restart_workspace.as_deref().map(|path| path.to_string_lossy()).unwrap_or_default()
    }),
];

/// The name of each variable that a prompt may use.
pub fn variable_names() -> [&'static str; 13] {
    VARIABLES.map(|(name, _)| name)
}

/// A step's prompt file, embedded at build time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Prompt {
    template: &'static str,
}

impl Prompt {
    #[doc(hidden)]
    pub const fn declare(template: &'static str) -> Self {
        Self { template }
    }

    /// The text as it is written, with its `{{variables}}`.
    pub const fn template(&self) -> &'static str {
        self.template
    }

    /// The text with its variables filled in. A `{{name}}` inside a value stays as it is.
    pub fn render(&self, variables: &Variables) -> String {
        let mut text = String::with_capacity(self.template.len());
        let mut copied = 0;
        for Placeholder { name, range } in placeholders(self.template) {
            if let Some((_, read)) = VARIABLES.iter().find(|(known, _)| *known == name) {
                text.push_str(&self.template[copied..range.start]);
                text.push_str(&read(variables));
                copied = range.end;
            }
        }
        text + &self.template[copied..]
    }
}

/// A `{{name}}` in a prompt.
#[derive(Debug, PartialEq, Eq)]
pub struct Placeholder<'a> {
    /// What is between the braces, without the spaces around it.
    pub name: &'a str,
    /// Its bytes, braces included.
    pub range: Range<usize>,
}

/// Each pair of double braces that holds some text and no other brace.
pub fn placeholders(template: &str) -> impl Iterator<Item = Placeholder<'_>> {
    let mut from = 0;
    std::iter::from_fn(move || {
        loop {
            let open = from + template[from..].find("{{")?;
            let inside = open + 2;
            let close = inside + template[inside..].find(['{', '}'])?;
            if close > inside && template[close..].starts_with("}}") {
                from = close + 2;
                return Some(Placeholder {
                    name: template[inside..close].trim(),
                    range: open..from,
                });
            }
            from = open + 1;
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_double_braces_around_plain_text_are_variables() {
        let names = |text| placeholders(text).map(|found| found.name).collect::<Vec<_>>();
        assert_eq!(names("{{a}} {{ b.c }}{{\nd\n}}"), ["a", "b.c", "d"]);
        assert_eq!(names("{{{a}}} {{ }}"), ["a", ""]);
        assert!(names(r#"{"a": {"b": 1}} {{}} {{a} {{a{b}} {{é"#).is_empty());
    }

    #[test]
    fn a_value_is_not_expanded_again() {
        let variables = Variables {
            workflow_input: "{{run.id}}".into(),
            workflow_iteration: 2,
            run_id: "r".into(),
            ..Variables::default()
        };
        let prompt = Prompt::declare("{{ workflow.input }} #{{workflow.iteration}} {{{run.id}}}");
        assert_eq!(prompt.render(&variables), "{{run.id}} #2 {r}");
    }
}
