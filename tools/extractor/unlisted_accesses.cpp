#include "unlisted_accesses.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Regex.h"

UnlistedAccess unlistedAccess(const std::string &Target, const std::string &Opcode) {
  constexpr UnlistedAccess Load{true, false}, Store{false, true}, Both{true, true};
  using llvm::Regex;
  static const struct {
    const char *Target;
    Regex Opcodes;
    UnlistedAccess Access;
  } Rules[] = {
      {"aarch64", Regex("^(LDTXR|LD(NT)?1._[24]Z(_IMM)?_PSEUDO$)"), Load},
      {"aarch64", Regex("^GCSSTT?R$"), Store},
      {"aarch64", Regex("^(LDT(ADD|CLR|SET)|SWPT)"), Both},
      {"hexagon", Regex("^V6_vscatterm.*_add$"), Both},
      {"ppc", Regex("^(EVL|L.*(CI|EP)X$|LSWI$|CP_COPY8$)"), Load},
      {"ppc", Regex("^(EVST|ST.*(CI|EP)X$|STSWI$|CP_PASTE8|DCBZL?EP$)"), Store},
      {"ppc", Regex("^ST[WD]AT$"), Both},
      {"x86", Regex("^((LODS|CMPS|SCAS)[BWLQ]$|ANDN(32|64)rm|TILELOADDRS)"), Load},
      {"x86", Regex("^(STOS[BWLQ]$|VEXTRACT[FI].*mri|CLZERO)"), Store},
      {"x86", Regex("^(MOVS[BWLQ]$|OR32mi8Locked|ENQCMD|MOVDIR64B)"), Both},
  };
  for (const auto &Rule : Rules)
    if (Target == Rule.Target && Rule.Opcodes.match(Opcode))
      return Rule.Access;
  return {};
}
