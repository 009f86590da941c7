//! Many runs of one experiment: sweep, shrink, explore and scale.
//!
//! Read [`Sweep`] first, which runs many seeds and shrinks what fails, and then [`Explore`], which
//! tries every order of events. [`Scale`] measures costs over a family of sizes. Each has a
//! function of the same name for the common case. The feature `plot` lets a measurement draw itself
//! as SVG.

mod erased;
mod explore;
mod pool;
mod rust;
mod scale;
mod shrink;
mod sweep;

pub use explore::{
    Counterexample, Explore, ExploreEnd, ExploreProgress, ExploreReport, Reached, explore,
};
pub use scale::{Cost, Problem, Row, Scale, ScaleReport, Series, scale};
pub use sweep::{Count, Failure, Progress, Repeat, Sweep, SweepReport, sweep};
pub use tokio_util::sync::CancellationToken;
