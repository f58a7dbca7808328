//! The socket through which a running Claude Code takes messages.

use crate::model::{BatchId, InboxBatch, InboxLimits};
use serde_json::json;
use std::{io, path::Path, time::Duration};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::UnixStream,
};

/// Tells a hook where its own agent's inbox is.
pub const VARIABLE: &str = "CLAUDE_CODE_MESSAGING_SOCKET";

/// The inbox silently drops posts past a burst of 30, refilled at one per 2 s, and past 50 in its queue.
/// These keep a margin from each.
pub const LIMITS: InboxLimits =
    InboxLimits { burst: 28, refill: Duration::from_millis(2050), queue: 40, bytes: 200_000 };

/// One write to the socket.
pub fn line(text: &str) -> String {
    json!({"type": "user", "message": {"role": "user", "content": text}}).to_string() + "\n"
}

pub async fn post(socket: &Path, text: &str) -> io::Result<()> {
    let mut stream = UnixStream::connect(socket).await?;
    stream.write_all(line(text).as_bytes()).await?;
    stream.shutdown().await?;
    // Claude Code hangs up once it has read it all.
    stream.read_to_end(&mut Vec::new()).await?;
    Ok(())
}

/// The first line of a post. The attempt is in it because the inbox drops a text that it has just had.
pub fn header(batch: &InboxBatch) -> String {
    format!("[teamctl:{}.{}]", batch.id, batch.attempt)
}

/// The batch that a prompt is, if it is one.
pub(super) fn recognise(prompt: &str) -> Option<BatchId> {
    prompt.strip_prefix("[teamctl:")?.split_once('.')?.0.parse().ok()
}
