//! A node's task, on both clocks.

use std::future::poll_fn;

use hustings_protocol::Protocol;
use hustings_topology::NodeIndex;

use super::dispatcher::{Shared, Turn};
use crate::panic;

/// Owns its node from the first event after the run is set going until the run stops, when a test
/// or a check may want to look at it. The handler runs outside the dispatcher's lock.
pub(super) async fn node_task<P: Protocol>(me: NodeIndex, dispatcher: impl Shared<P>) {
    loop {
        let mut node = poll_fn(|task| dispatcher.with(|it| it.poll_node(me, task))).await;
        while let Some(Turn { event, mut cx, span }) =
            poll_fn(|task| dispatcher.with(|it| it.poll_inbox(me, &mut node, task))).await
        {
            let handled = panic::catch(|| node.handle(event, &mut cx, span));
            dispatcher.with(|it| it.end_turn(me, cx, handled));
        }
        dispatcher.with(|it| it.give_back(me, node));
    }
}
