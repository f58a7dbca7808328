//! Reading a text argument.

use crate::{
    error::{Error, Result},
    text::MESSAGE_LIMIT,
};
use std::io::Read;

/// A text argument, or with `-` standard input.
pub fn text_or_stdin(text: String) -> Result<String> {
    if text != "-" {
        return Ok(text);
    }
    let mut bytes = Vec::new();
    let failed = |error| Error::io("read", "standard input".as_ref(), error);
    std::io::stdin().take(MESSAGE_LIMIT as u64 + 1).read_to_end(&mut bytes).map_err(failed)?;
    if bytes.len() > MESSAGE_LIMIT {
        let cause = format!("standard input is over the limit of {MESSAGE_LIMIT} bytes");
        return Err(Error::new(cause, "put the text in a file, and name the file instead"));
    }
    std::io::read_to_string(&bytes[..]).map_err(failed)
}
