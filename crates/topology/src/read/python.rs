//! The Python dictionary with which NetworkX ends a row: `{'weight': 3, 'latency': '5ms'}`.

use crate::error::quoted;

/// The keys and values, without their quotes. An empty text has none.
pub(super) fn items(dict: &str) -> Result<Vec<(&str, &str)>, String> {
    let malformed = || format!("{} is not one whole {{...}} of keys and values", quoted(dict));
    let Some(inside) = dict.strip_prefix('{') else { return Ok(Vec::new()) };
    let inside = inside.strip_suffix('}').ok_or_else(malformed)?;
    let items = inside.split(outermost(',')).filter(|item| !item.trim().is_empty());
    let pairs = items.map(|item| item.split_once(outermost(':')).ok_or_else(malformed));
    pairs.map(|pair| pair.map(|(key, value)| (bare(key), bare(value)))).collect()
}

/// A pattern for this mark, where it is outside all quotes and brackets.
fn outermost(mark: char) -> impl FnMut(char) -> bool {
    let (mut depth, mut quote, mut escaped) = (0, None, false);
    move |c| {
        match (quote, c) {
            (Some(open), _) if c == open && !escaped => quote = None,
            (None, '\'' | '"') => quote = Some(c),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth -= 1,
            _ => {}
        }
        escaped = c == '\\' && !escaped;
        c == mark && depth == 0 && quote.is_none()
    }
}

/// NumPy writes a number as `np.float64(1.5)`.
fn bare(value: &str) -> &str {
    let value = value.trim();
    let wrapped =
        value.strip_prefix("np.").and_then(|call| call.strip_suffix(')')?.split_once('('));
    wrapped.map_or(value, |(_, inner)| inner).trim_matches(['\'', '"'])
}
