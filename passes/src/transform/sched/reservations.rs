//! The reservations of the resources with a buffer size of 0, as seen from one SchedBoundary.

use std::ops::Range;

use rllc_mir::sched_model::{ResourceUse, SchedModel};

use super::graph::Side;

/// How many busy spans are remembered for each unit.
const SPANS_KEPT: usize = 10;

#[derive(Clone, Default)]
struct Unit {
    /// From the top, the cycle in which it is released; from the bottom, that in which it was taken.
    edge: Option<u32>,
    /// The sorted spans in which it is busy, for a model that enables intervals (LLVM's
    /// `ResourceSegments`).
    spans: Vec<Range<i64>>,
}

pub(super) struct ReservedResources {
    side: Side,
    units: Vec<Unit>,
    first_unit: Vec<usize>,
    is_blank: bool,
}

impl ReservedResources {
    pub fn new(model: &SchedModel, side: Side) -> Self {
        let (mut first_unit, mut count) = (Vec::new(), 0);
        for resource in model.resources() {
            first_unit.push(count);
            count += resource.units() as usize;
        }
        Self { side, units: vec![Unit::default(); count], first_unit, is_blank: true }
    }

    pub fn reset(&mut self) {
        if !std::mem::replace(&mut self.is_blank, true) {
            self.units.fill(Unit::default());
        }
    }

    fn span(&self, cycle: i64, wanted: ResourceUse) -> Range<i64> {
        let (acquire, release) = (i64::from(wanted.acquire_at), i64::from(wanted.release_at));
        if self.side == Side::Top {
            cycle + acquire..cycle + release
        } else {
            cycle - release + 1..cycle - acquire + 1
        }
    }

    fn unit_free_at(&self, model: &SchedModel, unit: usize, wanted: ResourceUse, now: u32) -> u32 {
        let Some(Unit { edge, spans }) = self.units.get(unit) else { return now };
        if model.machine().books_intervals() {
            let step_over = |cycle: i64, busy: &Range<i64>| {
                let span = self.span(cycle, wanted);
                let collides = !span.is_empty() && span.start < busy.end && busy.start < span.end;
                if collides { cycle + busy.end - span.start } else { cycle }
            };
            return spans.iter().fold(now.into(), step_over) as u32;
        }
        edge.map_or(now, |edge| {
            if self.side == Side::Top { edge } else { now.max(edge + u32::from(wanted.release_at)) }
        })
    }

    /// The first cycle in which `wanted`, one of an instruction's `uses`, can be met, and by which unit.
    fn first_free(
        &self,
        model: &SchedModel,
        uses: &[ResourceUse],
        wanted: ResourceUse,
        now: u32,
    ) -> (u32, usize) {
        let index = usize::from(wanted.resource);
        let resource = &model.resources()[index];
        let first = self.first_unit[index];
        let units = if resource.is_group() && resource.buffer_size() == 0 {
            let members = model.members(resource);
            if !uses.iter().any(|used| members.contains(&used.resource)) {
                // Members are plain resources, so this goes one level deep.
                let of_member =
                    |&resource: &u16| self.first_free(model, uses, ResourceUse { resource, ..wanted }, now);
                return members.iter().map(of_member).min_by_key(|&(cycle, _)| cycle).unwrap_or((now, first));
            }
            1
        } else {
            resource.units() as usize
        };
        (first..first + units)
            .map(|unit| (self.unit_free_at(model, unit, wanted, now), unit))
            .min()
            .unwrap_or((now, first))
    }

    /// The first cycle, from `now` on, in which all of an instruction's resources are free.
    #[inline]
    pub fn all_free_at(&self, model: &SchedModel, uses: &[ResourceUse], now: u32) -> u32 {
        if self.is_blank {
            return now;
        }
        uses.iter().fold(now, |latest, &wanted| latest.max(self.first_free(model, uses, wanted, now).0))
    }

    /// Reserves the resources of an instruction that issues in `cycle`.
    pub fn reserve(&mut self, model: &SchedModel, uses: &[ResourceUse], now: u32, cycle: u32) {
        let has_no_queue =
            |used: &&ResourceUse| model.resources()[usize::from(used.resource)].buffer_size() == 0;
        for &wanted in uses.iter().filter(has_no_queue) {
            let ((free_at, unit), span) =
                (self.first_free(model, uses, wanted, now), self.span(cycle.into(), wanted));
            let Some(Unit { edge, spans }) = self.units.get_mut(unit) else { continue };
            self.is_blank = false;
            *edge = Some(if self.side == Side::Top {
                free_at.max(cycle + u32::from(wanted.release_at))
            } else {
                cycle
            });
            if model.machine().books_intervals() && !span.is_empty() {
                spans.insert(spans.partition_point(|busy| busy.start <= span.start), span);
                spans.dedup_by(|later, earlier| {
                    let touches = later.start <= earlier.end;
                    earlier.end = if touches { later.end.max(earlier.end) } else { earlier.end };
                    touches
                });
                spans.drain(..spans.len().saturating_sub(SPANS_KEPT));
            }
        }
    }
}
