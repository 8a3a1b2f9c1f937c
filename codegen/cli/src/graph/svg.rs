//! Diagrams as one SVG picture, one below the other.

use std::fmt::{self, Write};

use super::diagram::{Diagram, Edge, LabelLine, Node, NodeKind};
use super::layout::{Extent, GraphEdge, GraphLayout, layout};

/// The size of a character in the 12-pixel fixed-width font, with a little to spare.
const CELL: f64 = 7.3;
const LINE: f64 = 16.0;
const PADDING: f64 = 10.0;
const MARGIN: f64 = 20.0;
const TITLE: f64 = 34.0;
/// How far a loop reaches out of its node.
const LOOP: f64 = 26.0;
/// The length of an arrow's head, along which its line is straight.
const HEAD: f64 = 8.0;
const PORT_GAP: f64 = 16.0;

const STYLE: &str = "\
text{font:12px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;fill:#424a53}\
.name{font-weight:bold;fill:#1f2328}\
.edge{fill:none;stroke:#57606a;stroke-width:1.3;marker-end:url(#arrow)}\
.dashed{stroke:#8a919c;stroke-dasharray:4 3}";

pub fn write(out: &mut String, diagrams: &[Diagram]) -> fmt::Result {
    let mut body = String::new();
    let (mut width, mut height) = (0.0_f64, MARGIN);
    for diagram in diagrams {
        let picture = Picture::new(diagram);
        let title = std::slice::from_ref(&diagram.title);
        writeln!(body, r#"<g transform="translate({MARGIN} {:.0})">"#, height + TITLE)?;
        text(&mut body, title, (0.0, LINE / 2.0 - TITLE), "start", true)?;
        picture.draw(&mut body)?;
        writeln!(body, "</g>")?;
        width = width.max(picture.layout.width).max(size(title).0);
        height += TITLE + picture.layout.height + MARGIN;
    }
    let width = width + 2.0 * MARGIN;
    write!(
        out,
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0}" height="{height:.0}" viewBox="0 0 {width:.0} {height:.0}">
<style>{STYLE}</style>
<marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8" markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0L8 4L0 8z" fill="#57606a"/></marker>
<rect width="100%" height="100%" rx="8" fill="#fff"/>
{body}</svg>
"##
    )
}

/// A diagram, laid out. Loops go on the right of their node, and each node that leads to `$pause`
/// gets its own on its left: one shared `$pause` would draw a line past every other step.
struct Picture<'a> {
    nodes: Vec<Figure<'a>>,
    links: Vec<(&'a Edge, GraphEdge)>,
    layout: GraphLayout,
}

struct Figure<'a> {
    node: &'a Node,
    width: f64,
    height: f64,
    loops: Option<&'a Edge>,
    pause: Option<(&'a Edge, &'a Node)>,
}

impl<'a> Figure<'a> {
    fn new(node: &'a Node) -> Self {
        let (width, height) = size(&node.lines);
        let height = height + if node.kind.is_step() { 2.0 * PADDING } else { PADDING };
        Self { node, width: width + 3.0 * PADDING, height, loops: None, pause: None }
    }

    fn extent(&self) -> Extent {
        let pause = self.pause.map(|(edge, node)| reach(edge) + Figure::new(node).width);
        let loops = self.loops.map(|edge| LOOP + size(&edge.label).0);
        Extent {
            left: self.width / 2.0 + pause.unwrap_or(0.0),
            right: self.width / 2.0 + loops.unwrap_or(0.0),
            height: self.height,
        }
    }

    fn draw(&self, out: &mut String, (x, y): (f64, f64)) -> fmt::Result {
        let Self { node, width, height, .. } = *self;
        let (left, right, top) = (x - width / 2.0, x + width / 2.0, y - height / 2.0);
        let (fill, stroke) = node.kind.colours();
        let radius = if node.kind.is_step() { 6.0 } else { height / 2.0 };
        writeln!(
            out,
            r#"<rect x="{left:.0}" y="{top:.0}" width="{width:.0}" height="{height:.0}" rx="{radius:.0}" fill="{fill}" stroke="{stroke}"/>"#
        )?;
        text(out, &node.lines, (x, y), "middle", node.kind != NodeKind::Pause)?;
        if let Some(edge) = self.loops {
            arrow(out, edge, &format!("M{right:.0} {:.0}c{LOOP} -8 {LOOP} 24 0 16", y - 8.0))?;
            text(out, &edge.label, (right + LOOP, y), "start", false)?;
        }
        if let Some((edge, node)) = self.pause {
            let (end, pause) = (left - reach(edge), Figure::new(node));
            arrow(out, edge, &format!("M{left:.0} {y:.0}H{end:.0}"))?;
            text(out, &edge.label, ((left + end) / 2.0 + 3.0, y - LINE * 0.6), "middle", false)?;
            pause.draw(out, (end - pause.width / 2.0, y))?;
        }
        Ok(())
    }
}

/// The length of a sideways arrow with this edge's label above it.
fn reach(edge: &Edge) -> f64 {
    size(&edge.label).0 + 2.0 * PADDING
}

impl<'a> Picture<'a> {
    fn new(diagram: &'a Diagram) -> Self {
        let in_rows = diagram.nodes.iter().take_while(|node| node.kind != NodeKind::Pause);
        let mut nodes: Vec<_> = in_rows.map(Figure::new).collect();
        let (mut edges, mut links) = (Vec::new(), Vec::new());
        for edge @ &Edge { from, to, .. } in &diagram.edges {
            if from == to {
                nodes[from].loops = Some(edge);
            } else if to >= nodes.len() {
                nodes[from].pause = Some((edge, &diagram.nodes[to]));
            } else {
                let (width, height) = size(&edge.label);
                let label = Extent { left: width / 2.0, right: width / 2.0, height };
                edges.push(edge);
                links.push(GraphEdge { from, to, label });
            }
        }
        let layout = layout(&nodes.iter().map(Figure::extent).collect::<Vec<_>>(), &links);
        Self { nodes, links: edges.into_iter().zip(links).collect(), layout }
    }

    fn draw(&self, out: &mut String) -> fmt::Result {
        for (index, ports) in self.ports().into_iter().enumerate() {
            arrow(out, self.links[index].0, &self.course(index, ports))?;
        }
        for ((edge, link), places) in self.links.iter().zip(&self.layout.links) {
            let (Extent { left, right, height }, at) = (link.label, places[0]);
            if !edge.label.is_empty() {
                let (x, y, width) = (at.x - left, at.y() - height / 2.0, left + right);
                writeln!(
                    out,
                    r##"<rect x="{x:.0}" y="{y:.0}" width="{width:.0}" height="{height:.0}" fill="#fff"/>"##
                )?;
                text(out, &edge.label, (at.x, at.y()), "middle", false)?;
            }
        }
        let mut placed = self.nodes.iter().zip(&self.layout.nodes);
        placed.try_for_each(|(figure, at)| figure.draw(out, (at.x, at.y())))
    }

    /// The upper and the lower node of a link.
    fn ends(&self, link: usize) -> [usize; 2] {
        let GraphEdge { from, to, .. } = self.links[link].1;
        if self.layout.nodes[from].top < self.layout.nodes[to].top {
            [from, to]
        } else {
            [to, from]
        }
    }

    /// Where each link meets its two nodes: as near to its own course as the node's other links allow.
    fn ports(&self) -> Vec<[f64; 2]> {
        let mut sides = vec![[Vec::new(), Vec::new()]; self.nodes.len()];
        for (link, places) in self.layout.links.iter().enumerate() {
            let [upper, lower] = self.ends(link);
            sides[upper][0].push((places[0].x, link));
            sides[lower][1].push((places[places.len() - 1].x, link));
        }
        let mut ports = vec![[0.0; 2]; self.links.len()];
        for (node, sides) in sides.into_iter().enumerate() {
            let room = self.nodes[node].width - 3.0 * PADDING;
            let left = self.layout.nodes[node].x - room / 2.0;
            for (end, mut links) in sides.into_iter().enumerate() {
                links.sort_by(|a, b| a.0.total_cmp(&b.0));
                let gap = PORT_GAP.min(room / links.len() as f64);
                let mut least = left;
                for (index, &(wish, link)) in links.iter().enumerate() {
                    let most = left + room - gap * (links.len() - 1 - index) as f64;
                    ports[link][end] = wish.max(least).min(most);
                    least = ports[link][end] + gap;
                }
            }
        }
        ports
    }

    /// The path of a link: straight through each row, and curved between rows.
    fn course(&self, link: usize, [first, last]: [f64; 2]) -> String {
        let [upper, lower] = self.ends(link);
        let downwards = upper == self.links[link].1.from;
        let (above, below) = (self.layout.nodes[upper], self.layout.nodes[lower]);
        let (upper_head, lower_head) = if downwards { (0.0, HEAD) } else { (HEAD, 0.0) };
        let (top, bottom) = (
            above.y() + self.nodes[upper].height / 2.0,
            below.y() - self.nodes[lower].height / 2.0,
        );

        let mut runs = vec![(first, top, above.bottom + upper_head)];
        runs.extend(self.layout.links[link].iter().map(|place| (place.x, place.top, place.bottom)));
        runs.push((last, below.top - lower_head, bottom));
        if !downwards {
            runs = runs.into_iter().rev().map(|(x, from, to)| (x, to, from)).collect();
        }
        let mut path = format!("M{:.0} {:.0}", runs[0].0, runs[0].1);
        for (index, &(x, from, to)) in runs.iter().enumerate() {
            if from != to {
                path += &format!("V{to:.0}");
            }
            if let Some(&(next_x, next, _)) = runs.get(index + 1) {
                let middle = (to + next) / 2.0;
                path +=
                    &format!("C{x:.0} {middle:.0} {next_x:.0} {middle:.0} {next_x:.0} {next:.0}");
            }
        }
        path
    }
}

fn size(lines: &[LabelLine]) -> (f64, f64) {
    let cells = lines.iter().map(LabelLine::cells).max().unwrap_or(0);
    (cells as f64 * CELL, lines.len() as f64 * LINE)
}

fn arrow(out: &mut String, edge: &Edge, path: &str) -> fmt::Result {
    writeln!(out, r#"<path class="edge{}" d="{path}"/>"#, if edge.dashed { " dashed" } else { "" })
}

/// Writes lines whose middle is at height `y`. If `named`, the first is a name.
fn text(
    out: &mut String,
    lines: &[LabelLine],
    (x, y): (f64, f64),
    anchor: &str,
    named: bool,
) -> fmt::Result {
    let first_baseline = y - size(lines).1 / 2.0 + 12.0;
    for (index, line) in lines.iter().enumerate() {
        let y = first_baseline + index as f64 * LINE;
        let class = if named && index == 0 { r#" class="name""# } else { "" };
        let line = line.escaped(|c| "&<>".contains(c).then(|| format!("&#{};", u32::from(c))));
        writeln!(
            out,
            r#"<text x="{x:.0}" y="{y:.0}" text-anchor="{anchor}"{class}>{line}</text>"#
        )?;
    }
    Ok(())
}
