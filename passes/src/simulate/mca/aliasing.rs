//! Which accesses of a repeating run must wait for earlier ones, by the memory queries.

use rllc_mir::{Instr, Reg};
use rustc_hash::FxHashSet;

use super::program::InstrDesc;
use crate::analysis::alias::{AliasAnalysis, AliasFacts, Disjoint};

/// How many earlier accesses each one is compared with.
const LOOK_BACK: usize = 64;

/// Fills in each instruction's `alias_distances`.
pub(super) fn link_accesses(ops: &mut [InstrDesc<'_>]) {
    let alias = AliasAnalysis::new(AliasFacts::All);
    let accesses: Vec<usize> = (0..ops.len()).filter(|&at| ops[at].loads || ops[at].stores).collect();
    let mut changes = Changes::default();
    for (rank, &at) in accesses.iter().enumerate() {
        let younger = ops[at].instr;
        let (mut distances, mut scanned) = (Vec::new(), 0);
        changes.clear();
        for &older_at in accesses[..rank].iter().rev().chain(accesses[rank..].iter().rev()).take(LOOK_BACK) {
            let distance = if older_at < at { at - older_at } else { at + ops.len() - older_at };
            let has_one_store = ops[at].stores || ops[older_at].stores;
            for back in scanned + 1..=distance {
                changes.add(&ops[(at + ops.len() - back) % ops.len()]);
            }
            scanned = distance;
            if has_one_store && !are_disjoint(&alias, ops[older_at].instr, younger, &changes, older_at >= at)
            {
                distances.push(distance as u32);
            }
        }
        ops[at].alias_distances = distances;
    }
}

/// The registers that are written between two accesses.
#[derive(Default)]
struct Changes {
    regs: FxHashSet<Reg>,
    /// A PHI has given some register its next value.
    passed_phi: bool,
}

impl Changes {
    fn clear(&mut self) {
        self.regs.clear();
        self.passed_phi = false;
    }

    fn add(&mut self, op: &InstrDesc<'_>) {
        self.passed_phi |= !op.forwards.is_empty();
        self.regs.extend(op.instr.defs().map(|def| def.reg));
    }

    fn may_move(&self, access: Instr<'_>) -> bool {
        let Ok(address) = access.base_offset_width() else { return true };
        let mut bases = address.bases.iter().filter_map(|&index| access.reg(index));
        bases.any(|base| match base.phys() {
            Some(base) => access.facts().aliases(base).any(|other| self.regs.contains(&other.into())),
            None => self.passed_phi || self.regs.contains(&base),
        })
    }
}

/// Offsets prove two accesses disjoint only while their base register holds one value. The same goes for
/// the IR's offsets and alias scopes, which describe a single iteration.
fn are_disjoint(
    alias: &AliasAnalysis,
    older: Instr<'_>,
    younger: Instr<'_>,
    changes: &Changes,
    wraps: bool,
) -> bool {
    let base_stays = !changes.may_move(younger);
    let verdict = match (alias.compare(older, younger, true), older.mem_operands(), younger.mem_operands()) {
        (Ok(Disjoint::Target), ..) if base_stays => return true,
        (Ok(Disjoint::Target), [first], [second]) => {
            alias.compare_operands(older.function(), first, second, true)
        }
        (Ok(Disjoint::Target), ..) => return false,
        (verdict, ..) => verdict,
    };
    verdict.is_ok_and(|why| {
        !wraps
            || !matches!(why, Disjoint::Offsets | Disjoint::Scopes)
            || base_stays && !changes.may_move(older)
    })
}
