//! The consistency models of transactions, by Elle's names.

use std::fmt::{self, Display};
use std::str::FromStr;

use crate::error::{Error, named};

/// What transactions promise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Consistency {
    /// Transactions do not overwrite each other in a circle (G0).
    ReadUncommitted,
    /// Nor do they read what failed (G1a) or was not final (G1b), or read from each other (G1c).
    ReadCommitted,
    /// Each reads from one snapshot, and two that write one key do not overlap.
    SnapshotIsolation,
    /// The same, and a snapshot has its own process's earlier transactions.
    StrongSessionSnapshotIsolation,
    /// The same, and a snapshot has every transaction that had completed.
    StrongSnapshotIsolation,
    /// The same as serializable, where reads are by key and not by predicate.
    RepeatableRead,
    /// They seem to run one at a time, in some order.
    Serializable,
    /// The same, in an order that keeps each process's own.
    StrongSessionSerializable,
    /// The same, in an order that agrees with real time.
    StrictSerializable,
}

/// What a transaction may see of others, from the most to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Isolation {
    Uncommitted,
    Committed,
    Snapshot,
    Serial,
}

/// Which transactions must stay in the order in which they ran.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Timing {
    None,
    Process,
    Realtime,
}

impl Consistency {
    const NAMES: [(&str, Self); 10] = [
        ("read-uncommitted", Self::ReadUncommitted),
        ("read-committed", Self::ReadCommitted),
        ("snapshot-isolation", Self::SnapshotIsolation),
        ("strong-session-snapshot-isolation", Self::StrongSessionSnapshotIsolation),
        ("strong-snapshot-isolation", Self::StrongSnapshotIsolation),
        ("repeatable-read", Self::RepeatableRead),
        ("serializable", Self::Serializable),
        ("strong-session-serializable", Self::StrongSessionSerializable),
        ("strict-serializable", Self::StrictSerializable),
        ("strong-serializable", Self::StrictSerializable),
    ];

    pub(super) fn rules(self) -> (Isolation, Timing) {
        match self {
            Self::ReadUncommitted => (Isolation::Uncommitted, Timing::None),
            Self::ReadCommitted => (Isolation::Committed, Timing::None),
            Self::SnapshotIsolation => (Isolation::Snapshot, Timing::None),
            Self::StrongSessionSnapshotIsolation => (Isolation::Snapshot, Timing::Process),
            Self::StrongSnapshotIsolation => (Isolation::Snapshot, Timing::Realtime),
            Self::RepeatableRead | Self::Serializable => (Isolation::Serial, Timing::None),
            Self::StrongSessionSerializable => (Isolation::Serial, Timing::Process),
            Self::StrictSerializable => (Isolation::Serial, Timing::Realtime),
        }
    }
}

impl FromStr for Consistency {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        named("consistency model", &Self::NAMES, name)
    }
}

impl Display for Consistency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Self::NAMES.iter().find(|(_, each)| each == self).map_or("", |(name, _)| name))
    }
}
