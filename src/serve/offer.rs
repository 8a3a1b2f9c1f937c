//! A recipe as a tool: its description, its hints and its schemas, or why it is not offered.

use std::fmt;
use std::sync::Arc;

use agentbind_core::schema::Canonical;
use rmcp::model::Tool;
use serde_json::{Map, Value};

use super::hints;
use super::keys::Keys;
use super::secrets::{Secret, Supplied};
use crate::recipe::engine::check_digits;
use crate::recipe::engine::task::preview;
use crate::recipe::run::refuse_stand_ins;
use crate::recipe::{Cause, RecipeInfo, Status};
use crate::{Client, Entry, plain_schema};

/// A recipe that a [`Server`](super::Server) does not offer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Withheld {
    /// Its id.
    pub recipe: &'static str,
    /// What stands in the way.
    pub cause: Cause,
}

impl fmt::Display for Withheld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "recipe `{}` is not offered: {}", self.recipe, self.cause)
    }
}

pub(super) struct Offer {
    pub recipe: &'static RecipeInfo,
    pub tool: Tool,
    /// It also knows the secrets of this recipe.
    pub client: Client,
    /// For each step, whether it may change something.
    pub writes: Vec<bool>,
    keys: Keys,
    secrets: Vec<Secret>,
}

impl Offer {
    pub fn of(entry: &Entry, client: &Client, supplied: &Supplied) -> Result<Self, Withheld> {
        let withheld = |cause| Withheld { recipe: entry.name(), cause };
        let is_tool =
            || Cause::Options { message: "it is a tool, and only recipes are served".to_owned() };
        let recipe = entry.recipe().ok_or_else(is_tool).map_err(withheld)?;
        if let Some(name) = recipe.made_secret {
            let message =
                format!("its output `{name}` holds a new secret, which would be hidden and lost");
            return Err(withheld(Cause::Options { message }));
        }
        let preview = preview(client, recipe).map_err(withheld)?;
        let mut steps: Vec<_> = preview.stages.into_iter().flatten().collect();
        steps.sort_by_key(|step| step.index);
        let mut obstacles = steps.iter().filter_map(|step| step.obstacle.clone());
        if let Some(cause) =
            preview.obstacle.or(obstacles.find(|it| matches!(it, Cause::NoConsent)))
        {
            return Err(withheld(cause));
        }

        let mut input = Canonical::read(&entry.input_schema());
        let secrets = Secret::take_from(&mut input, recipe, client, supplied).map_err(withheld)?;
        let writes: Vec<_> = steps.iter().map(|step| !step.sending.read_only).collect();
        let mut input = plain_schema::of_object(&input);
        let names = recipe.inputs.iter().copied().chain(recipe.steps.iter().map(|step| step.id));
        let keys = Keys::adapt(&mut input, names);
        let tool = Tool::new(recipe.id, description(recipe), input)
            .with_raw_output_schema(Arc::new(plain_schema::of_object(&Canonical::read(
                &entry.output_schema(),
            ))))
            .with_title(recipe.title)
            .with_annotations(hints::of(recipe, &steps));
        let client = secrets.iter().fold(client.clone(), |client, it| client.secret(&it.name));
        Ok(Self { recipe, tool, client, writes, keys, secrets })
    }

    /// The input of a run: the caller's arguments, and the operator's secrets.
    pub fn input(&self, mut arguments: Map<String, Value>) -> Result<Value, String> {
        self.keys.restore(&mut arguments)?;
        for (name, value) in &arguments {
            check_digits(name, value).map_err(|cause| cause.to_string())?;
            refuse_stand_ins(self.recipe, value)?;
        }
        self.secrets.iter().try_for_each(|secret| secret.add_to(&mut arguments))?;
        Ok(arguments.into())
    }
}

fn description(recipe: &RecipeInfo) -> String {
    let is_paid = hints::is_paid(recipe);
    let terms = [
        ("Returns", Some(recipe.output_contract)),
        ("Guardrail", recipe.guardrail),
        ("Quota", recipe.quota),
        ("Cost", is_paid.then_some("Each call spends the operator's key with a model provider.")),
        ("Takes", recipe.estimated_runtime),
        ("Status", (recipe.status != Status::Complete).then(|| recipe.status.as_str())),
        ("Note", recipe.note),
    ];
    let lines = terms.into_iter().filter_map(|(label, text)| Some((label, text?.trim())));
    let lines = lines
        .filter(|(_, text)| !text.is_empty())
        .map(|(label, text)| format!("\n{label}: {text}"));
    format!("{}\n{}", recipe.description.trim(), lines.collect::<String>()).trim().to_owned()
}
