# Invented recipes. They run on Gitea, whose operations the catalog beside them imitates.
version: "1"
generated_at: "2027-01-01T00:00:00Z"
recipes:
  - id: provision
    title: Provision
    description: Creates an organisation with a team and repositories.
    market: null
    required_tier: free
    async: false
    llm_required: false
    status: complete
    output_contract: urls has the address of each repository.
    x-input:
      required: [name, repo_names, hook_url]
      properties:
        name: { type: string }
        repo_names: { type: array, items: { type: string } }
        hook_url: { type: string }
    x-output:
      urls: repos[*].url
    steps:
      - id: plan
        tool: builtin:data
        description: Have a person approve the whole job.
        depends_on: []
        input_map: { org: $input.name, repos: $input.repo_names, hook: $input.hook_url }
        x-approve: Create {$input.name} with {length($input.repo_names)} repositories?
        transport: rest
        external_call: none
      - id: org
        tool: orgCreate
        description: Create the organisation.
        depends_on: [plan]
        input_map: { username: plan.org }
        x-undo:
          tool: orgDelete
          input_map: { org: $result.name }
        transport: rest
        external_call: none
      - id: team
        tool: orgCreateTeam
        description: Create a team that may write to every repository.
        depends_on: [org]
        input_map: { org: org.name }
        fixed_params:
          name: developers
          includes_all_repositories: true
          units_map: { repo.code: write }
        x-undo:
          tool: orgDeleteTeam
          input_map: { id: $result.id }
        transport: rest
        external_call: none
      - id: repos
        tool: recipe:repository
        description: Create each repository.
        depends_on: [plan, org, team]
        x-for-each: plan.repos
        max_items: 20
        input_map: { org: org.name, name: $item, hook_url: plan.hook }
        transport: rest
        external_call: none

  - id: repository
    title: Repository
    description: Creates a repository that has a webhook.
    market: null
    required_tier: free
    async: false
    llm_required: false
    status: complete
    output_contract: url is the address of the repository.
    x-input:
      required: [org, name, hook_url]
      properties:
        org: { type: string }
        name: { type: string }
        hook_url: { type: string }
    x-output:
      url: create.html_url
    steps:
      - id: create
        tool: createOrgRepo
        description: Create the repository.
        depends_on: []
        input_map: { org: $input.org, name: $input.name }
        x-undo:
          tool: repoDelete
          input_map: { owner: $input.org, repo: $result.name }
        transport: rest
        external_call: none
      - id: hooks
        tool: repoListHooks
        description: List the webhooks that the server gave it by default.
        depends_on: [create]
        input_map: { owner: $input.org, repo: create.name }
        x-pages: 5
        transport: rest
        external_call: none
      - id: hook
        tool: repoCreateHook
        description: Add the webhook, unless one has its URL.
        depends_on: [create, hooks]
        x-when: "!hooks[*][?@.config.url == $input.hook_url]"
        input_map: { owner: $input.org, repo: create.name, config.url: $input.hook_url }
        fixed_params: { type: gitea, active: true, config.content_type: json }
        x-undo:
          tool: repoDeleteHook
          input_map: { owner: $input.org, repo: create.name, id: $result.id }
        transport: rest
        external_call: none
