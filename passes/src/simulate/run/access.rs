//! Loads, stores and copies of any size, and the reports of those that are wrong.

use super::image::STACK;
use super::memory::{PAGE_BYTES, by_pages, rights};
use super::stop::{Halting, halt, interrupted};
use super::{Access, Bits, Environment, Machine, Place, StopKind};

/// Filling or copying so many bytes counts as a step, so that the limit on steps bounds the time.
const BYTES_PER_STEP: u64 = 64;

/// Bytes, and which of their bits are undefined.
#[derive(Default)]
struct Bytes {
    values: smallvec::SmallVec<[u8; 16]>,
    undefined: smallvec::SmallVec<[u8; 16]>,
}

impl<'f> Machine<'f> {
    /// The position of the page that has an address. A new page gets the bytes of its object.
    pub(super) fn page(&mut self, address: u64) -> Halting<usize> {
        if let Some(position) = self.memory.find(address) {
            return Ok(position);
        }
        self.check_memory_limit()?;
        let position = self.memory.add(address);
        self.image.fill(&mut self.memory.pages[position], address - address % PAGE_BYTES);
        Ok(position)
    }

    pub(super) fn check_memory_limit(&self) -> Halting<()> {
        let limit = self.settings.limits.memory;
        if self.memory.pages.len() as u64 * PAGE_BYTES + self.saved.len() as u64 * 16 >= limit {
            return halt(StopKind::Limit, format!("the program needs more than {limit} bytes of memory"));
        }
        Ok(())
    }

    /// Counts work on so many bytes against the limit on steps, which the next segment checks.
    pub(super) fn charge(&mut self, bytes: u64) {
        self.fuel = self.fuel.saturating_sub(bytes / BYTES_PER_STEP);
    }

    /// Gives a range its rights, and makes it undefined.
    pub(super) fn mark(&mut self, address: u64, length: u64, given: u8) -> Halting<()> {
        self.charge(length);
        for (address, range) in by_pages(address, length) {
            let position =
                if given == rights::NONE { self.memory.find(address) } else { Some(self.page(address)?) };
            let Some(page) = position.map(|position| &mut self.memory.pages[position]) else { continue };
            page.rights[range.clone()].fill(given);
            if given != rights::NONE {
                page.values[range.clone()].fill(0);
                page.undefined[range].fill(0xff);
            }
        }
        Ok(())
    }

    /// Checks that a range may be touched, and visits its part in each page.
    fn touch(
        &mut self,
        (start, length): (u64, u64),
        right: u8,
        environment: &mut dyn Environment<'f>,
        visit: &mut dyn FnMut(&mut [u8], &mut [u8]),
    ) -> Halting<()> {
        if let Some(instr) = self.instr().filter(|_| self.is_watching() && length > 0) {
            let is_store = right == rights::WRITE;
            let access = Access { instr, address: start, bytes: length, is_store, value: None };
            if environment.will_access(self, access).is_break() {
                return interrupted();
            }
        }
        self.charge(length);
        for (address, range) in by_pages(start, length) {
            let position = self.page(address)?;
            if self.memory.pages[position].rights[range.clone()].iter().fold(right, |all, given| all & given)
                == 0
            {
                for (address, offset) in (address..=u64::MAX).zip(range.clone()) {
                    let given = self.memory.pages[position].rights[offset];
                    if given & right == 0 && (given != rights::NONE || !self.admit(address, environment)) {
                        return self.refuse(start, length, address, right);
                    }
                }
            }
            let page = &mut self.memory.pages[position];
            visit(&mut page.values[range.clone()], &mut page.undefined[range]);
        }
        Ok(())
    }

    /// Brings a byte to life, if it is on the stack above the red zone's end, or if the environment supplies it.
    fn admit(&mut self, address: u64, environment: &mut dyn Environment<'f>) -> bool {
        if self.is_open(address)
            && let Some(byte) = environment.missing_byte(address)
        {
            return self.poke(address, Bits::defined(byte.into())).is_some();
        }
        let top = self.slots.get(self.stack_pointer.slot).field(0, self.stack_pointer.width).value as u64;
        // A push stores before the stack pointer has moved.
        let is_push = || {
            self.instr().is_none_or(|instr| instr.is_call() || instr.modifies_reg(self.abi().stack_pointer))
        };
        if !STACK.contains(&address) || address < top.saturating_sub(self.abi().red_zone) && !is_push() {
            return false;
        }
        self.stack_floor = self.stack_floor.min(address);
        self.poke(address, Bits::undefined(8)).is_some()
    }

    /// Whether an access is to a part of the stack that a signal handler may overwrite.
    pub(crate) fn is_below_stack_pointer(&self, access: &Access<'f>) -> bool {
        let moves_it = || access.instr.is_call() || access.instr.modifies_reg(self.abi().stack_pointer);
        STACK.contains(&access.address)
            && self
                .stack_pointer_value()
                .is_ok_and(|top| access.address < top.saturating_sub(self.abi().red_zone))
            && !moves_it()
    }

    /// Reports an access because of the byte at `address`.
    #[cold]
    fn refuse(&self, start: u64, length: u64, address: u64, right: u8) -> Halting<()> {
        let verb = if right == rights::WRITE { "store" } else { "load" };
        let what = format!("a {verb} of {length} byte{} at {start:#x}", if length == 1 { "" } else { "s" });
        let beyond = |name: String, size: u64| format!("goes beyond {name}, which has {size} bytes");
        let cause = match self.place_of(address) {
            Place::Global(global, _) if self.image.is_open(address) => {
                let name = self.image.module.global_name(global);
                return halt(
                    StopKind::OutsideData,
                    format!("{what} is in @{name}, whose contents the file does not give in a known form"),
                );
            }
            Place::Pooled(_) if self.image.is_open(address) => {
                return halt(StopKind::OutsideData, format!("{what} is in a constant of an unknown form"));
            }
            place @ (Place::Global(_, offset) | Place::Pooled(offset)) => {
                let name = match place {
                    Place::Global(global, _) => format!("@{}", self.image.module.global_name(global)),
                    _ => "a constant of the back end".to_owned(),
                };
                let size = self.image.object_near(address).map_or(0, |(_, object)| object.size);
                if offset < size { format!("is to {name}, which is read-only") } else { beyond(name, size) }
            }
            Place::Buffer(index, _) => beyond("the given buffer".to_owned(), self.buffers[index].1),
            Place::StackObject { depth, object, offset } => {
                let function = &self.functions[self.frames[depth].function];
                let name = format!("%stack.{} of `{}`", object.0, function.name());
                let size = function.stack_object(object).map_or(0, |object| object.size);
                if offset < size { format!("is outside the lifetime of {name}") } else { beyond(name, size) }
            }
            Place::Stack if STACK.contains(&address) => {
                "is below the stack pointer, where no frame is alive".to_owned()
            }
            Place::Stack => "is in no stack object of a function that is still running".to_owned(),
            Place::Function(name) => format!("is in the code of `{name}`"),
            Place::Elsewhere => "is outside every object".to_owned(),
        };
        halt(StopKind::BadAccess, format!("{what} {cause}"))
    }

    fn report(
        &self,
        address: u64,
        bytes: u64,
        is_store: bool,
        value: Option<Bits>,
        environment: &mut dyn Environment<'f>,
    ) {
        if let Some(instr) = self.instr().filter(|_| self.is_watching() && bytes > 0) {
            environment.accessed(self, Access { instr, address, bytes, is_store, value });
        }
    }

    fn read_bytes(
        &mut self,
        address: u64,
        length: u64,
        environment: &mut dyn Environment<'f>,
    ) -> Halting<Bytes> {
        let mut bytes = Bytes::default();
        self.touch((address, length), rights::READ, environment, &mut |values, undefined| {
            bytes.values.extend_from_slice(values);
            bytes.undefined.extend_from_slice(undefined);
        })?;
        Ok(bytes)
    }

    fn write_bytes(
        &mut self,
        address: u64,
        values: &[u8],
        undefined: &[u8],
        environment: &mut dyn Environment<'f>,
    ) -> Halting<()> {
        let mut done = 0;
        self.touch(
            (address, values.len() as u64),
            rights::WRITE,
            environment,
            &mut |to_values, to_undefined| {
                to_values.copy_from_slice(&values[done..][..to_values.len()]);
                to_undefined.copy_from_slice(&undefined[done..][..to_values.len()]);
                done += to_values.len();
            },
        )
    }

    /// Loads from 1 to 16 bytes.
    pub(super) fn load(
        &mut self,
        address: u64,
        length: u64,
        environment: &mut dyn Environment<'f>,
    ) -> Halting<Bits> {
        let bytes = self.read_bytes(address, length, environment)?;
        let number = |bytes: &[u8]| {
            let mut padded = [0; 16];
            padded[..bytes.len()].copy_from_slice(bytes);
            if self.is_big_endian {
                u128::from_be_bytes(padded) >> (128 - 8 * length)
            } else {
                u128::from_le_bytes(padded)
            }
        };
        let bits = Bits { value: number(&bytes.values), undefined: number(&bytes.undefined) };
        self.report(address, length, false, Some(bits), environment);
        Ok(bits)
    }

    /// Stores from 1 to 16 bytes.
    pub(super) fn store(
        &mut self,
        address: u64,
        length: u64,
        bits: Bits,
        environment: &mut dyn Environment<'f>,
    ) -> Halting<()> {
        let [values, undefined] = [bits.value, bits.undefined].map(|number| {
            if self.is_big_endian {
                (number << (128 - 8 * length)).to_be_bytes()
            } else {
                number.to_le_bytes()
            }
        });
        self.write_bytes(address, &values[..length as usize], &undefined[..length as usize], environment)?;
        self.report(address, length, true, Some(bits.field(0, 8 * length as u32)), environment);
        Ok(())
    }

    pub(super) fn copy(
        &mut self,
        [to, from, length]: [u64; 3],
        may_overlap: bool,
        environment: &mut dyn Environment<'f>,
    ) -> Halting<()> {
        let bytes = self.read_bytes(from, length, environment)?;
        if !may_overlap && to != from && to.abs_diff(from) < length {
            return halt(
                StopKind::UndefinedBehaviour,
                format!("memcpy's ranges of {length} bytes at {to:#x} and {from:#x} overlap"),
            );
        }
        self.report(from, length, false, None, environment);
        self.write_bytes(to, &bytes.values, &bytes.undefined, environment)?;
        self.report(to, length, true, None, environment);
        Ok(())
    }

    pub(super) fn fill(
        &mut self,
        to: u64,
        byte: Bits,
        length: u64,
        environment: &mut dyn Environment<'f>,
    ) -> Halting<()> {
        self.touch((to, length), rights::WRITE, environment, &mut |values, undefined| {
            values.fill(byte.value as u8);
            undefined.fill(byte.undefined as u8);
        })?;
        self.report(to, length, true, None, environment);
        Ok(())
    }
}
