//! `agentbind graph`.

use std::fs;

use crate::downstream::checkout;
use crate::sandbox::Sandbox;

fn draw(sandbox: &Sandbox, options: &str) -> String {
    sandbox.run(&format!("graph demo {options}")).exits(0).stdout
}

#[test]
fn mermaid_and_dot_show_data_cost_and_outcomes() {
    let sandbox = Sandbox::new();
    sandbox.demo("demo").edit("demo/market.recipes.json", "\"none\"", "\"byo_key\"");
    for format in ["mermaid", "dot"] {
        let options = format!("--format {format} --only screen_then_rate,work");
        insta::assert_snapshot!(format, draw(&sandbox, &options));
    }
}

#[test]
fn the_pictures_in_the_manual_are_current() {
    let sandbox = Sandbox::new();
    sandbox.demo("demo");
    for (id, picture) in [("build_watchlist", "docs/recipe.svg"), ("work", "docs/workflow.svg")] {
        let options = format!("--format svg --only {id}");
        let committed = fs::read_to_string(checkout().join(picture)).unwrap();
        let advice = format!("run `agentbind graph generated/manifests {options} > {picture}`");
        assert!(draw(&sandbox, &options) == committed, "{advice}");
    }
}

#[test]
fn text_from_a_manifest_stays_text() {
    let sandbox = Sandbox::new();
    let title = r#""a\"]\n<b>&amp; \\N %%{x}%% `c` \e[2J\u202e""#;
    sandbox.demo("demo").edit("demo/work.workflow.yaml", "Write a plan", title);
    for (format, text) in [
        (
            "mermaid",
            "a#34;] #60;b#62;#38;amp#59; #92;N #37;#37;#123;x#125;#37;#37; #96;c#96; [2J<br>",
        ),
        ("dot", r#"a\"] <b>&amp;amp; \\N %%{x}%% `c` [2J\n"#),
        ("svg", r#">a"] &#60;b&#62;&#38;amp; \N %%{x}%% `c` [2J</text>"#),
    ] {
        let drawn = draw(&sandbox, &format!("--format {format} --only work"));
        assert!(drawn.contains(text), "{drawn}");
    }
}

#[test]
fn what_cannot_be_drawn_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.demo("demo");
    sandbox.run("graph demo --only wrok").exits(2).says("no recipe or workflow `wrok`");
    sandbox.run("graph demo/agents").exits(1).says("has no recipe or workflow");
    sandbox.edit("demo/work.workflow.yaml", "ready: build", "ready: biuld");
    assert_eq!(sandbox.run("graph demo").exits(1).says("workflow/unknown-step").stdout, "");
}
