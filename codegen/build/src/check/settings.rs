//! `agentbind.yaml`: the selection, and the choices that flags can make too.

use std::path::Path;

use agentbind_core::exact::Map;
use agentbind_core::pointer;
use agentbind_schema::{Derives, Formatted, TYPES, fits, has_scheme, names};

use super::{Context, schema};
use crate::diagnostic::codes::{self, settings};
use crate::diagnostic::{Diagnostic, Severity, quoted};
use crate::load::{Document, Inputs, Kind, Location, tidy};
use crate::manifest;
use crate::model::{Project, Tool, TypeSettings};

/// What the settings say, apart from what they add to the options.
#[derive(Default)]
pub struct Settings {
    pub type_settings: TypeSettings,
    /// The names and patterns of the tools to generate, by catalog.
    pub tools: Map<Vec<String>>,
    /// The catalogs whose results are read leniently.
    pub lenient: Vec<String>,
    /// The model that answers for each `modelId`.
    pub models: Map<String>,
    recipes: Vec<String>,
}

/// Reads the settings that apply, and adds them to the options of `cx`.
pub fn read(cx: &mut Context<'_>, inputs: &Inputs) -> Settings {
    warn_of_others(cx, inputs);
    let Some(document) = inputs.settings() else { return Settings::default() };
    let Some(file) = schema::parse::<manifest::Settings>(cx, document, Kind::Settings) else {
        return Settings::default();
    };
    for (key, written) in [("allow", file.allow), ("deny", file.deny)] {
        for (index, id) in written.into_iter().flatten().enumerate() {
            add_code(cx, key, id, document.at(&format!("/{key}/{index}")));
        }
    }
    for (url, path) in file.refs.unwrap_or_default() {
        if !has_scheme(&url) {
            let (at, message) =
                (pointer::join("/refs", &url), format!("{} is not a URL", quoted(&url)));
            let error = Diagnostic::new(&settings::INVALID, document.key(&at), message);
            cx.report(error.with_help("write a whole one, such as `https://example.com/schemas/`"));
        }
        // A flag for the same URL comes later, and wins.
        cx.options.refs.insert(0, (url, tidy(&document.folder().join(path))));
    }
    let recipes = file.recipes.unwrap_or_default();
    cx.options.recipes.extend(recipes.clone());

    if file.edition.is_some_and(|it| *it == 1) {
        let error = Diagnostic::new(
            &settings::INVALID,
            document.at("/edition"),
            "edition 1 is no longer generated",
        );
        cx.report(
            error.with_help(
                "remove this line, and follow \"One API\" in agentbind's `CHANGELOG.md`",
            ),
        );
    }
    let derives = derives(cx, document, file.derives.unwrap_or_default());
    let formats = document.value()["formats"].as_object().into_iter().flatten();
    let formats = formats.filter_map(|(format, library)| Formatted::of(format, library.as_str()?));
    Settings {
        type_settings: TypeSettings {
            derives,
            formats: formats.collect(),
            is_durable: file.temporal == Some(true),
        },
        tools: file.tools.unwrap_or_default(),
        lenient: file.lenient.unwrap_or_default(),
        models: models(cx, document),
        recipes,
    }
}

fn models(cx: &mut Context<'_>, document: &Document) -> Map<String> {
    let ids = || manifest::agent::ModelId::ALL.iter().map(|it| it.as_str());
    let written = document.value()["models"].as_object().into_iter().flatten();
    let models: Map<String> =
        written.filter_map(|(id, name)| Some((id.clone(), name.as_str()?.to_owned()))).collect();
    for (id, name) in &models {
        let at = pointer::join("/models", id);
        if ids().all(|it| it != id) {
            let message = format!("there is no `modelId` {}", quoted(id));
            let error = Diagnostic::new(&settings::UNKNOWN_NAME, document.key(&at), message);
            cx.report(error.with_suggestion(id, ids()));
        } else if ["", "auto"].contains(&name.trim()) {
            let message = format!("{} is not the name of a model", quoted(name));
            cx.report(Diagnostic::new(&settings::INVALID, document.at(&at), message));
        }
    }
    models
}

fn warn_of_others(cx: &mut Context<'_>, inputs: &Inputs) {
    let applies = |path: &Path| inputs.settings().is_some_and(|it| it.path() == path);
    for document in inputs.of(Kind::Settings).filter(|it| !applies(it.path())) {
        let help = match inputs.settings() {
            Some(other) => format!("those of `{}` apply", other.path().display()),
            None => "settings apply only from a folder that holds all the manifests".to_owned(),
        };
        let message = "these settings are not used";
        cx.report(Diagnostic::new(&settings::UNUSED, document.at(""), message).with_help(help));
    }
}

fn add_code(cx: &mut Context<'_>, key: &str, id: String, at: Location) {
    match codes::find(&id) {
        Err(_) => {
            let message = format!("there is no code {}", quoted(&id));
            let error = Diagnostic::new(&settings::UNKNOWN_NAME, at, message);
            cx.report(error.with_suggestion(&id, codes::all().map(|code| code.id)));
        }
        Ok(_) if key == "deny" => cx.options.denied.push(id),
        Ok(code) if code.severity == Severity::Error => {
            let message = format!("`{id}` is an error, and only a warning can be allowed");
            cx.report(Diagnostic::new(&settings::INVALID, at, message));
        }
        Ok(_) => cx.options.allowed.push(id),
    }
}

fn derives(cx: &mut Context<'_>, document: &Document, written: Map<Vec<String>>) -> Derives {
    for (pattern, derives) in &written {
        let at = pointer::join("/derives", pattern);
        for (index, derive) in derives.iter().enumerate() {
            let path = syn::parse_str::<syn::Path>(derive).ok();
            let path = path.filter(|path| path.segments.iter().all(|it| it.arguments.is_none()));
            let fault = match path.and_then(|path| Some(path.segments.last()?.ident.to_string())) {
                None => "is not the path of a derive macro",
                Some(name) if name == "Serialize" || name == "Deserialize" => {
                    "is implemented already"
                }
                Some(_) => continue,
            };
            let (at, message) =
                (document.at(&format!("{at}/{index}")), format!("{} {fault}", quoted(derive)));
            cx.report(Diagnostic::new(&settings::INVALID, at, message));
        }
    }
    Derives(written.into_iter().collect())
}

/// The path of each module that types are in or below, with `::` after it.
fn modules(project: &Project) -> Vec<String> {
    let tools = project.catalogs.iter().flat_map(|catalog| {
        let modules = catalog.tools.iter().map(|tool| &*tool.rust_name).chain([TYPES]);
        modules.map(|module| vec!["tools", &catalog.name, module])
    });
    let paths = tools
        .chain(project.recipes.iter().map(|it| vec!["recipes", it.id()]))
        .chain(project.types.iter().map(|it| vec!["types", &it.name]))
        .chain(project.agents.iter().map(|it| vec!["agents", it.name()]));
    let segment = |name| format!("{}::", names::snake(name)).replace("r#", "");
    paths.map(|path| path.into_iter().map(segment).collect()).collect()
}

impl Settings {
    /// Reports each catalog, tool and recipe that the settings name and the project lacks.
    pub fn verify(&self, cx: &mut Context<'_>, inputs: &Inputs, project: &Project) {
        // An error may hide a name, and so may reading only some files of the folder.
        let is_certain = inputs.has_whole_folder() && !cx.has_errors();
        let Some(document) = inputs.settings().filter(|_| is_certain) else { return };
        let mut report = |at, what: String, name: &str, known: &[&str]| {
            let message = format!("{what} {}", quoted(name));
            let error = Diagnostic::new(&settings::UNKNOWN_NAME, at, message);
            cx.report(error.with_suggestion(name, known));
        };
        let ids = inputs.recipe_ids();
        for (index, id) in self.recipes.iter().enumerate().filter(|(_, id)| !ids.contains(&&***id))
        {
            report(
                document.at(&format!("/recipes/{index}")),
                "there is no recipe".into(),
                id,
                &ids,
            );
        }
        let modules = modules(project);
        for (pattern, _) in &self.type_settings.derives.0 {
            let start = pattern.split('*').next().unwrap_or_default();
            let may_fit =
                |it: &String| start.starts_with(it) || it.starts_with(start) && start != pattern;
            if !modules.iter().any(may_fit) {
                let at = document.key(&pointer::join("/derives", pattern));
                report(at, "no type has a path like".into(), pattern, &[]);
            }
        }
        let catalogs: Vec<_> = project.catalogs.iter().map(|it| it.name.as_str()).collect();
        for (index, name) in
            self.lenient.iter().enumerate().filter(|(_, it)| !catalogs.contains(&&***it))
        {
            report(
                document.at(&format!("/lenient/{index}")),
                "there is no catalog".into(),
                name,
                &catalogs,
            );
        }
        for (name, patterns) in &self.tools {
            let at = pointer::join("/tools", name);
            let Some(catalog) = project.catalogs.iter().find(|it| it.name == *name) else {
                report(document.key(&at), "there is no catalog".into(), name, &catalogs);
                continue;
            };
            let tools: Vec<_> = catalog.all_tools().flat_map(Tool::names).collect();
            for (index, pattern) in patterns.iter().enumerate() {
                if !tools.iter().any(|tool| fits(pattern, tool)) {
                    let what = format!("no tool of {} fits", quoted(name));
                    report(document.at(&format!("{at}/{index}")), what, pattern, &tools);
                }
            }
        }
    }
}
