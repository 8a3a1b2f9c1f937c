//! `x-input` and `x-output`: what a recipe takes and gives as a whole.

use std::collections::{HashMap, HashSet, VecDeque};

use agentbind_core::credential::{names_credential, names_secret};
use agentbind_core::pointer;
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{Function, INPUT, ITEM, Path, Selector};
use agentbind_schema::{Schema, names};

use super::Scope;
use super::credentials::is_written_secret;
use super::reader::PathResolver;
use crate::check::follow::Found;
use crate::check::{Context, Unique, types};
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, quoted};
use crate::load::{Document, Location};
use crate::model::{Action, Input, Key, Kinds, Outline, Output, OutputPath, PathCount, Step};

/// The input that is described at `pointer`. `None` if that has an error.
pub fn input(cx: &mut Context<'_>, document: &Document, pointer: &str) -> Option<Input> {
    let schema = types::schema(cx, document, pointer)?;
    let outline = Outline::of(&schema);
    // Empty `properties` close a recipe that takes nothing.
    let is_listed = document.value().pointer(&format!("{pointer}/properties")).is_some();
    if !outline.kinds().meets(Kinds::OBJECT) || outline.fields().is_empty() && !is_listed {
        let error = Diagnostic::new(
            &recipe::BAD_INPUT,
            document.key(pointer),
            "`x-input` must be the schema of an object with `properties`",
        );
        cx.report(error.with_help("write it as `{ type: object, required: [name], properties: { name: { type: string } } }`"));
        return None;
    }
    Some(input_of(cx, document, pointer, schema))
}

/// The same, given the schema of an object.
pub fn input_of(cx: &mut Context<'_>, document: &Document, pointer: &str, schema: Schema) -> Input {
    let outline = Outline::of(&schema);
    let names = outline.fields();
    // An input that can have only one value is no field of `Input`, unless it can be left out.
    let default = |name: &str| {
        let field = outline.field(name)?;
        let is_fixed =
            outline.requires(name) && field.alternatives().all(|(it, _)| it.values().is_some());
        let only = Some(field.values()).filter(|all| is_fixed && all.len() == 1).map(|all| all[0]);
        field.default().or(only).cloned().filter(|it| !it.is_null())
    };
    let defaults: serde_json::Map<_, _> =
        names.iter().filter_map(|&it| Some((it.to_owned(), default(it)?))).collect();
    for (name, value) in &defaults {
        if let Some(error) = outline.field_schema(name).validator().errors(value).first() {
            let at = document.at(&format!("{}/default", property(pointer, name)));
            let message = format!("the default of {} does not fit its schema", quoted(name));
            cx.report(Diagnostic::new(&recipe::BAD_INPUT, at, message).with_label(error.message()));
        }
    }
    let object = |is_required: &dyn Fn(&str) -> bool| {
        Schema::object(
            names
                .iter()
                .map(|&it| (it.to_owned(), outline.field_schema(it), is_required(it)))
                .collect(),
            false,
        )
    };
    let given = object(&|name| outline.requires(name) && !defaults.contains_key(name));
    let complete = object(&|name| outline.requires(name) || defaults.contains_key(name));
    let secrets: Vec<_> = names
        .iter()
        .filter(|it| outline.field_schema(it).has_password())
        .map(|&it| it.to_owned())
        .collect();
    let names: Vec<_> = names.into_iter().map(str::to_owned).collect();
    let unshown =
        names.iter().filter(|it| secrets.contains(it) || names_secret(it)).cloned().collect();
    Input { names, given, complete, defaults, unshown, secrets, schema }
}

fn property(pointer: &str, name: &str) -> String {
    pointer::join(&format!("{pointer}/properties"), name)
}

impl Scope<'_> {
    fn at_input(&self, name: &str) -> Location {
        self.document.key(&property(&format!("{}/x-input", self.pointer), name))
    }

    /// What `$input` is, or anything if `x-input` has an error.
    pub fn input(&self) -> Outline<'_> {
        self.input.as_ref().map_or_else(Outline::any, |input| Outline::of(&input.complete))
    }

    /// The same for a path that starts there, which counts as a use. `None` if the recipe has none.
    pub fn input_outline(
        &self,
        cx: &mut Context<'_>,
        path: &Path,
        at: Location,
    ) -> Option<Outline<'_>> {
        if self.keys.is_none_or(|keys| keys.x_input.is_none()) {
            let error = Diagnostic::new(&recipe::UNKNOWN_START, at, "this recipe has no `$input`");
            cx.report(error.with_help("describe its input under `x-input`"));
            return None;
        }
        self.used_inputs.borrow_mut().insert(path.input().map(str::to_owned));
        Some(self.input())
    }

    /// Reports each input that is named like a step, or that nothing reads.
    pub fn check_input_names(&self, cx: &mut Context<'_>, is_all_read: bool) {
        let Some(input) = &self.input else { return };
        let mut fields =
            Unique::new("input or step name", &recipe::DUPLICATE_ID, &recipe::NAME_CLASH);
        for (index, step) in self.manifest.steps.iter().enumerate().filter(|_| self.ids_are_sound) {
            cx.capture(|cx| {
                fields.claim(cx, &step.id, &[&names::snake(&step.id)], self.at(index, "id"))
            });
        }
        let used = self.used_inputs.borrow();
        let has_stray =
            used.iter().any(|it| it.as_ref().is_none_or(|it| !input.names.contains(it)));
        for name in &input.names {
            let is_free = fields.claim(cx, name, &[&names::snake(name)], self.at_input(name));
            if is_free && is_all_read && !has_stray && !used.contains(&Some(name.clone())) {
                let warning = Diagnostic::new(
                    &recipe::UNUSED_INPUT,
                    self.at_input(name),
                    format!("nothing reads the input {}", quoted(name)),
                );
                cx.report(warning.with_help(format!(
                    "read it as {}, or remove it",
                    quoted(&format!("{INPUT}{}", Selector::Key(name.into())))
                )));
            }
        }
    }
}

/// Whether these keys lead into a secret parameter. Those of an inner step are secret one by one.
fn is_secret(step: &Step, keys: &[Key]) -> bool {
    let Some(name) = keys.first().and_then(Key::name) else { return false };
    match step.inner().and_then(|it| it.recipe.steps.iter().find(|it| it.id() == name)) {
        Some(inner) if keys.len() > 1 => is_secret(inner, &keys[1..]),
        _ => {
            step.tool.iter().flat_map(|tool| &tool.secrets).any(|it| it == name)
                || step.undeclared.iter().any(|it| it.parameter == name && it.is_secret())
        }
    }
}

/// Marks each input that feeds a secret parameter, also by way of data. Where only a part of it does,
/// or it is one of several in a text, the engine decides what is secret.
pub fn mark_secrets(input: &mut Input, steps: &[Step]) {
    // Each mapping of a secret, with its step and whether all of its value is that secret.
    let mut pending = VecDeque::new();
    for (owner, call) in steps.iter().flat_map(|it| it.with_undo().map(move |call| (it, call))) {
        let mappings = call.mappings.iter().filter(|it| is_secret(call, &it.keys));
        pending.extend(mappings.map(|mapping| (owner, mapping, true)));
    }
    let data = steps.iter().filter(|step| matches!(step.action, Action::Data));
    let (data, mut seen) =
        (data.map(|it| (it.id(), it)).collect::<HashMap<_, _>>(), HashSet::new());
    while let Some((step, mapping, is_all)) = pending.pop_front() {
        let each = step.control.each().map(|each| each.operands).unwrap_or_default();
        let (operands, is_alone) = (mapping.operands(), mapping.expressions().len() == 1);
        let sent = operands.iter().filter(|it| it.function != Some(Function::Length));
        let sources = sent.map(|it| &it.path).flat_map(|path| match path.step == ITEM {
            true => each.iter().map(|it| (path, &it.path)).collect(),
            false => vec![(path, path)],
        });
        for (path, source) in sources {
            if let Some(&data) = data.get(&*source.step) {
                let of_item = path.selectors().filter(|_| path.step == ITEM);
                let keys = source.selectors().chain(of_item).filter_map(|it| match it {
                    Selector::Key(name) => Some(&**name),
                    _ => None,
                });
                let keys: Vec<_> = keys.collect();
                for set in &data.mappings {
                    let names: Vec<_> = set.keys.iter().filter_map(Key::name).collect();
                    let is_all = is_all && is_alone && keys == names;
                    if names.iter().zip(&keys).all(|(a, b)| a == b)
                        && seen.insert((data.id(), &set.parameter, is_all))
                    {
                        pending.push_back((data, set, is_all));
                    }
                }
            }
            let Some(name) = source.input() else { continue };
            let is_whole = path.step == INPUT
                && path.parts.len() == 1
                && (is_all && is_alone || names_credential(name));
            for marked in
                [&mut input.unshown].into_iter().chain(is_whole.then_some(&mut input.secrets))
            {
                marked.extend((!marked.iter().any(|it| it == name)).then(|| name.to_owned()));
            }
        }
    }
}

/// `pointer` is that of the input's schema.
pub fn refuse_secret_defaults(
    cx: &mut Context<'_>,
    document: &Document,
    pointer: &str,
    input: &Input,
) {
    let is_secret = |(name, value): &(&String, &_)| {
        input.secrets.contains(name) || is_written_secret(name, value)
    };
    for (name, _) in input.defaults.iter().filter(is_secret) {
        let at = document.key(&property(pointer, name));
        let message = format!("{} is a secret, and its default would be compiled in", quoted(name));
        let error = Diagnostic::new(&recipe::FIXED_SECRET, at, message).without_source();
        cx.report(error.with_help("remove the `default`, and let the caller supply it"));
    }
}

/// The fields of `x-output`, how many of their paths are checked, and whether all are sound.
pub fn outputs(cx: &mut Context<'_>, scope: &Scope) -> (Vec<Output>, PathCount, bool) {
    let (mut reader, mut outputs) = (PathResolver::new(scope, None), Vec::new());
    let mut fields = Unique::new("output", &recipe::DUPLICATE_ID, &recipe::NAME_CLASH);
    for (name, text) in scope.keys.and_then(|keys| keys.x_output.as_ref()).into_iter().flatten() {
        let pointer = pointer::join(&format!("{}/x-output", scope.pointer), name);
        fields.claim(cx, name, &[&names::snake(name)], scope.document.key(&pointer));
        let Some(mut expression) = reader.parsed(cx, &pointer, Expression::parse(text)) else {
            continue;
        };
        let mut paths = Vec::new();
        for feed in reader.feeds(cx, &pointer, &expression) {
            reader.count.add(feed.count(cx));
            let Found { is_promised, are_elements_promised, .. } = feed.found;
            paths.push(OutputPath {
                source: feed.start.source,
                is_promised,
                are_elements_promised,
            });
        }
        if paths.len() == expression.operands.len() {
            expression.expect(&mut reader.expectations.of(text));
            outputs.push(Output { name: name.clone(), value: expression, paths, schema: None });
        }
    }
    (outputs, reader.count, reader.is_sound)
}
