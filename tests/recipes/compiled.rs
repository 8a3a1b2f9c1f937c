//! Generated code in a user's crate: what must compile and run, and what must not compile.

use serde_json::{Value, json};

use crate::bindings::{closed, every_field, market_tools, screen_then_rate};
use crate::downstream::{Downstream, checkout};
use crate::folder::{Folder, array, object, of, recipe, recipes, step, with};

/// Keywords, and the names that generated code itself uses.
const AWKWARD: &str = "run input output step self super crate type async gen fn mod client tool \
    tools recipe recipes exact std core serde agentbind clippy str bool usize u8 vec to_value \
    parents inputs outputs until done new default some none ok err error result option all a_l_l \
    i_d_s id from_str foo x_1_2 trailing_ fmt display";

/// Text that would be code, a link, HTML or a failing doc test if it were not kept as text.
const MARKUP: &str = "*/ \"#\" {x} \\ [link] <b> https://example.com \u{202e}\r\n\
    ```\npanic!()\n```\n\n    panic!()\n- item\nruns on";

fn awkward_recipes() -> Vec<Value> {
    let ids: Vec<_> = AWKWARD.split_whitespace().collect();
    let first = ids.iter().map(|id| step(id, "echo", json!({})));
    let paths = Value::from_iter(ids.iter().map(|id| (*id, format!("{id}.text"))));
    let reads = step("reads", "type", json!({ "depends_on": ids, "input_map": paths }));
    let waits =
        json!({ "depends_on": ids, "fixed_params": { "text": MARKUP }, "description": MARKUP });
    let steps: Vec<_> = first.chain([reads, step("waits", "echo", waits)]).collect();
    let text = json!({ "async": true, "title": MARKUP, "description": "", "note": MARKUP });
    let blank = json!({ "description": "", "fixed_params": { "text": "" } });
    let named = |id| recipe(id, [step(id, "echo", blank.clone())]);
    let mut all = vec![with(recipe("awkward", steps), text)];
    all.extend(["self", "type", "recipes", "tools", "std"].map(named));
    all
}

fn awkward_tools() -> Value {
    let text = closed(json!({ "text": of("string") }));
    let named =
        |names: [&str; 4]| Value::from_iter(names.map(|name| (name, object(json!({ "a": {} })))));
    let either =
        json!({ "oneOf": [closed(json!({ "a": {} })), closed(json!({ "b": {}, "c": {} }))] });
    let names = || {
        AWKWARD
            .split_whitespace()
            .chain(["args", "defs", "types", "request", "build", "builder", "extra"])
    };
    let mut everywhere =
        object(names().map(|name| (name, json!({ "$ref": format!("#/$defs/{name}") }))).collect());
    let part = array(object(json!({ "a": { "enum": ["b", "c"] }, "self?": { "$ref": "#" } })));
    everywhere["$defs"] =
        names().map(|name| (name, object(json!({ name: part, "x?": {} })))).collect();
    json!({ "tools": [
        {
            "name": "echo", "description": MARKUP, "annotations": { "readOnlyHint": true },
            "inputSchema": text, "outputSchema": text,
        },
        { "name": "type", "inputSchema": of("object") },
        { "name": "types", "inputSchema": everywhere, "outputSchema": everywhere },
        { "name": "awkward", "inputSchema": either, "outputSchema": of("string") },
        {
            "name": "1st call", "title": " ",
            "inputSchema": object(named(["client", "tool", "input", "some"])),
            "outputSchema": object(named(["run", "args", "option", "output"])),
        },
    ] })
}

/// A result that nests too deeply for rustc to prove it `Send`.
fn chain_tools() -> Value {
    let link = |n: usize| json!({ "$ref": format!("#/$defs/link{}", n % 50) });
    let links = (0..50).map(|n| (format!("link{n}"), object(json!({ "next?": link(n + 1) }))));
    let result = with(link(0), json!({ "$defs": Value::from_iter(links) }));
    json!([{ "name": "chain", "inputSchema": {}, "outputSchema": result }])
}

/// Steps that each set part of an awkward schema, and so need an `Input` of their own.
fn partly_set() -> Value {
    recipe(
        "partly_set",
        [
            step("union", "awkward", json!({ "fixed_params": { "b": 1 } })),
            step("whole_union", "awkward", json!({})),
            step("named", "1st call", json!({ "fixed_params": { "some": { "a": 1 } } })),
            step("named_again", "1st call", json!({})),
            step("open", "type", json!({ "fixed_params": { "a": 1 } })),
        ],
    )
}

fn write(user: &Downstream, path: &str, value: Value) {
    user.file(&format!("manifests/{path}"), format!("{value:#}"));
}

/// A program that holds the example from a recipe's rustdoc, which rustdoc itself does not compile.
fn documented_example() -> String {
    let folder = Folder::default().json("market.tools.json", market_tools());
    let bindings = folder.json("x.recipes.json", recipes([screen_then_rate()])).bindings();
    let example = bindings.split("```text").nth(1).unwrap().split("```").next().unwrap();
    format!(
        "use agentbind::{{Client, recipe::Error}};\nuse recipe_user::recipes;\nfn main() {{}}\n\
        pub async fn f(client: Client, preset: String) -> Result<(), Error> {{ {} Ok(()) }}\n",
        example.replace("///", "")
    )
}

#[test]
fn a_users_crate() {
    let user = Downstream::new("recipe-user").with_build_script();
    let sources = checkout().join("tests/recipes");
    user.copy(sources.join("crates/user"), ".");
    user.copy(sources.join("fixtures/shop.openapi.yaml"), "manifests/shop.openapi.yaml");
    write(&user, "market.tools.json", market_tools());
    write(&user, "market.recipes.json", recipes([screen_then_rate()]));
    write(&user, "awkward.tools.json", awkward_tools());
    write(&user, "awkward.recipes.json", recipes([awkward_recipes(), vec![partly_set()]].concat()));
    write(&user, "untyped/research.recipes.json", recipes([every_field()]));

    user.file("examples/documented.rs", documented_example());

    let printed = user.passes("test --test run");
    assert!(printed.stdout.contains("7 passed"), "{}", printed.stdout);
    user.passes("build --example documented");
    user.passes("test --doc");
    user.passes("doc --no-deps --lib");
    wrong_calls_do_not_compile(&user);

    // These take long to compile, and the pedantic test has clippy read them.
    for file in ["awkward.tools.json", "awkward.recipes.json"] {
        std::fs::remove_file(user.root.join("manifests").join(file)).unwrap();
    }
    user.copy(sources.join("fixtures/unused_bindings.rs"), "src/main.rs");
    user.passes("clippy --lib --bins -- -D warnings");
    std::fs::remove_file(user.root.join("src/main.rs")).unwrap();
    a_renamed_step_breaks_its_callers(&user);
}

#[test]
fn a_users_crate_with_formats_and_derives() {
    let user = Downstream::new("zoo-user").with_build_script();
    let sources = checkout().join("tests/recipes");
    user.copy(sources.join("crates/zoo"), ".");
    user.copy(sources.join("fixtures/zoo.openapi.yaml"), "manifests/zoo.openapi.yaml");
    write(&user, "market.tools.json", market_tools());
    write(&user, "market.recipes.json", recipes([screen_then_rate()]));
    write(&user, "untyped/research.recipes.json", recipes([every_field()]));

    user.passes("clippy --lib -- -D warnings");
    user.passes("doc --no-deps --lib");
    // rustdoc asks of every type whether it is `Send`, so these come after it.
    write(&user, "chain.tools.json", chain_tools());
    write(
        &user,
        "chain.recipes.json",
        recipes([recipe("chain", [step("first", "chain", json!({}))])]),
    );
    let printed = user.passes("test --test run");
    assert!(printed.stdout.contains("7 passed"), "{}", printed.stdout);

    let parameters = "client: &agentbind::Client, poll: &research::poll::Output, age: i64";
    let imports = "use zoo_user::{recipes::research, tools::{market::*, zoo::*}};";
    let mistakes = [
        ("screen_stocks::Args::builder().preset(\"a\").build()", "market` is missing"),
        ("screen_stocks::Args::new(\"a\", \"b\")", "E0599"),
        ("research::poll::run(client, poll, Default::default())", "E0308"),
        ("types::request::Keeper::builder().name(age)", "E0277"),
    ];
    do_not_compile(&user, (imports, parameters), &mistakes);
}

#[test]
fn data_flow_with_json_schema() {
    let user = Downstream::new("flow-user");
    let fixtures = checkout().join("tests/recipes/fixtures");
    user.copy(checkout().join("generated/manifests/tracker"), "manifests");
    user.copy(fixtures.join("awkward_flow.recipes.yaml"), "manifests/awkward.recipes.yaml");
    let build = r#"agentbind_build::Builder::new("manifests").name("flow").json_schema(true).build().unwrap();"#;
    user.file("build.rs", format!("fn main() {{ {build} }}"))
        .copy(fixtures.join("flow.rs"), "src/main.rs");
    user.passes("clippy -- -D warnings");
    assert_eq!(user.passes("run").stdout, "checked\n");
}

/// Clippy has some lints only for what a crate exports, and others only for what it does not.
#[test]
fn bindings_are_clean_under_pedantic_lints() {
    let user = Downstream::new("pedantic");
    let fixtures = checkout().join("tests/recipes/fixtures");
    user.copy(checkout().join("generated/manifests"), "manifests/demo");
    for file in ["shop.openapi.yaml", "zoo.openapi.yaml"] {
        user.copy(fixtures.join(file), &format!("manifests/demo/{file}"));
    }
    user.copy(fixtures.join("awkward_flow.recipes.yaml"), "manifests/demo/tracker/a.recipes.yaml");
    user.copy(checkout().join("schemas"), "manifests/schemas");
    write(&user, "awkward/awkward.tools.json", awkward_tools());
    let mut flags = object(Value::from_iter(["a", "b", "c", "d"].map(|it| (it, of("boolean")))));
    flags["properties"]["size"] = json!({ "type": "integer", "default": 1_000_000 });
    let own =
        with(recipe("flags", [step("first", "type", json!({}))]), json!({ "x-input": flags }));
    let all = [awkward_recipes(), vec![partly_set(), own]].concat();
    write(&user, "awkward/awkward.recipes.json", recipes(all));
    write(&user, "awkward/awkward.schema.json", awkward_tools()["tools"][2]["inputSchema"].clone());

    let (mut build, mut included, mut committed) = (String::new(), String::new(), String::new());
    for name in ["demo", "schemas", "awkward"] {
        let folder = format!("manifests/{name}");
        build +=
            &format!("agentbind_build::Builder::new({folder:?}).name({name:?}).build().unwrap();");
        included += &format!("mod {name} {{ agentbind::include_bindings!({name:?}); }}\n");
        committed += &format!("pub mod {name};\n");
        let bindings = agentbind_build::Builder::new(user.root.join(folder)).generate().unwrap();
        user.file(&format!("src/{name}.rs"), bindings.source());
    }
    user.file("build.rs", format!("fn main() {{ {build} }}"));
    user.file("src/lib.rs", committed).file("src/main.rs", included + "fn main() {}");
    user.passes("clippy --keep-going -- -W clippy::pedantic -D warnings");
}

#[test]
fn bindings_of_another_version_say_so() {
    let bindings = Folder::default().json("market.tools.json", market_tools()).bindings();
    let user = Downstream::new("other-version");
    user.file("src/lib.rs", &bindings).passes("build");

    let (before, rest) = bindings.split_once("require_version!(").unwrap();
    let (version, after) = rest.split_once(')').unwrap();
    let other = version.parse::<u32>().unwrap() + 1;
    user.file("src/lib.rs", format!("{before}require_version!({other}){after}"));
    let errors = user.fails("build").stderr;
    assert!(errors.contains("another version of agentbind"), "{errors}");
    assert!(errors.contains("due to 1 previous error"), "{errors}");
}

#[test]
fn types_alone_compile_no_engine_and_other_bindings_name_the_feature_that_they_need() {
    let user = Downstream::with_only("types-alone", &[]);
    let schema = json!({ "type": "string", "pattern": "^a" });
    user.file("src/lib.rs", Folder::default().json("word.schema.json", schema).bindings());
    assert!(!user.passes("build").stderr.contains("warning"));
    let compiled = user.passes("tree --edges normal,build --package agentbind").stdout;
    for heavy in ["aho-corasick", "futures", "pulldown-cmark", "serde_derive", "syn", "typify"] {
        assert!(!compiled.contains(heavy), "{compiled}");
    }

    let first_error = |user: &Downstream| {
        let errors = user.fails("build").stderr;
        assert!(!errors.contains("unresolved import"), "{errors}");
        errors.lines().find(|line| line.starts_with("error")).unwrap().to_owned()
    };
    let tools = || Folder::default().json("market.tools.json", market_tools());
    user.file("src/lib.rs", tools().bindings());
    assert!(first_error(&user).contains("need the feature `client` of `agentbind`"));

    let user = Downstream::with_only("client-alone", &["client"]);
    user.file("src/lib.rs", tools().bindings());
    assert!(!user.passes("build").stderr.contains("warning"));
    let dates = json!({ "formats": { "date": "jiff" } });
    user.file("src/lib.rs", tools().json("agentbind.json", dates).bindings());
    assert!(first_error(&user).contains("need the feature `jiff` of `agentbind`"));
    let demo = agentbind_build::Builder::new(checkout().join("generated/manifests")).generate();
    user.file("src/lib.rs", demo.unwrap().source());
    assert!(first_error(&user).contains("need the feature `workflow` of `agentbind`"));
}

#[test]
fn https_without_tls_is_not_sent_and_names_the_feature() {
    let user = Downstream::new("no-tls");
    let api =
        json!({ "openapi": "3.1.0", "paths": { "/pets": { "get": { "operationId": "pets" } } } });
    user.file("src/bindings.rs", Folder::default().json("zoo.openapi.json", api).bindings());
    let main = r#"mod bindings;
        #[tokio::main(flavor = "current_thread")]
        async fn main() {
            let rest = agentbind::transport::Rest::new("https://localhost:1").unwrap();
            let client = agentbind::Client::new(rest);
            let args = bindings::tools::zoo::pets::Args::new();
            println!("{}", bindings::tools::zoo::pets::call(&client, args).await.unwrap_err());
        }"#;
    let told = user.file("src/main.rs", main).passes("run").stdout;
    assert!(told.contains("`https` needs the feature `rustls`"), "{told}");
    let compiled = user.passes("tree --edges normal --package agentbind").stdout;
    assert!(!compiled.contains("aws-lc") && !compiled.contains("brotli"), "{compiled}");
}

fn wrong_calls_do_not_compile(user: &Downstream) {
    let mistakes = [
        ("rate::run(client)", "E0061"),
        ("rate::run(client, rated, rate::Input::new())", "E0308"),
        ("awkward::r#type::Output::clone(other)", "E0308"),
        ("screen::Input { preset: 7 }", "E0308"),
        ("screen::Input { preset: String::new(), market: String::new() }", "E0560"),
        ("Input {}", "E0063"),
        ("run(client, Input::new(screen::Input::new(\"a\"))).repeat(\"rate\")", "E0277"),
        ("run(client, Input::new(screen::Input::new(\"a\"))).repeat(awkward::Step::Id)", "E0277"),
        ("match Step::Rate { Step::Rate => () }", "E0004"),
    ];
    let parameters =
        "client: &agentbind::Client, rated: &rate::Output, other: &awkward::id::Output";
    let imports = "use recipe_user::recipes::{awkward, screen_then_rate::*};";
    do_not_compile(user, (imports, parameters), &mistakes);
}

/// Each mistake is an expression, with a part of the error that it must give.
fn do_not_compile(
    user: &Downstream,
    (imports, parameters): (&str, &str),
    mistakes: &[(&str, &str)],
) {
    let functions = mistakes.iter().enumerate();
    let functions =
        functions.map(|(n, (code, _))| format!("fn f{n}({parameters}) {{ let _ = {code}; }}\n"));
    let rest = &format!("{imports}\nfn main() {{}}\n");
    user.file("examples/wrong.rs", functions.collect::<String>() + rest);
    let errors = user.fails("build --example wrong --message-format short").stderr;
    for (line, (code, error)) in (1..).zip(mistakes) {
        let place = format!("examples/wrong.rs:{line}:");
        let is_reported = errors.lines().any(|it| it.starts_with(&place) && it.contains(error));
        assert!(is_reported, "`{code}` should give {error}:\n{errors}");
    }
}

fn a_renamed_step_breaks_its_callers(user: &Downstream) {
    let mut renamed = screen_then_rate();
    renamed["steps"][1]["id"] = "score".into();
    write(user, "market.recipes.json", recipes([renamed]));
    let imports = "use recipe_user::recipes::screen_then_rate as recipe;";
    let mistakes = [
        ("recipe::rate::Input::new()", "could not find `rate` in `recipe`"),
        ("output.rate", "no field `rate`"),
    ];
    do_not_compile(user, (imports, "output: recipe::Output"), &mistakes);
}

const REPLIES: &str = r#"
use agentbind::{Client, exact::{Value, json, to_value}, testing::Mock, transport::Reply};
use tools::{pay, rows};

agentbind::include_bindings!();

fn answering(tool: &str, status: u16, value: Value) -> Client {
    Client::new(Mock::new().on_reply(tool, move |_| Ok(Reply::new(value.clone()).with_status(status))))
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let debit = json!({ "kind": "debit", "amount": 5 });
    let moved = async |status| {
        let args = pay::send::Args::new(pay::types::request::Debit::builder().kind("debit").amount(5.0).build());
        pay::send::call(&answering("send", status, debit.clone()), args).await.unwrap()
    };
    assert!(matches!(moved(200).await, pay::send::Output::Move(pay::types::Move::Debit(_))));
    assert!(matches!(moved(202).await, pay::send::Output::Credit(_)));

    let row = async |value| rows::get::call(&answering("get", 200, value), Default::default()).await.unwrap();
    let sent = json!({ "id": "one", "owner": { "name": 7, "size": 2 }, "tags": ["a", null] });
    let read = row(sent.clone()).await;
    assert_eq!((read.id, read.tags.as_ref(), read.owner.as_ref().unwrap().size), (None, None, Some(2.0)));
    assert_eq!((&read.extra["id"], to_value(&read)["tags"].clone()), (&json!("one"), json!(["a", null])));
    assert_eq!(row(Value::Null).await, Default::default());
}
"#;

#[test]
fn results_follow_tags_and_statuses_and_can_be_lenient() {
    let named = |name: &str| json!({ "$ref": format!("#/components/schemas/{name}") });
    let content = |name| json!({ "required": true, "content": { "application/json": { "schema": named(name) } } });
    let branch = |own: &str| {
        object(json!({ "kind": of("string"), "amount": of("number"), own: of("string") }))
    };
    let discriminator =
        json!({ "propertyName": "kind", "mapping": { "credit": "Credit", "debit": "Debit" } });
    let schemas = json!({
        "Move": { "oneOf": [named("Credit"), named("Debit")], "discriminator": discriminator },
        "Credit": branch("payer?"), "Debit": branch("payee?"),
    });
    let responses = json!({ "200": content("Move"), "202": content("Credit") });
    let send =
        json!({ "operationId": "send", "requestBody": content("Move"), "responses": responses });
    let pay = json!({ "openapi": "3.0.3", "paths": { "/m": { "post": send } }, "components": { "schemas": schemas } });
    let owner = object(json!({ "name": of("string"), "size": of("number") }));
    let row = object(json!({ "id": of("number"), "owner": owner, "tags": array(of("string")) }));
    let rows = json!([{ "name": "get", "inputSchema": of("object"), "outputSchema": row }]);

    let user = Downstream::new("picked").with_build_script();
    user.file("manifests/pay.openapi.json", pay.to_string())
        .file("manifests/rows.tools.json", rows.to_string());
    user.file("manifests/agentbind.yaml", "lenient: [rows]")
        .file("src/main.rs", REPLIES)
        .passes("run");
}
