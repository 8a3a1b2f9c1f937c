//! What one page holds: its rows, and the values at the paths of `pages`.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::json::{Json, Shape};
use crate::select::{Gather, Nothing, select};
use crate::select::{Reach, kind};
use agentbind_core::plan::Paging;
use agentbind_core::recipe::path::{Facet, Part, Path, Selector, position};

use crate::left_out::LeftOut;
use crate::transport::Reply;

const CHECKED: &str = "the build checked the path";

/// A reply that is read as a page.
pub(super) struct Page<'a> {
    pub reply: &'a Reply,
    pub body: Json,
}

/// The rows of a page.
pub(super) struct Rows {
    /// Where they are, if one array has them.
    path: Option<String>,
    /// Without such an array, whatever tells this page from another.
    pub values: Vec<Json>,
}

impl<'a> Page<'a> {
    pub fn of(reply: &'a Reply) -> Self {
        Self { reply, body: reply.json.clone() }
    }

    /// The value at a path, or else why there is none. The outer error is a value of the wrong type.
    pub fn find(&self, text: &str) -> Result<Result<Json, String>, String> {
        let text = Path::from_inside(text);
        let path = Path::parse(&text).expect(CHECKED);
        let reach = match path.facet {
            Facet::Value => Reach::of(&path.parts, &self.body),
            _ => self.reply.reach(&path),
        };
        // The last row has no id: that is no sign that it is the last of all.
        let is_in_a_row = matches!(reach, Reach::Absent(left) | Reach::Null(left)
            if path.selectors().rev().skip(left + 1).any(|it| matches!(it, Selector::Index(_))));
        let plain = |reason: String| {
            reason.replace("`_.", "`").replace("`_`", "the result").replace("`_", "`")
        };
        match select(&path, reach, Gather::default()) {
            Ok(found) => Ok(Ok(found.value)),
            Err(Nothing::Absent(reason)) if !is_in_a_row => Ok(Err(plain(reason))),
            Err(
                Nothing::Absent(reason) | Nothing::Incomplete(reason) | Nothing::Misfit(reason),
            ) => Err(plain(reason)),
            Err(Nothing::Gap(_)) => unreachable!("a page is the result of a call"),
        }
    }

    pub fn rows(&self, paging: &Paging) -> Result<Rows, String> {
        let counts_rows =
            paging.turn.start().is_some() || paging.total.is_some() || paging.ends_when_empty;
        let Some(path) =
            paging.items.as_deref().or((counts_rows || self.body.is_array()).then_some(""))
        else {
            return Ok(self.likely_rows());
        };
        let values = match self.find(path)? {
            Ok(found) if found.is_array() || found.is_null() => {
                found.elements().unwrap_or_default()
            }
            Ok(other) => return Err(format!("its items are {}, not an array", kind(&other))),
            // Only a schema can vouch that a page without its items is empty, and no typo or error.
            Err(_) if paging.is_listed || self.body.is_null() => Vec::new(),
            Err(reason) => return Err(reason),
        };
        Ok(Rows { path: Some(path.to_owned()), values })
    }

    /// The rows where `items` is not given: those of its only array, if it has just one.
    fn likely_rows(&self) -> Rows {
        let (mut arrays, mut pending) = (Vec::new(), vec![(String::new(), self.body.clone())]);
        while let Some((path, value)) = pending.pop() {
            match value.shape() {
                Shape::Array(rows) => arrays.push((path, rows)),
                Shape::Object(fields) => pending.extend(
                    fields
                        .into_iter()
                        .map(|(key, it)| (format!("{path}[{}]", Json::string(&key)), it)),
                ),
                _ => {}
            }
        }
        match &arrays[..] {
            [] => Rows { path: None, values: vec![self.body.clone()] },
            [(path, rows)] => Rows { path: Some(path.clone()), values: rows.to_vec() },
            _ => Rows { path: None, values: arrays.iter().flat_map(|it| it.1.clone()).collect() },
        }
    }
}

/// Stands for a value, so that no row need be kept to know it again.
pub(super) type Digest = [u64; 2];

/// A page from a state file may spell its numbers otherwise than the server does.
pub(super) fn digest(value: &Json) -> Digest {
    hashed(value.canonical())
}

impl Rows {
    pub fn digest(&self) -> Digest {
        hashed(Vec::from_iter(self.values.iter().map(Json::canonical)))
    }
}

fn hashed(value: impl Hash) -> Digest {
    [0_u8, 1].map(|half| {
        let mut hasher = DefaultHasher::new();
        (half, &value).hash(&mut hasher);
        hasher.finish()
    })
}

/// The rows with an `id` that the pages so far have given.
#[derive(Default)]
pub(super) struct SeenRows {
    rows: HashSet<Digest>,
    latest_ids: HashSet<Digest>,
    /// Whether a page has had two rows with one `id`, which therefore names no row.
    are_ids_shared: bool,
}

/// The rows of a page that an earlier one gave too.
#[derive(Default)]
pub(super) struct Repeats {
    path: String,
    rows: HashSet<Digest>,
    pub count: usize,
    /// Whether the page begins with rows of the one before, and one of those is no longer the same.
    pub has_changed: bool,
}

impl SeenRows {
    /// Takes in the rows of the next page.
    pub fn add(&mut self, Rows { path, values }: &Rows) -> Repeats {
        let Some(path) = path.as_ref().filter(|it| !it.starts_with('#')) else {
            return Repeats::default();
        };
        // Rows without an id may be equal and still be two rows.
        let identified =
            values.iter().filter_map(|row| Some((row.get("id").filter(|it| !it.is_null())?, row)));
        let all: Vec<_> = identified.map(|(id, row)| (digest(&id), digest(row))).collect();
        let ids: HashSet<_> = all.iter().map(|it| it.0).collect();
        self.are_ids_shared |= ids.len() < all.len();
        let mut shifted = all.iter().take_while(|(id, _)| self.latest_ids.contains(id));
        let has_changed = !self.are_ids_shared && shifted.any(|it| !self.rows.contains(&it.1));
        let (repeated, new): (Vec<_>, Vec<_>) =
            all.iter().map(|it| it.1).partition(|it| self.rows.contains(it));
        self.rows.extend(new);
        self.latest_ids = ids;
        let (count, rows) = (repeated.len(), repeated.into_iter().collect());
        Repeats { path: path.clone(), rows, count, has_changed }
    }
}

impl Repeats {
    /// Takes them out of their page, which then says how many they were.
    pub fn remove_from(&self, page: &mut Reply) {
        if self.count > 0 {
            let text = Path::from_inside(&self.path);
            self.remove(&Path::parse(&text).expect(CHECKED).parts, &mut page.json);
            page.set_left_out(LeftOut { repeated: self.count, ..page.left_out() });
        }
    }

    fn remove(&self, parts: &[Part], value: &mut Json) {
        let (selector, rest) = match parts.split_first() {
            Some((part, rest)) => (&part.selector, rest),
            None => (&Selector::ALL, parts),
        };
        *value = match (selector, value.shape()) {
            (Selector::Key(key), Shape::Object(mut fields)) => {
                fields.get_mut(&**key).into_iter().for_each(|it| self.remove(rest, it));
                Json::object(fields)
            }
            (_, Shape::Array(mut items)) => {
                if let Selector::Index(index) = selector {
                    position(*index, items.len())
                        .into_iter()
                        .for_each(|at| self.remove(rest, &mut items[at]));
                } else if rest.iter().any(|it| it.selector.is_wildcard()) {
                    items.iter_mut().for_each(|it| self.remove(rest, it));
                } else {
                    items
                        .retain(|it| !self.rows.contains(&digest(&Reach::of(rest, it).into_end())));
                }
                Json::array(items)
            }
            _ => return,
        };
    }
}
