/* The C ABI from C99, and its answers to misuse. */
#include <string.h>
#include <tfnative/tfnative.h>

#include "check.h"

#define EXPECT_FAILS(call, status, words) \
  EXPECT((call) == (status) && strstr(tfn_error_message(), words) != NULL)

int main(void) {
  EXPECT(tfn_check_abi(TFN_ABI_VERSION) == TFN_OK);
  EXPECT_FAILS(tfn_check_abi(TFN_ABI_VERSION + 1), TFN_ABI_MISMATCH, "ABI version 2");

  const int32_t type = (int32_t)tfn_type_find("tensorflow.NodeDef");
  const tfn_handle node = tfn_new(type, 0), arena = tfn_arena_new();
  const tfn_value name = {TFN_STRING, 0, 0, "add", 3};
  char wire[16];
  EXPECT(tfn_set(node, (int32_t)tfn_field_find(type, "name"), NULL, &name) == TFN_OK);
  EXPECT(tfn_serialize(node, 0, wire, sizeof wire) == 5 && memcmp(wire, "\n\3add", 5) == 0);

  tfn_tensor tensor;
  EXPECT_FAILS(tfn_clear(0), TFN_BAD_HANDLE, "null");
  EXPECT_FAILS(tfn_lend(0, 0), TFN_BAD_HANDLE, "null");
  EXPECT_FAILS(tfn_clear(arena), TFN_BAD_TYPE, "not Arena");
  EXPECT_FAILS(tfn_tensor_get(node, 0, 0, 0, &tensor), TFN_BAD_TYPE, "not NodeDef");
  EXPECT_FAILS(tfn_adopt(type, NULL), TFN_BAD_VALUE, "null");

  void* object = (void*)(intptr_t)tfn_disown(node);
  const tfn_handle adopted = tfn_adopt(type, object);
  EXPECT(tfn_byte_size(adopted) == 5);
  EXPECT_FAILS(tfn_adopt(type, object), TFN_BAD_OWNERSHIP, "already");
  EXPECT_FAILS(tfn_clear(node), TFN_STALE, "Disown()");

  EXPECT(tfn_release(node) == TFN_OK && tfn_release(adopted) == TFN_OK);
  EXPECT(tfn_release(arena) == TFN_OK);
  EXPECT_FAILS(tfn_release(node), TFN_BAD_HANDLE, "was released");
  EXPECT(tfn_live_objects() == 0);
  return 0;
}
