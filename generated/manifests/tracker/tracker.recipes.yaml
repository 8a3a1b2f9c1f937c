# An invented recipe for the invented tracker beside it.
version: "1"
generated_at: "2026-12-26T00:00:00Z"
recipes:
  - id: release_notes
    title: Release notes
    description: Publishes a release that names the closed issues, if there are any.
    market: null
    required_tier: free
    async: true
    llm_required: false
    status: complete
    output_contract: url is where the release can be read.
    x-input:
      type: object
      required: [repo]
      properties:
        repo: { type: string }
        version: { type: string, default: next }
        token: { type: string }
    x-output:
      url: wait.url
      issues: detail[*]
      statuses: detail#status
    steps:
      - id: list
        tool: list_issues
        description: List the closed issues.
        depends_on: []
        input_map: { repo: $input.repo }
        fixed_params: { state: closed }
        x-pages: 20
        transport: rest
        external_call: none
      - id: detail
        tool: get_issue
        description: Read each issue that is no chore.
        depends_on: [list]
        x-for-each: list[*].items[*]
        max_items: 50
        x-when: $item.kind != "chore"
        input_map: { repo: $input.repo, number: $item.number }
        x-tolerate: [404]
        transport: rest
        external_call: none
      - id: publish
        tool: create_release
        description: Create the release.
        depends_on: [list, detail]
        x-when: list[0].total > 0
        x-text: { title: "{$input.version}: {list[0].total} issues" }
        input_map: { repo: $input.repo, token: "$input.token?", meta.issue_ids: "detail[*].id" }
        fixed_params: { meta.source: tracker }
        x-open: [draft]
        transport: rest
        external_call: none
      - id: wait
        tool: get_release
        description: Wait until it is built.
        depends_on: [publish]
        input_map: { id: publish.id }
        x-until: wait.state == "ready"
        transport: rest
        external_call: none
