//! A plan with the model of its recipe beside it, and the same for each step.

use std::fmt::Debug;
use std::ops::Deref;
use std::str::FromStr;

use agentbind_core::plan::{self, Plan};
use agentbind_core::recipe::path::Path;
use agentbind_core::recipe::{ExternalCall, Status, Tier};

use crate::model::{self, Action, Agent, Control};

/// A recipe's plan, to which it derefs, and its model.
#[derive(Clone, Debug)]
pub struct Recipe<'a> {
    /// What a run follows.
    pub plan: Plan,
    /// What that was made from.
    pub model: &'a model::Recipe,
}

/// A step of the plan, to which it derefs, and its model.
#[derive(Clone, Copy, Debug)]
pub struct Step<'a> {
    /// What a run follows.
    pub plan: &'a plan::Step,
    /// What that was made from.
    pub model: &'a model::Step,
    /// Who pays for a language model that it uses.
    pub external_call: ExternalCall,
}

/// Why a step reads a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role<'a> {
    /// For this parameter or field.
    Parameter(&'a str),
    /// For the elements of its fan-out.
    Elements,
    /// For a condition.
    Condition,
    /// For the text of its approval.
    Approval,
}

impl Deref for Recipe<'_> {
    type Target = Plan;

    fn deref(&self) -> &Plan {
        &self.plan
    }
}

impl Deref for Step<'_> {
    type Target = plan::Step;

    fn deref(&self) -> &plan::Step {
        self.plan
    }
}

impl Recipe<'_> {
    /// The step at this index.
    pub fn step(&self, index: usize) -> Step<'_> {
        Step::of(&self.plan, self.model, index)
    }

    /// Each step that calls a tool or an agent, in it or in a recipe that it runs, and each undo.
    pub fn calls(&self) -> impl Iterator<Item = Step<'_>> {
        self.steps().flat_map(Step::calls)
    }

    /// Its steps, in file order.
    pub fn steps(&self) -> impl Iterator<Item = Step<'_>> {
        (0..self.plan.steps.len()).map(|index| self.step(index))
    }

    /// The lowest tier that can run it.
    pub fn tier(&self) -> Tier {
        self.terms.tier.unwrap_or(Tier::Free)
    }

    /// How much of its job it does.
    pub fn status(&self) -> Status {
        word(self.model.manifest.status.as_str())
    }

    /// What a run uses up, in the author's words.
    pub fn quota(&self) -> Option<&str> {
        self.model.manifest.quota.as_ref()?.as_deref()
    }

    /// How long a run takes, in the author's words.
    pub fn estimated_runtime(&self) -> Option<&str> {
        self.model.manifest.estimated_runtime.as_ref()?.as_deref()
    }

    /// What not to do with the output.
    pub fn guardrail(&self) -> Option<&str> {
        self.model.manifest.guardrail.as_ref()?.as_deref()
    }

    /// Known gaps.
    pub fn note(&self) -> Option<&str> {
        self.model.manifest.note.as_ref()?.as_deref()
    }

    /// Whether it starts work that finishes later, and no step waits for that by `x-until`.
    pub fn lacks_polling(&self) -> bool {
        self.model.manifest.r#async && self.calls().all(|step| step.until.is_empty())
    }

    /// What a host to which it is served should know beside its description, a line for each thing.
    pub fn terms_in_words(&self) -> String {
        let cost = "Each call spends the operator's key with a model provider.";
        let terms = [
            ("Returns", Some(self.model.manifest.output_contract.as_str())),
            ("Guardrail", self.guardrail()),
            ("Quota", self.quota()),
            ("Cost", self.is_paid().then_some(cost)),
            ("Takes", self.estimated_runtime()),
            ("Status", (self.status() != Status::Complete).then(|| self.status().as_str())),
            ("Note", self.note()),
        ];
        let terms = terms.into_iter().filter_map(|(label, text)| Some((label, text?.trim())));
        let lines = terms.filter(|it| !it.1.is_empty()).map(|(label, it)| format!("{label}: {it}"));
        lines.collect::<Vec<_>>().join("\n")
    }
}

impl<'a> Step<'a> {
    fn of(plan: &'a Plan, model: &'a model::Recipe, index: usize) -> Self {
        let step = &plan.steps[index];
        Self { plan: step, model: &model.steps[index], external_call: plan.terms.payer(&step.id) }
    }

    /// Its undo.
    pub fn undo(self) -> Option<Self> {
        let (plan, model) = (self.plan.undo.as_deref()?, self.model.undo.as_deref()?);
        Some(Self { plan, model, external_call: ExternalCall::None })
    }

    /// The steps of the recipe that it runs, if it runs one.
    pub fn inner_steps(self) -> impl Iterator<Item = Self> {
        self.model.inner().into_iter().flat_map(|it| {
            (0..it.plan.steps.len()).map(|index| Self::of(&it.plan, &it.recipe, index))
        })
    }

    /// Its share of [`Recipe::calls`].
    pub fn calls(self) -> Vec<Self> {
        let own = matches!(self.model.action, Action::Call).then_some(self);
        own.into_iter().chain(self.inner_steps().flat_map(Self::calls)).chain(self.undo()).collect()
    }

    /// The agent that it asks.
    pub fn agent(&self) -> Option<&'a Agent> {
        self.model.tool.as_ref()?.agent.as_deref()
    }

    /// Each path that it reads before it is called, in filters too.
    pub fn paths(&self) -> Vec<(Role<'a>, &'a Path)> {
        let each = self.plan.element_paths().map(|path| (Role::Elements, path));
        let tested =
            self.plan.when.iter().flat_map(|it| it.paths()).map(|it| (Role::Condition, it));
        let fed = (self.plan.setters.iter())
            .flat_map(|it| it.paths().map(|path| (Role::Parameter(&it.parameter), path)));
        let shown =
            self.plan.approve.iter().flat_map(|it| it.paths().map(|it| (Role::Approval, it)));
        each.chain(tested).chain(fed).chain(shown).collect()
    }

    /// When it is called, how often and what takes it back, in a few words for each key.
    pub fn control_in_words(&self) -> impl Iterator<Item = String> {
        let Control { for_each, max_pages, when, until, tolerate, .. } = &self.model.control;
        let limit = self.max_items.map(|count| format!(", at most {count}")).unwrap_or_default();
        let tolerated: Vec<_> = tolerate.iter().map(ToString::to_string).collect();
        let each = for_each.iter().map(move |path| format!("for each of {path}{limit}"));
        each.chain(max_pages.map(|count| format!("all pages, at most {count}")))
            .chain(when.iter().map(|condition| format!("if {condition}")))
            .chain(until.iter().map(|condition| format!("until {condition}")))
            .chain((!tolerated.is_empty()).then(|| format!("tolerates {}", tolerated.join(", "))))
            .chain(self.plan.approve.iter().map(|it| format!("needs approval: {}", it.written())))
            .chain(self.plan.undo.iter().map(|it| format!("undone by {}", it.tool.name)))
    }

    /// Whether a call may change something. One whose route only the client knows may.
    pub fn may_write(&self) -> bool {
        !self.tool.read_only
    }
}

/// The value of one of the engine's enums for a word of the format.
pub(super) fn word<T: FromStr<Err: Debug>>(word: &str) -> T {
    word.parse().expect("the engine knows every word that the schema allows")
}
