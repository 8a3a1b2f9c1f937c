# Invented recipes for the invented shop beside them.
version: "1"
generated_at: "2027-01-01T00:00:00Z"
recipes:
  - id: order
    title: Order
    description: Orders an item, pays, and waits until it is shipped.
    market: null
    required_tier: free
    async: true
    llm_required: false
    status: complete
    output_contract: What its steps give.
    x-input: { required: [name], properties: { name: { type: string } } }
    x-output: { item: item, state: wait.state }
    steps:
      - id: item
        tool: getItem
        description: Read the item.
        depends_on: []
        input_map: { name: $input.name }
        transport: rest
        external_call: none
      - id: add
        tool: addOrder
        description: Order it.
        depends_on: [item]
        input_map: { name: item.name, price: item.price }
        x-undo: { tool: cancelOrder, input_map: { name: $result.name } }
        transport: rest
        external_call: none
      - id: pay
        tool: pay
        description: Pay for it.
        depends_on: [add]
        input_map: { name: add.name }
        transport: rest
        external_call: none
      - id: ship
        tool: ship
        description: Have it shipped.
        depends_on: [pay]
        input_map: { name: $input.name }
        transport: rest
        external_call: none
      - id: wait
        tool: getOrder
        description: Wait until it is on its way.
        depends_on: [ship]
        input_map: { name: $input.name }
        x-until: wait.state == "shipped"
        transport: rest
        external_call: none

  - id: large_order
    title: Large order
    description: Orders an item once a person has approved that.
    market: null
    required_tier: free
    async: false
    llm_required: false
    status: complete
    output_contract: What its steps give.
    x-input: { required: [name], properties: { name: { type: string } } }
    steps:
      - id: item
        tool: getItem
        description: Read the item.
        depends_on: []
        input_map: { name: $input.name }
        transport: rest
        external_call: none
      - id: add
        tool: addOrder
        description: Order it with its note.
        depends_on: [item]
        input_map: { name: item.name, note: item.note }
        x-approve: Order {item.name}?
        transport: rest
        external_call: none

  - id: stock
    title: Stock
    description: Reads each item.
    market: null
    required_tier: free
    async: false
    llm_required: false
    status: complete
    output_contract: What its steps give.
    x-input: { required: [count], properties: { count: { type: integer } } }
    steps:
      - id: names
        tool: listItems
        description: List them.
        depends_on: []
        input_map: { count: $input.count }
        transport: rest
        external_call: none
      - id: items
        tool: getItem
        description: Read each.
        depends_on: [names]
        input_map: { name: $item }
        x-for-each: names
        max_items: 10000
        x-tolerate: [404]
        transport: rest
        external_call: none

  - id: restock
    title: Restock
    description: Orders each item.
    market: null
    required_tier: free
    async: false
    llm_required: false
    status: complete
    output_contract: What its steps give.
    x-input: { required: [count], properties: { count: { type: integer } } }
    x-output: { orders: orders }
    steps:
      - id: names
        tool: listItems
        description: List them.
        depends_on: []
        input_map: { count: $input.count }
        transport: rest
        external_call: none
      - id: orders
        tool: addOrder
        description: Order each.
        depends_on: [names]
        input_map: { name: $item }
        x-for-each: names
        max_items: 10000
        x-undo: { tool: cancelOrder, input_map: { name: $result.name } }
        transport: rest
        external_call: none

  - id: account
    title: Account
    description: Logs in, and reads the account.
    market: null
    required_tier: free
    async: false
    llm_required: false
    status: complete
    output_contract: What its steps give.
    x-input: { required: [password], properties: { password: { type: string, format: password } } }
    steps:
      - id: session
        tool: logIn
        description: Log in.
        depends_on: []
        input_map: { password: $input.password }
        transport: rest
        external_call: none
      - id: account
        tool: getAccount
        description: Read the account, once a person allows that.
        depends_on: [session]
        input_map: { X-Auth-Token: session.access_token }
        x-approve: Read the account?
        transport: rest
        external_call: none

  - id: chain
    title: Chain
    description: Follows ten items, each of which names the next.
    market: null
    required_tier: free
    async: false
    llm_required: false
    status: complete
    output_contract: What its steps give.
    x-input: { required: [name], properties: { name: { type: string } } }
    x-output: { last: s9.name }
    steps:
      - id: s0
        tool: getItem
        description: Read the next.
        depends_on: []
        input_map: { name: $input.name }
        transport: rest
        external_call: none
      - id: s1
        tool: getItem
        description: Read the next.
        depends_on: [s0]
        input_map: { name: s0.name }
        transport: rest
        external_call: none
      - id: s2
        tool: getItem
        description: Read the next.
        depends_on: [s1]
        input_map: { name: s1.name }
        transport: rest
        external_call: none
      - id: s3
        tool: getItem
        description: Read the next.
        depends_on: [s2]
        input_map: { name: s2.name }
        transport: rest
        external_call: none
      - id: s4
        tool: getItem
        description: Read the next.
        depends_on: [s3]
        input_map: { name: s3.name }
        transport: rest
        external_call: none
      - id: s5
        tool: getItem
        description: Read the next.
        depends_on: [s4]
        input_map: { name: s4.name }
        transport: rest
        external_call: none
      - id: s6
        tool: getItem
        description: Read the next.
        depends_on: [s5]
        input_map: { name: s5.name }
        transport: rest
        external_call: none
      - id: s7
        tool: getItem
        description: Read the next.
        depends_on: [s6]
        input_map: { name: s6.name }
        transport: rest
        external_call: none
      - id: s8
        tool: getItem
        description: Read the next.
        depends_on: [s7]
        input_map: { name: s7.name }
        transport: rest
        external_call: none
      - id: s9
        tool: getItem
        description: Read the next.
        depends_on: [s8]
        input_map: { name: s8.name }
        transport: rest
        external_call: none
