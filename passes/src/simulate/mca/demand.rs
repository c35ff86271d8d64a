//! The processor resources and scheduler buffers that one instruction consumes.

use rllc_mir::sched_model::{ResourceUse, SchedModel};

use super::resource_manager::{ResourceTable, bits};

/// Some cycles of one unit of a resource.
#[derive(Clone, Copy)]
pub(super) struct ResourceUsage {
    pub kind: usize,
    pub cycles: u32,
    /// How many of a group's members must be free, counting the instruction's other claims on them.
    pub free_members: u32,
    /// The instruction already takes every member, so these cycles reserve the whole group.
    pub reserves: bool,
}

#[derive(Default)]
pub(super) struct ResourceDemand {
    /// Plain resources first, then groups from the smallest.
    pub claims: Vec<ResourceUsage>,
    plain_count: usize,
    /// The plain resources that are claimed.
    pub plain: u64,
    /// The groups that must not be reserved.
    pub groups: u64,
    pub groups_overlap: bool,
    /// The resources in whose buffers it waits from dispatch to issue.
    pub queues: u64,
    /// The unbuffered resources, which it holds from dispatch.
    pub unqueued: u64,
    /// It has no buffer to wait in, so it must issue in the cycle of its dispatch.
    pub skips_queues: bool,
}

impl ResourceDemand {
    pub fn new(model: &SchedModel, table: &ResourceTable, uses: &[ResourceUse]) -> Self {
        let mut claims = Vec::new();
        // The cycles that a super-resource is listed with only because one of its sub-resources is used.
        let mut inherited = vec![0; table.kinds.len()];
        let mut buffered = 0;
        for used in uses.iter().filter(|used| used.release_at > 0) {
            let Some(kind) = table.position(used.resource.into()) else { continue };
            let cycles = used.release_at.into();
            claims.push(ResourceUsage { kind, cycles, free_members: 1, reserves: false });
            buffered |= 1 << kind;
            let outer = model.resources().get(usize::from(used.resource)).and_then(|it| it.super_resource());
            if let Some(outer) = outer.and_then(|outer| table.position(outer)) {
                inherited[outer] += cycles;
                buffered |= table.kinds[outer].groups;
            }
        }
        claims.sort_by_key(|claim| (table.kinds[claim.kind].members.count_ones(), claim.kind));

        let with_buffer = |wanted: fn(i32) -> bool| {
            bits(buffered)
                .filter(|&kind| wanted(table.kinds[kind].buffer_size))
                .fold(0, |all, kind| all | 1 << kind)
        };
        let mut demand = Self {
            queues: with_buffer(|size| size > 0),
            unqueued: with_buffer(|size| size == 0),
            ..Self::default()
        };
        demand.skips_queues = demand.unqueued != 0
            && claims.iter().all(|claim| matches!(table.kinds[claim.kind].buffer_size, 0 | 1));

        // The model lists each group with the cycles of everything inside it, which must not count twice.
        let mut grouped = 0;
        for position in 0..claims.len() {
            let mut claim = claims[position];
            let members = table.kinds[claim.kind].members;
            *(if members == 0 { &mut demand.plain } else { &mut demand.groups }) |= 1 << claim.kind;
            if claim.cycles == 0 {
                continue;
            }
            let inside = table.plain_members(claim.kind);
            for outer in
                claims[position + 1..].iter_mut().filter(|it| inside & !table.kinds[it.kind].members == 0)
            {
                outer.cycles =
                    outer.cycles.saturating_sub(claim.cycles.saturating_sub(inherited[claim.kind]));
                outer.free_members += 1;
            }
            if members != 0 && claim.free_members > members.count_ones() {
                (claim.reserves, claim.free_members) = (true, 0);
            }
            demand.groups_overlap |= grouped & members != 0;
            grouped |= members;
            demand.plain_count += usize::from(members == 0);
            demand.claims.push(claim);
        }
        demand
    }

    #[inline]
    pub fn group_claims(&self) -> &[ResourceUsage] {
        &self.claims[self.plain_count..]
    }

    /// For how long after issue it holds a resource.
    pub fn cycles_of(&self, kind: usize) -> u32 {
        self.claims.iter().find(|claim| claim.kind == kind).map_or(0, |claim| claim.cycles)
    }
}
