//! The words and marks of DOT.

use std::borrow::Cow;

use crate::error::quoted;
use crate::read::{Parsed, Problem, offset_in};

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Token<'t> {
    /// A name or a value, bare or in quotes.
    Id(Cow<'t, str>),
    /// One in angle brackets.
    Html(&'t str),
    Keyword(Keyword),
    /// `--` or `->`.
    Edge,
    /// One of `{ } [ ] = ; , :`.
    Mark(char),
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Keyword {
    Strict,
    Graph,
    Digraph,
    Subgraph,
    Node,
    Edge,
}

const KEYWORDS: [(&str, Keyword); 6] = [
    ("strict", Keyword::Strict),
    ("graph", Keyword::Graph),
    ("digraph", Keyword::Digraph),
    ("subgraph", Keyword::Subgraph),
    ("node", Keyword::Node),
    ("edge", Keyword::Edge),
];

/// A cursor that looks one token ahead.
pub(super) struct Tokens<'t> {
    text: &'t str,
    rest: &'t str,
    pub(super) next: Token<'t>,
    /// Where `next` begins.
    pub(super) at: usize,
}

impl<'t> Tokens<'t> {
    pub(super) fn new(text: &'t str) -> Parsed<Self> {
        let mut tokens = Self { text, rest: text, next: Token::End, at: 0 };
        tokens.advance()?;
        Ok(tokens)
    }

    /// Takes the next token.
    pub(super) fn advance(&mut self) -> Parsed<Token<'t>> {
        self.skip_space()?;
        self.at = offset_in(self.text, self.rest);
        let token = match self.rest.as_bytes() {
            [] => Token::End,
            [b'-', b'-' | b'>', ..] => {
                self.take(2);
                Token::Edge
            }
            &[mark @ (b'{' | b'}' | b'[' | b']' | b'=' | b';' | b',' | b':'), ..] => {
                self.take(1);
                Token::Mark(mark.into())
            }
            [b'"', ..] => Token::Id(self.strings()?),
            [b'<', ..] => Token::Html(self.html()?),
            _ => self.word()?,
        };
        Ok(std::mem::replace(&mut self.next, token))
    }

    /// Takes the next token if it is this one.
    pub(super) fn eat(&mut self, token: &Token) -> Parsed<bool> {
        if self.next == *token { self.advance().map(|_| true) } else { Ok(false) }
    }

    /// Takes the next token if it is a name or a value.
    pub(super) fn id(&mut self) -> Parsed<Option<Cow<'t, str>>> {
        if !matches!(self.next, Token::Id(_) | Token::Html(_)) {
            return Ok(None);
        }
        Ok(match self.advance()? {
            Token::Id(id) => Some(id),
            Token::Html(id) => Some(id.into()),
            _ => None,
        })
    }

    pub(super) fn expected(&self, what: &str) -> Problem {
        let why = match self.text[self.at..].lines().next() {
            Some(found) => format!(
                "expected {what} before {}; names with odd characters go in quotes",
                quoted(found)
            ),
            None => format!("the file ends where {what} should be; it may have been cut short"),
        };
        Problem::at(self.at, why)
    }

    fn take(&mut self, length: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn skip_space(&mut self) -> Parsed {
        loop {
            // To Graphviz, any space that is not ASCII is a letter.
            self.rest = self.rest.trim_ascii_start();
            let comment = match self.rest.as_bytes() {
                [b'#', ..] | [b'/', b'/', ..] => {
                    self.rest.find(['\n', '\r']).unwrap_or(self.rest.len())
                }
                [b'/', b'*', ..] => {
                    self.rest[2..].find("*/").ok_or_else(|| self.unclosed("a comment", "*/"))? + 4
                }
                _ => return Ok(()),
            };
            self.take(comment);
        }
    }

    /// Graphviz would split `10.0.0.1`, `5ms` and `sw-1` in two. The first two are read whole and
    /// the last is refused.
    fn word(&mut self) -> Parsed<Token<'t>> {
        let in_word =
            |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.') || !c.is_ascii();
        let unsigned = self.rest.strip_prefix('-').unwrap_or(self.rest);
        let after = unsigned.trim_start_matches(in_word);
        let hyphenated = after.starts_with('-') && !after[1..].starts_with(['-', '>']);
        if after.len() == unsigned.len() || hyphenated {
            let found = quoted(self.rest.split_whitespace().next().unwrap_or_default());
            return Err(Problem::at(
                self.at,
                format!("{found} is not a name in DOT; put it in double quotes"),
            ));
        }
        let word = self.take(self.rest.len() - after.len());
        let keyword = KEYWORDS.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
        Ok(keyword.map_or(Token::Id(word.into()), |&(_, keyword)| Token::Keyword(keyword)))
    }

    /// A string, joined with any that follow a `+`.
    fn strings(&mut self) -> Parsed<Cow<'t, str>> {
        let mut joined = self.string()?;
        loop {
            self.skip_space()?;
            let Some(rest) = self.rest.strip_prefix('+') else { return Ok(joined) };
            self.rest = rest;
            self.skip_space()?;
            if !self.rest.starts_with('"') {
                return Err(Problem::at(
                    self.at,
                    "a `+` joins two strings; put what follows it in double quotes",
                ));
            }
            joined.to_mut().push_str(&self.string()?);
        }
    }

    /// A backslash escapes a quote or the end of a line, and otherwise stays.
    fn string(&mut self) -> Parsed<Cow<'t, str>> {
        let mut escaped = false;
        let closes = |byte| {
            let closes = byte == b'"' && !escaped;
            escaped = byte == b'\\' && !escaped;
            closes
        };
        let length = self
            .rest
            .bytes()
            .skip(1)
            .position(closes)
            .ok_or_else(|| self.unclosed("a string", "\""))?;
        let raw = &self.take(length + 2)[1..=length];
        if !raw.contains('\\') {
            return Ok(raw.into());
        }
        let unescape =
            |part: &str| part.replace("\\\"", "\"").replace("\\\r\n", "").replace("\\\n", "");
        Ok(raw.split(r"\\").map(unescape).collect::<Vec<_>>().join(r"\\").into())
    }

    fn html(&mut self) -> Parsed<&'t str> {
        let mut open = 0;
        let closes = |byte| {
            open += i64::from(byte == b'<') - i64::from(byte == b'>');
            open == 0
        };
        let end = self
            .rest
            .bytes()
            .position(closes)
            .ok_or_else(|| self.unclosed("an HTML string", ">"))?;
        Ok(&self.take(end + 1)[1..end])
    }

    fn unclosed(&self, what: &str, closer: &str) -> Problem {
        Problem::at(
            offset_in(self.text, self.rest),
            format!("{what} never ends; add its `{closer}`"),
        )
    }
}
