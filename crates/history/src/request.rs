//! An operation and its end, as a node's input and output.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// An operation that a client asks of a node.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// No other request of the run has it.
    pub id: u32,
    /// The function, such as `read`.
    pub f: String,
    /// The value of the invocation, in its [`Workload`](crate::Workload)'s form.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub value: Value,
    /// For a final request, the time in microseconds by which the system should have recovered. If
    /// it is made sooner, it counts as an ordinary one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub final_from: Option<u64>,
}

/// The end of an operation, which any node may give. Without one, the outcome is unknown.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Reply {
    /// The request's id.
    pub id: u32,
    /// Whether it took effect. If not, it never will.
    pub ok: bool,
    /// The value of the completion.
    pub value: Value,
}

impl Request {
    /// It took effect, with this result in its workload's form. A write repeats its value.
    pub fn ok(&self, value: impl Into<Value>) -> Reply {
        Reply { id: self.id, ok: true, value: value.into() }
    }

    /// It did not take effect, and never will.
    pub fn fail(&self) -> Reply {
        Reply { id: self.id, ok: false, value: self.value.clone() }
    }
}
