//! Tells the formats apart, by name, by `$schema` or by content, and JSON from YAML.

use std::path::Path;

use serde_json::Value;

use super::Source;

/// What a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A Twenty agent.
    Agent,
    /// Finmagine recipes.
    Recipes,
    /// A Pi workflow.
    Workflow,
    /// An Arazzo document.
    Arazzo,
    /// A saved MCP `tools/list` result.
    Tools,
    /// An OpenAPI description.
    OpenApi,
    /// What a catalog lacks.
    Overrides,
    /// Any JSON Schema.
    Schema,
    /// `agentbind.yaml`.
    Settings,
}

/// The word before the extension.
const SUFFIXES: [(&str, Kind); 8] = [
    ("agent", Kind::Agent),
    ("recipes", Kind::Recipes),
    ("workflow", Kind::Workflow),
    ("arazzo", Kind::Arazzo),
    ("tools", Kind::Tools),
    ("openapi", Kind::OpenApi),
    ("overrides", Kind::Overrides),
    ("schema", Kind::Schema),
];

/// The names under which the formats' schemas are published, without `.schema.json`.
const SCHEMAS: [(&str, Kind); 7] = [
    ("agent", Kind::Agent),
    ("twenty-agent", Kind::Agent),
    ("recipes", Kind::Recipes),
    ("agent-recipes", Kind::Recipes),
    ("finmagine-recipes", Kind::Recipes),
    ("workflow", Kind::Workflow),
    ("pi-workflow", Kind::Workflow),
];

impl Kind {
    /// Whether recipes in the same folder are checked against it.
    pub fn is_catalog(self) -> bool {
        matches!(self, Self::Tools | Self::OpenApi | Self::Overrides)
    }

    /// The kind that a file's name stands for, in any case.
    pub fn of_path(path: &Path) -> Option<Self> {
        Syntax::of_path(path)?;
        let name = path.file_stem()?.to_string_lossy().to_ascii_lowercase();
        let suffix = name.rsplit_once('.').map_or("", |(_, suffix)| suffix);
        look_up(&SUFFIXES, suffix).or_else(|| {
            if name == "agentbind" {
                Some(Self::Settings)
            } else if name.split('.').next() == Some("agent-recipes") {
                Some(Self::Recipes)
            } else if name == "arazzo" {
                Some(Self::Arazzo)
            } else if name == "openapi" || name == "swagger" || suffix == "swagger" {
                Some(Self::OpenApi)
            } else {
                (suffix == "manifest" && is_in_agents_folder(path)).then_some(Self::Agent)
            }
        })
    }

    /// The kind by a file's name, or else by `$schema` or the key `arazzo` in its text, which need not parse.
    pub fn of_source(source: &Source) -> Option<Self> {
        Syntax::of_path(source.path())?;
        let is_key = |line: &str| {
            line.trim_start_matches([' ', '{', '"']).split(['"', ':']).next() == Some("arazzo")
        };
        let by_key = || source.text().lines().any(is_key).then_some(Self::Arazzo);
        Self::of_path(source.path()).or_else(|| Self::named_in_text(source.text())).or_else(by_key)
    }

    /// The format whose schema the text seems to name. It need not parse.
    pub(super) fn named_in_text(text: &str) -> Option<Self> {
        text.split("$schema").skip(1).find_map(|rest| {
            let rest = rest.trim_start_matches(|c: char| c.is_whitespace() || "\"':=".contains(c));
            Self::of_schema_url(
                rest.split(|c: char| c.is_whitespace() || "\"',}".contains(c)).next()?,
            )
        })
    }

    /// The format that a document names in `$schema`, or in a comment for the YAML language server.
    pub(super) fn declared(text: &str, value: &Value) -> Option<Self> {
        let comment = || text.lines().find(|line| line.starts_with("# yaml-language-server:"));
        match value.get("$schema") {
            Some(url) => Self::of_schema_url(url.as_str()?),
            None => Self::named_in_text(comment()?),
        }
    }

    fn of_schema_url(url: &str) -> Option<Self> {
        let name = url.split(['#', '?']).next()?.rsplit(['/', '\\']).next()?;
        look_up(&SCHEMAS, name.strip_suffix(".schema.json")?)
    }

    /// The kind that a value looks like, even with a mistake in it.
    pub(super) fn of_content(value: &Value) -> Option<Self> {
        let has = |keys: &[&str]| keys.iter().filter(|&&key| value.get(key).is_some()).count();
        let is_tool_list =
            |list: &Value| list.get(0).is_some_and(|t| t.get("inputSchema").is_some());
        Some(if has(&["arazzo"]) > 0 {
            Self::Arazzo
        } else if has(&["recipes", "generated_at"]) > 0 {
            Self::Recipes
        } else if has(&["steps", "start", "command"]) > 1 {
            Self::Workflow
        } else if has(&["standardId", "universalIdentifier", "modelId", "prompt", "label"]) > 1 {
            Self::Agent
        } else if has(&["openapi", "swagger"]) > 0 {
            Self::OpenApi
        } else if value["tools"].is_array() || has(&["jsonrpc"]) > 0 || is_tool_list(value) {
            Self::Tools
        } else if value["tools"].is_object() {
            Self::Overrides
        } else if value["$schema"].as_str().is_some_and(|url| url.contains("json-schema.org"))
            || has(&["properties", "$defs", "definitions", "$ref", "allOf", "anyOf", "oneOf"]) > 0
        {
            Self::Schema
        } else {
            return None;
        })
    }
}

fn look_up(table: &[(&str, Kind)], word: &str) -> Option<Kind> {
    table.iter().find(|entry| entry.0.eq_ignore_ascii_case(word)).map(|entry| entry.1)
}

fn is_in_agents_folder(path: &Path) -> bool {
    let is_under = |path: &Path| path.iter().any(|name| name.eq_ignore_ascii_case("agents"));
    // The walk may have started at the `agents` folder, or inside it.
    is_under(path)
        || std::path::absolute(path)
            .is_ok_and(|path| is_under(&path.iter().rev().take(3).collect::<std::path::PathBuf>()))
}

pub(super) fn stem(path: &Path) -> String {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    match name.rsplit_once('.') {
        Some((stem, suffix))
            if look_up(&SUFFIXES, suffix).is_some() || suffix.eq_ignore_ascii_case("swagger") =>
        {
            stem.to_owned()
        }
        _ => name.into_owned(),
    }
}

/// How a file is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// JSON, with comments and trailing commas.
    Json,
    /// YAML 1.2.
    Yaml,
}

impl Syntax {
    /// The syntax that a file's extension stands for.
    pub fn of_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "json" | "jsonc" => Some(Self::Json),
            "yaml" | "yml" => Some(Self::Yaml),
            _ => None,
        }
    }

    /// The syntax by the file's extension, or else by its first character.
    pub fn of(source: &Source) -> Self {
        Self::of_path(source.path()).unwrap_or_else(|| {
            let is_json = source.text().trim_start().starts_with(['{', '[', '/']);
            if is_json { Self::Json } else { Self::Yaml }
        })
    }
}
