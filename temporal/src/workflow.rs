//! The one workflow type, with its updates and queries.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use agentbind::Json;
use agentbind::durable::{Order, Session};
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{SyncWorkflowContext, WorkflowContext, WorkflowContextView, WorkflowResult};

use crate::course::{Course, Next, State};
use crate::data::{Data, LARGEST, start_of, to_json};
use crate::messages::{BUSY, JournalPart, KEPT_BY, NOT_BEGUN, Verb};
use crate::pieces::PIECE;
use crate::versions::Shared;

type Refusal = Box<dyn std::error::Error + Send + Sync>;

#[workflow]
pub(crate) struct Recipe {
    shared: Arc<Shared>,
    state: Rc<RefCell<State>>,
}

#[workflow_methods(factory_only)]
impl Recipe {
    #[run(name = "agentbind")]
    pub(crate) async fn run(
        context: &mut WorkflowContext<Self>,
        start: Data,
    ) -> WorkflowResult<Data> {
        let (shared, state) = context.state(|it| (it.shared.clone(), it.state.clone()));
        let context = &*context;
        match Course::new(context, &shared, &state, Self::run).run(start).await? {
            Next::End(result) => Ok(result),
            Next::HandOver(start, options) => match context.continue_as_new(start, *options)? {},
        }
    }

    /// What `agentbind inspect --format json` gives.
    #[query]
    pub(crate) fn inspect(&self, _context: &WorkflowContextView) -> Result<Data, Refusal> {
        let history = self.state.borrow().session.as_ref().map(Session::inspect);
        let mut fields = history.and_then(|it| it.fields()).ok_or(NOT_BEGUN)?;
        fields.extend(
            self.state.borrow().kept_by.as_deref().map(|it| (KEPT_BY.to_owned(), Json::string(it))),
        );
        let mut omitted = Vec::new();
        for part in ["calls", "output", "approvals", "tolerated", "skipped"] {
            if fields.values().map(|it| it.as_str().len()).sum::<usize>() > LARGEST {
                omitted.extend(fields.shift_remove(part).map(|_| Json::string(part)));
            }
        }
        fields
            .extend((!omitted.is_empty()).then(|| ("too_large".to_owned(), Json::array(omitted))));
        Ok(Data::plain(&Json::object(fields)))
    }

    #[query]
    pub(crate) fn waiting(&self, _context: &WorkflowContextView) -> Data {
        Data::plain(&self.state.borrow().session.as_ref().and_then(Session::waiting))
    }

    /// The journal, in parts that each fit an answer.
    #[query]
    pub(crate) fn journal(
        &self,
        _context: &WorkflowContextView,
        from: (usize, usize),
    ) -> Result<Data, Refusal> {
        let (state, (mut index, mut offset), mut text) = (self.state.borrow(), from, String::new());
        let session = state.session.as_ref().ok_or(NOT_BEGUN)?;
        let mut next = None;
        while let Some(line) = session.record(index).filter(|_| next.is_none()).map(|it| it + "\n")
        {
            let rest = line.get(offset..).ok_or("the journal has changed")?;
            let part = start_of(rest, PIECE - text.len());
            text += part;
            next = (part.len() < rest.len()).then_some((index, offset + part.len()));
            (index, offset) = (index + 1, 0);
        }
        Ok(Data::pack(&to_json(&JournalPart { text, next }), None))
    }

    #[update_validator(approve)]
    fn may_approve(&self, _context: &WorkflowContextView, words: &Data) -> Result<(), Refusal> {
        self.check(Verb::Approve, words).map(drop)
    }

    #[update]
    pub(crate) fn approve(
        &mut self,
        _context: &mut SyncWorkflowContext<Self>,
        words: Data,
    ) -> Result<(), Refusal> {
        self.take(Verb::Approve, &words)
    }

    #[update_validator(reject)]
    fn may_reject(&self, _context: &WorkflowContextView, words: &Data) -> Result<(), Refusal> {
        self.check(Verb::Reject, words).map(drop)
    }

    #[update]
    pub(crate) fn reject(
        &mut self,
        _context: &mut SyncWorkflowContext<Self>,
        words: Data,
    ) -> Result<(), Refusal> {
        self.take(Verb::Reject, &words)
    }

    #[update_validator(repeat)]
    fn may_repeat(&self, _context: &WorkflowContextView, words: &Data) -> Result<(), Refusal> {
        self.check(Verb::Repeat, words).map(drop)
    }

    #[update]
    pub(crate) fn repeat(
        &mut self,
        _context: &mut SyncWorkflowContext<Self>,
        words: Data,
    ) -> Result<(), Refusal> {
        self.take(Verb::Repeat, &words)
    }

    #[update_validator(assume_done)]
    fn may_assume_done(&self, _context: &WorkflowContextView, words: &Data) -> Result<(), Refusal> {
        self.check(Verb::AssumeDone, words).map(drop)
    }

    #[update]
    pub(crate) fn assume_done(
        &mut self,
        _context: &mut SyncWorkflowContext<Self>,
        words: Data,
    ) -> Result<(), Refusal> {
        self.take(Verb::AssumeDone, &words)
    }

    #[update_validator(resume)]
    fn may_resume(&self, _context: &WorkflowContextView, words: &Data) -> Result<(), Refusal> {
        self.check(Verb::Resume, words).map(drop)
    }

    #[update]
    pub(crate) fn resume(
        &mut self,
        _context: &mut SyncWorkflowContext<Self>,
        words: Data,
    ) -> Result<(), Refusal> {
        self.take(Verb::Resume, &words)
    }

    #[update_validator(undo)]
    fn may_undo(&self, _context: &WorkflowContextView, words: &Data) -> Result<(), Refusal> {
        self.check(Verb::Undo, words).map(drop)
    }

    #[update]
    pub(crate) fn undo(
        &mut self,
        _context: &mut SyncWorkflowContext<Self>,
        words: Data,
    ) -> Result<(), Refusal> {
        self.take(Verb::Undo, &words)
    }
}

impl Recipe {
    pub(crate) fn new(shared: Arc<Shared>) -> Self {
        Self { shared, state: Rc::default() }
    }

    /// An update that this refuses never reaches the history.
    fn check(&self, verb: Verb, words: &Data) -> Result<Order, Refusal> {
        let (state, (order, clear)) =
            (self.state.borrow(), verb.order(words, self.shared.key.as_ref())?);
        let session = state
            .session
            .as_ref()
            .filter(|_| !state.is_closing && state.order.is_none())
            .ok_or(BUSY)?;
        session.check(&order)?;
        match clear.and_then(|it| session.find_secret(&it)) {
            Some(name) => Err(format!("it holds the secret `{name}`, so it must be sealed").into()),
            None => Ok(order),
        }
    }

    fn take(&mut self, verb: Verb, words: &Data) -> Result<(), Refusal> {
        let order = self.check(verb, words)?;
        self.state.borrow_mut().order = Some(order);
        Ok(())
    }
}
