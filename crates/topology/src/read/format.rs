//! Which format a file is in.

use std::fmt;

use serde::Serialize;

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
        })
    }
}
