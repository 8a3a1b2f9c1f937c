//! The steps of a job that writes: data, other recipes, any failure tolerated, approvals and undos.

mod approvals;
mod flows;
mod inner;
mod keys;
mod serving;
mod tolerating;
mod undoing;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use agentbind::__private::{Hooks, Recipe, run_for_json};
use agentbind::recipe::{Error, Tolerated};
use agentbind::tool::ToolInfo;
use agentbind::transport::{self, Call, Reply, Transport};
use agentbind::{Client, Json, Run, exact};
use agentbind_core::plan::{Action, Input, Output, Plan, Setter, Source, Step};
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::template::Template;
use serde_json::{Value, json};

use crate::describe::{conditions, names, schema};

/// A step with its hooks. It depends on each step before it.
#[derive(Clone)]
pub struct Part(Step, Hooks);

pub fn write(id: &str) -> Part {
    let tool = Arc::new(ToolInfo { name: id.to_owned(), ..ToolInfo::default() });
    Part(Step { id: id.to_owned(), tool, has_gaps: true, ..Step::default() }, Hooks::default())
}

pub fn read(id: &str) -> Part {
    write(id).tool(|it| it.read_only = true)
}

pub fn data(id: &str) -> Part {
    let Part(step, hooks) = read(id);
    Part(Step { action: Action::Data, ..step }, hooks)
}

pub fn runs(id: &str, inner: &Arc<Recipe>) -> Part {
    let (Part(step, hooks), action) = (write(id), Action::Run(inner.plan.clone().into()));
    Part(Step { action, ..step }, Hooks { inner: Some(inner.clone()), ..hooks })
}

impl Part {
    pub fn tool(mut self, change: impl FnOnce(&mut ToolInfo)) -> Self {
        change(Arc::make_mut(&mut self.0.tool));
        self
    }

    pub fn maps(mut self, parameter: &str, path: &str) -> Self {
        let source = Source::Value(Expression::parse(path).unwrap());
        let optional = path.contains('?');
        self.0.setters.push(Setter { nullable: true, optional, ..Setter::new(parameter, source) });
        self
    }

    /// It is called for each element, which it sends as `name`.
    pub fn each(mut self, path: &str) -> Self {
        self.0.each = Some(Expression::parse(path).unwrap());
        self.maps("name", "$item")
    }

    pub fn when(mut self, condition: &'static str) -> Self {
        self.0.when = conditions(&[condition]).to_vec();
        self
    }

    pub fn tolerant(mut self) -> Self {
        self.0.tolerate.push(Tolerated::Failed);
        self
    }

    pub fn approved(mut self, text: &str) -> Self {
        self.0.approve =
            Some(Setter::new("x-approve", Source::Text(Template::parse(text).unwrap())));
        self
    }

    pub fn undone_by(mut self, undo: Self) -> Self {
        self.0.undo = Some(undo.0.into());
        self
    }

    pub fn takes(mut self, arguments: Value) -> Self {
        self.1.check_arguments = schema(arguments).cloned();
        self
    }

    pub fn gives(mut self, result: Value) -> Self {
        let check = schema(result).unwrap();
        self.1.read_result = Some(Arc::new(|it: &Json, _| check(&it.to_value()).map(|()| None)));
        self
    }
}

/// A recipe with the inputs `name` and `names`.
pub fn recipe<const N: usize>(parts: [Part; N], outputs: &[(&str, &str)]) -> Arc<Recipe> {
    let step =
        |(index, Part(step, hooks))| (Step { depends_on: (0..index).collect(), ..step }, hooks);
    let (steps, hooks) = parts.into_iter().enumerate().map(step).unzip();
    let output = |(name, path): &(&str, &str)| Output {
        name: (*name).to_owned(),
        value: Expression::parse(path).unwrap(),
    };
    let input = Some(Input { names: names(&["name", "names"]), ..Input::default() });
    let outputs: Vec<_> = outputs.iter().map(output).collect();
    let read_outputs = vec![None; outputs.len()];
    Arc::new(Recipe {
        plan: Plan { id: "job".into(), input, steps, outputs, ..Plan::default() },
        hooks,
        read_outputs,
    })
}

type Answer = Result<Value, transport::Error>;

/// A server that gives `{"id": "<tool> <name>"}`, except where it is told otherwise.
#[derive(Clone, Default)]
pub struct Server {
    calls: Arc<Mutex<Vec<String>>>,
    /// Each is used once, for the call that is written so.
    answers: Arc<Mutex<Vec<(String, Answer)>>>,
}

impl Server {
    pub fn answers(&self, call: &str, answer: Answer) {
        self.answers.lock().unwrap().push((call.to_owned(), answer));
    }

    pub fn refuses(&self, call: &str) {
        self.answers(call, Err(transport::Error::http(422, "no")));
    }

    pub fn loses(&self, call: &str) {
        self.answers(call, Err(transport::Error::new(transport::ErrorKind::Disconnected, "lost")));
    }

    /// Those since this was last asked, each as its tool and its arguments' values.
    pub fn calls(&self) -> Vec<String> {
        std::mem::take(&mut self.calls.lock().unwrap())
    }
}

impl Transport for Server {
    fn server(&self) -> transport::Server {
        transport::Server::new("simulation")
    }

    async fn call(&self, call: Call<'_>) -> Result<Reply, transport::Error> {
        let values = Json::from(call.arguments().clone()).fields().unwrap().into_values();
        let values = values.map(|it| it.text().map_or_else(|| it.to_string(), String::from));
        let line =
            [call.tool().name.clone()].into_iter().chain(values).collect::<Vec<_>>().join(" ");
        self.calls.lock().unwrap().push(line.clone());
        let mut answers = self.answers.lock().unwrap();
        let special = answers.iter().position(|it| it.0 == line).map(|at| answers.remove(at).1);
        special.unwrap_or(Ok(json!({ "id": line }))).map(Reply::new)
    }
}

/// A server, its client and a place for a state file.
pub struct Bench {
    pub server: Server,
    pub client: Client,
    pub state: PathBuf,
    _folder: tempfile::TempDir,
}

pub type Job<'a> = Run<'a, exact::Map<Json>>;

impl Bench {
    pub fn new() -> Self {
        let (server, folder) = (Server::default(), tempfile::tempdir().unwrap());
        let (client, state) =
            (Client::new(server.clone()).retries(0), folder.path().join("state.json"));
        Self { server, client, state, _folder: folder }
    }

    pub fn run(&self, recipe: &Arc<Recipe>, names: &[&str]) -> Job<'_> {
        run_for_json(&self.client, recipe, json!({ "names": names }))
    }

    pub fn saved(&self, recipe: &Arc<Recipe>, names: &[&str]) -> Job<'_> {
        self.run(recipe, names).state_file(&self.state)
    }
}

pub async fn output(job: Job<'_>) -> Value {
    Json::object(job.await.unwrap()).to_value()
}

pub async fn failure(job: Job<'_>) -> Error {
    job.await.unwrap_err()
}
