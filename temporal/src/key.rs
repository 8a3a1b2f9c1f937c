//! `Key`, with which starters and workers encrypt what passes through Temporal.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use aws_lc_rs::aead::{AES_256_GCM_SIV, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec_with_limit;

use crate::error::Error;

/// The variable from which [`Key::from_env`] reads.
pub(crate) const VARIABLE: &str = "AGENTBIND_TEMPORAL_KEY";

/// The first byte of all that is sealed.
const VERSION: u8 = 1;

/// The most bytes that one payload may unpack to.
const LONGEST_TEXT: usize = 256 << 20;

/// 32 random bytes in base64, as `openssl rand -base64 32` prints them.
///
/// To replace a key, list several with commas between them. The first encrypts, and each decrypts.
#[derive(Clone)]
pub struct Key(Arc<[LessSafeKey]>);

impl FromStr for Key {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let one = |text: &str| {
            let bytes = STANDARD.decode(text.trim()).ok()?;
            // With GCM-SIV, random nonces stay safe for far more messages than with GCM.
            UnboundKey::new(&AES_256_GCM_SIV, &bytes).ok().map(LessSafeKey::new)
        };
        let message = "a key is 32 bytes in base64, as `openssl rand -base64 32` prints them";
        text.split(',')
            .map(one)
            .collect::<Option<_>>()
            .map(Self)
            .ok_or_else(|| Error::Unfit(message.to_owned()))
    }
}

impl Key {
    /// The key in the variable `AGENTBIND_TEMPORAL_KEY`, if that is set.
    ///
    /// # Errors
    ///
    /// If it is set to anything else.
    pub fn from_env() -> Result<Option<Self>, Error> {
        let key = std::env::var_os(VARIABLE).map(|it| it.to_string_lossy().parse()).transpose();
        key.map_err(|error| Error::Unfit(format!("`{VARIABLE}` is wrong: {error}")))
    }

    /// Encrypts JSON as the text that a start or an order takes under `sealed`.
    pub fn seal(&self, json: &str) -> String {
        STANDARD.encode(self.encrypt(json))
    }

    pub(crate) fn unseal(key: Option<&Self>, sealed: &str) -> Result<String, String> {
        Self::decrypt(key, &STANDARD.decode(sealed).map_err(|_| "`sealed` is not base64")?)
    }

    pub(crate) fn encrypt(&self, text: &str) -> Vec<u8> {
        let (mut bytes, mut nonce) = (deflate(text), [0; NONCE_LEN]);
        aws_lc_rs::rand::fill(&mut nonce).expect("the system has randomness");
        let sealed = self.0[0].seal_in_place_append_tag(
            Nonce::assume_unique_for_key(nonce),
            Aad::from([VERSION]),
            &mut bytes,
        );
        sealed.expect("it is shorter than 64 GiB");
        [&[VERSION][..], &nonce, &bytes].concat()
    }

    pub(crate) fn decrypt(key: Option<&Self>, sealed: &[u8]) -> Result<String, String> {
        let key = key.ok_or_else(|| format!("it is encrypted, and `{VARIABLE}` is not set"))?;
        let open = |key: &LessSafeKey| {
            let (nonce, bytes) =
                sealed.strip_prefix(&[VERSION])?.split_first_chunk::<NONCE_LEN>()?;
            let (nonce, mut bytes) = (Nonce::assume_unique_for_key(*nonce), bytes.to_vec());
            Some(inflate(key.open_in_place(nonce, Aad::from([VERSION]), &mut bytes).ok()?))
        };
        key.0
            .iter()
            .find_map(open)
            .unwrap_or_else(|| Err("it is encrypted with another key".to_owned()))
    }
}

pub(crate) fn deflate(text: &str) -> Vec<u8> {
    compress_to_vec(text.as_bytes(), 3)
}

pub(crate) fn inflate(bytes: &[u8]) -> Result<String, String> {
    let bytes = decompress_to_vec_with_limit(bytes, LONGEST_TEXT).ok();
    bytes.and_then(|it| String::from_utf8(it).ok()).ok_or_else(|| "it is damaged".to_owned())
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(bytes: &[u8]) -> Key {
        Vec::from_iter(bytes.iter().map(|&it| STANDARD.encode([it; 32])))
            .join(", ")
            .parse()
            .unwrap()
    }

    #[test]
    fn the_first_key_seals_and_each_opens() {
        let sealed = key(&[1, 2]).seal("[1]");
        assert_eq!(Key::unseal(Some(&key(&[3, 1])), &sealed).unwrap(), "[1]");
        assert_eq!(
            Key::unseal(Some(&key(&[2])), &sealed).unwrap_err(),
            "it is encrypted with another key"
        );
        assert!(Key::unseal(None, &sealed).unwrap_err().contains(VARIABLE));
        assert_ne!(key(&[1]).seal("[1]"), key(&[1]).seal("[1]"));
    }

    #[test]
    fn no_changed_or_missing_byte_passes() {
        let (key, sealed) = (key(&[1]), key(&[1]).encrypt("[1]"));
        for at in 0..sealed.len() {
            let mut changed = sealed.clone();
            changed[at] ^= 1;
            assert!(Key::decrypt(Some(&key), &changed).is_err());
            assert!(Key::decrypt(Some(&key), &sealed[..at]).is_err());
        }
    }

    #[test]
    fn a_wrong_key_is_not_quoted() {
        for text in ["", "hunter2", "aHVudGVyMg=="] {
            assert!(text.parse::<Key>().unwrap_err().to_string().starts_with("a key is 32 bytes"));
        }
    }
}
