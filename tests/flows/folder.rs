//! A folder of manifests that exists only in memory.

use agentbind_build::Severity;
use agentbind_build::internal::load::Files;
use agentbind_build::internal::{Analysis, Options, analyze};

pub fn check(files: &[(&str, &str)]) -> Analysis {
    let mut overlays = Files::default();
    for (path, text) in files {
        overlays.overlay(format!("manifests/{path}"), *text);
    }
    analyze(&["manifests".into()], &overlays, &Options::default())
}

/// Each diagnostic as `code@line`, with `?` before that of a warning.
pub fn found(analysis: &Analysis) -> String {
    let each = analysis.diagnostics.iter().map(|diagnostic| {
        let mark = if diagnostic.severity() == Severity::Warning { "?" } else { "" };
        format!("{mark}{}@{}", diagnostic.code(), diagnostic.line())
    });
    each.collect::<Vec<_>>().join(" ")
}

/// The diagnostics as a person sees them.
pub fn shown(analysis: &Analysis) -> String {
    analysis.diagnostics.iter().map(|diagnostic| format!("{diagnostic}\n\n")).collect()
}
