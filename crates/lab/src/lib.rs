//! Many runs of one experiment: sweep, shrink, explore and scale.

mod explore;

pub use explore::{
    Counterexample, Explore, ExploreEnd, ExploreProgress, ExploreReport, Reached, explore,
};
