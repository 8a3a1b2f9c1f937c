//! Public Arazzo documents: each gives bindings that compile, or fails with errors that are true.

use std::collections::BTreeMap;
use std::fs;

use agentbind_build::internal::load::Files;
use agentbind_build::internal::{Options, Purpose, analyze, emit};

use crate::downstream::{Downstream, shared};

#[test]
#[ignore = "needs ../shared/samples/arazzo"]
fn each_sample_compiles_or_fails_with_its_codes() {
    let (top, user) =
        (shared("samples/arazzo"), Downstream::with_only("arazzo-samples", &["arazzo"]));
    let options = Options { purpose: Purpose::Generate, ..Options::default() };
    let (mut outcomes, mut modules) = (Vec::new(), String::new());
    let list = fs::read_to_string(top.join("SOURCES.tsv")).unwrap();
    for (number, line) in list.lines().skip(1).enumerate() {
        let [repository, _, _, name, base] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let (root, mut files) = (top.join(repository.replace('/', "+")), Files::default());
        let mut path = root.join(name);
        // Its sources are found only if it is read as if it lay there.
        if base == "repository root" {
            let text = fs::read_to_string(&path).unwrap();
            path = root.join(path.file_name().unwrap());
            files.overlay(&path, text);
        }
        let mut generate = |module: String, options: &Options| {
            let analysis = analyze(std::slice::from_ref(&path), &files, options);
            if !analysis.has_errors() {
                user.file(&format!("src/{module}.rs"), emit::bindings(&analysis.project, options));
                modules += &format!("pub mod {module};\n");
            }
            analysis
        };
        let analysis = generate(format!("sample_{number}"), &options);
        let mut counts = BTreeMap::<_, usize>::new();
        for error in analysis.diagnostics.iter().filter(|it| it.is_error()) {
            *counts.entry(error.code()).or_default() += 1;
        }
        // The workflows that have no error of their own can still be selected.
        let sound = analysis.project.recipes.iter().filter(|it| it.is_sound && it.is_selected);
        let recipes: Vec<_> = sound.map(|it| it.id().to_owned()).collect();
        if !counts.is_empty() && !recipes.is_empty() {
            generate(format!("part_of_{number}"), &Options { recipes, ..options.clone() });
        }
        let codes: Vec<_> = counts.iter().map(|(code, count)| format!("{count} {code}")).collect();
        let outcome = if codes.is_empty() { "compiles".to_owned() } else { codes.join(", ") };
        outcomes.push(format!("{repository} {name}: {outcome}"));
    }
    assert_eq!(outcomes.len(), 69);
    let printed = user.file("src/lib.rs", modules).passes("check");
    assert!(!printed.stderr.contains("warning"), "{}", printed.stderr);
    insta::assert_snapshot!(outcomes.join("\n"));
}
