# An invented workflow that uses each part of the format.
version: 1
id: work
command: work
description: Takes a request from a plan to a reviewed change.
start: plan
maxStepVisits: 3
summaryMaxChars: 200
steps:
  plan:
    title: Write a plan
    prompt: { file: prompts/work/plan.md }
    permissions: { tools: [read], mcp: [wiki, tracker/get_issue], skills: [planning] }
    gate:
      artifactContract:
        maxChars: 2000
        requiredHeadings:
          - { level: 2, title: Goal, guidance: What will be true afterwards. }
    transitions: { ready: set-up, blocked: $pause, handoff: plan }
  set-up:
    title: Make a work tree
    prompt: { file: prompts/work/set-up.md }
    workspace: { bindOn: [ready], allowedRoots: [trees] }
    transitions: { ready: build }
  build:
    title: Make the change
    prompt: { file: prompts/work/build.md }
    agent: worker
    maxToolCalls: 3
    permissions:
      tools: [read, edit, bash]
      bash:
        mode: allow-list
        allow:
          - { executable: cargo, argsPrefix: [test] }
          - { executable: git, argsPrefixes: [[status], [diff, --stat]] }
    transitions: { ready: $done, gaps: plan, blocked: $pause, handoff: build }
