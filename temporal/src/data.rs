//! `Data`: the one type of payload, which is text that may be compressed and encrypted.
//!
//! The SDK's own converter reads JSON through a `Value`, which rounds numbers.

use serde::Serialize;
use serde::de::DeserializeOwned;
use temporalio_common::data_converters::{
    PayloadConversionError, SerializationContext, TemporalDeserializable, TemporalSerializable,
};
use temporalio_common::protos::temporal::api::common::v1::Payload;

use crate::key::{Key, deflate, inflate};

/// The largest payload that is sent. Temporal refuses one of 2 MiB.
pub(crate) const LARGEST: usize = 1_900_000;

/// Shorter JSON is left as it is, for whoever reads a history.
const LONGEST_READABLE: usize = 32 << 10;

const JSON: &[u8] = b"json/plain";
const NULL: &[u8] = b"binary/null";
const DEFLATED: &[u8] = b"binary/agentbind-deflated";
const SEALED: &[u8] = b"binary/agentbind-sealed";

#[derive(Clone, Debug)]
pub(crate) struct Data {
    encoding: Vec<u8>,
    bytes: Vec<u8>,
}

pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("it is plain data")
}

impl Data {
    /// JSON that any language can read.
    pub fn plain(value: &impl Serialize) -> Self {
        Self { encoding: JSON.into(), bytes: to_json(value).into() }
    }

    /// JSON that only we read, which may hold a secret if there is a key.
    pub fn pack(json: &str, key: Option<&Key>) -> Self {
        match key {
            None if json.len() <= LONGEST_READABLE => {
                Self { encoding: JSON.into(), bytes: json.into() }
            }
            _ => Self::compress(json, key),
        }
    }

    /// The same for any text.
    pub fn compress(text: &str, key: Option<&Key>) -> Self {
        match key {
            Some(key) => Self { encoding: SEALED.into(), bytes: key.encrypt(text) },
            None => Self { encoding: DEFLATED.into(), bytes: deflate(text) },
        }
    }

    pub fn is_sealed(&self) -> bool {
        self.encoding == SEALED
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn text(&self, key: Option<&Key>) -> Result<String, String> {
        match &self.encoding[..] {
            JSON => String::from_utf8(self.bytes.clone()).map_err(|_| "it is not UTF-8".to_owned()),
            NULL => Ok("{}".to_owned()),
            DEFLATED => inflate(&self.bytes),
            SEALED => Key::decrypt(key, &self.bytes),
            _ => Err("it must be one argument, in JSON".to_owned()),
        }
    }

    pub fn read<T: DeserializeOwned>(&self, key: Option<&Key>) -> Result<T, String> {
        serde_json::from_str(&self.text(key)?).map_err(|it| it.to_string())
    }
}

impl TemporalSerializable for Data {
    fn to_payload(&self, _: &SerializationContext<'_>) -> Result<Payload, PayloadConversionError> {
        let metadata = [("encoding".to_owned(), self.encoding.clone())].into();
        Ok(Payload { metadata, data: self.bytes.clone(), ..Payload::default() })
    }
}

/// It takes anything, so that we can say what is wrong with it.
impl TemporalDeserializable for Data {
    fn from_payload(
        _: &SerializationContext<'_>,
        mut payload: Payload,
    ) -> Result<Self, PayloadConversionError> {
        Ok(Self {
            encoding: payload.metadata.remove("encoding").unwrap_or_default(),
            bytes: payload.data,
        })
    }

    fn from_payloads(
        context: &SerializationContext<'_>,
        payloads: Vec<Payload>,
    ) -> Result<Self, PayloadConversionError> {
        match <[Payload; 1]>::try_from(payloads) {
            Ok([payload]) => Self::from_payload(context, payload),
            Err(others) => Ok(Self {
                encoding: if others.is_empty() { NULL.into() } else { Vec::new() },
                bytes: Vec::new(),
            }),
        }
    }
}

/// At most `bytes` from the start of a text, in whole characters.
pub(crate) fn start_of(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
