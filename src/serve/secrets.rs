//! The secret inputs of a served recipe, which leave its schema and come from the operator.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use agentbind_core::Kinds;
use agentbind_core::plan::Plan;
use agentbind_core::schema::{Canonical, Keyword, List, Named, Node, One};
use serde_json::{Map, Value};

use crate::recipe::{Cause, Step};
use crate::secret::Credential;
use crate::{Client, Entry};

/// The operator's values, by `NAME` or `STEP.PARAMETER`, where a step may be `CALLER/STEP`.
pub(super) type Supplied = BTreeMap<String, Value>;

/// An input, or a parameter of a step, that no caller may set.
pub(super) struct Secret {
    /// The id of its step, after those of the steps around that. It is empty for an input.
    steps: Vec<String>,
    pub name: String,
    value: Option<Value>,
    /// The parameters that pick a branch of a union which does not take it.
    strangers: BTreeSet<String>,
}

impl Secret {
    /// Takes each secret out of the schema of a recipe's input. It fails if one that is required has no value.
    pub fn take_from(
        input: &mut Canonical,
        recipe: &Plan,
        client: &Client,
        supplied: &Supplied,
    ) -> Result<Vec<Self>, Cause> {
        let (mut secrets, mut root) = (Vec::new(), input.root.clone());
        for name in recipe.input_names() {
            let value = supplied.get(name).cloned();
            if value.is_some()
                || recipe.input.as_ref().is_some_and(|it| it.secrets.contains(name))
                || client.has_secret_named(name)
            {
                let secret = Self {
                    steps: Vec::new(),
                    name: name.to_owned(),
                    value,
                    strangers: BTreeSet::new(),
                };
                secrets.push(secret.take_out(&mut root, input)?);
            }
        }
        let search = Search { schema: input, client, supplied };
        secrets.extend(search.take_from_steps(&mut root, recipe, &[])?);
        input.root = root;
        Ok(secrets)
    }

    /// Puts its value among the arguments, which must not have one.
    pub fn add_to(&self, arguments: &mut Map<String, Value>) -> Result<(), String> {
        let mut fields = arguments;
        for step in &self.steps {
            if self.value.is_some() && fields.get(step).is_none_or(Value::is_null) {
                fields.insert(step.clone(), Map::new().into());
            }
            // Parameters that are no object are refused with the other wrong arguments.
            let Some(Value::Object(inner)) = fields.get_mut(step) else { return Ok(()) };
            fields = inner;
        }
        if fields.contains_key(&self.name) {
            return Err(format!("`{}` is a secret, which only the operator sets", self.path()));
        }
        let is_wanted = !fields.keys().any(|key| self.strangers.contains(key));
        fields.extend(
            self.value.clone().filter(|_| is_wanted).map(|value| (self.name.clone(), value)),
        );
        Ok(())
    }

    fn path(&self) -> String {
        match self.steps.join("/") {
            step if step.is_empty() => self.name.clone(),
            step => format!("{step}.{}", self.name),
        }
    }

    fn take_out(mut self, object: &mut Node, schema: &Canonical) -> Result<Self, Cause> {
        if self.value.is_none() && is_required(object, &self.name) {
            return Err(Cause::NoSecret { name: self.path() });
        }
        let own = parts(object)
            .into_iter()
            .find_map(|part| part.named(Named::Properties)?.get(&self.name));
        if let Some(Value::String(text)) = &self.value
            && own.is_some_and(|own| !spelled_out(own, schema).kinds().meets(Kinds::STRING))
        {
            let message = format!(
                "its secret `{}` is not text, and the value for it is not JSON",
                self.path()
            );
            self.value = Some(text.parse().map_err(|_| Cause::Options { message })?);
        }
        let branches = [List::AnyOf, List::OneOf]
            .into_iter()
            .flat_map(|list| object.list(list))
            .map(parameters);
        let (with, without): (Vec<_>, Vec<_>) =
            branches.partition(|names| names.contains(&self.name));
        let is_strange =
            |name: &String| !with.is_empty() && with.iter().all(|names| !names.contains(name));
        self.strangers = without.into_iter().flatten().filter(is_strange).collect();
        remove(object, &self.name, true);
        Ok(self)
    }
}

/// What tells the secrets among the parameters of steps.
struct Search<'a> {
    schema: &'a Canonical,
    client: &'a Client,
    supplied: &'a Supplied,
}

impl Search<'_> {
    /// Takes them out of `input`, which is that of a recipe that the steps `around` run.
    fn take_from_steps(
        &self,
        input: &mut Node,
        recipe: &Plan,
        around: &[String],
    ) -> Result<Vec<Secret>, Cause> {
        let mut secrets = Vec::new();
        for step in &recipe.steps {
            let Some(node) = properties(input).and_then(|all| all.get_mut(&step.id)) else {
                continue;
            };
            *node = spelled_out(node, self.schema);
            let steps = [around, std::slice::from_ref(&step.id)].concat();
            let mut found = self.take_from_step(node, step, &steps)?;
            if let Some(inner) = step.inner() {
                found.extend(self.take_from_steps(node, inner, &steps)?);
            }
            if !found.is_empty() && parts(node).iter().all(|it| it.required().is_empty()) {
                let is_closed = node.one(One::AdditionalProperties).is_some_and(Node::is_false);
                let is_spent = is_closed && parameters(node).is_empty();
                remove(input, &step.id, is_spent);
            }
            secrets.extend(found);
        }
        Ok(secrets)
    }

    fn take_from_step(
        &self,
        node: &mut Node,
        step: &Step,
        steps: &[String],
    ) -> Result<Vec<Secret>, Cause> {
        let Self { schema, client, supplied } = self;
        let (listed, prefix) = (parameters(node), steps.join("/") + ".");
        let addressed = supplied.keys().filter_map(|key| key.strip_prefix(&prefix));
        let unlisted = addressed.chain(step.tool.secrets.iter().map(String::as_str));
        let names: BTreeSet<_> = listed.iter().map(String::as_str).chain(unlisted).collect();
        let names =
            names.into_iter().filter(|it| step.is_open(it) && step.inner_step(it).is_none());
        let secrets = names.filter_map(|name| {
            let plain = || supplied.get(name).filter(|_| listed.contains(name));
            let value = supplied.get(&format!("{prefix}{name}")).or_else(plain).cloned();
            let (steps, strangers) = (steps.to_vec(), BTreeSet::new());
            (value.is_some() || client.is_secret(&step.tool, name)).then(|| Secret {
                steps,
                name: name.to_owned(),
                value,
                strangers,
            })
        });
        secrets.map(|it| it.take_out(node, schema)).collect()
    }
}

/// Each text in an operator's value, which a server may repeat in the result of any recipe.
pub(super) fn credentials(name: &str, value: &Value) -> Vec<Credential> {
    let inside = |all: Vec<&Value>| all.into_iter().flat_map(|it| credentials(name, it)).collect();
    match value {
        Value::String(text) => {
            let parsed = text.parse().ok().filter(Value::is_object);
            [vec![Credential::secret(name, text)], inside(parsed.iter().collect())].concat()
        }
        Value::Number(number) => vec![Credential::secret(name, &number.to_string())],
        Value::Array(items) => inside(items.iter().collect()),
        Value::Object(fields) => inside(fields.values().collect()),
        Value::Null | Value::Bool(_) => Vec::new(),
    }
}

/// Whether any of the recipes would get the operator's value of this name.
pub(super) fn is_taken(name: &str, entries: &[Entry]) -> bool {
    entries.iter().any(|entry| {
        let (Some(recipe), input) = (entry.recipe(), Canonical::read(&entry.input_schema())) else {
            return false;
        };
        recipe.plan.input_names().iter().any(|it| it == name)
            || is_taken_by_a_step(name, &recipe.plan, "", (&input.root, &input))
    })
}

/// `around` is what the ids of the recipe's steps start with, and `input` what it takes.
fn is_taken_by_a_step(
    name: &str,
    recipe: &Plan,
    around: &str,
    (input, schema): (&Node, &Canonical),
) -> bool {
    recipe.steps.iter().any(|step| {
        let Some(node) = input.named(Named::Properties).and_then(|all| all.get(&step.id)) else {
            return false;
        };
        let (node, id) = (spelled_out(node, schema), format!("{around}{}", step.id));
        let (listed, own) =
            (parameters(&node), name.strip_prefix(&id).and_then(|it| it.strip_prefix('.')));
        let is_listed = |name| listed.contains(name) && step.inner_step(name).is_none();
        let inside =
            |inner: &Arc<Plan>| is_taken_by_a_step(name, inner, &format!("{id}/"), (&node, schema));
        is_listed(name)
            || own.is_some_and(|own| is_listed(own) || listed.is_empty() && step.is_open(own))
            || step.inner().is_some_and(inside)
    })
}

/// A copy in which nothing that judges the object itself is a reference, so that it can be changed alone.
fn spelled_out(node: &Node, schema: &Canonical) -> Node {
    let mut copy = Node::default();
    for keyword in &node.0 {
        match keyword {
            Keyword::Ref(_) => {}
            Keyword::List(list, nodes) if keyword.is_in_place() => {
                copy.0.push(Keyword::List(
                    *list,
                    nodes.iter().map(|it| spelled_out(it, schema)).collect(),
                ));
            }
            other => copy.0.push(other.clone()),
        }
    }
    match schema.target(node) {
        Some(target) => copy.joined(spelled_out(target, schema)),
        None => copy,
    }
}

/// The schema, and those in it that judge the same object.
fn parts(node: &Node) -> Vec<&Node> {
    let inner = node.0.iter().filter(|it| it.is_in_place()).flat_map(Keyword::children);
    [node].into_iter().chain(inner.flat_map(parts)).collect()
}

fn parameters(node: &Node) -> BTreeSet<String> {
    let listed = parts(node).into_iter().filter_map(|part| part.named(Named::Properties));
    listed.flat_map(|all| all.keys().cloned()).collect()
}

fn is_required(node: &Node, name: &str) -> bool {
    let in_each = |list| {
        !node.list(list).is_empty() && node.list(list).iter().all(|it| is_required(it, name))
    };
    node.required().iter().any(|it| it == name)
        || node.list(List::AllOf).iter().any(|it| is_required(it, name))
        || in_each(List::AnyOf)
        || in_each(List::OneOf)
}

fn properties(node: &mut Node) -> Option<&mut crate::exact::Map<Node>> {
    node.0.iter_mut().find_map(|keyword| match keyword {
        Keyword::Named(Named::Properties, all) => Some(all),
        _ => None,
    })
}

/// Makes a property optional, and takes it out if `wholly`. The run checks the whole schema anyway.
fn remove(node: &mut Node, name: &str, wholly: bool) {
    for keyword in &mut node.0 {
        let is_in_place = keyword.judges() == Kinds::ALL;
        match keyword {
            Keyword::Required(names) => names.retain(|it| it != name),
            Keyword::DependentRequired(lists) => {
                lists.retain(|key, _| key != name);
                lists.values_mut().for_each(|names| names.retain(|it| it != name));
            }
            Keyword::Named(Named::Properties, all) if wholly => drop(all.shift_remove(name)),
            Keyword::List(list, nodes) if is_in_place => {
                nodes.iter_mut().for_each(|it| remove(it, name, wholly));
                // Its branches may have differed in nothing else.
                if *list == List::OneOf {
                    *list = List::AnyOf;
                }
            }
            Keyword::One(One::Then | One::Else, inner) => remove(inner, name, wholly),
            _ => {}
        }
    }
    // A default of the whole object could hold the secret too.
    node.0.retain(|it| !matches!(it, Keyword::Note(_, value) if value.get(name).is_some()));
}
