//! Where bits are kept: the cells of the machine, and the bits of them that a register operand names.
//!
//! A physical cell is a widest register that is no tuple, such as `$rax`, `$z0` or `$vgpr0`. A virtual register
//! is one cell, laid out like a member of its class. So it also has the bits that its class hides: the upper
//! half of a `gr32` is there, and a `SUBREG_TO_REG` brings it to light.

use std::cell::RefCell;
use std::rc::Rc;

use rllc_mir::facts::TargetFacts;
use rllc_mir::{
    FrameIndex, MachineFunction, PhysReg, RegClassId, RegConstraint, RegOperand, SubRegIdx, VReg,
};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// The width that stands for bits of which the tables give no count, such as a scalable vector's beyond its minimum.
const NOMINAL_BITS: u32 = 64;
/// A register with more units is a tuple.
const MOST_UNITS: usize = 8;
/// Two disjoint subregisters of this size make a tuple.
const ELEMENT_BITS: u32 = 32;
/// Above every bit of any cell.
pub(super) const CELL_END: u32 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Cell {
    Physical(PhysReg),
    Virtual(VReg),
    /// A private spill slot.
    Slot(FrameIndex),
}

/// A run of bits in a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Extent {
    pub cell: Cell,
    pub low: u32,
    pub width: u32,
}

impl Extent {
    pub fn all_of(cell: Cell) -> Self {
        Self { cell, low: 0, width: CELL_END }
    }

    pub fn end(self) -> u32 {
        self.low + self.width
    }

    /// The bits from `start` to `end`, both counted from the extent's own lowest bit.
    pub fn slice(self, start: u32, end: u32) -> Self {
        Self { low: self.low + start, width: end.saturating_sub(start), ..self }
    }
}

/// A register that is no tuple, or one element of a tuple.
#[derive(Clone, Copy, Debug)]
pub(super) struct Element {
    pub extent: Extent,
    /// The physical register that it is, or is laid out like. A generic register has none.
    pub model: Option<PhysReg>,
    /// How many bits of the widest register around it lie above it.
    pub bits_above: u32,
    /// Whether another register has some of those bits and none of its own, so that a write cannot spoil them.
    pub has_sibling: bool,
    /// The size of its largest class.
    class_bits: u32,
}

/// The registers between which a copy keeps every bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum File {
    /// The largest allocatable class of the cell.
    Class(RegClassId),
    Lone(PhysReg),
    Generic(RegConstraint),
}

/// The bits that a register operand names, lowest first.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub elements: SmallVec<[Element; 2]>,
    pub file: File,
    /// Whether it has a value for each lane of a wave.
    pub is_vector: bool,
    /// Whether the target vouches for the order of its bits in copies and in memory.
    pub is_plain: bool,
}

impl Layout {
    pub fn width(&self) -> u32 {
        self.elements.iter().map(|element| element.extent.width).sum()
    }

    /// How many of the bits count for a class. An `fr32` is the low 32 bits of an XMM register.
    pub fn width_in(&self, function: &MachineFunction, class: Option<RegClassId>) -> u32 {
        let bits = class.map(|class| function.subtarget().class_size_bits(class));
        match (&self.elements[..], bits) {
            // The sizes of classes of lane masks and condition bits say nothing of their registers.
            ([only], Some(bits)) if (8..only.class_bits).contains(&bits) => bits.min(only.extent.width),
            _ => self.width(),
        }
    }

    /// The extents of the lowest `width` bits.
    pub fn extents(&self, mut width: u32) -> impl Iterator<Item = Extent> {
        self.elements.iter().map_while(move |element| {
            let taken = width.min(element.extent.width);
            width -= taken;
            (taken != 0).then(|| element.extent.slice(0, taken))
        })
    }
}

/// The layouts of one subtarget's registers, worked out on demand.
pub(super) struct Storage<'a> {
    function: &'a MachineFunction,
    facts: &'static TargetFacts,
    tuples: RefCell<FxHashMap<PhysReg, bool>>,
    physical: RefCell<FxHashMap<PhysReg, Layout>>,
    /// These name the virtual register 0.
    by_class: RefCell<FxHashMap<(RegClassId, SubRegIdx), Option<Layout>>>,
    aliases: RefCell<FxHashMap<PhysReg, Rc<[PhysReg]>>>,
}

impl<'a> Storage<'a> {
    pub fn new(function: &'a MachineFunction) -> Self {
        Self {
            function,
            facts: function.facts(),
            tuples: RefCell::default(),
            physical: RefCell::default(),
            by_class: RefCell::default(),
            aliases: RefCell::default(),
        }
    }

    /// The layout of an operand of `function`. There is none for `$noreg`, or for a part that the register lacks.
    pub fn layout(&self, function: &MachineFunction, operand: RegOperand) -> Option<Layout> {
        let Some(reg) = operand.reg.virt() else {
            return Some(self.of_physical(self.facts.sub_reg(operand.reg.phys()?, operand.sub_reg)?));
        };
        let cell = Cell::Virtual(reg);
        let Some(class) = function.class_of(reg) else {
            let info = function.vreg(reg);
            let width = u32::try_from(info.ty?.bits()).ok().filter(|&width| width < CELL_END)?;
            let extent = Extent { cell, low: 0, width };
            let element =
                Element { extent, model: None, bits_above: 0, has_sibling: false, class_bits: width };
            let file = File::Generic(info.constraint);
            let layout = Layout { elements: smallvec![element], file, is_vector: false, is_plain: false };
            return (!operand.sub_reg.is_part()).then_some(layout);
        };
        let mut known = self.by_class.borrow_mut();
        let key = (class, operand.sub_reg);
        let mut layout = known.entry(key).or_insert_with(|| self.of_class(class, operand.sub_reg)).clone()?;
        for element in &mut layout.elements {
            element.extent.cell = cell;
        }
        Some(layout)
    }

    fn of_class(&self, class: RegClassId, part: SubRegIdx) -> Option<Layout> {
        let members = self.facts.class_members(class).iter().rev();
        let &model = members.max_by_key(|&&reg| self.facts.sub_regs(reg).count())?;
        let whole = self.of_physical(model);
        let mut layout = self.of_physical(self.facts.sub_reg(model, part)?);
        for Element { extent, .. } in &mut layout.elements {
            let position = whole.elements.iter().position(|other| other.extent.cell == extent.cell)?;
            let below = whole.elements[..position].iter().map(|other| other.extent.end() + other.bits_above);
            *extent =
                Extent { cell: Cell::Virtual(VReg(0)), low: extent.low + below.sum::<u32>(), ..*extent };
        }
        Some(layout)
    }

    pub fn of_physical(&self, reg: PhysReg) -> Layout {
        if let Some(known) = self.physical.borrow().get(&reg) {
            return known.clone();
        }
        let layout = if self.is_tuple(reg) { self.of_tuple(reg) } else { self.of_element(reg) };
        self.physical.borrow_mut().insert(reg, layout.clone());
        layout
    }

    fn of_tuple(&self, tuple: PhysReg) -> Layout {
        let facts = self.facts;
        let mut parts: Vec<_> = self.real_parts(tuple).filter(|&(_, part)| !self.is_tuple(part)).collect();
        let all = parts.clone();
        parts.retain(|&(_, part)| !all.iter().any(|&(_, outer)| facts.is_sub_reg(outer, part)));
        parts.sort_by_key(|&(index, _)| (facts.sub_reg_offset(index), index));
        let mut layouts = parts.into_iter().map(|(_, part)| self.of_physical(part));
        let Some(mut layout) = layouts.next() else { return self.of_element(tuple) };
        for next in layouts {
            layout.elements.extend(next.elements);
        }
        Layout { is_plain: false, ..layout }
    }

    fn of_element(&self, reg: PhysReg) -> Layout {
        let (facts, cell) = (self.facts, self.cell_of(reg));
        let cell_bits = self.cell_bits(cell);
        let index = facts.sub_reg_index(cell, reg);
        let low = index.and_then(|index| facts.sub_reg_offset(index)).unwrap_or(0).min(cell_bits - 1);
        let size = index.and_then(|index| facts.sub_reg_size(index));
        let width = size.unwrap_or(cell_bits).clamp(1, cell_bits - low);
        let element = Element {
            extent: Extent { cell: Cell::Physical(cell), low, width },
            model: Some(reg),
            bits_above: cell_bits - low - width,
            has_sibling: self.real_parts(cell).any(|(_, other)| !facts.regs_overlap(reg, other)),
            class_bits: self.class_bits(reg).unwrap_or(width),
        };
        let holders = facts.classes().filter(|&class| facts.class_contains(class, cell));
        let allocatable = holders.filter(|&class| facts.class_is_allocatable(class));
        let file = allocatable.max_by_key(|&class| facts.class_members(class).len());
        Layout {
            elements: smallvec![element],
            file: file.map_or(File::Lone(cell), File::Class),
            is_vector: self.function.target().has_exec_mask()
                && file.is_some_and(|class| facts.class_is_divergent(class)),
            is_plain: self.function.target().holds_plain_bits(self.function.subtarget(), reg),
        }
    }

    fn real_parts(&self, reg: PhysReg) -> impl Iterator<Item = (SubRegIdx, PhysReg)> + Clone {
        self.facts.indexed_sub_regs(reg).filter(|&(_, part)| !self.facts.reg_is_artificial(part))
    }

    fn is_tuple(&self, reg: PhysReg) -> bool {
        let facts = self.facts;
        let has_two_elements = || {
            let is_large = |&(index, _): &(SubRegIdx, PhysReg)| {
                facts.sub_reg_size(index).is_none_or(|size| size >= ELEMENT_BITS)
            };
            let large = self.real_parts(reg).filter(is_large);
            large.clone().any(|(_, one)| large.clone().any(|(_, other)| !facts.regs_overlap(one, other)))
        };
        facts.reg_units(reg).len() > MOST_UNITS
            || *self.tuples.borrow_mut().entry(reg).or_insert_with(has_two_elements)
    }

    fn cell_of(&self, reg: PhysReg) -> PhysReg {
        let facts = self.facts;
        let neighbours = facts.reg_units(reg).next().map_or(&[][..], |unit| facts.unit_regs(unit));
        let around =
            neighbours.iter().copied().filter(|&outer| !self.is_tuple(outer) && facts.is_sub_reg(outer, reg));
        let widest = around.clone().filter(|&one| !around.clone().any(|other| facts.is_sub_reg(other, one)));
        // PowerPC's `$r3` lies in both `$x3` and SPE's `$s3`. The one that is in more classes is the usual one.
        let class_count =
            |&outer: &PhysReg| facts.classes().filter(|&class| facts.class_contains(class, outer)).count();
        widest.max_by_key(class_count).unwrap_or(reg)
    }

    fn class_bits(&self, reg: PhysReg) -> Option<u32> {
        let classes = self.facts.classes().filter(|&class| self.facts.class_contains(class, reg));
        classes.map(|class| self.function.subtarget().class_size_bits(class)).max()
    }

    fn cell_bits(&self, cell: PhysReg) -> u32 {
        let facts = self.facts;
        let own = self.class_bits(cell).unwrap_or(NOMINAL_BITS).max(1);
        // `$z0` is listed with the size of `$q0`, and only its units show that it has more.
        let hides_bits = self.real_parts(cell).any(|(index, part)| {
            facts.sub_reg_size(index).is_some_and(|size| size >= own)
                && facts.reg_units(part).len() < facts.reg_units(cell).len()
        });
        if hides_bits { own + NOMINAL_BITS } else { own }
    }

    /// The other cells that share bits with a cell, in a way that no subregister index describes.
    pub fn aliases(&self, cell: PhysReg) -> Rc<[PhysReg]> {
        let list = || {
            let neighbours = self.facts.reg_units(cell).flat_map(|unit| self.facts.unit_regs(unit)).copied();
            let mut cells: Vec<_> =
                neighbours.filter(|&reg| !self.is_tuple(reg)).map(|reg| self.cell_of(reg)).collect();
            cells.sort_unstable();
            cells.dedup();
            cells.into_iter().filter(|&other| other != cell).collect()
        };
        self.aliases.borrow_mut().entry(cell).or_insert_with(list).clone()
    }

    /// How many of a cell's lowest bits lie in a register for which `is_kept` holds.
    pub fn kept_bits(&self, cell: PhysReg, is_kept: impl Fn(PhysReg) -> bool) -> u32 {
        if is_kept(cell) {
            return CELL_END;
        }
        let kept = self.real_parts(cell).filter(|&(_, part)| is_kept(part));
        let extents = kept.map(|(_, part)| self.of_physical(part).elements[0].extent);
        extents
            .filter(|extent| extent.cell == Cell::Physical(cell) && extent.low == 0)
            .map(Extent::end)
            .max()
            .unwrap_or(0)
    }
}
