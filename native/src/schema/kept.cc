// The C functions of private/schemas.h that find, keep and free what is loaded.
#include "schema/kept.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <set>

#include "schema/extensions.h"
#include "schema/pool.h"

namespace tfn {
namespace {

// All the names that it could clash with another file by. Only packages may share one.
void ForEachName(const Unit& unit, absl::FunctionRef<void(absl::string_view, bool)> visit) {
  ForEachSymbol(unit, [&](absl::string_view name) { visit(name, false); });
  for (const auto& [type, id] : unit.enums) {
    for (int i = 0; i < type->value_count(); ++i) visit(type->value(i)->full_name(), false);
  }
  const absl::string_view package = unit.pool->FindFileByName(unit.name)->package();
  for (size_t end = 1; end <= package.size(); ++end) {
    if (end == package.size() || package[end] == '.') visit(package.substr(0, end), true);
  }
}

// A unit with its imports, and the units that extend those or that an Any in them may need.
class UnitWorld {
 public:
  explicit UnitWorld(const Unit& unit) {
    Add(unit);
    for (size_t next = 0; next < members_.size(); ++next) {  // NOLINT(*-loop-convert): it grows
      for (const Unit* extender : members_[next]->extenders) {
        if (!Add(*extender)) left_out_.insert(extender->id);
      }
    }
    for (const Schema* schema : unit.kept_schemas) {
      for (const Unit* other : schema->units) Add(*other);
    }
  }

  std::string DescriptorSet() const {
    std::string set;
    for (const auto& [name, unit] : by_file_) AppendToSet(set, unit->contents);
    return set;
  }

  // The ids of the extending units that stayed out, one on each line.
  std::string LeftOut() const {
    std::string ids;
    for (const int32_t id : left_out_) absl::StrAppend(&ids, id, "\n");
    return ids;
  }

 private:
  // Two schemas may give one name to different things, and then the later stays out.
  bool Add(const Unit& unit) {
    std::vector<const Unit*> missing;
    std::set<const Unit*> seen;
    const auto note = [&](const Unit* one) {
      if (inside_.count(one) == 0 && seen.insert(one).second) missing.push_back(one);
    };
    note(&unit);
    for (size_t next = 0; next < missing.size(); ++next) {  // NOLINT(*-loop-convert): it grows
      for (const Unit* imported : missing[next]->imports) note(imported);
    }
    if (std::any_of(missing.begin(), missing.end(), [&](auto* one) { return Clashes(*one); }))
      return false;
    for (const Unit* one : missing) {
      inside_.insert(by_file_[one->name] = members_.emplace_back(one));
      ForEachName(*one,
                  [&](absl::string_view name, bool is_package) { names_[name] = is_package; });
    }
    return true;
  }

  bool Clashes(const Unit& unit) const {
    bool clashes = by_file_.count(unit.name) > 0;
    ForEachName(unit, [&](absl::string_view name, bool is_package) {
      const auto found = names_.find(name);
      clashes |= found != names_.end() && !(found->second && is_package);
    });
    return clashes;
  }

  std::vector<const Unit*> members_;
  std::set<const Unit*> inside_;
  std::set<int32_t> left_out_;
  std::map<absl::string_view, const Unit*> by_file_;
  std::map<absl::string_view, bool> names_;  // whether each is a package's
};

void KeepUnit(tfn_private_kept& kept, const Unit& unit) {
  AddHold(unit);
  kept.unit = const_cast<Unit*>(&unit);
}

}  // namespace

void KeepText(tfn_private_kept& kept, std::string text) {
  auto* owned = new std::string(std::move(text));
  kept.text = owned;
  kept.data = owned->c_str();
  kept.size = owned->size();
}

void AppendToSet(std::string& set, absl::string_view file) {
  constexpr size_t kLongestHead = 11;
  constexpr uint8_t kFileTag = 1 << 3 | kDelimited;
  uint8_t head[kLongestHead] = {kFileTag};
  const uint8_t* end = proto::io::CodedOutputStream::WriteVarint64ToArray(file.size(), head + 1);
  set.append(reinterpret_cast<const char*>(head), end - head).append(file.data(), file.size());
}

}  // namespace tfn

using namespace tfn;

tfn_result tfn_private_let_go(tfn_private_kept* kept) {
  const tfn_private_kept held = std::exchange(*kept, {});
  delete static_cast<std::string*>(held.text);
  if (held.unit == nullptr && held.schema == nullptr) return TFN_OK;
  return WithSchema([&] {
    bool was_last = held.unit != nullptr && --static_cast<Unit*>(held.unit)->holds == 0;
    was_last |= held.schema != nullptr && --static_cast<Schema*>(held.schema)->holds == 0;
    if (was_last) FreeUnreachedSoon();
    return TFN_OK;
  });
}

tfn_result tfn_private_schema_set(int32_t schema, const char** set) {
  return WithSchema([&] {
    const std::string& found = SchemaById(schema).descriptor_set;
    *set = found.data();
    return static_cast<tfn_result>(found.size());
  });
}

tfn_result tfn_private_schema_take(int32_t schema, const char* full_name) {
  return WithSchema([&] {
    Schema& found = SchemaById(schema);
    int32_t id = 0;
    ForEachUnitOfSymbol(full_name, [&](Unit& unit) {
      if (std::count(unit.schemas.begin(), unit.schemas.end(), &found) == 0) return;
      KeepSchemaFor(unit, found);
      id = unit.id;
    });
    return id;
  });
}

tfn_result tfn_private_loaded_bytes(void) {
  return WithSchema([] { return static_cast<tfn_result>(LoadedBytes()); });
}

tfn_result tfn_private_keep_unit(int32_t unit, tfn_private_kept* kept) {
  return WithSchema([&] {
    const Unit& found = UnitById(unit);
    KeepUnit(*kept, found);
    std::string ids;
    for (const Unit* imported : found.imports) absl::StrAppend(&ids, imported->id, "\n");
    KeepText(*kept, std::move(ids));
    return TFN_OK;
  });
}

tfn_result tfn_private_unit_set(int32_t unit, tfn_private_kept* set, tfn_private_kept* left_out) {
  return WithSchema([&] {
    const UnitWorld world(UnitById(unit));
    KeepText(*set, world.DescriptorSet());
    KeepText(*left_out, world.LeftOut());
    return TFN_OK;
  });
}

tfn_result tfn_private_schema_changes(void) { return SchemaChanges(); }

tfn_result tfn_private_type_named(int32_t unit, const char* full_name, int32_t must_be_sure,
                                  tfn_private_kept* kept) {
  return Guarded([&] {
    const Unit* context = nullptr;
    if (unit >= 0) {
      const TableLock lock(schema_mutex);
      context = &UnitById(unit);
    }
    const NamedTypes named;
    const auto [type, is_doubtful] = FindType(full_name, context);
    if (type == nullptr || (is_doubtful && must_be_sure != 0))
      Fail(TFN_BAD_KEY, "no message type is named ", full_name);
    if (type->unit != nullptr) KeepUnit(*kept, *type->unit);
    return type->id;
  });
}

tfn_result tfn_private_extensions_of(int32_t type, tfn_private_kept* kept) {
  return Guarded([&] {
    std::string keys;
    if (const ExtensionTable* table = TypeById(type).extensions()) {
      for (const Field* field : table->by_number)
        absl::StrAppend(&keys, KeyIn(field->unit, field->descriptor->full_name()), "\n");
    }
    KeepText(*kept, std::move(keys));
    return TFN_OK;
  });
}
