//! A message's kind, read from serde without serialising the message.

use std::fmt;

use serde::Serialize;
use serde::ser::{self, Impossible};

/// The name under which a message is counted and traced.
#[derive(Clone, Copy, Debug)]
pub enum Kind<'a> {
    /// A name known at compile time, which is counted by its address.
    Fixed(&'static str),
    /// A name that the message itself carries.
    Learned(&'a str),
}

impl<'a> Kind<'a> {
    /// The name of a message's enum variant or struct, or `Message` if it has neither.
    #[inline]
    pub fn of(message: &impl Serialize) -> Self {
        Self::Fixed(match Shape::of(message) {
            Shape::Unit(name) | Shape::Variant(name) | Shape::Struct(name) => name,
            Shape::Nameless => "Message",
        })
    }

    /// The name.
    #[inline]
    pub fn as_str(self) -> &'a str {
        match self {
            Self::Fixed(name) => name,
            Self::Learned(name) => name,
        }
    }
}

/// The outermost layer of a value, as serde sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// An enum variant or a struct, without fields.
    Unit(&'static str),
    /// An enum variant with fields.
    Variant(&'static str),
    /// A struct with fields.
    Struct(&'static str),
    /// A number, a string, a list or the like.
    Nameless,
}

impl Shape {
    /// Looks at a value's outermost layer only. This compiles to a `match`.
    #[inline]
    pub fn of(value: &(impl Serialize + ?Sized)) -> Self {
        let Err(Found(shape)) = value.serialize(Probe);
        shape
    }
}

/// A serializer that stops at the first call, and returns what it learned as its error.
struct Probe;

#[derive(Debug)]
struct Found(Shape);

impl fmt::Display for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }
}

impl std::error::Error for Found {}

impl ser::Error for Found {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self(Shape::Nameless)
    }
}

type Stopped<T = std::convert::Infallible> = Result<T, Found>;
type Unreached = Impossible<std::convert::Infallible, Found>;
type Name = &'static str;

macro_rules! nameless {
    ($($method:ident($($argument:ty)?) -> $returned:ty;)*) => {$(
        #[inline]
        fn $method(self $(, _: $argument)?) -> $returned {
            Err(Found(Shape::Nameless))
        }
    )*};
}

impl ser::Serializer for Probe {
    type Ok = std::convert::Infallible;
    type Error = Found;
    type SerializeSeq = Unreached;
    type SerializeTuple = Unreached;
    type SerializeTupleStruct = Unreached;
    type SerializeTupleVariant = Unreached;
    type SerializeMap = Unreached;
    type SerializeStruct = Unreached;
    type SerializeStructVariant = Unreached;

    nameless! {
        serialize_bool(bool) -> Stopped;
        serialize_i8(i8) -> Stopped;
        serialize_i16(i16) -> Stopped;
        serialize_i32(i32) -> Stopped;
        serialize_i64(i64) -> Stopped;
        serialize_u8(u8) -> Stopped;
        serialize_u16(u16) -> Stopped;
        serialize_u32(u32) -> Stopped;
        serialize_u64(u64) -> Stopped;
        serialize_f32(f32) -> Stopped;
        serialize_f64(f64) -> Stopped;
        serialize_char(char) -> Stopped;
        serialize_str(&str) -> Stopped;
        serialize_bytes(&[u8]) -> Stopped;
        serialize_none() -> Stopped;
        serialize_unit() -> Stopped;
        serialize_seq(Option<usize>) -> Stopped<Unreached>;
        serialize_tuple(usize) -> Stopped<Unreached>;
        serialize_map(Option<usize>) -> Stopped<Unreached>;
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Stopped {
        value.serialize(self)
    }

    #[inline]
    fn serialize_unit_struct(self, name: Name) -> Stopped {
        Err(Found(Shape::Unit(name)))
    }

    #[inline]
    fn serialize_unit_variant(self, _: Name, _: u32, name: Name) -> Stopped {
        Err(Found(Shape::Unit(name)))
    }

    #[inline]
    fn serialize_newtype_struct<T: ?Sized>(self, name: Name, _: &T) -> Stopped {
        Err(Found(Shape::Struct(name)))
    }

    #[inline]
    fn serialize_tuple_struct(self, name: Name, _: usize) -> Stopped<Unreached> {
        Err(Found(Shape::Struct(name)))
    }

    #[inline]
    fn serialize_struct(self, name: Name, _: usize) -> Stopped<Unreached> {
        Err(Found(Shape::Struct(name)))
    }

    #[inline]
    fn serialize_newtype_variant<T: ?Sized>(self, _: Name, _: u32, name: Name, _: &T) -> Stopped {
        Err(Found(Shape::Variant(name)))
    }

    #[inline]
    fn serialize_tuple_variant(self, _: Name, _: u32, name: Name, _: usize) -> Stopped<Unreached> {
        Err(Found(Shape::Variant(name)))
    }

    #[inline]
    fn serialize_struct_variant(self, _: Name, _: u32, name: Name, _: usize) -> Stopped<Unreached> {
        Err(Found(Shape::Variant(name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Serialize)]
    enum Message {
        Hello,
        Test(u8),
        Pair(u8, u8),
        #[serde(rename = "Limit")]
        Renamed {
            size: u8,
        },
    }

    #[derive(Serialize)]
    struct Beat {
        n: u8,
    }

    #[test]
    fn a_kind_is_the_name_that_serde_would_write() {
        let messages =
            [Message::Hello, Message::Test(1), Message::Pair(1, 2), Message::Renamed { size: 3 }];
        assert_eq!(
            messages.each_ref().map(|m| Kind::of(m).as_str()),
            ["Hello", "Test", "Pair", "Limit"]
        );
        assert_eq!(Kind::of(&Beat { n: 0 }).as_str(), "Beat");
        assert_eq!(Kind::of(&Box::new(Message::Hello)).as_str(), "Hello");
        assert_eq!(Kind::of(&"text").as_str(), "Message");
    }
}
