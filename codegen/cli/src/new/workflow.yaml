version: 1
id: {name}
command: {name}
description: Say what the workflow does.
start: work
steps:
  work:
    prompt: { file: {prompt} }
    permissions:
      tools: [read]
    transitions: { ready: $done, blocked: $pause }
