//! Diagrams as one Graphviz graph.

use std::fmt::{self, Write};

use super::diagram::{Diagram, LabelLine};

pub fn write(out: &mut String, diagrams: &[Diagram]) -> fmt::Result {
    writeln!(out, "digraph {{")?;
    writeln!(out, "  graph [fontname=monospace, color=lightgray]")?;
    writeln!(out, "  node [fontname=monospace, fontsize=11, shape=box, style=\"rounded,filled\"]")?;
    writeln!(out, "  edge [fontname=monospace, fontsize=10]")?;
    for (number, diagram) in diagrams.iter().enumerate() {
        writeln!(out, "  subgraph cluster_{number} {{")?;
        writeln!(out, "    label={}", label(std::slice::from_ref(&diagram.title)))?;
        for (index, node) in diagram.nodes.iter().enumerate() {
            let (text, (fill, stroke)) = (label(&node.lines), node.kind.colours());
            let shape = if node.kind.is_step() { "" } else { ", shape=oval" };
            let style = format!("fillcolor=\"{fill}\", color=\"{stroke}\"{shape}");
            writeln!(out, "    g{number}n{index} [label={text}, {style}]")?;
        }
        for edge in &diagram.edges {
            let (from, to, text) = (edge.from, edge.to, label(&edge.label));
            let style = if edge.dashed { ", style=dashed" } else { "" };
            writeln!(out, "    g{number}n{from} -> g{number}n{to} [label={text}{style}]")?;
        }
        writeln!(out, "  }}")?;
    }
    writeln!(out, "}}")
}

/// Graphviz reads backslash escapes and HTML entities in a label.
fn label(lines: &[LabelLine]) -> String {
    let escape = |character| match character {
        '"' | '\\' => Some(format!("\\{character}")),
        '&' => Some("&amp;".to_owned()),
        _ => None,
    };
    let lines: Vec<_> = lines.iter().map(|line| line.escaped(escape)).collect();
    format!("\"{}\"", lines.join("\\n"))
}
