//! An Arazzo workflow with a retry, a branch and a workflow inside it.

use serde_json::{Value, json};

use super::Site;
use super::proxy::Trap;

fn site() -> Site {
    let site = Site::new();
    site.sandbox.file("m/forge.arazzo.yaml", include_str!("forge.arazzo.yaml"));
    site
}

impl Site {
    fn report(&self, repo: &str, flags: &str) -> std::process::Command {
        self.sandbox.file("input.json", json!({ "repo": repo, "title": "Leaks" }).to_string());
        let mut command = self.sandbox.command(&format!(
            "run m/forge.arazzo.yaml report --input input.json --state {repo}.state \
             --base-url {}/api/v1 --credential-env AuthorizationHeaderToken=TOKEN {flags}",
            self.proxy.url()
        ));
        command.env("TOKEN", &self.gitea.endpoint.authorization);
        command
    }

    fn reports(&self, repo: &str, flags: &str) -> crate::sandbox::Finished {
        self.report(repo, flags).output().unwrap().into()
    }

    /// The title, the label and the number of comments of each issue.
    fn issues_of(&self, repo: &str) -> Vec<Value> {
        let issues = self.gitea.list(&format!("/repos/keeper/{repo}/issues")).into_iter();
        issues.map(|it| json!([it["title"], it["labels"][0]["name"], it["comments"]])).collect()
    }
}

#[test]
#[ignore = "needs gitea and git in target/servers, and the MCP memory server in target/npm"]
fn a_workflow_retries_branches_and_runs_another() {
    let site = site();
    // There is no repository, so the retry has one made first.
    let made = site.reports("pond", "").exits(0).stdout;
    assert_eq!(made.parse::<Value>().unwrap(), json!({ "number": 1 }));
    assert_eq!(site.issues_of("pond"), [json!(["Leaks", "bug", 1])]);
    site.assert_writes(4, 0);

    // There is an issue now, so the branch leads past its making.
    site.reports("pond", "--again").exits(0);
    assert_eq!(site.issues_of("pond"), [json!(["Leaks", "bug", 2])]);
    site.assert_writes(1, 0);
}

#[test]
#[ignore = "needs gitea and git in target/servers, and the MCP memory server in target/npm"]
fn a_workflow_that_is_killed_in_any_write_makes_each_once() {
    let site = site();
    let writes = [("", "repo"), ("", "label"), ("/issues/1", "issue"), ("", "comment")];
    for (after, (path, step)) in (0..).zip(writes) {
        for delivers in [false, true] {
            let repo = format!("{step}-{delivers}");
            site.proxy.set(Trap { after, delivers });
            let mut child = site.spawn_to_files(site.report(&repo, ""));
            while !site.proxy.has_caught() {
                assert!(child.try_wait().unwrap().is_none(), "{}", site.sandbox.read("stderr"));
                std::thread::sleep(std::time::Duration::from_millis(5));
            }
            child.kill().unwrap();
            child.wait().unwrap();
            site.proxy.drop_connections();

            // Nobody knows whether that write took effect, so the run does not go on unasked.
            let refusal = site.reports(&repo, "").exits(1).stderr;
            let mut words = refusal.split("--repeat ").nth(1).expect(&refusal).split(['`', ' ']);
            let named = words.next().unwrap();
            assert!(named.ends_with(step), "{refusal}");
            let at = format!("/repos/keeper/{repo}");
            let result = match step {
                "label" => site.gitea.list(&format!("{at}/labels")).pop(),
                "comment" => {
                    site.gitea.get(&format!("{at}/issues/1/comments")).unwrap().get(0).cloned()
                }
                _ => site.gitea.get(&format!("{at}{path}")),
            };
            assert_eq!(result.is_some(), delivers);
            let answer = result.map_or(format!("--repeat {named}"), |result| {
                site.sandbox.file("result.json", result.to_string());
                format!("--assume-done {named}=result.json")
            });
            site.reports(&repo, &answer).exits(0);
            assert_eq!(site.issues_of(&repo), [json!(["Leaks", "bug", 1])]);
            site.assert_writes(4, 0);
        }
    }
}
