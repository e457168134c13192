/* What the typed C++ classes need to give real references: `const NodeDef&`, `std::string*`.
 * Programs use those classes and not these functions, which belong to the C ABI only so that
 * compiled programs keep running.
 *
 * An object is a C++ value such as a tf::NodeDef. It is one pointer to a facade, or NULL until it
 * is first used. A message has one facade, and so one address. The program owns the objects that
 * it declares, makes with `new` or releases. The library keeps every other object until the last
 * handle into its tree goes.
 *
 * The conventions of tfnative.h hold, with two exceptions. A result may be an address. And reads
 * take no lock, so no thread may change a message while another uses its objects.
 */
#ifndef TFNATIVE_OBJECTS_H_
#define TFNATIVE_OBJECTS_H_

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  tfn_handle handle; /* 0 until tfn_object_handle has given it */
} tfn_facade;

typedef tfn_facade* tfn_object;

/* The messages of a repeated field that a program finds with no call. If a slot is odd, the object
 * at its index has the address `slot + to_object`. For any other, call tfn_field_element. */
typedef struct {
  size_t count;
  uintptr_t* slots;
  size_t to_object;
} tfn_elements;

/* A repeated field, a map or a payload. `self` is the C++ container that stands for it. */
typedef struct tfn_field {
  struct tfn_field* self;
  tfn_facade* owner;
  int32_t number;
  uint32_t swaps;         /* grows whenever its contents go to another field, or it is freed */
  tfn_elements* elements; /* NULL until a message in it is read */
} tfn_field;

/* Two more values of a tfn_bytes' index. The first stands for a generated class's shared default,
 * and may be used only while its field is unset. The second may not be used: a swap between arenas
 * has left its bytes behind. */
enum { TFN_BYTES_UNSET = -2, TFN_BYTES_LEFT = -3 };

/* The C++ object of a payload, or of one element of repeated payloads. Like a std::string, it
 * follows its bytes to another index or field. */
typedef struct {
  tfn_field* field;
  int64_t index; /* -1 in a singular field */
  void* own;     /* NULL in the library's objects */
} tfn_bytes;

/* The layout of std::string, which the program and the library must agree on. */
#if defined(_LIBCPP_VERSION)
#define TFN_STRING_LAYOUT 2
#elif defined(_GLIBCXX_USE_CXX11_ABI) && _GLIBCXX_USE_CXX11_ABI
#define TFN_STRING_LAYOUT 1
#else
#define TFN_STRING_LAYOUT 0
#endif

/* A loop makes many of these calls, which then skip the linker's stub. */
#if defined(__has_attribute) && __has_attribute(noplt)
#define TFN_OFTEN TFN_API __attribute__((noplt))
#else
#define TFN_OFTEN TFN_API
#endif

/* ---- The lives of objects ---- */

/* Gives an object that is NULL the new top-level message of `handle`, and returns its facade. The
 * handle stays the caller's. If another thread was first, that one's message stays. */
TFN_API tfn_result tfn_object_make(tfn_object* object, tfn_handle handle, int32_t string_layout);
/* The destructor and the move constructor. After a failure, each use of the new object fails. */
TFN_API void tfn_object_drop(tfn_object* object);
TFN_API void tfn_object_move(tfn_object* object, tfn_object* source);

/* Call it after the destructor in `delete`. It gives 1 if the memory came from the program's `new`.
 */
TFN_API tfn_result tfn_object_delete(void* object);
/* Gives an object's handle. It belongs to the facade, so tfn_release refuses it. Unless it came
 * from this call, a move or a swap may pass the facade, and so the handle, to another object. */
TFN_API tfn_handle tfn_object_handle(tfn_facade* facade);

/* Gives the object of a message. With TFN_CONST the caller promises only to read it. Without, a
 * const handle gives a second object, which refuses changes. */
TFN_API tfn_result tfn_object_of(tfn_handle message, uint32_t flags, int32_t string_layout);
TFN_API tfn_result tfn_object_default(int32_t type, int32_t string_layout);
/* Gives the object of a message that was just released. On the heap, the caller must `delete`
 * it. */
TFN_API tfn_result tfn_object_take(tfn_handle message);
/* Takes over an object from `new`, whose message was just given to a parent. */
TFN_API tfn_result tfn_object_keep(tfn_facade* facade);

/* Copies as tfn_copy_from does, but the message's own strings stay where they are. If memory is
 * refused, the whole top-level message may go stale. */
TFN_API tfn_result tfn_object_assign(tfn_handle message, tfn_handle source);
/* Swaps the messages if both are on the heap or on one arena, and else assigns. */
TFN_API tfn_result tfn_object_move_assign(tfn_facade* facade, tfn_facade* source);
TFN_API tfn_result tfn_object_swap(tfn_facade* first, tfn_facade* second);

/* Appends the message's bytes to a std::string, and gives 1. Where tfn_serialize takes two calls,
 * this measures the message once. It gives 0, and appends nothing, if the message changes
 * meanwhile. */
TFN_API tfn_result tfn_object_serialize(tfn_handle message, void* string);

/* ---- Fields ---- */

/* With TFN_WRITABLE, these three check that the field may be changed, and set a singular one. They
 * give the object of a singular child, a singular std::string, and a tfn_field. */
TFN_OFTEN tfn_result tfn_object_child(tfn_facade* facade, int32_t field, uint32_t flags);
TFN_OFTEN tfn_result tfn_object_text(tfn_facade* facade, int32_t field, uint32_t flags);
TFN_OFTEN tfn_result tfn_object_field(tfn_facade* facade, int32_t field, uint32_t flags);
/* Takes a singular std::string out, for the caller to `delete`, or gives 0 if there is none. */
TFN_API tfn_result tfn_object_release_text(tfn_facade* facade, int32_t field);
/* Sets a singular field to a std::string from `new`, which stays the caller's if the call fails. */
TFN_API tfn_result tfn_object_adopt_text(tfn_facade* facade, int32_t field, void* string);
/* Appends an empty message, and gives its object. */
TFN_API tfn_result tfn_object_add(tfn_facade* facade, int32_t field);
TFN_OFTEN tfn_result tfn_object_number(tfn_facade* facade, int32_t field, tfn_value* value);
/* How many values a field has: for a singular one, 1 or 0. */
TFN_OFTEN tfn_result tfn_object_count(tfn_facade* facade, int32_t field);
TFN_OFTEN tfn_result tfn_object_case(tfn_facade* facade, int32_t member);
/* Gives the address of a repeated field's number, std::string, object or tfn_bytes. */
TFN_OFTEN tfn_result tfn_object_element(tfn_facade* facade, int32_t field, int64_t index);

/* Gives that address from a tfn_field. A singular payload is its field's element 0, or
 * TFN_BYTES_UNSET if it is only read. */
TFN_OFTEN tfn_result tfn_field_element(tfn_field* field, int64_t index);
/* Brings a message of a repeated field to `index`, by a swap with the one that is there. */
TFN_API tfn_result tfn_field_place(tfn_field* field, int64_t index, tfn_facade* element);
/* Takes std::strings out, for the caller to `delete`, and gives 1. On an arena it only gives 0. */
TFN_API tfn_result tfn_field_release(tfn_field* field, int64_t start, int64_t count,
                                     void* released);
/* Appends a std::string from `new`, which stays the caller's if the call fails. */
TFN_API tfn_result tfn_field_adopt(tfn_field* field, void* string);
/* Gives the array of a repeated number field. */
TFN_OFTEN tfn_result tfn_field_numbers(tfn_field* field, size_t* count);
/* A map's entry is a std::pair of its key and its number, std::string or object. This finds one,
 * or gives 0. With TFN_CREATE, it inserts a missing key. */
TFN_API tfn_result tfn_field_entry(tfn_field* field, const tfn_value* key, uint32_t flags);
/* Gives the entry with the next greater key, or 0. A NULL `entry` asks for the first. Pass `hint`
 * as the call that gave `entry` left it, or as 0: it may record that no entry follows. */
TFN_OFTEN tfn_result tfn_field_next(tfn_field* field, const void* entry, size_t* hint);

TFN_API tfn_result tfn_bytes_size(const tfn_bytes* bytes);
TFN_API tfn_result tfn_bytes_append(const tfn_bytes* bytes, const void* data, size_t size);
/* Gives the payload `size` bytes of its own, and their address, which may be written to until the
 * field changes. Added bytes are `filler`. Copies of the message no longer share the payload. */
TFN_API tfn_result tfn_bytes_open(const tfn_bytes* bytes, size_t size, char filler);

/* A container that stands by itself is the one used field of a hidden message. This finds a type
 * with a field like `wanted`, and gives its id times 2^32 plus the field's number. */
TFN_API tfn_result tfn_field_carrier(const tfn_field_info* wanted);
TFN_API tfn_result tfn_field_new(int32_t type, int32_t field, int32_t string_layout);
/* Moves a container as tfn_object_move_assign moves a message. */
TFN_API tfn_result tfn_field_move_assign(tfn_field* field, tfn_field* source);
TFN_API void tfn_field_drop(tfn_field* field);

#ifdef __cplusplus
}
#endif

#endif /* TFNATIVE_OBJECTS_H_ */
