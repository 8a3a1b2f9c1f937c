//! All that a server sent for one call.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::select::{Gap, Reach};
use agentbind_core::recipe::path::{Facet, Part, Path, Selector, position};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use crate::exact;
use crate::json::Json;
use crate::left_out::LeftOut;

/// The one header whose values cannot be joined with commas.
pub(crate) const SET_COOKIE: &str = "set-cookie";

/// A server's whole reply: the value at which paths start, and all that came with it.
///
/// [`Run::with_replies`](crate::Run::with_replies) gives one for each step. It serializes as
/// `agentbind run --full` prints it. That of a fan-out or of a paged step is made of
/// [`parts`](Self::parts). `Debug` shows no value, since any may be a secret.
///
/// ```
/// use agentbind::exact::json;
/// use agentbind::transport::Reply;
///
/// let reply = Reply::new(json!([1, 2])).with_status(200).with_header("X-Total-Count", "40");
/// assert_eq!(reply.header("x-total-count"), Some("40"));
/// ```
#[derive(Clone)]
pub struct Reply {
    pub(crate) json: Json,
    pub(crate) status: Option<u16>,
    headers: Vec<(String, String)>,
    pub(crate) content: Vec<Value>,
    pub(crate) meta: Option<Box<Value>>,
    pub(super) form: Form,
    /// The path of the URL that answered, for a page whose link may be relative to it.
    pub(crate) url_path: Option<Box<str>>,
    /// The URL of its request, without the transport's credentials, if a path reads that.
    pub(crate) url: Option<Box<str>>,
    /// Whether the server may have handed out this page before, in a reply that was lost.
    pub(crate) follows_a_loss: bool,
    /// What its parts do not show.
    left_out: Option<Box<LeftOut>>,
    /// The fields of its value, or of any of its parts, that were made without an element that failed.
    losses: Option<Arc<[String]>>,
}

type Readable<'a> = &'a dyn Fn(&Json) -> bool;

/// Whether a result is that of a reply with no body.
pub(crate) fn is_empty_body(result: &Json) -> bool {
    matches!(result.as_str(), "null" | "\"\"")
}

/// Whether a result has fields, but none of those that it should have, as an error with status 200 does.
pub(crate) fn is_foreign_body(result: &Json, listed: &[impl AsRef<str>]) -> bool {
    let members =
        (result.is_object() && !listed.is_empty()).then(|| result.members(result.whole()));
    members.is_some_and(|it| {
        !it.fields.is_empty() && !listed.iter().any(|name| it.fields.contains_key(name.as_ref()))
    })
}

#[derive(Clone, Debug)]
pub(super) enum Form {
    Call,
    Skipped(Gap),
    /// Its JSON is the body of the failure. In a paged step it stands for the array of pages.
    Tolerated {
        is_paged: bool,
    },
    /// With the array of their values, once a caller has borrowed it.
    Parts(Arc<Vec<Reply>>, OnceLock<Json>),
    /// The output of a recipe that a step ran, and the same.
    Output(Arc<exact::Map<(Reply, Lack)>>, OnceLock<Json>),
}

/// What a field of a recipe's output lacks, which its value alone does not show.
#[derive(Clone, Debug)]
pub(crate) enum Lack {
    None,
    /// Its path read a step that has no result.
    Gap(Gap),
    /// Its path found nothing for another reason.
    Absent,
    /// It has a value, in which something is missing.
    Parts {
        /// If it is an array, its elements, with `None` for each that is `null` in place of nothing.
        elements: Option<Vec<Option<Json>>>,
        /// Whether it was made without an element that failed, or whose condition was unknown.
        has_lost: bool,
    },
}

impl From<Value> for Reply {
    fn from(value: Value) -> Self {
        Self::new(value)
    }
}

impl From<Json> for Reply {
    fn from(json: Json) -> Self {
        Self::of(json)
    }
}

impl Reply {
    /// A reply that is only a value.
    pub fn new(value: Value) -> Self {
        Self::of(value.into())
    }

    pub(crate) fn of(json: Json) -> Self {
        Self {
            json,
            status: None,
            headers: Vec::new(),
            content: Vec::new(),
            meta: None,
            form: Form::Call,
            url_path: None,
            url: None,
            follows_a_loss: false,
            left_out: None,
            losses: None,
        }
    }

    pub(crate) fn skipped(reason: Gap) -> Self {
        Self { form: Form::Skipped(reason), ..Self::new(Value::Null) }
    }

    pub(crate) fn of_parts(parts: Vec<Self>) -> Self {
        let losses = BTreeSet::from_iter(parts.iter().flat_map(Self::losses).cloned());
        let whole =
            Self { form: Form::Parts(parts.into(), OnceLock::new()), ..Self::of(Json::null()) };
        whole.with_losses(&Vec::from_iter(losses))
    }

    pub(crate) fn of_output(fields: exact::Map<(Self, Lack)>) -> Self {
        let has_lost = |(reply, lack): &(Self, Lack)| {
            matches!(lack, Lack::Parts { has_lost: true, .. }) || reply.losses.is_some()
        };
        let losses =
            Vec::from_iter(fields.iter().filter(|it| has_lost(it.1)).map(|it| it.0.clone()));
        Self { form: Form::Output(fields.into(), OnceLock::new()), ..Self::of(Json::null()) }
            .with_losses(&losses)
    }

    pub(crate) fn with_losses(mut self, fields: &[String]) -> Self {
        self.losses = (!fields.is_empty()).then(|| fields.into());
        self
    }

    pub(crate) fn losses(&self) -> &[String] {
        self.losses.as_deref().unwrap_or_default()
    }

    /// Whether these parts lead to a field with a loss, into one, or to a value that has one. `element` is `$index`.
    pub(crate) fn passes_a_loss(&self, parts: &[Part], element: Option<usize>) -> bool {
        let own = match parts.first().map(|it| &it.selector) {
            Some(Selector::Index(index)) => position(*index, self.parts().len()),
            Some(Selector::Position) => element,
            _ => None,
        };
        let key = || {
            parts
                .iter()
                .find_map(|it| if let Selector::Key(key) = &it.selector { Some(key) } else { None })
        };
        match own.and_then(|it| self.parts().get(it)) {
            Some(part) => part.passes_a_loss(&parts[1..], element),
            None => self.losses.is_some() && key().is_none_or(|key| self.losses().contains(key)),
        }
    }

    /// The fields of the output of a recipe that a step ran. Any other reply has none.
    pub(crate) fn output_fields(&self) -> impl Iterator<Item = (&str, &Self)> {
        let fields = if let Form::Output(fields, _) = &self.form { Some(&**fields) } else { None };
        fields.into_iter().flatten().map(|(name, (reply, _))| (&**name, reply))
    }

    /// The same as a failure that is tolerated, whose body its value then is.
    pub(crate) fn into_tolerated(self) -> Self {
        Self { form: Form::Tolerated { is_paged: false }, ..self }
    }

    /// Gives it an HTTP status.
    #[must_use]
    pub fn with_status(mut self, status: u16) -> Self {
        self.status = Some(status);
        self
    }

    /// Adds an HTTP header. The values of one name are joined with `, `, except for `Set-Cookie`.
    #[must_use]
    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        let name = name.to_ascii_lowercase();
        match self.headers.iter_mut().find(|(it, _)| *it == name && name != SET_COOKIE) {
            Some((_, earlier)) => earlier.extend([", ", value]),
            None => self.headers.push((name, value.to_owned())),
        }
        self
    }

    /// Gives it MCP's content blocks.
    #[must_use]
    pub fn with_content(mut self, blocks: Vec<Value>) -> Self {
        self.content = blocks;
        self
    }

    /// The value at which paths start, with every digit. It is `null` for a step or an element that
    /// has none.
    pub fn json(&self) -> Json {
        match &self.form {
            Form::Call => self.json.clone(),
            Form::Skipped(_) | Form::Tolerated { .. } => Json::null(),
            Form::Parts(parts, _) => Json::array(parts.iter().map(Self::json)),
            Form::Output(..) => {
                Json::object(self.output_fields().map(|(name, it)| (name, it.json())))
            }
        }
    }

    /// The text of [`Self::json`] in pieces of whole tokens, so that no copy of it is needed.
    #[doc(hidden)]
    pub fn pieces(&self) -> Vec<&str> {
        match &self.form {
            Form::Call => vec![self.json.as_str()],
            Form::Skipped(_) | Form::Tolerated { .. } => vec!["null"],
            Form::Parts(parts, _) => {
                let inside = parts.iter().flat_map(|it| [","].into_iter().chain(it.pieces()));
                ["["].into_iter().chain(inside.skip(1)).chain(["]"]).collect()
            }
            Form::Output(_, whole) => vec![whole.get_or_init(|| self.json()).as_str()],
        }
    }

    /// The value as a tree, which rounds numbers to 64 bits. It is parsed at the first call, and kept.
    pub fn value(&self) -> &Value {
        match &self.form {
            Form::Call => self.json.tree(),
            Form::Skipped(_) | Form::Tolerated { .. } => &Value::Null,
            Form::Parts(_, whole) | Form::Output(_, whole) => {
                whole.get_or_init(|| self.json()).tree()
            }
        }
    }

    pub(crate) fn failure_json(&self) -> Option<Json> {
        matches!(self.form, Form::Tolerated { .. }).then(|| self.json.clone())
    }

    /// False for a step or an element that was skipped, or whose failure was tolerated.
    pub fn has_value(&self) -> bool {
        matches!(self.form, Form::Call | Form::Parts(..) | Form::Output(..))
    }

    /// The body of a failure that was tolerated.
    pub fn failure(&self) -> Option<&Value> {
        matches!(self.form, Form::Tolerated { .. }).then(|| self.json.tree())
    }

    /// The reply for each element of a fan-out, or for each page. Any other step has none.
    pub fn parts(&self) -> &[Self] {
        if let Form::Parts(parts, _) = &self.form { parts } else { &[] }
    }

    /// What the step left out: the elements that it cut, skipped and tolerated, and the rows that
    /// its pages repeated.
    pub fn left_out(&self) -> LeftOut {
        let mut all = self.left_out.as_deref().cloned().unwrap_or_default();
        for part in self.parts() {
            match part.form {
                Form::Skipped(Gap::Undecided) => all.undecided += 1,
                Form::Skipped(_) => all.skipped += 1,
                Form::Tolerated { .. } => all.tolerated += 1,
                Form::Call | Form::Parts(..) | Form::Output(..) => all += part.left_out(),
            }
        }
        all
    }

    pub(crate) fn set_left_out(&mut self, own: LeftOut) {
        self.left_out = (!own.is_empty()).then(|| own.into());
    }

    pub(crate) fn add_left_out(&mut self, mut more: LeftOut) {
        more += self.left_out.take().map(|it| *it).unwrap_or_default();
        self.set_left_out(more);
    }

    /// A tolerated failure as the result of a step, which has pages if it `is_paged`.
    pub(crate) fn for_step(mut self, is_paged: bool) -> Self {
        if let Form::Tolerated { is_paged: own } = &mut self.form {
            *own = is_paged;
        }
        self
    }

    pub(crate) fn has_parts(&self) -> bool {
        matches!(self.form, Form::Parts(..))
    }

    /// Why it got no call, if it got none.
    pub(crate) fn skipped_for(&self) -> Option<Gap> {
        if let Form::Skipped(reason) = self.form { Some(reason) } else { None }
    }

    pub(crate) fn into_parts(self) -> Vec<Self> {
        if let Form::Parts(parts, _) = self.form { Arc::unwrap_or_clone(parts) } else { Vec::new() }
    }

    /// Replaces what a server sent for each call in it.
    pub(crate) fn edit_calls(&mut self, edit: &mut dyn FnMut(Self) -> Self) {
        let left_out = self.left_out.take();
        *self = match std::mem::replace(&mut self.form, Form::Call) {
            Form::Parts(parts, _) => {
                let mut parts = Arc::unwrap_or_clone(parts);
                parts.iter_mut().for_each(|part| part.edit_calls(edit));
                Self::of_parts(parts)
            }
            Form::Output(fields, _) => {
                let mut fields = Arc::unwrap_or_clone(fields);
                fields.values_mut().for_each(|(field, _)| field.edit_calls(edit));
                Self { status: self.status, ..Self::of_output(fields) }
            }
            form => Self { form, ..edit(std::mem::replace(self, Self::new(Value::Null))) },
        };
        self.left_out = left_out;
    }

    /// Whether it is made of other replies, so that its value alone may not show what is missing.
    pub(crate) fn has_more_than_a_value(&self) -> bool {
        matches!(self.form, Form::Parts(..) | Form::Output(..))
    }

    /// The reply inside this one to which these parts lead, if they lead to one and not into a value.
    /// `way` has the index that each wildcard took, and `element` is `$index`.
    pub(crate) fn part_at(
        &self,
        parts: &[Part],
        way: &[usize],
        element: Option<usize>,
    ) -> Option<(&Self, &Lack)> {
        let mut way = way.iter().copied();
        parts.iter().try_fold((self, &Lack::None), |(reply, _), part| {
            let index = match (&reply.form, &part.selector) {
                (Form::Output(fields, _), Selector::Key(name)) => {
                    return fields.get(name).map(|it| (&it.0, &it.1));
                }
                (_, Selector::Key(_)) => None,
                (_, Selector::Index(index)) => position(*index, reply.parts().len()),
                (_, Selector::Position) => element,
                (_, Selector::Each(_) | Selector::Filter(_)) => way.next(),
            };
            Some((reply.parts().get(index?)?, &Lack::None))
        })
    }

    /// The way to the first `null` in its value that stands for nothing.
    pub(crate) fn hole(&self, lack: &Lack) -> Option<String> {
        match (&self.form, lack) {
            (Form::Skipped(_) | Form::Tolerated { .. }, _) | (_, Lack::Gap(_) | Lack::Absent) => {
                Some(String::new())
            }
            (_, Lack::Parts { elements: Some(all), .. }) => {
                Some(format!("[{}]", all.iter().position(Option::is_none)?))
            }
            (Form::Output(fields, _), _) => fields.iter().find_map(|(name, (field, lack))| {
                Some(format!("{}{}", Selector::Key(name.clone()), field.hole(lack)?))
            }),
            _ => (0..)
                .zip(self.parts())
                .find_map(|(index, it)| Some(format!("[{index}]{}", it.hole(&Lack::None)?))),
        }
    }

    /// Whether one of its parts failed, or had a condition that was unknown.
    pub(crate) fn has_lost_a_part(&self) -> bool {
        let is_lost = |it: &Self| {
            matches!(it.form, Form::Tolerated { .. }) || it.skipped_for() > Some(Gap::Skipped)
        };
        self.parts().iter().any(is_lost)
    }

    /// How far a path that starts at this reply gets.
    pub(crate) fn reach(&self, path: &Path) -> Reach {
        self.walk(path.facet, &path.parts, None)
    }

    /// The same for some parts, where the result of a call counts only if it `is_readable`.
    pub(crate) fn walk(
        &self,
        facet: Facet,
        parts: &[Part],
        is_readable: Option<Readable<'_>>,
    ) -> Reach {
        let start = match (&self.form, facet) {
            (Form::Parts(all, _), _) => {
                return Reach::among(parts, all, |rest, it| it.walk(facet, rest, is_readable));
            }
            (Form::Output(fields, _), Facet::Value) => {
                let Some((Part { selector: Selector::Key(name), .. }, rest)) = parts.split_first()
                else {
                    return Reach::of(parts, &self.json());
                };
                return match fields.get(name) {
                    Some((_, Lack::Gap(gap))) => Reach::Gap(*gap),
                    Some((_, Lack::Parts { elements: Some(all), .. })) if !rest.is_empty() => {
                        Reach::among(rest, all, |rest, element| {
                            element
                                .as_ref()
                                .map_or(Reach::Absent(rest.len()), |it| Reach::of(rest, it))
                        })
                    }
                    Some((field, Lack::None | Lack::Parts { .. })) => field.walk(facet, rest, None),
                    Some((_, Lack::Absent)) | None => Reach::Absent(rest.len()),
                };
            }
            (Form::Call, Facet::Value) if is_readable.is_some_and(|it| !it(&self.json)) => {
                return Reach::Gap(Gap::Unreadable);
            }
            (Form::Call, Facet::Value) => return Reach::of(parts, &self.json),
            (Form::Skipped(reason), _) => return Reach::Gap(*reason),
            (_, Facet::Value) => return Reach::Gap(Gap::Tolerated),
            (_, Facet::Status) => self.status.into(),
            (_, Facet::Headers) => self.headers_as_json(),
            (_, Facet::Url) => self.url.as_deref().into(),
            (_, Facet::Content) => self.content().into(),
        };
        let is_first_page = matches!(self.form, Form::Tolerated { is_paged: true });
        Reach::of(parts, &Json::from(if is_first_page { json!([start]) } else { start }))
    }

    /// Whether these keys and indices lead into the reply to one call, and not to several.
    pub(crate) fn is_in_one_call(&self, way: &[Part]) -> bool {
        match (&self.form, way) {
            (Form::Parts(all, _), [Part { selector: Selector::Index(index), .. }, rest @ ..]) => {
                let part = usize::try_from(*index).ok().and_then(|it| all.get(it));
                part.is_some_and(|it| it.is_in_one_call(rest))
            }
            (Form::Output(fields, _), [Part { selector: Selector::Key(name), .. }, rest @ ..]) => {
                fields.get(name).is_some_and(|it| it.0.is_in_one_call(rest))
            }
            (form, _) => matches!(form, Form::Call),
        }
    }

    /// The HTTP status, if it came over HTTP.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    /// The value of an HTTP header, by its name in any case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers().find(|(it, _)| it.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    /// The wait that its `Retry-After` asks for, if that is a number of seconds.
    pub(crate) fn retry_after(&self) -> Option<Duration> {
        self.header("retry-after")?.trim().parse().ok().map(Duration::from_secs)
    }

    /// Each HTTP header, with its name in lower case.
    pub fn headers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// MCP's content blocks as they were sent: text, images, sounds, links and embedded resources.
    pub fn content(&self) -> &[Value] {
        &self.content
    }

    /// The `_meta` of an MCP result.
    pub fn meta(&self) -> Option<&Value> {
        self.meta.as_deref()
    }

    pub(crate) fn headers_as_json(&self) -> Value {
        let mut headers = Map::new();
        for (name, value) in self.headers() {
            let is_listed = name == SET_COOKIE;
            let entry =
                headers.entry(name).or_insert(if is_listed { json!([]) } else { value.into() });
            if let Some(values) = entry.as_array_mut() {
                values.push(value.into());
            }
        }
        headers.into()
    }
}

impl fmt::Debug for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headers: Vec<_> = self.headers().map(|(name, _)| name).collect();
        f.debug_struct("Reply")
            .field("status", &self.status)
            .field("headers", &headers)
            .field("has_value", &self.has_value())
            .field("parts", &self.parts().len())
            .finish_non_exhaustive()
    }
}

impl Serialize for Reply {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.full().serialize(serializer)
    }
}

impl Reply {
    /// All of it as one object, as `agentbind run --full` prints it.
    pub fn full(&self) -> Json {
        let [status, headers, content] = [Facet::Status, Facet::Headers, Facet::Content]
            .map(|facet| self.walk(facet, &[], None).into_end());
        let parts = [
            ("value", Some(self.json())),
            ("status", Some(status)),
            ("headers", Some(headers)),
            ("content", Some(content)),
            ("meta", self.meta().map(Json::from)),
            ("failure", self.failure_json()),
        ];
        Json::object(parts.into_iter().filter_map(|(key, part)| Some((key, part?))))
    }
}
