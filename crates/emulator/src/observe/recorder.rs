//! Hands each happening to whoever listens: traces, the log, and the last events of a failure.

use std::collections::VecDeque;

use derive_where::derive_where;
use hustings_protocol::Protocol;
use hustings_topology::NodeIndex;
use hustings_trace::Plain;
use tracing::{Level, Span};

use super::Happening;
use super::story::tell;
use super::tracer::Tracer;
use crate::time::{Micros, show_micros};
use crate::{Network, Placed, Result};

#[derive_where(Default)]
pub(crate) struct Recorder<P: Protocol> {
    pub(crate) tracer: Tracer,
    pub(crate) last_events_wanted: usize,
    pub(crate) logs: bool,
    pub(crate) digest: Option<super::Digest>,
    last_events: VecDeque<(Micros, Happening<P>)>,
}

impl<P: Protocol> Recorder<P> {
    /// Whether a `tracing` subscriber wants the nodes' spans.
    pub(crate) fn is_log_wanted() -> bool {
        tracing::span_enabled!(target: "hustings", Level::INFO)
    }

    pub(crate) fn note(
        &mut self,
        time: Micros,
        happening: Happening<P>,
        network: &Network,
        faults: &[Placed],
    ) -> Result<()> {
        self.tracer.write(time, &happening, network, faults)?;
        self.digest.iter_mut().for_each(|digest| digest.note(time, &happening));
        if self.logs {
            let (time, story) = (show_micros(time), || tell(&happening, network, faults));
            tracing::debug!(target: "hustings", %time, "{}", Plain(&story()));
        }
        if self.last_events_wanted > 0 {
            if self.last_events.len() == self.last_events_wanted {
                self.last_events.pop_front();
            }
            self.last_events.push_back((time, happening));
        }
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn span(&self, node: NodeIndex, network: &Network) -> Option<Span> {
        self.logs.then(|| node_span(node, network))
    }

    pub(crate) fn last_events(&self, network: &Network, faults: &[Placed]) -> Vec<String> {
        let line = |(time, happening): &(Micros, _)| {
            format!("{:>10}  {}", show_micros(*time).to_string(), tell(happening, network, faults))
        };
        self.last_events.iter().map(line).collect()
    }
}

#[cold]
fn node_span(node: NodeIndex, network: &Network) -> Span {
    let (name, id) = (network.name(node), network.id(node));
    tracing::info_span!(target: "hustings", "node", name = %Plain(&name), %id)
}
