//! Shapes a whole schema, whose outermost type has the name that the caller gives it.

use agentbind_core::Kinds;
use agentbind_core::schema::Note;

use super::conjunction::Conjunction;
use super::{Shaped, Shaper};
use crate::hint::{Hint, Origin};
use crate::model::{Body, Id, Type};
use crate::{Mode, Schema};

impl<'a> Shaper<'a> {
    pub(super) fn root(&mut self, source: &'a Schema, hint: &Hint) {
        (self.root, self.data) = (hint.own.clone(), super::data::References::new(source));
        let first_new = self.definitions.len();
        let mut whole = Conjunction::of(source, &[source.root()]);
        // Arguments are an object, whether or not their schema says so yet.
        if self.is_shared() && self.mode == Mode::Exact && whole.kinds.meets(Kinds::OBJECT) {
            whole.narrow(Kinds::OBJECT);
        }
        let mut shaped = self.shape(&whole, hint);
        shaped.rules.extend(self.data.left_at_root());
        let id = self.definition_of_root(&whole, hint, shaped);
        while let Some((id, conjunction)) = self.structs.pop_front() {
            self.fill_struct(id, &conjunction);
        }
        let inside = if hint.is_nested() { "body".into() } else { format!("{} value", hint.own) };
        for definition in &mut self.definitions[first_new..] {
            if definition.hint.origin == Origin::Root {
                definition.hint = hint.inside(inside.clone());
            }
        }
        self.definitions[id].hint = hint.clone();
        self.definitions[id].description = whole.description().or_else(|| whole.text(Note::Title));
    }

    fn definition_of_root(&mut self, whole: &Conjunction<'a>, hint: &Hint, shaped: Shaped) -> Id {
        let is_own = |id: Id| !hint.is_nested() || self.definitions[id].hint.origin == Origin::Root;
        let body = match shaped.ty {
            Type::Named(id) if shaped.rules.is_empty() && is_own(id) => return id,
            ty if shaped.rules.is_empty() && hint.is_nested() => Body::Alias(ty),
            ty => Body::Newtype(ty),
        };
        self.define(whole, hint, body, shaped.rules)
    }
}
