//! Many runs of one experiment: sweep, shrink, explore and scale.
