//! Spreads work on many files over the cores.

use std::sync::Mutex;
use std::thread;

/// The size does not depend on the machine, so no result does.
const FILES_IN_A_SHARE: usize = 32;

/// That of a main thread, since checks recurse as deep as a schema nests.
const STACK_BYTES: usize = 8 << 20;

/// What `work` makes of each share of the files, in their order.
pub fn in_shares<T: Sync, R: Send>(files: &[T], work: &(dyn Fn(&[T]) -> R + Sync)) -> Vec<R> {
    let shares = files.chunks(FILES_IN_A_SHARE);
    if shares.len() < 2 {
        return shares.map(work).collect();
    }
    let threads = thread::available_parallelism().map_or(1, usize::from).min(shares.len());
    let mut results: Vec<_> = shares.clone().map(|_| None).collect();
    let queue = Mutex::new(shares.zip(&mut results));
    let next = || queue.lock().ok()?.next();
    let drain = || {
        while let Some((share, result)) = next() {
            *result = Some(work(share));
        }
    };
    thread::scope(|scope| {
        for _ in 1..threads {
            // If no thread can be had, this one does its part.
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, drain).ok();
        }
        drain();
    });
    results.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_is_worked_on_once_and_the_order_is_kept() {
        for count in [0, 1, 32, 33, 1000] {
            let files: Vec<usize> = (0..count).collect();
            assert_eq!(in_shares(&files, &<[usize]>::to_vec).concat(), files);
        }
    }
}
