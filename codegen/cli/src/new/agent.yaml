universalIdentifier: {uuid}
standardId: {uuid}
name: {name}
label: {title}
prompt: Say what the agent is to do.
modelId: auto
