# An invented workflow.
version: 1
id: visit
command: visit
description: Knocks once.
start: knock
steps:
  knock:
    prompt: { file: knock.md }
    permissions: { tools: [bash], bash: { mode: allow-list, allow: [{ executable: ls }] } }
    gate:
      artifactContract:
        maxChars: 100
        requiredHeadings: [{ level: 2, title: Door, guidance: Which one. }]
    transitions: { ready: $done, handoff: knock }
