//! The codes of workflows.

use crate::diagnostic::Edit::{Add, Replace};

const FILE: &str = "ship.workflow.yaml";
const PROMPT: &str = "step.md";
const FOLDER: &[(&str, &str)] = &[
    (
        FILE,
        "\
version: 1
id: ship
command: ship
description: Ships a change.
start: plan
steps:
  plan:
    prompt: { file: step.md }
    gate:
      artifactContract:
        maxChars: 2000
        requiredHeadings: [{ level: 2, title: Goal, guidance: What will be true. }]
    transitions: { ready: set-up, handoff: plan }
  set-up:
    prompt: { file: step.md }
    workspace: { bindOn: [ready] }
    transitions: { ready: build, blocked: $pause }
  build:
    prompt: { file: step.md }
    agent: worker
    maxToolCalls: 20
    permissions:
      tools: [read, bash]
      bash: { mode: allow-list, allow: [{ executable: cargo, argsPrefix: [test] }] }
    transitions: { ready: $done, handoff: build }
",
    ),
    (PROMPT, "Go on with {{workflow.input}}.\n"),
];

codes! {
    OLDER_DIALECT = Error("schema/older-dialect") {
        summary: "a workflow is in the older Pi dialect",
        explanation: "The older dialect of Pi workflows has inline prompts, outcomes of any name, \
            `requires`, `subagent` and `gate.provider`, under the same `version: 1`. Each change \
            that the file needs has a diagnostic, and the other checks see the file as it will be \
            once you have followed them. `agentbind check --fix` makes the changes that leave no \
            choice, such as moving an inline prompt to a file, or naming an outcome by where it leads.",
        right: FOLDER,
        wrong: &[Replace(FILE, "prompt: { file: step.md }", "prompt: Write a plan.")],
    }
    UNKNOWN_STEP = Error("workflow/unknown-step") {
        summary: "`start` or a transition names no step",
        explanation: "`start` names a key of `steps`. So does a transition, unless it is `$done` \
            or `$pause`.",
        right: FOLDER,
        wrong: &[Replace(FILE, "ready: build", "ready: biuld")],
    }
    DEAD_END = Error("workflow/dead-end") {
        summary: "a run can get to a step from which it cannot end",
        explanation: "No chain of transitions leads from the step to `$done`. `$pause` is not an \
            end: a resumed run goes on at the same step.",
        right: FOLDER,
        wrong: &[Replace(FILE, "ready: $done", "ready: plan")],
    }
    UNREACHABLE_STEP = Warning("workflow/unreachable-step") {
        summary: "no run gets to a step",
        explanation: "No chain of transitions leads from `start` to the step. A handler still \
            needs a method for it.",
        right: FOLDER,
        wrong: &[Replace(FILE, "ready: set-up", "ready: build")],
    }
    UNUSUAL_TRANSITION = Warning("workflow/unusual-transition") {
        summary: "an outcome does not lead where Pi expects",
        explanation: "In Pi, `ready` leads to another step or `$done`, `blocked` to `$pause`, \
            `handoff` to its own step and `gaps` to an earlier one, and a step with a gate has a \
            `handoff`. Some releases refuse a file that differs. The agentbind driver follows any \
            transition.",
        right: FOLDER,
        wrong: &[Replace(FILE, "blocked: $pause", "blocked: plan")],
    }
    MISSING_PROMPT = Error("workflow/missing-prompt") {
        summary: "a prompt file is missing or cannot be read",
        explanation: "`prompt.file` is a path from the folder of the workflow file.",
        right: FOLDER,
        wrong: &[Replace(FILE, "step.md", "steps.md")],
    }
    PROMPT_OUTSIDE = Error("workflow/prompt-outside") {
        summary: "a prompt file is outside the workflow's folder",
        explanation: "Neither `..` nor a symbolic link may lead out of the folder that holds the \
            workflow file.",
        right: FOLDER,
        wrong: &[Replace(FILE, "step.md", "../step.md")],
    }
    UNKNOWN_VARIABLE = Error("workflow/unknown-variable") {
        summary: "a prompt uses a variable that does not exist",
        explanation: "Any text in double braces, with no other brace in it, is a variable. The \
            format has no escape, so to show such text to a model, put a space between the braces.",
        right: FOLDER,
        wrong: &[Replace(PROMPT, "workflow.input", "workflow.inptu")],
    }
    DUPLICATE_NAME = Error("workflow/duplicate-name") {
        summary: "two workflows have one `id` or one `command`",
        explanation: "Pi finds a workflow by either, so each must be unique.",
        right: FOLDER,
        wrong: &[Add("tidy.workflow.yaml", "\
version: 1
id: tidy
command: ship
description: Tidies up.
start: tidy
steps:
  tidy: { prompt: { file: step.md }, transitions: { ready: $done } }
")],
    }
    NAME_CLASH = Error("workflow/name-clash") {
        summary: "two ids become one Rust name",
        explanation: "A module is an id in snake case, and a variant of `Step` is one in Pascal \
            case. Ids that differ only in their hyphens can meet in either.",
        right: FOLDER,
        wrong: &[
            Replace(FILE, "start: plan", "start: set--up"),
            Replace(FILE, "  plan:", "  set--up:"),
            Replace(FILE, "handoff: plan", "handoff: set--up"),
        ],
    }
    BLANK_TEXT = Error("workflow/blank-text") {
        summary: "a description or a title is only white space",
        explanation: "Pi trims these, and refuses one that is then empty.",
        right: FOLDER,
        wrong: &[Replace(FILE, "Ships a change.", "' '")],
    }
    SECOND_WORKSPACE = Error("workflow/second-workspace") {
        summary: "more than one step binds a workspace",
        explanation: "A run has one workspace. Every step after the one that binds it works there.",
        right: FOLDER,
        wrong: &[Replace(FILE, "    agent:", "    workspace: { bindOn: [ready] }\n    agent:")],
    }
    GATED_WORKSPACE = Error("workflow/gated-workspace") {
        summary: "a step has both a workspace and a gate",
        explanation: "`ready` either binds a workspace or submits an artifact. Use two steps.",
        right: FOLDER,
        wrong: &[Replace(FILE, "    workspace:", "    gate: {}\n    workspace:"),
            Replace(FILE, "blocked: $pause", "handoff: set-up")],
    }
    UNUSED_WORKSPACE = Error("workflow/unused-workspace") {
        summary: "no step follows the one that binds the workspace",
        explanation: "A workspace is bound on `ready`, for the steps that follow. So the step needs \
            a `ready` that leads to a step, not to `$done` or `$pause`.",
        right: FOLDER,
        wrong: &[Replace(FILE, "ready: build", "ready: $done")],
    }
    GATE_WITHOUT_READY = Error("workflow/gate-without-ready") {
        summary: "a step has a gate but no `ready`",
        explanation: "A step submits its artifact with `ready`, and an approval follows that \
            transition.",
        right: FOLDER,
        wrong: &[Replace(FILE, "ready: set-up, ", "")],
    }
    UNMEETABLE_CONTRACT = Warning("workflow/unmeetable-contract") {
        summary: "a gate's required headings do not fit in its `maxChars`",
        explanation: "Every artifact is either too long or lacks a heading, so the step runs until \
            it reaches `maxStepVisits`.",
        right: FOLDER,
        wrong: &[Replace(FILE, "maxChars: 2000", "maxChars: 2")],
    }
    BUDGET_HANDOFF = Error("workflow/budget-handoff") {
        summary: "a step with a tool budget does not hand off to itself",
        explanation: "An `agent` that uses up `maxToolCalls` ends with `handoff`, and goes on in a \
            fresh visit. So the step needs a `handoff` that leads to itself.",
        right: FOLDER,
        wrong: &[Replace(FILE, "handoff: build", "handoff: plan")],
    }
    BASH_WITHOUT_TOOL = Error("workflow/bash-without-tool") {
        summary: "commands are allowed, but the tool `bash` is not",
        explanation: "With a mode other than `deny`, `permissions.tools` must list `bash`.",
        right: FOLDER,
        wrong: &[Replace(FILE, "[read, bash]", "[read]")],
    }
    IDLE_PERMISSION = Warning("workflow/idle-permission") {
        summary: "a permission allows nothing",
        explanation: "The tool `bash` runs nothing until `permissions.bash` allows commands. An \
            allow-list never lets a shell run, nor a program such as `env` or `xargs`, even if it \
            lists one.",
        right: FOLDER,
        wrong: &[Replace(FILE, "executable: cargo", "executable: sh")],
    }
    NO_MCP_SERVER = Warning("workflow/no-mcp-server") {
        summary: "a step has the tool `mcp`, and no server that it may call",
        explanation: "The tool `mcp` allows no call by itself. Each call must be of a server or a \
            `server/tool` in `permissions.mcp`.",
        right: FOLDER,
        wrong: &[Replace(FILE, "[read, bash]", "[read, bash, mcp]")],
    }
    UNKNOWN_MCP_TOOL = Warning("workflow/unknown-mcp-tool") {
        summary: "a step allows an MCP tool that its server's catalog lacks",
        explanation: "A `server/tool` in `permissions.mcp` is looked up in the catalog that is named \
            as the server, if there is one. The tool that was meant would be refused.",
        right: FOLDER,
        wrong: &[
            Add("notes.tools.yaml", "tools: [{ name: search, inputSchema: { type: object } }]\n"),
            Replace(FILE, "tools: [read, bash]", "tools: [read, bash]\n      mcp: [notes/serach]"),
        ],
    }
    MERGE_KEY = Warning("workflow/merge-key") {
        summary: "a workflow has a YAML merge key, which Pi does not read",
        explanation: "agentbind merges what `<<` names. Pi takes it for an unknown key and refuses \
            the file. Both read anchors and aliases.",
        right: FOLDER,
        wrong: &[Replace(FILE, "agent: worker", "<<: { agent: worker }")],
    }
    REPEATED_ARGUMENT = Warning("workflow/repeated-argument") {
        summary: "a prefix of arguments holds one word twice",
        explanation: "The schema allows it and so does the agentbind driver, but some releases of \
            Pi refuse the file.",
        right: FOLDER,
        wrong: &[Replace(FILE, "[test]", "[test, -v, -v]")],
    }
}
