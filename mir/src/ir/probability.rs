//! Edge probabilities, in LLVM's fixed point.

/// The chance of taking an edge, as a numerator over 2³¹.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(alias = "BranchProbability")]
pub struct Probability(pub u32);

impl Probability {
    /// Never.
    pub const ZERO: Self = Self(0);
    /// Always.
    pub const ONE: Self = Self(1 << 31);
    /// Not stated: normalising gives it an even share of what the other edges leave.
    pub const UNKNOWN: Self = Self(u32::MAX);

    /// `part / whole`, rounded to the nearest, and at most one.
    pub fn ratio(part: u64, whole: u64) -> Self {
        let (part, whole) = (u128::from(part.min(whole)), u128::from(whole.max(1)));
        Self((((part << 31) + whole / 2) / whole) as u32)
    }

    /// Rescales the probabilities of one block's edges so that they sum to one.
    pub fn normalize(edges: &mut [Self]) {
        if edges.is_empty() {
            return;
        }
        let one = u64::from(Self::ONE.0);
        let unknown = edges.iter().filter(|&&edge| edge == Self::UNKNOWN).count() as u64;
        let sum: u64 =
            edges.iter().filter(|&&edge| edge != Self::UNKNOWN).map(|edge| u64::from(edge.0)).sum();
        if let Some(share) = one.saturating_sub(sum).checked_div(unknown) {
            for edge in edges.iter_mut().filter(|edge| **edge == Self::UNKNOWN) {
                edge.0 = share as u32;
            }
            if sum <= one {
                return;
            }
        }
        if sum == 0 {
            edges.fill(Self::ratio(1, edges.len() as u64));
        } else if sum != one {
            for edge in edges.iter_mut() {
                *edge = Self::ratio(u64::from(edge.0), sum);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::weights(&[1, 3], &[0x2000_0000, 0x6000_0000])]
    #[case::all_zero_rounds_up(&[0, 0, 0], &[0x2aaa_aaab; 3])]
    #[case::all_unknown_rounds_down(&[u32::MAX; 3], &[0x2aaa_aaaa; 3])]
    #[case::unknown_takes_the_rest(&[0x2000_0000, u32::MAX], &[0x2000_0000, 0x6000_0000])]
    fn normalizing(#[case] before: &[u32], #[case] after: &[u32]) {
        let mut edges: Vec<_> = before.iter().copied().map(Probability).collect();
        Probability::normalize(&mut edges);
        assert_eq!(edges.iter().map(|edge| edge.0).collect::<Vec<_>>(), after);
    }
}
