//! Creates an organisation, a team and repositories after approval, and takes them back.

use serde_json::{Value, json};

use super::Site;
use crate::dice::Dice;
use crate::jobs::{hook, listing};
use crate::sandbox::Finished;

const REPOS: [&str; 4] = ["api", "web", "docs", "tools"];
/// Gitea allows no space in a name.
const MISTYPED: [&str; 4] = ["api", "web", "the docs", "tools"];

impl Site {
    fn asks_for(&self, org: &str, repos: [&str; 4], hook_name: &str) {
        let input =
            json!({ "name": org, "repo_names": repos, "hook_url": hook(&self.gitea, hook_name) });
        self.sandbox.file("input.json", input.to_string());
    }

    /// Starts a run whose third repository fails, after six writes.
    fn fails_at_the_third(&self, org: &str, flags: &str) {
        let before = listing(&self.gitea);
        self.asks_for(org, MISTYPED, "ci");
        let waiting = self.run("provision", flags).exits(3);
        waiting.says(&format!("> Create {org} with 4 repositories?")).says("the docs");
        assert_eq!(listing(&self.gitea), before);
        self.approve();
        self.run("provision", "").exits(1).says("`repos[2]/create`").says("HTTP 422");
        self.assert_writes(6, 0);
    }

    /// Asserts all that Gitea holds of an organisation, and the run's output.
    #[track_caller]
    fn assert_provisioned(&self, finished: &Finished, org: &str, hooks: &str) {
        let mut expected = vec![format!("{org}: Owners, developers")];
        expected.extend(["api", "docs", "tools", "web"].map(|it| format!("{org}/{it}: {hooks}")));
        let held = listing(&self.gitea).into_iter().filter(|it| it.starts_with(org));
        assert_eq!(held.collect::<Vec<_>>(), expected);
        let urls = REPOS.map(|it| format!("{}/{org}/{it}", self.gitea.endpoint.origin()));
        assert_eq!(finished.stdout.parse::<Value>().unwrap(), json!({ "urls": urls }));
    }
}

#[test]
#[ignore = "needs gitea and git in target/servers, and the MCP memory server in target/npm"]
fn a_failed_job_is_corrected_or_undone_and_a_webhook_is_added_only_if_it_is_missing() {
    let site = Site::new();
    site.fails_at_the_third("zoo", "");
    site.asks_for("zoo", REPOS, "ci");
    // The approval was for other names.
    site.run("provision", "").exits(3).says(r#""web","docs""#);
    site.assert_provisioned(&site.approve_and_run_twice_at_once("provision"), "zoo", "ci");
    site.assert_writes(4, 0);

    let before = listing(&site.gitea);
    site.fails_at_the_third("farm", "--again");
    assert_eq!(listing(&site.gitea).len(), before.len() + 3);
    let undone = site.run("provision", "--undo").exits(0);
    assert!(undone.stdout.starts_with("Taken back:\n  org "), "{}", undone.stdout);
    undone.says("6 writes taken back, and 0 with no undo");
    assert_eq!(listing(&site.gitea), before);
    site.asks_for("farm", REPOS, "ci");
    site.run("provision", "").exits(1).says("a run that was undone");
    site.assert_writes(6, 0);

    // From now on, Gitea gives each new repository this webhook.
    let config = json!({ "url": hook(&site.gitea, "ci"), "content_type": "json", "is_system_webhook": "false" });
    site.gitea.post("/admin/hooks", json!({ "type": "gitea", "config": config }));
    for (org, asked, held, writes) in [("park", "ci", "ci", 6), ("pond", "chat", "chat, ci", 10)] {
        site.asks_for(org, REPOS, asked);
        site.run("provision", "--again").exits(3);
        site.approve();
        site.assert_provisioned(&site.run("provision", "").exits(0), org, held);
        site.assert_writes(writes, 0);
    }
}

#[test]
#[ignore = "needs gitea and git in target/servers, and the MCP memory server in target/npm"]
fn killed_at_random_the_job_and_its_undo_make_each_write_once() {
    let (site, dice) = (Site::new(), &mut Dice(2));
    let gitea = &site.gitea;
    let look = |call: &Value| {
        let text = |name: &str| call["arguments"][name].as_str().unwrap();
        match call["step"].as_str().unwrap() {
            "org" => gitea.get("/orgs/zoo"),
            "team" => {
                gitea.list("/orgs/zoo/teams").into_iter().find(|it| it["name"] == text("name"))
            }
            "repos/create" => gitea.get(&format!("/repos/zoo/{}", text("name"))),
            "repos/hook" => gitea.list(&format!("/repos/zoo/{}/hooks", text("repo"))).pop(),
            step => panic!("{step} is safe to repeat"),
        }
    };
    site.asks_for("zoo", REPOS, "ci");
    let (finished, told) = site.run_with_kills(("provision", ""), (dice, 4), look);
    assert!(told.iter().any(|it| it.starts_with("--")), "{told:?}");
    site.assert_provisioned(&finished, "zoo", "ci");
    site.assert_writes(10, 0);

    let (finished, told) = site.run_with_kills(("provision", "--undo"), (dice, 4), look);
    assert!(told.len() > 1, "{told:?}");
    finished.exits(0).says("10 writes taken back, and 0 with no undo");
    assert_eq!(listing(gitea), [""; 0]);
    site.assert_writes(10, 0);
}
