use std::fs::{self, File};
use std::time::SystemTime;

use crate::notes::{self, RECIPES};

#[test]
fn bindings_are_the_same_from_anywhere_and_hold_no_path() {
    let (here, there) = (notes::with_recipes(RECIPES), notes::with_recipes(RECIPES));
    let source = here.run("generate m").exits(0).stdout;
    assert!(source.contains("pub mod find_and_read"));
    for path in [there.path("m"), "./m/".into(), "m/notes.recipes.yaml".into()] {
        assert_eq!(there.run(&format!("generate {}", path.display())).exits(0).stdout, source);
    }
}

#[test]
fn check_fails_only_for_a_stale_file_and_never_writes() {
    let sandbox = notes::with_recipes(RECIPES);
    let check = || sandbox.run("generate m --out src/b.rs --check");
    check().exits(1).says("does not exist");
    assert_eq!(sandbox.run("generate m --out src/b.rs").exits(0).stdout, "");
    check().exits(0);

    let with_crlf = sandbox.read("src/b.rs").replace('\n', "\r\n");
    sandbox.file("src/b.rs", &with_crlf);
    check().exits(0);
    sandbox.file("m/notes.recipes.yaml", RECIPES.replace("id: read", "id: open"));
    check().exits(1).says("is stale");
    assert_eq!(sandbox.read("src/b.rs"), with_crlf);
}

#[test]
fn the_output_is_left_alone_if_it_is_current_or_the_manifests_have_errors() {
    let sandbox = notes::with_recipes(RECIPES);
    sandbox.run("generate m --out b.rs").exits(0);
    File::open(sandbox.path("b.rs")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    sandbox.run("generate m --out b.rs").exits(0);
    sandbox.run("generate m --out m/notes.tools.yaml").exits(2).says("one of the manifests");
    sandbox.file("m/notes.recipes.yaml", notes::misspelt());
    sandbox.run("generate m --out b.rs").exits(1).says("recipe/unknown-field");
    let modified = fs::metadata(sandbox.path("b.rs")).unwrap().modified().unwrap();
    assert_eq!(modified, SystemTime::UNIX_EPOCH);
}

#[test]
fn json_schema_is_implemented_only_when_asked() {
    let sandbox = notes::with_recipes(RECIPES);
    sandbox.run("generate m --out b.rs --json-schema").exits(0);
    sandbox.run("generate m --out b.rs --json-schema --check").exits(0);
    sandbox.run("generate m --out b.rs --check").exits(1).says("is stale");

    sandbox.file("pet.schema.yaml", "type: object\nproperties: { name: { type: string } }");
    let types = |flag| sandbox.run(&format!("types pet.schema.yaml {flag}")).exits(0).stdout;
    assert_ne!(types("--json-schema"), types(""));
}
