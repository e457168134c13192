// Raw pointers. A Loan is the root over a host's message; a lending is our message in C++'s hands.
#pragma once

#include "ownership/node.h"

namespace tfn {

// Beside the public tfn_handle_flags: closing this handle ends the loan of its message.
constexpr uint32_t kEndsLoan = 1U << 17;

// What a lending rules out: a const one only kWrite, and any other both.
enum class Access : uint8_t { kRead, kWrite };

// Whether C++ holds this node, or one above or beneath it, in a way that rules the access out.
bool IsLent(const Node& node, Access access);
// Whether it is lent, or is borrowed as const.
bool IsReadElsewhere(Node& node);
void RequireNotLent(const Node& node, Access access);

// What a view of a message may point at.
enum class Terms : uint8_t {
  kPins,       // the message, which stays until the view is gone
  kTakesOver,  // a string's buffer, which the view takes over if the loan ends first
  kCopies,     // nothing: the host will take the message back, and it must not be changed
};
Terms ViewTermsOf(Node& node);

// Whether contents can move between two trees on the heap. A host's message takes in no pinned
// memory, and a heap message that a host's arena owns is not ours to delete.
bool LoansAllowMove(Node& first, Node& second);

// Makes every handle into the loan stale, and leaves no view that depends on a scoped one.
void EndLoan(Node& loan);

}  // namespace tfn
