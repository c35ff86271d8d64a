//! The ResourceManager: which processor resource units are free, and which one an instruction gets.

use std::ops::Range;

use rllc_mir::sched_model::SchedModel;
use smallvec::SmallVec;

use super::demand::{ResourceDemand, ResourceUsage};

/// The positions of the bits that are on.
pub(super) fn bits(mask: u64) -> impl Iterator<Item = usize> {
    let nonzero = |rest: u64| (rest != 0).then_some(rest);
    std::iter::successors(nonzero(mask), move |rest| nonzero(rest & (rest - 1)))
        .map(|rest| rest.trailing_zeros() as usize)
}

fn highest(mask: u64) -> u64 {
    mask.checked_ilog2().map_or(0, |bit| 1 << bit)
}

/// A resource of the model, known by its position among [`ResourceTable::kinds`].
pub(super) struct ProcResource {
    pub name: &'static str,
    pub units: u32,
    pub buffer_size: i32,
    /// For a group, a bit for each member.
    pub members: u64,
    /// A bit for each group that this is a member of.
    pub groups: u64,
    /// Where its units start among all units.
    pub first_unit: usize,
}

impl ProcResource {
    /// The positions of a plain resource's units among all units.
    pub fn unit_range(&self) -> Range<usize> {
        self.first_unit..self.first_unit + self.units as usize
    }
}

/// A model's resources, numbered so that a set of them fits in one word. Resource groups come after the
/// plain resources.
pub(super) struct ResourceTable {
    pub kinds: Vec<ProcResource>,
    /// For each of the model's numbers, the position among `kinds`.
    positions: Vec<Option<usize>>,
    pub unit_count: usize,
}

impl ResourceTable {
    pub fn new(model: &SchedModel) -> Self {
        let resources = model.resources();
        let mut order: Vec<usize> =
            (0..resources.len()).filter(|&number| resources[number].units() > 0).collect();
        order.sort_by_key(|&number| resources[number].is_group());
        debug_assert!(order.len() <= u64::BITS as usize, "a set of resources must fit in one word");
        let mut table = Self { kinds: Vec::new(), positions: vec![None; resources.len()], unit_count: 0 };
        for (position, &number) in order.iter().take(u64::BITS as usize).enumerate() {
            let resource = &resources[number];
            let members = model.members(resource).iter().filter_map(|&member| table.position(member.into()));
            let members = members.fold(0, |mask, member| mask | table.plain_members(member));
            for member in bits(members) {
                table.kinds[member].groups |= 1 << position;
            }
            let (name, units, first_unit) =
                (model.resource_name(resource), resource.units(), table.unit_count);
            table.kinds.push(ProcResource {
                name,
                units,
                buffer_size: resource.buffer_size(),
                members,
                groups: 0,
                first_unit,
            });
            table.positions[number] = Some(position);
            table.unit_count += if members == 0 { units as usize } else { 0 };
        }
        table
    }

    pub fn position(&self, resource: usize) -> Option<usize> {
        *self.positions.get(resource)?
    }

    /// A group's members, or a plain resource itself.
    pub fn plain_members(&self, kind: usize) -> u64 {
        match self.kinds[kind].members {
            0 => 1 << kind,
            members => members,
        }
    }
}

/// Round-robin selection among units, from the highest bit down. A unit that was taken out of turn is
/// skipped in the next round.
///
/// LLC-QUIRK: llvm-mca selects in exactly this order, and its cycle counts depend on it.
#[derive(Clone, Copy)]
struct DefaultResourceStrategy {
    choices: u64,
    round: u64,
    out_of_turn: u64,
}

impl DefaultResourceStrategy {
    fn start_round(&mut self) {
        self.round = self.choices & !std::mem::take(&mut self.out_of_turn);
    }

    fn pick(&mut self, free: u64) -> u64 {
        if free & self.round == 0 {
            self.start_round();
        }
        if free & self.round == 0 {
            self.round = self.choices;
        }
        let choice = highest(free & self.round);
        self.round &= choice | choice.wrapping_sub(1);
        choice
    }

    fn note_taken(&mut self, choice: u64) {
        if choice > self.round {
            self.out_of_turn |= choice;
        } else {
            self.round &= !choice;
            if self.round == 0 {
                self.start_round();
            }
        }
    }
}

struct Release {
    cycle: u64,
    kind: usize,
    /// The bit of the unit; 0 ends a group's reservation.
    unit: u64,
}

pub(super) struct ResourceManager<'p> {
    kinds: &'p [ProcResource],
    /// For each plain resource, a bit for each free unit.
    free_units: Vec<u64>,
    rotations: Vec<DefaultResourceStrategy>,
    /// The plain resources that have a free unit.
    free: u64,
    reserved_groups: u64,
    releases: Vec<Release>,
    next_release: u64,
}

impl<'p> ResourceManager<'p> {
    pub fn new(table: &'p ResourceTable) -> Self {
        let all_units = |kind: &ProcResource| u64::MAX >> u64::BITS.saturating_sub(kind.units);
        let choices = |kind: &ProcResource| if kind.members == 0 { all_units(kind) } else { kind.members };
        let rotation = |choices| DefaultResourceStrategy { choices, round: choices, out_of_turn: 0 };
        Self {
            kinds: &table.kinds,
            free_units: table.kinds.iter().map(all_units).collect(),
            rotations: table.kinds.iter().map(choices).map(rotation).collect(),
            free: u64::MAX,
            reserved_groups: 0,
            releases: Vec::new(),
            next_release: u64::MAX,
        }
    }

    /// Adds its part of the pipeline's state.
    pub fn describe(&self, now: u64, state: &mut Vec<u64>) {
        let Self { kinds: _, free_units, rotations, free, reserved_groups, releases, next_release: _ } = self;
        state.extend(free_units.iter().chain([free, reserved_groups]));
        state.extend(rotations.iter().flat_map(|rotation| [rotation.round, rotation.out_of_turn]));
        state.push(releases.len() as u64);
        state.extend(releases.iter().flat_map(|it| [it.cycle.wrapping_sub(now), it.kind as u64, it.unit]));
    }

    /// The first cycle in which something becomes free.
    pub fn next_release(&self) -> u64 {
        self.next_release
    }

    pub fn advance_to(&mut self, now: u64) {
        if now < self.next_release {
            return;
        }
        self.next_release = u64::MAX;
        self.releases.retain(|release| {
            if release.cycle > now {
                self.next_release = self.next_release.min(release.cycle);
            } else if release.unit == 0 {
                self.reserved_groups &= !(1 << release.kind);
            } else {
                self.free_units[release.kind] |= release.unit;
                self.free |= 1 << release.kind;
            }
            release.cycle > now
        });
    }

    /// The resources that keep an instruction from issuing; none if it can. An idle processor takes
    /// any instruction, even one for which its model has too few units.
    #[inline]
    pub fn blockers(&self, demand: &ResourceDemand) -> u64 {
        let mut busy = demand.plain & !self.free;
        for claim in demand.group_claims() {
            let kind = &self.kinds[claim.kind];
            let is_reserved = self.reserved_groups >> claim.kind & 1 != 0 && kind.buffer_size != 0;
            if is_reserved || !has_at_least(kind.members & self.free, claim.free_members) {
                busy |= kind.members;
            }
        }
        if busy == 0 {
            busy = demand.groups & self.reserved_groups;
        }
        if busy == 0 && demand.groups_overlap {
            busy = self.contested(demand);
        }
        if self.releases.is_empty() { 0 } else { busy }
    }

    /// The members of each group that the instruction's earlier claims would leave with nothing.
    fn contested(&self, demand: &ResourceDemand) -> u64 {
        let (mut taken, mut used_up, mut busy) = (SmallVec::<[usize; 8]>::new(), 0, 0);
        for claim in demand.claims.iter().filter(|claim| !claim.reserves) {
            let free = self.free_choices(claim);
            let Some(kind) = (free & !used_up).checked_ilog2().map(|bit| bit as usize) else {
                busy |= free;
                continue;
            };
            taken.push(kind);
            let times_taken = taken.iter().filter(|&&other| other == kind).count() as u32;
            if !has_at_least(self.free_units[kind], times_taken + 1) {
                used_up |= 1 << kind;
            }
        }
        busy
    }

    fn free_choices(&self, claim: &ResourceUsage) -> u64 {
        let members = self.kinds[claim.kind].members;
        self.free & if members == 0 { 1 << claim.kind } else { members }
    }

    /// Takes the units that an instruction needs, and calls `booked` with each unit and its cycles.
    #[inline]
    pub fn issue(&mut self, demand: &ResourceDemand, now: u64, mut booked: impl FnMut(usize, u32)) {
        // Where groups overlap, the one with the fewest choices goes first.
        let mut deferred = SmallVec::<[&ResourceUsage; 8]>::new();
        for claim in &demand.claims {
            if demand.groups_overlap && !claim.reserves && has_at_least(self.free_choices(claim), 2) {
                deferred.push(claim);
            } else {
                self.book(claim, now, &mut booked);
            }
        }
        while !deferred.is_empty() {
            deferred.sort_by_key(|claim| (self.free_choices(claim).count_ones(), claim.kind));
            let mut is_first = true;
            deferred.retain(|claim| {
                let goes_now = std::mem::take(&mut is_first) || !has_at_least(self.free_choices(claim), 2);
                if goes_now {
                    self.book(claim, now, &mut booked);
                }
                !goes_now
            });
        }
    }

    #[inline]
    fn book(&mut self, claim: &ResourceUsage, now: u64, booked: &mut impl FnMut(usize, u32)) {
        let cycle = now + u64::from(claim.cycles);
        let (mut kind, mut unit) = (claim.kind, 0);
        if claim.reserves {
            self.reserved_groups |= 1 << kind;
        } else {
            let choices = self.free_choices(claim);
            if choices == 0 {
                return;
            }
            if self.kinds[kind].members != 0 {
                kind = self.rotations[kind].pick(choices).trailing_zeros() as usize;
            }
            unit = self.take_unit(kind);
            booked(self.kinds[kind].first_unit + unit.trailing_zeros() as usize, claim.cycles);
        }
        self.releases.push(Release { cycle, kind, unit });
        self.next_release = self.next_release.min(cycle);
    }

    #[inline]
    fn take_unit(&mut self, kind: usize) -> u64 {
        let mut unit = 1;
        if self.kinds[kind].units > 1 {
            unit = self.rotations[kind].pick(self.free_units[kind]);
            self.rotations[kind].note_taken(unit);
        }
        self.free_units[kind] &= !unit;
        if self.free_units[kind] == 0 {
            self.free &= !(1 << kind);
            for group in bits(self.kinds[kind].groups) {
                self.rotations[group].note_taken(1 << kind);
            }
        }
        unit
    }
}

#[inline]
fn has_at_least(mask: u64, count: u32) -> bool {
    count == 0 || (1..count).fold(mask, |rest, _| rest & rest.wrapping_sub(1)) != 0
}
