//! The attributes that are kept, under the names that files give them. Every reader shares these
//! rules.

use std::time::Duration;

use crate::builder::Builder;
use crate::error::quoted;
use crate::{NodeIndex, Position};

/// What an attribute of a node means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NodeField {
    Label,
    /// Stands in for a missing label.
    Name,
    Latitude,
    Longitude,
    X,
    Y,
}

impl NodeField {
    pub(super) fn named(key: &str) -> Option<Self> {
        const NAMES: [(&str, NodeField); 10] = [
            ("label", NodeField::Label),
            ("name", NodeField::Name),
            ("latitude", NodeField::Latitude),
            ("lat", NodeField::Latitude),
            ("longitude", NodeField::Longitude),
            ("lon", NodeField::Longitude),
            ("long", NodeField::Longitude),
            ("lng", NodeField::Longitude),
            ("x", NodeField::X),
            ("y", NodeField::Y),
        ];
        NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|&(_, field)| field)
    }
}

/// What a file has said of one node.
#[derive(Debug, Default)]
pub(super) struct NodeFacts {
    label: Option<String>,
    name: Option<String>,
    latitude: Option<f64>,
    longitude: Option<f64>,
    x: Option<f64>,
    y: Option<f64>,
}

impl NodeFacts {
    /// The first value that makes sense stays.
    pub(super) fn set(&mut self, field: NodeField, value: &str) {
        let text = || {
            Some(value.split_whitespace().collect::<Vec<_>>().join(" "))
                .filter(|text| !text.is_empty())
        };
        let number = || decimal(value.trim());
        match field {
            NodeField::Label => self.label = self.label.take().or_else(text),
            NodeField::Name => self.name = self.name.take().or_else(text),
            NodeField::Latitude => self.latitude = self.latitude.or_else(number),
            NodeField::Longitude => self.longitude = self.longitude.or_else(number),
            NodeField::X => self.x = self.x.or_else(number),
            NodeField::Y => self.y = self.y.or_else(number),
        }
    }

    /// The label, or what stands in for it.
    pub(super) fn label(&self) -> Option<&str> {
        self.label.as_deref().or(self.name.as_deref())
    }

    pub(super) fn apply(&self, node: NodeIndex, builder: &mut Builder) {
        if let Some(label) = self.label() {
            builder.set_label(node, label);
        }
        if let Some((latitude, longitude)) = self.latitude.zip(self.longitude) {
            if latitude.abs() <= 90.0 && longitude.abs() <= 360.0 {
                return builder.set_position(node, Position::Globe { latitude, longitude });
            }
            builder.note("latitudes or longitudes that are not on the globe were left out");
        }
        if let Some((x, y)) = self.x.zip(self.y) {
            builder.set_position(node, Position::Plane { x, y });
        }
    }
}

/// An attribute that holds a link's latency.
#[derive(Clone, Copy, Debug)]
pub(super) struct LatencyField {
    /// The unit in the attribute's name, in nanoseconds.
    unit: Option<f64>,
}

impl LatencyField {
    /// For `latency`, and for the likes of `latency_us` and `Latency (ms)`.
    pub(super) fn named(key: &str) -> Option<Self> {
        let (word, rest) = key.split_at_checked("latency".len())?;
        if !word.eq_ignore_ascii_case("latency") {
            return None;
        }
        match rest.trim_matches([' ', '_', '-', '.', '(', ')', '[', ']']) {
            "" => Some(Self { unit: None }),
            unit => Some(Self { unit: Some(nanoseconds_in(unit)?) }),
        }
    }

    /// `None` for a blank.
    pub(super) fn read(
        self,
        value: &str,
        builder: &mut Builder,
    ) -> Result<Option<Duration>, String> {
        const YEAR_IN_NANOSECONDS: f64 = 365.0 * 86_400e9;
        let value = value.trim();
        if is_blank(value) {
            return Ok(None);
        }
        let (number, unit) = value.split_at(value.trim_end_matches(char::is_alphabetic).len());
        let unit = match (unit, self.unit) {
            ("", None) => {
                builder.note("a latency without a unit was read as milliseconds");
                Some(1e6)
            }
            ("", unit) => unit,
            (unit, _) => nanoseconds_in(unit),
        };
        let number = number.trim_end();
        if may_be_thousands(number) {
            return Err(format!(
                "the comma in the latency {} is ambiguous; use a decimal point, or none",
                quoted(value)
            ));
        }
        match decimal(number).zip(unit).map(|(number, unit)| number * unit) {
            Some(nanos @ 0.0..=YEAR_IN_NANOSECONDS) => {
                Ok(Some(Duration::from_nanos(nanos.round() as u64)))
            }
            _ => Err(format!(
                "{} is not a latency; write one such as 5ms or 250us, from 0 to a year",
                quoted(value)
            )),
        }
    }
}

fn nanoseconds_in(unit: &str) -> Option<f64> {
    const UNITS: [(&[&str], f64); 4] = [
        (&["ms", "msec", "millis", "milliseconds"], 1e6),
        (&["us", "µs", "μs", "usec", "micros", "microseconds"], 1e3),
        (&["s", "sec", "secs", "seconds"], 1e9),
        (&["ns", "nsec", "nanos", "nanoseconds"], 1.0),
    ];
    UNITS
        .iter()
        .find(|(names, _)| names.iter().any(|name| name.eq_ignore_ascii_case(unit)))
        .map(|&(_, nanos)| nanos)
}

/// The ways in which programs and people write that a value is missing.
pub(super) fn is_blank(value: &str) -> bool {
    ["", "-", "na", "n/a", "#n/a", "nan", "null", "none"]
        .iter()
        .any(|blank| blank.eq_ignore_ascii_case(value))
}

/// A finite number, with a decimal point or a decimal comma.
pub(super) fn decimal(text: &str) -> Option<f64> {
    text.parse()
        .or_else(|_| text.replacen(',', ".", 1).parse())
        .ok()
        .filter(|number: &f64| number.is_finite())
}

fn may_be_thousands(number: &str) -> bool {
    number
        .split_once(',')
        .is_some_and(|(whole, rest)| whole.len() <= 3 && whole != "0" && rest.len() == 3)
}
