//! The `syntax/` codes: a file that cannot be read as one value.

use crate::diagnostic::Edit::{Add, Replace};

pub(super) const JSON: &str = "point.schema.json";
pub(super) const YAML: &str = "size.schema.yaml";
pub(super) const FOLDER: &[(&str, &str)] = &[
    (JSON, "{\n  \"type\": \"object\",\n  \"required\": [\"x\", \"y\"]\n}\n"),
    (YAML, "type: integer\nminimum: 1\n"),
];

codes! {
    JSON_ERROR = Error("syntax/json") {
        summary: "a file is not valid JSON",
        explanation: "Comments and trailing commas are accepted in every JSON file. The rest of \
            JSON's grammar holds: keys and strings take double quotes, and commas part the entries.",
        right: FOLDER,
        wrong: &[Replace(JSON, "\"object\",", "\"object\"")],
    }
    YAML_ERROR = Error("syntax/yaml") {
        summary: "a file is not valid YAML, or holds what JSON cannot",
        explanation: "Files are read as YAML 1.2, with anchors and merge keys. A manifest is JSON \
            data, so a key cannot be a list or a map, and `.inf`, `.nan` and custom tags are refused.",
        right: FOLDER,
        wrong: &[Replace(YAML, "minimum: 1", "  minimum: 1")],
    }
    DUPLICATE_KEY = Error("syntax/duplicate-key") {
        summary: "an object has the same key twice",
        explanation: "Most parsers keep one of the two values and drop the other in silence. \
            Remove one, or merge them.",
        right: FOLDER,
        wrong: &[Replace(YAML, "minimum: 1", "minimum: 1\nminimum: 2")],
    }
    EMPTY = Error("syntax/empty") {
        summary: "a file is empty",
        explanation: "The file is named as a manifest, but holds nothing except blank lines and \
            comments. A download or a redirection that failed leaves such a file.",
        right: FOLDER,
        wrong: &[Add("market.recipes.yaml", "# to do\n")],
    }
    MERGE_CONFLICT = Error("syntax/merge-conflict") {
        summary: "a file holds an unresolved merge conflict",
        explanation: "Keep one side of the conflict, and remove the marker lines.",
        right: FOLDER,
        wrong: &[Replace(YAML, "minimum: 1", "<<<<<<< HEAD\nminimum: 1\n=======\nminimum: 2\n>>>>>>> main")],
    }
    SEVERAL_DOCUMENTS = Error("syntax/several-documents") {
        summary: "a file holds more than one document",
        explanation: "A file is one manifest. Give each document a file of its own.",
        right: FOLDER,
        wrong: &[Replace(YAML, "minimum: 1", "minimum: 1\n---\ntype: string")],
    }
    ENCODING = Error("syntax/encoding") {
        summary: "a file is not UTF-8 or UTF-16 text",
        explanation: "The file is binary, is UTF-16 with no byte-order mark, or is in another \
            encoding such as Windows-1252. Encodings are never guessed. Save it as UTF-8.",
        right: FOLDER,
        wrong: &[Replace(YAML, "integer", "inte\0ger")],
    }
    UNREADABLE = Error("syntax/unreadable") {
        summary: "a file or folder cannot be read",
        explanation: "The path does not exist, may not be read, or is not a regular file. A build \
            script's paths start at the folder that holds `Cargo.toml`.",
        right: FOLDER,
        wrong: &[Add("market.recipes.json/notes.txt", "This makes the manifest a folder.\n")],
    }
}
