#pragma once

#include <stdio.h>
#include <stdlib.h>

#define EXPECT(claim)                                                                      \
  do {                                                                                     \
    if (!(claim)) {                                                                        \
      fprintf(stderr, "%s:%d: not true: %s\nlast error: %s\n", __FILE__, __LINE__, #claim, \
              tfn_error_message());                                                        \
      exit(1);                                                                             \
    }                                                                                      \
  } while (0)
