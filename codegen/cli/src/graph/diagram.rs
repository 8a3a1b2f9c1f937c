//! The nodes and edges of a diagram, which each output format draws.

use unicode_width::UnicodeWidthChar;

/// One recipe or workflow.
pub struct Diagram {
    pub title: LabelLine,
    /// A node of the kind `Pause` comes last.
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

pub struct Node {
    /// Its name, then what else there is to say.
    pub lines: Vec<LabelLine>,
    pub kind: NodeKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NodeKind {
    Step,
    /// A step that spends the caller's own key.
    Paid,
    /// Any other that may change something.
    Write,
    /// Any other at which a person decides.
    Gated,
    /// Where a workflow starts or ends.
    Terminal,
    /// `$pause` or a failure, which nearly every step may lead to and nothing leaves.
    Pause,
}

impl NodeKind {
    /// Its fill and its outline.
    pub fn colours(self) -> (&'static str, &'static str) {
        match self {
            Self::Step => ("#eef4ff", "#4c6fb3"),
            Self::Paid => ("#fff3d9", "#b7791f"),
            Self::Write => ("#fdecec", "#b94a48"),
            Self::Gated => ("#f3ecff", "#7c53b8"),
            Self::Terminal => ("#e6f6ea", "#38854d"),
            Self::Pause => ("#f3f4f6", "#8a919c"),
        }
    }

    pub fn is_step(self) -> bool {
        !matches!(self, Self::Terminal | Self::Pause)
    }
}

pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub label: Vec<LabelLine>,
    /// It carries no data, or is not the way forward.
    pub dashed: bool,
}

/// One line of text, short enough to draw, with nothing in it that a terminal or XML would act on.
pub struct LabelLine(String);

impl LabelLine {
    const MAX_CHARACTERS: usize = 80;

    pub fn new(text: impl AsRef<str>) -> Self {
        let invisible = |c: &char| c.width().is_none_or(|width| width == 0) && !c.is_alphabetic();
        let words: Vec<_> = text.as_ref().split_whitespace().collect();
        let text = words.join(" ").replace(['\u{fffe}', '\u{ffff}'], "");
        let mut characters = text.chars().filter(|c| !invisible(c));
        let mut line: String = characters.by_ref().take(Self::MAX_CHARACTERS).collect();
        line.extend(characters.next().map(|_| '…'));
        Self(line)
    }

    /// Its width in the cells of a fixed-width font.
    pub fn cells(&self) -> usize {
        self.0.chars().filter_map(UnicodeWidthChar::width).sum()
    }

    /// The text, with each character that `escape` knows replaced.
    pub fn escaped(&self, escape: impl Fn(char) -> Option<String>) -> String {
        self.0.chars().map(|c| escape(c).unwrap_or_else(|| c.to_string())).collect()
    }
}
