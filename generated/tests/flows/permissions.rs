//! What each step may do, and its budget.

use agentbind::workflow::{DeniedKind, Event};
use agentbind_demo::workflows::work::{Outcome, Report, Step};

use crate::team::{Team, bound_run, ready};

#[test]
fn a_step_allows_only_what_it_lists() {
    let [plan, set_up, build] = Step::ALL.map(Step::permissions);
    assert!(plan.check_tool("read").is_ok() && plan.check_tool("mcp").is_ok());
    assert!(plan.check_tool("edit").is_err() && build.check_tool("mcp").is_err());
    assert!(plan.check_skill("planning").is_ok() && build.check_skill("planning").is_err());
    assert!(
        plan.check_mcp("wiki", "any").is_ok() && plan.check_mcp("tracker", "get_issue").is_ok()
    );
    for (server, tool) in [("tracker", "close"), ("tracker/get_issue", ""), ("wiki2", "any")] {
        assert!(plan.check_mcp(server, tool).is_err(), "{server} {tool}");
    }
    assert!(build.check_command("git diff --stat main").is_ok());
    assert!(set_up.check_command("git status").is_err());
    assert_eq!(
        build.check_command("git push").unwrap_err().to_string(),
        "this step may not use the command \"git push\"; \
         it allows `cargo test`, `git status`, `git diff --stat`"
    );
    let chained = build.check_command("cargo test && git push").unwrap_err();
    assert_eq!(chained.kind(), DeniedKind::ShellSyntax);
}

#[tokio::test]
async fn each_visit_has_its_own_budget_and_refused_calls_are_free() {
    let (mut run, _folder) = bound_run().await;
    let mut team = Team::new([Report::new(Outcome::Handoff, ""), ready("")]);
    team.probe = Some(|cx| {
        assert_eq!(cx.use_tool("web").unwrap_err().kind(), DeniedKind::NotListed);
        assert_eq!(cx.tool_calls_left(), Some(3));
        cx.use_tool("read").and(cx.use_tool("edit")).and(cx.use_command("cargo test")).unwrap();
        assert_eq!(cx.use_tool("read").unwrap_err().kind(), DeniedKind::BudgetSpent);
        assert_eq!(cx.tool_calls_left(), Some(0));
    });
    run.drive(&mut team).await.unwrap();
    let spent = |event: &Event| matches!(event, Event::Reported { tool_calls: 3, .. });
    assert_eq!(run.history().filter(|entry| spent(entry.event)).count(), 2);
}

#[tokio::test]
#[cfg(unix)]
async fn later_steps_are_confined_to_the_workspace() {
    use std::os::unix::fs::symlink;

    let (mut run, _folder) = bound_run().await;
    let mut team = Team::new([ready("")]);
    team.probe = Some(|cx| {
        let workspace = cx.folder();
        symlink("../b", workspace.join("link")).unwrap();
        assert_eq!(cx.check_path("src/new.rs"), Ok(workspace.join("src/new.rs")));
        assert!(cx.check_path("../b").is_err() && cx.check_path("link/file").is_err());

        std::fs::remove_dir_all(workspace).unwrap();
        symlink("../other", workspace).unwrap();
        assert_eq!(cx.check_path("file").unwrap_err().kind(), DeniedKind::OutsideRoots);
    });
    assert_eq!(run.advance(&mut team).await, Ok(true));
}
