# An invented workflow for examples/tour: one step runs a recipe, and the next asks an agent.
version: 1
id: research
command: research
description: Turns a screen into an approved note on one company.
start: gather
steps:
  gather:
    title: Screen and rate companies
    prompt: { file: prompts/research/gather.md }
    maxToolCalls: 2
    permissions: { mcp: [market/screen_stocks, market/rate_stocks] }
    transitions: { ready: assess, blocked: $pause }
  assess:
    title: Ask the analyst for a pick
    prompt: { file: prompts/research/assess.md }
    gate:
      artifactContract:
        maxChars: 1000
        requiredHeadings:
          - { level: 2, title: Pick, guidance: One company and the reason. }
          - { level: 2, title: Risks, guidance: What would prove the pick wrong. }
    transitions: { ready: $done, handoff: assess }
