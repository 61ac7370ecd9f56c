// Frames on the serial line: a zero, then the message and its CRC-32 in COBS, then a zero.
#pragma once
#include "pins.h"
#include "protocol.h"

namespace link {

const uint8_t CRC_BYTES = 4;

// The CRC-32 of zlib, half a byte at a time.
uint32_t crcTable[16];

uint32_t crc32(const uint8_t *bytes, uint8_t count) {
  uint32_t crc = 0xFFFFFFFF;
  while (count--) {
    crc ^= *bytes++;
    crc = crcTable[crc & 15] ^ (crc >> 4);
    crc = crcTable[crc & 15] ^ (crc >> 4);
  }
  return ~crc;
}

void begin() {
  for (uint8_t nibble = 0; nibble < 16; nibble++) {
    uint32_t crc = nibble;
    for (uint8_t bit = 0; bit < 4; bit++) crc = crc & 1 ? (crc >> 1) ^ 0xEDB88320 : crc >> 1;
    crcTable[nibble] = crc;
  }
  LINK.begin(BAUD);
}

uint8_t inbox[1 + sizeof(Request) + CRC_BYTES];
uint8_t filled;  // one more than the inbox holds, once a frame has run over

uint8_t requestBytes(Kind kind) {
  const uint8_t start = offsetof(Request, motors);
  if (kind == HELLO || kind == STOP) return start;
  if (kind == ARM) return start + sizeof(Motors);
  if (kind == DRIVE) return start + sizeof(Speeds);
  return 0;
}

bool decode(uint8_t length, Request &request) {
  if (length < 1 + requestBytes(STOP) + CRC_BYTES || length > sizeof inbox) return false;
  // Each COBS code stands where a zero was, and gives the distance to the next.
  uint16_t code = 0;
  while (code < length) {
    uint8_t distance = inbox[code];
    inbox[code] = 0;
    code += distance;
  }
  if (code != length) return false;
  const uint8_t *message = inbox + 1;
  uint8_t size = length - 1 - CRC_BYTES;
  uint32_t crc = crc32(message, size);
  if (memcmp(message + size, &crc, CRC_BYTES) || memcmp(message, HEADER, sizeof HEADER)) return false;
  memcpy(&request, message, size);
  return size == requestBytes(request.kind);
}

// Reads what has arrived, up to the end of one valid request.
bool receive(Request &request) {
  while (LINK.available()) {
    uint8_t byte = LINK.read();
    if (byte == 0) {
      uint8_t length = filled;
      filled = 0;
      if (decode(length, request)) return true;
    } else if (filled < sizeof inbox) {
      inbox[filled++] = byte;
    } else {
      filled = sizeof inbox + 1;
    }
  }
  return false;
}

// Sends the first `size` bytes.
void send(const Report &report, uint8_t size) {
  uint8_t frame[2 + sizeof report + CRC_BYTES + 1] = {};
  static_assert(sizeof frame < SERIAL_TX_BUFFER_SIZE, "a report must fit the buffer, or writing would block");
  uint8_t length = sizeof frame - sizeof report + size;
  if (LINK.availableForWrite() < length) return;
  memcpy(frame + 2, &report, size);
  uint32_t crc = crc32(frame + 2, size);
  memcpy(frame + 2 + size, &crc, CRC_BYTES);
  uint8_t code = 1;
  for (uint8_t at = 2; at < length; at++) {
    if (frame[at] == 0) {
      frame[code] = at - code;
      code = at;
    }
  }
  LINK.write(frame, length);
}

}  // namespace link
