//! Builds at run time the descriptions that generated code declares as statics.
//!
//! The command runs one recipe and exits, so they are leaked.

use agentbind::__private::{Check, LazyJson, Read};
use agentbind::exact;
use agentbind::recipe::{Mapping, Place, RecipeInfo, Returns, StepInfo, ToolInfo};
use agentbind_build::internal::model::{self, RequestPart};
use agentbind_core::exact::__support::{Validator, Violation};
use agentbind_schema::Schema;
use serde_json::Value;

pub fn recipe(recipe: &model::Recipe) -> &'static RecipeInfo {
    let manifest = &recipe.manifest;
    leak(RecipeInfo {
        id: text(recipe.id()),
        title: text(&manifest.title),
        description: text(&manifest.description),
        market: manifest.market.as_ref().map(|market| word(market.as_str())),
        required_tier: word(manifest.required_tier.as_str()),
        is_async: manifest.r#async,
        llm_required: manifest.llm_required,
        status: word(manifest.status.as_str()),
        quota: nullable(&manifest.quota),
        estimated_runtime: nullable(&manifest.estimated_runtime),
        max_symbols: recipe.max_symbols,
        steps: list(recipe.steps.iter().map(|it| step(recipe, it))),
        output_contract: text(&manifest.output_contract),
        failure_fallback: nullable(&manifest.failure_fallback),
        guardrail: nullable(&manifest.guardrail),
        note: nullable(&manifest.note),
        ..RecipeInfo::DEFAULT
    })
}

fn step(recipe: &model::Recipe, step: &model::Step) -> StepInfo {
    let manifest = &step.manifest;
    let unlisted = || ToolInfo { name: text(&manifest.tool), ..ToolInfo::DEFAULT };
    let input = step.tool.as_ref().and_then(|tool| tool.input.as_ref());
    StepInfo {
        id: text(step.id()),
        description: text(&manifest.description),
        tool: leak(step.tool.as_deref().map_or_else(unlisted, tool)),
        protocol: word(manifest.transport.as_str()),
        external_call: word(manifest.external_call.as_str()),
        depends_on: list(step.depends_on.iter().map(|&parent| text(recipe.steps[parent].id()))),
        input_from: nullable(&manifest.input_from),
        input_map: list(step.mappings.iter().map(mapping)),
        max_items: step.max_items,
        fixed_params: text(&Value::from_iter(step.fixed_params.clone()).to_string()),
        check_input: input.filter(|_| !step.mappings.is_empty()).map(|it| caller_check(step, it)),
        ..StepInfo::DEFAULT
    }
}

fn mapping(mapping: &model::Mapping) -> Mapping {
    let new = if mapping.optional { Mapping::optional } else { Mapping::required };
    let plain = new(text(&mapping.parameter), text(&mapping.path));
    if mapping.joined { plain.joined() } else { plain }
}

fn tool(tool: &model::Tool) -> ToolInfo {
    ToolInfo {
        name: text(&tool.name),
        catalog: Some(text(&tool.catalog)),
        protocol: tool.protocol,
        route: tool.route.as_deref().map(text),
        read_only: tool.read_only,
        idempotent: tool.idempotent,
        secrets: list(tool.secrets.iter().map(|name| text(name))),
        places: list(tool.placements.iter().map(|it| (text(&it.parameter), place(it)))),
        style: tool.style,
        styles: list(tool.styles.iter().map(|(name, style)| (text(name), *style))),
        media_type: tool.media_type.as_deref().map(text),
        returns: match &tool.returns {
            model::Returns::Unknown => Returns::Unknown,
            model::Returns::Json => Returns::Json,
            model::Returns::Text(media_type) => Returns::Text(text(media_type)),
            model::Returns::JsonOrText => Returns::JsonOrText,
        },
        check_arguments: tool.input.as_ref().map(|schema| check(schema, |_| true)),
        read_result: tool.output.as_ref().map(|schema| {
            let check = check(&schema.open(), |_| true);
            leak(move |result: &LazyJson| check(result.value()).map(|()| None)) as Read
        }),
        ..ToolInfo::DEFAULT
    }
}

fn place(placement: &model::Placement) -> Place {
    let name = text(&placement.wire_name);
    match placement.part {
        RequestPart::Path => Place::Path(name),
        RequestPart::Query => Place::Query(name),
        RequestPart::Header => Place::Header(name),
        RequestPart::Field => Place::Field(name),
        RequestPart::Body => Place::Body,
    }
}

/// Checks each of the caller's parameters. Rules across parameters wait until all are known.
fn caller_check(step: &model::Step, schema: &Schema) -> Check {
    let set_by_recipe: Vec<_> = step.set_parameters().map(text).collect();
    let is_union = model::Shape::of(schema).alternatives().nth(1).is_some();
    check(schema, move |error| match (error.pointer(), error.violation()) {
        _ if is_union => false,
        ("", Violation::MissingProperty { name }) => !set_by_recipe.contains(&name.as_str()),
        (pointer, _) => !pointer.is_empty(),
    })
}

fn check(schema: &Schema, counts: impl Fn(&exact::Error) -> bool + Sync + 'static) -> Check {
    let validator = Validator::new(schema.as_value());
    leak(move |value: &Value| validator.errors(value).into_iter().find(&counts).map_or(Ok(()), Err))
}

fn word<T: std::str::FromStr<Err: std::fmt::Debug>>(word: &str) -> T {
    word.parse().expect("the engine knows every word that the schema allows")
}

fn nullable(field: &Option<Option<String>>) -> Option<&'static str> {
    field.as_ref()?.as_deref().map(text)
}

fn text(text: &str) -> &'static str {
    text.to_owned().leak()
}

fn list<T>(items: impl Iterator<Item = T>) -> &'static [T] {
    items.collect::<Vec<_>>().leak()
}

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}
