//! Spreads the work on a large input over the processor's cores.

use std::sync::LazyLock;

const MOST_THREADS: usize = 8;

/// The length of the parts to cut `length` items or bytes into. A thread is not worth starting for fewer than `least`.
pub(crate) fn part_length(length: usize, least: usize) -> usize {
    static THREADS: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, |count| count.get().min(MOST_THREADS)));
    if length <= least { least } else { length.div_ceil(*THREADS).max(least) }
}

/// Works on runs of at least `least` items side by side, and returns the results in order.
pub fn in_runs<'i, T: Sync, R: Send>(items: &'i [T], least: usize, work: impl Fn(&'i [T]) -> R + Sync) -> Vec<R> {
    side_by_side(items.chunks(part_length(items.len(), least)).collect(), work)
}

/// Works on each part in a thread of its own, and returns the results in order.
pub(crate) fn side_by_side<P: Send, R: Send>(mut parts: Vec<P>, work: impl Fn(P) -> R + Sync) -> Vec<R> {
    std::thread::scope(|scope| {
        let last = parts.pop();
        let others: Vec<_> = parts.into_iter().map(|part| scope.spawn(|| work(part))).collect();
        let own = last.map(&work);
        others
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .chain(own)
            .collect()
    })
}
