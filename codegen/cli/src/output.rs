//! Results go to standard output, and all else to standard error.
//!
//! As in cargo, `NO_COLOR` is honoured and a closed pipe is no error, so nothing here panics as
//! `println!` would.

use std::io::{self, Write};
use std::process::ExitCode;

use agentbind_build::Diagnostic;
pub use agentbind_build::internal::diagnostic::counted;
use agentbind_build::internal::diagnostic::{is_unseen, printable};
use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{AnsiColor, Style, Styles};

use crate::failure::{Failure, Outcome};

const GREEN: Style = AnsiColor::BrightGreen.on_default().bold();
const CYAN: Style = AnsiColor::BrightCyan.on_default().bold();
const RED: Style = AnsiColor::BrightRed.on_default().bold();

pub const HELP_STYLES: Styles = Styles::styled()
    .header(GREEN)
    .usage(GREEN)
    .literal(CYAN)
    .placeholder(AnsiColor::Cyan.on_default())
    .error(RED);

pub fn set_color(choice: clap::ColorChoice) {
    match choice {
        clap::ColorChoice::Auto => {}
        clap::ColorChoice::Always => ColorChoice::Always.write_global(),
        clap::ColorChoice::Never => ColorChoice::Never.write_global(),
    }
}

/// Writes a result to standard output, exactly as it is.
pub fn print(text: &str) -> Outcome {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::input(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes JSON to standard output, with an escape for each character that could steer a terminal.
pub fn print_json(json: &str) -> Outcome {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        // Those below the space are already escaped in strings, and are layout outside them.
        if character > '~' && is_unseen(character) {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    print(&escaped)
}

/// A line of progress, such as `     Checked 3 files`.
pub fn status(verb: &str, message: &str) {
    to_stderr(&format!("{GREEN}{verb:>12}{GREEN:#} {}\n", printable(message)));
}

pub fn error(message: &str) {
    let lines: Vec<_> = message.lines().map(printable).collect();
    to_stderr(&format!("{RED}error{RED:#}: {}\n", lines.join("\n")));
}

/// Says why a command failed, and gives its exit status.
pub fn report(failure: Failure) -> ExitCode {
    if let Failure::Input(message) | Failure::Usage(message) = &failure {
        error(message);
    }
    ExitCode::from(if matches!(failure, Failure::Usage(_)) { 2 } else { 1 })
}

/// Shows diagnostics with their source lines.
pub fn diagnostics(diagnostics: &[Diagnostic]) {
    let color = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
    for diagnostic in diagnostics {
        to_stderr(&(diagnostic.render(color) + "\n\n"));
    }
}

fn to_stderr(text: &str) {
    // A stream that strips colours writes the text in pieces, and a server that shares standard
    // error could cut in between them.
    let is_plain = AutoStream::choice(&io::stderr()) == ColorChoice::Never;
    let text = if is_plain { anstream::adapter::strip_str(text).to_string() } else { text.into() };
    // If this fails, there is nowhere left to say so.
    let _ = anstream::stderr().write_all(text.as_bytes());
}
