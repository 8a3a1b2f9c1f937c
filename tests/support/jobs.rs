//! Two whole jobs on a real Gitea: their manifests, the data that they start from, and what they must leave.

// Each test binary uses its own part of this file.
#![allow(dead_code)]

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::gitea::Gitea;
use crate::http::{Reply, Server};
use crate::model::says;

/// All but the two catalogs, by file name.
pub const MANIFESTS: [(&str, &str); 5] = [
    ("agentbind.yaml", include_str!("../recipes/fixtures/jobs/agentbind.yaml")),
    ("gitea.overrides.yaml", include_str!("../recipes/fixtures/jobs/gitea.overrides.yaml")),
    ("classifier.agent.yaml", include_str!("../recipes/fixtures/jobs/classifier.agent.yaml")),
    ("triage.recipes.yaml", include_str!("../recipes/fixtures/jobs/triage.recipes.yaml")),
    ("forge.recipes.yaml", include_str!("../../generated/manifests/forge/forge.recipes.yaml")),
];

const KINDS: [&str; 3] = ["bug", "feature", "question"];

/// An invented issue, by its number.
#[derive(Clone, Copy)]
pub struct Issue(pub usize);

impl Issue {
    fn title(self) -> String {
        format!("Report {}", self.0)
    }

    fn kind(self) -> &'static str {
        KINDS[self.0 % 3]
    }

    fn is_labelled(self) -> bool {
        self.0.is_multiple_of(4)
    }

    fn is_by_owner(self) -> bool {
        self.0.is_multiple_of(5)
    }

    /// The model's reply, if that is no answer.
    fn bad_answer(self) -> Option<Reply> {
        match self.0 % 100 {
            7 => Some(says(r#"{ "kind": "complaint" }"#)),
            13 => Some(says("It is hard to say.")),
            19 => Some(Reply::text(400, "the prompt is too long")),
            _ => None,
        }
    }

    fn is_asked_about(self) -> bool {
        !self.is_labelled() && !self.is_by_owner()
    }

    fn is_triaged(self) -> bool {
        self.is_asked_about() && self.bad_answer().is_none()
    }
}

/// A model that knows each issue's kind by its title, and gives three kinds of bad answer.
pub fn classifier() -> Server {
    Server::start(|request| {
        let messages = request.body["messages"].as_array().unwrap();
        let title = messages.iter().find_map(|it| it["content"].as_str()?.strip_prefix("Report "));
        let issue = Issue(title.unwrap().parse().unwrap());
        issue.bad_answer().unwrap_or_else(|| says(&json!({ "kind": issue.kind() }).to_string()))
    })
}

/// The repository `keeper/zoo`, with this many issues.
pub struct Zoo(usize);

impl Zoo {
    pub fn open(gitea: &Gitea, issues: usize) -> Self {
        let visitor = json!({
            "username": "visitor", "email": "visitor@zoo.example", "password": "invented-password",
            "must_change_password": false,
        });
        gitea.post("/admin/users", visitor);
        gitea.post("/user/repos", json!({ "name": "zoo" }));
        let [old, ..] = ["old", "question", "bug", "feature"].map(|name| {
            gitea.post("/repos/keeper/zoo/labels", json!({ "name": name, "color": "#336699" }))
        });
        for issue in (1..=issues).map(Issue) {
            let author = if issue.is_by_owner() { "keeper" } else { "visitor" };
            let path = format!("/repos/keeper/zoo/issues?sudo={author}");
            gitea.post(&path, json!({ "title": issue.title() }));
            if issue.is_labelled() {
                let path = format!("/repos/keeper/zoo/issues/{}/labels", issue.0);
                gitea.post(&path, json!({ "labels": [old["id"]] }));
            }
        }
        Self(issues)
    }

    /// The latest first, as Gitea lists them.
    fn issues(&self) -> impl Iterator<Item = Issue> {
        (1..=self.0).rev().map(Issue)
    }

    /// The numbers of the issues that get a label.
    pub fn triaged(&self) -> Vec<usize> {
        self.issues().filter(|it| it.is_triaged()).map(|it| it.0).collect()
    }

    /// For each bad answer, its element of the fan-out and its issue.
    pub fn tolerated(&self) -> Vec<(usize, Issue)> {
        let asked = self.issues().filter(|it| it.is_asked_about());
        asked.enumerate().filter(|(_, it)| !it.is_triaged()).collect()
    }

    /// Asserts every issue with its labels, the digest if there should be one, and every entity.
    #[track_caller]
    pub fn assert_triaged(&self, gitea: &Gitea, memory: &Path, has_digest: bool) {
        let triaged = || self.issues().filter(|it| it.is_triaged());
        let lines: Vec<_> = triaged().map(|it| format!("- #{}: {}", it.0, it.kind())).collect();
        let digest = json!([format!("Labelled {} issues", lines.len()), lines.join("\n"), []]);
        let others = self.issues().map(|it| {
            let label = it.is_triaged().then_some(it.kind()).or(it.is_labelled().then_some("old"));
            json!([it.title(), "", label.as_slice()])
        });
        let expected: Vec<_> = has_digest.then_some(digest).into_iter().chain(others).collect();
        let issues = gitea.list("/repos/keeper/zoo/issues").into_iter();
        let held = issues.map(|it| json!([it["title"], it["body"], names(&it["labels"])]));
        assert_eq!(held.collect::<Vec<_>>(), expected);

        let entity = |it: Issue| {
            let name = format!("zoo#{}", it.0);
            json!({ "type": "entity", "name": name, "entityType": it.kind(), "observations": [it.title()] })
        };
        assert_eq!(json_lines(memory), triaged().map(entity).collect::<Vec<_>>());
    }
}

pub fn names(rows: &Value) -> Vec<Value> {
    rows.as_array().unwrap().iter().map(|it| it["name"].clone()).collect()
}

/// A file that is not there has none.
pub fn json_lines(file: &Path) -> Vec<Value> {
    let text = fs::read_to_string(file).unwrap_or_default();
    text.lines().map(|line| line.parse().unwrap()).collect()
}

/// The URL of a webhook. It is on Gitea itself, and nothing is pushed, so it is never called.
pub fn hook(gitea: &Gitea, name: &str) -> String {
    format!("{}/hooks/{name}", gitea.endpoint.origin())
}

/// Each organisation with its teams, and each repository with its webhooks, one on a line.
pub fn listing(gitea: &Gitea) -> Vec<String> {
    let all = |path: &str, pointer: &str| {
        let text = |it: &Value| it.pointer(pointer).unwrap().as_str().unwrap().to_owned();
        let mut all: Vec<_> = gitea.list(path).iter().map(text).collect();
        all.sort();
        all
    };
    let mut lines = Vec::new();
    for org in all("/admin/orgs", "/name") {
        lines.push(format!("{org}: {}", all(&format!("/orgs/{org}/teams"), "/name").join(", ")));
    }
    for repo in all("/user/repos", "/full_name") {
        let hooks = all(&format!("/repos/{repo}/hooks"), "/config/url").join(", ");
        lines.push(format!("{repo}: {}", hooks.replace(&hook(gitea, ""), "")));
    }
    lines
}
