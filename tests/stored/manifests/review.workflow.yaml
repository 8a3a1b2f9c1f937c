# An invented workflow.
version: 1
id: review
command: review
description: Plans a change, then makes it.
start: plan
steps:
  plan:
    title: Plan the change
    prompt: { file: prompts/plan.md }
    gate:
      artifactContract:
        maxChars: 1000
        requiredHeadings:
          - { level: 2, title: Goal, guidance: What will change. }
    transitions: { ready: carry-out, handoff: plan }
  carry-out:
    title: Make the change
    prompt: { file: prompts/carry-out.md }
    maxToolCalls: 3
    permissions:
      tools: [read, bash]
      mcp: [notes/read_note]
      skills: [editing]
      bash: { mode: allow-list, allow: [{ executable: cargo, argsPrefix: [test] }] }
    transitions: { ready: $done, blocked: $pause }
