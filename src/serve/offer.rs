//! A recipe as a tool: its description, its hints and its schemas, or why it is not offered.

use std::fmt;
use std::sync::Arc;

use agentbind_core::schema::Canonical;
use rmcp::model::Tool;
use serde_json::{Map, Value};

use super::hints;
use super::keys::Keys;
use super::secrets::{Secret, Supplied};
use crate::driver::preflight::preview;
use crate::hooks::Recipe;
use crate::machine::Steps;
use crate::recipe::Cause;
use crate::recipe::run::refuse_stand_ins;
use crate::{Client, Entry, plain_schema};

/// What a model reads of a recipe with `x-approve`.
const APPROVAL: &str = "Approval: It asks the user, through the host, to approve some of its \
                        calls. No argument can approve them.";

/// A recipe that a [`Server`](super::Server) does not offer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Withheld {
    /// Its id.
    pub recipe: String,
    /// What stands in the way.
    pub cause: Cause,
}

impl fmt::Display for Withheld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "recipe `{}` is not offered: {}", self.recipe, self.cause)
    }
}

pub(super) struct Offer {
    pub recipe: Arc<Recipe>,
    pub tool: Tool,
    /// It also knows the secrets of this recipe.
    pub client: Client,
    /// Its own steps, and those of the recipes that it runs.
    pub steps: Steps,
    /// The indices of those whose calls may change something.
    pub writes: Vec<usize>,
    keys: Keys,
    secrets: Vec<Secret>,
}

impl Offer {
    pub fn of(entry: &Entry, client: &Client, supplied: &Supplied) -> Result<Self, Box<Withheld>> {
        let withheld = |cause| Box::new(Withheld { recipe: entry.name().to_owned(), cause });
        let is_tool =
            || Cause::Options { message: "it is a tool, and only recipes are served".to_owned() };
        let recipe = entry.recipe().ok_or_else(is_tool).map_err(withheld)?;
        let (plan, about) = (&recipe.plan, entry.about());
        if let Some(name) = &plan.made_secret {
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
        let secrets = Secret::take_from(&mut input, plan, client, supplied).map_err(withheld)?;
        let (all, writes) = (Steps::of(recipe), preview.writes);
        let mut input = plain_schema::of_object(&input);
        let names = plan
            .input_names()
            .iter()
            .chain(plan.steps.iter().map(|step| &step.id))
            .map(String::as_str);
        let keys = Keys::adapt(&mut input, names);
        let terms = format!("{}\n{}", about.terms, if plan.has_approval() { APPROVAL } else { "" });
        let description = format!("{}\n\n{}", about.description.trim(), terms.trim());
        let tool = Tool::new(plan.id.clone(), description.trim().to_owned(), input)
            .with_raw_output_schema(Arc::new(plain_schema::of_object(&Canonical::read(
                &entry.output_schema(),
            ))))
            .with_title(about.title)
            .with_annotations(hints::of(plan, about.title, &steps, (&all, &writes)));
        let client = secrets.iter().fold(client.clone(), |client, it| client.secret(&it.name));
        Ok(Self { recipe: recipe.clone(), tool, client, steps: all, writes, keys, secrets })
    }

    /// The input of a run: the caller's arguments, and the operator's secrets.
    pub fn input(&self, mut arguments: Map<String, Value>) -> Result<Value, String> {
        self.keys.restore(&mut arguments)?;
        arguments.values().try_for_each(|value| refuse_stand_ins(&self.recipe, value))?;
        self.secrets.iter().try_for_each(|secret| secret.add_to(&mut arguments))?;
        Ok(arguments.into())
    }
}
