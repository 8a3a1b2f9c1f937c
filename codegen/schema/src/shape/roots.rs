//! Shapes a whole schema, whose outermost type has the name that the caller gives it.

use agentbind_core::Kinds;
use agentbind_core::schema::{Keyword, List, Node, Note, Pick};

use super::conjunction::Conjunction;
use super::{Shaped, Shaper};
use crate::hint::{Hint, Origin};
use crate::model::{Body, Id, Type, Variant};
use crate::{Mode, Schema, statuses};

/// The schema of the bodies that failures have, given each with its status.
pub fn failures(bodies: Vec<(String, Node)>) -> Node {
    let pick = |values| Pick { property: None, values };
    let branches = bodies.into_iter().map(|(status, body)| pick(vec![status]).mark(body));
    let about =
        Keyword::Note(Note::Description, "The body of a failed call, by its status.".into());
    pick(Vec::new()).mark(Node(vec![about, Keyword::List(List::AnyOf, branches.collect())]))
}

impl<'a> Shaper<'a> {
    pub(super) fn root(&mut self, source: &'a Schema, hint: &Hint) {
        self.data = super::data::References::new(source);
        let first_new = self.definitions.len();
        let mut whole = Conjunction::of(source, &[source.root()]);
        // Arguments are an object, whether or not their schema says so yet.
        if !self.has_newtypes && self.mode == Mode::Exact && whole.kinds.meets(Kinds::OBJECT) {
            whole.narrow(Kinds::OBJECT);
        }
        let is_failure = source.root().note(Note::PickedBy).is_some();
        let mut shaped = if is_failure {
            self.by_status(source, &whole, hint)
        } else {
            self.shape(&whole, hint)
        };
        shaped.rules.extend(self.data.left_at_root());
        let id = self.definition_of_root(&whole, hint, shaped);
        while let Some((id, conjunction)) = self.structs.pop_front() {
            self.fill_struct(id, &conjunction);
        }
        for definition in &mut self.definitions[first_new..] {
            if definition.hint.origin == Origin::Root {
                definition.hint = hint.inside("body".into());
            }
        }
        self.definitions[id].hint = hint.clone();
        self.definitions[id].description = whole.description().or_else(|| whole.text(Note::Title));
    }

    /// An enum with a variant for each status, also where there is one, or two have one type.
    fn by_status(&mut self, source: &'a Schema, whole: &Conjunction<'a>, hint: &Hint) -> Shaped {
        let mut variants = Vec::new();
        for branch in source.root().list(List::AnyOf) {
            let pick = Pick::of(branch);
            let status = pick.iter().flat_map(|it| &it.values).next().cloned().unwrap_or_default();
            let name = statuses::name(&status);
            let ty = self.member(&[branch], &hint.child(&name)).ty;
            let description = Some(match status.as_str() {
                "default" => "The body of any other status.".to_owned(),
                _ => format!("The body of status {status}."),
            });
            variants.push(Variant { name, description, ty, pick });
        }
        variants.push(Variant::other());
        Type::Named(self.define(whole, hint, Body::Union(variants), Vec::new())).into()
    }

    fn definition_of_root(&mut self, whole: &Conjunction<'a>, hint: &Hint, shaped: Shaped) -> Id {
        let is_own = |id: Id| self.definitions[id].hint.origin == Origin::Root;
        let body = match shaped.ty {
            Type::Named(id) if shaped.rules.is_empty() && is_own(id) => return id,
            ty if shaped.rules.is_empty() && !self.has_newtypes => Body::Alias(ty),
            ty => Body::Newtype(ty),
        };
        self.define(whole, hint, body, shaped.rules)
    }
}
