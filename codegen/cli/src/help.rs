//! The examples at the end of each command's `--help`.

use clap::builder::StyledStr;

use crate::output::HELP_STYLES;

/// The section for these command lines, which lack the program's name.
pub fn examples(lines: &[&str]) -> StyledStr {
    let (style, plural) = (HELP_STYLES.get_header(), if lines.len() > 1 { "s" } else { "" });
    let lines: String = lines.iter().map(|line| format!("\n  agentbind {line}")).collect();
    format!("{style}Example{plural}:{style:#}{lines}").into()
}
