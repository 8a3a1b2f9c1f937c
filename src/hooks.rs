//! A plan with the hooks that check values against its types, which are code and so no part of it.
//!
//! Generated code fills the hooks from its types, and the command from validators.

use std::any::{Any, TypeId};
use std::sync::{Arc, OnceLock};

use agentbind_core::plan::{Callee, Plan, ToolInfo};
use serde_json::Value;

use crate::exact::__support::{Validator, Violation};
use crate::exact::{self, Exact};
use crate::json::Json;

/// What the machine runs.
pub struct Recipe {
    /// What is to be done.
    pub plan: Plan,
    /// The hooks of each step.
    pub hooks: Vec<Hooks>,
    /// For each of the plan's outputs, what reads it into its type, unless that is a step's.
    pub read_outputs: Vec<Option<Read>>,
}

impl Recipe {
    /// For a call that is refused before any tool is known.
    pub(crate) fn empty() -> Arc<Self> {
        let plan = Plan { is_tool: true, ..Plan::default() };
        Arc::new(Self { plan, hooks: Vec::new(), read_outputs: Vec::new() })
    }

    /// The tool of a plan that is the call of one.
    pub(crate) fn tool(&self) -> &Arc<ToolInfo> {
        &self.plan.steps[0].tool
    }
}

/// What checks the values of one step. With `None`, any value passes.
#[derive(Clone, Default)]
pub struct Hooks {
    /// Checks the caller's share of the parameters, before the others are known.
    pub check_input: Option<Check>,
    /// Checks all the arguments of a call.
    pub check_arguments: Option<Check>,
    /// Checks the result of a call, and reads it into the step's type.
    pub read_result: Option<Read>,
    /// The recipe that the step runs, if it runs one. That checks its input and its results itself.
    pub inner: Option<Arc<Recipe>>,
    /// Checks all the arguments of the call that takes one back.
    pub check_undo: Option<Check>,
}

impl Hooks {
    /// For a step that has schemas and no types. Of the caller's share, only its own parameters are
    /// checked if the recipe `sets` others.
    #[doc(hidden)]
    pub fn of_schemas(
        [input, arguments, result, undo]: [Option<Validator>; 4],
        sets: Vec<String>,
    ) -> Self {
        fn check(
            validator: Validator,
            counts: impl Fn(&exact::Error) -> bool + Send + Sync + 'static,
        ) -> Check {
            Arc::new(move |value| {
                validator.errors(value).into_iter().find(&counts).map_or(Ok(()), Err)
            })
        }
        let whole = |validator| check(validator, |_| true);
        let is_callers = move |error: &exact::Error| match (error.pointer(), error.violation()) {
            _ if sets.is_empty() => true,
            ("", Violation::MissingProperty { name }) => !sets.contains(name),
            (pointer, _) => !pointer.is_empty(),
        };
        let read =
            |check: Check| -> Read { Arc::new(move |it, _| check(&it.to_value()).map(|()| None)) };
        Self {
            check_input: input.map(|it| check(it, is_callers)),
            check_arguments: arguments.map(whole),
            read_result: result.map(whole).map(read),
            inner: None,
            check_undo: undo.map(whole),
        }
    }
}

/// Refuses a value that breaks a schema.
pub type Check = Arc<dyn Fn(&Value) -> Result<(), exact::Error> + Send + Sync>;

/// Checks a result that came with a status, and keeps the outcome so that the result is parsed only once.
pub type Read = Arc<dyn Fn(&Json, Option<u16>) -> Result<Typed, exact::Error> + Send + Sync>;

/// A result in its generated type. `None` if it is not kept, as a `Value` need not be.
pub type Typed = Option<Box<dyn Any + Send>>;

type CheckFn = fn(&Value) -> Result<(), exact::Error>;
type ReadFn = fn(&Json, Option<u16>) -> Result<Typed, exact::Error>;

/// The [`Check`] of a generated type.
#[doc(hidden)]
pub fn check<T: Exact>(value: &Value) -> Result<(), exact::Error> {
    exact::from_value::<T>(value).map(drop)
}

/// The [`Read`] of a type that is too deep for rustc to prove `Send`. The result is parsed twice.
#[doc(hidden)]
pub fn read_deep<T: Exact>(json: &Json, status: Option<u16>) -> Result<Typed, exact::Error> {
    json.read::<T>(status).map(|_| None)
}

/// The [`Read`] of any other generated type.
#[doc(hidden)]
pub fn read<T: Exact + Send + 'static>(
    json: &Json,
    status: Option<u16>,
) -> Result<Typed, exact::Error> {
    if TypeId::of::<T>() == TypeId::of::<Value>() {
        return Ok(None);
    }
    Ok(Some(Box::new(json.read::<T>(status)?)))
}

/// A recipe or a tool as generated code declares it: JSON that is parsed on first use, and its types.
pub struct Embedded {
    json: &'static str,
    types: Types,
    parsed: OnceLock<Arc<Recipe>>,
}

enum Types {
    Tool(CheckFn, ReadFn),
    Recipe(&'static [StepTypes], &'static [Option<ReadFn>]),
}

/// What one step of an [`Embedded`] recipe names, with its types.
pub enum StepTypes {
    /// It calls a tool or an agent.
    Call {
        /// That, which also checks the arguments.
        tool: &'static Embedded,
        /// See [`Hooks::check_input`].
        input: Option<CheckFn>,
        /// See [`Hooks::read_result`].
        output: ReadFn,
    },
    /// It is `builtin:data`, and this reads its result.
    Data(ReadFn),
    /// It runs a recipe.
    Run {
        /// That recipe.
        recipe: &'static Embedded,
        /// See [`Hooks::check_input`].
        input: Option<CheckFn>,
    },
    /// This is no step, but the tool of the `x-undo` of the one before.
    Undo(&'static Embedded),
}

impl Embedded {
    /// `json` is a [`ToolInfo`].
    pub(crate) const fn tool(json: &'static str, arguments: CheckFn, result: ReadFn) -> Self {
        Self { json, types: Types::Tool(arguments, result), parsed: OnceLock::new() }
    }

    /// `json` is a [`Plan`], with these steps and outputs.
    pub const fn recipe(
        json: &'static str,
        steps: &'static [StepTypes],
        outputs: &'static [Option<ReadFn>],
    ) -> Self {
        Self { json, types: Types::Recipe(steps, outputs), parsed: OnceLock::new() }
    }

    /// What the machine runs.
    ///
    /// # Panics
    ///
    /// Only if the generated bindings were edited, so that the JSON can no longer be read.
    pub fn get(&self) -> &Arc<Recipe> {
        self.parsed.get_or_init(|| Arc::new(self.parse().expect("the build wrote this JSON")))
    }

    fn parse(&self) -> serde_json::Result<Recipe> {
        let (check, read) =
            (|it: CheckFn| Arc::new(it) as Check, |it: ReadFn| Arc::new(it) as Read);
        Ok(match self.types {
            Types::Tool(arguments, result) => Recipe {
                plan: Plan::of_tool(Arc::new(ToolInfo::from_json(self.json)?)),
                hooks: vec![Hooks {
                    check_arguments: Some(check(arguments)),
                    read_result: Some(read(result)),
                    ..Hooks::default()
                }],
                read_outputs: Vec::new(),
            },
            Types::Recipe(steps, outputs) => {
                let (mut callees, mut hooks) = (Vec::new(), Vec::<Hooks>::new());
                for step in steps {
                    let mut own = Hooks::default();
                    callees.push(match *step {
                        StepTypes::Call { tool, input, output } => {
                            own.check_input = input.map(check);
                            own.check_arguments = tool.get().hooks[0].check_arguments.clone();
                            own.read_result = Some(read(output));
                            Callee::Tool(tool.get().tool().clone())
                        }
                        StepTypes::Data(output) => {
                            own.read_result = Some(read(output));
                            Callee::Data
                        }
                        StepTypes::Run { recipe, input } => {
                            own.check_input = input.map(check);
                            own.inner = Some(recipe.get().clone());
                            Callee::Plan(recipe.get().plan.clone().into())
                        }
                        StepTypes::Undo(tool) => {
                            if let Some(undone) = hooks.last_mut() {
                                undone.check_undo = tool.get().hooks[0].check_arguments.clone();
                            }
                            callees.push(Callee::Tool(tool.get().tool().clone()));
                            continue;
                        }
                    });
                    hooks.push(own);
                }
                Recipe {
                    plan: Plan::from_json(self.json, callees)?,
                    hooks,
                    read_outputs: outputs.iter().map(|it| it.map(read)).collect(),
                }
            }
        })
    }
}
