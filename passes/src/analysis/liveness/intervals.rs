//! LiveIntervals for one scheduling region, which stay valid while the region is reordered.
//!
//! No legal schedule changes which definition a use reads. So an interval is kept as a value, with
//! its defining node and its last user, and only the nodes' positions change.

use std::ops::Range;

use rllc_mir::{Instr, MachineFunction, RegOperand};
use rllc_mir::{LaneMask, PhysReg, RegUnit};
use smallvec::SmallVec;

use super::{Grain, LiveCursor, VirtRegOrUnit};

const NIL: u32 = u32::MAX;
/// Beyond the positions of all unscheduled nodes.
const FAR: i32 = 1 << 30;

/// A register that the region mentions.
pub struct Register {
    pub reg_or_unit: VirtRegOrUnit,
    /// The subranges: sets of lanes that every operand covers wholly or not at all, each with the value
    /// that is live in it during the walk.
    parts: SmallVec<[(LaneMask, u32); 1]>,
    first_value: u32,
    first_access: u32,
}

/// All that one node does to one register.
#[derive(Clone, Debug)]
pub struct Access {
    pub node: usize,
    /// A position in [`LiveIntervals::registers`].
    pub register: usize,
    pub read: LaneMask,
    /// The lanes written by operands that are not flagged dead.
    pub written: LaneMask,
    /// The lanes written by operands that are.
    pub dead_defs: LaneMask,
    /// Whether anything reads what is written.
    pub is_needed: bool,
    ended: LaneMask,
    values_read: Range<u32>,
    next_of_register: u32,
}

/// One value of some lanes, live from its definition to its last use: LLVM's `VNInfo` with its segment.
struct Value {
    lanes: LaneMask,
    def: u32,
    /// The user that now stands last.
    last: u32,
    /// How many users have not gone to the top.
    waiting: u32,
    /// The latest read, in the original order, whose node may not have gone to the top.
    cursor: u32,
    earliest_read: u32,
    next_of_register: u32,
}

struct Read {
    node: u32,
    value: u32,
    earlier: u32,
}

/// The intervals of one region. Its nodes are numbered in order, and the boundary is the last.
#[derive(Default)]
pub struct LiveIntervals {
    grain: Grain,
    registers: Vec<Register>,
    register_of_index: Vec<u32>,
    accesses: Vec<Access>,
    first_access: Vec<u32>,
    values: Vec<Value>,
    reads: Vec<Read>,
    /// The current position of each node, which serves as its slot index. Two more entries follow, for
    /// live-out and for live-in values.
    positions: Vec<i32>,
    placed: i32,
}

impl LiveIntervals {
    /// Starts again for a region. `live` stands after the boundary; without one, at the block's end.
    pub fn reset<'f>(
        &mut self,
        function: &MachineFunction,
        nodes: impl Iterator<Item = Option<Instr<'f>>>,
        live: &LiveCursor,
    ) {
        self.register_of_index.resize(VirtRegOrUnit::count(function), NIL);
        for register in self.registers.drain(..) {
            self.register_of_index[register.reg_or_unit.index(function)] = NIL;
        }
        self.grain = live.blocks().grain();
        self.accesses.clear();
        self.first_access.clear();
        for (node, instr) in nodes.enumerate() {
            self.first_access.push(self.accesses.len() as u32);
            for member in instr.into_iter().flat_map(Instr::bundle) {
                for (_, operand) in member.reg_operands() {
                    self.record(function, node, operand);
                }
            }
        }
        let boundary = self.first_access.len() as i32 - 1;
        self.first_access.push(self.accesses.len() as u32);
        self.positions.clear();
        self.positions.extend((0..boundary).chain([FAR, i32::MAX, i32::MIN]));
        self.placed = 0;
        self.find_values(live);
    }

    fn record(&mut self, function: &MachineFunction, node: usize, operand: RegOperand) {
        let reads = self.grain.reads(operand);
        let add = |this: &mut Self, reg_or_unit: VirtRegOrUnit, lanes: LaneMask, ended: LaneMask| {
            let access = this.access_for(function, node, reg_or_unit, lanes);
            if reads {
                access.read |= lanes;
            }
            if operand.is_def() {
                *if operand.is_dead() { &mut access.dead_defs } else { &mut access.written } |= lanes;
                access.ended |= ended;
            }
        };
        if !reads && operand.is_use() {
            return;
        }
        if let Some(reg) = operand.reg.virt() {
            let (lanes, ended) =
                (self.grain.lanes(function, reg, operand), self.grain.ended_by(function, operand));
            add(self, VirtRegOrUnit::Virtual(reg), lanes, ended);
        } else if let Some(reg) = operand.reg.phys() {
            for unit in allocatable_units(function, reg) {
                add(self, VirtRegOrUnit::Unit(unit), LaneMask::ALL, LaneMask::ALL);
            }
        }
    }

    #[inline]
    fn access_for(
        &mut self,
        function: &MachineFunction,
        node: usize,
        reg_or_unit: VirtRegOrUnit,
        lanes: LaneMask,
    ) -> &mut Access {
        let slot = &mut self.register_of_index[reg_or_unit.index(function)];
        if *slot == NIL {
            *slot = self.registers.len() as u32;
            let all = match reg_or_unit {
                VirtRegOrUnit::Virtual(reg) if self.grain == Grain::Lanes => function.lanes_of(reg),
                _ => LaneMask::ALL,
            };
            let parts = SmallVec::from_buf([(all, NIL)]);
            self.registers.push(Register { reg_or_unit, parts, first_value: NIL, first_access: NIL });
        }
        let register = &mut self.registers[*slot as usize];
        if self.grain == Grain::Lanes {
            for at in 0..register.parts.len() {
                let (inside, outside) = (register.parts[at].0 & lanes, register.parts[at].0 & !lanes);
                if inside.any() && outside.any() {
                    register.parts[at].0 = inside;
                    register.parts.push((outside, NIL));
                }
            }
        }
        if self.accesses.get(register.first_access as usize).is_none_or(|access| access.node != node) {
            let next_of_register = std::mem::replace(&mut register.first_access, self.accesses.len() as u32);
            self.accesses.push(Access {
                node,
                register: *slot as usize,
                read: LaneMask::NONE,
                written: LaneMask::NONE,
                dead_defs: LaneMask::NONE,
                is_needed: false,
                ended: LaneMask::NONE,
                values_read: 0..0,
                next_of_register,
            });
        }
        &mut self.accesses[register.first_access as usize]
    }

    /// Walks up the region. The last use of a value starts its interval, and its definition completes it.
    fn find_values(&mut self, live: &LiveCursor) {
        let (live_out_position, live_in_position) =
            (self.positions.len() as u32 - 2, self.positions.len() as u32 - 1);
        let Self { registers, accesses, values, reads, .. } = self;
        values.clear();
        reads.clear();
        let open = |values: &mut Vec<Value>, first_value: &mut u32, lanes: LaneMask, last: u32| {
            let next_of_register = std::mem::replace(first_value, values.len() as u32);
            values.push(Value {
                lanes,
                def: live_in_position,
                last,
                waiting: 0,
                cursor: NIL,
                earliest_read: NIL,
                next_of_register,
            });
            *first_value
        };
        for register in registers.iter_mut() {
            let live_out = live.lanes(register.reg_or_unit);
            for (lanes, value) in register.parts.iter_mut().filter(|part| (part.0 & live_out).any()) {
                *value = open(values, &mut register.first_value, *lanes, live_out_position);
            }
        }
        for access in accesses.iter_mut().rev() {
            let (register, node) = (&mut registers[access.register], access.node as u32);
            let first_read = reads.len() as u32;
            let can_hold = match register.reg_or_unit {
                VirtRegOrUnit::Virtual(reg) if self.grain == Grain::Lanes => live.blocks().written(reg),
                _ => LaneMask::ALL,
            };
            for (lanes, current) in &mut register.parts {
                if (*lanes & access.ended).any()
                    && let Some(value) = values.get_mut(std::mem::replace(current, NIL) as usize)
                {
                    // Lanes that an `undef` definition does not write hold no value.
                    value.lanes &= access.written | access.dead_defs;
                    value.def = node;
                    access.is_needed |= value.lanes.any();
                }
                if (*lanes & access.read & can_hold).any() {
                    if *current == NIL {
                        *current = open(values, &mut register.first_value, *lanes, node);
                    }
                    let (value, read) = (&mut values[*current as usize], reads.len() as u32);
                    match reads.get_mut(std::mem::replace(&mut value.earliest_read, read) as usize) {
                        Some(later) => later.earlier = read,
                        None => value.cursor = read,
                    }
                    value.waiting += 1;
                    reads.push(Read { node, value: *current, earlier: NIL });
                }
            }
            access.values_read = first_read..reads.len() as u32;
        }
    }

    pub fn grain(&self) -> Grain {
        self.grain
    }

    #[inline]
    pub fn registers(&self) -> &[Register] {
        &self.registers
    }

    /// What a node does to each of its registers.
    #[inline]
    pub fn accesses(&self, node: usize) -> &[Access] {
        &self.accesses[self.first_access[node] as usize..self.first_access[node + 1] as usize]
    }

    /// The accesses to a register, from the last in the original order.
    #[inline]
    pub fn accesses_of(&self, register: usize) -> impl Iterator<Item = &Access> + Clone {
        let at = |link: u32| self.accesses.get(link as usize);
        std::iter::successors(at(self.registers[register].first_access), move |access| {
            at(access.next_of_register)
        })
    }

    /// Makes an unscheduled node the last of those at the top.
    pub fn place_at_top(&mut self, node: usize) {
        self.placed += 1;
        self.positions[node] = self.placed - FAR;
        for read in self.reads_of(node) {
            let value = &mut self.values[self.reads[read].value as usize];
            value.waiting -= 1;
            while value.last as usize == node
                && let Some(read) = self.reads.get(value.cursor as usize)
            {
                if self.positions[read.node as usize] >= 0 {
                    value.last = read.node;
                } else {
                    value.cursor = read.earlier;
                }
            }
        }
    }

    /// Makes an unscheduled node the first of those at the bottom.
    pub fn place_at_bottom(&mut self, node: usize) {
        self.placed += 1;
        self.positions[node] = FAR - self.placed;
        for read in self.reads_of(node) {
            let value = &mut self.values[self.reads[read].value as usize];
            if self.positions[value.last as usize] < self.positions[node] {
                value.last = node as u32;
            }
        }
    }

    fn reads_of(&self, node: usize) -> Range<usize> {
        let accesses = self.accesses(node);
        let ends = accesses.last().zip(accesses.first());
        ends.map_or(0..0, |(last, first)| last.values_read.start as usize..first.values_read.end as usize)
    }

    #[inline]
    fn values_read(&self, access: &Access) -> impl Iterator<Item = &Value> {
        let reads = &self.reads[access.values_read.start as usize..access.values_read.end as usize];
        reads.iter().map(|read| &self.values[read.value as usize])
    }

    /// The lanes of the register's values for whose first and last position `covers` holds.
    #[inline]
    fn lanes_where(&self, register: usize, covers: impl Fn(i32, i32) -> bool) -> LaneMask {
        let at = |link: u32| self.values.get(link as usize);
        let values =
            std::iter::successors(at(self.registers[register].first_value), |it| at(it.next_of_register));
        union(values.filter(|it| covers(self.positions[it.def as usize], self.positions[it.last as usize])))
    }

    /// The lanes that are live just before the access, where its node now stands.
    pub fn live_before(&self, access: &Access) -> LaneMask {
        let here = self.positions[access.node];
        self.lanes_where(access.register, |start, end| start < here && here <= end)
    }

    /// The lanes that are live just after it.
    pub fn live_after(&self, access: &Access) -> LaneMask {
        let here = self.positions[access.node];
        self.lanes_where(access.register, |start, end| start <= here && here < end)
    }

    /// The lanes whose values outlive a read.
    #[inline]
    pub fn live_through(&self, access: &Access) -> LaneMask {
        let here = self.positions[access.node];
        match self.grain {
            Grain::Whole => union(self.values_read(access).filter(|it| it.last as usize != access.node)),
            Grain::Lanes => self.lanes_where(access.register, |start, end| start < here && here < end),
        }
    }

    /// The lanes that the access is the last to read, where its node now stands.
    #[inline]
    pub fn last_read(&self, access: &Access) -> LaneMask {
        union(self.values_read(access).filter(|it| it.last as usize == access.node))
    }

    /// The lanes that it would be the last to read if it went to the top now.
    #[inline]
    pub fn last_read_at_top(&self, access: &Access) -> LaneMask {
        union(self.values_read(access).filter(|it| it.last as usize == access.node && it.waiting == 1))
    }

    /// The nodes that read the same value as an access, itself included. It is meant for whole registers.
    pub fn readers_of_same_value(&self, access: &Access) -> impl Iterator<Item = usize> {
        self.readers(self.values_read(access).next())
    }

    /// The nodes that read the value which a whole register has after the region.
    pub fn readers_of_live_out(&self, register: usize) -> impl Iterator<Item = usize> {
        let at = |link: u32| self.values.get(link as usize);
        let mut values =
            std::iter::successors(at(self.registers[register].first_value), |it| at(it.next_of_register));
        self.readers(values.find(|value| self.positions[value.last as usize] == i32::MAX))
    }

    /// The readers of a value, though it may leave out those that have gone to the top.
    fn readers(&self, value: Option<&Value>) -> impl Iterator<Item = usize> {
        let at = |link: u32| self.reads.get(link as usize);
        std::iter::successors(value.and_then(|it| at(it.cursor)), move |read| at(read.earlier))
            .map(|it| it.node as usize)
    }
}

#[inline]
fn union<'a>(values: impl Iterator<Item = &'a Value>) -> LaneMask {
    values.fold(LaneMask::NONE, |lanes, value| lanes | value.lanes)
}

/// The units of a register that allocation may use; none if it is reserved or in no allocatable class.
#[inline]
pub fn allocatable_units(function: &MachineFunction, reg: PhysReg) -> impl Iterator<Item = RegUnit> + use<> {
    let counts = function.is_allocatable(reg);
    function.facts().reg_units(reg).take(if counts { usize::MAX } else { 0 })
}
