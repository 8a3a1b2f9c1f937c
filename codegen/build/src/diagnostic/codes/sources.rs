//! The `arazzo/` codes of a document's version, of its sources, and of what steps name in those.

use crate::diagnostic::Edit::{Add, Replace};

const FLOWS: &str = "shop.arazzo.yaml";
const API: &str = "shop-api.yaml";

const FOLDER: &[(&str, &str)] = &[
    (
        FLOWS,
        "\
arazzo: 1.0.1
info: { title: Shop, version: '1' }
sourceDescriptions:
  - { name: shop, url: shop-api.yaml, type: openapi }
workflows:
  - workflowId: browse
    steps:
      - { stepId: list, operationId: listOrders }
",
    ),
    (
        API,
        "\
openapi: 3.1.0
info: { title: Shop, version: '1' }
paths:
  /orders:
    get: { operationId: listOrders }
",
    ),
];

codes! {
    REMOTE_SOURCE = Error("arazzo/remote-source") {
        summary: "a source description is at a URL that has no local copy",
        explanation: "A build never uses the network, so that it gives the same bindings each time. \
            Save a copy of the document, and map its URL to that file under `refs` in \
            `agentbind.yaml`, or with `--refs URL=PATH`. The error shows the line to write.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "url: shop", "url: https://shop.example/shop")],
    }
    UNREADABLE_SOURCE = Error("arazzo/unreadable-source") {
        summary: "the file of a source description cannot be read",
        explanation: "A `url` that is no whole URL is a path from the folder of the Arazzo \
            document, or from its `$self`. It is never read from the working directory or from the \
            top of a repository.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "url: shop", "url: apis/shop")],
    }
    SOURCE_TYPE = Error("arazzo/source-type") {
        summary: "a source description is not what its `type` says",
        explanation: "A source is an OpenAPI or Swagger document, or another Arazzo document. Its \
            top-level key says which, so `type` may be left out.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "type: openapi", "type: arazzo")],
    }
    SOURCE_NAME = Error("arazzo/source-name") {
        summary: "one name stands for two sources",
        explanation: "An OpenAPI source is the catalog of its `name`, by which overrides, settings, \
            base URLs and `tools::<name>` know it. So all the documents of a project must mean the \
            same file by one name. Rename one of the sources.",
        right: FOLDER,
        wrong: &[
            Add("other.yaml", "openapi: 3.1.0\npaths: {}\n"),
            Replace(FLOWS, "workflows:", "  - { name: shop, url: other.yaml }\nworkflows:"),
        ],
    }
    UNKNOWN_SOURCE = Error("arazzo/unknown-source") {
        summary: "a reference names no source description that could have it",
        explanation: "`$sourceDescriptions.NAME` must be the `name` of an entry of \
            `sourceDescriptions` in the same document. Operations are in OpenAPI sources, and \
            workflows in Arazzo sources.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "listOrders", "$sourceDescriptions.store.listOrders")],
    }
    UNKNOWN_OPERATION = Error("arazzo/unknown-operation") {
        summary: "a step names an operation that its source lacks",
        explanation: "An `operationId` is compared with those of the source exactly. An \
            `operationPath` ends in a JSON Pointer to the operation, with its method, in which each \
            `/` of the path is written `~1`.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "listOrders", "listOrder")],
    }
    AMBIGUOUS_OPERATION = Error("arazzo/ambiguous-operation") {
        summary: "an `operationId` stands for more than one operation",
        explanation: "Where two sources have the id, write `$sourceDescriptions.NAME.ID`. Where one \
            source has it twice, name the operation with `operationPath`.",
        right: FOLDER,
        wrong: &[Replace(API, "    get:", "    head: { operationId: listOrders }\n    get:")],
    }
    UNKNOWN_WORKFLOW = Error("arazzo/unknown-workflow") {
        summary: "a step, an action or `dependsOn` names a workflow that does not exist",
        explanation: "A bare id is that of a workflow in the same document. One of another document \
            is `$sourceDescriptions.NAME.ID`, where that document is a source.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "operationId: listOrders", "workflowId: signIn")],
    }
    LOOSE_REFERENCE = Warning("arazzo/loose-reference") {
        summary: "a reference to an operation or a workflow has a form that the specification lacks",
        explanation: "The reference has one meaning, and is read so, but other tools may refuse it. \
            The specification has `$sourceDescriptions.NAME.ID`, which is required once a document \
            has two APIs, and `{$sourceDescriptions.NAME.url}#POINTER`.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "listOrders", "shop.listOrders")],
    }
    NEWER_KEY = Warning("arazzo/newer-key") {
        summary: "a document of Arazzo 1.0 has a key of 1.1",
        explanation: "The key is read as 1.1 defines it, but other tools may refuse or ignore it. \
            Raise the version in `arazzo`.",
        right: FOLDER,
        wrong: &[Replace(FLOWS, "stepId: list,", "stepId: list, timeout: 5000,")],
    }
}
