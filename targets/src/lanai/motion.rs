//! What may move on Lanai: whatever the tables allow.

impl rllc_mir::MotionHooks for super::Lanai {}
