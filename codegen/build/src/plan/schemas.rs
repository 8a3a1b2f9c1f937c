//! The JSON Schemas of what a recipe and its steps take and give.

use agentbind_core::exact::{Value, json};
use agentbind_core::recipe::path::{Facet, Function, Operand, Path, Selector};
use agentbind_schema::{Outline, Property, Schema};

use super::recipe::{Recipe, Step};
use crate::model::{self, Caller, Layer, Output, OutputPath, Parameter, TypeSettings, facet};

/// That of a recipe's `Input`: its own inputs, beside the ids of its steps. A step that takes
/// nothing is there only if it `has_every_step`.
pub fn input(recipe: &Recipe, has_every_step: bool) -> Schema {
    let own =
        recipe.model.input.iter().flat_map(|input| properties(&input.given, input.names.iter()));
    let steps = recipe.steps()
        .filter(|step| has_every_step || step.model.caller != Caller::Nothing)
        .map(|step| {
            let is_required =
                matches!(&step.model.caller, Caller::Listed(left) if left.iter().any(|it| it.required));
            (step.id.clone(), step_input(&step).described(&step.model.manifest.description), is_required)
        });
    Schema::object(own.chain(steps).collect(), false)
}

/// That of the parameters which a step leaves to its caller.
pub fn step_input(step: &Step) -> Schema {
    match (step.model.tool.as_ref().and_then(|tool| tool.input.as_ref()), &step.model.caller) {
        (Some(schema), _)
            if step.model.set_parameters().next().is_none() && !step.model.is_closed =>
        {
            schema.clone()
        }
        (schema, Caller::Listed(left)) => {
            let all = schema.map_or_else(Outline::any, Outline::of);
            let property =
                |it: &Parameter| (it.name.clone(), all.field_schema(&it.name), it.required);
            Schema::object(
                left.iter().map(property).collect(),
                all.is_open() && !step.model.is_closed,
            )
        }
        (_, caller) => Schema::object(Vec::new(), *caller == Caller::Anything),
    }
}

fn properties<'a>(object: &Schema, names: impl Iterator<Item = &'a String>) -> Vec<Property> {
    let outline = Outline::of(object);
    names.map(|name| (name.clone(), outline.field_schema(name), outline.requires(name))).collect()
}

/// That of a recipe's `Output`.
pub fn output(recipe: &Recipe) -> Schema {
    output_of(recipe, |schema| schema)
}

/// Those of the JSON that a run by name takes and gives. A result is checked as its type reads it, so
/// only that much of its schema is promised.
pub fn of_entry(recipe: &Recipe, type_settings: &TypeSettings) -> [Schema; 2] {
    [input(recipe, false), output_of(recipe, |schema| schema.open(&type_settings.formats))]
}

fn output_of(recipe: &Recipe, part: impl Fn(Schema) -> Schema) -> Schema {
    let of_step = |step: Step| {
        let result = Layer::around(&step.model.control.layers(), part(call_result(&step)));
        (step.id.clone(), result.described(&step.model.manifest.description), true)
    };
    let named = |output: &Output| {
        let field = Field::of(recipe, output);
        (output.name.clone(), Layer::around(&field.layers, part(field.schema)), true)
    };
    let fields = match recipe.model.outputs_its_steps() {
        true => recipe.steps().map(of_step).collect(),
        false => recipe.model.outputs.iter().map(named).collect(),
    };
    Schema::object(fields, false)
}

/// That of the result of one call of a step.
pub fn call_result(step: &Step) -> Schema {
    step.model.reply(Facet::Value)
}

/// That of a recipe's output as the result of a step, which lacks each field that is absent in the
/// recipe. If it `has_nulls`, such a field may be `null` too, as a gap and a typed `None` are written.
/// `None` if it is too large.
pub fn as_result(recipe: &Recipe, has_nulls: bool) -> Option<Schema> {
    let (mut room, mut is_lenient) = (Room::default(), false);
    let mut properties = Vec::new();
    for (name, Field { schema, layers, .. }) in Field::all(recipe) {
        room.take(&schema)?;
        is_lenient |= schema.is_lenient();
        let is_required = layers.first() != Some(&Layer::Option);
        let layers = &layers[usize::from(!is_required && !has_nulls)..];
        properties.push((name.to_owned(), Layer::around(layers, schema), is_required));
    }
    let object = Schema::object(properties, false);
    Some(if is_lenient { object.lenient() } else { object })
}

/// What is left for the parts of a schema that is made of others, which could double at each step.
pub struct Room(usize);

impl Default for Room {
    fn default() -> Self {
        Self(200_000)
    }
}

impl Room {
    /// The most levels of JSON in a part, so that the whole can still be read as text.
    const DEEPEST: usize = 100;

    /// `None` if the part does not fit.
    pub fn take(&mut self, part: &Schema) -> Option<()> {
        fn depth(value: &Value) -> usize {
            let elements = value.as_array().into_iter().flatten();
            let fields = value.as_object().into_iter().flat_map(|it| it.values());
            elements.chain(fields).map(|it| depth(it) + 1).max().unwrap_or(0)
        }
        self.0 = self.0.checked_sub(part.size())?;
        (depth(&part.root().to_value()) <= Self::DEEPEST).then_some(())
    }
}

/// What a field of `x-output` holds.
pub struct Field {
    /// Where the value may come from. It is empty if no type of a result has all that it may be.
    pub sources: Vec<Source>,
    /// Whether it is all of a step's result, or all of the input.
    pub is_whole: bool,
    /// The schema of the value.
    pub schema: Schema,
    /// What lies around that in the field.
    pub layers: Vec<Layer>,
}

/// A place in the reply to one call, or in the input.
pub struct Source {
    /// The index of the step. `None` for `$input`.
    pub step: Option<usize>,
    /// The part of the reply.
    pub facet: Facet,
    /// The way from there.
    pub selectors: Vec<Selector>,
    /// What is made of the value there.
    pub function: Option<Function>,
}

impl Field {
    /// Each field of a recipe's output with its name: those of `x-output`, or else one for each step.
    pub(crate) fn all<'r>(recipe: &'r Recipe) -> impl Iterator<Item = (&'r str, Self)> {
        let outputs = &recipe.model.outputs;
        let steps =
            recipe.model.steps.iter().enumerate().filter(|_| recipe.model.outputs_its_steps());
        let of_steps = steps.map(|(index, step)| (step.id(), Self::of_step(index, step)));
        of_steps.chain(outputs.iter().map(|it| (&*it.name, Self::of(recipe, it))))
    }

    /// The one of those with this name.
    pub(crate) fn named(recipe: &Recipe, name: &str) -> Option<Self> {
        match &recipe.model.outputs[..] {
            _ if recipe.model.outputs_its_steps() => {
                recipe.index_of(name).map(|it| Self::of_step(it, &recipe.model.steps[it]))
            }
            outputs => outputs.iter().find(|it| it.name == name).map(|it| Self::of(recipe, it)),
        }
    }

    fn of_step(index: usize, step: &model::Step) -> Self {
        let source = Source {
            step: Some(index),
            facet: Facet::Value,
            selectors: Vec::new(),
            function: None,
        };
        let (schema, layers) = (step.reply(Facet::Value), step.control.layers());
        Self { sources: vec![source], is_whole: true, schema, layers }
    }

    /// The field of a checked recipe.
    #[doc(hidden)]
    pub fn of(recipe: &Recipe, output: &Output) -> Self {
        let expression = &output.value;
        if let Some(schema) = output.schema.clone() {
            let layers = Vec::from_iter(expression.paths().next().map(|_| Layer::Option));
            return Self { sources: Vec::new(), is_whole: false, schema, layers };
        }
        let operands = expression.operands.iter().zip(&output.paths);
        let mut fields: Vec<_> =
            operands.map(|(operand, it)| Self::of_operand(recipe, operand, *it)).collect();
        if fields.len() == 1 && expression.fallback.is_none() {
            return fields.remove(0);
        }
        let literal =
            expression.fallback.as_ref().map(|it| it.value.clone()).filter(|it| !it.is_null());
        let mut is_certain = literal.is_some();
        for field in &mut fields {
            let is_optional = field.layers.first() == Some(&Layer::Option);
            field.layers.drain(..usize::from(is_optional));
            is_certain |= !is_optional;
        }
        let anything = Self {
            sources: Vec::new(),
            is_whole: false,
            schema: Schema::any(),
            layers: Vec::new(),
        };
        let inner = fields[0].layers.clone();
        if fields.iter().any(|it| it.layers != inner || it.schema.is_lenient()) {
            return anything;
        }
        let fits =
            |value: &_| Layer::around(&inner, fields[0].schema.clone()).validator().is_valid(value);
        let stray = literal.filter(|value| !fits(value));
        if stray.is_some() && !inner.is_empty() {
            return anything;
        }
        let (sources, mut schemas): (Vec<_>, Vec<_>) =
            fields.into_iter().map(|it| (it.sources, it.schema)).unzip();
        schemas.extend(stray.iter().map(|value| Schema::of_canonical(&json!({ "const": value }))));
        Self {
            sources: sources.into_iter().flatten().filter(|_| stray.is_none()).collect(),
            is_whole: false,
            schema: Schema::any_of(schemas),
            layers: (!is_certain).then_some(Layer::Option).into_iter().chain(inner).collect(),
        }
    }

    fn of_operand(recipe: &Recipe, operand: &Operand, known: OutputPath) -> Self {
        let mut field = Self::of_path(recipe, &operand.path, known);
        let control = |path: &Path| Some(&recipe.model.steps[recipe.index_of(&path.step)?].control);
        // All that a filter reads must have a result.
        let mut needed = operand.path.paths().skip(1);
        let mut is_optional =
            needed.any(|path| control(path).is_some_and(|it| it.may_skip_reader(path)));
        let mut layers = &field.layers[..];
        if let [Layer::Option, rest @ ..] = layers {
            (is_optional, layers) = (true, rest);
        }
        if let Some(function) = &operand.function {
            is_optional |= *function != Function::Length;
            layers = match (function, layers) {
                (
                    Function::Value,
                    [Layer::List, Layer::Option, rest @ ..] | [Layer::List, rest @ ..],
                ) => rest,
                _ => &[],
            };
            field.schema = facet::of_function(function).cloned().unwrap_or(field.schema);
            field.sources[0].function = Some(function.clone());
            field.is_whole = false;
        }
        let layers =
            is_optional.then_some(Layer::Option).into_iter().chain(layers.to_vec()).collect();
        Self { layers, ..field }
    }

    fn of_path(recipe: &Recipe, path: &Path, known: OutputPath) -> Self {
        let (step, facet) = (known.source.map(|index| recipe.step(index)), path.facet);
        let control = step.map(|step| step.model.control.clone()).unwrap_or_default();
        let start = match (step, &recipe.model.input) {
            (Some(step), _) => step.model.reply(facet),
            (None, input) => input.as_ref().map_or_else(Schema::any, |it| it.complete.clone()),
        };
        let is_lenient = start.is_lenient();
        let selectors: Vec<_> = path.selectors().skip(control.depth()).cloned().collect();
        let schema =
            selectors.iter().fold(start, |schema, it| Outline::of(&schema).selected_schema(it));
        let is_whole = path.parts.is_empty() && facet == Facet::Value;
        // A transport need not give a status or headers, and a lenient result need not give anything.
        let is_sure = facet == Facet::Value && !is_lenient;
        let is_certain = known.is_promised && is_sure && !control.may_lack(path);
        let mut layers = Vec::from_iter((!is_certain).then_some(Layer::Option));
        if path.has_wildcard() {
            let is_full = known.are_elements_promised && is_sure || path.optional_value.is_some();
            layers.extend([Layer::List].into_iter().chain((!is_full).then_some(Layer::Option)));
        }
        for _ in path.parts.len()..control.depth() {
            layers.push(Layer::List);
            layers.extend((facet != Facet::Value).then_some(Layer::Option));
        }
        Self {
            sources: vec![Source { step: known.source, facet, selectors, function: None }],
            is_whole,
            schema,
            layers: if is_whole { control.layers() } else { layers },
        }
    }
}
