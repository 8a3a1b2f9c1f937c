//! A tool with the types of its arguments and its result, which can be called outside a recipe.

use std::borrow::Borrow;
use std::fmt;
use std::marker::PhantomData;

use super::Protocol;
use super::checked::Checked;
use super::engine::Job;
use super::pages::Pages;
use super::run::Run;
use crate::Client;
use crate::agent::AgentInfo;
use crate::exact::{self, Exact};
use crate::tool_info::{ToolInfo, check, read, read_deep};

/// A tool, with the types of its arguments and its result.
///
/// Each generated tool module has one, named `TOOL`. [`Mock::on`](crate::testing::Mock::on) takes it.
pub struct Tool<Args, Output> {
    info: ToolInfo,
    types: PhantomData<fn(Args) -> Output>,
}

impl<Args: Exact + 'static, Output: Exact + 'static> Tool<Args, Output> {
    #[doc(hidden)]
    pub const fn new(info: ToolInfo) -> Self
    where
        Output: Send,
    {
        let mut tool = Self::deep(info);
        tool.info.read_result = Some(&read::<Output>);
        tool
    }

    /// For a result that nests too deeply for rustc to prove it `Send`.
    #[doc(hidden)]
    pub const fn deep(mut info: ToolInfo) -> Self {
        info.check_arguments = Some(&check::<Args>);
        info.read_result = Some(&read_deep::<Output>);
        Self { info, types: PhantomData }
    }

    #[doc(hidden)]
    pub const fn of_agent(name: &'static str, agent: &'static AgentInfo) -> Self {
        Self::deep(ToolInfo {
            name,
            protocol: Protocol::Model,
            read_only: true,
            agent: Some(agent),
            ..ToolInfo::DEFAULT
        })
    }

    /// What the catalog says of the tool.
    pub const fn info(&self) -> &ToolInfo {
        &self.info
    }

    /// Calls the tool outside any recipe.
    pub fn call<'a>(
        &'static self,
        client: &'a Client,
        arguments: impl Borrow<Args>,
    ) -> Run<'a, Output> {
        let job = Job::tool(client, &self.info, exact::to_value(arguments.borrow()));
        Run::new(job, |outputs| outputs.take(0))
    }

    /// Only a tool that has paging gets a function that calls this.
    #[doc(hidden)]
    pub fn pages<'a>(
        &'static self,
        client: &'a Client,
        arguments: impl Borrow<Args>,
    ) -> Pages<'a, Output> {
        Pages::new(client, &self.info, exact::to_value(arguments.borrow()), Checked::take)
    }
}

impl<Args, Output> fmt::Debug for Tool<Args, Output> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info.fmt(f)
    }
}
