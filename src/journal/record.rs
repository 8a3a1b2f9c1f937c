//! The records of a journal and of a recording: their kinds, and the fields that they share.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use agentbind_core::words;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::digest::hex;
use crate::exact::Map;
use crate::json::Json;
use crate::machine::{Outcome, Position, Within};
use crate::secret::{Hidden, Mark};
use crate::transport::record::{error, reply};

/// The parts of a record that come from a caller or a server, and so may hold a secret.
pub(crate) const DATA: &[&str] = &[
    "/steps",
    "/inputs",
    "/arguments",
    "/agent",
    "/result",
    "/headers",
    "/content",
    "/meta",
    "/url_path",
    "/request_url",
    "/error/message",
    "/error/url",
    "/error/data",
    "/error/headers",
    "/error/content",
    "/error/meta",
    "/error/url_path",
    "/error/request_url",
    "/output",
    "/message",
    "/comment",
    "/causes",
];

words! {
    /// What a record of a journal says.
    Kind {
        /// Which recipe is run.
        Run = "run",
        /// Where each step is sent.
        Servers = "servers",
        /// An attempt at a call is about to be sent. That of its first holds the request.
        Sent = "sent",
        /// A call has its result.
        Finished = "finished",
        /// An attempt at a call has failed.
        Failed = "failed",
        /// Some calls came before a write or the end of a poll that they should have followed.
        Outdated = "outdated",
        /// A person has had other calls sent in the place of some writes, or says that they had no effect.
        Superseded = "superseded",
        /// A step was skipped, or has left something out.
        Skipped = "skipped",
        /// One of the calls of the next `asked`.
        Proposed = "proposed",
        /// A person is asked to approve the calls just before it.
        Asked = "asked",
        /// They have decided the last that was asked.
        Decided = "decided",
        /// The call that would take some writes back, with the values that the run had when they ended.
        Reversal = "reversal",
        /// The run is to be undone. It lists the writes that have no undo.
        Undo = "undo",
        /// What has changed in the state of a workflow's run.
        State = "state",
        /// The run has finished or stopped.
        End = "end",
    }
}

words! {
    /// What a call did to its server.
    #[derive(Default)]
    Effect {
        /// It is a write that took effect.
        Done = "done",
        /// It is a read, or a write that was refused.
        #[default]
        None = "none",
        /// It is a write that may have taken effect.
        Unknown = "unknown",
    }
}

words! {
    /// What has become of a write that took effect, in a run that was to be undone.
    UndoStatus {
        /// It was taken back.
        Done = "done",
        /// Its undo was sent, and the outcome of that is unknown.
        Unknown = "unknown",
        /// It has not been taken back yet.
        Due = "due",
        /// Its step has no `x-undo`, so it stands.
        Missing = "missing",
    }
}

/// The idempotency key of an attempt.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct SavedKey {
    /// In lower case.
    pub header: String,
    /// The key, or the salted digest of one that was given, since that may be a secret.
    pub value: String,
    #[serde(rename = "given")]
    pub is_given: bool,
}

impl SavedKey {
    /// The key, if the run has made it.
    pub fn made(&self) -> Option<String> {
        (!self.is_given).then(|| self.value.clone())
    }
}

impl Kind {
    /// A record of this kind, made now.
    pub(crate) fn record(self) -> Hidden {
        let now = UNIX_EPOCH.elapsed().unwrap_or_default();
        Hidden::new(Map::new()).with("record", self.as_str()).with("at", milliseconds(now))
    }
}

pub(crate) fn milliseconds(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

/// The fields that agentbind writes itself.
impl Hidden {
    /// Sets a field, unless the value is `null` or `false`, which is what an absent one means.
    pub(crate) fn with(mut self, key: &str, value: impl Serialize) -> Self {
        let text = serde_json::to_string(&value).expect("it is plain data");
        if !["null", "false"].contains(&&*text) {
            self.fields.insert(key.to_owned(), Json::parse(text).expect("it was just written"));
        }
        self
    }

    pub(crate) fn with_json(mut self, key: &str, value: Json) -> Self {
        self.fields.insert(key.to_owned(), value);
        self
    }

    pub(crate) fn with_place(self, step: &str, position: Position) -> Self {
        let within = Some(position.within.elements()).filter(|it| !it.is_empty());
        self.with("step", step)
            .with("within", within)
            .with("visit", Some(position.visit).filter(|&it| it > 0))
            .with("element", position.element)
            .with("page", position.page)
    }

    pub(crate) fn read<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.get(key)?.as_str()).ok()
    }

    pub(crate) fn text(&self, key: &str) -> Option<String> {
        self.read(key)
    }

    pub(crate) fn is(&self, key: &str) -> bool {
        self.get(key).is_some_and(|it| it.as_str() == "true")
    }

    pub(crate) fn kind(&self) -> Option<Kind> {
        self.text("record")?.parse().ok()
    }

    pub(crate) fn position(&self) -> Position {
        let within = Within::of(self.read::<Vec<_>>("within").unwrap_or_default());
        Position {
            within,
            visit: self.read("visit").unwrap_or_default(),
            element: self.read("element"),
            page: self.read("page"),
        }
    }

    /// When it was written. Versions 1 and 2 did not say.
    pub(crate) fn time(&self) -> Option<SystemTime> {
        UNIX_EPOCH.checked_add(Duration::from_millis(self.read("at")?))
    }

    /// How the call ended, for a record that ends an attempt.
    pub(crate) fn outcome(&self) -> Option<Outcome> {
        let assumed = || self.is("assumed").then_some(Outcome::Assumed);
        let error = || error(&self.fields).map(Outcome::Error);
        reply(&self.fields).map(Outcome::Reply).or_else(error).or_else(assumed)
    }
}

/// A record as a log keeps it: as one text, since a map of its fields takes ten times the memory.
#[derive(Clone)]
pub(super) struct Packed {
    /// Its fields, with `null` for the result.
    fields: Json,
    /// The run holds the same text, so this is shared and not copied.
    result: Option<Json>,
    marks: Box<[Mark]>,
}

impl Packed {
    pub fn of(Hidden { mut fields, marks }: Hidden) -> Self {
        let result = fields.get_mut("result").map(std::mem::take);
        Self { fields: Json::object(fields), result, marks: marks.into() }
    }

    pub fn unpack(&self) -> Hidden {
        let mut fields = self.fields.fields().expect("it was made of them");
        fields.extend(self.result.clone().map(|it| ("result".to_owned(), it)));
        Hidden { fields, marks: self.marks.to_vec() }
    }

    pub fn result(&self) -> Option<&Json> {
        self.result.as_ref()
    }

    pub fn marks(&self) -> &[Mark] {
        &self.marks
    }
}

/// The arguments as a record holds them: with the digest of each uploaded file, in place of its bytes.
pub(crate) fn without_uploads(arguments: &Json) -> Json {
    if !["\"text\":", "\"base64\":", "\"handle\":"].iter().any(|it| arguments.as_str().contains(it))
    {
        return arguments.clone();
    }
    let Some(mut fields) = arguments.fields() else {
        let elements = arguments.elements();
        return elements
            .map_or(arguments.clone(), |it| Json::array(it.iter().map(without_uploads)));
    };
    let file = crate::exact::from_str::<crate::exact::File>(arguments.as_str());
    // A file that cannot be read keeps its handle, which matches no saved call.
    match file.ok().and_then(|it| it.size().zip(it.sha256().ok())) {
        Some((size, digest)) => {
            fields.retain(|key, _| !["text", "base64", "handle"].contains(&&**key));
            fields.insert("bytes".into(), serde_json::Value::from(size).into());
            fields.insert("sha256".into(), Json::string(&hex(&digest)));
        }
        None => fields.values_mut().for_each(|it| *it = without_uploads(it)),
    }
    Json::object(fields)
}
