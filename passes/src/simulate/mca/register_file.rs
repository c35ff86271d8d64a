//! Register renaming: the last write of each register, and the physical registers that results occupy.

use smallvec::SmallVec;

use super::program::{InstrDesc, Program, ReadDescriptor, WriteDescriptor};
use super::registers::Cells;

/// One dynamic instance of a write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct WriteRef {
    /// The instruction's position among all that run.
    pub sequence: u64,
    pub dispatched_at: u64,
    pub write: u32,
}

#[derive(Clone, Copy, Default)]
struct CellState<'p> {
    producer: Option<WriteRef>,
    /// An eliminated move made this cell an alias of those.
    alias: Option<&'p Cells>,
    is_zero: bool,
}

struct RegisterMappingTracker {
    size: u32,
    in_use: u32,
    moves_per_cycle: u32,
    only_zero_moves: bool,
    /// A cycle, and how many moves were eliminated in it.
    removed: (u64, u32),
}

pub(super) struct RegisterFile<'p> {
    program: &'p Program<'p, 'p>,
    cells: Vec<CellState<'p>>,
    files: Vec<RegisterMappingTracker>,
    /// The physical registers that are taken in all files, and by registers that are in none.
    total_in_use: u32,
}

impl<'p> RegisterFile<'p> {
    pub fn new(program: &'p Program<'p, 'p>) -> Self {
        let unlimited = |limit: u16| if limit == 0 { u32::MAX } else { limit.into() };
        let files = program.model.register_files().map(|(file, _)| RegisterMappingTracker {
            size: unlimited(file.registers),
            in_use: 0,
            moves_per_cycle: unlimited(file.moves_per_cycle),
            only_zero_moves: file.removes_only_zero_moves(),
            removed: (0, 0),
        });
        Self {
            program,
            cells: vec![CellState::default(); program.cell_count],
            files: files.collect(),
            total_in_use: 0,
        }
    }

    /// Adds its part of the pipeline's state. The moves of past cycles no longer count.
    pub fn describe(&self, dispatched: u64, state: &mut Vec<u64>) {
        for &CellState { producer, alias, is_zero } in &self.cells {
            state.extend(producer.map_or([0; 2], |it| [dispatched - it.sequence, it.write.into()]));
            state.extend([alias.map_or(0, |cells| std::ptr::from_ref(cells).addr() as u64), is_zero.into()]);
        }
        state.extend(self.files.iter().map(|file| file.in_use).chain([self.total_in_use]).map(u64::from));
    }

    fn state(&self, cells: &Cells) -> CellState<'p> {
        // Every register that is read or written has a cell, and the first stands for the register itself.
        self.cells[cells[0] as usize]
    }

    /// Carries out the PHIs before an instruction, which all read before any writes.
    #[inline]
    pub fn forward(&mut self, op: &InstrDesc<'_>) {
        if op.forwards.is_empty() {
            return;
        }
        let latest = |cells: &Cells| {
            cells.iter().filter_map(|&cell| self.cells[cell as usize].producer).max_by_key(|it| it.sequence)
        };
        let producers: SmallVec<[_; 8]> = op.forwards.iter().map(|forward| latest(&forward.from)).collect();
        for (forward, producer) in op.forwards.iter().zip(producers) {
            let state = CellState { producer, ..CellState::default() };
            for &cell in &forward.to {
                self.cells[cell as usize] = state;
            }
        }
    }

    /// Tells `follows` each write that an instruction waits for, and for how many cycles after its issue.
    #[inline]
    pub fn dependences(&self, op: &InstrDesc<'_>, mut follows: impl FnMut(WriteRef, u32)) {
        for read in op.reads.iter().filter(|read| !read.is_ignored) {
            let cells = self.state(&read.cells).alias.unwrap_or(&read.cells);
            for (position, &cell) in cells.iter().enumerate() {
                let Some(producer) = self.cells[cell as usize].producer else { continue };
                if !cells[..position]
                    .iter()
                    .any(|&other| self.cells[other as usize].producer == Some(producer))
                {
                    follows(producer, self.program.delay(producer.write, read));
                }
            }
        }
        // A partial register write may start early, so long as it ends after the write that it merges with.
        for write in self.program.writes_of(op).iter().filter(|write| write.merges) {
            if let Some(producer) = self.state(&write.cells).producer {
                let earlier = self.program.writes[producer.write as usize].latency;
                follows(producer, earlier.saturating_sub(write.latency.saturating_sub(1)));
            }
        }
    }

    /// Makes an instruction the latest writer of its results.
    #[inline]
    pub fn define(&mut self, op: &InstrDesc<'_>, sequence: u64, dispatched_at: u64) {
        for (write, number) in self.program.writes_of(op).iter().zip(op.writes.clone()) {
            let producer = Some(WriteRef { sequence, dispatched_at, write: number });
            let state =
                CellState { producer, alias: None, is_zero: op.renaming.is_zero_idiom() && !write.merges };
            for &cell in &write.cells {
                self.cells[cell as usize] = state;
            }
        }
    }

    /// Whether the files have a register for each result. An empty file takes any instruction.
    #[inline]
    pub fn has_room(&self, op: &InstrDesc<'_>) -> bool {
        let limit = self.program.sizes.register_file;
        if limit > 0 && self.total_in_use > 0 {
            let needed: u32 = self.program.writes_of(op).iter().map(WriteDescriptor::cost).sum();
            if needed > 0 && self.total_in_use + needed > limit {
                return false;
            }
        }
        let homes = self.program.writes_of(op).iter().filter_map(|write| write.home);
        homes.clone().all(|home| {
            let needed: u32 =
                homes.clone().filter(|other| other.file == home.file).map(|other| other.cost).sum();
            let file = &self.files[home.file];
            file.in_use == 0 || file.in_use + needed <= file.size
        })
    }

    /// Takes the physical registers for an instruction's results, or gives them back.
    #[inline]
    pub fn hold_registers(&mut self, op: &InstrDesc<'_>, holds: bool) {
        for write in self.program.renamed_writes(op) {
            let change = |in_use: &mut u32| {
                *in_use = if holds { *in_use + write.cost() } else { *in_use - write.cost() };
            };
            change(&mut self.total_in_use);
            if let Some(home) = write.home {
                change(&mut self.files[home.file].in_use);
            }
        }
    }

    /// Eliminates a move or an exchange by renaming, if the processor can in this cycle. The answer is
    /// then how many of its results are known to be zero.
    #[inline]
    pub fn try_eliminate_move(&mut self, op: &'p InstrDesc<'p>, now: u64) -> Option<u8> {
        let writes = self.program.writes_of(op);
        let first_home = writes.first().and_then(|write| write.home);
        let home = first_home.filter(|_| op.renaming.is_removable_move())?;
        let file = &self.files[home.file];
        let removed = writes.len() as u32 + if file.removed.0 == now { file.removed.1 } else { 0 };
        let moves = op.reads.iter().zip(writes.iter().rev());
        let is_removable = |(read, write): (&ReadDescriptor<'_>, &WriteDescriptor<'_>)| {
            read.home.is_some_and(|it| it.file == home.file)
                && write.home.is_some_and(|it| it.file == home.file && it.removes_moves)
                && !write.merges
                && (!file.only_zero_moves || self.state(&read.cells).is_zero)
        };
        if op.reads.len() != writes.len()
            || removed > file.moves_per_cycle
            || !moves.clone().all(is_removable)
        {
            return None;
        }
        self.files[home.file].removed = (now, removed);
        let mut zero_moves = 0;
        for (read, write) in moves {
            let alias = self.state(&read.whole_cells).alias.or(Some(&read.whole_cells));
            let is_zero = self.state(&read.cells).is_zero;
            zero_moves += u8::from(is_zero);
            for &cell in &write.cells {
                let state = &mut self.cells[cell as usize];
                (state.alias, state.is_zero) = (alias, is_zero);
            }
        }
        Some(zero_moves)
    }
}
