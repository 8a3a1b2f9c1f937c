//! Generated from `schemas/pi-workflow.schema.json`. Edit the schema, not this file.

use ::agentbind::exact;

/// A Pi workflow: steps, and the outcomes that lead from one to the next.
#[derive(Clone, Debug, PartialEq)]
pub struct Workflow {
    /// Where an editor finds this schema.
    pub schema: Option<String>,
    /// The name of the workflow.
    pub id: defs::Identifier,
    /// The slash command that starts it. Pi's own commands are reserved.
    pub command: Command,
    /// What the workflow does.
    pub description: Description,
    /// The first step.
    pub start: defs::Identifier,
    /// How often a run may enter one step before it pauses.
    pub max_step_visits: Option<MaxStepVisits>,
    /// The longest summary that a step may hand on.
    pub summary_max_chars: Option<SummaryMaxChars>,
    /// The steps, by name.
    pub steps: exact::Map<defs::Step>,
}
exact::object!(
    Workflow(schema = optional("$schema"), id = required("id"), command = required("command"),
        description = required("description"), start = required("start"),
        max_step_visits = optional("maxStepVisits"),
        summary_max_chars = optional("summaryMaxChars"), steps = required("steps"))
    with("version" = Integer(1))
    where r##"{"properties":{"steps":{"minProperties":1,"propertyNames":{"$ref":"#/$defs/identifier"}}},"$defs":{"identifier":{"type":"string","pattern":"^[a-z][a-z0-9-]{0,63}$"}}}"##
);

impl Workflow {
    /// `maxStepVisits`, or else `5`.
    #[must_use]
    pub fn max_step_visits_or_default(&self) -> i64 {
        self.max_step_visits.map_or(5, |number| *number)
    }

    /// `summaryMaxChars`, or else `4000`.
    #[must_use]
    pub fn summary_max_chars_or_default(&self) -> i64 {
        self.summary_max_chars.map_or(4000, |number| *number)
    }
}

/// The slash command that starts it. Pi's own commands are reserved.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Command(String);
exact::newtype!(
    Command(String) as text
    where "{\"pattern\":\"^[a-z][a-z0-9-]{0,63}$\",\"not\":{\"enum\":[\"arminsayshi\",\
        \"changelog\",\"clone\",\"compact\",\"copy\",\"debug\",\"dementedelves\",\
        \"export\",\"fork\",\"hotkeys\",\"import\",\"login\",\"logout\",\"model\",\
        \"name\",\"new\",\"quit\",\"reload\",\"resume\",\"scoped-models\",\"session\",\
        \"settings\",\"share\",\"tree\",\"trust\",\"workflow-abort\",\"workflow-doctor\",\
        \"workflow-list\",\"workflow-pause\",\"workflow-reload\",\"workflow-restart\",\
        \"workflow-resume\",\"workflow-start\",\"workflow-status\"]}}"
);

/// What the workflow does.
///
/// It keeps to `{"minLength":1}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Description(String);
exact::newtype!(Description(String) as text where r#"{"minLength":1}"#);

/// How often a run may enter one step before it pauses.
///
/// It keeps to `{"minimum":1,"maximum":100}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MaxStepVisits(i64);
exact::newtype!(MaxStepVisits(i64) as i64 where r#"{"minimum":1,"maximum":100}"#);

/// The longest summary that a step may hand on.
///
/// It keeps to `{"minimum":100,"maximum":50000}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SummaryMaxChars(i64);
exact::newtype!(SummaryMaxChars(i64) as i64 where r#"{"minimum":100,"maximum":50000}"#);

/// The definitions in the schema.
pub mod defs {
    use super::exact;

    /// The name of an agent that Pi can run.
    ///
    /// It keeps to `{"pattern":"^[a-z0-9][a-z0-9-]*(?:\\.[a-z0-9][a-z0-9-]*)*$"}`.
    #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub struct AgentRuntimeName(String);
    exact::newtype!(
        AgentRuntimeName(String) as text
        where r#"{"pattern":"^[a-z0-9][a-z0-9-]*(?:\\.[a-z0-9][a-z0-9-]*)*$"}"#
    );

    /// The form of the Markdown that a step hands in for review.
    #[derive(Clone, Debug, PartialEq)]
    pub struct ArtifactContract {
        /// Its greatest length.
        pub max_chars: artifact_contract::MaxChars,
        /// The headings that it must have.
        pub required_headings: Vec<
            artifact_contract::required_headings::RequiredHeading,
        >,
    }
    exact::object!(
        ArtifactContract(max_chars = required("maxChars"),
            required_headings = required("requiredHeadings"))
        where r#"{"properties":{"requiredHeadings":{"minItems":1,"maxItems":32}}}"#
    );

    /// Which command lines a step may run.
    #[derive(Clone, Debug, PartialEq)]
    pub struct Bash {
        /// None, those under `allow`, or all.
        pub mode: bash::Mode,
        /// The rules of an `allow-list`.
        pub allow: Option<Vec<BashRule>>,
    }
    exact::object!(
        Bash(mode = required("mode"), allow = optional("allow"))
        where r#"{"if":{"properties":{"mode":{"const":"allow-list"}},"required":["mode"]},"then":{"required":["allow"],"properties":{"allow":{"minItems":1}}},"else":{"properties":{"allow":{"maxItems":0}}}}"#
    );

    /// Command lines that are allowed.
    #[derive(Clone, Debug, PartialEq)]
    pub struct BashRule {
        /// The program.
        pub executable: bash_rule::Executable,
        /// The arguments that the line must start with.
        pub args_prefix: Option<Vec<bash_rule::args_prefix::ArgsPrefixItem>>,
        /// Several such starts, of which any will do.
        pub args_prefixes: Option<Vec<Vec<bash_rule::args_prefixes::ArgsPrefixItem>>>,
    }
    exact::object!(
        BashRule(executable = required("executable"), args_prefix = optional("argsPrefix"),
            args_prefixes = optional("argsPrefixes"))
        where r#"{"properties":{"argsPrefixes":{"minItems":1,"uniqueItems":true,"items":{"minItems":1}}},"not":{"required":["argsPrefix","argsPrefixes"]}}"#
    );

    impl BashRule {
        /// `argsPrefix`, or else `[]`.
        #[must_use]
        pub fn args_prefix_or_default(
            &self,
        ) -> &[bash_rule::args_prefix::ArgsPrefixItem] {
            self.args_prefix.as_deref().unwrap_or_default()
        }
    }

    /// A review of the step's artifact before the run goes on.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Gate {
        /// How long the reviewing tool has to take the request, in milliseconds.
        pub timeout_ms: Option<gate::TimeoutMs>,
        /// The form of the Markdown that a step hands in for review.
        pub artifact_contract: Option<Box<ArtifactContract>>,
    }
    exact::object!(
        Gate(timeout_ms = optional("timeoutMs"), artifact_contract = optional("artifactContract"))
    );

    impl Gate {
        /// `timeoutMs`, or else `30000`.
        #[must_use]
        pub fn timeout_ms_or_default(&self) -> i64 {
            self.timeout_ms.map_or(30000, |number| *number)
        }
    }

    /// A name of lower-case letters, digits and hyphens.
    ///
    /// It keeps to `{"pattern":"^[a-z][a-z0-9-]{0,63}$"}`.
    #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub struct Identifier(String);
    exact::newtype!(Identifier(String) as text where r#"{"pattern":"^[a-z][a-z0-9-]{0,63}$"}"#);

    /// What a step may use.
    #[derive(Clone, Debug, Default, PartialEq)]
    #[allow(clippy::doc_markdown)]
    pub struct Permissions {
        /// The tools that it may call.
        pub tools: Option<Vec<permissions::tools::Tool>>,
        /// The MCP servers, or `server/tool` pairs, that it may call.
        pub mcp: Option<Vec<permissions::mcp::McpItem>>,
        /// The skills that it may load.
        pub skills: Option<Vec<ResourceName>>,
        /// Which command lines a step may run.
        pub bash: Option<Box<Bash>>,
    }
    exact::object!(
        Permissions(tools = optional("tools"), mcp = optional("mcp"), skills = optional("skills"),
            bash = optional("bash"))
        where r#"{"properties":{"tools":{"uniqueItems":true},"mcp":{"uniqueItems":true},"skills":{"uniqueItems":true}}}"#
    );

    /// Where the instructions of a step are.
    #[derive(Clone, Debug, PartialEq)]
    pub struct Prompt {
        /// The Markdown file of the prompt.
        pub file: RelativePath,
    }
    exact::object!(Prompt(file = required("file")));

    /// A path from the workflow's folder.
    #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub struct RelativePath(String);
    exact::newtype!(
        RelativePath(String) as text
        where r#"{"not":{"pattern":"^/"},"minLength":1,"maxLength":4096,"pattern":"^\\S(?:.*\\S)?$","allOf":[{"not":{"pattern":"^[A-Za-z]:"}},{"not":{"pattern":"^\\\\"}},{"not":{"pattern":"\\u0000"}}]}"#
    );

    /// The name of a skill.
    ///
    /// It keeps to `{"pattern":"^[A-Za-z0-9_@./:+-]+$"}`.
    #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub struct ResourceName(String);
    exact::newtype!(ResourceName(String) as text where r#"{"pattern":"^[A-Za-z0-9_@./:+-]+$"}"#);

    /// One stage of the work.
    #[derive(Clone, Debug, PartialEq)]
    pub struct Step {
        /// A heading for people.
        pub title: Option<step::Title>,
        /// Where the instructions of a step are.
        pub prompt: Prompt,
        /// The agent that does the step.
        pub agent: Option<AgentRuntimeName>,
        /// How many tool calls one visit may make.
        pub max_tool_calls: Option<step::MaxToolCalls>,
        /// What a step may use.
        pub permissions: Option<Box<Permissions>>,
        /// For each outcome, the next step, `$done` or `$pause`.
        pub transitions: exact::Map<step::transitions::Transition>,
        /// A review of the step's artifact before the run goes on.
        pub gate: Option<Box<Gate>>,
        /// Lets the step choose the folder that later steps work in.
        pub workspace: Option<Box<Workspace>>,
    }
    exact::object!(
        Step(title = optional("title"), prompt = required("prompt"), agent = optional("agent"),
            max_tool_calls = optional("maxToolCalls"), permissions = optional("permissions"),
            transitions = required("transitions"), gate = optional("gate"),
            workspace = optional("workspace"))
        where r#"{"properties":{"transitions":{"minProperties":1,"propertyNames":{"enum":["ready","blocked","handoff","gaps"]}}}}"#
    );

    /// Lets the step choose the folder that later steps work in.
    #[derive(Clone, Debug, PartialEq)]
    pub struct Workspace {
        /// The outcomes that choose it.
        pub bind_on: Vec<workspace::bind_on::BindOnItem>,
        /// The folders that it must be in.
        pub allowed_roots: Option<Vec<WorkspaceRoot>>,
    }
    exact::object!(
        Workspace(bind_on = required("bindOn"), allowed_roots = optional("allowedRoots"))
        where r#"{"properties":{"bindOn":{"minItems":1,"uniqueItems":true},"allowedRoots":{"minItems":1,"maxItems":32,"uniqueItems":true}}}"#
    );

    impl Workspace {
        /// `allowedRoots`, or else `["."]`.
        ///
        /// # Errors
        ///
        /// If the field is absent and its schema refuses that default.
        pub fn allowed_roots_or_default(
            &self,
        ) -> Result<Vec<WorkspaceRoot>, exact::Error> {
            self.allowed_roots
                .as_ref()
                .map_or_else(
                    || exact::from_str("[\".\"]"),
                    |value| Result::Ok(Clone::clone(value)),
                )
        }
    }

    /// A folder that a workspace may be in.
    ///
    /// It keeps to
    /// `{"not":{"pattern":"\\u0000"},"minLength":1,"maxLength":4096,"pattern":"^\\S(?:.*\\S)?$"}`.
    #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub struct WorkspaceRoot(String);
    exact::newtype!(
        WorkspaceRoot(String) as text
        where r#"{"not":{"pattern":"\\u0000"},"minLength":1,"maxLength":4096,"pattern":"^\\S(?:.*\\S)?$"}"#
    );

    /// The types inside `artifactContract`.
    pub mod artifact_contract {
        use super::exact;

        /// Its greatest length.
        ///
        /// It keeps to `{"minimum":1,"maximum":200000}`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct MaxChars(i64);
        exact::newtype!(MaxChars(i64) as i64 where r#"{"minimum":1,"maximum":200000}"#);

        /// The types inside `requiredHeadings`.
        pub mod required_headings {
            use super::exact;

            /// What belongs under it.
            ///
            /// It keeps to `{"minLength":1,"maxLength":1024}`.
            #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
            pub struct Guidance(String);
            exact::newtype!(Guidance(String) as text where r#"{"minLength":1,"maxLength":1024}"#);

            /// The number of `#` signs.
            ///
            /// It keeps to `{"enum":[1,2,3]}`.
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
            pub struct Level(i64);
            exact::newtype!(Level(i64) as i64 where r#"{"enum":[1,2,3]}"#);

            /// A heading that an artifact must have.
            #[derive(Clone, Debug, PartialEq)]
            pub struct RequiredHeading {
                /// The number of `#` signs.
                pub level: Level,
                /// Its text.
                pub title: Title,
                /// What belongs under it.
                pub guidance: Guidance,
            }
            exact::object!(
                RequiredHeading(level = required("level"), title = required("title"),
                    guidance = required("guidance"))
            );

            /// Its text.
            ///
            /// It keeps to `{"minLength":1,"maxLength":1024}`.
            #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
            pub struct Title(String);
            exact::newtype!(Title(String) as text where r#"{"minLength":1,"maxLength":1024}"#);
        }
    }

    /// The types inside `bash`.
    pub mod bash {
        use super::exact;

        /// None, those under `allow`, or all.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Mode {
            /// `deny`
            Deny,
            /// `allow-list`
            AllowList,
            /// `unrestricted`
            Unrestricted,
        }
        exact::strings!(
            Mode(Deny = "deny", AllowList = "allow-list", Unrestricted = "unrestricted")
        );
    }

    /// The types inside `bashRule`.
    pub mod bash_rule {
        use super::exact;

        /// The program.
        ///
        /// It keeps to `{"pattern":"^[A-Za-z0-9_./+-]+$"}`.
        #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct Executable(String);
        exact::newtype!(Executable(String) as text where r#"{"pattern":"^[A-Za-z0-9_./+-]+$"}"#);

        /// The types inside `argsPrefix`.
        pub mod args_prefix {
            use super::exact;

            /// It keeps to `{"pattern":"^\\S+$"}`.
            #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
            pub struct ArgsPrefixItem(String);
            exact::newtype!(ArgsPrefixItem(String) as text where r#"{"pattern":"^\\S+$"}"#);
        }

        /// The types inside `argsPrefixes`.
        pub mod args_prefixes {
            use super::exact;

            /// It keeps to `{"pattern":"^\\S+$"}`.
            #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
            pub struct ArgsPrefixItem(String);
            exact::newtype!(ArgsPrefixItem(String) as text where r#"{"pattern":"^\\S+$"}"#);
        }
    }

    /// The types inside `gate`.
    pub mod gate {
        use super::exact;

        /// How long the reviewing tool has to take the request, in milliseconds.
        ///
        /// It keeps to `{"minimum":1000,"maximum":30000}`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct TimeoutMs(i64);
        exact::newtype!(TimeoutMs(i64) as i64 where r#"{"minimum":1000,"maximum":30000}"#);
    }

    /// The types inside `permissions`.
    pub mod permissions {
        use super::exact;

        /// The types inside `mcp`.
        pub mod mcp {
            use super::exact;

            /// It keeps to `{"pattern":"^[A-Za-z0-9_.:-]+(?:/[A-Za-z0-9_.:-]+)?$"}`.
            #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
            pub struct McpItem(String);
            exact::newtype!(
                McpItem(String) as text
                where r#"{"pattern":"^[A-Za-z0-9_.:-]+(?:/[A-Za-z0-9_.:-]+)?$"}"#
            );
        }

        /// The types inside `tools`.
        pub mod tools {
            use super::exact;

            /// It keeps to `{"pattern":"^[A-Za-z0-9_.:-]+$"}`.
            #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
            pub struct Tool(String);
            exact::newtype!(Tool(String) as text where r#"{"pattern":"^[A-Za-z0-9_.:-]+$"}"#);
        }
    }

    /// The types inside `step`.
    pub mod step {
        use super::exact;

        /// How many tool calls one visit may make.
        ///
        /// It keeps to `{"minimum":1,"maximum":100000}`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct MaxToolCalls(i64);
        exact::newtype!(MaxToolCalls(i64) as i64 where r#"{"minimum":1,"maximum":100000}"#);

        /// A heading for people.
        ///
        /// It keeps to `{"minLength":1}`.
        #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct Title(String);
        exact::newtype!(Title(String) as text where r#"{"minLength":1}"#);

        /// The types inside `transitions`.
        pub mod transitions {
            use super::exact;

            /// It keeps to `{"pattern":"^(?:\\$done|\\$pause|[a-z][a-z0-9-]{0,63})$"}`.
            #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
            pub struct Transition(String);
            exact::newtype!(
                Transition(String) as text
                where r#"{"pattern":"^(?:\\$done|\\$pause|[a-z][a-z0-9-]{0,63})$"}"#
            );
        }
    }

    /// The types inside `workspace`.
    pub mod workspace {
        use super::exact;

        /// The types inside `bindOn`.
        pub mod bind_on {
            use super::exact;

            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
            #[allow(missing_docs)]
            pub enum BindOnItem {
                /// `ready`
                Ready,
            }
            exact::strings!(BindOnItem(Ready = "ready"));
        }
    }
}
