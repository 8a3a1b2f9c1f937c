//! No import points back: the modules of each folder import each other in one direction only.
//!
//! What a folder's own `mod.rs` defines counts as one more module of that folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

const CRATES: [&str; 5] =
    ["src", "core/src", "codegen/schema/src", "codegen/build/src", "codegen/cli/src"];

/// The names from the root of a crate to a module, or those of a `use`.
type Names = Vec<String>;

struct Import {
    path: Names,
    is_reexport: bool,
}

struct Module {
    imports: Vec<Import>,
    /// Its text without imports, comments, tests and the code that it generates.
    code: String,
}

impl Module {
    fn parse(text: &str) -> Self {
        let text = text.split("\nmod tests {").next().unwrap();
        let (mut imports, mut code) = (Vec::new(), String::new());
        let mut lines = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        while let Some(line) = lines.next() {
            match line.split_once("use ") {
                Some((before, tree))
                    if ["", "pub ", "pub(crate) ", "pub(super) "].contains(&before) =>
                {
                    let mut tree = tree.to_owned();
                    while !tree.ends_with(';') {
                        tree += lines.next().unwrap();
                    }
                    let is_reexport = !before.is_empty();
                    imports
                        .extend(paths(&tree).into_iter().map(|path| Import { path, is_reexport }));
                }
                _ if line.contains("mod ") && line.ends_with(';') => {}
                _ => code.extend([line, "\n"]),
            }
        }
        Self { imports, code: without_quotes(&code) }
    }

    /// Its imports, but for those that it only passes on, and the paths that its code spells out.
    fn needs(&self) -> Vec<Names> {
        let words = self.code.split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':');
        let spelled: BTreeSet<Names> =
            words.map(|word| names(word.trim_end_matches(':'))).collect();
        let is_used = |import: &&Import| {
            !import.is_reexport || spelled.iter().any(|path| path.first() == import.path.last())
        };
        let imported = self.imports.iter().filter(is_used).map(|import| import.path.clone());
        imported.chain(spelled.iter().filter(|path| path.len() > 1).cloned()).collect()
    }
}

/// The code less what is inside each `quote!`.
fn without_quotes(code: &str) -> String {
    let (mut kept, mut depth) = (String::new(), 0);
    for character in code.chars() {
        match character {
            '(' | '{' if depth > 0 || kept.trim_end().ends_with("quote!") => depth += 1,
            ')' | '}' if depth > 0 => depth -= 1,
            _ if depth == 0 => kept.push(character),
            _ => {}
        }
    }
    kept
}

fn names(path: &str) -> Names {
    path.split("::").map(str::to_owned).collect()
}

/// `a::{b, c::d};` gives `a::b` and `a::c::d`.
fn paths(tree: &str) -> Vec<Names> {
    let (mut all, mut prefixes) = (Vec::new(), vec![String::new()]);
    for piece in tree.split_inclusive(['{', '}', ',', ';']) {
        let (name, mark) = piece.split_at(piece.len() - 1);
        let name = name.split_whitespace().next().unwrap_or_default();
        let path = prefixes.last().unwrap().clone() + name;
        if mark == "{" {
            prefixes.push(path);
        } else if !name.is_empty() {
            all.push(names(path.trim_end_matches("::self")));
        }
        if mark == "}" {
            prefixes.pop();
        }
    }
    all
}

#[derive(Default)]
struct Crate(BTreeMap<Names, Module>);

impl Crate {
    fn read(&mut self, folder: &Path, module: &[String]) {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let stem = path.file_stem().unwrap().to_str().unwrap();
            let is_own = ["mod", "lib", "main"].contains(&stem);
            let name = [module, &names(stem)[..usize::from(!is_own)]].concat();
            if path.is_dir() {
                self.read(&path, &name);
            } else if path.extension().is_some_and(|it| it == "rs") {
                self.0.insert(name, Module::parse(&fs::read_to_string(path).unwrap()));
            }
        }
    }

    /// The module that defines what `path` names in `from`. `None` if it is of another crate.
    fn home(&self, from: &Names, path: &[String]) -> Option<Names> {
        let mut module = from.clone();
        for (position, name) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(name)].concat();
            match name.as_str() {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                _ if self.0.contains_key(&child) => module = child,
                _ if position == 0 => return None,
                _ => {
                    let mut imports = self.0.get(&module)?.imports.iter().map(|it| &it.path);
                    return match imports.find(|it| it.last() == Some(name)) {
                        // An exported macro is at the root, wherever it is written.
                        _ if name.starts_with("__") => None,
                        Some(import) if (&module, &import[..]) != (from, path) => {
                            self.home(&module, import)
                        }
                        _ => Some(module),
                    };
                }
            }
        }
        Some(module)
    }

    /// Each import that is part of a circle, as its folder and `a -> b`.
    fn circles(&self) -> Vec<(String, String)> {
        let mut edges = BTreeSet::new();
        for (from, module) in &self.0 {
            let needs = module.needs();
            for to in needs.iter().filter_map(|path| self.home(from, path)).filter(|to| to != from)
            {
                let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
                let part = |module: &Names| module.get(shared).cloned().unwrap_or("mod".into());
                edges.insert((from[..shared].join("/"), part(from), part(&to)));
            }
        }
        let leads_back = |(folder, from, to): &&(String, String, String)| {
            let mut reached = vec![to];
            while let Some((_, _, next)) = (edges.iter())
                .find(|(it, a, b)| it == folder && reached.contains(&a) && !reached.contains(&b))
            {
                reached.push(next);
            }
            reached.contains(&from)
        };
        let circular = edges.iter().filter(leads_back);
        circular.map(|(folder, from, to)| (folder.clone(), format!("{from} -> {to}"))).collect()
    }
}

#[test]
fn no_import_points_back() {
    let mut found = Vec::new();
    for root in CRATES {
        let mut modules = Crate::default();
        modules.read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(root), &[]);
        let circles = modules.circles().into_iter();
        found.extend(circles.map(|(folder, import)| format!("{root}/{folder}: {import}")));
    }
    assert!(found.is_empty(), "these imports form circles:\n{}", found.join("\n"));
}

#[test]
fn a_circle_is_found_through_a_reexport() {
    let files = [
        (vec![], "mod a;\nmod b;\nmod c;\npub use b::B;"),
        (names("a"), "use super::{\n    B, c::{self, C},\n};"),
        (names("b"), "fn f() { crate::a::g() }"),
        (names("c"), "use std::fmt;"),
    ];
    let circles = Crate(files.map(|(name, text)| (name, Module::parse(text))).into()).circles();
    assert_eq!(circles.iter().map(|(_, it)| it).collect::<Vec<_>>(), ["a -> b", "b -> a"]);
}
