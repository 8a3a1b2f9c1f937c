//! Files that are streamed, and reads that are redirected to another origin.

use std::io::{BufRead, BufReader, Cursor, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::mpsc;
use std::{fs, thread};

use agentbind::exact::{self, File, json};
use agentbind::testing::{Mock, Replay};
use agentbind::transport::{Direction, ErrorKind, Rest};
use agentbind::{Cause, Client, Error, Event, Run};
use agentbind_demo::tools::depot::{Api, get_photo, put_photo};
use tokio::io::AsyncReadExt;

use crate::downstream::checkout;
use crate::http::{Reply, Server};
use crate::programs::{Running, free_port, program};

/// It is too large to be read at once.
fn large() -> Vec<u8> {
    (0..1_200_000u32).map(|it| (it % 251) as u8).collect()
}

fn client(url: &str) -> Client {
    let rest = Rest::new(url).unwrap().server_url("https://uploads.depot.example", url);
    Client::new(rest.unwrap()).max_retry_wait(std::time::Duration::ZERO)
}

fn put(client: &Client, photo: File) -> Run<'_, exact::Value> {
    put_photo::call(client, put_photo::Args::builder().id(1).photo(photo).build())
}

fn get(client: &Client) -> Run<'_, File> {
    get_photo::call(client, get_photo::Args::new(1))
}

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name());
    let mut names = Vec::from_iter(entries.map(|it| it.into_string().unwrap()));
    names.sort();
    names
}

fn holds(body: &[u8], content: &[u8]) -> bool {
    let start = body.windows(4).position(|it| it == b"\r\n\r\n").unwrap() + 4;
    body[start..].strip_prefix(content).is_some_and(|rest| rest.starts_with(b"\r\n--"))
}

fn kind(error: &Error) -> ErrorKind {
    let Cause::Call(call) = error.cause() else { panic!("{error}") };
    call.kind()
}

#[track_caller]
fn assert_transfer(error: Error, words: &str) {
    assert!(
        matches!(error.cause(), Cause::Transfer { reason, .. } if reason.contains(words)),
        "{error}"
    );
}

/// Answers each request with these bytes, and closes the connection once `closes` has no sender.
fn raw(head: &'static str, body: Vec<u8>, closes: mpsc::Receiver<()>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let _ = stream.write_all(&[head.as_bytes(), b"\r\n\r\n", &body].concat());
            let _ = closes.recv();
        }
    });
    url
}

#[tokio::test]
async fn a_file_is_sent_again_from_the_disk_until_it_changes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("van.png");
    fs::write(&path, large()).unwrap();
    let (mut statuses, changed) = ([503, 204, 503].into_iter(), path.clone());
    let server = Server::start(move |_| {
        if statuses.len() == 1 {
            fs::write(&changed, "shorter").unwrap();
        }
        Reply::text(statuses.next().unwrap(), "")
    });
    let (client, mut last) = (client(&server.url), None);
    let run = put(&client, File::open(&path).unwrap()).observe(|event| {
        if let Event::Transferred { direction, bytes, total, .. } = event {
            last = Some((direction, bytes, total));
        }
    });
    run.await.unwrap();
    assert_eq!(last, Some((Direction::Upload, 1_200_000, Some(1_200_000))));
    assert!(server.requests().iter().all(|it| holds(&it.bytes, &large())));

    let error = put(&client, File::open(&path).unwrap()).await.unwrap_err();
    assert_transfer(error, "van.png` has changed");
    assert_eq!(server.lines().len(), 3);
}

#[tokio::test]
async fn a_file_that_changes_while_it_is_sent_fails_the_call() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("van.png");
    // No socket's buffers hold this much, and nothing reads them.
    let file = fs::File::create(&path).unwrap();
    file.set_len(256 << 20).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = client(&format!("http://{}", listener.local_addr().unwrap()));
    thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        file.set_len(257 << 20).unwrap();
        std::io::copy(&mut stream, &mut std::io::sink())
    });
    assert_transfer(put(&client, File::open(&path).unwrap()).await.unwrap_err(), "has changed");
}

#[tokio::test]
async fn a_reader_is_sent_once_and_only_with_its_stated_size() {
    let reader = |size| File::from_reader(Cursor::new(b"otter"), Some(size));
    for (status, words) in [(503, "503"), (307, "can be sent only once")] {
        let server = Server::start(move |_| Reply::text(status, "").header("Location", "/new"));
        let (client, file) = (client(&server.url), reader(5));
        let error = put(&client, file.clone()).await.unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
        assert_transfer(put(&client, file).await.unwrap_err(), "has been sent already");
        assert!(matches!(&server.requests()[..], [only] if holds(&only.bytes, b"otter")));
    }
    let server = Server::start(|_| Reply::text(204, ""));
    for (size, words) in [(6, "fewer bytes"), (4, "more bytes")] {
        assert_transfer(put(&client(&server.url), reader(size)).await.unwrap_err(), words);
    }
    let late = File::from_reader(Cursor::new(b"ott").chain(Cursor::new(b"er")), Some(3));
    assert_transfer(put(&client(&server.url), late).await.unwrap_err(), "more bytes");
    assert!(server.requests().is_empty());
    assert!(reader(5).try_bytes().is_err());
}

#[tokio::test]
async fn a_saved_run_knows_an_upload_by_its_content_wherever_that_is() {
    let (folder, server) = (tempfile::tempdir().unwrap(), Server::start(|_| Reply::text(204, "")));
    let [path, state, calls] = ["van.png", "state", "calls"].map(|it| folder.path().join(it));
    fs::write(&path, large()).unwrap();
    let reader = || File::from_reader(Cursor::new(large()), None).with_name("van.png");
    let client = client(&server.url).record(&calls);
    for file in [File::new(large()).with_name("van.png"), File::open(&path).unwrap(), reader()] {
        put(&client, file).state_file(&state).reuse_output().await.unwrap();
    }
    assert_eq!(server.lines().len(), 1);
    assert!(fs::read_to_string(&state).unwrap().contains(r#""bytes":1200000,"sha256":"#));
    put(&Client::new(Replay::open(&calls).unwrap()), reader()).await.unwrap();
    assert_eq!(names(folder.path()), ["calls", "state", "van.png"]);
}

#[tokio::test]
async fn a_mock_takes_and_gives_files_that_are_not_in_memory() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut written) = (folder.path().join("van.png"), Vec::new());
    fs::write(&path, large()).unwrap();
    let mock = Mock::new().on(&put_photo::TOOL, |_| Ok(json!(null)));
    let mock = mock.on(&get_photo::TOOL, move |_| Ok(File::open(&path).unwrap()));
    let client = Client::new(mock.clone());
    put(&client, File::from_reader(Cursor::new(b"otter"), None)).await.unwrap();
    assert_eq!(mock.calls_of(&put_photo::TOOL)[0].photo.bytes(), b"otter");

    let saved = get(&client).save_in(folder.path()).await.unwrap();
    assert_eq!(saved.path, folder.path().join("van-2.png"));
    get(&client).write_to(&mut written).await.unwrap();
    assert!(written == large() && fs::read(saved.path).unwrap() == large());
}

#[test]
fn json_names_no_file_but_one_that_is_held() {
    let file = File::from_reader(tokio::io::empty(), None);
    let held = exact::to_value(&file);
    assert_eq!(exact::from_value::<File>(&held).unwrap(), file);
    drop(file);
    for json in [held, json!({ "handle": "Cargo.toml" }), json!({ "path": "Cargo.toml" })] {
        assert!(exact::from_value::<File>(&json).is_err(), "{json}");
    }
}

#[tokio::test]
async fn a_download_reaches_its_destination_and_replaces_only_a_path_that_you_name() {
    let server = Server::start(|_| {
        Reply::text(200, large())
            .header("Content-Disposition", "attachment; filename=\"../.van.png\"")
    });
    let (folder, client) =
        (tempfile::tempdir().unwrap(), client(&server.url).max_response_bytes(1000));
    let [own, inside] = ["own", "inside"].map(|it| folder.path().join(it));
    fs::write(&own, "old").unwrap();
    assert_eq!(get(&client).save_to(&own).await.unwrap().size, 1_200_000);
    assert!(fs::read(&own).unwrap() == large());

    assert_eq!(get(&client).save_in(&inside).await.unwrap().path, inside.join("van.png"));
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../outside", inside.join("van-2.png")).unwrap();
        assert!(fs::read(get(&client).save_in(&inside).await.unwrap().path).unwrap() == large());
        assert_eq!(names(&inside), ["van-2.png", "van-3.png", "van.png"]);
    }
    assert_eq!(names(folder.path()), ["inside", "own"]);

    let (mut written, mut last) = (Vec::new(), None);
    let run = get(&client).observe(|event| {
        if let Event::Transferred { direction, bytes, total, .. } = event {
            last = Some((direction, bytes, total));
        }
    });
    assert_eq!(run.write_to(&mut written).await.unwrap(), 1_200_000);
    assert!(written == large());
    assert_eq!(last, Some((Direction::Download, 1_200_000, Some(1_200_000))));

    let before = server.lines().len();
    assert_transfer(get(&client).save_to(inside.join("no/van")).await.unwrap_err(), "cannot write");
    assert_eq!(server.lines().len(), before);
    assert_transfer(
        get(&client).write_to(Cursor::new(&mut [0; 9][..])).await.unwrap_err(),
        "writer",
    );
}

#[tokio::test]
async fn a_download_that_breaks_off_or_is_dropped_leaves_nothing() {
    const HEAD: &str = "HTTP/1.1 200 OK\r\nContent-Length: 2000000";
    let (folder, mut written) = (tempfile::tempdir().unwrap(), Vec::new());
    let path = folder.path().join("van.png");
    fs::write(&path, "old").unwrap();
    let short = client(&raw(HEAD, large(), mpsc::channel().1));
    assert_eq!(kind(&get(&short).save_to(&path).await.unwrap_err()), ErrorKind::Disconnected);
    assert_eq!(
        kind(&get(&short).write_to(&mut written).await.unwrap_err()),
        ErrorKind::Disconnected
    );
    assert!(large().starts_with(&written), "a retry would have written the start again");

    let (_open, closes) = mpsc::channel();
    let (stalled, begun) = (client(&raw(HEAD, large(), closes)), tokio::sync::Notify::new());
    let run = get(&stalled).observe(|event| {
        if let Event::Transferred { .. } = event {
            assert_eq!(names(folder.path()).len(), 2);
            begun.notify_one();
        }
    });
    tokio::select! {
        _ = run.save_to(&path) => panic!("it cannot end"),
        () = begun.notified() => {}
    }
    assert_eq!(names(folder.path()), ["van.png"]);
    assert_eq!(fs::read(&path).unwrap(), b"old");
}

#[tokio::test]
async fn a_download_without_a_destination_is_limited() {
    let server = Server::start(|_| Reply::text(200, large()));
    let small = || client(&server.url).max_response_bytes(1000);
    assert_eq!(kind(&get(&small()).await.unwrap_err()), ErrorKind::TooLarge);
    assert_eq!(
        kind(&get(&small().max_download_bytes(1_199_999)).await.unwrap_err()),
        ErrorKind::TooLarge
    );
    let file = get(&small().max_download_bytes(1_200_000)).await.unwrap();
    assert!(exact::to_value(&file).get("handle").is_some() && file.bytes() == large());

    let endless = Server::start(|_| Reply::Endless("image/png"));
    let limited = client(&endless.url).max_response_bytes(1000).max_download_bytes(99_000);
    assert!(get(&limited).await.unwrap_err().to_string().contains("the limit is 99000 bytes"));

    let unannounced = client(&raw("HTTP/1.1 200 OK", vec![b'a'; 9 << 20], mpsc::channel().1));
    assert!(get(&unannounced).await.unwrap() == File::new(vec![b'a'; 9 << 20]));
}

#[tokio::test]
async fn a_state_file_and_a_recording_keep_a_large_download_beside_them() {
    let (folder, server) =
        (tempfile::tempdir().unwrap(), Server::start(|_| Reply::text(200, large())));
    let [state, calls, copy] = ["state", "calls", "copy"].map(|it| folder.path().join(it));
    let client = || client(&server.url).max_response_bytes(1000).max_download_bytes(2 << 20);
    get(&client().record(&calls)).state_file(&state).save_to(&copy).await.unwrap();
    fs::write(&copy, "changed").unwrap();
    let mut written = Vec::new();
    get(&client()).state_file(&state).reuse_output().write_to(&mut written).await.unwrap();
    assert!(written == large() && server.lines().len() == 1);

    let kept = names(&folder.path().join("state.files"));
    get(&client()).state_file(&state).again().await.unwrap();
    assert!(matches!(&names(&folder.path().join("state.files"))[..], [new] if *new != kept[0]));
    assert!(get(&Client::new(Replay::open(&calls).unwrap())).await.unwrap().bytes() == large());
}

#[tokio::test]
async fn a_read_leaves_its_origin_without_any_credential() {
    let (home, is_home) = mpsc::channel::<String>();
    let storage = Server::start(move |request| match &*request.line {
        "GET /blob?sig=a%2Fb" => {
            Reply::text(302, "").header("Location", is_home.recv().unwrap() + "/back")
        }
        _ => Reply::text(403, "the signature invented-signature is wrong"),
    });
    let away = storage.url.clone();
    let server = Server::start(move |request| {
        let (path, query) = request.line.split_once('?').unwrap_or((&request.line, ""));
        let to = match path {
            "GET /back" => return Reply::text(200, "otter"),
            "GET /vehicles/1/photo" => format!("{away}/blob?{query}&sig=a%2Fb"),
            "GET /vehicles/2/photo" => format!("{away}/invented-signature?s=invented-signature"),
            _ => format!("{away}/invented-query-key"),
        };
        Reply::text(307, "").header("Location", to)
    });
    home.send(server.url.clone()).unwrap();
    let rest = Rest::for_api(Api::at(&server.url).api_key("invented-query-key")).unwrap();
    let rest =
        rest.header("Cookie", "session=invented-cookie").unwrap().bearer("invented-token").unwrap();
    let rest = rest.server_url("https://uploads.depot.example", &server.url).unwrap();
    let client = Client::new(rest.clone());
    let run = get(&client).header("X-Key", "invented-run-key").public_header("Range", "bytes=0-");
    assert_eq!(run.await.unwrap().bytes(), b"otter");
    assert_eq!(server.lines(), ["GET /vehicles/1/photo?key=invented-query-key", "GET /back"]);
    for request in [&storage.requests()[0], &server.requests()[1]] {
        let mut names = Vec::from_iter(request.headers.keys());
        names.sort();
        assert_eq!(names, ["accept", "accept-encoding", "host", "range", "user-agent"]);
    }

    let photo = |id| get_photo::call(&client, get_photo::Args::new(id));
    let error = photo(2).await.unwrap_err();
    let Cause::Call(call) = error.cause() else { panic!("{error}") };
    assert_eq!((call.status(), call.reply().map(|it| it.json().to_string())), (Some(403), None));
    assert!(!format!("{error} {error:?}").contains("signature"), "{error}");
    assert!(photo(3).await.unwrap_err().to_string().contains("has a credential"));
    assert!(put(&client, File::new("a")).await.unwrap_err().to_string().contains("never followed"));
    assert_eq!(storage.lines().len(), 2);

    let own = |name| Rest::client_builder().no_proxy().user_agent(name).build().unwrap();
    let client = Client::new(rest.client(own("home")).redirect_client(own("away")));
    get_photo::call(&client, get_photo::Args::new(2)).await.unwrap_err();
    assert_eq!(storage.requests()[2].headers["user-agent"], "away");
}

#[tokio::test]
#[ignore = "needs FastAPI and uvicorn in target/servers"]
async fn fastapi_takes_a_reader_of_any_size_and_streams_it_back() {
    let (folder, port, mut python) = (tempfile::tempdir().unwrap(), free_port(), program("python"));
    python.arg(checkout().join("tests/recipes/fixtures/archive.py")).arg(port.to_string());
    let _server = Running::start(python.current_dir(&folder), port);
    let client = client(&format!("http://127.0.0.1:{port}"));
    for (size, encoding) in [(None, json!("chunked")), (Some(1_200_000), json!(null))] {
        assert_eq!(
            put(&client, File::from_reader(Cursor::new(large()), size)).await.unwrap(),
            encoding
        );
        let saved = get(&client).save_in(folder.path()).await.unwrap();
        assert!(fs::read(saved.path).unwrap() == large());
    }
    assert_eq!(names(folder.path()), ["archive.openapi.json", "download", "download-2", "stored"]);
}

#[tokio::test]
async fn a_part_of_a_file_is_a_result_only_if_it_was_asked_for() {
    for (range, header, is_taken) in
        [("0-2/1000", "Accept", false), ("0-2/3", "Accept", true), ("0-2/1000", "Range", true)]
    {
        let part = move |_: &_| {
            crate::http::Reply::text(206, "abc").header("Content-Range", format!("bytes {range}"))
        };
        let server = crate::http::Server::start(part);
        let client = Client::new(agentbind::transport::Rest::new(&server.url).unwrap());
        let value = if header == "Range" { "bytes=0-2" } else { "*/*" };
        let run = get_photo::call(&client, get_photo::Args::new(7)).public_header(header, value);
        assert_eq!(run.await.is_ok(), is_taken, "{range} with {header}");
    }
}
