//! Steps that run recipes, build data, ask for approval or can be undone, as the build sees them.

use std::fs;

use agentbind_build::internal::diagnostic::codes;
use agentbind_build::internal::load::Files;
use agentbind_build::internal::plan::lower;
use agentbind_build::internal::{Options, analyze};
use agentbind_core::plan::{Action, Callee, Plan};
use agentbind_core::recipe::{ExternalCall, Protocol, Tier};
use serde_json::{Value, json};

use crate::downstream::{Downstream, checkout};
use crate::folder::{Folder, recipe, recipes, step, with};

const FIXTURES: &str = "tests/recipes/fixtures/steps";

/// The fixtures, with the first `old` of each edit replaced.
#[track_caller]
fn edited(edits: &[(&str, &str)]) -> Folder {
    let names = ["org.recipes.yaml", "parts.recipes.yaml", "forge.tools.yaml"];
    let mut texts = names.map(|it| fs::read_to_string(checkout().join(FIXTURES).join(it)).unwrap());
    for (old, new) in edits {
        let text = texts.iter_mut().find(|text| text.contains(old)).expect(old);
        *text = text.replacen(old, new, 1);
    }
    names.iter().zip(texts).fold(Folder::default(), |folder, (name, text)| folder.text(name, &text))
}

/// The fixtures' tools, with these recipes.
fn of_recipes(all: impl Into<Vec<Value>>) -> Folder {
    let tools = fs::read_to_string(checkout().join(FIXTURES).join("forge.tools.yaml")).unwrap();
    Folder::default().text("forge.tools.yaml", &tools).json("x.recipes.json", recipes(all))
}

#[track_caller]
fn plan(folder: &Folder, id: &str) -> Plan {
    lower(folder.valid().project.recipes.iter().find(|it| it.id() == id).unwrap()).plan
}

/// What is replaced, by what, the code and the text that it points at, and words of its message.
#[rustfmt::skip]
const MISTAKES: &[(&str, &str, &str, &str)] = &[
    // A recipe as a tool.
    ("recipe:repository", "recipe:repositry", "recipe/unknown-tool repositry", "did you mean `repository`"),
    ("tool: list_hooks", "tool: recipe:provision", "recipe/cycle repository", "`provision` runs `repository` runs `provision`"),
    ("tool: review", "tool: recipe:audit", "recipe/cycle audit", "`audit` runs `audit`"),
    ("name: $item }", "name: $item, uri: $item }", "recipe/unknown-parameter uri", "did you mean `url`"),
    ("org: org.name, name", "org: org.id, name", "recipe/type-mismatch org.id", "takes string"),
    ("review.org: org.name", "review.org: org.name, review.usr: org.name", "recipe/unknown-parameter usr", "did you mean `user`"),
    ("review.org: org.name", "review.user: org.name", "recipe/incomplete-parameter review.user", "also needs `org`"),
    ("x-tolerate: [failed]", "fixed_params: { review.pin: '1' }", "recipe/fixed-secret fixed_params", "compiled in"),
    ("repos[*].id", "repos[*].di", "recipe/unknown-field di", "did you mean `id`"),
    ("audit.review.score", "audit.review.scor", "recipe/unknown-field scor", "did you mean `score`"),
    ("hook: \"repos[0].hook\"", "hook: \"repos[0].repo.state\"", "recipe/type-mismatch repos[0].repo.state", "takes integer"),
    ("text: summary.title", "text: \"repos[0].topic\"", "recipe/may-be-absent topic", "may be absent"),
    ("audit.review.score", "audit#status", "recipe/unknown-field #status", "is no call"),
    ("x-tolerate: [failed]", "x-pages: 2", "recipe/no-paging x-pages", "is no call"),
    ("x-tolerate: [failed]", "x-until: audit.review", "recipe/not-repeatable x-until", "is no call"),
    ("[failed]", "[failed, 404]", "recipe/never-tolerated 404", "write `failed`"),
    ("[failed]", "[refused]", "recipe/never-tolerated refused", "write `failed`"),
    ("[failed]", "[fail]", "schema/unknown-value fail", "did you mean `failed`"),
    // One mistake inside gives no more in its callers.
    ("tool: create_repo", "tool: create_rep", "recipe/unknown-tool create_rep", "did you mean"),
    ("hook: hook.id }", "hook: hook.di }", "recipe/unknown-field di", "did you mean `id`"),
    ("x-output: { id", "x-ouput: { id", "schema/mistyped-key x-ouput", "did you mean `x-output`"),
    ("id: repository", "id: Repository", "schema/invalid-value Repository", "lower-case"),
    // Data.
    ("tool: builtin:data\n        description: Sum", "tool: builtin:dta\n        description: Sum", "recipe/unknown-tool builtin:dta", "did you mean `builtin:data`"),
    ("summary.title", "summary.titel", "recipe/unknown-field titel", "did you mean `title`"),
    ("summary.title", "summary.count", "recipe/type-mismatch summary.count", "gets integer"),
    ("summary.title", "summary.owner.id", "recipe/type-mismatch summary.owner.id", "gets integer"),
    ("summary.title", "summary.tags", "recipe/type-mismatch summary.tags", "array of string"),
    ("summary: summary", "summary: summary.states[0].x", "recipe/not-an-object x", "\"new\" or \"old\""),
    ("lines[*].line", "lines[*].lien", "recipe/unknown-field lien", "did you mean `line`"),
    ("$item.topic?", "$item.topic", "recipe/may-be-absent topic", "may be absent"),
    ("\"states[0]\"", "\"states[1]\"", "recipe/array-gap [1]", "nothing sets `states[0]`"),
    ("owner.kind: team", "owner.id: 1", "recipe/set-twice owner.id", "both `input_map` and"),
    ("summary: summary", "summary: summary#headers", "recipe/unknown-field #headers", "is no call"),
    ("x-for-each: repos\n", "x-for-each: repos\n        x-tolerate: [failed]\n", "recipe/never-tolerated failed", "makes no call"),
    ("x-for-each: repos\n", "x-for-each: repos\n        x-pages: 2\n", "recipe/no-paging x-pages", "is no call"),
    // Approvals.
    ("Create {$input.team}?", "Create {$input.taem}?", "recipe/unknown-field taem", "did you mean `team`"),
    ("Create {$input.team}?", "Create {$input.names}?", "recipe/not-text $input.names", "cannot stand in text"),
    ("Create {$input.team}?", "Create {$input.team?}", "recipe/required-parameter ?", "cannot leave it out"),
    ("Create {$input.team}?", "true", "schema/wrong-type true", "string"),
    ("x-approve:", "x-approval:", "schema/mistyped-key x-approval", "did you mean `x-approve`"),
    ("max_items: 5", "max_items: 5\n        x-approve: Create {$item}?", "recipe/unknown-start $item", "all the calls"),
    ("x-for-each: repos\n", "x-for-each: repos\n        x-approve: '{repos[$index].id}'\n", "recipe/bad-index [$index]", "all the calls"),
    ("max_items: 5", "max_items: 5\n        x-approve: '{audit.review.score}'", "recipe/missing-dependency audit", "add `audit`"),
    // Undos.
    ("tool: delete_org", "tool: delete_orgs", "recipe/unknown-tool delete_orgs", "did you mean `delete_org`"),
    ("tool: delete_org", "tool: recipe:audit", "recipe/bad-undo recipe:audit", "a server's tool"),
    ("tool: delete_org", "tool: builtin:data", "recipe/bad-undo builtin:data", "a server's tool"),
    ("tool: delete_org", "tool: agent:critic", "recipe/bad-undo agent:critic", "a server's tool"),
    ("          tool: delete_org\n", "", "schema/missing-property x-undo", "`tool`"),
    ("          input_map: { id: $result.id }", "          input_mpa: { id: $result.id }", "schema/unknown-property input_mpa", "did you mean `input_map`"),
    ("          input_map: { id: $result.id }\n", "", "recipe/bad-undo delete_org", "also needs `id`"),
    ("{ id: $result.id }", "{ di: $result.id }", "recipe/unknown-parameter di", "did you mean `id`"),
    ("$result.id", "$result.di", "recipe/unknown-field di", "did you mean `id`"),
    ("$result.id", "$result.name", "recipe/type-mismatch $result.name", "takes integer"),
    ("$result.id", "org.id", "recipe/unknown-start org", "did you mean `$result`"),
    ("$result.id", "$item.id", "recipe/unknown-start $item", "no `$item`"),
    ("Undoing {$input.team}", "Undoing {$result}", "recipe/not-text $result", "cannot stand in text"),
    ("force: true", "force: 1", "recipe/refused-value 1", "`delete_org` refuses"),
    ("name: $input.team }", "name: $result.name }", "recipe/unknown-start $result", "`x-undo`"),
    ("ids: repos[*].id", "ids: $result", "recipe/unknown-start $result", "`x-undo`"),
    ("input_map: { repo: create.id }", "input_map: { repo: create.id }\n        x-undo: { tool: delete_repo }", "recipe/bad-undo x-undo", "nothing to undo"),
    ("x-tolerate: [failed]", "x-undo: { tool: delete_repo }", "recipe/bad-undo x-undo", "nothing to undo"),
    ("x-for-each: repos\n", "x-for-each: repos\n        x-undo: { tool: delete_repo }\n", "recipe/bad-undo x-undo", "nothing to undo"),
    ("max_items: 5", "max_items: 5\n        x-undo: { tool: delete_repo, input_map: { id: $item } }", "recipe/type-mismatch $item", "takes integer"),
];

#[test]
fn each_planted_mistake_is_one_diagnostic_at_its_place() {
    assert_eq!(edited(&[]).rendered(), "");
    let mut wrong = Vec::new();
    for (old, new, problem, words) in MISTAKES {
        let folder = edited(&[(old, new)]);
        if folder.problems() != [*problem] || !folder.rendered().contains(words) {
            let found = folder.rendered();
            wrong.push(format!("`{new}` should give `{problem}` and say {words}:\n{found}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_plan_has_each_action_approval_and_undo() {
    let plan = plan(&edited(&[]), "provision");
    let [tell, org, repos, lines, summary, audit] = &plan.steps[..] else { panic!() };
    assert_eq!(
        json!([org.approve, org.undo]),
        json!([
            { "parameter": "x-approve", "source": { "text": "Create {$input.team}?" } },
            {
                "id": "org", "fixed": { "force": true }, "open": [],
                "setters": [
                    { "parameter": "id", "source": { "value": "$result.id" } },
                    { "parameter": "reason", "source": { "text": "Undoing {$input.team}" }, "optional": true },
                ],
            },
        ])
    );
    assert_eq!(
        (&*repos.tool.name, repos.tool.read_only, repos.protocol),
        ("recipe:repository", false, Protocol::Mcp)
    );
    assert_eq!((audit.tool.read_only, &audit.tool.secrets[..]), (true, &["review".to_owned()][..]));
    assert_eq!(
        (&summary.action, &*summary.tool.name, summary.tool.read_only),
        (&Action::Data, "builtin:data", true)
    );
    let of_paths = summary.setters.iter().filter(|it| !it.is_text());
    assert!(
        of_paths
            .into_iter()
            .all(|it| it.optional && it.nullable && it.nullable_elements && !it.joined)
    );
    // `tell` reads a hook that may have been skipped inside, and the others read only what is sure.
    assert_eq!([tell.has_gaps, lines.has_gaps, summary.has_gaps], [true, false, false]);
    assert!(self::plan(&edited(&[("$item.id", "$item.hook")]), "provision").steps[3].has_gaps);

    let calls: Vec<_> = plan.calls().map(|it| &*it.tool.name).collect();
    assert_eq!(
        calls.join(" "),
        "announce create_org delete_org create_repo delete_repo list_hooks add_hook review"
    );
    let callee = |step: &agentbind_core::plan::Step| match &step.action {
        Action::Call => Callee::Tool(step.tool.clone()),
        Action::Data => Callee::Data,
        Action::Run(plan) => Callee::Plan(plan.clone()),
    };
    let callees =
        plan.steps.iter().flat_map(|it| [Some(it), it.undo.as_deref()]).flatten().map(callee);
    assert_eq!(Plan::from_json(&json!(plan).to_string(), callees.collect()).unwrap(), plan);
}

#[test]
fn cost_tier_and_consent_add_up() {
    let cost = |folder: &Folder| lower(&folder.valid().project.recipes[0]).cost().to_string();
    let (folder, paid) = (edited(&[]), edited(&[("finmagine_free_tier", "byo_key")]));
    assert_eq!(cost(&folder), "at most 18, and at most 1 paid");
    assert_eq!(cost(&edited(&[("        max_items: 5\n", "")])), "no bound, and at most 1 paid");
    let [free, paid] = [folder, paid].map(|it| plan(&it, "provision"));
    assert_eq!(
        (free.terms.tier, free.is_paid(), paid.is_paid()),
        (Some(Tier::ApiPro), false, true)
    );
    assert_eq!(paid.terms.payers, [("audit".to_owned(), ExternalCall::ByoKey)].into());
    let each = edited(&[
        ("x-tolerate: [failed]", "x-for-each: $input.names"),
        ("audit.review", "audit[0].review"),
    ]);
    assert_eq!(each.problems(), ["recipe/unbounded-cost x-for-each"]);
}

#[test]
fn secrets_are_followed_through_recipes_and_data() {
    let made = |edits: &[(&str, &str)]| plan(&edited(edits), "provision").made_secret;
    let key = ("hook: hook.id }", "hook: hook.id, made: hook }");
    let fewer = [("      repos: repos\n", ""), ("      summary: summary\n", "")];
    assert_eq!(made(&[]), None);
    assert_eq!(made(&[key]).as_deref(), Some("repos"));
    assert_eq!(made(&[key, fewer[0]]).as_deref(), Some("summary"));
    assert_eq!(made(&[key, fewer[0], fewer[1], ("[*].id", "[*].made.id")]), None);
    assert_eq!(
        made(&[key, fewer[0], fewer[1], ("[*].id", "[*].made.key")]).as_deref(),
        Some("ids")
    );

    let steps = [
        step(
            "hold",
            "builtin:data",
            json!({ "input_map": { "a": "$input.code", "b": "$input.org" } }),
        ),
        step(
            "use",
            "review",
            json!({ "depends_on": ["hold"], "input_map": { "pin": "hold.a", "org": "hold.b" } }),
        ),
    ];
    let text = json!({ "type": "string" });
    let input = json!({ "required": ["code", "org"], "properties": { "code": text, "org": text } });
    let folder = of_recipes([with(recipe("sample", steps), json!({ "x-input": input }))]);
    assert_eq!(plan(&folder, "sample").input.unwrap().secrets, ["code"]);
}

#[test]
fn a_selection_or_a_lone_file_brings_the_recipes_that_it_runs() {
    let listed = |analysis: agentbind_build::internal::Analysis| {
        assert!(analysis.diagnostics.is_empty(), "{:?}", analysis.diagnostics);
        let all = analysis.project.recipes.iter();
        Vec::from_iter(all.map(|it| format!("{} {}", it.id(), it.is_selected))).join(", ")
    };
    let expected = "provision true, repository false, audit false";
    let mut folder = edited(&[(
        "tool: recipe:audit\n        description: Leave",
        "tool: x\n        description: Leave",
    )]);
    folder.options.recipes = vec!["provision".into()];
    let folder = folder.text("agentbind.yaml", "tools: { forge: [announce] }");
    assert_eq!(listed(folder.analysis()), expected);
    assert!(
        folder.bindings().contains("RECIPES: &[&RecipeInfo] = &[&recipes::provision::RECIPE];")
    );
    let file = checkout().join(FIXTURES).join("org.recipes.yaml");
    assert_eq!(listed(analyze(&[file], &Files::default(), &Options::default())), expected);

    let elsewhere = recipes([recipe("far", [step("a", "recipe:audit", json!({}))])]);
    let folder = edited(&[]).json("other/far.recipes.json", elsewhere);
    assert_eq!(folder.problems(), ["recipe/unknown-tool audit"]);
}

#[test]
fn what_would_grow_without_bound_is_refused_once() {
    let tower = |levels: usize, width: usize, keys: Value| {
        let level = |n: usize| {
            let tool = if n == 0 { "review".to_owned() } else { format!("recipe:r{}", n - 1) };
            let steps =
                Vec::from_iter((0..width).map(|it| step(&format!("s{it}"), &tool, json!({}))));
            with(recipe(&format!("r{n}"), steps), keys.clone())
        };
        of_recipes(Vec::from_iter((0..=levels).rev().map(level))).problems()
    };
    assert_eq!(tower(8, 1, json!({})), [""; 0]);
    assert_eq!(tower(40, 1, json!({})), ["limit/recipe-size r8"]);
    assert_eq!(tower(40, 10, json!({ "x-output": { "a": "s0" } })), ["limit/recipe-size r2"]);
    let wide = Value::from_iter((0..50).map(|it| (format!("f{it}"), "s0")));
    assert_eq!(tower(8, 1, json!({ "x-output": wide })), ["limit/recipe-size \"r2\""]);

    let doubled = |n: usize| {
        let keys = match n.checked_sub(1).map(|it| format!("d{it}")) {
            Some(last) => json!({ "depends_on": [last], "input_map": { "a": last, "b": last } }),
            None => json!({ "fixed_params": { "a": 1 } }),
        };
        step(&format!("d{n}"), "builtin:data", keys)
    };
    let folder = of_recipes([recipe("sample", Vec::from_iter((0..20).map(doubled)))]);
    assert_eq!(folder.codes(), ["limit/recipe-size"]);
}

#[test]
fn a_write_that_can_do_without_its_approval_is_warned_of() {
    let list = |id: &str, keys| {
        step(id, "list_hooks", with(json!({ "fixed_params": { "repo": 1 } }), keys))
    };
    let ask = |keys| {
        let plain =
            json!({ "depends_on": ["list"], "x-approve": "Go?", "fixed_params": { "ok": "yes" } });
        step("ask", "builtin:data", with(plain, keys))
    };
    let warns = |listing: Value, asking: Value, writing: Value| {
        let write =
            step("write", "announce", with(json!({ "depends_on": ["list", "ask"] }), writing));
        let when = json!({ "x-when": "list.hooks" });
        let inner = |id, keys| recipe(id, [list("list", json!({})), ask(keys)]);
        let sample = recipe("sample", [list("list", listing), asking, write]);
        match &of_recipes([sample, inner("sure", json!({})), inner("unsure", when)]).problems()[..]
        {
            [] => false,
            [only] if only == "recipe/skippable-approval \"write\"" => true,
            other => panic!("{other:?}"),
        }
    };
    let (none, when, each) =
        (json!({}), json!({ "x-when": "list.hooks" }), json!({ "x-for-each": "list.hooks" }));
    let (tolerates, shows) =
        (json!({ "x-tolerate": ["failed"] }), json!({ "x-approve": "{length(list.hooks)}?" }));
    let filtered = with(each.clone(), json!({ "x-when": "$item.url" }));
    let reads = |path: &str| json!({ "input_map": { "text": path } });
    let runs = |id: &str, keys: &Value| step("ask", &format!("recipe:{id}"), keys.clone());
    #[rustfmt::skip]
    let cases = [
        (&none, ask(none.clone()), none.clone(), false),
        (&none, ask(when.clone()), none.clone(), true),
        (&none, ask(when.clone()), when.clone(), false),
        (&none, ask(when.clone()), reads("ask.ok"), false),
        (&none, ask(when.clone()), reads("ask.ok ?? \"no\""), true),
        (&none, ask(when.clone()), json!({ "x-when": "ask.ok && list.hooks[0]" }), false),
        (&none, ask(when.clone()), json!({ "x-when": "ask.ok || list.hooks[0]" }), true),
        (&none, ask(when.clone()), json!({ "x-approve": "Sure?" }), false),
        (&tolerates, ask(shows.clone()), none.clone(), true),
        (&tolerates, ask(shows.clone()), reads("list.hooks[0].url"), false),
        (&none, ask(each.clone()), none.clone(), true),
        (&none, ask(each.clone()), reads("join(ask[*].ok, \"\")"), false),
        (&none, ask(each.clone()), json!({ "x-text": { "text": "{length(ask)}" } }), true),
        (&none, ask(each.clone()), each.clone(), false),
        (&none, ask(filtered.clone()), each.clone(), true),
        (&none, ask(filtered.clone()), json!({ "x-for-each": "ask[*]" }), false),
        (&none, ask(filtered.clone()), with(each.clone(), reads("ask[$index].ok")), false),
        (&none, runs("sure", &none), none.clone(), false),
        (&none, runs("sure", &tolerates), none.clone(), true),
        (&none, runs("unsure", &none), none.clone(), true),
        (&none, runs("unsure", &none), reads("ask.ask.ok"), false),
        (&none, runs("unsure", &none), reads("ask.list.hooks[0].url"), true),
    ];
    for (listing, asking, writing, expected) in cases {
        assert_eq!(
            warns(listing.clone(), asking.clone(), writing.clone()),
            expected,
            "{asking} {writing}"
        );
    }
}

#[test]
fn an_undo_travels_as_its_step_does_if_it_can() {
    let protocol = |transport: &str, routes: &[&str]| {
        let routes = routes.iter().map(|tool| (*tool, json!({ "route": format!("POST /{tool}") })));
        let undo = json!({ "tool": "delete_org", "input_map": { "id": "$result.id" } });
        let steps = [step("a", "create_org", json!({ "transport": transport, "x-undo": undo }))];
        let folder = of_recipes([recipe("sample", steps)]);
        let folder =
            folder.json("forge.overrides.json", json!({ "tools": Value::from_iter(routes) }));
        plan(&folder, "sample").steps[0].undo.as_ref().unwrap().protocol
    };
    assert_eq!(protocol("rest", &["create_org", "delete_org"]), Protocol::Rest);
    assert_eq!(protocol("mcp", &["create_org", "delete_org"]), Protocol::Mcp);
    assert_eq!(protocol("rest", &["create_org"]), Protocol::Mcp);
}

#[test]
fn an_agent_may_tolerate_statuses_and_bad_answers() {
    let example = codes::find("recipe/unmarked-agent").unwrap().wrong_files();
    let (_, agent) = example.iter().find(|file| file.0 == "critic.agent.yaml").unwrap();
    let ask = step(
        "ask",
        "agent:critic",
        json!({ "x-tolerate": ["failed", 429], "external_call": "byo_key" }),
    );
    let sample = with(recipe("sample", [ask]), json!({ "llm_required": true }));
    assert_eq!(of_recipes([sample]).text("critic.agent.yaml", agent).rendered(), "");
}

/// Gaps inside an output, two levels of recipes, and ids that generated code uses too.
fn awkward() -> Value {
    let names = json!({ "type": "array", "items": { "type": "string" } });
    let each = json!({ "x-for-each": "$input.names", "input_map": { "org": "$item" }, "x-tolerate": ["failed"] });
    let innermost = json!({
        "x-input": { "required": ["names"], "properties": { "names": names } },
        "x-output": { "all": "tools", "names": "$input.names" },
    });
    let built = json!({
        "depends_on": ["finish"],
        "input_map": {
            "all": "finish.recipe.all", "or": "finish.recipe.all[1].score ?? 0",
            "mixed[0]": "finish.recipe.names[0]",
        },
        "fixed_params": { "mixed[1]": 1, "none": null, "empty": {} },
    });
    let over = json!({ "depends_on": ["finish"], "x-for-each": "finish.recipe.all", "input_map": { "it": "$item" } });
    let steps = [
        step(
            "finish",
            "recipe:data",
            json!({ "fixed_params": { "recipe": { "names": ["zoo", "farm"] } } }),
        ),
        step("data", "builtin:data", built),
        step("inputs", "builtin:data", over),
        step("blank", "builtin:data", json!({})),
    ];
    let outputs = json!({ "x-output": {
        "all": "finish.recipe.all", "kept": "finish.recipe.all[*].score ?? []",
        "last": "finish.recipe.all[1].score", "names": "finish.recipe.names",
        "built": "data", "each": "inputs",
    } });
    let owner = json!({ "type": "object", "properties": { "login": { "type": "string" } } });
    let repo = json!({ "type": "object", "properties": { "owner": { "$ref": "#/$defs/Owner" } } });
    let named = json!({
        "x-input": { "required": ["repo"], "properties": { "repo": repo }, "$defs": { "Owner": owner } },
        "x-output": { "owner": "types.repo.owner" },
    });
    let copy = json!({ "input_map": { "repo": "$input.repo" } });
    recipes([
        with(recipe("named", [step("types", "builtin:data", copy)]), named),
        with(recipe("type", [step("tools", "review", each)]), innermost),
        recipe("data", [step("recipe", "recipe:type", json!({}))]),
        with(recipe("outer", steps), outputs),
    ])
}

#[test]
fn a_users_crate_runs_them() {
    let user = Downstream::new("steps-user");
    let build = r#"agentbind_build::Builder::new("manifests").name("steps").json_schema(true).build().unwrap();"#;
    user.copy(checkout().join(FIXTURES), "manifests");
    user.file("manifests/awkward.recipes.json", awkward().to_string());
    user.file("build.rs", format!("fn main() {{ {build} }}"))
        .copy(checkout().join("tests/recipes/fixtures/steps.rs"), "src/main.rs");
    user.passes("clippy -- -W clippy::pedantic -D warnings");
    assert_eq!(user.passes("run").stdout, "checked\n");
}
