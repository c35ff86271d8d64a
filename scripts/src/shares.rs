//! Printing for how many cases a claim holds.

use std::fmt::Display;

pub fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

/// Prints the share of hits, and returns it in percent: 0 if there is no case.
pub fn print_share(claim: &str, hits: usize, total: usize) -> f64 {
    println!("{claim}: {hits} of {total} ({:.2}%)", percent(hits, total));
    percent(hits, total)
}

/// Lists the misses, then the share of hits. Returns whether there is no miss.
pub fn report<T: Display>(claim: &str, cases: impl IntoIterator<Item = (T, bool)>) -> bool {
    let (hits, misses): (Vec<_>, Vec<_>) = cases.into_iter().partition(|(_, holds)| *holds);
    for (case, _) in misses.iter() {
        println!("  miss: {case}");
    }
    print_share(claim, hits.len(), hits.len() + misses.len());
    misses.is_empty()
}
