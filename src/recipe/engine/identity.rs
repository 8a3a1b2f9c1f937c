//! Checks that a state file is of this run: the same recipe, inputs and servers.

use std::collections::BTreeSet;
use std::path::Path;

use agentbind_core::credential::names_credential;
use agentbind_core::pointer;
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::INPUT;
use agentbind_core::recipe::template::Template;
use serde_json::{Value, json};

use super::task::Task;
use super::trail::Trail;
use super::{Engine, Failure};
use crate::journal::record::{self, Kind};
use crate::journal::{Journal, run_record};
use crate::recipe::{Cause, Mapping, Protocol, StepInfo, Turn};
use crate::secret::{Credential, Hidden, Secrets, Spelling};

/// A journal that is of this run, and the records that it lacks.
pub(super) struct Opened {
    pub journal: Journal,
    pub missing: Vec<Hidden>,
}

impl Engine<'_, '_> {
    /// Opens the state file, and refuses that of another run. It writes nothing.
    pub(super) fn open_journal(
        &self,
        path: &Path,
        tasks: &[&Task<'_>],
        trail: &mut Trail<'_>,
    ) -> Result<Opened, Failure> {
        let mut journal = Journal::open(path).map_err(Failure::of_run)?;
        let recipe = self.job.recipe.map_or(self.job.steps[0].id, |recipe| recipe.id);
        let by_step = |part: &dyn Fn(&Task<'_>) -> Value| -> Value {
            tasks.iter().map(|task| (task.step.id, part(task))).collect()
        };
        let mut inputs = by_step(&|task| self.arguments.get(task.index).clone());
        if self.results.input.value().as_object().is_some_and(|it| !it.is_empty()) {
            inputs[INPUT] = self.results.input.value().clone();
        }
        let run =
            run_record(recipe, journal.salt(), by_step(&|task| definition(task.step)), inputs);

        let marks = journal.marks().filter(|mark| mark.spelling == Spelling::Parameter);
        trail.marked = marks.map(|mark| mark.name.clone()).collect();
        for Task { step, .. } in tasks {
            let known = run["inputs"][step.id].as_object().into_iter().flatten();
            known.for_each(|(name, value)| trail.note_parameter(step, name, value));
        }
        let secrets = trail.secrets();
        secrets.set_salt(journal.salt());
        let numbered = self.numbered_credentials();
        journal
            .identify_marks(|source| secrets.digest(version_1_secret(source, &numbered, secrets)?));
        secrets.recognize(&run["inputs"], journal.marks());
        let servers = by_step(&|task| server(task, &self.job.options.headers, secrets));

        let mut missing = Vec::new();
        if let Some(saved) = journal.run() {
            let way_out = "; to start afresh, delete it or name another file";
            compare(&saved.clone().reveal(secrets), &run)
                .map_err(|reason| Failure::of_run(journal.refusal(reason + way_out)))?;
        } else {
            let mut run = Hidden::new(run);
            for Task { step, .. } in tasks {
                let id = pointer::escape(step.id);
                trail.hide_parameters(&mut run, &format!("/inputs/{id}"), step);
                trail.hide_parameters(&mut run, &format!("/steps/{id}/fixed_params"), step);
            }
            run.hide(record::DATA, trail.secrets());
            missing.push(run);
        }
        let is_bound = journal.has_begun() && !self.job.options.is_same_server;
        if let Some(saved) = journal.servers().filter(|_| is_bound) {
            tasks.iter().try_for_each(|task| compare_server(task, &journal, saved, &servers))?;
        }
        if journal.servers() != Some(&servers) {
            missing
                .push(Hidden::new(json!({ "record": Kind::Servers.as_str(), "servers": servers })));
        }
        Ok(Opened { journal, missing })
    }

    /// The credentials as version 1 counted them. Flags may have been added or swapped since, so a
    /// position counts only on the caller's word.
    fn numbered_credentials(&self) -> Vec<Credential> {
        let mut all = self.job.client.credentials();
        all.retain(|credential| credential.is_numbered && self.job.options.is_same_server);
        all
    }
}

fn version_1_secret<'a>(
    source: &str,
    numbered: &'a [Credential],
    secrets: &'a Secrets,
) -> Option<&'a str> {
    match source.strip_prefix("credential ") {
        Some(number) => Some(&numbered.get(number.parse::<usize>().ok()?.checked_sub(1)?)?.value),
        None => secrets.named(source),
    }
}

/// The fields of a step that decide what is sent. A reworded description changes none of them.
fn definition(step: &StepInfo) -> Value {
    let written = |mappings: &[Mapping]| -> Value {
        mappings.iter().map(|it| (it.parameter.to_owned(), unmarked(it.path))).collect()
    };
    let mut definition = json!({
        "tool": step.tool.name,
        "transport": step.protocol.as_str(),
        "depends_on": step.depends_on,
        "input_map": written(step.input_map),
        "max_items": step.max_items,
        "fixed_params": step.fixed_params(),
    });
    // A limit of pages may be raised and a failure tolerated, to let a run that stopped go on.
    let paging = step.paging().map(|it| {
        let path = if it.turn == Turn::Link { None } else { it.next.or(it.items) };
        json!([it.parameter.join("."), path.unwrap_or_default()])
    });
    for (key, value, is_set) in [
        ("x-for-each", step.for_each.map(unmarked).into(), step.for_each.is_some()),
        ("x-pages", json!(paging), paging.is_some()),
        (
            "x-text",
            step.text.iter().map(|it| (it.parameter, unmarked_text(it.path))).collect(),
            !step.text.is_empty(),
        ),
        ("x-when", step.when.iter().map(|it| it.text).collect(), !step.when.is_empty()),
        ("prompt", step.tool.agent.map(|it| it.prompt).into(), step.tool.agent.is_some()),
    ] {
        if is_set {
            definition[key] = value;
        }
    }
    definition
}

/// A `?` may be added to let a run that stopped go on, since it changes no call that could be made.
fn unmarked(text: &str) -> String {
    without_marks(text, Expression::parse(text).iter())
}

fn unmarked_text(text: &str) -> String {
    without_marks(text, Template::parse(text).iter().flat_map(Template::expressions))
}

fn without_marks<'a>(text: &str, all: impl Iterator<Item = &'a Expression<'a>>) -> String {
    let marks = all.flat_map(|it| &it.paths).flat_map(|path| {
        [path.optional_step, path.optional_value].into_iter().flatten().map(|at| path.offset + at)
    });
    let marks: BTreeSet<_> = marks.collect();
    text.char_indices().filter(|(at, _)| !marks.contains(at)).map(|(_, it)| it).collect()
}

/// A path or an argument may hold a key, so only an origin or a program is written out.
fn server(task: &Task<'_>, of_run: &[Credential], secrets: &Secrets) -> Value {
    let Some(server) = &task.transport.server.identity else { return Value::Null };
    let first_word = server.split([' ', '?']).next().unwrap_or_default();
    let origin_end = first_word.match_indices('/').nth(2).filter(|_| first_word.contains("://"));
    let name = &first_word[..origin_end.map_or(first_word.len(), |(end, _)| end)];
    // A header such as `X-Tenant` chooses among the servers behind one URL.
    let mut headers = [&task.transport.server.credentials(), of_run].concat();
    headers.retain(|it| it.is_numbered && !names_credential(&it.name) && it.name != "cookie");
    let headers: Value = headers.iter().map(|it| (&it.name, secrets.digest(&it.value))).collect();
    let route =
        task.sending.route.map(|it| secrets.hide_text(&format!("{} {}", it.method, it.path)));
    json!({ "name": secrets.hide_text(name), "digest": secrets.digest(server), "headers": headers, "route": route })
}

/// A header may come or go, and so may the route or the model of a step that has had no effect.
fn compare_server(
    task: &Task<'_>,
    journal: &Journal,
    saved: &Value,
    now: &Value,
) -> Result<(), Failure> {
    let (saved, now) = (&saved[task.step.id], &now[task.step.id]);
    let has_begun =
        journal.calls_of(task.step.id).iter().any(|it| journal.progress(it).has_begun());
    let mut headers = saved["headers"].as_object().into_iter().flatten();
    let is_free = task.sending.protocol == Protocol::Model
        && journal.calls_of(task.step.id).iter().all(|it| journal.result(it).is_none());
    if (saved["digest"] == now["digest"] || is_free)
        && headers.all(|(name, digest)| now["headers"].get(name).is_none_or(|it| it == digest))
        && (saved["route"] == now["route"] || !has_begun)
    {
        return Ok(());
    }
    let saved = saved["name"].as_str().map(str::to_owned);
    Err(Failure::at(task.index)(Cause::OtherServer { saved }))
}

/// Says why the saved run is not this one.
fn compare(saved: &Hidden, run: &Value) -> Result<(), String> {
    let [was, is] = [&saved.value, run].map(|it| it["recipe"].as_str().unwrap_or_default());
    if was != is {
        return Err(format!("it holds a run of `{was}`, not of `{is}`"));
    }
    if let Some(change) = difference(saved, &as_saved(&saved.value, run), "steps") {
        return Err(format!("the recipe has changed since it was saved: {change}"));
    }
    difference(saved, run, "inputs")
        .map_or(Ok(()), |it| Err(format!("it was saved with other inputs: {it}")))
}

/// The steps of `run`, with the saved `depends_on` where only its order differs, and with the saved
/// bound of each fan-out, which may be raised.
fn as_saved(saved: &Value, run: &Value) -> Value {
    let ids = |list: &Value| -> BTreeSet<String> {
        list.as_array().into_iter().flatten().map(Value::to_string).collect()
    };
    let mut steps = run["steps"].clone();
    for (id, step) in steps.as_object_mut().into_iter().flatten() {
        let before = &saved["steps"][id]["depends_on"];
        if ids(before) == ids(&step["depends_on"]) {
            step["depends_on"] = before.clone();
        }
        if step.get("x-for-each").is_some() {
            step["max_items"] = saved["steps"][id]["max_items"].clone();
        }
    }
    json!({ "steps": steps })
}

/// The first difference in a map of step id to object. It names keys, never values.
fn difference(saved: &Hidden, run: &Value, part: &str) -> Option<String> {
    let (old, new) = (&saved.value[part], &run[part]);
    let step = differing_key(saved, &format!("/{part}"), old, new)?;
    let owner = if step == INPUT { "the input".to_owned() } else { format!("step `{step}`") };
    Some(match (old.get(step), new.get(step)) {
        (None, _) => format!("{owner} is new"),
        (_, None) => format!("{owner} is gone"),
        (Some(old), Some(new)) => {
            match differing_key(saved, &format!("/{part}/{}", pointer::escape(step)), old, new) {
                Some(key) => format!("`{key}` of {owner} differs"),
                None => format!("{owner} differs"),
            }
        }
    })
}

/// `old` is the object at `pointer` in `saved`.
fn differing_key<'a>(
    saved: &Hidden,
    pointer: &str,
    old: &'a Value,
    new: &'a Value,
) -> Option<&'a str> {
    let differs = |key: &&String| {
        let at = pointer::join(pointer, key);
        !new.get(key).is_some_and(|new| saved.fits(&at, new))
    };
    // The input comes first, since the parameters that it feeds differ with it.
    let keys = new.as_object()?.keys().chain(old.as_object()?.keys());
    keys.filter(differs).min_by_key(|key| *key != INPUT).map(String::as_str)
}
