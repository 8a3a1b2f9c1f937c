//! Runs recipes on the server that its arguments start. Prints what happened as JSON.

use std::process::Command;
use std::sync::{Arc, Mutex};

use agentbind::Client;
use agentbind::recipe::Error;
use agentbind::transport::{self, Call, Mcp, Reply, Server, Transport};
use serde_json::{Value, json};

agentbind::include_bindings!();

/// Notes each call on its way to the server.
#[derive(Clone)]
struct Witness {
    server: Mcp,
    calls: Arc<Mutex<Vec<Value>>>,
}

impl Transport for Witness {
    async fn call(&self, call: Call<'_>) -> Result<Reply, transport::Error> {
        let noted = json!({ "tool": call.tool().name, "arguments": call.arguments() });
        self.calls.lock().unwrap().push(noted);
        self.server.call(call).await
    }

    fn server(&self) -> Server {
        self.server.server()
    }
}

impl Witness {
    fn report(&self, recipe: &str, outcome: Result<Value, Error>) {
        let calls = std::mem::take(&mut *self.calls.lock().unwrap());
        let (results, error) = match &outcome {
            Ok(results) => (results.clone(), None),
            Err(error) => (json!(error.results()), Some(error)),
        };
        let report = json!({
            "recipe": recipe,
            "calls": calls,
            "results": results,
            "failed_step": error.and_then(Error::step),
            "not_run": error.map_or(&[][..], Error::not_run),
            "error": error.map(Error::to_string),
        });
        println!("{report}");
    }
}

async fn memory(client: &Client, witness: &Witness) {
    use recipes::{annotate_and_open as annotate, open_matches, reassign_engineers as reassign};
    use tools::memory::add_observations::observations::Observation;
    use tools::memory::create_entities::entities::Entity;
    use tools::memory::create_relations::relations::Relation;

    let texts = |texts: &[&str]| texts.iter().map(|&text| text.to_owned()).collect::<Vec<_>>();
    let entity = |name: &str, kind: &str, notes: &[&str]| {
        Entity::builder().name(name).entity_type(kind).observations(texts(notes)).build()
    };
    let works_on =
        |from: &str, to: &str| Relation::builder().from(from).to(to).relation_type("works_on").build();
    let input = reassign::Input::builder()
        .add_entities(reassign::add_entities::Input::new([
            entity("Asha", "engineer", &["writes Rust"]),
            entity("Bjørn", "engineer", &["writes Go", "on call"]),
            entity("Chen", "engineer", &[]),
            entity("Atlas", "project", &["ships in May"]),
            entity("Borealis", "project", &[]),
        ]))
        .link(reassign::link::Input::new([
            works_on("Asha", "Atlas"),
            works_on("Bjørn", "Borealis"),
            works_on("Chen", "Atlas"),
        ]))
        .build();
    witness.report(reassign::ID, reassign::run(client, input).await.map(|output| json!(output)));

    let found = open_matches::find::run(client, open_matches::find::Input::new("nobody"));
    let found = found.await.unwrap();
    let opened = open_matches::open::run(client, &found, open_matches::open::Input::new()).await;
    witness.report(open_matches::ID, opened.map(|open| json!({ "find": found, "open": open })));

    let observations = [Observation::builder().entity_name("Ghost").contents(["unseen"]).build()];
    let input = annotate::Input::new(annotate::annotate::Input::new(observations));
    witness.report(annotate::ID, annotate::run(client, input).await.map(|output| json!(output)));
}

async fn filesystem(client: &Client, witness: &Witness) {
    use recipes::{follow_index as follow, publish_note as publish};

    let index = publish::index::Input::new("index.txt");
    let logo = publish::logo::Input::new("image/logo.svg");
    let input = publish::Input::builder().index(index).logo(logo).build();
    witness.report(publish::ID, publish::run(client, input).await.map(|output| json!(output)));

    let input = follow::Input::new(follow::index::Input::new("index.txt").tail(1.0));
    witness.report(follow::ID, follow::run(client, input).await.map(|output| json!(output)));
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let mut server = Command::new(&arguments[1]);
    server.args(&arguments[2..]);
    let witness = Witness { server: Mcp::command(server), calls: Arc::default() };
    let client = Client::new(witness.clone());
    match arguments[0].as_str() {
        "memory" => memory(&client, &witness).await,
        _ => filesystem(&client, &witness).await,
    }
    client.close().await;
}
