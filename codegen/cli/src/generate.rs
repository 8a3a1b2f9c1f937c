//! `agentbind generate`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use agentbind_build::internal::{Options, Purpose, emit, write_if_changed};

use crate::failure::{Failure, Outcome};
use crate::output;
use crate::project::{self, Selection};

#[derive(clap::Args)]
pub struct Arguments {
    /// A manifest, or a folder of them
    path: PathBuf,

    /// Write to this file, not to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Write nothing, and fail if FILE is stale
    #[arg(long, requires = "out")]
    check: bool,

    /// Implement `JsonSchema` for the types
    #[arg(long)]
    json_schema: bool,

    #[command(flatten)]
    selection: Selection,
}

pub fn run(arguments: Arguments) -> Outcome {
    let options = Options {
        json_schema: arguments.json_schema,
        ..arguments.selection.options(Purpose::Generate)
    };
    let analysis = project::load(&arguments.path, &options)?;
    let source = emit::bindings(&analysis.project, &options);
    match arguments.out {
        None => output::print(&source),
        Some(out) if arguments.check => compare(&out, &source),
        Some(out) => {
            let is_input =
                |real| analysis.inputs.paths().any(|p| p.canonicalize().is_ok_and(|p| p == real));
            if out.canonicalize().is_ok_and(is_input) {
                return Err(Failure::usage(format!("`{}` is one of the manifests", out.display())));
            }
            out.parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| write_if_changed(&out, &source))
                .map_err(|error| Failure::cannot("write", &out, error))
        }
    }
}

fn compare(out: &Path, source: &str) -> Outcome {
    let fault = match fs::read_to_string(out) {
        // Git may have checked the file out with CRLF.
        Ok(saved) if saved.lines().eq(source.lines()) => return Ok(()),
        Ok(saved) => {
            let same = saved.lines().zip(source.lines()).take_while(|(a, b)| a == b).count();
            format!("is stale, from line {}", same + 1)
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => "does not exist".to_owned(),
        Err(error) => return Err(Failure::cannot("read", out, error)),
    };
    Err(Failure::input(format!("`{}` {fault}; run this again without `--check`", out.display())))
}
