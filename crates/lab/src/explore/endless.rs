//! Finding a state from which no run goes quiet. No `finally` check is ever judged after one.

use super::intern::Id;
use super::spec::Abort;
use super::walk::{QUIET, Walk};

/// The nearest such state, once the walk has visited them all.
///
/// The walk has kept one successor of each state. Where no run can return to a state, following
/// those settles everything. Only the states that they lead round in circles are expanded again.
pub(super) fn nearest_trap(walk: &mut Walk<'_>) -> Result<Option<Id>, Abort> {
    if walk.quiet_states == 0 {
        return Ok(Some(0));
    }
    let mut can_end = follow(&walk.onward);
    let (mut edges, mut freed) = (Vec::new(), Vec::new());
    for from in (0..).zip(&can_end).filter(|(_, can_end)| !**can_end).map(|(from, _)| from) {
        walk.cursor.of(walk.states.get(from), &walk.space);
        while walk.cursor.next(&mut walk.space).transpose()?.is_some() {
            walk.check_in()?;
            let to = walk.states.find_or_add(&walk.cursor.state).expect("all have been visited");
            if can_end[to as usize] {
                freed.push(from);
                break;
            }
            edges.push((to, from));
        }
    }
    edges.sort_unstable();
    while let Some(state) = freed.pop() {
        if !std::mem::replace(&mut can_end[state as usize], true) {
            let first = edges.partition_point(|&(to, _)| to < state);
            let into = edges[first..].iter().take_while(|&&(to, _)| to == state);
            freed.extend(into.map(|&(_, from)| from));
        }
    }
    Ok(can_end.iter().position(|can_end| !can_end).map(|at| at as Id))
}

/// For each state, whether the kept successors lead from it to a quiet one.
fn follow(onward: &[Id]) -> Vec<bool> {
    let (mut is_seen, mut can_end) = (vec![false; onward.len()], vec![false; onward.len()]);
    let mut trail = Vec::new();
    for mut at in (0..onward.len() as Id).rev() {
        while at != QUIET && !std::mem::replace(&mut is_seen[at as usize], true) {
            trail.push(at);
            at = onward[at as usize];
        }
        let ends = at == QUIET || can_end[at as usize];
        trail.drain(..).for_each(|state| can_end[state as usize] = ends);
    }
    can_end
}
