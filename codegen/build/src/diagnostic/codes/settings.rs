//! The `settings/` codes.

use crate::diagnostic::Edit::{Add, Replace};

const SETTINGS: &str = "agentbind.yaml";
const FOLDER: &[(&str, &str)] = &[
    (SETTINGS, "tools:\n  books: [list_*]\nallow: [recipe/no-route]\n"),
    ("books.tools.yaml", "tools:\n  - name: list_books\n    inputSchema: { type: object }\n"),
];

codes! {
    UNKNOWN_NAME = Error("settings/unknown-name") {
        summary: "the settings name a catalog, a tool, a recipe or a code that does not exist",
        explanation: "A catalog is named by the stem of its file, and a tool as its server names \
            it. Each pattern must fit at least one tool.",
        right: FOLDER,
        wrong: &[Replace(SETTINGS, "list_*", "lsit_*")],
    }
    INVALID = Error("settings/invalid") {
        summary: "a setting cannot be followed",
        explanation: "Only a warning can be allowed. A key of `refs` is a whole URL. `derives` maps \
            patterns of types' paths to the paths of derive macros.",
        right: FOLDER,
        wrong: &[Replace(SETTINGS, "recipe/no-route", "recipe/cycle")],
    }
    UNUSED = Warning("settings/unused") {
        summary: "a settings file does not apply",
        explanation: "One file applies to all manifests that are read together: the nearest one in \
            or above the folder that holds them all. To give a subfolder settings of its own, \
            build it with a `Builder` of its own.",
        right: FOLDER,
        wrong: &[Add("old/agentbind.yaml", "allow: []\n")],
    }
}
