//! The neighbours that `broadcast` suggests to each node.

use serde_json::Value;

/// One of Maelstrom's topologies. It is only advice: any node may send to any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advice {
    /// Rows as long as the square root of the number of nodes, rounded up.
    Grid,
    /// A path.
    Line,
    /// Every pair.
    Total,
    /// A tree with this many children to a node, filled level by level.
    Tree(usize),
}

impl Advice {
    /// The topology that Maelstrom knows by this name.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "grid" => Self::Grid,
            "line" => Self::Line,
            "total" => Self::Total,
            "tree" | "tree2" => Self::Tree(2),
            "tree3" => Self::Tree(3),
            "tree4" => Self::Tree(4),
            _ => return None,
        })
    }

    /// Whether two of so many nodes are neighbours. The first is the lower.
    pub(crate) fn joins(self, low: usize, high: usize, nodes: usize) -> bool {
        match self {
            Self::Grid => {
                let row = (nodes - 1).isqrt() + 1;
                high == low + row || (high == low + 1 && !high.is_multiple_of(row))
            }
            Self::Line => high == low + 1,
            Self::Total => true,
            Self::Tree(children) => (high - 1).checked_div(children) == Some(low),
        }
    }
}

/// Each node's neighbours, by name.
pub(crate) fn neighbours(names: &[String], joins: impl Fn(usize, usize) -> bool) -> Value {
    let of = |node: usize| -> Value {
        let others = (0..names.len()).filter(|&it| it != node && joins(it.min(node), it.max(node)));
        others.map(|other| &*names[other]).collect()
    };
    names.iter().enumerate().map(|(node, name)| (name, of(node))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shape_has_its_links() {
        let names = ["0", "1", "2", "3", "4"].map(String::from);
        for (name, expected) in [
            ("grid", "13 024 1 04 13"),
            ("line", "1 02 13 24 3"),
            ("total", "1234 0234 0134 0124 0123"),
            ("tree", "12 034 0 1 1"),
            ("tree3", "123 04 0 0 1"),
        ] {
            let advice = Advice::named(name).unwrap();
            let all = neighbours(&names, |low, high| advice.joins(low, high, 5));
            let digits = |node: &String| all[node].to_string().replace(['[', ']', '"', ','], "");
            assert_eq!(names.each_ref().map(digits).join(" "), expected, "{name}");
        }
    }
}
