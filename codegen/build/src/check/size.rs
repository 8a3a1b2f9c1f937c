//! Refuses bindings that would be too large to generate, before any work on them is done.

use super::Context;
use crate::diagnostic::codes::limit;
use crate::diagnostic::{Diagnostic, Severity, quoted};
use crate::load::Location;
use crate::model::Project;
use crate::options::Purpose;

/// The most schemas that the tools of one catalog may reach, with each counted for each tool.
const MAX_SCHEMAS: usize = 150_000;

pub fn check(cx: &mut Context<'_>, project: &Project) {
    // `JsonSchema` gives each type a schema that holds all that it reaches.
    if !cx.options.json_schema || cx.options.purpose == Purpose::Use {
        return;
    }
    for catalog in &project.catalogs {
        let mut schemas =
            catalog.tools.iter().flat_map(|tool| tool.input.iter().chain(&tool.output));
        if schemas.try_fold(MAX_SCHEMAS, |left, schema| left.checked_sub(schema.size())).is_some() {
            continue;
        }
        let message = format!(
            "the bindings of {} would copy more than {MAX_SCHEMAS} schemas",
            quoted(&catalog.name)
        );
        let help = "select tools with `tools` in `agentbind.yaml`, or do without `JsonSchema`";
        let found = Diagnostic::new(&limit::OUTPUT_SIZE, Location::path(&catalog.file), message);
        // Until bindings are asked for, the manifests can still be checked and run.
        let stops = cx.options.purpose == Purpose::Generate;
        cx.report(found.with_help(help).with_severity(if stops {
            Severity::Error
        } else {
            Severity::Warning
        }));
    }
}
