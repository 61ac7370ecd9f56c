// The messages of protocol version 1. The AVR is little-endian and pads nothing, so these are the bytes sent.
#pragma once
#include <Arduino.h>

const uint8_t HEADER[] = {'O', 'B', 1};
const uint8_t WHEELS = 4, ANALOG_INPUTS = 8, MULTIPLEXED_INPUTS = 3, SONARS = 5;
const uint16_t CYCLE_MS = 20, COMMAND_TIMEOUT_MS = 380;
const uint16_t NO_SONAR = 0, NO_ECHO = 0xFFFF;

enum Kind : uint8_t { HELLO = 1, ARM, DRIVE, STOP };

// Every state but ARMED says why the motors are off.
enum State : uint8_t { BOOTED, WATCHDOG, STOPPED, ARMED, TIMED_OUT, BUMPED, STALLED, OVER_LIMIT };

// REVISED is always set. A sketch without it does not brake an L298 or notice a latched sonar.
enum Flag : uint8_t { BUMPER_PRESSED = 1, GYRO_WORKS = 2, REVISED = 4 };

struct Motors {
  uint16_t limitTicksS, freeTicksS;
  uint8_t encoders;
};

struct Speeds {
  int16_t leftTicksS, rightTicksS;
};

struct Request {
  uint8_t header[sizeof HEADER];
  uint16_t sequence;
  Kind kind;
  union {
    Motors motors;
    Speeds speeds;
  };
};

struct Report {
  uint8_t header[sizeof HEADER];
  uint16_t sequence;
  uint32_t uptimeMs;
  State state;
  uint8_t flags;
  uint16_t ticks[WHEELS];
  uint32_t yaw;
  uint16_t analog[ANALOG_INPUTS];
  uint16_t bandgap;
  uint16_t rangesMm[SONARS];
  uint32_t multiplexed;  // 10 bits an input, to fit the serial buffer; sent only if a multiplexer is fitted
};
