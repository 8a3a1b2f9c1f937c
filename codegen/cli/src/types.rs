//! `agentbind types`.

use std::path::PathBuf;

use agentbind_build::internal::check::{self, Context};
use agentbind_build::internal::diagnostic::quoted;
use agentbind_build::internal::load::Files;
use agentbind_build::internal::{Options, emit};
use agentbind_schema::names;

use crate::failure::{Failure, Outcome};
use crate::output;
use crate::project::Refs;

#[derive(clap::Args)]
pub struct Arguments {
    /// A JSON Schema, as JSON or YAML
    schema: PathBuf,

    /// The name of the root type [default: from the file's name]
    #[arg(long, value_parser = type_name)]
    name: Option<String>,

    /// Implement `JsonSchema` for the types
    #[arg(long)]
    json_schema: bool,

    #[command(flatten)]
    refs: Refs,
}

pub fn run(arguments: Arguments) -> Outcome {
    let files = Files::default();
    let options = Options { json_schema: arguments.json_schema, ..arguments.refs.options() };
    let mut cx = Context::new(&files, &options);
    let document = files.document(&arguments.schema).map_err(|error| cx.report(error)).ok();
    let schema = document.as_ref().and_then(|document| check::types::schema(&mut cx, document, ""));
    output::diagnostics(&cx.finish());

    let (document, schema) = document.zip(schema).ok_or(Failure::Reported)?;
    let root = arguments.name.unwrap_or_else(|| names::pascal(&document.stem()).to_string());
    output::print(&emit::types::standalone(&root, &schema, &options))
}

fn type_name(name: &str) -> Result<String, String> {
    let is_name = name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.chars().all(|c| c.is_ascii_alphanumeric())
        && name != "Self";
    if is_name {
        Ok(name.to_owned())
    } else {
        Err(format!(
            "a type's name is in PascalCase, as in {}",
            quoted(&names::pascal(name).to_string())
        ))
    }
}
