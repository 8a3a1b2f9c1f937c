//! Results go to standard output, and all else to standard error.
//!
//! As in cargo, `NO_COLOR` is honoured and a closed pipe is no error, so nothing here panics as
//! `println!` would.

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::OnceLock;
use std::time::{Instant, SystemTime};

use agentbind::__private::{timestamp, write_pretty};
use agentbind::Json;
use agentbind::exact::Map;
use agentbind::transport::Reply;
use agentbind_build::Diagnostic;
pub use agentbind_build::internal::diagnostic::counted;
use agentbind_build::internal::diagnostic::{is_unseen, printable};
use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{AnsiColor, Style, Styles};

use crate::failure::{Failure, Outcome};

const GREEN: Style = AnsiColor::BrightGreen.on_default().bold();
const CYAN: Style = AnsiColor::BrightCyan.on_default().bold();
const RED: Style = AnsiColor::BrightRed.on_default().bold();

/// The colours of cargo's own help.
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
    print_with(|out| out.write_all(text.as_bytes()))
}

fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
    is_read(write).map(drop)
}

/// Writes to standard output, and says whether anyone still reads that.
fn is_read(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome<bool> {
    let mut stdout = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::input(format!("cannot write to standard output: {error}")))
        }
        written => Ok(written.is_ok()),
    }
}

/// Writes a model's text, with an escape for each control character but a line end or a tab.
pub fn print_prose(text: &str) -> Outcome {
    let show = |it: char| match it.is_control() && it != '\t' {
        true => it.escape_default().to_string(),
        false => it.to_string(),
    };
    print(
        &text
            .lines()
            .flat_map(|line| line.chars().map(show).chain(["\n".into()]))
            .collect::<String>(),
    )
}

/// Writes one of JSON Lines, and says whether anyone still reads them.
pub fn print_line(json: &Json) -> Outcome<bool> {
    is_read(|out| Escaping(out).write_all(json.as_str().as_bytes()).and_then(|()| writeln!(out)))
}

/// Writes JSON to standard output, with an escape for each character that could steer a terminal.
pub fn print_json(json: &str) -> Outcome {
    print_with(|out| Escaping(out).write_all(json.as_bytes()))
}

/// The same, indented.
pub fn print_pretty(json: &Json) -> Outcome {
    print_with(|out| json.write_pretty(&mut Escaping(out)).and_then(|()| writeln!(out)))
}

/// The same for an object of these fields, which is indented as it is written.
pub fn print_fields(fields: &Map<Reply>) -> Outcome {
    let keys: Vec<_> = fields.keys().map(|key| Json::string(key)).collect();
    let members = keys.iter().zip(fields.values());
    let inside = members
        .flat_map(|(key, field)| [",", key.as_str(), ":"].into_iter().chain(field.pieces()))
        .skip(1);
    print_with(|out| {
        write_pretty(["{"].into_iter().chain(inside).chain(["}"]), &mut Escaping(out))?;
        writeln!(out)
    })
}

/// Each write must be of whole characters.
struct Escaping<'a>(&'a mut dyn Write);

impl Write for Escaping<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut rest = str::from_utf8(bytes).map_err(io::Error::other)?;
        // Those below the space are already escaped in strings, and are layout outside them.
        while let Some((at, found)) = rest.match_indices(|it| it > '~' && is_unseen(it)).next() {
            self.0.write_all(&rest.as_bytes()[..at])?;
            found.encode_utf16().try_for_each(|unit| write!(self.0, "\\u{unit:04x}"))?;
            rest = &rest[at + found.len()..];
        }
        self.0.write_all(rest.as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// How the progress of a run is written.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Progress {
    /// Lines for people. Those of a step end with the time since the run began
    Text,
    /// A JSON object on each line, for logs
    Json,
}

static RUN: OnceLock<(Progress, Instant)> = OnceLock::new();

/// From now on, progress and errors are those of a run that begins now.
pub fn begin_run(form: Progress) {
    let _ = RUN.set((form, Instant::now()));
}

/// Writes a line of JSON, if that is the form of progress. `fields` is an object.
fn log(event: &str, message: &str, fields: impl Into<Json>) -> bool {
    let Some((Progress::Json, began)) = RUN.get() else { return false };
    let line = Json::from(serde_json::json!({
        "time": timestamp(SystemTime::now()),
        "elapsed_ms": began.elapsed().as_millis() as u64,
        "event": event.to_lowercase().replace(' ', "_"),
        "message": message,
    }));
    let all = [line, fields.into()].into_iter().filter_map(|it| it.fields()).flatten();
    let (line, mut text) = (Json::object(all.filter(|it| !it.1.is_null())), Vec::new());
    let _ = Escaping(&mut text).write_all(format!("{line}\n").as_bytes());
    let _ = io::stderr().write_all(&text);
    true
}

/// A line of progress, such as `     Checked 3 files`.
pub fn status(verb: &str, message: &str) {
    if !log(verb, message, serde_json::Value::Null) {
        to_stderr(&format!("{GREEN}{verb:>12}{GREEN:#} {}\n", printable(message)));
    }
}

/// The same for what happens to a step. Only the JSON form has the `fields`.
pub fn event(verb: &str, message: &str, fields: serde_json::Value) {
    if !log(verb, message, fields) {
        let elapsed = RUN.get().map(|(_, began)| began.elapsed()).unwrap_or_default();
        status(verb, &format!("{message}  [{:.2}s]", elapsed.as_secs_f64()));
    }
}

/// The same with `lines` below it, in whose place the JSON form has one field.
pub fn block(verb: &str, message: &str, lines: &[String], field: (&str, Json)) {
    if !log(verb, message, Json::object([field])) {
        status(verb, message);
        to_stderr(&lines.iter().map(|line| format!("{:13}{line}\n", "")).collect::<String>());
    }
}

/// A line that `RUST_LOG` asks for.
pub fn trace(line: &str) {
    if !log("trace", line, serde_json::Value::Null) {
        to_stderr(&format!("{}\n", printable(line)));
    }
}

/// A question, whose answer is typed on the same line.
pub fn prompt(question: &str) {
    to_stderr(question);
}

pub fn error(message: &str) {
    if log("error", message, serde_json::Value::Null) {
        return;
    }
    let lines: Vec<_> = message.lines().map(printable).collect();
    to_stderr(&format!("{RED}error{RED:#}: {}\n", lines.join("\n")));
}

/// Says why a command failed, and gives its exit status.
pub fn report(failure: Failure) -> ExitCode {
    if let Failure::Input(message) | Failure::Usage(message) = &failure {
        error(message);
    }
    ExitCode::from(match failure {
        Failure::Reported | Failure::Input(_) => 1,
        Failure::Usage(_) => 2,
        Failure::Waiting => 3,
    })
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
