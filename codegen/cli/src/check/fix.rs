//! `check --fix`: applies the fixes that are certain.
//!
//! Fixes are made in memory, in rounds, and each round is checked before it is kept. The files are
//! written at the end.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use agentbind_build::Diagnostic;
use agentbind_build::internal::diagnostic::codes::workflow::OLDER_DIALECT;
use agentbind_build::internal::diagnostic::quoted;
use agentbind_build::internal::load::{Files, Kind, Span, tidy};
use agentbind_build::internal::{Analysis, Options, analyze};
use agentbind_core::atomic;

use crate::failure::{Failure, Outcome};
use crate::output::{self, counted};

/// One fix may bring another problem to light, or be in the way of another.
const MOST_ROUNDS: usize = 32;
/// Finding a fix that the check refuses takes a few checks, and a file can have thousands.
const MOST_CHECKS: usize = 256;

type Texts = BTreeMap<PathBuf, String>;

/// Mends the files of one project.
pub fn apply(paths: &[PathBuf], options: &Options) -> Outcome {
    let check = |texts: &Texts| {
        let mut files = Files::default();
        texts.iter().for_each(|(path, text)| files.overlay(path, text));
        analyze(paths, &files, options)
    };
    let (mut saved, mut texts) = (BTreeMap::new(), Texts::new());
    let (mut analysis, mut checks) = (check(&texts), 0..MOST_CHECKS);
    let (mut made, mut refused) = (Vec::new(), Vec::new());
    for round in 0..MOST_ROUNDS {
        let fixes = certain(&analysis, &refused);
        if fixes.is_empty() {
            break;
        }
        for (span, _) in fixes.iter().flat_map(|fix| fix.details().edits()) {
            let path = tidy(span.source.path());
            if let Entry::Vacant(entry) = saved.entry(path.clone()) {
                let text = path.exists().then(|| fs::read_to_string(&path)).transpose();
                entry.insert(text.map_err(|error| Failure::cannot("read", &path, error))?);
            }
        }
        let (mut batches, mut kept, mut result) = (vec![&fixes[..]], Vec::new(), None);
        while let Some(batch) = batches.pop().filter(|_| checks.next().is_some()) {
            let tried = [&kept[..], batch].concat();
            let mut next = texts.clone();
            for (path, edits) in by_file(&tried) {
                let text = texts.get(&path).or(saved[&path].as_ref());
                next.insert(path, edited(text.map_or("", String::as_str), &edits));
            }
            let after = check(&next);
            if !has_new_error(&analysis, &after) {
                (kept, result) = (tried, Some((next, after)));
            } else if let [fix] = batch {
                refused.push((*fix).clone());
            } else {
                let (first, second) = batch.split_at(batch.len() / 2);
                batches.extend([second, first]);
            }
        }
        made.extend(kept.into_iter().map(|fix| (round, fix.clone())));
        if let Some(result) = result {
            (texts, analysis) = result;
            refused.clear();
        }
    }
    write(&texts, &saved, &analysis)?;
    list(&made, &saved);
    for fix in refused {
        let (file, line) = (fix.file().display(), fix.line());
        output::status("Skipped", &format!("{file}:{line}: the check would refuse the result"));
    }
    Ok(())
}

/// The certain fixes that touch no other. Two may share an edit.
fn certain<'a>(analysis: &'a Analysis, refused: &[Diagnostic]) -> Vec<&'a Diagnostic> {
    let kinds: HashMap<_, _> = analysis.inputs.all().map(|(kind, it)| (it.path(), kind)).collect();
    let is_upgrade = |it: &Diagnostic| it.code() == OLDER_DIALECT.id;
    let others = analysis.diagnostics.iter().filter(|it| it.is_error() && !is_upgrade(it));
    let errors: BTreeSet<_> = others.map(|it| (it.file(), it.details().span.range.start)).collect();
    let may_edit = |fix: &Diagnostic, Span { source, range }: &Span| {
        let path = source.path();
        match kinds.get(path) {
            // A catalog is its server's word, and the next pull would undo the edit.
            Some(Kind::Tools | Kind::OpenApi) => false,
            // An upgrade would only carry a mistake to a new place.
            _ if is_upgrade(fix) => {
                errors.range((path, range.start)..(path, range.end)).next().is_none()
            }
            kind => kind.is_some(),
        }
    };
    let is_same = |a: &Diagnostic, b: &Diagnostic| {
        (a.file(), a.pointer(), a.message()) == (b.file(), b.pointer(), b.message())
    };
    let mut taken = BTreeMap::<(PathBuf, usize), (usize, &str)>::new();
    let mut fixes = Vec::new();
    for fix in analysis.diagnostics.iter().filter(|it| it.details().is_fix_certain) {
        let edits = || fix.details().edits();
        let is_free = |(span, text): &(Span, String)| {
            let (path, Range { start, end }) = (tidy(span.source.path()), span.range.clone());
            let last = taken.range((path.clone(), 0)..=(path, end)).next_back();
            last.is_none_or(|((_, at), &(to, new))| {
                to < start || (*at, to, new) == (start, end, text.as_str())
            })
        };
        if edits().next().is_some()
            && edits().all(|edit| may_edit(fix, &edit.0) && is_free(edit))
            && !refused.iter().any(|other| is_same(fix, other))
        {
            for (span, text) in edits() {
                taken.insert((tidy(span.source.path()), span.range.start), (span.range.end, text));
            }
            fixes.push(fix);
        }
    }
    fixes
}

/// For each file, its edits by where they start and end.
fn by_file<'a>(fixes: &[&'a Diagnostic]) -> BTreeMap<PathBuf, BTreeMap<(usize, usize), &'a str>> {
    let mut files = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (Span { source, range }, text) in fixes.iter().flat_map(|fix| fix.details().edits()) {
        files.entry(tidy(source.path())).or_default().insert((range.start, range.end), &**text);
    }
    files
}

/// Whether a file no longer parses, or a workflow has an error that it did not have. In a recipe, a
/// key that is mended or filled in may rightly show an error that was there before.
fn has_new_error(before: &Analysis, after: &Analysis) -> bool {
    let mut counts = HashMap::<_, isize>::new();
    for (analysis, weight) in [(before, -1), (after, 1)] {
        let workflows: BTreeSet<_> =
            analysis.inputs.of(Kind::Workflow).map(|it| it.path()).collect();
        for error in analysis.diagnostics.iter().filter(|it| it.is_error()) {
            let is_of = |family| error.code().starts_with(family);
            if is_of("syntax/") || is_of("workflow/") || workflows.contains(error.file()) {
                *counts.entry((error.code(), error.message())).or_default() += weight;
            }
        }
    }
    counts.values().any(|&count| count > 0)
}

/// The ranges of the edits count neither a byte-order mark nor the `\r` of a line end, which both
/// stay as they are.
fn edited(saved: &str, edits: &BTreeMap<(usize, usize), &str>) -> String {
    let start = saved.len() - saved.trim_start_matches('\u{feff}').len();
    let is_counted =
        |at: &usize| !(saved.as_bytes()[*at] == b'\n' && saved.as_bytes()[..*at].ends_with(b"\r"));
    let offsets: Vec<_> = (start..saved.len()).filter(is_counted).chain([saved.len()]).collect();
    let line_end = ["\r\n", "\r"].into_iter().find(|it| saved.contains(it)).unwrap_or("\n");
    let (mut text, mut done) = (String::new(), 0);
    for (&(start, end), replacement) in edits {
        if let (Some(&start), Some(&end)) = (offsets.get(start), offsets.get(end))
            && let Some(before) = saved.get(done..start).filter(|_| saved.is_char_boundary(end))
        {
            text.extend([before, &replacement.replace('\n', line_end)]);
            done = end;
        }
    }
    text + &saved[done..]
}

/// Writes all of the files or, if one fails, puts back what `saved` has.
fn write(texts: &Texts, saved: &BTreeMap<PathBuf, Option<String>>, analysis: &Analysis) -> Outcome {
    // Prompts come first. After a kill, the manifest then still says what is left to do.
    let manifests: BTreeSet<_> = analysis.inputs.all().map(|(_, it)| tidy(it.path())).collect();
    let mut files: Vec<_> = texts.iter().collect();
    files.sort_by_key(|(path, _)| manifests.contains(*path));
    let mut folders: Vec<&Path> = Vec::new();
    for (index, (path, text)) in files.iter().enumerate() {
        let parents = path.ancestors().skip(1).filter(|it| !it.as_os_str().is_empty());
        folders.extend(parents.take_while(|folder| !folder.exists()));
        let made = path.parent().map_or(Ok(()), fs::create_dir_all);
        let Err(error) = made.and_then(|()| atomic::write(path, text.as_bytes())) else { continue };
        for (path, _) in &files[..index] {
            let undone = match &saved[*path] {
                Some(text) => atomic::write(path, text.as_bytes()),
                None => fs::remove_file(path),
            };
            if let Err(error) = undone {
                output::error(&format!("cannot put `{}` back as it was: {error}", path.display()));
            }
        }
        folders.sort();
        // One that could not be made cannot be removed either.
        folders.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
        return Err(Failure::cannot("write", path, error));
    }
    Ok(())
}

/// Prints each edit, and what an upgrade has lost by it.
fn list(fixes: &[(usize, Diagnostic)], saved: &BTreeMap<PathBuf, Option<String>>) {
    let mut files = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (round, fix) in fixes {
        let mut loss = fix.details().label.as_ref().filter(|_| fix.code() == OLDER_DIALECT.id);
        for (span, text) in fix.details().edits() {
            let lines = files.entry(tidy(span.source.path())).or_default();
            let line = lines.entry((round, span.range.start));
            let (.., noted) =
                line.or_insert_with(|| (span.start().line, described(span, text), None));
            *noted = loss.take().or(*noted);
        }
    }
    for (path, lines) in files {
        let (is_new, path) = (saved[&path].is_none(), path.display());
        if is_new {
            output::status("Created", &path.to_string());
            continue;
        }
        for (line, what, loss) in lines.values() {
            output::status("Edited", &format!("{path}:{line}: {what}"));
            if let Some(loss) = loss {
                output::status("Note", &format!("{path}:{line}: {loss}"));
            }
        }
        output::status("Fixed", &format!("{} in {path}", counted(lines.len(), "problem")));
    }
}

/// What an edit does. A removal may put back the comments of the lines that it spans.
fn described(span: &Span, new: &str) -> String {
    let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let old = one_line(span.text());
    if old.is_empty() {
        format!("added `{}`", one_line(new.trim_start_matches(',')))
    } else if new.lines().all(|line| line.trim().is_empty() || line.trim().starts_with(['#', '/']))
    {
        format!("removed {}", quoted(&old))
    } else {
        format!("replaced {} with {}", quoted(&old), quoted(&one_line(new)))
    }
}
