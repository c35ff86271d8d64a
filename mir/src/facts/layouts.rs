//! The data layout of each triple. The table has one axis for each component of a triple. Names that always
//! give the same layout, such as two operating systems, share a class on their axis.

use super::{Blob, Names, TargetFacts};
use crate::triple::Triple;

struct Axis {
    names: Names,
    classes: &'static [u16],
}

impl Axis {
    fn new(blob: Blob, names: &str, classes: &str) -> Self {
        Self { names: blob.names(names), classes: blob.table(classes) }
    }

    fn class_count(&self) -> usize {
        self.classes.last().map_or(0, |&last| usize::from(last) + 1)
    }

    /// The class of the longest name that fits, since `gnu` also starts `gnux32`.
    fn class_of(&self, fits: impl Fn(&str) -> bool) -> Option<usize> {
        let fitting =
            self.names.iter().zip(self.classes).filter(|&(name, _)| name != "unknown" && fits(name));
        fitting.max_by_key(|(name, _)| name.len()).map(|(_, &class)| class.into())
    }
}

impl TargetFacts {
    /// The data layout that llc uses for a triple, whatever the IR states. In LLVM this is
    /// `Triple::computeDataLayout`.
    #[doc(alias = "computeDataLayout")]
    pub fn data_layout(&self, triple: &Triple) -> &'static str {
        let architectures = Axis::new(self.blob, "triple-arch-names", "triple-arch");
        let systems = Axis::new(self.blob, "triple-os-names", "triple-os");
        let environments = Axis::new(self.blob, "triple-env-names", "triple-env");
        let formats = Axis::new(self.blob, "triple-format-names", "triple-format");

        let parts = || triple.as_str().split('-').skip(1);
        let starts_a_part = |name: &str| parts().any(|part| part.starts_with(name));
        let architecture = architectures.class_of(|name| name == triple.canonical_arch_name());
        // `Triple` knows the other spellings, such as `mingw32`, and the environment that they imply.
        let system = match triple.os() {
            "" => systems.class_of(starts_a_part),
            known => systems.class_of(|name| name.starts_with(known)),
        };
        let environment = environments
            .class_of(starts_a_part)
            .or_else(|| environments.class_of(|name| name == triple.environment()));
        let format = formats.class_of(|name| parts().any(|part| part.ends_with(name)));

        // An absent part has class 0.
        let mut position = architecture.unwrap_or(0);
        for (axis, class) in [(systems, system), (environments, environment), (formats, format)] {
            position = position * axis.class_count() + class.unwrap_or(0);
        }
        let choices: &[u16] = self.blob.table("layout-choices");
        choices.get(position).map_or("", |&layout| self.blob.names("layouts").get(layout.into()))
    }
}
