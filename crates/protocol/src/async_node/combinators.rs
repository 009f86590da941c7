//! Waiting for several futures at once. They are always polled in the order they are given.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;

/// Which of the two futures of a [`select`] finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Either<L, R> {
    /// The first, with its result.
    Left(L),
    /// The second, with its result.
    Right(R),
}

/// Waits for one of two futures, and drops the other. If both are ready, the first wins.
pub async fn select<L: Future, R: Future>(left: L, right: R) -> Either<L::Output, R::Output> {
    let (mut left, mut right) = (pin!(left), pin!(right));
    poll_fn(|poll| match left.as_mut().poll(poll) {
        Poll::Ready(result) => Poll::Ready(Either::Left(result)),
        Poll::Pending => right.as_mut().poll(poll).map(Either::Right),
    })
    .await
}

/// Waits for all the futures. Their results are in the order of the futures.
pub fn join_all<F: Future, A: IntoIterator<Item = F>>(
    futures: A,
) -> impl Future<Output = Vec<F::Output>> + use<F, A> {
    let futures: Vec<_> = futures.into_iter().collect();
    quorum(futures.len(), futures)
}

/// Waits for the first `count` of the futures to finish, and drops the rest. Their results are in
/// the order of the futures.
///
/// # Panics
///
/// If there are fewer futures than that.
#[track_caller]
pub fn quorum<F: Future, A: IntoIterator<Item = F>>(
    count: usize,
    futures: A,
) -> impl Future<Output = Vec<F::Output>> + use<F, A> {
    let mut futures: Vec<_> = futures.into_iter().map(|it| (Box::pin(it), None)).collect();
    assert!(count <= futures.len(), "a quorum of {count} among {} futures", futures.len());
    async move {
        let mut missing = count;
        poll_fn(|poll| {
            for (future, result) in futures.iter_mut().filter(|(_, result)| result.is_none()) {
                if missing > 0
                    && let Poll::Ready(value) = future.as_mut().poll(poll)
                {
                    (*result, missing) = (Some(value), missing - 1);
                }
            }
            if missing == 0 { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
        futures.into_iter().filter_map(|(_, result)| result).collect()
    }
}
