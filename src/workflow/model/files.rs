//! The ready tools for files, which have the names of Pi's. Each path goes through the step's check.

use std::fmt::Display;
use std::fs::{self, File};
use std::future::ready;
use std::io::Read;
use std::path::{Path, PathBuf};

use agentbind_core::atomic;
use agentbind_core::pattern::Pattern;
use serde_json::{Value, json};

use super::tools::{ReadyTool, ToolCall, denial};
use super::transcript::Told;

/// The size of the largest file that is read or searched.
const LARGEST_FILE: u64 = 16 << 20;

/// How many lines or names a result has at most, and how many of their bytes.
const MOST_LINES: usize = 2000;
const MOST_BYTES: usize = 50_000;

/// How many files and folders a search visits.
const MOST_VISITED: usize = 100_000;

/// The folders that a search enters only if it starts in them.
const PASSED_OVER: [&str; 3] = [".git", "node_modules", "target"];

pub(super) fn tools() -> [ReadyTool; 6] {
    let text = |about: &str| json!({ "type": "string", "description": about });
    let line = |about: &str| json!({ "type": "integer", "minimum": 1, "description": about });
    let path = || text("Relative to the step's folder.");
    let start = || text("Where to look. The default is the step's folder.");
    [
        ReadyTool {
            name: "read",
            description: "Reads a text file.",
            schema: object(
                json!({ "path": path(), "offset": line("The first line."), "limit": line("How many lines.") }),
                &["path"],
            ),
            work: |call, _| Box::pin(ready(read(&call))),
        },
        ReadyTool {
            name: "ls",
            description: "Lists a folder. The name of a folder in it ends with `/`.",
            schema: object(json!({ "path": start() }), &[]),
            work: |call, _| Box::pin(ready(list(&call))),
        },
        ReadyTool {
            name: "grep",
            description: "Finds the lines that match a regular expression, in the text files \
                          outside `.git`, `node_modules` and `target`.",
            schema: object(
                json!({ "pattern": text("As in JavaScript."), "path": start() }),
                &["pattern"],
            ),
            work: |call, _| Box::pin(ready(grep(&call))),
        },
        ReadyTool {
            name: "find",
            description: "Finds files by name, outside `.git`, `node_modules` and `target`.",
            schema: object(
                json!({ "pattern": text("Such as `*.md` or `src/**/*.rs`."), "path": start() }),
                &["pattern"],
            ),
            work: |call, _| Box::pin(ready(find(&call))),
        },
        ReadyTool {
            name: "write",
            description: "Makes or replaces a file, and makes its folders.",
            schema: object(
                json!({ "path": path(), "content": text("All of it.") }),
                &["path", "content"],
            ),
            work: |call, _| Box::pin(ready(write(&call))),
        },
        ReadyTool {
            name: "edit",
            description: "Replaces one piece of a text file.",
            schema: object(
                json!({
                    "path": path(),
                    "oldText": text("The exact text, which must occur just once."),
                    "newText": text("What takes its place."),
                }),
                &["path", "oldText", "newText"],
            ),
            work: |call, _| Box::pin(ready(edit(&call))),
        },
    ]
}

pub(super) fn object(properties: Value, required: &[&str]) -> Value {
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

fn error(reason: impl Display) -> String {
    format!("Error: {reason}")
}

fn path_of(call: &ToolCall) -> Told<PathBuf> {
    call.check_path(call.text("path")).map_err(denial)
}

/// Git runs what its hooks and its settings name, which would get around an allow-list.
fn writable(call: &ToolCall) -> Told<PathBuf> {
    let path = path_of(call)?;
    if path.iter().any(|it| it.eq_ignore_ascii_case(".git")) {
        return Err(denial("nothing inside `.git` may be changed"));
    } else if path.exists() && !path.is_file() {
        return Err(error("it is not a regular file"));
    } else if is_state_file(&path) {
        return Err(denial("it is the state file of a run, whose gates only a person decides"));
    }
    Ok(path)
}

fn is_state_file(path: &Path) -> bool {
    let mut start = Vec::new();
    let _ = File::open(path).and_then(|it| it.take(48).read_to_end(&mut start));
    let start = String::from_utf8_lossy(&start);
    ["\"agentbind run state\"", "\"agentbind workflow run\""].iter().any(|it| start.contains(it))
}

fn text_of(path: &Path) -> Told<String> {
    // Opening a pipe could block for ever.
    if !fs::metadata(path).map_err(error)?.is_file() {
        return Err(error("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|it| it.take(LARGEST_FILE + 1).read_to_end(&mut bytes))
        .map_err(error)?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(error(format!("it has more than {LARGEST_FILE} bytes")));
    }
    String::from_utf8(bytes).map_err(|_| error("it is not text in UTF-8"))
}

/// As many whole lines as a result may have. `rest` says how to get those from a number on.
fn first_lines(lines: impl Iterator<Item = String>, rest: impl FnOnce(usize) -> String) -> String {
    let mut text = String::new();
    for (count, line) in lines.enumerate() {
        if count == MOST_LINES || count > 0 && text.len() + line.len() > MOST_BYTES {
            return format!("{text}[There is more. {}]", rest(count));
        }
        text += &line;
    }
    if text.is_empty() { "[There is nothing.]".to_owned() } else { text }
}

fn read(call: &ToolCall) -> Told<String> {
    let text = text_of(&path_of(call)?)?;
    let number = |name: &str| call.arguments()[name].as_f64().map(|it| it as usize);
    let skipped = number("offset").map_or(0, |it| it.saturating_sub(1));
    let lines =
        text.split_inclusive('\n').skip(skipped).take(number("limit").unwrap_or(usize::MAX));
    let rest = |count| format!("Go on with the offset {}.", skipped + count + 1);
    Ok(first_lines(lines.map(str::to_owned), rest))
}

fn list(call: &ToolCall) -> Told<String> {
    let name = |it: fs::DirEntry| {
        let end = if it.file_type().is_ok_and(|it| it.is_dir()) { "/" } else { "" };
        format!("{}{end}\n", it.file_name().display())
    };
    let entries = entries(call, &path_of(call)?).map_err(error)?;
    Ok(first_lines(entries.into_iter().map(name), |_| "Use `find`.".to_owned()))
}

/// What a folder has that the step may see, in order.
fn entries(call: &ToolCall, folder: &Path) -> std::io::Result<Vec<fs::DirEntry>> {
    let mut entries: Vec<_> = fs::read_dir(folder)?.collect::<Result<_, _>>()?;
    entries.retain(|it| !call.place.protected.contains(&it.path()));
    entries.sort_by_key(fs::DirEntry::file_name);
    Ok(entries)
}

/// The regular files at or below the call's path, each with its name from there. No link is followed.
fn walk(call: &ToolCall) -> Told<Vec<(PathBuf, String)>> {
    let start = path_of(call)?;
    if !fs::metadata(&start).map_err(error)?.is_dir() {
        return Ok(vec![(start, String::new())]);
    }
    let (mut files, mut folders, mut visited) = (Vec::new(), vec![(start, String::new())], 0);
    while let Some((folder, prefix)) = folders.pop() {
        for entry in entries(call, &folder).map_err(|it| error(format!("`{prefix}`: {it}")))? {
            let name = entry.file_name().display().to_string();
            match entry.file_type() {
                Ok(kind) if kind.is_file() => files.push((entry.path(), prefix.clone() + &name)),
                Ok(kind) if kind.is_dir() && !PASSED_OVER.contains(&&*name) => {
                    folders.push((entry.path(), format!("{prefix}{name}/")));
                }
                _ => {}
            }
            visited += 1;
        }
        if visited > MOST_VISITED {
            return Err(error(format!(
                "it has more than {MOST_VISITED} files; look in a part of it"
            )));
        }
    }
    files.sort();
    Ok(files)
}

/// The path by which the model can name a file that a search has found.
fn shown(call: &ToolCall, name: &str) -> String {
    match (call.text("path"), name) {
        (start, "") => start.to_owned(),
        ("" | ".", _) => name.to_owned(),
        (start, _) => format!("{}/{name}", start.trim_end_matches('/')),
    }
}

fn narrow(_: usize) -> String {
    "Narrow the search.".to_owned()
}

fn grep(call: &ToolCall) -> Told<String> {
    let pattern = Pattern::new(call.text("pattern")).map_err(error)?;
    if pattern.may_be_slow() {
        return Err(error("this pattern could take very long; write a simpler one"));
    }
    let matches = walk(call)?.into_iter().flat_map(|(path, name)| {
        let name = shown(call, &name);
        if fs::metadata(&path).is_ok_and(|it| it.len() > LARGEST_FILE) {
            return vec![format!("{name}: [It is too large to search.]\n")];
        }
        let text = text_of(&path).unwrap_or_default();
        let found = (1..).zip(text.lines()).filter(|(_, line)| pattern.matches(line));
        found
            .take(MOST_LINES + 1)
            .map(|(number, line)| format!("{name}:{number}: {line}\n"))
            .collect()
    });
    Ok(first_lines(matches, narrow))
}

fn find(call: &ToolCall) -> Told<String> {
    let glob = call.text("pattern").trim_start_matches("./");
    let piece = |character: char| match character {
        '*' => "[^/]*".to_owned(),
        '?' => "[^/]".to_owned(),
        '$' => "[$]".to_owned(),
        _ if "^()+-.[\\]{|}".contains(character) => format!("\\{character}"),
        _ => character.to_string(),
    };
    let part = |it: &str| match it {
        "**/" => "(.*/)?".to_owned(),
        "**" => ".*".to_owned(),
        _ => it.chars().map(piece).collect(),
    };
    let anywhere = if glob.contains('/') { "" } else { "(.*/)?" };
    let source = anywhere.to_owned() + &glob.split_inclusive('/').map(part).collect::<String>();
    let pattern = Pattern::interoperable(&source, true).map_err(error)?;
    let names = walk(call)?.into_iter().map(|it| it.1).filter(|it| pattern.matches(it));
    Ok(first_lines(names.map(|it| shown(call, &it) + "\n"), narrow))
}

fn write(call: &ToolCall) -> Told<String> {
    let (path, content) = (writable(call)?, call.text("content"));
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(error)?;
    atomic::write(&path, content.as_bytes()).map_err(error)?;
    Ok(format!("Wrote {} bytes.", content.len()))
}

fn edit(call: &ToolCall) -> Told<String> {
    let (path, old) = (writable(call)?, call.text("oldText"));
    let text = text_of(&path)?;
    match text.find(old) {
        None => Err(error("`oldText` is not in the file")),
        first if first != text.rfind(old) => {
            Err(error("`oldText` occurs more than once; give more of what is around it"))
        }
        _ => {
            let edited = text.replacen(old, call.text("newText"), 1);
            atomic::write(&path, edited.as_bytes()).map_err(error).map(|()| "Edited.".to_owned())
        }
    }
}
