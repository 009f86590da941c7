//! The talk with a node's program: greet it, serve it, and end it.

use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use hustings_emulator::{Door, Result, show_duration};
use hustings_topology::NodeIndex;
use tokio::select;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, sleep, timeout};

use crate::group::ended_by_itself;
use crate::host::{Common, Reaction};
use crate::life::Life;
use crate::line::{self, Outgoing, Way};
use crate::process::{LINGER, Process, Trouble};
use crate::{Message, Program};

/// How long a program may take to answer `init`, as in Maelstrom.
const PATIENCE: Duration = Duration::from_secs(10);
/// A program that is silent about `topology` for this long, and for twice as long as it took over
/// `init`, ignores it.
const SILENCE: Duration = Duration::from_secs(1);

pub(crate) struct Talk {
    pub(crate) life: Arc<Life>,
    process: Process,
    inbox: UnboundedReceiver<Message>,
    /// What the program printed before it was ready.
    early: Vec<Outgoing>,
}

impl Talk {
    /// Starts the process.
    pub(crate) fn new(node: NodeIndex, common: Arc<Common>) -> Result<Self> {
        let (life, inbox) = Life::new(node, common)?;
        let process = Process::spawn(&life.common.command, &life.group, node)?;
        Ok(Self { life: Arc::new(life), process, inbox, early: Vec::new() })
    }

    /// Lives the life to its end. The error names the node, says what it did and shows its
    /// last lines.
    pub(crate) async fn run(
        mut self,
        door: &Door<Program>,
        on_ready: impl FnOnce(),
    ) -> Result<(), String> {
        let life = self.life.clone();
        let whole = async {
            self.greet().await?;
            on_ready();
            self.serve(door).await
        };
        let talked = select! {
            biased;
            trouble = life.fell_behind() => Err(trouble),
            () = life.killed.cancelled() => Ok(()),
            talked = whole => talked,
        };
        self.end(talked).await.map_err(|did| {
            format!("{} {did}{}", life.common.describe(life.node), self.process.last_lines())
        })
    }

    /// Sends `init` and `topology`. The program has seen nothing else yet, so if it exits on
    /// `topology`, nothing is lost by starting it again without.
    async fn greet(&mut self) -> Result<(), Trouble> {
        let (life, began) = (self.life.clone(), Instant::now());
        let Life { node, common, group, .. } = &*life;
        let reaction = &common.reactions[node.index()];
        self.init().await?;
        match reaction.get() {
            Some(Reaction::Exits) => return Ok(()),
            Some(Reaction::Answers | Reaction::Ignores) => {
                self.process.input.push(&common.topology);
                return self.process.input.flush().await;
            }
            None => {}
        }
        let wait = SILENCE.max(2 * began.elapsed());
        match self.ask(&common.topology, wait).await {
            Ok(Some(_)) => _ = reaction.set(Reaction::Answers),
            Ok(None) => _ = reaction.set(Reaction::Ignores),
            Err(Trouble::Gone) if !life.killed.is_cancelled() => {
                self.process.end().await;
                tracing::info!(target: "hustings", "exited on `topology`; starting again without");
                _ = reaction.set(Reaction::Exits);
                self.early.clear();
                self.process = Process::spawn(&common.command, group, *node)
                    .map_err(|error| Trouble::Did(format!("exited, and then: {error}")))?;
                self.init().await?;
            }
            Err(trouble) => return Err(trouble),
        }
        Ok(())
    }

    async fn init(&mut self) -> Result<(), Trouble> {
        match self.ask(&self.life.common.init_request(self.life.node), PATIENCE).await? {
            Some(answer) if answer.body.kind() == "init_ok" => Ok(()),
            Some(_) => Err(Trouble::Did("answered `init` with no `init_ok`".to_owned())),
            None => Err(Trouble::Did(format!(
                "did not answer `init` within {}; does it flush each line?",
                show_duration(PATIENCE)
            ))),
        }
    }

    /// Gives the answer to a request of the setup, or `None` if none comes within `wait` of
    /// the program reading it.
    async fn ask(&mut self, request: &Message, wait: Duration) -> Result<Option<Message>, Trouble> {
        let Self { life, process: Process { child, input, output, .. }, early, .. } = self;
        input.push(request);
        let unread = |_| {
            let (kind, patience) = (request.body.kind(), show_duration(PATIENCE));
            Trouble::Did(format!("did not answer `{kind}`: it has not read it after {patience}"))
        };
        timeout(PATIENCE, input.flush()).await.map_err(unread)??;
        let silence = async {
            timeout(PATIENCE, input.was_read()).await.map_err(unread)?;
            sleep(wait).await;
            Ok(None)
        };
        let answer = async {
            loop {
                match life.read(&output.next_line().await?)? {
                    Outgoing { way: Way::SetupClient, message } => return Ok(Some(message)),
                    other => early.push(other),
                }
            }
        };
        select! {
            biased;
            answer = answer => answer,
            _ = child.wait() => Err(Trouble::Gone),
            silence = silence => silence,
        }
    }

    async fn serve(&mut self, door: &Door<Program>) -> Result<(), Trouble> {
        let Self { life, process: Process { child, input, output, .. }, inbox, early } = self;
        select! {
            trouble = life.listen(std::mem::take(early), output, door) => Err(trouble),
            fed = life.feed(inbox, input) => fed,
            _ = child.wait() => Err(Trouble::Gone),
        }
    }

    /// Kills the program, and says what it did wrong, even if that shows only now.
    async fn end(&mut self, talked: Result<(), Trouble>) -> Result<(), String> {
        let has_left = matches!(talked, Err(Trouble::Gone)) && !self.life.killed.is_cancelled();
        let own_end =
            if has_left { timeout(LINGER, self.process.child.wait()).await.ok() } else { None };
        self.life.kill();
        let status = self.process.end().await;
        if let Err(Trouble::Did(did)) = talked {
            return Err(did);
        }
        if let Ok(Trouble::Did(did)) = timeout(LINGER, self.check_last_lines()).await {
            return Err(did);
        }
        match status.filter(|&status| own_end.is_some() || ended_by_itself(status)) {
            Some(status) => Err(exited(status)),
            None if has_left => Err("closed its standard input or output".to_owned()),
            None => Ok(()),
        }
    }

    async fn check_last_lines(&mut self) -> Trouble {
        loop {
            let line = self.process.output.next_line().await;
            let read = |line: bytes::Bytes| match line::is_unfinished(&line) {
                true => Ok(()),
                false => self.life.read(&line).map(drop),
            };
            if let Err(trouble) = line.and_then(read) {
                return trouble;
            }
        }
    }
}

fn exited(status: ExitStatus) -> String {
    match status.code() {
        Some(code) => format!("exited with code {code} before the end of the run"),
        None => format!("was ended by {status}"),
    }
}
