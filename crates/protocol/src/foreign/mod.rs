//! Another crate's type as a message, an output or a timer, on the strength of its `Debug` alone.

mod parse;
mod tree;

use std::any::type_name;
use std::fmt::{self, Debug};
use std::hash::{Hash, Hasher};
use std::ops::{Deref, DerefMut};

use serde::{Serialize, Serializer};

use crate::kind::{bare_name, intern};
use parse::parse;

/// Makes a type that has only `Clone` and `Debug` fit to be a message, an output or a timer.
///
/// The value travels as it is. Its `Debug` text is read to get its kind, its fields for the trace
/// and an estimate of its size, and two values are equal when their texts are.
///
/// ```
/// use hustings_protocol::{Foreign, Kind};
///
/// #[derive(Clone, Debug)]
/// enum Theirs {
///     Ping { load: f32 },
/// }
///
/// let ping = Foreign(Theirs::Ping { load: 0.5 });
/// assert_eq!(Kind::of(&ping).as_str(), "Ping");
/// assert_eq!(serde_json::to_string(&ping)?, r#"{"Ping":{"load":0.5}}"#);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Copy, Default)]
pub struct Foreign<T>(pub T);

impl<T: Debug> Serialize for Foreign<T> {
    /// It poses as an enum's variant, whose name is what the emulator takes for a kind.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let text = format!("{self:?}");
        let tree = parse(&text);
        let (kind, body) = tree.kind_and_body(bare_name(type_name::<T>()));
        let kind = intern(&kind);
        serializer.serialize_newtype_variant("Foreign", tree::tag(kind).into(), kind, body)
    }
}

impl<T: Debug> Debug for Foreign<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: Debug> PartialEq for Foreign<T> {
    fn eq(&self, other: &Self) -> bool {
        let text = format!("{self:?}");
        let is_alike = text == format!("{other:?}");
        // To call them equal would merge two timers, or two states of a search.
        assert!(
            !(is_alike && text.contains(" .. }")),
            "`Foreign` values are compared by their `Debug` text, and `{text}` leaves fields out"
        );
        is_alike
    }
}

impl<T: Debug> Eq for Foreign<T> {}

impl<T: Debug> Hash for Foreign<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        format!("{self:?}").hash(hasher);
    }
}

impl<T> From<T> for Foreign<T> {
    fn from(value: T) -> Self {
        Self(value)
    }
}

impl<T> Deref for Foreign<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Foreign<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
