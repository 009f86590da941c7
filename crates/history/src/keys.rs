//! A history as the calls on each of its objects. Jepsen's independent keys are values of the
//! form `[key, value]`.

use foldhash::HashMap;
use serde_json::Value;

use crate::error::Error;
use crate::history::Op;
use crate::words::Brief;

/// An operation as one object sees it, without the key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Call<'a> {
    /// The function, such as `read`.
    pub f: &'a str,
    /// The value of the invocation.
    pub input: &'a Value,
    /// The result, or nothing if the client never learned it.
    pub output: Option<&'a Value>,
}

/// The operations on one object.
pub(crate) struct Object<'a> {
    pub(crate) key: Option<&'a Value>,
    pub(crate) calls: Vec<(&'a Op, Call<'a>)>,
}

impl Object<'_> {
    /// Such as ` of key 3`, or nothing for a lone object.
    pub(crate) fn of_key(&self) -> String {
        self.key.map_or(String::new(), |key| format!(" of key {}", Brief(key)))
    }
}

pub(crate) fn pair(value: &Value) -> Option<(&Value, &Value)> {
    match value.as_array()?.as_slice() {
        [first, second] => Some((first, second)),
        _ => None,
    }
}

/// The objects, in the order of their first use.
pub(crate) fn split(ops: &[Op], has_keys: bool) -> Result<Vec<Object<'_>>, Error> {
    let calls = ops.iter().map(|op| {
        (op, Call { f: &op.f, input: &op.input, output: op.is_ok().then_some(&op.output) })
    });
    if !has_keys {
        return Ok(vec![Object { key: None, calls: calls.collect() }]);
    }
    let (mut objects, mut places, mut place) = (Vec::new(), HashMap::default(), 0);
    for (op, mut call) in calls {
        let result = call.output.and_then(pair);
        let key;
        (key, call.input) = match (pair(call.input), result) {
            (Some(request), _) => request,
            (None, Some((key, _))) if call.input.is_null() => (key, call.input),
            (None, None) if call.input.is_null() && !op.is_ok() && op.f == "read" => continue,
            _ => {
                let found = Brief(call.input);
                return Err(op.bad_input(format_args!("expected [key, value], but found {found}")));
            }
        };
        match result {
            Some((same, value)) if same == key => call.output = Some(value),
            None if !op.is_ok() || op.output.is_null() && op.f != "read" => {}
            _ => return Err(op.bad_value(&format!("[{}, value]", Brief(key)))),
        }
        // Runs of one key are common, and comparing is quicker than hashing.
        if objects.get(place).is_none_or(|object: &Object| object.key != Some(key)) {
            place = *places.entry(key).or_insert_with(|| {
                objects.push(Object { key: Some(key), calls: Vec::new() });
                objects.len() - 1
            });
        }
        objects[place].calls.push((op, call));
    }
    Ok(objects)
}
