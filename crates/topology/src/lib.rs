//! The networks that hustings runs on: generated graphs, and graphs read from files.
//!
//! Read [`Spec`] first, which says where a network comes from, and then [`Topology`], the simple
//! undirected graph that it builds. This crate knows nothing of protocols or of time passing.
//!
//! ```
//! use hustings_topology::{Spec, TableOptions};
//!
//! let spec: Spec = "grid:2x3".parse()?;
//! let grid = spec.build(0, &TableOptions::default())?;
//! assert_eq!((grid.node_count(), grid.links().len()), (6, 7));
//! # Ok::<(), hustings_topology::Error>(())
//! ```

mod builder;
mod error;
mod generator;
mod geo;
mod groups;
mod inline;
mod limits;
mod links;
mod names;
mod random;
mod read;
mod spec;
mod summary;
mod topology;

pub use error::Error;
pub use geo::Position;
pub use limits::{MAX_FILE_BYTES, MAX_LINKS, MAX_NESTING, MAX_NODES};
pub use read::{Format, TableOptions};
pub use spec::Spec;
pub use summary::{Degrees, Summary};
pub use topology::{NodeIndex, Topology};
