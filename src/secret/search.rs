//! Finds secrets in text, however it escapes them.
//!
//! Each character of a secret can be escaped in several ways, so its spellings cannot be listed.
//! The text is unescaped instead, and what is found there is traced back.

use std::cmp::Reverse;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

/// How many escapings may lie over each other, as for JSON in a URL in a URL.
const MAX_LAYERS: usize = 3;

/// Reads the escape at the start of some bytes: how long it is, and what it stands for.
type Escape = fn(&[u8]) -> Option<(usize, Unescaped)>;

enum Unescaped {
    Byte(u8),
    Character(char),
}

const ESCAPES: [(u8, Escape); 4] = [(b'\\', json), (b'%', percent), (b'~', pointer), (b'&', html)];

/// Where a secret is, and its number.
type Found = (Range<usize>, usize);

/// An automaton cannot grow. So there are several, each larger than all later ones together, and
/// secrets that arrive one at a time cost little more than if they had come at once.
#[derive(Default)]
pub(super) struct Search {
    parts: Vec<Part>,
}

struct Part {
    /// The secrets that it stands for.
    covers: Range<usize>,
    automaton: AhoCorasick,
    /// Of those among them that are looked for, which are the automaton's patterns after its first.
    numbers: Vec<usize>,
}

impl Search {
    /// Takes in the new ones of `count` secrets. `text` gives one that is to be looked for.
    pub fn catch_up<'a>(&mut self, count: usize, text: impl Fn(usize) -> Option<&'a str>) {
        let mut covers = self.parts.last().map_or(0, |it| it.covers.end)..count;
        if covers.is_empty() {
            return;
        }
        while let Some(last) = self.parts.pop_if(|it| it.covers.len() < 2 * covers.len()) {
            covers.start = last.covers.start;
        }
        let sought = covers.clone().filter_map(|it| Some((it, with_spaces(text(it)?.as_bytes()))));
        let (numbers, texts): (Vec<_>, Vec<_>) = sought.unzip();
        // aho-corasick swaps the states that match to the front, in quadratic time if few others
        // are there, as with `key1` to `key9999`. This one makes room, and no text has a `+`.
        let filler = vec![b'+'; texts.len() + 1];
        let automaton = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .build([filler].into_iter().chain(texts))
            .expect("secrets are within a response's size");
        self.parts.push(Part { covers, automaton, numbers });
    }

    /// The secrets in the text, in order and apart. Of two that start together the longer is taken.
    pub fn find(&self, text: &str) -> Vec<Found> {
        let mut found = self.find_under(text.as_bytes(), MAX_LAYERS);
        found.sort_by_key(|(range, _)| (range.start, Reverse(range.end)));
        let mut done = 0;
        found.retain(|(range, _)| {
            let is_apart = range.start >= done && text.get(range.clone()).is_some();
            done = if is_apart { range.end } else { done };
            is_apart
        });
        found
    }

    fn find_under(&self, text: &[u8], layers: usize) -> Vec<Found> {
        let spaced = with_spaces(text);
        let mut found = Vec::new();
        for Part { automaton, numbers, .. } in &self.parts {
            let matches = automaton.find_iter(&spaced);
            found.extend(matches.map(|it| (it.range(), numbers[it.pattern().as_usize() - 1])));
        }
        for (start, escape) in ESCAPES.into_iter().filter(|_| layers > 0) {
            let Some(layer) = Layer::under(text, start, escape) else { continue };
            let deeper = self.find_under(&layer.text, layers - 1).into_iter();
            found.extend(deeper.map(|(at, it)| (layer.source(at.start)..layer.source(at.end), it)));
        }
        found
    }
}

/// A query writes a space as `+`, so the two are taken for the same.
fn with_spaces(text: &[u8]) -> Vec<u8> {
    text.iter().map(|&byte| if byte == b'+' { b' ' } else { byte }).collect()
}

/// Text with one kind of escape undone.
struct Layer {
    text: Vec<u8>,
    /// Where each escape ends, here and in the source.
    ends: Vec<(usize, usize)>,
}

impl Layer {
    /// `None` if the source has no such escape.
    fn under(source: &[u8], start: u8, escape: Escape) -> Option<Self> {
        if !source.contains(&start) {
            return None;
        }
        let (mut text, mut ends, mut offset) = (Vec::new(), Vec::new(), 0);
        while let Some(&byte) = source.get(offset) {
            let Some((length, unescaped)) =
                (byte == start).then(|| escape(&source[offset..])).flatten()
            else {
                text.push(byte);
                offset += 1;
                continue;
            };
            match unescaped {
                Unescaped::Byte(byte) => text.push(byte),
                Unescaped::Character(it) => text.extend(it.encode_utf8(&mut [0; 4]).bytes()),
            }
            offset += length;
            ends.push((text.len(), offset));
        }
        (!ends.is_empty()).then_some(Self { text, ends })
    }

    fn source(&self, offset: usize) -> usize {
        let before = self.ends.partition_point(|&(end, _)| end <= offset);
        self.ends[..before].last().map_or(offset, |(end, source)| source + offset - end)
    }
}

fn json(text: &[u8]) -> Option<(usize, Unescaped)> {
    // Python and JavaScript also escape an apostrophe.
    let simple = b"\"\\/'bfnrt".iter().zip(b"\"\\/'\x08\x0c\n\r\t");
    if let Some((_, &byte)) = simple.into_iter().find(|(letter, _)| text.get(1) == Some(letter)) {
        return Some((2, Unescaped::Byte(byte)));
    }
    let unit = |at: usize| hex(text.get(at..at + 6)?.strip_prefix(b"\\u")?);
    let character = char::decode_utf16([unit(0)?, unit(6).unwrap_or(0)]).next()?.ok()?;
    Some((6 * character.len_utf16(), Unescaped::Character(character)))
}

fn percent(text: &[u8]) -> Option<(usize, Unescaped)> {
    Some((3, Unescaped::Byte(hex(text.get(1..3)?)?.try_into().ok()?)))
}

fn pointer(text: &[u8]) -> Option<(usize, Unescaped)> {
    let index = text.get(1)?.checked_sub(b'0')?;
    Some((2, Unescaped::Byte(*b"~/".get(usize::from(index))?)))
}

fn html(text: &[u8]) -> Option<(usize, Unescaped)> {
    let end = text.iter().take(10).position(|&byte| byte == b';')?;
    let character = match str::from_utf8(&text[1..end]).ok()? {
        "amp" => '&',
        "lt" => '<',
        "gt" => '>',
        "quot" => '"',
        "apos" => '\'',
        name => match name.strip_prefix('#')?.split_at_checked(1)? {
            ("x" | "X", digits) => char::from_u32(u32::from_str_radix(digits, 16).ok()?)?,
            _ => char::from_u32(name[1..].parse().ok()?)?,
        },
    };
    Some((end + 1, Unescaped::Character(character)))
}

fn hex(digits: &[u8]) -> Option<u16> {
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u16);
    digits.iter().try_fold(0, |number, &byte| Some(number * 16 + digit(byte)?))
}
