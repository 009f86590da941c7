//! The sockets of `tokio::net`, with the same signatures, on the host's stack.

pub(crate) mod listener;
pub(crate) mod split;
pub(crate) mod stream;
pub(crate) mod udp;

use std::io::{self, ErrorKind};
use std::task::{Context, Poll, ready};

use tokio::io::{Interest, Ready};

use crate::stack::{SharedStack, Stack, Waiters};

/// Tries an operation, and joins `waiters` if it would block. Like tokio's sockets it spends the
/// task's budget, so that a task which always has something to do still lets others run.
fn poll_io<T>(
    stack: &SharedStack,
    cx: &mut Context<'_>,
    operation: impl FnOnce(&mut Stack) -> Result<T, ErrorKind>,
    waiters: impl FnOnce(&mut Stack) -> &mut Waiters,
) -> Poll<io::Result<T>> {
    let budget = ready!(tokio::task::coop::poll_proceed(cx));
    let mut stack = stack.lock();
    match operation(&mut stack) {
        Err(ErrorKind::WouldBlock) => {
            waiters(&mut stack).add(cx.waker());
            Poll::Pending
        }
        result => {
            budget.made_progress();
            Poll::Ready(result.map_err(Into::into))
        }
    }
}

/// The part of `ready` that is of interest, which would block if there is none.
fn of_interest(ready: Ready, interest: Interest) -> Result<Ready, ErrorKind> {
    let when = |holds, ready| if holds { ready } else { Ready::EMPTY };
    let wanted = when(interest.is_readable(), Ready::READABLE | Ready::READ_CLOSED)
        | when(interest.is_writable(), Ready::WRITABLE | Ready::WRITE_CLOSED)
        | when(interest.is_error(), Ready::ERROR);
    Some(ready & wanted).filter(|it| !it.is_empty()).ok_or(ErrorKind::WouldBlock)
}
