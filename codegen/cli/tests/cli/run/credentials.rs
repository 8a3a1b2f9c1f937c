//! What is secret without being listed, and what is not.

use serde_json::{Value, json};

use super::scene::Scene;
use crate::sandbox::Finished;

const KEPT: &str = "--state state --record recording";

/// All that a run printed and saved.
fn traces(scene: &Scene, finished: &Finished) -> String {
    let files = ["state", "recording"].map(|it| scene.sandbox.read(it)).concat();
    format!("{}{}{files}", finished.stdout, finished.stderr)
}

fn output(finished: &Finished) -> Value {
    finished.stdout.parse().expect(&finished.stderr)
}

#[test]
fn what_is_named_like_a_credential_is_sent_and_not_shown() {
    for (reply, path) in [
        (r#"{"access_token":"otter-7"}"#, "free.access_token"),
        (r#"{"rows":[{"db":{"password":"otter-7"}}]}"#, "'free.rows[0].db.password'"),
        (r#"{"url":"https://a.example/f?token=otter-7&v=1"}"#, "free.url"),
        (r#"{"env":[{"name":"API_KEY","value":"otter-7"}]}"#, "free.env"),
        (r#"{"file":"MODE=fast\nDB_PASSWORD=otter-7\n"}"#, "free.file"),
    ] {
        let send = format!("json input_map: {{ any: {path} }}");
        let scene = Scene::new(&["free", &send], &[&format!("/free -> {reply}")]);
        let (finished, calls) = scene.run(KEPT);
        assert!(calls[0].contains("otter-7"), "{calls:?}");
        let traces = traces(&scene, &finished);
        assert!(!traces.contains("otter-7") && traces.contains("[secret free."), "{traces}");
    }
}

#[test]
fn a_parameter_gives_away_the_result_that_feeds_it_before_it_is_sent() {
    let steps = ["free", "user", "json input_map: { any.api_key: free.value }"];
    let scene = Scene::new(&steps, &[r#"/free -> {"value":"otter-7"}"#, "/user -> 400 {}"]);
    let (finished, calls) = scene.run(KEPT);
    assert!(calls.is_empty() && finished.stderr.contains("400"), "{}", finished.stderr);
    assert!(!traces(&scene, &finished).contains("otter-7"));
}

#[test]
fn an_input_is_hidden_in_the_error_that_repeats_it() {
    let refusal = r#"POST /json {"any":{"password":"otter-7"}} -> 400 {"error":"otter-7 is weak"}"#;
    let scene = Scene::new(&["json"], &[refusal]);
    scene.sandbox.file("input", r#"{"json":{"any":{"password":"otter-7"}}}"#);
    let (finished, _) = scene.run(&format!("{KEPT} --input input"));
    assert!(finished.stderr.contains("password] is weak"), "{}", finished.stderr);
    assert!(!traces(&scene, &finished).contains("otter-7"));
}

#[test]
fn harmless_values_are_shown_as_they_came() {
    let data = json!({
        "org": "acme", "title": "acme report", "since": "2022-11-28", "rows": 2024,
        "key": "PROJ-123456", "token": "ETH", "next_token": "9944b09199c62bcf9418",
    });
    let scene = Scene::new(&["free"], &[&format!("/free -> {data}")]);
    let run = |more: &str| {
        let flags = "--header-env X-Tenant=T --header-env X-Api-Version=V --header-env X-Year=Y";
        let line = format!("run m/a.recipes.yaml r --base-url {} {flags} {more}", scene.server.url);
        let mut command = scene.sandbox.command(&line);
        command.envs([("T", "acme"), ("V", "2022-11-28"), ("Y", "2024")]);
        output(&command.output().unwrap().into())
    };
    assert_eq!(run("")["free"], data);
    // A file in which a setting was hidden, as it always was once, gives it back.
    assert_eq!(run("--secret x-tenant --state state")["free"]["org"], "[secret x-tenant]");
    scene.sandbox.unfinish("state");
    assert_eq!(run("--state state")["free"], data);
    assert_eq!(scene.server.requests().len(), 2);
}

#[test]
fn the_cursor_of_pages_is_no_secret_under_any_name() {
    let pages =
        [r#"/list -> {"rows":[1],"token":"page-2"}"#, r#"/list?token=page-2 -> {"rows":[2]}"#];
    let scene = Scene::new(&["list x-pages: 3"], &pages);
    scene.without_a_catalog("list: { route: GET /list, pages: { cursor: token, next: token } }");
    let (finished, _) = scene.run(KEPT);
    assert_eq!(output(&finished)["list"][0]["token"], "page-2");
    assert!(!traces(&scene, &finished).contains("[secret"));
}

#[test]
fn a_job_that_makes_a_secret_needs_the_flag_that_prints_it() {
    let pin = "outputSchema: { properties: { id: {}, pin: { type: string, format: password } } }";
    for (overrides, field, path) in [
        (pin, "pin", "make.pin"),
        (pin, "pin", "make"),
        ("secret: [sha1], outputSchema: { properties: { id: {}, sha1: {} } }", "sha1", "make.sha1"),
        ("", "token", "make.token"),
    ] {
        let reply = format!(r#"POST /make {{}} -> {{"id":1,"{field}":"otter-7"}}"#);
        let scene = Scene::new(&[&format!("x-output: {{ made: {path} }}"), "make"], &[&reply]);
        scene.without_a_catalog(&format!("make: {{ route: POST /make, {overrides} }}"));
        scene.run("").0.exits(2).says("`--show-secrets`");
        assert!(scene.server.requests().is_empty());

        let shown = scene.run(&format!("{KEPT} --show-secrets")).0;
        assert!(shown.stdout.contains("otter-7"), "{path}: {}", shown.stderr);
        assert_eq!(traces(&scene, &shown).matches("otter-7").count(), 1, "{path}");

        let again = scene.run(&format!("{KEPT} --show-secrets")).0;
        again.exits(1).says("only an earlier run had");
        let serve = format!("serve m/a.recipes.yaml --base-url {}", scene.server.url);
        scene.sandbox.run(&serve).says("hidden and lost");

        scene.recipe(&["x-output: { made: make.id }", "make"]);
        assert_eq!(output(&scene.run("").0), json!({ "made": 1 }));
    }
}

#[test]
fn a_recipe_holds_no_password() {
    for step in [
        "json fixed_params: { any: { password: otter-7 } }",
        "json fixed_params: { any.api_key: otter-7 }",
        "json fixed_params: { note: 'postgres://me:otter-7@db/a' }",
    ] {
        let finished = Scene::new(&[step], &[]).run("").0.exits(1).says("recipe/fixed-secret");
        assert!(!finished.stderr.contains("otter-7"), "{step}");
    }
    Scene::new(&["json fixed_params: { any: { key: PROJ-1, token: ETH } }"], &[])
        .run("")
        .0
        .exits(0);
}

#[cfg(unix)]
#[test]
fn a_child_neither_inherits_nor_prints_a_secret_of_the_run() {
    let scene = Scene::new(&["free", "tell transport: mcp"], &["/free -> {}"]);
    scene.without_a_catalog("free: { route: GET /free }, tell: {}");
    let script = "env > seen; echo \"starting with $OWN, token=made-up-99\" >&2";
    scene.sandbox.file("server.sh", script);
    let line = format!(
        "run m/a.recipes.yaml r --base-url {} --header-env Authorization=AUTH",
        scene.server.url
    );
    let mut command = scene.sandbox.command(&line);
    command.args(["--mcp-command", "OWN=own-99xx77 XAI_API_KEY=given-1 sh server.sh"]).envs([
        ("AUTH", "Bearer rest-99xx77"),
        ("COPY", "rest-99xx77"),
        ("OPENAI_API_KEY", "paid-99xx77"),
        ("SERVER_TOKEN", "its-99xx77"),
    ]);
    let finished = Finished::from(command.output().unwrap()).exits(1);
    finished.says("starting with [secret OWN], token=[secret token]");
    let seen = scene.sandbox.read("seen");
    let has = ["rest-99xx77", "paid-99xx77", "its-99xx77", "given-1"].map(|it| seen.contains(it));
    assert_eq!(has, [false, false, true, true]);
}

#[test]
fn a_password_that_is_a_word_is_hidden_only_where_it_stands_as_one() {
    let reply =
        r#"/free -> {"title":"postgres fails","body":"See postgres://postgres:postgres@db"}"#;
    let shown = output(&Scene::new(&["free"], &[reply]).run("").0);
    let body = "See postgres://postgres:[secret free.password]@db";
    assert_eq!(shown["free"], json!({ "title": "postgres fails", "body": body }));
}

#[test]
fn a_stand_in_in_the_input_is_not_written() {
    let scene = Scene::new(&["json"], &[]);
    scene.sandbox.file("input", r#"{"json":{"note":"KEY=[secret a.key]"}}"#);
    scene.run("--input input").0.exits(1).says("only stands for a secret");
    assert!(scene.server.requests().is_empty());
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_prints_the_secret_that_it_has_made() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    let replies = [r#"POST /make {} -> {"token":"otter-7"}"#, "/user -> {}"];
    let scene = Scene::new(&["make", "user x-until: user.done"], &replies);
    scene.without_a_catalog("make: { route: POST /make }");
    let line = format!("run m/a.recipes.yaml r --base-url {} --show-secrets", scene.server.url);
    let mut command = scene.sandbox.command(&line);
    let mut run = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(run.stderr.take().unwrap()).lines();
    assert!(log.any(|it| it.unwrap().contains("Pending")));
    Command::new("sh").args(["-c", &format!("kill {}", run.id())]).status().unwrap();
    let finished = Finished::from(run.wait_with_output().unwrap()).exits(1);
    assert_eq!(output(&finished), json!({ "make": { "token": "otter-7" } }));
}

#[test]
fn a_credential_that_would_never_be_sent_is_refused() {
    let scene = Scene::new(&["free"], &[]);
    let schemes = "security: [{ token: [] }, { sudo: [] }]
components: { securitySchemes: { token: { type: http, scheme: bearer }, sudo: { type: apiKey, in: header, name: Sudo } } }";
    scene.sandbox.file("m/a.openapi.yaml", scene.sandbox.read("m/a.openapi.yaml") + "\n" + schemes);
    let (finished, calls) = scene.run("--credential-env token=PATH --credential-env sudo=PATH");
    finished.exits(2).says("`sudo` would never be sent");
    assert!(calls.is_empty());
}
