//! Saves the files in an output, which then gives their paths in place of their bytes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use agentbind::__private::kept_path;
use agentbind::Json;
use agentbind::exact::{self, File};
use agentbind::transport::Reply;
use agentbind_build::internal::model::Outline;
use agentbind_core::atomic::Draft;
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::{interrupt, output};

/// Where a file goes that is too large to print, or is the result of a lone call, if nobody has said.
pub const DEFAULT_FOLDER: &str = "agentbind-downloads";

/// How long a signal waits for a file that is being saved, so that no part of it stays behind.
const GRACE: Duration = Duration::from_secs(60);

pub struct Saver<'a> {
    /// Where every file goes. Without it, only those that are too large to print are saved.
    folder: Option<&'a Path>,
    state: Option<&'a Path>,
    /// The path of each large file, which an output may hold twice.
    saved: HashMap<String, PathBuf>,
    failure: Option<Failure>,
}

/// Refuses a folder that cannot be written, before any call is made for its files.
pub fn check(folder: &Path) -> Outcome {
    let draft = std::fs::create_dir_all(folder).and_then(|()| Draft::new(folder, None));
    draft.map(drop).map_err(|error| Failure::cannot("write to", folder, error))
}

impl<'a> Saver<'a> {
    pub fn new(folder: Option<&'a Path>, state: Option<&'a Path>) -> Self {
        Self { folder, state, saved: HashMap::new(), failure: None }
    }

    /// Whether the reply may have anything to save. Most do not, and are printed without a copy.
    pub fn wants(&self, reply: &Reply) -> bool {
        self.folder.is_some() || reply.pieces().into_iter().any(has_handle)
    }

    /// The value with each file saved. Only its outline tells a small file from JSON that looks like one.
    pub fn save(&mut self, value: &Json, outline: &Outline<'_>) -> Json {
        let may_have_files = self.folder.is_some() && !outline.is_unknown();
        if !may_have_files && !has_handle(value.as_str()) {
            return value.clone();
        } else if let Some(elements) = value.elements() {
            // The outline of a step is that of one of its calls.
            let inner = outline.elements();
            let inner = inner.as_ref().unwrap_or(outline);
            return Json::array(elements.iter().map(|it| self.save(it, inner)));
        }
        let Some(fields) = value.fields() else { return value.clone() };
        let handle = fields.get("handle").and_then(Json::text);
        let is_file = handle.is_some() || may_have_files && outline.is_file();
        let Some(file) = is_file.then(|| exact::from_str::<File>(value.as_str()).ok()).flatten()
        else {
            return Json::object(fields.iter().map(|(name, it)| {
                (name, self.save(it, &outline.field(name).unwrap_or_else(Outline::any)))
            }));
        };
        match self.place(&file, handle.as_deref()) {
            Ok(path) => {
                let about = [("name", file.name()), ("media_type", file.media_type())];
                let about =
                    about.into_iter().filter_map(|(key, it)| Some((key, Json::string(it?))));
                let own = [("path", json!(path.to_string_lossy())), ("bytes", json!(file.size()))];
                Json::object(own.into_iter().map(|(key, it)| (key, it.into())).chain(about))
            }
            Err(failure) => {
                self.failure.get_or_insert(failure);
                value.clone()
            }
        }
    }

    fn place(&mut self, file: &File, handle: Option<&str>) -> Outcome<PathBuf> {
        let state = self.state.filter(|_| self.folder.is_none());
        let known = |handle| self.saved.get(handle).cloned().or_else(|| kept_path(state?, handle));
        if let Some(path) = handle.and_then(known) {
            return Ok(path);
        } else if handle.is_none()
            && str::from_utf8(file.bytes()).is_ok_and(|it| it.contains("[secret "))
        {
            return Err(Failure::input(
                "a file is printed and not saved, since a secret in it is hidden; `--show-secrets` saves it",
            ));
        }
        interrupt::allow(GRACE);
        let path = file.save_in(self.folder.unwrap_or(DEFAULT_FOLDER.as_ref()));
        interrupt::allow(Duration::ZERO);
        let path =
            path.map_err(|error| Failure::input(format!("a download is not saved: {error}")))?;
        output::status("Saved", &path.to_string_lossy());
        self.saved.extend(handle.map(|it| (it.to_owned(), path.clone())));
        Ok(path)
    }

    /// Fails if a file is not saved.
    pub fn finish(self) -> Outcome {
        self.failure.map_or(Ok(()), Err)
    }
}

fn has_handle(text: &str) -> bool {
    text.contains("\"handle\":\"agentbind-file-")
}
