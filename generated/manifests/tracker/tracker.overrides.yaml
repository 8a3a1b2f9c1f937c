version: 1
tools:
  list_issues:
    pages: { number: page, items: items }
