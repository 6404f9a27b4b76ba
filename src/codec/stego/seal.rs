//! From a message to bytes that look like chance, and back.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use argon2::{Algorithm, Argon2, Params, Version};
use chacha20poly1305::ChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit};

use crate::base::{Error, ErrorKind, OrKind, files};

pub const LONGEST_MESSAGE: usize = 1 << 20;
/// `reveal` tries each length, and each try is a chance of 2⁻³² to be fooled.
const LONGEST_SHORT_MESSAGE: usize = 16;
const NONCE_BYTES: usize = 12;
const LENGTH_BYTES: usize = 3;
const TAG_BYTES: usize = 16;
const SHORT_TAG_BYTES: usize = 4;

#[derive(Clone, Copy)]
pub enum Mode {
    /// The nonce, the masked length, then ChaCha20-Poly1305. The nonce comes from this chance.
    Full([u8; 32]),
    /// A tag of the message, then the message under a stream that the tag selects.
    Short,
}

/// The secret with which a message is [hidden](crate::Hiding) and [revealed](crate::reveal).
pub struct Key {
    secret: [u8; 32],
    /// It is only what an editor saves for an empty text, which anyone can guess.
    is_guessable: bool,
}

impl Key {
    /// From a file, as [`new`](Self::new) takes its bytes.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let derive =
            |file: Vec<u8>| Self::derive(&file).with_context(|| path.display().to_string());
        files::read_small(path).and_then(derive).or_kind(ErrorKind::InvalidInput)
    }

    /// From random bytes or a password. White space around them, and the kind of line ends, make no difference.
    pub fn new(bytes: &[u8]) -> Result<Self, Error> {
        Self::derive(bytes).or_kind(ErrorKind::InvalidInput)
    }

    fn derive(file: &[u8]) -> Result<Self> {
        let mut secret = files::without_bom(file).trim_ascii().to_vec();
        secret.retain(|&byte| byte != b'\r');
        ensure!(!secret.is_empty(), "the key is empty");
        // The file may well hold a password. There is no room for a salt in the games.
        let mut key = [0; 32];
        Params::new(19 << 10, 2, 1, Some(key.len()))
            .and_then(|cost| {
                Argon2::new(Algorithm::Argon2id, Version::V0x13, cost).hash_password_into(
                    &secret,
                    b"plywood hide 1",
                    &mut key,
                )
            })
            .map_err(|error| anyhow!("cannot derive the key: {error}"))?;
        let is_guessable = secret.iter().all(|byte| b"\0\t\n \xFE\xFF".contains(byte));
        Ok(Self { secret: key, is_guessable })
    }

    /// Endless bytes that only the key's holder can compute, different for each purpose.
    fn stream(&self, purpose: u8, input: &[&[u8]]) -> impl Iterator<Item = u8> + use<> {
        let mut hasher = blake3::Hasher::new_keyed(&self.secret);
        hasher.update(&[purpose]).update(&input.concat());
        let mut reader = hasher.finalize_xof();
        std::iter::repeat_with(move || {
            let mut block = [0; 64];
            reader.fill(&mut block);
            block
        })
        .flatten()
    }

    fn derived<const N: usize>(&self, purpose: u8, input: &[&[u8]]) -> [u8; N] {
        let mut bytes = self.stream(purpose, input);
        std::array::from_fn(|_| bytes.next().unwrap_or(0))
    }

    fn masked(&self, purpose: u8, selector: &[u8], bytes: &[u8]) -> Vec<u8> {
        bytes
            .iter()
            .zip(self.stream(purpose, &[selector]))
            .map(|(byte, mask)| byte ^ mask)
            .collect()
    }

    fn cipher(&self) -> ChaCha20Poly1305 {
        ChaCha20Poly1305::new(&self.derived::<32>(b'k', &[]).into())
    }

    pub(super) fn seal(&self, message: &[u8], mode: Mode) -> Result<Vec<u8>> {
        ensure!(!self.is_guessable, "the key is empty");
        let length = message.len();
        let Mode::Full(chance) = mode else {
            ensure!(
                length <= LONGEST_SHORT_MESSAGE,
                "the message has {length} bytes, and --short takes at most {LONGEST_SHORT_MESSAGE}"
            );
            let tag: [u8; SHORT_TAG_BYTES] = self.derived(b't', &[message]);
            return Ok([&tag[..], &self.masked(b's', &tag, message)].concat());
        };
        ensure!(
            length <= LONGEST_MESSAGE,
            "the message is longer than {} MiB",
            LONGEST_MESSAGE >> 20
        );
        // With the message in it, even a repeated seed never gives two messages one nonce.
        let nonce: [u8; NONCE_BYTES] = self.derived(b'n', &[&chance, message]);
        let sealed =
            self.cipher().encrypt(&nonce.into(), message).map_err(|_| anyhow!("cannot encrypt"))?;
        Ok([&nonce[..], &self.masked(b'l', &nonce, &length.to_le_bytes()[..LENGTH_BYTES]), &sealed]
            .concat())
    }

    /// What picks the moves once the sealed bytes are used up.
    pub(super) fn filler(&self, sealed: &[u8]) -> impl Iterator<Item = u8> + use<> {
        self.stream(b'f', &[sealed])
    }

    /// Seeds the choices that carry nothing.
    pub(super) fn seed(&self, sealed: &[u8]) -> [u8; 32] {
        self.derived(b'r', &[sealed])
    }

    /// The message that `bytes` begin with, in the full mode.
    pub(super) fn open_full(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let (nonce, rest) = bytes.split_first_chunk::<NONCE_BYTES>()?;
        let (length, rest) = rest.split_at_checked(LENGTH_BYTES)?;
        let length = self
            .masked(b'l', nonce, length)
            .iter()
            .rev()
            .fold(0, |sum, &it| sum << 8 | usize::from(it));
        self.cipher().decrypt(&(*nonce).into(), rest.get(..length + TAG_BYTES)?).ok()
    }

    pub(super) fn open_short(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let (tag, rest) = bytes.split_first_chunk::<SHORT_TAG_BYTES>()?;
        let longest = self.masked(b's', tag, &rest[..rest.len().min(LONGEST_SHORT_MESSAGE)]);
        let mut messages = (0..=longest.len()).map(|length| &longest[..length]);
        messages.find(|message| self.derived(b't', &[message]) == *tag).map(<[u8]>::to_vec)
    }
}
