//! The console's two directions: lines from standard input, and text that must not disturb them.

use std::future::pending;
use std::io::{self, BufRead, IsTerminal, Read, Write};

use hustings_emulator::Result;
use rustyline_async::{Readline, ReadlineEvent, SharedWriter};
use tokio::sync::mpsc::{Receiver, Sender, channel};
use tracing_subscriber::EnvFilter;

use super::terminal::{Terminal, printable};

const LONGEST_LINE: u64 = 1 << 20;

pub(super) enum Typed {
    Line(String),
    Unreadable(String),
    End,
    Interrupt,
}

pub(super) struct Keyboard<'a> {
    source: Source,
    terminal: &'a Terminal,
}

enum Source {
    /// Keeps the line that is being typed below what is printed meanwhile.
    Editor(Box<Readline>, SharedWriter),
    Lines(Receiver<Typed>),
    Closed,
}

impl<'a> Keyboard<'a> {
    /// One that is at its end already.
    pub(super) fn closed(terminal: &'a Terminal) -> Self {
        Self { source: Source::Closed, terminal }
    }

    pub(super) fn open(terminal: &'a Terminal) -> Self {
        // The editor draws on standard output, and cannot make room for the log.
        let logs = std::env::var_os(EnvFilter::DEFAULT_ENV).is_some() && io::stderr().is_terminal();
        let can_edit = io::stdin().is_terminal() && io::stdout().is_terminal() && !logs;
        let source = match can_edit.then(|| Readline::new("> ".to_owned())) {
            Some(Ok((editor, writer))) => Source::Editor(Box::new(editor), writer),
            _ => {
                let (sender, lines) = channel(1);
                // A read of standard input cannot be cancelled, so the thread ends with
                // the process.
                std::thread::spawn(move || read_lines(&sender));
                Source::Lines(lines)
            }
        };
        Self { source, terminal }
    }

    pub(super) fn is_open(&self) -> bool {
        !matches!(self.source, Source::Closed)
    }

    /// Dropping the future loses nothing. After [`Typed::End`] it never ends.
    pub(super) async fn next(&mut self) -> Typed {
        let typed = match &mut self.source {
            Source::Editor(editor, _) => match editor.readline().await {
                Ok(ReadlineEvent::Line(line)) => {
                    editor.add_history_entry(line.clone());
                    Typed::Line(line)
                }
                Ok(ReadlineEvent::Interrupted) => Typed::Interrupt,
                Ok(ReadlineEvent::Eof) | Err(_) => Typed::End,
            },
            Source::Lines(lines) => lines.recv().await.unwrap_or(Typed::End),
            Source::Closed => pending().await,
        };
        if let Typed::End = typed {
            self.source = Source::Closed;
        }
        typed
    }

    /// Shows whole lines on standard output, unless that is kept for JSON.
    pub(super) fn show(&mut self, lines: &str) -> Result<()> {
        match &mut self.source {
            _ if self.terminal.wants_json => self.say(lines),
            Source::Editor(_, writer) => _ = writer.write_all(printable(lines).as_bytes()),
            _ => self.terminal.stream(lines)?,
        }
        Ok(())
    }

    /// Shows whole lines on standard error.
    pub(super) fn say(&mut self, lines: &str) {
        match &mut self.source {
            Source::Editor(_, writer) if io::stderr().is_terminal() => {
                _ = writer.write_all(printable(lines).as_bytes());
            }
            _ => self.terminal.say(lines),
        }
    }
}

impl Drop for Source {
    fn drop(&mut self) {
        if let Self::Editor(editor, _) = self {
            // Prints what is waiting, and takes the prompt away.
            _ = editor.flush();
        }
    }
}

fn read_lines(sender: &Sender<Typed>) {
    let (mut input, mut line) = (io::stdin().lock(), Vec::new());
    loop {
        let length = match input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line) {
            Ok(0) => return,
            Ok(length) => length,
            Err(error) => {
                _ = sender.blocking_send(Typed::Unreadable(error.to_string()));
                return;
            }
        };
        let is_cut_short = length as u64 == LONGEST_LINE && !line.ends_with(b"\n");
        let typed = match String::from_utf8(std::mem::take(&mut line)) {
            _ if is_cut_short => {
                Typed::Unreadable(format!("it is over {} MiB", LONGEST_LINE >> 20))
            }
            Ok(line) => Typed::Line(line),
            Err(_) => Typed::Unreadable("it is not UTF-8".to_owned()),
        };
        if sender.blocking_send(typed).is_err()
            || (is_cut_short && input.skip_until(b'\n').is_err())
        {
            return;
        }
    }
}
