//! A value as its `Debug` text shows it, with its kind, its JSON and its compact encoding.

use std::borrow::Cow;

use serde::ser::SerializeTuple;
use serde::{Serialize, Serializer};

/// A field whose name has one of these as its last word says what sort of message this is.
const KIND_FIELDS: [&str; 6] = ["type", "kind", "msg", "message", "payload", "body"];

pub(super) enum Tree<'a> {
    /// A number, or a name with nothing after it.
    Word(&'a str),
    /// A string as it was printed, escapes and all.
    Text(&'a str),
    Tuple(Vec<Self>),
    List(Vec<Self>),
    Fields(Vec<(&'a str, Self)>),
    /// A struct or an enum's variant. The text does not say which.
    Named(&'a str, Box<Self>),
}

impl<'a> Tree<'a> {
    pub(super) fn into_list(self) -> Self {
        if let Self::Tuple(items) = self { Self::List(items) } else { self }
    }

    /// The kind of a value of the type with this name, and what is left to show beside it.
    pub(super) fn kind_and_body(&self, type_name: &'a str) -> (Cow<'a, str>, &Self) {
        const NOTHING: &Tree<'_> = &Tree::Fields(Vec::new());
        let (variant, body) = match (self.name(), self) {
            (Some(name), Self::Named(_, body)) => (Some(name), &**body),
            (Some(name), _) => (Some(name), NOTHING),
            (None, _) => (None, self),
        };
        let kind = match (variant.filter(|&name| name != type_name), body.kind_field()) {
            (Some(variant), Some(inner)) => format!("{variant}.{inner}").into(),
            (Some(name), None) | (None, Some(name)) => name.into(),
            (None, None) => if is_name(type_name) { type_name } else { "Message" }.into(),
        };
        (kind, body)
    }

    fn name(&self) -> Option<&'a str> {
        let (Self::Word(name) | Self::Named(name, _)) = *self else { return None };
        (is_name(name) && name != "None").then_some(name)
    }

    fn kind_field(&self) -> Option<&'a str> {
        let tells_kind =
            |key: &str| key.rsplit('_').next().is_some_and(|it| KIND_FIELDS.contains(&it));
        match self {
            Self::Named(_, inner) => inner.kind_field(),
            Self::Fields(fields) => {
                fields.iter().filter(|(key, _)| tells_kind(key)).find_map(|(_, it)| it.name())
            }
            _ => None,
        }
    }

    fn readable<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Word("None") => to.serialize_none(),
            Self::Word(word) => match serde_json::from_str::<serde_json::Value>(word) {
                // A number that JSON would round stays text.
                Ok(value) if value.to_string().as_str() == *word => value.serialize(to),
                _ => to.serialize_str(word),
            },
            Self::Text(text) => match serde_json::from_str::<String>(&format!("\"{text}\"")) {
                Ok(unescaped) => to.serialize_str(&unescaped),
                Err(_) => to.serialize_str(text),
            },
            Self::Tuple(items) | Self::List(items) => to.collect_seq(items),
            Self::Named(name, inner) => to.collect_map([(name, inner)]),
            // Protobuf repeats a field's name for each of its values.
            Self::Fields(fields) => to.collect_map(
                fields.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, Repeated(same))),
            ),
        }
    }

    /// About as long as a real encoding: no field has a name, and a variant takes one byte.
    fn compact<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Word(word) if word.starts_with(char::is_alphabetic) => tag(word).serialize(to),
            Self::Word(word) => {
                match (word.parse::<u8>(), word.parse::<u64>(), word.parse::<i64>()) {
                    (Ok(byte), ..) => to.serialize_u8(byte),
                    (_, Ok(number), _) => to.serialize_u64(number),
                    (.., Ok(number)) => to.serialize_i64(number),
                    _ => to.serialize_str(word),
                }
            }
            Self::Text(text) => to.serialize_bytes(&one_byte_an_escape(text)),
            Self::List(items) => to.collect_seq(items),
            Self::Tuple(items) => tuple(items.iter(), to),
            Self::Fields(fields) => tuple(fields.iter().map(|(_, value)| value), to),
            Self::Named(name, inner) => (tag(name), inner).serialize(to),
        }
    }
}

impl Serialize for Tree<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if to.is_human_readable() { self.readable(to) } else { self.compact(to) }
    }
}

struct Repeated<'a>(&'a [(&'a str, Tree<'a>)]);

impl Serialize for Repeated<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            [(_, only)] => only.serialize(to),
            several => to.collect_seq(several.iter().map(|(_, value)| value)),
        }
    }
}

fn is_name(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.chars().all(|it| it.is_alphanumeric() || it == '_')
}

fn tuple<'a, S: Serializer>(
    mut items: impl ExactSizeIterator<Item = &'a Tree<'a>>,
    to: S,
) -> Result<S::Ok, S::Error> {
    let mut tuple = to.serialize_tuple(items.len())?;
    items.try_for_each(|item| tuple.serialize_element(item))?;
    tuple.end()
}

/// Seven bits that stand for a name. They follow from it, because runs are compared by encoding.
pub(super) fn tag(name: &str) -> u8 {
    name.bytes().fold(0u8, |tag, byte| tag.wrapping_mul(31).wrapping_add(byte)) & 0x7f
}

/// Binary data is printed as `\x1f` or `\037`, which would count four times.
fn one_byte_an_escape(text: &str) -> Vec<u8> {
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    while let [first, ..] = rest {
        let length = match rest {
            [b'\\', b'x', _, _, ..] | [b'\\', b'0'..=b'3', b'0'..=b'7', b'0'..=b'7', ..] => 4,
            [b'\\', _, ..] => 2,
            _ => 1,
        };
        bytes.push(rest[1..length].iter().fold(*first, |sum, byte| sum.rotate_left(3) ^ byte));
        rest = &rest[length..];
    }
    bytes
}
