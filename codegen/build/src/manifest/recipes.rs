//! Generated from `schemas/finmagine-recipes.schema.json`. Edit the schema, not this file.

use ::agentbind::exact;

/// A file of Finmagine recipes, each a graph of tool calls.
#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::struct_field_names)]
pub struct Recipes {
    /// The publisher's version of this file.
    pub version: String,
    /// When the file was written.
    pub generated_at: GeneratedAt,
    /// A remark on the whole file.
    pub note: Option<String>,
    /// The recipes, one or more.
    pub recipes: Vec<defs::Recipe>,
    /// The properties that the schema does not list.
    pub extra: exact::Map,
}
exact::object!(
    Recipes(version = required("version"), generated_at = required("generated_at"),
        note = optional("note"), recipes = required("recipes"), ..extra)
    where r#"{"properties":{"recipes":{"minItems":1}}}"#
);

/// When the file was written.
///
/// It keeps to `{"x-asserted-format":"date-time"}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GeneratedAt(String);
exact::newtype!(GeneratedAt(String) as text where r#"{"x-asserted-format":"date-time"}"#);

/// The definitions in the schema.
pub mod defs {
    use super::exact;

    /// Tool calls that do one job together, and how results flow between them.
    #[derive(Clone, Debug, PartialEq)]
    #[allow(clippy::option_option, clippy::doc_markdown)]
    pub struct Recipe {
        /// The name of the recipe, in snake_case.
        pub id: recipe::Id,
        /// A heading for people.
        pub title: String,
        /// What the recipe does.
        pub description: String,
        /// The stock market that it covers, or `null` if that does not apply.
        pub market: Option<recipe::Market>,
        /// The lowest plan that may run it.
        pub required_tier: recipe::RequiredTier,
        /// Whether a step starts a job that must be polled.
        pub r#async: bool,
        /// Whether it cannot finish without a language model.
        pub llm_required: bool,
        /// `complete` does the whole job, `partial` leaves a gap that `note` names, and
        /// `prerequisite` prepares for other recipes.
        pub status: recipe::Status,
        /// What a run uses up, in words.
        pub quota: Option<Option<String>>,
        /// How long a run takes, in words.
        pub estimated_runtime: Option<Option<String>>,
        /// The most symbols that one run may handle.
        pub max_symbols: Option<Option<exact::Integer>>,
        /// The calls. `depends_on` orders them, not their place in the list.
        pub steps: Vec<recipe::steps::Step>,
        /// What the results mean, in words.
        pub output_contract: String,
        /// What to do when a run fails.
        pub failure_fallback: Option<Option<String>>,
        /// What not to do with the results.
        pub guardrail: Option<Option<String>>,
        /// What the recipe leaves out.
        pub note: Option<Option<String>>,
        /// The properties that the schema does not list.
        pub extra: exact::Map,
    }
    exact::object!(
        Recipe(id = required("id"), title = required("title"),
            description = required("description"), market = required("market"),
            required_tier = required("required_tier"), r#async = required("async"),
            llm_required = required("llm_required"), status = required("status"),
            quota = optional("quota"), estimated_runtime = optional("estimated_runtime"),
            max_symbols = optional("max_symbols"), steps = required("steps"),
            output_contract = required("output_contract"),
            failure_fallback = optional("failure_fallback"), guardrail = optional("guardrail"),
            note = optional("note"), ..extra)
        where r#"{"properties":{"steps":{"minItems":1}}}"#
    );

    /// The types inside `recipe`.
    pub mod recipe {
        use super::exact;

        /// The name of the recipe, in snake_case.
        ///
        /// It keeps to `{"pattern":"^[a-z][a-z0-9_]*$"}`.
        #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[allow(clippy::doc_markdown)]
        pub struct Id(String);
        exact::newtype!(Id(String) as text where r#"{"pattern":"^[a-z][a-z0-9_]*$"}"#);

        /// The stock market that it covers, or `null` if that does not apply.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Market {
            /// `india`
            India,
            /// `us`
            Us,
            /// `both`
            Both,
        }
        exact::strings!(Market(India = "india", Us = "us", Both = "both"));

        /// The lowest plan that may run it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum RequiredTier {
            /// `free`
            Free,
            /// `api_pro`
            ApiPro,
            /// `api_max`
            ApiMax,
        }
        exact::strings!(RequiredTier(Free = "free", ApiPro = "api_pro", ApiMax = "api_max"));

        /// `complete` does the whole job, `partial` leaves a gap that `note` names, and
        /// `prerequisite` prepares for other recipes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Status {
            /// `complete`
            Complete,
            /// `partial`
            Partial,
            /// `prerequisite`
            Prerequisite,
        }
        exact::strings!(
            Status(Complete = "complete", Partial = "partial", Prerequisite = "prerequisite")
        );

        /// The types inside `steps`.
        pub mod steps {
            use super::exact;

            /// Who pays for a language model in this call: nobody (`none`), the
            /// service (`finmagine_free_tier`) or the caller's own key (`byo_key`).
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
            #[allow(clippy::doc_markdown)]
            pub enum ExternalCall {
                /// `none`
                None,
                /// `finmagine_free_tier`
                FinmagineFreeTier,
                /// `byo_key`
                ByoKey,
            }
            exact::strings!(
                ExternalCall(None = "none", FinmagineFreeTier = "finmagine_free_tier",
                    ByoKey = "byo_key")
            );

            /// The name of the step. No other step of the recipe has it.
            ///
            /// It keeps to `{"pattern":"^[a-z][a-z0-9_]*$"}`.
            #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
            pub struct Id(String);
            exact::newtype!(Id(String) as text where r#"{"pattern":"^[a-z][a-z0-9_]*$"}"#);

            /// One call of a tool.
            #[derive(Clone, Debug, PartialEq)]
            #[allow(clippy::option_option, clippy::doc_markdown)]
            pub struct Step {
                /// The name of the step. No other step of the recipe has it.
                pub id: Id,
                /// The tool to call.
                pub tool: String,
                /// What the step is for.
                pub description: String,
                /// Where its arguments come from, in words. Nothing acts on it.
                pub input_from: Option<Option<String>>,
                /// The steps that must finish first.
                pub depends_on: Vec<String>,
                /// For each parameter, the path of its value in an earlier result, like
                /// `screen.rows[*].symbol`.
                pub input_map: exact::Map<String>,
                /// Whether the call goes over REST or MCP.
                pub transport: Transport,
                /// Who pays for a language model in this call: nobody (`none`), the
                /// service (`finmagine_free_tier`) or the caller's own key (`byo_key`).
                pub external_call: ExternalCall,
                /// How many elements to keep of each array that `[*]` makes.
                pub max_items: Option<Option<exact::Integer>>,
                /// Parameters that always have the same value.
                pub fixed_params: Option<exact::Map>,
                /// The properties that the schema does not list.
                pub extra: exact::Map,
            }
            exact::object!(
                Step(id = required("id"), tool = required("tool"),
                    description = required("description"), input_from = optional("input_from"),
                    depends_on = required("depends_on"), input_map = required("input_map"),
                    transport = required("transport"), external_call = required("external_call"),
                    max_items = optional("max_items"), fixed_params = optional("fixed_params"),
                    ..extra)
            );

            /// Whether the call goes over REST or MCP.
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
            #[allow(clippy::doc_markdown)]
            pub enum Transport {
                /// `rest`
                Rest,
                /// `mcp`
                Mcp,
            }
            exact::strings!(Transport(Rest = "rest", Mcp = "mcp"));
        }
    }
}
