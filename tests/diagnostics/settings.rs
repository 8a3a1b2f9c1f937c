//! `agentbind.yaml`: where it is found, and what is wrong with it.

use agentbind_build::Builder;
use agentbind_build::internal::diagnostic::codes::recipe;

use crate::folder::{Folder, check, codes, rendered};

fn recipes() -> &'static str {
    recipe::CYCLE.right[0].1
}

#[test]
fn any_way_to_name_the_manifests_finds_the_same_settings() {
    let folder = Folder::new();
    folder.file("agentbind.yaml", "edition: 1").file("app/Cargo.toml", "");
    folder.file("app/manifests/books/a.recipes.yaml", recipes());
    let ways =
        ["app", "app/manifests", "app/manifests/books", "app/manifests/books/a.recipes.yaml"];
    for way in ways {
        assert!(folder.analyze(way).inputs.settings().is_none(), "the search ends at the crate");
    }
    folder.file(
        "app/manifests/agentbind.json",
        r#"{ "edition": 2, "allow": ["recipe/no-catalog"] }"#,
    );
    for way in ways {
        let analysis = folder.analyze(way);
        assert!(analysis.diagnostics.is_empty(), "{way}");
    }
}

#[test]
fn each_mistake_is_one_error() {
    let all = [
        "edtion: 2",
        "edition: 3",
        "tools: [books]",
        "tools: { book: [a] }",
        "recipes: [rate_poetyr]",
        "recipes: []",
        "deny: [recipe/unchecked-paths]",
        "refs: { vendor: ./vendor }",
        "edition: 1",
        "derives: { Row: [Eq] }",
        "derives: { '*': ['Eq)] fn a() {'] }",
        "formats: { date: time }",
    ];
    let tools = recipe::CYCLE.right[1];
    let found =
        all.map(|text| check(&[("agentbind.yaml", text), ("a.recipes.yaml", recipes()), tools]));
    assert!(found.iter().all(|found| found.len() == 1 && found[0].is_error()), "{found:#?}");
    insta::assert_snapshot!(rendered(&found.concat()));
}

#[test]
fn names_are_not_missed_when_only_a_part_of_the_folder_is_read() {
    let folder = Folder::new();
    folder.file("agentbind.yaml", "tools: { books: [list_books] }\nrecipes: [rate_poetry]");
    folder.file("a/a.recipes.yaml", recipes()).file("a/books.tools.yaml", recipe::CYCLE.right[1].1);
    folder.file("b/b.schema.json", "{}");
    for way in ["", "a", "b", "b/b.schema.json", "agentbind.yaml"] {
        assert_eq!(rendered(&folder.analyze(way).diagnostics), "", "{way}");
    }
}

#[test]
fn a_builder_adds_to_the_settings_and_denying_wins() {
    let folder = Folder::new();
    folder.file("agentbind.yaml", "allow: [recipe/no-catalog]\nrefs: { 'urn:a': vendor/a.yaml }");
    folder.file("a.recipes.yaml", recipes()).file("b.schema.yaml", "$ref: urn:a");
    folder.file("vendor/a.yaml", "enum: [tea]").file("vendor/b.yaml", "enum: [coffee]");
    let builder = || Builder::new(folder.path(""));
    let bindings = builder().generate().unwrap();
    assert!(bindings.warnings().is_empty() && bindings.source().contains("Tea"));
    let other = builder().refs("urn:a", folder.path("vendor/b.yaml")).generate().unwrap();
    assert!(other.source().contains("Coffee"));
    let error = builder().deny("recipe/no-catalog").generate().unwrap_err();
    assert_eq!(codes(error.diagnostics()), ["recipe/no-catalog"]);
}
