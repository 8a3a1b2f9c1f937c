//! The server and the inputs of `zoo.arazzo.yaml`. The tests of the Temporal driver use them too.

use serde_json::{Value, json};

use crate::http::{Reply, Server};

pub const WORKFLOWS: &str = include_str!("zoo.arazzo.yaml");

/// Each workflow's id, and the inputs that it is given.
pub fn workflows() -> impl Iterator<Item = (&'static str, Value)> {
    WORKFLOWS.split("- workflowId: ").skip(1).map(|text| {
        let id = text.lines().next().unwrap();
        let meals = json!([{ "food": "hay", "grams": 1 }, { "food": "oats", "grams": 2 }]);
        let animal = json!({ "id": 8, "name": "Kit", "home": { "pen": 4 }, "meals": meals });
        let all =
            json!({ "name": "A&B \"<c>\"", "number": 2, "code": "4711-0815", "animal": animal });
        let inputs = match id {
            "lookUp" => json!({ "number": 1 }),
            _ if text.contains("inputs/all") => all,
            _ => json!({}),
        };
        (id, inputs)
    })
}

pub fn zoo() -> Server {
    let mut tries = 0;
    let rex = json!({ "id": 1, "name": "Rex", "tame": true, "home": { "pen": 3, "wing": "east" } });
    let ivy = json!({ "id": 2, "name": "Ivy", "tame": false });
    Server::start(move |request| {
        let (route, query) = request.line.split_once('?').unwrap_or((&request.line, ""));
        match route {
            "POST /login" => Reply::json(json!({ "pass": "open sesame" })),
            "GET /animals" => Reply::json(json!({ "rows": [rex, ivy], "extra": [{ "1": "key" }] }))
                .header("X-Total", "2"),
            "GET /animals/1" => Reply::json(rex.clone()),
            "GET /animals/2" => Reply::json(ivy.clone()),
            "GET /animals/9" => Reply::text(404, ""),
            "POST /animals" if request.body["name"] == "Closed" => Reply::text(503, ""),
            "POST /animals" | "PUT /animals/1" => {
                Reply::text(201, r#"{"id":3}"#).header("Content-Type", "application/json")
            }
            "GET /gate" => {
                tries += 1;
                let is_shut = tries <= query.trim_start_matches("shut=").parse().unwrap();
                if is_shut { Reply::text(503, "") } else { Reply::json(json!({ "tries": tries })) }
            }
            _ => Reply::text(204, ""),
        }
    })
}
