//! Every request gets its value back.

use crate::error::Error;
use crate::history::Op;
use crate::report::Verdict;
use crate::words::Brief;

pub(crate) fn check(ops: &[Op]) -> Result<Verdict, Error> {
    if let Some(op) = ops.iter().find(|op| op.f != "echo") {
        return Err(op.bad_f("echo"));
    }
    // Maelstrom records the whole body of the reply.
    let is_echoed = |op: &Op| op.output == op.input || op.output.get("echo") == Some(&op.input);
    let Some(op) = ops.iter().find(|op| !op.is_ok() || !is_echoed(op)) else {
        return Ok(Verdict::Valid);
    };
    let got = if op.is_ok() { Brief(&op.output).to_string() } else { "nothing".into() };
    let words = format!("#{} sent {} and got {got} back.", op.index, Brief(&op.input));
    Ok(Verdict::invalid("not-echoed", words, [op]))
}
