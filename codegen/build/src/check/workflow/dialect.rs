//! The older dialect of the format, which also says `version: 1`: each change that its steps, their
//! outcomes and their prompts need.

use std::collections::BTreeMap;
use std::ops::Range;

use agentbind_core::pointer;
use agentbind_core::workflow::Outcome;
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::prompt::within;
use crate::check::Context;
use crate::diagnostic::codes::workflow::OLDER_DIALECT;
use crate::diagnostic::{Diagnostic, closest, listed, quoted};
use crate::load::{Document, Location};

/// One diagnostic for each change. There are none for a file of today's dialect.
pub(super) fn changes(cx: &Context<'_>, document: &Document) -> Vec<Diagnostic> {
    let Some(written) = document.value().get("steps").and_then(Value::as_object) else {
        return Vec::new();
    };
    let places: BTreeMap<_, _> = written.keys().map(String::as_str).zip(0..).collect();
    let steps: Vec<_> = written
        .iter()
        .map(|(id, value)| Step { document, id, value, renames: Renames::of(id, value, &places) })
        .collect();
    let mut changes: Vec<_> =
        steps.iter().flat_map(|step| step.retired().chain(step.subagent())).collect();
    let strange: Vec<_> = steps.iter().flat_map(|step| step.renames.strange()).collect();
    let in_prompts = prompt_changes(cx, &steps);
    // One strange outcome that no prompt names is a slip, and its schema error says enough.
    let is_older = !changes.is_empty()
        || strange.len() > 1
        || strange == ["retry"]
        || strange.len() == 1 && !in_prompts.is_empty()
        || steps.iter().any(|step| step.value["prompt"].is_string());
    if is_older {
        changes.extend(steps.iter().flat_map(Step::outcomes));
        changes.extend(in_prompts);
    }
    changes
}

/// By old name: the new one, if it is certain.
struct Renames<'a> {
    pub transitions: IndexMap<&'a str, Option<Outcome>>,
    /// The outcome that submits to the gate, which has no transition.
    submit: Option<&'a str>,
}

impl<'a> Renames<'a> {
    /// `places` gives the position of each step in the file.
    pub fn of(id: &str, step: &'a Value, places: &BTreeMap<&str, usize>) -> Self {
        let written = || step["transitions"].as_object().into_iter().flatten();
        let meaning = |name: &str, target: &Value| match target.as_str()? {
            _ if step["gate"]["approvedOutcome"] == name => Some(Outcome::Ready),
            _ if step["gate"]["rejectedOutcome"] == name => Some(Outcome::Handoff),
            _ if name.parse::<Outcome>().is_ok() => name.parse().ok(),
            "$pause" => Some(Outcome::Blocked),
            own if own == id => Some(Outcome::Handoff),
            other if places.get(other).is_some_and(|place| *place < places[id]) => {
                Some(Outcome::Gaps)
            }
            // `ready` would now have to pass the gate.
            _ => Some(Outcome::Ready).filter(|_| step["gate"].is_null() && name != "retry"),
        };
        let meant: Vec<_> = written()
            .map(|(name, target)| (name.as_str(), target, meaning(name, target)))
            .collect();
        let renamed =
            meant.iter().filter(|(name, _, new)| new.is_none_or(|new| new.as_str() != *name));
        // Two that would get one name are for the author to merge, since the prompt tells them apart.
        let certain = |&(name, target, new): &(&'a str, &Value, Option<Outcome>)| {
            let is_taken = |new: &Outcome| {
                let mut rivals = meant.iter().filter(|it| it.2 == Some(*new));
                meant.iter().any(|other| other.0 == new.as_str())
                    || rivals.clone().any(|other| other.1 != target)
                    || rivals.next().is_some_and(|first| first.0 != name)
            };
            (name, new.filter(|new| !is_taken(new)))
        };
        let submit = step["gate"]["submitOutcome"].as_str().filter(|it| *it != "ready");
        Self { transitions: renamed.map(certain).collect(), submit }
    }

    /// The names that are no outcome of today, nor a slip for one.
    pub fn strange(&self) -> impl Iterator<Item = &'a str> {
        let known = || Outcome::ALL.iter().map(|outcome| outcome.as_str());
        self.transitions
            .keys()
            .copied()
            .filter(move |name| *name == "retry" || closest(name, known()).is_none())
    }

    /// Whether the author must choose its new name.
    pub fn is_stuck(&self, name: &str) -> bool {
        self.transitions.get(name) == Some(&None)
    }

    /// Each name that the step's prompt may use.
    pub fn in_prompts(&self) -> impl Iterator<Item = (&'a str, Option<Outcome>)> {
        let submit = self.submit.map(|name| (name, Some(Outcome::Ready)));
        self.transitions.iter().map(|(name, new)| (*name, *new)).chain(submit)
    }
}

fn help(new: Option<Outcome>) -> String {
    match new {
        Some(new) => format!("write `{new}`"),
        None => format!(
            "choose among {}, or merge it with one that is taken; reword the prompt to match",
            listed(Outcome::ALL.iter().map(|it| it.as_str()))
        ),
    }
}

type Names<'a> = BTreeMap<&'a str, Option<Outcome>>;

fn prompt_changes(cx: &Context<'_>, steps: &[Step<'_>]) -> Vec<Diagnostic> {
    let (mut changes, mut files) = (Vec::new(), BTreeMap::<_, Names>::new());
    for step in steps {
        let (prompt, folder) = (&step.value["prompt"], step.document.folder());
        changes.extend(prompt.as_str().into_iter().flat_map(|text| inline(cx, step, text)));
        let Some(file) = prompt["file"].as_str().and_then(|file| within(folder, file).ok()) else {
            continue;
        };
        let names = files.entry(folder.join(file)).or_default();
        for (name, new) in step.renames.in_prompts() {
            // Steps that share the file may mean different things by one name.
            names
                .entry(name)
                .and_modify(|earlier| *earlier = earlier.filter(|_| *earlier == new))
                .or_insert(new);
        }
    }
    for (file, names) in files {
        let Ok(source) = cx.files.text(&file) else { continue };
        changes.extend(mentions(source.text(), &names).into_iter().map(|(range, new)| {
            let fix = new.map(|new| (source.span(range.clone()), new.to_string()));
            change(source.at(range.clone()), &what(&source.text()[range]), &help(new)).with_fix(fix)
        }));
    }
    changes
}

fn what(name: &str) -> String {
    format!("the outcome {}, which this prompt names,", quoted(name))
}

/// The fix moves it to a file, with its outcomes renamed.
fn inline(cx: &Context<'_>, step: &Step<'_>, text: &str) -> Vec<Diagnostic> {
    let (document, at) = (step.document, step.pointer("/prompt"));
    let (mut moved, mut changes) = (text.trim_end().to_owned() + "\n", Vec::new());
    for (range, new) in mentions(text, &step.renames.in_prompts().collect()).into_iter().rev() {
        new.into_iter().for_each(|new| moved.replace_range(range.clone(), new.as_str()));
        changes.push(change(document.within(&at, range.clone()), &what(&text[range]), &help(new)));
    }
    let workflow = document.value()["id"].as_str().unwrap_or_default();
    let file = format!("steps/{workflow}/{}.md", step.id);
    let is_name = |id: &str| {
        !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    let path = within(document.folder(), &file).map(|inside| document.folder().join(inside)).ok();
    let path = path.filter(|path| {
        is_name(workflow) && is_name(step.id) && !path.exists() && cx.files.text(path).is_err()
    });
    let fix = path.zip(document.replacement(&at, &[("prompt", json!({ "file": file }))]));
    let change = change(
        document.key(&at),
        "an inline prompt",
        "move it to a file, and write `prompt: { file: PATH }`",
    );
    changes.push(fix.into_iter().fold(change, |change, (path, fix)| {
        change.with_fix(Some(fix)).with_new_file(path, moved.clone())
    }));
    changes
}

/// Where the names stand alone as code or in bold, or where the words before them speak of an outcome.
/// Elsewhere they may be plain English, or part of a command.
fn mentions(text: &str, names: &Names<'_>) -> Vec<(Range<usize>, Option<Outcome>)> {
    let is_in_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
    let mut found = Vec::new();
    for (name, &new) in names.iter().filter(|(name, _)| !name.is_empty()) {
        for (start, _) in text.match_indices(name) {
            let (before, after) = (&text[..start], &text[start + name.len()..]);
            let is_within = |marks: [&str; 2]| {
                marks.iter().any(|mark| before.ends_with(mark) && after.starts_with(mark))
            };
            let speaks_of_one = || {
                let mut words = before.rsplit(char::is_whitespace).take(6).map(str::to_lowercase);
                words.any(|word| word.contains("outcome") || word.starts_with("report"))
            };
            let is_quoted = is_within(["`", "**"]) || is_within(["\"", "'"]) && speaks_of_one();
            let lead = before.trim_end_matches([' ', '\n', ':', '=']);
            let is_announced = lead.len() < before.len()
                && (lead.ends_with("outcome") || lead.ends_with("Outcome"));
            if is_quoted || is_announced && !after.starts_with(is_in_name) {
                found.push((start..start + name.len(), new));
            }
        }
    }
    found.sort_by_key(|(range, _)| range.start);
    found.dedup_by_key(|(range, _)| range.start);
    found
}

const GATE_OUTCOMES: &str =
    "remove it: `ready` submits an artifact and follows an approval, and `handoff` a rejection";
const SUBSTRINGS: &str = "describe the artifact with `requiredHeadings`";

/// The parts of a step that only the older dialect has, what to do about each, and whether that is to remove it.
const RETIRED: [(&str, &str, bool); 9] = [
    ("/requires", "remove it", true),
    (
        "/permissions/extensions",
        "remove it, and list the tools of these extensions in `tools`",
        false,
    ),
    ("/gate/provider", "remove it", true),
    ("/gate/submitOutcome", GATE_OUTCOMES, true),
    ("/gate/approvedOutcome", GATE_OUTCOMES, true),
    ("/gate/rejectedOutcome", GATE_OUTCOMES, true),
    ("/gate/artifactContract/requiredSubstrings", SUBSTRINGS, false),
    ("/gate/artifactContract/forbiddenSubstrings", SUBSTRINGS, false),
    ("/gate/artifactContract/equalOccurrenceGroups", SUBSTRINGS, false),
];

/// A step as it is written.
struct Step<'a> {
    pub document: &'a Document,
    pub id: &'a str,
    pub value: &'a Value,
    pub renames: Renames<'a>,
}

fn change(at: Location, what: &str, help: &str) -> Diagnostic {
    Diagnostic::new(&OLDER_DIALECT, at, format!("{what} is of the older Pi dialect"))
        .with_help(help)
}

impl Step<'_> {
    fn pointer(&self, path: &str) -> String {
        pointer::join("/steps", self.id) + path
    }

    fn retired(&self) -> impl Iterator<Item = Diagnostic> {
        RETIRED.iter().filter_map(|&(path, help, is_mechanical)| {
            let (value, at) = (self.value.pointer(path)?, self.pointer(path));
            // An outcome of the gate says what its transition is to be called, so it goes after that.
            let is_needed = path.ends_with("Outcome")
                && value.as_str().is_some_and(|name| self.renames.is_stuck(name));
            let is_empty = value.as_array().is_some_and(Vec::is_empty);
            let fix =
                self.document.removal(&at).filter(|_| is_mechanical && !is_needed || is_empty);
            Some(
                change(self.document.key(&at), &quoted(&path[1..].replace('/', ".")), help)
                    .with_fix(fix),
            )
        })
    }

    fn subagent(&self) -> Option<Diagnostic> {
        let (subagent, at) = (self.value.get("subagent")?, self.pointer("/subagent"));
        let name = Some(subagent).filter(|it| it.is_string()).or(subagent.get("agent"));
        let kept = [("agent", name), ("maxToolCalls", subagent.pointer("/toolBudget/hard"))];
        let kept: Vec<_> =
            kept.into_iter().filter_map(|(key, it)| Some((key, it?.clone()))).collect();
        let is_free = name.is_some() && kept.iter().all(|(key, _)| self.value.get(key).is_none());
        let help = "write `agent: NAME`, and its hard budget of tool calls as `maxToolCalls`";
        let change = change(self.document.key(&at), "`subagent`", help);
        let change = change.with_fix(self.document.replacement(&at, &kept).filter(|_| is_free));
        let others = subagent.as_object().into_iter().flat_map(|it| it.keys());
        let others: Vec<_> =
            others.filter(|key| !["agent", "toolBudget"].contains(&key.as_str())).collect();
        Some(if others.is_empty() {
            change
        } else {
            change.with_label(format!("nothing takes the place of {}", listed(others)))
        })
    }

    fn outcomes(&self) -> Vec<Diagnostic> {
        let (document, renames) = (self.document, &self.renames.transitions);
        let transition = |(&name, &new): (&&str, &Option<Outcome>)| {
            let at = pointer::join(&self.pointer("/transitions"), name);
            let fix =
                new.and_then(|new| Some((document.key(&at).span().find(name)?, new.to_string())));
            change(document.key(&at), &format!("the outcome {}", quoted(name)), &help(new))
                .with_fix(fix)
        };
        let binding = |(index, name): (usize, &Value)| {
            let (name, &new) = renames.get_key_value(name.as_str()?)?;
            let at = document.at(&self.pointer(&format!("/workspace/bindOn/{index}")));
            let fix = new.and_then(|new| Some((at.span().find(name)?, new.to_string())));
            Some(change(at, &format!("the outcome {}", quoted(name)), &help(new)).with_fix(fix))
        };
        let bound = self.value["workspace"]["bindOn"].as_array().into_iter().flatten();
        renames.iter().map(transition).chain(bound.enumerate().filter_map(binding)).collect()
    }
}
