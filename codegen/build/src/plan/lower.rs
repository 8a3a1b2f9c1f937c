//! Turns the model of a recipe into its plan. No other place makes one.

use std::sync::Arc;

use agentbind_core::plan::{self, Callee, Plan, Schema, Setter, Source, Terms, ToolInfo};
use agentbind_core::recipe::condition::Condition;
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::Facet;
use agentbind_core::recipe::template::Template;
use agentbind_core::recipe::{ExternalCall, Protocol, Tier};

use super::recipe::{Recipe, word};
use crate::model::{self, Action, Caller, Expectations};

const CHECKED: &str = "each expression, text and condition was checked";

/// The plan of a recipe that has no errors.
pub fn lower(model: &model::Recipe) -> Recipe<'_> {
    let input = model.input.as_ref().map(|input| plan::Input {
        names: input.names.clone(),
        schema: Some(Schema::new(input.schema.as_value().clone())),
        defaults: input.defaults.clone(),
        secrets: input.secrets.clone(),
    });
    let plan = Plan {
        id: model.id().to_owned(),
        is_tool: model.is_tool,
        input,
        steps: model.steps.iter().map(step).collect(),
        outputs: model.outputs.iter().map(output).collect(),
        start: model.start,
        made_secret: None,
        terms: terms(model),
    };
    let mut recipe = Recipe { plan: plan.with_adapted_tools(), model };
    recipe.plan.made_secret = recipe.made_secret(&[]).map(str::to_owned);
    recipe
}

fn output(output: &model::Output) -> plan::Output {
    plan::Output { name: output.name.clone(), value: output.value.clone() }
}

fn terms(recipe: &model::Recipe) -> Terms {
    let payer = |step: &model::Step| {
        let written = word(step.manifest.external_call.as_str());
        let payer = match &step.action {
            Action::Call if is_agent(step) => ExternalCall::ByoKey,
            Action::Call => written,
            Action::Data => ExternalCall::None,
            Action::Run(inner) => {
                // The one that needs consent stands for all.
                let all = inner.plan.terms.payers.values().copied().chain([written]);
                let rank = |it: &_| (*it == ExternalCall::ByoKey, *it != ExternalCall::None);
                all.max_by_key(rank).unwrap_or(written)
            }
        };
        (step.id().to_owned(), payer)
    };
    let inner = recipe.steps.iter().filter_map(|step| step.inner()?.plan.terms.tier);
    let tier = inner.fold(word(recipe.manifest.required_tier.as_str()), Tier::max);
    Terms {
        tier: Some(tier).filter(|it| *it != Tier::Free),
        max_symbols: recipe.max_symbols,
        fallback: recipe.manifest.failure_fallback.clone().flatten(),
        payers: recipe.steps.iter().map(payer).filter(|it| it.1 != ExternalCall::None).collect(),
    }
}

fn is_agent(step: &model::Step) -> bool {
    step.tool.as_ref().is_some_and(|tool| tool.agent.is_some())
}

fn step(step: &model::Step) -> plan::Step {
    let (manifest, control) = (&step.manifest, &step.control);
    let unlisted = || ToolInfo { name: manifest.tool.clone(), ..ToolInfo::default() };
    let condition = |text: &String| {
        let mut condition = Condition::parse(text).expect(CHECKED);
        condition.expect(&mut step.expectations.of(text));
        condition
    };
    let open = || match &step.caller {
        Caller::Listed(left) => left.iter().map(|it| it.name.clone()).collect(),
        Caller::Nothing | Caller::Anything => Vec::new(),
    };
    let (tool, action) = match &step.action {
        Action::Call => {
            Callee::Tool(Arc::new(step.tool.as_deref().map_or_else(unlisted, lower_tool)))
        }
        Action::Data => Callee::Data,
        Action::Run(inner) => Callee::Plan(inner.plan.clone()),
    }
    .into_parts();
    let has_transport = matches!(step.action, Action::Call) && !is_agent(step);
    let protocol = if has_transport { word(manifest.transport.as_str()) } else { tool.protocol };
    plan::Step {
        id: step.id().to_owned(),
        tool,
        action,
        protocol,
        depends_on: step.depends_on.clone(),
        setters: step.mappings.iter().map(|it| setter(it, &step.expectations)).collect(),
        fixed: step.fixed_params.clone().into_iter().collect(),
        undeclared: step.undeclared.clone(),
        open: step.is_closed.then(open),
        each: control.for_each.as_ref().map(|text| expression(text, &step.expectations)),
        when: control.when.iter().map(condition).collect(),
        until: control.until.iter().map(condition).collect(),
        max_items: step.max_items,
        max_pages: control.max_pages,
        tolerate: control.tolerate.clone(),
        approve: step.approve.as_ref().map(|it| setter(it, &step.expectations)),
        undo: step.undo.as_deref().map(|undo| self::step(undo).into()),
        has_gaps: control.has_gaps(),
        may_lose_elements: control.may_lose_elements(Facet::Value),
        flow: step.flow.clone(),
    }
}

fn expression(text: &str, expectations: &Expectations) -> Expression {
    let mut expression = Expression::parse_extended(text).expect(CHECKED);
    expression.expect(&mut expectations.of(text));
    expression
}

fn template(text: &str, expectations: &Expectations) -> Template {
    let mut template = Template::parse_extended(text).expect(CHECKED);
    template.expect(&mut expectations.of(text));
    template
}

fn setter(mapping: &model::Mapping, expectations: &Expectations) -> Setter {
    Setter {
        parameter: mapping.parameter.clone(),
        nested: if mapping.keys.len() > 1 { mapping.keys.clone() } else { Vec::new() },
        target: mapping.target.clone(),
        source: match mapping.is_text {
            true => Source::Text(template(&mapping.path, expectations)),
            false => Source::Value(expression(&mapping.path, expectations)),
        },
        optional: mapping.optional,
        joined: mapping.joined,
        parsed: mapping.parsed,
        nullable: mapping.nullable,
        nullable_elements: mapping.nullable_elements,
    }
}

/// What a run needs to know of a tool.
pub fn lower_tool(tool: &model::Tool) -> ToolInfo {
    if let Some(agent) = &tool.agent {
        return lower_agent(agent);
    }
    ToolInfo {
        name: tool.name.clone(),
        catalog: Some(tool.catalog.clone()),
        protocol: tool.protocol,
        route: tool.route.clone(),
        read_only: tool.read_only,
        idempotent: tool.idempotent,
        destructive: tool.destructive,
        open_world: tool.open_world,
        secrets: tool.secrets.clone(),
        secret_fields: tool.secret_fields.clone(),
        password_fields: tool.password_fields.clone(),
        wire: tool.wire.clone(),
        order: tool.order().into_iter().map(str::to_owned).collect(),
        returns: tool.returns.clone(),
        paging: tool.paging.clone(),
        agent: None,
    }
}

/// The same of an agent, which a run calls as a tool.
pub fn lower_agent(agent: &model::Agent) -> ToolInfo {
    let response = agent.response.as_ref();
    let differs = response.filter(|it| *it.schema.as_value() != it.for_model);
    ToolInfo {
        name: agent.tool_name(),
        protocol: Protocol::Model,
        read_only: true,
        agent: Some(plan::Agent {
            name: agent.name().to_owned(),
            prompt: agent.manifest.prompt.as_str().to_owned(),
            model_id: agent.manifest.model_id.as_str().to_owned(),
            model: agent.model.clone(),
            response_schema: response.map(|it| it.for_model.to_string()),
            canonical_schema: differs.map(|it| it.schema.as_value().to_string()),
        }),
        ..ToolInfo::default()
    }
}
