//! What goes into a URL, a header and a body.

use agentbind::Client;
use agentbind::tool::{RequestPart, Style};
use agentbind::transport::{ErrorKind, Rest};
use serde_json::{Value, json};

use crate::describe::*;
use crate::http::{Reply, Server};

/// A server that answers `result`, and a client of it.
fn serving(result: &'static str) -> (Server, Client) {
    let server =
        Server::start(move |_| Reply::text(200, result).header("Content-Type", "application/json"));
    let client = Client::new(Rest::new(&server.url).unwrap());
    (server, client)
}

fn with_header(route: &'static str) -> StepInfo {
    rest("b", route).tool(|it| it.wire.placements = vec![placed("h", RequestPart::Header, "X-H")])
}

#[tokio::test]
async fn an_integer_keeps_every_digit_in_every_place() {
    let (server, client) =
        serving(r#"{"id":1234567890123456789,"ids":[18446744073709551615,-9007199254740993]}"#);
    let step = with_header("DELETE /b/{one}/{all}").maps("one", "a.id").maps("all", "a.ids[*]");
    let step =
        step.maps("q", "a.id").maps("h", "a.ids").mapping(Mapping::required("s", "a.id").joined());
    run(&client, recipe([rest("a", "GET /a"), step]), Value::Null).await.unwrap();
    let (id, ids) = ("1234567890123456789", "18446744073709551615,-9007199254740993");
    let request = server.requests().pop().unwrap();
    assert_eq!(request.line, format!("DELETE /b/{id}/{}?q={id}&s={id}", ids.replace(',', "%2C")));
    assert_eq!(request.headers["x-h"], ids);
}

#[tokio::test]
async fn a_number_that_64_bits_cannot_hold_keeps_every_digit_in_every_place() {
    for n in ["99999999999999.99", "0.123456789012345678", "123456789012345678901234"] {
        let (server, client) = serving(format!(r#"{{"n": {n}}}"#).leak());
        let in_url =
            with_header("GET /b/{one}").maps("one", "a.n").maps("q", "a.n").maps("h", "a.n");
        let steps = [rest("a", "GET /a"), in_url, rest("c", "POST /c").maps("v", "a")];
        run(&client, recipe(steps), Value::Null).await.unwrap();
        let requests = server.requests();
        assert_eq!(requests[1].line, format!("GET /b/{n}?q={n}"));
        assert_eq!(requests[1].headers["x-h"], n);
        assert_eq!(requests[2].bytes, format!(r#"{{"v":{{"n":{n}}}}}"#).as_bytes());
    }
}

#[tokio::test]
async fn null_is_left_out_where_it_is_optional_or_allowed() {
    let (server, client) = serving("{}");
    let typed = |required: &[&str]| {
        let properties = json!({ "q": { "type": ["array", "null"] }, "h": { "type": "string" } });
        let check = schema(json!({ "properties": properties, "required": required }));
        with_header("GET /b")
            .tool(|it| (it.check_arguments, it.wire.style) = (check, Style::Repeated))
    };
    call(&client, typed(&[]), json!({ "q": null, "h": null, "n": 1 })).await.unwrap();
    call(&client, typed(&["q"]), json!({ "q": null, "h": null })).await.unwrap();
    for (name, nothing) in [("h", json!(null)), ("q", json!([]))] {
        let error = call(&client, typed(&[name]), json!({ name: nothing })).await.unwrap_err();
        assert_says(
            &error,
            &format!("at `/{name}`: it is required, and `null` or `[]` leaves it out"),
        );
    }
    assert_eq!(server.lines(), ["GET /b?n=1", "GET /b"]);
    assert!(!server.requests()[0].headers.contains_key("x-h"));
}

#[tokio::test]
async fn what_has_no_text_stops_the_run_before_a_call_is_paid_for() {
    let (server, client) = serving("{}");
    let steps = recipe([rest("a", "POST /a"), with_header("GET /b/{p}").after("a")]);
    for (input, words) in [
        (json!({ "p": 1, "q": { "a": 1 } }), "the query parameter `q` holds an object"),
        (json!({ "p": 1, "q": [1, [{}]] }), "the query parameter `q` holds an object"),
        (json!({ "p": [{}] }), "the path parameter `p` holds an object"),
        (json!({ "p": ".." }), "the path parameter `p` cannot be `.` or `..`"),
        (json!({ "p": 1, "h": {} }), "the header parameter `h` holds an object"),
        (json!({ "p": 1, "h": "José" }), "`h` holds a character outside ASCII"),
    ] {
        let error = run(&client, steps, json!({ "b": input })).await.unwrap_err();
        assert_eq!((kind(&error), error.step()), (ErrorKind::NotSent, Some("b")));
        assert_says(&error, words);
    }
    assert!(server.lines().is_empty());
}

#[tokio::test]
async fn an_object_from_a_result_is_not_joined_into_text() {
    let (server, client) = serving(r#"{"rows":[{"a":1}]}"#);
    let step = rest("c", "GET /c").mapping(Mapping::required("q", "a.rows[*]").joined());
    let steps = recipe([rest("a", "GET /a"), rest("b", "POST /b").after("a"), step]);
    assert_says(&run(&client, steps, Value::Null).await.unwrap_err(), "`q` holds an object");
    assert_eq!(server.lines(), ["GET /a"]);
}

#[tokio::test]
async fn an_array_is_joined_into_a_string_only_in_the_query_of_a_get_request() {
    let (_server, client) = serving("[1,2]");
    let check = schema(json!({ "properties": { "v": { "type": "string" } } }));
    for (route, is_joined) in [("GET /b", true), ("GET /b/{v}", false), ("DELETE /b", false)] {
        let step = rest("b", route).tool(|it| it.check_arguments = check);
        let steps =
            recipe([rest("a", "GET /a"), step.mapping(Mapping::required("v", "a").joined())]);
        assert_eq!(run(&client, steps, Value::Null).await.is_ok(), is_joined, "{route}");
    }
}

#[tokio::test]
async fn an_array_follows_its_style() {
    let (server, client) = serving("{}");
    let styled = |style| rest("a", "GET /{p}").tool(|it| it.wire.style = style);
    for (style, line) in [
        (Style::Joined, "GET /1%2C2?q=a%26b%2C7"),
        (Style::Repeated, "GET /1,2?q=a%26b&q=7"),
        (Style::Commas, "GET /1,2?q=a%26b,7"),
        (Style::Spaces, "GET /1%202?q=a%26b%207"),
        (Style::Pipes, "GET /1%7C2?q=a%26b%7C7"),
    ] {
        call(&client, styled(style), json!({ "p": [1, 2], "q": ["a&b", 7] })).await.unwrap();
        assert_eq!(server.lines().pop().unwrap(), line);
    }
    for (style, delimiter) in [(Style::Pipes, '|'), (Style::Joined, ','), (Style::Commas, ',')] {
        let arguments = json!({ "p": 1, "q": [format!("a{delimiter}b")] });
        let split = call(&client, styled(style), arguments).await;
        assert_says(&split.unwrap_err(), &format!("holds its delimiter `{delimiter}`"));
    }

    let delete = rest("a", "DELETE /a").tool(|it| it.wire.style = Style::Repeated);
    let unfiltered = call(&client, delete, json!({ "ids": [] })).await;
    assert_says(&unfiltered.unwrap_err(), "`ids` is an empty array");
}

#[tokio::test]
async fn an_argument_replaces_a_public_header() {
    let (server, _) = serving("{}");
    let client = Client::new(Rest::new(&server.url).unwrap().public_header("X-H", "old").unwrap());
    call(&client, with_header("GET /b"), json!({ "h": "new" })).await.unwrap();
    assert_eq!(server.requests()[0].headers["x-h"], "new");
}
