//! Builds from a plan the descriptions that generated code declares as statics.
//!
//! The command builds each once, so they are leaked.

// A field of the plan that is bound here and not passed on is a mistake.
#![deny(unused_variables)]

use agentbind::__private::{ApiInfo, Carrier, Check, LazyJson, Read, Scheme};
use agentbind::agent::AgentInfo;
use agentbind::exact;
use agentbind::recipe::{Condition, Mapping, OutputInfo, RecipeInfo, StepInfo};
use agentbind::tool::{Paging, Place, Returns, Security, Server, ToolInfo};
use agentbind_build::internal::model::{self, TypeSettings};
use agentbind_build::internal::plan::{self, RequestPart};
use agentbind_core::exact::__support::Violation;
use agentbind_core::recipe::path::Facet;
use agentbind_schema::Schema;
use serde_json::Value;

// Each literal below has no `..DEFAULT`, so a new field of the run time must be given a value here.
// That takes a field of the plan, which the generator then cannot leave out either.

pub fn recipe(recipe: &'static plan::Recipe, type_settings: &TypeSettings) -> &'static RecipeInfo {
    let plan::Recipe {
        id,
        title,
        description,
        output_contract,
        market,
        required_tier,
        status,
        is_async,
        llm_required,
        quota,
        estimated_runtime,
        max_symbols,
        failure_fallback,
        guardrail,
        note,
        steps,
        order: _,
        input,
        outputs,
        header: _,
    } = recipe;
    leak(RecipeInfo {
        id,
        title,
        description,
        output_contract,
        market: *market,
        required_tier: *required_tier,
        status: *status,
        is_async: *is_async,
        llm_required: *llm_required,
        quota: quota.as_deref(),
        estimated_runtime: estimated_runtime.as_deref(),
        max_symbols: *max_symbols,
        failure_fallback: failure_fallback.as_deref(),
        guardrail: guardrail.as_deref(),
        note: note.as_deref(),
        inputs: list(input.iter().flat_map(|it| &it.names).map(String::as_str)),
        made_secret: recipe.made_secret(&[]),
        secret_inputs: list(input.iter().flat_map(|it| &it.secrets).map(String::as_str)),
        input_schema: input.as_ref().map_or("", |it| it.schema.as_value().to_string().leak()),
        input_defaults: input
            .as_ref()
            .map_or("", |it| Value::from(it.defaults.clone()).to_string().leak()),
        outputs: list(outputs.iter().map(|it| OutputInfo::new(&it.name, &it.path, None))),
        steps: list(steps.iter().map(|it| step(recipe, it, type_settings))),
    })
}

fn step(
    recipe: &'static plan::Recipe,
    step: &'static plan::Step,
    type_settings: &TypeSettings,
) -> StepInfo {
    let plan::Step {
        id,
        description,
        protocol,
        external_call,
        input_from,
        max_items,
        tool_name,
        tool: listed,
        depends_on,
        arguments: _,
        caller: _,
        is_closed: _,
        control,
        tested,
    } = step;
    let plan::Control {
        for_each,
        max_pages,
        when,
        until,
        tolerate,
        may_be_skipped: _,
        may_skip_elements: _,
        may_inherit_losses: _,
    } = control;
    let mappings =
        |are_texts| list(step.mappings().filter(|it| it.is_text == are_texts).map(mapping));
    let unlisted = ToolInfo { name: tool_name, ..ToolInfo::DEFAULT };
    let input = listed.as_ref().and_then(|tool| tool.input.as_ref());
    StepInfo {
        id,
        description,
        tool: leak(listed.as_deref().map_or(unlisted, |it| tool(it, type_settings))),
        protocol: *protocol,
        external_call: *external_call,
        depends_on: recipe.ids(depends_on).leak(),
        input_from: input_from.as_deref(),
        max_items: *max_items,
        check_input: input
            .filter(|_| step.mappings().next().is_some())
            .map(|it| caller_check(step, it)),
        input_map: mappings(false),
        text: mappings(true),
        for_each: for_each.as_deref(),
        max_pages: *max_pages,
        when: list(when.iter().map(|text| condition(text, &tested[text]))),
        until: list(until.iter().map(|text| condition(text, &tested[text]))),
        open: step.open_parameters().map(|names| &*names.leak()),
        may_lose_elements: control.may_lose_elements(Facet::Value),
        tolerate,
        has_gaps: control.has_gaps(),
        fixed_params: Value::from(step.fixed_params()).to_string().leak(),
        // Only a generated step has a type of its own.
        read_result: None,
    }
}

fn mapping(mapping: &'static plan::Mapping) -> Mapping {
    let plan::Mapping {
        parameter,
        keys,
        path,
        is_text: _,
        optional,
        joined,
        nullable,
        nullable_elements,
    } = mapping;
    let new = if *optional { Mapping::optional } else { Mapping::required };
    let marks: [(_, fn(_) -> _); 3] = [
        (joined, Mapping::joined),
        (nullable, Mapping::nullable),
        (nullable_elements, Mapping::nullable_elements),
    ];
    let plain = new(parameter, path).nested(texts(keys));
    marks.iter().filter(|(is_set, _)| **is_set).fold(plain, |mapping, (_, mark)| mark(mapping))
}

fn condition(
    text: &'static str,
    plan::Tested { schema, fields }: &'static plan::Tested,
) -> Condition {
    let schema = schema.as_ref().map_or("", |schema| schema.to_string().leak());
    Condition::new(text).fitting(schema).among(texts(fields))
}

fn pages(paging: &'static plan::Paging) -> Paging {
    let plan::Paging {
        turn,
        parameter,
        next,
        items,
        more,
        total,
        end_statuses,
        ends_when_empty,
        as_text,
        is_listed,
        fields,
    } = paging;
    Paging {
        turn: *turn,
        parameter: texts(parameter),
        next: next.as_deref(),
        items: items.as_deref(),
        more: more.as_deref(),
        total: total.as_deref(),
        end_statuses,
        ends_when_empty: *ends_when_empty,
        as_text: *as_text,
        is_listed: *is_listed,
        fields: texts(fields),
    }
}

fn tool(tool: &'static plan::Tool, type_settings: &TypeSettings) -> ToolInfo {
    let plan::Tool {
        name,
        catalog,
        protocol,
        route,
        read_only,
        idempotent,
        destructive,
        open_world,
        secrets,
        secret_fields,
        wire,
        returns,
        paging,
        input,
        output,
        failure: _,
        aliases: _,
        rust_name: _,
        at: _,
        title: _,
        description: _,
        inferred: _,
        always_sent: _,
        agent,
    } = tool;
    let plan::Wire {
        placements,
        style,
        styles,
        query,
        media_type,
        payload,
        needs_body,
        fields,
        accept,
        may_be_unchanged,
        server,
        security,
    } = wire;
    ToolInfo {
        name,
        catalog: agent.is_none().then_some(catalog),
        agent: agent.as_deref().map(self::agent),
        protocol: *protocol,
        route: route.as_deref(),
        read_only: *read_only,
        idempotent: *idempotent,
        destructive: *destructive,
        open_world: *open_world,
        secrets: texts(secrets),
        secret_fields: texts(secret_fields),
        places: list(placements.iter().map(place)),
        order: list(tool.order().into_iter()),
        style: *style,
        styles: list(styles.iter().map(|(name, style)| (name.as_str(), *style))),
        query,
        media_type: media_type.as_deref(),
        payload: *payload,
        needs_body: *needs_body,
        fields: list(
            fields.iter().map(|(name, writing, types)| (name.as_str(), *writing, types.as_deref())),
        ),
        accept: accept.as_deref(),
        may_be_unchanged: *may_be_unchanged,
        server: server.as_ref().map(|server| match server {
            plan::Server::Path(usual, own) => Server::Path(usual, own),
            plan::Server::Elsewhere(url) => Server::Elsewhere(url),
        }),
        security: security.as_ref().map(sets),
        returns: match returns {
            plan::Returns::Unknown => Returns::Unknown,
            plan::Returns::Json => Returns::Json,
            plan::Returns::Text(media_type) => Returns::Text(media_type),
            plan::Returns::JsonOrText => Returns::JsonOrText,
            plan::Returns::File(media_type) => Returns::File(media_type),
            plan::Returns::ByMediaType => Returns::ByMediaType,
        },
        paging: paging.as_ref().map(pages),
        check_arguments: input.as_ref().map(|schema| check(schema, |_| true)),
        read_result: output.as_ref().map(|schema| {
            let check = check(
                &if agent.is_some() { schema.clone() } else { schema.open(&type_settings.formats) },
                |_| true,
            );
            leak(move |result: &LazyJson, _: Option<u16>| check(result.value()).map(|()| None))
                as Read
        }),
    }
}

fn agent(agent: &'static model::Agent) -> &'static AgentInfo {
    let (manifest, response) = (&agent.manifest, agent.response.as_ref());
    leak(AgentInfo {
        universal_identifier: &manifest.universal_identifier,
        name: agent.name(),
        label: &manifest.label,
        description: manifest.description.as_ref().map(|text| text.as_str()),
        icon: manifest.icon.as_ref().map(|text| text.as_str()),
        prompt: &manifest.prompt,
        model_id: manifest.model_id.as_str(),
        model: agent.model.as_deref(),
        response_schema: response.map(|it| &*it.for_model.to_string().leak()),
        canonical_schema: response.map_or("", |it| it.schema.as_value().to_string().leak()),
    })
}

pub fn api(api: &'static model::Api) -> &'static ApiInfo {
    // A flag gives the URL.
    let model::Api { url: _, variables: _, path: _, schemes, security } = api;
    let scheme = |model::Scheme { name, description: _, carrier }: &'static model::Scheme| {
        let carrier = match carrier {
            model::Carrier::Header(name) => Carrier::Header(name),
            model::Carrier::Query(name) => Carrier::Query(name),
            model::Carrier::Cookie(name) => Carrier::Cookie(name),
            model::Carrier::Basic => Carrier::Basic,
            model::Carrier::Authorization(word) => Carrier::Authorization(word),
            model::Carrier::OAuth(url) => Carrier::OAuth(url),
        };
        Scheme(name, carrier)
    };
    let (schemes, security) = (list(schemes.iter().map(scheme)), security.as_ref().map(sets));
    leak(ApiInfo { url: api.base_url().leak(), variables: &[], schemes, security })
}

fn sets(security: &'static model::Security) -> Security {
    list(
        security
            .iter()
            .map(|set| list(set.iter().map(|(name, scopes)| (name.as_str(), scopes.as_str())))),
    )
}

fn place(placement: &'static plan::Placement) -> (&'static str, Place) {
    let plan::Placement { parameter, part, wire_name } = placement;
    let place = match part {
        RequestPart::Path => Place::Path(wire_name),
        RequestPart::Query => Place::Query(wire_name),
        RequestPart::Header => Place::Header(wire_name),
        RequestPart::Cookie => Place::Cookie(wire_name),
        RequestPart::Field => Place::Field(wire_name),
        RequestPart::Body => Place::Body,
    };
    (parameter, place)
}

/// Checks each of the caller's parameters. Rules across parameters wait until all are known.
fn caller_check(step: &plan::Step, schema: &Schema) -> Check {
    let set_by_recipe: Vec<_> = step.set_parameters().map(str::to_owned).collect();
    let is_union = model::Outline::of(schema).alternatives().nth(1).is_some();
    check(schema, move |error| match (error.pointer(), error.violation()) {
        _ if is_union => false,
        ("", Violation::MissingProperty { name }) => !set_by_recipe.contains(name),
        (pointer, _) => !pointer.is_empty(),
    })
}

fn check(schema: &Schema, counts: impl Fn(&exact::Error) -> bool + Sync + 'static) -> Check {
    let validator = schema.validator();
    leak(move |value: &Value| validator.errors(value).into_iter().find(&counts).map_or(Ok(()), Err))
}

fn texts(all: &'static [String]) -> &'static [&'static str] {
    list(all.iter().map(String::as_str))
}

fn list<T>(items: impl Iterator<Item = T>) -> &'static [T] {
    items.collect::<Vec<_>>().leak()
}

pub fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}
