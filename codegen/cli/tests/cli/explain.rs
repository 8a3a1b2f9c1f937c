use std::fs;

use crate::downstream::checkout;
use crate::sandbox::Sandbox;

#[test]
fn every_listed_code_has_a_wrong_and_a_right_example() {
    let sandbox = Sandbox::new();
    let page = sandbox.run("explain --all").exits(0).stdout;
    for line in sandbox.run("explain").exits(0).stdout.lines() {
        let heading = format!("\n## {}\n", line.split(' ').next().unwrap());
        let section = page.split_once(&heading).unwrap().1.split("\n## ").next().unwrap();
        assert!(section.contains("\nWrong") && section.contains("\nRight"), "{heading}");
    }
}

#[test]
fn a_code_may_be_pasted_from_a_message() {
    let sandbox = Sandbox::new();
    insta::assert_snapshot!(sandbox.run("explain error[syntax/duplicate-key]:").exits(0).stdout);
    sandbox.run("explain syntax/duplicate").exits(2).says("did you mean `syntax/duplicate-key`?");
}

#[test]
fn the_manual_lists_the_same_codes() {
    let manual = fs::read_to_string(checkout().join("docs/diagnostics.md")).unwrap();
    let page = Sandbox::new().run("explain --all").exits(0).stdout;
    assert!(manual == page, "run `agentbind explain --all > docs/diagnostics.md`");
}
