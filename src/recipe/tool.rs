//! A tool with the types of its arguments and its result, which can be called outside a recipe.

use std::borrow::Borrow;
use std::fmt;
use std::marker::PhantomData;

use agentbind_core::plan::ToolInfo;

use super::items::Items;
use super::pages::Pages;
use super::run::Run;
use crate::Client;
use crate::checked::Checked;
use crate::driver::Job;
use crate::exact::{self, Exact};
use crate::hooks::{Embedded, check, read, read_deep};

/// A tool, with the types of its arguments and its result.
///
/// Each generated tool module has one, named `TOOL`. [`Mock::on`](crate::testing::Mock::on) takes it.
pub struct Tool<Args, Output> {
    embedded: Embedded,
    types: PhantomData<fn(Args) -> Output>,
}

impl<Args: Exact + 'static, Output: Exact + 'static> Tool<Args, Output> {
    /// `json` is its [`ToolInfo`].
    #[doc(hidden)]
    pub const fn new(json: &'static str) -> Self
    where
        Output: Send,
    {
        Self { embedded: Embedded::tool(json, check::<Args>, read::<Output>), types: PhantomData }
    }

    /// For a result that nests too deeply for rustc to prove it `Send`.
    #[doc(hidden)]
    pub const fn deep(json: &'static str) -> Self {
        let embedded = Embedded::tool(json, check::<Args>, read_deep::<Output>);
        Self { embedded, types: PhantomData }
    }

    #[doc(hidden)]
    pub const fn embedded(&self) -> &Embedded {
        &self.embedded
    }

    /// What the catalog says of the tool.
    pub fn info(&self) -> &ToolInfo {
        self.embedded.get().tool()
    }

    /// Calls the tool outside any recipe.
    pub fn call<'a>(&self, client: &'a Client, arguments: impl Borrow<Args>) -> Run<'a, Output> {
        let job = Job::tool(client, self.embedded.get(), exact::to_value(arguments.borrow()));
        Run::new(job, |outputs| outputs.take(0))
    }

    /// Only a tool that has paging gets a function that calls this.
    #[doc(hidden)]
    pub fn pages<'a>(&self, client: &'a Client, arguments: impl Borrow<Args>) -> Pages<'a, Output> {
        Pages::new(client, self.embedded.get(), exact::to_value(arguments.borrow()), Checked::take)
    }
}

impl<Args: Exact + 'static, Item: Exact + 'static> Tool<Args, Vec<Item>> {
    /// Only a tool that has a stream gets a function that calls this.
    #[doc(hidden)]
    pub fn stream<'a>(&self, client: &'a Client, arguments: impl Borrow<Args>) -> Items<'a, Item> {
        Items::new(Job::tool(client, self.embedded.get(), exact::to_value(arguments.borrow())))
    }
}

impl<Args, Output> fmt::Debug for Tool<Args, Output> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.embedded.get().tool().fmt(f)
    }
}
