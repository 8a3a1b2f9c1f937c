//! Seeded servers that page in every way, and misbehave in any way that a client can detect: a
//! recipe, a resumed recipe and a stream have each row exactly once, or fail.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use agentbind::Client;
use agentbind::recipe::Error;
use agentbind::tool::{Paging, Tool, Turn};
use agentbind::transport::Rest;
use serde_json::{Value, json};

use self::Fault::*;
use self::Way::*;
use crate::describe::{Describe, StepInfo, names, recipe, rest, run};
use crate::dice::Dice;
use crate::http::{Reply, Request, Server};

const SEEDS: u64 = 1200;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Cursor,
    SameCursor,
    LastId,
    Url,
    Link,
    Number,
    Offset,
}

const WAYS: [Way; 7] = [Cursor, SameCursor, LastId, Url, Link, Number, Offset];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Outage,
    LostReply,
    EmptyReply,
    ErrorBody,
    BrokenJson,
    NotFound,
    EarlierPage,
    EarlierRow,
    EarlyEnd,
    MissingRow,
    Insertion,
    Deletion,
}

/// The first five leave the rows as they are, and so hide no other fault.
const FAULTS: [Fault; 12] = [
    Outage,
    LostReply,
    EmptyReply,
    ErrorBody,
    BrokenJson,
    NotFound,
    EarlierPage,
    EarlierRow,
    EarlyEnd,
    MissingRow,
    Insertion,
    Deletion,
];

/// How a server pages, and what its client is told of that.
#[derive(Clone, Debug)]
struct Plan {
    way: Way,
    rows: Vec<u64>,
    size: usize,
    /// Whether a cursor or a URL counts rows, where another names the last one.
    is_positional: bool,
    has_ids: bool,
    /// Whether a page is an array, with all else in its headers.
    is_bare: bool,
    /// Whether even the last page names a next one.
    is_endless: bool,
    has_schema: bool,
    paging: Paging,
    /// By the request, from 0, that gets it.
    faults: Vec<(usize, Fault)>,
}

impl Plan {
    fn new(dice: &mut Dice) -> Self {
        let (way, start) = (*dice.pick(&WAYS), dice.roll(2));
        let [is_bare, items, more, total, is_missing, is_empty, endless, schema, ids, positional] =
            [4, 2, 3, 2, 4, 4, 2, 2, 2, 2].map(|sides| dice.roll(sides) == 0);
        let counts = matches!(way, Number | Offset);
        let place = |body, header| if is_bare { header } else { body };
        let (turn, next) = match way {
            Cursor | SameCursor => (Turn::Cursor, Some(place("next", "#headers.next"))),
            LastId => (Turn::Cursor, Some(place("rows[-1].id", "[-1].id"))),
            Url => (Turn::Url, Some(place("next", "#headers.next"))),
            Link => (Turn::Link, None),
            Number => (Turn::Number(start), None),
            Offset => (Turn::Offset(start), None),
        };
        let has_schema = schema && !is_bare;
        let paging = Paging {
            turn,
            next: next.map(String::from),
            parameter: names(if turn.follows_urls() { &[] } else { &["at"] }),
            items: (!is_bare && (items || counts || total || is_empty)).then_some("rows".into()),
            more: more.then_some(place("more", "#headers.more").into()),
            total: total.then_some(place("total", "#headers.total").into()),
            end_statuses: if is_missing { vec![404] } else { vec![] },
            ends_when_empty: is_empty,
            is_listed: has_schema,
            fields: names(if has_schema { &["rows", "next", "more", "total"] } else { &[] }),
            ..Paging::default()
        };
        let mut plan = Self {
            way,
            rows: (1..=dice.roll(10)).map(|it| it * 10).collect(),
            size: 1 + dice.roll(3) as usize,
            is_positional: counts || positional && matches!(way, Cursor | Url | Link),
            has_ids: ids || way == LastId,
            is_bare,
            is_endless: endless && (more || total || is_missing || is_empty),
            has_schema,
            paging,
            faults: Vec::new(),
        };
        for faults in [&FAULTS[..], &FAULTS[..5]].into_iter().take(*dice.pick(&[0, 1, 1, 1, 2])) {
            let faults: Vec<_> = faults.iter().copied().filter(|it| plan.shows(*it)).collect();
            let request = dice.roll(plan.rows.len().div_ceil(plan.size) as u64 + 1) as usize;
            plan.faults.push((request, *dice.pick(&faults)));
        }
        plan
    }

    /// Whether a client could tell the fault from a server that has other rows.
    fn shows(&self, fault: Fault) -> bool {
        let (has_total, has_more) = (self.paging.total.is_some(), self.paging.more.is_some());
        match fault {
            NotFound => self.paging.end_statuses.is_empty() || has_total || has_more,
            EarlierRow => self.has_ids && (self.way != Offset || has_total),
            Insertion => self.has_ids,
            EarlyEnd => has_total || has_more,
            MissingRow => has_total && (self.way != Offset || self.has_ids),
            Deletion => has_total || !self.is_positional,
            _ => true,
        }
    }

    fn row(&self, id: u64) -> Value {
        if self.has_ids { json!({ "id": id }) } else { id.into() }
    }
}

struct Lister {
    plan: Plan,
    requests: usize,
    /// For a cursor that stays the same: the last row that it passed, and how many pages arrived.
    kept: (u64, usize),
    last_page: Option<(Vec<u64>, Option<String>)>,
    met: Vec<Fault>,
    /// The row that came or went during the run, which the result may have or lack.
    changed: Option<u64>,
}

impl Lister {
    fn new(plan: Plan) -> Self {
        Self { plan, requests: 0, kept: (0, 0), last_page: None, met: Vec::new(), changed: None }
    }

    fn answer(&mut self, request: &Request) -> Reply {
        let at = request.line.split_once("at=").map(|it| it.1.parse::<u64>().unwrap());
        let fault = self.fault();
        let Self { plan, kept, .. } = self;
        let Plan { way, size, ref rows, ref paging, .. } = *plan;
        if at.is_none() {
            *kept = (0, 0);
        }
        let after = |id| rows.iter().filter(|it| **it <= id).count();
        let place = at.unwrap_or(0) - paging.turn.start().unwrap_or(0);
        let first = match way {
            SameCursor => after(kept.0),
            Number => place as usize * size,
            _ if plan.is_positional => place as usize,
            _ => after(place),
        };
        let mut page: Vec<_> = rows.iter().copied().skip(first).take(size).collect();
        let (end, last) = (first + page.len(), page.last().copied());
        let mut more = end < rows.len();
        let mut next = (more || plan.is_endless).then(|| match way {
            SameCursor => "0".to_owned(),
            _ if plan.is_positional => end.to_string(),
            _ => last.unwrap_or(place).to_string(),
        });
        // Until a cursor has come twice, only its coming again shows that a lost page is gone.
        let is_loss_seen = kept.1 > 1 || end + size < rows.len();
        *kept = match fault {
            Some(fault) if FAULTS[..5].contains(&fault) && is_loss_seen => {
                (last.unwrap_or(kept.0), kept.1)
            }
            Some(Outage | LostReply | EmptyReply | ErrorBody | BrokenJson | NotFound) => *kept,
            Some(EarlierPage) if self.last_page.is_some() => *kept,
            _ => (last.unwrap_or(kept.0), kept.1 + 1),
        };
        match (fault, &self.last_page) {
            (Some(Outage), _) => return Reply::text(503, ""),
            (Some(LostReply), _) => return Reply::Drop,
            (Some(EmptyReply), _) => return Reply::text([200, 202, 204][self.requests % 3], ""),
            (Some(ErrorBody), _) => return Reply::json(json!({ "error": "busy" })),
            (Some(BrokenJson), _) => {
                return Reply::text(200, "[1,").header("Content-Type", "application/json");
            }
            (Some(NotFound), _) => return Reply::text(404, ""),
            (Some(EarlierPage), Some(earlier)) => ((page, next), more) = (earlier.clone(), true),
            (Some(EarlierRow), Some((earlier, _))) => {
                drop(page.splice(..0, earlier.last().copied()))
            }
            (Some(EarlyEnd), _) if more => (page, next) = (Vec::new(), None),
            (Some(MissingRow), _) if !page.is_empty() => drop(page.remove(0)),
            _ if page.is_empty() && self.last_page.is_some() && !paging.end_statuses.is_empty() => {
                return Reply::text(404, "");
            }
            _ => {}
        }
        self.last_page = Some((page.clone(), next.clone()));
        self.page(&page, next, more)
    }

    /// The fault of this request, if it has one. That may change the rows.
    fn fault(&mut self) -> Option<Fault> {
        let (plan, number) = (&mut self.plan, self.requests);
        self.requests += 1;
        let fault = plan.faults.iter().find(|it| it.0 == number)?.1;
        let knows_a_page =
            self.last_page.is_some() || plan.has_schema || plan.paging.items.is_some();
        match fault {
            ErrorBody if !knows_a_page => return None,
            Insertion => {
                plan.rows.insert(0, 5);
                self.changed = Some(5);
            }
            Deletion if !plan.rows.is_empty() => {
                self.changed = Some(plan.rows.remove((plan.size - 1) * 2 % plan.rows.len()));
            }
            _ => {}
        }
        self.met.push(fault);
        Some(fault)
    }

    fn page(&self, rows: &[u64], next: Option<String>, more: bool) -> Reply {
        let plan = &self.plan;
        let rows: Value = rows.iter().map(|id| plan.row(*id)).collect();
        let next =
            next.map(|at| if matches!(plan.way, Url | Link) { format!("?at={at}") } else { at });
        let body = json!({ "rows": rows, "next": next, "more": more, "total": plan.rows.len() });
        Reply::json(if plan.is_bare { rows } else { body })
            .header("Link", next.as_ref().map_or(String::new(), |it| format!("<{it}>; rel=next")))
            .header("Next", next.unwrap_or_default())
            .header("More", more.to_string())
            .header("Total", plan.rows.len().to_string())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Reader {
    Recipe,
    Resumed,
    Stream,
}

/// The pages that a reader gives, and how it ends.
async fn read(reader: Reader, client: &Client, paging: Paging) -> (Vec<Value>, Result<(), Error>) {
    let step = rest("list", "GET /rows").tool(|tool| tool.paging = Some(paging));
    if reader == Reader::Stream {
        let tool = Tool::<Value, Value>::new(json!(step.tool.info).to_string().leak());
        let (mut stream, mut pages) = (tool.pages(client, &Value::Null), Vec::new());
        while let Some(page) = stream.next().await {
            match page {
                Ok(page) => pages.push(page),
                Err(error) => return (pages, Err(error)),
            }
        }
        return (pages, Ok(()));
    }
    let recipe = recipe([StepInfo { max_pages: Some(12), ..step }]);
    let start = || run(client, recipe, Value::Null);
    let result = match reader {
        Reader::Resumed => {
            let folder = tempfile::tempdir().unwrap();
            let resume = || start().state_file(folder.path().join("state"));
            let mut result = resume().await;
            for _ in 0..2 {
                result = if result.is_ok() { result } else { resume().await };
            }
            result
        }
        _ => start().await,
    };
    match result {
        Ok(pages) => (pages.as_array().unwrap().clone(), Ok(())),
        Err(error) => (Vec::new(), Err(error)),
    }
}

#[tokio::test]
async fn every_row_comes_once_or_paging_fails() {
    let lister = Arc::new(Mutex::new(Lister::new(Plan::new(&mut Dice(0)))));
    let served = Arc::clone(&lister);
    let server = Server::start(move |request| served.lock().unwrap().answer(request));
    let clients = [0, 1].map(|retries| {
        Client::new(Rest::new(&server.url).unwrap()).retries(retries).max_retry_wait(Duration::ZERO)
    });
    let (readers, mut met) = ([Reader::Recipe, Reader::Resumed, Reader::Stream], BTreeSet::new());
    for seed in 0..SEEDS {
        let mut dice = Dice(seed);
        let (plan, reader) = (Plan::new(&mut dice), *dice.pick(&readers));
        *lister.lock().unwrap() = Lister::new(plan.clone());
        let (pages, ending) = read(reader, dice.pick(&clients), plan.paging.clone()).await;

        let Lister { met: faults, changed, .. } = &*lister.lock().unwrap();
        let context = format!("seed {seed}, {reader:?}, {plan:?}\n{ending:?}\n{pages:?}");
        let rows = pages.iter().map(|page| if plan.is_bare { page } else { &page["rows"] });
        let rows = rows.flat_map(|it| it.as_array().expect(&context).clone());
        let is_steady = |row: &Value| changed.is_none_or(|id| plan.row(id) != *row);
        let rows: Vec<_> = rows.filter(is_steady).collect();
        let all: Vec<_> = plan.rows.iter().map(|id| plan.row(*id)).filter(is_steady).collect();
        if ending.is_ok() {
            assert_eq!(rows, all, "{context}");
        } else {
            // An empty page that names itself looks like that of a server which keeps the place.
            let may_be_kept = plan.way == SameCursor
                || plan.is_endless && matches!(plan.way, Cursor | Url | Link);
            let passes = faults.iter().all(|it| FAULTS[..5].contains(it)) && !may_be_kept;
            assert!(!(faults.is_empty() || passes && reader == Reader::Resumed), "{context}");
            let mut rest = all.iter();
            assert!(rows.iter().all(|row| rest.any(|it| it == row)), "{context}");
        }
        let outcome = match (faults.is_empty(), ending.is_ok()) {
            (true, _) => "undisturbed",
            (_, true) => "overcome",
            _ => "failed",
        };
        let way = plan.way;
        met.extend([
            format!("{way:?} {outcome}"),
            format!("{reader:?} {outcome}"),
            format!("{way:?} {reader:?}"),
        ]);
        met.extend(faults.iter().map(|fault| format!("{fault:?} {reader:?}")));
    }
    let (outcomes, readers) = (3, readers.len());
    let pairs = (WAYS.len() + readers) * outcomes + (WAYS.len() + FAULTS.len()) * readers;
    assert_eq!(met.len(), pairs, "{met:#?}");
}
