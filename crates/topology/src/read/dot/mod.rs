//! DOT, the language of Graphviz.

mod tokens;

use std::borrow::Cow;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use tokens::Token::{self, Mark};
use tokens::{Keyword, Tokens};

use super::attributes::{NodeFacts, NodeField};
use super::edge::EdgeFacts;
use super::graphml::unescaped;
use super::{At, Parsed, Problem, deeper};
use crate::NodeIndex;
use crate::builder::Builder;
use crate::limits::check_links;
use crate::links::Edge;

pub(super) fn read(text: &str, builder: &mut Builder) -> Parsed {
    let (tokens, directed) = after_heading(text)?;
    if !directed {
        builder.undirected();
    }
    let mut dot = Dot { tokens, builder, mentions: Vec::new(), subgraphs: HashMap::default() };
    dot.statements(Scope::default())?;
    dot.tokens.eat(&Mark(';'))?;
    match dot.tokens.next {
        Token::End => Ok(()),
        _ => Err(Problem::at(
            dot.tokens.at,
            "more follows the graph's last `}`; keep one graph to a file",
        )),
    }
}

pub(super) fn begins(text: &str) -> bool {
    after_heading(text).is_ok()
}

/// Reads `strict digraph name {`.
fn after_heading(text: &str) -> Parsed<(Tokens<'_>, bool)> {
    let mut tokens = Tokens::new(text)?;
    tokens.eat(&Token::Keyword(Keyword::Strict))?;
    let directed = tokens.eat(&Token::Keyword(Keyword::Digraph))?;
    if !directed && !tokens.eat(&Token::Keyword(Keyword::Graph))? {
        return Err(tokens.expected("`graph` or `digraph`"));
    }
    tokens.id()?;
    if tokens.eat(&Mark('{'))? { Ok((tokens, directed)) } else { Err(tokens.expected("`{`")) }
}

struct Dot<'t, 'b> {
    tokens: Tokens<'t>,
    builder: &'b mut Builder,
    /// Nodes in the order of mention, so that a subgraph's members are a range of them.
    mentions: Vec<NodeIndex>,
    /// A named subgraph may be opened again, and still holds what it held.
    subgraphs: HashMap<Cow<'t, str>, Vec<NodeIndex>>,
}

/// What a subgraph inherits, and may change for itself.
#[derive(Clone, Copy, Default)]
struct Scope {
    depth: usize,
    edge: EdgeFacts,
}

/// What stands on one side of `--`, as places in `mentions`.
enum End<'t> {
    Nodes(Range<usize>),
    Anonymous(Range<usize>),
    /// The subgraph of this name, as far as it has been read.
    Named(Cow<'t, str>),
}

impl<'t> Dot<'t, '_> {
    /// Reads up to and including the closing brace.
    fn statements(&mut self, mut scope: Scope) -> Parsed {
        while !self.tokens.eat(&Mark('}'))? {
            match self.tokens.next {
                Mark(';') => drop(self.tokens.advance()?),
                Token::Keyword(Keyword::Edge) => {
                    self.tokens.advance()?;
                    scope.edge = self.edge_attributes(scope.edge)?;
                }
                Token::Keyword(Keyword::Graph | Keyword::Node) => {
                    self.tokens.advance()?;
                    self.attributes(|_, _, _, _| Ok(()))?;
                }
                _ => self.statement(scope)?,
            }
        }
        Ok(())
    }

    /// A setting of the graph, some nodes, a subgraph, or a chain of edges.
    fn statement(&mut self, scope: Scope) -> Parsed {
        let at = self.tokens.at;
        let first = match self.tokens.id()? {
            Some(_) if self.tokens.eat(&Mark('='))? => {
                return self.required_id("a value").map(drop);
            }
            Some(name) => self.nodes(name)?,
            None => self.subgraph(scope)?,
        };
        if self.tokens.next != Token::Edge {
            return self.node_attributes(&first);
        }
        let mut ends = vec![first];
        while self.tokens.eat(&Token::Edge)? {
            ends.push(match self.tokens.id()? {
                Some(name) => self.nodes(name)?,
                None => self.subgraph(scope)?,
            });
        }
        let edge = self.edge_attributes(scope.edge)?.edge(false, self.builder);
        ends.windows(2).try_for_each(|pair| self.join(&pair[0], &pair[1], edge)).at(at)
    }

    /// `a:port:n, b`, after the first name.
    fn nodes(&mut self, mut name: Cow<'t, str>) -> Parsed<End<'t>> {
        let start = self.mentions.len();
        loop {
            self.mentions.push(self.builder.node(&name).at(self.tokens.at)?);
            while self.tokens.eat(&Mark(':'))? {
                self.required_id("a port")?;
            }
            if !self.tokens.eat(&Mark(','))? {
                return Ok(End::Nodes(start..self.mentions.len()));
            }
            name = self.required_id("a node")?;
        }
    }

    fn subgraph(&mut self, scope: Scope) -> Parsed<End<'t>> {
        let name = if self.tokens.eat(&Token::Keyword(Keyword::Subgraph))? {
            self.tokens.id()?
        } else {
            None
        };
        let start = self.mentions.len();
        if self.tokens.eat(&Mark('{'))? {
            self.statements(Scope { depth: deeper(scope.depth).at(self.tokens.at)?, ..scope })?;
        } else if name.is_none() {
            return Err(self.tokens.expected("a node or a closing `}`"));
        }
        let members = start..self.mentions.len();
        let Some(name) = name else { return Ok(End::Anonymous(members)) };
        self.subgraphs.entry(name.clone()).or_default().extend(&self.mentions[members]);
        Ok(End::Named(name))
    }

    fn join(&mut self, from: &End, to: &End, edge: Edge) -> Result<(), String> {
        for end in [from, to] {
            if let End::Named(name) = end
                && let Some(members) = self.subgraphs.get_mut(&**name)
            {
                *members = distinct(members);
            }
        }
        let [from, to] = [from, to].map(|end| match end {
            End::Nodes(places) => Cow::Borrowed(&self.mentions[places.clone()]),
            End::Anonymous(places) => distinct(&self.mentions[places.clone()]).into(),
            End::Named(name) => (&self.subgraphs[&**name]).into(),
        });
        check_links(from.len() as u64 * to.len() as u64)?;
        from.iter().try_for_each(|&a| to.iter().try_for_each(|&b| self.builder.link([a, b], edge)))
    }

    fn edge_attributes(&mut self, mut facts: EdgeFacts) -> Parsed<EdgeFacts> {
        self.attributes(|builder, key, value, at| facts.set(key, value, at, builder))?;
        Ok(facts)
    }

    fn node_attributes(&mut self, end: &End) -> Parsed {
        let mut facts = NodeFacts::default();
        self.attributes(|_, key, value, _| {
            match NodeField::named(key) {
                // A label with `\N` in it is made from the name.
                Some(NodeField::Label) if value.contains(r"\N") => {}
                Some(field) => facts.set(
                    field,
                    &unescaped(value).replace(r"\n", " ").replace(r"\l", " ").replace(r"\r", " "),
                ),
                None if key == "pos" => {
                    let parts = value.trim_end_matches('!').split(',');
                    [NodeField::X, NodeField::Y]
                        .into_iter()
                        .zip(parts)
                        .for_each(|(field, part)| facts.set(field, part));
                }
                None => {}
            }
            Ok(())
        })?;
        if let End::Nodes(places) = end {
            self.mentions[places.clone()].iter().for_each(|&node| facts.apply(node, self.builder));
        }
        Ok(())
    }

    /// Reads any number of `[key=value, ...]`, passing over values in HTML.
    fn attributes(
        &mut self,
        mut visit: impl FnMut(&mut Builder, &str, &str, usize) -> Parsed,
    ) -> Parsed {
        while self.tokens.eat(&Mark('['))? {
            while !self.tokens.eat(&Mark(']'))? {
                let at = self.tokens.at;
                let key = self.required_id("an attribute or `]`")?;
                if self.tokens.eat(&Mark('='))? {
                    let html = matches!(self.tokens.next, Token::Html(_));
                    let value = self.required_id("a value")?;
                    if !html {
                        visit(self.builder, &key, &value, at)?;
                    }
                }
                while self.tokens.eat(&Mark(','))? || self.tokens.eat(&Mark(';'))? {}
            }
        }
        Ok(())
    }

    fn required_id(&mut self, what: &str) -> Parsed<Cow<'t, str>> {
        self.tokens.id()?.ok_or_else(|| self.tokens.expected(what))
    }
}

fn distinct(nodes: &[NodeIndex]) -> Vec<NodeIndex> {
    let mut seen = HashSet::default();
    nodes.iter().copied().filter(|&node| seen.insert(node)).collect()
}
