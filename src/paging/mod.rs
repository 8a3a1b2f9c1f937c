//! Goes from one page of a result to the next, for recipes and for streams of pages.
//!
//! Every row comes once, or paging fails: an ending counts only if `pages` describes it.

mod link;
mod page;

use std::collections::{HashMap, HashSet};

use crate::json::Json;
use crate::select::kind;
use agentbind_core::Kinds;
use agentbind_core::plan::Paging;
use agentbind_core::recipe::Turn;
use serde_json::json;

use self::page::{Digest, Page, Repeats, SeenRows, digest};
use crate::cause::Cause;
use crate::checked::Checked;
use crate::hooks::Read;
use crate::left_out::LeftOut;
use crate::transport::Reply;
use crate::transport::reply::{is_empty_body, is_foreign_body};

pub(crate) const LOST_PAGE: &str = "a reply was lost, and the server keeps the place of its cursor, \
                                    so that page cannot be asked for again; start afresh";

/// Where a reader of pages has got to.
pub(crate) struct Pager {
    paging: Paging,
    /// The number of the page that is asked for, from 1.
    pub page: usize,
    pub request: PageRequest,
    /// The cursor, the URL or the count with which that page is asked for.
    place: Json,
    /// Each cursor or URL so far.
    places: HashSet<Digest>,
    /// Whether a page with rows has named one of those again.
    server_keeps_the_place: bool,
    /// The number of each page so far, by its rows.
    pages: HashMap<Digest, usize>,
    rows: SeenRows,
    /// The type of the first page, and its fields.
    first: Option<(&'static str, Vec<String>)>,
    tally: Tally,
    /// The last page that had rows, if there is a total that could fall.
    previous: Option<Asked>,
    recheck: Recheck,
}

/// What the call for a page needs to know, beside its arguments.
#[derive(Clone, Default)]
pub(crate) struct PageRequest {
    /// Its URL, after those that it is relative to.
    pub links: Vec<String>,
    /// The statuses that show that there is no such page.
    pub end_statuses: Vec<u16>,
    /// Whether the server keeps the place, and so would answer a second attempt with the next page.
    pub is_once: bool,
}

/// What the pages have said of how many rows there are.
#[derive(Default)]
struct Tally {
    /// The rows so far. `None` if paging began at a later page, and so cannot count them.
    come: Option<u64>,
    total: Option<u64>,
    /// By how much that has fallen, in all.
    fallen: u64,
    /// What the latest page said under `more`.
    more: Option<bool>,
}

/// When a total falls, rows may have moved up to a page that was read already. The page before the
/// fall is then read again at the end, and is the same if none has. A cursor or a URL is no safer
/// than a count, since it may hold one.
enum Recheck {
    Needless,
    Due(Asked),
    /// It fell again, and one page cannot vouch for both.
    Futile,
    Sent(Digest),
}

/// The call for a page, and the rows that it gave.
struct Asked {
    arguments: Json,
    links: Vec<String>,
    rows: Digest,
}

enum Next {
    /// The page at this cursor, URL or count.
    Place(Json),
    Again(Asked),
}

/// What a page turned out to be.
#[derive(Default)]
pub(crate) struct Reading {
    /// Whether it belongs to the result. A page past the end does not.
    pub is_kept: bool,
    next: Option<Next>,
    /// Its rows, if it has any.
    rows: Option<Digest>,
    repeats: Repeats,
    unfound_cursor: Option<String>,
}

impl Reading {
    pub fn goes_on(&self) -> bool {
        self.next.is_some()
    }

    /// Whether the next call is for a page that has not been read.
    pub fn leads_further(&self) -> bool {
        matches!(self.next, Some(Next::Place(_)))
    }
}

/// Gives the arguments the number or the offset of the first page, unless they have one.
pub(crate) fn start(paging: &Paging, arguments: &mut Json) {
    if let Some(first) = paging.turn.start().filter(|_| place(paging, arguments).is_null()) {
        set(paging, arguments, json!(first).into());
    }
}

/// Whether only a call past the last page may show the end.
pub(crate) fn looks_past_the_end(paging: &Paging) -> bool {
    paging.turn.start().is_some() || paging.ends_when_empty || !paging.end_statuses.is_empty()
}

/// The cursor or the count in these arguments.
fn place(paging: &Paging, arguments: &Json) -> Json {
    let found = paging.parameter.iter().try_fold(arguments.clone(), |holder, key| holder.get(key));
    found.filter(|_| !paging.parameter.is_empty()).unwrap_or_default()
}

fn written(paging: &Paging, place: Json) -> Json {
    let text = place.joined().ok().filter(|_| paging.as_text && place.kind() == Kinds::NUMBER);
    text.map_or(place, |it| Json::string(&it))
}

fn set(paging: &Paging, arguments: &mut Json, place: Json) {
    // What is no object is refused with the other wrong arguments.
    *arguments = arguments.with(&paging.parameter, written(paging, place));
}

impl Pager {
    pub fn new(paging: Paging, arguments: &mut Json) -> Self {
        start(&paging, arguments);
        let place = place(&paging, arguments);
        let come = match paging.turn {
            Turn::Offset(start) => count(&place).and_then(|it| it.checked_sub(start)),
            Turn::Number(start) => (count(&place) == Some(start)).then_some(0),
            _ => is_no_place(&place).then_some(0),
        };
        Self {
            paging,
            page: 1,
            request: PageRequest::default(),
            places: HashSet::from([digest(&place)]),
            server_keeps_the_place: false,
            place,
            pages: HashMap::new(),
            rows: SeenRows::default(),
            first: None,
            tally: Tally { come, ..Tally::default() },
            previous: None,
            recheck: Recheck::Needless,
        }
    }

    /// Judges the reply for the page that was asked for.
    ///
    /// # Errors
    ///
    /// [`Cause::Paging`], if rows may be missing or repeated from here on.
    pub fn read(&mut self, reply: &Reply) -> Result<Reading, Cause> {
        self.judge(reply).map_err(|reason| Cause::Paging { reason })
    }

    /// Takes the repeated rows out of the page, and makes `arguments` those of the next call.
    pub fn turn(
        &mut self,
        reading: Reading,
        page: &mut Checked,
        read: Option<&Read>,
        arguments: &mut Json,
    ) -> Result<(), Cause> {
        let Reading { next, rows, repeats, unfound_cursor, .. } = reading;
        page.reply.set_left_out(LeftOut { unfound_cursor, ..LeftOut::default() });
        repeats.remove_from(&mut page.reply);
        if let Some(read) = read.filter(|_| repeats.count > 0) {
            page.typed = read(&page.reply.json, page.reply.status).map_err(|error| {
                Cause::Paging { reason: format!("without its repeated rows, {error}") }
            })?;
        }
        if let Some(rows) = rows.filter(|_| self.paging.total.is_some()) {
            let (arguments, links) = (arguments.clone(), self.request.links.clone());
            self.previous = Some(Asked { arguments, links, rows });
        }
        match next {
            None => return Ok(()),
            Some(Next::Place(place)) => self.go_to(place, &page.reply, arguments),
            Some(Next::Again(asked)) => {
                (*arguments, self.request.links) = (asked.arguments, asked.links);
                self.request.is_once = false;
            }
        }
        self.page += 1;
        self.request.end_statuses.clone_from(&self.paging.end_statuses);
        Ok(())
    }

    fn go_to(&mut self, next: Json, from: &Reply, arguments: &mut Json) {
        match next.text().as_deref().filter(|_| self.paging.turn.follows_urls()) {
            Some(link) => {
                let links = &mut self.request.links;
                if from.url_path.is_some() || link.starts_with('/') || link.contains("://") {
                    links.clear();
                }
                links.extend(from.url_path.as_deref().into_iter().chain([link]).map(From::from));
            }
            None => set(&self.paging, arguments, next.clone()),
        }
        self.place = next;
    }

    fn judge(&mut self, reply: &Reply) -> Result<Reading, String> {
        let is_past_the_end =
            reply.status.is_some_and(|it| self.request.end_statuses.contains(&it));
        let page = Page::of(reply);
        let rows = match is_past_the_end {
            true => None,
            false => Some(self.check_body(&page).and_then(|()| page.rows(&self.paging))?),
        };
        if let Recheck::Sent(before) = self.recheck {
            let is_same = rows.is_some_and(|rows| rows.digest() == before);
            return if is_same { Ok(Reading::default()) } else { Err(ROWS_MOVED.to_owned()) };
        }
        let Some(rows) = rows else { return self.end(Reading::default()) };
        let (is_empty, is_later) = (rows.values.is_empty(), self.page > 1);
        // Empty pages are all alike, so one repeats only if it is asked for in the same way.
        let identity = if is_empty { digest(&self.place) } else { rows.digest() };
        if let Some(earlier) = self.pages.insert(identity, self.page) {
            return Err(match is_empty {
                true => "it is empty again, and its cursor does not move; if that is how this \
                         server ends, add `end: [empty]` to `pages`"
                    .to_owned(),
                false => format!("it has the rows of page {earlier} again"),
            });
        }
        let mut reading = Reading { repeats: self.rows.add(&rows), ..Reading::default() };
        // A cursor may follow changes, and so give a row again on purpose.
        if reading.repeats.has_changed && self.paging.turn != Turn::Cursor {
            return Err(ROW_CHANGED.to_owned());
        }
        self.count(&page, rows.values.len() - reading.repeats.count)?;
        reading.rows = Some(identity).filter(|_| !is_empty);
        let next = self.next(&page, rows.values.len(), &mut reading)?;
        let has_all = self.tally.has_all();
        let ends_empty = self.paging.turn.start().is_some() || self.paging.ends_when_empty;
        reading.is_kept = !(is_empty && is_later && (ends_empty || has_all));
        // A total that is passed, or has fallen, may be too low. Only a count has nothing else to go by.
        let is_total_exact = match self.tally.fallen > 0 {
            true => self.paging.turn.start().is_some(),
            false => self.tally.come == self.tally.total,
        };
        let is_last = self.tally.more.map_or(has_all && is_total_exact, |more| !more);
        match next.filter(|_| reading.is_kept && !is_last) {
            None => self.check_lone_page(reply).and_then(|()| self.end(reading)),
            Some(place) => Ok(Reading { next: Some(Next::Place(place)), ..reading }),
        }
    }

    /// Refuses a reply that is no page, as an error with status 200 is not.
    fn check_body(&mut self, Page { reply, body }: &Page<'_>) -> Result<(), String> {
        // Some servers write an empty list as `null`.
        let is_null_list = body.is_null()
            && self.paging.ends_when_empty
            && reply.status.is_none_or(|it| it == 200)
            && reply.header("content-length") != Some("0");
        if is_null_list {
            return Ok(());
        } else if is_empty_body(body) && reply.content().iter().all(|it| it["type"] == "text") {
            let hint = "; if that is how this server ends, say so under `end` in `pages`";
            return Err(format!("the reply is empty{}", if self.page > 1 { hint } else { "" }));
        }
        let keys = || body.fields().into_iter().flat_map(|it| it.into_keys()).collect();
        let (first_kind, first_keys) = self.first.get_or_insert_with(|| (kind(body), keys()));
        if is_foreign_body(body, &self.paging.fields) {
            Err("the reply has none of the fields that its schema lists".to_owned())
        } else if self.paging.fields.is_empty() && is_foreign_body(body, first_keys) {
            Err("the reply has none of the fields that the first page has".to_owned())
        } else if kind(body) != *first_kind {
            Err(format!("the reply is {}, and the first page is {first_kind}", kind(body)))
        } else {
            Ok(())
        }
    }

    /// Takes in how many new rows a page has, and what it says under `more` and `total`.
    fn count(&mut self, page: &Page<'_>, new_rows: usize) -> Result<(), String> {
        fn read<T>(
            page: &Page<'_>,
            path: Option<&str>,
            (parse, wanted): (fn(&Json) -> Option<T>, &str),
        ) -> Result<Option<T>, String> {
            let Some(path) = path else { return Ok(None) };
            let value = page.find(path)?.ok().filter(|it| !it.is_null());
            value
                .map(|it| parse(&it).ok_or_else(|| format!("`{path}` is not {wanted}")))
                .transpose()
        }
        let flag = |it: &Json| it.text().as_deref().unwrap_or(it.as_str()).parse::<bool>().ok();
        self.tally.more = read(page, self.paging.more.as_deref(), (flag, "`true` or `false`"))?;
        self.tally.come = self.tally.come.map(|come| come + new_rows as u64);
        let total =
            read(page, self.paging.total.as_deref(), (count, "a count"))?.or(self.tally.total);
        if let Some((now, before)) =
            total.zip(self.tally.total).filter(|(now, before)| now < before)
        {
            self.tally.fallen = self.tally.fallen.saturating_add(before - now);
            self.recheck = match self.recheck {
                Recheck::Needless => self.previous.take().map_or(Recheck::Needless, Recheck::Due),
                _ => Recheck::Futile,
            };
        }
        self.tally.total = total;
        Ok(())
    }

    /// The place of the page after this one, which has this many rows.
    fn next(
        &mut self,
        page: &Page<'_>,
        rows: usize,
        reading: &mut Reading,
    ) -> Result<Option<Json>, String> {
        let Paging { turn, ref parameter, ref next, is_listed, .. } = self.paging;
        let next = match (turn, next) {
            (Turn::Link, _) => link::next_link(page.reply.header("link").unwrap_or_default())
                .map_err(|_| "its header `Link` is not a list of links")?
                .map_or_else(Json::null, Json::string),
            (_, Some(path)) => page.find(path)?.unwrap_or_else(|_| {
                reading.unfound_cursor = next.clone().filter(|_| self.page == 1 && !is_listed);
                Json::null()
            }),
            _ if rows == 0 => return Ok(None),
            _ => {
                let stride = if matches!(turn, Turn::Offset(_)) { rows as u64 } else { 1 };
                let next = count(&self.place).and_then(|it| it.checked_add(stride));
                let next = next.ok_or_else(|| format!("`{}` is no count", parameter.join(".")))?;
                return Ok(Some(json!(next).into()));
            }
        };
        if is_no_place(&next) {
            return Ok(None);
        } else if turn.follows_urls() && next.text().is_none() {
            return Err(format!("the URL of its next page is {}", kind(&next)));
        }
        let next = written(&self.paging, next);
        let is_known = !self.places.insert(digest(&next));
        self.request.is_once |= is_known;
        self.server_keeps_the_place |= is_known && rows > 0;
        if self.request.is_once && page.reply.follows_a_loss {
            return Err(LOST_PAGE.to_owned());
        }
        Ok(Some(next))
    }

    /// A proxy may drop `Link`, and the first page would then pass for the only one.
    fn check_lone_page(&self, reply: &Reply) -> Result<(), String> {
        let is_lone = self.paging.turn == Turn::Link && self.page == 1;
        let total = reply.header("x-total-count").and_then(|it| it.parse::<u64>().ok());
        match total.zip(self.tally.come).filter(|_| is_lone && reply.header("link").is_none()) {
            Some((total, come)) if come < total && reply.json.is_array() => Err(format!(
                "it has {come} of the {total} rows that `X-Total-Count` gives, and no header `Link`"
            )),
            _ => Ok(()),
        }
    }

    /// There is no further page, which is wrong if the pages have promised one.
    fn end(&mut self, reading: Reading) -> Result<Reading, String> {
        let Tally { come, total, more, .. } = self.tally;
        let is_vouched_for = more == Some(false) || self.tally.has_all();
        let unread =
            self.paging.more.as_ref().or(self.paging.total.as_ref().filter(|_| come.is_some()));
        match (come.zip(total), unread) {
            (Some((come, total)), _) if come < total => {
                return Err(format!("they end after {come} of {total} rows"));
            }
            (_, Some(path)) if more == Some(true) => {
                return Err(format!("they end while `{path}` is true"));
            }
            (_, Some(path)) if !is_vouched_for => {
                return Err(format!("they end, and `{path}` finds nothing that says so"));
            }
            _ => {}
        }
        // A server that keeps the place loses none, and could not go back to it.
        if self.server_keeps_the_place || self.tally.has_all_that_ever_were() {
            return Ok(reading);
        }
        match std::mem::replace(&mut self.recheck, Recheck::Needless) {
            Recheck::Due(asked) => {
                self.recheck = Recheck::Sent(asked.rows);
                Ok(Reading { next: Some(Next::Again(asked)), ..reading })
            }
            Recheck::Futile => Err(ROWS_MOVED.to_owned()),
            Recheck::Needless | Recheck::Sent(_) => Ok(reading),
        }
    }
}

const ROWS_MOVED: &str =
    "the total fell while they were read, and rows have moved between pages; start afresh";
const ROW_CHANGED: &str = "a row of the page before has come again, and has changed; start afresh";

impl Tally {
    fn has_all(&self) -> bool {
        self.come.zip(self.total).is_some_and(|(come, total)| come >= total)
    }

    /// Whether those that have gone are among them too, so that no row can have been passed over.
    fn has_all_that_ever_were(&self) -> bool {
        let ever = self.total.map(|total| total.saturating_add(self.fallen));
        self.come.zip(ever).is_some_and(|(come, ever)| come >= ever)
    }
}

/// A header holds a number as text, and so may a parameter.
fn count(value: &Json) -> Option<u64> {
    value.joined().ok().filter(|_| !value.is_array())?.trim().parse().ok()
}

fn is_no_place(place: &Json) -> bool {
    matches!(place.as_str(), "null" | "false" | "\"\"" | "[]" | "{}")
}
