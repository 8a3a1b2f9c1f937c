//! A tool that overrides may still change.

use agentbind_schema::Schema;

use super::body_choice::BodyChoice;
use super::broken::ToolFault;
use super::located::Located;
use crate::check::{Context, types};
use crate::diagnostic::Diagnostic;
use crate::load::{Document, Location};
use crate::model::{Api, Streaming, Tool};

/// A schema that is read only if no override replaces it. So an override can stand in for a
/// faulty schema in a file that the user does not own.
pub type Unread<'a> = Box<dyn FnOnce(&mut Context<'_>) -> Option<Schema> + 'a>;

/// The schema that is written at `entry`.
pub fn unread(entry: Located<'_>) -> Unread<'_> {
    Box::new(move |cx| types::schema(cx, entry.document, &entry.pointer))
}

/// A schema that could not be found, for these reasons.
pub fn missing<'a>(errors: Vec<Diagnostic>) -> Unread<'a> {
    Box::new(move |cx| {
        errors.into_iter().for_each(|error| cx.report(error));
        None
    })
}

pub struct ToolDraft<'a> {
    /// All but its schemas.
    pub tool: Tool,
    pub input: Option<Unread<'a>>,
    pub output: Option<Unread<'a>>,
    pub failure: Option<Unread<'a>>,
    /// Its stream, and the schema of an item.
    pub stream: Option<(Streaming, Unread<'a>)>,
    /// The media types in which its body can be sent, if an OpenAPI document declares one.
    pub body_types: Vec<String>,
    /// What its body was read by.
    pub body: BodyChoice,
    /// What is wrong with it, outside its schemas.
    pub faults: Vec<ToolFault>,
    /// Why it can be no tool, though nothing is wrong with it.
    pub lost: Option<Diagnostic>,
    /// Whether its module gives way to that of any tool which is named by its catalog, or by the user.
    pub gives_way: bool,
}

/// The tools that one file lists.
pub struct ToolList<'a> {
    pub document: &'a Document,
    pub name: String,
    pub drafts: Vec<ToolDraft<'a>>,
    pub api: Option<Api>,
    /// False if a mistake hid some of its tools, so that a missing one proves nothing.
    pub complete: bool,
}

impl<'a> ToolList<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self { document, name: document.stem(), drafts: Vec::new(), api: None, complete: true }
    }

    /// Adds a tool of which only the name is known yet.
    pub fn add(&mut self, name: &str, at: Location) -> &mut ToolDraft<'a> {
        let tool = Tool::named(name, &self.name, at);
        let index = self.drafts.len();
        let (input, output, failure, faults, lost, gives_way) = Default::default();
        let (body_types, body) = Default::default();
        self.drafts.push(ToolDraft {
            tool,
            input,
            output,
            failure,
            stream: None,
            body_types,
            body,
            faults,
            lost,
            gives_way,
        });
        &mut self.drafts[index]
    }
}
