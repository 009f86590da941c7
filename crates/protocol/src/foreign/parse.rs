//! Reads the text of a derived `Debug`, or protobuf's text format, which some crates print instead.

use super::tree::Tree;

/// Anything deeper is kept as text, so that reading it cannot overflow the stack.
const DEEPEST: usize = 64;

/// Text that has neither form is kept whole.
pub(super) fn parse(text: &str) -> Tree<'_> {
    match Parser(text).items(None, 0) {
        Some(Tree::Tuple(mut items)) if items.len() == 1 => items.remove(0),
        Some(Tree::Tuple(items)) if items.is_empty() => Tree::Fields(Vec::new()),
        Some(fields @ Tree::Fields(_)) => fields,
        _ => Tree::Text(text),
    }
}

/// The text that is still to be read.
struct Parser<'a>(&'a str);

impl<'a> Parser<'a> {
    fn eat(&mut self, symbol: char) -> bool {
        self.0 = self.0.trim_ascii_start();
        self.0.strip_prefix(symbol).map(|rest| self.0 = rest).is_some()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.0) = self.0.split_at(length);
        taken
    }

    /// Reads values, or fields, up to a closing bracket or the end.
    fn items(&mut self, close: Option<char>, depth: usize) -> Option<Tree<'a>> {
        let (mut values, mut fields) = (Vec::new(), Vec::new());
        while !close.map_or(self.0.trim_ascii().is_empty(), |close| self.eat(close)) {
            let before = self.0;
            let value = self.value(depth)?;
            let key = before[..before.len() - self.0.len()].trim_ascii().trim_matches('"');
            match value {
                _ if self.eat(':') => fields.push((key, self.value(depth)?)),
                // Protobuf leaves out the colon before a nested message.
                Tree::Named(key, value) if key.starts_with(char::is_lowercase) => {
                    fields.push((key, *value));
                }
                Tree::Word("..") => {}
                value => values.push(value),
            }
            self.eat(',');
        }
        match (values.is_empty(), fields.is_empty()) {
            (true, true) if close == Some('}') => Some(Tree::Fields(fields)),
            (_, true) => Some(Tree::Tuple(values)),
            (true, false) => Some(Tree::Fields(fields)),
            (false, false) => None,
        }
    }

    fn value(&mut self, depth: usize) -> Option<Tree<'a>> {
        let depth = Some(depth + 1).filter(|&depth| depth < DEEPEST)?;
        if self.eat('[') {
            return self.items(Some(']'), depth).map(Tree::into_list);
        }
        if let Some(quote) = ['"', '\''].into_iter().find(|&quote| self.eat(quote)) {
            return self.quoted(quote);
        }
        let word = self.word();
        if word == "b" && self.eat('"') {
            return self.quoted('"');
        }
        let inner = match [('(', ')'), ('{', '}')].into_iter().find(|&(open, _)| self.eat(open)) {
            Some((_, ')')) => match self.items(Some(')'), depth)? {
                Tree::Tuple(mut items) if items.len() == 1 => items.remove(0),
                items => items,
            },
            Some((_, close)) => self.items(Some(close), depth)?.into_list(),
            None => return (!word.is_empty()).then_some(Tree::Word(word)),
        };
        Some(match inner {
            _ if word.is_empty() || word == "Some" => inner,
            // `Prepare(Prepare { .. })` says its name once.
            Tree::Named(name, _) if name == word => inner,
            _ => Tree::Named(word, Box::new(inner)),
        })
    }

    /// A name or a number. A colon ends it only before a space, so an address stays whole.
    fn word(&mut self) -> &'a str {
        let bytes = self.0.as_bytes();
        let ends = |at: &usize| match bytes[*at] {
            b':' => bytes.get(at + 1).is_none_or(u8::is_ascii_whitespace),
            b'(' | b')' | b'[' | b']' | b'{' | b'}' | b',' | b'"' => true,
            byte => byte.is_ascii_whitespace(),
        };
        self.take((0..bytes.len()).find(ends).unwrap_or(bytes.len()))
    }

    fn quoted(&mut self, quote: char) -> Option<Tree<'a>> {
        let mut is_escaped = false;
        let end = self.0.find(|it| {
            let ends = it == quote && !is_escaped;
            is_escaped = it == '\\' && !is_escaped;
            ends
        })?;
        Some(Tree::Text(&self.take(end + 1)[..end]))
    }
}
