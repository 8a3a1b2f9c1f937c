//! Refuses references that loop, or nest too deeply, without moving on to a part of the value.

use std::collections::HashSet;

use agentbind_core::schema::{Keyword, Node};

use super::{Resolver, Size, Sizes};
use crate::{Problem, ProblemKind};

const MAX_DEPTH: usize = 128;
const MAX_SCHEMAS: usize = 100_000;

impl Resolver<'_> {
    /// The problems of each definition that `root` reaches.
    pub(super) fn problems_reached_from(&mut self, root: &Node) -> Vec<Problem> {
        let mut problems = Vec::new();
        let mut seen = HashSet::new();
        let mut sizes = std::mem::take(&mut self.sizes);
        let mut pending = vec![root];
        while let Some(schema) = pending.pop() {
            pending.extend(schema.children());
            let is_new = |name: &&str| !self.sound.contains(*name) && seen.insert(name.to_string());
            let Some(name) = schema.reference().filter(is_new) else { continue };
            problems.extend(self.definitions[name].problems.iter().cloned());
            pending.push(&self.table.definitions[name]);
            if let Err(problem) = self.measure_definition(name, 0, &mut sizes) {
                problems.push(problem);
                sizes.clear();
                break;
            }
        }
        self.sizes = sizes;
        if problems.is_empty() {
            self.sound.extend(seen);
        }
        problems
    }

    fn measure_definition(
        &self,
        name: &str,
        depth: usize,
        sizes: &mut Sizes,
    ) -> Result<Size, Problem> {
        let definition = &self.definitions[name];
        let refuse =
            |kind, message: &str| Err(self.problem(kind, &definition.source, message.into()));
        let size = match sizes.get(name) {
            Some(Some(size)) => *size,
            Some(None) => {
                let message = "this schema refers to itself before it looks inside the value";
                return refuse(ProblemKind::Invalid, message);
            }
            None if depth > MAX_DEPTH => Size::default(),
            None => {
                sizes.insert(name.to_owned(), None);
                self.measure(&self.table.definitions[name], depth, sizes)?
            }
        };
        if depth + size.depth > MAX_DEPTH || size.schemas > MAX_SCHEMAS {
            let message = format!(
                "references apply more than {MAX_SCHEMAS} schemas, or {MAX_DEPTH} levels of them, to one value"
            );
            return refuse(ProblemKind::Unsupported, &message);
        }
        sizes.insert(name.to_owned(), Some(size));
        Ok(size)
    }

    fn measure(&self, schema: &Node, depth: usize, sizes: &mut Sizes) -> Result<Size, Problem> {
        let mut total = Size { depth: 1, schemas: 1 };
        let mut add = |part: Size| {
            total.depth = total.depth.max(part.depth + 1);
            total.schemas = total.schemas.saturating_add(part.schemas);
        };
        if let Some(name) = schema.reference() {
            add(self.measure_definition(name, depth + 1, sizes)?);
        }
        for child in schema.0.iter().filter(|it| it.is_in_place()).flat_map(Keyword::children) {
            add(self.measure(child, depth + 1, sizes)?);
        }
        Ok(total)
    }
}
