//! Cuts the bytes of a stream into items: JSON Lines, and server-sent events as HTML defines them.

use agentbind_core::plan::Framing;
use serde::de::IgnoredAny;

use crate::json::Json;
use crate::transport::body::without_half_surrogates;
use crate::transport::stream::Batch;
use crate::transport::{Error, ErrorKind};

/// What many APIs send in place of JSON, as their last event.
const DONE: &str = "[DONE]";

/// The name of an event that has none.
const UNNAMED: &str = "message";

pub(super) struct Decoder<'a> {
    framing: &'a Framing,
    /// The size of the largest item.
    limit: usize,
    /// The start of a line whose end has not come.
    line: Vec<u8>,
    /// Whether the last line ended with a carriage return, to which a line feed would belong.
    is_after_return: bool,
    is_first_line: bool,
    event: Event,
    /// Whether the server has said that nothing follows.
    pub is_done: bool,
}

/// The fields of the event that is being read.
#[derive(Default)]
struct Event {
    /// Each of its lines, with a line feed.
    data: String,
    name: String,
    id: Option<String>,
    retry: Option<u64>,
}

impl<'a> Decoder<'a> {
    pub fn new(framing: &'a Framing, limit: usize) -> Self {
        let (line, event) = Default::default();
        Self {
            framing,
            limit,
            line,
            is_after_return: false,
            is_first_line: true,
            event,
            is_done: false,
        }
    }

    /// Adds the items that these bytes complete. Those before a fault are added too.
    pub fn push(&mut self, mut bytes: &[u8], batch: &mut Batch) -> Result<(), Error> {
        let other_end = if *self.framing == Framing::Lines { b'\n' } else { b'\r' };
        batch.text.reserve(bytes.len());
        while !bytes.is_empty() && !self.is_done {
            if std::mem::take(&mut self.is_after_return) && bytes[0] == b'\n' {
                bytes = &bytes[1..];
            }
            let end = memchr::memchr2(b'\n', other_end, bytes);
            let part = &bytes[..end.unwrap_or(bytes.len())];
            if self.event.data.len() + self.line.len() + part.len() > self.limit {
                let message = format!("the limit for one item is {} bytes", self.limit);
                return Err(Error::new(ErrorKind::TooLarge, message));
            }
            let Some(end) = end else {
                self.line.extend_from_slice(part);
                break;
            };
            if self.line.is_empty() {
                self.read_line(part, batch)?;
            } else {
                let mut line = std::mem::take(&mut self.line);
                line.extend_from_slice(part);
                self.read_line(&line, batch)?;
            }
            (self.is_after_return, bytes) = (bytes[end] == b'\r', &bytes[end + 1..]);
        }
        Ok(())
    }

    /// Takes the end of the body, which must not come in the middle of an item.
    pub fn finish(&mut self, batch: &mut Batch) -> Result<(), Error> {
        let line = std::mem::take(&mut self.line);
        let is_whole = match self.framing {
            Framing::Lines => {
                line.trim_ascii().is_empty() || serde_json::from_slice::<IgnoredAny>(&line).is_ok()
            }
            _ => std::str::from_utf8(&line).is_ok(),
        };
        if is_whole && !line.is_empty() {
            self.read_line(&line, batch)?;
        }
        match is_whole && ["", DONE].contains(&self.event.data.trim()) {
            true => Ok(()),
            false => {
                Err(Error::new(ErrorKind::Disconnected, "its stream ends in the middle of an item"))
            }
        }
    }

    fn read_line(&mut self, line: &[u8], batch: &mut Batch) -> Result<(), Error> {
        let mut line =
            std::str::from_utf8(line).map_err(|_| invalid("its stream is not UTF-8".into()))?;
        if std::mem::take(&mut self.is_first_line) {
            line = line.strip_prefix('\u{feff}').unwrap_or(line);
        }
        if *self.framing == Framing::Lines {
            add_json(line, batch);
            return Ok(());
        } else if line.is_empty() {
            let ended = self.end_event(batch);
            let Event { data, name, id, retry } = &mut self.event;
            (*id, *retry) = (None, None);
            [data, name].into_iter().for_each(String::clear);
            return ended;
        }
        let (field, value) = match line.strip_prefix("data:") {
            Some(value) => ("data", value),
            None => line.split_once(':').unwrap_or((line, "")),
        };
        let value = value.strip_prefix(' ').unwrap_or(value);
        match field {
            "data" => self.event.data.extend([value, "\n"]),
            "event" => value.clone_into(&mut self.event.name),
            "id" if !value.contains('\0') => self.event.id = Some(value.to_owned()),
            "retry" if !value.starts_with('+') => {
                self.event.retry = value.parse().ok().or(self.event.retry)
            }
            // A browser would pass over it, but it is how some servers and proxies report a failure.
            _ if line.starts_with(['{', '<']) => {
                return Err(invalid(format!(
                    "a line of its stream is no part of an event: {line}"
                )));
            }
            _ => {}
        }
        Ok(())
    }

    fn end_event(&mut self, batch: &mut Batch) -> Result<(), Error> {
        let Event { data, name, id, retry } = &self.event;
        if *self.framing == Framing::Data && name == "error" {
            // The item has no place for the name, and its schema might take this for data.
            return Err(Error::new(ErrorKind::Server, data.trim_end()));
        }
        let Some(data) = data.strip_suffix('\n') else { return Ok(()) };
        let Framing::Events { is_json, by_name } = self.framing else {
            self.is_done = data == DONE;
            add_json(if self.is_done { "" } else { data }, batch);
            return Ok(());
        };
        let known = by_name.iter().find(|(it, _)| it == name || name.is_empty() && it == UNNAMED);
        let (name, is_json) = known.map_or((name, *is_json), |(name, is_json)| (name, *is_json));
        if is_json {
            self.is_done = data == DONE;
            if self.is_done || data.trim_ascii().is_empty() {
                return Ok(());
            }
            // Or else it could add fields to the object around it.
            serde_json::from_str::<IgnoredAny>(data)
                .map_err(|error| invalid(format!("the data of an event is not JSON: {error}")))?;
            batch.text.extend(["{\"data\":", &without_half_surrogates(data)]);
        } else {
            batch.text.extend(["{\"data\":", Json::string(data).as_str()]);
        }
        for (key, text) in [("event", Some(name).filter(|it| !it.is_empty())), ("id", id.as_ref())]
        {
            let Some(text) = text else { continue };
            match text.bytes().all(|byte| byte >= b' ' && byte != b'"' && byte != b'\\') {
                true => batch.text.extend([",\"", key, "\":\"", text, "\""]),
                false => batch.text.extend([",\"", key, "\":", Json::string(text).as_str()]),
            }
        }
        batch.text.extend(retry.map(|it| format!(",\"retry\":{it}")));
        batch.text.push('}');
        batch.end_item();
        Ok(())
    }
}

/// A blank one only keeps the connection open.
fn add_json(text: &str, batch: &mut Batch) {
    if !text.trim_ascii().is_empty() {
        let has_escapes = memchr::memchr(b'\\', text.as_bytes()).is_some();
        batch.text += &if has_escapes { without_half_surrogates(text) } else { text.into() };
        batch.end_item();
    }
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidResponse, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The items, and the fault that follows them. It is the same wherever the bytes are cut.
    fn decoded(framing: &Framing, text: &str) -> Vec<String> {
        let in_pieces = |size: usize| {
            let (mut decoder, mut batch) = (Decoder::new(framing, 64), Batch::default());
            let pushed =
                text.as_bytes().chunks(size).try_for_each(|it| decoder.push(it, &mut batch));
            let fault = pushed.and_then(|()| decoder.finish(&mut batch)).err();
            let items = (0..).map_while(|index| batch.get(index)).map(str::to_owned);
            Vec::from_iter(items.chain(fault.map(|it| it.message)))
        };
        let whole = in_pieces(text.len());
        (1..text.len()).for_each(|size| assert_eq!(in_pieces(size), whole, "in pieces of {size}"));
        whole
    }

    const CUT: &str = "its stream ends in the middle of an item";

    #[test]
    fn lines_may_end_in_either_way_and_the_last_need_not() {
        assert_eq!(decoded(&Framing::Lines, "\u{feff}1\r\n\n\"é\"\n{}"), ["1\r", "\"é\"", "{}"]);
        assert_eq!(decoded(&Framing::Lines, "1\n{\"a\":"), ["1", CUT]);
        assert_eq!(decoded(&Framing::Lines, "\"\\ud83d\"\n"), ["\"\\ufffd\""]);
        let long = format!("1\n{}", "2".repeat(65));
        assert_eq!(decoded(&Framing::Lines, &long), ["1", "the limit for one item is 64 bytes"]);
    }

    #[test]
    fn events_are_read_as_html_says() {
        let text = Framing::Events { is_json: false, by_name: Vec::new() };
        let stream = "\u{feff}data: a\rdata\r\ndata:  b\n\n: ping\n\nevent: lost\n\n\
            id: \"7\nretry: 5\nretry: x\nother: 1\nevent:e\ndata:\r\n\r\n: bye";
        let items = [r#"{"data":"a\n\n b"}"#, r#"{"data":"","event":"e","id":"\"7","retry":5}"#];
        assert_eq!(decoded(&text, stream), items);
        assert_eq!(decoded(&text, "data: a\n"), [CUT]);
        assert_eq!(
            decoded(&text, &"data: 0123456789\n".repeat(7)),
            ["the limit for one item is 64 bytes"]
        );
    }

    #[test]
    fn the_name_of_an_event_says_whether_its_data_is_json() {
        let by_name = vec![("message".to_owned(), true)];
        let mixed = Framing::Events { is_json: false, by_name };
        assert_eq!(
            decoded(&mixed, "data: \"a\"\n\nevent: log\ndata: \"a\"\n\ndata: 1,\"id\":\"2\"\n\n"),
            [
                r#"{"data":"a","event":"message"}"#,
                r#"{"data":"\"a\"","event":"log"}"#,
                "the data of an event is not JSON: trailing characters at line 1 column 2",
            ]
        );
    }

    #[test]
    fn data_alone_ends_at_done_or_at_an_error() {
        assert_eq!(decoded(&Framing::Data, "data: 1\n\ndata:\n\ndata: [DONE]\n\ndata: 2"), ["1"]);
        assert_eq!(decoded(&Framing::Data, "data: 1\n\ndata: [DONE]"), ["1"]);
        assert_eq!(decoded(&Framing::Data, "event: error\n\n"), [""]);
        assert_eq!(
            decoded(&Framing::Data, "{\"a\":1}"),
            ["a line of its stream is no part of an event: {\"a\":1}"]
        );
        assert_eq!(decoded(&Framing::Data, "data: 1\n\nevent: error\ndata: {}\n\n"), ["1", "{}"]);
    }
}
