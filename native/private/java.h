/* What tfnative.java needs beyond the public functions. */
#ifndef TFNATIVE_PRIVATE_JAVA_H_
#define TFNATIVE_PRIVATE_JAVA_H_

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A const copy, with its unknown fields in Java's order. */
TFN_SLOW tfn_handle tfn_private_build(tfn_handle message);
/* The number of another mutable builder handle to the same message, or 0. It is not a new one. */
TFN_API tfn_result tfn_private_other_builder(tfn_handle message);
/* A number that changes whenever the message may have. It is 0 if there is no telling, and also if
 * `earlier` names another message or, with the null handle, if this one is quick to copy. */
TFN_API tfn_result tfn_private_revision(tfn_handle message, tfn_handle earlier);
/* Messages that tfn_equal calls equal have one hash, within a process. */
TFN_SLOW tfn_result tfn_private_hash(tfn_handle message);
/* A view of the text format, with floats spelled as Java spells them. */
TFN_SLOW tfn_handle tfn_private_java_text(tfn_handle message);
/* A view of a message's own unknown fields, in the wire format. */
TFN_API tfn_handle tfn_private_unknown_fields(tfn_handle message);
TFN_API tfn_result tfn_private_add_unknown_fields(tfn_handle message, const char* data, size_t size,
                                                  int32_t clear_first);

#ifdef __cplusplus
}
#endif

#endif /* TFNATIVE_PRIVATE_JAVA_H_ */
