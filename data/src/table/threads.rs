//! The worker threads.

use rayon::ThreadPool;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock};

/// The thread count that the user asked for.
pub static THREADS: OnceLock<usize> = OnceLock::new();

/// The worker threads, started on first use; none if the work should stay on the caller's.
pub fn pool() -> Option<&'static ThreadPool> {
    static POOL: OnceLock<Option<ThreadPool>> = OnceLock::new();
    let start = || match THREADS.get().copied().unwrap_or(0) {
        1 => None,
        threads => rayon::ThreadPoolBuilder::new().num_threads(threads).build().ok(),
    };
    POOL.get_or_init(start).as_ref()
}

/// Does `work` on each job and passes the results to `take` in order, up to the first error.
///
/// The thread that draws a job also does it, so what was read for it is still in that core's cache.
/// The first job is the caller's, which spares a short file the threads.
pub fn in_order<J: Send, T: Send, E: Send>(
    jobs: impl Iterator<Item = J> + Send,
    work: impl Fn(J) -> Result<T, E> + Sync,
    mut take: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let mut jobs = jobs.peekable();
    jobs.next().map(|job| take(work(job)?)).transpose()?;
    let Some(pool) = jobs.peek().and_then(|_| pool()) else {
        return jobs.try_for_each(|job| take(work(job)?));
    };
    let waiting = Mutex::new((0, BTreeMap::new(), take));
    let finish = |(index, job)| {
        let result = work(job);
        let (next, results, take) = &mut *waiting.lock().expect("no job panics");
        results.insert(index, result);
        while let Some(result) = results.remove(next) {
            take(result?)?;
            *next += 1;
        }
        Ok(())
    };
    pool.install(|| jobs.enumerate().par_bridge().try_for_each(finish))
}
