//! A set may be slow to show an element, but must not lose it.

use std::time::Duration;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use crate::error::Error;
use crate::history::{History, Op};
use crate::keys::{self, Object, pair};
use crate::report::{Latencies, Verdict};
use crate::words::Brief;

struct Element<'a> {
    value: &'a Value,
    /// The first to complete of its adds and the reads that have it.
    known: Option<&'a Op>,
    /// The last reads to begin with it and without it.
    present: Option<&'a Op>,
    absent: Option<&'a Op>,
}

impl<'a> Element<'a> {
    fn learn(&mut self, op: &'a Op) {
        if self.known.is_none_or(|known| op.end() < known.end()) {
            self.known = Some(op);
        }
    }
}

impl History {
    /// In the history of a set, the first add that succeeded and whose element this read's result
    /// lacks. The checker goes by whichever read began last; this holds any read to that standard.
    pub fn first_lacking(&self, read: &Value) -> Option<&Op> {
        let elements = HashSet::<&Value>::from_iter(read.as_array()?);
        self.ops().iter().find(|op| op.f != "read" && op.is_ok() && !elements.contains(&op.input))
    }
}

pub(crate) fn check(ops: &[Op]) -> Result<(Verdict, Option<Latencies>), Error> {
    let (mut latencies, mut is_any_stable, mut lost) = (Vec::new(), false, Vec::new());
    let objects = keys::split(ops, has_keys(ops))?;
    for object in &objects {
        for Element { value, known, present, absent } in elements(object)? {
            let Some(known) = known else { continue };
            if present.map(Op::start) > absent.map(Op::start) {
                is_any_stable = true;
                latencies.extend(latency(known, absent));
            } else if let Some(absent) = absent.filter(|absent| absent.start() > known.end()) {
                lost.push((object, value, known, absent));
            }
        }
    }
    let verdict = match lost[..] {
        [(object, value, known, absent), ..] => {
            let mut words = format!(
                "#{} shows that {} was in the set{}. #{} began later and lacks it, and no read \
                 that began after that has it.",
                known.index,
                Brief(value),
                object.of_key(),
                absent.index
            );
            if lost.len() > 1 {
                words += &format!("\nIn all, {} elements were lost.", lost.len());
            }
            Verdict::invalid("lost-element", words, [known, absent])
        }
        [] if is_any_stable => Verdict::Valid,
        [] => Verdict::Unknown("the last read has no element that was added".into()),
    };
    Ok((verdict, Latencies::new(latencies)))
}

fn latency(known: &Op, absent: Option<&Op>) -> Option<Duration> {
    let known = known.completed?.time?;
    absent.map_or(Some(Duration::ZERO), |absent| Some(absent.invoked.time?.saturating_sub(known)))
}

/// Whether adds are `[key, element]` and reads are `[key, elements]`. In a lone set of pairs, a
/// read would begin with a pair.
fn has_keys(ops: &[Op]) -> bool {
    let is_keyed = |op: &Op| match &*op.f {
        "read" if op.is_ok() => pair(&op.output).is_some_and(|(key, _)| !key.is_array()),
        "read" => true,
        _ => pair(&op.input).is_some(),
    };
    ops.iter().all(is_keyed) && ops.iter().any(|op| op.f != "read")
}

fn elements<'a>(object: &Object<'a>) -> Result<Vec<Element<'a>>, Error> {
    let (mut elements, mut places, mut reads) = (Vec::new(), HashMap::default(), Vec::new());
    for &(op, call) in &object.calls {
        match (call.f, call.output) {
            ("add" | "broadcast", _) => {
                let value = call.input;
                let place = *places.entry(value).or_insert_with(|| {
                    elements.push(Element { value, known: None, present: None, absent: None });
                    elements.len() - 1
                });
                if op.is_ok() {
                    elements[place].learn(op);
                }
            }
            ("read", None) => {}
            ("read", Some(Value::Null)) => reads.push((op, &[][..])),
            ("read", Some(Value::Array(values))) => reads.push((op, values)),
            ("read", _) => return Err(op.bad_value("a list of elements")),
            _ => return Err(op.bad_f("add, broadcast and read")),
        }
    }
    // Going backwards, an element is looked for only until a read lacks it, so the work is no
    // more than the reads are long.
    let mut never_absent: Vec<_> = (0..elements.len()).collect();
    let mut last_seen_by = vec![usize::MAX; elements.len()];
    for &(read, values) in reads.iter().rev() {
        for &place in values.iter().filter_map(|value| places.get(value)) {
            elements[place].learn(read);
            elements[place].present.get_or_insert(read);
            last_seen_by[place] = read.index;
        }
        for place in never_absent.extract_if(.., |place| last_seen_by[*place] != read.index) {
            elements[place].absent = Some(read);
        }
    }
    Ok(elements)
}
