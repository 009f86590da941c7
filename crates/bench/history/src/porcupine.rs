//! The same registers for porcupine-rs.

use std::collections::BTreeMap;

use hustings_history::{History, Outcome};
use porcupine_rs::{Model, Operation};

#[derive(Clone)]
pub struct Registers;

#[derive(Clone, Debug)]
pub enum Call {
    Read(Option<i64>),
    Write(Option<i64>),
    Cas { from: Option<i64>, to: Option<i64>, is_certain: bool },
}

impl Model for Registers {
    type State = Option<i64>;
    type Op = (u64, Call);
    type Metadata = ();

    fn partition_operations(history: &[Operation<Self>]) -> Vec<Vec<Operation<Self>>> {
        let mut keys = BTreeMap::<_, Vec<_>>::new();
        history.iter().for_each(|op| keys.entry(op.op.0).or_default().push(op.clone()));
        keys.into_values().collect()
    }

    fn init() -> Option<i64> {
        None
    }

    fn step(&held: &Option<i64>, (_, call): &Self::Op) -> (bool, Option<i64>) {
        match *call {
            Call::Read(value) => (value == held, held),
            Call::Write(value) => (true, value),
            Call::Cas { from, to, .. } if from == held => (true, to),
            Call::Cas { is_certain, .. } => (!is_certain, held),
        }
    }
}

/// Leaves out what cannot matter, as hustings does: failures, and reads without a result.
pub fn operations(history: &History) -> Vec<Operation<Registers>> {
    let operations = history.ops().iter().filter_map(|op| {
        let (value, is_certain) = (&op.input[1], op.outcome == Outcome::Ok);
        let call = match (&*op.f, op.outcome) {
            (_, Outcome::Fail) | ("read", Outcome::Info) => return None,
            ("read", _) => Call::Read(op.output[1].as_i64()),
            ("write", _) => Call::Write(value.as_i64()),
            _ => Call::Cas { from: value[0].as_i64(), to: value[1].as_i64(), is_certain },
        };
        Some(Operation {
            client_id: None,
            call_time: op.invoked.position as i64,
            return_time: if is_certain { op.completed?.position as i64 } else { i64::MAX },
            op: (op.input[0].as_u64()?, call),
            metadata: None,
        })
    });
    operations.collect()
}
