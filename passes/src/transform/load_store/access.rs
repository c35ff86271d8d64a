//! An access whose address is a register plus a constant.

use rllc_mir::{Instr, InstrId, Reg};

/// What the memory query says of such an access. It holds no operand flags, which edits may change.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub id: InstrId,
    pub loads: bool,
    /// The register that is loaded or stored. Of a pair, it is the second.
    pub data: Reg,
    pub base: Reg,
    /// The position of the base. The data stands just before it.
    pub base_position: usize,
    /// Bytes from the base. It fits in 32 bits, so sums of offsets do not overflow.
    pub offset: i64,
    /// Bytes that are touched, or 0 if that is unknown.
    pub width: i64,
}

impl Access {
    pub fn of(instr: Instr<'_>) -> Option<Self> {
        let access = instr.mem_access().ok()?;
        let (&[base_position], None, None) = (&*access.bases, access.index, access.symbol) else {
            return None;
        };
        let physical = |position| instr.whole_reg(position).filter(|reg| reg.is_physical());
        Some(Self {
            id: instr.id(),
            loads: !instr.may_store(),
            data: physical(base_position.checked_sub(1)?)?,
            base: physical(base_position)?,
            base_position,
            offset: i32::try_from(access.offset).ok()?.into(),
            width: i32::try_from(access.width.map_or(0, |width| width.bytes)).ok()?.into(),
        })
    }

    pub fn data_position(self) -> usize {
        self.base_position - 1
    }

    /// Whether one of two equally wide accesses ends where the other starts.
    pub fn is_next_to(self, other: Self) -> bool {
        self.width == other.width && (self.offset - other.offset).abs() == self.width
    }

    /// The two accesses, the one at the lower address first.
    pub fn by_address(self, other: Self) -> [Self; 2] {
        if self.offset < other.offset { [self, other] } else { [other, self] }
    }
}
