//! The part of a state that belongs to no node or link: the checks, the script and what is to come.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry::Vacant;
use std::time::Duration;

use foldhash::HashMap;
use hustings_emulator::{Error, Fault, Network, What};
use hustings_topology::NodeIndex;

use super::Stop;
use super::agenda::{Entry, Errand};
use super::intern::{Id, Interner, map_bytes};
use super::subject::{Prompt, Request, Subject};

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Outside {
    judge: Id,
    pub(super) script: Id,
    pub(super) agenda: Vec<Entry>,
    /// How many inputs have been handled.
    pub(super) inputs: u64,
    /// The places of the tracked paths that have been marked.
    pub(super) marks: BTreeSet<Id>,
}

/// What changes the world outside.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Change {
    /// The entry at this place of the agenda is done.
    Done(u32),
    InputHandled,
    Cue(Prompt),
    Mark(Id),
}

#[derive(Default)]
pub(super) struct Outsides {
    pub(super) all: Interner<Outside>,
    changes: HashMap<(Id, Change), Id>,
    /// A script is asked each thing once, so that the inputs it gives keep their ids.
    answers: HashMap<(Id, Prompt), (Id, Vec<Entry>)>,
}

impl Outsides {
    /// The error is for an `always` check that fails, or a script that cannot be modelled.
    #[inline]
    pub(super) fn after(
        &mut self,
        outside: Id,
        change: Change,
        subject: &mut dyn Subject,
        network: &Network,
    ) -> Result<Id, Stop> {
        if let Some(&after) = self.changes.get(&(outside, change)) {
            return Ok(after);
        }
        let mut after = self.all[outside].clone();
        match change {
            Change::Done(at) => _ = after.agenda.remove(at as usize),
            Change::InputHandled => after.inputs += 1,
            Change::Mark(path) => _ = after.marks.insert(path),
            Change::Cue(prompt) => self.cue(&mut after, prompt, subject, network)?,
        }
        let after = self.all.id(after);
        self.changes.insert((outside, change), after);
        Ok(after)
    }

    #[cold]
    fn cue(
        &mut self,
        outside: &mut Outside,
        prompt: Prompt,
        subject: &mut dyn Subject,
        network: &Network,
    ) -> Result<(), Stop> {
        if let Prompt::Output(node, output) = prompt {
            let judge = subject.observe(outside.judge, node, output, outside.inputs);
            outside.judge = judge.ok_or(Stop::Failure)?;
        }
        let key = (outside.script, prompt);
        if let Vacant(answer) = self.answers.entry(key) {
            let (script, requests) = subject.cue(outside.script, prompt);
            let entries = requests.into_iter().map(|(delay, asked)| entry(delay, asked, network));
            let mut entries = entries.collect::<Result<Vec<_>, _>>()?;
            entries.sort_by_key(Entry::rank);
            answer.insert((script, entries));
        }
        let (script, entries) = &self.answers[&key];
        outside.script = *script;
        outside.agenda.extend(entries);
        Ok(())
    }

    pub(super) fn bytes(&self) -> usize {
        self.all.bytes() + map_bytes(&self.changes) + 2 * map_bytes(&self.answers)
    }
}

/// What a script asks for, if the search can model it.
pub(super) fn entry(delay: Duration, request: Request, network: &Network) -> Result<Entry, Error> {
    let (node, errand): (NodeIndex, _) = match request {
        Request::Errand(node, errand) => (node, errand),
        Request::Fault(What::Crash(name), None) => (network.topology().find(&name)?, Errand::Crash),
        Request::Fault(what, lasts) => {
            let fault = Fault { lasts, ..what.into() };
            return Err(Error::invalid(format_args!(
                "the script asks for `{fault}`, and explore has no clock: once a run is under way, \
                 the only fault that it can model is a crash for good. Use a sweep"
            )));
        }
    };
    Ok(Entry { delay, node, errand })
}
