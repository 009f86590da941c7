//! No id is given twice.

use foldhash::HashMap;

use crate::error::Error;
use crate::history::Op;
use crate::report::Verdict;
use crate::words::Brief;

pub(crate) fn check(ops: &[Op]) -> Result<Verdict, Error> {
    if let Some(op) = ops.iter().find(|op| op.f != "generate") {
        return Err(op.bad_f("generate"));
    }
    let mut owners = HashMap::default();
    for op in ops.iter().filter(|op| op.is_ok()) {
        if let Some(first) = owners.insert(&op.output, op) {
            let (a, b, id) = (first.index, op.index, Brief(&op.output));
            let words = format!("#{a} and #{b} were both given the id {id}.");
            return Ok(Verdict::invalid("duplicate-id", words, [first, op]));
        }
    }
    Ok(Verdict::Valid)
}
