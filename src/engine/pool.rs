//! A pool of threads, each with a worker of its own.

use std::sync::{Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::exec::Executor;
use crate::judge::Worker;
use crate::model::{Error, Result};

pub(crate) struct Pool {
    pool: ThreadPool,
    workers: Vec<Mutex<Worker>>,
}

impl Pool {
    /// Starts `jobs` threads, or as many as the machine allows.
    pub(super) fn new(mut jobs: usize, executor: &dyn Fn() -> Box<dyn Executor>) -> Result<Self> {
        let pool = loop {
            match ThreadPoolBuilder::new().num_threads(jobs).build() {
                Ok(pool) => break pool,
                Err(_) if jobs > 1 => jobs /= 2,
                Err(error) => {
                    return Err(Error::new(format!("cannot start a thread: {error}"))
                        .hint("Raise `ulimit -u`, or end some processes."));
                }
            }
        };
        Ok(Self { pool, workers: (0..jobs).map(|_| Mutex::new(Worker::new(executor()))).collect() })
    }

    pub(crate) fn size(&self) -> usize {
        self.workers.len()
    }

    /// Runs `work` so that its parallel iterators use these threads.
    pub(crate) fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }

    /// Lends one worker to the calling thread.
    pub(crate) fn with_worker<T>(&self, work: impl FnOnce(&mut Worker) -> T) -> T {
        work(&mut self.workers[0].lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Hands out `items` in order to at most `jobs` workers.
    pub(crate) fn each<T>(
        &self,
        jobs: usize,
        items: impl Iterator<Item = T> + Send,
        work: impl Fn(&mut Worker, T) + Sync,
    ) {
        let queue = Mutex::new(items);
        self.pool.broadcast(|thread| {
            if thread.index() >= jobs {
                return;
            }
            let mut worker =
                self.workers[thread.index()].lock().unwrap_or_else(PoisonError::into_inner);
            let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
            while let Some(item) = next() {
                work(&mut worker, item);
            }
        });
    }

    /// `work`'s result for each of `items`, in their order.
    pub(crate) fn map<T: Sync, U: Send>(
        &self,
        jobs: usize,
        items: &[T],
        work: impl Fn(&mut Worker, &T) -> U + Sync,
    ) -> Vec<U> {
        let mut results: Vec<Option<U>> = items.iter().map(|_| None).collect();
        self.each(jobs, items.iter().zip(&mut results), |worker, (item, result)| {
            *result = Some(work(worker, item))
        });
        results.into_iter().flatten().collect()
    }
}
