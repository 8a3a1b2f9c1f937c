version: 1
tools:
  repoListHooks:
    pages: { number: page }
