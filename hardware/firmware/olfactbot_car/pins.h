// The wiring of an Arduino Mega 2560. Everything else about a car is in its profile, on the computer.
#pragma once
#include <Arduino.h>

// Serial is the USB socket. For a Bluetooth module on pins 18 (TX) and 19 (RX), write Serial1.
#define LINK Serial
const uint32_t BAUD = 115200;

struct WheelPins {
  uint8_t pwm, forward, backward, encoderA, encoderB;
};

// If a wheel turns the wrong way, swap its `forward` and `backward`.
// If it counts the wrong way, swap its `encoderA` and `encoderB`. Encoders must stay within A8-A15.
// Keep motors off pin 13, which the bootloader blinks. A car with two encoders has them at the front.
const WheelPins WHEEL_PINS[] = {
    {5, 22, 23, A8, A9},    // front left
    {6, 24, 25, A10, A11},  // front right
    {7, 26, 27, A12, A13},  // rear left
    {8, 28, 29, A14, A15},  // rear right
};

// Six gas channels, then the wind sensor's forward and left outputs. They must stay within A0-A7.
const uint8_t ANALOG_PINS[] = {A0, A1, A2, A3, A4, A5, A6, A7};

// For three more gas channels, a 74HC4051 feeds the first analog pin: Y0 takes that pin's own sensor, and Y1-Y3
// the mast's. These are its S0 and S1. A wire from MULTIPLEXER_FITTED_PIN to ground says that it is there.
const uint8_t MULTIPLEXER_PINS[] = {36, 37};
const uint8_t MULTIPLEXER_FITTED_PIN = 38;

struct SonarPins {
  uint8_t trigger, echo;
};

// HC-SR04s, in the order of the profile's angles. Echoes must stay within 10-12 and 50-53.
const SonarPins SONAR_PINS[] = {{30, 53}, {31, 52}, {32, 51}, {33, 50}, {34, 10}};

// Normally open switches, in parallel, to ground.
const uint8_t BUMPER_PIN = 35;

// An MPU-6050 on SDA (20) and SCL (21), with AD0 low. Write -1 if its chip faces the floor.
const uint8_t GYRO_ADDRESS = 0x68;
const int8_t GYRO_SIGN = 1;
