//! How long a message takes.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use hustings_kernel::latency::Distribution;
use hustings_kernel::time::micros;

use crate::error::{Error, Result, refuse};
use crate::syntax::one_line;
use crate::time::{parse_duration, show_duration};

/// The latency model. Each link draws from a stream of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Latency {
    /// `5ms`
    Fixed(Duration),
    /// `1ms..10ms`, with both ends included.
    Uniform(Duration, Duration),
    /// `exp:5ms`: exponential with this mean, capped at 20 times the mean.
    Exponential(Duration),
    /// `pareto:1ms`: a heavy tail of shape 2 from this minimum, capped at 1000 times the minimum.
    Pareto(Duration),
    /// `geo`: the distance between a link's ends, at the speed of light in fibre.
    Geo,
}

one_line!(Latency);

impl Default for Latency {
    fn default() -> Self {
        Self::Uniform(Duration::from_millis(1), Duration::from_millis(10))
    }
}

impl Latency {
    /// The time that a random number stands for, away from any link. For `geo` that is none.
    pub fn sample(self, draw: u64) -> Duration {
        Duration::from_micros(self.distribution().map_or(0, |it| it.sample(draw)))
    }

    pub(crate) fn distribution(self) -> Result<Distribution> {
        Ok(match self {
            Self::Uniform(least, most) if least > most => {
                refuse!("latency `{self}` runs backwards: put the shorter time first")
            }
            Self::Fixed(time) => Distribution::Uniform(micros(time), micros(time)),
            Self::Uniform(least, most) => Distribution::Uniform(micros(least), micros(most)),
            Self::Exponential(mean) => Distribution::Exponential(micros(mean)),
            Self::Pareto(least) => Distribution::Pareto(micros(least)),
            // Every link then has a latency of its own.
            Self::Geo => Distribution::Uniform(0, 0),
        })
    }
}

impl FromStr for Latency {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let time = |part| {
            parse_duration(part).map_err(|error| {
                Error::invalid(format_args!(
                    "latency `{text}`: {error}. The models are 5ms, 1ms..10ms, exp:5ms, \
                     pareto:1ms and geo"
                ))
            })
        };
        let lower = text.trim().to_lowercase();
        let latency = match (lower.split_once(':'), lower.split_once("..")) {
            _ if lower == "geo" => Self::Geo,
            (Some(("exp", mean)), _) => Self::Exponential(time(mean)?),
            (Some(("pareto", least)), _) => Self::Pareto(time(least)?),
            (_, Some((least, most))) => Self::Uniform(time(least)?, time(most)?),
            _ => Self::Fixed(time(&lower)?),
        };
        latency.distribution().and(Ok(latency))
    }
}

impl fmt::Display for Latency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Fixed(time) => show_duration(time).fmt(f),
            Self::Uniform(least, most) => {
                write!(f, "{}..{}", show_duration(least), show_duration(most))
            }
            Self::Exponential(mean) => write!(f, "exp:{}", show_duration(mean)),
            Self::Pareto(least) => write!(f, "pareto:{}", show_duration(least)),
            Self::Geo => f.write_str("geo"),
        }
    }
}

#[cfg(test)]
mod tests {
    use hustings_kernel::draw::Key;

    use super::*;

    #[test]
    fn each_model_has_the_range_and_mean_that_it_states() {
        for (text, least, mean) in [
            ("5ms", 5000, 5000),
            ("1ms..9ms", 1000, 5000),
            ("exp:5ms", 0, 5000),
            ("pareto:1ms", 1000, 2000),
        ] {
            let latency: Latency = text.parse().unwrap();
            assert_eq!(latency.to_string(), text);
            let (sampler, key) = (latency.distribution().unwrap(), Key::new(0, text));
            let draws: Vec<_> = (0..50_000).map(|place| sampler.sample(key.at(place))).collect();
            assert!(draws.iter().all(|draw| (least..=sampler.longest()).contains(draw)), "{text}");
            let measured = draws.iter().sum::<u64>() / 50_000;
            assert!(measured.abs_diff(mean) < mean / 40, "{text}: mean {measured}");
        }
    }
}
