//! The types of all tools of a catalog, with one type for each named schema.
//!
//! A type's path follows from where it is written, and from nothing else, so that neither a new
//! neighbour nor another order renames it.

mod depth;
mod homes;
mod layout;
mod merge;
mod modules;

use std::collections::{BTreeMap, HashMap};

use agentbind_core::exact::Map;
use proc_macro2::TokenStream;

use self::depth::Graph;
pub use self::homes::TYPES;
use self::homes::{DEFS, failure, library, root};
use self::layout::Layout;
use crate::hint::{Hint, Key};
use crate::model::{Body, Definition, Id, Type};
use crate::{Derives, Formatted, Mode, Schema, boxes, shape, share};

/// What the types of a catalog need to know of a tool.
pub struct ToolSchemas<'a> {
    /// The Rust name of its module, which is not [`TYPES`].
    pub module: String,
    /// The schema of its arguments.
    pub input: Option<&'a Schema>,
    /// The schema of its result.
    pub output: Option<&'a Schema>,
    /// The schema of the bodies of its failures.
    pub failure: Option<&'a Schema>,
    /// The arguments to keep out of `Debug` output.
    pub secrets: &'a [String],
}

/// The choices that go into the types of a catalog.
#[derive(Clone, Default)]
pub struct Choices {
    /// The path of the catalog's module, which patterns of `derives` are matched with.
    pub path: String,
    /// The derives to add.
    pub derives: Derives,
    /// The types to use for strings of their formats.
    pub formats: Vec<Formatted>,
    /// Whether the types implement `JsonSchema`.
    pub json_schema: bool,
    /// Leaves equal types apart, as a caller must think of them who is to outlast their parting.
    pub keeps_apart: bool,
}

/// The types of a catalog.
pub struct Shared {
    definitions: Vec<Definition>,
    layout: Layout,
    graph: Graph,
    /// The result form that each request form can be made from.
    sources: HashMap<Id, Id>,
    choices: Choices,
}

impl Shared {
    /// The types of these tools, and of the named schemas that they reach.
    pub fn new(tools: &[ToolSchemas<'_>], mut choices: Choices) -> Self {
        let mut definitions = shaped(tools, &choices);
        let sources = merge::merge(&mut definitions, choices.keeps_apart);
        boxes::box_optional_references(&mut definitions);
        boxes::box_cycles(&mut definitions);
        let (layout, graph) = (Layout::new(&definitions), Graph::new(&mut definitions));
        // A derive for the path of a re-export is one for the type.
        let path = |id| format!("{}::{}", choices.path, layout.path(id));
        for (id, definition) in definitions.iter().enumerate() {
            if let Body::Alias(Type::Named(target)) = definition.body {
                choices.derives.pass_on(&path(id), &path(target));
            }
        }
        Self { layout, graph, definitions, sources, choices }
    }

    /// The items of the module `name`, which is a tool's or [`TYPES`]. Its imports come first.
    pub fn items(&self, name: &str) -> TokenStream {
        self.module(&[name.trim_start_matches("r#").to_owned()]).0
    }

    /// Whether a tool's result nests so deeply that rustc may give up on proving it `Send`.
    pub fn has_deep_result(&self, tool: &str) -> bool {
        self.layout.root(tool, Mode::Open).is_some_and(|root| self.graph.is_deep(root))
    }

    /// The paths of the values that each `path::Type` and `path::Type.field` stands for, in one
    /// schema of a tool. They stop at the schemas that the catalog's document names.
    pub fn places(&self, tool: &str, mode: Mode) -> HashMap<String, Vec<String>> {
        self.places_from(self.layout.root(tool, mode).map(Type::Named))
    }

    /// The same for one form of a schema that the document names. It is empty if that has no type.
    pub fn places_of_named(&self, label: &str, mode: Mode) -> HashMap<String, Vec<String>> {
        self.places_from(self.layout.named(&Hint::named(&library(&[TYPES], mode), label).inner))
    }

    fn places_from(&self, start: Option<Type>) -> HashMap<String, Vec<String>> {
        let owner = |id: Id| self.definitions[id].hint.owner();
        let Some(start) = start else { return HashMap::new() };
        let mut own = None;
        start.clone().each_named(&mut |_, id| own = Some(owner(id)));
        let name = |id| {
            let is_inside = Some(owner(id)) == own || owner(id)[0] != Key::Fixed(TYPES.into());
            is_inside.then(|| self.layout.path(id))
        };
        crate::places::places(&self.definitions, &name, &start)
    }
}

/// The types of the tools, each where it is written.
pub(crate) fn shaped(tools: &[ToolSchemas<'_>], choices: &Choices) -> Vec<Definition> {
    let mut definitions = Vec::new();
    for mode in [Mode::Open, Mode::Exact] {
        let mut by_home = BTreeMap::<_, Vec<_>>::new();
        for tool in tools {
            let module = tool.module.as_str();
            let schemas =
                if mode == Mode::Open { [tool.output, tool.failure] } else { [tool.input, None] };
            for (schema, hint) in schemas.into_iter().zip([root(module, mode), failure(module)]) {
                let Some(schema) = schema else { continue };
                let home = if schema.is_of_catalog { vec![TYPES] } else { vec![module, DEFS] };
                by_home.entry(library(&home, mode)).or_default().push((schema, hint));
            }
        }
        for (home, roots) in by_home {
            let settings = (mode, choices.json_schema, &*choices.formats);
            shape::add_shared(&mut definitions, &roots, &home, settings);
        }
    }
    share::resolve_aliases(&mut definitions);
    let mut definitions = share::reachable(definitions);
    let secrets: Map<_> =
        tools.iter().map(|it| (it.module.trim_start_matches("r#").into(), it.secrets)).collect();
    for Definition { hint, body, mode, .. } in &mut definitions {
        let (Body::Struct(body), Key::Fixed(module)) = (body, &hint.inner[0]) else { continue };
        for field in &mut body.fields {
            match (*mode, &field.ty) {
                // A result reads `null` as absent.
                (Mode::Open, Type::Option(inner)) if !field.required => field.ty = *inner.clone(),
                (Mode::Open, _) => {}
                (Mode::Exact, _) => {
                    field.secret |=
                        secrets.get(module).is_some_and(|it| it.contains(&field.property))
                }
            }
        }
    }
    definitions
}
