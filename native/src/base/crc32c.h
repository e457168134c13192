// CRC32C, the Castagnoli checksum.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tfn {

// With the CPU's instructions, where it has them.
uint32_t ExtendCrc32c(uint32_t before, std::string_view bytes);
uint32_t Crc32c(std::string_view bytes);

inline uint32_t PortableExtendCrc32c(uint32_t before, std::string_view bytes) {
  static constexpr auto kTable = [] {
    constexpr uint32_t kPolynomial = 0x82F63B78;
    std::array<uint32_t, 256> table{};
    for (uint32_t byte = 0; byte < table.size(); ++byte) {
      uint32_t crc = byte;
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) != 0 ? kPolynomial : 0);
      table[byte] = crc;
    }
    return table;
  }();
  uint32_t crc = ~before;
  for (const char byte : bytes)
    crc = (crc >> 8U) ^ kTable[(crc ^ static_cast<uint8_t>(byte)) & 255U];
  return ~crc;
}
inline uint32_t PortableCrc32c(std::string_view bytes) { return PortableExtendCrc32c(0, bytes); }

// Files store a CRC rotated and offset, since their data may hold CRCs of its own.
inline uint32_t Masked(uint32_t crc) { return ((crc >> 15U) | (crc << 17U)) + 0xA282EAD8; }

}  // namespace tfn
