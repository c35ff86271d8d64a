//! Tables of opposites: each entry is a pair that reads both ways.

fn both_ways<T: Copy>(pairs: &[(T, T)]) -> impl Iterator<Item = (T, T)> {
    pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)])
}

/// The other item of the pair that has `item`.
pub(crate) fn partner<T: Copy + PartialEq>(pairs: &[(T, T)], item: T) -> Option<T> {
    both_ways(pairs).find(|&(one, _)| one == item).map(|(_, other)| other)
}

/// Finds the first listed substring that `name` contains, and replaces it with its partner.
pub(crate) fn with_partner_part(pairs: &[(&str, &str)], name: &str) -> Option<String> {
    let (part, partner) = both_ways(pairs).find(|(part, _)| name.contains(part))?;
    Some(name.replacen(part, partner, 1))
}
