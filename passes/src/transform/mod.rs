//! The passes that change code on any target.

pub(crate) mod copy_propagation;
pub(crate) mod cse;
pub(crate) mod dead_instrs;
pub(crate) mod gvn_sink;
pub(crate) mod licm;
pub(crate) mod load_store;
pub(crate) mod null_checks;
pub(crate) mod opt_phis;
pub(crate) mod phi_elimination;
pub(crate) mod postra_sink;
pub(crate) mod print_uniformity;
#[doc(hidden)]
pub mod sched;
pub(crate) mod sink;
