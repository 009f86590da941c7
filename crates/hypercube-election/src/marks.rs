//! The rare paths that a node [marks](hustings_protocol::Context::mark), for `sometimes` checks.

/// Paper: an Ack did not come in time, and a copy went round the link.
pub const DETOUR: &str = "a detour is taken";
/// Paper: an id was learned from an Ack that came by its link after the timeout.
pub const LATE_ACK: &str = "a late Ack counts";
/// Paper: an id was learned from an Ack that came by a detour.
pub const DETOUR_ACK: &str = "an Ack brings an id by a detour";
/// Paper: a node heard of a step from Auth, before or instead of Election.
pub const AUTH_STANDS_IN: &str = "Auth stands in for Election";
/// Paper: a node learned the result from Check, before or instead of Leader.
pub const CHECK_STANDS_IN: &str = "Check stands in for Leader";

/// Rings: a parent or child did not answer in time, and was sent a copy along every path.
pub const SPRAY: &str = "a call is sprayed";
/// Rings: a Scan or Tour did not come back in time, and the head turned to each member.
pub const BROKEN_RING: &str = "a ring is broken";

/// A message of an earlier election was ignored.
pub const STALE_MESSAGE: &str = "a stale message is ignored";
/// A node was drawn into the next election before it had learned the result of this one.
pub const OVERTAKEN: &str = "an election overtakes the last";
/// Silent ex-leaders: a node took over the position of a crashed neighbour.
pub const STAND_IN: &str = "a neighbour stands in for an ex-leader";
