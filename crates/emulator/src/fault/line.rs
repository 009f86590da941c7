//! A fault as one line of text, read and written.

use std::fmt;
use std::str::FromStr;

use super::{Begins, Fault, Links, Verb, What};
use crate::error::{Error, Result, refuse};
use crate::syntax::{Words, one_line, quoted};
use crate::time::{parse_duration, show_duration};

one_line!(Fault);

impl FromStr for Fault {
    type Err = Error;

    fn from_str(line: &str) -> Result<Self> {
        fault(Words::new(line)).map_err(|error| error.within(format_args!("fault `{line}`")))
    }
}

impl Fault {
    /// Refuses the values that the types allow and the language does not.
    pub(super) fn validate(&self) -> Result<()> {
        match (&self.what, &self.begins) {
            (What::Lose(percent, _) | What::Duplicate(percent, _), _)
                if !(0.0..=100.0).contains(percent) =>
            {
                refuse!("a chance is from 0% to 100%, not {percent}%")
            }
            (What::Partition(nodes), _) if nodes.is_empty() => refuse!("a partition needs a node"),
            (_, Begins::On { nth: 0, .. }) => refuse!("messages are counted from #1"),
            _ => Ok(()),
        }
    }
}

fn fault(mut words: Words<'_>) -> Result<Fault> {
    let mut fault = Fault::from(what(&mut words)?);
    while !words.rest().is_empty() {
        let (place, has_beginning) = (words.place(), fault.begins != Begins::AtOnce);
        match words.word().to_ascii_lowercase().as_str() {
            "at" | "on" if has_beginning => refuse!("give one `at` or one `on`, not more"),
            "at" => fault.begins = Begins::At(parse_duration(words.word())?),
            "on" => fault.begins = trigger(&mut words)?,
            "for" if fault.lasts.is_some() => refuse!("give `for` once"),
            "for" => fault.lasts = Some(parse_duration(words.word())?),
            "draw" => fault.draw = Some(number(words.word())?),
            _ => refuse!(
                "expected `at`, `on` or `for` {place}; a name with spaces goes in double quotes"
            ),
        }
    }
    fault.validate()?;
    Ok(fault)
}

fn what(words: &mut Words<'_>) -> Result<What> {
    let word = words.word();
    let Some(verb) = Verb::ALL.into_iter().find(|verb| verb.as_str().eq_ignore_ascii_case(word))
    else {
        refuse!("`{word}` is none of {}", Verb::ALL.map(Verb::as_str).join(", "))
    };
    Ok(match verb {
        Verb::Cut => What::Cut(links(words)?),
        Verb::Hold => What::Hold(links(words)?),
        Verb::Lose => What::Lose(percent(words)?, links(words)?),
        Verb::Duplicate => What::Duplicate(percent(words)?, links(words)?),
        Verb::Delay => What::Delay(parse_duration(words.word())?, links(words)?),
        Verb::Reorder => What::Reorder(links(words)?),
        Verb::Crash => What::Crash(words.name()?),
        Verb::Partition => {
            let mut nodes = vec![words.name()?];
            while words.symbol(",") {
                nodes.push(words.name()?);
            }
            What::Partition(nodes)
        }
    })
}

fn links(words: &mut Words<'_>) -> Result<Links> {
    let mut pair = *words;
    let first = pair.name();
    let links = if pair.symbol("--") {
        Links::Between(first?, pair.name()?)
    } else if pair.symbol("->") {
        Links::OneWay(first?, pair.name()?)
    } else if words.keyword("all") {
        return Ok(Links::All);
    } else if words.keyword("random") {
        return Ok(Links::Random(number(words.word())?));
    } else {
        first?;
        refuse!(
            "expected `A -- B`, `A -> B`, `all` or `random K` {}; \
             a name with spaces goes in double quotes",
            words.place()
        )
    };
    *words = pair;
    Ok(links)
}

fn percent(words: &mut Words<'_>) -> Result<f64> {
    let word = words.word();
    let digits = word.strip_suffix('%').or_else(|| words.symbol("%").then_some(word));
    match digits.map(str::parse) {
        Some(Ok(percent)) => Ok(percent),
        _ => refuse!("`{word}` is not a chance: write a percentage, as in 30%"),
    }
}

fn trigger(words: &mut Words<'_>) -> Result<Begins> {
    let is_quoted = words.rest().starts_with('"');
    let kind = words.name()?;
    Ok(match kind.split_once('#') {
        Some(("", _)) if !is_quoted => refuse!("expected a kind before `{kind}`"),
        Some((kind, nth)) if !is_quoted => Begins::On { kind: kind.to_owned(), nth: number(nth)? },
        _ if words.symbol("#") => Begins::On { kind, nth: number(words.word())? },
        _ => Begins::On { kind, nth: 1 },
    })
}

fn number<T: FromStr>(word: &str) -> Result<T> {
    word.parse().map_err(|_| Error::invalid(format_args!("expected a whole number, not `{word}`")))
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.what.fmt(f)?;
        match &self.begins {
            Begins::AtOnce => {}
            Begins::At(time) => write!(f, " at {}", show_duration(*time))?,
            Begins::On { kind, nth } => {
                write!(f, " on {}", quoted(kind))?;
                if *nth != 1 {
                    write!(f, "#{nth}")?;
                }
            }
        }
        if let Some(duration) = self.lasts {
            write!(f, " for {}", show_duration(duration))?;
        }
        self.draw.map_or(Ok(()), |draw| write!(f, " draw {draw}"))
    }
}

impl fmt::Display for What {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.verb().as_str())?;
        match self {
            Self::Cut(links) | Self::Hold(links) | Self::Reorder(links) => links.fmt(f),
            Self::Lose(percent, links) | Self::Duplicate(percent, links) => {
                write!(f, "{percent}% {links}")
            }
            Self::Delay(by, links) => write!(f, "{} {links}", show_duration(*by)),
            Self::Crash(node) => quoted(node).fmt(f),
            Self::Partition(nodes) => {
                let names: Vec<_> = nodes.iter().map(|node| quoted(node).to_string()).collect();
                f.write_str(&names.join(","))
            }
        }
    }
}

impl fmt::Display for Links {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Between(a, b) => write!(f, "{} -- {}", quoted(a), quoted(b)),
            Self::OneWay(from, to) => write!(f, "{} -> {}", quoted(from), quoted(to)),
            Self::All => f.write_str("all"),
            Self::Random(count) => write!(f, "random {count}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_line_as_people_type_it_means_the_same_as_a_tidy_one() {
        for (typed, tidy) in [
            ("  CUT 0--1  FOR 20MS at 1.5s", "cut 0 -- 1 at 1.5s for 20ms"),
            ("lose 2.5 % a-1->b", "lose 2.5% a-1 -> b"),
            ("partition a, \"New York\" ,c", "partition a,\"New York\",c"),
            ("hold all -- random on Ack#1", "hold \"all\" -- \"random\" on Ack"),
            ("crash \"x\" on Act.Freeze #3 draw 2", "crash x on Act.Freeze#3 draw 2"),
        ] {
            assert_eq!(typed.parse::<Fault>().unwrap().to_string(), tidy);
        }
    }

    #[test]
    fn a_mistake_is_named() {
        for (line, cause) in [
            ("sever 0 -- 1", "`sever` is none of cut"),
            ("lose 130% all", "not 130%"),
            ("lose NaN% all", "not NaN%"),
            ("lose 0.3 all", "write a percentage"),
            ("cut Denver -- Kansas City", "before `City`; a name with spaces"),
            ("cut \"a -- b", "never closed"),
            ("cut a --", "expected a name at the end"),
            ("cut all at 5", "`5` is not a time"),
            ("cut all at 5ms on Ack", "one `at` or one `on`"),
            ("cut all on Ack#0", "from #1"),
            ("cut random some", "not `some`"),
        ] {
            let error = line.parse::<Fault>().unwrap_err().to_string();
            assert!(error.contains(cause), "{line}: {error}");
        }
    }

    const AWKWARD: &str = r#"([a-c"\\ ,@#>é%-]{0,5}|all|at|random)"#;

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn a_shown_fault_reads_back(
            a in AWKWARD,
            b in AWKWARD,
            nth in 1..3_u64,
            share in 0.0..100.0,
        ) {
            for fault in [
                Fault::lose(share, Links::between(&a, &b)).on(&*b, nth),
                Fault::hold(Links::one_way(&a, &b)).lasting(Duration::from_micros(nth)),
                Fault::partition([&a, &b]).at(Duration::from_secs(nth)),
                Fault::crash(&a),
            ] {
                prop_assert_eq!(fault.to_string().parse::<Fault>().unwrap(), fault);
            }
        }
    }
}
