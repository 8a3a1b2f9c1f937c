//! Diagrams as one Mermaid flowchart.

use std::fmt::{self, Write};

use super::diagram::{Diagram, LabelLine, NodeKind};

pub fn write(out: &mut String, diagrams: &[Diagram]) -> fmt::Result {
    writeln!(out, "flowchart TD")?;
    for (number, diagram) in diagrams.iter().enumerate() {
        writeln!(out, "  subgraph g{number}[{}]", label(std::slice::from_ref(&diagram.title)))?;
        writeln!(out, "    direction TB")?;
        for (index, node) in diagram.nodes.iter().enumerate() {
            let (open, close) = if node.kind.is_step() { ("[", "]") } else { ("([", "])") };
            let (text, class) = (label(&node.lines), class(node.kind));
            writeln!(out, "    g{number}n{index}{open}{text}{close}:::{class}")?;
        }
        for edge in &diagram.edges {
            write!(
                out,
                "    g{number}n{} {}",
                edge.from,
                if edge.dashed { "-.->" } else { "-->" }
            )?;
            if !edge.label.is_empty() {
                write!(out, "|{}|", label(&edge.label))?;
            }
            writeln!(out, " g{number}n{}", edge.to)?;
        }
        writeln!(out, "  end")?;
    }
    let mut declared = Vec::new();
    for kind in diagrams.iter().flat_map(|diagram| &diagram.nodes).map(|node| node.kind) {
        if !declared.contains(&kind) {
            declared.push(kind);
            let (fill, stroke) = kind.colours();
            writeln!(out, "  classDef {} fill:{fill},stroke:{stroke},color:#1f2328", class(kind))?;
        }
    }
    Ok(())
}

fn class(kind: NodeKind) -> &'static str {
    match kind {
        NodeKind::Step => "step",
        NodeKind::Paid => "paid",
        NodeKind::Write => "write",
        NodeKind::Gated => "gated",
        NodeKind::Terminal => "terminal",
        NodeKind::Pause => "pause",
    }
}

/// Even in quotes, Mermaid reads HTML, Markdown, `%%` directives, `$$` maths and `fa:` icons.
fn label(lines: &[LabelLine]) -> String {
    let escape = |c: char| "\"#&<>`%|\\;{}~".contains(c).then(|| entity(c));
    let lines = lines.iter().map(|line| {
        let mut text = line.escaped(escape).replace(":fa", &(entity(':') + "fa"));
        for marker in ['*', '$'] {
            if text.matches(marker).count() > 1 {
                text = text.replace(marker, &entity(marker));
            }
        }
        text
    });
    format!("\"{}\"", lines.collect::<Vec<_>>().join("<br>"))
}

fn entity(character: char) -> String {
    format!("#{};", u32::from(character))
}
