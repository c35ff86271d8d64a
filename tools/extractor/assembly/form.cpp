#include "form.h"

namespace assembly {

std::string registerAfter(StringRef Name, int Distance) {
  if (Distance == 0)
    return Name.str();
  StringRef Stem = Name.rtrim("0123456789");
  unsigned Number;
  if (Name.drop_front(Stem.size()).getAsInteger(10, Number))
    return "";
  return Stem.str() + utostr((Number + Distance) % 32);
}

static bool slotAccepts(const Slot &Place, const Token &Part, const Vocabulary &Names) {
  if (Part.IsModified && !Place.TakesModifier)
    return false;
  if (Place.IndexKind)
    return Part.Is == Token::Address ? Part.indexKind() == Place.IndexKind
                                     : Place.IsAbsoluteToo && Part.Is != Token::Word;
  if (Place.Listed && Place.Listed->count(Part.Is == Token::Number ? itostr(Part.Integer) : Part.Text))
    return true;
  switch (Part.Is) {
  case Token::Word:
    return Place.Groups.count(Names.GroupOf.lookup(Part.Text));
  case Token::Number:
    return Place.hasInRange(Part.Integer);
  case Token::Symbol:
    return Part.Text == "sym" ? Place.TakesSymbol
                              : Place.TakesSpecified && StringRef(Part.Text).starts_with(Place.OnlySpecifier);
  default:
    return Part.Is == Token::Float && Place.TakesAnyFloat;
  }
}

bool Pattern::accepts(const Line &Other, const Vocabulary &Names) const {
  for (size_t Index = 0; Index < Slots.size(); ++Index) {
    const Slot &Place = Slots[Index];
    if (Place.Leader >= 0 ? Other.Tokens[Index].Text != registerAfter(Other.Tokens[Place.Leader].Text, Place.Distance)
                          : !slotAccepts(Place, Other.Tokens[Index], Names))
      return false;
  }
  for (const Token &Option : Other.Options)
    if (!Options.count(Option.optionName().str()))
      return false;
  for (const auto &[Name, Rule] : Options)
    if (Rule.IsRequired &&
        none_of(Other.Options, [&, &Name = Name](const Token &Given) { return Given.optionName() == Name; }))
      return false;
  return !NeedsOption || !Other.Options.empty();
}

SmallVector<Value, 8> Pattern::immediatesFor(const Line &Other) const {
  SmallVector<Value, 8> Result = Operands;
  for (size_t Index = 0; Index < Slots.size(); ++Index) {
    const Slot &Place = Slots[Index];
    if (Other.Tokens[Index].Is != Token::Number)
      continue;
    int64_t Strides = (__int128(Other.Tokens[Index].Integer) - Place.Origin) / Place.Stride;
    for (auto [Operand, Step] : Place.Steps)
      Result[Operand].Number += uint64_t(Strides) * Step;
  }
  return Result;
}

} // namespace assembly
