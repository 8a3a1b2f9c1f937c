//! `agentbind lsp`: a language server on the same load and check stages as the build.

mod arazzo;
mod completion;
mod diagnostics;
mod draft;
mod hover;
mod navigation;
mod paths;
mod position;
mod quick_fixes;
mod site;
mod workspace;

use std::error::Error;

use gen_lsp_types as lsp;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::workspace::Workspace;
use crate::failure::{Failure, Outcome};
use crate::project::Refs;

#[derive(clap::Args)]
pub struct Arguments {
    /// Accepted because some clients pass it. There is no other transport
    #[arg(long, hide = true)]
    stdio: bool,

    #[command(flatten)]
    refs: Refs,
}

pub fn run(arguments: Arguments) -> Outcome {
    let (connection, threads) = Connection::stdio();
    let served = serve(&connection, Workspace::new(arguments.refs.options()));
    drop(connection);
    // After a failure the reading thread may still wait for input, so it is not joined.
    served.map_err(Failure::input)?;
    threads.join().map_err(Failure::input)
}

fn serve(connection: &Connection, mut workspace: Workspace) -> Result<(), Box<dyn Error>> {
    initialize(connection)?;
    let mut waiting = None;
    while let Some(message) = waiting.take().or_else(|| connection.receiver.recv().ok()) {
        match message {
            Message::Request(request) if connection.handle_shutdown(&request)? => return Ok(()),
            Message::Request(request) => {
                publish(connection, &mut workspace)?;
                connection.sender.send(answer(&workspace, request).into())?;
            }
            Message::Notification(notice) if notice.method == "exit" => break,
            Message::Notification(notice) => drop(take_notice(&mut workspace, notice)),
            Message::Response(_) => {}
        }
        // Keystrokes that came during the last check are taken together.
        waiting = connection.receiver.try_recv().ok();
        if waiting.is_none() {
            publish(connection, &mut workspace)?;
        }
    }
    Err("the client left without a `shutdown` request".into())
}

fn initialize(connection: &Connection) -> Result<(), Box<dyn Error>> {
    let (id, client) = connection.initialize_start()?;
    let capabilities = json!({
        "positionEncoding": "utf-16",
        "textDocumentSync": { "openClose": true, "change": lsp::TextDocumentSyncKind::Full, "save": true },
        "completionProvider": { "triggerCharacters": [".", "\"", "[", "$", "/"] },
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": { "prepareProvider": true },
        "codeActionProvider": { "codeActionKinds": ["quickfix"] },
    });
    let server = json!({ "name": "agentbind", "version": env!("CARGO_PKG_VERSION") });
    connection
        .initialize_finish(id, json!({ "capabilities": capabilities, "serverInfo": server }))?;

    // A catalog that `catalog pull` rewrites changes the diagnostics of the recipes beside it.
    if client["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true {
        let watch = json!({ "registrations": [{
            "id": "manifests",
            "method": "workspace/didChangeWatchedFiles",
            "registerOptions": { "watchers": [{ "globPattern": "**/*.{json,jsonc,yaml,yml,md}" }] },
        }] });
        let request = Request::new(0.into(), "client/registerCapability".to_owned(), watch);
        connection.sender.send(request.into())?;
    }
    Ok(())
}

fn publish(connection: &Connection, workspace: &mut Workspace) -> Result<(), Box<dyn Error>> {
    for params in workspace.refresh() {
        let notice = Notification::new("textDocument/publishDiagnostics".to_owned(), params);
        connection.sender.send(notice.into())?;
    }
    Ok(())
}

/// A notification has no answer, so one that is malformed can only be dropped.
fn take_notice(workspace: &mut Workspace, notice: Notification) -> serde_json::Result<()> {
    match notice.method.as_str() {
        "textDocument/didOpen" => {
            let params: lsp::DidOpenTextDocumentParams = serde_json::from_value(notice.params)?;
            let document = params.text_document;
            workspace.set(document.uri, document.version, document.text);
        }
        "textDocument/didChange" => {
            let mut params: lsp::DidChangeTextDocumentParams =
                serde_json::from_value(notice.params)?;
            let document = params.text_document;
            if let Some(
                lsp::TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument(whole),
            ) = params.content_changes.pop()
            {
                workspace.set(document.text_document_identifier.uri, document.version, whole.text);
            }
        }
        "textDocument/didClose" => {
            let params: lsp::DidCloseTextDocumentParams = serde_json::from_value(notice.params)?;
            workspace.close(&params.text_document.uri);
        }
        "textDocument/didSave" | "workspace/didChangeWatchedFiles" => workspace.mark_stale(),
        _ => {}
    }
    Ok(())
}

fn answer(workspace: &Workspace, Request { id, method, params }: Request) -> Response {
    let result = match method.as_str() {
        "textDocument/completion" => call(params, |at| Ok(completion::complete(workspace, &at))),
        "textDocument/hover" => call(params, |at| Ok(hover::hover(workspace, &at))),
        "textDocument/definition" => call(params, |at| Ok(navigation::definition(workspace, &at))),
        "textDocument/references" => call(params, |p| Ok(navigation::references(workspace, &p))),
        "textDocument/prepareRename" => {
            call(params, |at| Ok(navigation::renamable(workspace, &at)))
        }
        "textDocument/rename" => call(params, |params| navigation::rename(workspace, &params)),
        "textDocument/codeAction" => call(params, |p| Ok(quick_fixes::on_lines(workspace, &p))),
        _ => Err((ErrorCode::MethodNotFound, format!("`{method}` is not supported"))),
    };
    match result {
        Ok(value) => Response::new_ok(id, value),
        Err((code, message)) => Response::new_err(id, code as i32, message),
    }
}

fn call<P: DeserializeOwned, R: Serialize>(
    params: Value,
    handler: impl FnOnce(P) -> Result<R, String>,
) -> Result<Value, (ErrorCode, String)> {
    let params = serde_json::from_value(params)
        .map_err(|error| (ErrorCode::InvalidParams, error.to_string()))?;
    handler(params).map(|result| json!(result)).map_err(|why| (ErrorCode::RequestFailed, why))
}
