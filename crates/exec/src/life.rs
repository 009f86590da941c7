//! A node's life, from its start to a crash or the end of the run, and the traffic in between.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use hustings_emulator::{Door, Result};
use hustings_topology::NodeIndex;
use tokio::select;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::budget::OVERHEAD;
use crate::group::Group;
use crate::host::Common;
use crate::line::{self, Outgoing, Way};
use crate::process::{Input, Output, Trouble};
use crate::{Message, Program};

/// How long after the end of the run a program may take to read its input. It is longer than the
/// wait for `init`, which is the better explanation.
const LAST_CALL: Duration = Duration::from_secs(11);
const MOST_UNREAD: usize = 64 << 20;
const BATCH: usize = 64 << 10;

pub(crate) struct Life {
    pub(crate) node: NodeIndex,
    pub(crate) common: Arc<Common>,
    pub(crate) group: Group,
    inbox: UnboundedSender<Message>,
    unread: AtomicUsize,
    overflowed: CancellationToken,
    pub(crate) killed: CancellationToken,
    /// From here on nothing that the program prints takes effect.
    over: CancellationToken,
}

impl Life {
    pub(crate) fn new(
        node: NodeIndex,
        common: Arc<Common>,
    ) -> Result<(Self, UnboundedReceiver<Message>)> {
        let ((inbox, posted), killed) = (unbounded_channel(), CancellationToken::new());
        let life = Self {
            node,
            group: Group::new().map_err(|error| common.command.cannot_start(error))?,
            common,
            inbox,
            unread: AtomicUsize::new(0),
            overflowed: CancellationToken::new(),
            over: killed.child_token(),
            killed,
        };
        Ok((life, posted))
    }

    /// Queues a message for the program.
    pub(crate) fn post(&self, message: Message) {
        if self.unread.fetch_add(weight(&message), Relaxed) > MOST_UNREAD {
            self.overflowed.cancel();
        } else {
            _ = self.inbox.send(message);
        }
    }

    pub(crate) fn kill(&self) {
        self.killed.cancel();
        self.group.kill();
    }

    /// Lets the program read what it was sent, and then kills it.
    pub(crate) fn wind_down(&self) {
        self.over.cancel();
    }

    pub(crate) fn read(&self, line: &[u8]) -> Result<Outgoing, Trouble> {
        line::read(line, self.node, &self.common).map_err(Trouble::Did)
    }

    /// Passes on what the program prints, for as long as it keeps to the protocol.
    pub(crate) async fn listen(
        &self,
        early: Vec<Outgoing>,
        output: &mut Output,
        door: &Door<Program>,
    ) -> Trouble {
        for outgoing in early {
            self.pass_on(outgoing, door).await;
        }
        loop {
            match output.next_line().await.and_then(|line| self.read(&line)) {
                Ok(outgoing) => self.pass_on(outgoing, door).await,
                Err(trouble) => return trouble,
            }
            // Most lines come from the buffer, with no wait in which another task could run.
            tokio::task::coop::consume_budget().await;
        }
    }

    async fn pass_on(&self, Outgoing { way, message }: Outgoing, door: &Door<Program>) {
        match way {
            // It crosses no link, so no fault touches it and the trace does not show it.
            Way::Itself if !self.over.is_cancelled() => return self.post(message),
            Way::Itself | Way::SetupClient => return,
            Way::Link(_) | Way::Client { .. } => {}
        }
        let act = door.act(self.node, |cx| match way {
            // Asked under the engine's lock, because the node may have crashed and come back.
            _ if self.over.is_cancelled() => {}
            Way::Link(port) => cx.send(port, message),
            Way::Client { in_reply_to } => {
                self.common.client.hear(in_reply_to);
                cx.output(message.body);
            }
            Way::Itself | Way::SetupClient => {}
        });
        self.over.run_until_cancelled(act).await;
    }

    /// Writes what is posted, until the life is over and the program has read it all.
    pub(crate) async fn feed(
        &self,
        inbox: &mut UnboundedReceiver<Message>,
        input: &mut Input,
    ) -> Result<(), Trouble> {
        loop {
            let mut next = select! {
                biased;
                first = inbox.recv() => first,
                () = self.over.cancelled() => break,
            };
            while let Some(message) = next {
                self.unread.fetch_sub(weight(&message), Relaxed);
                next = (input.push(&message) < BATCH).then(|| inbox.try_recv().ok()).flatten();
            }
            input.flush().await?;
        }
        input.was_read().await;
        Ok(())
    }

    /// Ends when the program has fallen too far behind its input.
    pub(crate) async fn fell_behind(&self) -> Trouble {
        let overdue = async {
            self.over.cancelled().await;
            sleep(LAST_CALL).await;
        };
        Trouble::Did(select! {
            () = self.overflowed.cancelled() => format!(
                "is flooded, or has stopped reading its input: over {} MiB wait for it",
                MOST_UNREAD >> 20
            ),
            () = overdue => "stopped reading its input".to_owned(),
        })
    }
}

fn weight(message: &Message) -> usize {
    message.src.len() + message.body.json.len() + OVERHEAD
}
