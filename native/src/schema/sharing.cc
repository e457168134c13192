#include "schema/sharing.h"

#include <algorithm>
#include <set>

#include "schema/pool.h"
#include "schema/prune.h"

namespace tfn {
namespace {

using Units = std::set<const Unit*>;

bool HasImportsOf(const Unit& unit, const DraftFile& file) {
  return std::equal(unit.imports.begin(), unit.imports.end(), file.imports.begin(),
                    file.imports.end(),
                    [](const Unit* ours, const DraftFile* theirs) { return ours == theirs->unit; });
}

// A pickle of version 1 has its files without their extensions.
bool WasStoredAs(const Unit& unit, const DraftFile& file) {
  if (unit.extendable.empty() && unit.extensions.empty()) return false;
  return GrowOrAbandon(std::make_unique<proto::FileDescriptorProto>(), [&](auto& contents) {
    if (!contents.ParseFromString(unit.contents)) return false;
    DropExtensions(contents);
    return contents.SerializeAsString() == file.contents;
  });
}

Unit* FirstFitting(const DraftFile& file, const Units& refused, bool is_stored) {
  Unit *equal = nullptr, *fuller = nullptr;
  ForEachUnitOfFile(file.descriptor->name(), [&](Unit& unit) {
    if (equal != nullptr || refused.count(&unit) > 0 || !HasImportsOf(unit, file)) return;
    if (unit.contents == file.contents) {
      equal = &unit;
    } else if (is_stored && fuller == nullptr && WasStoredAs(unit, file)) {
      fuller = &unit;
    }
  });
  return equal != nullptr ? equal : fuller;
}

void RefuseOtherwiseExtended(const SchemaDraft& draft, Units& refused) {
  for (const DraftFile& file : draft.files) {
    if (file.unit != nullptr) continue;  // its extensions are in place
    for (const Descriptor* field : file.declared.extensions) {
      const proto::Descriptor& extended = *field->containing_type();
      const Unit* unit = draft.FileNamed(extended.file()->name())->unit;
      if (unit == nullptr) continue;
      const Type& type = *unit->FindOwn(extended.full_name());
      if (type.FindExtension(field->number()) != nullptr ||
          type.FindExtensionNamed(field->full_name()) != nullptr)
        refused.insert(unit);
    }
  }
}

// The schemas in which one of the draft's type names means another type.
std::set<const Schema*> RivalsOf(const SchemaDraft& draft) {
  Units units;
  for (const DraftFile& file : draft.files) {
    for (const proto::Descriptor* type : file.declared.types) {
      ForEachUnitOfSymbol(type->full_name(), [&](const Unit& other) {
        if (&other != file.unit) units.insert(&other);
      });
    }
  }
  std::set<const Schema*> rivals;
  for (const Unit* unit : units) rivals.insert(unit->schemas.begin(), unit->schemas.end());
  return rivals;
}

void RefuseOtherwiseNamed(const SchemaDraft& draft, Units& refused) {
  const auto may_differ = [&](const DraftFile& file) {
    if (file.unit == nullptr) return false;
    const auto gives_meaning = [&](const Schema* one) { return one->GivesMeaningTo(*file.unit); };
    return gives_meaning(&draft.schema) ||
           std::any_of(file.unit->schemas.begin(), file.unit->schemas.end(), gives_meaning);
  };
  if (std::none_of(draft.files.begin(), draft.files.end(), may_differ)) return;
  const std::set<const Schema*> rivals = RivalsOf(draft);
  const auto is_rival = [&](const Schema* schema) { return rivals.count(schema) > 0; };
  for (const DraftFile& file : draft.files) {
    if (may_differ(file) &&
        std::any_of(file.unit->schemas.begin(), file.unit->schemas.end(), is_rival))
      refused.insert(file.unit);
  }
}

}  // namespace

void ChooseSharedUnits(SchemaDraft& draft) {
  Units refused;
  for (size_t before = SIZE_MAX; refused.size() != before;) {
    before = refused.size();
    for (DraftFile& file : draft.files) file.unit = FirstFitting(file, refused, draft.is_stored());
    RefuseOtherwiseExtended(draft, refused);
    if (refused.size() == before) RefuseOtherwiseNamed(draft, refused);
  }
}

}  // namespace tfn
