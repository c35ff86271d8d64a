//! The `rllc` and `rmir` commands, as library functions.
