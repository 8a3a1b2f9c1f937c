//! Finds out whether the cursor is on a step, a tool, a parameter or a path.
//!
//! It is read from the bare value, not from the model, so that it works in a step with errors.

use agentbind_build::internal::check::descend;
use agentbind_build::internal::load::{Cursor, Document, Kind, Span};
use agentbind_build::internal::model::{Outline, Tool};
use agentbind_core::pointer;
use serde_json::Value;

use super::paths::{PathScope, StringKind, Token, head};
use super::workspace::Focus;

const UNDO: &str = "x-undo";

#[derive(Debug, PartialEq)]
pub enum SiteKind {
    /// A step's id, where the step is declared.
    Declaration,
    /// An entry of `depends_on`, or a workflow's `start`.
    Step,
    /// Where a transition leads.
    Target,
    Tool,
    /// A key of `input_map`, `fixed_params` or `x-text`.
    Parameter,
    /// A value of `fixed_params`, with its key.
    FixedValue(String),
    /// A path, alone or in a condition or a text.
    Path,
    /// A value that is written out in an expression.
    Literal,
    PromptFile,
    Other,
}

pub struct Site<'a> {
    pub role: SiteKind,
    /// The key or the string under the cursor, or the path inside that. The cursor counts from its start.
    pub text: String,
    pub cursor: Cursor,
    /// The path that the path or the literal under the cursor is compared with.
    pub compared: Option<String>,
    /// In a filter, the path for which `@` stands.
    tested: Option<String>,
    /// The step that the cursor is in, or `null`.
    pub step: &'a Value,
    /// Whether it is in that step's `x-undo`.
    pub is_undo: bool,
    /// The recipe that it is in, or `null`.
    pub recipe: &'a Value,
    /// The steps of the recipe or the workflow that it is in.
    steps: &'a Value,
    steps_pointer: String,
}

/// One place where a step's id is written.
pub struct Mention {
    pub span: Span,
    pub is_declaration: bool,
}

impl<'a> Site<'a> {
    /// The site of a cursor in a text that parses.
    pub fn of(focus: &Focus<'a>) -> Option<Self> {
        let document = focus.document?;
        Some(Self::new(focus.kind, document.value(), document.cursor(focus.offset)?))
    }

    pub fn new(kind: Kind, value: &'a Value, mut cursor: Cursor) -> Self {
        let owned: Vec<_> = pointer::segments(&cursor.pointer).map(String::from).collect();
        let segments: Vec<&str> = owned.iter().map(|segment| &**segment).collect();
        // The keys of an undo are those of a step.
        let is_undo = kind == Kind::Recipes && segments.get(4) == Some(&UNDO) && segments.len() > 5;
        let segments = if is_undo { [&segments[..4], &segments[5..]].concat() } else { segments };
        let (steps_pointer, step, mut role) = match (kind, &segments[..]) {
            (Kind::Recipes, ["recipes", recipe, "steps", step, rest @ ..]) => {
                (format!("/recipes/{recipe}/steps"), *step, recipe_role(rest, cursor.on_key))
            }
            (Kind::Recipes, ["recipes", recipe, "x-output", _]) if !cursor.on_key => {
                (format!("/recipes/{recipe}/steps"), "", SiteKind::Path)
            }
            (Kind::Workflow, ["steps", step, rest @ ..]) => {
                ("/steps".to_owned(), *step, workflow_role(rest, cursor.on_key))
            }
            (Kind::Workflow, ["start"]) if !cursor.on_key => {
                ("/steps".to_owned(), "", SiteKind::Step)
            }
            _ => (String::new(), "", SiteKind::Other),
        };
        let at = |pointer: &str| value.pointer(pointer).unwrap_or(&Value::Null);
        let text =
            if cursor.on_key { segments.last().copied() } else { at(&cursor.pointer).as_str() };
        let (mut text, mut compared, mut tested) = (text.unwrap_or(""), None, None);
        if role == SiteKind::Path {
            // An entry of `x-output` stands under no key of a step.
            let holder =
                segments.get(4).and_then(|key| StringKind::of(key)).unwrap_or(StringKind::Path);
            let tokens = holder.tokens(text);
            let is_here = |it: &&Token| (it.range.start..=it.range.end).contains(&cursor.offset);
            match tokens.iter().rfind(is_here) {
                Some(token) => {
                    role = if token.is_literal { SiteKind::Literal } else { SiteKind::Path };
                    compared = token.compared.map(|it| text[tokens[it].range.clone()].to_owned());
                    tested = token.tested(text, &tokens);
                    (text, cursor.offset) =
                        (&text[token.range.clone()], cursor.offset - token.range.start);
                }
                None => role = SiteKind::Other,
            }
        }
        let (step, recipe) =
            (at(&pointer::join(&steps_pointer, step)), steps_pointer.strip_suffix("/steps"));
        let recipe = recipe.filter(|_| kind == Kind::Recipes).map_or(&Value::Null, at);
        Self {
            role,
            text: text.to_owned(),
            compared,
            tested,
            step,
            is_undo,
            recipe,
            steps: at(&steps_pointer),
            steps_pointer,
            cursor,
        }
    }

    pub fn surroundings(&self) -> PathScope<'_> {
        PathScope { recipe: self.recipe, step: self.step, tested: self.tested.as_deref() }
    }

    /// The id and the value of each step in scope.
    pub fn steps(&self) -> Vec<(&'a str, &'a Value)> {
        match self.steps {
            Value::Array(all) => all.iter().filter_map(|s| Some((s["id"].as_str()?, s))).collect(),
            Value::Object(all) => all.iter().map(|(id, step)| (id.as_str(), step)).collect(),
            _ => Vec::new(),
        }
    }

    pub fn find_step(&self, id: &str) -> Option<&'a Value> {
        self.steps().into_iter().find(|step| step.0 == id).map(|step| step.1)
    }

    /// The id of the step that is named under the cursor.
    pub fn named_step(&self) -> Option<&str> {
        let id = match self.role {
            SiteKind::Declaration | SiteKind::Step | SiteKind::Target => &self.text,
            SiteKind::Path => Some(head(&self.text)).filter(|id| self.cursor.offset <= id.len())?,
            _ => return None,
        };
        self.find_step(id).map(|_| id)
    }

    /// The tool whose result a path starts at.
    pub fn source_tool<'t>(&self, focus: &Focus<'t>) -> Option<&'t Tool> {
        focus.tool_of(self.recipe, self.surroundings().source(&self.text)?)
    }

    /// The step, or its undo if the cursor is in that.
    pub fn call(&self) -> &'a Value {
        if self.is_undo { &self.step[UNDO] } else { self.step }
    }

    /// The tool that this names.
    pub fn tool<'t>(&self, focus: &Focus<'t>) -> Option<&'t Tool> {
        focus.tool_of(self.recipe, self.call())
    }

    /// The outline of the arguments of this step's tool.
    pub fn parameters<'t>(&self, focus: &Focus<'t>) -> Option<Outline<'t>> {
        Some(Outline::of(self.tool(focus)?.input.as_ref()?))
    }

    /// The same for what holds the last key of a name such as `rows[0].id`, and where that key starts.
    pub fn fields_beside<'t>(&self, focus: &Focus<'t>, name: &str) -> Option<(Outline<'t>, usize)> {
        let mut descent = descend(Some(self.parameters(focus)?), name);
        Some((descent.holders.pop()?, descent.ranges.pop()?.start))
    }

    /// The outline of what a name sets.
    pub fn parameter<'t>(&self, focus: &Focus<'t>, name: &str) -> Option<Outline<'t>> {
        let descent = descend(Some(self.parameters(focus)?), name);
        descent.holders.last()?.at(descent.keys.last()?)
    }

    /// Every place in scope where this step's id is written, in the order of the text.
    pub fn mentions(&self, document: &Document, id: &str) -> Vec<Mention> {
        let mut mentions = Vec::new();
        let mut candidates = Vec::new();
        let outputs =
            children(&self.steps_pointer.replace("/steps", "/x-output"), &self.recipe["x-output"]);
        let mut holders: Vec<_> =
            outputs.into_iter().map(|(at, value)| (at, value, StringKind::Path)).collect();
        if self.steps.is_object() {
            let key = document.key(&pointer::join(&self.steps_pointer, id)).span();
            mentions.extend(key.find(id).map(|span| Mention { span, is_declaration: true }));
            candidates.push(("/start".to_owned(), &document.value()["start"], SiteKind::Step));
        }
        for (at, step) in children(&self.steps_pointer, self.steps) {
            candidates.push((format!("{at}/id"), &step["id"], SiteKind::Declaration));
            let of_undo = children(&pointer::join(&at, UNDO), &step[UNDO]);
            for (at, value) in children(&at, step).into_iter().chain(of_undo) {
                let key = &*at.rsplit('/').next().unwrap_or_default().to_owned();
                let strings =
                    if value.is_string() { vec![(at, value)] } else { children(&at, value) };
                if let Some(holder) = StringKind::of(key) {
                    holders.extend(strings.into_iter().map(|(at, value)| (at, value, holder)));
                } else if key == "depends_on" || key == "transitions" {
                    candidates
                        .extend(strings.into_iter().map(|(at, value)| (at, value, SiteKind::Step)));
                }
            }
        }
        for (at, _, role) in candidates.into_iter().filter(|(_, value, _)| *value == id) {
            let span = document.within(&at, 0..id.len()).span();
            mentions.push(Mention { span, is_declaration: role == SiteKind::Declaration });
        }
        for (at, value, holder) in holders {
            let text = value.as_str().unwrap_or_default();
            let paths = holder.tokens(text).into_iter().map(|it| it.range);
            for path in paths.filter(|it| head(&text[it.clone()]) == id) {
                let span = document.within(&at, path.start..path.start + id.len()).span();
                mentions.push(Mention { span, is_declaration: false });
            }
        }
        // An alias shares the text of its anchor.
        mentions.sort_by_key(|mention| (mention.span.range.start, !mention.is_declaration));
        mentions.dedup_by_key(|mention| mention.span.range.start);
        mentions
    }
}

fn recipe_role(in_step: &[&str], on_key: bool) -> SiteKind {
    match (in_step, on_key) {
        (["id"], false) => SiteKind::Declaration,
        (["tool"], false) => SiteKind::Tool,
        (["depends_on", _], false) => SiteKind::Step,
        (["input_map" | "fixed_params" | "x-text", _], true) => SiteKind::Parameter,
        (
            ["input_map" | "x-text" | "x-when" | "x-until", _]
            | ["x-for-each" | "x-when" | "x-until" | "x-approve"],
            false,
        ) => SiteKind::Path,
        (["fixed_params", name], false) => SiteKind::FixedValue((*name).to_owned()),
        _ => SiteKind::Other,
    }
}

fn workflow_role(in_step: &[&str], on_key: bool) -> SiteKind {
    match (in_step, on_key) {
        ([], true) => SiteKind::Declaration,
        (["transitions", _], false) => SiteKind::Target,
        (["prompt", "file"], false) => SiteKind::PromptFile,
        _ => SiteKind::Other,
    }
}

/// The pointer and the value of each item or property.
pub fn children<'v>(parent: &str, value: &'v Value) -> Vec<(String, &'v Value)> {
    match value {
        Value::Array(all) => {
            all.iter().zip(0..).map(|(v, i)| (format!("{parent}/{i}"), v)).collect()
        }
        Value::Object(all) => all.iter().map(|(key, v)| (pointer::join(parent, key), v)).collect(),
        _ => Vec::new(),
    }
}
