//! The fields of recipes and routes that take one of a fixed set of words, as enums.

use crate::embed::as_word;
use crate::words;

as_word!(Tier, ExternalCall, Protocol);

words! {
    /// A plan of the service. Each includes those before it.
    #[derive(PartialOrd, Ord)]
    Tier {
        /// No subscription.
        Free = "free",
        /// The middle plan.
        ApiPro = "api_pro",
        /// The highest plan.
        ApiMax = "api_max",
    }
}

words! {
    /// The stock market that a recipe is for.
    Market {
        /// India.
        India = "india",
        /// The United States.
        Us = "us",
        /// Either of them.
        Both = "both",
    }
}

words! {
    /// How much of its job a recipe does.
    Status {
        /// All of it.
        Complete = "complete",
        /// Part of it. The recipe's note says what is missing.
        Partial = "partial",
        /// It prepares for other recipes.
        Prerequisite = "prerequisite",
    }
}

words! {
    /// Who pays for a language model that a step uses.
    ExternalCall {
        /// The step uses none.
        None = "none",
        /// The service does.
        FinmagineFreeTier = "finmagine_free_tier",
        /// The caller does, with their own key. This needs their consent.
        ByoKey = "byo_key",
    }
}

words! {
    /// How a call travels: the `transport` field of a step.
    Protocol {
        /// As an HTTP request to the tool's route.
        Rest = "rest",
        /// As a `tools/call` request of the Model Context Protocol.
        Mcp = "mcp",
        /// As a request to a language model. An agent travels so, whatever its step says.
        Model = "model",
    }
}

words! {
    /// The HTTP method of a route.
    Method {
        /// `GET`
        Get = "GET",
        /// `HEAD`
        Head = "HEAD",
        /// `OPTIONS`
        Options = "OPTIONS",
        /// `POST`
        Post = "POST",
        /// `PUT`
        Put = "PUT",
        /// `PATCH`
        Patch = "PATCH",
        /// `DELETE`
        Delete = "DELETE",
        /// `TRACE`
        Trace = "TRACE",
        /// `QUERY`
        Query = "QUERY",
    }
}

impl Method {
    /// Whether HTTP says that a request changes nothing.
    pub const fn is_read_only(self) -> bool {
        matches!(self, Self::Get | Self::Head | Self::Options | Self::Trace | Self::Query)
    }

    /// Whether HTTP says that two equal requests do no more than one.
    pub const fn is_idempotent(self) -> bool {
        !matches!(self, Self::Post | Self::Patch)
    }

    /// Whether parameters go in a JSON body, not in the query, unless the catalog places them.
    pub const fn has_body(self) -> bool {
        matches!(self, Self::Post | Self::Put | Self::Patch | Self::Query)
    }
}

/// A failure that `x-tolerate` lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Tolerated {
    /// This HTTP status.
    Status(u16),
    /// A result that an MCP tool marks `isError`.
    Refused,
    /// Any failure of a read or of a model's answer, and any other that cannot have had an effect.
    Failed,
}

impl std::fmt::Display for Tolerated {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Status(status) => status.fmt(f),
            Self::Refused => f.pad("refused"),
            Self::Failed => f.pad("failed"),
        }
    }
}
