//! One process: its three streams, and how it ended.

use std::collections::VecDeque;
use std::io::Write;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use futures::StreamExt;
use hustings_emulator::Result;
use hustings_topology::NodeIndex;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout};
use tokio::time::{sleep, timeout};
use tokio_util::codec::{AnyDelimiterCodec, AnyDelimiterCodecError, FramedRead};
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use crate::body::Message;
use crate::group::{Group, has_unread_input};
use crate::shared::Shared;

const LONGEST_LINE: usize = 16 << 20;
/// A longer line of a log is taken in pieces.
const LONGEST_LOG_LINE: u64 = 8 << 10;
/// What an error shows: the last lines of each stream, and the beginning of each line.
const LAST_PRINTED: usize = 3;
const LAST_LOGGED: usize = 12;
const SHOWN_BYTES: usize = 200;
/// How long the streams of a dead process, or a process without its streams, are waited for.
pub(crate) const EXIT_TIMEOUT: Duration = Duration::from_secs(2);

/// Why a process is no longer served.
pub(crate) enum Interruption {
    /// It has exited, or closed a stream.
    Disconnected,
    /// It broke the protocol or a limit. The text says how, and follows its name.
    Violation(String),
}

pub(crate) struct Process {
    pub(crate) child: Child,
    pub(crate) input: Input,
    pub(crate) output: Output,
    logged: Arc<Mutex<LastLines>>,
    logger: AbortOnDropHandle<()>,
}

pub(crate) struct Input {
    pipe: ChildStdin,
    /// The node's name, as JSON.
    dest: String,
    /// Maelstrom numbers each envelope, and some programs rely on the field.
    envelopes: u64,
    unwritten: Vec<u8>,
}

pub(crate) struct Output {
    lines: FramedRead<ChildStdout, AnyDelimiterCodec>,
    printed: LastLines,
}

impl Process {
    pub(crate) fn spawn(shared: &Shared, group: &Group, node: NodeIndex) -> Result<Self> {
        const PIPED: &str = "all three streams are piped";
        let mut child = shared.command.spawn(group)?;
        let pipe = child.stdin.take().expect(PIPED);
        let codec = AnyDelimiterCodec::new_with_max_length(vec![b'\n'], Vec::new(), LONGEST_LINE);
        let lines = FramedRead::new(child.stdout.take().expect(PIPED), codec);
        let logged = Arc::new(Mutex::new(LastLines::new(LAST_LOGGED)));
        let outside = shared.outside.clone();
        let tell = move |text: &[u8]| outside.iter().for_each(|it| it.logged(node, text));
        let logger = log(child.stderr.take().expect(PIPED), logged.clone(), tell).in_current_span();
        let dest = Value::from(&*shared.names[node.index()]).to_string();
        Ok(Self {
            child,
            input: Input { pipe, dest, envelopes: 0, unwritten: Vec::new() },
            output: Output { lines, printed: LastLines::new(LAST_PRINTED) },
            logged,
            logger: AbortOnDropHandle::new(tokio::spawn(logger)),
        })
    }

    /// Kills it, unless it has ended, and waits for the end of its log.
    pub(crate) async fn end(&mut self) -> Option<ExitStatus> {
        _ = self.child.start_kill();
        let status = self.child.wait().await.ok();
        _ = timeout(EXIT_TIMEOUT, &mut self.logger).await;
        status
    }

    /// Its last lines, each on a line of its own after the text that they explain.
    pub(crate) fn last_lines(mut self) -> String {
        let unended = self.output.lines.read_buffer();
        if !unended.is_empty() && !unended.contains(&b'\n') {
            self.output.printed.push(unended);
        }
        let logged = self.logged.lock().unwrap_or_else(PoisonError::into_inner);
        self.output.printed.show("stdout") + &logged.show("stderr")
    }
}

impl Input {
    /// Adds a message to what [`flush`](Self::flush) will write, and says how much that now is.
    pub(crate) fn push(&mut self, message: &Message) -> usize {
        self.envelopes += 1;
        let line = &mut self.unwritten;
        _ = write!(line, r#"{{"id":{},"dest":{},"src":"#, self.envelopes, self.dest);
        for part in [&message.src[..], br#","body":"#, &message.body.json, b"}\n"] {
            line.extend_from_slice(part);
        }
        line.len()
    }

    pub(crate) async fn flush(&mut self) -> Result<(), Interruption> {
        self.pipe.write_all(&self.unwritten).await.map_err(|_| Interruption::Disconnected)?;
        self.unwritten.clear();
        Ok(())
    }

    /// Ends when the program has taken all that was written.
    pub(crate) async fn was_read(&self) {
        while has_unread_input(&self.pipe) {
            sleep(Duration::from_millis(2)).await;
        }
    }
}

impl Output {
    pub(crate) async fn next_line(&mut self) -> Result<Bytes, Interruption> {
        match self.lines.next().await {
            Some(Ok(line)) => {
                self.printed.push(&line);
                Ok(line)
            }
            Some(Err(AnyDelimiterCodecError::MaxChunkLengthExceeded)) => {
                let limit = LONGEST_LINE >> 20;
                Err(Interruption::Violation(format!(
                    "printed a line that is too long: over {limit} MiB"
                )))
            }
            Some(Err(AnyDelimiterCodecError::Io(_))) | None => Err(Interruption::Disconnected),
        }
    }
}

async fn log(pipe: ChildStderr, logged: Arc<Mutex<LastLines>>, tell: impl Fn(&[u8])) {
    let (mut pipe, mut line) = (BufReader::new(pipe), Vec::new());
    while let Ok(1..) = (&mut pipe).take(LONGEST_LOG_LINE).read_until(b'\n', &mut line).await {
        tracing::info!(target: "hustings", "{}", String::from_utf8_lossy(line.trim_ascii_end()));
        logged.lock().unwrap_or_else(PoisonError::into_inner).push(&line);
        tell(&line);
        line.clear();
        // Most lines come from the buffer, with no wait in which another task could run.
        tokio::task::coop::consume_budget().await;
    }
}

struct LastLines {
    lines: VecDeque<Vec<u8>>,
    most: usize,
}

impl LastLines {
    fn new(most: usize) -> Self {
        Self { lines: VecDeque::new(), most }
    }

    fn push(&mut self, line: &[u8]) {
        let oldest = (self.lines.len() == self.most).then(|| self.lines.pop_front());
        let (mut kept, line) = (oldest.flatten().unwrap_or_default(), line.trim_ascii_end());
        kept.clear();
        kept.extend_from_slice(&line[..line.len().min(SHOWN_BYTES)]);
        kept.extend_from_slice(if line.len() > SHOWN_BYTES { b"..." } else { b"" });
        self.lines.push_back(kept);
    }

    fn show(&self, stream: &str) -> String {
        let show = |line: &Vec<u8>| {
            let text = String::from_utf8_lossy(line).replace(char::is_control, " ");
            format!("\n{:12}{stream} | {text}", "")
        };
        self.lines.iter().map(show).collect()
    }
}
