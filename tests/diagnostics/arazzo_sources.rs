//! Finding Arazzo documents, holding them against their schema, and reading their sources.

use std::fs;

use agentbind_build::Diagnostic;
use agentbind_build::internal::load::{Files, Kind};
use agentbind_build::internal::{Analysis, Options, analyze};

use crate::downstream::shared;
use crate::folder::{Folder, codes, rendered};

const API: &str = "\
openapi: 3.1.0
info: { title: Shop, version: '1' }
paths:
  /orders:
    get: { operationId: listOrders }
    post: { operationId: addOrder }
  /stock:
    get: {}
  /broken:
    get: { operationId: broken, parameters: [{ $ref: '#/nothing' }] }
";

/// A document with one workflow of one step.
fn document(id: &str, sources: &str, step: &str) -> String {
    format!(
        "arazzo: 1.1.0\ninfo: {{ title: A, version: '1' }}\nsourceDescriptions: [{sources}]\n\
         workflows:\n  - workflowId: {id}\n    steps: [{{ stepId: first, {step} }}]\n"
    )
}

fn listing(id: &str, url: &str) -> String {
    document(id, &format!("{{ name: shop, url: '{url}' }}"), "operationId: listOrders")
}

/// Each catalog with the tools that are generated, of a project that has no diagnostic.
#[track_caller]
fn catalogs(analysis: &Analysis) -> Vec<String> {
    assert!(analysis.diagnostics.is_empty(), "{}", rendered(&analysis.diagnostics));
    let line = |it: &agentbind_build::internal::model::Catalog| {
        it.tools.iter().fold(it.name.clone(), |line, tool| format!("{line} {}", tool.name))
    };
    analysis.project.catalogs.iter().map(line).collect()
}

#[test]
fn a_document_is_known_by_its_name_or_by_its_key() {
    let folder = Folder::new();
    folder.file("api.yaml", API);
    for name in ["a.arazzo.yaml", "Arazzo.yml", "b.workflow.yaml", "flows.yaml"] {
        let analysis = folder.file(name, listing("a", "api.yaml")).analyze(name);
        assert_eq!(analysis.inputs.get(&folder.path(name)).unwrap().0, Kind::Arazzo);
        assert_eq!(catalogs(&analysis), ["shop listOrders"]);
    }
}

#[test]
fn a_source_is_the_catalog_of_its_name_with_the_operations_that_are_used() {
    let folder = Folder::new();
    folder
        .file("m/a.arazzo.yaml", listing("a", "../my%20apis/v1.yaml"))
        .file("my apis/v1.yaml", API);
    folder.file("m/shop.overrides.yaml", "tools: { listOrders: { rename: all } }");
    for path in ["m", "m/a.arazzo.yaml"] {
        let files = Files::default();
        let analysis = analyze(&[folder.path(path)], &files, &Options::default());
        assert_eq!(catalogs(&analysis), ["shop listOrders"]);
        assert_eq!(analysis.project.catalogs[0].tools[0].rust_name, "all");
        // The build script watches what was asked for.
        assert!(files.asked_for().contains(&folder.path("my apis/v1.yaml")));
    }
    folder.file("m/agentbind.yaml", "tools: { shop: [add*] }");
    assert_eq!(catalogs(&folder.analyze("m")), ["shop listOrders addOrder"]);
    folder.file(
        "m/a.arazzo.yaml",
        listing("a", "../my apis/v1.yaml").replace("listOrders", "broken"),
    );
    assert_eq!(codes(&folder.analyze("m").diagnostics), ["catalog/invalid"]);
}

#[test]
fn one_file_under_one_name_is_one_catalog() {
    let folder = Folder::new();
    let adding = listing("b", "../apis/store.openapi.yaml").replace("listOrders", "addOrder");
    folder
        .file("a.arazzo.yaml", listing("a", "./apis/store.openapi.yaml"))
        .file("b/arazzo.yaml", &adding);
    folder.file("apis/store.openapi.yaml", API);
    folder.file("shop.overrides.yaml", "tools: { addOrder: { idempotent: true } }");
    let analysis = folder.analyze("");
    assert_eq!(catalogs(&analysis), ["shop listOrders addOrder"]);
    assert!(analysis.project.catalogs[0].tools[1].idempotent);

    folder.file("b/arazzo.yaml", listing("b", "other.yaml")).file("b/other.yaml", API);
    assert_eq!(codes(&folder.analyze("").diagnostics), ["arazzo/source-name"]);
}

#[test]
fn a_url_is_never_fetched_and_the_error_has_the_line_that_maps_it() {
    let folder = Folder::new();
    folder
        .file("a.arazzo.yaml", listing("a", "https://shop.example/v1/api.yaml"))
        .file("shop.yaml", API);
    let found = folder.analyze("").diagnostics;
    assert_eq!(codes(&found), ["arazzo/remote-source"]);
    assert_eq!(found[0].pointer(), "/sourceDescriptions/0/url");
    folder.file("agentbind.yaml", found[0].help().unwrap().split('`').nth(3).unwrap());
    assert_eq!(catalogs(&folder.analyze("a.arazzo.yaml")), ["shop listOrders"]);
}

#[test]
fn a_url_is_relative_to_the_documents_own() {
    let folder = Folder::new();
    folder
        .file("copies/v2/api.yaml", API)
        .file("agentbind.yaml", "refs: { 'https://a.example/': copies }");
    for (own, url) in [
        ("https://a.example/flows/a.yaml", "../v2/api.yaml"),
        ("https://b.example/a.yaml", "copies/v2/api.yaml"),
        ("copies/a.yaml", "v2/api.yaml"),
    ] {
        folder.file("a.arazzo.yaml", format!("$self: {own}\n{}", listing("a", url)));
        assert_eq!(catalogs(&folder.analyze("")), ["shop listOrders"], "{own}");
    }
}

#[test]
fn documents_may_name_each_other_and_only_the_workflows_that_run_are_taken() {
    let folder = Folder::new();
    let calling = "workflowId: $sourceDescriptions.other.b";
    folder.file("a.arazzo.yaml", document("a", "{ name: other, url: lib/b.yaml }", calling));
    let sources = "{ name: shop, url: ../api.yaml }, { name: back, url: ../a.arazzo.yaml }";
    let unused = "  - { workflowId: c, steps: [{ stepId: first, operationId: addOrder }] }\n";
    folder
        .file("lib/b.yaml", document("b", sources, "operationId: listOrders") + unused)
        .file("api.yaml", API);
    let analysis = folder.analyze("");
    assert_eq!(catalogs(&analysis), ["shop listOrders"]);
    let mut taken: Vec<_> =
        analysis.project.recipes.iter().map(|it| (it.id(), it.is_selected)).collect();
    taken.sort();
    assert_eq!(taken, [("a", true), ("b", false)]);
}

#[test]
fn an_asyncapi_source_matters_only_to_the_steps_that_use_it() {
    let folder = Folder::new();
    let sources = "{ name: shop, url: api.yaml }, { name: events, url: events.yaml }";
    let sending = "  - { workflowId: b, steps: [{ stepId: s, operationId: $sourceDescriptions.events.add }] }\n";
    let text = document("a", sources, "operationId: $sourceDescriptions.shop.listOrders") + sending;
    folder.file("a.arazzo.yaml", text).file("api.yaml", API).file("events.yaml", "asyncapi: 3.0.0");
    let found = folder.analyze("").diagnostics;
    assert_eq!(
        Vec::from_iter(found.iter().map(Diagnostic::pointer)),
        ["/workflows/1/steps/0/operationId"]
    );
    let only_a = Options { recipes: vec!["a".into()], ..Options::default() };
    assert_eq!(
        catalogs(&analyze(&[folder.path("")], &Files::default(), &only_a)),
        ["shop listOrders"]
    );
}

#[test]
fn each_mistake_in_a_step_is_reported_once_at_its_place() {
    let folder = Folder::new();
    folder.file("api.yaml", API);
    for (step, code, place) in [
        ("operationID: listOrders", "schema/unknown-property", "/operationID"),
        ("description: none", "schema/missing-property", ""),
        ("operationId: listOrders, workflowId: a", "schema/unknown-property", "/workflowId"),
        ("x-operation: { url: /orders }", "arazzo/unsupported", "/x-operation"),
        (
            "operationPath: '{$sourceDescriptions.shop.url}#/paths/~1stock'",
            "arazzo/loose-reference",
            "/operationPath",
        ),
        ("operationPath: /orders", "arazzo/unknown-operation", "/operationPath"),
        ("operationId: 5", "schema/wrong-type", "/operationId"),
        (
            "operationId: listOrders, parameters: [{ name: a, value: 1 }]",
            "schema/missing-property",
            "/parameters/0",
        ),
        (
            "operationId: listOrders, onSuccess: [{ name: a, type: goto }]",
            "schema/missing-property",
            "/onSuccess/0",
        ),
        (
            "operationId: listOrders, onSuccess: [{ name: a, type: retry }]",
            "schema/unknown-value",
            "/onSuccess/0/type",
        ),
        ("operationPath: 'shop#/paths/~1orders/get'", "arazzo/loose-reference", "/operationPath"),
        ("operationPath: 'shop#/paths/~1orders'", "arazzo/ambiguous-operation", "/operationPath"),
        (
            "operationPath: '{$sourceDescriptions.shop.url}#/paths/~1orders/put'",
            "arazzo/unknown-operation",
            "/operationPath",
        ),
    ] {
        folder.file("a.arazzo.yaml", document("a", "{ name: shop, url: api.yaml }", step));
        let found = folder.analyze("").diagnostics;
        assert_eq!(codes(&found), [code], "{step}\n{}", rendered(&found));
        assert_eq!(found[0].pointer(), format!("/workflows/0/steps/0{place}"), "{step}");
    }
}

#[test]
#[ignore = "needs ../shared/cases/arazzo-schema"]
fn the_specifications_documents_pass_and_fail_its_schema() {
    let (mut count, mut wrong) = (0, String::new());
    for folder in ["1.0/pass", "1.0/fail", "1.1/pass", "1.1/fail"] {
        for entry in fs::read_dir(shared(&format!("cases/arazzo-schema/{folder}"))).unwrap() {
            let (path, mut files) = (entry.unwrap().path(), Files::default());
            files.overlay("m/a.arazzo.yaml", fs::read_to_string(&path).unwrap());
            let mut found = analyze(&["m".into()], &files, &Options::default()).diagnostics;
            found.retain(|it| {
                it.is_error() && matches!(it.code().split('/').next(), Some("schema" | "syntax"))
            });
            if found.is_empty() != folder.ends_with("pass") {
                wrong += &format!("{}\n{}", path.display(), rendered(&found));
            }
            count += 1;
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
    assert_eq!(count, 67);
}
