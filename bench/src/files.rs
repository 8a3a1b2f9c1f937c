//! Large uploads and downloads, against a server in this process.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::thread;

use agentbind::Client;
use agentbind::exact::File;
use agentbind::transport::Rest;
use futures_util::stream;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::bindings::tools::store::{get_blob, put_blob};
use crate::commands::{agentbind, timed};
use crate::invented;
use crate::measure::{Unit, pairs, report, seconds};
use crate::scratch::Scratch;

const MEBIBYTES: usize = 500;
const SIZE: u64 = (MEBIBYTES as u64) << 20;
const TARGET_KIBIBYTES: f64 = 64.0 * 1024.0;

/// The size of the reads and writes by hand.
const BUFFER: usize = 512 << 10;

/// One mebibyte that is no text.
fn block() -> Vec<u8> {
    (0..1u32 << 20).map(|it| (it.wrapping_mul(2_654_435_761) >> 24) as u8).collect()
}

fn serve() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            thread::spawn(move || answer(&stream));
        }
    });
    url
}

fn answer(mut stream: &TcpStream) -> io::Result<()> {
    let (mut requests, block) = (BufReader::with_capacity(1 << 20, stream), block());
    let (mut line, mut is_upload) = (String::new(), false);
    while requests.read_line(&mut line)? > 0 {
        is_upload |= line == format!("content-length: {SIZE}\r\n");
        if line == "\r\n" && std::mem::take(&mut is_upload) {
            assert_eq!(io::copy(&mut requests.by_ref().take(SIZE), &mut io::sink())?, SIZE);
            stream.write_all(b"HTTP/1.1 204 No Content\r\n\r\n")?;
        } else if line == "\r\n" {
            stream.write_all(
                format!("HTTP/1.1 200 OK\r\ncontent-length: {SIZE}\r\n\r\n").as_bytes(),
            )?;
            (0..MEBIBYTES).try_for_each(|_| stream.write_all(&block))?;
        }
        line.clear();
    }
    Ok(())
}

async fn upload_by_hand(client: &reqwest::Client, url: &str, path: &Path) {
    let chunks =
        stream::try_unfold(tokio::fs::File::open(path).await.unwrap(), async |mut file| {
            let mut chunk = Vec::with_capacity(BUFFER);
            io::Result::Ok((file.read_buf(&mut chunk).await? > 0).then_some((chunk, file)))
        });
    let request = client.put(url).header("content-length", SIZE);
    let response = request.body(reqwest::Body::wrap_stream(chunks)).send().await.unwrap();
    assert_eq!(response.status(), 204);
}

/// It too is complete or absent.
async fn download_by_hand(client: &reqwest::Client, url: &str, path: &Path) {
    let (draft, mut response) =
        (path.with_extension("part"), client.get(url).send().await.unwrap());
    let mut file = tokio::fs::File::create(&draft).await.unwrap();
    while let Some(chunk) = response.chunk().await.unwrap() {
        file.write_all(&chunk).await.unwrap();
    }
    file.sync_all().await.unwrap();
    tokio::fs::rename(draft, path).await.unwrap();
}

pub fn rows() {
    let (folder, url, block) = (Scratch::new("files"), serve(), block());
    let [source, copy, state] = ["source", "copy", "state"].map(|it| folder.0.join(it));
    let mut file = fs::File::create(&source).unwrap();
    (0..MEBIBYTES).for_each(|_| file.write_all(&block).unwrap());
    file.sync_all().unwrap();

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let (client, blob) = (Client::new(Rest::new(&url).unwrap()), format!("{url}/blob"));
    let plain = reqwest::Client::builder().no_proxy().build().unwrap();
    let upload = || put_blob::call(&client, put_blob::Args::new(File::open(&source).unwrap()));
    let ours = || seconds(1, || runtime.block_on(upload().into_future()).unwrap());
    let hand = || seconds(1, || runtime.block_on(upload_by_hand(&plain, &blob, &source)));
    let what = format!("An upload of {MEBIBYTES} MiB, beside reqwest by hand");
    report(&what, Unit::Seconds, &pairs(11, ours, hand));

    let emptied = |time: f64| {
        assert_eq!(fs::metadata(&copy).unwrap().len(), SIZE);
        fs::remove_file(&copy).map(|()| time).unwrap()
    };
    let download = || get_blob::call(&client, get_blob::Args::new()).save_to(&copy);
    let ours = || emptied(seconds(1, || runtime.block_on(download()).unwrap()));
    let hand = || emptied(seconds(1, || runtime.block_on(download_by_hand(&plain, &blob, &copy))));
    let what = format!("A download of {MEBIBYTES} MiB, beside reqwest by hand");
    report(&what, Unit::Seconds, &pairs(11, ours, hand));

    folder.json("store.openapi.json", &invented::store());
    let recipes = [("upload", "putBlob"), ("download", "getBlob")].map(|(id, tool)| {
        let mut recipe = invented::recipe(id, 1, false, "rest");
        let step = recipe["steps"][0].as_object_mut().unwrap();
        step.extend([("id".into(), Value::from(id)), ("tool".into(), tool.into())]);
        recipe
    });
    folder.json("store.recipes.json", &invented::recipes_file(recipes));
    folder.json("upload.json", &json!({ "upload": { "body": { "path": "source" } } }));
    folder.json("download.json", &json!({}));
    for (id, flags) in
        ["upload", "download"].into_iter().flat_map(|id| [(id, ""), (id, "--state state")])
    {
        let mut command = agentbind();
        let arguments = format!(
            "run store.recipes.json {id} --input {id}.json --base-url {url} --save-to saved {flags}"
        );
        command.args(arguments.split_whitespace()).current_dir(&folder.0);
        let peak = || {
            let peak = timed(&command, 0).kibibytes;
            let _ = (fs::remove_file(&state), fs::remove_dir_all(folder.0.join("state.files")));
            fs::remove_dir_all(folder.0.join("saved")).map(|()| peak).unwrap()
        };
        let with = if flags.is_empty() { "" } else { " with `--state`" };
        let what = format!("Peak memory to {id} {MEBIBYTES} MiB{with}, beside the target");
        report(&what, Unit::Kibibytes, &pairs(3, peak, || TARGET_KIBIBYTES));
    }
    fs::remove_file(source).unwrap();
}
