//! How many instructions a 64-bit constant takes.

/// Whether `MOVi64imm` expands to one or two instructions.
pub(super) fn takes_two_instructions_at_most(value: u64) -> bool {
    let halfwords = [0, 16, 32, 48].map(|shift| 0xffff_u64 << shift);
    let plain_halfwords = |value: u64| halfwords.iter().filter(|&&mask| value & mask == 0).count();
    // A `MOVK` can set one halfword after an `ORR` of a logical immediate has set the other three.
    let is_logical_but_for = |mask: u64| {
        [0, u64::MAX, value.rotate_left(32)]
            .into_iter()
            .any(|filler| is_logical(value & !mask | filler & mask))
    };
    plain_halfwords(value) >= 2
        || plain_halfwords(!value) >= 2
        || halfwords.into_iter().any(is_logical_but_for)
        || is_union_of_two_logicals(value)
        || is_union_of_two_logicals(!value)
        || logical_immediates().any(|logical| is_logical(value ^ logical))
}

/// Whether the value is a logical immediate: one rotated run of ones, repeated.
fn is_logical(value: u64) -> bool {
    let period = [2, 4, 8, 16, 32].into_iter().find(|&bits| value == value.rotate_left(bits)).unwrap_or(64);
    let runs = (value & !value.rotate_left(1)).count_ones();
    runs == 64 / period
}

/// Every value that [`is_logical`] accepts.
fn logical_immediates() -> impl Iterator<Item = u64> {
    [2, 4, 8, 16, 32, 64].into_iter().flat_map(|period: u32| {
        let each_period = u64::MAX / (u64::MAX >> (64 - period));
        (1..period).flat_map(move |ones| {
            (0..period).map(move |turn| ((each_period << ones).wrapping_sub(each_period)).rotate_left(turn))
        })
    })
}

/// Whether two `ORR`s can make the value. It covers the lowest run of ones, then the lowest run that is left,
/// each with the densest logical immediate that sets no other bit.
fn is_union_of_two_logicals(value: u64) -> bool {
    let value = value.rotate_right(value.trailing_ones());
    let cover_lowest = |uncovered: u64| {
        let from_run = value & (u64::MAX << (uncovered.trailing_zeros() % 64));
        let mut pattern = from_run & !from_run.wrapping_add(from_run & from_run.wrapping_neg());
        for distance in [32, 16, 8, 4, 2] {
            let denser = pattern | pattern.rotate_left(distance);
            if denser & !value != 0 {
                break;
            }
            pattern = denser;
        }
        uncovered & !pattern
    };
    cover_lowest(cover_lowest(value)) == 0
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[test]
    fn the_architecture_has_5334_logical_immediates() {
        assert_eq!(logical_immediates().filter(|&value| is_logical(value)).count(), 5334);
    }

    #[rstest]
    #[case::two_moves(0x1234_0000_5678_0000, true)]
    #[case::inverted_moves(0xffff_1234_ffff_5678, true)]
    #[case::pattern_and_one_halfword(0x5555_5555_1234_5555, true)]
    #[case::two_patterns(0x0101_01ff_ff01_0101, true)]
    #[case::three_moves(0x0000_1234_5678_9abc, false)]
    #[case::four_moves(0x1234_5678_9abc_def1, false)]
    fn short_constants(#[case] value: u64, #[case] is_short: bool) {
        assert_eq!(takes_two_instructions_at_most(value), is_short);
    }
}
