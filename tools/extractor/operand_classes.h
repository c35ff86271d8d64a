// The register class of each operand, which may depend on the mode.
#pragma once

#include "extractor.h"

class OperandClasses {
public:
  // A class's name for each mode of the target, or `-` for none.
  using Row = std::vector<std::string>;

  explicit OperandClasses(const TargetSpec &Spec);
  // The operand's property in opcodes.txt, after a comma. Empty if it takes no register.
  std::string property(const MCInstrDesc &Desc, unsigned Position) const;

  // The rows that a `by-mode` property refers to.
  std::vector<Row> ByMode;

private:
  std::map<std::pair<unsigned, unsigned>, std::string> Properties;
};
