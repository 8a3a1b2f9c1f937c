//! The types of one schema, or of all tools of a catalog, in modules that follow the schemas.
//!
//! A type's path follows from where it is written, and from nothing else, so that neither a new
//! neighbour nor another order renames it.

mod layout;
mod merge;
mod modules;
mod paths;
mod recursion;

use std::collections::{BTreeMap, HashMap};

use agentbind_core::exact::Map;

pub use self::layout::TYPES;
use self::layout::{DEFS, ModuleLayout, WHOLE, failure, fixed, item, library, root, rooted};
pub use self::modules::Part;
use self::recursion::Graph;
use crate::model::{Body, Definition, Hint, Id, Key, Origin, Type};
use crate::shape::{self, ShapeOptions};
use crate::{Derives, Formatted, Mode, Schema, names};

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
    /// The schema of an item of its stream.
    pub item: Option<&'a Schema>,
    /// The arguments to keep out of `Debug` output.
    pub secrets: &'a [String],
}

impl ToolSchemas<'_> {
    /// Whether its result is the array of its items, so that one type serves both.
    fn is_only_a_stream(&self) -> bool {
        self.item.is_some_and(|item| self.output == Some(&item.in_array()))
    }
}

/// The choices that go into a [`TypeTree`]. Start from `Choices::default()`.
#[derive(Clone, Default)]
pub struct Choices {
    /// Whether the types implement `JsonSchema`, which needs the `schemars` feature of `agentbind`.
    pub json_schema: bool,
    /// Marks structs and enums `#[non_exhaustive]`, for a library whose schemas may grow.
    pub non_exhaustive: bool,
    /// Leaves out constructors and setters, for types that are only read.
    pub omits_builders: bool,
    /// The path of the tree's module in the bindings, which patterns of `derives` are matched with.
    #[doc(hidden)]
    pub path: String,
    /// The derives to add.
    #[doc(hidden)]
    pub derives: Derives,
    /// The types that a catalog has for strings of their formats.
    #[doc(hidden)]
    pub formats: Vec<Formatted>,
    /// Leaves equal types apart, as a caller must think of them who is to outlast their parting.
    #[doc(hidden)]
    pub keeps_apart: bool,
}

/// Rust types for schemas, in modules that follow the schemas.
pub struct TypeTree {
    definitions: Vec<Definition>,
    layout: ModuleLayout,
    graph: Graph,
    /// The result form that each request form can be made from.
    sources: HashMap<Id, Id>,
    choices: Choices,
}

impl TypeTree {
    /// The exact types of a schema. The outermost is called `name`, which is made PascalCase if it is
    /// not, and the schema's definitions are in the module `defs`.
    pub fn exact(name: &str, schema: &Schema, choices: Choices) -> Self {
        let root = rooted(WHOLE, &names::root_text(name), fixed(&[WHOLE]));
        let json_schema = choices.json_schema;
        let settings =
            ShapeOptions { mode: Mode::Exact, has_newtypes: true, json_schema, formats: &[] };
        let mut definitions = Vec::new();
        shape::add(&mut definitions, &[(schema, root)], &fixed(&[WHOLE, DEFS]), settings);
        Self::new(merge::prune(definitions), HashMap::new(), choices)
    }
}

// For the other agentbind crates.
#[doc(hidden)]
impl TypeTree {
    /// The types of these tools, and of the named schemas that they reach.
    pub fn of_catalog(tools: &[ToolSchemas<'_>], choices: Choices) -> Self {
        let mut definitions = shaped(tools, &choices);
        let sources = merge::merge(&mut definitions, choices.keeps_apart);
        Self::new(definitions, sources, choices)
    }

    fn new(
        mut definitions: Vec<Definition>,
        sources: HashMap<Id, Id>,
        mut choices: Choices,
    ) -> Self {
        recursion::box_optional_references(&mut definitions);
        recursion::box_cycles(&mut definitions);
        let (layout, graph) = (ModuleLayout::new(&definitions), Graph::new(&mut definitions));
        // A derive for the path of a re-export is one for the type.
        let path = |id| format!("{}::{}", choices.path, layout.path(id));
        for (id, definition) in definitions.iter().enumerate() {
            if let Body::Alias(Type::Named(target)) = definition.body {
                choices.derives.pass_on(&path(id), &path(target));
            }
        }
        Self { layout, graph, definitions, sources, choices }
    }

    /// Keeps properties of these names out of the `Debug` output of each struct.
    pub fn hide_secrets(&mut self, properties: &[String]) {
        for definition in &mut self.definitions {
            let Body::Struct(body) = &mut definition.body else { continue };
            for field in &mut body.fields {
                field.secret |= properties.contains(&field.property);
            }
        }
    }

    /// The outermost type of a tool's arguments or result, or with no tool that of an exact tree.
    fn root(&self, tool: Option<(&str, Mode)>) -> Option<Id> {
        let (module, mode) = tool.unwrap_or((WHOLE, Mode::Exact));
        self.layout.root(module, mode)
    }

    /// Whether a tool's result nests so deeply that rustc may give up on proving it `Send`.
    pub fn has_deep_result(&self, tool: &str) -> bool {
        self.layout.root(tool, Mode::Open).is_some_and(|root| self.graph.is_deep(root))
    }

    /// The paths of the values that each `path::Type` and `path::Type.field` stands for, in one
    /// schema of a tool or in an exact tree. They stop at the schemas that the catalog's document names.
    pub fn places(&self, tool: Option<(&str, Mode)>) -> HashMap<String, Vec<String>> {
        self.places_from(self.root(tool).map(Type::Named))
    }

    /// The same for an item of a tool's stream.
    pub fn places_of_item(&self, module: &str) -> HashMap<String, Vec<String>> {
        self.places_from(self.layout.named(&item(module).inner))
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
        paths::places(&self.definitions, &name, &start)
    }
}

/// The types of the tools, each where it is written.
pub(crate) fn shaped(tools: &[ToolSchemas<'_>], choices: &Choices) -> Vec<Definition> {
    let mut definitions = Vec::new();
    for mode in [Mode::Open, Mode::Exact] {
        let mut by_home = BTreeMap::<_, Vec<_>>::new();
        for tool in tools {
            let module = tool.module.as_str();
            let schemas = if mode == Mode::Open {
                [tool.output, tool.failure, tool.item.filter(|_| !tool.is_only_a_stream())]
            } else {
                [tool.input, None, None]
            };
            for (schema, hint) in
                schemas.into_iter().zip([root(module, mode), failure(module), item(module)])
            {
                let Some(schema) = schema else { continue };
                let home = if schema.is_of_catalog { vec![TYPES] } else { vec![module, DEFS] };
                by_home.entry(library(&home, mode)).or_default().push((schema, hint));
            }
        }
        for (home, roots) in by_home {
            let Choices { json_schema, ref formats, .. } = *choices;
            let settings = ShapeOptions { mode, has_newtypes: false, json_schema, formats };
            shape::add(&mut definitions, &roots, &home, settings);
        }
    }
    for tool in tools.iter().filter(|it| it.is_only_a_stream()) {
        let inner = root(&tool.module, Mode::Open).inner;
        let alias = definitions.iter().find_map(|it| match &it.body {
            Body::Alias(Type::Vec(element)) | Body::Newtype(Type::Vec(element))
                if it.hint.origin == Origin::Root && it.hint.inner == inner =>
            {
                let body = Body::Alias(*element.clone());
                Some(Definition { hint: item(&tool.module), body, schema: None, ..it.clone() })
            }
            _ => None,
        });
        definitions.extend(alias);
    }
    let mut definitions = merge::prune(definitions);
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
