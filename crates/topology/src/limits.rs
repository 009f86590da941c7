//! How large a network may be.

/// The most nodes that a topology may have.
pub const MAX_NODES: usize = 10_000_000;

/// The most links that a topology may have.
pub const MAX_LINKS: usize = 50_000_000;

/// How deeply the brackets or elements of a file may nest.
pub const MAX_NESTING: usize = 100;

/// The size of the largest file that is read: 1 GiB.
pub const MAX_FILE_BYTES: u64 = 1 << 30;

pub(crate) fn check_nodes(nodes: u64) -> Result<(), String> {
    check(nodes, MAX_NODES, "nodes")
}

pub(crate) fn check_links(links: u64) -> Result<(), String> {
    check(links, MAX_LINKS, "links")
}

fn check(count: u64, limit: usize, what: &str) -> Result<(), String> {
    if count > limit as u64 {
        return Err(format!("it has more than the limit of {limit} {what}; use a smaller network"));
    }
    Ok(())
}
