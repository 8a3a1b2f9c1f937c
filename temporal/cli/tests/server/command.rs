//! The manual's commands, with no Rust.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::histories::audit;
use crate::http::Reply;
use crate::scene::{KEY, PASSWORD, Scene, demo, has, until};
use crate::server::Running;

const MANUAL: &str = include_str!("../../../../docs/temporal.md");

/// A shell for the manual's one command that has these words.
fn line(scene: &Scene, words: &str) -> Command {
    let blocks = MANUAL
        .split("```sh\n")
        .skip(1)
        .map(|it| it.split("```").next().unwrap().replace("\\\n", ""));
    let lines: Vec<_> =
        blocks.flat_map(|it| Vec::from_iter(it.lines().map(String::from))).collect();
    let [line] = &Vec::from_iter(lines.iter().filter(|it| it.contains(words)))[..] else {
        panic!("{words}")
    };
    let programs = [scene.server.command(), scene.command()];
    let folders =
        programs.iter().map(|it| Path::new(it.get_program()).parent().unwrap().to_owned());
    let path =
        env::join_paths(folders.chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
    let line = line
        .replace("http://localhost:8080", &scene.shop.http.url)
        .replace(" manifests ", &format!(" {} ", demo().display()));
    let mut shell = scene.server.configured(Command::new("sh"));
    shell
        .args(["-c", &format!("exec {line}")])
        .env("PATH", path)
        .env("AGENTBIND_TEMPORAL_KEY", KEY);
    shell.current_dir(scene.server.folder.path());
    shell
}

/// What it prints, once that has `part`.
async fn prints(scene: &Scene, words: &str, part: &str) -> String {
    let ask = || line(scene, words).output().unwrap();
    until(async || {
        Some(ask())
            .filter(|it| it.status.success())
            .map(|it| String::from_utf8(it.stdout).unwrap())
            .filter(|it| it.contains(part))
    })
    .await
}

#[track_caller]
fn succeeds(scene: &Scene, words: &str) -> String {
    let output = line(scene, words).output().unwrap();
    assert!(output.status.success(), "{words}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn the_commands_of_the_manual_work() {
    let scene = Scene::new().await;
    let mut worker = Running(line(&scene, "agentbind-temporal worker").spawn().unwrap());
    scene.shop.answers("POST /shipments tea", Reply::Drop);
    succeeds(&scene, r#""recipe": "order""#);
    prints(&scene, "AgentbindWaiting =", "order-17").await;
    has(succeeds(&scene, "--name inspect"), r#""for":"decision""#);
    succeeds(&scene, "--name repeat");
    has(succeeds(&scene, "workflow result"), r#""state": "shipped""#);
    prints(&scene, "AgentbindRecipe =", "order-17").await;
    has(succeeds(&scene, "agentbind-temporal output"), "99999999999999.99");

    succeeds(&scene, "agentbind-temporal undo");
    assert_eq!(scene.shop.calls().last().unwrap(), "DELETE /orders/tea");

    fs::write(
        scene.server.folder.path().join("login.json"),
        format!(r#"{{ "password": "{PASSWORD}" }}"#),
    )
    .unwrap();
    succeeds(&scene, "agentbind-temporal seal");
    succeeds(&scene, "--input-file start.json");
    prints(&scene, "agentbind-temporal approve", "").await;
    scene.keyed().find_json("account-3").output().await.unwrap();
    audit(&scene.server).await;

    Command::new("kill").arg(worker.0.id().to_string()).status().unwrap();
    assert!(worker.0.wait().unwrap().success());
}
