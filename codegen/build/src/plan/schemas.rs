//! The JSON Schemas of what a recipe and its steps take and give.

use agentbind_core::exact::json;
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{Facet, Path, Selector};
use agentbind_schema::{Outline, Property, Schema};

use super::recipe::{Recipe, Step};
use crate::model::TypeSettings;
use crate::model::{Caller, Layer, Output, OutputPath, Parameter, facet};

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
    let fields = match recipe.model.outputs.is_empty() {
        true => recipe.steps().map(of_step).collect(),
        false => recipe.model.outputs.iter().map(named).collect(),
    };
    Schema::object(fields, false)
}

/// That of the result of one call of a step.
pub fn call_result(step: &Step) -> Schema {
    facet::of_call(step.model.tool.as_deref(), Facet::Value)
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
}

impl Field {
    /// The field of a checked recipe.
    #[doc(hidden)]
    pub fn of(recipe: &Recipe, output: &Output) -> Self {
        let expression = Expression::parse(&output.path).expect("the expression was checked");
        let paths = expression.paths.iter().zip(&output.paths);
        let mut fields: Vec<_> = paths.map(|(path, it)| Self::of_path(recipe, path, *it)).collect();
        if fields.len() == 1 && expression.fallback.is_none() {
            return fields.remove(0);
        }
        let literal = expression.fallback.map(|it| it.value).filter(|it| !it.is_null());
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

    fn of_path(recipe: &Recipe, path: &Path, known: OutputPath) -> Self {
        let (step, facet) = (known.source.map(|index| recipe.step(index)), path.facet);
        let control = step.map(|step| step.model.control.clone()).unwrap_or_default();
        let start = match (step, &recipe.model.input) {
            (Some(step), _) => facet::of_call(step.model.tool.as_deref(), facet),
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
            sources: vec![Source { step: known.source, facet, selectors }],
            is_whole,
            schema,
            layers: if is_whole { control.layers() } else { layers },
        }
    }
}
