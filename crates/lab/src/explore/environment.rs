//! The part of a state that belongs to no node or link: the checks, the script and what is to come.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry::Vacant;
use std::time::Duration;

use foldhash::HashMap;
use hustings_emulator::{Error, Fault, Network, Nodes, What};
use hustings_topology::NodeIndex;

use super::agenda::Entry;
use super::ids::{ActionId, CueId, Request};
use super::intern::{Id, Interner, map_bytes};
use super::spec::Abort;
use super::user_code::UserCode;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Environment {
    memory: Id,
    pub(super) script: Id,
    pub(super) agenda: Vec<Entry>,
    /// How many inputs have been handled.
    pub(super) inputs: u64,
    /// The places of the tracked paths that have been marked.
    pub(super) marks: BTreeSet<Id>,
}

/// What changes the environment.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Update {
    /// The entry at this place of the agenda is done.
    Done(u32),
    InputHandled,
    Cue(CueId),
    Mark(Id),
}

#[derive(Default)]
pub(super) struct Environments {
    pub(super) all: Interner<Environment>,
    changes: HashMap<(Id, Update), Id>,
    /// A script is asked each thing once, so that the inputs it gives keep their ids.
    answers: HashMap<(Id, CueId), (Id, Vec<Entry>)>,
}

impl Environments {
    /// The error is for an `always` check that fails, or a script that cannot be modelled.
    #[inline]
    pub(super) fn after(
        &mut self,
        environment: Id,
        change: Update,
        user_code: &mut dyn UserCode,
        network: &Network,
    ) -> Result<Id, Abort> {
        if let Some(&after) = self.changes.get(&(environment, change)) {
            return Ok(after);
        }
        let mut after = self.all[environment].clone();
        match change {
            Update::Done(at) => _ = after.agenda.remove(at as usize),
            Update::InputHandled => after.inputs += 1,
            Update::Mark(path) => _ = after.marks.insert(path),
            Update::Cue(cue) => self.cue(&mut after, cue, user_code, network)?,
        }
        let after = self.all.id(after);
        self.changes.insert((environment, change), after);
        Ok(after)
    }

    #[cold]
    fn cue(
        &mut self,
        environment: &mut Environment,
        cue: CueId,
        user_code: &mut dyn UserCode,
        network: &Network,
    ) -> Result<(), Abort> {
        if let CueId::Output(node, output) = cue {
            let memory = user_code.observe(environment.memory, node, output, environment.inputs);
            environment.memory = memory.ok_or(Abort::Failure)?;
        }
        let key = (environment.script, cue);
        if let Vacant(answer) = self.answers.entry(key) {
            let (script, requests) = user_code.cue(environment.script, cue);
            let entries = requests.into_iter().map(|(delay, asked)| entry(delay, asked, network));
            let mut entries = entries.collect::<Result<Vec<_>, _>>()?;
            entries.sort_by_key(Entry::rank);
            answer.insert((script, entries));
        }
        let (script, entries) = &self.answers[&key];
        environment.script = *script;
        environment.agenda.extend(entries);
        Ok(())
    }

    pub(super) fn bytes(&self) -> usize {
        self.all.bytes() + map_bytes(&self.changes) + 2 * map_bytes(&self.answers)
    }
}

/// What a script asks for, if the search can model it.
pub(super) fn entry(delay: Duration, request: Request, network: &Network) -> Result<Entry, Error> {
    let (node, action): (NodeIndex, _) = match request {
        Request::ActionId(node, action) => (node, action),
        Request::Fault(What::Crash(Nodes::One(name)), None) => {
            (network.topology().find(&name)?, ActionId::Crash)
        }
        Request::Fault(what, lasts) => {
            let fault = Fault { lasts, ..what.into() };
            return Err(Error::invalid(format_args!(
                "the script asks for `{fault}`, and explore has no clock: once a run is under way, \
                 the only fault that it can model is a crash for good. Use a sweep"
            )));
        }
    };
    Ok(Entry { delay, node, action })
}
