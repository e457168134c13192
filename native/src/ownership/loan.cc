#include "ownership/loan.h"

#include <absl/base/no_destructor.h>

#include <algorithm>

#include "base/accounting.h"
#include "ownership/address.h"
#include "ownership/builder.h"
#include "ownership/edit.h"
#include "ownership/handle.h"
#include "ownership/view.h"

namespace tfn {
namespace {

// A lending pins this, so that its message outlasts the end of its owner.
const Field& WholeMessage() {
  static const absl::NoDestructor<Field> field([] {
    Field whole;
    whole.label = "a message that is lent to C++";
    return whole;
  }());
  return *field;
}

// While it is open, its node and those above it can neither change nor move to another tree.
class Lending final : public Pin {
 public:
  Lending(Node& lent, bool is_const) : Pin(kLending, lent.tree()), is_const(is_const) {
    Attach(lent, WholeMessage());
    Tally(1);
  }
  ~Lending() override {
    Tally(-1);
    if (!is_const) node()->MarkChanged();
  }

  const bool is_const;

 private:
  void Tally(int change) const {
    tree().lendings += change;
    for (const Access access : {Access::kRead, Access::kWrite}) {
      if (is_const && access == Access::kRead) continue;
      const auto index = static_cast<size_t>(access);
      node()->lent[index] += change;
      for (Node* above = node(); above != nullptr; above = above->parent.get()) {
        above->lent_within[index] += change;
      }
    }
  }
};

// One under which C++ may borrow the message back in that way.
Lending* LendingOf(const Node& node, bool is_const) {
  for (Pin* pin = node.first_pin; pin != nullptr; pin = pin->next()) {
    auto* lending = dynamic_cast<Lending*>(pin);
    if (lending != nullptr && (is_const || !lending->is_const)) return lending;
  }
  return nullptr;
}

struct Loan final : Storage {
  Loan(void* message, bool is_const) : message(message), is_const(is_const) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() override {
    if (lending != 0) tfn_release(lending);
    if (release != nullptr) release(context);
  }
  void* address() override { return message; }

  void* message;
  bool is_const;
  void (*release)(void*) = nullptr;  // without one, the loan is scoped
  void* context = nullptr;
  // If the host lent us back what we lent it, our lending stays open for as long as this loan.
  tfn_handle lending = 0;
};

const Loan* LoanOver(Node& node) {
  const Node& root = node.Root();
  return root.kind == Node::kLoan ? static_cast<const Loan*>(root.storage.get()) : nullptr;
}

// Makes the tree for a message from C++, of whose payloads nothing is known.
Tree& ForeignTree() {
  Tree& tree = NewTree();
  tree.has_writers = true;
  return tree;
}

bool HasPins(const Node& node) {
  return !node.pins.empty() ||
         std::any_of(node.children.begin(), node.children.end(),
                     [](const auto& child) { return HasPins(*child.second); });
}

const Type& CheckedType(int32_t type, const void* object, const char* call) {
  const Type& wanted = TypeById(type);
  const Type& found = TypeOfObject(object);
  if (&found != &wanted) {
    Fail(TFN_BAD_TYPE, call, " was asked for a ", wanted.name, ", but the object is a ",
         found.name);
  }
  return found;
}

// Two trees over one message would free each other's children, unless both only read or one is
// lent out. Gives that lending, if any.
Lending* RequireBorrowable(const Type& type, const void* object, bool is_const) {
  if (object == type.prototype) {
    if (is_const) return nullptr;
    Fail(TFN_READ_ONLY, "the default instance of ", type.name, " can only be borrowed as const");
  }
  Lending* outer = nullptr;
  for (Node* holder : NodesAt(object)) {
    const Loan* loan = LoanOver(*holder);
    if (loan != nullptr && loan->is_const && is_const) continue;
    outer = LendingOf(*holder, is_const);
    if (outer == nullptr || ViewTermsOf(*holder) != Terms::kPins) {
      Fail(TFN_BAD_OWNERSHIP, InCallersWords("borrow()", "a loan"), " cannot take this ", type.name,
           ": ",
           loan != nullptr ? "it is borrowed already" : "tfnative holds it, so pass its handle");
    }
  }
  return outer;
}

}  // namespace

bool IsReadElsewhere(Node& node) {
  const Loan* loan = LoanOver(node);
  return IsLent(node, Access::kWrite) || (loan != nullptr && loan->is_const);
}

bool IsLent(const Node& node, Access access) {
  const auto index = static_cast<size_t>(access);
  if (node.tree().lendings == 0) return false;
  for (const Node* above = node.parent.get(); above != nullptr; above = above->parent.get()) {
    if (above->lent[index] > 0) return true;
  }
  return node.lent_within[index] > 0;
}

void RequireNotLent(const Node& node, Access access) {
  if (!IsLent(node, access)) return;
  Fail(TFN_BAD_OWNERSHIP, "this ", node.name(), " cannot be ",
       access == Access::kWrite ? "changed" : "used", " until ",
       InCallersWords("lend()", "the Lent"), " ends: C++ has it, or a message above or beneath it");
}

Terms ViewTermsOf(Node& node) {
  const Loan* loan = LoanOver(node);
  if (loan == nullptr || loan->release != nullptr) return Terms::kPins;
  return loan->is_const ? Terms::kCopies : Terms::kTakesOver;
}

bool LoansAllowMove(Node& first, Node& second) {
  const auto allows = [](Node& into, Node& from) {
    if (into.transferable) return false;  // on the heap, so only a host can have made it so
    return LoanOver(into) == nullptr || &into.Root() == &from.Root() || !HasPins(from);
  };
  return allows(first, second) && allows(second, first);
}

void EndLoan(Node& loan) {
  const Ref<Node> kept(&loan);
  const bool intact = View::LeaveLoan(loan);
  const Cause cause{"the end of the host's loan"};
  try {
    loan.End(cause);
  } catch (const std::bad_alloc&) {
    loan.ended_by = cause;  // it has to end all the same, so its builders get no copies
    loan.End(cause);
    throw;
  }
  if (!intact) Fail(TFN_NO_MEMORY, "the loan ended, but a viewed field was lost: out of memory");
}

}  // namespace tfn

using namespace tfn;

tfn_handle tfn_lend(tfn_handle message, uint32_t flags) {
  return Locked([&] {
    const bool is_const = (flags & TFN_CONST) != 0;
    Node& node = is_const ? Readable(message) : Writable(message);
    PublishAddress(node);
    // C++ may free or reuse any child at once, so handles to them end now and not afterwards.
    Edit edit(CallName("lend()", "lending"));
    if (!is_const) {
      edit.Replaces(node);
      node.tree().has_writers = true;  // C++ may put any payload in it
    }
    const auto lending = MakeRef<Lending>(node, is_const);
    ReserveHandle();
    edit.Commit();
    return NewHandle(*lending);
  });
}

tfn_handle tfn_borrow(int32_t type, void* object, uint32_t flags, void (*release)(void* context),
                      void* context) {
  const tfn_result result = Locked([&] {
    const bool is_const = (flags & TFN_CONST) != 0;
    const Type& found = CheckedType(type, object, InCallersWords("borrow()", "a loan"));
    Lending* outer = RequireBorrowable(found, object, is_const);
    const auto root =
        MakeRef<Node>(ForeignTree(), Node::kLoan, std::make_unique<Loan>(object, is_const));
    auto& loan = static_cast<Loan&>(*root->storage);
    if (outer != nullptr) loan.lending = NewHandle(*outer);
    const Ref<Node> node = root->Child(found, nullptr, static_cast<proto::Message*>(object));
    PublishAddress(*node);
    const tfn_handle handle = NewHandle(*node, (flags & TFN_CONST) | kEndsLoan);
    loan.release = release;
    loan.context = context;
    return handle;
  });
  if (result < 0 && release != nullptr) release(context);
  return result;
}

tfn_handle tfn_adopt(int32_t type, void* object) {
  return Locked([&] {
    const auto refuse = [](const char* reason) {
      Fail(TFN_BAD_OWNERSHIP, InCallersWords("adopt()", "Adopt()"), " cannot take ", reason);
    };
    if (!NodesAt(object).empty()) refuse("a message that tfnative owns or holds already");
    const Type& found = CheckedType(type, object, InCallersWords("adopt()", "Adopt()"));
    auto* message = static_cast<proto::Message*>(object);
    if (message == found.prototype) refuse("a default instance");
    if (message->GetArena() != nullptr) refuse("a message that an arena owns: borrow it instead");
    CheckBudget(found.object_size);
    const auto node = MakeRef<Node>(ForeignTree(), found, message);
    PublishAddress(*node);
    const tfn_handle handle = NewHandle(*node);
    node->SetOwnsMessage(true);  // last, so that a failure leaves the message with the caller
    return handle;
  });
}

tfn_result tfn_disown(tfn_handle message) {
  return Locked([&] {
    const Ref<Node> node(&Writable(message));
    if (!node->owns_message) {
      Fail(TFN_BAD_OWNERSHIP, InCallersWords("disown()", "Disown()"),
           " takes a top-level heap message that tfnative owns; lend this ", node->name(),
           " instead");
    }
    Edit edit(CallName("disown()", "Disown()"));
    edit.Ends(node.get());
    const auto address = static_cast<tfn_result>(reinterpret_cast<uintptr_t>(node->message));
    DetachBuilders(*node);  // may fail, so it comes while the message still has an owner
    if (node->type->unit != nullptr) KeepForGood(*node->type->unit);  // nothing will hold it
    node->SetOwnsMessage(false);
    edit.Commit();
    return address;
  });
}
