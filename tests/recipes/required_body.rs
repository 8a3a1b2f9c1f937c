//! The override `body`, on the document of a real server that marks few bodies as required.

use agentbind_build::internal::model::Outline;
use serde_json::json;

use crate::downstream::Downstream;
use crate::folder::{Folder, step};
use crate::gitea::Gitea;

const SETTINGS: &str = "tools: { gitea: [issueCreateIssue] }";

const UNTITLED: &str = "
arazzo: 1.0.1
info: { title: Issues, version: '1' }
sourceDescriptions: [{ name: gitea, url: gitea.swagger.json, type: openapi }]
workflows:
  - workflowId: open
    steps:
      - stepId: create
        operationId: issueCreateIssue
        parameters: [{ name: owner, in: path, value: a }, { name: repo, in: path, value: b }]
";

const MAIN: &str = r#"
agentbind::include_bindings!();

fn main() {
    tools::gitea::issue_create_issue::Args::builder().owner("keeper").repo("zoo").build();
}
"#;

#[test]
#[ignore = "needs gitea and git in target/servers"]
fn an_issue_with_no_title_fails_the_check_and_the_builder() {
    let document = Gitea::start().document();
    let folder = |overrides: &str| {
        let folder = Folder::default().text("gitea.swagger.json", &document);
        folder.text("agentbind.yaml", SETTINGS).text("gitea.overrides.yaml", overrides)
    };
    let required = |name| format!("tools: {{ '{name}': {{ body: {{ required: true }} }} }}");
    let names = ["issueCreateIssue", "issueCreate*", "POST /repos/*", "*"];
    for overrides in names.map(required).into_iter().chain(["tools: {}".to_owned()]) {
        let (is_required, tool) =
            (overrides.contains("body"), folder(&overrides).tool("issueCreateIssue"));
        assert_eq!(Outline::of(tool.input.as_ref().unwrap()).requires("title"), is_required);
        let codes = folder(&overrides).text("x.arazzo.yaml", UNTITLED).codes();
        assert_eq!(codes, Vec::from_iter(is_required.then_some("arazzo/missing-parameter")));

        // A recipe leaves what it does not set to its caller, but an undo has none.
        let place = json!({ "owner": "a", "repo": "b" });
        let undo = json!({ "tool": "issueCreateIssue", "fixed_params": place });
        let create =
            step("create", "issueCreateIssue", json!({ "transport": "rest", "x-undo": undo }));
        let found = folder(&overrides).steps([create]).rendered();
        assert_eq!(found.contains("also needs `title`"), is_required, "{overrides}: {found}");
    }

    let user = Downstream::new("untitled-user").with_build_script();
    user.file("manifests/gitea.swagger.json", &document)
        .file("manifests/agentbind.yaml", SETTINGS)
        .file("manifests/gitea.overrides.yaml", required("*"))
        .file("src/main.rs", MAIN);
    let errors = user.fails("check").stderr;
    assert!(errors.contains("the required `title` is missing"), "{errors}");
}
