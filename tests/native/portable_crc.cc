// Prints the masked CRC of each prefix of the input, as a processor without the instructions gets
// it.
#include <iostream>
#include <iterator>
#include <string>

#include "base/crc32c.h"

int main() {
  const std::string bytes(std::istreambuf_iterator<char>(std::cin), {});
  for (size_t size = 0; size <= bytes.size(); ++size)
    std::cout << tfn::Masked(tfn::PortableCrc32c({bytes.data(), size})) << '\n';
}
