//! The older dialect of the format, which also says `version: 1`.
//!
//! Each change that a file needs is reported, and is made to a copy of its value. The other checks
//! read that copy, so they find at once what they would find after the changes.

mod mentions;
mod outcomes;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use agentbind_core::pointer;
use agentbind_core::workflow::Outcome;
use serde_json::{Value, json};

use self::mentions::{are_exclusive, mentions, whole_heading};
use self::outcomes::{Order, Rename, bound, renames, transitions};
use super::prompt::{variables, within};
use crate::check::Context;
use crate::diagnostic::codes::workflow::OLDER_DIALECT;
use crate::diagnostic::{Diagnostic, closest, listed, quoted};
use crate::load::{Document, Files, Kind, Location, Source, Span, tidy};

/// The documents in today's dialect, after a report of each change that this took.
pub(super) fn upgraded(cx: &mut Context<'_>, documents: &[&Document]) -> Vec<Document> {
    let (files, mut shared) = (cx.files, None);
    let upgrade = |&document: &&Document| {
        let steps = Step::all(document);
        if !steps.iter().any(|step| step.is_older(files)) {
            return document.clone();
        }
        let shared = &*shared.get_or_insert_with(|| SharedPrompts::of(files, documents));
        let (value, moves) = (document.value().clone(), HashMap::new());
        let has_merge_keys = !document.merge_keys().is_empty();
        let mut upgrade = Upgrade { cx, document, has_merge_keys, value, moves };
        let order = Order::of(document.value());
        for step in &steps {
            let prompt = step.prompt(files);
            upgrade.outcomes(step, renames(step.id, step.value, &order), &prompt, shared);
            upgrade.subagent(step);
            upgrade.retired(step);
            upgrade.read_only(step);
            upgrade.substrings(step, prompt.text());
            upgrade.inline_prompt(step);
        }
        document.revised(upgrade.value, upgrade.moves)
    };
    documents.iter().map(upgrade).collect()
}

/// The keys of a gate that name an outcome, with the name that it now has.
const GATE_OUTCOMES: [(&str, Outcome); 3] = [
    ("/gate/submitOutcome", Outcome::Ready),
    ("/gate/approvedOutcome", Outcome::Ready),
    ("/gate/rejectedOutcome", Outcome::Handoff),
];
const SUBSTRINGS: &str = "/gate/artifactContract/requiredSubstrings";
const ON_FAILURE: &str = "/gate/artifactContract/onValidationFailure";
const BASH_MODE: &str = "/permissions/bash/mode";

/// What becomes of a key that has no successor.
enum Retired {
    /// `--fix` removes it, and says what is lost, if anything.
    Removed(Option<&'static str>),
    /// It is a permission or a rule of a gate, so the author must do this in its place.
    Replaced(&'static str),
}

const LIST_COMMANDS: Retired =
    Retired::Replaced("list the commands that the step needs under `allow`");
const STATE_RULE: Retired =
    Retired::Replaced("state the rule in the prompt, since only the reviewer can now enforce it");
const RETIRED: [(&str, Retired); 8] = [
    ("/requires", Retired::Removed(Some("nothing checks any longer that these are installed"))),
    ("/gate/provider", Retired::Removed(None)),
    (ON_FAILURE, Retired::Removed(None)),
    (
        "/permissions/extensions",
        Retired::Replaced("list in `tools` each tool of these extensions that the step needs"),
    ),
    ("/permissions/bash/approvedSources", LIST_COMMANDS),
    ("/permissions/bash/handoffSources", LIST_COMMANDS),
    ("/gate/artifactContract/forbiddenSubstrings", STATE_RULE),
    ("/gate/artifactContract/equalOccurrenceGroups", STATE_RULE),
];

/// A step as it is written.
struct Step<'a> {
    document: &'a Document,
    id: &'a str,
    value: &'a Value,
}

impl<'a> Step<'a> {
    fn all(document: &'a Document) -> Vec<Self> {
        let steps = document.value()["steps"].as_object().into_iter().flatten();
        steps.map(|(id, value)| Self { document, id, value }).collect()
    }

    fn pointer(&self, path: &str) -> String {
        pointer::join("/steps", self.id) + path
    }

    fn is_older(&self, files: &Files) -> bool {
        let keys = RETIRED.iter().map(|it| it.0).chain(GATE_OUTCOMES.iter().map(|it| it.0));
        let absent = Outcome::ALL.iter().map(|outcome| outcome.as_str());
        let absent = || absent.clone().filter(|name| self.value["transitions"][name].is_null());
        // The schema's check has a better message for a misspelling.
        let is_misspelt = |name: &str| {
            name != "retry"
                && closest(name, absent()).is_some()
                && mentions(self.prompt(files).text(), name).is_empty()
        };
        let mut names = transitions(self.value).map(|(name, _)| name);
        keys.chain([SUBSTRINGS, "/subagent"]).any(|key| self.value.pointer(key).is_some())
            || self.value["prompt"].is_string()
            || self.value.pointer(BASH_MODE).is_some_and(|mode| mode == "read-only")
            || names.any(|name| name.parse::<Outcome>().is_err() && !is_misspelt(name))
    }

    /// Whether an alias repeats a part whose change depends on the step that has it.
    fn is_aliased(&self) -> bool {
        let parts = ["/transitions", "/gate/artifactContract", "/workspace"];
        parts.iter().any(|part| self.document.is_repeated(&self.pointer(part)))
    }

    fn prompt_path(&self, file: &str) -> Option<PathBuf> {
        let folder = self.document.folder();
        within(folder, file).ok().map(|inside| folder.join(inside))
    }

    fn prompt(&self, files: &Files) -> Prompt<'a> {
        let prompt = &self.value["prompt"];
        let path = prompt["file"].as_str().and_then(|file| self.prompt_path(file));
        match path.and_then(|path| files.text(&path).ok()) {
            Some(source) => Prompt::File(source),
            None => Prompt::Inline(prompt.as_str().unwrap_or_default()),
        }
    }
}

/// The prompt of a step. One that cannot be read counts as an empty inline one.
enum Prompt<'a> {
    File(Source),
    Inline(&'a str),
}

impl Prompt<'_> {
    fn text(&self) -> &str {
        match self {
            Self::File(source) => source.text(),
            Self::Inline(text) => text,
        }
    }

    fn at(&self, step: &Step<'_>, range: Range<usize>) -> Location {
        match self {
            Self::File(source) => source.at(range),
            Self::Inline(_) => step.document.within(&step.pointer("/prompt"), range),
        }
    }
}

/// For each prompt file and outcome, the new name on which all steps that read the file agree, with
/// the path by which they read it.
struct SharedPrompts(HashMap<(PathBuf, String), Option<(Outcome, PathBuf)>>);

impl SharedPrompts {
    /// The workflows beside `documents` count too, since a file can be fixed alone.
    fn of(files: &Files, documents: &[&Document]) -> Self {
        let given: HashSet<_> = documents.iter().map(|it| tidy(it.path())).collect();
        let folders: BTreeSet<_> = documents.iter().map(|it| it.folder()).collect();
        let entries = folders.into_iter().flat_map(|folder| {
            let entries = Path::new(".").join(folder).read_dir().into_iter().flatten().flatten();
            entries.map(move |entry| folder.join(entry.file_name()))
        });
        let beside: Vec<_> = entries
            .filter(|it| Kind::of_path(it) == Some(Kind::Workflow) && !given.contains(&tidy(it)))
            .filter_map(|path| files.document(&path).ok())
            .collect();

        let mut names = HashMap::<_, Option<_>>::new();
        for document in documents.iter().copied().chain(&beside) {
            let order = Order::of(document.value());
            for step in Step::all(document) {
                let file = step.value["prompt"]["file"].as_str();
                let Some(path) = file.and_then(|file| step.prompt_path(file)) else { continue };
                let kept = transitions(step.value).map(|(name, _)| (name, name.parse().ok()));
                let mut own: HashMap<_, _> = kept.collect();
                for Rename { old, new, doubt, .. } in renames(step.id, step.value, &order) {
                    own.insert(old, (doubt.is_none() && !step.is_aliased()).then_some(new));
                }
                for (old, new) in own {
                    let new = new.map(|new| (new, tidy(&path)));
                    let agreed = names.entry(Self::key(&path, old)).or_insert(new.clone());
                    agreed.take_if(|agreed| Some(&*agreed) != new.as_ref());
                }
            }
        }
        Self(names)
    }

    fn key(path: &Path, name: &str) -> (PathBuf, String) {
        (path.canonicalize().unwrap_or_else(|_| tidy(path)), name.to_owned())
    }

    fn agree(&self, prompt: &Prompt<'_>, name: &str) -> bool {
        let Prompt::File(source) = prompt else { return true };
        self.0.get(&Self::key(source.path(), name)).is_some_and(Option::is_some)
    }
}

/// The edits that make a change, or why it is left to the author.
type Fix = Result<Vec<(Span, String)>, String>;

const ALIASED: &str = "a YAML alias or merge key shares this part, so write that out first";

fn edits(edits: impl IntoIterator<Item = Option<(Span, String)>>) -> Fix {
    edits.into_iter().collect::<Option<_>>().ok_or_else(|| ALIASED.to_owned())
}

/// The label says why there is no fix, and what the change loses. `--fix` repeats it.
fn change(at: Location, what: &str, help: &str, fix: Fix, loss: Option<&str>) -> Diagnostic {
    let label = fix.as_ref().err().map(String::as_str).into_iter().chain(loss);
    let label = label.collect::<Vec<_>>().join("; ");
    let change = Diagnostic::new(&OLDER_DIALECT, at, format!("{what} is of the older Pi dialect"));
    let change = if label.is_empty() { change } else { change.with_label(label) };
    match fix {
        Ok(edits) => {
            change.with_help(format!("{help} (`check --fix` does this)")).with_edits(edits)
        }
        Err(_) => change.with_help(help),
    }
}

/// `gate.provider` for `/gate/provider`.
fn dotted(path: &str) -> String {
    quoted(&path[1..].replace('/', "."))
}

/// A file on its way to today's dialect.
struct Upgrade<'a, 'b> {
    cx: &'a mut Context<'b>,
    document: &'a Document,
    has_merge_keys: bool,
    /// The value with the changes so far.
    value: Value,
    /// Where the text has each part that `value` has elsewhere.
    moves: HashMap<String, String>,
}

impl Upgrade<'_, '_> {
    fn remove(&mut self, at: &str) -> Option<Value> {
        let (parent, key) = pointer::split_last(at)?;
        self.value.pointer_mut(parent)?.as_object_mut()?.shift_remove(&*key)
    }

    /// `from` is the part of the text that stands for the new value.
    fn insert(&mut self, at: &str, value: Value, from: &str) -> Option<()> {
        let (parent, key) = pointer::split_last(at)?;
        self.value.pointer_mut(parent)?.as_object_mut()?.insert(key.into_owned(), value);
        self.moves.insert(at.to_owned(), from.to_owned());
        Some(())
    }

    /// Refuses a fix that is right for this step, but maybe not for another that shares the text.
    fn unshared(&self, step: &Step<'_>) -> Result<(), String> {
        if self.has_merge_keys || step.is_aliased() { Err(ALIASED.to_owned()) } else { Ok(()) }
    }

    /// An outcome's fix renames it everywhere at once: afterwards nothing says what the old name meant.
    fn outcomes(
        &mut self,
        step: &Step<'_>,
        renames: Vec<Rename<'_>>,
        prompt: &Prompt<'_>,
        shared: &SharedPrompts,
    ) {
        let (document, list) = (self.document, step.pointer("/transitions"));
        // A gate's outcomes merge too, but the step itself never reported an approval or a rejection.
        let may_merge = |new: &Outcome| {
            step.value["gate"].is_null() || matches!(new, Outcome::Blocked | Outcome::Gaps)
        };
        let contradicts = |new: &Outcome| {
            let olds = renames.iter().filter(|it| it.new == *new && it.detour.is_none());
            let mut olds = olds.map(|it| it.old).peekable();
            olds.peek().is_some() && are_exclusive(prompt.text(), olds.chain([new.as_str()]))
        };
        let exclusive: Vec<_> =
            Outcome::ALL.iter().copied().filter(may_merge).filter(contradicts).collect();
        let mut changes = Vec::new();
        for mut rename in renames {
            let found = mentions(prompt.text(), rename.old);
            let doubt = if found.iter().any(|mention| !mention.is_certain) {
                Some("the prompt may also use this word for something else")
            } else if exclusive.contains(&rename.new) {
                Some("with one name for both, the prompt's \"only\" would be wrong, so reword it")
            } else if !found.is_empty() && !shared.agree(prompt, rename.old) {
                Some("another step reads this prompt and may need another name, so copy it first")
            } else {
                None
            };
            rename.doubt = rename.doubt.or(self.unshared(step).err()).or(doubt.map(str::to_owned));
            let found: Vec<_> = found.into_iter().map(|it| prompt.at(step, it.range)).collect();
            changes.push((self.remove(&pointer::join(&list, rename.old)), rename, found));
        }
        // Of those that merge, the one that stays must be one that `--fix` renames.
        changes.sort_by_key(|(_, rename, _)| rename.doubt.is_some());

        let mut fixes = HashMap::new();
        for (target, Rename { old, new, detour, doubt }, found) in changes {
            let (at, new_at) = (pointer::join(&list, old), format!("{list}/{new}"));
            let respelled = |at: &Location| Some((at.span().find(old)?, new.to_string()));
            let is_merged = self.value.pointer(&new_at).is_some();
            let (mut help, own_edit) = match (&target, detour) {
                (None, _) => ("remove it".to_owned(), None),
                (_, Some(to)) => {
                    let help =
                        format!("remove it, so that the step goes to {} instead", quoted(to));
                    (help, Some(None))
                }
                _ if is_merged => {
                    let help = format!("remove it, since `{new}` leads to the same place");
                    (help, Some(document.removal(&at)))
                }
                _ => (format!("write `{new}`"), Some(respelled(&document.key(&at)))),
            };
            let gate_key = (GATE_OUTCOMES.iter().map(|it| it.0))
                .find(|path| step.value.pointer(path).is_some_and(|name| name == old));
            let gate_edit = gate_key.map(|path| document.removal(&step.pointer(path)));
            let binding = self.binding(step, old, new);
            if binding.is_some() {
                help += ", and leave only `ready` in `bindOn`";
            }
            if !found.is_empty() {
                let file = step.value["prompt"]["file"].as_str().map(quoted);
                let file = file.unwrap_or("the prompt".to_owned());
                help += &format!(", and replace {} with `{new}` in {file}", quoted(old));
            }
            let all = [own_edit, gate_edit, binding].into_iter().flatten();
            let fix = doubt.map_or_else(|| edits(all.chain(found.iter().map(respelled))), Err);
            let (place, what) = match (&target, gate_key) {
                (None, Some(path)) => (step.pointer(path), dotted(path)),
                _ => (at.clone(), format!("the outcome {}", quoted(old))),
            };
            let loss = (target.is_some() && is_merged && detour.is_none() && !found.is_empty())
                .then(|| format!("the prompt will have one name for this and the other `{new}`"));
            let change = change(document.key(&place), &what, &help, fix.clone(), loss.as_deref());
            let named =
                |change: Diagnostic, at| change.with_related(at, "the prompt names it here");
            self.cx.report(found.into_iter().take(8).fold(change, named));
            fixes.insert(old, target.is_some().then_some(fix));
            target.filter(|_| !is_merged).and_then(|target| self.insert(&new_at, target, &at));
        }

        for (path, today) in GATE_OUTCOMES {
            let at = step.pointer(path);
            let Some(name) = self.remove(&at) else { continue };
            let fix = match fixes.get(name.as_str().unwrap_or_default()) {
                // It has no transition, so it was reported here already.
                Some(None) => continue,
                Some(Some(fix)) => {
                    fix.clone().map_err(|_| "its outcome must be renamed too".into())
                }
                None if name == today.as_str() => edits([document.removal(&at)]),
                None => Err("it does not name a transition of its own".to_owned()),
            };
            let help = format!("remove it, since that outcome is now always `{today}`");
            self.cx.report(change(document.key(&at), &dotted(path), &help, fix, None));
        }
    }

    /// Renames an outcome in `bindOn`. `None` if it is not there.
    fn binding(
        &mut self,
        step: &Step<'_>,
        old: &str,
        new: Outcome,
    ) -> Option<Option<(Span, String)>> {
        bound(step.value).find(|name| *name == old)?;
        let at = step.pointer("/workspace/bindOn");
        self.insert(&at, json!(["ready"]), &at);
        let others: Vec<_> = bound(step.value).filter(|name| *name != old).collect();
        Some(if others.is_empty() {
            let name = self.document.at(&format!("{at}/0")).span().find(old);
            name.map(|name| (name, new.to_string()))
        } else {
            let names: BTreeSet<_> = others.into_iter().chain([new.as_str()]).collect();
            self.document.replacement(&at, &[("bindOn", json!(names))])
        })
    }

    /// Comes after the outcomes, since a budget needs `handoff`.
    fn subagent(&mut self, step: &Step<'_>) {
        let (at, handoff) = (step.pointer("/subagent"), step.pointer("/transitions/handoff"));
        let Some(subagent) = self.remove(&at) else { return };
        let agent = match subagent.as_object() {
            Some(all) => all.get("agent").cloned().unwrap_or("pi-workflows.step".into()),
            None => subagent.clone(),
        };
        let budget = subagent.pointer("/toolBudget/hard").map(|it| ("maxToolCalls", it.clone()));
        let mut kept: Vec<_> = [("agent", agent)].into_iter().chain(budget).collect();
        let spelled = |(key, value): &(&str, Value)| {
            quoted(&format!("{key}: {}", value.as_str().map_or(value.to_string(), str::to_owned)))
        };
        let written: Vec<_> = kept.iter().map(spelled).collect();
        let (both, id) = (format!("write {} in its place", written.join(" and ")), step.id);
        let unlimited = format!("write only {}, which sets no limit on calls", written[0]);
        let needs_handoff = "a step with a budget must now have a `handoff` to itself";

        let taken = ["agent", "maxToolCalls"].into_iter().find(|key| !step.value[key].is_null());
        let (help, fix) = match (taken, self.value.pointer(&handoff).map(|to| to == id)) {
            (Some(key), _) => {
                kept.clear();
                let help = "remove it, and say what you need with `agent` and `maxToolCalls`";
                (help.to_owned(), Err(format!("the step also has `{key}`")))
            }
            (_, None) if kept.len() > 1 => {
                self.insert(&handoff, id.into(), &at);
                let help =
                    format!("{both}, and add `handoff: {id}` to `transitions`; or {unlimited}");
                (help, Err(format!("{needs_handoff}, which would let this one run again")))
            }
            (_, Some(false)) if kept.len() > 1 => {
                kept.pop();
                let help = format!("{unlimited}; or {both}, and lead `handoff` to `{id}`");
                (help, Err(needs_handoff.to_owned()))
            }
            _ => {
                let edit = self.document.replacement(&at, &kept);
                (both, self.unshared(step).and_then(|()| edits([edit])))
            }
        };
        for (key, value) in kept {
            let from = if key == "agent" { "agent" } else { "toolBudget/hard" };
            self.insert(&step.pointer(&format!("/{key}")), value, &format!("{at}/{from}"));
        }

        let settings = |prefix: &'static str, of: &Value| -> Vec<_> {
            let all = of.as_object().into_iter().flatten().filter(|(key, value)| {
                let setting = (key.as_str(), value.as_str());
                !matches!(setting, ("agent" | "toolBudget" | "hard", _))
                    && !matches!(setting, ("context", Some("fresh")) | ("block", Some("*")))
            });
            all.map(|(key, _)| format!("{prefix}{key}")).collect()
        };
        let lost =
            [settings("", &subagent), settings("toolBudget.", &subagent["toolBudget"])].concat();
        let loss =
            (!lost.is_empty()).then(|| format!("nothing takes the place of {}", listed(lost)));
        self.cx.report(change(self.document.key(&at), "`subagent`", &help, fix, loss.as_deref()));
    }

    fn retired(&mut self, step: &Step<'_>) {
        for (path, retired) in &RETIRED {
            let at = step.pointer(path);
            let Some(value) = self.remove(&at) else { continue };
            let (mut help, mut fix) = ("remove it".to_owned(), edits([self.document.removal(&at)]));
            let mut loss = None;
            match retired {
                _ if value == json!([]) => {}
                _ if *path == ON_FAILURE => {
                    help += ", since a broken contract now always runs the step again";
                    let elsewhere =
                        step.value["transitions"]["retry"].as_str().filter(|to| *to != step.id);
                    fix = match elsewhere {
                        Some(to) => Err(format!("a broken contract led to {}", quoted(to))),
                        None => self.unshared(step).and(fix),
                    };
                }
                Retired::Removed(lost) => loss = *lost,
                Retired::Replaced(how) => {
                    help += &format!(", and {how}");
                    fix = Err("the format has nothing that means the same".to_owned());
                }
            }
            self.cx.report(change(self.document.key(&at), &dotted(path), &help, fix, loss));
        }
    }

    fn read_only(&mut self, step: &Step<'_>) {
        if step.value.pointer(BASH_MODE).is_none_or(|mode| mode != "read-only") {
            return;
        }
        let (at, allow) = (step.pointer(BASH_MODE), step.pointer("/permissions/bash/allow"));
        self.insert(&at, "allow-list".into(), &at);
        if self.value.pointer(&allow).is_none_or(|rules| *rules == json!([])) {
            self.insert(&allow, json!([{ "executable": "ls" }]), &at);
        }
        let help = "write `allow-list`, and list the commands that the step needs, as in \
                    `allow: [{ executable: ls }, { executable: git, argsPrefix: [status] }]`";
        let fix =
            Err("it refused options that write or run a program, which no list can".to_owned());
        self.cx.report(change(self.document.at(&at), "the mode `read-only`", help, fix, None));
    }

    fn substrings(&mut self, step: &Step<'_>, prompt: &str) {
        let (document, at) = (self.document, step.pointer(SUBSTRINGS));
        let Some(written) = self.remove(&at) else { return };
        let (mut headings, mut others) = (Vec::new(), Vec::new());
        for text in written.as_array().map_or(std::slice::from_ref(&written), Vec::as_slice) {
            match text.as_str().and_then(|text| whole_heading(text, prompt)) {
                Some((level, title)) => {
                    let guidance = "See the prompt.";
                    headings.push(json!({ "level": level, "title": title, "guidance": guidance }));
                }
                None => others.push(text),
            }
        }
        let mut report = |what: &str, help: &str, fix, loss| {
            self.cx.report(change(document.key(&at), what, help, fix, loss));
        };
        if !others.is_empty() {
            let texts = others.iter().map(|it| it.as_str().map_or(it.to_string(), str::to_owned));
            let help = format!(
                "ask for {} in the prompt, or require a whole heading with `requiredHeadings`; \
                 then remove this key",
                listed(texts)
            );
            let fix = Err("a contract can now require only whole headings".to_owned());
            report("other text than a heading in `requiredSubstrings`", &help, fix, None);
        } else if headings.is_empty() {
            report(&dotted(SUBSTRINGS), "remove it", edits([document.removal(&at)]), None);
        }
        let Some(first) = headings.first() else { return };
        let help = format!(
            "move each heading to `requiredHeadings`, as in \
             `{{ level: {}, title: {}, guidance: {} }}`",
            first["level"], first["title"], first["guidance"]
        );
        let new_at = step.pointer("/gate/artifactContract/requiredHeadings");
        let mut entries = vec![("requiredHeadings", json!(headings))];
        entries.extend((!others.is_empty()).then(|| ("requiredSubstrings", json!(others))));
        let fix = if self.value.pointer(&new_at).is_some() {
            Err("the contract has `requiredHeadings` already".to_owned())
        } else {
            self.insert(&new_at, json!(headings), &at);
            self.unshared(step).and_then(|()| edits([document.replacement(&at, &entries)]))
        };
        self.cx.report(change(document.key(&at), &dotted(SUBSTRINGS), &help, fix, None));
    }

    fn inline_prompt(&mut self, step: &Step<'_>) {
        let Some(text) = step.value["prompt"].as_str() else { return };
        let (document, at, files) = (self.document, step.pointer("/prompt"), self.cx.files);
        let read = |file: &str| files.text(&step.prompt_path(file)?).ok();
        let workflow = document.value()["id"].as_str().unwrap_or_default();
        let (file, moved) =
            (format!("steps/{workflow}/{}.md", step.id), text.trim_end().to_owned() + "\n");
        let is_name = |id: &str| {
            !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        let path = step.prompt_path(&file).filter(|_| is_name(workflow) && is_name(step.id));
        let edit = document.replacement(&at, &[("prompt", json!({ "file": file }))]);
        let usual = format!("move it to `{file}`, and write `prompt: {{ file: {file} }}`");
        let (help, fix) = match (path, read(&file)) {
            _ if !text.contains('\n') && read(text).is_some() => (
                format!("write `prompt: {{ file: {text} }}` if you mean that file"),
                Err("this is the prompt's text, but it is also the name of a file".to_owned()),
            ),
            (Some(_), Some(there)) if there.text() == moved => (usual, edits([edit])),
            (Some(path), None) if path.symlink_metadata().is_err() => {
                (usual, edits([edit, Some((Source::new(path, "").span(0..0), moved))]))
            }
            _ => (
                "move it to a new file in this folder, and write `prompt: { file: PATH }`"
                    .to_owned(),
                Err(format!("it cannot go to {}", quoted(&file))),
            ),
        };
        self.cx.report(change(document.key(&at), "an inline prompt", &help, fix, None));
        variables(self.cx, text, |range| document.within(&at, range));
        // The file is not there yet, so it must not be looked for.
        self.insert(&at, json!({ "file": "prompt.md" }), &at);
        self.cx.mark_fault(document, &at);
    }
}
