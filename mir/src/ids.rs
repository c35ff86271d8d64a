//! Typed integer ids, and dense tables indexed by them.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// An id that can index an [`IdMap`].
pub trait Id: Copy + Eq {
    /// The id at a position.
    fn from_index(index: usize) -> Self;
    /// The id's position.
    fn index(self) -> usize;
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident($raw:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(zerocopy::FromBytes, zerocopy::Immutable)]
        #[repr(transparent)]
        pub struct $name(#[doc(hidden)] pub $raw);

        impl $name {
            /// The id's position in a dense table.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Id for $name {
            #[inline]
            fn from_index(index: usize) -> Self {
                Self(index as $raw)
            }
            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// A basic block of one function. It is also the number that the block prints with.
    BlockId(u32);
    /// An instruction of one function. It survives moves.
    InstrId(u32);
    /// A virtual register of one function. It is also the number that the register prints with.
    VReg(u32);
    /// A text interned in one function: equal ids mean equal texts.
    Name(u32);
    /// An opcode of one target. The numbers are not stable between releases.
    Opcode(u32);
    /// A physical register of one target; 0 is `$noreg`. The numbers are not stable between releases.
    PhysReg(u16);
    /// The smallest piece of a physical register: two registers overlap when they share a unit.
    RegUnit(u16);
    /// A register class of one target.
    RegClassId(u16);
    /// A register bank of one target.
    RegBankId(u8);
    /// A sub-register index of one target; 0 is the whole register.
    SubRegIdx(u16);
    /// A named register mask of one target.
    RegMaskId(u16);
    /// A function that the embedded LLVM IR defines or declares.
    IrFunctionId(u32);
    /// A variable, alias or function of the embedded LLVM IR.
    IrGlobalId(u32);
    /// A block of one function of the embedded LLVM IR.
    IrBlockId(u32);
    /// A parameter or instruction of one function of the embedded LLVM IR.
    IrValueId(u32);
}

impl PhysReg {
    /// `$noreg`.
    pub const NONE: Self = Self(0);
}

impl SubRegIdx {
    /// The whole register.
    pub const NONE: Self = Self(0);

    /// Whether this names a part of a register.
    #[inline]
    pub const fn is_part(self) -> bool {
        self.0 != 0
    }
}

/// A value for every id, with a default for the ids that were never set. It grows on writing.
#[derive(Clone, Debug)]
pub struct IdMap<K, V> {
    values: Vec<V>,
    default: V,
    key: PhantomData<fn(K)>,
}

impl<K: Id, V: Clone> IdMap<K, V> {
    /// A table that holds `default` for every id, with room for the first `count`.
    pub fn filled(count: usize, default: V) -> Self {
        Self { values: vec![default.clone(); count], default, key: PhantomData }
    }

    /// Every id that has room, with its value.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &V)> {
        self.values.iter().enumerate().map(|(index, value)| (K::from_index(index), value))
    }
}

impl<K: Id, V: Clone + Default> Default for IdMap<K, V> {
    fn default() -> Self {
        Self::filled(0, V::default())
    }
}

impl<K: Id, V> Index<K> for IdMap<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        self.values.get(key.index()).unwrap_or(&self.default)
    }
}

impl<K: Id, V: Clone> IndexMut<K> for IdMap<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        if key.index() >= self.values.len() {
            self.values.resize(key.index() + 1, self.default.clone());
        }
        &mut self.values[key.index()]
    }
}
