/* What tfnative.java needs beyond the public functions. */
#ifndef TFNATIVE_PRIVATE_JAVA_H_
#define TFNATIVE_PRIVATE_JAVA_H_

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Gives a const copy of the message, with its unknown fields in Java's order. */
TFN_SLOW tfn_handle tfn_private_build(tfn_handle message);
/* Gives an existing mutable builder handle to the same message, other than this one, or 0. The
 * caller must not release it. */
TFN_API tfn_result tfn_private_other_builder(tfn_handle message);
/* Gives a number that changes whenever the message may have changed. It is 0 if changes cannot be
 * followed, and also if `earlier` names another message or, with the null handle, if this one is
 * quick to copy. */
TFN_API tfn_result tfn_private_revision(tfn_handle message, tfn_handle earlier);
/* Gives a hash. Within a process, it is the same for messages that tfn_equal calls equal. */
TFN_SLOW tfn_result tfn_private_hash(tfn_handle message);
/* Gives a view of the text format, with floats spelled as Java spells them. */
TFN_SLOW tfn_handle tfn_private_java_text(tfn_handle message);
/* Gives a view of a message's own unknown fields, in the wire format. */
TFN_API tfn_handle tfn_private_unknown_fields(tfn_handle message);
TFN_API tfn_result tfn_private_add_unknown_fields(tfn_handle message, const char* data, size_t size,
                                                  int32_t clear_first);

#ifdef __cplusplus
}
#endif

#endif /* TFNATIVE_PRIVATE_JAVA_H_ */
