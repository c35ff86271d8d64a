//! The control flow between a function's IR blocks.

use smallvec::SmallVec;

use super::lexer::Tokens;
use super::{IrBlockId, IrFunction};

/// A search that visits more blocks than this takes its goal to be reachable.
const MAX_VISITS: usize = 32;

impl<'a> IrFunction<'a> {
    /// The blocks that a block's terminator names.
    pub fn successors(self, block: IrBlockId) -> &'a [IrBlockId] {
        let body = self.body();
        let lists = body.successors.get_or_init(|| {
            let named_by = |block| {
                let tokens = Tokens::new(self.terminator(IrBlockId(block)).unwrap_or_default());
                tokens.filter_map(|token| self.operand_block(token)).collect()
            };
            (0..body.terminators.len() as u32).map(named_by).collect()
        });
        lists.get(block.index()).map_or(&[], |list| list)
    }

    /// Whether control may get from the start of any block of `from` to `to`. A search that reaches its cap
    /// answers yes. In LLVM this is `isPotentiallyReachable`.
    #[doc(alias = "isPotentiallyReachable")]
    pub fn may_reach(self, from: &[IrBlockId], to: IrBlockId) -> bool {
        let mut pending = SmallVec::<[IrBlockId; 16]>::from_slice(from);
        let mut visited = SmallVec::<[IrBlockId; MAX_VISITS]>::new();
        while let Some(block) = pending.pop() {
            if visited.contains(&block) {
                continue;
            }
            visited.push(block);
            if block == to || visited.len() == MAX_VISITS {
                return true;
            }
            pending.extend_from_slice(self.successors(block));
        }
        false
    }

    /// Whether a block may run more than once in a call.
    pub fn is_in_cycle(self, block: IrBlockId) -> bool {
        block.index() != 0 && self.may_reach(self.successors(block), block)
    }
}
