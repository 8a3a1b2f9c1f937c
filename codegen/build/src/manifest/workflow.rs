//! Generated from `schemas/pi-workflow.schema.json`. Edit the schema, not this file.

use ::agentbind::exact;

/// A Pi workflow: steps, and the outcomes that lead from one to the next.
#[derive(Clone, Debug, PartialEq)]
pub struct Workflow {
    /// Where an editor finds this schema.
    pub schema: Option<String>,
    /// The name of the workflow.
    pub id: Identifier,
    /// The slash command that starts it. Pi's own commands are reserved.
    pub command: Command,
    /// What the workflow does.
    pub description: Description,
    /// The first step.
    pub start: Identifier,
    /// How often a run may enter one step before it pauses.
    pub max_step_visits: Option<MaxStepVisits>,
    /// The longest summary that a step may hand on.
    pub summary_max_chars: Option<SummaryMaxChars>,
    /// The steps, by name.
    pub steps: exact::Map<Step>,
}

impl Workflow {
    /// A value with the required properties.
    pub fn new(
        id: Identifier,
        command: Command,
        description: Description,
        start: Identifier,
        steps: exact::Map<Step>,
    ) -> Self {
        Self {
            schema: None,
            id,
            command,
            description,
            start,
            max_step_visits: None,
            summary_max_chars: None,
            steps,
        }
    }

    /// Sets `$schema`.
    pub fn schema(mut self, value: impl Into<String>) -> Self {
        self.schema = Some(value.into());
        self
    }

    /// Sets `maxStepVisits`.
    pub fn max_step_visits(mut self, value: MaxStepVisits) -> Self {
        self.max_step_visits = Some(value);
        self
    }

    /// Sets `summaryMaxChars`.
    pub fn summary_max_chars(mut self, value: SummaryMaxChars) -> Self {
        self.summary_max_chars = Some(value);
        self
    }

    /// `maxStepVisits`, or else `5`.
    pub fn max_step_visits_or_default(&self) -> i64 {
        self.max_step_visits.map_or(5, |number| *number)
    }

    /// `summaryMaxChars`, or else `4000`.
    pub fn summary_max_chars_or_default(&self) -> i64 {
        self.summary_max_chars.map_or(4000, |number| *number)
    }
}
exact::object!(
    Workflow(schema = optional("$schema"), id = required("id"), command = required("command"),
        description = required("description"), start = required("start"),
        max_step_visits = optional("maxStepVisits"),
        summary_max_chars = optional("summaryMaxChars"), steps = required("steps"))
    with("version" = Integer(1))
    where r##"{"properties":{"steps":{"minProperties":1,"propertyNames":{"$ref":"#/$defs/identifier"}}},"$defs":{"identifier":{"type":"string","pattern":"^[a-z][a-z0-9-]{0,63}$"}}}"##
);

/// A name of lower-case letters, digits and hyphens.
///
/// It keeps to `{"pattern":"^[a-z][a-z0-9-]{0,63}$"}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Identifier(String);
exact::newtype!(Identifier(String) as text where r#"{"pattern":"^[a-z][a-z0-9-]{0,63}$"}"#);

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

/// One stage of the work.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// A heading for people.
    pub title: Option<StepTitle>,
    /// Where the instructions of a step are.
    pub prompt: Prompt,
    /// The agent that does the step.
    pub agent: Option<AgentRuntimeName>,
    /// How many tool calls one visit may make.
    pub max_tool_calls: Option<MaxToolCalls>,
    /// What a step may use.
    pub permissions: Option<Permissions>,
    /// For each outcome, the next step, `$done` or `$pause`.
    pub transitions: exact::Map<Transition>,
    /// A review of the step's artifact before the run goes on.
    pub gate: Option<Gate>,
    /// Lets the step choose the folder that later steps work in.
    pub workspace: Option<Workspace>,
}

impl Step {
    /// A value with the required properties.
    pub fn new(prompt: Prompt, transitions: exact::Map<Transition>) -> Self {
        Self {
            title: None,
            prompt,
            agent: None,
            max_tool_calls: None,
            permissions: None,
            transitions,
            gate: None,
            workspace: None,
        }
    }

    /// Sets `title`.
    pub fn title(mut self, value: StepTitle) -> Self {
        self.title = Some(value);
        self
    }

    /// Sets `agent`.
    pub fn agent(mut self, value: AgentRuntimeName) -> Self {
        self.agent = Some(value);
        self
    }

    /// Sets `maxToolCalls`.
    pub fn max_tool_calls(mut self, value: MaxToolCalls) -> Self {
        self.max_tool_calls = Some(value);
        self
    }

    /// Sets `permissions`.
    pub fn permissions(mut self, value: Permissions) -> Self {
        self.permissions = Some(value);
        self
    }

    /// Sets `gate`.
    pub fn gate(mut self, value: Gate) -> Self {
        self.gate = Some(value);
        self
    }

    /// Sets `workspace`.
    pub fn workspace(mut self, value: Workspace) -> Self {
        self.workspace = Some(value);
        self
    }
}
exact::object!(
    Step(title = optional("title"), prompt = required("prompt"), agent = optional("agent"),
        max_tool_calls = optional("maxToolCalls"), permissions = optional("permissions"),
        transitions = required("transitions"), gate = optional("gate"),
        workspace = optional("workspace"))
    where r#"{"properties":{"transitions":{"minProperties":1,"propertyNames":{"enum":["ready","blocked","handoff","gaps"]}}}}"#
);

/// A heading for people.
///
/// It keeps to `{"minLength":1}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StepTitle(String);
exact::newtype!(StepTitle(String) as text where r#"{"minLength":1}"#);

/// Where the instructions of a step are.
#[derive(Clone, Debug, PartialEq)]
pub struct Prompt {
    /// The Markdown file of the prompt.
    pub file: RelativePath,
}

impl Prompt {
    /// A value with the required properties.
    pub fn new(file: RelativePath) -> Self {
        Self { file }
    }
}
exact::object!(Prompt(file = required("file")));

/// A path from the workflow's folder.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RelativePath(String);
exact::newtype!(
    RelativePath(String) as text
    where r#"{"not":{"pattern":"^/"},"minLength":1,"maxLength":4096,"pattern":"^\\S(?:.*\\S)?$","allOf":[{"not":{"pattern":"^[A-Za-z]:"}},{"not":{"pattern":"^\\\\"}},{"not":{"pattern":"\\u0000"}}]}"#
);

/// The name of an agent that Pi can run.
///
/// It keeps to `{"pattern":"^[a-z0-9][a-z0-9-]*(?:\\.[a-z0-9][a-z0-9-]*)*$"}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AgentRuntimeName(String);
exact::newtype!(
    AgentRuntimeName(String) as text
    where r#"{"pattern":"^[a-z0-9][a-z0-9-]*(?:\\.[a-z0-9][a-z0-9-]*)*$"}"#
);

/// How many tool calls one visit may make.
///
/// It keeps to `{"minimum":1,"maximum":100000}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MaxToolCalls(i64);
exact::newtype!(MaxToolCalls(i64) as i64 where r#"{"minimum":1,"maximum":100000}"#);

/// What a step may use.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Permissions {
    /// The tools that it may call.
    pub tools: Option<Vec<Tool>>,
    /// The MCP servers, or `server/tool` pairs, that it may call.
    pub mcp: Option<Vec<McpItem>>,
    /// The skills that it may load.
    pub skills: Option<Vec<ResourceName>>,
    /// Which command lines a step may run.
    pub bash: Option<Bash>,
}

impl Permissions {
    /// A value with no property set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets `tools`.
    pub fn tools(mut self, value: impl IntoIterator<Item = Tool>) -> Self {
        self.tools = Some(value.into_iter().collect());
        self
    }

    /// Sets `mcp`.
    pub fn mcp(mut self, value: impl IntoIterator<Item = McpItem>) -> Self {
        self.mcp = Some(value.into_iter().collect());
        self
    }

    /// Sets `skills`.
    pub fn skills(mut self, value: impl IntoIterator<Item = ResourceName>) -> Self {
        self.skills = Some(value.into_iter().collect());
        self
    }

    /// Sets `bash`.
    pub fn bash(mut self, value: Bash) -> Self {
        self.bash = Some(value);
        self
    }
}
exact::object!(
    Permissions(tools = optional("tools"), mcp = optional("mcp"), skills = optional("skills"),
        bash = optional("bash"))
    where r#"{"properties":{"tools":{"uniqueItems":true},"mcp":{"uniqueItems":true},"skills":{"uniqueItems":true}}}"#
);

/// It keeps to `{"pattern":"^[A-Za-z0-9_.:-]+$"}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Tool(String);
exact::newtype!(Tool(String) as text where r#"{"pattern":"^[A-Za-z0-9_.:-]+$"}"#);

/// It keeps to `{"pattern":"^[A-Za-z0-9_.:-]+(?:/[A-Za-z0-9_.:-]+)?$"}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct McpItem(String);
exact::newtype!(
    McpItem(String) as text
    where r#"{"pattern":"^[A-Za-z0-9_.:-]+(?:/[A-Za-z0-9_.:-]+)?$"}"#
);

/// The name of a skill.
///
/// It keeps to `{"pattern":"^[A-Za-z0-9_@./:+-]+$"}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ResourceName(String);
exact::newtype!(ResourceName(String) as text where r#"{"pattern":"^[A-Za-z0-9_@./:+-]+$"}"#);

/// Which command lines a step may run.
#[derive(Clone, Debug, PartialEq)]
pub struct Bash {
    /// None, those under `allow`, or all.
    pub mode: Mode,
    /// The rules of an `allow-list`.
    pub allow: Option<Vec<BashRule>>,
}

impl Bash {
    /// A value with the required properties.
    pub fn new(mode: Mode) -> Self {
        Self { mode, allow: None }
    }

    /// Sets `allow`.
    pub fn allow(mut self, value: impl IntoIterator<Item = BashRule>) -> Self {
        self.allow = Some(value.into_iter().collect());
        self
    }
}
exact::object!(
    Bash(mode = required("mode"), allow = optional("allow"))
    where r#"{"if":{"properties":{"mode":{"const":"allow-list"}},"required":["mode"]},"then":{"required":["allow"],"properties":{"allow":{"minItems":1}}},"else":{"properties":{"allow":{"maxItems":0}}}}"#
);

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
exact::strings!(Mode(Deny = "deny", AllowList = "allow-list", Unrestricted = "unrestricted"));

/// Command lines that are allowed.
#[derive(Clone, Debug, PartialEq)]
pub struct BashRule {
    /// The program.
    pub executable: Executable,
    /// The arguments that the line must start with.
    pub args_prefix: Option<Vec<ArgsPrefixItem>>,
    /// Several such starts, of which any will do.
    pub args_prefixes: Option<Vec<Vec<ArgsPrefixItem>>>,
}

impl BashRule {
    /// A value with the required properties.
    pub fn new(executable: Executable) -> Self {
        Self {
            executable,
            args_prefix: None,
            args_prefixes: None,
        }
    }

    /// Sets `argsPrefix`.
    pub fn args_prefix(
        mut self,
        value: impl IntoIterator<Item = ArgsPrefixItem>,
    ) -> Self {
        self.args_prefix = Some(value.into_iter().collect());
        self
    }

    /// Sets `argsPrefixes`.
    pub fn args_prefixes(
        mut self,
        value: impl IntoIterator<Item = Vec<ArgsPrefixItem>>,
    ) -> Self {
        self.args_prefixes = Some(value.into_iter().collect());
        self
    }

    /// `argsPrefix`, or else `[]`.
    pub fn args_prefix_or_default(&self) -> &[ArgsPrefixItem] {
        self.args_prefix.as_deref().unwrap_or_default()
    }
}
exact::object!(
    BashRule(executable = required("executable"), args_prefix = optional("argsPrefix"),
        args_prefixes = optional("argsPrefixes"))
    where r#"{"properties":{"argsPrefixes":{"minItems":1,"uniqueItems":true,"items":{"minItems":1}}},"not":{"required":["argsPrefix","argsPrefixes"]}}"#
);

/// The program.
///
/// It keeps to `{"pattern":"^[A-Za-z0-9_./+-]+$"}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Executable(String);
exact::newtype!(Executable(String) as text where r#"{"pattern":"^[A-Za-z0-9_./+-]+$"}"#);

/// It keeps to `{"pattern":"^\\S+$"}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ArgsPrefixItem(String);
exact::newtype!(ArgsPrefixItem(String) as text where r#"{"pattern":"^\\S+$"}"#);

/// It keeps to `{"pattern":"^(?:\\$done|\\$pause|[a-z][a-z0-9-]{0,63})$"}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Transition(String);
exact::newtype!(
    Transition(String) as text
    where r#"{"pattern":"^(?:\\$done|\\$pause|[a-z][a-z0-9-]{0,63})$"}"#
);

/// A review of the step's artifact before the run goes on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gate {
    /// How long the reviewing tool has to take the request, in milliseconds.
    pub timeout_ms: Option<TimeoutMs>,
    /// The form of the Markdown that a step hands in for review.
    pub artifact_contract: Option<ArtifactContract>,
}

impl Gate {
    /// A value with no property set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets `timeoutMs`.
    pub fn timeout_ms(mut self, value: TimeoutMs) -> Self {
        self.timeout_ms = Some(value);
        self
    }

    /// Sets `artifactContract`.
    pub fn artifact_contract(mut self, value: ArtifactContract) -> Self {
        self.artifact_contract = Some(value);
        self
    }

    /// `timeoutMs`, or else `30000`.
    pub fn timeout_ms_or_default(&self) -> i64 {
        self.timeout_ms.map_or(30000, |number| *number)
    }
}
exact::object!(
    Gate(timeout_ms = optional("timeoutMs"), artifact_contract = optional("artifactContract"))
);

/// How long the reviewing tool has to take the request, in milliseconds.
///
/// It keeps to `{"minimum":1000,"maximum":30000}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TimeoutMs(i64);
exact::newtype!(TimeoutMs(i64) as i64 where r#"{"minimum":1000,"maximum":30000}"#);

/// The form of the Markdown that a step hands in for review.
#[derive(Clone, Debug, PartialEq)]
pub struct ArtifactContract {
    /// Its greatest length.
    pub max_chars: MaxChars,
    /// The headings that it must have.
    pub required_headings: Vec<RequiredHeading>,
}

impl ArtifactContract {
    /// A value with the required properties.
    pub fn new(
        max_chars: MaxChars,
        required_headings: impl IntoIterator<Item = RequiredHeading>,
    ) -> Self {
        Self {
            max_chars,
            required_headings: required_headings.into_iter().collect(),
        }
    }
}
exact::object!(
    ArtifactContract(max_chars = required("maxChars"),
        required_headings = required("requiredHeadings"))
    where r#"{"properties":{"requiredHeadings":{"minItems":1,"maxItems":32}}}"#
);

/// Its greatest length.
///
/// It keeps to `{"minimum":1,"maximum":200000}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MaxChars(i64);
exact::newtype!(MaxChars(i64) as i64 where r#"{"minimum":1,"maximum":200000}"#);

/// A heading that an artifact must have.
#[derive(Clone, Debug, PartialEq)]
pub struct RequiredHeading {
    /// The number of `#` signs.
    pub level: Level,
    /// Its text.
    pub title: RequiredHeadingTitle,
    /// What belongs under it.
    pub guidance: Guidance,
}

impl RequiredHeading {
    /// A value with the required properties.
    pub fn new(level: Level, title: RequiredHeadingTitle, guidance: Guidance) -> Self {
        Self { level, title, guidance }
    }
}
exact::object!(
    RequiredHeading(level = required("level"), title = required("title"),
        guidance = required("guidance"))
);

/// The number of `#` signs.
///
/// It keeps to `{"enum":[1,2,3]}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Level(i64);
exact::newtype!(Level(i64) as i64 where r#"{"enum":[1,2,3]}"#);

/// Its text.
///
/// It keeps to `{"minLength":1,"maxLength":1024}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RequiredHeadingTitle(String);
exact::newtype!(RequiredHeadingTitle(String) as text where r#"{"minLength":1,"maxLength":1024}"#);

/// What belongs under it.
///
/// It keeps to `{"minLength":1,"maxLength":1024}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Guidance(String);
exact::newtype!(Guidance(String) as text where r#"{"minLength":1,"maxLength":1024}"#);

/// Lets the step choose the folder that later steps work in.
#[derive(Clone, Debug, PartialEq)]
pub struct Workspace {
    /// The outcomes that choose it.
    pub bind_on: Vec<BindOnItem>,
    /// The folders that it must be in.
    pub allowed_roots: Option<Vec<WorkspaceRoot>>,
}

impl Workspace {
    /// A value with the required properties.
    pub fn new(bind_on: impl IntoIterator<Item = BindOnItem>) -> Self {
        Self {
            bind_on: bind_on.into_iter().collect(),
            allowed_roots: None,
        }
    }

    /// Sets `allowedRoots`.
    pub fn allowed_roots(
        mut self,
        value: impl IntoIterator<Item = WorkspaceRoot>,
    ) -> Self {
        self.allowed_roots = Some(value.into_iter().collect());
        self
    }

    /// `allowedRoots`, or else `["."]`.
    pub fn allowed_roots_or_default(&self) -> Result<Vec<WorkspaceRoot>, exact::Error> {
        self.allowed_roots
            .as_ref()
            .map_or_else(
                || exact::from_str("[\".\"]"),
                |value| Result::Ok(Clone::clone(value)),
            )
    }
}
exact::object!(
    Workspace(bind_on = required("bindOn"), allowed_roots = optional("allowedRoots"))
    where r#"{"properties":{"bindOn":{"minItems":1,"uniqueItems":true},"allowedRoots":{"minItems":1,"maxItems":32,"uniqueItems":true}}}"#
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum BindOnItem {
    /// `ready`
    Ready,
}
exact::strings!(BindOnItem(Ready = "ready"));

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
