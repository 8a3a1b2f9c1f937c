//! `check` and `check --fix` on workflows of the older Pi dialect.

use serde_json::Value;

use crate::sandbox::Sandbox;

const FILE: &str = "m/w.workflow.yaml";
const TOP: &str = "version: 1\nid: w\ncommand: w\ndescription: Works.\nstart: a\nsteps:\n";
const GATE: &str =
    "provider: prompt, submitOutcome: submit, approvedOutcome: yes, rejectedOutcome: no";

/// Each step is `id: outcomes` or `id: outcomes; settings`, and has the prompt `<id>.md`.
fn workflow(steps: &[&str]) -> String {
    let step = |step: &&str| {
        let (id, rest) = step.split_once(": ").unwrap();
        let mut parts = rest.split("; ");
        let outcomes = parts.next().unwrap();
        let settings: String = parts.map(|it| format!("    {it}\n")).collect();
        format!(
            "  {id}:\n    prompt: {{ file: {id}.md }}\n{settings}    transitions: {{ {outcomes} }}\n"
        )
    };
    TOP.to_owned() + &steps.iter().map(step).collect::<String>().replace("GATE", GATE)
}

fn folder(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .file(FILE, text)
        .file("m/a.md", "Go.\n")
        .file("m/b.md", "Go.\n")
        .file("m/c.md", "Go.\n");
    sandbox
}

fn diagnostics(sandbox: &Sandbox) -> Vec<Value> {
    let lines = sandbox.run("check m --format json").stdout;
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Runs `--fix`, and gives what it printed. The first check must have named all that is
/// left, and a second `--fix` must find nothing to do.
#[track_caller]
fn fix(sandbox: &Sandbox) -> String {
    let left = || {
        let all = diagnostics(sandbox).into_iter();
        let left = all.filter(|it| !it["help"].to_string().contains("`check --fix` does this"));
        left.map(|it| it["message"].to_string()).collect::<Vec<_>>()
    };
    let announced = left();
    let printed = sandbox.run("check m --fix").stderr;
    assert!(left().iter().all(|it| announced.contains(it)), "{printed}");
    let again = sandbox.run("check m --fix").stderr;
    assert!(!["Edited", "Skipped", "does this"].iter().any(|it| again.contains(it)), "{again}");
    printed
}

#[test]
fn what_has_one_right_answer_is_done() {
    let contract = |rest: &str| format!("gate: {{ artifactContract: {{ maxChars: 90, {rest} }} }}");
    let old_contract = contract(
        "requiredSubstrings: ['## Goal'], forbiddenSubstrings: [], onValidationFailure: retry",
    );
    let new_contract =
        contract(r#"requiredHeadings: [{ level: 2, title: "Goal", guidance: "See the prompt." }]"#);
    let cases: &[(&[&str], &[&str])] = &[
        (
            &["a: next: b, stop: $pause", "b: passed: $done, failed: a, retry: b"],
            &["a: ready: b, blocked: $pause", "b: ready: $done, gaps: a, handoff: b"],
        ),
        // A run's order counts, not the file's.
        (
            &["b: end: $done, redo: c", "c: next: b", "a: next: c"],
            &["b: ready: $done, gaps: c", "c: ready: b", "a: ready: c"],
        ),
        (&["a: ok: $done, blocked: a"], &["a: ready: $done, blocked: a"]),
        (
            &["a: yes: $done, no: a, retry: a; gate: { GATE, timeoutMs: 2000 }"],
            &["a: ready: $done, handoff: a; gate: { timeoutMs: 2000 }"],
        ),
        (
            &["a: yes: $done, no: a, retry: a, handoff: a; gate: { GATE }"],
            &["a: ready: $done, handoff: a; gate: {}"],
        ),
        (
            &["a: yes: $done, no: $pause, blocked: $pause; gate: { GATE }"],
            &["a: ready: $done, handoff: $pause, blocked: $pause; gate: {}"],
        ),
        (
            &["a: sent: $done, idle: $done, stale: $pause, blocked: $pause"],
            &["a: ready: $done, blocked: $pause"],
        ),
        (
            &["a: made: b, reused: b; workspace: { bindOn: [made, reused] }", "b: ready: $done"],
            &["a: ready: b; workspace: { bindOn: [ready] }", "b: ready: $done"],
        ),
        (
            &["a: ready: $done, retry: a; subagent: { agent: w, toolBudget: { hard: 9 } }"],
            &["a: ready: $done, handoff: a; agent: w; maxToolCalls: 9"],
        ),
        (&["a: ready: $done; subagent: {}"], &["a: ready: $done; agent: pi-workflows.step"]),
        (
            &["a: ready: $done; requires: { tools: [ls] }; permissions: { extensions: [] }"],
            &["a: ready: $done; permissions: {}"],
        ),
        (
            &[
                "a: ready: b; subagent: &s { agent: w }; requires: &r {}",
                "b: ready: $done; subagent: *s; requires: *r",
            ],
            &["a: ready: b; agent: w", "b: ready: $done; agent: w"],
        ),
        (
            &[&format!("a: ready: $done, retry: a; {old_contract}")],
            &[&format!("a: ready: $done, handoff: a; {new_contract}")],
        ),
    ];
    for (old, new) in cases {
        let sandbox = folder(&workflow(old));
        let printed = fix(&sandbox);
        assert_eq!(sandbox.read(FILE), workflow(new), "{printed}");
        sandbox.run("check m").exits(0);
    }
}

#[test]
fn what_has_two_is_left_with_a_suggestion_that_works() {
    let contract = |outcomes: &str, rest: &str| {
        let headings = "requiredHeadings: [{ level: 1, title: Plan, guidance: All of it. }]";
        format!("{outcomes}; gate: {{ artifactContract: {{ maxChars: 90, {headings}{rest} }} }}")
    };
    let gated = |rest| contract("a: ready: $done, handoff: a", rest);
    let bash =
        |bash| format!("a: ready: $done; permissions: {{ tools: [bash], bash: {{ {bash} }} }}");
    let allowed = bash("mode: allow-list, allow: [{ executable: ls }]");
    let budget = "subagent: { agent: w, toolBudget: { hard: 9 } }";
    let end = "b: ready: $done";
    let cases: &[(&[&str], &str, &[&str])] = &[
        (
            &["a: ready: $done; permissions: { extensions: [web] }"],
            "remove it, and list in `tools`",
            &["a: ready: $done; permissions: { tools: [search] }"],
        ),
        (&[&bash("mode: read-only")], "write `allow-list`", &[&allowed]),
        (&[&bash("mode: allow-list, approvedSources: [x]")], "under `allow`", &[&allowed]),
        (&[&gated(", forbiddenSubstrings: [TODO]")], "state the rule", &[&gated("")]),
        (&[&gated(", equalOccurrenceGroups: [[Q, A]]")], "state the rule", &[&gated("")]),
        (&[&gated(", requiredSubstrings: ['# Review:']")], "ask for `# Review:`", &[&gated("")]),
        (
            &[
                "a: ready: b",
                &contract("b: ready: $done, handoff: b, retry: a", ", onValidationFailure: retry"),
            ],
            "a broken contract led to `a`",
            &["a: ready: b", &contract("b: ready: $done, handoff: b, gaps: a", "")],
        ),
        (
            &[&format!("a: ready: $done; {budget}")],
            "write `agent: w` and `maxToolCalls: 9` in its place, and add `handoff: a`",
            &["a: ready: $done, handoff: a; agent: w; maxToolCalls: 9"],
        ),
        (
            &[&format!("a: ready: $done, handoff: $pause; {budget}")],
            "help: write only `agent: w`",
            &["a: ready: $done, handoff: $pause; agent: w"],
        ),
        (&["a: clean: $done, dirty: b", end], "write `gaps`", &["a: gaps: $done, ready: b", end]),
        (
            &["a: ready: b, idle: $done, gaps: a, handoff: a, blocked: $pause", end],
            "remove it, so that the step goes to `b` instead",
            &["a: ready: b, gaps: a, handoff: a, blocked: $pause", end],
        ),
        // Neither may come to pass the gate, or to bind the workspace.
        (
            &["a: ready: $done, handoff: a, skip: $done; gate: {}"],
            "only an approval can follow `ready`",
            &["a: ready: $done, handoff: a, gaps: $done; gate: {}"],
        ),
        (
            &["a: ready: b, here: b; workspace: { bindOn: [ready] }", end],
            "write `gaps`",
            &["a: ready: b, gaps: b; workspace: { bindOn: [ready] }", end],
        ),
        (
            &["a: yes: b, ready: $done; gate: { approvedOutcome: yes }", end],
            "own `ready` must be renamed first",
            &["a: ready: b, gaps: $done; gate: {}", end],
        ),
        (
            &["a: ready: $done, no: b; gate: { rejectedOutcome: no }", end],
            "and so get to `b` unreviewed",
            &["a: ready: $done, handoff: b; gate: {}", end],
        ),
        (
            &["a: ready: b; gate: &g { submitOutcome: go }", "b: ready: $done; gate: *g"],
            "write that out first",
            &["a: ready: b; gate: {}", "b: ready: $done; gate: {}"],
        ),
    ];
    for (old, suggestion, new) in cases {
        let sandbox = folder(&workflow(old));
        let printed = fix(&sandbox);
        assert!(printed.contains(suggestion), "{printed}");
        assert_eq!(sandbox.read(FILE), workflow(old));
        sandbox.file(FILE, workflow(new)).run("check m").exits(0);
    }
}

#[test]
fn the_first_check_also_finds_what_is_wrong_after_the_changes() {
    let sandbox = folder(&workflow(&[
        "a: next: nowhere; subagent: { agent: w, toolBudget: { hard: 0 } }; colour: red",
        "b: ok: $done; permissions: { extensions: [x], bash: { mode: unrestricted } }",
        "c: ok: $done; gate: { artifactContract: { maxChars: 90, requiredSubstrings: [] } }",
    ]));
    sandbox.edit(FILE, "{ file: b.md }", "Do {{date}}.");
    let found = diagnostics(&sandbox);
    let others = found.iter().filter(|it| it["code"] != "schema/older-dialect");
    let others = others.map(|it| format!("{}@{}", it["code"].as_str().unwrap(), it["line"]));
    assert_eq!(
        others.collect::<Vec<_>>(),
        [
            "schema/invalid-value@9",
            "schema/unknown-property@10",
            "workflow/unknown-step@11",
            "workflow/unknown-variable@13",
            "workflow/bash-without-tool@14",
            "schema/missing-property@18",
            "workflow/unusual-transition@19",
        ]
    );
    // A mistake is not carried to a new place.
    sandbox.run("check m --fix").exits(1);
    assert!(
        sandbox.read(FILE).contains("prompt: Do {{date}}.") && !sandbox.path("m/steps").exists()
    );
}

#[test]
fn a_fix_whose_result_the_check_would_refuse_is_skipped_and_the_others_are_made() {
    let sandbox = folder(&workflow(&["a: redy: nowhere; titel: First", "b: ready: $done"]));
    sandbox.run("check m --fix").exits(1).says("w.workflow.yaml:10: the check would refuse");
    assert_eq!(
        sandbox.read(FILE),
        workflow(&["a: redy: nowhere; title: First", "b: ready: $done"])
    );
}

#[test]
fn comments_and_layout_stay_and_each_loss_is_named() {
    let old = "  # First.
  a:
    prompt: | # Short.
      # Plan
      Write `## Goal`, and end with outcome submit.
    # Who does it.
    subagent: # Cheap.
      agent: planner
      model: small # For now.
      turnBudget: { maxTurns: 5 }
      toolBudget: { soft: 5, hard: 9, block: '*' }

    requires:
      # Or it fails late.
      tools: ['#read']
    gate:
      provider: plannotator # In a browser.
      submitOutcome: submit
      approvedOutcome: approved
      rejectedOutcome: rejected
      artifactContract:
        maxChars: 900
        requiredSubstrings:
          - '## Goal' # Comes first.
          - '### Risks & costs'
        onValidationFailure: retry
    transitions:
      approved: $done # The end.
      rejected: a
      retry: a # After an outage.
";
    let sandbox = folder(&format!("{TOP}{old}").replace('\n', "\r\n"));
    let printed = fix(&sandbox);
    assert!(
        printed.contains("nothing takes the place of `model`, `turnBudget`, `toolBudget.soft`")
    );
    assert!(printed.contains("nothing checks any longer that these are installed"));
    let new = r#"  # First.
  a:
    # Short.
    prompt: { file: steps/w/a.md }
    # Who does it.
    # Cheap.
    # For now.
    agent: planner
    maxToolCalls: 9

    # Or it fails late.
    gate:
      # In a browser.
      artifactContract:
        maxChars: 900
        # Comes first.
        requiredHeadings:
          - { level: 2, title: "Goal", guidance: "See the prompt." }
          - { level: 3, title: "Risks & costs", guidance: "See the prompt." }
    transitions:
      ready: $done # The end.
      handoff: a
      # After an outage.
"#;
    assert_eq!(sandbox.read(FILE), format!("{TOP}{new}").replace('\n', "\r\n"));
    assert_eq!(
        sandbox.read("m/steps/w/a.md"),
        "# Plan\nWrite `## Goal`, and end with outcome ready.\n"
    );
    sandbox.run("check m --deny-warnings").exits(0);
}

#[test]
fn json_stays_json() {
    let text = |step: &str| {
        format!(
            r#"{{ "version": 1, "id": "w", "command": "w", "description": "W.", "start": "a",
  "steps": {{ "a": {{ "prompt": {{ "file": "a.md" }}, {step} }} }} }}"#
        )
    };
    let (sandbox, file) = (Sandbox::new(), "m/w.workflow.json");
    let old =
        r#""subagent": "w", "requires": {}, "transitions": { "ok": "$done", "idle": "$done" }"#;
    fix(sandbox.file("m/a.md", "Go.").file(file, text(old)));
    assert_eq!(sandbox.read(file), text(r#""agent": "w", "transitions": { "ready": "$done" }"#));
}

#[test]
fn only_text_that_is_a_whole_heading_becomes_one() {
    let step = |contract: &str| {
        let gate = format!("gate: {{ artifactContract: {{ maxChars: 90, {contract} }} }}");
        workflow(&[&format!("a: ready: $done, handoff: a; {gate}")])
    };
    let sandbox = folder(&step("requiredSubstrings: ['# Plan', '## Goal', '## Risk', 'Owner:']"));
    fix(sandbox.file("m/a.md", "# Plan for X\n## Goal\n### Risk\n"));
    let heading = r#"{ level: 2, title: "Goal", guidance: "See the prompt." }"#;
    let rest = r###"["# Plan", "## Risk", "Owner:"]"###;
    assert_eq!(
        sandbox.read(FILE),
        step(&format!("requiredHeadings: [{heading}], requiredSubstrings: {rest}"))
    );
}

#[test]
fn an_outcome_is_renamed_in_its_prompt_too_or_nowhere() {
    let old = workflow(&["a: finished: $done, retry: a"]);
    let sandbox = folder(&old);
    let prompt =
        "Report `finished`, or \"retry\" if `ci --status \"finished\"` has not finished.\n";
    fix(sandbox.file("m/a.md", prompt));
    assert_eq!(
        sandbox.read("m/a.md"),
        "Report `ready`, or \"handoff\" if `ci --status \"finished\"` has not finished.\n"
    );

    let prompt = "If the job's status is `finished`, report `finished`.\n";
    let printed = fix(sandbox.file(FILE, &old).file("m/a.md", prompt));
    assert!(printed.contains("replace `finished` with `ready` in `a.md`"), "{printed}");
    assert_eq!(sandbox.read("m/a.md"), prompt);
    assert_eq!(sandbox.read(FILE), workflow(&["a: finished: $done, handoff: a"]));
}

#[test]
fn outcomes_merge_unless_the_prompt_would_then_contradict_itself() {
    let old = workflow(&["a: sent: $done, idle: $done"]);
    let sandbox = folder(&old);
    let prompt = "Use `sent` only after a push. Use `idle` only without one.";
    assert!(fix(sandbox.file("m/a.md", prompt)).contains("so reword it"));
    assert_eq!([sandbox.read(FILE), sandbox.read("m/a.md")], [&*old, prompt]);

    let printed = fix(sandbox.file("m/a.md", prompt.replace(" only", "")));
    assert!(printed.contains("the prompt will have one name for this and the other `ready`"));
    assert_eq!(sandbox.read("m/a.md"), "Use `ready` after a push. Use `ready` without one.");
}

#[test]
fn a_shared_prompt_is_edited_only_where_all_its_readers_agree() {
    let sandbox = folder(&workflow(&["a: ok: $done, later: a"]));
    let other = workflow(&["a: ok: $done, later: $pause"]).replace(": w\n", ": other\n");
    sandbox.file("m/other.workflow.yaml", &other).file("m/a.md", "Use `ok` or `later`.\n");
    sandbox.run(&format!("check {FILE} --fix")).exits(1).says("another step reads this prompt");
    assert_eq!(sandbox.read("m/a.md"), "Use `ready` or `later`.\n");
    assert_eq!(sandbox.read(FILE), workflow(&["a: ready: $done, later: a"]));
    fix(&sandbox);
    assert_eq!(sandbox.read("m/other.workflow.yaml"), other.replace("ok:", "ready:"));
}

#[test]
fn an_inline_prompt_overwrites_nothing_and_is_not_taken_for_a_file() {
    let with_prompt = |text| workflow(&["a: ready: $done"]).replace("{ file: a.md }", text);
    let sandbox = folder(&with_prompt("a.md"));
    assert!(fix(&sandbox).contains("write `prompt: { file: a.md }` if you mean that file"));

    fix(sandbox.file(FILE, with_prompt("Plan.")).file("m/steps/w/a.md", "Mine.\n"));
    assert_eq!(sandbox.read(FILE), with_prompt("Plan."));
    assert_eq!(sandbox.read("m/steps/w/a.md"), "Mine.\n");

    // This is what a kill between the two writes leaves.
    fix(sandbox.file("m/steps/w/a.md", "Plan.\n"));
    assert_eq!(sandbox.read(FILE), with_prompt("{ file: steps/w/a.md }"));
}

#[test]
fn if_one_file_cannot_be_written_none_is_changed() {
    let old = workflow(&["a: ok: b", "b: ready: $done"]).replace("{ file: b.md }", "Build.");
    let other = old.replace(": w\n", ": x\n");
    let sandbox = folder(&old);
    sandbox.file("m/a.md", "Use `ok`.").file("m/x.workflow.yaml", other).file("m/steps/x", "");
    sandbox.run("check m --fix").exits(1).says("cannot write");
    assert_eq!([sandbox.read(FILE), sandbox.read("m/a.md")], [&*old, "Use `ok`."]);
    assert!(!sandbox.path("m/steps/w").exists());
}

#[test]
fn a_quoted_outcome_far_from_that_word_is_left_to_a_person() {
    let sandbox = folder(&workflow(&["a: ready: $done, stuck: $pause"]));
    sandbox.file("m/a.md", "Report outcome ready when all of the work is done, or 'stuck'.\n");
    let printed = fix(&sandbox);
    assert!(printed.contains("may also use this word for something else"), "{printed}");
    assert!(sandbox.read(FILE).contains("stuck: $pause"));
}
