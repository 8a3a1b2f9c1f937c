//! Each style and each body of the specification, as it is sent and as a validator reads it.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use super::shop::{recipes, step};
use crate::downstream::checkout;
use crate::http::{Reply, Request, Server};
use crate::programs::program;
use crate::sandbox::{Finished, Sandbox};

/// One operation, and the arguments to call it with.
struct Case {
    document: Value,
    input: Value,
}

impl Case {
    fn new(method: &str, path: &str, mut operation: Value, input: Value) -> Self {
        operation["operationId"] = "it".into();
        operation["responses"] = json!({ "204": { "description": "Done." } });
        let info = json!({ "title": "Invented", "version": "1" });
        Self {
            document: json!({ "openapi": "3.0.4", "info": info, "paths": { path: { method: operation } } }),
            input,
        }
    }

    fn parameter(place: &str, mut parameter: Value, value: &Value) -> Self {
        let object = json!({ "type": "object", "properties": { "R": { "type": "integer" }, "G": { "type": "integer" } } });
        parameter["schema"] = match value {
            _ if parameter.get("content").is_some() => Value::Null,
            Value::Array(_) => json!({ "type": "array", "items": { "type": "string" } }),
            Value::Object(_) => object,
            _ => json!({ "type": "string" }),
        };
        let fields = parameter.as_object_mut().unwrap();
        fields.retain(|_, value| !value.is_null());
        fields.extend(
            json!({ "name": "color", "in": place, "required": true }).as_object().unwrap().clone(),
        );
        let path = if place == "path" { "/a/{color}" } else { "/a" };
        Self::new("get", path, json!({ "parameters": [parameter] }), json!({ "color": value }))
    }

    fn body(method: &str, content: Value, input: Value) -> Self {
        Self::new(
            method,
            "/a",
            json!({ "requestBody": { "required": true, "content": content } }),
            input,
        )
    }

    fn run(&self) -> (Finished, Option<Request>) {
        let server = Server::start(|_| Reply::text(204, ""));
        let finished = Sandbox::new()
            .file("openapi.json", self.document.to_string())
            .file(
                "a.recipes.json",
                recipes(&[step("a", "it", json!({ "transport": "rest" }))], json!({})),
            )
            .file("input.json", json!({ "a": self.input }).to_string())
            .file("scan.png", [0x89, b'P', 0])
            .run(&format!("run a.recipes.json order --input input.json --base-url {}", server.url));
        (finished, server.requests().pop())
    }

    fn sent(&self) -> Request {
        let (finished, request) = self.run();
        finished.exits(0);
        request.unwrap()
    }
}

/// The style table of OpenAPI 3.1.1: a string, an array and an object, where the style has a form for it.
const TABLE: [(&str, &str, bool, [&str; 3]); 15] = [
    ("path", "matrix", false, [";color=blue", ";color=blue,black", ";color=R,100,G,200"]),
    ("path", "matrix", true, [";color=blue", ";color=blue;color=black", ";R=100;G=200"]),
    ("path", "label", false, [".blue", ".blue,black", ".R,100,G,200"]),
    ("path", "label", true, [".blue", ".blue.black", ".R=100.G=200"]),
    ("path", "simple", false, ["blue", "blue,black", "R,100,G,200"]),
    ("path", "simple", true, ["blue", "blue,black", "R=100,G=200"]),
    ("header", "simple", false, ["blue", "blue,black", "R,100,G,200"]),
    ("header", "simple", true, ["blue", "blue,black", "R=100,G=200"]),
    ("query", "form", false, ["color=blue", "color=blue,black", "color=R,100,G,200"]),
    ("query", "form", true, ["color=blue", "color=blue&color=black", "R=100&G=200"]),
    ("query", "spaceDelimited", false, ["", "color=blue%20black", "color=R%20100%20G%20200"]),
    ("query", "pipeDelimited", false, ["", "color=blue%7Cblack", "color=R%7C100%7CG%7C200"]),
    ("query", "deepObject", true, ["", "", "color%5BR%5D=100&color%5BG%5D=200"]),
    ("cookie", "form", false, ["color=blue", "color=blue,black", "color=R,100,G,200"]),
    ("cookie", "form", true, ["color=blue", "color=blue; color=black", "R=100; G=200"]),
];

fn styles() -> impl Iterator<Item = (&'static str, Case, &'static str)> {
    TABLE.into_iter().flat_map(|(place, style, explode, texts)| {
        let values = [json!("blue"), json!(["blue", "black"]), json!({ "R": 100, "G": 200 })];
        let case = move |value| {
            Case::parameter(place, json!({ "style": style, "explode": explode }), &value)
        };
        values
            .into_iter()
            .zip(texts)
            .filter(|it| !it.1.is_empty())
            .map(move |(value, text)| (place, case(value), text))
    })
}

fn written(place: &str, request: &Request) -> String {
    match place {
        "header" => request.headers["color"].clone(),
        "cookie" => request.headers["cookie"].clone(),
        _ => request.line["GET /a/".len()..].to_owned(),
    }
}

#[test]
fn each_style_is_written_as_the_specification_shows_it() {
    for (place, case, expected) in styles() {
        assert_eq!(written(place, &case.sent()), expected, "{}", case.document);
    }
}

#[test]
fn a_value_cannot_break_out_of_its_parameter() {
    let as_json = json!({ "content": { "application/json": {} } });
    let deep = json!({ "style": "deepObject" });
    for (place, parameter, value, expected) in [
        (
            "query",
            json!({ "allowReserved": true }),
            json!("a/b?c&d=e#%41 %"),
            Ok("color=a/b?c%26d%3De%23%41%20%25"),
        ),
        (
            "query",
            as_json.clone(),
            json!({ "a": ["&"] }),
            Ok("color=%7B%22a%22%3A%5B%22%26%22%5D%7D"),
        ),
        ("header", as_json, json!("a"), Ok("\"a\"")),
        ("cookie", json!({}), json!("a; b=c+/"), Ok("color=a%3B%20b=c+/")),
        ("path", json!({ "style": "matrix" }), json!("a;b/c"), Ok(";color=a%3Bb%2Fc")),
        ("path", json!({ "style": "label" }), json!("."), Err("cannot be `.` or `..`")),
        (
            "path",
            json!({ "allowReserved": true }),
            json!("a/%2e%2E/b"),
            Err("cannot be `.` or `..`"),
        ),
        (
            "path",
            json!({ "style": "label", "explode": true }),
            json!(["1.5"]),
            Err("its delimiter `.`"),
        ),
        ("query", deep.clone(), json!({ "a": { "b": [1] } }), Ok("color%5Ba%5D%5Bb%5D%5B0%5D=1")),
        ("query", deep.clone(), json!({ "a": [] }), Err("an empty array or object")),
        ("query", deep, json!({ "a][b": 1 }), Err("holds a bracket")),
    ] {
        match (Case::parameter(place, parameter, &value).run(), expected) {
            ((_, Some(request)), Ok(text)) => assert_eq!(written(place, &request), text),
            ((finished, None), Err(reason)) => drop(finished.exits(1).says(reason)),
            (outcome, _) => panic!("{value}: {outcome:?}"),
        }
    }
}

/// Each with its media type and its body, in which `|` is a line break and `B` the boundary.
fn bodies() -> Vec<(Case, &'static str, &'static str)> {
    let (text, binary) =
        (json!({ "type": "string" }), json!({ "type": "string", "format": "binary" }));
    let object = |properties: Value| json!({ "type": "object", "properties": properties });
    let (list, inner) =
        (json!({ "type": "array", "items": text }), object(json!({ "n": { "type": "integer" } })));
    let fields = object(json!({ "a": text, "b": list, "c": inner, "d": list }));
    let input = json!({ "a": "x y&é", "b": ["1", "2"], "c": { "n": 1 }, "d": ["3", "4"] });
    let form = |encoding| json!({ "application/x-www-form-urlencoded": { "schema": fields, "encoding": encoding } });
    let styled = json!({ "c": { "style": "deepObject", "explode": true }, "d": { "style": "form", "explode": false } });
    let parts = json!({ "multipart/form-data": {
        "schema": object(json!({ "a": text, "c": inner, "scans": { "type": "array", "items": binary } })),
        "encoding": { "scans": { "contentType": "image/jpeg, image/png" } },
    } });
    let upload =
        json!({ "a": "é", "c": { "n": 1 }, "scans": [{ "path": "scan.png" }, { "text": "text" }] });
    let as_json = json!({ "application/json": { "schema": inner } });
    let urlencoded = "application/x-www-form-urlencoded";
    vec![
        (
            Case::body(
                "post",
                form(json!({ "c": { "contentType": "application/json" } })),
                input.clone(),
            ),
            urlencoded,
            "a=x+y%26%C3%A9&b=1&b=2&c=%7B%22n%22%3A1%7D&d=3&d=4",
        ),
        (
            Case::body("post", form(styled), input),
            urlencoded,
            "a=x+y%26%C3%A9&b=1&b=2&c%5Bn%5D=1&d=3,4",
        ),
        (
            Case::body("post", parts, upload),
            "multipart/form-data; boundary=B",
            "--B|Content-Disposition: form-data; name=\"a\"||é|\
             --B|Content-Disposition: form-data; name=\"c\"|Content-Type: application/json||{\"n\":1}|\
             --B|Content-Disposition: form-data; name=\"scans\"; filename=\"scan.png\"|Content-Type: image/png||\u{fffd}P\0|\
             --B|Content-Disposition: form-data; name=\"scans\"; filename=\"scans\"|Content-Type: image/jpeg||text|--B--|",
        ),
        (
            Case::body("put", json!({ "text/plain": { "schema": text } }), json!({ "body": "é" })),
            "text/plain; charset=utf-8",
            "é",
        ),
        (
            Case::body(
                "put",
                json!({ "image/*": { "schema": binary } }),
                json!({ "body": { "path": "scan.png" } }),
            ),
            "image/png",
            "\u{fffd}P\0",
        ),
        (Case::body("get", as_json.clone(), json!({ "n": 1 })), "application/json", "{\"n\":1}"),
        (Case::body("delete", as_json, json!({})), "application/json", "{}"),
    ]
}

#[test]
fn each_body_is_written_in_its_media_type() {
    for (case, media_type, body) in bodies() {
        let Request { headers, bytes, .. } = case.sent();
        let boundary =
            headers["content-type"].split_once("boundary=").map_or("no boundary", |it| it.1);
        let plain = |text: &str| text.replace(boundary, "B").replace("\r\n", "|");
        assert_eq!(
            [&headers["content-type"], &*String::from_utf8_lossy(&bytes)].map(plain),
            [media_type, body]
        );
    }
}

#[test]
#[ignore = "needs openapi-core in target/servers"]
fn openapi_core_reads_each_request_as_the_arguments_that_made_it() {
    let as_json = json!({ "content": { "application/json": { "schema": { "type": "object" } } } });
    let cases =
        styles().map(|it| it.1).chain([Case::parameter("query", as_json, &json!({ "a": ["&"] }))]);
    // It looks a parameter up by its name, so it cannot read these.
    let is_unread = |it: &Case| {
        let parameter = &it.document["paths"]["/a"]["get"]["parameters"][0];
        let is_exploded_form = parameter["style"] == "form" && parameter["explode"] == true;
        is_exploded_form
            && (it.input["color"].is_object()
                || parameter["in"] == "cookie" && it.input["color"].is_array())
    };
    let cases: Vec<_> =
        cases.filter(|it| !is_unread(it)).chain(bodies().into_iter().map(|it| it.0)).collect();
    let asked = cases.iter().map(|case| {
        let Request { line, headers, bytes, .. } = case.sent();
        json!({ "document": case.document, "line": line, "headers": headers, "body": bytes })
    });
    let mut judge = program("python");
    judge
        .arg(checkout().join("codegen/cli/tests/cli/run/judge.py"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let (asked, mut judge) = (Value::from_iter(asked).to_string(), judge.spawn().unwrap());
    judge.stdin.take().unwrap().write_all(asked.as_bytes()).unwrap();
    let read: Vec<Value> =
        serde_json::from_slice(&judge.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(read.len(), cases.len());
    for (Case { document, input }, read) in cases.iter().zip(read) {
        let expected = input.to_string().replace(r#"{"path":"scan.png"}"#, r#""\u0089P\u0000""#);
        let expected = expected.replace(r#"{"text":"text"}"#, r#""text""#);
        assert_eq!(read, expected.parse::<Value>().unwrap(), "{document}");
    }
}
