//! A message's kind, read from serde without serialising the message.
//!
//! A serializer that stops at its first call sees a plain enum's variant or a struct's name. A
//! tagged enum looks like a struct or a map, so the probe also looks at the type of a field: serde
//! passes a tag as a bare `str` or as a type of its own, and no declared field has either type.
//! These tests on types are constants, so for a plain message they leave no code behind.

use std::any::type_name;
use std::fmt;
use std::sync::OnceLock;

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
    ///
    /// An untagged enum has the kind of what a variant wraps. Serde does not name its other
    /// variants.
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
    /// A struct with fields, or a variant whose tag is among its fields.
    Struct(&'static str),
    /// A number, a string, a list or the like.
    Nameless,
}

impl Shape {
    /// Looks at a value's outermost layer only. For a plain enum or struct this compiles to a `match`.
    #[inline]
    pub fn of(value: &(impl Serialize + ?Sized)) -> Self {
        let Err(Found(shape)) = value.serialize(Probe::of(value));
        shape
    }
}

/// A serializer that stops at the first call, and returns what it learned as its error.
struct Probe {
    /// The Rust type of the value. Serde does not name a struct that has a flattened field.
    type_name: Name,
    /// Whether the value is a tag, so that its text is the name.
    is_tag: bool,
}

impl Probe {
    #[inline]
    fn of<T: ?Sized>(_: &T) -> Self {
        Self { type_name: type_name::<T>(), is_tag: false }
    }
}

/// Looks for a tag among the fields of a struct or a map.
enum Fields {
    /// A struct with this name. Only its first field can be a tag.
    Struct(Name),
    /// A map, or a tagged variant round one. Only its first entry can be a tag.
    Map,
    /// A value of this Rust type with a flattened field, whose tag can be anywhere.
    Flattened(Name),
}

impl Fields {
    #[inline]
    fn look_at<T: Serialize + ?Sized>(&self, value: &T) -> Stopped<()> {
        if type_name::<T>() == "str" || type_name::<T>().starts_with("serde::") {
            let Err(Found(shape)) = value.serialize(Probe { is_tag: true, ..Probe::of(value) });
            if let Shape::Unit(tag) = shape {
                return Err(Found(Shape::Struct(tag)));
            }
        }
        if let Self::Flattened(_) = self { Ok(()) } else { Err(self.untagged()) }
    }

    #[inline]
    fn untagged(&self) -> Found {
        Found(match *self {
            Self::Struct(name) => Shape::Struct(name),
            Self::Map => Shape::Nameless,
            Self::Flattened(type_name) => Shape::Struct(bare_name(type_name)),
        })
    }
}

/// `Body`, of `alloc::boxed::Box<app::Body<u8>>`.
pub(crate) fn bare_name(type_name: Name) -> Name {
    let is_wrapper = |path: &&str| path.starts_with("alloc::") || path.starts_with("core::");
    let path = type_name.split('<').find(|path| !is_wrapper(path)).unwrap_or(type_name);
    path.trim_end_matches('>').rsplit("::").next().unwrap_or(path)
}

/// Serde lends a tag only for the length of a call, so each distinct one is copied once and kept.
/// The copies form a search tree that only grows, which threads read without a lock.
pub(crate) fn intern(tag: &str) -> Name {
    struct Node(String, [OnceLock<Box<Node>>; 2]);
    static ROOT: OnceLock<Box<Node>> = OnceLock::new();
    let mut place = &ROOT;
    loop {
        let Node(name, children) =
            &**place.get_or_init(|| Box::new(Node(tag.to_owned(), Default::default())));
        if name == tag {
            return name;
        }
        place = &children[usize::from(**name < *tag)];
    }
}

impl ser::SerializeStruct for Fields {
    type Ok = std::convert::Infallible;
    type Error = Found;

    #[inline]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, _: Name, value: &T) -> Stopped<()> {
        self.look_at(value)
    }

    #[inline]
    fn end(self) -> Stopped {
        Err(self.untagged())
    }
}

impl ser::SerializeMap for Fields {
    type Ok = std::convert::Infallible;
    type Error = Found;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, _: &T) -> Stopped<()> {
        Ok(())
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Stopped<()> {
        self.look_at(value)
    }

    #[inline]
    fn end(self) -> Stopped {
        Err(self.untagged())
    }
}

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
    type SerializeMap = Fields;
    type SerializeStruct = Fields;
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
        serialize_bytes(&[u8]) -> Stopped;
        serialize_none() -> Stopped;
        serialize_unit() -> Stopped;
        serialize_seq(Option<usize>) -> Stopped<Unreached>;
        serialize_tuple(usize) -> Stopped<Unreached>;
    }

    #[inline]
    fn serialize_str(self, text: &str) -> Stopped {
        Err(Found(if self.is_tag { Shape::Unit(intern(text)) } else { Shape::Nameless }))
    }

    #[inline]
    fn serialize_map(self, length: Option<usize>) -> Stopped<Fields> {
        Ok(if length.is_some() { Fields::Map } else { Fields::Flattened(self.type_name) })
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
    fn serialize_struct(self, name: Name, _: usize) -> Stopped<Fields> {
        Ok(Fields::Struct(name))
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
