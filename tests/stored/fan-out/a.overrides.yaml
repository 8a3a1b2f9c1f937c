tools:
  list: { route: GET /list, pages: { cursor: after, next: next } }
  label: { route: POST /label }
