//! Labels issues as an agent says, remembers them, and opens a digest after approval.

use serde_json::{Value, json};

use super::Site;
use crate::dice::Dice;
use crate::jobs::{Zoo, json_lines};

fn site(issues: usize) -> (Site, Zoo) {
    let site = Site::new();
    site.sandbox.file("input.json", r#"{ "owner": "keeper", "repo": "zoo" }"#);
    let zoo = Zoo::open(&site.gitea, issues);
    (site, zoo)
}

#[test]
#[ignore = "needs gitea and git in target/servers, and the MCP memory server in target/npm"]
fn three_hundred_issues_are_triaged_and_the_digest_waits_for_approval() {
    let (site, zoo) = site(300);
    let (memory, triaged) = (site.sandbox.path("memory.jsonl"), zoo.triaged());
    assert_eq!((triaged.len(), zoo.tolerated().len()), (171, 9));
    site.sandbox.run("check m --deny-warnings").exits(0);

    let waiting = site.run("triage", "").exits(3).says("Fetched issues: page 6");
    let waiting = waiting.says("> Open a digest of 171 issues in zoo?").says("- #299: question");
    let listed: Vec<_> = waiting.stderr.lines().filter(|it| it.contains("out classify[")).collect();
    assert_eq!(listed.len(), 9);
    for (line, (element, issue)) in listed.iter().zip(zoo.tolerated()) {
        let cause = match issue.0 % 100 {
            7 => "/kind",
            13 => "no JSON",
            _ => "the prompt is too long",
        };
        assert!(line.contains(&format!("classify[{element}]: ")) && line.contains(cause), "{line}");
    }
    zoo.assert_triaged(&site.gitea, &memory, false);
    site.assert_writes(171, 171);

    let asked = site.model.requests().len();
    let finished = site.approve_and_run_twice_at_once("triage");
    let output: Value = finished.stdout.parse().unwrap();
    assert_eq!(output, json!({ "labelled": triaged, "digest": 301 }));
    zoo.assert_triaged(&site.gitea, &memory, true);
    site.assert_writes(1, 0);
    let history = site.inspect();
    assert_eq!(site.model.requests().len(), asked);
    assert_eq!(history["tolerated"].as_array().unwrap().len(), 9);
    let decision = &history["approvals"][0]["decision"];
    assert_eq!([&decision["by"], &decision["comment"]], ["keeper", "planned"]);
}

#[test]
#[ignore = "needs gitea and git in target/servers, and the MCP memory server in target/npm"]
fn killed_at_random_it_makes_each_write_once() {
    let (site, zoo) = site(60);
    let (gitea, memory) = (&site.gitea, site.sandbox.path("memory.jsonl"));
    let look = |call: &Value| {
        let arguments = &call["arguments"];
        match call["step"].as_str().unwrap() {
            "label" => gitea
                .get(&format!("/repos/keeper/zoo/issues/{}/labels", arguments["index"]))
                .filter(|labels| labels != &json!([])),
            "remember" => json_lines(&memory)
                .iter()
                .any(|it| it["name"] == arguments["entities"][0]["name"])
                .then(|| arguments.clone()),
            "digest" => gitea.get("/repos/keeper/zoo/issues/61"),
            step => panic!("{step} is no write"),
        }
    };
    let (finished, told) = site.run_with_kills(("triage", ""), (&mut Dice(1), 12), look);
    assert!(told.iter().any(|it| it.starts_with("--")), "{told:?}");

    let output: Value = finished.stdout.parse().unwrap();
    assert_eq!(output, json!({ "labelled": zoo.triaged(), "digest": 61 }));
    zoo.assert_triaged(gitea, &memory, true);
    site.assert_writes(zoo.triaged().len() + 1, zoo.triaged().len());
    assert_eq!(site.inspect()["tolerated"].as_array().unwrap().len(), 3);
}
