//! Spreads the work on a large input over the processor's cores.

use std::cell::Cell;

use rayon::prelude::*;

const MOST_THREADS: usize = 8;
/// Cores differ in speed, so a thread that is done early needs more parts to take.
const PARTS_PER_THREAD: usize = 8;
const STACK_BYTES: usize = 8 << 20;

/// Runs `work` with threads at hand. They last only as long, since threads that stay do not survive a `fork`.
pub fn on_all_cores<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    let threads = std::thread::available_parallelism().map_or(1, |count| count.get().min(MOST_THREADS));
    match rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build() {
        Ok(pool) => pool.install(work),
        Err(_) => work(),
    }
}

thread_local! {
    /// A part is not shared out further: a thread that waits takes on other parts, which may need what it holds.
    static IS_IN_A_PART: Cell<bool> = const { Cell::new(false) };
}

fn has_threads() -> bool {
    rayon::current_thread_index().is_some() && !IS_IN_A_PART.get()
}

/// The length of the parts to cut `length` items or bytes into. Sharing out fewer than `least` does not pay.
pub(crate) fn part_length(length: usize, least: usize) -> usize {
    let parts = if has_threads() { rayon::current_num_threads() * PARTS_PER_THREAD } else { 1 };
    length.div_ceil(parts).max(least)
}

/// Works on runs of at least `least` items side by side, and returns the results in order.
pub fn in_runs<'i, T: Sync, R: Send>(items: &'i [T], least: usize, work: impl Fn(&'i [T]) -> R + Sync) -> Vec<R> {
    side_by_side(items.chunks(part_length(items.len(), least)).collect(), work)
}

/// Works on the parts side by side, inside [`on_all_cores`], and returns the results in order.
pub(crate) fn side_by_side<P: Send, R: Send>(parts: Vec<P>, work: impl Fn(P) -> R + Sync) -> Vec<R> {
    if parts.len() < 2 || !has_threads() {
        return parts.into_iter().map(work).collect();
    }
    let undivided = |part| {
        IS_IN_A_PART.set(true);
        let result = work(part);
        IS_IN_A_PART.set(false);
        result
    };
    parts.into_par_iter().map(undivided).collect()
}
