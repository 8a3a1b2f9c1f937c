use serde_json::json;

use super::editor::Editor;
use crate::sandbox::Sandbox;

const FLOWS: &str = "m/bistro/bistro.arazzo.yaml";
const API: &str = "m/bistro/bistro-api.yaml";

/// The editor with the example open, in which `marked` stands for `old`.
#[track_caller]
fn write<'e>(editor: &'e mut Editor, old: &str, marked: &str) -> &'e mut Editor {
    let text = editor.sandbox.read(FLOWS);
    assert!(text.contains(old), "{old}");
    editor.write(FLOWS, &text.replacen(old, marked, 1))
}

fn start() -> Editor {
    let sandbox = Sandbox::new();
    sandbox.demo("m");
    Editor::start(sandbox)
}

#[test]
fn a_mistake_is_marked_as_it_is_typed() {
    let mut editor = start();
    assert!(write(&mut editor, "", "").diagnostics(FLOWS).is_empty());
    let found = write(&mut editor, "findTables", "findTable").diagnostics(FLOWS);
    assert_eq!((found.len(), &found[0]["code"]), (1, &json!("arazzo/unknown-operation")));
}

#[test]
fn completion_offers_operations_steps_outputs_inputs_and_fields() {
    let mut editor = start();
    for (old, marked, expected) in [
        ("findTables", "‸", "addBooking findTables getMenu"),
        ("findTables", "$sourceDescriptions.bistro.f‸", "addBooking findTables getMenu"),
        (
            "operationId: findTables",
            "operationPath: 'bistro#‸'",
            "/paths/~1bookings/post /paths/~1menu/get /paths/~1tables/get",
        ),
        ("name: guests, in", "name: ‸, in", "guests"),
        ("$inputs.guests", "$inputs.‸", "guests name"),
        ("$steps.book.outputs.code", "$steps.‸", "book find"),
        ("$steps.book.outputs.code", "$steps.find.outputs.‸", "table"),
        ("#/tables/0/id", "#/‸", "free tables"),
        ("#/tables/0/id", "#/tables/0/‸", "id seats"),
        ("type: end", "type: goto\n            stepId: ‸", "book find"),
        ("type: end", "type: ‸", "end goto"),
        ("retryLimit: 2", "re‸", "parameters reference retryLimit stepId value workflowId"),
    ] {
        let offers = write(&mut editor, old, marked).ask("completion", json!({})).unwrap();
        let offers = offers.as_array().unwrap_or_else(|| panic!("{marked}"));
        let mut labels: Vec<_> = offers.iter().map(|it| it["label"].as_str().unwrap()).collect();
        labels.sort();
        assert_eq!(labels.join(" "), expected, "{marked}");
    }
}

#[test]
fn hover_and_definition_know_the_name_under_the_cursor() {
    let mut editor = start();
    for (marked, shown, file, declaration) in [
        ("add‸Booking", "POST /bookings", API, "addBooking"),
        ("$steps.fi‸nd", "find: step", FLOWS, "find"),
        ("outputs.ta‸ble", "table: $response.body#/tables/0/id", FLOWS, "table: $response"),
        ("$inputs.gu‸ests", "guests: integer", FLOWS, "guests: {"),
        ("#/fr‸ee", "free: integer", API, "findTables"),
    ] {
        write(&mut editor, &marked.replace('‸', ""), marked);
        let hover = editor.ask("hover", json!({})).unwrap();
        assert!(hover["contents"]["value"].as_str().unwrap().contains(shown), "{hover}");
        let found = editor.ask("definition", json!({})).unwrap();
        let [line, column] =
            ["line", "character"].map(|it| found["range"]["start"][it].as_u64().unwrap() as usize);
        assert_eq!(found["uri"], editor.uri(file));
        assert!(
            editor.sandbox.read(file).lines().nth(line).unwrap()[column..].starts_with(declaration),
            "{marked}"
        );
    }
}

#[test]
fn no_prefix_of_a_document_stops_the_server() {
    let sandbox = Sandbox::new();
    sandbox
        .copy_tree(&crate::downstream::checkout().join("generated/manifests/bistro"), "m/bistro");
    let (text, mut editor) = (sandbox.read(FLOWS), Editor::start(sandbox));
    for end in (0..text.len()).step_by(5) {
        editor.write(FLOWS, &text[..end]);
        for method in ["completion", "hover", "definition", "prepareRename"] {
            editor.ask(method, json!({})).unwrap();
        }
    }
}
