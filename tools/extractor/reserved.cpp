// The registers that LLVM reserves in an empty function. Our own code finds a function's reserved
// registers; this list covers those that it has never heard of.
#include "extractor.h"

static void reservedTopic(const TargetSpec &Spec, raw_ostream &Out) {
  Machine M(Spec.Modes[0]);
  BitVector Reserved = M.TRI->getReservedRegs(*M.MF);
  section(Out, "reserved", "registers");
  std::string Runs = runs(std::vector<unsigned>(Reserved.set_bits_begin(), Reserved.set_bits_end()));
  for (StringRef Run : split(StringRef(Runs).trim(), ' '))
    Out << Run << '\n';
}

static Topic ReservedTopic("reserved", reservedTopic);
