// RAII over tfnative.h, in C++17. The conventions stated there hold here, except that a failure
// throws tfnative::Error. No header here includes anything of protobuf's.
//
// dynamic.hpp names types and fields at run time, and host.hpp shares messages with a host's
// generated classes. For typed classes, include messages.hpp.
#ifndef TFNATIVE_TFNATIVE_HPP_
#define TFNATIVE_TFNATIVE_HPP_

#include "tfnative/dynamic.hpp"
#include "tfnative/host.hpp"

#endif  // TFNATIVE_TFNATIVE_HPP_
