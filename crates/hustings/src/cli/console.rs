//! `hustings run --console`: a live cluster that takes orders line by line, and shows its outputs.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io::{self, IsTerminal};
use std::time::Duration;

use futures::FutureExt;
use hustings_emulator::{
    Begins, End, Error, Fault, FaultId, FaultStatus, Goal, Input, Messages, Result, Run, Stop,
    Verb, counted, show_duration,
};
use hustings_protocol::Protocol;

use super::Terminal;
use super::keyboard::{Keyboard, Typed};

/// Outside programs are never known to be quiet, so they get this long after all that was ordered.
const LAST_WORD: Duration = Duration::from_secs(1);

const HELP: &str = "\
FAULT [at TIME | on KIND#N | after KIND#N] [for TIME [every TIME]]   add a fault, one of
    cut LINKS    hold LINKS    reorder LINKS    lose P% LINKS    duplicate P% LINKS
    delay TIME[..TIME] [P%] LINKS    throttle RATE LINKS    partition A,B | C,D
    crash NODES    pause NODES    skew +TIME NODES    drift +P% NODES
    where LINKS is A -- B, A -> B, all or random K, and NODES is a node, all or random K
heal [NUMBER | FAULT | all]                  end one fault, or all
start NODE                                   start a node
NODE [at TIME]: JSON                         give a node an input
status                                       show the time, the messages and the faults
quit                                         judge the run now, and print its report
At the end of input (Ctrl-D) the run goes on until quiet. Ctrl-C stops it unjudged.
";

pub(super) struct Console<'a, P: Protocol> {
    run: &'a mut Run<P>,
    keyboard: Keyboard<'a>,
    /// The time of the last input that is scheduled.
    last_input: Duration,
    lines_read: u64,
    /// The faults that `heal` may still name, by number. They are kept here so that a line does
    /// not have to go through all the faults that the run has ever had.
    unhealed: BTreeMap<usize, Unhealed>,
    /// How many of the run's faults have been entered in `unhealed`.
    faults_seen: usize,
}

struct Unhealed {
    id: FaultId,
    fault: Fault,
    /// A time at which it had not begun, so that it cannot run out before this plus its `for`.
    added: Duration,
}

impl<'a, P: Protocol> Console<'a, P> {
    /// Without `takes_orders` it only shows outputs.
    pub(super) fn new(run: &'a mut Run<P>, takes_orders: bool, terminal: &'a Terminal) -> Self {
        if takes_orders && io::stdin().is_terminal() {
            let nodes = counted(run.setup().network.node_count(), "node");
            terminal.say(format_args!("{nodes}, live. Type a fault, `help` or `quit`."));
        }
        let keyboard =
            if takes_orders { Keyboard::open(terminal) } else { Keyboard::closed(terminal) };
        let last_input = run.setup().inputs.iter().map(|&(_, time)| time).max().unwrap_or_default();
        run.keep_outputs();
        Self { run, keyboard, last_input, lines_read: 0, unhealed: BTreeMap::new(), faults_seen: 0 }
    }

    /// Runs until the run ends or is told to. Ctrl-C gives [`Stop::Stepped`].
    pub(super) async fn attend(mut self, terminal: &Terminal) -> Result<Stop> {
        let (interrupted, mut until) = (terminal.catch_interrupts(), self.run.goal().until);
        loop {
            let goal =
                Goal { until, events: None, output: true, outlast_quiet: self.keyboard.is_open() };
            let (typed, mut end) = tokio::select! {
                biased;
                () = interrupted.cancelled() => (Some(Typed::Interrupt), None),
                typed = self.keyboard.next() => (Some(typed), None),
                stop = self.run.advance(goal) => (None, Some(stop)),
            };
            end.take_if(|stop| *stop == Stop::Stepped);
            self.lines_read +=
                u64::from(matches!(typed, Some(Typed::Line(_) | Typed::Unreadable(_))));
            match typed {
                Some(Typed::Line(line)) => end = self.answer(&line)?,
                Some(Typed::Unreadable(why)) => {
                    self.refuse(Error::invalid(format_args!("the line cannot be read: {why}")))?;
                }
                Some(Typed::End) => until = until.or_else(|| self.last_word()),
                Some(Typed::Interrupt) => end = Some(Stop::Stepped),
                None => {}
            }
            self.show_outputs()?;
            if let Some(stop) = end {
                return Ok(stop);
            }
        }
    }

    fn show_outputs(&mut self) -> Result<()> {
        let mut lines = String::new();
        for output in self.run.take_outputs() {
            let value = serde_json::to_string(&output.value)
                .unwrap_or_else(|_| format!("{:?}", output.value));
            let time = output.time.as_secs_f64();
            _ = writeln!(lines, "{time:>8.3}s  {} outputs {value}", output.node);
        }
        if lines.is_empty() { Ok(()) } else { self.keyboard.show(&lines) }
    }

    /// When to stop outside programs that were given no `until`.
    fn last_word(&self) -> Option<Duration> {
        let now = self.run.now();
        let changes = self.run.faults().filter(|status| !status.is_over).map(|status| {
            let begins = if let Begins::At(time) = status.fault.begins { time } else { now };
            begins + status.fault.lasts.unwrap_or_default()
        });
        let last = changes.fold(now.max(self.last_input), Duration::max);
        self.run.plan().experiment().is_hosted().then_some(last + LAST_WORD)
    }

    /// Carries out a line, and gives the end of the run if it asks for that.
    fn answer(&mut self, line: &str) -> Result<Option<Stop>> {
        let line = line.trim_start_matches('\u{feff}').trim();
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let done = match (&*word.to_ascii_lowercase(), rest.trim_start()) {
            _ if line.is_empty() || line.starts_with('#') => return Ok(None),
            ("quit" | "exit", "") => return Ok(Some(self.stand())),
            ("help" | "?", _) => return self.keyboard.show(HELP).map(|()| None),
            ("status", "") => return self.keyboard.show(&self.status()).map(|()| None),
            ("heal", which) => self.heal(which),
            ("start", node) => self.start(node),
            (word, _) if Verb::ALL.iter().any(|verb| verb.as_str() == word) => self.inject(line),
            ("input", input) if input.parse::<Input>().is_ok() => self.input(input),
            _ if line.contains(':') => self.input(line),
            _ => Err(Error::invalid(format_args!("`{line:.80}` is not understood; try `help`"))),
        };
        match done {
            Ok(reply) if reply.is_empty() => {}
            Ok(reply) => self.keyboard.say(&reply),
            Err(error) => self.refuse(error)?,
        }
        Ok(None)
    }

    /// Someone at a terminal can type the line again. A script would go on without it, and pass a
    /// test other than the one that was written.
    fn refuse(&mut self, error: Error) -> Result<()> {
        if !io::stdin().is_terminal() {
            let line = self.lines_read;
            return Err(Error::invalid(format_args!("line {line} of the script: {error}")));
        }
        self.keyboard.say(&format!("error: {error}\n"));
        Ok(())
    }

    /// How the run stands, for judging it here.
    fn stand(&mut self) -> Stop {
        // A quiet run says so at once.
        match self.run.advance(Goal { events: Some(1), ..self.run.goal() }).now_or_never() {
            Some(Stop::Quiet) => Stop::Quiet,
            _ => Stop::Until,
        }
    }

    fn inject(&mut self, line: &str) -> Result<String> {
        let broken = self.run.setup().conformance.outside.len();
        let (fault, added): (Fault, _) = (line.parse()?, self.run.now());
        let id = self.run.inject(fault.clone())?;
        if self.fault_count() == self.faults_seen + 1 {
            self.faults_seen += 1;
            self.unhealed.insert(self.faults_seen, Unhealed { id, fault, added });
        }
        self.note_other_faults();
        let entry = self.unhealed.iter().rfind(|(_, it)| it.id == id);
        let mut reply =
            entry.map(|(n, it)| format!("fault {n}: {}\n", it.fault)).unwrap_or_default();
        for assumption in self.run.setup().conformance.outside.iter().skip(broken) {
            _ = writeln!(reply, "outside the model: {assumption}");
        }
        Ok(reply)
    }

    fn fault_count(&self) -> usize {
        self.run.faults().len()
    }

    /// Enters the faults that came from the scenario, from chaos or from the experiment's script.
    fn note_other_faults(&mut self) {
        let seen = self.faults_seen;
        self.faults_seen = self.fault_count();
        if self.faults_seen > seen {
            for (number, FaultStatus { id, fault, .. }) in (1..).zip(self.run.faults()).skip(seen) {
                let entry = Unhealed { id, fault: fault.clone(), added: Duration::ZERO };
                self.unhealed.insert(number, entry);
            }
        }
    }

    /// Forgets the faults that have run out. The run is asked only if one of them can have.
    fn forget_expired_faults(&mut self) {
        let now = self.run.now();
        let may_be_over =
            |it: &Unhealed| it.fault.lasts.is_some_and(|lasts| it.added + lasts <= now);
        if self.unhealed.values().any(may_be_over) {
            for (number, _) in (1..).zip(self.run.faults()).filter(|(_, it)| it.is_over) {
                self.unhealed.remove(&number);
            }
        }
    }

    fn heal(&mut self, which: &str) -> Result<String> {
        self.note_other_faults();
        self.forget_expired_faults();
        let numbers = if which.is_empty() || which.eq_ignore_ascii_case("all") {
            self.unhealed.keys().copied().collect()
        } else if let Ok(number) = which.parse() {
            vec![number]
        } else {
            let named: Fault = which.parse()?;
            let alike = self.unhealed.iter().filter(|(_, it)| it.fault.what == named.what);
            vec![*alike.min_by_key(|(_, it)| it.fault != named).ok_or_else(no_such_fault)?.0]
        };
        let mut reply = String::new();
        for number in numbers {
            let Unhealed { id, fault, .. } =
                self.unhealed.remove(&number).ok_or_else(no_such_fault)?;
            self.run.heal(id);
            _ = writeln!(reply, "healed fault {number}: {fault}");
        }
        Ok(reply)
    }

    fn start(&mut self, node: &str) -> Result<String> {
        if node.is_empty() {
            return Err(Error::invalid("expected `start NODE`"));
        }
        let unquoted = node.strip_prefix('"').and_then(|node| node.strip_suffix('"'));
        self.run.start(unquoted.unwrap_or(node)).map(|()| String::new())
    }

    fn input(&mut self, line: &str) -> Result<String> {
        let input: Input = line.parse()?;
        self.run.input_line(&input)?;
        self.last_input = self.last_input.max(input.at.unwrap_or_default());
        Ok(String::new())
    }

    fn status(&self) -> String {
        let report = self.run.report(End::Until);
        let Messages { sent, delivered, dropped, held, in_flight, .. } = report.messages;
        let mut lines = format!(
            "at {}: {sent} sent, {delivered} delivered, {dropped} dropped, {held} held, \
             {in_flight} in flight\n",
            show_duration(Duration::from_millis(self.run.now().as_millis() as u64))
        );
        lines.extend(report.headline.map(|headline| format!("so far: {headline}\n")));
        for (number, FaultStatus { fault, is_active, is_over, hit, .. }) in
            (1..).zip(self.run.faults())
        {
            let phase = match (is_active, is_over) {
                (true, _) => "in force",
                (_, true) => "over",
                _ => "yet to begin",
            };
            _ = writeln!(
                lines,
                "fault {number}: {fault} ({phase}, hit {})",
                counted(hit, "message")
            );
        }
        lines
    }
}

fn no_such_fault() -> Error {
    Error::invalid("there is no such fault to heal; `status` lists them")
}
