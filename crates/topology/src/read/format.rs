//! Which format a file is in.

use std::fmt;
use std::path::Path;

use serde::Serialize;

use super::{dot, gml};

/// A kind of topology file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Format {
    /// GraphML, as from yEd, Gephi, NetworkX, igraph and the Internet Topology Zoo.
    Graphml,
    /// The Graph Modelling Language.
    Gml,
    /// The language of Graphviz.
    Dot,
    /// Node-link JSON, as from d3, NetworkX and NetJSON.
    Json,
    /// A link to a line, with spaces between the columns.
    EdgeList,
    /// A link to a line, with commas, semicolons, tabs or bars between the columns.
    Csv,
    /// A square table of latencies, with or without labels.
    Matrix,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Graphml => "GraphML",
            Self::Gml => "GML",
            Self::Dot => "DOT",
            Self::Json => "node-link JSON",
            Self::EdgeList => "edge list",
            Self::Csv => "CSV",
            Self::Matrix => "matrix",
        })
    }
}

/// Formats that would pass for an edge list and give the wrong graph: a name, extensions, and how
/// such a file begins.
const FOREIGN: [(&str, &[&str], &[&str]); 10] = [
    ("a Pajek file", &["paj"], &["*vertices", "*network"]),
    ("a Matrix Market file", &["mtx"], &["%%matrixmarket", "%matrixmarket"]),
    ("an adjacency list", &["adjlist", "lgl", "metis"], &[]),
    ("a DIMACS file", &["dimacs", "col", "gr"], &["p edge ", "p sp "]),
    ("a GDF, SIF or TGF file", &["gdf", "sif", "tgf"], &["nodedef>"]),
    ("a BRITE or SNDlib file", &["brite"], &["topology: (", "?sndlib"]),
    ("a Rocketfuel map", &["cch"], &[]),
    ("a LEDA file", &[], &["leda.graph"]),
    // Its two sides are both numbered from 1, so different nodes would become one.
    ("a bipartite KONECT file", &[], &["% bip "]),
    ("a YAML or TOML file", &["yaml", "yml", "toml"], &[]),
];

/// What to do about a file in a format that is not read.
pub(super) const CONVERT: &str =
    "save the network as GraphML, GML, DOT, node-link JSON, CSV or an edge list";

/// The format that the text plainly has, else the one that the extension names. Every table counts
/// as [`Format::Csv`] until its separator is known.
pub(super) fn choose(path: &Path, text: &str) -> Result<Format, String> {
    let start = text.trim_start();
    if let Some(format) = from_content(start) {
        return Ok(format);
    }
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let below_comments = start
        .lines()
        .find(|line| !line.starts_with("c ") && !line.starts_with('%') && *line != "c");
    let begins = |opening: &&str| {
        let mut tops = [start, below_comments.unwrap_or_default()]
            .into_iter()
            .filter_map(|top| top.get(..opening.len()));
        tops.any(|top| top.eq_ignore_ascii_case(opening))
    };
    for (name, extensions, openings) in FOREIGN {
        if extensions.contains(&&*extension) || openings.iter().any(begins) {
            return Err(format!(
                "this is {name}, which is not a format that can be read; {CONVERT}"
            ));
        }
    }
    Ok(match &*extension {
        "graphml" | "xml" => Format::Graphml,
        "gml" => Format::Gml,
        "dot" | "gv" => Format::Dot,
        "json" | "cyjs" => Format::Json,
        _ => Format::Csv,
    })
}

fn from_content(start: &str) -> Option<Format> {
    let opens = |bracket, next: &[char]| {
        start.strip_prefix(bracket).is_some_and(|rest| rest.trim_start().starts_with(next))
    };
    if ["<?xml", "<!", "<graphml", "<gexf", "<html"]
        .iter()
        .any(|opening| start.starts_with(opening))
    {
        Some(Format::Graphml)
    } else if opens('{', &['"']) || opens('[', &['{', '[']) {
        Some(Format::Json)
    } else if dot::begins(start) {
        Some(Format::Dot)
    } else {
        gml::begins(start).then_some(Format::Gml)
    }
}
