#include "columns/plan.h"

#include <algorithm>
#include <map>

#include "formats/well_known.h"
#include "schema/extensions.h"

namespace tfn::columns {
namespace {

// Types that share their children can have exponentially many.
constexpr size_t kMostColumns = 100'000;
// Arrow takes 64 levels, and a message adds up to three.
constexpr int kDeepestStruct = 59;

// The paths, joined where they start alike.
struct Selection {
  const Selection* Find(const Field& wanted) const {
    const auto found = places.find(&wanted);
    return found != places.end() ? &beneath[found->second] : nullptr;
  }

  void Add(ColumnPath path) {
    if (path.empty()) {
      is_whole = true;
      return;
    }
    const ColumnStep& step = path.front();
    const auto [place, is_new] = places.emplace(&step.field, beneath.size());
    if (is_new) beneath.emplace_back().step = &step;
    if (step.pick != TFN_PICK_KEYS) beneath[place->second].Add(path.subspan(1));
  }

  bool is_only_keys() const { return !is_whole && beneath.empty(); }

  const ColumnStep* step = nullptr;
  bool is_whole = false;  // a path ends here
  std::vector<Selection> beneath;
  std::map<const Field*, size_t> places;
};

// A place in the tree. `chosen` is null where no path goes.
struct Site {
  const Selection* chosen;
  bool is_whole;
  Table* table;
  int depth;  // on the wire
  int level;  // in Arrow's nesting
};

Store StoreOfNumber(const Descriptor& field) {
  switch (field.type()) {
    case Descriptor::TYPE_FLOAT:
    case Descriptor::TYPE_FIXED32:
    case Descriptor::TYPE_SFIXED32:
      return Store::kFixed32;
    case Descriptor::TYPE_DOUBLE:
    case Descriptor::TYPE_FIXED64:
    case Descriptor::TYPE_SFIXED64:
      return Store::kFixed64;
    case Descriptor::TYPE_BOOL:
      return Store::kBool;
    case Descriptor::TYPE_SINT32:
      return Store::kZigzag32;
    case Descriptor::TYPE_SINT64:
      return Store::kZigzag64;
    case Descriptor::TYPE_INT64:
    case Descriptor::TYPE_UINT64:
      return Store::kVarint64;
    default:
      return field.legacy_enum_field_treated_as_closed() ? Store::kClosedEnum : Store::kVarint32;
  }
}

uint8_t WidthOfNumber(Store store) {
  if (store == Store::kBool) return 1;
  return store == Store::kFixed64 || store == Store::kVarint64 || store == Store::kZigzag64 ? 8 : 4;
}

// An item of a MessageSet has no tag of its own, and goes by its number.
uint32_t TagOf(const Field& field, WireType type) {
  const auto number = static_cast<uint32_t>(field.descriptor->number());
  return field.is_set_item ? number : number << 3U | type;
}

class Planner {
 public:
  Planner(Columns& columns, bool is_for_arrow) : columns_(columns), is_for_arrow_(is_for_arrow) {}

  void Root(const Type& type, const Selection& chosen) {
    const Site site{&chosen, chosen.beneath.empty(), &columns_.rows, 0, 0};
    root_ = &type;
    Struct(New(nullptr, site), type, site);
  }

 private:
  Column& New(const Field* field, const Site& site) {
    if (columns_.all.size() == kMostColumns) {
      Fail(TFN_BAD_VALUE, root_->name, " would have over ", kMostColumns,
           " columns; name the ones that you want in `columns`");
    }
    Column& column = columns_.all.emplace_back();
    column.field = field;
    site.table->columns.push_back(&column);
    return column;
  }

  void Struct(Column& column, const Type& type, const Site& site) {
    column.type = &type;
    column.depth = site.depth;
    around_.push_back(&type);
    const auto add = [&](const Field& field, const Selection* chosen) {
      const bool is_whole = site.is_whole || chosen->is_whole;
      const Site inner{chosen, is_whole, site.table, site.depth + field.levels(), site.level + 1};
      column.children.push_back(&OfField(field, inner));
    };
    if (site.is_whole) {
      const auto add_any = [&](const Field& field) {
        add(field, site.chosen != nullptr ? site.chosen->Find(field) : nullptr);
      };
      std::for_each(type.fields.begin(), type.fields.end(), add_any);
      if (const ExtensionTable* extensions = type.extensions()) {
        for (const Field* field : extensions->by_number)
          if (type.FindExtension(field->descriptor->number()) == field) add_any(*field);
      }
    } else {
      for (const Selection& chosen : site.chosen->beneath) add(chosen.step->field, &chosen);
    }
    around_.pop_back();
    ListActions(column);
  }

  Column& OfField(const Field& field, Site site) {
    if (field.cardinality == TFN_SINGULAR) {
      Column& column = OfValues(field, *field.value, site);
      const bool has_default =
          field.descriptor->has_default_value() || field.value_form.is_closed_enum;
      column.is_nullable = is_for_arrow_ ? field.descriptor->has_presence() : has_default;
      return column;
    }
    Column& column = New(&field, site);
    column.form = field.cardinality == TFN_MAP ? Form::kMap : Form::kList;
    column.width = sizeof(int64_t);
    column.depth = site.depth - field.levels();
    site.table = &column.items;
    site.level += column.form == Form::kMap ? 2 : 1;
    if (column.form == Form::kMap) {
      column.children.push_back(&OfValues(field, *field.key, site));
      if (site.chosen != nullptr && site.chosen->step->pick == TFN_PICK_ONE)
        column.only_key = &site.chosen->step->key;
      if (!site.is_whole && site.chosen->is_only_keys()) return column;
    }
    column.children.push_back(&OfValues(field, *field.value, site));
    column.items.needs_zeros =
        column.form == Form::kMap || column.children[0]->form != Form::kNumber;
    return column;
  }

  Column& OfValues(const Field& field, const Descriptor& values, const Site& site) {
    Column& column = New(&field, site);
    column.values_of = &values;
    const auto become = [&](Form form, Store store, uint8_t width) -> Column& {
      column.form = form;
      column.store = store;
      column.width = width;
      return column;
    };
    if (values.cpp_type() == Descriptor::CPPTYPE_STRING) {
      return is_for_arrow_ ? become(Form::kText, Store::kText, sizeof(int64_t))
                           : become(Form::kSpan, Store::kText, sizeof(absl::string_view));
    }
    if (values.cpp_type() != Descriptor::CPPTYPE_MESSAGE) {
      const Store store = StoreOfNumber(values);
      return become(Form::kNumber, store, WidthOfNumber(store));
    }
    const Type& type = *(column.type = field.child);
    column.depth = site.depth;
    const bool is_too_deep = is_for_arrow_ && site.level > kDeepestStruct;
    if (site.chosen == nullptr || site.chosen->beneath.empty()) {
      const JsonForm form = JsonFormOf(type);
      if (form == JsonForm::kTimestamp || form == JsonForm::kDuration)
        return become(Form::kTime, Store::kOtherMessage, sizeof(int64_t));
      if (is_too_deep || std::find(around_.begin(), around_.end(), &type) != around_.end())
        return become(Form::kText, Store::kOtherMessage, sizeof(int64_t));
    } else if (is_too_deep) {
      Fail(TFN_BAD_VALUE, "a path goes on past ", field.label, ", which is as deep as Arrow nests");
    }
    if (field.value_form.type == kStartGroup) column.store = Store::kOtherMessage;
    Struct(column, type, site);
    return column;
  }

  void ListActions(Column& message) {
    std::map<const proto::OneofDescriptor*, Choice*> choices;
    const auto add = [&](const Field& field, WireType type, Store store, Column* column,
                         Column* list) {
      Choice* choice = field.oneof != nullptr ? choices[field.oneof] : nullptr;
      const bool is_simple = list == nullptr && choice == nullptr;
      message.by_tag.push_back({TagOf(field, type), store, is_simple, column, list, choice});
    };
    std::vector<bool> has_column(message.type->fields.size());
    for (Column* column : message.children) {
      const Field& field = *column->field;
      if (!field.is_extension) has_column[field.descriptor->index()] = true;
      if (field.oneof != nullptr && choices.count(field.oneof) == 0)
        choices[field.oneof] = &columns_.choices.emplace_back();
      if (column->form == Form::kMap) {
        add(field, kDelimited, Store::kEntry, column, nullptr);
      } else if (column->form != Form::kList) {
        add(field, field.value_form.type, column->store, column, nullptr);
      } else {
        Column* item = column->children[0];
        add(field, field.value_form.type, item->store, item, column);
        if (item->form == Form::kNumber) add(field, kDelimited, Store::kPacked, column, nullptr);
      }
    }
    for (const Field& field : message.type->fields) {
      if (!has_column[field.descriptor->index()] && choices.count(field.oneof) > 0)
        add(field, field.value_form.type, Store::kStruct, nullptr, nullptr);
    }
    IndexActions(message);
  }

  static void IndexActions(Column& message) {
    std::sort(message.by_tag.begin(), message.by_tag.end(),
              [](const Action& a, const Action& b) { return a.tag < b.tag; });
    const size_t limit = message.type->is_message_set ? 0 : 32 + 4 * message.by_tag.size();
    size_t indexed = 0;
    for (const Action& action : message.by_tag) {
      const size_t number = action.tag >> 3U;
      if (number >= limit) break;
      message.by_number.resize(number + 1);
      const bool is_usual =
          action.column != nullptr &&
          action.column->field->descriptor->is_packed() == (action.store == Store::kPacked);
      const bool is_first = message.by_number[number].tag == Action().tag;
      if (is_first || is_usual) message.by_number[number] = action;
      indexed += is_first ? 1 : 0;
    }
    message.has_other_tags = indexed < message.by_tag.size();
  }

  Columns& columns_;
  bool is_for_arrow_;
  const Type* root_ = nullptr;
  std::vector<const Type*> around_;
};

}  // namespace

void PlanForArrow(const Type& type, const std::vector<std::vector<ColumnStep>>& paths,
                  Columns& columns) {
  Selection chosen;
  for (const std::vector<ColumnStep>& path : paths) {
    for (const ColumnStep& step : path) {
      if (step.pick == TFN_PICK_ONE) {
        Fail(TFN_BAD_VALUE, "an Arrow column has all of ", step.field.label,
             ", so its path takes no index or key in brackets");
      }
    }
    chosen.Add(path);
  }
  Planner(columns, true).Root(type, chosen);
}

void PlanForPath(const Type& type, ColumnPath path, Columns& columns) {
  Selection chosen;
  chosen.Add(path);
  Planner(columns, false).Root(type, chosen);
}

}  // namespace tfn::columns
