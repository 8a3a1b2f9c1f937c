//! Reports the faults of tools: as errors for one that is used, and else as a warning that spares the rest.

use indexmap::IndexMap;

use crate::check::Context;
use crate::diagnostic::codes::catalog;
use crate::diagnostic::{Diagnostic, listed, quoted};

/// An error in what a catalog says of one tool.
pub struct ToolFault {
    pub error: Diagnostic,
    /// The key of an override that would stand in for the part at fault.
    pub mended_by: Option<&'static str>,
}

impl ToolFault {
    /// The errors among `found`. The others are reported.
    pub fn among(
        cx: &mut Context<'_>,
        found: Vec<Diagnostic>,
        key: Option<&'static str>,
    ) -> Vec<Self> {
        let (errors, others): (Vec<_>, _) = found.into_iter().partition(Diagnostic::is_error);
        others.into_iter().for_each(|warning| cx.report(warning));
        errors.into_iter().map(|error| Self { error, mended_by: key }).collect()
    }
}

/// The broken tools of one catalog.
pub struct Broken<'a> {
    catalog: &'a str,
    /// One schema can break hundreds of tools, so they are kept by the place of their first fault.
    unused: IndexMap<String, (Vec<ToolFault>, Vec<String>)>,
}

impl<'a> Broken<'a> {
    pub fn new(catalog: &'a str) -> Self {
        Self { catalog, unused: IndexMap::new() }
    }

    pub fn used(&self, cx: &mut Context<'_>, tool: &str, faults: Vec<ToolFault>) {
        let help = self.mending(tool, &faults);
        for ToolFault { error, .. } in faults {
            let help = help.as_ref().filter(|_| error.help().is_none());
            cx.report(help.into_iter().fold(error, Diagnostic::with_help));
        }
    }

    pub fn unused(&mut self, tool: &str, faults: Vec<ToolFault>) {
        let place = format!("{:?}", faults[0].error);
        self.unused.entry(place).or_insert((faults, Vec::new())).1.push(tool.to_owned());
    }

    pub fn warn(self, cx: &mut Context<'_>) {
        for (faults, tools) in self.unused.values() {
            let first = &faults[0].error;
            let subject = match tools.len() {
                1 => format!("the tool {} is", listed(tools)),
                _ => format!("the tools {} are", listed(tools)),
            };
            let message = format!("{subject} left out: {}", first.message());
            let warning = first.restated(&catalog::BROKEN_TOOL, message);
            let help = [first.help().map(str::to_owned), self.mending(&tools[0], faults)];
            let help = help.into_iter().flatten().reduce(|own, other| format!("{own}; or {other}"));
            let otherwise = "mend the catalog, or select the other tools in `agentbind.yaml`";
            cx.report(warning.with_help(help.as_deref().unwrap_or(otherwise)));
        }
    }

    /// The override that mends all these faults, if one does.
    fn mending(&self, tool: &str, faults: &[ToolFault]) -> Option<String> {
        let mut keys = faults.iter().map(|fault| fault.mended_by).collect::<Option<Vec<_>>>()?;
        keys.dedup();
        let schema = |key| if key == "inputSchema" { "{ type: object }" } else { "{}" };
        let keys: Vec<_> = keys.into_iter().map(|key| format!("{key}: {}", schema(key))).collect();
        Some(format!(
            "give it a schema of your own in {}: `tools: {{ {}: {{ {} }} }}`",
            quoted(&format!("{}.overrides.yaml", self.catalog)),
            serde_json::Value::from(tool),
            keys.join(", ")
        ))
    }
}
