//! Many stores, arranged so that a load need be compared with only a few.

use rllc_mir::{Footprint, Instr, InstrId, MachineFunction, Opcode, Operand, RegFlags, RegOperand};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::reason::Obstacle;
use crate::analysis::alias::{AliasAnalysis, Object};

/// Up to this many stores are simply compared one by one.
pub(super) const FEW_STORES: usize = 64;
/// Two offsets of less than this are too close for one access to wrap round to the other.
const MAX_OFFSET: u64 = 1 << 30;

type Objects = SmallVec<[Object; 2]>;

pub(super) struct StoreIndex {
    groups: Vec<Group>,
}

/// The stores into the same objects of the IR; without objects, those of which nothing is known.
#[derive(Default)]
struct Group {
    objects: Objects,
    rows: Vec<Row>,
}

/// Stores that differ only in their offset from one base, sorted by it; without a base, any stores.
struct Row {
    base: Option<Operand>,
    stores: Vec<(i64, InstrId)>,
}

impl StoreIndex {
    pub fn new(function: &MachineFunction, aliases: &AliasAnalysis, stores: Vec<InstrId>) -> Self {
        if stores.len() <= FEW_STORES {
            let row = Row { base: None, stores: stores.into_iter().map(|id| (0, id)).collect() };
            return Self { groups: vec![Group { objects: Objects::new(), rows: vec![row] }] };
        }
        let mut groups: Vec<Group> = Vec::new();
        let mut group_of: FxHashMap<Objects, usize> = FxHashMap::default();
        let mut row_of: FxHashMap<(usize, Option<(Operand, Opcode)>), usize> = FxHashMap::default();
        for store in stores.into_iter().map(|id| function.instr(id)) {
            let group = *group_of.entry(objects_of(aliases, store)).or_insert_with_key(|objects| {
                groups.push(Group { objects: objects.clone(), rows: Vec::new() });
                groups.len() - 1
            });
            let (base, offset) = plain_address(store).unzip();
            let rows = &mut groups[group].rows;
            let row = *row_of.entry((group, base.map(|base| (base, store.opcode())))).or_insert_with(|| {
                rows.push(Row { base, stores: Vec::new() });
                rows.len() - 1
            });
            rows[row].stores.push((offset.unwrap_or(0), store.id()));
        }
        for row in groups.iter_mut().flat_map(|group| &mut group.rows) {
            row.stores.sort_unstable();
        }
        Self { groups }
    }

    /// Checks that no store may overlap the load. For a group of other objects, one store is enough to ask about.
    /// For a row with the load's base, the nearest store on either side is.
    pub fn check(&self, aliases: &AliasAnalysis, load: Instr<'_>) -> Result<(), Obstacle> {
        let compare = |&(_, store): &(i64, InstrId)| {
            let verdict = aliases.compare(load.function().instr(store), load, false);
            verdict.map(drop).map_err(|cause| Obstacle::Store(store, cause))
        };
        let knows_objects = self.groups.iter().any(|group| !group.objects.is_empty());
        let objects = if knows_objects { objects_of(aliases, load) } else { Objects::new() };
        let address = plain_address(load);
        for group in &self.groups {
            let is_elsewhere = !group.objects.is_empty()
                && !objects.is_empty()
                && !objects.iter().any(|object| group.objects.contains(object));
            for row in group.rows.iter().take(if is_elsewhere { 1 } else { usize::MAX }) {
                let telling = match address.filter(|&(base, _)| Some(base) == row.base) {
                    _ if is_elsewhere => 0..1,
                    Some((_, offset)) => {
                        let above = row.stores.partition_point(|&(at, _)| at < offset);
                        above.saturating_sub(1)..row.stores.len().min(above + 1)
                    }
                    None => 0..row.stores.len(),
                };
                row.stores[telling].iter().try_for_each(compare)?;
            }
        }
        Ok(())
    }
}

/// The objects of the IR that an instruction accesses, if they are all known.
fn objects_of(aliases: &AliasAnalysis, instr: Instr<'_>) -> Objects {
    let objects = aliases.instr_objects(instr).into_iter().map(|found| found.object);
    objects
        .map(|object| matches!(object, Object::Ir(_)).then_some(object))
        .collect::<Option<_>>()
        .unwrap_or_default()
}

/// The base and offset of an access to one run of bytes, whose length the opcode fixes, from a base that
/// never changes.
fn plain_address(instr: Instr<'_>) -> Option<(Operand, i64)> {
    let access = instr.mem_access().ok()?;
    let &[position] = &*access.bases else { return None };
    let base = match *instr.operand(position)? {
        Operand::Reg(base) => {
            RegOperand::new(base.reg.virt()?, RegFlags::empty()).with_sub_reg(base.sub_reg).into()
        }
        other => other,
    };
    let is_plain = access.footprint == Footprint::Whole
        && access.width.is_some_and(|width| !width.scalable)
        && !(access.width_is_stated || access.scalable || access.touches_more)
        && (access.index.is_none() && access.symbol.is_none() && access.segment.is_none())
        && access.offset.unsigned_abs() < MAX_OFFSET;
    is_plain.then_some((base, access.offset))
}
