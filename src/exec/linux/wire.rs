//! Messages between a runner and its helper: a length, then the value.

use std::io::{self, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::exec::Finished;

/// The names of a runner's files, in its scratch folder.
pub(super) const WORK: &str = "work";
pub(super) const OUTPUT: &str = "stdout";

/// An `io::Error` that can be sent.
#[derive(Serialize, Deserialize)]
pub(super) struct Failure(Option<i32>, String);

pub(super) type Reply = Result<Finished, Failure>;

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self(error.raw_os_error(), error.to_string())
    }
}

impl From<Failure> for io::Error {
    fn from(Failure(number, message): Failure) -> Self {
        number.map_or_else(|| Self::other(message), Self::from_raw_os_error)
    }
}

pub(super) fn send(mut to: impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut message = postcard::to_extend(value, vec![0; 4]).map_err(io::Error::other)?;
    let length = u32::try_from(message.len() - 4).map_err(io::Error::other)?;
    message[..4].copy_from_slice(&length.to_le_bytes());
    to.write_all(&message)
}

pub(super) fn receive<T: DeserializeOwned>(mut from: impl Read) -> io::Result<T> {
    let mut length = [0; 4];
    from.read_exact(&mut length)?;
    let mut message = vec![0; u32::from_le_bytes(length) as usize];
    from.read_exact(&mut message)?;
    postcard::from_bytes(&message).map_err(io::Error::other)
}
