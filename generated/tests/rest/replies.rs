//! What picks a variant, typed failures, and files.

use agentbind::Client;
use agentbind::exact::{File, json};
use agentbind::testing::{Mock, Replay};
use agentbind::transport::Rest;
use agentbind_demo::tools::depot::types::{Queued, Vehicle};
use agentbind_demo::tools::depot::{
    add_vehicle, get_photo, get_vehicle, get_version, inspect, put_photo,
};

use crate::http::{Reply, Server};

fn answering(status: u16, media_type: &'static str, body: impl Into<Vec<u8>>) -> (Server, Client) {
    let body = body.into();
    let server =
        Server::start(move |_| Reply::text(status, &body).header("Content-Type", media_type));
    let rest =
        Rest::new(&server.url).unwrap().server_url("https://uploads.depot.example", &server.url);
    (server, Client::new(rest.unwrap()).retries(0))
}

fn json_client(status: u16, body: serde_json::Value) -> Client {
    answering(status, "application/json", body.to_string()).1
}

#[tokio::test]
async fn a_tag_picks_the_child_and_any_other_the_parent() {
    let read = async |kind| {
        let client = json_client(200, json!({ "id": 1, "kind": kind, "axles": 2 }));
        get_vehicle::call(&client, get_vehicle::Args::new(1)).await.unwrap()
    };
    assert!(matches!(read("truck").await, Vehicle::Truck(truck) if truck.axles == 2));
    assert!(matches!(read("Van").await, Vehicle::Van(van) if van.axles == Some(2)));
    assert!(matches!(read("tram").await, Vehicle::VehicleBase(it) if it.extra["axles"] == 2));
}

#[tokio::test]
async fn a_child_is_sent_as_its_parent_with_what_its_tag_requires() {
    let (server, client) = answering(204, "", "");
    let error = add_vehicle::call(&client, add_vehicle::Args::new("truck")).await.unwrap_err();
    assert!(error.to_string().contains("missing property `axles`"), "{error}");
    add_vehicle::call(&client, add_vehicle::Args::new("truck").axles(3)).await.unwrap();
    assert_eq!(server.requests()[0].body, json!({ "kind": "truck", "axles": 3 }));
}

#[tokio::test]
async fn the_status_picks_the_variant_also_from_a_state_file_a_recording_and_a_mock() {
    let (folder, args) = (tempfile::tempdir().unwrap(), inspect::Args::new);
    let [state, recording] = ["state", "calls"].map(|name| folder.path().join(name));
    let queued = inspect::Output::Queued(Queued { id: "a".into(), ..Default::default() }.into());
    let (server, client) = answering(202, "application/json", r#"{"id":"a"}"#);
    let client = client.record(&recording);
    for _ in 0..2 {
        assert_eq!(
            inspect::call(&client, args()).state_file(&state).reuse_output().await.unwrap(),
            queued
        );
    }
    assert_eq!(server.requests().len(), 1);
    let replay = Client::new(Replay::open(&recording).unwrap());
    assert_eq!(inspect::call(&replay, args()).await.unwrap(), queued);
    let answer = queued.clone();
    let mock = Client::new(Mock::new().on(&inspect::TOOL, move |_| Ok(answer.clone())));
    assert_eq!(inspect::call(&mock, args()).await.unwrap(), queued);

    let other =
        async |status| inspect::call(&json_client(status, json!({ "id": "a" })), args()).await;
    assert!(matches!(other(200).await, Ok(inspect::Output::Done(_))));
    assert!(matches!(other(201).await, Ok(inspect::Output::Other(_))));
}

#[tokio::test]
async fn an_optional_body_is_left_out_or_is_whole() {
    let (server, client) = answering(200, "application/json", "{}");
    inspect::call(&client, inspect::Args::new()).await.unwrap();
    let headers = &server.requests()[0].headers;
    assert_eq!((headers.get("content-type"), &*headers["content-length"]), (None, "0"));
    let error = inspect::call(&client, inspect::Args::new().urgent(true)).await.unwrap_err();
    assert!(error.to_string().contains("`reason`"), "{error}");
}

#[tokio::test]
async fn a_failure_has_the_type_of_its_status() {
    use get_vehicle::Failure;
    let failure = async |status, body| {
        let error = get_vehicle::call(&json_client(status, body), get_vehicle::Args::new(1)).await;
        Failure::of(&error.unwrap_err())
    };
    let missing = failure(404, json!({ "nearest": 7 })).await;
    assert!(matches!(missing, Some(Failure::NotFound(it)) if it.nearest == 7));
    assert_eq!(failure(503, json!("later")).await, Some(Failure::ServerError("later".into())));
    assert_eq!(failure(404, json!("gone")).await, Some(Failure::Other(json!("gone"))));
    assert!(matches!(failure(410, json!({ "nearest": 7 })).await, Some(Failure::Other(_))));

    let client = json_client(404, json!({ "nearest": 7 }));
    let of_another_tool = get_photo::call(&client, get_photo::Args::new(1)).await.unwrap_err();
    assert_eq!(Failure::of(&of_another_tool), None);
}

#[tokio::test]
async fn text_and_bytes_keep_their_types_in_a_state_file_and_a_recording() {
    let (_, client) = answering(200, "text/plain", "1.10");
    assert_eq!(get_version::call(&client, get_version::Args::new()).await.unwrap(), "1.10");

    let (folder, bytes) = (tempfile::tempdir().unwrap(), Vec::from_iter(0..=255));
    let [state, recording] = ["state", "calls"].map(|name| folder.path().join(name));
    let photo = File::new(bytes.clone()).with_media_type("image/png");
    let (_, client) = answering(200, "image/png", bytes.clone());
    let (recorded, args) =
        (client.record(&recording).max_response_bytes(256), || get_photo::Args::new(1));
    for _ in 0..2 {
        assert_eq!(
            get_photo::call(&recorded, args()).state_file(&state).reuse_output().await.unwrap(),
            photo
        );
    }
    let replay = Client::new(Replay::open(&recording).unwrap());
    assert_eq!(get_photo::call(&replay, args()).await.unwrap(), photo);

    let (server, client) = answering(204, "", "");
    put_photo::call(&client, put_photo::Args::builder().id(1).photo(photo).build()).await.unwrap();
    let sent = server.requests().remove(0).bytes;
    assert!(sent.windows(bytes.len()).any(|window| window == bytes));
    assert!(
        String::from_utf8_lossy(&sent).contains("filename=\"photo\"\r\nContent-Type: image/png")
    );
}
