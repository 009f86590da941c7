//! One node's part of a state, and what each event does to it. A handler runs once for each
//! such pair.

use std::collections::BTreeSet;

use foldhash::HashMap;
use hustings_emulator::Network;
use hustings_kernel::machine::Machine;
use hustings_protocol::Effect;
use hustings_topology::NodeIndex;

use super::ids::{EventId, LocalState};
use super::intern::{Id, Interner, map_bytes};
use super::user_code::UserCode;

/// An effect that reaches beyond the node.
#[derive(Clone, Copy)]
pub(super) enum Emission {
    Send { link: u32, to: NodeIndex, message: Id },
    Output(Id),
    Mark(Id),
}

/// What an event does: the local state that follows, and where its effects lie in [`LocalStates::effects`].
#[derive(Clone, Copy)]
pub(super) struct Turn {
    pub(super) local: Id,
    pub(super) effects: (u32, u32),
}

#[derive(Default)]
pub(super) struct LocalStates {
    pub(super) all: Interner<LocalState>,
    turns: HashMap<(Id, EventId), Turn>,
    pub(super) effects: Vec<Emission>,
    /// The paths whose marks are part of a state. Others would multiply the states for nothing.
    pub(super) tracked: Vec<String>,
    /// Every path that any handler has marked.
    pub(super) marked: BTreeSet<&'static str>,
}

impl LocalStates {
    pub(super) fn build(&mut self, node: NodeIndex, user_code: &mut dyn UserCode) -> Id {
        let (state, machine) = (user_code.build(node), Machine::default());
        self.all.id(LocalState { node, state, machine, timers: Vec::new(), last_output: None })
    }

    pub(super) fn crash(&mut self, local: Id) -> Id {
        let mut local = self.all[local].clone();
        // It never comes back, so a second crash must not make a new state.
        if !local.machine.is_down() {
            local.machine.crash().for_each(drop);
        }
        self.add(local)
    }

    fn add(&mut self, mut local: LocalState) -> Id {
        local.timers = local.machine.timers().copied().collect();
        local.timers.sort_unstable();
        self.all.id(local)
    }

    #[inline]
    pub(super) fn turn(
        &mut self,
        local: Id,
        event: EventId,
        user_code: &mut dyn UserCode,
        network: &Network,
    ) -> Turn {
        if let Some(&turn) = self.turns.get(&(local, event)) {
            return turn;
        }
        let first = self.effects.len() as u32;
        let after = self.work_out(self.all[local].clone(), event, user_code, network);
        let turn = Turn { local: self.add(after), effects: (first, self.effects.len() as u32) };
        self.turns.insert((local, event), turn);
        turn
    }

    #[cold]
    fn work_out(
        &mut self,
        mut local: LocalState,
        event: EventId,
        user_code: &mut dyn UserCode,
        network: &Network,
    ) -> LocalState {
        let is_handled = match event {
            EventId::Start => local.machine.start(),
            EventId::Timer(timer) => local.machine.stop_timer(&timer).is_some(),
            EventId::Message(..) | EventId::Input(_) => !local.machine.is_down(),
        };
        if !is_handled {
            return local;
        }
        let effects;
        (local.state, effects) = user_code.handle(&local, event);
        for effect in effects {
            match effect {
                Effect::Send(port, message) => {
                    let link = network.link_at(local.node, port);
                    let (link, to) = (link.index() as u32, network.target(link));
                    self.effects.push(Emission::Send { link, to, message });
                }
                Effect::Output(output) => {
                    local.last_output = Some(output);
                    self.effects.push(Emission::Output(output));
                }
                Effect::SetTimer(_, timer) => _ = local.machine.set_timer(timer, ()),
                Effect::CancelTimer(timer) => _ = local.machine.stop_timer(&timer),
                Effect::Mark(path) => {
                    self.marked.insert(path);
                    let place = self.tracked.iter().position(|tracked| tracked == path);
                    self.effects.extend(place.map(|at| Emission::Mark(at as Id)));
                }
                // No node comes back from a crash, so it never matters what was synced.
                _ => {}
            }
        }
        local
    }

    /// Each event that a running node has handled in any state, in no useful order.
    pub(super) fn handled(&self) -> impl Iterator<Item = (NodeIndex, EventId)> {
        let turns = self.turns.keys().map(|&(local, event)| (&self.all[local], event));
        turns
            .filter(|(local, _)| !local.machine.is_down())
            .map(|(local, event)| (local.node, event))
    }

    pub(super) fn bytes(&self) -> usize {
        self.all.bytes() + map_bytes(&self.turns) + size_of_val(&self.effects[..])
    }
}
